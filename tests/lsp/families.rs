//! Families of checks, whose members share one line.

use serde_json::{Value, json};

use crate::editor::{Editor, has, list};
use crate::views::{assert_shows, draw, editor_with, when_shown, words};

const TRIES: &str = "model dtmc;
const N = 3;
var lost: 0..4 = 0;
automaton Link { when lost < 4 choose { 1/2: do lost := lost + 1; 1/2: skip; } }
check curve[t in 1..N]: probability(eventually lost > 0 within t);
check few[k in 2..5]: never lost > k;
check last: reachable lost == 4;
";
const HINTS: [&str; 3] = ["3 values, from 0.5 to 0.875", "2 hold, 2 violated: few[2], few[3]", "holds"];

fn answered(editor: &mut Editor) -> Value {
    let is_answered = |check: &Value| check["seconds"].is_number() && check["stale"] == false;
    editor.model_when("m.sure", |model| list(&model["checks"]).iter().all(is_answered) && model["checks"] != json!([]))
}

fn checked(mut editor: Editor) -> Editor {
    editor.save("m.sure");
    answered(&mut editor);
    editor
}

#[test]
fn a_family_has_one_hint_one_row_of_lenses_and_one_error() {
    let mut editor = checked(Editor::with(&[("m.sure", TRIES)]));
    assert_eq!(editor.hints("m.sure"), HINTS);
    assert_eq!(
        editor.lenses("m.sure"),
        ["Run", "Show curve", "Run", "Show results", "Show trace", "Run", "Show trace"]
    );
    editor.settle("m.sure");
    let [error] = &editor.errors("m.sure")[..] else { panic!("not one error") };
    assert!(has(&error["message"], "few[2], few[3]\nfew[2]: violated after 3 steps"), "{error}");
}

#[test]
fn members_keep_their_own_answers_through_edits_and_in_the_cache() {
    let mut editor = checked(
        Editor::start(crate::editor::everything(), json!({ "checkOnType": false })).opening(&[("m.sure", TRIES)]),
    );
    editor.replace("m.sure", "check curve", "check first: reachable lost == 1;\ncheck curve");
    editor.replace("m.sure", "lost > k", "lost >= k");
    assert_eq!(editor.hints("m.sure"), [HINTS[0], &format!("stale: {}", HINTS[1]), HINTS[2]]);
    editor.replace("m.sure", "check first: reachable lost == 1;\n", "");
    editor.replace("m.sure", "lost >= k", "lost > k");
    let mut editor = editor.reloaded().opening(&[("m.sure", TRIES)]);
    let model = answered(&mut editor);
    let summaries: Vec<_> = list(&model["checks"]).iter().map(|check| &check["summary"]).take(5).collect();
    assert_eq!(
        summaries,
        ["0.5 (1/2)", "0.75 (3/4)", "0.875 (7/8)", "violated after 3 steps", "violated after 4 steps"]
    );
}

#[test]
fn a_family_runs_by_its_name_and_opens_as_a_curve() {
    let mut editor = editor_with(&[("m.sure", TRIES)]);
    let target = json!({ "uri": editor.uri("m.sure"), "check": "curve" });
    editor.execute("surely.run", target.clone());
    for id in ["curve[1]", "curve[2]", "curve[3]"] {
        editor.check(id, "value");
    }
    editor.check("few[2]", "idle");
    editor.execute("surely.showCurve", target);
    let opened = editor.wire.next_sent("surely/showView");
    let drawn = draw(&mut editor, opened["view"].as_str().unwrap(), "m.sure", opened["fields"].clone(), "");
    assert_shows(&drawn, "t Verdict Answer 1 value 0.5 (1/2) 2 value 0.75 (3/4)");
    assert!(drawn["body"].as_str().unwrap().matches("<circle").count() == 3 && !words(&drawn).contains("reachable"));
}

#[test]
fn an_experiment_follows_a_check_that_a_growing_family_moves() {
    let mut editor = editor_with(&[("m.sure", TRIES)]);
    let fields = json!({ "check": "few[2]", "values": "N=1,9" });
    draw(&mut editor, "experiment", "m.sure", fields.clone(), "run");
    let drawn = when_shown(&mut editor, "experiment", "m.sure", &fields, "2 of 2 settings");
    assert_shows(&drawn, "Answer 1 violated 9 violated");
}

#[test]
fn a_large_family_is_one_line_of_hints() {
    let mut editor = checked(Editor::with(&[("m.sure", &TRIES.replace("k in 2..5", "k in 2..1000"))]));
    assert_eq!(editor.hints("m.sure")[1], "997 hold, 2 violated: few[2], few[3]");
    assert_eq!(editor.lenses("m.sure").len(), 7);
}

#[test]
fn a_model_that_is_listed_twice_has_a_curve_for_each_entry() {
    let text = TRIES.split("check few").next().unwrap();
    let editor = editor_with(&[]);
    editor.write(
        "surely.toml",
        &[2, 4].map(|n| format!("[[model]]\nfiles = ['m.sure']\nconstants = {{ N = {n} }}\n")).concat(),
    );
    let mut editor = editor.opening(&[("m.sure", text)]);
    editor.save("m.sure");
    when_shown(&mut editor, "results", "m.sure", &json!({}), "curve (N=2) 2 values");
    let drawn =
        when_shown(&mut editor, "results", "m.sure", &json!({ "family": "curve (N=4)" }), "curve (N=4) 4 values");
    assert!(!words(&drawn).contains("2 values"));
}
