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
    /// Those of the plan's files, and then those that the revision before it imported.
    texts: Vec<(Key, Text)>,
    /// All that were open at the time, since a reader may ask for any. They are let go once it has read.
    open: Mutex<Documents>,
    snapshot: OnceLock<Arc<Snapshot>>,
}

#[derive(Clone)]
pub(crate) enum Text {
    Open(Arc<Document>),
    /// With its time of change and its size, if it exists.
    OnDisk(Option<(SystemTime, u64)>),
}

impl Revision {
    fn new(group: GroupId, number: u64, plan: Arc<Plan>, imports: &[(Key, Text)], documents: &Documents) -> Arc<Self> {
        let files = plan.files.iter().chain(imports.iter().map(|(key, _)| key));
        let texts = files.map(|key| (key.clone(), Text::find(key, documents))).collect();
        Arc::new(Self { group, number, plan, texts, open: Mutex::new(documents.clone()), snapshot: OnceLock::new() })
    }

    pub(super) fn first(group: GroupId, plan: Arc<Plan>, documents: &Documents) -> Arc<Self> {
        Self::new(group, 1, plan, &[], documents)
    }

    /// Of files that no group of the workspace holds.
    pub(crate) fn detached(plan: Plan, documents: &Documents) -> Arc<Self> {
        Self::first(NO_GROUP, Arc::new(plan), documents)
    }

    /// The next revision, although the files' times and sizes may be as they were.
    pub(super) fn reread(&self, documents: &Documents) -> Arc<Self> {
        Self::new(self.group, self.number + 1, self.plan.clone(), self.imports(), documents)
    }

    /// Until it is read, those of the revision before it.
    fn imports(&self) -> &[(Key, Text)] {
        self.snapshot.get().map_or(&self.texts[self.plan.files.len()..], |snapshot| &snapshot.imports)
    }

    pub(crate) fn has_import(&self, key: &Key) -> bool {
        self.imports().iter().any(|(import, _)| import == key)
    }

    /// Whether a file that is not open now has another text than the one that was read. It blocks.
    pub(crate) fn differs_from_disk(&self) -> bool {
        let Some(snapshot) = self.snapshot.get() else { return false };
        let texts = self.texts[..self.plan.files.len()].iter().chain(self.imports());
        texts.filter(|(_, text)| matches!(text, Text::OnDisk(_))).any(|(key, _)| {
            let read = snapshot.position(key).map_or("", |file| snapshot.file(file).text());
            key.load().unwrap_or_default() != read
        })
    }

    /// This revision if nothing has changed, and otherwise the next.
    pub(super) fn renewed(self: &Arc<Self>, plan: Arc<Plan>, documents: &Documents) -> Arc<Self> {
        let mut texts = self.texts[..self.plan.files.len()].iter().chain(self.imports());
        if plan == self.plan && texts.all(|(key, text)| Text::find(key, documents) == *text) {
            return self.clone();
        }
        Self::new(self.group, self.number + 1, plan, self.imports(), documents)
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
    pub(crate) fn find(key: &Key, documents: &Documents) -> Self {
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
