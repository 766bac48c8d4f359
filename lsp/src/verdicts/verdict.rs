//! One answer, and the diagnostics that show it.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use surely_checker::narrate::narrate;
use surely_checker::{Outcome, TraceStep, Verdict as Kind};
use surely_engine::Stop;
use surely_model::{EngineChoice, Label, Options, Span};
use tower_lsp::lsp_types::{Diagnostic, DiagnosticSeverity};

use super::{Entry, State};
use crate::settings::Declared;
use crate::snapshot::Snapshot;
use crate::worker::{Ending, Limits};

/// The most steps that a diagnostic lists. Those at the end of a trace are the ones that matter.
const MAX_STEPS: usize = 40;
const MAX_STEP_NUMBERS: usize = 8;

#[derive(Clone)]
pub(crate) struct Verdict {
    pub(crate) outcome: Arc<Outcome>,
    pub(crate) ending: Ending,
    /// The text that was checked, to which the outcome's spans refer.
    pub(crate) origin: Arc<Snapshot>,
    /// Among the checks of `origin`.
    pub(crate) check: usize,
    /// Those that a command asked for.
    pub(crate) options: Options,
    pub(crate) limits: Limits,
}

impl Verdict {
    pub(crate) fn state(&self) -> State {
        match (self.outcome.standing(), self.ending) {
            (Kind::Holds, _) => State::Holds,
            (Kind::Violated, _) => State::Violated,
            (Kind::Value, _) => State::Value,
            (Kind::Error, _) => State::Error,
            (Kind::Unknown, Ending::Crashed) => State::Crashed,
            (Kind::Unknown, Ending::Stopped(Stop::Cancelled)) => State::Cancelled,
            (Kind::Unknown, _) => State::Unknown,
        }
    }

    /// Whether it says something of the check, and not only of its run.
    pub(crate) fn is_answer(&self) -> bool {
        !matches!(self.state(), State::Cancelled | State::Crashed)
    }

    /// Whether a new run within these limits would only repeat it.
    pub(crate) fn stands(&self, limits: Limits) -> bool {
        match self.state() {
            State::Cancelled | State::Crashed => false,
            State::Unknown => self.ending == Ending::Finished || self.limits == limits,
            _ => true,
        }
    }

    pub(crate) fn options_used(&self) -> Options {
        let own = self.origin.model().map(|model| model.checks[self.check].options.clone()).unwrap_or_default();
        self.options.or(&own).or(&self.origin.plan.options)
    }

    pub(crate) fn explanation(&self) -> String {
        std::iter::once(self.outcome.summary()).chain(self.outcome.notes.iter().cloned()).collect::<Vec<_>>().join("\n")
    }

    pub(crate) fn has_trace(&self) -> bool {
        self.outcome.has_traces()
    }

    /// It is violated, and its author expects nothing else of it than to hold.
    pub(crate) fn wants_mending(&self) -> bool {
        self.outcome.verdict() == Kind::Violated && self.outcome.standing() == Kind::Violated
    }

    /// That of its check.
    pub(super) fn name(&self) -> &str {
        &self.origin.listed_checks[self.check].name
    }

    pub(crate) fn was_sampled(&self) -> bool {
        self.outcome.is_from(EngineChoice::Sample)
    }

    /// Where a span of the outcome is in another text. None if the verdict is stale there.
    pub(crate) fn spans_in<'a>(&'a self, shown: &'a Snapshot) -> impl Fn(Span) -> Option<Span> + Copy + 'a {
        let twin = self.origin.twin(self.check, shown);
        move |span| self.origin.meaning()?.carry(span, shown.meaning()?, Some((self.check, twin?)))
    }

    /// The part of the check that fails, with the members of families named.
    fn failing_text(&self) -> Option<String> {
        let model = self.origin.model()?;
        let check = &model.checks[self.check];
        let network = &model.networks[check.network.index()];
        surely_views::failing_text(|span| self.origin.spelling(span), network, check, &self.outcome)
    }

