//! The processes in which checks run. Only Linux lets a test see them this simply.

use std::process::Command;

use serde_json::{Value, json};

use crate::SLOW;
use crate::editor::{AMPLE_TIME, Editor, everything, has};
use crate::views::{assert_shows, draw, editor_with, when_shown};
use crate::wire::eventually;

/// The parent of a process that is still running.
fn parent(process: u32) -> Option<u32> {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|state| *state != "Z")?;
    fields.next()?.parse().ok()
}

fn workers(editor: &Editor) -> Vec<u32> {
    let all = std::fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    all.filter(|process| parent(*process) == Some(editor.wire.process.id())).collect()
}

/// An editor, and the worker that runs its endless check.
fn busy() -> (Editor, u32) {
    let mut editor = Editor::with(&[("slow.sure", SLOW)]);
    editor.save("slow.sure");
    editor.check("quick", "holds");
    let worker = workers(&editor)[0];
    (editor, worker)
}

fn signal(name: &str, worker: u32) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {worker}")]).status().unwrap().success());
}

#[test]
fn two_hundred_quick_saves_leave_one_run() {
    let (mut editor, _) = busy();
    for save in 0..200 {
        editor.replace("slow.sure", "with { ", &format!("with {{ seed: {save}, "));
        editor.save("slow.sure");
        editor.replace("slow.sure", &format!("seed: {save}, "), "");
    }
    editor.replace("slow.sure", "check quick", "check last");
    editor.save("slow.sure");
    editor.check("last", "holds");
    assert_eq!(workers(&editor).len(), 1);
}

#[test]
fn a_save_that_changes_no_meaning_leaves_the_run_alone() {
    let (mut editor, worker) = busy();
    editor.replace("slow.sure", "model", "// A remark.\nmodel");
    editor.save("slow.sure");
    editor.check_when("endless", |check| check["range"]["start"]["line"] == 7 && check["state"] == "running");
    editor.hints("slow.sure");
    assert_eq!(workers(&editor), [worker]);
}

#[test]
fn a_worker_ends_with_its_server() {
    let (mut editor, worker) = busy();
    editor.wire.process.kill().unwrap();
    eventually("the worker to end", || parent(worker).is_none().then_some(()));
}

#[test]
fn a_run_outlives_its_tab_and_ends_when_it_is_stopped_or_its_model_is_gone() {
    let (mut editor, worker) = busy();
    editor.close("slow.sure");
    editor.model_when("slow.sure", |model| model["files"] == json!([]) && model["checks"][0]["state"] == "running");
    assert_eq!(workers(&editor), [worker]);
    editor.execute("surely.stop", json!({ "uri": editor.uri("slow.sure") }));
    editor.check("endless", "cancelled");
    eventually("the worker to end", || parent(worker).is_none().then_some(()));

    let (mut editor, worker) = busy();
    std::fs::remove_file(editor.path("slow.sure")).unwrap();
    editor.close("slow.sure");
    eventually("the worker to end", || parent(worker).is_none().then_some(()));
}

#[test]
fn a_check_that_is_no_longer_quick_is_given_up_while_the_user_types() {
    let mut editor = Editor::start(everything(), json!({ "threads": 1, "checkOnType": true, "quickCheckTime": 1000 }));
    editor.open("slow.sure", &SLOW.replace("0.000002", "0.4"));
    editor.save("slow.sure");
    editor.check("quick", "holds");
    // On a busy machine a run may have been too slow to count as quick.
    while editor.check("endless", "value")["seconds"].as_f64().unwrap() >= 1.0 {
        editor.execute("surely.runAll", Value::Null);
    }
    eventually("the worker to end", || workers(&editor).is_empty().then_some(()));
    editor.replace("slow.sure", "0.4", "0.000002");
    let worker = eventually("a worker to start", || workers(&editor).pop());
    eventually("the worker to end", || parent(worker).is_none().then_some(()));
    assert!(editor.hints("slow.sure")[0].starts_with("stale: "));
}

#[test]
fn a_killed_worker_costs_that_run_alone() {
    let (mut editor, worker) = busy();
    signal("KILL", worker);
    editor.check("endless", "crashed");
    assert!(has(&editor.diagnostic("slow.sure", "unknown")["message"], "SIGKILL"));
    editor.check("quick", "holds");
    editor.save("slow.sure");
    editor.check("endless", "running");
}

#[test]
fn a_worker_that_ignores_a_stop_is_killed() {
    let (mut editor, worker) = busy();
    signal("STOP", worker);
    editor.act("slow.sure", "check ^endless", "Stop");
    editor.check("endless", "cancelled");
    eventually("the worker to end", || parent(worker).is_none().then_some(()));
}

