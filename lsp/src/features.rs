//! References and renaming, which follow a name through every group that it is read in.
//!
//! A model may have several companions, and a companion or a part several models. So each place of the name is looked up in each
//! group of its file, open or not, until that brings no new place. Files that are not open are taken from the disk as
//! it is now, whatever the client has told of it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use surely_lang::Language;
use surely_model::Span;
use surely_project::Finder;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{Location, Position, Range, TextDocumentPositionParams, Url, WorkspaceEdit};

use crate::server::{Server, blocking, refusal};
use crate::snapshot::Snapshot;
use crate::workspace::{Documents, Key, Plan, Revision, importers};

/// A name, wherever it is read.
#[derive(Default)]
struct Trail {
    /// One of its places for each thing that it means in a group.
    meanings: Vec<(Arc<Snapshot>, Span)>,
    /// The file whose errors keep a group from showing what the name means there.
    obscured_by: Option<String>,
}

/// Reads each group once.
struct Reader {
    documents: Documents,
    /// Those of the open documents, by their files.
    revisions: BTreeMap<Vec<Key>, Vec<Arc<Revision>>>,
    folders: Vec<Url>,
    finder: Finder,
    /// They may hold a file in another folder, which does not lead back to them.
    open_plans: Vec<Plan>,
    by_file: BTreeMap<Key, Vec<Arc<Snapshot>>>,
    by_files: BTreeMap<Vec<Key>, Vec<Arc<Snapshot>>>,
}

impl Server {
    pub(crate) async fn find_references(
        &self,
        place: TextDocumentPositionParams,
        declared: bool,
    ) -> Result<Vec<Location>> {
        self.along_trail(place, move |Trail { meanings, .. }| {
            let found = meanings.iter().flat_map(|(snapshot, at)| snapshot.references(*at, declared));
            let mut locations: Vec<Location> = found.collect();
            locations.sort_by(|a, b| (&a.uri, a.range.start).cmp(&(&b.uri, b.range.start)));
            locations.dedup();
            locations
        })
        .await
    }

    pub(crate) async fn rename_everywhere(
        &self,
        place: TextDocumentPositionParams,
        name: String,
    ) -> Result<WorkspaceEdit> {
        let abilities = self.declared().abilities;
        let renamed = self.along_trail(place, move |Trail { meanings, obscured_by }| {
            if meanings.is_empty() {
                return Err("there is no name here that can be renamed".to_owned());
            }
            if let Some(file) = obscured_by {
                return Err(format!("{file} may use this name too, but has errors; mend them first"));
            }
            let mut renamed = Vec::new();
            for (snapshot, at) in &meanings {
                snapshot.refuse_configured(*at)?;
                renamed.push((snapshot, snapshot.rename(*at, &name)?));
            }
            Ok(abilities.workspace_edit(renamed.iter().flat_map(|(snapshot, edits)| snapshot.text_edits(edits))))
        });
        renamed.await?.map_err(refusal)
    }

    async fn along_trail<T: Send + 'static>(
        &self,
        place: TextDocumentPositionParams,
        work: impl FnOnce(Trail) -> T + Send + 'static,
    ) -> Result<T> {
        let mut revisions: BTreeMap<_, Vec<_>> = BTreeMap::new();
        let (documents, folders, mut finder) = {
            let workspace = self.workspace();
            for group in workspace.groups.values() {
                revisions.entry(group.current.plan.files.clone()).or_default().push(group.current.clone());
            }
            (workspace.documents.clone(), workspace.folders.clone(), workspace.finder())
        };
        blocking(move || {
            let (by_file, by_files) = Default::default();
            let awake = revisions.values().flatten().map(|revision: &Arc<Revision>| Plan::clone(&revision.plan));
            let loose = awake.filter(|plan| plan.loose_companion().is_some());
            let open = documents.iter().flat_map(|(key, it)| Plan::all_for(key, it.language, &mut finder));
            let open_plans = open.chain(loose).collect();
            let mut reader = Reader { documents, revisions, folders, finder, open_plans, by_file, by_files };
            work(reader.trail(Key::new(&place.text_document.uri), place.position))
        })
        .await
    }
}

