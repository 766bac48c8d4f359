//! `expect`, judged on bounds.

use proptest::prelude::*;
use surely_checker::{Fit, Outcome, Verdict};
use surely_engine::{Answer, Coverage, Estimate, Finding, Refusal, Workload};

use crate::{claim, first_outcome, seeded, sure};

const RAMP: &str = "model hybrid; param p in [0, 10]; clock x; automaton A { invariant x <= 5; }";
/// It is down at time 1 with probability 1 - 1/e, which is 0.632120558828557678…
const DECAY: &str = "model ctmc; automaton A { initial mode up { rate 1 goto down; } mode down {} }";
const DOWN: &str = "probability(eventually A in down within 1)";
const COIN: &str =
    "model dtmc; var s: 0..2 = 0; automaton A { when s == 0 choose { 1/3: do s := 1; 2/3: do s := 2; } }";

fn outcome(model: &str, check: &str) -> Outcome {
    first_outcome(&sure(&format!("{model} check c: {check};")))
}

#[track_caller]
fn assert_fits(model: &str, property: &str, cases: &[(&str, Fit)]) {
    for (expected, fit) in cases {
        let outcome = outcome(model, &format!("{property} expect {expected}"));
        assert_eq!(outcome.expectation.as_ref().map(|it| it.fit), Some(*fit), "{expected}: {}", outcome.summary());
    }
}

#[test]
fn an_expectation_changes_no_verdict_but_what_it_counts_as() {
    for (check, verdict, standing, remark) in [
        ("always x < 5 expect violated", Verdict::Violated, Verdict::Holds, "as expected"),
        ("always x < 5 expect holds", Verdict::Violated, Verdict::Violated, "but it was expected to hold"),
        ("always x <= 5 expect violated", Verdict::Holds, Verdict::Violated, "but a violation was expected"),
        ("range(x) expect [0, 4]", Verdict::Value, Verdict::Violated, "but [0, 4] was expected"),
    ] {
        let outcome = outcome(RAMP, check);
        assert_eq!((outcome.verdict(), outcome.standing()), (verdict, standing));
        assert!(outcome.summary().ends_with(remark), "{}", outcome.summary());
    }
}

#[test]
fn no_answer_meets_nothing() {
    let model = sure(&format!("{RAMP} check c: always x < 5 expect violated;"));
    let unknown = claim(&model, Finding::Unknown(Refusal::inconclusive("no")), None);
    let unproved = claim(&model, Finding::Violated, None);
    assert_eq!([unknown.standing(), unproved.standing()], [Verdict::Unknown; 2]);
    let stuck = "model hybrid; clock x; automaton A { initial mode a { invariant x <= 1; when x > 2 goto a; } }";
    assert_eq!(outcome(stuck, "always x <= 1 expect holds").standing(), Verdict::Error);
}

#[test]
fn a_range_is_compared_end_by_end() {
    use Fit::*;
    let cases = [("(1, 5]", Met), ("[1, 5]", Missed), ("(1, 5)", Missed), ("(1, inf)", Missed), ("empty", Missed)];
    assert_fits(RAMP, "range(x when x > 1)", &cases);
    let near = [("(1.1, 4.9] within 0.1", Met), ("(1.1, 4.9] within 5%", Missed), ("[1.1, 4.9] within 0.1", Missed)];
    assert_fits(RAMP, "range(x when x > 1)", &near);
    assert_fits(RAMP, "range(x when x > 5)", &[("empty", Met), ("[5, 5]", Missed)]);
    assert_fits("model hybrid; clock x; automaton A {}", "range(x)", &[("[0, inf)", Met), ("[0, 1e9]", Missed)]);
}

#[test]
fn a_region_is_compared_as_a_set_within_the_declared_values() {
    use Fit::*;
    let same = [("p > 5", Met), ("2 * p > 10 and p < 99", Met), ("p > 7 or (p > 5 and p <= 7)", Met)];
    assert_fits(RAMP, "synthesize always x < p", &same);
    assert_fits(
        RAMP,
        "synthesize always x < p",
        &[("p >= 5", Missed), ("p > 5 and p != 7", Missed), ("empty", Missed)],
    );
    assert_fits(RAMP, "synthesize always x > p", &[("empty", Met), ("p < 0", Met)]);
    let summary = |expected| outcome(RAMP, &format!("synthesize always x < p expect {expected}")).summary();
    assert!(summary("p >= 5").ends_with("but p = 5 was expected to be in it"));
    assert!(summary("p > 5 and p != 7").ends_with("but p = 7 was not expected to be in it"));
}

