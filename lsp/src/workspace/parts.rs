//! Files that models import. An open one wakes its models, since only they can say what its names mean.

use std::collections::HashMap;
use std::path::PathBuf;

use surely_project::{Importers, is_part};
use tower_lsp::lsp_types::Url;

use super::{Documents, GroupId, Key, Revision, Workspace};
use crate::catalogue::MAX_ENTRIES;
use crate::server::{Server, blocking};

/// Of the models that import an open part. The others are listed, and lose their verdicts when it is saved.
const MOST_WOKEN: usize = 8;

impl Workspace {
    /// Shows a revision that has been read. Gives its file if that has turned out to be a part.
    pub(crate) fn show(&mut self, id: GroupId, revision: &Revision) -> Option<Key> {
        let group = self.groups.get_mut(&id)?;
        let (was_part, now) = (group.is_part(), revision.snapshot());
        let before = group.shown.as_ref().map_or(&[][..], |shown| &shown.imports);
        let has_other_imports = !before.iter().map(|(key, _)| key).eq(now.imports.iter().map(|(key, _)| key));
        group.show(revision);
        let part = (group.is_part() && !was_part).then(|| group.plan().model().clone());
        if has_other_imports {
            // A file that it did not know of may have changed while it was read.
            group.current = group.current.renewed(group.current.plan.clone(), &self.documents);
            self.take_stock(None);
        }
        part.filter(|part| self.documents.contains_key(part))
    }
}

impl Server {
    pub(crate) async fn wake_importers(self, part: Key) {
        let (folders, documents) = {
            let workspace = self.workspace();
            (workspace.folders.clone(), workspace.documents.clone())
        };
        let found = blocking(move || importers(&part, &folders, &documents)).await.unwrap_or_default();
        self.update(|workspace| found.iter().take(MOST_WOKEN).for_each(|model| workspace.wake(model.uri())));
    }
}

/// The models that import a file, in the workspace's folders or, outside those, beside it or one folder up. It blocks.
pub(crate) fn importers(part: &Key, folders: &[Url], documents: &Documents) -> Vec<Key> {
    let Some(part) = part.path() else { return Vec::new() };
    let mut roots: Vec<PathBuf> = folders.iter().filter_map(|folder| Key::new(folder).path()).collect();
    if !roots.iter().any(|root| part.starts_with(root)) {
        roots.extend(part.ancestors().take(3).last().map(PathBuf::from));
    }
    let unsaved: HashMap<_, _> = documents.iter().filter_map(|(key, it)| Some((key.path()?, it.text()))).collect();
    let all = Importers::below(&roots, MAX_ENTRIES, &unsaved).of(&part);
    all.iter().filter(|file| !is_part(file)).filter_map(|file| Key::of_path(file)).collect()
}
