//! Random programs, with their dead variables reset and as they are.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use surely_engine::{Answer, Budget, Event, Finding, Settings, Task, Trace};
use surely_lang::Language;
use surely_markov::Chain;
use surely_model::Model;
use surely_numeric::Solver;

use crate::{answer, assert_encloses, read, solve, without};

pub(crate) fn demanding(techniques: &[&str]) -> Settings {
    Settings { techniques: techniques.iter().map(|name| (name.to_string(), true)).collect(), ..without(&[]) }
}

/// Each step must be one of the model's, from the state before it.
pub(crate) fn assert_is_a_run(model: &Model, trace: &Trace) {
    let (chain, mut state) = (Chain::new(&model.networks[0]), None);
    let look = |start: &[u64]| {
        state = state.take().or((chain.unpack(start) == trace.initial).then(|| start.to_vec()));
        std::ops::ControlFlow::Continue(())
    };
    chain.initial_states(look).unwrap();
    let mut states = vec![state.expect("the first state is initial")];
    for step in &trace.steps {
        let Event::Jump { firings, .. } = &step.event else { panic!("{step:?}") };
        let mut outcomes = chain.transitions(states.last().unwrap()).unwrap().into_iter().flat_map(|it| it.outcomes);
        let taken = outcomes.find(|it| it.firings == *firings && chain.unpack(&it.state) == step.state);
        states.push(taken.expect("the step is a transition").state);
    }
    trace.loops_to.iter().for_each(|&stem| assert_eq!(states.last(), states.get(stem)));
}

#[track_caller]
pub(crate) fn assert_same(model: &Model, reduced: &Answer, plain: &Answer, name: &str) {
    let shown = |answer: &Answer| match &answer.finding {
        Finding::Fault(_) => "fault".into(),
        other => format!("{other:?}"),
    };
    assert_eq!(shown(reduced), shown(plain), "{name}");
    if let (Some(ours), Some(theirs)) = (&reduced.estimate, &plain.estimate) {
        assert!(ours.low <= theirs.high && theirs.low <= ours.high, "{name}: {ours:?} vs {theirs:?}");
    }
    assert_eq!(reduced.trace.is_some(), plain.trace.is_some(), "{name}");
    reduced.trace.iter().for_each(|trace| assert_is_a_run(model, trace));
}

/// With the variables `p`, `x`, `y` and `n`, of which the last only counts. `#` stands for those of the other module.
fn command() -> impl Strategy<Value = String> {
    let place = prop_oneof![8 => (0..4).prop_map(|at| format!("p={at}")), 1 => select(&["p<2", "(p=1|p=3)", "p#=2"][..]).prop_map(String::from)];
    let test = prop_oneof![6 => Just("true"), 1 => select(&["x=1", "y>0", "x<y", "x#=0", "!(x=0&p#=1)"][..])];
    let write = || {
        let values = ["(x'=0)", "(x'=1)", "(x'=2)", "(y'=1)", "(y'=2)", "(y'=x)", "(x'=y#)", "(n'=min(n+1,2))"];
        prop_oneof![60 => select(values.to_vec()), 1 => select(&["(x'=x+1)", "(n'=n+1)"][..])]
    };
    let jump = || prop_oneof![8 => (0..4).prop_map(|to| format!("(p'={to})")), 1 => Just("(p'=mod(p+1,4))".into())];
    let action = prop_oneof![4 => Just(""), 1 => Just("a")];
    (action, place, test, jump(), write(), jump(), write()).prop_map(|(action, place, test, a, b, c, d)| {
        format!("[{action}] {place} & {test} -> 0.25: {a} & {b} + 0.75: {c} & {d};\n")
    })
}

fn module(commands: &[String], (own, other): (char, char)) -> String {
    let (mut text, body) = (format!("module m{own}\n"), commands.concat().replace("min", "MIN"));
    let mut letters =
        format!("p: [0..3]; x: [0..2]; y: [0..2]; n: [0..2];\n{body}").into_bytes().into_iter().peekable();
    while let Some(letter) = letters.next() {
        text.push(letter.into());
        if b"pxyn".contains(&letter) {
            text.push(if letters.next_if_eq(&b'#').is_some() { other } else { own });
        }
    }
    text.replace("MIN", "min") + &format!("[a] p{own}=0 -> 0.5: (p{own}'=1) + 0.5: (p{own}'=2);\nendmodule\n")
}

