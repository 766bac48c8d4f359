//! Synthesized regions against known answers, and against plain checks at single values.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use surely_engine::{Answer, Budget, Finding, Region, Settings, Stop, Task, Workload};
use surely_hybrid::Checker;
use surely_model::Rational;

use crate::{PATIENCE, answers, ask, expect, read, stopped_early, summary, usual, without};

pub(crate) fn region(answer: &Answer) -> &Region {
    match &answer.finding {
        Finding::Region(region) => region,
        other => panic!("{other:?}"),
    }
}

fn example(text: &str) -> String {
    text.replace("model hybrid;", "")
}

#[test]
fn fischer_needs_a_wait_of_twice_the_claim() {
    let answer = usual(&example(include_str!("../../../../examples/fischer_timing.sure"))).remove(0);
    let Region { safe, violating, undecided, plot, .. } = region(&answer);
    assert_eq!(safe.to_string(), "wait > 2 * claim_time and claim_time >= 0 and wait <= 10");
    assert_eq!(violating.to_string(), "wait <= 2 * claim_time and claim_time <= 10 and wait >= 0 and wait <= 10");
    let plot = plot.as_ref().unwrap();
    let layers: Vec<_> =
        plot.layers.iter().map(|layer| (layer.name.as_str(), layer.bad, layer.polygons.len())).collect();
    assert_eq!((undecided, plot.exact, layers), (&None, true, vec![("safe", false, 1), ("unsafe", true, 1)]));
    let mut corners = plot.layers[0].polygons[0].clone();
    corners.sort_by(|left, right| left.partial_cmp(right).unwrap());
    assert_eq!(corners, [[0.0, 0.0], [0.0, 10.0], [5.0, 10.0]]);
}

#[test]
fn regions_are_written_as_people_would() {
    expect(
        "param a in [0, 10]; param b in [-1, 1];
        check c1: synthesize never false; // => a >= 0 and a <= 10 and b >= -1 and b <= 1
        check c2: synthesize never true; // => false
        check c3: synthesize always 3 * a < 1 and b == -0.25; // => a >= 0 and a < 1/3 and b == -0.25
        check c4: synthesize always b == 0 and a != 2; // => (a < 2 or a > 2) and a >= 0 and a <= 10 and b == 0
        check c5: synthesize always b == 0 and (a == 1 or a == 2.5); // => (a == 1 or a == 2.5) and b == 0
        check c6: synthesize always 4 * b > 2 * a + 1; // => a < 2 * b - 0.5 and a >= 0 and b <= 1
        check c7: synthesize never a > 1 and b > 0; // => (a <= 1 or b <= 0) and a >= 0 and a <= 10 and b >= -1 and b <= 1",
    );
    expect("param a; check any: synthesize never false; // => true\ncheck low: synthesize never a > 2; // => a <= 2");
    expect("clock t; check yes: synthesize never t < 0; // => true\ncheck no: synthesize never t > 5; // => false");
}

#[test]
fn a_value_without_an_initial_state_is_in_no_part() {
    let text = "param p in [0, 9]; real x = 3; automaton A { invariant x <= p; flow x' == 1; }
        check c: synthesize never x > 5;";
    let answer = usual(text).remove(0);
    let Region { safe, violating, .. } = region(&answer);
    assert_eq!([safe, violating].map(ToString::to_string), ["p >= 3 and p <= 5", "p > 5 and p <= 9"]);
    assert!(answer.notes[0].contains("have no start"));
}

#[test]
fn an_error_for_some_values_is_reported() {
    expect(
        "param p in [0, 9]; var n: 0..1 = 0; clock t;
        automaton A { invariant t <= 5; when t >= p and p > 2 do n := n + 1; }
        check c: synthesize never t > 6; // => out-of-range",
    );
    expect(
        "param p in [0, 9]; var n: 0..2 = 0; const T = [1, 1];
        automaton A { when p > 2 and n < 2 do n := n + 1; }
        check c: synthesize never T[n] > 1; // => index-out-of-bounds",
    );
}

