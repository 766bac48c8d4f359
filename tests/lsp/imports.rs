//! Parts, and the models that import them.

use serde_json::json;

use crate::editor::{Editor, has, list, strings};
use crate::writing::rename;

const PART: &str = "/// Counts to its limit.
template Counter(limit, action tick) {
  var n: 0..9 = 0;
  initial mode counting { on tick when n < limit + EXTRA do n := n + 1; when n > 0 goto done; }
  mode done {}
}
";

fn model(check: &str) -> String {
    format!(
        "model mdp;\nimport \"counter.sure\";\nconst EXTRA = 0;\naction go;\nautomaton A = Counter(2, go);\n\
         automaton B = Counter(3, go);\ncheck {check}: always A.n <= 2;\n"
    )
}

fn project(open: &[&str]) -> Editor {
    let mut editor = Editor::new();
    let files = [("counter.sure", PART.to_owned()), ("one.sure", model("first")), ("two.sure", model("second"))];
    files.iter().for_each(|(name, text)| editor.write(name, text));
    files.iter().filter(|(name, _)| open.contains(name)).for_each(|(name, text)| editor.open(name, text));
    editor
}

#[test]
fn an_edit_to_a_part_makes_its_models_stale_and_a_save_checks_them() {
    let editor = Editor::start(crate::editor::everything(), json!({ "checkOnType": false }));
    editor.write("counter.sure", PART);
    let mut editor = editor.opening(&[("one.sure", &model("first")), ("counter.sure", PART)]);
    editor.save("one.sure");
    editor.check("first", "holds");
    editor.replace("counter.sure", "n < limit", "n <= limit");
    editor.check_when("first", |check| check["stale"] == true);
    editor.save("counter.sure");
    editor.check("first", "violated");
}

#[test]
fn a_closed_part_is_taken_as_the_disk_has_it() {
    let mut editor = project(&["one.sure"]);
    editor.save("one.sure");
    editor.check("first", "holds");
    editor.write("counter.sure", &PART.replace("n < limit", "n <= limit"));
    let changes = json!({ "changes": [{ "uri": editor.uri("counter.sure"), "type": 2 }] });
    editor.wire.notify("workspace/didChangeWatchedFiles", changes);
    editor.check_when("first", |check| check["stale"] == true);
    editor.save("one.sure");
    editor.check("first", "violated");
}

#[test]
fn an_import_that_was_missing_is_read_once_it_is_there() {
    let mut editor = Editor::with(&[("one.sure", &model("first"))]);
    editor.diagnostic("one.sure", "unreadable");
    editor.open("counter.sure", PART);
    editor.diagnostics_when("one.sure", |all| all.is_empty());
}

#[test]
fn an_open_part_is_read_with_its_models() {
    let mut editor = project(&["counter.sure"]);
    // On its own it would lack `EXTRA`.
    editor.check_when("second", |_| true);
    editor.diagnostics_when("counter.sure", |all| all.is_empty());
    assert!(editor.hover("counter.sure", "^EXTRA").contains("const EXTRA = 0"));
}

#[test]
fn a_part_that_no_model_imports_has_its_own_mistakes_and_no_others() {
    let mut editor = Editor::with(&[("counter.sure", PART)]);
    let found = editor.diagnostics_when("counter.sure", |all| !all.is_empty());
    assert_eq!(strings(&json!(found), "message").len(), 1);
    assert!(has(&found[0]["message"], "`EXTRA` is not declared"));
}

#[test]
fn a_mistake_in_a_template_shows_at_the_instance_too() {
    let mut editor = project(&["one.sure"]);
    editor.replace("one.sure", "Counter(3, go)", "Counter(true, go)");
    let mark = editor.diagnostic("one.sure", "in-import");
    assert_eq!(editor.covered("one.sure", &mark["range"]), "B");
    assert!(has(&mark["message"], "in counter.sure: expected a number"));
}

#[test]
fn rename_and_references_reach_the_closed_models_of_a_part() {
    let mut editor = project(&["one.sure"]);
    let changes = rename(&mut editor, "one.sure", "A.^n", "count")["result"]["documentChanges"].clone();
    let mut counts: Vec<_> = (list(&changes).iter())
        .map(|it| (it["textDocument"]["uri"].as_str().unwrap().rsplit('/').next().unwrap(), list(&it["edits"]).len()))
        .collect();
    counts.sort();
    assert_eq!(counts, [("counter.sure", 5), ("one.sure", 1), ("two.sure", 1)]);

    editor.write("two.sure", &model("second").replace("= Counter(2", "Counter(2"));
    assert!(has(&rename(&mut editor, "one.sure", "A.^n", "count")["error"]["message"], "two.sure may use this name"));
}

#[test]
fn definitions_and_hovers_cross_files() {
    let mut editor = project(&["one.sure"]);
    for place in ["= ^Counter(2", "\"coun^ter.sure"] {
        assert_eq!(editor.ask_at("definition", "one.sure", place)[0]["uri"], editor.uri("counter.sure"));
    }
    assert!(editor.hover("one.sure", "automaton ^B").contains("Counts to its limit."));
    assert!(editor.hover("one.sure", "action ^go").contains("Used by `A`, `B`."));
    let help = editor.ask_at("signatureHelp", "one.sure", "Counter(2, ^go");
    assert_eq!(
        (&help["signatures"][0]["label"], &help["activeParameter"]),
        (&json!("Counter(limit, action tick)"), &json!(1))
    );
}

#[test]
fn completion_knows_parts_templates_and_sets() {
    let mut editor = project(&["one.sure"]);
    for (old, typed, expected) in [
        ("always A.n <= 2;", "always B.^", &["n"][..]),
        ("always A.n <= 2;", "always B in {done, ^", &["counting", "done"]),
        ("always A.n <= 2;", "always B in {done} expect ^", &["EXTRA", "holds", "violated", "empty", "inf"]),
        ("B = Counter(3, go);", "B = ^", &["Counter"]),
        ("const EXTRA", "import \"^\";const EXTRA", &["counter.sure", "two.sure"]),
    ] {
        editor.replace("one.sure", old, &typed.replace('^', ""));
        let mut offered = strings(&editor.ask_at("completion", "one.sure", typed), "label");
        offered.sort_by_key(|label| expected.iter().position(|wanted| wanted == label));
        assert_eq!(offered, expected, "{typed}");
        editor.replace("one.sure", &typed.replace('^', ""), old);
    }
}