#[test]
fn a_worker_that_hangs_is_killed_and_the_user_is_told() {
    let (mut editor, worker) = busy();
    signal("STOP", worker);
    assert!(editor.hover("slow.sure", "automaton ^Coin").contains("Coin"));
    assert!(has(&editor.check("endless", "crashed")["explanation"], "stopped responding"));
    assert!(has(&editor.wire.next_sent("window/showMessage")["message"], "stopped responding"));
    eventually("the worker to end", || parent(worker).is_none().then_some(()));
}

#[test]
fn the_memory_limit_ends_a_run_visibly_and_the_next_run_has_the_new_limit() {
    let mut editor =
        Editor::start(json!({ "experimental": { "surelyChecks": true } }), json!({ "threads": 1, "memory": 1 }));
    editor.open("slow.sure", SLOW);
    editor.save("slow.sure");
    assert!(has(&editor.check("endless", "unknown")["explanation"], "may use 1 MB; `surely.memory`"));
    let settings = json!({ "threads": 1, "timeout": AMPLE_TIME });
    editor.wire.notify("workspace/didChangeConfiguration", json!({ "settings": { "surely": settings } }));
    editor.save("slow.sure");
    editor.check("quick", "holds");
    editor.check_when("endless", |check| check["state"] == "running" && has(&check["summary"], "so far"));
}

/// A model whose one check, `slow` and the number, never ends.
fn open_slow(editor: &mut Editor, number: usize) -> String {
    let name = format!("slow{number}.sure");
    editor.open(&name, &SLOW.replace("endless", &format!("slow{number}_")).replace("check quick", "// check quick"));
    name
}

/// Waits until this one of the models runs, alone, and never sees more than two workers on the way.
#[track_caller]
fn assert_has_the_machine(editor: &mut Editor, number: usize) {
    let others = (0..MODELS).filter(|other| *other != number).map(|other| format!("slow{other}.sure"));
    let others: Vec<String> = others.collect();
    eventually("one run to have the machine", || {
        // Only those that are there in two looks have lived at the same time.
        let (earlier, later) = (workers(editor), workers(editor));
        assert!(later.iter().filter(|worker| earlier.contains(worker)).count() <= 2, "{later:?}");
        let runs = editor.hints(&format!("slow{number}.sure")).concat().starts_with("running");
        (runs && later.len() == 1 && others.iter().all(|name| editor.hints(name) == ["waiting"])).then_some(())
    });
}

const MODELS: usize = 4;

#[test]
fn slow_models_share_one_machine_and_the_one_in_focus_has_it() {
    let mut editor = Editor::new();
    let names: Vec<String> = (0..MODELS).map(|number| open_slow(&mut editor, number)).collect();
    names.iter().for_each(|name| editor.save(name));
    assert_has_the_machine(&mut editor, MODELS - 1);
    editor.wire.notify("surely/focus", json!({ "uri": editor.uri(&names[1]) }));
    editor.save(&names[2]);
    assert_has_the_machine(&mut editor, 1);

    editor.act(&names[0], "check ^slow", "Stop");
    editor.check("slow0_", "cancelled");
    editor.act(&names[1], "check ^slow", "Stop");
    editor.check("slow2_", "running");
}

#[test]
fn an_experiment_waits_for_the_model_in_focus_and_then_goes_on_where_it_was() {
    let text = SLOW.replace("model dtmc;", "model dtmc; const E = 0.1;").replace("0.000002", "E");
    let mut editor = editor_with(&[("sweep.sure", &text)]);
    let fields = json!({ "check": "endless", "values": "E=0.1,0.000002" });
    draw(&mut editor, "experiment", "sweep.sure", fields.clone(), "run");
    when_shown(&mut editor, "experiment", "sweep.sure", &fields, "1 of 2 settings");
    let other = open_slow(&mut editor, 0);
    editor.save(&other);
    when_shown(&mut editor, "experiment", "sweep.sure", &fields, "1 of 2 settings, waiting");
    assert_shows(&draw(&mut editor, "simulator", "sweep.sure", json!({}), ""), "0 start");

    editor.act(&other, "check ^slow", "Stop");
    when_shown(&mut editor, "experiment", "sweep.sure", &fields, "1 of 2 settings ");
    assert_shows(&draw(&mut editor, "experiment", "sweep.sure", fields, "cancel"), "1 of 2 settings, cancelled");
    eventually("the workers to end", || workers(&editor).is_empty().then_some(()));
}
