//! Urgent edges and priorities.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use surely_engine::{Finding, Settings};

use crate::timelock::fate;
use crate::{PATIENCE, ROUTES, answers, expect, expect_by, read, seeded, summary, usual, without};

#[test]
fn time_stops_where_an_urgent_transition_is_enabled() {
    expect(
        "clock t; real x = 0, y = 0; action go; broadcast action ring;
        automaton A { flow x' in [1, 2] and y' in [0, 1]; initial mode a { urgent on go when x - y >= 2 or t == 3 goto b; } mode b {} }
        automaton B { initial mode a { on go when t >= 3 / 2 goto b; } mode b {} }
        automaton C { initial mode a { urgent on ring goto b; } mode b {} }
        automaton D { initial mode a { emit ring when t >= 4 goto b; } mode b { invariant t >= 5; } }
        check a: range(t when A in a); // => [0, 3]
        check b: range(x - y when A in a); // => [0, 3]
        check c: range(t when C in a); // => [0, 5]",
    );
}

#[test]
fn an_urgent_edge_that_reads_a_sensor_waits_for_the_invariants() {
    for (invariant, end) in [("true", 1), ("n >= 200", 2), ("n >= 200 and n <= 100", 3)] {
        expect(&format!(
            "clock t; var n: 0..999 = 0;
            automaton A {{
              initial mode a {{ invariant t <= 3; urgent when t >= 1 do n := floor(100 * t) goto b; }}
              mode b {{ invariant {invariant}; }}
            }}
            check a: range(t when A in a); // => [0, {end}]"
        ));
    }
}

fn stop(text: &str) -> (String, Vec<String>) {
    let answer = answers(&read(text), &Settings::default(), PATIENCE).remove(0);
    let Finding::Fault(error) = answer.finding else { panic!("{:?}", answer.finding) };
    (error.message, error.labels.into_iter().map(|label| label.message).collect())
}

#[test]
fn a_strict_urgent_guard_is_explained() {
    let text = "clock x; automaton A { initial mode a { urgent when x > 2 goto b; } mode b {} } check never A in b;";
    assert!(stop(text).0.contains("this urgent edge has no first instant"), "{:?}", stop(text));
    let warns = |text: &str| usual(text)[0].warnings.iter().any(|warning| warning.code == "strict-urgency");
    assert!(warns(text) && warns(&text.replace("goto b; }", "goto b; do x := 0; }")));
    assert!(!warns(&text.replace("x > 2", "x >= 2")) && !warns(&text.replace("x > 2", "x < 2")));
    assert!(!warns("real x = 0; automaton A { do x := 3; urgent when x > 2 do x := 0; } check never x > 3;"));
}

#[test]
fn an_urgent_edge_that_stays_enabled_stops_time() {
    for guard in ["x >= 2", "x == 2"] {
        let (message, labels) =
            stop(&format!("clock x; automaton A {{ urgent when {guard} skip; }} check never x > 2;"));
        assert!(message.contains("this urgent edge allows no further delay"), "{message}");
        assert_eq!(labels, ["it can fire, but time stops after it too"]);
    }
    assert_eq!(fate("clock x; automaton A { urgent when x >= 2 do x := 0; } check never x > 2;"), "diverges");
    let halving = "clock x; real d = 1; automaton A { urgent when x >= d do x := 0, d := d / 2; } check never x > 2;";
    assert_ne!(fate(halving), "diverges");
}

#[test]
fn only_an_enabled_edge_outranks() {
    let model = |high: &str| {
        format!(
            "clock t; real x = 0; var n: 0..4 = 0; action go;
            automaton A {{
              initial mode a {{ invariant t <= 4; goto low; priority 1 {high}; }}
              urgent mode low {{}} mode high {{ invariant x >= 0; }}
            }}
            automaton B {{ on go when t >= 2 skip; }}
            check range(t when A in low);"
        )
    };
    for (high, range) in [
        ("when t > 1 goto high", "[0, 1]"),
        ("on go goto high", "[0, 2)"),
        ("do x := t - 3 goto high", "[0, 3)"),
        ("do x := any in [t, 1] goto high", "(1, 4]"),
        ("do n := any in 2..floor(t) goto high", "[0, 2)"),
        ("do x := floor(100 * t) - 50 goto high", "[0, 1/2)"),
        ("goto high", "empty"),
    ] {
        expect(&format!("{} // => {range}", model(high)));
    }
}

#[test]
fn an_outranked_edge_makes_no_error() {
    expect(
        "var n: 0..3 = 0; automaton A { do n := n + 1; priority n - 2 do n := 0; }
        check range(n); // => [0, 3]",
    );
    expect(
        "clock t; var n: 0..99 = 0; automaton A { do n := floor(t); priority 1 when t >= 100 skip; }
        check range(n); // => [0, 99]",
    );
    expect(
        "var n: 0..3 = 1; automaton A { priority 1 / n do n := 0; }
        check range(n); // => division-by-zero",
    );
}

#[test]
fn a_broadcast_goes_by_an_outranked_listener() {
    expect(
        "clock t; broadcast action ring;
        automaton Bell { initial mode a { emit ring goto b; } urgent mode b {} }
        automaton Ear { initial mode a { on ring goto heard; priority 1 when t >= 1 goto busy; } mode heard {} mode busy {} }
        check range(t when Ear in heard); // => [0, 1)
        check range(t when Bell in b and Ear in a); // => [1, inf)",
    );
}

