//! What there is to say about a check right now, in the words that hints, lenses and clients share.

use serde::{Deserialize, Serialize};
use surely_checker::{Outcome, Verdict};
use surely_engine::Progress;
use tower_lsp::lsp_types::{Range, Url};

use super::Entry;
use crate::snapshot::Snapshot;

/// A hint stands in the line. The whole text is in its tooltip.
pub(super) const MAX_LABEL_CHARACTERS: usize = 120;
const MAX_GIST_CHARACTERS: usize = 40;
/// What is said of work that has not begun, or has had to make way for other work.
pub(crate) const WAITING: &str = "waiting";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum State {
    Idle,
    Queued,
    Running,
    Holds,
    Violated,
    Value,
    Unknown,
    Error,
    Cancelled,
    Crashed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Status {
    pub(crate) id: String,
    name: String,
    /// The id of its family.
    family: Option<String>,
    pub(crate) uri: Url,
    pub(crate) range: Range,
    pub(crate) state: State,
    /// Whether the answer is the one that the check expects. `state` is then `Holds` or `Violated`, whatever the verdict.
    expected: Option<bool>,
    /// The meaning of the text has changed since the verdict.
    stale: bool,
    /// It is run for only the first setting of a sweep.
    pub(crate) partial: bool,
    summary: String,
    /// The answer before the last edit, if that has changed it.
    was: Option<String>,
    pub(crate) explanation: String,
    seconds: Option<f64>,
}

impl Status {
    pub(crate) fn new(entry: &Entry, shown: &Snapshot) -> Self {
        let check = shown.model().zip(entry.check).map(|(model, check)| &model.checks[check]);
        let idle = Self {
            id: entry.id.clone(),
            name: check.map_or_else(|| entry.id.clone(), |check| shown.plan.qualify(&check.name)),
            uri: shown.file(entry.span.file).uri.clone(),
            range: shown.range(entry.span),
            state: State::Idle,
            family: entry.family.clone(),
            expected: None,
            stale: false,
            partial: shown.plan.sweep().is_some(),
            summary: String::new(),
            was: None,
            explanation: String::new(),
            seconds: None,
        };
        match (entry.awaited.as_ref().map(|it| &it.progress), &entry.verdict, shown.why_not(entry.check)) {
            (Some(None), ..) => Self { state: State::Queued, summary: WAITING.into(), ..idle },
            (Some(Some(progress)), ..) => Self { state: State::Running, summary: describe_progress(progress), ..idle },
            (None, _, Some(reason)) => {
                Self { state: State::Error, summary: format!("cannot run: {reason}"), explanation: reason, ..idle }
            }
            (None, Some(verdict), None) => Self {
                state: verdict.state(),
                expected: verdict.outcome.is_as_expected(),
                stale: entry.fresh(shown).is_none(),
                summary: verdict.outcome.summary(),
                was: entry.was(),
                explanation: verdict.explanation(),
                seconds: Some(verdict.outcome.seconds),
                ..idle
            },
            (None, None, None) => idle,
        }
    }

    pub(crate) fn is_fresh(&self, state: State) -> bool {
        self.state == state && !self.stale
    }

    /// The greater, the more it needs the user's eye.
    pub(crate) fn gravity(&self) -> u8 {
        match self.state {
            _ if self.stale => 1,
            State::Holds | State::Value => 0,
            State::Idle | State::Cancelled => 1,
            State::Unknown | State::Error | State::Crashed => 2,
            State::Queued | State::Running => 3,
            State::Violated => 4,
        }
    }

    /// What stands beside the check.
    pub(crate) fn label(&self) -> Option<String> {
        let line = shortened(self.summary.lines().next()?, MAX_LABEL_CHARACTERS);
        Some(match &self.was {
            _ if self.stale => format!("stale: {line}"),
            Some(earlier) => format!("{line} (was {earlier})"),
            None => line,
        })
    }
}

/// As much of an answer as shows what an edit has done to it.
pub(super) fn gist(outcome: &Outcome) -> String {
    let summary = outcome.answer();
    match (outcome.verdict(), outcome.value()) {
        (verdict @ (Verdict::Unknown | Verdict::Error), _) | (verdict @ Verdict::Violated, None) => verdict.to_string(),
        (_, Some(_)) => shortened(summary.split(" (").next().unwrap_or_default(), MAX_GIST_CHARACTERS),
        (_, None) => shortened(&summary, MAX_GIST_CHARACTERS),
    }
}

pub(super) fn shortened(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

pub(crate) fn describe_progress(Progress { message, fraction, bounds }: &Progress) -> String {
    let parts = [
        Some(fraction.map_or("running".to_owned(), |done| format!("running ({:.0}%)", (done * 100.0).floor()))),
        bounds
            .map(|(low, high)| format!("within [{}, {}] so far", outwards(low, f64::floor), outwards(high, f64::ceil))),
        Some(message.clone()).filter(|message| !message.is_empty()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// Five significant digits, rounded away from the value that the bound encloses.
fn outwards(bound: f64, round: fn(f64) -> f64) -> String {
    if !bound.is_normal() {
        return bound.to_string();
    }
    let exponent = bound.abs().log10().floor() as i32 - 4;
    let digits = round(bound / 10f64.powi(exponent));
    let rounded: f64 = format!("{digits}e{exponent}").parse().unwrap_or(bound);
    if (-8..4).contains(&exponent) { rounded.to_string() } else { format!("{rounded:e}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_so_far_are_rounded_outwards() {
        let progress =
            Progress { message: "9 samples".into(), fraction: Some(0.999), bounds: Some((1e-9 / 3.0, 1.0 / 3.0)) };
        assert_eq!(describe_progress(&progress), "running (99%), within [3.3333e-10, 0.33334] so far, 9 samples");
    }
}
