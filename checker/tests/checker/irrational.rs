//! `exp`, `log` and `sqrt` in the rates, probabilities and rewards of a model.

use surely_checker::{Simulator, Verdict};
use surely_engine::Budget;

use crate::quantities::{ask, assert_encloses, assert_says};

/// It takes the edge in each of the stages 0 to `last`.
fn stages(kind: &str, last: u32, edge: &str) -> String {
    format!(
        "model {kind}; var n: 0..{last} + 1 = 0; var lost: bool = false; def done = n > {last};
         automaton A {{ when not done and not lost {edge} }}"
    )
}

#[test]
fn rates_and_rewards_are_enclosed() {
    let model = stages("ctmc", 499, "rate sqrt(n + 1) * exp(-n / 200) do n := n + 1;");
    let stay = |n: u32| (f64::from(n) / 200.0).exp() / f64::from(n + 1).sqrt();
    assert_encloses(&ask(&model, "expected(time until done)"), (0..500).map(stay).sum(), 1e-6);
    let earned = (0..500).map(|n| stay(n) * (f64::from(n + 1) / 100.0).log2()).sum();
    assert_encloses(&ask(&model, "expected(log((n + 1) / 100, 2) until done)"), earned, 1e-6);
}

#[test]
fn a_small_chance_keeps_its_digits() {
    for (risk, total) in [("1 - exp(-n * 1e-15)", 1e-15), ("(exp(n * 1e-15) - 1) / exp(n * 1e-15)", 1e-15_f64)] {
        let model =
            stages("dtmc", 299, &format!("choose {{ exp(-n * 1e-15): do n := n + 1; {risk}: do lost := true; }}"));
        assert_encloses(&ask(&model, "probability(eventually lost)"), -(-total * 299.0 * 150.0).exp_m1(), 1e-9);
        assert_eq!(ask(&model, "reachable lost and n == 0").verdict(), Verdict::Violated);
        assert_eq!(ask(&model, "never lost").summary(), "violated after 2 steps");
    }
}

#[test]
fn what_cancels_exactly_is_no_transition() {
    let model = stages("ctmc", 3, "rate exp(n + 1) - exp(3) * exp(n - 2) do lost := true;");
    assert_eq!(ask(&model, "never lost").verdict(), Verdict::Holds);
}

#[test]
fn what_is_only_too_small_to_be_seen_is_not_taken_for_zero() {
    for rate in ["1 - 1 / (1 + exp(-1500 - n))", "1 - exp(-exp(-1500 - n))", "sqrt(2 + pow(0.1, 700 + n)) - sqrt(2)"] {
        let outcome = ask(&stages("ctmc", 3, &format!("rate {rate} do lost := true;")), "never lost");
        assert_says(&outcome, "too ill-conditioned");
    }
    let visible = stages("ctmc", 3, "rate 1 - 1 / (1 + exp(-600 - n)) do lost := true;");
    assert_eq!(ask(&visible, "never lost").verdict(), Verdict::Violated);
    let equal = stages("ctmc", 3, "rate exp(-1500 - n) - exp(-1500) * exp(-n) do lost := true;");
    assert_eq!(ask(&equal, "never lost").verdict(), Verdict::Holds);
}

#[test]
fn the_sampler_and_the_simulator_take_them() {
    let model = stages("dtmc", 9, "choose { exp(-n / 50): do n := n + 1; 1 - exp(-n / 50): do lost := true; }");
    let truth = (-0.9_f64).exp();
    assert_encloses(&ask(&model, "probability(eventually done) with { engine: sample }"), truth, 0.02 / truth);
    let model = crate::sure(&model);
    let simulator = Simulator::new(&model.networks[0]);
    let mut trace = simulator.start(&Budget::default()).unwrap();
    simulator.take(&mut trace, 0).unwrap();
    assert!((simulator.moves(&trace).unwrap()[0].weight - (-0.02_f64).exp()).abs() < 1e-13);
}

#[test]
fn mistakes_are_errors_with_a_trace() {
    for (kind, edge, code, steps) in [
        ("ctmc", "rate 1 + abs(log(2 - n)) do n := n + 1;", "arithmetic", 2),
        ("ctmc", "rate sqrt(exp(1) - n) do n := n + 1;", "arithmetic", 3),
        ("ctmc", "rate log(2.5 - n) do n := n + 1;", "bad-rate", 2),
        (
            "dtmc",
            "choose { exp(-n): do n := n + 1; 1 - exp(-n * 1.000000001): do lost := true; }",
            "bad-distribution",
            1,
        ),
    ] {
        for options in ["", "with { engine: sample }"] {
            let outcome = ask(&stages(kind, 5, edge), &format!("probability(eventually done) {options}"));
            assert_eq!(outcome.error().map(|error| &*error.code), Some(code), "{edge}: {}", outcome.summary());
            assert_says(&outcome, &format!("n = {steps}"));
            assert!(outcome.trace.is_some());
        }
    }
}