/// The worst run has four leaks in `4 + 3 * gap` seconds, of which they may be a twentieth at most.
#[test]
fn the_burner_is_solved_though_no_forward_search_ends() {
    let burner = example(include_str!("../../../../examples/burner.sure")).replace("t >= 30", "t >= gap");
    let text = format!("param gap in [10, 40];\n{}", burner.replace(": always", ": synthesize always"));
    assert_eq!(summary(&usual(&text)[0]), "gap >= 76/3 and gap <= 40");
}

#[test]
fn a_stopped_search_calls_no_value_safe_that_gets_stuck() {
    let text = "param p in [0, 10]; real x = 0;
        automaton A {
            clock t;
            initial urgent mode pick { when p <= 2 goto jam; when p > 2 goto run; }
            mode jam { invariant t <= 1; }
            mode run { do x := x + p - 2; }
        }
        check c: synthesize never x > 10;";
    let (model, budget) = (read(text), Budget::default());
    let answer = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !budget
                .progress()
                .is_some_and(|it| it.message.contains("undecided") && !it.message.contains("; 0 safe"))
            {
                std::thread::yield_now();
            }
            budget.stop(Stop::Time);
        });
        ask(&mut Checker::new(&Workload::whole(&model)), Task::alone(&model.checks[0], &Settings::default(), &budget))
    });
    let Region { safe, undecided: Some(_), .. } = region(&answer) else { panic!("{answer:?}") };
    assert!(safe.is_empty(), "{safe}");
}

/// Any positive step adds up to too much, but no number of rounds shows it for all of them.
#[test]
fn a_stopped_search_gives_three_parts() {
    let declaration = "param step in [-1, 1];";
    let text =
        format!("{declaration} real x = 0; automaton A {{ do x := x + step; }} check c: synthesize never x > 10;");
    let answer = stopped_early(&text, |progress| {
        progress.message.contains("undecided") && !progress.message.contains("; 0 safe")
    });
    let Region { safe, violating, undecided: Some(undecided), .. } = region(&answer) else { panic!("{answer:?}") };
    assert!(!safe.is_empty());
    assert!(answer.notes[0].contains("the time limit was reached"), "{answer:?}");
    expect(&format!(
        "{declaration}
        check parted: always count(i in 1..3: if i == 1 then {safe} else if i == 2 then {violating} else {undecided}) == 1; // => holds
        check safe: always ({safe}) implies step <= 0; // => holds
        check unsafe: always (({violating}) implies step > 0) and (step >= 0.5 implies ({violating})); // => holds"
    ));
}

pub(crate) const RANGES: &str = "param a in [0, 4]; param b in [0, 4];";

/// One automaton with a drifting real and a clock. It takes at most four edges, so every search ends. It
/// comes with two sets of states, `bad` and `worse`.
pub(crate) fn models() -> impl Strategy<Value = String> {
    let bound = || select(vec!["a", "b", "a + 1", "2 * b", "a + b", "4 - a", "1", "3"]);
    let test = |comparisons| {
        let parts = (select(vec!["x", "y", "x", "y", "x - y", "a", "b"]), select(comparisons), bound());
        parts.prop_map(|(left, comparison, right)| format!("{left} {comparison} {right}"))
    };
    let guard = move || vec(test(vec!["<", "<=", ">", ">=", ">=", "=="]), 1..=2).prop_map(|tests| tests.join(" and "));
    let edge = (guard(), select(vec!["", ", x := 0", ", y := 0", ", x := b", ", x := any in [0, a]"]), 0..3)
        .prop_map(|(guard, reset, target)| format!("when n < 4 and {guard} do n := n + 1{reset} goto m{target};"));
    let mode = (select(vec!["x <=", "y <=", "y - 1 <"]), bound(), 1..=2, vec(edge, 1..=3)).prop_map(
        |(limited, bound, rate, edges)| {
            format!("invariant {limited} {bound}; flow x' in [1, {rate}]; {}", edges.join(" "))
        },
    );
    let states = move || (0..3, guard()).prop_map(|(mode, guard)| format!("A in m{mode} and {guard}"));
    (vec(mode, 3), states(), states()).prop_map(|(modes, bad, worse)| {
        let modes: Vec<_> =
            modes.iter().enumerate().map(|(index, mode)| format!("mode m{index} {{ {mode} }}\n")).collect();
        format!(
            "real x = 0; clock y; var n: 0..4 = 0; def bad = {bad}; def worse = {worse};\nautomaton A {{ initial {}}}\n",
            modes.concat()
        )
    })
}

