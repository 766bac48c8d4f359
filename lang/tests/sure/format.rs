use proptest::prelude::*;
use surely_lang::{Language, TokenClass, format, tokens};

use crate::{examples, model_of, seeded, without_spans};

#[track_caller]
fn lays_out(before: &str, after: &str) {
    assert_eq!(format(before).as_deref(), Ok(after));
    assert_eq!(format(after).as_deref(), Ok(after));
}

#[test]
fn the_examples_are_left_as_they_are() {
    examples().iter().for_each(|(_, text)| lays_out(text, text));
}

#[test]
fn spaces() {
    lays_out("model   hybrid ;const T=[ 1,-2 ,3/4,1/ 2];", "model hybrid;\nconst T = [1, -2, 3/4, 1 / 2];\n");
    lays_out("var s [i in 0 .. N-1] :{ a,b }=a;", "var s[i in 0..N - 1]: {a, b} = a;\n");
    lays_out("flow(A [ 1 ] . x ’)≤- f (2)− -1;", "flow (A[1].x') <= -f(2) - -1;\n");
    lays_out("rate rate - 1 skip; flow -x' in[0,1];", "rate rate - 1 skip;\nflow -x' in [0, 1];\n");
    lays_out(
        "check c:max probability ((next (a))or(b))with{seed:1};",
        "check c: max probability((next (a)) or (b)) with { seed: 1 };\n",
    );
}

#[test]
fn blocks() {
    lays_out(
        "automaton A\n{mode a{skip;}mode b{\n\n}\n\n\n\tmode c {\n\n skip;skip;\n\n}}",
        "automaton A {\n  mode a { skip; }\n  mode b {}\n\n  mode c {\n    skip;\n    skip;\n  }\n}\n",
    );
    let edge = format!("when {} skip;", "x".repeat(60));
    lays_out(&format!("mode a {{ {edge} {edge} }}"), &format!("mode a {{\n  {edge}\n  {edge}\n}}\n"));
}

#[test]
fn lines_that_go_on() {
    lays_out(
        "mode a {\nwhen a\nand f(\nb,\nc\n)\ngoto a\n;\n}",
        "mode a {\n  when a\n    and f(\n      b,\n      c\n    )\n    goto a;\n}\n",
    );
    lays_out("check c: never a with {\nseed: 1,\n};", "check c: never a with {\n  seed: 1,\n};\n");
}

#[test]
fn comments() {
    lays_out(
        "\n\n  // a  \nmode a {// b\n/// c\n/* d */skip;   // e\n\n// f\n}\nconst N=/* g */1// h\n;/* i\n j */",
        "// a\nmode a { // b\n  /// c\n  /* d */ skip;   // e\n\n  // f\n}\nconst N = /* g */ 1 // h\n  ; /* i\n j */\n",
    );
}

#[test]
fn line_endings_are_kept() {
    lays_out("mode a { // b\r\nskip; }", "mode a { // b\r\n  skip;\r\n}\r\n");
    lays_out(" \n", "");
}

#[test]
fn a_syntax_error_stops_it() {
    assert_eq!(format("const N = ;").map_err(|errors| errors.len()), Err(1));
}

fn comments_of(text: &str) -> Vec<&str> {
    let comments = tokens(Language::Sure, text).into_iter().filter(|token| token.class == TokenClass::Comment);
    comments.map(|comment| text[comment.range].trim_end()).collect()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_layout_keeps_its_meaning_and_its_comments_and_settles(
        (_, text) in prop::sample::select(examples()),
        gaps in prop::collection::vec(0..24_usize, 1..60),
    ) {
        const GAPS: [&str; 9] = ["\n", "\n\n\n", "\t  ", "\r\n", "/* a */", " // b\n", "\n/// c\n", "\n/* d\n e */", " "];
        let pieces = tokens(Language::Sure, &text).into_iter().filter(|token| token.class != TokenClass::Comment);
        let pieces = pieces.zip(gaps.iter().cycle()).flat_map(|(token, gap)| [&text[token.range], " ", GAPS[*gap.min(&8)]]);
        let scattered: String = pieces.collect();
        let formatted = format(&scattered).map_err(|errors| TestCaseError::fail(format!("{errors:?}")))?;
        prop_assert_eq!(without_spans(&model_of(&formatted)), without_spans(&model_of(&text)));
        prop_assert_eq!(comments_of(&formatted), comments_of(&scattered));
        prop_assert_eq!(format(&formatted), Ok(formatted));
    }
}
