//! Assignments that compare or round reals.

use proptest::prelude::*;
use proptest::sample::select;

use crate::{PATIENCE, ROUTES, answers, expect, expect_by, read, seeded, summary, usual, without};

#[test]
fn a_discrete_variable_reads_comparisons() {
    expect(
        "real x[i in 1..3] in [-1, i - 2]; param p in [1, 2];
        var n: 0..3 = 0, high: bool = false, level: {low, mid} = low;
        automaton A {
          initial urgent mode a {
            do n := count(i in 1..3: x[i] >= 0), high := x[3] >= p, level := if x[3] < 1 / 2 then low else mid goto b;
          }
          mode b {}
        }
        check a: range(n); // => [0, 2]
        check b: range(p when high); // => [1, 1]
        check c: range(x[3] when level == mid); // => [1/2, 1]
        check d: never high and level == low; // => holds",
    );
}

#[test]
fn floor_and_ceil_have_exact_borders() {
    for scale in [1, 100] {
        expect(&format!(
            "real x in [-2, 2]; var down: -999..999 = 9, up: -999..999 = 9;
            automaton A {{
              initial urgent mode a {{ do down := floor({scale} * x), up := ceil({scale} * x) goto b; }}
              mode b {{}}
            }}
            check a: range({scale} * x when down == -1); // => [-1, 0)
            check b: range({scale} * x when up == -1); // => (-2, -1]
            check c: range(up - down); // => [0, 1]
            check d: never A in b and up == down and down == 2 * {scale}; // => violated"
        ));
    }
}

