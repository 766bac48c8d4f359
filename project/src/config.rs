//! `surely.toml`: what the editor and the command line must agree on.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use surely_model::Options;
use toml::{Spanned, Value};

use crate::Setting;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(default)]
    options: Options,
    #[serde(default)]
    model: Vec<WrittenModel>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenModel {
    files: Vec<PathBuf>,
    #[serde(default)]
    constants: BTreeMap<String, Spanned<Value>>,
    #[serde(default)]
    options: Options,
}

#[derive(Default)]
pub(crate) struct Config {
    pub options: Options,
    entries: Vec<Entry>,
    /// For the identity of each file, the entries that list it.
    listings: HashMap<PathBuf, Vec<usize>>,
}

pub(crate) struct Entry {
    pub files: Vec<PathBuf>,
    identities: Vec<PathBuf>,
    pub constants: Setting,
    pub options: Options,
}

impl Config {
    /// The nearest one in the file's folder or above.
    pub(crate) fn file_above(file: &Path) -> Option<PathBuf> {
        absolute(file).ancestors().skip(1).map(|folder| folder.join("surely.toml")).find(|path| path.is_file())
    }

    pub(crate) fn load(path: &Path) -> Result<Self, String> {
        let text = crate::load(path).map_err(|error| error.to_string());
        text.and_then(|text| Self::parse(&text, path))
            .map_err(|problem| format!("{}: {}", path.display(), problem.trim_end()))
    }

    /// The entries that list a file.
    pub(crate) fn listing(&self, file: &Path) -> impl Iterator<Item = &Entry> + use<'_> {
        let found = if self.entries.is_empty() { None } else { self.listings.get(&identity(file)) };
        found.into_iter().flatten().map(|position| &self.entries[*position])
    }

    fn parse(text: &str, path: &Path) -> Result<Self, String> {
        let Written { options, model } = toml::from_str(text).map_err(|error| error.to_string())?;
        options.validate()?;
        // A number is taken as it is written, so that it stays exact.
        let constant = |(name, value): (String, Spanned<Value>)| match value.get_ref() {
            Value::String(content) => (name, content.clone()),
            Value::Integer(number) => (name, number.to_string()),
            _ => (name, text[value.span()].to_owned()),
        };
        let mut config = Self { options, ..Self::default() };
        for (position, model) in model.into_iter().enumerate() {
            model.options.validate()?;
            let files: Vec<_> = model.files.iter().map(|file| absolute(&path.with_file_name("").join(file))).collect();
            let identities: Vec<_> = files.iter().map(|file| identity(file)).collect();
            for file in &identities {
                config.listings.entry(file.clone()).or_default().push(position);
            }
            let constants = model.constants.into_iter().map(constant).collect();
            config.entries.push(Entry { files, identities, constants, options: model.options.or(&config.options) });
        }
        Ok(config)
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
fn absolute(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).components() {
        match component {
            std::path::Component::ParentDir => drop(resolved.pop()),
            _ => resolved.push(component),
        }
    }
    resolved
}
