//! Quotients from decision diagrams, against the oracle, the plain build and closed forms.

use std::cell::Cell;
use std::mem::discriminant;

use num_traits::ToPrimitive;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use surely_engine::{Answer, Budget, Finding, Stop};
use surely_lang::Language;
use surely_model::{ModelKind, Optimum, Property};

use crate::dead_variables::{assert_is_a_run, demanding};
use crate::oracle::Oracle;
use crate::random::{assert_agrees, for_models, questions};
use crate::{answer, answer_with, assert_encloses, read, solve, without};

fn is_symbolic(answer: &Answer) -> bool {
    answer.stats.contains_key("symbolic")
}

#[test]
fn quotients_agree_with_the_oracle() {
    use {ModelKind::*, Optimum::*};
    for (kind, optimum, direction) in [(Dtmc, Max, "max"), (Ctmc, Max, "max"), (Mdp, Max, "max"), (Mdp, Min, "min")] {
        for_models(kind, 1_000, 10, |model| {
            let taken = ["P#=? [a U b]", "P#=? [a W b]", "P#=? [b R a]", "P#=? [G a]", "R#=? [F b]"];
            for (text, values) in questions(model, &Oracle::new(model, optimum)) {
                if taken.contains(&text) {
                    let answer = answer_with(&demanding(&["symbolic"]), &model.text(), &text.replace('#', direction));
                    assert!(is_symbolic(&answer), "{text}");
                    assert_agrees(&answer, &values[0], text);
                }
            }
        });
    }
}

/// Of a number, or of its range over the initial states.
fn ends(answer: &Answer) -> Option<[f64; 2]> {
    match &answer.finding {
        Finding::Number => answer.estimate.as_ref().map(|estimate| [estimate.low, estimate.high]),
        Finding::Range(Some(range)) => Some(
            [&range.low, &range.high].map(|end| end.as_ref().map_or(f64::INFINITY, |end| end.at.to_f64().unwrap())),
        ),
        _ => None,
    }
}

/// How often the method answered, how often with a value that the graph does not give, and how often it found an error.
#[derive(Default)]
struct Tally([Cell<u32>; 3]);

impl Tally {
    /// The method must answer each check that has no error, and as the plain build does.
    fn compare(&self, language: Language, text: &str) {
        let (model, budget) = (read(language, text), Budget::default());
        let plain = solve(&model, &without(&["symbolic"]), &budget);
        let ours = solve(&model, &demanding(&["symbolic"]), &budget);
        for ((ours, plain), check) in ours.into_iter().zip(plain).zip(&model.checks) {
            let (ours, plain, name) = (ours.unwrap(), plain.unwrap(), &check.name);
            let is_fault = matches!(plain.finding, Finding::Fault(_));
            assert!(is_symbolic(&ours) || is_fault, "{text}\n{name}");
            ours.trace.iter().for_each(|trace| assert_is_a_run(&model, trace));
            let is_search = !matches!(check.property, Property::Value(_));
            let length = |answer: &Answer| answer.trace.as_ref().map(|trace| trace.steps.len());
            if is_search && !is_fault && matches!(ours.finding, Finding::Fault(_)) {
                // The plain search has found its goal before it came to an error at the distance before that.
                assert_eq!(length(&ours).map(|steps| steps + 1), length(&plain), "{text}\n{name}");
                continue;
            }
            if is_search || is_fault {
                assert_eq!(length(&ours), length(&plain), "{text}\n{name}");
            }
            let mut is_solved = false;
            if let Some((ours, plain)) = ends(&ours).zip(ends(&plain)) {
                let is_near =
                    |(ours, plain): (f64, f64)| ours == plain || (ours - plain).abs() <= 2e-6 * ours.min(plain);
                assert!(ours.into_iter().zip(plain).all(is_near), "{text}\n{name}: {ours:?} vs {plain:?}");
                is_solved = ours[0].fract() > 0.0;
            } else {
                assert_eq!(discriminant(&ours.finding), discriminant(&plain.finding), "{text}\n{name}");
            }
            for (count, counts) in self.0.iter().zip([!is_fault, is_solved, is_fault && is_symbolic(&ours)]) {
                count.set(count.get() + u32::from(counts));
            }
        }
    }

