//! Which engine answers, when the user names none.

use surely_model::EngineChoice::{Auto, Zones};

use crate::{expect, outcomes, settings};

fn engines(text: &str) -> Vec<String> {
    expect(Auto, text).iter().map(|outcome| outcome.engine.as_deref().unwrap().to_string()).collect()
}

#[test]
fn what_zones_cannot_say_goes_to_polyhedra() {
    let text = "model hybrid; clock x, y;
        automaton A { invariant x <= 2; when x >= 1 do x := 0, y := 1; }
        check always y <= 3; // true
        check always x + y <= 5; // true
        check range(y - x); // [0, 1]
        check range(y - x) <= 1; // true";
    assert_eq!(engines(text), ["zones", "polyhedra", "polyhedra", "zones"]);
    let found = expect(Auto, text);
    assert!(found.iter().all(|outcome| outcome.notes.is_empty()), "{:?}", found[1].notes);
    assert_eq!(found[3].range().unwrap().to_string(), "[0, 1]");
}

/// While `x` pauses, `y` and `z` gain the same, which no zone can say of three clocks that start apart.
const PAUSED: &str = "model hybrid; clock x, y, z;
    automaton A {
      initial mode first { invariant x <= 2; when true do y := 0 goto second; }
      mode second { invariant z <= 4; flow x' == 0; when z == 4 goto third; }
      urgent mode third { when x <= 1 and y <= 2 goto wrong; when x >= 1 and y <= 3 goto right; when true goto rest; }
      mode wrong {} mode right {} mode rest {}
    }";

#[test]
fn a_paused_clock_proves_and_never_refutes() {
    let text = format!(
        "{PAUSED}
        check never A in third and x > 2; // true
        check never A in right; // false
        check never A in wrong; // true"
    );
    assert_eq!(engines(&text), ["zones", "zones", "polyhedra"]);
    assert!(outcomes(&text, &settings(Zones, &[]))[2].summary().contains("no run follows"));
}

#[test]
fn an_answer_of_the_zones_is_scrutinized() {
    let stuck = "model hybrid; clock x; automaton A { invariant x <= 2; when x > 3 do x := 0; }
        check always x <= 2; // time-stops";
    assert!(expect(Auto, stuck)[0].trace.is_some());
    let text = "model hybrid; clock x, now;
        automaton A { invariant x <= 2 and now <= 9; initial mode a { when x == 2 do x := 0; when x > 2 goto b; } mode b {} }
        check always x < 2.5; // true
        check always A in b implies x > 7; // true";
    let found = expect(Auto, text);
    assert_eq!(found[0].summary(), "holds, by 0.5, up to time 9");
    assert_eq!(found[1].warnings.iter().filter(|warning| warning.code == "vacuous").count(), 1);
}

#[test]
fn an_error_has_the_same_words_in_both_engines() {
    let text = "model hybrid; clock x; var n: 0..2 = 0;
        automaton A { invariant x <= 2; when x >= 1 do x := 0, n := n + 1; }
        check always x <= 2; // out-of-range";
    let [own, other] = [Zones, surely_model::EngineChoice::Polyhedra].map(|engine| expect(engine, text).remove(0));
    assert_eq!(own.error().unwrap().message, other.error().unwrap().message);
}

/// No two of the timers are alike, and each order of them is a zone.
#[test]
fn polyhedra_take_turns_where_zones_are_many() {
    let text = "model hybrid;
        automaton Timer[i in 1..12] { clock x; invariant x <= 20 + i; when x >= 3 + i do x := 0; }
        check always Timer[1].x <= 21; // true";
    assert_eq!(engines(text), ["polyhedra"]);
}

/// By the recurrence for response times, the third task ends within 3 + 2 * 1 + 2 = 7.
#[test]
fn an_end_that_a_run_attains_stands_under_paused_clocks() {
    let text = "model hybrid; const T = [5, 10, 20], C = [1, 2, 3];
        automaton Task[i in 0..2] {
          clock age; real work = 0; var ready: bool = true;
          flow work' == (if ready and forall(j in 0..2 where j < i: not Task[j].ready) then 1 else 0);
          invariant work <= C[i] and age <= T[i];
          when ready and work == C[i] do ready := false, work := 0;
          when not ready and age == T[i] do ready := true, age := 0;
        }
        check range(Task[2].age when Task[2].ready); // [0, 7]";
    assert_eq!(engines(text), ["zones"]);
}

#[test]
fn a_timelock_is_found_far_from_the_start() {
    expect(
        Auto,
        "model hybrid; const N = 3000; clock x; var n: 0..N = 0;
        automaton A {
          initial mode a { invariant x <= 2; when x >= 1 and n < N do x := 0, n := n + 1; when n == N and x <= 1 goto b; }
          mode b {}
        }
        check never A in a and x > 5; // time-stops",
    );
}

#[test]
fn a_margin_is_not_that_of_an_earlier_check() {
    let text = "model hybrid; clock x, y; automaton A { initial mode a { invariant x <= 4; } }
        check never x + y > 1000; // time-stops
        check never x > 6 with { allow_timelock: true }; // true";
    assert_eq!(expect(Auto, text)[1].summary(), "holds, by 2, though time stops");
}

#[test]
fn invariants_of_many_pieces_go_to_polyhedra() {
    let text = "model hybrid;
        automaton A[i in 1..6] { clock x, y; invariant x <= 1 or y <= 2; when true do x := 0; }
        check never A[1].x > 1 and A[1].y > 2 with { allow_timelock: true }; // true";
    assert_eq!(engines(text), ["polyhedra"]);
}
