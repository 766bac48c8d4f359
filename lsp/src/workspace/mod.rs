//! The open documents, and the groups of files that they are read in.

mod group;
mod plan;
mod revision;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub(crate) use group::{Group, GroupId};
pub(crate) use plan::{Key, Plan, has_model_extension, language};
pub(crate) use revision::Revision;
use surely_ide::Document;
use surely_model::FileId;
use surely_project::Finder;
use tower_lsp::lsp_types::{TextDocumentContentChangeEvent, TextDocumentItem, Url, VersionedTextDocumentIdentifier};

use crate::settings::Preferences;

pub(crate) type Documents = BTreeMap<Key, Arc<Document>>;

#[derive(Default)]
pub(crate) struct Workspace {
    pub(crate) preferences: Preferences,
    pub(crate) folders: Vec<Url>,
    /// Each has at least one open document.
    pub(crate) groups: BTreeMap<GroupId, Group>,
    /// Files that were written for the client to show. They go with the session.
    pub(crate) scratch: Vec<tempfile::TempPath>,
    pub(crate) documents: Documents,
    last_group: GroupId,
}

impl Workspace {
    pub(crate) fn groups_of(&self, uri: &Url) -> impl Iterator<Item = (&Group, FileId)> {
        let key = Key::new(uri);
        self.groups.values().filter_map(move |group| Some((group, group.current.plan.position(&key)?)))
    }

    pub(crate) fn ids_of(&self, uri: &Url) -> Vec<GroupId> {
        self.groups_of(uri).map(|(group, _)| group.id).collect()
    }

    /// All groups of the models that a file is, or is a companion of, in the order of their files.
    pub(crate) fn ids_of_models(&self, uri: &Url) -> Vec<GroupId> {
        let models: BTreeSet<&Key> = self.groups_of(uri).map(|(group, _)| &group.current.plan.files[0]).collect();
        let mut groups: Vec<_> = self.groups.values().filter(|it| models.contains(&it.current.plan.files[0])).collect();
        groups.sort_by_key(|group| &group.current.plan.files);
        groups.into_iter().map(|group| group.id).collect()
    }

    /// Has a group take its closed files from the disk again.
    pub(crate) fn reread(&mut self, id: GroupId) -> Option<&mut Group> {
        let group = self.groups.get_mut(&id)?;
        group.current = group.current.reread(&self.documents);
        Some(group)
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
        let mut finder = Finder::default();
        let mut by_files: BTreeMap<Vec<Key>, Vec<Plan>> = BTreeMap::new();
        for plan in self.documents.iter().flat_map(|(key, it)| Plan::all_for(key, it.language, &mut finder)) {
            let variants = by_files.entry(plan.files.clone()).or_default();
            if !variants.contains(&plan) {
                variants.push(plan);
            }
        }
        by_files.values_mut().for_each(|variants| Plan::name_variants(variants));
        let mut plans: Vec<Plan> = by_files.into_values().flatten().collect();

        let mut old: BTreeMap<(Vec<Key>, GroupId), Group> = BTreeMap::new();
        old.extend(
            std::mem::take(&mut self.groups).into_iter().map(|(id, it)| ((it.current.plan.files.clone(), id), it)),
        );
        type Likeness = fn(&Plan, &Plan) -> bool;
        // Each with the number of files that must be the same, so that only such groups are looked at.
        let likenesses: [(usize, Likeness); 4] = [
            (usize::MAX, |a, b| a == b),
            (usize::MAX, |a, b| a.files == b.files && a.constants == b.constants),
            (usize::MAX, |a, b| a.files == b.files),
            (1, |_, _| true),
        ];
        for (shared, alike) in likenesses {
            plans.retain(|plan| {
                let start: Vec<Key> = plan.files.iter().take(shared).cloned().collect();
                let mut near = old.range((start.clone(), 0)..).take_while(|((files, _), _)| files.starts_with(&start));
                let found = near.find(|(_, group)| alike(&group.current.plan, plan)).map(|(key, _)| key.clone());
                let Some(mut group) = found.and_then(|key| old.remove(&key)) else { return true };
                group.current = group.current.renewed(Arc::new(plan.clone()), &self.documents);
                self.groups.insert(group.id, group);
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
