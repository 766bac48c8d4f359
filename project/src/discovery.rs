//! All models in a folder and below it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::config::{CONFIG_NAME, absolute, config_above};
use crate::files::{is_ours, role};
use crate::finder::is_model;
use crate::{Finder, Group, fits_several, is_part};

#[derive(Default)]
pub struct Discovery {
    /// In the order of their files.
    pub groups: Vec<Group>,
    /// Each file or folder whose checks cannot be found, with the reason.
    pub problems: Vec<(PathBuf, String)>,
    /// The search met its limit.
    pub is_cut: bool,
}

/// All that is in a folder and below it, but for hidden names and the folders that builds fill.
pub fn walk(folder: &Path) -> impl Iterator<Item = walkdir::Result<DirEntry>> + use<> {
    let is_worth_a_look = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_cargos = name == "target" && entry.path().join("CACHEDIR.TAG").exists();
        entry.depth() == 0 || !(name.starts_with('.') || name == "node_modules" || is_cargos)
    };
    WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_worth_a_look)
}

impl Finder {
    /// Looks at no more than `most` files and folders. The groups' files are spelt as `folder` is.
    pub fn discover(&mut self, folder: &Path, most: usize) -> Discovery {
        let mut found = Discovery::default();
        let mut entries = walk(folder);
        for entry in entries.by_ref().take(most) {
            let (path, groups) = match entry {
                Ok(entry) => (entry.path().to_owned(), self.groups_at(entry.path(), folder)),
                Err(error) => (error.path().unwrap_or(folder).to_owned(), Err(error.to_string())),
            };
            match groups {
                Ok(groups) => found.groups.extend(groups),
                Err(problem) => found.problems.push((path, problem)),
            }
        }
        found.is_cut = entries.next().is_some();

        found.groups.retain(|group| !group.files.iter().any(|file| self.is_excluded(file, folder)));
        let root = absolute(folder);
        for file in found.groups.iter_mut().flat_map(|group| &mut group.files) {
            if let Ok(below) = absolute(file).strip_prefix(&root) {
                *file = if folder == Path::new(".") { below.to_owned() } else { folder.join(below) };
            }
        }
        let mut seen = HashSet::new();
        found.groups.retain(|group| seen.insert((group.files.clone(), group.entry)));
        found.groups.sort_by(|a, b| (&a.files, a.entry).cmp(&(&b.files, b.entry)));
        found
    }

    /// By any `surely.toml` above it, not only the nearest.
    fn is_excluded(&mut self, file: &Path, folder: &Path) -> bool {
        let mut above = std::iter::successors(config_above(file), |config| config_above(config.parent()?));
        above.any(|config| self.config(&config).is_ok_and(|config| config.excludes(file, folder)))
    }

    fn groups_at(&mut self, path: &Path, folder: &Path) -> Result<Vec<Group>, String> {
        if path.file_name().is_some_and(|name| name == CONFIG_NAME) && !self.is_excluded(path, folder) {
            return self.groups_listed(path, folder);
        }
        // A link that leads nowhere is reported, and a pipe is not opened.
        let is_file = || path.is_file() || !path.exists();
        if role(path).is_none() || !is_file() || self.is_excluded(path, folder) {
            return Ok(Vec::new());
        }
        if !is_ours(path) && !self.choices(path).iter().any(|model| is_ours(model)) {
            return Ok(Vec::new());
        }
        if is_model(path) {
            return if is_part(path) { Ok(Vec::new()) } else { self.groups_of_model(path) };
        }
        match (self.choices(path), self.family(path)) {
            (choices, _) if choices.is_empty() => self.groups(path),
            (choices, family) if family.is_empty() => {
                let name = path.strip_prefix(".").unwrap_or(path);
                Err(format!("{}; list it with one in surely.toml", fits_several(name, &choices)))
            }
            // Each model of the family brings it along.
            _ => Ok(Vec::new()),
        }
    }

    /// They may have files that are gone, or whose names do not show them to be models.
    fn groups_listed(&mut self, path: &Path, folder: &Path) -> Result<Vec<Group>, String> {
        let (config, mut groups) = (self.config(path)?, Vec::new());
        for entry in &config.entries {
            let nearer = |file: &PathBuf| config_above(file).filter(|nearest| *nearest != absolute(path));
            match entry.files.iter().map(nearer).collect::<Option<Vec<_>>>().as_deref() {
                None | Some([]) => groups.push(Group::new(entry.files.clone(), Some(entry), &config)?),
                Some(_) if self.is_excluded(&entry.files[0], folder) => {}
                Some([nearer, ..]) => {
                    let (path, file, nearer) = (path.display(), entry.files[0].display(), nearer.display());
                    return Err(format!("{path} lists {file}, for which {nearer} counts; list it there"));
                }
            }
        }
        Ok(groups)
    }
}