#[test]
fn resetting_changes_no_answer_and_leaves_runs_of_the_model() {
    let commands = || proptest::collection::vec(command(), 5..9);
    let config = Config { cases: 60, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() };
    let (smaller, faults, lassos) = (Cell::new(0), Cell::new(0), Cell::new(0));
    let programs = (select(&["dtmc", "ctmc", "mdp"][..]), commands(), commands());
    let passed = TestRunner::new(config).run(&programs, |(kind, first, second)| {
        let modules = module(&first, ('1', '2')) + &module(&second, ('2', '1'));
        let text = format!(
            "{kind}\n{modules}rewards p1=2: y1; [a] true: 1; endrewards
             Pmax=? [F p1=3 & x1=1]; Pmin=? [p2!=3 U<=6 p1=2]; Rmax=? [C<=5]; Rmin=? [F p2=3]; A [G !(p1=1 & y2=2)];
             E [G F p1=1]; E [F \"deadlock\"]; filter(count, x1=1); filter(max, Pmax=? [X p2=1], y1=1);"
        );
        let (model, budget) = (read(Language::Prism, &text), Budget::default());
        let [reduced, plain] = [demanding(&["dead-variables"]), without(&["dead-variables", "symmetry"])]
            .map(|settings| solve(&model, &settings, &budget).into_iter().map(Result::unwrap).collect::<Vec<_>>());
        for ((reduced, plain), check) in reduced.iter().zip(&plain).zip(&model.checks) {
            assert_same(&model, reduced, plain, &format!("{text}\n{}", check.name));
            faults.set(faults.get() + usize::from(matches!(plain.finding, Finding::Fault(_))));
            lassos.set(lassos.get() + usize::from(reduced.trace.as_ref().is_some_and(|it| it.loops_to.is_some())));
        }
        smaller.set(smaller.get() + usize::from(reduced[5].stats["states"] < plain[5].stats["states"]));
        Ok(())
    });
    passed.unwrap();
    assert!(smaller.get() > 30 && faults.get() > 0 && lassos.get() > 5, "{smaller:?} {faults:?} {lassos:?}");
}

/// Each of 30 rounds draws a number that is read once, and keeps a record that nothing reads.
fn rounds(record: &str) -> String {
    format!(
        "dtmc module m s: [0..2]; round: [0..30]; draw: [0..3]; lost: bool; record: [0..999999];
           [] s=0 & round<30 -> 0.25:(draw'=0)&(s'=1) + 0.25:(draw'=1)&(s'=1) + 0.5:(draw'=3)&(s'=1);
           [] s=1 -> (lost'=lost | draw=0) & (record'={record}) & (s'=2);
           [] s=2 -> (round'=round+1) & (s'=0);
         endmodule"
    )
}

#[test]
fn a_large_model_loses_its_dead_variables_unasked() {
    let answer = answer(&rounds("mod(4*record+draw, 1000000)"), "P=? [G !lost]");
    assert_encloses(&answer, 0.75_f64.powi(30));
    assert!(answer.stats["states"] < 500 && answer.stats["dead_variables"] == 1, "{:?}", answer.stats);
}

#[test]
fn an_error_in_a_variable_that_nothing_reads_is_still_found() {
    let model = read(Language::Prism, &format!("{}\nP=? [G !lost]", rounds("4*record+draw")));
    let answer = solve(&model, &demanding(&["dead-variables"]), &Budget::default()).remove(0).unwrap();
    assert!(matches!(answer.finding, Finding::Fault(_)), "{answer:?}");
    assert_is_a_run(&model, answer.trace.as_ref().unwrap());
}

#[test]
fn an_error_in_a_priority_is_found_while_its_partner_is_not_ready() {
    for edge in ["priority 1 / (1 - x) on go", "priority 1 / B.c on go when x == 1"] {
        let text = format!(
            "model mdp; action go;
             automaton A {{ var x: 0..1 = 0; {edge}; when B.c == 0 do x := 1; }}
             automaton B {{ var c: 0..2 = 0; on go when c == 2; when c == 0 do c := 1; when c == 1 do c := 1; }}
             check never B.c == 2;"
        );
        let model = read(Language::Sure, &text);
        let answer = solve(&model, &demanding(&["dead-variables"]), &Budget::default()).remove(0).unwrap();
        assert!(matches!(answer.finding, Finding::Fault(_)), "{edge}: {answer:?}");
    }
}

#[test]
fn a_lasso_goes_round_until_the_dead_variables_repeat() {
    let text = "mdp module m s: bool; n: [0..2999]; [] true -> (s'=!s) & (n'=mod(n+1, 3000)); endmodule E [G F s]";
    let model = read(Language::Prism, text);
    let answer = solve(&model, &demanding(&["dead-variables"]), &Budget::default()).remove(0).unwrap();
    let trace = answer.trace.unwrap();
    assert_eq!((answer.stats["states"], trace.steps.len() - trace.loops_to.unwrap()), (2, 3000));
    assert_is_a_run(&model, &trace);
}

#[test]
fn a_question_on_the_side_leaves_the_checks_their_space() {
    let model = read(Language::Prism, &format!("{}\nP=? [G !lost]; P=? [F record=1];", rounds("min(record+draw, 9)")));
    let (mut solver, budget) = (Solver::new(&model.networks[0], &[&model.checks[0]]), Budget::default());
    let (first, later) = (demanding(&["dead-variables"]), without(&[]));
    let before = solver.check(Task::alone(&model.checks[0], &first, &budget)).unwrap();
    let aside = solver.check_aside(Task::alone(&model.checks[1], &later, &budget)).unwrap();
    let after = solver.check(Task::alone(&model.checks[0], &later, &budget)).unwrap();
    assert!(aside.stats["states"] > before.stats["states"]);
    assert_eq!(after.stats["states"], before.stats["states"]);
}
