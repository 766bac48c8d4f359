//! A quick fix gives the text that was meant, and that text has no error.

use crate::{errors, read};

#[track_caller]
fn mends(before: &str, title: &str, after: &str) {
    let diagnostics = read(before).diagnostics;
    let fix = diagnostics.iter().flat_map(|diagnostic| &diagnostic.fixes).find(|fix| fix.title.contains(title));
    let mut text = before.to_owned();
    for (span, replacement) in fix.unwrap_or_else(|| panic!("{diagnostics:#?}")).edits.iter().rev() {
        text.replace_range(span.range(), replacement);
    }
    assert_eq!(text, after);
    assert_eq!(errors(&read(&text)), Vec::<&surely_model::Diagnostic>::new());
}

/// The same, for one part of a text.
#[track_caller]
fn mends_part(text: &str, before: &str, title: &str, after: &str) {
    mends(&text.replace('@', before), title, &text.replace('@', after));
}

#[test]
fn misspelt_names() {
    let text = "model dtmc; const LIMIT = 1; automaton A { var x: 0..1 = 0; initial mode idle {} } check never @;";
    mends_part(text, "limit > 0", "`LIMIT`", "LIMIT > 0");
    mends_part(text, "A in idel", "`idle`", "A in idle");
    mends_part(text, "x > 0", "`A.x`", "A.x > 0");
    mends_part(text, "idle", "`A in idle`", "A in idle");
    mends_part(text, "A == idle", "`in`", "A in idle");
    mends_part(text, "A.idle", "`A in idle`", "A in idle");
    mends_part(text, "A.LIMIT > 0", "`LIMIT`", "LIMIT > 0");
    mends_part(text, "A.x", "Compare", "A.x != 0");
    mends_part(text, "(A in idle) + 1 > 0", "1 or 0", "(if (A in idle) then 1 else 0) + 1 > 0");
}

#[test]
fn missing_declarations() {
    let text = "model hybrid;@\ncheck never k > 0;";
    mends_part(text, "", "const", "\nconst k = 0;");
    mends_part(text, "", "var", "\nvar k: 0..1 = 0;");
    mends_part(text, "", "real", "\nreal k = 0;");
    mends_part("model dtmc;@\r\nautomaton A { on go skip; }", "", "action", "\r\naction go;");
    mends_part("model dtmc; automaton A {\n  initial mode a { goto b; }@\n}", "", "Add", "\n  mode b {}");
    mends_part("model dtmc; automaton A {\n  goto b;@\n}", "", "Add", "\n  initial mode b {}");
    mends_part("@const N = 1;", "", "mdp", "model mdp;\n\n");
    mends_part("model dtmc; automaton A { @mode a {} }", "", "initial", "initial ");
}

#[test]
fn operators_of_other_languages() {
    let text = "model dtmc; var b: bool = true; check never @;";
    mends_part(text, "b&&b", "`and`", "b and b");
    mends_part(text, "b || b", "`or`", "b or b");
    mends_part(text, "(!b)", "`not`", "(not b)");
    mends_part(text, "b&(b)", "`and`", "b and (b)");
    mends_part(text, "b = b", "`==`", "b == b");
    mends_part(text, "b <> b", "`!=`", "b != b");
    mends_part(text, "b ∨ b", "`or`", "b or b");
}

#[test]
fn missing_signs() {
    mends_part("model dtmc; const N = 1@\nconst M = N;", "", "`;`", ";");
    mends_part("model dtmc; const N = (1 + 2@;", "", "`)`", ")");
    mends_part("model dtmc; automaton A { skip;@", "", "`}`", " }");
}

#[test]
fn what_the_kind_of_model_needs() {
    mends_part("model mdp; check @probability(next true);", "", "`min`", "min ");
    mends_part("model ctmc; automaton A { when true@ skip; }", "", "rate", " rate 1");
    mends_part("model dtmc; action go; automaton A { @ go skip; }", "emit", "`on`", "on");
}

#[test]
fn warnings() {
    let text = "model hybrid; automaton A { real x = 0; initial mode a { flow x' == 1; } mode b {@} }";
    mends_part(text, "", "flow", " flow x' == 0; ");
    mends_part(text, "\n    goto a;\n", "flow", "\n    flow x' == 0;\n    goto a;\n");
    mends_part("model dtmc; @", "const N = 1;", "Remove", "");
}
