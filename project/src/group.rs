//! Which files are read together, and with which constants and options.

use std::path::{Path, PathBuf};

use surely_lang::{Language, SymbolIndex, SymbolKind};
use surely_model::Options;

use crate::Setting;
use crate::config::{Config, Entry, is_same_file};
use crate::files::{EXTENSIONS, Role, pairs, role};

/// A model and its companions.
#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    /// The model first.
    pub files: Vec<PathBuf>,
    pub language: Language,
    pub constants: Setting,
    pub options: Options,
    /// Whether `surely.toml` lists just these files.
    pub configured: bool,
}

/// The groups that a file belongs to: those that `surely.toml` lists or, with none, those that names suggest. At least
/// one, which may be the file alone.
pub fn groups(file: &Path) -> Result<Vec<Group>, String> {
    let config = Config::above(file)?;
    let mut lists: Vec<(Vec<PathBuf>, Option<&Entry>)> = Vec::new();
    for entry in config.entries.iter().filter(|entry| entry.lists(file)) {
        let respell = |own: &PathBuf| if is_same_file(own, file) { file.to_owned() } else { own.clone() };
        lists.push((entry.files.iter().map(respell).collect(), Some(entry)));
    }
    if lists.is_empty() {
        lists.extend(pairs(file).into_iter().map(|pair| (pair.to_vec(), None)));
    }
    if lists.is_empty() {
        lists.push((vec![file.to_owned()], None));
    }
    lists.into_iter().map(|(files, entry)| Group::new(files, entry, &config)).collect()
}

/// The groups that a command line means. One file alone stands for the groups that `surely.toml` gives it, and a
/// companion alone also for those that names suggest.
pub fn groups_named(files: &[PathBuf]) -> Result<Vec<Group>, String> {
    let model = files.iter().find(|file| matches!(role(file), Some(Role::Model(_))));
    let config = model.or(files.first()).map(|file| Config::above(file)).transpose()?.unwrap_or_default();
    match files {
        [file] if model.is_none() || config.entries.iter().any(|entry| entry.lists(file)) => groups(file),
        _ => Ok(vec![Group::new(files.to_vec(), None, &config)?]),
    }
}

impl Group {
    fn new(mut files: Vec<PathBuf>, entry: Option<&Entry>, config: &Config) -> Result<Self, String> {
        files.sort_by_key(|file| match role(file) {
            Some(Role::Model(_)) => 0,
            None => 1,
            Some(_) => 2,
        });
        let language = language_of(&files)?;
        let for_model = config.entries.iter().filter(|entry| entry.lists(&files[0]));
        let entry = entry.or_else(|| for_model.min_by_key(|entry| !files.iter().all(|file| entry.lists(file))));
        Ok(Self {
            language,
            constants: entry.map(|entry| entry.constants.clone()).unwrap_or_default(),
            options: entry.map_or(&config.options, |entry| &entry.options).clone(),
            configured: entry
                .is_some_and(|entry| entry.files.len() == files.len() && files.iter().all(|file| entry.lists(file))),
            files,
        })
    }
}

/// A file with an extension that we do not know takes the language of the others.
fn language_of(files: &[PathBuf]) -> Result<Language, String> {
    let first = files.first().ok_or("a model needs at least one file")?;
    let known = files.iter().find_map(|file| crate::language(file, &companion_text(file)));
    let language = known.ok_or_else(|| {
        let extensions = EXTENSIONS.join(", .");
        format!("cannot tell the language of {} from its name; the extensions are .{extensions}", first.display())
    })?;
    for (position, file) in files.iter().enumerate().skip(1) {
        let is_second_model = matches!(role(file), Some(Role::Model(_))) && language != Language::Phaver;
        if files[..position].iter().any(|earlier| is_same_file(earlier, file)) {
            return Err(format!("{} is named twice", file.display()));
        }
        if is_second_model || language == Language::Sure || role(file).is_some_and(|role| !role.suits(language)) {
            return Err(format!(
                "{} is no companion of {}; check one model at a time",
                file.display(),
                first.display()
            ));
        }
    }
    Ok(language)
}

fn companion_text(file: &Path) -> String {
    if role(file) == Some(Role::Configuration) { crate::load(file).unwrap_or_default() } else { String::new() }
}

/// Says which of the constants that were given a value the text does not declare.
pub fn undeclared_constant(constants: &[(String, String)], index: &SymbolIndex) -> Option<String> {
    let (name, _) = constants.iter().find(|(name, _)| !index.symbols.iter().any(|symbol| symbol.name == *name))?;
    let settable =
        index.symbols.iter().filter(|symbol| matches!(symbol.kind, SymbolKind::Constant | SymbolKind::Parameter));
    let names: Vec<_> = settable.take(20).map(|symbol| format!("`{}`", symbol.name)).collect();
    let others = if names.is_empty() { "it has none".into() } else { format!("it has {}", names.join(", ")) };
    Some(format!("`{name}` is given a value, but the model has no such constant; {others}"))
}
