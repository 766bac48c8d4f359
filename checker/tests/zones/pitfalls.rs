//! Where forgetting the large values of a clock is unsound or too coarse. The answers are worked out by hand.

use surely_model::EngineChoice::Zones;

use crate::expect;

/// `x - y` counts the turns of the loop, and stays whole long after both clocks have passed their constants.
#[test]
fn a_difference_is_kept_beyond_all_constants() {
    expect(
        Zones,
        "model hybrid; clock x, y, z, t;
        automaton A {
          initial mode first { invariant t <= 3; when t >= 1 do y := 0, t := 0 goto second; }
          mode second { invariant t <= 1; when t == 1 do t := 0; when t == 0 do z := 0 goto third; }
          mode third { when x - y < 1 goto wrong; when x - y > 3 goto wrong; when x - y == 2.5 and y - z > 7 goto right; }
          mode wrong {} mode right {}
        }
        check never A in wrong; // true
        check reachable A in right; // true",
    );
}

/// Arriving early can do all that arriving late can, so only the early zone would be kept.
#[test]
fn a_deadlock_among_simulated_states_is_found() {
    expect(
        Zones,
        "model hybrid; clock x, y;
        automaton A {
          initial mode start { invariant y <= 9; when y == 0 goto choice; when y >= 6 do y := 0 goto choice; }
          urgent mode choice { when x <= 5 goto done; }
          mode done { when true skip; }
        }
        check never deadlock; // false
        check never deadlock and x < 6; // true
        check never timelock and x == 0; // true
        check never timelock and x < 1; // false
        check A in choice leadsto A in done; // false",
    );
}

/// Each turn leads to a zone that the first one simulates, yet there are only so many turns.
#[test]
fn a_cycle_through_a_larger_zone_is_no_endless_run() {
    expect(
        Zones,
        "model hybrid; clock x, y;
        automaton A {
          initial mode trying { invariant y <= 40; when x >= 1 do x := 0; when y == 40 goto done; }
          mode done {}
        }
        check A in trying leadsto A in done; // true
        check delay(A in trying leadsto A in done); // 40",
    );
}

#[test]
fn a_range_goes_past_the_constants() {
    expect(
        Zones,
        "model hybrid; clock now, x; var turns: 0..50 = 0;
        automaton A {
          initial mode counting { invariant x < 3; when x >= 2 and turns < 50 do x := 0, turns := turns + 1; when turns == 50 and x == 0 goto done;
            urgent when turns == 50 goto done; }
          mode done {}
        }
        automaton B { clock t; invariant t <= 7; when t == 7 do t := 0; }
        check range(now when A in counting and turns == 50); // [100, 150)
        check range(now when A in done); // [100, inf)
        check range(1 - now / 2 when turns == 10); // (-31/2, -9]
        check range(turns / 4); // [0, 25/2]",
    );
}

/// The bound is first met when the search is well under way.
#[test]
fn a_bound_that_varies_is_learned() {
    let found = expect(
        Zones,
        "model hybrid; clock x, y; var n: 0..1000000 = 0;
        automaton A {
          initial mode growing { invariant y <= 2; when y == 2 and n < 300 do y := 0, n := n + 1; when x > 2 * n + 2 goto wrong;
            when n == 300 goto done; }
          mode wrong {} mode done {}
        }
        check never A in wrong; // true",
    );
    assert!((2..12).contains(&found[0].stats["searches"]), "{:?}", found[0].stats);
}

/// Each turn must come a little sooner after `x` than the one before, so no run repeats a state.
#[test]
fn a_run_with_no_period_is_shown_by_its_regions() {
    let found = expect(
        Zones,
        "model hybrid; clock x, y; var done: bool = false;
        automaton A {
          initial mode start { invariant x <= 1; when x > 0 and x < 1 do y := 0 goto a; when x == 1 do done := true goto rest; }
          mode a { invariant x <= 1; when x == 1 do x := 0 goto b; }
          mode b { invariant y <= 1; when x > 0 and y < 1 do y := 0 goto a; when y == 1 do done := true goto rest; }
          mode rest {}
        }
        check A in a leadsto done; // false",
    );
    assert!(found[0].trace.as_ref().unwrap().loops_to.is_some());
}

#[test]
fn clocks_with_rates_of_their_own_are_exact() {
    expect(
        Zones,
        "model hybrid; real level = 1; clock t in [0, 0.5];
        automaton A { flow level' == 3; invariant level <= 10; when level == 10 do level := 4, t := 0; }
        check range(t); // [0, 7/2]
        check range(level when t == 1); // [5/2, 7]",
    );
}

/// The property has finer constants than the model.
#[test]
fn timelocks_take_part_in_any_question() {
    expect(
        Zones,
        "model hybrid; clock x, now;
        automaton A { initial mode a { invariant x <= 10; when x <= 4 goto b; } mode b {} }
        check never timelock and x < 3.5; // true
        check range(x when timelock and x < 9.5); // (4, 19/2)",
    );
    expect(
        Zones,
        "model hybrid; clock now, x; var n: 0..99 = 0;
        automaton A {
          initial mode a { invariant x <= 1; when x == 1 do x := 0, n := min(n + 1, 99); when n <= 50 and x == 0 goto b; when x == 0 goto c; }
          mode b { invariant x <= 0; when true goto rest; } mode c { invariant x <= 0; } mode rest {}
        }
        check range(now when A in {b, c} and not timelock); // [0, 50]
        check range(now when timelock); // [0, inf)",
    );
}

#[test]
fn an_error_after_the_effect_is_reported() {
    expect(
        Zones,
        "model hybrid; clock x; var n: 0..2 = 0;
        automaton A { invariant x <= 1; when x == 1 do x := 0, n := n + 1; }
        check initial leadsto n == 1; // out-of-range",
    );
}

/// Each turn of the loop gives a larger zone, and none is needed to get to the goal.
#[test]
fn a_trace_takes_no_needless_turns() {
    let found = expect(
        Zones,
        "model hybrid; clock t, w;
        automaton A {
          initial mode a { invariant t <= 3 and w <= 20; when t <= 1 do t := 0; when t >= 2 goto b; }
          mode b { when w <= 20 goto c; } mode c {}
        }
        check never A in c; // false",
    );
    assert_eq!(found[0].trace.as_ref().unwrap().steps.len(), 3);
}
