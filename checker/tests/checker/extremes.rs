//! `least` and `greatest`.

use surely_checker::Verdict;
use surely_engine::{Budget, Guarantee, Stop};

use crate::quantities::{ask, ask_under, assert_says};

/// With CAP places, it is full for a share of 1 / (2^(CAP + 1) - 1) of the time.
const BUFFER: &str = "model ctmc; const CAP = 3; const SPEED = 2; var n: 0..CAP = 0;
    automaton Queue { when n < CAP rate 1 do n := n + 1; when n > 0 rate SPEED do n := n - 1; }";
/// It comes back to 0 after N steps.
const RING: &str = "model dtmc; const N = 2; var x: 0..N - 1 = 0; automaton R { do x := mod(x + 1, N); }";

#[test]
fn the_extreme_comes_with_the_numbers_around_it() {
    let least = ask(BUFFER, "least(CAP in 1..100: longrun(n == CAP) < 0.001)");
    assert_eq!((least.summary().as_str(), least.guarantee()), ("9", Some(Guarantee::Exact)));
    assert!(least.notes[0].contains("CAP = 9") && least.notes[0].contains("1/1023"), "{:?}", least.notes);
    assert!(least.notes[1].contains("CAP = 8") && least.notes[1].contains("1/511"), "{:?}", least.notes);
    assert_eq!(ask(BUFFER, "greatest(CAP in 1..20: longrun(n == CAP) >= 1/15)").summary(), "3");
}

#[test]
fn no_value_is_skipped() {
    // It holds for the divisors of 35.
    assert_eq!(ask(RING, "least(N in 2..40: probability(x == 0 at 35) >= 1)").summary(), "5");
    assert_eq!(ask(RING, "greatest(N in 2..34: probability(x == 0 at 35) >= 1)").summary(), "7");
    assert_eq!(ask(RING, "least(N in 1..9: reachable x == 4)").summary(), "5");
}

#[test]
fn with_no_value_it_is_empty() {
    let search = "least(N in 8..12: probability(x == 0 at 35) >= 1)";
    assert_eq!(ask(RING, search).summary(), "empty, as it holds for no N from 8 to 12");
    assert_eq!(ask(RING, &format!("{search} expect empty")).is_as_expected(), Some(true));
    assert_says(&ask(RING, &format!("{search} + 1")), "error: no value qualifies");
}

#[test]
fn searches_nest_and_take_part_in_arithmetic() {
    let least = "least(CAP in 1..20: longrun(n == CAP) < 0.01)";
    assert_eq!(ask(BUFFER, &format!("CAP * {least} + longrun(n == CAP)")).exact().unwrap(), "271/15");
    assert_eq!(ask(BUFFER, &format!("{least} <= 6")).verdict(), Verdict::Holds);
    // With 3 places it is full for 1 / (1 + s + s² + s³) of the time.
    assert_eq!(ask(BUFFER, &format!("least(SPEED in 2..9: {least} <= 3)")).summary(), "5");
    assert_eq!(ask(BUFFER, "sum(i in 1..3: i * least(CAP in 1..20: longrun(n == CAP) < pow(10, -i)))").summary(), "42");
}

#[test]
fn an_open_value_before_the_extreme_leaves_bounds() {
    // With N = 3 the two sides are the same irrational number.
    let machine =
        "model ctmc; const N = 1; var down: bool = false; automaton M { when not down rate 1 do down := true; }";
    let open = ask(machine, "least(N in 1..9: probability(down at N) > probability(down at 3))");
    assert_eq!((open.verdict(), open.bounds()), (Verdict::Unknown, Some((3.0, 4.0))));
    assert_says(&open, "it is violated with N from 1 to 2; with N = 3, ");
}

#[test]
fn an_error_names_its_value() {
    assert_says(&ask(RING, "least(N in 0..9: reachable x == 4)"), "error: with N = 0, ");
    let counter = "model dtmc; const N = 1; var x: 0..3 = 0; automaton C { when x < N do x := x + 1; }";
    let failed = ask(counter, "least(N in 1..9: reachable x == 7)");
    assert_says(&failed, "error: with N = 4, `x` would become 4");
    assert!(failed.trace.is_none() && failed.steps.len() == 4);
}

#[test]
fn a_stop_ends_the_search() {
    let budget = Budget::default();
    budget.stop(Stop::Time);
    let stopped = ask_under(&budget, RING, "least(N in 2..1000000000: reachable x < 0)");
    assert_eq!(stopped.summary(), "unknown: with N = 2, the time limit was reached");
    assert!(budget.progress().unwrap().message.starts_with("N = 2"));
}

#[test]
fn a_sampled_search_states_its_confidence() {
    for (range, summary) in
        [("1..5", "2 (99% confidence)"), ("1..1", "empty, as it holds for no CAP from 1 to 1 (99% confidence)")]
    {
        let search = format!("least(CAP in {range}: probability(n == CAP at 5) < 1/4) with {{ engine: sample }}");
        let outcome = ask(BUFFER, &search);
        assert_eq!((outcome.summary().as_str(), outcome.guarantee()), (summary, Some(Guarantee::Confidence)));
    }
}

#[test]
fn a_hybrid_model_is_searched_too() {
    let tank = "model hybrid; const N = 1; real level = 0;
        automaton T { initial mode fill { flow level' == 1; invariant level <= 20 / N;
        when level == 20 / N do level := 0; } }";
    assert_eq!(ask(tank, "least(N in 1..9: never level > 4)").summary(), "5");
    assert_eq!(ask(tank, "2 * greatest(N in 1..9: range(level) >= 0 ) + 1").summary(), "19");
}
