//! Verdicts: when they come, when they go stale, and how each run ends.

use std::time::Instant;

use serde_json::{Value, json};

use crate::editor::{Editor, everything, has, list, strings};
use crate::wire::eventually;
use crate::{COIN, COIN_PROPERTIES, GATE, SLOW, slow_gate};

/// For each language the model, the file with its checks, and a check with its state and the start of its hint.
const CHECKS: [(&str, &str, &str, &str, &str); 4] = [
    ("gate.sure", "gate.sure", "safe", "holds", "holds"),
    ("coin.prism", "coin.props", "likely", "holds", "holds"),
    ("pump.pha", "pump.cfg", "reached", "value", "false"),
    ("ramp.xml", "ramp.cfg", "forbidden", "holds", "holds"),
];

/// Waits until no check of any model is under way.
fn rest(editor: &mut Editor, file: &str) {
    editor.hints(file);
    editor.wire.until("the runs to end", |wire| {
        let checks = list(&wire.sent("surely/checks").next_back()?["checks"]);
        checks.iter().all(|check| check["state"] != "queued" && check["state"] != "running").then_some(())
    });
}

#[test]
fn saving_a_model_answers_the_checks_of_its_companions() {
    let mut editor = Editor::with_all();
    for (model, file, check, state, hint) in CHECKS {
        assert!(editor.hints(file).is_empty());
        editor.save(model);
        assert_eq!(editor.check(check, state)["uri"], editor.uri(file));
        assert!(editor.hints(file)[0].contains(hint), "{:?}", editor.hints(file));
        assert_eq!(editor.ask_about("codeLens", file)[0]["command"]["title"], "Run");
    }
    editor.wire.next_sent("workspace/inlayHint/refresh");
    editor.wire.next_sent("workspace/codeLens/refresh");
}

#[test]
fn a_violation_is_an_error_at_its_check_until_it_is_mended() {
    let mut editor = Editor::with_all();
    for (model, file, check, right, wrong) in [
        ("gate.sure", "gate.sure", "safe", "LOWERING = 4", "LOWERING = 6"),
        ("coin.prism", "coin.props", "likely", "HEADS = 0.5", "HEADS = 0.1"),
        ("ramp.xml", "ramp.cfg", "forbidden", "&lt;= 5", "&lt;= 7"),
    ] {
        editor.replace(model, right, wrong);
        editor.save(model);
        let violation = editor.diagnostic(file, "violated");
        assert!(violation["severity"] == 1 && editor.covered(file, &violation["range"]).contains(check), "{violation}");
        editor.replace(model, wrong, right);
        editor.save(model);
        editor.check(check, "holds");
        assert!(editor.errors(file).is_empty());
    }
}

#[test]
fn a_change_of_meaning_makes_verdicts_stale_and_undoing_it_fresh() {
    let mut editor = Editor::with_all();
    let edits = [("= 4;", "= 3;"), ("= 0.5;", "= 0.6;"), (":= 2;", ":= 1;"), ("&lt;= 5", "&lt;= 4")];
    for ((model, file, check, state, _), (old, new)) in CHECKS.into_iter().zip(edits) {
        editor.save(model);
        editor.check(check, state);
        rest(&mut editor, file);
        let fresh = editor.hints(file);
        editor.replace(model, old, new);
        assert_eq!(editor.hints(file), fresh.iter().map(|hint| format!("stale: {hint}")).collect::<Vec<_>>());
        editor.replace(model, new, old);
        assert_eq!(editor.hints(file), fresh);
    }
}

/// Saves, and shows that the check keeps the very answer that it had: a new run would take another time.
#[track_caller]
fn assert_saving_runs_nothing(editor: &mut Editor, model: &str, before: &Value) {
    editor.save(model);
    // Once a later edit shows, the server has dealt with the save.
    editor.replace(model, "\n", " \n");
    editor.settle(model);
    let after = editor.check_when(before["id"].as_str().unwrap(), |_| true);
    for field in ["state", "stale", "seconds"] {
        assert_eq!(after[field], before[field], "{model}");
    }
}

#[test]
fn a_comment_or_a_new_layout_costs_no_run() {
    let mut editor = Editor::with_all();
    let edits = [
        ("model hybrid;", "model\n  hybrid; // Trains."),
        ("dtmc", "// A coin.\n\n dtmc"),
        ("delay := 2;", "delay:=2; /* Seconds. */"),
        ("<component", "<!-- A ramp. -->\n<component"),
    ];
    for ((model, _, check, state, _), (old, new)) in CHECKS.into_iter().zip(edits) {
        editor.save(model);
        let before = editor.check(check, state);
        editor.replace(model, old, new);
        assert_saving_runs_nothing(&mut editor, model, &before);
    }
}

#[test]
fn formatting_costs_no_run() {
    let mut editor = Editor::with(&[("gate.sure", &GATE.replace("\n  ", "\n").replace(" <= ", "\u{2264}"))]);
    editor.save("gate.sure");
    let before = editor.check("safe", "holds");
    let edits = editor.ask_about("formatting", "gate.sure");
    editor.apply("gate.sure", list(&edits));
    assert_eq!(editor.text("gate.sure"), GATE);
    assert_saving_runs_nothing(&mut editor, "gate.sure", &before);
}

#[test]
fn editing_one_check_runs_no_other() {
    let mut editor = Editor::with(&[("gate.sure", GATE)]);
    editor.save("gate.sure");
    let before = editor.check("safe", "holds");
    editor.check("stay", "value");
    editor.replace("gate.sure", "when Train in crossing", "when Train in near");
    assert_saving_runs_nothing(&mut editor, "gate.sure", &before);
    editor.check_when("stay", |check| check["summary"] == "[0, 8]" && check["stale"] == false);
}

