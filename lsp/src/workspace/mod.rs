//! The models that are awake, and the open documents.
//!
//! The unit is the model, with one group for each companion and each `[[model]]`. It wakes when one of its files is
//! opened or a command names it, and stays awake, with its verdicts, runs and views, when the last tab closes. Only an
//! idle one that has long been unused goes back to sleep. Then the catalogue lists it, and the cache has its answers.

mod group;
mod key;
mod parts;
mod plan;
mod regroup;
mod revision;
mod sleep;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub(crate) use group::{Group, GroupId};
pub(crate) use key::Key;
pub(crate) use parts::importers;
pub(crate) use plan::{Plan, has_model_extension, language};
pub(crate) use revision::{Revision, Text};
use surely_ide::Document;
use tower_lsp::lsp_types::{TextDocumentContentChangeEvent, TextDocumentItem, Url, VersionedTextDocumentIdentifier};

use crate::configuration::OpenConfig;
use crate::runs::Batch;
use crate::screen::News;
use crate::settings::Preferences;

pub(crate) type Documents = BTreeMap<Key, Arc<Document>>;

#[derive(Default)]
pub(crate) struct Workspace {
    pub(crate) preferences: Preferences,
    pub(crate) folders: Vec<Url>,
    /// All groups of each model that is awake.
    pub(crate) groups: BTreeMap<GroupId, Group>,
    /// Files that were written for the client to show. They go with the session.
    pub(crate) scratch: Vec<tempfile::TempPath>,
    pub(crate) documents: Documents,
    pub(crate) configs: BTreeMap<Key, OpenConfig>,
    pub(crate) batches: Vec<Batch>,
    /// For the screen, of what is not a group.
    pub(crate) news: Vec<News>,
    /// When the user was last in each file.
    visited: BTreeMap<Key, u64>,
    clock: u64,
}

impl Workspace {
    /// A part goes with the models that import it, and stands alone only if none is awake.
    pub(crate) fn groups_of(&self, uri: &Url) -> Vec<&Group> {
        let key = Key::new(uri);
        let (parts, models): (Vec<_>, _) = self.groups.values().filter(|it| it.has(&key)).partition(|it| it.is_part());
        if models.is_empty() { parts } else { models }
    }

    pub(crate) fn ids_of(&self, uri: &Url) -> Vec<GroupId> {
        self.groups_of(uri).iter().map(|group| group.id).collect()
    }

    /// All groups of the models that a file is, or is a companion of, in the order of their files.
    pub(crate) fn ids_of_models(&self, uri: &Url) -> Vec<GroupId> {
        let models: BTreeSet<&Key> = self.groups_of(uri).into_iter().map(|group| group.plan().model()).collect();
        let mut groups: Vec<_> = self.groups.values().filter(|it| models.contains(it.plan().model())).collect();
        groups.sort_by_key(|group| &group.current.plan.files);
        groups.into_iter().map(|group| group.id).collect()
    }

    /// Has a group take its closed files from the disk again.
    pub(crate) fn reread(&mut self, id: GroupId) -> Option<&mut Group> {
        let group = self.groups.get_mut(&id)?;
        (group.current, group.is_being_typed) = (group.current.reread(&self.documents), false);
        Some(group)
    }

    pub(crate) fn open(&mut self, item: TextDocumentItem) {
        let key = Key::new(&item.uri);
        if let Some(language) = plan::language(&key, &item.language_id, &item.text) {
            let now = self.tick();
            self.visited.insert(key.clone(), now);
            self.documents.insert(key, Arc::new(Document::new(item.uri, language, Some(item.version), item.text)));
            self.regroup();
        }
    }

    /// The user is in this file, so a companion that fits several models may now go with this one.
    pub(crate) fn visit(&mut self, uri: &Url) {
        let (key, now) = (Key::new(uri), self.tick());
        self.visited.insert(key, now);
        let is_shared_and_open = |key: &Key| self.documents.contains_key(key);
        if self.groups.values().filter_map(|group| group.plan().loose_companion()).any(is_shared_and_open) {
            self.regroup();
        }
    }

    pub(crate) fn edit(&mut self, id: &VersionedTextDocumentIdentifier, changes: Vec<TextDocumentContentChangeEvent>) {
        let key = Key::new(&id.uri);
        let Some(document) = self.documents.get_mut(&key) else { return };
        *document = Arc::new(document.edited(id.version, changes));
        for group in self.groups.values_mut().filter(|group| group.reads(&key)) {
            group.current = group.current.renewed(group.current.plan.clone(), &self.documents);
            group.is_being_typed = true;
        }
    }

    pub(crate) fn save(&mut self, uri: &Url) {
        self.regroup();
        let mut ids = self.ids_of(uri);
        // A `surely.toml` is a part of each open model below it.
        if self.configs.contains_key(&Key::new(uri)) {
            ids.extend(
                self.groups.values().filter(|group| group.is_attended && group.plan().is_under(uri)).map(|it| it.id),
            );
        }
        if self.preferences.check_on_save {
            self.check_when_read(&ids);
        }
    }

    /// Has the groups' present text checked, as far as it has no answers.
    pub(crate) fn check_when_read(&mut self, ids: &[GroupId]) {
        for group in self.groups.values_mut().filter(|group| ids.contains(&group.id)) {
            (group.saved, group.runs.typing) = (Some(group.current.clone()), None);
        }
    }

    pub(crate) fn close(&mut self, uri: &Url) {
        self.documents.remove(&Key::new(uri));
        self.regroup();
    }

    pub(crate) fn close_all(&mut self) {
        *self = Self::default();
    }

    fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }
}
