//! Models that look symmetric, and are not.

use surely_engine::{Budget, Finding};
use surely_lang::Language;

use super::{compared, is_reduced};
use crate::dead_variables::demanding;
use crate::{read, solve};

/// Only `a` and `c` can be exchanged, if anything. They start apart, and one of them changes.
fn pair(command: &str, property: &str) -> String {
    format!(
        "dtmc module m a: [0..1] init 1; b: [0..1]; c: [0..1]; done: bool;
           [] b=0 -> (b'=1); {command}
         endmodule {property}"
    )
}

#[test]
fn the_order_of_a_sum_of_doubles_matters_in_a_guard() {
    let reduces = |guard: &str| {
        let text = pair(&format!("[] {guard} -> (done'=true);"), "P=? [F done];");
        is_reduced(&compared(Language::Prism, &text)[0].0)
    };
    assert!(reduces("a + b + c > 1") && reduces("0.1*a + 0.1*c > 0.4*b"));
    assert!(!reduces("0.1*a + 0.4*b + 0.1*c > 0.5"));
}

#[test]
fn the_order_of_a_sum_of_doubles_does_not_matter_in_a_reward() {
    let text = pair("", "rewards true: 0.1*a + 0.4*b + 0.1*c; endrewards R=? [C<=3];");
    assert!(is_reduced(&compared(Language::Prism, &text)[0].0));
}

#[test]
fn an_error_that_only_one_order_meets_is_found() {
    let failing =
        ["mod(1, c) = 0 | mod(1, a) = 0", "2147483647*a + b + -2147483647*c + 2147483647*c + -2147483647*a > 5"];
    for guard in failing {
        let (reduced, _) =
            compared(Language::Prism, &pair(&format!("[] {guard} -> (done'=true);"), "P=? [F done];")).remove(0);
        assert!(matches!(reduced.finding, Finding::Fault(_)) && !is_reduced(&reduced), "{reduced:?}");
    }
}

#[test]
fn members_with_other_ranges_are_not_alike() {
    let text = "mdp module m a: [0..2]; b: [0..1]; [] a<2 -> (a'=a+1); [] b<2 -> (b'=b+1); endmodule Pmax=? [F a+b=4];";
    let (reduced, _) = compared(Language::Prism, text).remove(0);
    assert!(matches!(reduced.finding, Finding::Fault(_)) && !is_reduced(&reduced), "{reduced:?}");
}

#[test]
fn a_later_check_that_tells_members_apart_gets_a_space_of_its_own() {
    let text = "model ctmc; var last: 1..3 = 1; action fail[1..3];
        automaton S[i in 1..3] {
          initial mode up { on fail[i] rate 1 do last := i goto down; }
          mode down { rate 2 goto up; }
        }
        reward first { on fail[1]: 1; }
        check all: longrun(forall(i in 1..3: S[i] in down));
        check one: longrun(S[1] in down);
        check again: longrun(exists(i in 1..3: S[i] in down));
        check earned: longrun(first);
        check mean: longrun(last);";
    let states: Vec<_> = compared(Language::Sure, text).iter().map(|(reduced, _)| reduced.stats["states"]).collect();
    assert_eq!([states[0], states[1], states[4]], [6, 14, 24]);
}

/// Colour refinement cannot tell a ring of six from two rings of three.
#[test]
fn like_colours_are_not_enough() {
    let next = [1, 2, 3, 4, 5, 0, 7, 8, 6];
    let variables: String = (0..9).map(|at| format!("x{at}: [0..1] init {};", u8::from(at % 6 == 0))).collect();
    let passes = next.iter().enumerate().map(|(at, to)| format!("[] x{at}=1 -> (x{at}'=0) & (x{to}'=1);"));
    let spreads = next.iter().enumerate().map(|(at, to)| format!("[] x{at}=1 -> (x{to}'=1);"));
    let text = format!(
        "ctmc module m {variables} {} endmodule P=? [F<=3 x0+x1+x2+x3+x4+x5+x6+x7+x8>5];",
        passes.chain(spreads).collect::<String>()
    );
    let (reduced, plain) = compared(Language::Prism, &text).remove(0);
    assert!(reduced.stats["states"] < plain.stats["states"]);
}

/// `#` is 0 and then 1. The model has an error in just one of the two.
#[track_caller]
fn assert_one_start_fails(language: Language, text: &str) {
    let fails = |start| matches!(compared(language, &text.replace('#', start))[0].0.finding, Finding::Fault(_));
    assert_ne!(fails("0"), fails("1"));
}

#[test]
fn an_empty_range_hides_the_errors_of_later_ones() {
    let [first, second] = ["x := any in 2..floor(1/a)", "y := any in 2..floor(1/b)"];
    for effect in [format!("do {first}, {second};"), format!("choose {{ 1/2: do {first}; 1/2: do {second}; }}")] {
        assert_one_start_fails(
            Language::Sure,
            &format!(
                "model mdp; var a: 0..1 = #; var b: 0..1 = 1 - #; var x: 0..1 = 0; var y: 0..1 = 0;
             automaton M {{ {effect} }}
             check both: max probability(eventually x + y == 2);"
            ),
        );
    }
}

#[test]
fn a_partner_that_is_ready_hides_the_errors_of_later_ones_from_a_priority() {
    assert_one_start_fails(
        Language::Sure,
        "model mdp; action go; var n[i in 1..2]: 0..1 = if i == 1 then # else 1 - #; var x[i in 1..2]: 0..1 = 0;
         automaton M { priority 1 on go skip; priority 2 skip; skip; }
         automaton P { for i in 1..2 { on go do x[i] := any in 0..floor(1/n[i]); } }
         check both: max probability(eventually x[1] + x[2] == 2);",
    );
}

#[test]
fn a_first_participant_with_a_constant_rate_of_0_hides_the_errors_of_the_others() {
    assert_one_start_fails(
        Language::Prism,
        "ctmc module m a: [0..1] init #; [go] a=0 -> 1-0.7-0.3: true; [go] a=1 -> -1: true; endmodule
         module n b: [0..1] init 1-#; [go] b=0 -> 1-0.7-0.3: true; [go] b=1 -> -1: true; endmodule
         P=? [F a+b=2];",
    );
}

#[test]
fn priorities_keep_no_members_apart_while_they_hide_no_error() {
    for rate in ["n[i]", "2 / (2 - n[i])"] {
        let text = format!(
            "model ctmc; var n[i in 1..3]: 0..2 = 0;
             automaton M[i in 1..3] {{
               priority 1 when n[i] == 1 rate {rate} do n[i] := 0; when n[i] < 2 rate 1 do n[i] := n[i] + 1;
             }}
             check all: longrun(n[1] + n[2] + n[3] == 3);"
        );
        assert!(is_reduced(&compared(Language::Sure, &text)[0].0), "{text}");
    }
}

#[test]
fn cases_within_cases_are_given_up() {
    let text = "model dtmc; const N = 60; var q[k in 1..N]: 1..N = k; var at: 1..N = 1; var to: 1..N = 1;
        automaton M {
          for k in 1..N { when at == k do q[to] := q[at], at := uniform in 1..2, to := uniform in 3..4; }
        }
        check moved: probability(eventually q[1] == 3);";
    let answer = solve(&read(Language::Sure, text), &demanding(&["symmetry"]), &Budget::default()).remove(0).unwrap();
    assert!(answer.estimate.is_some() && !is_reduced(&answer), "{answer:?}");
}
