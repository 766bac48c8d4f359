//! The UPPAAL reader, driven through the public interface. Its verdicts are tested with the binary.

#![expect(clippy::unwrap_used, reason = "a test fails by panicking, in its helpers too")]

mod diagnostics;
mod editing;
mod limits;
mod network;
mod updates;

use surely_lang::{Language, Reading, Request, Source};
use surely_model::{Model, STACK_BYTES};

fn read_with(texts: &[&str], constants: &[(&str, &str)]) -> Reading {
    let source = |text: &&str| Source { name: "test".into(), language: Language::Uppaal, text: text.to_string() };
    let sources: Vec<_> = texts.iter().map(source).collect();
    let constants: Vec<_> = constants.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    let reader = move || surely_lang::read(Request { sources: &sources, constants: &constants, full_index: true });
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(reader);
    thread.expect("a thread starts").join().expect("no reader panics")
}

fn read(texts: &[&str]) -> Reading {
    read_with(texts, &[])
}

#[track_caller]
fn model(texts: &[&str]) -> Model {
    let reading = read(texts);
    reading.model.unwrap_or_else(|| panic!("{:?} in {texts:?}", reading.diagnostics))
}

fn escaped(code: &str) -> String {
    code.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// With the locations `a`, where it starts, and `b`. Each part is `KIND: TEXT`: its parameters or declarations, the
/// invariant of `a`, or a label of its one edge, which leads from `a` to `b`.
fn template(name: &str, parts: &[&str]) -> String {
    let (mut head, mut invariant, mut labels) = (String::new(), String::new(), String::new());
    for (kind, text) in parts.iter().map(|part| part.split_once(": ").expect("a kind comes first")) {
        let label = format!("<label kind='{kind}'>{}</label>", escaped(text));
        match kind {
            "parameter" | "declaration" => head += &format!("<{kind}>{}</{kind}>", escaped(text)),
            "invariant" => invariant = label,
            _ => labels += &label,
        }
    }
    format!(
        "<template><name>{name}</name>{head}<location id='a'><name>a</name>{invariant}</location>\
         <location id='b'><name>b</name></location><init ref='a'/>\
         <transition><source ref='a'/><target ref='b'/>{labels}</transition></template>"
    )
}

fn document(declarations: &str, templates: &[String], system: &str) -> String {
    let (declarations, system) = (escaped(declarations), escaped(system));
    format!("<nta><declaration>{declarations}</declaration>{}<system>{system}</system></nta>", templates.concat())
}

/// With the one template `P`.
fn single(declarations: &str, parts: &[&str]) -> String {
    document(declarations, &[template("P", parts)], "system P;")
}
