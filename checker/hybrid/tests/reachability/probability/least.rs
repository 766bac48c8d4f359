//! Least probabilities, `until` and `always`, against closed forms.

use super::{SENDER, expect};
use crate::{PATIENCE, answers, read, read_as, summary};

#[test]
fn the_slowest_scheduler_gets_fewest_retries() {
    expect(&format!(
        "{SENDER}
        check ever: min probability(eventually A in done); // => 2/3
        check early: min probability(eventually A in done within 2.9); // => 0
        check once: min probability(eventually A in done within 3); // => 1/2
        check twice: min probability(eventually A in done within 8.9); // => 5/8
        check late: min probability(eventually A in done within 1e6); // => about 0.66667
        check c1: min probability(eventually A in done within 6) >= 5/8; // => holds
        check c2: min probability(eventually A in done within 6) > 5/8; // => violated
        check safe: min probability(always not A in done within 4); // => 3/8
        check safest: max probability(always not A in done within 4); // => 1/2"
    ));
    expect(&format!(
        "{} check strict: min probability(eventually A in done within 2.999); // => 0
        check at_last: min probability(eventually A in done within 3); // => 1/2",
        SENDER.replace("<= 3", "< 3")
    ));
}

#[test]
fn a_loop_keeps_from_the_goal_only_if_time_passes_on_it() {
    for (edge, expected) in [
        ("skip;", "1"),
        ("when x == 0 do x := 0;", "1"),
        ("when x > 0 and y < 5 do x := 0;", "1"),
        ("when x >= 1 choose { 0.999: do x := 0; 0.001: goto done; }", "1"),
        ("when x > 0 do x := 0;", "0"),
        ("when x <= y and y > 0 do x := 0, y := 0;", "0"),
    ] {
        expect(&format!(
            "clock x; clock y;
            automaton A {{ initial mode m {{ invariant x <= 2; {edge} when x >= 1 goto done; }} mode done {{}} }}
            check c: min probability(eventually A in done); // => {expected}"
        ));
    }
}

#[test]
fn a_delay_cannot_pass_through_the_goal() {
    expect(
        "clock x;
        automaton A {
          initial mode m { invariant x <= 4; when x >= 2 choose { 0.25: do x := 0 goto n; 0.75: goto n; } }
          mode n {}
        }
        check c1: min probability(eventually A in m and x == 1); // => 1
        check c2: min probability(eventually A in m and x >= 2); // => 1
        check c3: min probability(eventually A in m and x > 2); // => 0
        check c4: min probability(eventually A in n and x == 3); // => 1/4
        check c5: min probability(eventually x > 1 within 1); // => 0
        check c6: min probability(eventually x >= 1 within 1); // => 1
        check c7: max probability(x < 2 or A in n until A in n); // => 0
        check c8: max probability(x <= 2 until A in n and x >= 2.5); // => 0
        check c9: min probability(A in m or x < 2 until A in n and x == 1); // => 1/4",
    );
}

#[test]
fn urgency_and_priorities_bind_the_scheduler() {
    expect(
        "clock x;
        automaton A {
          initial mode m {
            urgent priority 1 when x >= 2 choose { 0.75: goto done; 0.25: goto lost; }
            when x >= 2 goto lost;
          }
          mode done {} mode lost {}
        }
        check c1: min probability(eventually A in done); // => 3/4
        check c2: min probability(eventually A in done within 2); // => 3/4
        check c3: min probability(eventually A in done within 1.99); // => 0",
    );
}

#[test]
fn a_run_that_ends_without_the_goal_misses_it() {
    for other in ["urgent mode n {}", "mode n { invariant x <= 1; }", "mode n { invariant x <= 1; skip; }"] {
        expect(&format!(
            "clock x;
            automaton A {{ initial urgent mode m {{ choose {{ 0.7: goto done; 0.3: goto n; }} }} {other} mode done {{}} }}
            check c1: min probability(eventually A in done); // => 7/10
            check c2: min probability(eventually A in done within 5); // => 7/10"
        ));
    }
    expect(
        "clock t; automaton A { invariant t <= 6; initial mode m { when t >= 1 goto done; } mode done {} }
        check c1: min probability(eventually A in done); // => 0
        check c2: min probability(eventually A in done within 10); // => 0",
    );
}

