//! Diagnostics as one types, and their quick fixes.

use serde_json::{Value, json};

use crate::editor::{Editor, has, list};
use crate::{COIN_PROPERTIES, GATE};

#[test]
fn an_error_comes_with_the_edit_and_goes_with_the_next() {
    let mut editor = Editor::with_all();
    for (file, right, wrong, blamed) in [
        ("gate.sure", "t >= APPROACH", "t >= APROACH", "APROACH"),
        ("coin.prism", "!spent", "!spant", "spant"),
        ("coin.props", "F side", "F sid", "sid"),
        ("pump.pha", "t <= delay", "t <= dilay", "dilay"),
        ("pump.cfg", "(spilled)", "(spiled)", "spiled"),
        ("ramp.xml", "x &lt;= 5", "why &lt;= 5", "why"),
        ("ramp.cfg", "x >= 6", "why >= 6", "why"),
    ] {
        assert_eq!(editor.errors(file), [] as [Value; 0], "{file}");
        editor.replace(file, right, wrong);
        let errors = editor.errors(file);
        assert_eq!(errors.len(), 1, "{errors:?}");
        assert_eq!(editor.covered(file, &errors[0]["range"]), blamed);
        editor.replace(file, wrong, right);
        assert!(editor.errors(file).is_empty());
    }
}

#[test]
fn a_quick_fix_restores_a_misspelt_name_or_a_foreign_operator() {
    let mut editor = Editor::with_all();
    for (file, right, wrong, title) in [
        ("gate.sure", ">= APPROACH", ">= APRO^ACH", "`APPROACH`"),
        ("gate.sure", "goto crossing", "goto cros^ing", "`crossing`"),
        ("gate.sure", "crossing and not", "crossing ^&& not", "`and`"),
        ("coin.prism", "!spent", "!sp^ant", "`spent`"),
        ("coin.props", "1 & tosses", "1 ^&& tosses", "`&`"),
        ("coin.props", "F side = 1", "F side ^== 1", "`=`"),
        ("pump.pha", "t <= delay", "t <= di^lay", "`delay`"),
        ("pump.pha", "when level == 10", "when level ^= 10", "`==`"),
        ("pump.pha", "goto still", "goto st^ull", "`still`"),
        ("pump.cfg", "(spilled)", "(spi^led)", "`spilled`"),
    ] {
        let original = editor.text(file).to_owned();
        editor.replace(file, right, &wrong.replace('^', ""));
        editor.act(file, wrong, title);
        assert_eq!(editor.text(file), original);
    }
}

#[test]
fn a_habit_from_another_language_is_one_error_and_its_first_fix_undoes_it() {
    let mut editor = Editor::with_all();
    for (file, right, wrong) in [
        ("gate.sure", "t >= APPROACH", "t => APPROACH"),
        ("gate.sure", "APPROACH goto crossing", "APPROACH -> crossing"),
        ("gate.sure", "on approach do t := 0", "approach! do t = 0"),
        ("gate.sure", "const APPROACH", "const int APPROACH"),
        ("coin.prism", "[] tosses = 5 ->", "[] tosses = 5 =>"),
    ] {
        let original = editor.text(file).to_owned();
        editor.replace(file, right, wrong);
        let errors = editor.errors(file);
        assert_eq!(errors.len(), 1, "{wrong}: {errors:?}");
        let mut params = editor.about(file);
        (params["range"], params["context"]) = (errors[0]["range"].clone(), json!({ "diagnostics": [] }));
        let actions = editor.wire.request("textDocument/codeAction", params);
        editor.apply_workspace_edit(&actions[0]["edit"]);
        assert_eq!(editor.text(file), original);
    }
}

#[test]
fn a_quick_fix_declares_what_is_missing() {
    let mut editor = Editor::with_all();
    for (file, right, wrong, title) in [
        ("gate.sure", "goto crossing", "goto ^siding", "siding"),
        ("gate.sure", "on leave goto up", "on ^whistle goto up", "whistle"),
        ("gate.sure", "t <= 8", "t <= ^PATIENCE", "PATIENCE"),
        ("coin.prism", "[] tosses = 5", "[] tosses = ^ENOUGH", "ENOUGH"),
        ("coin.prism", "int TRIES = 3;", "int ^TRIES;", "TRIES"),
        ("pump.pha", "sync full do { t'", "sync ^alarm do { t'", "alarm"),
    ] {
        editor.replace(file, right, &wrong.replace('^', ""));
        assert!(!editor.errors(file).is_empty(), "{wrong}");
        editor.act(file, wrong, title);
        let errors = editor.errors(file);
        assert!(errors.is_empty(), "{wrong}: {errors:?}");
    }
}

