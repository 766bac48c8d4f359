//! Files that are read together, with their constants and options.

use std::path::{Path, PathBuf};

use surely_lang::{Grouping, Language, Role, SymbolIndex, SymbolKind};
use surely_model::Options;

use crate::config::{Config, Entry, identity};
use crate::files::{extensions, language_on_disk, role};
use crate::{Setting, Sweep};

/// A model and its companions.
#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    /// The model first.
    pub files: Vec<PathBuf>,
    pub language: Language,
    pub constants: Setting,
    pub sweep: Sweep,
    pub options: Options,
    /// The position of the `[[model]]` that it has its settings from.
    pub entry: Option<usize>,
    /// Whether `surely.toml` lists just these files.
    pub configured: bool,
    /// Its companion fits other models as well as this one.
    pub is_loose: bool,
    /// It is a model alone, for the checks of its own that its companions replace.
    pub asks_own_checks: bool,
}

impl Group {
    /// Its constants, and the first value of each that it sweeps.
    pub fn first_setting(&self) -> Setting {
        [self.constants.clone(), self.sweep.first()].concat()
    }

    pub(crate) fn new(mut files: Vec<PathBuf>, entry: Option<&Entry>, config: &Config) -> Result<Self, String> {
        files.sort_by_key(|file| match role(file) {
            Some(Role::Model) => 0,
            None => 1,
            Some(Role::Companion) => 2,
        });
        let language = language_of(&files)?;
        let entry = entry.or_else(|| config.listing(&files[0]).min_by_key(|entry| !entry.lists_all(&files)));
        Ok(Self {
            language,
            constants: entry.map(|entry| entry.constants.clone()).unwrap_or_default(),
            sweep: entry.map(|entry| entry.sweep.clone()).unwrap_or_default(),
            entry: entry.map(|entry| entry.position),
            is_loose: false,
            asks_own_checks: false,
            options: entry.map_or(&config.options, |entry| &entry.options).clone(),
            configured: entry.is_some_and(|entry| entry.files.len() == files.len() && entry.lists_all(&files)),
            files,
        })
    }
}

/// A file with an extension that we do not know takes the language of the others.
fn language_of(files: &[PathBuf]) -> Result<Language, String> {
    let first = files.first().ok_or("a model needs at least one file")?;
    let known = files.iter().find_map(|file| language_on_disk(file));
    let language = known.ok_or_else(|| {
        let extensions = extensions().join(", .");
        format!("cannot tell the language of {} from its name; the extensions are .{extensions}", first.display())
    })?;
    let own = &language.descriptor().files;
    let may_follow = |file: &Path| match (own.grouping, role(file)) {
        (Grouping::Alone, _) | (Grouping::WithCompanions, Some(Role::Model)) => false,
        (_, Some(_)) => own.includes(file),
        (_, None) => true,
    };
    for (position, file) in files.iter().enumerate().skip(1) {
        if files[..position].iter().any(|earlier| identity(earlier) == identity(file)) {
            return Err(format!("{} is named twice", file.display()));
        }
        if !may_follow(file) {
            return Err(format!(
                "{} is no companion of {}; check one model at a time",
                file.display(),
                first.display()
            ));
        }
    }
    Ok(language)
}

/// Says which of the constants that were given a value the text does not declare.
pub fn undeclared_constant(constants: &[(String, String)], index: &SymbolIndex) -> Option<String> {
    let is_declared = |name: &str| {
        index.symbols.iter().any(|it| it.name == name || index.takes_entries && it.name == table_name(name))
    };
    let (name, _) = constants.iter().find(|(name, _)| !is_declared(name))?;
    let names: Vec<_> = settable_names(index).take(20).map(|name| format!("`{name}`")).collect();
    let others = if names.is_empty() { "it has none".into() } else { format!("it has {}", names.join(", ")) };
    Some(format!("`{name}` is given a value, but the model has no such constant; {others}"))
}

/// `T`, for the entry `T[2]`. Any other name is its own.
pub fn table_name(name: &str) -> &str {
    name.split('[').next().unwrap_or(name).trim_end()
}

/// Of the constants and the parameters.
pub fn settable_names(index: &SymbolIndex) -> impl Iterator<Item = &str> {
    let settable = index.symbols.iter().filter(|it| matches!(it.kind, SymbolKind::Constant | SymbolKind::Parameter));
    settable.map(|symbol| symbol.name.as_str())
}
