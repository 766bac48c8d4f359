//! `--format json`. Programs rely on these fields, so add to them and never change one.

use std::collections::BTreeMap;
use std::io;

use serde::Serialize;
use serde_json::{Map, Value as Any, json};
use surely_checker::{Outcome, Verdict};
use surely_engine::float::Float;
use surely_engine::{Event as Move, Firing, State, Trace};
use surely_model::{Check, Diagnostic, Domain, Network, Severity, Span, VarId};

use super::{Printer, Said, write_json};
use crate::check::{Event, Input};

const SCHEMA: u32 = 1;

#[derive(Default)]
pub(super) struct Json {
    said: Said,
    diagnostics: Vec<Message>,
    results: Vec<Answer>,
}

#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    diagnostics: &'a [Message],
    results: &'a [Answer],
}

#[derive(Serialize)]
struct Message {
    severity: Severity,
    code: String,
    message: String,
    /// All three are null for an error in the call.
    file: Option<String>,
    line: Option<u32>,
    column: Option<u32>,
    #[serde(flatten)]
    more: Map<String, Any>,
}

#[derive(Serialize)]
struct Answer {
    name: String,
    file: String,
    line: u32,
    verdict: Verdict,
    value: Any,
    summary: String,
    #[serde(flatten)]
    more: Map<String, Any>,
}

impl Printer for Json {
    fn take(&mut self, event: &Event) -> io::Result<()> {
        match event {
            Event::Problem(problem) if self.said.is_new_problem(problem) => self.diagnostics.push(Message {
                severity: Severity::Error,
                code: "call".into(),
                message: problem.clone(),
                file: None,
                line: None,
                column: None,
                more: Map::new(),
            }),
            Event::Diagnostics(input, all) => {
                self.diagnostics
                    .extend(all.iter().filter(|it| self.said.is_new(input, it)).map(|it| message(input, it)));
            }
            Event::Answered(input, check, outcome) => {
                self.results.push(answer(input, &input.model.checks[*check], outcome))
            }
            Event::Problem(_) | Event::Printed(_) | Event::Sampled(..) => {}
        }
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        write_json(&Document { schema: SCHEMA, diagnostics: &self.diagnostics, results: &self.results })
    }
}

/// The fields that have something to say.
fn present<const N: usize>(fields: [(&str, Any); N]) -> Map<String, Any> {
    let is_empty = |value: &Any| value.is_null() || *value == json!([]) || *value == json!({});
    fields.into_iter().filter(|(_, value)| !is_empty(value)).map(|(name, value)| (name.to_owned(), value)).collect()
}

fn constants(input: &Input) -> Any {
    json!(input.varied.iter().cloned().collect::<BTreeMap<_, _>>())
}

fn place(input: &Input, span: Span, (field, text): (&str, &str)) -> Any {
    let start = input.texts.start(span);
    json!({ field: text, "file": start.file, "line": start.line, "column": start.column })
}

fn message(input: &Input, diagnostic: &Diagnostic) -> Message {
    let start = input.texts.start(diagnostic.span);
    let labels = diagnostic.labels.iter().map(|label| place(input, label.span, ("message", &label.message)));
    Message {
        severity: diagnostic.severity,
        code: diagnostic.code.to_string(),
        message: diagnostic.message.clone(),
        file: Some(start.file.to_owned()),
        line: Some(start.line),
        column: Some(start.column),
        more: present([
            ("help", json!(diagnostic.help)),
            ("labels", labels.collect()),
            ("constants", constants(input)),
        ]),
    }
}

fn answer(input: &Input, check: &Check, outcome: &Outcome) -> Answer {
    let start = input.texts.start(check.span);
    let network = &input.model.networks[check.network.index()];
    let mut stats = json!(outcome.stats);
    stats["seconds"] = json!(outcome.seconds);
    let region =
        outcome.region.as_ref().map(|it| json!({ "safe": it.safe, "unsafe": it.violating, "undecided": it.undecided }));
    Answer {
        name: check.name.clone(),
        file: start.file.to_owned(),
        line: start.line,
        verdict: outcome.verdict,
        value: outcome.truth.map_or_else(|| json!(outcome.value.map(Float)), Any::Bool),
        summary: outcome.summary(),
        more: present([
            ("bounds", json!(outcome.bounds.map(|(low, high)| [Float(low), Float(high)]))),
            ("complement", json!(outcome.complement.map(|(low, high)| [Float(low), Float(high)]))),
            ("exact", json!(outcome.exact)),
            ("confidence", json!(outcome.confidence)),
            ("region", json!(region)),
            ("engine", json!(outcome.engine)),
            ("reason", json!(outcome.reason)),
            ("caveats", json!(outcome.caveats)),
            ("notes", json!(outcome.notes)),
            ("constants", constants(input)),
            ("trace", json!(outcome.trace.as_ref().map(|trace| steps(input, network, trace)))),
            ("stats", stats),
        ]),
    }
}

fn steps(input: &Input, network: &Network, trace: &Trace) -> Vec<Any> {
    let edge = |firing: &Firing| {
        let automaton = network.automaton(firing.automaton);
        place(input, automaton.edges[firing.edge.index()].span, ("automaton", &automaton.name))
    };
    let later = trace.steps.iter().map(|step| match &step.event {
        Move::Delay(delay) => {
            json!({ "kind": "delay", "delay": delay.to_string(), "state": state(network, &step.state) })
        }
        Move::Jump { action, firings } => json!({
            "kind": "jump",
            "action": action.map(|action| &network.actions[action.index()].name),
            "edges": firings.iter().map(edge).collect::<Any>(),
            "state": state(network, &step.state),
        }),
    });
    [json!({ "kind": "start", "state": state(network, &trace.initial) })].into_iter().chain(later).collect()
}

/// A real is a string, so that it stays exact.
fn state(network: &Network, state: &State) -> Map<String, Any> {
    let entry = |id: VarId| {
        let (variable, value) = (network.variable(id), &state[id.index()]);
        let shown = match variable.domain {
            Domain::Bool | Domain::Int { .. } => json!(value),
            _ => json!(network.show(id, value)),
        };
        (shown != "").then(|| (variable.name.clone(), shown))
    };
    network.variable_ids().filter_map(entry).collect()
}
