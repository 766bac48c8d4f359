//! The code action that finds the values of a constant that mend a violated check.

use crate::editor::{Editor, has};
use crate::{COIN, COIN_PROPERTIES, GATE, slow_gate};

/// Asks for the values at a place, takes the first offer, and sees the check hold.
#[track_caller]
fn mend(files: &[(&str, &str)], check: &str, (place, constant): (&str, &str), told: &str, mended: &str) {
    let (mut editor, model) = (Editor::with(files), files[0].0);
    editor.save(model);
    editor.check(check, "violated");
    editor.act(model, place, &format!("values of `{constant}` that mend `{check}`"));
    let question = editor.wire.next_sent("window/showMessageRequest");
    assert!(has(&question["message"], told), "{question}");
    let edit = editor.wire.next_sent("workspace/applyEdit")["edit"].clone();
    assert_eq!(editor.action(model, place, "which mends")["edit"], edit);
    editor.apply_workspace_edit(&edit);
    assert!(editor.text(model).contains(mended), "{edit}");
    editor.save(model);
    editor.check(check, "holds");
}

#[test]
fn a_constant_that_can_be_a_parameter_gets_all_its_safe_values() {
    let files = [("gate.sure", &*slow_gate())];
    mend(&files, "safe", ("const ^LOWERING", "LOWERING"), "LOWERING < 5", "LOWERING = 4;");
    mend(&files, "safe", ("check ^safe", "APPROACH"), "APPROACH > 6", "APPROACH = 7;");
}

#[test]
fn a_rate_gets_a_value_by_trial() {
    let text = "model hybrid; const SPEED = 2.5;
        automaton Car { clock t; real x = 0; flow x' == SPEED; invariant t <= 4; }
        check stops: always Car.x < 7;";
    mend(&[("car.sure", text)], "stops", ("const ^SPEED", "SPEED"), "by trial", "SPEED = 1.7;");
}

/// Heads come with probability 1 - 0.9^TRIES, or 1 - (1 - HEADS)^3, which is to be 0.8 or more.
#[test]
fn a_constant_of_a_prism_model_mends_a_property_in_its_companion() {
    let model = COIN.replace("HEADS = 0.5", "HEADS = 0.1").replace("[0..5]", "[0..30]").replace("= 5 ->", "= 30 ->");
    let files = [("coin.prism", &*model), ("coin.props", COIN_PROPERTIES)];
    mend(&files, "likely", ("int ^TRIES", "TRIES"), "by trial", "TRIES = 16;");
    mend(&files, "likely", ("double ^HEADS", "HEADS"), "by trial", "HEADS = 0.5;");
}

#[test]
fn a_constant_that_cannot_help_is_said_to_be_so() {
    let text = slow_gate().replace("t <= 10", "t <= 10 + END") + "const END = 10;";
    let mut editor = Editor::with(&[("gate.sure", &text)]);
    editor.save("gate.sure");
    editor.check("safe", "violated");
    editor.act("gate.sure", "const ^END", "values of `END`");
    assert_eq!(editor.wire.next_sent("window/showMessage")["message"], "No value of `END` in [0, 100] mends `safe`.");
}

#[test]
fn a_client_that_refuses_questions_is_told_the_result() {
    let mut editor = Editor::with(&[("gate.sure", &slow_gate())]);
    editor.wire.refused.push("window/showMessageRequest");
    editor.save("gate.sure");
    editor.check("safe", "violated");
    editor.act("gate.sure", "const ^LOWERING", "values of `LOWERING`");
    assert!(has(&editor.wire.next_sent("window/showMessage")["message"], "code action"));
    editor.act("gate.sure", "const ^LOWERING", "Set `LOWERING` to 4");
    assert_eq!(editor.text("gate.sure"), GATE);
}