impl Reader {
    fn trail(&mut self, start: Key, position: Position) -> Trail {
        let mut trail = Trail::default();
        let Some(language) = self.documents.get(&start).map(|document| document.language) else { return trail };
        let mut seen = BTreeSet::from([(start.clone(), position)]);
        let (origin, mut places) = (start.clone(), vec![(start, position)]);
        let mut covered = BTreeSet::new();
        while let Some((key, position)) = places.pop() {
            for snapshot in self.snapshots(&key, language) {
                let Some(file) = snapshot.position(&key) else { continue };
                let found = snapshot.occurrence_at(snapshot.point(file, position));
                // An importer's errors may hide a use, and no other of its files is looked at for one.
                let is_other_importer =
                    file.0 as usize >= snapshot.plan.files.len() && snapshot.plan.model() != &origin;
                if found.is_none() || is_other_importer {
                    trail.obscured_by = trail.obscured_by.or_else(|| snapshot.broken_file());
                }
                let Some(found) = found else { continue };
                if covered.contains(&(Arc::as_ptr(&snapshot), key.clone(), snapshot.range(found.span).start)) {
                    continue;
                }
                for Location { uri, range: Range { start, .. } } in snapshot.references(found.span, true) {
                    let key = Key::new(&uri);
                    covered.insert((Arc::as_ptr(&snapshot), key.clone(), start));
                    places.extend(seen.insert((key.clone(), start)).then_some((key, start)));
                }
                trail.meanings.push((snapshot, found.span));
            }
        }
        trail
    }

    /// `language` is that of the file where the trail starts.
    fn snapshots(&mut self, key: &Key, language: Language) -> Vec<Arc<Snapshot>> {
        if !self.by_file.contains_key(key) {
            let mut plans = Plan::all_for(key, language, &mut self.finder);
            let partners = key.path().map(|path| self.finder.partners(&path)).unwrap_or_default();
            // Those that pair with the file from their side only.
            let known: BTreeSet<Key> = plans.iter().flat_map(|plan| plan.files.clone()).collect();
            for partner in partners.iter().filter_map(|path| Key::of_path(path)).filter(|it| !known.contains(it)) {
                let theirs = Plan::all_for(&partner, language, &mut self.finder);
                plans.extend(theirs.into_iter().filter(|plan| plan.files.contains(key)));
            }
            plans.extend(self.open_plans.iter().filter(|plan| plan.files.contains(key)).cloned());
            if plans.iter().any(|plan| plan.choices.is_empty()) {
                plans.retain(|plan| plan.choices.is_empty());
            }
            // A `.cfg` beside both a `.pha` and an `.xml` of its name is in one of their languages only.
            if plans.iter().any(|plan| plan.language == language) {
                plans.retain(|plan| plan.language == language);
            }
            let mut snapshots: Vec<_> = plans.into_iter().map(|plan| self.snapshot(plan)).collect();
            if snapshots.iter().any(|snapshot| snapshot.reading.is_part) {
                let models = importers(key, &self.folders, &self.documents);
                let plans: Vec<_> =
                    models.iter().flat_map(|it| Plan::all_for(it, language, &mut self.finder)).collect();
                if !plans.is_empty() {
                    snapshots = plans.into_iter().map(|plan| self.snapshot(plan)).collect();
                }
            }
            self.by_file.insert(key.clone(), snapshots);
        }
        self.by_file[key].clone()
    }

    fn snapshot(&mut self, plan: Plan) -> Arc<Snapshot> {
        let read = self.by_files.entry(plan.files.clone()).or_default();
        if let Some(known) = read.iter().find(|snapshot| snapshot.plan.reads_like(&plan)) {
            return known.clone();
        }
        let mut open = self.revisions.get(&plan.files).into_iter().flatten();
        let snapshot = match open.find(|revision| revision.plan.reads_like(&plan) && !revision.differs_from_disk()) {
            Some(revision) => revision.snapshot().clone(),
            None => Revision::detached(plan, &self.documents).snapshot().clone(),
        };
        read.push(snapshot.clone());
        snapshot
    }
}