#[test]
fn an_outranked_urgent_edge_still_stops_time() {
    expect(
        "clock t; automaton A { initial mode a { urgent when t >= 1 goto b; priority 1 goto c; } mode b {} mode c {} }
        check range(t when A in a); // => [0, 1]
        check never A in b; // => holds",
    );
}

#[test]
fn partners_with_opposite_priorities_are_stuck() {
    let (_, labels) = stop(
        "clock t; action a, b;
        automaton P { invariant t <= 1; priority 1 on a do t := 0; on b do t := 0; }
        automaton Q { on a skip; priority 1 on b skip; }
        check never t > 1;",
    );
    assert_eq!(
        labels,
        ["`Q` has an edge on `b` with a greater priority enabled", "an edge on `a` with a greater priority is enabled"]
    );
}

#[test]
fn an_outranked_reading_is_no_way_out() {
    for value in ["0", "floor(t)"] {
        let (message, _) = stop(&format!(
            "clock t; var n: 0..200 = 0; action a, b;
            automaton P {{ invariant t < 1; priority 1 on a do t := 0; on b do t := 0; do n := {value}, t := 0; }}
            automaton Q {{ on a skip; priority 1 on b skip; }}
            check never n > 1;"
        ));
        assert!(message.contains("no edge can fire on the way"), "{message}");
    }
}

#[test]
fn priorities_tell_like_automata_apart() {
    let model = read(
        "automaton A[i in 1..3] { initial mode a { priority (if i == 3 then -1 else 1) goto b; goto c; } mode b {} mode c {} }
        check never exists(i in 1..3: A[i] in c); check never count(i in 1..3: A[i] in c) > 1;",
    );
    let settings =
        Settings { techniques: [("symmetry".to_owned(), true)].into(), threads: Some(1), ..Settings::default() };
    assert_eq!(answers(&model, &settings, PATIENCE).iter().map(summary).collect::<Vec<_>>(), ["violated", "holds"]);
}

#[test]
fn other_questions_heed_both() {
    expect_by(
        &[],
        "param p in [0, 4]; clock t;
        automaton A {
          initial mode a { urgent when t >= 2 choose { 1/4: goto b; 3/4: goto c; } priority 1 when t >= p goto c; }
          mode b {} mode c {}
        }
        check synthesize never A in b; // => p >= 0 and p <= 2
        check max probability(eventually A in b); // => 1/4
        check max probability(eventually A in b and p <= 2); // => 0",
    );
    expect_by(
        &[],
        "real x = 1;
        automaton A {
          initial mode a { flow x' == -x; urgent when x <= 1 / 4 goto c; goto b; priority 1 when x <= 1 / 2 goto c; }
          urgent mode b {} urgent mode c {}
        }
        check never x < 1 / 4 or A in b and x <= 1 / 2; // => holds
        check never A in b and x < 0.6; // => violated",
    );
}

/// A family of three with priorities, and the same with the rivals of each edge negated in its guard.
fn ranked_families() -> impl Strategy<Value = [String; 2]> {
    let one_of = |options: &'static str| select(options.split(" | ").collect::<Vec<_>>());
    let guard = one_of(
        "true | t <= 1 | t >= 1 | t > 2 | t == 1 | n == 0 | n > 0 and t < 2 | shared - t >= 1 | shared < 1 or t > 1",
    );
    // Each with where the invariant of `b`, which is `t <= 2`, holds after it.
    let effect = select(vec![
        ("goto b", "t <= 2"),
        ("do t := 0 goto b", "true"),
        ("do t := shared, n := 1 goto b", "shared <= 2"),
        ("do n := 1 - n goto c", "true"),
        ("goto d", "true"),
    ]);
    let edges = vec((one_of("0 | 1 | 2 | 2 * n | (if i == 1 then 3 else 0)"), guard, effect), 2..=4);
    edges.prop_map(|edges| {
        [true, false].map(|is_ranked| {
            let each = edges.iter().map(|(priority, guard, (effect, _))| {
                let rivals = edges.iter().map(|(rival, guard, (_, after))| {
                    format!(" and not ({rival} > {priority} and ({guard}) and {after})")
                });
                match is_ranked {
                    true => format!("priority {priority} when {guard} {effect};\n"),
                    false => format!("when ({guard}){} {effect};\n", rivals.collect::<String>()),
                }
            });
            format!(
                "clock shared; var n: 0..1 = 0;
                automaton A[i in 1..3] {{
                  clock t; initial mode a {{ {} }} mode b {{ invariant t <= 2; goto d; }} mode c {{}} mode d {{}}
                }}
                check never exists(i in 1..3: A[i] in c); check never count(i in 1..3: A[i] in b) > 1;
                check never forall(i in 1..3: A[i] in d) and shared < 1; check range(shared when A[2] in b);",
                each.collect::<String>()
            )
        })
    })
}

proptest! {
    #![proptest_config(seeded(32, 8, 100))]

    #[test]
    fn priorities_mean_the_guards_that_one_would_write([ranked, by_hand] in ranked_families()) {
        let verdicts = |text: &str, settings: &Settings| Vec::from_iter(answers(&read(text), settings, PATIENCE).iter().map(summary));
        let expected = verdicts(&by_hand, &without(ROUTES[1]));
        for off in ROUTES {
            let mut settings = without(off);
            settings.techniques.entry("symmetry".into()).or_insert(true);
            prop_assert_eq!(&verdicts(&ranked, &settings), &expected, "without {:?}:\n{}", off, ranked);
        }
    }
}
