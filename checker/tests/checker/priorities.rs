//! Priorities in every kind of model. The engines and the replay each have their own reading of them.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use surely_checker::{Session, Simulator};
use surely_engine::{Budget, Finding, Settings};
use surely_model::Model;

use crate::{claim, seeded, sure};

fn summaries(text: &str) -> Vec<String> {
    let model = sure(text);
    let mut session = Session::new(&model);
    let settings = |check: usize| Settings { options: model.checks[check].options.clone(), ..Settings::default() };
    (0..model.checks.len()).map(|check| session.check(check, &settings(check), &Budget::default()).summary()).collect()
}

#[test]
fn a_markov_model_is_the_same_with_guards_for_its_priorities() {
    for (kind, rate, best) in [("dtmc", "", ""), ("mdp", "", "max"), ("ctmc", "rate n + 1", "")] {
        let text = |marks: [&str; 2], guards: [&str; 2]| {
            let mut text = format!(
                "model {kind}; var n: 0..4 = 0; action go;
                automaton A {{
                  {} on go {rate} choose {{ 1/3: do n := 0; 2/3: do n := 4; }}
                  {} when n > 0 {} {rate} do n := n - 1;
                  when n < 4 {} {rate} do n := n + 1;
                }}
                automaton B {{ on go when n == 2 skip; }}
                check {best} expected(time until n == 4); check reachable n == 3; check always n < 4;
                check {best} probability(n < 4 until n == 3);
                check {best} probability(eventually n == 4 within 3);",
                marks[0], marks[1], guards[0], guards[1]
            );
            if best.is_empty() {
                text +=
                    "check probability(eventually n == 4 within 3) with { engine: sample, seed: 1, epsilon: 0.05 };";
            }
            summaries(&text)
        };
        let by_hand = text(["", ""], ["and n != 2", "and n != 2 and n != 3"]);
        assert_eq!(text(["priority 2", "priority n - 1"], ["", ""]), by_hand, "{kind}");
        assert_ne!(text(["", ""], ["", ""]), by_hand, "{kind}");
    }
}

#[test]
fn an_edge_that_does_not_exist_outranks_none() {
    for (kind, high, low) in [("ctmc", "rate n do n := 2", "rate 1"), ("mdp", "do n := any in 1..n", "")] {
        let text = format!(
            "model {kind}; var n: 0..2 = 0; automaton A {{ priority 1 {high}; {low} do n := n + 1; }} check reachable n == 1;"
        );
        assert_eq!(summaries(&text), ["holds"], "{kind}");
    }
}

#[test]
fn opposite_priorities_deadlock_and_an_undefined_one_is_an_error() {
    let stuck = "model mdp; action a, b;
        automaton P { priority 1 on a skip; on b skip; } automaton Q { on a skip; priority 1 on b skip; }
        check reachable deadlock;";
    assert_eq!(summaries(stuck), ["holds"]);
    for kind in ["dtmc", "hybrid"] {
        let text =
            format!("model {kind}; var n: 0..1 = 1; automaton A {{ priority 1 / n do n := 0; }} check always n < 2;");
        assert!(summaries(&text)[0].contains("division by zero"), "{:?}", summaries(&text));
    }
}

/// With its priorities, and without.
fn networks() -> impl Strategy<Value = [String; 2]> {
    let one_of = |options: &'static str| select(options.split(" | ").collect::<Vec<_>>());
    select(vec!["hybrid", "mdp", "ctmc"]).prop_flat_map(move |kind| {
        let (guards, effects, invariants) = match kind {
            "hybrid" => (
                "true | true | OTHER.n != 1 | t >= 1 | t < 1 or t - OTHER.t >= 2",
                "do n := 0 | do n := mod(n + 1, 3), t := 0 | do n := min(2, floor(t)) | do n := 1, t := t + 1",
                "invariant t <= 3; | invariant t <= 3 and (n != 2 or OTHER.n != 2); | invariant t <= 2 + n;",
            ),
            "mdp" => (
                "true | true | OTHER.n != 1 | n > 0",
                "do n := 0 | do n := mod(n + 1, 3) | do n := any in 1..OTHER.n",
                "",
            ),
            _ => ("true rate 1 | true rate OTHER.n | OTHER.n != 1 rate 2", "do n := 0 | do n := mod(n + 1, 3)", ""),
        };
        let triggers = one_of(" |  | on go | on stop | emit ring | on ring | on ring");
        let edge =
            (one_of(" | priority 1 | priority -1 | priority (OTHER.n)"), triggers, one_of(guards), one_of(effects));
        vec((vec(edge, 2..=4), one_of(invariants)), 2..=3).prop_map(move |automata| {
            [true, false].map(|is_ranked| {
                let mut text = format!("model {kind}; action go, stop; broadcast action ring; check never false;\n");
                for (own, (edges, invariant)) in automata.iter().enumerate() {
                    let mut body =
                        format!("var n: 0..2 = 0; {} {invariant}\n", if kind == "hybrid" { "clock t;" } else { "" });
                    for (priority, trigger, guard, effect) in edges {
                        body +=
                            &format!("{} {trigger} when {guard} {effect};\n", if is_ranked { priority } else { "" });
                    }
                    let body = body.replace("OTHER", &format!("A{}", (own + 1) % automata.len()));
                    text += &format!("automaton A{own} {{ {body} }}\n");
                }
                text
            })
        })
    })
}

proptest! {
    #![proptest_config(seeded(41, 2))]

    #[test]
    fn the_engines_offer_just_the_jumps_that_replay(texts in networks()) {
        let [ranked, plain]: [Model; 2] = texts.each_ref().map(|text| sure(text));
        let [simulator, unranked] = [&ranked, &plain].map(|model| Simulator::new(&model.networks[0]));
        let mut trace = simulator.start(&Budget::default()).unwrap();
        for seed in 0..10 {
            let at_once = |simulator: &Simulator| {
                let moves = simulator.moves(&trace).unwrap().into_iter().filter(|next| next.delay.is_none());
                moves.map(|next| next.jump).collect::<Vec<_>>()
            };
            let offered = at_once(&simulator);
            for jump in offered.iter().chain(&at_once(&unranked)) {
                let mut longer = trace.clone();
                longer.steps.push(jump.clone());
                let replays = claim(&ranked, Finding::Number, Some(longer)).trace.is_some();
                prop_assert_eq!(replays, offered.contains(jump), "{:?} after {:?} in\n{}", jump, trace, texts[0]);
            }
            simulator.random(&mut trace, seed).unwrap();
        }
    }
}
