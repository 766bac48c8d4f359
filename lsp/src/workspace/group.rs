//! A model with its companions: its text as typed, the text that is on show, and what is known of it.

use std::sync::Arc;

use tokio::sync::watch;

use super::Revision;
use crate::runs::Runs;
use crate::snapshot::Snapshot;
use crate::verdicts::Record;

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
    /// Whether the screen has yet to learn of a change.
    pub(crate) changed: bool,
}

/// The next revision to be read.
pub(crate) struct Step {
    pub(crate) revision: Arc<Revision>,
    pub(crate) saved: bool,
    /// Whether its meaning will be compared with that of another.
    pub(crate) compared: bool,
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
            changed: false,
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
        Some(Step { revision: revision?, saved, compared: saved || !self.record.is_blank() })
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
