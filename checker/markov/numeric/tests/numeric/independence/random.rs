use std::cell::RefCell;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use surely_engine::{Budget, Finding};
use surely_lang::Language;

use super::is_apart;
use crate::dead_variables::{assert_same, demanding};
use crate::{read, solve, without};

/// `#` stands for a condition. The last three are only for a ctmc.
const CHECKS: [&str; 17] = [
    "longrun(#)",
    "probability((#) at 2)",
    "probability(eventually (#) within 3)",
    "probability(always not (#) within [1, 3])",
    "probability(eventually (#))",
    "probability(eventually (#) from 1)",
    "probability(eventually (#)) <= 0.001",
    "probability(always not (#)) <= 0.001",
    "longrun(cost)",
    "expected(cost within 3)",
    "expected(a - 2 * (b + c) + 1 at 2)",
    "longrun(penalty)",
    "expected(max(a, b) * c - d at 1)",
    "longrun(#) / (1 + probability(eventually a == 2 or b == 2 within 1))",
    "expected(time until a == 2 or c == 2)",
    "expected(time until #)",
    "expected(penalty within 100)",
];

fn condition() -> impl Strategy<Value = String> {
    let name = || select(&["a", "b", "c", "d"][..]);
    let test = || prop_oneof![4 => Just(">= 1"), 4 => Just("== 2"), 1 => Just("== 1"), 1 => Just("== 0")];
    let atom = prop_oneof![
        8 => (name(), test()).prop_map(|(name, test)| format!("{name} {test}")),
        2 => (name(), name(), name(), 1..6).prop_map(|(x, y, z, least)| format!("{x} + 3 / 2 * {y} + {z} > {least}")),
        1 => (name(), name(), name()).prop_map(|(x, y, z)| format!("min({x}, {y}) * {z} >= 2")),
        1 => (name(), name(), select(&["<", "==", "!="][..])).prop_map(|(x, y, sign)| format!("{x} {sign} {y}")),
    ];
    atom.prop_recursive(2, 6, 3, |inner| {
        let count = |parts: Vec<String>| {
            let terms: Vec<_> = parts.iter().map(|part| format!("(if {part} then 1 else 0)")).collect();
            format!("{} >= 2", terms.join(" + "))
        };
        prop_oneof![
            4 => vec(inner.clone(), 2..4).prop_map(|parts| format!("({})", parts.join(") or ("))),
            3 => vec(inner.clone(), 2..3).prop_map(|parts| format!("({})", parts.join(") and ("))),
            2 => vec(inner.clone(), 3..4).prop_map(count),
            1 => inner.prop_map(|part| format!("not ({part})")),
        ]
    })
}

/// The edges of a ctmc that change `#`.
fn racing() -> impl Strategy<Value = String> {
    let wear = select(&["when # < 2 rate 1 / 2 do # := # + 1;", "when # < 2 rate 2 - # do # := # + 1;"][..]);
    let other = prop_oneof![
        12 => Just(""),
        4 => Just("when # == 1 rate 3 do # := 0;"),
        3 => Just("when # == 2 rate 2 do # := uniform in 0..1;"),
        3 => Just("when # < 2 rate scale choose { 1 / 4: do # := 2; 3 / 4: skip; }"),
        2 => Just("when # == 2 rate 1 do # := 1;"),
        1 => Just("priority 1 when # == 1 and a == 0 rate 1 do # := 0;"),
        1 => Just("on hear when # == 0 do # := 1;"),
        1 => Just("on both when # < 2 rate 2 do # := # + 1;"),
    ];
    (wear, other).prop_map(|(wear, other)| format!("{wear} {other}"))
}

fn stepping() -> impl Strategy<Value = String> {
    let edges = prop_oneof![
        4 => Just("on both choose { 1 / 4: do # := min(2, # + 1); 3 / 4: skip; }"),
        3 => Just("on both choose { 1 / 3: do # := mod(# + 1, 3); 2 / 3: skip; } on both when # == 1 do # := 0;"),
        2 => Just("on both when # == 0 do # := uniform in 0..2; on both when # > 0 skip;"),
        2 => Just("on both do # := mod(# + 1, 3);"),
        1 => Just("on both when # < 2 choose { 1 / 2: do # := # + 1; 1 / 2: skip; }"),
        1 => Just("on both choose { 1 / 2: do # := a; 1 / 2: do # := 1; }"),
    ];
    edges.prop_map(String::from)
}