#[test]
fn a_drifting_clock_is_as_slow_as_it_may_be() {
    expect(
        "real x = 0;
        automaton A {
          initial mode m { invariant x <= 6; flow x' in [2, 3]; when x >= 6 choose { 0.5: goto done; 0.5: do x := 0; } }
          mode done {}
        }
        check c1: min probability(eventually A in done); // => 1
        check c2: min probability(eventually A in done within 8.9); // => 3/4
        check c3: max probability(eventually A in done within 8.9); // => 15/16",
    );
}

#[test]
fn a_stuck_run_is_an_error_also_where_a_lower_bound_holds() {
    let model = read(
        "clock x;
        automaton A { initial urgent mode m { choose { 0.7: goto done; 0.3: goto n; } } mode n { invariant x <= 1; } mode done {} }
        check min probability(eventually A in done) >= 0.5;",
    );
    assert_eq!(summary(&answers(&model, &Default::default(), PATIENCE)[0]), "time-stops");
}

#[test]
fn a_pta_may_loop_in_no_time_but_not_get_stuck() {
    for (invariant, command, expected) in [
        ("x<=1", "", "time-stops"),
        ("x<1", "", "time-stops"),
        ("x<=2", "[] s=2 & x<=1 -> true;", "time-stops"),
        ("x<=1 | x>=2", "", "time-stops"),
        ("x<=1", "[] s=2 -> true;", "7/10"),
        ("true", "", "7/10"),
    ] {
        let text = format!(
            "pta module m s: [0..2]; x: clock; invariant (s=0 => x<=0) & (s=2 => {invariant}) endinvariant
            [] s=0 -> 0.7: (s'=1) + 0.3: (s'=2); {command} endmodule
            Pmin=? [ F s=1 ] Pmax=? [ F<=3 s=1 ]"
        );
        for answer in answers(&read_as(surely_lang::Language::Prism, text.clone()), &Default::default(), PATIENCE) {
            assert_eq!(summary(&answer), expected, "{text}");
            assert_eq!(answer.trace.is_some(), expected == "time-stops");
        }
    }
}

#[test]
fn an_edge_that_is_due_at_the_horizon_still_fires() {
    let toss = "choose { 0.5: goto done; 0.5: do x := 0; }";
    for (mode, least) in [
        (format!("invariant x <= 5; when x >= 5 {toss}"), "3/4"),
        (format!("urgent when x >= 5 {toss}"), "3/4"),
        ("invariant x <= 5; when x >= 5 goto tossing;".into(), "3/4"),
        ("invariant t <= 10; when t >= 10 goto done;".into(), "1"),
        (format!("invariant x <= 6; when x >= 5 {toss}"), "1/2"),
        ("goto done;".into(), "0"),
        ("invariant x <= 10; when x == 10 skip;".into(), "0"),
    ] {
        // A real that is no clock calls for polyhedra.
        for other in ["", "real level = 0; automaton Tank { flow level' == 2; }"] {
            expect(&format!(
                "clock x; clock t; {other}
                automaton Horizon {{ invariant t <= 10; }}
                automaton A {{
                  initial mode m {{ {mode} }}
                  urgent mode tossing {{ choose {{ 0.5: goto done; 0.5: do x := 0 goto m; }} }}
                  mode done {{}}
                }}
                check ever: min probability(eventually A in done); // => {least}
                check in_time: min probability(eventually A in done within 10); // => {least}"
            ));
        }
    }
    expect(
        "clock t; clock x;
        automaton Horizon { invariant t <= 5; }
        automaton A { initial mode m { invariant x <= 5; when x >= 1 goto done; } mode done {} }
        check slowest: max expected(time until A in done); // => 5",
    );
}
