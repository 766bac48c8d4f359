//! A quotient has just as many states as there are orbits, which are counted here by hand.

use surely_engine::Budget;
use surely_lang::Language;

use super::{compared, is_reduced};
use crate::{assert_encloses, read, solve, without};

#[track_caller]
fn assert_orbits(text: &str, states: u64, orbits: u64) {
    let (reduced, plain) = compared(Language::Sure, text).remove(0);
    assert_eq!((plain.stats["states"], reduced.stats["states"]), (states, orbits));
}

fn counters(members: usize, declarations: &str) -> String {
    format!(
        "model ctmc; automaton S[i in 1..{members}] {{
           var n: 0..2 = 0; {declarations}
           when n < 2 rate 1 do n := n + 1; when n > 0 rate 2 do n := n - 1;
         }}
         check mean: longrun(sum(i in 1..{members}: S[i].n) > 2);"
    )
}

#[test]
fn a_family_leaves_the_multisets_of_its_members() {
    for members in 2..=6 {
        assert_orbits(
            &counters(members, ""),
            3_u64.pow(members as u32),
            (members as u64 + 1) * (members as u64 + 2) / 2,
        );
    }
    for members in [7, 8, 9, 40] {
        let model = read(Language::Sure, &counters(members, ""));
        let answer = solve(&model, &super::demanding(&["symmetry"]), &Budget::default()).remove(0).unwrap();
        assert_eq!(answer.stats["states"] as usize, (members + 1) * (members + 2) / 2);
    }
}

#[test]
fn a_member_may_be_longer_than_a_word() {
    let wide = "var a: 0..1000000000000 = 0; var b: 0..1000000000000 = 0;
                rate 1 do a := 1000000000000 - a; rate 3 do b := 1000000000000 - b;";
    assert_orbits(&counters(2, wide), 144, 78);
}

#[test]
fn a_member_that_the_check_names_stays_apart() {
    assert_orbits(&counters(4, "").replace("> 2);", "> 2 and S[2].n == 1);"), 81, 3 * 10);
}

#[test]
fn elements_of_arrays_and_actions_go_with_their_member() {
    let text = "model mdp; action fix[1..3]; var worn[i in 1..3]: bool = false;
        automaton Machine[i in 1..3] {
          initial mode up { choose { 1/3: do worn[i] := true; 2/3: goto down; } on fix[i] do worn[i] := false; }
          mode down { on fix[i] goto up; }
        }
        automaton Crew { var is_tired: bool = false; for i in 1..3 { on fix[i] do is_tired := not is_tired; } }
        reward cost { for i in 1..3 { on fix[i]: 2; when worn[i]: 1; } }
        check most: max longrun(cost);";
    assert_orbits(text, 2 * 64, 2 * 20);
}

#[test]
fn like_groups_of_like_members_are_sorted_within_and_then_as_wholes() {
    let text = "model ctmc; var is_down[g in 1..3, i in 1..3]: bool = false;
        automaton Plant {
          for g in 1..3 { for i in 1..3 {
            when not is_down[g, i] rate 1 + count(j in 1..3: is_down[g, j]) do is_down[g, i] := true;
            when is_down[g, i] rate 5 do is_down[g, i] := false;
          } }
        }
        check lost: longrun(exists(g in 1..3: forall(i in 1..3: is_down[g, i])));";
    assert_orbits(text, 512, 20);
}

fn ring(rate: &str, padding: &str) -> String {
    format!(
        "model ctmc; const N = 6;
         automaton Bead[i in 0..N - 1] {{
           var is_lit: bool = i == 1; {padding}
           rate {rate} do is_lit := not is_lit;
         }}
         def lit(i) = count(j in 0..N - 1 where j == i or j == i + N or j == i - N: Bead[j].is_lit);
         check dark: longrun(count(i in 0..N - 1: Bead[i].is_lit) < 2);"
    )
}

#[test]
fn a_ring_leaves_its_necklaces_and_with_mirror_images_its_bracelets() {
    for padding in ["", "var wide: 0..100000000 = 7; when wide == 0 rate 1 do wide := 1;"] {
        assert_orbits(&ring("1 + lit(i + 1)", padding), 64, 14);
        assert_orbits(&ring("1 + lit(i + 1) + lit(i - 1)", padding), 64, 13);
    }
}

