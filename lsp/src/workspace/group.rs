//! A model with its companions: its text as typed, the text that is on show, and what is known of it.

use std::sync::Arc;

use tokio::sync::watch;

use super::{Key, Plan, Revision};
use crate::runs::Runs;
use crate::snapshot::Snapshot;
use crate::verdicts::{Record, Verdict};
use crate::views::Views;

pub(crate) type GroupId = u64;

pub(crate) struct Group {
    pub(crate) id: GroupId,
    pub(crate) current: Arc<Revision>,
    /// A revision that was saved and has not been checked yet.
    pub(crate) saved: Option<Arc<Revision>>,
    followed: bool,
    shown_number: watch::Sender<u64>,
    /// The text that `record` refers to.
    pub(crate) shown: Option<Arc<Snapshot>>,
    pub(crate) record: Record,
    pub(crate) runs: Runs,
    pub(crate) views: Views,
    /// A file of its model is open.
    pub(crate) is_attended: bool,
    /// Its companion is open, and goes with another of the models that it fits.
    pub(crate) lacks_companion: bool,
    /// When it was last open or asked for, by the workspace's clock.
    pub(super) last_used: u64,
    /// Its newest revision came from a keystroke, so the cache is asked only after a pause.
    pub(super) is_being_typed: bool,
    /// Whether the screen has yet to learn of a change.
    pub(crate) changed: bool,
}

/// The next revision to be read.
pub(crate) struct Step {
    pub(crate) revision: Arc<Revision>,
    pub(crate) saved: bool,
    /// Whether its meaning will be compared with that of another.
    pub(crate) compared: bool,
    /// The verdicts at hand, if the cache is to be asked for the others.
    pub(crate) known: Option<Vec<Verdict>>,
}

impl Group {
    pub(super) fn new(id: GroupId, current: Arc<Revision>) -> Self {
        Self {
            id,
            current,
            saved: None,
            followed: false,
            shown_number: watch::Sender::new(0),
            shown: None,
            record: Record::default(),
            runs: Runs::default(),
            views: Views::default(),
            is_attended: false,
            lacks_companion: false,
            last_used: 0,
            is_being_typed: false,
            changed: false,
        }
    }

    pub(crate) fn plan(&self) -> &Plan {
        &self.current.plan
    }

    /// Whether the file is one that shows its verdicts, or one that it imports.
    pub(crate) fn has(&self, key: &Key) -> bool {
        self.plan().position(key).is_some_and(|file| file.0 == 0 || !self.lacks_companion)
            || self.current.has_import(key)
    }

    /// The same, and also a companion that it has to share.
    pub(crate) fn reads(&self, key: &Key) -> bool {
        self.plan().files.contains(key) || self.current.has_import(key)
    }

    pub(super) fn is_part(&self) -> bool {
        self.shown.as_ref().is_some_and(|shown| shown.reading.is_part)
    }

    pub(super) fn is_busy(&self) -> bool {
        self.followed || self.runs.is_busy() || self.views.is_busy()
    }

    /// Takes verdicts that no run of its own has given.
    pub(crate) fn adopt(&mut self, verdicts: Vec<Verdict>) {
        if let Some(shown) = self.shown.as_ref().filter(|_| !verdicts.is_empty()) {
            self.record.adopt(verdicts, shown);
            self.changed = true;
        }
    }

    pub(crate) fn is_current(&self) -> bool {
        *self.shown_number.borrow() == self.current.number
    }

    /// True once for each time that the group falls behind.
    pub(crate) fn needs_follower(&mut self) -> bool {
        (self.saved.is_some() || !self.is_current()) && !std::mem::replace(&mut self.followed, true)
    }

    pub(crate) fn next_step(&mut self) -> Option<Step> {
        let saved = self.saved.is_some();
        let revision = self.saved.take().or_else(|| (!self.is_current()).then(|| self.current.clone()));
        self.followed = revision.is_some();
        let known = (saved || !self.is_being_typed).then(|| self.record.verdicts());
        Some(Step { revision: revision?, saved, compared: saved || !self.record.is_blank(), known })
    }

    pub(crate) fn show(&mut self, revision: &Revision) {
        let snapshot = revision.snapshot();
        if *self.shown_number.borrow() < revision.number {
            self.record.follow(self.shown.as_deref(), snapshot);
            self.shown = Some(snapshot.clone());
            self.shown_number.send_replace(revision.number);
        }
        self.changed = true;
    }

    /// Ends when the present text, or a later one, is on show, or the group is gone.
    pub(crate) fn caught_up(&self) -> impl Future<Output = ()> + use<> {
        let (mut shown, wanted) = (self.shown_number.subscribe(), self.current.number);
        async move {
            let _ = shown.wait_for(|number| *number >= wanted).await;
        }
    }
}