#[test]
fn a_stale_verdict_stays_with_its_property() {
    let mut editor =
        Editor::with(&[("gate.sure", &slow_gate()), ("coin.prism", COIN), ("coin.props", COIN_PROPERTIES)]);
    editor.save("gate.sure");
    editor.check("safe", "violated");
    editor.replace("gate.sure", "check safe", "const\n\ncheck early: reachable Gate in down;\ncheck safe");
    let stale = editor.diagnostic("gate.sure", "stale");
    assert!(
        editor.covered("gate.sure", &stale["range"]).starts_with("check safe") && has(&stale["message"], "violated")
    );
    editor.replace("gate.sure", "const\n\n", "");
    let violation = editor.diagnostic("gate.sure", "violated");
    assert!(editor.covered("gate.sure", &violation["range"]).starts_with("check safe"));

    editor.save("coin.props");
    editor.check("R{", "value");
    rest(&mut editor, "coin.props");
    editor.replace("coin.props", " | spent", "");
    let stale: Vec<bool> = editor.hints("coin.props").iter().map(|hint| hint.starts_with("stale")).collect();
    assert_eq!(stale, [false, false, true]);
}

#[test]
fn an_answer_for_an_older_text_arrives_stale() {
    let mut editor = Editor::with(&[("gate.sure", GATE)]);
    editor.save("gate.sure");
    editor.replace("gate.sure", "LOWERING = 4", "LOWERING = 6");
    editor.check_when("safe", |check| check["state"] == "holds" && check["stale"] == true);
}

#[test]
fn a_slow_check_holds_no_quick_one_back_and_shows_its_bounds() {
    let mut editor = Editor::with(&[("slow.sure", SLOW)]);
    editor.save("slow.sure");
    editor.check("quick", "holds");
    editor.check_when("endless", |check| check["state"] == "running" && has(&check["summary"], "so far"));
    let token = editor.wire.until("progress with bounds", |wire| {
        wire.sent("$/progress").find(|step| has(&step["value"]["message"], "so far")).map(|step| step["token"].clone())
    });
    assert_eq!(editor.ask_about("codeLens", "slow.sure")[0]["command"]["title"], "Stop");
    editor.wire.notify("window/workDoneProgress/cancel", json!({ "token": token }));
    editor.check("endless", "cancelled");
    editor.wire.until("the end of the progress", |wire| {
        wire.sent("$/progress").find(|it| it["value"]["kind"] == "end").cloned()
    });
    assert!(has(&editor.diagnostic("slow.sure", "unknown")["message"], "cancelled"));
}

#[test]
fn code_actions_run_and_stop_one_check() {
    let mut editor = Editor::start(everything(), json!({ "threads": 1, "checkOnSave": false }));
    editor.open("slow.sure", SLOW);
    editor.save("slow.sure");
    editor.act("slow.sure", "check ^endless", "Run `endless`");
    editor.check("endless", "running");
    editor.check("quick", "idle");
    editor.act("slow.sure", "check ^quick", "Run `quick`");
    editor.check("quick", "holds");
    editor.act("slow.sure", "check ^endless", "Stop checking");
    editor.check("endless", "cancelled");
}

#[test]
fn a_check_that_runs_out_of_time_can_run_longer() {
    let mut editor = Editor::start(everything(), json!({ "threads": 1, "timeout": 0.1 }));
    editor.open("slow.sure", SLOW);
    editor.save("slow.sure");
    editor.check("endless", "unknown");
    let unknown = editor.diagnostic("slow.sure", "unknown");
    assert!(unknown["severity"] == 2 && has(&unknown["message"], "time limit"), "{unknown}");
    let asked = Instant::now();
    editor.act("slow.sure", "check ^endless", "longer");
    eventually("the longer run to end", || editor.hints("slow.sure")[0].starts_with("unknown").then_some(()));
    assert!(asked.elapsed().as_secs_f64() >= 1.0);
}

#[test]
fn a_number_can_be_sampled_instead() {
    let mut editor = Editor::with(&[("coin.prism", COIN), ("coin.props", COIN_PROPERTIES)]);
    editor.save("coin.props");
    assert!(!has(&editor.check("first", "value")["explanation"], "confidence"));
    editor.act("coin.props", "\"^first", "Sample");
    editor.check_when("first", |check| has(&check["explanation"], "confidence"));
    assert!(!strings(&editor.ask_at("codeAction", "coin.props", "\"^first"), "title").concat().contains("Sample"));
}

#[test]
fn regions_and_hybrid_probabilities_show_like_any_verdict() {
    let text = GATE
        .replace("const LOWERING = 4;", "param LOWERING in [0, 9];")
        .replace("safe: never", "safe: synthesize never");
    let risky = "model hybrid;
        automaton Link { initial mode up { choose { 0.25: goto lost; 0.75: goto sent; } } mode lost {} mode sent {} }
        check risk: max probability(eventually Link in lost);";
    let mut editor = Editor::with(&[("gate.sure", &text), ("link.sure", risky)]);
    for (file, check, words) in [("gate.sure", "safe", "LOWERING < 5"), ("link.sure", "risk", "0.25")] {
        editor.save(file);
        editor.check(check, "value");
        assert!(editor.hints(file)[0].contains(words), "{:?}", editor.hints(file));
    }
}

#[test]
fn a_script_writes_no_file_on_save() {
    let mut editor = Editor::with_all();
    let output: Value = editor.path("written.txt").to_string_lossy().replace('\\', "/").into();
    editor.replace("pump.cfg", "reached.is", &format!("reached.print({output}, 0);\nreached.is"));
    editor.save("pump.cfg");
    editor.check_when("reached", |check| check["state"] == "value");
    assert!(!editor.path("written.txt").exists());
}