    fn of(cases: u32, language: Language, texts: impl Strategy<Value = String>) -> [u32; 3] {
        let cases = std::env::var("PROPTEST_CASES").map_or(cases, |asked| asked.parse().unwrap());
        let (rng_seed, tally) = (RngSeed::Fixed(3), Self::default());
        let config = Config { cases, rng_seed, failure_persistence: None, max_shrink_iters: 0, ..Config::default() };
        let compare = |text: String| {
            tally.compare(language, &text);
            Ok(())
        };
        TestRunner::new(config).run(&texts, compare).unwrap();
        tally.0.map(Cell::into_inner)
    }
}

fn one_of(usual: &'static [&'static str], faulty: &'static [&'static str]) -> impl Strategy<Value = &'static str> {
    prop_oneof![20 => select(usual), 1 => select(faulty)]
}

/// On the variables `x@` and `y@` of a module. `#` stands for the other module.
fn command() -> impl Strategy<Value = String> {
    let guard = one_of(
        &["true", "true", "x@<2", "x@!=x#", "y@|x#>0", "x@*0.1+0.2>0.3", "x#>0&mod(x@,x#)=0", "(y#?x@:x#)<=1"],
        &["mod(x@,x#)=0"],
    );
    let weights = one_of(
        &["0.5|0.5", "0.1|0.9", "1/3|2/3", "(x@+1)/4|1-(x@+1)/4", "(y#?0.3:1)|(y#?0.7:0)", "0.3333333|0.6666666"],
        &["x@/2|0.5", "0.5+x#|0.5-x#"],
    );
    let write = || {
        one_of(
            &[
                "(x@'=min(x@+1,3))",
                "(x@'=max(x@-1,-1))",
                "(y@'=!y@)",
                "(x@'=x#)&(y@'=x@>0)",
                "(x@'=floor(x#/2))",
                "true",
            ],
            &["(x@'=x@+1)"],
        )
    };
    (select(&["", "", "a", "b"][..]), guard, weights, write(), write()).prop_map(
        |(action, guard, weights, one, other)| {
            let (first, second) = weights.split_once('|').unwrap();
            format!("[{action}] {guard} -> {first}: {one} + {second}: {other};\n")
        },
    )
}

#[test]
fn programs_in_doubles_agree_with_the_plain_build() {
    let starts = select(&["x1=0&x2=1&!y1&!y2", "x1<1&x2=1&!y1"][..]);
    let parts = (select(&["dtmc", "ctmc", "mdp"][..]), vec(command(), 2..5), vec(command(), 2..5), starts);
    let texts = parts.prop_map(|(kind, first, second, start)| {
        let module = |commands: &[String], own, other| {
            let text = format!("module m@\nx@: [-1..3];\ny@: bool;\n{}endmodule\n", commands.concat());
            text.replace('@', own).replace('#', other)
        };
        let has = |action| first.iter().chain(&second).any(|command| command.starts_with(action));
        let on_action = if has("[a]") { "[a] y1: 2.5;" } else { "" };
        format!(
            "{kind}\n{}{}init {start} endinit\nrewards x1>0: x1/3; [] x2<2: 1; {on_action} endrewards\n\
             Pmax=? [x2>=0 U x1=2]; Pmin=? [!y2 U x1+x2>2]; Pmax=? [G !(y1&x2=0)]; Pmin=? [F \"deadlock\"|x1=x2];\n\
             filter(max, Rmin=? [F y1|x2=0], \"init\"); filter(min, Rmax=? [F x1=x2|y2], \"init\"); P<0.5 [x1<2 W y2];",
            module(&first, "1", "2"),
            module(&second, "2", "1"),
        )
    });
    let [answered, solved, faults] = Tally::of(25, Language::Prism, texts);
    assert!(answered > 80 && solved > 15 && faults > 3, "{answered}, {solved}, {faults}");
}

