//! The open documents, and the groups of files that they are read in.

mod group;
mod plan;
mod revision;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use group::{Group, GroupId};
pub(crate) use plan::{Key, Plan, has_model_extension, language};
pub(crate) use revision::Revision;
use surely_ide::Document;
use surely_model::FileId;
use tower_lsp::lsp_types::{TextDocumentContentChangeEvent, TextDocumentItem, Url, VersionedTextDocumentIdentifier};

use crate::settings::Preferences;

type Documents = BTreeMap<Key, Arc<Document>>;

#[derive(Default)]
pub(crate) struct Workspace {
    pub(crate) preferences: Preferences,
    pub(crate) folders: Vec<Url>,
    /// Each has at least one open document.
    pub(crate) groups: BTreeMap<GroupId, Group>,
    /// Files that were written for the client to show. They go with the session.
    pub(crate) scratch: Vec<tempfile::TempPath>,
    documents: Documents,
    last_group: GroupId,
}

impl Workspace {
    pub(crate) fn groups_of(&self, uri: &Url) -> impl Iterator<Item = (&Group, FileId)> {
        let key = Key::new(uri);
        self.groups.values().filter_map(move |group| Some((group, group.current.plan.position(&key)?)))
    }

    pub(crate) fn open(&mut self, item: TextDocumentItem) {
        let key = Key::new(&item.uri);
        if let Some(language) = plan::language(&key, &item.language_id, &item.text) {
            self.documents.insert(key, Arc::new(Document::new(item.uri, language, Some(item.version), item.text)));
            self.regroup();
        }
    }

    pub(crate) fn edit(&mut self, id: &VersionedTextDocumentIdentifier, changes: Vec<TextDocumentContentChangeEvent>) {
        let key = Key::new(&id.uri);
        let Some(document) = self.documents.get_mut(&key) else { return };
        *document = Arc::new(document.edited(id.version, changes));
        for group in self.groups.values_mut().filter(|group| group.current.plan.position(&key).is_some()) {
            group.current = group.current.renewed(group.current.plan.clone(), &self.documents);
        }
    }

    pub(crate) fn save(&mut self, uri: &Url) {
        self.regroup();
        let key = Key::new(uri);
        for group in self.groups.values_mut().filter(|group| group.current.plan.position(&key).is_some()) {
            group.saved = self.preferences.check_on_save.then(|| group.current.clone());
        }
    }

    pub(crate) fn close(&mut self, uri: &Url) {
        self.documents.remove(&Key::new(uri));
        self.regroup();
    }

    pub(crate) fn close_all(&mut self) {
        self.documents.clear();
        self.groups.clear();
        self.scratch.clear();
    }

    /// Finds again which files belong together, and takes note of those that changed on disk. A group lives on, with
    /// its verdicts, for as long as its model does.
    pub(crate) fn regroup(&mut self) {
        let mut plans: Vec<Plan> = Vec::new();
        for plan in self.documents.iter().flat_map(|(key, document)| Plan::all_for(key, document.language)) {
            if !plans.contains(&plan) {
                plans.push(plan);
            }
        }
        Plan::name_variants(&mut plans);
        let mut old = std::mem::take(&mut self.groups);
        let likenesses: [fn(&Plan, &Plan) -> bool; 4] = [
            |a, b| a == b,
            |a, b| a.files == b.files && a.constants == b.constants,
            |a, b| a.files == b.files,
            |a, b| a.files[0] == b.files[0],
        ];
        for alike in likenesses {
            plans.retain(|plan| {
                let Some((id, mut group)) = old.extract_if(.., |_, it| alike(&it.current.plan, plan)).next() else {
                    return true;
                };
                group.current = group.current.renewed(Arc::new(plan.clone()), &self.documents);
                self.groups.insert(id, group);
                false
            });
        }
        for plan in plans {
            self.last_group += 1;
            let first = Revision::first(self.last_group, Arc::new(plan), &self.documents);
            self.groups.insert(self.last_group, Group::new(self.last_group, first));
        }
    }
}