    /// Each step's number and text, with the edges that it takes.
    fn steps(&self, steps: &[TraceStep], shown: &Snapshot) -> Vec<(usize, String, Vec<Span>)> {
        let carry = self.spans_in(shown);
        let steps = steps.iter().enumerate();
        steps
            .map(|(number, step)| (number, step.text(), step.edges.iter().filter_map(|it| carry(*it)).collect()))
            .collect()
    }
}

impl Entry {
    /// `family` sums up the family that it speaks for.
    pub(super) fn diagnostics(
        &self,
        shown: &Snapshot,
        declared: &Declared,
        family: Option<&str>,
    ) -> Vec<(Span, Diagnostic)> {
        let Some(verdict) = self.verdict.as_ref().filter(|_| self.span.start < self.span.end) else {
            return Vec::new();
        };
        let remark = |span, severity, code, message| (span, shown.remark(span, severity, code, message));
        let (severity, code) = match verdict.outcome.standing() {
            Kind::Violated if verdict.outcome.expectation.is_some() => (DiagnosticSeverity::ERROR, "unexpected"),
            Kind::Violated => (DiagnosticSeverity::ERROR, "violated"),
            Kind::Error => (DiagnosticSeverity::ERROR, "error"),
            Kind::Unknown => (DiagnosticSeverity::WARNING, "unknown"),
            Kind::Holds => (DiagnosticSeverity::INFORMATION, "holds"),
            Kind::Value => (DiagnosticSeverity::INFORMATION, "value"),
        };
        let hint_suffices = severity == DiagnosticSeverity::INFORMATION && declared.refreshes_hints;
        if self.fresh(shown).is_none() {
            let stale = remark(
                self.span,
                DiagnosticSeverity::INFORMATION,
                "stale",
                shown
                    .plan
                    .qualify(&family.map_or_else(|| format!("stale: {}", verdict.outcome.summary()), str::to_owned)),
            );
            return (!hint_suffices).then_some(stale).into_iter().collect();
        }
        // The old answer must not pass for that of the run under way.
        if self.awaited.is_some() {
            return Vec::new();
        }

        let carry = verdict.spans_in(shown);
        let steps = verdict.steps(&verdict.outcome.steps, shown);
        let outcome = &verdict.outcome;
        let error = outcome.error().into_iter().filter_map(|error| carried(error, carry)).map(|mut error| {
            error.labels.extend(step_labels(&steps, error.span));
            error
        });
        let others = error.chain(outcome.warnings.iter().filter_map(|warning| carried(warning, carry)));
        let mut all: Vec<_> = others.map(|it| (it.span, shown.diagnostic(&it, &declared.abilities))).collect();
        if !hint_suffices {
            let mut message = shown.plan.caption().map(|caption| format!("{caption}: ")).unwrap_or_default();
            message.extend(family.map(|summary| format!("{summary}\n{}: ", verdict.name())));
            message += &outcome.summary();
            // Such a client shows the diagnostic in place of the hint.
            message.extend(self.was().filter(|_| !declared.refreshes_hints).map(|was| format!(" (was {was})")));
            message.extend(outcome.notes.iter().map(|note| format!("\n{note}")));
            let (span, mut main) = remark(self.span, severity, code, message);
            shown.relate(&mut main, &step_labels(&steps, self.span), &declared.abilities);
            all.insert(0, (span, main));
        }
        if severity == DiagnosticSeverity::ERROR {
            let mark = |span, code, message| remark(span, DiagnosticSeverity::INFORMATION, code, message);
            // A client with a view of the trace needs no squiggle under each of its edges.
            let on_edges = if declared.views { DiagnosticSeverity::HINT } else { DiagnosticSeverity::INFORMATION };
            let edges =
                edge_marks(&steps).map(|(span, steps)| (span, format!("{steps} of the trace of `{}`", self.id)));
            all.extend(edges.map(|(span, message)| remark(span, on_edges, "trace", message)));
            let conjunct = outcome.failing.and_then(carry);
            let message = |span| match verdict
                .failing_text()
                .filter(|text| !shown.spelling(span).split_whitespace().eq(text.split_whitespace()))
            {
                Some(instance) => format!("this fails at the end of the trace, on `{instance}`"),
                None => "this fails at the end of the trace".to_owned(),
            };
            all.extend(conjunct.map(|span| mark(span, "fails", message(span))));
        }
        all
    }

