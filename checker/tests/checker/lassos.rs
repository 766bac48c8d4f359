//! Which runs the replay accepts for a violated `leadsto`. They are written by hand.

use surely_checker::Verdict;
use surely_engine::{Event, Finding, Firing, Step, Trace};
use surely_model::{AutomatonId, Domain, EdgeId, Model, NewValue, Property, Rational, Runs, Target, Value};

use crate::{claim, sure};

/// A run of the one automaton. A number is a delay, `#2` fires that edge, and `|` starts the loop. All reals are clocks.
fn run(model: &Model, moves: &str) -> Trace {
    let network = &model.networks[0];
    let automaton = &network.automata[0];
    let mut trace = Trace::new(network.variables.iter().map(|it| it.initial.clone().unwrap()).collect(), Vec::new());
    for word in moves.split_whitespace() {
        let mut state = trace.last_state().clone();
        let event = if word == "|" {
            trace.loops_to = Some(trace.steps.len());
            continue;
        } else if let Some(number) = word.strip_prefix('#') {
            let id = EdgeId(number.parse().unwrap());
            let (edge, branch) = (&automaton.edges[id.index()], &automaton.edges[id.index()].branches[0]);
            for assignment in &branch.assignments {
                let (Target::Var(target), NewValue::Exactly(value)) = (&assignment.target, &assignment.value) else {
                    panic!()
                };
                state[target.index()] = value.as_const().unwrap().clone();
            }
            branch.target.iter().for_each(|mode| state[automaton.mode_variable.index()] = Value::Int(mode.0.into()));
            Event::Jump {
                action: edge.trigger.action(),
                firings: vec![Firing { automaton: AutomatonId(0), edge: id, branch: 0 }],
            }
        } else {
            let delay: Rational = word.parse().unwrap();
            for id in network.variable_ids().filter(|id| matches!(network.variable(*id).domain, Domain::Real { .. })) {
                state[id.index()] = state[id.index()].plus(&delay.clone().into());
            }
            Event::Delay(delay)
        };
        trace.steps.push(Step { event, state });
    }
    trace
}

fn judged(model: &Model, moves: &str) -> String {
    claim(model, Finding::Violated, Some(run(model, moves))).summary()
}

#[track_caller]
fn assert_judged(automaton: &str, rows: &[(&str, &str, &str)]) {
    for (property, moves, expected) in rows {
        let summary = judged(&sure(&format!("model hybrid; clock x, y; {automaton} check {property};")), moves);
        assert!(summary.contains(expected), "{property}, by `{moves}`: {summary}");
        assert_eq!(summary.starts_with("violated"), expected.starts_with("violated"), "{property}: {summary}");
    }
}

#[test]
fn a_loop_may_be_shifted_if_every_shift_is_a_run_with_no_effect() {
    let ticker = "action tick, tock; automaton A { invariant x <= 1; on tick when x == 1 do x := 0; \
                  on tock when x == 1 and y < 50 do x := 0; }";
    let rows = [
        ("y >= 0 leadsto y < 0", "| 1 #0", "violated by a run that repeats for ever from step 0"),
        ("y >= 0 leadsto y < 0", "| 1 #1", "does not close"),
        ("y >= 0 leadsto y == 30.5", "| 1 #0", "the effect comes after all"),
        ("y >= 0 leadsto y > 30 and x > 2", "| 1 #0", "violated"),
        ("y >= 0 leadsto x == 1/2", "| 1 #0", "the effect comes after all"),
        ("y >= 0 leadsto y - x == 7", "| 1 #0", "the effect comes after all"),
        ("y < 0 leadsto x > 5", "| 1 #0", "no cause"),
        ("tock leadsto y < 2", "1 #0 1 #1 | 1 #0", "violated by a run that repeats for ever from step 4"),
        ("tock leadsto y < 2", "1 #1 1 #0 | 1 #0", "no cause"),
        ("tick leadsto tick", "| 1 #0", "the effect comes after all"),
        ("tock leadsto tock", "1 #1 | 1 #0", "violated"),
        ("tick leadsto tock", "1 #0", "does not end in a deadlock"),
    ];
    assert_judged(ticker, &rows);
}

#[test]
fn idling_must_be_possible_for_ever() {
    let automaton = "automaton A { initial mode a { invariant x <= 900; goto b; } mode b { goto a; } }";
    let rows = [
        ("initial leadsto false", "#0 | 1", "violated by a run that waits for ever"),
        ("initial leadsto false", "| 1", "an invariant fails"),
        ("initial leadsto x == 1000000", "#0 | 1", "the effect comes after all"),
        ("initial leadsto false", "| #0 #1", "time does not grow"),
    ];
    assert_judged(automaton, &rows);
}

#[test]
fn a_run_that_stops_has_no_edge_and_no_effect_in_the_time_that_is_left() {
    let automaton =
        "automaton A { invariant y <= 9; initial mode a { invariant x <= 5; when x == 3 goto b; } mode b { } }";
    let rows = [
        ("initial leadsto x > 5", "4", "violated by a run that stops at step 1, in a deadlock where time stops"),
        ("initial leadsto x > 5", "2", "does not end in a deadlock"),
        ("initial leadsto x == 5", "4", "the effect comes after all"),
        ("initial leadsto x > 9", "3 #0", "violated"),
        ("initial leadsto x > 9 within 20", "4", "violated"),
        ("initial leadsto x > 9 within 20", "3 #0", "ends at a horizon"),
        ("initial leadsto x > 9 within 5", "3 #0 5/2", "violated by a run that waits for 5.5"),
        ("x == 1 leadsto x == 6 within 5", "3 #0 5", "no cause"),
        ("never deadlock", "4", "violated"),
        ("never deadlock", "3", "does not end in the states"),
        ("always deadlock", "4", "does not end in the states"),
    ];
    assert_judged(automaton, &rows);
}

/// Each round starts nearer to 1 than the one before, so no state comes twice, and time grows all the same.
#[test]
fn a_loop_of_clocks_may_return_to_its_region() {
    let automaton = "automaton A { initial mode a { when x == 1 do x := 0 goto b; } mode b { when y < 1 and x > 0 do y := 0 goto a; } \
                     invariant x <= 1 and y < 2; }";
    let automaton = &automaton.replace("initial mode a {", "initial mode s { do y := 0 goto a; } mode a {");
    let rows = [
        ("initial leadsto false", "1/2 #0 | 1/2 #1 1/4 #2", "violated by a run that repeats for ever from step 2"),
        ("initial leadsto 8 * x == 1 and y == 0", "1/2 #0 | 1/2 #1 1/4 #2", "does not close"),
    ];
    assert_judged(automaton, &rows);
}

#[test]
fn a_zeno_loop_counts_only_among_the_maximal_runs() {
    let mut model =
        sure("model hybrid; clock x, y; automaton A { invariant y < 1; do x := 0; } check initial leadsto false;");
    let runs = ["| #0", "1/4 #0 | 1/4 #0"];
    for moves in runs {
        assert_eq!(claim(&model, Finding::Violated, Some(run(&model, moves))).verdict(), Verdict::Unknown);
    }
    let Property::LeadsTo { response, .. } = &mut model.checks[0].property else { panic!() };
    response.runs = Runs::Maximal;
    for moves in runs {
        assert!(judged(&model, moves).starts_with("violated by a Zeno run that repeats"), "{}", judged(&model, moves));
    }
}
