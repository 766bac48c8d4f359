//! Symmetry, translation and intervals apply where they may, and only there.

use std::time::Duration;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use surely_engine::Answer;

use crate::{PATIENCE, ROUTES, answers, expect_by, read, summary, without};

fn fischer(size: usize, wait: &str, checks: &str) -> String {
    format!(
        "var lock: 0..{size} = 0;
        automaton P[i in 1..{size}] {{
          real x = 0;
          flow x' in [1, 2];
          initial mode idle {{ when lock == 0 do x := 0 goto claim; }}
          mode claim {{ invariant x <= 1; do lock := i, x := 0 goto test; }}
          mode test {{ when x >= {wait} and lock == i goto critical; when x >= {wait} and lock != i goto idle; }}
          mode critical {{ do lock := 0 goto idle; }}
        }}
        def crowd = count(i in 1..{size}: P[i] in critical);
        {checks}"
    )
}

fn forwards(text: &str, symmetry: bool) -> Vec<Answer> {
    let mut settings = without(ROUTES[0]);
    settings.techniques.insert("symmetry".into(), symmetry);
    answers(&read(text), &settings, PATIENCE)
}

fn verdicts_and_swaps(text: &str) -> Vec<(String, u64)> {
    forwards(text, true).iter().map(|answer| (summary(answer), answer.stats["swaps"])).collect()
}

#[test]
fn a_family_is_searched_in_one_order() {
    let [answer] = &forwards(&fischer(7, "2.1", "check a: never crowd > 1;"), true)[..] else { panic!() };
    assert_eq!((summary(answer).as_str(), answer.stats["swaps"]), ("holds", 6));
    assert!(answer.stats["locations"] < 100, "{:?}", answer.stats);
}

#[test]
fn only_members_that_are_alike_change_places() {
    let checks = "check a: never crowd > 1;
        check b: never P[3] in critical and P[4] in critical;
        check c: never P[2] in claim and P[2].x > 1;";
    let expected = |verdicts: [(&str, u64); 3]| verdicts.map(|(verdict, swaps)| (verdict.to_owned(), swaps));
    assert_eq!(verdicts_and_swaps(&fischer(4, "2.1", checks)), expected([("holds", 3), ("holds", 2), ("holds", 2)]));
    let hasty = fischer(4, "(if i == 4 then 1.9 else 2.1)", checks);
    assert_eq!(verdicts_and_swaps(&hasty), expected([("violated", 2), ("violated", 1), ("holds", 1)]));
}

#[test]
fn a_ring_has_no_swaps() {
    let ring = "var token: 0..3 = 0;
        automaton P[i in 0..3] { initial mode a { when token == i do token := mod(i + 1, 4) goto b; } mode b {} }
        check a: never forall(i in 0..3: P[i] in b);";
    assert_eq!(verdicts_and_swaps(ring), [("violated".to_owned(), 0)]);
}

#[test]
fn a_search_that_only_drifts_ends_by_translation() {
    let text = "real x = 0; real y = 1;
        automaton A { when y > x do x := y + 2; when x > y do y := x + 1; }
        check a: never x - y > 2; // => holds
        check b: range(x - y); // => [-1, 2]
        check c: never x == 9; // => violated";
    expect_by(&ROUTES[..1], text);
    let translations: Vec<u64> = forwards(text, false).iter().map(|answer| answer.stats["translations"]).collect();
    assert_eq!(translations, [1, 1, 0]);
}

#[test]
fn intervals_prove_what_single_bounds_show() {
    let model = read(
        "real x = 3; real y = 0; real n = 0;
        automaton A {
          initial mode near { invariant x - y >= 1; flow x' - y' in [-1, 1] and y' >= 0; when x - y <= 2 do n := n + 1 goto away; }
          mode away { flow x' >= 2 and y' in [0, 2]; when x - y >= 2 goto near; }
        }
        check a: never x - y < 1 or n < 0;
        check b: never A in away and x - y <= 1;",
    );
    let found = answers(&model, &without(&["forward", "constraint-hull", "backward"]), PATIENCE);
    assert_eq!(found.iter().map(summary).collect::<Vec<_>>(), ["holds", "violated"]);
    let settings =
        without(&["constraint-hull", "convex-hull", "backward", "dead-variables", "translation", "covering"]);
    let model = read(
        "real n = 0; real m = 0; automaton A { do n := n + 1, m := m + 2; when n > 3 do m := n; }
        check a: never m < 0;",
    );
    let answer = answers(&model, &settings, PATIENCE).remove(0);
    assert_eq!(answer.notes, ["Decided by intervals."]);
    assert_eq!([answer.stats["interval_forms"], answer.stats["graph_locations"]], [2, 1]);
}

fn families() -> impl Strategy<Value = String> {
    let guards =
        ["true", "x >= 2", "x < 1", "owner == 0", "owner == i", "owner != i", "owner == 1", "x >= i", "busy[owner]"];
    let guard = vec(select(guards.to_vec()), 1..=2).prop_map(|parts| parts.join(" and "));
    let updates = ["x := 0", "owner := i", "owner := 0", "busy[i] := true", "busy[i] := false", "owner := i, x := 0"];
    let triggers = vec!["", "", "", "on all", "emit shout", "on shout"];
    let edge = (0..3, select(triggers), guard, select(updates.to_vec()), 0..3);
    let targets = [
        "count(i in 1..3: P[i] in m2) > 1",
        "exists(i in 1..3: P[i] in m1 and P[i].x > 2)",
        "P[2] in m2 and owner == 3",
    ];
    (vec(edge, 4..=7), vec(select(vec!["true", "x <= 2"]), 3), select(targets.to_vec())).prop_map(
        |(edges, invariants, target)| {
            let mode = |(index, invariant)| {
                let leaving = edges.iter().filter(|edge| edge.0 == index);
                let edges: String = leaving
                    .map(|(_, trigger, guard, update, to)| format!("{trigger} when {guard} do {update} goto m{to};\n"))
                    .collect();
                format!(
                    "{} mode m{index} {{ invariant {invariant};\n{edges}}}\n",
                    if index == 0 { "initial" } else { "" }
                )
            };
            format!(
                "var owner: 0..3 = 0; var busy[i in 0..3]: bool = false; action all; broadcast action shout;
            automaton P[i in 1..3] {{ clock x;\n{} }} check a: never {target};",
                (0..).zip(invariants).map(mode).collect::<String>()
            )
        },
    )
}

proptest! {
    #![proptest_config(crate::seeded(5, 4, 200))]

    /// A bad state and a write conflict may be equally near, so both count as found.
    #[test]
    fn symmetry_finds_what_the_whole_search_finds(text in families()) {
        let (model, mut outcomes) = (read(&text), Vec::new());
        for (off, symmetry) in [(ROUTES[0], false), (ROUTES[0], true), (&["forward", "constraint-hull", "intervals"], true)] {
            let mut settings = without(off);
            settings.techniques.insert("symmetry".into(), symmetry);
            let answer = answers(&model, &settings, Duration::from_millis(300)).remove(0);
            if !summary(&answer).contains("time limit") {
                prop_assert!(!summary(&answer).contains("Unknown"), "{answer:?}\n{text}");
                outcomes.push((summary(&answer) == "holds", answer.trace.is_some()));
            }
        }
        prop_assert!(outcomes.windows(2).all(|pair| pair[0] == pair[1]), "{outcomes:?}\n{text}");
    }
}