#[test]
fn an_exact_number_must_be_equal_unless_there_is_a_tolerance() {
    use Fit::*;
    let cases = [
        ("1/3", Met),
        ("0.333333333333", Missed),
        ("0.33 within 1.1%", Met),
        ("0.33 within 1%", Missed),
        ("inf", Missed),
    ];
    assert_fits(COIN, "probability(eventually s == 1)", &cases);
    assert_fits(COIN, "expected(steps until s == 1)", &[("inf", Met), ("1e300 within 100%", Missed)]);
}

#[test]
fn bounds_are_tightened_for_a_tolerance_unless_the_user_has_set_the_error() {
    use Fit::*;
    assert_fits(DECAY, DOWN, &[("0.6321206", Met), ("0.6321203", Met), ("0.63212", Missed)]);
    assert_fits(DECAY, DOWN, &[("0.63212055883 within 1e-11", Met), ("0.63212055885 within 1e-11", Missed)]);
    assert_fits(DECAY, DOWN, &[("0.632120558828557678 within 1e-30", Unsettled)]);
    let coarse = "0.63212055883 within 1e-11 with { engine: sample, epsilon: 0.01 }";
    assert_fits(DECAY, DOWN, &[(coarse, Unsettled), ("0.6321206 with { engine: sample }", Unsettled)]);
    assert_fits(DECAY, DOWN, &[("0.632 within 0.006 with { engine: sample, seed: 1 }", Met)]);
}

#[test]
fn near_one_the_risk_must_be_right() {
    // 1 - exp(-20) is 1 - 2.0611536224e-9.
    let cases = [("0.9999999979388464", Fit::Met), ("0.999999997", Fit::Missed), ("1", Fit::Missed)];
    assert_fits(DECAY, "probability(eventually A in down within 20)", &cases);
}

#[test]
fn the_expectation_written_from_an_answer_is_met() {
    for (model, property) in [
        (RAMP, "always x < 5"),
        (RAMP, "range(x / 3 - 1 when x > 1)"),
        (RAMP, "range(x when x > 6)"),
        (RAMP, "range(x) < 9"),
        (RAMP, "synthesize always 3 * x < 7 * p"),
        (RAMP, "synthesize reachable x > p + 20"),
        ("model hybrid; clock x; automaton A {}", "range(-x)"),
        (COIN, "probability(eventually s == 1)"),
        (COIN, "expected(steps until s == 1)"),
        (DECAY, DOWN),
        (DECAY, "probability(eventually A in down within 20)"),
        (DECAY, "probability(eventually A in down within 1e-9)"),
    ] {
        let written = outcome(model, property).as_expectation().unwrap();
        assert_fits(model, property, &[(&written, Fit::Met)]);
    }
}

proptest! {
    #![proptest_config(seeded(0xE8, 1))]

    /// Eighths are exact in doubles, and with borders on them sixteenths show every case.
    #[test]
    fn bounds_fit_as_all_their_values_do(low in 0..16i32, width in 1..8i32, expected in 0..16i32, radius in 0..6i32) {
        let model = sure(&format!("{DECAY} check c: {DOWN} expect {expected} / 8 within {};", f64::from(radius) / 8.0 + 0.125));
        let [least, most] = [low, low + width].map(|eighths| f64::from(eighths) / 8.0);
        let value = f64::from(expected) / 8.0;
        let estimate = Estimate { value, low: least, high: most, complement: None, coverage: Coverage::Certain, exact: None };
        let answer = Answer { estimate: Some(estimate), ..Answer::new(Finding::Number) };
        let outcome = Outcome::confirmed(answer, None, &Workload::whole(&model), &model.checks[0]);
        let near: Vec<bool> = (2 * low..=2 * (low + width)).map(|it: i32| (it - 2 * expected).abs() <= 2 * (radius + 1)).collect();
        let fit = match (near.contains(&true), near.contains(&false)) {
            (true, true) => Fit::Unsettled,
            (true, false) => Fit::Met,
            (false, _) => Fit::Missed,
        };
        prop_assert_eq!(outcome.expectation.unwrap().fit, fit);
    }
}