fn edge() -> impl Strategy<Value = String> {
    let head = select(&["", "", "on go", "priority 1 when n == 1", "when a[n] < 2", "when n > 0 and 2 / n > a[0]"][..]);
    let effect = || {
        one_of(
            &[
                "do n := uniform in 0..2",
                "do a[n] := uniform in a[0]..2 goto two",
                "do a[n] := mod(a[n] + 1, 3)",
                "do n := mod(n + a[1], 3) goto one",
                "goto two",
            ],
            &["do a[n + 1] := 0", "do a[n] := 1, a[0] := 2", "do n := uniform in a[1]..a[2]"],
        )
    };
    let share = select(&["1/3", "n / 2", "1 / (1 + a[n])"][..]);
    (head, share, effect(), effect())
        .prop_map(|(head, share, one, other)| format!("{head} choose {{ {share}: {one}; 1 - {share}: {other}; }}\n"))
}

#[test]
fn arrays_modes_and_priorities_agree_with_the_plain_build() {
    let texts = (select(&["dtmc", "mdp"][..]), vec(edge(), 1..4), vec(edge(), 1..3)).prop_map(|(kind, one, two)| {
        let quantities = [
            "probability(A.a[1] < 2 until A.a[2] == 1 or B.on_time)",
            "probability(always A.n + A.a[0] < 3)",
            "expected(steps until A in two and A.n != 1)",
            "expected(cost until A.a[A.n] > 0 or deadlock)",
        ];
        let check = |(position, quantity)| match kind {
            "mdp" => format!("check {} {quantity};\n", ["max", "min"][position % 2]),
            _ => format!("check {quantity};\n"),
        };
        format!(
            "model {kind};\naction go;\nautomaton A {{ var n: 0..2 = 0; var a[0..2]: 0..2 = 0;\n\
             initial mode one {{ {} }} mode two {{ {} }} }}\n\
             automaton B {{ var on_time: bool = false; on go when A.n < 2 choose {{ 0.2: do on_time := true; 0.8: skip; }} }}\n\
             reward cost {{ on go: 3; when A in two: A.n / 2; }}\ncheck reachable A.a[1] == 2 and A.n == 0;\ncheck never deadlock;\n{}",
            one.concat(),
            two.concat(),
            quantities.into_iter().enumerate().map(check).collect::<String>(),
        )
    });
    let [answered, solved, faults] = Tally::of(40, Language::Sure, texts);
    assert!(answered > 50 && solved > 15 && faults > 0, "{answered}, {solved}, {faults}");
}

/// Two rows of coins are tossed in turn. The text has one row after the other, which is the worst order.
fn coins(count: usize) -> String {
    let each = |text: &str| (0..count).map(|at| text.replace('#', &at.to_string())).collect::<String>();
    let toss = "[] n=# -> 0.01: (a#'=true)&(b#'=true)&(n'=n+1) + 0.49: (a#'=true)&(n'=n+1) + 0.5: (n'=n+1);\n";
    format!(
        "dtmc\nmodule m\n{}{}n: [0..{count}];\n{}endmodule\nformula pair = false{};\nrewards true: 1; endrewards\n",
        each("a#: bool;\n"),
        each("b#: bool;\n"),
        each(toss),
        each("|a#&b#"),
    )
}

#[test]
fn a_model_that_does_not_fit_is_answered_in_the_last_turn() {
    let model = read(Language::Prism, &(coins(30) + "P=? [F n=30 & pair]"));
    let answer =
        solve(&model, &without(&["dead-variables", "symmetry", "parts"]), &Budget::new(Some(60 << 20))).remove(0);
    let answer = answer.unwrap();
    assert_encloses(&answer, 0.260_299_626_611_719_6);
    assert_eq!(answer.stats["states"], (3_u64.pow(31) - 1) / 2);
    assert!(answer.stats["blocks"] < 100);
}

#[test]
fn safety_is_settled_in_a_model_that_does_not_fit() {
    let mut model = read(Language::Prism, &(coins(30) + "b29 => a29; !(b3 & b29)"));
    for check in &mut model.checks {
        check.property = Property::Always(check.property.expressions()[0].clone());
    }
    let settings = without(&["dead-variables", "symmetry"]);
    let answers: Vec<Answer> = solve(&model, &settings, &Budget::new(Some(50 << 20))).into_iter().flatten().collect();
    assert!(answers.iter().all(is_symbolic));
    assert!(matches!((&answers[0].finding, &answers[1].finding), (Finding::Holds, Finding::Violated)));
    let trace = answers[1].trace.as_ref().unwrap();
    assert_eq!(trace.steps.len(), 30);
    assert_is_a_run(&model, trace);
}