#[test]
fn likely_mistakes_get_a_warning() {
    let mut editor = Editor::with_all();
    for (file, right, wrong, blamed) in [
        ("gate.sure", "action approach", "const SPARE = 1; action approach", "SPARE"),
        ("gate.sure", "when t >= APPROACH", "when t >= APPROACH + 9", "APPROACH + 9"),
        ("gate.sure", "clock y;\n  initial mode up {", "real y = 0;\n  initial mode up { flow y' == 1;", "lowering"),
        (
            "gate.sure",
            "action approach, leave;",
            "action approach, leave; broadcast action horn; automaton Cow { on horn skip; }",
            "horn",
        ),
        ("coin.prism", "formula spent", "const int SPARE = 1; formula spent", "SPARE"),
        ("coin.prism", "[toss] !spent", "[tos] !spent", "tos"),
        (
            "ramp.xml",
            "</location>",
            "</location><transition source='1' target='1'><guard>x == 7</guard></transition>",
            "7",
        ),
        ("pump.pha", "{ level' == 0 }", "{ true }", "still"),
        ("pump.pha", "delay := 2;", "delay := 2; spare := 1;", "spare"),
        ("pump.pha", "when level == 10", "when level == 30", "level == 30"),
        ("pump.pha", "when true sync stop do { t'", "when true sync full do { t'", "stop"),
    ] {
        editor.replace(file, right, wrong);
        let all = editor.diagnostics_when(file, |_| true);
        let warned = all.iter().any(|it| it["severity"] == 2 && editor.covered(file, &it["range"]).contains(blamed));
        assert!(warned, "{wrong}: {all:?}");
        editor.replace(file, wrong, right);
    }
}

#[test]
fn a_second_place_is_related_information() {
    let mut editor =
        Editor::with(&[("gate.sure", &GATE.replace("action approach", "const LOWERING = 1; action approach"))]);
    let errors = editor.errors("gate.sure");
    assert_eq!(
        editor.line_at(&list(&errors[0]["relatedInformation"])[0]["location"]),
        "gate.sure: const LOWERING = 4;"
    );
}

#[test]
fn an_edit_of_the_model_shows_in_its_companion() {
    let mut editor = Editor::with_all();
    editor.replace("coin.prism", "label \"heads\"", "label \"won\"");
    editor.diagnostics_when("coin.props", |all| all.iter().any(|it| has(&it["message"], "heads")));
    // Closing drops the edit, and the file on disk counts again.
    editor.close("coin.prism");
    editor.diagnostics_when("coin.props", <[_]>::is_empty);
}

#[test]
fn a_companion_with_no_model_says_so() {
    let mut editor = Editor::with(&[("alone.props", COIN_PROPERTIES)]);
    assert_eq!(editor.diagnostics_when("alone.props", |_| true).len(), 1);
    editor.close("alone.props");
    editor.diagnostics_when("alone.props", <[_]>::is_empty);
}

#[test]
fn a_pasted_sign_works_or_has_a_quick_fix() {
    let mut editor = Editor::with_all();
    for (file, plain, pasted) in [
        ("gate.sure", "t <= 8", "t \u{2264}\u{a0}9 \u{2212} 1"),
        ("gate.sure", "clock y;", "real y = 0; flow y\u{2019} == 1;"),
        ("coin.prism", "1 - HEADS : (side' = 0)", "1\u{a0}\u{2212} HEADS : (side\u{2019} = 0)"),
        ("coin.props", "P>=0.8", "P\u{2265}0.8"),
        ("pump.pha", "<= 20 wait { level'", "\u{2264}\u{a0}21 \u{2212} 1 wait { level\u{2019}"),
        ("ramp.xml", "x &lt;= 5", "x \u{2264}\u{a0}6 \u{2212} 1"),
        ("ramp.cfg", "x >= 6", "x \u{2265} 6"),
    ] {
        editor.replace(file, plain, pasted);
        let mut fixes = 0..pasted.chars().filter(|sign| !sign.is_ascii()).count();
        while let Some(error) = editor.errors(file).pop() {
            assert!(fixes.next().is_some(), "{pasted}: {error}");
            let mut params = editor.about(file);
            (params["range"], params["context"]) = (error["range"].clone(), json!({ "diagnostics": [] }));
            let actions = editor.wire.request("textDocument/codeAction", params);
            editor.apply_workspace_edit(&actions[0]["edit"]);
        }
    }
}
