//! Greatest probabilities against closed forms and synthesized regions.

mod least;
mod oracle;
mod random;
mod rewards;

use proptest::prelude::*;
use surely_engine::Finding;

use crate::synthesis::{RANGES, models, quickly, region};
use crate::{expect_by, stopped_early, summary, usual};

#[track_caller]
fn expect(text: &str) {
    expect_by(&[&["clocks"], &["clocks", "dead-variables", "factoring"]], text);
}

/// The last reading below 22 is followed by one below 24, and each miss from then on adds 2 degrees.
#[test]
fn a_heater_overheats_by_one_miss_for_each_two_degrees() {
    let heater = include_str!("../../../../../examples/heater.sure").replace("model hybrid;", "");
    for (limit, expected) in
        [(23, "1"), (24, "1/10"), (25, "1/10"), (27, "1/100"), (28, "1/1000"), (41, "1/1000000000")]
    {
        let text = heater.replace("LIMIT = 27", &format!("LIMIT = {limit}"));
        assert_eq!(summary(&usual(&text)[0]), expected);
    }
}

const SENDER: &str = "clock x;
    automaton A {
      initial mode sending {
        invariant x <= 3;
        when x >= 2 choose { 0.5: goto done; 0.25: do x := 0; 0.25: goto lost; }
      }
      mode done {} mode lost {}
    }";

#[test]
fn retries_sum_as_a_geometric_series() {
    expect(&format!(
        "{SENDER}
        check ever: max probability(eventually A in done); // => 2/3
        check early: max probability(eventually A in done within 1.9); // => 0
        check once: max probability(eventually A in done within 2); // => 1/2
        check twice: max probability(eventually A in done within 5.9); // => 5/8
        check thrice: max probability(eventually A in done within 6); // => 21/32
        check late: max probability(eventually A in done within 1e9); // => about 0.66667
        check now: max probability(eventually A in sending within 0); // => 1"
    ));
    expect(&format!(
        "{} check strict: max probability(eventually A in done within 6); // => 5/8",
        SENDER.replace(">=", ">")
    ));
}

#[test]
fn thresholds_are_compared_exactly() {
    expect(&format!(
        "{SENDER}
        check c1: max probability(eventually A in done) <= 2/3; // => holds
        check c2: max probability(eventually A in done) < 2/3; // => violated
        check c3: max probability(eventually A in done) == 2/3; // => holds
        check c4: max probability(eventually A in done within 4) > 0.625; // => violated
        check c5: max probability(eventually A in done within 40) < 2/3; // => holds
        check c6: max probability(eventually A in done within 1e9) > 0.6; // => holds"
    ));
}

/// Each outcome is won from some moment of the toss, so the zone graph alone says 1.
#[test]
fn the_scheduler_cannot_foresee_a_coin() {
    expect(
        "clock x; var side: 0..3 = 0;
        automaton A {
          initial mode waiting { when x <= 3 choose { 0.2: do side := 1 goto tossed; 0.3: do side := 2 goto tossed; 0.5: do side := 3 goto tossed; } }
          urgent mode tossed { when side == 1 and x <= 2 or side == 2 and x >= 1 or side == 3 and x < 1 goto won; }
          mode won {}
        }
        check c: max probability(eventually A in won); // => 7/10",
    );
}

#[test]
fn the_scheduler_picks_parameters_and_initial_values_first_and_any_values_last() {
    expect(
        "param p in [0, 3]; real x in [0, 3]; real y = 0; var n: 0..3 = 0;
        automaton A { when n == 0 do n := uniform in 1..3, y := any in [0, 3]; }
        check c1: max probability(eventually n > 0 and p == n); // => 1/3
        check c2: max probability(eventually n > 0 and abs(x - n) <= 0.5); // => 2/3
        check c3: max probability(eventually n > 0 and abs(x - n) < 0.5); // => 1/3
        check c4: max probability(eventually n > 0 and y == n); // => 1",
    );
}

#[test]
fn synchronised_coins_multiply_and_need_room_for_every_branch() {
    expect(
        "action go; clock t; var a: bool = false; var b: bool = false;
        automaton A { initial mode m { on go choose { 0.5: do a := true goto n; 0.5: goto tight; } } mode n {} mode tight { invariant t <= 1; } }
        automaton B { on go choose { if a then 1 else 0.1: do b := true; if a then 0 else 0.9: skip; } }
        automaton C { var late: bool = false; on go when t > 1 do late := true; on go skip; }
        check both: max probability(eventually a and b); // => 1/20
        check blocked: max probability(eventually C.late); // => 0",
    );
}

