//! `expect`, and the traces to the ends of a range.

use serde_json::json;

use crate::editor::{Editor, has, strings};
use crate::views::{assert_shows, draw, editor_with};

const RAMP: &str = "model hybrid;
const TOP = 5;
clock x;
automaton Ramp { initial mode up { invariant x <= TOP; when x >= TOP goto rest; } mode rest { flow x' == 0; } }
check sloppy: always x < 4 expect violated;
check height: range(x) /* all */ with { timeout: 50 };
";

fn checked(mut editor: Editor) -> Editor {
    editor.save("m.sure");
    editor.check("height", "value");
    editor.check("sloppy", "holds");
    editor
}

#[test]
fn an_expected_violation_is_no_error_and_keeps_its_trace() {
    let mut editor = checked(editor_with(&[("m.sure", RAMP)]));
    assert_eq!(editor.hints("m.sure"), ["violated after a delay, as expected", "[0, 5]"]);
    editor.settle("m.sure");
    assert!(editor.errors("m.sure").is_empty());
    assert_eq!(editor.lenses("m.sure"), ["Run", "Show trace", "Run", "Show trace"]);
    assert_shows(&draw(&mut editor, "trace", "m.sure", json!({}), ""), "sloppy violated after a delay, as expected");
    let titles = strings(&editor.ask_at("codeAction", "m.sure", "check ^sloppy"), "title");
    assert!(!titles.iter().any(|title| title.contains("mend") || title.contains("expect")), "{titles:?}");
}

#[test]
fn an_action_writes_the_expectation_and_another_updates_it() {
    let mut editor = checked(Editor::with(&[("m.sure", RAMP)]));
    editor.act("m.sure", "check ^height", "Add `expect [0, 5]`");
    assert!(editor.text("m.sure").contains("range(x) expect [0, 5] /* all */ with {"));
    editor.replace("m.sure", "TOP = 5", "TOP = 6");
    editor.save("m.sure");
    assert_eq!(editor.check("height", "violated")["expected"], false);
    assert_eq!(editor.diagnostic("m.sure", "unexpected")["message"], "[0, 6], but [0, 5] was expected");
    editor.act("m.sure", "check ^height", "Change to `expect [0, 6]`");
    editor.save("m.sure");
    assert_eq!(editor.check("height", "holds")["expected"], true);
}

#[test]
fn each_end_of_a_range_opens_in_the_trace_view_and_the_simulator() {
    let mut editor = checked(editor_with(&[("m.sure", RAMP)]));
    assert_shows(&draw(&mut editor, "trace", "m.sure", json!({ "check": "height" }), ""), "attains the high end, 5.");
    let low = json!({ "check": "height", "end": "low", "step": "0" });
    let drawn = draw(&mut editor, "trace", "m.sure", low, "simulate");
    assert_shows(&drawn, "attains the low end, 0.");
    assert_eq!(drawn["open"]["fields"], json!({ "check": "height", "end": "low", "from": "0" }));
}

/// The nearest value that mends `low` is 3, with which `sloppy` would hold.
#[test]
fn a_mend_tells_of_the_expectation_that_it_breaks() {
    let mut editor = checked(Editor::with(&[("m.sure", &format!("{RAMP}check low: range(x) <= 3;"))]));
    editor.check("low", "violated");
    editor.act("m.sure", "check ^low", "values of `TOP` that mend `low`");
    let question = editor.wire.next_sent("window/showMessageRequest");
    assert!(has(&question["message"], "`TOP = 3` breaks `sloppy`"), "{question}");
}
