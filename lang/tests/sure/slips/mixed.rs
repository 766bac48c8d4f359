//! Slips among other slips, among other mistakes, and in text that is right.

use proptest::prelude::*;

use super::{Frame, applied, meaning};
use crate::{read, seeded};

fn in_mode(statements: &str) -> String {
    Frame::of("mdp", "MODE").text().replace('@', statements)
}

#[test]
fn what_only_looks_like_a_slip_is_right() {
    for statements in
        ["when 0 <= x <= 5 goto off;", "when x<-1 skip;", "do x := x--1;", "when b skip; goto off;", "/* C */ on go;;"]
    {
        assert!(meaning(&in_mode(statements)).is_ok(), "{statements}");
    }
    let names = "model dtmc; const F = 1, P = 2, init = 3; var guard: bool = true, sync: 0..1 = 0;
        automaton module { when guard do sync := F; } check A: never P > init;";
    assert_eq!(read(names).diagnostics, []);
}

#[test]
fn the_fix_reads_as_if_it_were_typed() {
    for (slip, meant) in [
        ("when x => 5 goto off;", "when x >= 5 goto off;"),
        ("when x>1->off;", "when x>1 goto off;"),
        ("do x++; // count", "do x := x + 1; // count"),
        ("[go] x=1 & !b -> (x'=2) & (b'=true);", "on go when x == 1 and not b do x := 2, b := true;"),
        (
            "[] b -> 0.5 : (x'=1) // heads\r\n + 0.5 : true;",
            "when b choose { 0.5 : do x := 1; // heads\r\n 0.5 : skip; }",
        ),
        ("do x := b ? 1 : y**2;", "do x := if b then 1 else pow(y, 2);"),
    ] {
        let text = in_mode(slip);
        assert_eq!(applied(&text, &read(&text).diagnostics[0].fixes[0]), in_mode(meant));
    }
}

#[test]
fn each_of_several_slips_has_its_own_error_and_fix() {
    let mut text = in_mode("when x => 5 && y = 2 goto off;\n[] b -> (x'=1);\ndo y++\nwhen c -> off;");
    for left in (1..=6).rev() {
        let diagnostics = read(&text).diagnostics;
        assert_eq!(diagnostics.len(), left, "{text}\n{diagnostics:#?}");
        text = applied(&text, &diagnostics[0].fixes[0]);
    }
    let meant = in_mode("when x >= 5 and y == 2 goto off; when b do x := 1; do y := y + 1; when c goto off;");
    assert_eq!(meaning(&text).expect("all is mended"), meaning(&meant).expect("it is right"));
}

#[test]
fn no_fix_drops_a_comment() {
    let diagnostics = read(&in_mode("goto off /* at last */ when b;")).diagnostics;
    assert_eq!(diagnostics.iter().map(|error| error.fixes.len()).collect::<Vec<_>>(), [0]);
}

crate::cases! {
    the_next_mistake_is_still_found: "model mdp; var x: 0..1 = 0; automaton A { initial mode a {
        when x > 0 «->» a; //~ syntax: `goto`
        when «y» > 0 goto a; //~ unknown-name: `y`
        } }";
    beside_another_mistake_it_is_a_hint: "model mdp; var x: 0..1 = 0; automaton A {
        do x«+»+, := 1; //~ syntax: write `x := x + 1`
        }";
}

const WORDS: &str = "x b a off idle go Pump F U A E P R int bool const var module endmodule rewards init guard sync assign if else \
    when do goto for in range forall check mode def #define 1 ; ; , : := = => -> <> ! ? & && ' \" ( ) [ ] { } + - * ^ % .. . <= é → \n";

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn any_foreign_words(
        words in prop::collection::vec(prop::sample::select(WORDS.split(' ').collect::<Vec<_>>()), 1..9),
        start in prop::sample::select(vec!["", "when b ", "do x ", "do x := x ", "[] b -> ", "var k ", "check ", "for ", "P=? [ "]),
        place in prop::sample::select(vec!["TOP", "OWN", "MODE", "MODE choose { 1: @ }", "LAST"]),
    ) {
        crate::robustness::survives(&Frame::of("mdp", place).text().replace('@', &format!("{start}{}", words.join(" "))));
    }
}
