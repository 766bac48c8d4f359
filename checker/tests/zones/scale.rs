//! What only shows on many processes: walks, symmetry and threads.

use surely_engine::Settings;
use surely_model::EngineChoice::Zones;

use crate::{brief, outcomes, settings};

fn fischer(count: usize, wait: &str, check: &str) -> String {
    format!(
        "model hybrid; const N = {count}; var lock: 0..N = 0;
        automaton P[i in 1..N] {{
          clock x;
          initial mode idle {{ when lock == 0 do x := 0 goto asking; }}
          mode asking {{ invariant x <= 2; when true do x := 0, lock := i goto waiting; }}
          mode waiting {{ when lock == 0 do x := 0 goto asking; when x {wait} 2 and lock == i goto inside; }}
          mode inside {{ when true do lock := 0 goto idle; }}
        }}
        check {check} with {{ allow_timelock: true }};"
    )
}

const EXCLUSION: &str = "never count(i in 1..N: P[i] in inside) >= 2";

#[test]
fn a_walk_finds_a_deep_state_among_many_processes() {
    let text = fischer(40, ">", "reachable P[7] in inside and forall(i in 1..N: i == 7 or P[i] in waiting)");
    let found = outcomes(&text, &settings(Zones, &[("symmetry", false)])).remove(0);
    assert_eq!(brief(&found), "true");
    assert!(found.trace.unwrap().steps.len() > 80 && found.stats["walks"] > 0);
}

#[test]
fn symmetry_keeps_one_of_all_twins() {
    let states = |is_on| {
        outcomes(&fischer(5, ">", EXCLUSION), &settings(Zones, &[("symmetry", is_on)])).remove(0).stats["states"]
    };
    assert!(10 * states(true) < states(false));
    let broken =
        outcomes(&fischer(9, ">=", EXCLUSION), &settings(Zones, &[("symmetry", true), ("walks", false)])).remove(0);
    assert_eq!((brief(&broken).as_str(), broken.stats["swaps"]), ("false", 8));
}

/// The zones that no other simulates are the same in any order of the search. TChecker stores as many.
#[test]
fn several_threads_keep_the_same_zones() {
    for threads in [1, 3] {
        let settings = Settings { threads: Some(threads), ..settings(Zones, &[("symmetry", false), ("walks", false)]) };
        let found = outcomes(&fischer(8, ">", EXCLUSION), &settings).remove(0);
        assert_eq!((brief(&found).as_str(), found.stats["states"]), ("true", 25_080));
    }
}
