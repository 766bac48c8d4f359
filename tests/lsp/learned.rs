//! What the checker learned, shown in the source.

use lsp_types::Url;
use serde_json::json;

use crate::editor::{Editor, has, list, strings};
use crate::{GATE, slow_gate};

#[test]
fn what_no_run_reaches_is_dimmed_until_the_meaning_changes() {
    let mut editor = Editor::with_all();
    for (file, starts, old, new) in [
        ("gate.sure", &["when late(y, 100)", "mode jammed"][..], "= 4;", "= 3;"),
        ("coin.prism", &["[] tosses = 5"], "= 3;", "= 5;"),
        ("pump.pha", &["loc broken"], ":= 2;", ":= 1;"),
    ] {
        editor.save(file);
        editor.diagnostic(file, "unreachable");
        editor.replace(file, "// A ", "// Moved\n// down. A ");
        let all = editor.diagnostics_when(file, |_| true);
        let dimmed: Vec<_> = all.iter().filter(|it| it["code"] == "unreachable" && it["tags"] == json!([1])).collect();
        assert_eq!(dimmed.len(), starts.len(), "{dimmed:?}");
        for (found, start) in dimmed.iter().zip(starts) {
            assert!(editor.covered(file, &found["range"]).starts_with(start), "{found}");
        }
        editor.replace(file, old, new);
        assert!(editor.diagnostics_when(file, |_| true).iter().all(|it| it["code"] != "unreachable"));
    }
}

#[test]
fn hovers_give_reachable_ranges_and_say_how_exact_they_are() {
    let mut editor = Editor::with_all();
    for (file, place, range) in [
        ("gate.sure", "mode ^lowering", "`Gate.y in [0, 4]`"),
        ("gate.sure", "clock ^t", "`Train.t in [0, inf)`"),
        ("coin.prism", "^tosses :", "`tosses in [0, 3]`"),
        ("pump.pha", "var: ^level", "`level in [0, 12]`"),
        ("pump.pha", "loc ^stopping", "`level in [10, 12]`"),
    ] {
        editor.save(file);
        editor.diagnostic(file, "unreachable");
        let hover = editor.hover(file, place);
        assert!(hover.contains(range) && hover.contains("(exact)"), "{hover}");
    }
    assert!(editor.hover("gate.sure", "mode ^jammed").contains("No run reaches"));
    editor.replace("gate.sure", "= 4;", "= 3;");
    assert!(!editor.hover("gate.sure", "mode ^lowering").contains("Gate.y"));
}

#[test]
fn a_range_under_an_affine_flow_is_called_an_over_approximation() {
    let text = "model hybrid; real level = 8;
        automaton Tank {
          initial mode draining { flow level' == -level; invariant 0 <= level <= 8; when level > 8 goto full; }
          mode full {}
        }";
    let mut editor = Editor::new();
    editor.open("tank.sure", text);
    editor.save("tank.sure");
    editor.diagnostic("tank.sure", "unreachable");
    let hover = editor.hover("tank.sure", "real ^level");
    assert!(hover.contains("(over-approximation): `level in") && hover.contains("0, 8]`"), "{hover}");
}

#[test]
fn a_check_that_holds_only_vacuously_gets_a_warning() {
    let premise = format!("{GATE}check empty: always Gate in jammed implies Train in far;\n");
    let chain = "model dtmc; var n: 0..2 = 0; automaton A { do n := 1; } check odd: always n == 2 implies n < 1;";
    let mut editor = Editor::with(&[("gate.sure", &premise), ("chain.sure", chain)]);
    for file in ["gate.sure", "chain.sure"] {
        editor.save(file);
        editor.diagnostics_when(file, |all| all.iter().any(|it| it["severity"] == 2 && has(&it["message"], "premise")));
    }
}

#[test]
fn a_stuck_model_has_its_error_at_the_invariant_with_the_trace() {
    let text = "model hybrid;
        automaton A { clock x; initial mode a { invariant x <= 2; when x > 2 goto b; } mode b {} }
        check early: never A.x > 3;";
    let mut editor = Editor::with(&[("stuck.sure", text)]);
    editor.save("stuck.sure");
    editor.check("early", "error");
    let error = editor.diagnostic("stuck.sure", "time-stops");
    assert_eq!((editor.covered("stuck.sure", &error["range"]), &error["severity"]), ("x <= 2", &json!(1)));
    let related = strings(&error["relatedInformation"], "message").join("\n");
    assert!(related.contains("the guard is false") && related.contains("wait 2"), "{related}");
}

#[test]
fn a_violation_marks_its_edges_and_the_conjunct_that_fails() {
    let text = format!("{}check both: always Train.t >= 0 and not Train in crossing;\n", slow_gate());
    let mut editor = Editor::with(&[("gate.sure", &text.replace("check safe", "// check safe"))]);
    editor.save("gate.sure");
    editor.check("both", "violated");
    editor.replace("gate.sure", "model", "// All moves down a line.\nmodel");
    let all = editor.diagnostics_when("gate.sure", |_| true);
    let marked = |code: &str| -> Vec<&str> {
        all.iter().filter(|it| it["code"] == code).map(|it| editor.covered("gate.sure", &it["range"])).collect()
    };
    let edges = [
        "on approach do t := 0 goto near;",
        "when t >= APPROACH goto crossing;",
        "on approach do y := 0 goto lowering;",
    ];
    assert!(marked("trace").starts_with(&edges), "{:?}", marked("trace"));
    assert_eq!(marked("fails"), ["not Train in crossing"]);
    let violation = all.iter().find(|it| it["code"] == "violated").unwrap();
    let steps: Vec<String> =
        list(&violation["relatedInformation"]).iter().map(|it| editor.line_at(&it["location"])).collect();
    assert!(steps.contains(&format!("gate.sure: {}", edges[1])), "{steps:?}");
}

#[test]
fn a_violation_in_a_companion_marks_the_edges_in_its_model() {
    let mut editor = Editor::with_all();
    editor.replace("coin.props", "P>=0.8 [ F \"heads\" ]", "A [ G side = 0 ]");
    editor.save("coin.props");
    let edge = editor.diagnostic("coin.prism", "trace");
    assert!(editor.covered("coin.prism", &edge["range"]).starts_with("[toss] side = 0"), "{edge}");
}

#[test]
fn a_trace_opens_as_text() {
    let mut editor = Editor::with(&[("gate.sure", &slow_gate())]);
    editor.save("gate.sure");
    editor.check("safe", "violated");
    editor.act("gate.sure", "check ^safe", "Show the trace");
    let shown = editor.wire.next_sent("window/showDocument");
    let path = Url::parse(shown["uri"].as_str().unwrap()).unwrap().to_file_path().unwrap();
    let trace = std::fs::read_to_string(&path).unwrap();
    assert!(trace.contains("approach") && trace.contains("crossing") && trace.contains("gate.sure:18"), "{trace}");
    editor.wire.request("shutdown", json!(null));
    assert!(!path.exists());
}
