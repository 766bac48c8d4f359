//! Progress beyond timed automata, on models whose answers can be worked out by hand.

use surely_checker::Session;
use surely_engine::{Budget, Settings};
use surely_lang::{Language, Request, Source};
use surely_model::EngineChoice;

use crate::{outcomes, sure};

/// Each row is a property, and how its summary starts.
#[track_caller]
fn assert_answers(model: &str, rows: &[(&str, &str)]) {
    let checks: String =
        (0..).zip(rows).map(|(number, (property, _))| format!("check c{number}: {property};\n")).collect();
    let found = outcomes(&sure(&format!("model hybrid; {model}\n{checks}")), EngineChoice::Polyhedra);
    let wrong = rows.iter().zip(&found).filter(|((_, expected), outcome)| !outcome.summary().starts_with(expected));
    let wrong: Vec<_> = wrong.map(|((property, _), outcome)| format!("{property}: {}", outcome.summary())).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_tank_with_rates_in_intervals() {
    let tank = "real level = 5; automaton Tank {
        initial mode filling { flow level' in [1, 2]; invariant level <= 10; when level >= 9 goto draining; }
        mode draining { flow level' in [-4, -2]; invariant level >= 1; when level <= 2 goto filling; } }";
    let rows = [
        ("never deadlock or timelock", "holds"),
        ("level <= 2 leadsto level >= 9", "holds"),
        ("delay(level <= 2 leadsto level >= 9)", "8.5"),
        ("delay(Tank in draining leadsto Tank in filling)", "4.5"),
        ("delay(level <= 2 leadsto level >= 9) + 1 <= 10", "holds"),
        ("level <= 2 leadsto level >= 9 within 8.4", "violated by a run that waits for"),
        ("level <= 2 leadsto level >= 9.5", "violated by a run that repeats for ever"),
        ("delay(level <= 2 leadsto level >= 9.5)", "inf, by a run that repeats for ever"),
    ];
    assert_answers(tank, &rows);
}

/// The set of states is the same after each round, yet each state gets to the end.
#[test]
fn a_cycle_of_sets_is_not_yet_a_run() {
    let fuel = "real fuel in [0, 20]; clock t; automaton Car {
        initial mode driving { invariant t <= 1; when t == 1 and fuel >= 1 do t := 0, fuel := fuel - 1; when fuel < 1 goto parked; }
        mode parked { } }";
    assert_answers(fuel, &[("initial leadsto Car in parked", "holds"), ("delay(initial leadsto Car in parked)", "21")]);
    let unbounded = fuel.replace("real fuel in [0, 20];", "real fuel = 0;").replace(
        "initial mode driving",
        "initial mode filling { flow fuel' == 1; do t := 0 goto driving; } mode driving",
    );
    assert_answers(&unbounded, &[("delay(Car in driving leadsto Car in parked)", "inf")]);
}

#[test]
fn a_loop_may_shift_a_real_for_ever() {
    let counter =
        "real total = 0; clock t; automaton A { invariant t <= 2; when t >= 1 do t := 0, total := total + t; }";
    let rows = [
        ("total >= 3 leadsto total < 3", "violated by a run that repeats for ever"),
        ("initial leadsto total >= 7", "holds"),
        ("delay(initial leadsto total >= 7)", "9"),
    ];
    assert_answers(counter, &rows);
}

/// The run is there, but each round halves the real, so no state comes twice and none is a shift of another.
#[test]
fn a_run_that_never_repeats_is_not_claimed_without_a_lasso() {
    let halving = "real x = 1; clock t; automaton A { invariant t <= 1; when t == 1 do t := 0, x := x / 2; }";
    let rows = [
        ("initial leadsto x <= 0", "unknown: some run avoids the effect for ever"),
        ("initial leadsto x <= 0 within 20", "violated"),
        ("delay(initial leadsto x <= 0)", "inf"),
        ("initial leadsto x <= 0.001", "holds"),
    ];
    assert_answers(halving, &rows);
    let creeping = "real x = 0; automaton A { flow 0 < x' <= 1; invariant x <= 1; when x == 1 do x := 0; }";
    assert_answers(creeping, &[("x == 0 leadsto x == 1", "unknown: time may pass for ever")]);
}

/// Each `b` makes a larger set of waiting states, which takes the place of the one before.
#[test]
fn a_clock_that_keeps_growing_does_not_hide_the_longest_wait() {
    let model = "clock x, y; action a, b; automaton A { invariant x <= 2; on b do x := 0; }
        automaton B { initial mode early { on a when y > 0 skip; when y < 3 do x := 0, y := 0 goto late; }
                      mode late { invariant y <= 2; on a skip; } }";
    assert_answers(model, &[("delay(b leadsto a or b) with { allow_timelock: true }", "4")]);
}

#[test]
fn a_job_with_a_stopwatch() {
    let jobs = "action release, finish; clock period; real work = 0;
        automaton High { clock t; initial mode busy { invariant t <= 1; when t == 1 goto idle; }
                         mode idle { invariant t <= 4; when t == 4 do t := 0 goto busy; } }
        automaton Low { flow work' == (if Low in ready and High in idle then 1 else 0); invariant period <= 10;
          initial mode ready { invariant work <= 4; on finish when work >= 3 do work := 0 goto done; }
          mode done { on release when period == 10 do period := 0 goto ready; } }";
    let rows = [
        ("never timelock", "holds"),
        ("release leadsto finish", "holds"),
        ("delay(Low in ready leadsto finish)", "6"),
        ("delay(finish leadsto finish)", "12"),
        ("Low in ready leadsto finish within 6", "holds"),
    ];
    assert_answers(jobs, &rows);
}

#[test]
fn parameters() {
    let relay = "param d in [0, 5], limit in [0, 20]; action ask, tell; clock t; automaton A {
        initial mode idle { on ask do t := 0 goto first; }
        mode first { invariant t <= d; when t == d do t := 0 goto second; }
        mode second { invariant t <= d + 1; on tell when t >= 1 goto idle; } }";
    let rows = [
        ("ask leadsto tell", "holds"),
        ("delay(ask leadsto tell)", "11"),
        ("ask leadsto tell within 2 * d + 1", "holds"),
        ("ask leadsto tell within 2 * d", "violated"),
        (
            "synthesize ask leadsto tell within 7 expect d <= 3",
            "d >= 0 and d <= 3 and limit >= 0 and limit <= 20, as expected",
        ),
        ("synthesize ask leadsto tell within limit expect limit >= 2 * d + 1", "limit >= 2 * d + 1"),
    ];
    assert_answers(relay, &rows);
    let ticker = "param period in [0, 5]; clock t; automaton A { invariant t <= period; when t == period and t <= 4 do t := 0; }";
    let rows = [
        ("never timelock", "violated"),
        ("t == 0 and period <= 4 leadsto period > 4", "violated by a run that repeats for ever"),
        ("range(period when deadlock)", "(4, 5]"),
        ("synthesize never deadlock", "period >= 0 and period <= 4"),
        ("synthesize t > 0 leadsto t == 0 within 9", "period > 0 and period <= 4"),
    ];
    assert_answers(ticker, &rows);
}

/// An invariant against the effect would disable each of these edges, and so let time pass or the lower one fire.
#[test]
fn watching_changes_nothing_that_is_enabled() {
    let hurried = "clock t; automaton A { initial mode a { urgent when t >= 2 goto b; } mode b { } }";
    assert_answers(hurried, &[("delay(A in a leadsto A in b)", "2"), ("A in a leadsto A in b", "holds")]);
    let ranked =
        "clock t; automaton A { initial mode a { invariant t <= 2; priority 1 when t >= 1 goto b; when t >= 1 goto c; }
                  mode b { } mode c { } }";
    assert_answers(ranked, &[("delay(A in a leadsto A in b)", "2"), ("A in a leadsto A in b", "holds")]);
    let chance = "clock t; automaton A { initial mode a { invariant t <= 1; when t == 1 choose { 0.5: goto b; 0.5: do t := 0; } } mode b { } }";
    assert_answers(
        chance,
        &[("A in a leadsto A in b", "violated by a run that repeats"), ("A in a leadsto A in b within 5", "violated")],
    );
}