#[test]
fn delays_follow_invariants_that_are_not_convex() {
    expect(
        "real x = 0; clock t;
        automaton A {
          initial urgent mode m { choose { 0.25: do x := 1 goto n; 0.75: do x := 4 goto n; } }
          mode n { invariant x <= 2 or x >= 3 or t >= 5; flow x' in [0, 1]; }
        }
        check c1: max probability(eventually x >= 6 within 8); // => 3/4
        check c2: max probability(eventually x >= 6 within 9); // => 1",
    );
}

#[test]
fn a_walk_of_a_real_ruins_the_gambler() {
    expect(
        "real x = 2; automaton A { when 0 < x < 10 choose { 1/3: do x := x + 1; 2/3: do x := x - 1; } }
        check c: max probability(eventually x >= 10); // => 1/341",
    );
}

/// The chance `p` of ever gaining a step solves `p = 0.4 + 0.4 p^2`.
#[test]
fn the_bounds_meet_on_infinitely_many_states_that_are_ever_less_likely() {
    expect(
        "real x = 2;
        automaton A { initial mode m { choose { 0.4: do x := x + 1; 0.4: do x := x - 1; 0.2: goto n; } } mode n {} }
        check c: max probability(eventually x >= 4); // => about 0.25000",
    );
}

#[test]
fn a_value_with_too_many_digits_is_enclosed_by_floats() {
    let sender =
        SENDER.replace("0.5: goto done; 0.25: do x := 0; 0.25: goto lost;", "0.001: goto done; 0.999: do x := 0;");
    let expected = 1.0 - 0.999f64.powi(500);
    expect(&format!("{sender} check c: max probability(eventually A in done within 1000); // => about {expected:.5}"));
}

#[test]
fn a_supremum_that_no_scheduler_attains_is_approached() {
    let text = "param pause in [0, 1]; clock x;
        automaton A { initial mode m { when x >= pause and pause > 0 choose { 0.5: goto n; 0.5: do x := 0; } } mode n {} }";
    expect(&format!("{text} check c: max probability(eventually A in n within 1); // => about 1.00000"));
}

#[test]
fn a_goal_that_only_a_backward_search_excludes_has_probability_zero() {
    let burner = include_str!("../../../../../examples/burner.sure").replace("model hybrid;", "");
    let text = format!(
        "{burner} check c: max probability(eventually Burner.total >= 60 and 20 * Burner.leaked > Burner.total);"
    );
    assert_eq!(summary(&usual(&text)[1]), "0");
}

/// Both tosses at time 0 win three times as often as they lose, and nothing does better. `y` can grow for ever.
#[test]
fn an_early_graph_is_refined_further_while_later_ones_grow() {
    expect(
        "clock x; clock y;
        automaton A {
          initial mode a {
            invariant x <= 1;
            when y <= 2 choose { 1/2: goto won; 1/6: do x := 0; 1/6: do y := 0 goto b; 1/6: goto lost; }
            when y == 1 choose { 1/4: do x := 0, y := 0 goto b; 3/4: goto c; }
            when y >= 1 and x >= 1 choose { 1/3: goto lost; 1/3: goto c; 1/3: do x := 0 goto b; }
          }
          mode b {
            invariant x <= 1;
            when y >= 1 choose { 3/7: do x := 0 goto c; 3/7: goto won; 1/7: goto lost; }
            when x <= 0 choose { 1/8: do y := 0 goto a; 3/8: goto won; 3/8: do y := 0; 1/8: goto lost; }
          }
          mode c {
            invariant x <= 3;
            when y <= 3 and x >= 1 choose { 5/7: do x := 0, y := 0 goto a; 2/7: do x := 0 goto a; }
            when x <= 0 choose { 1/2: goto a; 1/2: goto b; }
            when x >= 1 do y := 0 goto a;
          }
          mode won {} mode lost {}
        }
        check c: max probability(eventually A in won) > 0.74999; // => holds",
    );
}

/// A fair walk returns for certain, but the bounds close only as slowly as the distance grows.
#[test]
fn a_stopped_search_gives_both_bounds_and_no_value() {
    let text = "real x = 0; automaton A { choose { 0.5: do x := x + 1; 0.5: do x := x - 1; } }
        check c: max probability(eventually x >= 1) with { epsilon: 1e-12 };";
    let answer = stopped_early(text, |progress| progress.bounds.is_some_and(|(low, _)| low > 0.9));
    let estimate = answer.estimate.as_ref().unwrap();
    assert!(matches!(answer.finding, Finding::Unknown(_)), "{answer:?}");
    assert!((0.9..1.0).contains(&estimate.low) && estimate.high == 1.0 && estimate.exact.is_none(), "{answer:?}");
}

#[test]
fn errors_are_reported_with_a_run_of_the_model_itself() {
    let text = "var n: 0..1 = 0; clock t; automaton A { when t >= 1 choose { 0.5: do n := n + 1, t := 0; 0.5: skip; } }
        check c: max probability(eventually n > 5 within 9);
        check early: max probability(eventually n == 1 within 0.5);
        check other: max probability(eventually n == 0 within [1, 2]);";
    let answers = usual(text);
    assert_eq!([summary(&answers[0]), summary(&answers[1])], ["out-of-range", "0"]);
    assert_eq!(answers[0].trace.as_ref().unwrap().last_state().len(), 3);
    assert!(matches!(&answers[2].finding, Finding::Unknown(reason) if reason.text.contains("eventually")));
}

proptest! {
    #![proptest_config(crate::seeded(8, 8, 50))]

    /// The parameters are picked before a coin names the goal, so both goals count only if some value is unsafe for both.
    #[test]
    fn drifting_automata_get_the_value_that_their_regions_imply(model in models()) {
        let regions = usual(&format!("{RANGES} {model} check synthesize never bad; check synthesize never worse;"));
        let [bad, worse] = [0, 1].map(|check| &region(&regions[check]).violating);
        let share = format!("(if {bad} then 0.3 else 0) + (if {worse} then 0.7 else 0)");
        let Finding::Range(Some(shares)) = quickly(&format!("{RANGES} check range({share});")).remove(0).finding else {
            panic!("{share}")
        };
        let answer = usual(&format!(
            "{RANGES} {model} var side: 0..2 = 0;
            automaton Coin {{ when side == 0 choose {{ 0.3: do side := 1; 0.7: do side := 2; }} }}
            check max probability(eventually side == 1 and bad or side == 2 and worse);"
        ));
        prop_assert_eq!(summary(&answer[0]), shares.high.unwrap().at.to_string());
    }
}
