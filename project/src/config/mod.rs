//! `surely.toml`: what the editor and the command line must agree on.

mod inspect;
mod parse;
mod store;

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

pub use inspect::{constants_of_entry, inspect};
pub use store::store;
use surely_model::Options;

use crate::{Setting, Sweep};

pub const CONFIG_NAME: &str = "surely.toml";
/// A JSON schema, from which editors complete the keys.
pub const CONFIG_SCHEMA: &str = include_str!("surely.schema.json");

#[derive(Default)]
pub(crate) struct Config {
    pub options: Options,
    pub entries: Vec<Entry>,
    /// Files and folders that a check of a whole folder passes over.
    excluded: Vec<PathBuf>,
    /// For the identity of each file, the entries that list it.
    listings: HashMap<PathBuf, Vec<usize>>,
}

pub(crate) struct Entry {
    pub position: usize,
    pub files: Vec<PathBuf>,
    identities: Vec<PathBuf>,
    pub constants: Setting,
    pub sweep: Sweep,
    pub options: Options,
    places: Places,
}

/// Where an entry stands in the text.
struct Places {
    list: Range<usize>,
    files: Vec<Range<usize>>,
    /// Each name in `constants` and in `sweep`.
    names: Vec<(String, Range<usize>)>,
}

/// Something wrong in the text of a `surely.toml`.
#[derive(Clone, Debug, PartialEq)]
pub struct Mistake {
    pub bytes: Range<usize>,
    pub message: String,
}

/// The nearest `surely.toml` in the file's folder or above.
pub fn config_above(file: &Path) -> Option<PathBuf> {
    absolute(file).ancestors().skip(1).map(|folder| folder.join(CONFIG_NAME)).find(|path| path.is_file())
}

impl Config {
    /// The error is the first mistake, with its line.
    pub(crate) fn load(path: &Path) -> Result<Self, String> {
        let text = crate::load(path).map_err(|error| format!("{}: {error}", path.display()))?;
        let (config, mistakes) = Self::parse(&text, path);
        let Some(Mistake { bytes, message }) = mistakes.first() else { return Ok(config) };
        let line = text.bytes().take(bytes.start).filter(|byte| *byte == b'\n').count() + 1;
        Err(format!("{}, line {line}: {message}", path.display()))
    }

    /// The entries that list a file.
    pub(crate) fn listing(&self, file: &Path) -> impl Iterator<Item = &Entry> + use<'_> {
        let found = if self.entries.is_empty() { None } else { self.listings.get(&identity(file)) };
        found.into_iter().flatten().map(|position| &self.entries[*position])
    }

    /// Whether it excludes the file by a path below `folder`. To name an excluded folder is to ask for it.
    pub(crate) fn excludes(&self, file: &Path, folder: &Path) -> bool {
        self.excluded.iter().any(|path| absolute(file).starts_with(path) && !absolute(folder).starts_with(path))
    }
}

impl Entry {
    pub(crate) fn lists_all(&self, files: &[PathBuf]) -> bool {
        files.iter().all(|file| self.identities.contains(&identity(file)))
    }
}

/// The same for every spelling of a file's path, and for every link to it.
pub(crate) fn identity(file: &Path) -> PathBuf {
    file.canonicalize().unwrap_or_else(|_| absolute(file))
}

/// With `..` resolved by name, so that the result is spelt as an editor spells it.
pub(crate) fn absolute(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).components() {
        match component {
            std::path::Component::ParentDir => drop(resolved.pop()),
            _ => resolved.push(component),
        }
    }
    resolved
}
