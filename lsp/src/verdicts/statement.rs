//! The checks that one statement gives. A family has one line in the text, so it gets one hint and one diagnostic.

use rustc_hash::FxHashSet;
use surely_checker::{Verdict as Kind, summary_of_family};
use surely_model::Span;
use tower_lsp::lsp_types::Diagnostic;

use super::status::{MAX_LABEL_CHARACTERS, shortened};
use super::verdict::carried;
use super::{Entry, Status, Verdict, WAITING};
use crate::settings::Declared;
use crate::snapshot::Snapshot;

/// The members that a tooltip lists, and the different warnings that a family shows.
const MAX_LISTED: usize = 20;

/// It has at least one.
#[derive(Clone, Copy)]
pub(crate) struct Statement<'a>(pub(crate) &'a [Entry]);

impl<'a> Statement<'a> {
    pub(crate) fn all(entries: &'a [Entry]) -> impl Iterator<Item = Self> {
        entries.chunk_by(|one, next| one.family.is_some() && one.family == next.family).map(Self)
    }

    pub(crate) fn span(self) -> Span {
        self.0[0].span
    }

    pub(crate) fn is_family(self) -> bool {
        self.0[0].family.is_some()
    }

    /// What a command calls it.
    pub(crate) fn id(self) -> &'a str {
        self.0[0].family.as_deref().unwrap_or(&self.0[0].id)
    }

    /// The verdicts that are about the present text, and that no run is about to replace.
    pub(crate) fn answers(self, shown: &Snapshot) -> impl Iterator<Item = (&'a Entry, &'a Verdict)> {
        self.0.iter().filter(|entry| entry.awaited.is_none()).filter_map(|entry| Some((entry, entry.fresh(shown)?)))
    }

    /// The first of those that most need the user's eye.
    pub(crate) fn gravest(self, shown: &Snapshot, is_eligible: impl Fn(&Verdict) -> bool) -> Option<&'a Entry> {
        let eligible = self.answers(shown).filter(|(_, verdict)| is_eligible(verdict));
        eligible.min_by_key(|(_, verdict)| rank(verdict)).map(|(entry, _)| entry)
    }

    /// What stands beside it, and the tooltip. A client that is not `live` is told nothing of a run under way.
    pub(crate) fn hint(self, shown: &Snapshot, live: bool) -> Option<(String, String)> {
        let first = &self.0[0];
        if !self.is_family() || shown.why_not(first.check).is_some() {
            let status =
                Status::new(&Entry { awaited: first.awaited.clone().filter(|_| live), ..first.clone() }, shown);
            return Some((status.label()?, status.explanation));
        }
        let awaited: Vec<_> = self.0.iter().filter_map(|entry| entry.awaited.as_ref()).filter(|_| live).collect();
        let (total, done) = (self.0.len(), self.0.len() - awaited.len());
        let label = match awaited.len() {
            0 => self.summary(shown)?,
            _ if done == 0 && awaited.iter().all(|it| it.progress.is_none()) => WAITING.into(),
            _ => format!("running, {done} of {total} done"),
        };
        let mut members: Vec<_> = self.answers(shown).collect();
        let more = members.len().checked_sub(MAX_LISTED + 1).map(|more| format!("and {} more", more + 1));
        members.sort_by_key(|(_, verdict)| rank(verdict));
        let lines =
            members.iter().take(MAX_LISTED).map(|(entry, it)| format!("{}: {}", entry.id, it.outcome.summary()));
        Some((shortened(&label, MAX_LABEL_CHARACTERS), lines.chain(more).collect::<Vec<_>>().join("\n")))
    }

    /// Of a family. None if no member has a verdict.
    fn summary(self, shown: &Snapshot) -> Option<String> {
        let of = |verdicts: Vec<&Verdict>| {
            let named: Vec<_> = verdicts.iter().map(|verdict| (verdict.name(), &*verdict.outcome)).collect();
            (!named.is_empty()).then(|| summary_of_family(&named))
        };
        let fresh: Vec<_> = self.0.iter().filter_map(|entry| entry.fresh(shown)).filter(|it| it.is_answer()).collect();
        let unanswered = self.0.len() - fresh.len();
        match of(fresh) {
            Some(summary) if unanswered == 0 => Some(summary),
            Some(summary) => Some(format!("{unanswered} not checked, {summary}")),
            None if self.0.iter().any(|entry| entry.fresh(shown).is_some()) => Some("stopped".into()),
            None => Some(format!("stale: {}", of(self.0.iter().filter_map(|it| it.verdict.as_ref()).collect())?)),
        }
    }

    /// A family has those of its gravest member, and the warnings of all.
    pub(crate) fn diagnostics(self, shown: &Snapshot, declared: &Declared) -> Vec<(Span, Diagnostic)> {
        if !self.is_family() {
            return self.0[0].diagnostics(shown, declared, None);
        }
        let stale = || self.0.iter().find(|entry| entry.verdict.is_some() && entry.fresh(shown).is_none());
        let Some(speaker) = self.gravest(shown, |_| true).or_else(stale) else { return Vec::new() };
        let mut all = speaker.diagnostics(shown, declared, self.summary(shown).as_deref());
        let warnings = self.answers(shown).flat_map(|(_, verdict)| {
            verdict.outcome.warnings.iter().filter_map(|warning| carried(warning, verdict.spans_in(shown)))
        });
        let mut said = FxHashSet::default();
        for warning in warnings.filter(|it| said.insert((it.span, it.message.clone()))).take(MAX_LISTED) {
            let mark = (warning.span, shown.diagnostic(&warning, &declared.abilities));
            all.extend((!all.contains(&mark)).then_some(mark));
        }
        all
    }
}

fn rank(verdict: &Verdict) -> u8 {
    match verdict.outcome.standing() {
        Kind::Error => 0,
        Kind::Violated => 1,
        Kind::Unknown => 2,
        Kind::Holds | Kind::Value => 3,
    }
}
