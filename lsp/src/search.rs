//! Workspace symbols: those of the open models as they are typed, and those of the other model files on disk.

use crate::catalogue::MAX_ENTRIES;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use surely_ide::{Abilities, Analysis, Document, matches_query};
use surely_model::FileId;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{SymbolInformation, Url};

use crate::server::{Server, blocking};
use crate::workspace::{self, Key};

const MAX_RESULTS: usize = 500;
/// Larger files are generated, and are searched only while they are open.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// The symbols of closed files, each with its file's time of change.
#[derive(Default)]
pub(crate) struct Shelf(BTreeMap<PathBuf, (SystemTime, Vec<SymbolInformation>)>);

impl Server {
    pub(crate) async fn search(&self, query: String) -> Result<Vec<SymbolInformation>> {
        let (revisions, folders) = {
            let workspace = self.workspace();
            (
                workspace.groups.values().map(|group| group.current.clone()).collect::<Vec<_>>(),
                workspace.folders.clone(),
            )
        };
        let server = self.clone();
        blocking(move || {
            let abilities = server.declared().abilities;
            let mut found = Vec::new();
            let mut covered = BTreeSet::new();
            for revision in &revisions {
                let snapshot = revision.snapshot();
                for file in snapshot.file_ids().filter(|file| covered.insert(Key::new(&snapshot.file(*file).uri))) {
                    found.extend(snapshot.flat_symbols(file, &query, &abilities));
                }
            }
            let mut shelf = server.shelf();
            shelf.refresh(&folders, &abilities);
            let closed =
                shelf.0.iter().filter(|(path, _)| Key::of_path(path).is_some_and(|key| !covered.contains(&key)));
            let symbols = closed.flat_map(|(_, (_, symbols))| symbols);
            found.extend(symbols.filter(|symbol| matches_query(&symbol.name, &query)).cloned());
            // The shortest names are the closest to the query.
            found.sort_by_key(|symbol| symbol.name.len());
            found.truncate(MAX_RESULTS);
            found
        })
        .await
    }
}

impl Shelf {
    fn refresh(&mut self, folders: &[Url], abilities: &Abilities) {
        let roots = folders.iter().filter_map(|folder| Key::new(folder).path());
        let entries = roots.flat_map(|root| surely_project::walk(&root));
        let mut old = std::mem::take(&mut self.0);
        for entry in entries.take(MAX_ENTRIES).flatten().filter(|entry| workspace::has_model_extension(entry.path())) {
            let small = entry.metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_FILE_BYTES);
            let Some(changed) = small.and_then(|file| file.modified().ok()) else { continue };
            let known = old.remove(entry.path()).filter(|(then, _)| *then == changed);
            let symbols = known.unwrap_or_else(|| (changed, symbols_of(entry.path(), abilities).unwrap_or_default()));
            self.0.insert(entry.into_path(), symbols);
        }
    }
}

fn symbols_of(path: &Path, abilities: &Abilities) -> Option<Vec<SymbolInformation>> {
    let key = Key::of_path(path)?;
    let text = key.load().ok()?;
    let document = Document::new(key.uri().clone(), workspace::language(&key, "", &text)?, None, text);
    Some(Analysis::new(vec![Arc::new(document)], Vec::new()).flat_symbols(FileId(0), "", abilities).collect())
}