#[test]
fn affine_flows_take_a_time_limit() {
    // From 18 to 22 takes 10 ln(12 / 8), which is 4.05.
    let room = "real heat = 20; automaton Heater {
        initial mode off { flow heat' == -0.1 * heat; invariant heat >= 18; when heat <= 19 goto on; }
        mode on { flow heat' == 3 - 0.1 * heat; invariant heat <= 22; when heat >= 21 goto off; } }";
    let rows = [
        ("Heater in on leadsto Heater in off within 5", "holds"),
        ("Heater in on leadsto Heater in off within 3.5", "violated"),
        ("heat <= 19 leadsto heat >= 20.5 within 5", "holds"),
        ("heat <= 19 leadsto heat >= 20.5 within 2", "violated"),
        ("never timelock", "holds"),
        ("Heater in on leadsto Heater in off", "unknown: `leadsto` with no time limit"),
        ("never deadlock", "unknown: `deadlock` needs"),
    ];
    assert_answers(room, &rows);
    let stuck = room.replace("heat >= 21", "heat <= 18.5");
    let rows = [
        ("Heater in on leadsto Heater in off within 50 with { allow_timelock: true }", "unknown"),
        ("Heater in on leadsto Heater in off within 50", "error"),
        ("never timelock", "violated"),
    ];
    assert_answers(&stuck, &rows);
}

#[test]
fn a_bouncing_ball_is_a_timelock_from_the_start() {
    let ball =
        "real height = 10, speed = 0; automaton Ball { flow height' == speed and speed' == -10; invariant height >= 0;
        when height == 0 and speed < 0 do speed := -speed / 2; }";
    assert_answers(ball, &[("never timelock", "violated at the start")]);
}

#[test]
fn the_end_of_time() {
    let bounded = "clock now, t; action ask, tell; automaton A { invariant now <= 10;
        initial mode idle { on ask do t := 0 goto busy; } mode busy { invariant t <= 3; on tell when t >= 2 goto idle; } }";
    let rows = [
        ("ask leadsto tell within 3", "holds, up to time 10"),
        ("delay(ask leadsto tell)", "3, up to time 10"),
        ("ask leadsto tell", "violated by a run that stops"),
    ];
    assert_answers(bounded, &rows);
    let stuck = "clock t; automaton A { initial mode a { invariant t <= 1; goto b; } mode b { invariant t <= 2; } }";
    let rows = [
        ("A in a leadsto A in b", "error: time"),
        ("delay(A in a leadsto A in b)", "error: time"),
        ("A in a leadsto A in b or deadlock", "holds, though time stops"),
        ("always deadlock implies A in b", "holds, though time stops"),
        ("A in b leadsto A in a within 9", "violated by a run that stops at step 1, in a deadlock where time stops"),
    ];
    assert_answers(stuck, &rows);
}