#[test]
fn branches_that_fire_together_each_earn() {
    let edge = |name: &str, earned: u32, rate: &str| {
        let branch = |chance: f64, value: bool, earned: u32| {
            format!(
                r#"{{"location": "l", "probability": {{"exp": {chance}}}, "assignments": [
                {{"ref": "{name}", "value": {value}}}, {{"ref": "paid_{name}", "value": {earned}}}]}}"#
            )
        };
        format!(
            r#"{{"name": "m{name}", "locations": [{{"name": "l"}}], "initial-locations": ["l"],
            "edges": [{{"location": "l", "action": "go", {rate} "destinations": [{}, {}]}}]}}"#,
            branch(0.25, true, earned),
            branch(0.75, false, 1)
        )
    };
    for (kind, rate) in [("dtmc", ""), ("mdp", ""), ("ctmc", r#""rate": {"exp": 3},"#)] {
        let text = format!(
            r#"{{"jani-version": 1, "name": "pair", "type": "{kind}", "actions": [{{"name": "go"}}],
            "variables": [{{"name": "x", "type": "bool", "initial-value": false}},
                {{"name": "y", "type": "bool", "initial-value": false}},
                {{"name": "paid_x", "type": "real", "initial-value": 0, "transient": true}},
                {{"name": "paid_y", "type": "real", "initial-value": 0, "transient": true}}],
            "automata": [{}, {}],
            "system": {{"elements": [{{"automaton": "mx"}}, {{"automaton": "my"}}], "syncs": [{{"synchronise": ["go", "go"]}}]}},
            "properties": [{{"name": "paid", "expression": {{"op": "filter", "fun": "max", "states": {{"op": "initial"}},
                "values": {{"op": "Emin", "accumulate": ["steps"], "reach": {{"op": "∧", "left": "x", "right": "y"}},
                "exp": {{"op": "+", "left": "paid_x", "right": "paid_y"}}}}}}}}]}}"#,
            edge("x", 5, rate),
            edge("y", 9, rate),
        );
        let answer =
            solve(&read(Language::Jani, &text), &demanding(&["symbolic"]), &Budget::default()).remove(0).unwrap();
        assert!(is_symbolic(&answer), "{kind}");
        // Sixteen steps, in each of which the two earn 2 and 3 on average.
        assert_encloses(&answer, 80.0);
    }
}

#[test]
fn initial_states_need_not_be_listed() {
    let variables: String = (0..40).map(|at| format!("x{at}: bool;\n")).collect();
    let model = format!(
        "dtmc\nmodule m\n{variables}done: bool;\n[] !done -> (x0 & x39 ? 0.25 : 0.5): (done'=true) + (x0 & x39 ? 0.75 : 0.5): true;\n\
         endmodule\ninit !done endinit\nrewards true: 1; endrewards\n"
    );
    let answer = answer_with(&without(&["dead-variables"]), &model, "filter(max, R=? [F done], \"init\")");
    assert!(is_symbolic(&answer));
    assert_encloses(&answer, 4.0);
}

#[test]
fn it_steps_aside_for_what_blocks_do_not_keep() {
    let questions = [
        "P=? [F<=2 pair]",
        "P=? [F pair] + n",
        "P=? [F pair] + P=? [F a0]",
        "P=? [F P>0.5 [F pair]]",
        "filter(sum, P=? [F pair], \"init\")",
        "filter(max, P=? [F pair], a0)",
    ];
    for question in questions {
        assert!(!is_symbolic(&answer_with(&demanding(&["symbolic"]), &coins(3), question)), "{question}");
    }
    assert!(!is_symbolic(&answer(&coins(3), "P=? [F pair]")));
}

#[test]
fn a_stop_is_no_answer() {
    let (model, budget) = (read(Language::Prism, &(coins(30) + "P=? [F n=30 & pair]")), Budget::default());
    let solving = || solve(&model, &demanding(&["symbolic"]), &budget).remove(0).unwrap();
    // The limit unwinds from the midst of an operation.
    let cut_short = surely_engine::meter::limited(2_000, solving);
    assert!(cut_short.is_none_or(|answer| matches!(answer.finding, Finding::Unknown(_))));
    budget.stop(Stop::Time);
    assert!(matches!(solving().finding, Finding::Unknown(_)));
}
