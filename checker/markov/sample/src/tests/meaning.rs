//! Formulas and rewards whose values are known in closed form.

use surely_engine::{Event, Finding};
use surely_model::{Options, Value};

use super::{accuracy, ask, bounds, coin, encloses, reason, truth};

/// Each step moves on with probability 1/2, and 3 is a deadlock.
const LADDER: &str = "dtmc module M x : [0..3]; [up] x < 3 -> 0.5 : (x' = x + 1) + 0.5 : true; endmodule
    rewards x = 0 : 1; [up] x = 1 : 0.5; endrewards ---";
/// Moves on at rate 2, and has a loop of rate 6 until the deadlock in 2.
const DECAY: &str = "ctmc module M x : [0..2]; [] x < 2 -> 2 : (x' = x + 1); [idle] x < 2 -> 6 : true; endmodule
    rewards x = 0 : 1; endrewards rewards [idle] true : 1; endrewards ---";
/// Gets to 1 with probability 1/4, and otherwise circles between 2 and 3.
const CIRCLE: &str = "dtmc module M x : [0..3]; [] x = 0 -> 0.25 : (x' = 1) + 0.75 : (x' = 2);
    [] x > 1 -> (x' = 5 - x); endmodule rewards true : 1; endrewards ---";
/// Half of the paths stop at once, and the others count up to a limit.
fn counter(limit: u32, property: &str) -> String {
    format!(
        "dtmc module M n : [-1..{limit}] init 0; [] n = 0 -> 0.5 : (n' = -1) + 0.5 : (n' = 1);
        [] n > 0 & n < {limit} -> (n' = n + 1); endmodule --- {property}"
    )
}

#[track_caller]
fn assert_values(model: &str, cases: &[(&str, f64)]) {
    for (property, expected) in cases {
        let answer = ask(&format!("{model} {property}"), accuracy(0.03, 1e-3));
        let is_tight = bounds(&answer).1 - bounds(&answer).0 < 0.0601;
        assert!(
            matches!(answer.finding, Finding::Number) && encloses(&answer, *expected) && is_tight,
            "{property}: {answer:?}"
        );
    }
}

#[test]
fn bounds_in_steps() {
    let cases = [
        ("P=? [ F<=2 x=2 ]", 0.25),
        ("P=? [ F<2 x=1 ]", 0.5),
        ("P=? [ F=3 x=1 ]", 0.375),
        ("P=? [ G[2,3] x=1 ]", 0.25),
        ("P=? [ x=0 U>=3 x=1 ]", 0.25),
        ("P=? [ X X x=1 ]", 0.5),
        ("P=? [ F (x=1 & X G<=1 x=1) ]", 0.25),
        ("P=? [ G (x=1 => X x=2) ]", 0.5),
        ("P=? [ F<=3 \"deadlock\" ]", 0.125),
        ("P=? [ F G x=3 ]", 1.0),
        ("P=? [ x<2 W x=3 ]", 0.0),
        ("R=? [ C<=2 ]", 1.75),
        ("R=? [ I=2 ]", 0.25),
    ];
    assert_values(LADDER, &cases);
}

#[test]
fn bounds_in_time() {
    let stays = |time: f64| (-2.0 * time).exp();
    let cases = [
        ("P=? [ F<=0.5 x=1 ]", 1.0 - stays(0.5)),
        ("P=? [ F<=0.5 x=2 ]", 1.0 - 2.0 * stays(0.5)),
        ("P=? [ F=0.5 x=1 ]", stays(0.5)),
        ("P=? [ x=0 U[0.2,0.7] x=1 ]", stays(0.2) - stays(0.7)),
        ("P=? [ F>=0.3 x=0 ]", stays(0.3)),
        ("P=? [ G<=0.3 x=0 ]", stays(0.3)),
        ("P=? [ X x=1 ]", 0.25),
        ("R=? [ C<=0.5 ]", (1.0 - stays(0.5)) / 2.0),
        ("R=? [ I=0.5 ]", stays(0.5)),
    ];
    assert_values(DECAY, &cases);
    for (property, expected) in [("R{2}=? [ F x=2 ]", 6.0), ("R{2}=? [ C<=99 ]", 6.0), ("R{1}=? [ C ]", 0.5)] {
        let answer = ask(&format!("{DECAY} {property}"), accuracy(0.03, 1e-3));
        assert!(reason(&answer).contains("unbounded") && encloses(&answer, expected), "{answer:?}");
        assert!((answer.estimate.unwrap().value / expected - 1.0).abs() < 0.06, "{property}");
    }
}

#[test]
fn a_path_that_circles_for_ever_is_decided() {
    let ask = |property| ask(&format!("{CIRCLE} {property}"), accuracy(0.1, 0.01));
    for (property, expected) in [("P=? [ F x=1 ]", 0.25), ("P=? [ G x!=1 ]", 0.75), ("P=? [ G F x>1 ]", 0.75)] {
        let answer = ask(property);
        assert!(answer.stats["undecided"] == 0 && encloses(&answer, expected), "{answer:?}");
    }
    assert_eq!(bounds(&ask("R=? [ F x=1 ]")), (f64::INFINITY, f64::INFINITY));
}

#[test]
fn a_formula_that_no_prefix_settles_gets_bounds_and_its_operator_is_named() {
    let answer = ask(&format!("{CIRCLE} P=? [ G F x=2 ]"), Options { depth: Some(50), ..accuracy(0.05, 0.01) });
    assert!(reason(&answer).contains("`always`") && bounds(&answer).0 == 0.0 && encloses(&answer, 0.75));
    assert!(bounds(&answer).1 < 0.85);
}

#[test]
fn undecided_paths_widen_the_bounds_on_the_side_that_they_may_join() {
    let shallow = |property| ask(&counter(100, property), Options { depth: Some(99), ..accuracy(0.05, 0.01) });
    let (positive, negative) = (shallow("P=? [ F n=100 ]"), shallow("P=? [ G n<100 ]"));
    assert!(
        reason(&positive).contains("undecided after 99 steps") && encloses(&positive, 0.0) && encloses(&positive, 0.5)
    );
    assert!((bounds(&positive).1 + bounds(&negative).0 - 1.0).abs() < 1e-12 && bounds(&negative).1 == 1.0);
    assert_eq!(truth(&shallow("P>=0.25 [ F n=100 ]")), None);
    assert_eq!(truth(&shallow("P>=0.75 [ F n=100 ]")), Some(false));
    let deep_enough = ask(&counter(100, "P=? [ F n=100 ]"), Options { depth: Some(100), ..accuracy(0.05, 0.01) });
    assert_eq!(deep_enough.stats["undecided"], 0);
}

#[test]
fn the_sample_deepens_by_itself_while_that_helps() {
    let deep = ask(&counter(12_000, "P=? [ F n=12000 ]"), accuracy(0.2, 0.1));
    let told = ask(&counter(12_000, "P=? [ F n=12000 ]"), Options { depth: Some(12_000), ..accuracy(0.2, 0.1) });
    assert!(deep.stats["undecided"] == 0 && encloses(&deep, 0.5));
    assert_eq!((deep.estimate, deep.stats), (told.estimate, told.stats));
    let endless = ask(&counter(1 << 30, "P=? [ F n<0 ]"), accuracy(0.2, 0.1));
    assert!(reason(&endless).contains("undecided") && bounds(&endless).1 == 1.0 && encloses(&endless, 0.5));
}

#[test]
fn a_violated_threshold_shows_a_path_that_counts_against_it() {
    for (comparison, side) in [(">= 0.9", 2), ("< 0.1", 1)] {
        let answer =
            ask(&coin(0.5, &format!("probability(eventually side == heads) {comparison}")), Options::default());
        assert_eq!(truth(&answer), Some(false));
        assert_eq!(answer.trace.unwrap().last_state()[0], Value::Int(side));
    }
    let trace = ask(&format!("{DECAY} P<0.01 [ F<=0.25 x=2 ]"), Options::default()).trace.unwrap();
    let delays =
        trace.steps.iter().filter_map(|step| if let Event::Delay(time) = &step.event { Some(time) } else { None });
    assert!((1e-9..=0.25).contains(&Value::from(delays.sum::<surely_model::Rational>()).to_f64()));
}

#[test]
fn an_error_of_a_run_comes_with_the_path_to_its_state() {
    let commands = [
        ("dtmc", "(x' = x + 1)", "out-of-range"),
        ("dtmc", "(x = 3 ? 0.9 : 1) : (x' = min(3, x + 1))", "bad-distribution"),
        ("ctmc", "2.5 - x : (x' = min(3, x + 1))", "bad-rate"),
    ];
    for (kind, update, code) in commands {
        let answer = ask(
            &format!("{kind} module M x : [0..3]; [] true -> {update}; endmodule --- P=? [ F x<0 ]"),
            Options::default(),
        );
        let Finding::Fault(fault) = &answer.finding else { panic!("{answer:?}") };
        assert!(fault.code == code && fault.message.contains("x = 3"), "{fault:?}");
        assert_eq!(answer.trace.unwrap().steps.len(), 3);
    }
}

#[test]
fn what_cannot_be_sampled_is_refused_by_name() {
    let mdp = "mdp module M x : [0..2]; [] x = 0 -> (x' = 1); [] x = 0 -> (x' = 2); endmodule ---";
    let cases = [
        (mdp, "Pmax=? [ F x=1 ]", "maximum"),
        (mdp, "P>=0.3 [ F x=1 ]", "minimum"),
        (LADDER, "S=? [ x=3 ]", "long-run"),
        (LADDER, "P=? [ F P>0.5 [ X x=1 ] ]", "`P`"),
        (LADDER, "filter(max, P=? [ F x=1 ])", "`filter`"),
        (DECAY, "P=? [ F (x=1 & F<=1 x=2) ]", "time bound"),
        ("dtmc module M x : [0..1]; endmodule init true endinit ---", "P=? [ F x=1 ]", "several"),
    ];
    for (model, property, word) in cases {
        let answer = ask(&format!("{model} {property}"), Options::default());
        assert!(reason(&answer).contains(word) && answer.estimate.is_none(), "{answer:?}");
    }
    assert!(reason(&ask(&format!("{LADDER} P=? [ F x=1 ]"), accuracy(1e-9, 0.1))).contains("limit"));
}

#[test]
fn a_path_can_refute_never_and_cannot_prove_it() {
    let ask = |p, property| ask(&coin(p, property), accuracy(0.05, 0.01));
    assert_eq!(truth(&ask(0.1, "never side == heads")), Some(false));
    assert_eq!(ask(0.1, "reachable side == heads").trace.unwrap().steps.len(), 1);
    assert_eq!(truth(&ask(0.0, "always side != heads")), None);
}

#[test]
fn rounding_settles_no_threshold() {
    let verdict = |text: &str| truth(&ask(text, accuracy(0.1, 0.01)));
    let steady = "model ctmc; automaton A { var x: 0..1 = 0; rate 1 do x := 1 - x; } reward r { when true: 3; }";
    assert_eq!(verdict(&format!("{steady} check it: expected(r within 0.7) >= 2.1;")), None);
    assert_eq!(verdict(&coin(1.0, "probability(eventually side == heads) <= 1 - 1e-18")), None);
    assert_eq!(verdict(&coin(0.0, "probability(eventually side == heads) >= 1e-400")), None);
}

#[test]
fn numbers_at_the_edge_of_the_doubles_give_no_wrong_bounds() {
    let tiny = coin(0.5, "expected(prize within 2)").replace(": 3;", ": 1e-170;");
    for seed in 0..20 {
        let answer = ask(&tiny, Options { relative: Some(true), seed: Some(seed), ..accuracy(0.2, 1e-3) });
        assert!(encloses(&answer, 5e-171), "{answer:?}");
    }
    let slow = "ctmc module M x : [0..1]; [a] x = 0 -> 1e-200 : (x' = 1); endmodule
        module N [a] true -> 1e-200 : true; endmodule --- P=? [ F x=1 ]";
    for text in [slow, &coin(0.5, "expected(prize within 5)").replace(": 3;", ": 1e308;")] {
        let answer = ask(text, accuracy(0.1, 0.01));
        assert!(matches!(&answer.finding, Finding::Fault(fault) if fault.code == "limit"), "{answer:?}");
    }
}
