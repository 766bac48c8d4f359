//! The server's unit is the model, open or not.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::{Value, json};

use crate::cache::stored;
use crate::editor::{Editor, has, list, strings};
use crate::{COIN, COIN_PROPERTIES, GATE, SLOW, slow_gate};

/// It ends in `s=1` with this probability.
pub(crate) fn chain(probability: f64) -> String {
    format!("dtmc module m s : [0..2]; [] s=0 -> {probability}:(s'=1) + 1-{probability}:(s'=2); endmodule\n")
}

const ARRIVES: &str = "\"arrives\": P=? [ F s=1 ];\n";

fn with_closed(files: &[(&str, &str)]) -> Editor {
    let editor = Editor::new();
    files.iter().for_each(|(name, text)| editor.write(name, text));
    editor
}

fn discover(editor: &mut Editor) {
    editor.wire.send_raw(r#"{ "jsonrpc": "2.0", "id": "discover", "method": "surely/discover" }"#);
    assert_eq!(editor.wire.response("discover")["result"], Value::Null);
}

fn tell_of(editor: &mut Editor, name: &str, kind: u8) {
    editor
        .wire
        .notify("workspace/didChangeWatchedFiles", json!({ "changes": [{ "uri": editor.uri(name), "type": kind }] }));
}

#[test]
fn verdicts_stay_when_a_preview_tab_gives_way_to_the_next() {
    let mut editor = Editor::with(&[("coin.prism", COIN)]);
    editor.write("coin.props", COIN_PROPERTIES);
    editor.save("coin.prism");
    let before = editor.check("first", "value");
    editor.close("coin.prism");
    // With no cache, the answer can only have stayed in the server.
    stored(&editor, 3);
    std::fs::remove_dir_all(editor.path(".cache")).unwrap();
    editor.open("coin.props", COIN_PROPERTIES);
    assert_eq!(editor.hints("coin.props")[1], before["summary"]);
}

#[test]
fn a_closed_model_keeps_its_violations_and_loses_its_other_marks() {
    let mut editor = Editor::with(&[("gate.sure", &format!("{}const SPARE = 1;\n", slow_gate()))]);
    editor.save("gate.sure");
    editor.diagnostic("gate.sure", "violated");
    editor.diagnostic("gate.sure", "unused");
    editor.close("gate.sure");
    editor.diagnostics_when("gate.sure", |all| all.len() == 1 && all[0]["code"] == "violated");
    editor.write("gate.sure", GATE);
    tell_of(&mut editor, "gate.sure", 2);
    editor.diagnostics_when("gate.sure", <[Value]>::is_empty);
}

#[test]
fn every_check_of_the_workspace_is_listed_and_run_as_the_command_line_does() {
    let mut editor = with_closed(&[
        ("gate.sure", &slow_gate()),
        ("broken.sure", "model"),
        ("lib/Perl.pm", "package Perl;\n1;\n"),
        ("node_modules/other.sure", GATE),
    ]);
    // More than stay awake.
    let names: Vec<String> = (1..=20).map(|number| format!("chains/m.{number}.pm")).collect();
    (1..).zip(&names).for_each(|(number, name)| editor.write(name, &chain(f64::from(number) / 32.0)));
    editor.write("chains/m.props", ARRIVES);
    discover(&mut editor);
    editor.model_when("gate.sure", |model| model["checks"][0]["state"] == "idle");
    editor.model_when("broken.sure", |model| model["problem"] == "broken.sure has errors");
    editor.execute("surely.runAll", Value::Null);

    let mut command = Command::new(env!("CARGO_BIN_EXE_surely"));
    let printed = command.args(["check", "--format", "json"]).current_dir(editor.path("")).output().unwrap().stdout;
    let printed: Value = serde_json::from_slice(&printed).unwrap();
    let mut expected: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for result in list(&printed["results"]) {
        expected.entry(result["model"].as_str().unwrap()).or_default().push(result["summary"].as_str().unwrap());
    }
    assert_eq!(expected.len(), 21);
    assert!(expected["chains/m.8.pm"][0].starts_with("0.25"));
    let assert_listed = |editor: &mut Editor| {
        for (model, summaries) in &expected {
            editor.model_when(model, |model| strings(&model["checks"], "summary") == *summaries);
        }
        let named = |model: &&Value| has(&model["uri"], "Perl") || has(&model["uri"], "node_modules");
        assert!(editor.wire.sent("surely/checks").find(named).is_none());
        editor.diagnostic("gate.sure", "violated");
    };
    assert_listed(&mut editor);

    stored(&editor, list(&printed["results"]).len());
    let mut editor = editor.reloaded();
    discover(&mut editor);
    assert_listed(&mut editor);
    editor.write(&names[0], &chain(0.9));
    std::fs::remove_file(editor.path(&names[1])).unwrap();
    tell_of(&mut editor, &names[0], 2);
    editor.model_when(&names[0], |model| model["checks"][0]["state"] == "idle");
    editor.model_when(&names[1], |model| model["checks"] == json!([]));
}

#[test]
fn asked_again_the_list_has_what_no_one_told_of_and_what_hides_models() {
    let mut editor = with_closed(&[("a.sure", GATE)]);
    discover(&mut editor);
    editor.model_when("a.sure", |model| model["broken"] == false);
    editor.write("b.sure", GATE);
    editor.write("sub/surely.toml", "[[model]]\nfiles = ['odd.txt']");
    editor.wire.send_raw(r#"{ "jsonrpc": "2.0", "id": "again", "method": "surely/discover" }"#);
    editor.model_when("b.sure", |model| model["broken"] == false);
    editor.model_when("sub/surely.toml", |model| has(&model["problem"], "cannot tell the language"));
}

#[test]
fn a_slow_model_holds_no_other_back_and_all_can_be_stopped() {
    let mut editor = with_closed(&[("a.sure", SLOW), ("b.sure", GATE)]);
    let running = editor.wire.ask("workspace/executeCommand", json!({ "command": "surely.runAll" }));
    editor.check("safe", "holds");
    editor.execute("surely.stopAll", Value::Null);
    editor.check("endless", "cancelled");
    assert_eq!(editor.wire.response(running)["result"], Value::Null);
}

#[test]
fn a_property_file_that_fits_several_models_goes_with_the_open_one() {
    for properties in ["m.props", "questions.props"] {
        let mut editor = with_closed(&[("m.1.pm", &chain(0.25)), ("m.2.pm", &chain(0.5)), (properties, ARRIVES)]);
        editor.open("m.1.pm", &chain(0.25));
        editor.close("m.1.pm");
        editor.open(properties, ARRIVES);
        editor.save(properties);
        editor.model_when("m.1.pm", |model| model["checks"][0]["state"] == "value");
        assert_eq!(editor.hints(properties), ["0.25 (1/4) (m.1.pm)"]);

        editor.open("m.2.pm", &chain(0.5));
        assert_eq!(editor.hints(properties), [""; 0]);
        editor.save("m.2.pm");
        editor.model_when("m.2.pm", |model| model["checks"][0]["state"] == "value");
        editor.open("m.1.pm", &chain(0.25));
        assert_eq!(editor.hints(properties), ["0.25 (1/4) (m.1.pm)"]);
        editor.wire.notify("surely/focus", json!({ "uri": editor.uri("m.2.pm") }));
        assert_eq!(editor.hints(properties), ["0.5 (1/2) (m.2.pm)"]);
        assert!(editor.errors(properties).is_empty() && !editor.path("surely.toml").exists());
    }
}

#[test]
fn with_no_model_open_a_pick_is_offered_and_stored() {
    let mut editor = with_closed(&[("m.1.pm", &chain(0.25)), ("m.2.pm", &chain(0.5))]).opening(&[("m.props", ARRIVES)]);
    assert!(has(&editor.diagnostic("m.props", "several-models")["message"], "m.1.pm, m.2.pm"));
    assert_eq!(editor.lenses("m.props"), ["Check with m.1.pm", "Check with m.2.pm"]);
    editor.act("m.props", "^\"arrives", "with m.2.pm");
    editor.check("arrives", "value");
    assert_eq!(editor.hints("m.props"), ["0.5 (1/2)"]);
    assert_eq!(editor.read("surely.toml"), "[[model]]\nfiles = [\"m.2.pm\", \"m.props\"]\n");
}

#[test]
fn a_property_file_that_is_not_on_disk_yet_finds_its_model() {
    let mut editor = with_closed(&[("m.pm", &chain(0.25))]);
    editor.open("m.props", ARRIVES);
    editor.execute("surely.run", json!({ "uri": editor.uri("m.props") }));
    editor.check("arrives", "value");
}

#[test]
fn a_companion_says_why_it_cannot_be_checked_and_so_does_a_command() {
    let mut editor = with_closed(&[("m.pm", "dtmc modul")]).opening(&[("m.props", ARRIVES)]);
    assert!(has(&editor.diagnostic("m.props", "not-checked")["message"], "m.pm has errors"));
    let model = editor.model_when("m.pm", |model| model["broken"] == true);
    assert_eq!((&model["files"], &model["problem"]), (&json!([editor.uri("m.props")]), &json!("m.pm has errors")));
    editor.execute("surely.run", json!({ "uri": editor.uri("m.props") }));
    assert_eq!(editor.wire.next_sent("window/showMessage")["message"], "Nothing was done: m.pm has errors.");

    editor.open("m.pm", &chain(0.5));
    editor.replace("m.props", "s=1", "t=1");
    assert!(editor.hints("m.props")[0].starts_with("cannot run: ") && editor.hints("m.props")[0].contains("`t`"));
}