#[test]
fn errors_of_the_model_and_of_the_check_are_found() {
    let overflowing = "var n: 0..2 = 0; clock t; automaton A { invariant t <= 1; when t == 1 do t := 0, n := n + 1; }";
    let asked = [
        "never deadlock",
        "never timelock",
        "n == 0 leadsto n == 1",
        "n == 0 leadsto n == 1 within 2",
        "delay(n == 0 leadsto n == 1)",
    ];
    assert_answers(overflowing, &asked.map(|property| (property, "error")));
    let sound = overflowing.replace("n + 1", "mod(n + 1, 3)");
    let asked =
        ["1 / (2 - n) > 0 leadsto n == 1", "n == 1 leadsto 1 / (2 - n) < 0", "n == 1 leadsto 1 / (2 - n) < 0 within 9"];
    assert_answers(&sound, &asked.map(|property| (property, "error")));
}

#[test]
fn a_cause_that_never_occurs_gets_a_warning() {
    let text = "model hybrid; clock t; action ask, tell; automaton A { invariant t <= 1; on tell do t := 0; on ask when t > 1 skip; }
        check a: t > 1 leadsto tell; check b: ask leadsto tell within 1; check c: delay(ask leadsto tell); check d: tell leadsto tell;";
    let is_vacuous =
        |outcome: &surely_checker::Outcome| outcome.warnings.iter().any(|warning| warning.code == "vacuous");
    let found: Vec<bool> = outcomes(&sure(text), EngineChoice::Auto).iter().map(is_vacuous).collect();
    assert_eq!(found, [true, true, true, false]);
}

#[test]
fn least_searches_over_a_time_limit() {
    let text = "model hybrid; const T = 1; clock t; action tick; automaton A { invariant t <= 6.5; on tick when t >= 1 do t := 0; }
        check least(T in 0..20: tick leadsto tick within T);";
    let read = |constants: &[(String, String)]| {
        let sources = [Source { name: "test".into(), language: Language::Sure, text: text.into() }];
        let reading = surely_lang::read(Request { sources: &sources, constants, full_index: false });
        reading.model.ok_or(reading.diagnostics)
    };
    let model = sure(text);
    let outcome = Session::new(&model).rereading(&[], read).check(0, &Settings::default(), &Budget::default());
    assert_eq!(outcome.value(), Some(7.0));
}