#[test]
fn a_converter_that_saturates_reads_an_unbounded_real() {
    expect(
        "real x = 0; clock t; var code: 0..255 = 7;
        automaton A {
          initial mode a { flow x' >= -1; when t == 1 do code := min(255, max(0, floor(10 * x))) goto b; }
          urgent mode b {}
        }
        check a: range(x when code == 255); // => [51/2, inf)
        check b: range(x when code == 0); // => [-1, 1/10)
        check c: always A in b and 0 < code < 255 implies code <= 10 * x < code + 1; // => holds",
    );
}

#[test]
fn a_value_is_out_of_range_just_where_a_run_gives_it() {
    for (top, bound, answer) in
        [(9, "<", "holds"), (9, "<=", "out-of-range"), (999, "<", "holds"), (999, "<=", "out-of-range")]
    {
        expect(&format!(
            "clock x; var n: 0..{top} = 0;
            automaton A {{ initial mode a {{ invariant x {bound} {top} + 1; when x >= {top} do n := floor(x) goto b; }} mode b {{}} }}
            check a: always n <= {top}; // => {answer}"
        ));
    }
    for (most, answer) in [(150, "holds"), (149, "out-of-range")] {
        expect(&format!(
            "real x in [70, 75.5], y in [74, 75.5]; var n: 0..{most} = 0;
            automaton A {{ do n := floor(x) + floor(y); }}
            check a: always n <= 150; // => {answer}"
        ));
    }
}

#[test]
fn reals_and_ranges_take_rounded_values() {
    expect(
        "real x in [0.25, 0.5], y = -1, z = -1; var n: 0..9 = 0;
        automaton A {
          initial urgent mode a {
            do y := floor(10 * x) / 10, z := any in [ceil(8 * x), 3], n := any in floor(4 * x)..ceil(4 * x) goto b;
          }
          mode b {}
        }
        check a: range(x - y when A in b); // => [0, 1/10)
        check b: range(x when A in b); // => [1/4, 3/8]
        check c: range(z when A in b); // => [2, 3]
        check d: range(x when n == 2); // => (1/4, 3/8]",
    );
}

#[test]
fn a_wide_converter_costs_only_the_values_that_it_gives() {
    let text = "real x = 1; clock t; var code: 0..65535 = 1000;
        automaton A { flow x' in [-1 / 1000, 1 / 1000]; invariant t <= 1;
          when t == 1 and abs(x - 1) <= 1 / 100 do t := 0, code := floor(1000 * x); }
        check a: always abs(code / 1000 - x) < 2 / 1000;";
    let free = text.replace("and abs(x - 1) <= 1 / 100 do", "and now <= 10 do").replace("clock t", "clock t, now");
    for text in [text, &free] {
        let answer = &usual(text)[0];
        assert_eq!(summary(answer), "holds");
        assert!(answer.stats["work"] < 65_536 * 2, "{:?}", answer.stats);
    }
}

#[test]
fn many_thresholds_cost_only_the_outcomes_that_occur() {
    let answers = usual(
        "clock t; real x[i in 1..24] = 0; var high[i in 1..24]: bool = false, n: 0..24 = 0;
        automaton A {
          initial urgent mode a { do t := any in [0, 24] goto b; }
          urgent mode b { do for i in 1..24: x[i] := t - i goto c; }
          mode c { urgent do n := count(i in 1..24: x[i] != 0 and x[i] < 1), for i in 1..24: high[i] := x[i] >= 0 goto d; }
          urgent mode d {}
        }
        check range(t when high[7] and not high[9]); check range(t when n == 21);",
    );
    assert_eq!(answers.iter().map(summary).collect::<Vec<_>>(), ["[7, 9)", "[3, 5)"]);
}

#[test]
fn an_operand_that_is_not_reached_makes_no_error() {
    for (start, answer) in [("[2, 200]", "holds"), ("[0, 200]", "division-by-zero")] {
        expect(&format!(
            "real x in {start}; var n: 0..1 = 0, b: bool = false;
            automaton A {{ do b := floor(x) > x - 1 and x >= 2 or 1 / n > 0; }}
            check always n == 0; // => {answer}"
        ));
    }
}

#[test]
fn a_rounding_with_no_bound_is_refused() {
    let text = "clock t; var n: 0..1 = 0; automaton A { do n := mod(floor(t), 2); } check a: always n <= 1;";
    assert_eq!(summary(&usual(text)[0]), "limit");
}

#[test]
fn chance_and_parameters_read_sensors() {
    expect_by(
        &[],
        "real x in [1, 300]; var n: 0..600 = 0;
        automaton A {
          initial urgent mode a {
            choose { 1/4: do n := floor(x) goto b; 1/4: do n := ceil(x) goto b; 1/2: do n := uniform in 1..ceil(x / 100) goto b; }
          }
          mode b {}
        }
        check a: max probability(eventually n == 200); // => 1/2
        check b: max probability(eventually n == 3); // => 1/2
        check c: max probability(eventually n == 2); // => 1/2
        check d: max probability(eventually n == 2 and x > 3); // => 1/4",
    );
    expect_by(
        &[],
        "param p in [0, 2]; var n: 0..200 = 0;
        automaton A { do n := floor(100 * p); }
        check a: synthesize never n >= 150; // => p >= 0 and p < 1.5",
    );
}

#[test]
fn a_sampled_controller_of_an_affine_plant_is_proved_and_refuted() {
    for top in [255, 4095] {
        expect_by(
            &[],
            &format!(
                "real x = 1; clock t; var code: 0..{top} = 0;
                automaton A {{
                  initial mode a {{ flow x' == -x; invariant t <= 1; when t == 1 do code := floor(100 * x) goto b; }}
                  urgent mode b {{}}
                }}
                check a: never code > 45; // => holds
                check b: never code == 36; // => violated"
            ),
        );
    }
}

/// Each with the same function of the floors `j` of `x` and `k` of `y`.
const READINGS: [(&str, &str); 10] = [
    ("floor(X)", "j"),
    ("min(3, max(1, floor(X)))", "min(3, max(1, j))"),
    ("mod(floor(X), 3)", "mod(j, 3)"),
    ("abs(floor(X) - floor(Y))", "abs(j - k)"),
    ("if floor(X) == n then 0 else floor(Y)", "if j == n then 0 else k"),
    ("-ceil(-X) * floor(Y)", "j * k"),
    ("floor(floor(X) / 2) + count(i in 1..2: 2 * floor(Y) > i)", "floor(j / 2) + count(i in 1..2: 2 * k > i)"),
    ("any in floor(Y)..floor(X)", "any in k..j"),
    (
        "floor(count(i in 1..4: X >= i and not (Y < i - 1 or i > X)) / 2)",
        "floor(count(i in 1..4: j >= i and k >= i - 1) / 2)",
    ),
    ("floor(X) / 2", "j / 2"),
];

/// The model with a rounding, and with one edge for each value.
fn sampled_systems() -> impl Strategy<Value = [String; 2]> {
    let one_of = |options: &'static str| select(options.split(" | ").collect::<Vec<_>>());
    let parts = (
        select(READINGS.to_vec()),
        one_of("x | 2 * x - y + 2 | abs(x - 1) | min(x, y) + 1 / 2"),
        one_of("y | x + y | 2 - x"),
        one_of("t == 1 | t >= 1 / 2 and x != 1 | t == 1 or y > 1"),
        one_of(" | on go | emit ring | urgent"),
        one_of("true | n <= 2 | x <= n + 1 | n != 1"),
        select(vec![3, 400]),
    );
    parts.prop_map(|((reading, by_hand), x, y, guard, trigger, invariant, top)| {
        let reading = reading.replace('X', &format!("({x})")).replace('Y', &format!("({y})"));
        let edge = |cases: &str, value: &str| format!("{trigger} when ({guard}) {cases} do n := {value}, t := 0 goto b;");
        let cases = format!("and j <= {x} < j + 1 and k <= {y} < k + 1");
        [edge("", &reading), format!("for j in 0..6, k in 0..4 {{ {} }}", edge(&cases, by_hand))].map(|edges| {
            format!(
                "real x = 0, y = 1; clock t; var n: 0..{top} = 0; action go; broadcast action ring;
                automaton Plant {{ flow x' in [0, 2] and y' in [-1, 1]; invariant 0 <= x <= 2 and 0 <= y <= 2 and t <= 1; }}
                automaton Other {{ var m: 0..{top} = 0; on go do m := floor(y); on ring when x >= 1 do m := ceil(y); }}
                automaton Sensor {{ initial mode a {{ {edges} }} mode b {{ invariant {invariant}; }} }}
                check range(n + Other.m); check range(x when n == 1); check range(n - y when Sensor in b);
                check range(t when Sensor in a); check never n == 2 and x < 1; check never n > 3;"
            )
        })
    })
}

proptest! {
    #![proptest_config(seeded(31, 12, 100))]

    #[test]
    fn a_rounding_means_one_edge_for_each_value([rounded, by_hand] in sampled_systems()) {
        // Of a bad state and two errors, any may be met first.
        let verdicts = |text: &str, off| {
            let found: Vec<_> = answers(&read(text), &without(off), PATIENCE).iter().map(summary).collect();
            (!found[0].contains('-')).then_some(found)
        };
        let expected = verdicts(&by_hand, ROUTES[1]);
        for off in ROUTES {
            prop_assert_eq!(&verdicts(&rounded, off), &expected, "without {:?}:\n{}", off, rounded);
        }
    }
}