fn text(has_rates: bool, edges: &[String], extra: &str, condition: &str) -> String {
    let [a, b, c, d] = [0, 1, 2, 3].map(|at| edges[at].replace('#', ["a", "b", "c", "d"][at]));
    let automata = match has_rates {
        true => format!("automaton A {{ {a} on both skip; }} automaton B {{ {b} {extra} }} automaton C {{ {c} {d} }}"),
        false => format!("automaton A {{ {a} }} automaton B {{ {b} }} automaton C {{ {c} }} automaton D {{ {d} }}"),
    };
    let checks = CHECKS.iter().take(if has_rates { 17 } else { 14 }).enumerate();
    let checks: String =
        checks.map(|(at, check)| format!("check q{at}: {};\n", check.replace('#', condition))).collect();
    format!(
        "model {}; action both; broadcast action hear;
         var a: 0..2 = 0, b: 0..2 = 0, c: 0..2 = 0, d: 0..2 = 0, scale: 1..3 = 2;
         {automata}
         reward cost {{ when a == 1: 2; when true: (b + 2 * c) / 3 + 1; on both: 5; }}
         reward penalty {{ when {condition}: 7; when a > 0: b + d; }}
         {checks}",
        if has_rates { "ctmc" } else { "dtmc" },
    )
}

/// How often each check was answered apart, and then how often with a trace, and with an error.
fn compare(cases: u32, texts: impl Strategy<Value = String>) -> [u32; 19] {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |asked| asked.parse().unwrap());
    let (rng_seed, counts) = (RngSeed::Fixed(7), RefCell::new([0; 19]));
    let config = Config { cases, rng_seed, failure_persistence: None, max_shrink_iters: 0, ..Config::default() };
    let passed = TestRunner::new(config).run(&texts, |text| {
        let (model, budget) = (read(Language::Sure, &text), Budget::default());
        let [apart, plain] = [demanding(&["independence"]), without(&["independence", "fractions"])]
            .map(|settings| solve(&model, &settings, &budget).into_iter().map(Result::unwrap).collect::<Vec<_>>());
        for (at, (apart, mut plain)) in apart.iter().zip(plain).enumerate().filter(|(_, (it, _))| is_apart(it)) {
            let name = format!("{text}\n{}", CHECKS[at]);
            plain.trace.take_if(|_| !model.networks[0].kind.has_rates());
            assert_same(&model, apart, &plain, &name);
            if let (Some(ours), Some(theirs)) = (&apart.estimate, &plain.estimate) {
                assert_eq!(ours.high == 0.0, theirs.high == 0.0, "{name}");
                assert!(ours.low == ours.high || ours.high - ours.low <= 1e-6 * ours.high.max(-ours.low), "{name}");
            }
            let mut counts = counts.borrow_mut();
            counts[at] += 1;
            counts[17] += u32::from(apart.trace.is_some());
            counts[18] += u32::from(matches!(apart.finding, Finding::Fault(_)));
        }
        Ok(())
    });
    passed.unwrap();
    counts.into_inner()
}

#[test]
fn groups_that_race_agree_with_the_plain_build() {
    let extra = prop_oneof![
        4 => Just(""),
        2 => Just("emit hear rate 1 / 2 skip;"),
        1 => Just("when b == 2 rate 1 do b := b + 1;")
    ];
    let texts = (vec(racing(), 4), extra, condition()).prop_map(|(edges, extra, it)| text(true, &edges, extra, &it));
    let counts = compare(30, texts);
    assert!(counts.iter().all(|&count| count >= 5), "{counts:?}");
}

#[test]
fn groups_in_lockstep_agree_with_the_plain_build() {
    let counts = compare(30, (vec(stepping(), 4), condition()).prop_map(|(edges, it)| text(false, &edges, "", &it)));
    assert!(counts[..14].iter().all(|&count| count >= 3), "{counts:?}");
}
