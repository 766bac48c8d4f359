//! What comes back in a new session.

use serde_json::json;

use crate::editor::{Editor, has, list};
use crate::views::{assert_shows, draw, editor_with, when_shown, words};
use crate::wire::eventually;
use crate::{COIN, COIN_PROPERTIES, GATE, slow_gate};

/// Waits until this many values are on disk.
pub(crate) fn stored(editor: &Editor, count: usize) {
    let is_whole = |file: &std::fs::DirEntry| !file.file_name().to_string_lossy().starts_with('.');
    let files = || editor.path(".cache").read_dir().into_iter().flatten().flatten().filter(is_whole);
    eventually("the cache to be written", || (files().count() >= count).then_some(()));
}

fn checked_gate() -> (Editor, usize) {
    let mut editor = Editor::with(&[("gate.sure", &slow_gate())]);
    editor.execute("surely.runAll", json!(null));
    let checks = editor.hints("gate.sure").len();
    stored(&editor, checks);
    (editor, checks)
}

#[test]
fn a_model_opens_with_its_verdicts_at_their_new_places_and_nothing_runs() {
    let (mut editor, _) = checked_gate();
    let (hints, before) = (editor.hints("gate.sure"), editor.check("safe", "violated"));
    let marked = |editor: &mut Editor, name: &str| -> Vec<String> {
        let violation = editor.diagnostic(name, "violated");
        let steps = list(&violation["relatedInformation"]).iter();
        steps.map(|step| editor.covered(name, &step["location"]["range"]).split_whitespace().collect()).collect()
    };
    let steps = marked(&mut editor, "gate.sure");
    assert!(steps.iter().any(|step| step.contains("gotocrossing")), "{steps:?}");

    let mut editor = editor.reloaded();
    editor.open("copy.sure", &format!("// Gr\u{f6}\u{df}er.\r\n{}", slow_gate().replace('\n', "\r\n\t")));
    assert_eq!(editor.hints("copy.sure"), hints);
    assert_eq!(editor.check("safe", "violated")["seconds"], before["seconds"]);
    assert_eq!(marked(&mut editor, "copy.sure"), steps);
    let mut states = editor.wire.sent("surely/checks").flat_map(|model| list(&model["checks"]));
    assert!(states.all(|check| check["state"] != "queued" && check["state"] != "running"));
}

#[test]
fn another_meaning_has_no_verdict_and_a_deleted_cache_costs_only_a_run() {
    let mut editor = checked_gate().0.reloaded();
    editor.open("other.sure", &GATE.replace("LOWERING = 4", "LOWERING = 7"));
    assert_eq!(editor.hints("other.sure"), [""; 0]);
    editor.write("sub/surely.toml", "[options]\nallow_timelock = true\n");
    editor.open("sub/gate.sure", &slow_gate());
    assert_eq!(editor.hints("sub/gate.sure"), [""; 0]);

    std::fs::remove_dir_all(editor.path(".cache")).unwrap();
    editor.open("gate.sure", &slow_gate());
    assert_eq!(editor.hints("gate.sure"), [""; 0]);
    editor.save("gate.sure");
    editor.diagnostic("gate.sure", "violated");
    stored(&editor, 1);
}

#[test]
fn a_line_break_that_parts_two_properties_is_part_of_the_meaning() {
    let parted = "const int K = 7;\nK\n(3)\n\"first\": P=? [ X side = 1 ];\n\"first\" + 1;\n";
    let mut editor = Editor::with(&[("coin.prism", COIN), ("coin.props", parted)]);
    editor.execute("surely.runAll", json!(null));
    stored(&editor, 4);
    let mut editor = editor.reloaded().opening(&[("coin.props", &parted.replace("K\n(", "K ("))]);
    let hints = editor.hints("coin.props");
    assert!(hints.iter().all(|hint| hint.starts_with("cannot run")), "{hints:?}");
}

#[test]
fn an_edit_that_is_undone_gets_its_answer_from_the_cache() {
    let (mut editor, checks) = checked_gate();
    let before = editor.check("safe", "violated");
    editor.replace("gate.sure", "LOWERING = 6", "LOWERING = 4");
    editor.execute("surely.runAll", json!(null));
    editor.check("safe", "holds");
    stored(&editor, 2 * checks);
    editor.replace("gate.sure", "LOWERING = 4", "LOWERING = 6");
    let again = editor.check("safe", "violated");
    assert!(again["seconds"] == before["seconds"] && has(&again["was"], "holds"), "{again}");
}

#[test]
fn a_simulation_and_a_sweep_outlive_their_tabs_and_the_session() {
    let mut editor = editor_with(&[("coin.prism", COIN), ("coin.props", COIN_PROPERTIES), ("gate.sure", GATE)]);
    draw(&mut editor, "simulator", "coin.prism", json!({}), "");
    let run = words(&draw(&mut editor, "simulator", "coin.prism", json!({}), "many"));
    draw(&mut editor, "experiment", "coin.prism", json!({ "values": "TRIES=1:x2:4" }), "run");
    editor.close("coin.prism");
    editor.close("coin.props");
    let table = words(&when_shown(&mut editor, "experiment", "coin.prism", &json!({}), "3 of 3 settings"));
    assert!(!words(&draw(&mut editor, "experiment", "gate.sure", json!({}), "")).contains("of 3"));
    draw(&mut editor, "simulator", "gate.sure", json!({}), "");
    assert_eq!(words(&draw(&mut editor, "simulator", "coin.prism", json!({}), "")), run);
    eventually("the sweep to end", || {
        (!has(&draw(&mut editor, "experiment", "coin.prism", json!({}), "")["body"], "<progress")).then_some(())
    });

    let mut editor = editor.reloaded();
    assert_eq!(words(&draw(&mut editor, "simulator", "coin.prism", json!({}), "")), run);
    assert_eq!(words(&draw(&mut editor, "experiment", "coin.prism", json!({}), "")), table);
    editor.open("coin.prism", &COIN.replace("HEADS = 0.5", "HEADS = 0.4"));
    assert_shows(&draw(&mut editor, "experiment", "coin.prism", json!({}), ""), "has changed since these results");
    assert_shows(&draw(&mut editor, "simulator", "coin.prism", json!({}), ""), "starts again");
}
