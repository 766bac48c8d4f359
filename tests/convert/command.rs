//! Which files are read, where values come from, and what is written.

use crate::assert_has;
use crate::support::{Folder, column};

const COIN: &str = "dtmc\nconst double p;\nmodule coin\n  s : [0..2];\n  [] s=0 -> p:(s'=1) + 1-p:(s'=2);\nendmodule\n";
const HEADS: &str = "\"heads\": P=? [ F s=1 ];\n";
const TAILS: &str = "\"tails\": P=? [ F s=2 ];\n";

#[test]
fn properties_are_found_as_check_finds_them() {
    let folder = Folder::with(&[("coin.pm", COIN), ("coin.props", HEADS), ("coin.pctl", TAILS)]);
    let checks = |files: &str| {
        let text = folder.run(&format!("convert {files} --const p=0.25")).stdout;
        ["check heads:", "check tails:"].map(|check| text.contains(check))
    };
    assert_eq!(checks("coin.pm"), [true, true]);
    assert_eq!(checks("coin.pm coin.pctl"), [false, true]);
    assert_eq!(checks("coin.props"), [true, false]);
}

#[test]
fn the_flag_beats_the_project_file() {
    let config = "[[model]]\nfiles = [\"coin.pm\", \"coin.props\"]\nsweep = { p = \"0.1:0.1:0.3\" }\n";
    let folder = Folder::with(&[("coin.pm", COIN), ("coin.props", HEADS), ("surely.toml", config)]);
    let run = folder.run("convert coin.pm");
    assert_has(&run.stdout, &["const p = 0.1;", "check heads:"]);
    assert_has(&run.stderr, &["`p` has several values in surely.toml"]);
    let run = folder.run("convert coin.pm --const p=1e-9");
    assert_has(&run.stdout, &["const p = 1e-9;"]);
    assert_eq!(run.stderr, "");
}

#[test]
fn the_output_is_a_new_file() {
    let folder = Folder::with(&[("coin.pm", COIN), ("coin.props", HEADS), ("notes.txt", "mine")]);
    let run = folder.run("convert coin.pm --const p=0.25 -o coin.sure");
    assert_eq!((run.status, run.stdout.as_str(), run.stderr.as_str()), (0, "", ""));
    assert_eq!(column(&folder.check("coin.sure"), "value"), serde_json::json!([0.25]));
    assert_eq!(column(&folder.check("coin.pm --const p=0.25"), "value"), serde_json::json!([0.25]));

    let written = folder.read("coin.sure");
    for (output, cause) in [
        ("coin.sure", "it exists already"),
        ("notes.txt", "it exists already"),
        ("coin.pm", "is for surely to read"),
        ("new.prism", "is for surely to read"),
        ("surely.toml", "is for surely to read"),
        ("nowhere/coin.sure", "its folder does not exist"),
    ] {
        let run = folder.run(&format!("convert coin.pm --const p=0.5 --output {output}"));
        assert_eq!(run.status, 2);
        assert_has(&run.stderr, &[cause]);
    }
    assert_eq!(["coin.sure", "notes.txt", "coin.pm"].map(|name| folder.read(name)), [&written, "mine", COIN]);

    assert_eq!(folder.run("convert coin.pm -o refused.sure").status, 2);
    assert!(!folder.path("refused.sure").exists());
}

#[test]
fn a_wrong_call_is_explained() {
    let folder = Folder::with(&[("coin.pm", COIN), ("own.sure", "model dtmc;")]);
    for (arguments, cause) in [
        ("own.sure", "only PRISM models can be converted"),
        (".", "is a folder"),
        ("missing.pm", "cannot read missing.pm"),
        ("coin.pm --const p=0.1,0.2", "give `p` one value"),
        ("coin.pm --const p=0.1,q=1", "no such constant"),
        ("coin.pm --const p=true", "cannot be given the value"),
    ] {
        let run = folder.run(&format!("convert {arguments}"));
        assert_eq!((run.status, run.stdout.as_str()), (2, ""), "{arguments}");
        assert_has(&run.stderr, &[cause]);
    }
}

#[test]
fn marks_line_ends_and_accents() {
    let text = "// Pièce\ndtmc\nmodule dé // café\n  côté : [0..1];\n  [] côté≤0 → (côté'=côté+1);\nendmodule\nP=? [F côté=1] // fin";
    let plain = crate::converted(text);
    assert_has(&plain, &["// Pièce\nmodel dtmc;", "automaton dé { // café", "eventually dé.côté == 1); // fin\n"]);
    let folder = Folder::with(&[
        ("crlf.pm", &format!("\u{FEFF}{}", text.replace('\n', "\r\n"))),
        ("cr.pm", &text.replace('\n', "\r")),
    ]);
    folder.write("wide.pm", format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_eq!(folder.run("convert crlf.pm").stdout, plain.replace('\n', "\r\n"));
    assert_eq!(folder.run("convert cr.pm").stdout, plain);
    assert_eq!(folder.run("convert wide.pm").stdout, plain);
}
