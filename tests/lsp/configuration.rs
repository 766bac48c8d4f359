//! `surely.toml`: its own text, and the values that are stored there.

use serde_json::{Value, json};

use crate::editor::{Editor, everything, has, list, strings};
use crate::views::{draw, editor_with};
use crate::{COIN, GATE};

const FIRST: &str = "\"first\": P=? [ X side = 1 ];\n";
const WITHIN: &str = "const int K;\n\"within\": P=? [ F<=K side = 1 ];\n";

fn open_coin() -> String {
    COIN.replace("HEADS = 0.5", "HEADS").replace("TRIES = 3", "TRIES")
}

fn prompting() -> Editor {
    let mut capabilities = everything();
    capabilities["experimental"]["surelyPrompts"] = true.into();
    let editor = Editor::start(capabilities, json!({ "threads": 1 }));
    editor.write("coin-within.props", WITHIN);
    editor.opening(&[("coin.prism", &open_coin()), ("coin.props", FIRST)])
}

fn set(editor: &mut Editor, values: Value) {
    editor.execute("surely.setConstants", json!({ "uri": editor.uri("coin.prism"), "values": values }));
}

#[test]
fn open_constants_are_asked_for_in_place_and_stored_for_each_companion() {
    let mut editor = prompting();
    assert_eq!(editor.hints("coin.props"), ["cannot run: TRIES and HEADS have no value"]);
    assert_eq!(editor.lenses("coin.props"), ["Set TRIES and HEADS…"]);
    editor.act("coin.props", "\"^first", "Set TRIES");
    let asked = editor.wire.next_sent("surely/askConstants");
    assert_eq!(strings(&asked["constants"], "name"), ["TRIES", "HEADS", "K"]);

    set(&mut editor, json!({ "HEADS": "1/3", "TRIES": "3", "K": "2" }));
    assert!(has(&editor.check("first", "value")["summary"], "1/3"));
    assert!(has(&editor.check("within", "value")["summary"], "5/9"));
    assert_eq!(editor.read("surely.toml").matches("K = 2").count(), 1);
    assert!(editor.hints("coin.prism").contains(&"HEADS = 1/3 in surely.toml".to_owned()));

    editor.act("coin.prism", "double ^HEADS", "Change HEADS");
    editor.wire.until("the question", |wire| {
        wire.sent("surely/askConstants").find(|it| it["constants"][0]["value"] == "1/3").cloned()
    });
    set(&mut editor, json!({ "HEADS": "0.25" }));
    editor.check_when("within", |check| has(&check["summary"], "7/16"));
    assert_eq!(editor.read("surely.toml").matches("[[model]]").count(), 2);
}

#[test]
fn a_value_leaves_those_of_other_entries_alone() {
    let first = "[[model]]\nfiles = ['coin.prism', 'coin.props']\nconstants = { TRIES = 3, HEADS = 0.5 }\n";
    let mut editor = prompting();
    editor.write("surely.toml", first);
    editor.open("coin-within.props", WITHIN);
    editor
        .execute("surely.setConstants", json!({ "uri": editor.uri("coin-within.props"), "values": { "HEADS": "1" } }));
    let stored = editor.read("surely.toml");
    assert!(stored.starts_with(first) && stored.contains("HEADS = 1"), "{stored}");
    set(&mut editor, json!({ "HEADS": "0.25" }));
    assert!(has(&editor.wire.next_sent("window/showMessage")["message"], "several values"));
    assert_eq!(editor.read("surely.toml"), stored);
}

#[test]
fn entries_that_share_a_property_file_each_show_their_verdict() {
    let entry =
        |more, heads| format!("[[model]]\nfiles = ['coin.prism', 'coin.props'{more}]\nconstants.HEADS = {heads}\n");
    let editor = Editor::new();
    editor.write("surely.toml", &(entry("", 1) + &entry(", 'more.props'", 0)));
    editor.write("more.props", "");
    let mut editor = editor.opening(&[("coin.prism", COIN), ("coin.props", "\"fair\": P>0.1 [ X side = 1 ];")]);
    editor.save("coin.prism");
    editor.check("fair (HEADS=1)", "holds");
    editor.check("fair (HEADS=0)", "violated");
}

#[test]
fn a_bad_value_or_an_unsaved_surely_toml_stores_nothing() {
    for (values, cause) in [
        (json!({ "TRIES": "0.5" }), "cannot be given"),
        (json!({ "K": "soon" }), "cannot be given"),
        (json!({ "TRIES": "1, HEADS=1" }), "not a value"),
        (json!({ "TRIES": "" }), "NAME=VALUE"),
        (json!({ "TRYS": "1" }), "no constant `TRYS`"),
    ] {
        let mut editor = prompting();
        set(&mut editor, values);
        let message = editor.wire.next_sent("window/showMessage");
        assert!(has(&message["message"], cause) && !editor.path("surely.toml").exists(), "{message}");
    }
    let mut editor = prompting().opening(&[("surely.toml", "")]);
    editor.replace("surely.toml", "", "# Not saved.");
    set(&mut editor, json!({ "TRIES": "1" }));
    assert!(has(&editor.wire.next_sent("window/showMessage")["message"], "save it first"));
    assert_eq!(editor.read("surely.toml"), "");
}

