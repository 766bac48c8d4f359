//! The one record of a model's checks, from which diagnostics, hints and lenses are all drawn.

use std::ops::Range;
use std::sync::Arc;
use surely_checker::Outcome;

use rustc_hash::FxHashMap;
use surely_engine::Progress;
use surely_ide::Difference;
use surely_model::{FileId, Span};

use super::status::gist;
use super::{Learned, Verdict};
use crate::snapshot::{Listed, Snapshot};
use crate::worker::Ticket;
use crate::workspace::Key;

#[derive(Clone, Default)]
pub(crate) struct Record {
    /// In the order of the text.
    pub(crate) entries: Vec<Entry>,
    pub(crate) learned: Option<Arc<Learned>>,
}

#[derive(Clone, Default)]
pub(crate) struct Entry {
    /// The check's name, numbered if an earlier check has it too.
    pub(crate) id: String,
    pub(crate) span: Span,
    /// The id of its family, whose members follow one another.
    pub(crate) family: Option<String>,
    /// Its position among the model's checks. None while the text has errors.
    pub(crate) check: Option<usize>,
    pub(crate) awaited: Option<Awaited>,
    pub(crate) verdict: Option<Verdict>,
    /// The answer that it had before the edit that `verdict` is about.
    pub(crate) earlier: Option<Arc<Outcome>>,
    /// It was tried while the user typed, and took too long.
    pub(crate) is_slow: bool,
}

#[derive(Clone)]
pub(crate) struct Awaited {
    pub(crate) ticket: Ticket,
    /// None while it waits for its turn.
    pub(crate) progress: Option<Progress>,
}

impl Record {
    pub(crate) fn is_blank(&self) -> bool {
        self.learned.is_none() && self.entries.iter().all(Entry::is_blank)
    }

    pub(crate) fn awaiting(&mut self, ticket: Ticket) -> Option<&mut Entry> {
        self.entries.iter_mut().find(|entry| entry.ticket() == Some(ticket))
    }

    pub(crate) fn verdicts(&self) -> Vec<Verdict> {
        self.entries.iter().filter_map(|entry| entry.verdict.clone()).collect()
    }

    /// Takes verdicts of the text on show, where it has no fresh ones.
    pub(crate) fn adopt(&mut self, verdicts: Vec<Verdict>, shown: &Snapshot) {
        for verdict in verdicts {
            let entry = verdict.origin.twin(verdict.check, shown).and_then(|check| self.entries.get_mut(check));
            if let Some(entry) = entry.filter(|entry| entry.fresh(shown).is_none()) {
                entry.settle(verdict);
            }
        }
    }

    /// Keeps each verdict with its property, from one text to the next.
    pub(crate) fn follow(&mut self, old: Option<&Snapshot>, new: &Snapshot) {
        let is_listed = new.model().is_some() || !new.check_ids.is_empty();
        if is_listed {
            self.entries.retain(|entry| !entry.is_blank());
        }
        if let Some(old) = old {
            self.carry_spans(old, new);
        }
        if !is_listed {
            return;
        }
        let mut by_id: FxHashMap<String, Entry> = self.entries.drain(..).map(|it| (it.id.clone(), it)).collect();
        let named: Vec<Option<Entry>> = new.check_ids.iter().map(|id| by_id.remove(id)).collect();
        // The rest were renamed or, having no name, reworded.
        let mut rest: Vec<Entry> = by_id.into_values().collect();
        rest.sort_by_key(|entry| entry.check);
        // A member that is new must not pass for another of its family.
        rest.retain(|entry| entry.family.is_none());
        for (position, (&Listed { span, ref family, .. }, named)) in new.listed_checks.iter().zip(named).enumerate() {
            let overlaps =
                |it: &Entry| it.span.file == span.file && it.span.start < span.end && span.start < it.span.end;
            let known = named.or_else(|| {
                rest.iter().position(overlaps).filter(|_| family.is_none()).map(|found| rest.remove(found))
            });
            let (id, family) = (new.check_ids[position].clone(), family.clone());
            self.entries.push(Entry {
                id,
                span,
                family,
                check: new.model().map(|_| position),
                ..known.unwrap_or_default()
            });
        }
    }

    fn carry_spans(&mut self, old: &Snapshot, new: &Snapshot) {
        let mut differences: FxHashMap<FileId, Difference> = FxHashMap::default();
        self.entries.retain_mut(|entry| {
            let Some(file) = new.plan.position(&Key::new(&old.file(entry.span.file).uri)) else { return false };
            let (before, after) = (old.file(entry.span.file).text(), new.file(file).text());
            let difference = differences.entry(file).or_insert_with(|| Difference::between(before, after));
            let carried = difference.carry(entry.span.range());
            entry.span = Span::new(file, narrowed(carried, old.text(entry.span), after));
            entry.check = entry.check.filter(|_| new.model().is_some());
            true
        });
    }
}

/// Edits on both sides of a statement make one difference that holds it, unchanged.
fn narrowed(bytes: Range<usize>, statement: &str, text: &str) -> Range<usize> {
    let found = text.get(bytes.clone()).and_then(|stretch| stretch.find(statement)).filter(|_| !statement.is_empty());
    found.map_or(bytes.clone(), |at| bytes.start + at..bytes.start + at + statement.len())
}

impl Entry {
    /// By its own id, or that of its family.
    pub(crate) fn is_called(&self, id: &str) -> bool {
        self.id == id || self.family.as_deref() == Some(id)
    }

    fn is_blank(&self) -> bool {
        self.verdict.is_none() && self.awaited.is_none()
    }

    pub(crate) fn settle(&mut self, verdict: Verdict) {
        let is_about_another_text = |old: &Verdict| !old.origin.same_check(old.check, &verdict.origin, verdict.check);
        if let Some(old) = self.verdict.take().filter(is_about_another_text) {
            self.earlier = old.is_answer().then_some(old.outcome);
        }
        (self.verdict, self.is_slow) = (Some(verdict), false);
    }

    /// What the last edit has changed the answer from.
    pub(crate) fn was(&self) -> Option<String> {
        let now = self.verdict.as_ref().filter(|verdict| verdict.is_answer())?;
        Some(gist(self.earlier.as_ref()?)).filter(|earlier| *earlier != gist(&now.outcome))
    }

    pub(crate) fn ticket(&self) -> Option<Ticket> {
        self.awaited.as_ref().map(|awaited| awaited.ticket)
    }

    /// The verdict, unless it is stale.
    pub(crate) fn fresh(&self, shown: &Snapshot) -> Option<&Verdict> {
        self.verdict.as_ref().filter(|it| self.check.is_some_and(|check| it.origin.same_check(it.check, shown, check)))
    }
}
