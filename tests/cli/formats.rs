use serde_json::json;

use crate::RAMP;
use crate::support::{Folder, column, example};

#[test]
fn json_has_the_promised_fields() {
    let report = Folder::with(&[("m.sure", RAMP)]).check("m.sure");
    assert_eq!((&report["schema"], &report["diagnostics"]), (&json!(1), &json!([])));
    assert_eq!(column(&report, "verdict"), json!(["violated", "value", "holds"]));
    assert_eq!(column(&report, "value"), json!([false, null, true]));
    assert_eq!(column(&report, "line"), json!([13, 14, 15]));
    assert_eq!(column(&report, "exact"), json!([null, "[0, 5]", null]));
    assert_eq!(column(&report, "bounds"), json!([null, [0.0, 5.0], null]));
    let first = &report["results"][0];
    assert_eq!((&first["file"], &first["engine"]), (&json!("m.sure"), &json!("zones")));
    assert!(first["stats"]["seconds"].is_f64() && first["stats"]["iterations"].is_u64());
    let edge = json!({ "automaton": "Ramp", "file": "m.sure", "line": 7, "column": 5 });
    let trace = json!([
        { "kind": "start", "state": { "Ramp": "rising", "Ramp.x": "0" } },
        { "kind": "delay", "delay": "5", "state": { "Ramp": "rising", "Ramp.x": "5" } },
        { "kind": "jump", "action": null, "edges": [edge], "state": { "Ramp": "done", "Ramp.x": "5" } },
    ]);
    assert_eq!(first["trace"], trace);
}

#[test]
fn the_trace_of_a_response_marks_its_cause_and_its_ending() {
    let text = "model hybrid; clock t; action ask;
        automaton A { initial mode a { on ask do t := 0 goto b; goto c; } mode b { invariant t <= 1; } mode c { } }
        check stops: ask leadsto A in a; check idles: A in c leadsto A in a;";
    let report = Folder::with(&[("m.sure", text)]).check("m.sure");
    let ending = |check: usize| {
        let steps = report["results"][check]["trace"].as_array().expect("it is violated");
        assert_eq!(
            steps.iter().filter(|step| step["cause"] == true).map(|step| &step["kind"]).collect::<Vec<_>>(),
            ["jump"]
        );
        ["kind", "text"].map(|field| steps[steps.len() - 1][field].clone())
    };
    assert_eq!([ending(0), ending(1)], [["stop", "stops here"], ["loop", "waits for ever"]]);
}

#[test]
fn infinity_is_a_string() {
    let clock = "model hybrid; clock t; automaton A { } check c: range(t);";
    let stuck = "model dtmc; var n: 0..1 = 0; automaton A { skip; } check c: expected(steps until n == 1);";
    let folder = Folder::with(&[("clock.sure", clock), ("stuck.sure", stuck)]);
    assert_eq!(folder.check("clock.sure")["results"][0]["bounds"], json!([0.0, "inf"]));
    assert_eq!(folder.check("stuck.sure")["results"][0]["value"], "inf");
}

#[test]
fn a_column_counts_characters() {
    let folder = Folder::with(&[("m.sure", "model hybrid;\r\n/* é😀 */ check c: never y > 1;\r\n")]);
    let mistake = &folder.check("m.sure")["diagnostics"][0];
    assert_eq!(
        [&mistake["code"], &mistake["line"], &mistake["column"]],
        [&json!("unknown-name"), &json!(2), &json!(25)]
    );
}

#[test]
fn the_terminal_shows_verdicts_a_trace_and_the_part_that_fails() {
    let run = Folder::with(&[("m.sure", RAMP)]).run("check m.sure");
    let lines: Vec<_> = run
        .stdout
        .lines()
        .map(|line| line.split("  (polyhedra").next().unwrap().split("  (zones").next().unwrap())
        .collect();
    for expected in [
        "✗ low: violated after 2 steps",
        "  step  time",
        "     0     0  start               Ramp in rising, Ramp.x = 0",
        "     1     5  wait 5              Ramp.x = 5",
        "     2     5  Ramp rising → done  (line 7)",
        "= height: [0, 5]",
        "✓ bounded: holds, by 5",
        "3 checks: 1 holds, 1 value, 1 violated",
    ] {
        assert!(lines.contains(&expected), "{expected}\n{}", run.stdout);
    }
    assert!(run.stdout.contains("Ramp in rising or Ramp.x <= 4") && !run.stdout.contains("Ramp.x >= 0"));
}

#[test]
fn a_mistake_is_shown_in_its_line_with_advice() {
    let run = Folder::with(&[("m.sure", &RAMP.replace("x <= TOP", "x <= TPO"))]).run("check m.sure");
    for expected in ["error[unknown-name]", "m.sure:6:20", "invariant x <= TPO;", "did you mean `TOP`?"] {
        assert!(run.stderr.contains(expected), "{expected}\n{}", run.stderr);
    }
    assert_eq!(run.stdout, "");
}

#[test]
fn a_model_cannot_steer_the_terminal() {
    let folder = Folder::with(&[("m.sure", "model hybrid; check c: never y > 1; // \u{1b}]0;title\u{7} \u{9b}2J")]);
    let mut command = folder.command("check m.sure");
    let stderr = String::from_utf8(command.env("CLICOLOR_FORCE", "1").output().unwrap().stderr).unwrap();
    assert!(
        stderr.contains("\u{1b}[") && !stderr.contains("\u{1b}]") && !stderr.contains(['\u{7}', '\u{9b}']),
        "{stderr:?}"
    );
}

#[test]
fn a_very_long_line_is_not_printed() {
    let model = format!("model hybrid; const A = {}y;", "1 + ".repeat(5_000));
    let run = Folder::with(&[("m.sure", &model)]).run("check m.sure");
    assert!(run.stderr.len() < 500 && run.stderr.contains("m.sure:1:20025"), "{}", run.stderr);
}

#[test]
fn past_fifty_broken_properties_each_gets_one_line() {
    let properties: String = (1..=60).map(|number| format!("P=? [ F gone{number} ];\n")).collect();
    let folder =
        Folder::with(&[("m.pm", "dtmc module M x : bool; [] true -> true; endmodule"), ("m.props", &properties)]);
    let run = folder.run("check m.pm m.props");
    assert_eq!(run.stderr.matches("[ m.props:").count(), 50, "{}", run.stderr);
    assert!(run.stderr.contains("m.props:60:9: error[unknown-name]: "), "{}", run.stderr);
}

#[test]
fn sarif_places_a_violation_and_its_steps() {
    let folder = Folder::with(&[("my models/m.sure", &example("fischer.sure"))]);
    let output = folder.command("check --format sarif --const WAIT=2").arg("./my models/m.sure").output().unwrap();
    let log = crate::support::Run::from(output).json();
    assert_eq!(log["version"], "2.1.0");
    let [result] = log["runs"][0]["results"].as_array().unwrap().as_slice() else { panic!("{log}") };
    assert_eq!((&result["ruleId"], &result["level"]), (&json!("violated"), &json!("error")));
    let place = &result["locations"][0]["physicalLocation"];
    let line = example("fischer.sure").lines().position(|line| line.starts_with("check mutex")).unwrap() + 1;
    assert_eq!(
        (&place["artifactLocation"]["uri"], &place["region"]["startLine"]),
        (&json!("my%20models/m.sure"), &json!(line))
    );
    let steps = result["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap();
    assert!(steps.last().unwrap()["location"]["message"]["text"].as_str().unwrap().contains("\\] test → critical"));
}
