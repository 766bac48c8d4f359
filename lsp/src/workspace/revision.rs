//! One state of a group's files. It costs next to nothing until someone asks what it means.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::SystemTime;

use surely_ide::Document;

use super::{Documents, GroupId, Key, Plan};
use crate::snapshot::Snapshot;

/// Groups count from 1.
const NO_GROUP: GroupId = 0;

pub(crate) struct Revision {
    group: GroupId,
    /// Counts from 1 within the group.
    pub(super) number: u64,
    pub(crate) plan: Arc<Plan>,
    texts: Vec<Text>,
    /// All that were open at the time, since a reader may ask for any. They are let go once it has read.
    open: Mutex<Documents>,
    snapshot: OnceLock<Arc<Snapshot>>,
}

enum Text {
    Open(Arc<Document>),
    /// With its time of change and its size, if it exists.
    OnDisk(Option<(SystemTime, u64)>),
}

impl Revision {
    fn new(group: GroupId, number: u64, plan: Arc<Plan>, texts: Vec<Text>, documents: &Documents) -> Arc<Self> {
        Arc::new(Self { group, number, plan, texts, open: Mutex::new(documents.clone()), snapshot: OnceLock::new() })
    }

    pub(super) fn first(group: GroupId, plan: Arc<Plan>, documents: &Documents) -> Arc<Self> {
        let texts = plan.files.iter().map(|key| Text::find(key, documents)).collect();
        Self::new(group, 1, plan, texts, documents)
    }

    /// Of files that no group of the workspace holds.
    pub(crate) fn detached(plan: Plan, documents: &Documents) -> Arc<Self> {
        Self::first(NO_GROUP, Arc::new(plan), documents)
    }

    /// The next revision, although the files' times and sizes may be as they were.
    pub(super) fn reread(&self, documents: &Documents) -> Arc<Self> {
        let texts = self.plan.files.iter().map(|key| Text::find(key, documents)).collect();
        Self::new(self.group, self.number + 1, self.plan.clone(), texts, documents)
    }

    /// Whether a file that is not open now has another text than the one that was read. It blocks.
    pub(crate) fn differs_from_disk(&self) -> bool {
        let Some(snapshot) = self.snapshot.get() else { return false };
        let mut closed = self.plan.files.iter().zip(&snapshot.files).zip(&self.texts);
        closed
            .any(|((key, read), text)| matches!(text, Text::OnDisk(_)) && key.load().unwrap_or_default() != read.text())
    }

    /// This revision if nothing has changed, and otherwise the next.
    pub(super) fn renewed(self: &Arc<Self>, plan: Arc<Plan>, documents: &Documents) -> Arc<Self> {
        let texts: Vec<Text> = plan.files.iter().map(|key| Text::find(key, documents)).collect();
        if plan == self.plan && texts == self.texts {
            return self.clone();
        }
        Self::new(self.group, self.number + 1, plan, texts, documents)
    }

    /// Reads the files on the first call, which blocks.
    pub(crate) fn snapshot(&self) -> &Arc<Snapshot> {
        self.snapshot.get_or_init(|| {
            let open = std::mem::take(&mut *self.open.lock().unwrap_or_else(PoisonError::into_inner));
            Arc::new(Snapshot::read(self.group, self.plan.clone(), &open))
        })
    }
}

impl Text {
    fn find(key: &Key, documents: &Documents) -> Self {
        documents.get(key).map_or_else(|| Self::OnDisk(key.stamp()), |document| Self::Open(document.clone()))
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Open(a), Self::Open(b)) => Arc::ptr_eq(a, b),
            (Self::OnDisk(a), Self::OnDisk(b)) => a == b,
            _ => false,
        }
    }
}
