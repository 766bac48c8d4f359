//! Models that look symmetric, and are not.

use surely_engine::Finding;
use surely_lang::Language;

use super::{compared, is_reduced};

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
