//! Whether time can always go on, with the effort that a `.sure` file gets.

use proptest::test_runner::Config;
use surely_checker::Outcome;
use surely_engine::Timelock;
use surely_model::{EngineChoice, Strictness};

use crate::generate::Dice;
use crate::{outcomes, read, settings};

fn scrutinized(network: &str) -> Option<Outcome> {
    let mut model = read(&format!("{network}\nA[] true"));
    model.networks[0].strictness = Strictness::Strict { global_invariants: Vec::new(), start_intervals: Vec::new() };
    outcomes(&model, &settings(EngineChoice::Polyhedra, true)).remove(0)
}

const TICKING: &str = "chan c; chan unheard; int[0,1] v;
    process Tick
      clock x;
      at A | x <= 1
      A -> A | x == 1 | | x = 0
    process S
      A -> B | | c!
      at B committed
      B -> A | v == 0
    process R
      A -> A | | c?
    system Tick, S, R;";

#[test]
fn a_way_out_may_be_shut_by_other_processes() {
    assert_eq!(scrutinized(TICKING).unwrap().timelock, Some(Timelock::Absent));
    for (old, new, words) in [
        ("chan c;", "urgent chan c;", "this edge on an urgent channel"),
        ("Tick, S, R", "Tick, S < R", "greater priority"),
        ("B -> A | v == 0", "B -> B", "this committed mode"),
        ("| c?", "| c? | v = 1", "the guard is false"),
        ("v == 0", "| unheard!", "no automaton can receive `unheard`"),
    ] {
        let outcome = scrutinized(&TICKING.replace(old, new)).unwrap();
        assert_eq!(outcome.timelock, Some(Timelock::Found), "{new}");
        assert!(format!("{:?}", outcome.error()).contains(words), "{new}: {:?}", outcome.error());
    }
}

#[test]
fn what_is_said_of_time_agrees_with_the_region_graph() {
    let judged = (0..).map(|seed| Dice::new(seed).network()).filter_map(|it| Some((it.has_timelock()?, it.text())));
    let (wanted, mut asked, mut settled) = (Config::default().cases / 16, [0, 0], 0);
    for (has_timelock, text) in judged {
        if asked == [wanted; 2] {
            break;
        }
        if asked[usize::from(has_timelock)] < wanted {
            asked[usize::from(has_timelock)] += 1;
            let said = scrutinized(&text).and_then(|outcome| outcome.timelock).filter(|it| *it != Timelock::Unsettled);
            assert!(said.is_none_or(|said| has_timelock == (said == Timelock::Found)), "{said:?} of\n{text}");
            settled += u32::from(said.is_some());
        }
    }
    assert!(settled > wanted, "{settled}");
}
