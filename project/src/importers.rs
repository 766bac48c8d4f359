//! Which files import which, for the way back from a part to the models that use it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use surely_lang::{Language, Request, Source};

use crate::config::identity;
use crate::neighbours::beside;
use crate::{language, walk};

/// For each file, by its identity, those that import it.
pub struct Importers(HashMap<PathBuf, Vec<PathBuf>>);

impl Importers {
    /// Looks at no more than `most` entries below each folder. `unsaved` has the texts that an editor holds.
    pub fn below(folders: &[PathBuf], most: usize, unsaved: &HashMap<PathBuf, &str>) -> Self {
        let entries = folders.iter().flat_map(|folder| walk(folder).take(most).flatten());
        let on_disk = entries.map(|entry| entry.into_path()).filter(|path| can_import(path) && path.is_file());
        let mut importers = HashMap::<_, Vec<_>>::new();
        for file in on_disk.chain(unsaved.keys().cloned()).collect::<BTreeSet<_>>() {
            let Some(text) = unsaved.get(&file).map(|text| text.to_string()).or_else(|| crate::load(&file).ok()) else {
                continue;
            };
            for path in language(&file, &text).into_iter().flat_map(|it| surely_lang::imported_paths(it, &text)) {
                importers.entry(identity(&beside(&file, path))).or_default().push(file.clone());
            }
        }
        Self(importers)
    }

    /// The files that import this one, directly or by way of others.
    pub fn of(&self, part: &Path) -> Vec<PathBuf> {
        let (mut found, mut seen, mut pending) = (Vec::new(), HashSet::from([identity(part)]), vec![identity(part)]);
        while let Some(file) = pending.pop() {
            for importer in self.0.get(&file).into_iter().flatten().filter(|it| seen.insert(identity(it))) {
                pending.push(identity(importer));
                found.push(importer.clone());
            }
        }
        found
    }
}

/// The files that a path may go on with, as in `parts/`, and the folders, each with a `/` at its end.
pub fn importable(importer: &Path, folder: &str) -> Vec<String> {
    let folder = Path::new(".").join(beside(importer, folder));
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let name = |entry: std::fs::DirEntry| match entry.file_name().to_str()? {
        name if name.starts_with('.') => None,
        name if entry.path().is_dir() => Some(format!("{name}/")),
        name => (can_import(&entry.path()) && identity(&entry.path()) != identity(importer)).then(|| name.to_owned()),
    };
    entries.filter_map(name).collect()
}

fn can_import(path: &Path) -> bool {
    let mut languages = Language::ALL.iter().map(|language| language.descriptor());
    languages.any(|language| language.editing.strings_are_imports && language.files.includes(path))
}

/// Whether the file is there to be imported, and is no model. Needs a stack of `surely_model::STACK_BYTES`.
pub fn is_part(path: &Path) -> bool {
    let text = can_import(path).then(|| crate::load(path).ok()).flatten();
    let Some(text) = text.filter(|text| Language::of_text(text).is_none_or(|it| !it.descriptor().files.includes(path)))
    else {
        return false;
    };
    let sources = Vec::from_iter(language(path, &text).map(|language| Source { name: String::new(), language, text }));
    surely_lang::read(Request { sources: &sources, constants: &[], full_index: false }).is_part
}
