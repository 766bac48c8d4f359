//! Expected times and rewards against closed forms.

use surely_engine::Finding;

use super::SENDER;
use crate::{expect_by, usual};

#[track_caller]
fn expect(text: &str) {
    expect_by(&[], text);
}

/// There are 4/3 tries, of 2 to 3 units each.
#[test]
fn retries_cost_their_number_times_their_length() {
    for (least, most) in [(">=", "<="), (">", "<")] {
        expect_by(
            &[&["clocks"]],
            &format!(
                "action try; {}
                reward cost {{ when A in sending: 1/2; on try: 6; }}
                check c1: min expected(time until not A in sending); // => 8/3
                check c2: max expected(time until not A in sending); // => 4
                check c3: min expected(cost until not A in sending); // => 28/3
                check c4: max expected(cost until not A in sending); // => 10
                check c5: max expected(time until not A in sending) <= 4; // => holds
                check c6: min expected(time until not A in sending) > 8/3; // => violated
                check c7: min expected(time until A in done); // => about inf
                check c8: max expected(time until A in done) < 1e9; // => violated
                check c9: max expected(time until A in sending); // => 0",
                SENDER.replace("when x >=", &format!("on try when x {least}")).replace("<=", most)
            ),
        );
    }
}

#[test]
fn a_long_wait_costs_no_states() {
    let text = SENDER.replace("x <= 3", "x < 3000001").replace("x >= 2", "x > 0.5");
    let answer = usual(&format!("{text} check max expected(time until not A in sending);")).remove(0);
    assert_eq!(crate::summary(&answer), "12000004/3");
    assert!(answer.stats["states"] < 20, "{answer:?}");
}

/// The closure of the guard would allow the short cut.
#[test]
fn a_strict_guard_is_not_its_closure() {
    for (comparison, expected) in [(">", "5"), (">=", "1")] {
        expect(&format!(
            "clock x; clock y;
            automaton A {{
              initial mode m {{ invariant x <= 1; do y := 0 goto n; }}
              mode n {{ invariant x <= 5; when x <= 1 and y {comparison} 1 goto done; when x == 5 goto done; }}
              mode done {{}}
            }}
            check c: min expected(time until A in done); // => {expected}"
        ));
    }
}

/// Waiting is cheap before the toss, and each outcome then needs another value of the clock.
#[test]
fn the_best_delay_may_come_from_a_later_guard() {
    expect(
        "clock x;
        automaton A {
          initial mode m { invariant x <= 10; choose { 0.5: goto a; 0.5: goto b; } }
          mode a { when x >= 3 goto done; } mode b { when x >= 7 goto done; } mode done {}
        }
        reward cost { when A in m: 3; when A in a or A in b: 4; }
        check c: min expected(cost until A in done); // => 17",
    );
}

#[test]
fn the_greatest_reward_is_infinite_only_if_time_or_earnings_can_go_on() {
    for (edge, time, cost) in [
        ("skip;", "2", "0"),
        ("on pay skip;", "2", "about inf"),
        ("when x == 0 do x := 0;", "2", "0"),
        ("when x > 0 do x := 0;", "about inf", "about inf"),
    ] {
        expect(&format!(
            "clock x; action pay;
            automaton A {{ initial mode m {{ invariant x <= 2; {edge} when x >= 1 goto done; }} mode done {{ on pay skip; }} }}
            reward cost {{ on pay: 1; }}
            check c1: max expected(time until A in done); // => {time}
            check c2: max expected(cost until A in done); // => {cost}
            check c3: min expected(time until A in done); // => 1"
        ));
    }
}

#[test]
fn goals_on_clocks_urgency_and_horizons() {
    expect(
        "clock x; clock t;
        automaton A {
          initial mode m { urgent when x >= 1.5 choose { 0.5: do x := 0 goto n; 0.5: goto n; } }
          mode n {}
        }
        check c1: max expected(time until A in n); // => 3/2
        check c2: max expected(time until x > 2); // => 11/4
        check c3: min expected(time until t - x > 1 or t >= 9); // => 21/4",
    );
    expect(
        "clock t; automaton A { invariant t <= 6; initial mode m { when t >= 1 goto done; } mode done {} }
        check c1: min expected(time until A in done); // => 1
        check c2: max expected(time until A in done); // => about inf",
    );
}

#[test]
fn drifting_reals_get_the_value_or_bounds_around_it() {
    let tries = "real x = 0; clock y;
        automaton A {
          initial mode m { invariant x <= 6; flow x' in [2, 3]; when x >= 6 choose { 0.5: goto done; 0.5: do x := 0; } }
          mode done {}
        }";
    expect(&format!(
        "{tries} check c1: min expected(time until A in done); // => 4
        check c2: max expected(time until A in done); // => 6"
    ));
    let text = "real x = 0;
        automaton A {
          initial mode m { invariant x <= 6; flow x' in [2, 3]; goto n; }
          mode n { invariant x <= 6; flow x' in [2, 3]; when x >= 6 goto done; }
          mode done {}
        }
        check min expected(time until A in done); check max expected(time until A in done);";
    for (answer, value) in usual(text).iter().zip([2.0, 3.0]) {
        let estimate = answer.estimate.as_ref().unwrap();
        assert!(matches!(answer.finding, Finding::Unknown(_)), "{answer:?}");
        assert!((estimate.low..=estimate.high).contains(&value) && estimate.high <= 6.0, "{answer:?}");
    }
}