    /// The verdict and all its traces, with the place of each edge.
    pub(crate) fn trace_text(&self, shown: &Snapshot) -> String {
        let Some(verdict) = &self.verdict else { return String::new() };
        let mut text = format!("{}: {}\n", self.id, verdict.explanation());
        let mut write = |heading: &str, steps: &[TraceStep]| {
            let _ = writeln!(text, "{heading}");
            for (number, step, edges) in verdict.steps(steps, shown) {
                let _ = writeln!(text, "{number:>4}. {step}");
                for edge in edges {
                    let (file, line) = (shown.file(edge.file).name(), shown.range(edge).start.line + 1);
                    let _ = writeln!(
                        text,
                        "        {file}:{line}: {}",
                        shown.text(edge).lines().next().unwrap_or_default()
                    );
                }
            }
        };
        let outcome = &verdict.outcome;
        if outcome.trace.is_some() {
            write("", &outcome.steps);
        }
        let network = verdict.origin.model().map(|model| &model.networks[model.checks[verdict.check].network.index()]);
        for (end, network) in outcome.ends.iter().zip(network.into_iter().cycle()) {
            write(&format!("\nThis run {}:", outcome.describe_end(end)), &narrate(network, &end.trace));
        }
        text
    }
}

/// A step that takes no edge points to `place`.
fn step_labels(steps: &[(usize, String, Vec<Span>)], place: Span) -> Vec<Label> {
    let (cut, listed) = steps.split_at(steps.len().saturating_sub(MAX_STEPS));
    let notice = format!("the first {} steps are left out here; show the trace to see them", cut.len());
    let notice = (!cut.is_empty()).then_some(Label { span: place, message: notice });
    let labels = listed.iter().map(|(number, text, edges)| Label {
        span: edges.first().copied().unwrap_or(place),
        message: format!("{number}. {text}"),
    });
    notice.into_iter().chain(labels).collect()
}

/// Each edge with its steps, as in "steps 2, 5".
fn edge_marks(steps: &[(usize, String, Vec<Span>)]) -> impl Iterator<Item = (Span, String)> {
    let mut numbers: BTreeMap<Span, Vec<usize>> = BTreeMap::new();
    for (number, _, edges) in steps {
        edges.iter().for_each(|edge| numbers.entry(*edge).or_default().push(*number));
    }
    numbers.into_iter().map(|(edge, mut numbers)| {
        numbers.dedup();
        let listed: Vec<String> = numbers.iter().take(MAX_STEP_NUMBERS).map(usize::to_string).collect();
        let (plural, more) =
            (if numbers.len() > 1 { "s" } else { "" }, if numbers.len() > listed.len() { ", …" } else { "" });
        (edge, format!("step{plural} {}{more}", listed.join(", ")))
    })
}

/// An engine's diagnostic at its place in another text of the same meaning.
pub(super) fn carried(
    diagnostic: &surely_model::Diagnostic,
    carry: impl Fn(Span) -> Option<Span>,
) -> Option<surely_model::Diagnostic> {
    let labels = diagnostic.labels.iter().filter_map(|label| Some(Label { span: carry(label.span)?, ..label.clone() }));
    let span = if diagnostic.span.start == diagnostic.span.end { Span::default() } else { carry(diagnostic.span)? };
    Some(surely_model::Diagnostic { span, labels: labels.collect(), fixes: Vec::new(), ..diagnostic.clone() })
}
