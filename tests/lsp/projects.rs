//! Which files belong together, and what `surely.toml` says about them.

use std::process::Command;

use serde_json::json;

use crate::editor::{Editor, has, list, strings};
use crate::{COIN, COIN_PROPERTIES, GATE, RAMP, RAMP_CONFIGURATION, slow_gate};

const SETTINGS: &str = r#"
[options]
seed = 7

[[model]]
files = ["coin.prism", "questions.props"]
constants = { TRIES = 2 }
options = { engine = "sample" }
"#;

#[test]
fn the_editor_and_the_command_line_agree_and_both_read_surely_toml() {
    let mut editor = Editor::new();
    editor.write("surely.toml", SETTINGS);
    editor.write("questions.props", COIN_PROPERTIES);
    editor.open("coin.prism", &COIN.replace("TRIES = 3", "TRIES"));
    editor.open("gate.sure", &slow_gate());
    for (file, check, state) in [("coin.prism", "first", "value"), ("gate.sure", "safe", "violated")] {
        editor.save(file);
        let status = editor.check(check, state);
        let mut command = Command::new(env!("CARGO_BIN_EXE_surely"));
        let printed = command.args(["check", file]).current_dir(editor.path("")).output().unwrap().stdout;
        let printed = String::from_utf8(printed).unwrap();
        for line in status["explanation"].as_str().unwrap().lines() {
            assert!(printed.contains(line.trim()), "`{line}` is not in:\n{printed}");
        }
    }

    editor.write("surely.toml", &SETTINGS.replace("seed = 7", "seed = 8"));
    let changes = json!([{ "uri": editor.uri("surely.toml"), "type": 2 }]);
    editor.wire.notify("workspace/didChangeWatchedFiles", json!({ "changes": changes }));
    editor.check_when("first", |check| check["stale"] == true);
    editor.write("surely.toml", "sede = 7\n");
    editor.save("gate.sure");
    assert!(has(&editor.diagnostic("gate.sure", "configuration")["message"], "sede"));
}

#[test]
fn a_value_for_a_constant_that_does_not_exist_is_an_error() {
    let mut editor = Editor::new();
    editor.write("surely.toml", "[[model]]\nfiles = ['gate.sure']\nconstants = { LOWRING = 6 }\n");
    editor.open("gate.sure", GATE);
    assert!(has(&editor.diagnostic("gate.sure", "configuration")["message"], "`LOWRING`"));
}

#[test]
fn a_model_with_two_settings_shows_a_verdict_for_each() {
    let mut editor = Editor::new();
    let entry =
        |value| format!("[[model]]\nfiles = ['gate.sure']\nconstants = {{ APPROACH = 5, LOWERING = {value} }}\n");
    editor.write("surely.toml", &(entry(4) + &entry(6)));
    editor.open("gate.sure", GATE);
    editor.save("gate.sure");
    editor.check("safe (LOWERING=4)", "holds");
    editor.check("safe (LOWERING=6)", "violated");
    assert!(editor.hints("gate.sure").contains(&"holds (LOWERING=4)".to_owned()));
    assert!(has(&editor.diagnostic("gate.sure", "violated")["message"], "LOWERING=6: violated"));
}

#[test]
fn saving_a_model_answers_each_of_its_closed_companions() {
    let mut editor = Editor::new();
    // UTF-16 with a byte order mark, and Latin-1.
    let wide: Vec<u8> =
        "\u{feff}\"wide\": P>=LEAST [ F side = 1 ];".encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(editor.path("coin-a.props"), wide).unwrap();
    std::fs::write(editor.path("coin-b.PCTL"), b"// Caf\xe9\r\n\"old\": P>=0.9 [ F \"heads\" ]").unwrap();
    let model = COIN.replace("formula", "const double LEAST = 0.8;\nconst int SPARE = 1;\nformula");
    editor.write("coin.prism", &model);
    editor.open("coin.prism", &model);
    editor.save("coin.prism");
    editor.check("wide", "holds");
    editor.check("old", "violated");
    editor.diagnostic("coin-b.PCTL", "violated");
    let latest = editor.wire.sent("surely/checks").next_back().unwrap();
    assert_eq!(strings(&latest["checks"], "id"), ["wide", "old"]);
    // One companion uses `LEAST`, which is enough.
    let all = editor.diagnostics_when("coin.prism", |_| true);
    let warned: Vec<&str> =
        all.iter().filter(|it| it["severity"] == 2).map(|it| editor.covered("coin.prism", &it["range"])).collect();
    assert!(warned.contains(&"SPARE") && !warned.contains(&"LEAST"), "{warned:?}");
}

#[test]
fn a_new_configuration_takes_the_language_of_its_model() {
    let mut editor = Editor::with(&[("ramp.xml", RAMP), ("ramp.cfg", "\n")]);
    editor.replace("ramp.cfg", "\n", RAMP_CONFIGURATION);
    editor.save("ramp.cfg");
    editor.check("forbidden", "holds");
    assert_eq!(list(&editor.ask_about("codeLens", "ramp.cfg")).len(), 1);
}

#[test]
fn the_editor_may_name_the_language_of_any_file() {
    let mut editor = Editor::new();
    editor.open_as("gate.txt", "sure", GATE);
    editor.save("gate.txt");
    editor.check("safe", "holds");
}
