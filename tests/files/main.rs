//! A file as people save or paste it gives the clean file's results, in each language.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

const MODELS: [&[&str]; 4] =
    [&["ramp.sure"], &["walk.prism", "walk.props"], &["ramp.pha", "script.cfg"], &["ramp.xml", "ramp.cfg"]];

fn clean(name: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files/models").join(name);
    fs::read_to_string(path).expect("the model is there")
}

/// The exit status, the code and line of each diagnostic, and each result's answer and line.
fn outcome(files: &[&str], save: &dyn Fn(&str, String) -> Vec<u8>) -> String {
    let folder = tempfile::Builder::new().prefix("mes modèles ").tempdir().expect("a temporary folder");
    let paths: Vec<_> = files.iter().map(|name| folder.path().join(name)).collect();
    for (name, path) in files.iter().zip(&paths) {
        fs::write(path, save(name, clean(name))).expect("the temporary folder can be written");
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_surely"));
    let output = command.args(["check", "--format", "json"]).args(&paths).output().expect("surely starts");
    let report: Value = serde_json::from_slice(&output.stdout).expect("a report");
    let entries = ["diagnostics", "results"].into_iter().filter_map(|list| report[list].as_array()).flatten();
    // A pasted sign may get a warning, since the language's own tool would refuse it.
    let entries = entries.filter(|entry| entry["code"] != "pasted-character");
    let lines =
        entries.map(|entry| ["code", "line", "verdict", "value", "exact"].map(|field| entry[field].to_string()));
    lines.fold(output.status.to_string(), |all, line| format!("{all}\n{}", line.join(" ")))
}

#[track_caller]
fn changes_nothing(save: impl Fn(&str, String) -> Vec<u8>) {
    for files in MODELS {
        assert!(files.iter().any(|name| save(name, clean(name)) != clean(name).as_bytes()), "{files:?} stay clean");
        let expected = outcome(files, &|_, text| text.into_bytes());
        assert!(
            expected.contains("false") && expected.lines().skip(1).all(|line| line.starts_with("null")),
            "{expected}"
        );
        assert_eq!(outcome(files, &save), expected, "{files:?}");
    }
}

#[track_caller]
fn may_replace(pairs: &[(&str, &str)]) {
    changes_nothing(|_, text| pairs.iter().fold(text, |text, (plain, other)| text.replace(plain, other)).into_bytes());
}

#[test]
fn byte_order_marks() {
    changes_nothing(|_, text| format!("\u{FEFF}{text}").into_bytes());
    changes_nothing(|_, text| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect());
    changes_nothing(|_, text| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect());
}

#[test]
fn line_ends_and_tabs() {
    may_replace(&[("\n", "\r\n")]);
    may_replace(&[("\n", "\r")]);
    may_replace(&[("\n", " \t\n"), ("  ", "\t")]);
    changes_nothing(|_, text| text.trim_end().into());
}

#[test]
fn a_latin_1_comment() {
    changes_nothing(|_, text| text.replace("cafe", "café").chars().map(|letter| letter as u8).collect());
}

#[test]
fn pasted_signs() {
    may_replace(&[(" <= ", " ≤ "), (" &lt;= ", " ≤ "), (" >= ", " ≥ ")]);
    may_replace(&[(" - ", " − ")]);
    may_replace(&[(" - ", " – ")]);
    may_replace(&[(" * ", " × ")]);
    may_replace(&[("'", "’")]);
    may_replace(&[("'", "′")]);
}

#[test]
fn non_breaking_spaces() {
    for space in ["\u{A0}", "\u{202F}", "\u{2009}"] {
        may_replace(&[(" = ", &format!("{space}={space}")), (" == ", &format!("{space}=={space}"))]);
    }
}