#[test]
fn a_variable_that_holds_the_number_of_a_member_is_renamed_with_it() {
    let text = "model dtmc; var turn: 1..4 = 2; var is_busy[i in 1..4]: bool = false;
        automaton Server {
          initial mode picking { do turn := uniform in 1..4 goto serving; }
          mode serving { do is_busy[turn] := not is_busy[turn] goto picking; }
        }
        check full: longrun(forall(i in 1..4: is_busy[i]));
        check met: never forall(i in 1..4: is_busy[i]);";
    assert_orbits(text, 2 * 4 * 16, 2 * 2 * 4);
    let ring = "model ctmc; var token: 0..4 = 0;
        automaton Node[i in 0..4] {
          var is_ready: bool = false;
          rate 1 do is_ready := not is_ready;
          when token == i and is_ready rate 3 do token := if i == 4 then 0 else i + 1;
        }
        check idle: longrun(forall(i in 0..4: not Node[i].is_ready));";
    assert_orbits(ring, 5 * 32, 32);
}

#[test]
fn a_turn_that_goes_round_by_arithmetic_is_renamed_too() {
    for next in ["mod(turn + 1, 5)", "if turn < 4 then turn + 1 else 0"] {
        let text = format!(
            "model dtmc; var turn: 0..4 = 0; var is_on[i in 0..4]: bool = false;
             automaton A {{ choose {{ 1/3: do is_on[turn] := not is_on[turn]; 2/3: do turn := {next}; }} }}
             check all: longrun(forall(i in 0..4: is_on[i]));"
        );
        assert_orbits(&text, 5 * 32, 32);
    }
}

#[test]
fn a_queue_of_members_is_renamed_with_them() {
    let text = "model ctmc; const N = 4; var queue[k in 1..N]: 0..N = 0; var length: 0..N = 0; var last: 0..N = 0;
        automaton Machine[i in 1..N] {
          initial mode up { rate 1 do queue[length + 1] := i, length := length + 1 goto down; }
          mode down {
            when queue[1] == i rate if last == queue[1] then 5 else 3
              do queue[1] := queue[2], queue[2] := queue[3], queue[3] := queue[4], queue[4] := 0, length := length - 1,
                 last := queue[1]
              goto up;
          }
        }
        check full: longrun(length == N);
        check met: never length == N;";
    // An orbit is a length with the place of the last machine: there is none, it is in the queue, or it is outside.
    assert_orbits(text, 65 * 5, 5 + (1 + 2 + 3 + 4 + 4));
}

#[test]
fn the_modes_of_like_servers_are_renamed_with_the_clients_that_they_stand_for() {
    let text = "model ctmc; var asks[s in 1..2, c in 1..2]: bool = false;
        automaton Server[s in 1..2] {
          initial mode idle { when asks[s, 1] rate 2 goto first; when asks[s, 2] rate 2 goto second; }
          mode first { rate 3 do asks[s, 1] := false goto idle; }
          mode second { rate 3 do asks[s, 2] := false goto idle; }
          for c in 1..2 { when not asks[s, c] rate 1 do asks[s, c] := true; }
        }
        check full: longrun(forall(s in 1..2: asks[s, 1] and asks[s, 2]));
        check met: never forall(s in 1..2: asks[s, 1] and asks[s, 2] and not Server[s] in idle);";
    assert_orbits(text, 8 * 8, 5 * 6 / 2);
}

#[test]
fn like_automata_may_share_a_broadcast_and_be_immediate() {
    let text = "model ma; broadcast action call;
        automaton Caller { rate 1 goto ready; initial mode idle {} mode ready { emit call goto idle; } }
        automaton Worker[i in 1..3] {
          initial mode free { on call choose { 1/2: goto busy; 1/2: skip; } }
          mode busy { rate 2 goto free; }
        }
        check full: max longrun(forall(i in 1..3: Worker[i] in busy));";
    assert_orbits(text, 16, 8);
}

#[test]
fn a_large_family_is_reduced_unasked() {
    let text = "model ctmc; const N = 70;
        automaton Node[i in 1..N] {
          var knows: bool = i == 1;
          when not knows rate count(j in 1..N: Node[j].knows) / (N - 1) do knows := true;
        }
        check mean: expected(time until forall(i in 1..N: Node[i].knows));";
    let answer = solve(&read(Language::Sure, text), &without(&[]), &Budget::default()).remove(0).unwrap();
    assert_encloses(&answer, 2.0 * 69.0 / 70.0 * (1..70).map(|known| 1.0 / f64::from(known)).sum::<f64>());
    assert!(is_reduced(&answer) && answer.stats["states"] == 70, "{:?}", answer.stats);
}
