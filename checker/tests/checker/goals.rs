//! `synthesize reachable`.

use proptest::prelude::*;
use surely_checker::{Session, Verdict};
use surely_engine::{Budget, Finding, Settings};

use crate::{first_outcome, seeded, sure};

#[test]
fn values_that_get_stuck_on_the_way_are_outside_and_those_after_it_inside() {
    let job = "model hybrid; param budget in [0, 10]; clock now;
        automaton Job { initial mode run { invariant now <= budget; when now >= 5 goto done; } mode done { invariant now <= 7; when now > 9 goto run; } }";
    let found = first_outcome(&sure(&format!("{job} check c: synthesize reachable Job in done;")));
    assert_eq!(found.summary(), "budget >= 5 and budget <= 10");
    assert_eq!(found.region().unwrap().violating.to_string(), "budget >= 0 and budget < 5");
    assert_eq!(found.notes, ["With some of the values that do not reach it, time stops."]);
}

#[test]
fn a_value_with_no_start_is_in_neither_part() {
    let text = "model hybrid; param p in [0, 10]; clock x; automaton A { invariant p >= 2; invariant x <= 5; }
        check c: synthesize reachable x >= p;";
    let found = first_outcome(&sure(text));
    let region = found.region().unwrap();
    assert_eq!([region.safe.to_string(), region.violating.to_string()], ["p >= 2 and p <= 5", "p > 5 and p <= 10"]);
    assert!(found.notes.iter().any(|note| note.ends_with("neither reachable nor unreachable.")), "{:?}", found.notes);
}

#[test]
fn a_search_that_is_stopped_gives_what_it_has_proved() {
    let model = sure(
        "model hybrid; param step in [-1, 1]; real x = 0; automaton A { flow x' == 0; do x := x + step; }
         check c: synthesize reachable x > 10 expect step > 0;",
    );
    let budget = Budget::default();
    let found = std::thread::scope(|scope| {
        scope.spawn(|| {
            while budget.progress().is_none_or(|progress| !progress.message.contains("reachable")) {
                std::thread::yield_now();
            }
            budget.stop(surely_engine::Stop::Time);
        });
        Session::new(&model).check(0, &Settings::default(), &budget)
    });
    let Finding::Region(region) = &found.finding else { panic!("{found:?}") };
    let reached = region.safe.spans("step").unwrap();
    assert!(matches!(reached[..], [(low, 1.0)] if low > 0.0), "{reached:?}");
    assert_eq!(found.standing(), Verdict::Unknown);
    assert!(
        found.summary().starts_with("unknown: the search was stopped; reachable where step >"),
        "{}",
        found.summary()
    );
}

proptest! {
    #![proptest_config(seeded(0xEA, 16))]

    /// Each half is in the region just if the plain check holds with it as a constant.
    #[test]
    fn the_region_agrees_with_plain_checks(numbers in prop::array::uniform4(0..5), signs in prop::array::uniform3(0..4usize)) {
        let ([a, b, c, d], [first, second, third]) = (numbers, signs.map(|sign| ["<", "<=", ">", ">="][sign]));
        let automaton = format!(
            "clock x, y; automaton A {{
               initial mode one {{ when x {first} p and x {second} {a} do y := 0 goto two; when x == {d} and p == {c} goto three; }}
               mode two {{ when y >= {b} and x {third} p + {c} goto three; }}
               mode three {{}} }}"
        );
        let found = first_outcome(&sure(&format!("model hybrid; param p in [0, 5]; {automaton} check c: synthesize reachable A in three;")));
        let region = found.exact().unwrap();
        for halves in 0..=10 {
            let holds = |property: &str| {
                let text = format!("model hybrid; param p in [{halves} / 2, {halves} / 2]; {automaton} check c: {property};");
                first_outcome(&sure(&text)).truth().unwrap()
            };
            prop_assert_eq!(holds("reachable A in three"), holds(&format!("always {region}")), "{}/2 in {}", halves, region);
        }
    }
}
