//! A trace of one network is offered as a trace of a network that differs in one place.

use surely_checker::{Simulator, Verdict};
use surely_engine::{Budget, Finding};
use surely_model::{Diagnostic, EngineChoice, Span};

use crate::{claim, outcomes, read, settings};

const ORIGINAL: &str = "chan c, d; clock x; int[0,50] v; bool idle = true;
    void scale(int by) { for (i : int[0,0]) v *= by; }
    bool is_fresh() { for (i : int[0,0]) if (v > 0) return false; return true; }
    process S
      A -> B | x >= 1 && is_fresh() | c! | v = 2
    process R
      A -> B | | c? | scale(3)
    process Other
      at A
      A -> B | idle
      A -> B | | d!
    process Partner
      A -> B | | d?
    system S, R, Other, Partner;
    A[] not R.B";

#[test]
fn each_rule_of_a_run_is_checked() {
    let found = outcomes(&read(ORIGINAL), &settings(EngineChoice::Polyhedra, false)).remove(0).unwrap();
    let trace = found.trace.unwrap();
    assert_eq!(trace.steps.len(), 2);
    for (changes, cause) in [
        (&[("chan c, d", "chan c; urgent chan d")][..], "urgent channel"),
        (&[("at A", "at A committed")], "urgent mode"),
        (&[("R, Other", "R < Other")], "higher priority"),
        (&[("clock x", "chan priority default, c < d; clock x")], "higher priority"),
        (&[("| c? |", "| c! |")], "do not fire together"),
        (&[("chan c, d", "broadcast chan c; chan d"), ("| d?", "| c?")], "do not fire together"),
        (&[("scale(3)", "scale(4)")], "another value"),
        (&[("scale(3)", "scale(3), x = 0")], "another value"),
        (&[("scale(3)", "scale(30)")], "fails"),
        (&[("v > 0", "v >= 0")], "not enabled"),
    ] {
        let changed = changes.iter().fold(ORIGINAL.to_owned(), |text, (old, new)| text.replacen(old, new, 1));
        let refusal = claim(&read(&changed), Finding::Violated, trace.clone());
        assert!(
            refusal.verdict() == Verdict::Unknown && refusal.summary().contains(cause),
            "{changes:?}: {}",
            refusal.summary()
        );
    }
}

#[test]
fn a_jump_must_involve_a_committed_process() {
    let hasty = ORIGINAL.replace("x >= 1 && ", "");
    let found = outcomes(&read(&hasty), &settings(EngineChoice::Polyhedra, false)).remove(0).unwrap();
    let refusal = claim(&read(&hasty.replace("at A", "at A committed")), Finding::Violated, found.trace.unwrap());
    assert!(refusal.summary().contains("committed mode"), "{}", refusal.summary());
}

#[test]
fn an_error_of_a_function_is_confirmed_only_where_it_is() {
    let failing = ORIGINAL.replace("scale(3)", "scale(30)");
    let model = read(&failing);
    let found = outcomes(&model, &settings(EngineChoice::Polyhedra, false)).remove(0).unwrap();
    let (trace, error) =
        (found.trace.unwrap(), |code| Finding::Fault(Diagnostic::error(code, Span::default(), "it").into()));
    assert_eq!(claim(&model, error("out-of-range"), trace.clone()).verdict(), Verdict::Error);
    assert_eq!(claim(&model, error("overflow"), trace.clone()).verdict(), Verdict::Unknown);
    for sound in [ORIGINAL.to_owned(), failing.replace("R, Other", "R < Other")] {
        assert_eq!(claim(&read(&sound), error("out-of-range"), trace.clone()).verdict(), Verdict::Unknown);
    }
}

#[test]
fn a_wide_broadcast_is_simulated_and_replayed() {
    let model = read(
        "const int N = 200; broadcast chan tick; chan hand[N]; int heard;
        process P(const int[0,N-1] id)
          clock x;
          A -> B | id < 50 && x <= id + 9 | tick? | heard = (heard + id) % 1000
          B -> A | x >= 1 | hand[id]! | x = 0
        process Master
          clock x;
          at A | x <= 9
          A -> A | | tick! | x = 0
          A -> A | | hand[e]? | | e: int[0,N-1]
        system P, Master;
        A[] true",
    );
    let simulator = Simulator::new(&model.networks[0]);
    let mut trace = simulator.start(&Budget::default()).unwrap();
    (0..8).for_each(|seed| assert_eq!(simulator.random(&mut trace, seed), Ok(true)));
    assert!(trace.steps.iter().any(|step| step.event.firings().len() == 51));
    assert!(claim(&model, Finding::Number, trace).trace.is_some());
}