pub(crate) fn quickly(text: &str) -> Vec<Answer> {
    answers(&read(text), &without(&["location-graph", "backward", "constraint-hull", "convex-hull"]), PATIENCE)
}

/// The ends of both parts along a line through the parameters, and points just beside them.
fn telling_points(Region { safe, violating, .. }: &Region, line: usize) -> Vec<[Rational; 2]> {
    let (free, fixed) = if line.is_multiple_of(2) { ("a", "b") } else { ("b", "a") };
    let (level, step) = (Rational::new((line / 2).into(), 2.into()), Rational::new(1.into(), 1000.into()));
    let ranges = [safe, violating].map(|part| format!("check range({free} when {fixed} == {level} and ({part}));"));
    let ends = quickly(&format!("{RANGES} {}", ranges.concat())).into_iter().flat_map(|answer| match answer.finding {
        Finding::Range(Some(range)) => [range.low, range.high],
        _ => [None, None],
    });
    let mut values: Vec<_> = ends.flatten().flat_map(|end| [&end.at - &step, &end.at + &step, end.at]).collect();
    values.retain(|value| (Rational::default()..=Rational::from_integer(4.into())).contains(value));
    values.sort();
    values.dedup();
    values.into_iter().map(|value| if free == "a" { [value, level.clone()] } else { [level.clone(), value] }).collect()
}

/// The predicate with one comparison replaced by `true`, or by `false`.
fn weakenings(predicate: &str) -> impl Iterator<Item = String> {
    let comparisons =
        predicate.split(['(', ')']).flat_map(|part| part.split(" and ")).flat_map(|part| part.split(" or "));
    comparisons.filter(|part| part.contains(['<', '>', '='])).flat_map(move |comparison| {
        let start = comparison.as_ptr().addr() - predicate.as_ptr().addr();
        ["true", "false"]
            .map(|truth| format!("{}{truth}{}", &predicate[..start], &predicate[start + comparison.len()..]))
    })
}

proptest! {
    #![proptest_config(crate::seeded(8, 8, 50))]

    #[test]
    fn points_inside_outside_and_on_borders_get_the_matching_verdict(model in models(), lines in vec(0..18usize, 2)) {
        let answer = usual(&format!("{RANGES} {model} check c: synthesize never bad;")).remove(0);
        let found @ Region { safe, violating, .. } = region(&answer);
        for [a, b] in lines.into_iter().flat_map(|line| telling_points(found, line)) {
            let checks = format!("check plain: never bad; check inside: always {safe}; check outside: never {violating};");
            let verdicts: Vec<_> = quickly(&format!("const a = {a}; const b = {b}; {model} {checks}")).iter().map(summary).collect();
            prop_assert!(verdicts.iter().all(|verdict| *verdict == verdicts[0]), "{verdicts:?} at {a}, {b} of {found:?}");
        }
    }

    #[test]
    fn no_comparison_of_a_region_is_redundant(model in models()) {
        let answer = usual(&format!("{RANGES} {model} check c: synthesize never bad;")).remove(0);
        let Region { safe, violating, .. } = region(&answer);
        for part in [safe, violating].map(ToString::to_string) {
            let checks = weakenings(&part).map(|other| format!("check always ({part}) == ({other});"));
            let verdicts = quickly(&format!("param a; param b; {}", checks.collect::<String>()));
            prop_assert!(verdicts.iter().all(|answer| summary(answer) == "violated"), "{part}");
        }
    }
}