#[test]
fn a_client_that_cannot_ask_gets_surely_toml_to_fill_in() {
    let mut editor = Editor::with(&[("coin.prism", &open_coin()), ("coin.props", FIRST)]);
    editor.act("coin.props", "\"^first", "Set TRIES");
    assert_eq!(editor.wire.next_sent("window/showDocument")["uri"], editor.uri("surely.toml"));
    editor.check("first", "idle");
    editor.open("surely.toml", &editor.read("surely.toml"));
    editor.replace("surely.toml", "0.5", "0.125");
    editor.save("surely.toml");
    assert!(has(&editor.check("first", "value")["summary"], "0.125"));
}

#[test]
fn surely_toml_shows_each_mistake_at_its_place() {
    let text = "# Gr\u{f6}\u{df}e \u{1F3B2}\r\n[options]\r\nsede = 7\r\ndelta = 7\r\n\r\n[[model]]\r\nfiles = ['gate.sure']\r\n\
                constants = { LOWRING = 6 }\r\nsweep = { APPROACH = '9:1' }\r\n[[model]]\r\nfiles = ['gone.sure']\r\n";
    let mut editor = Editor::new();
    editor.write("gate.sure", GATE);
    editor.open("surely.toml", text);
    let errors = editor.errors("surely.toml");
    let places: Vec<&str> = errors.iter().map(|error| editor.covered("surely.toml", &error["range"])).collect();
    assert_eq!(places, ["sede = 7", "delta = 7", "LOWRING", "'9:1'", "'gone.sure'"]);
    editor.replace("surely.toml", "[options]", "[options");
    assert_eq!(editor.errors("surely.toml")[0]["range"]["start"]["line"], 1);

    editor.close("surely.toml");
    editor.diagnostics_when("surely.toml", <[Value]>::is_empty);
    editor.write("surely.toml", "\n[options]\nsede = 7\n");
    editor.open("gate.sure", GATE);
    assert_eq!(editor.diagnostic("surely.toml", "configuration")["range"]["start"]["line"], 2);
}

#[test]
fn surely_toml_completes_keys_values_and_the_constants_of_its_model() {
    for (typed, wanted, unwanted) in [
        ("ex^", "exclude", "files"),
        ("[[^]]", "[[model]]", "exclude"),
        ("[options]\nep^", "epsilon", "files"),
        ("[options]\nengine = \"^\"", "\"sample\"", "epsilon"),
        ("[[model]] # The gate.\n^", "sweep", "epsilon"),
        ("[[model]]\noptions = { seed = 1, relative = ^ }", "true", "seed"),
        ("[[model]]\nfiles = ['gate.sure']\nconstants = { LOW^", "LOWERING", "files"),
        ("[[model]]\nfiles = ['gate.sure']\n[model.sweep]\n^", "APPROACH", "files"),
    ] {
        let mut editor = Editor::new();
        editor.write("gate.sure", GATE);
        editor.open("surely.toml", &typed.replace('^', ""));
        let items = editor.ask_at("completion", "surely.toml", typed);
        let labels = strings(&items, "label");
        assert!(labels.contains(&wanted.into()) && !labels.contains(&unwanted.into()), "{typed}: {labels:?}");
        let item = list(&items).iter().find(|item| item["label"] == wanted).unwrap();
        editor.apply("surely.toml", &[item["textEdit"].clone()]);
        assert!(!["]]]", "\"\"", "LOWLOW"].iter().any(|twice| editor.text("surely.toml").contains(twice)), "{typed}");
    }
}

#[test]
fn a_sweep_in_surely_toml_shows_its_first_setting_as_such_and_fills_the_experiment() {
    let editor = editor_with(&[]);
    editor.write("surely.toml", "[[model]]\nfiles = ['gate.sure']\nsweep = { LOWERING = '4:6' }\n");
    let mut editor = editor.opening(&[("gate.sure", GATE)]);
    editor.save("gate.sure");
    assert_eq!(editor.check("safe (LOWERING=4, first of 3 settings)", "holds")["partial"], true);
    editor.act("gate.sure", "const ^LOWERING", "Sweep LOWERING=4:6");
    let fields = editor.wire.next_sent("surely/showView")["fields"].clone();
    assert!(has(&draw(&mut editor, "experiment", "gate.sure", fields, "")["body"], "value=\"LOWERING=4:6\""));
}
