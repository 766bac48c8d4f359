//! `--format sarif`: SARIF 2.1.0, which code hosts show on a pull request.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value as Any, json};
use surely_checker::{Outcome, Verdict};
use surely_model::{Check, Diagnostic, Span};

use super::{Printer, Said, setting, write_json};
use crate::check::{Event, Input};

const NOT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
/// Those at the end of a trace are kept.
const MOST_STEPS: usize = 1_000;

#[derive(Default)]
pub(super) struct Sarif {
    said: Said,
    results: Vec<Any>,
    problems: Vec<Any>,
}

impl Printer for Sarif {
    fn take(&mut self, event: &Event) -> io::Result<()> {
        match event {
            Event::Problem(problem) => self.problems.push(json!({ "level": "error", "message": message(problem) })),
            Event::Diagnostics(input, all) => {
                self.results.extend(all.iter().filter(|it| self.said.is_new(input, it)).map(|it| mistake(input, it)));
            }
            Event::Answered(input, check, outcome) => {
                self.results.extend(finding(input, &input.model.checks[*check], outcome))
            }
            Event::Printed(_) | Event::Sampled(..) => {}
        }
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        let rules: BTreeSet<_> = self.results.iter().filter_map(|result| result["ruleId"].as_str()).collect();
        let rules: Vec<_> = rules.into_iter().map(|id| json!({ "id": id })).collect();
        write_json(&json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": { "driver": { "name": "surely", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
                "invocations": [{ "executionSuccessful": self.problems.is_empty(), "toolExecutionNotifications": self.problems }],
                "columnKind": "unicodeCodePoints",
                "results": self.results,
            }],
        }))
    }
}

/// In SARIF, square brackets make a link and braces a placeholder.
fn message(text: &str) -> Any {
    let escaped =
        text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}");
    json!({ "text": escaped })
}

/// Relative to the working folder where it can be, which is how a code host finds the file.
fn uri(file: &str) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let path =
        Path::new(file).strip_prefix(here).or_else(|_| Path::new(file).strip_prefix(".")).unwrap_or(Path::new(file));
    let slashed = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let encoded = utf8_percent_encode(&slashed, NOT_IN_A_PATH).to_string();
    if path.is_absolute() { format!("file:///{}", encoded.trim_start_matches('/')) } else { encoded }
}

fn location(input: &Input, span: Span, text: Option<&str>) -> Any {
    let (start, end) = (input.texts.start(span), input.texts.end(span));
    let region =
        json!({ "startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column });
    let mut location =
        json!({ "physicalLocation": { "artifactLocation": { "uri": uri(start.file) }, "region": region } });
    if let Some(text) = text {
        location["message"] = message(text);
    }
    location
}

fn mistake(input: &Input, diagnostic: &Diagnostic) -> Any {
    let text = diagnostic.help.iter().fold(diagnostic.message.clone(), |text, help| format!("{text}\n{help}"));
    json!({
        "ruleId": diagnostic.code,
        "level": diagnostic.severity,
        "message": message(&text),
        "locations": [location(input, diagnostic.span, None)],
        "relatedLocations": diagnostic.labels.iter().map(|label| location(input, label.span, Some(&label.message))).collect::<Any>(),
    })
}

/// An error is among the diagnostics already.
fn finding(input: &Input, check: &Check, outcome: &Outcome) -> Option<Any> {
    let level = match outcome.standing() {
        Verdict::Violated => "error",
        Verdict::Unknown => "warning",
        Verdict::Holds | Verdict::Value | Verdict::Error => return None,
    };
    let name =
        if input.varied.is_empty() { check.name.clone() } else { format!("{} with {}", check.name, setting(input)) };
    let mut result = json!({
        "ruleId": if outcome.expectation.is_some() { json!("unexpected") } else { json!(outcome.verdict()) },
        "level": level,
        "message": message(&format!("{name}: {}", outcome.summary())),
        "locations": [location(input, check.span, None)],
    });
    if !outcome.steps.is_empty() {
        let steps = outcome.steps[outcome.steps.len().saturating_sub(MOST_STEPS)..].iter().map(|step| {
            json!({ "location": location(input, step.edges.first().copied().unwrap_or(check.span), Some(&step.text())) })
        });
        result["codeFlows"] = json!([{ "threadFlows": [{ "locations": steps.collect::<Any>() }] }]);
    }
    Some(result)
}
