//! `surely.toml`: what the editor and the command line must agree on.

use std::collections::BTreeMap;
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
    pub entries: Vec<Entry>,
}

pub(crate) struct Entry {
    pub files: Vec<PathBuf>,
    pub constants: Setting,
    pub options: Options,
}

impl Config {
    /// The nearest one in the file's folder or above.
    pub(crate) fn above(file: &Path) -> Result<Self, String> {
        let file = absolute(file);
        let Some(path) = file.ancestors().skip(1).map(|folder| folder.join("surely.toml")).find(|path| path.is_file())
        else {
            return Ok(Self::default());
        };
        let text = crate::load(&path).map_err(|error| error.to_string());
        text.and_then(|text| Self::parse(&text, &path))
            .map_err(|problem| format!("{}: {}", path.display(), problem.trim_end()))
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
        let mut entries = Vec::new();
        for model in model {
            model.options.validate()?;
            entries.push(Entry {
                files: model.files.iter().map(|file| absolute(&path.with_file_name("").join(file))).collect(),
                constants: model.constants.into_iter().map(constant).collect(),
                options: model.options.or(&options),
            });
        }
        Ok(Self { options, entries })
    }
}

impl Entry {
    pub(crate) fn lists(&self, file: &Path) -> bool {
        self.files.iter().any(|own| is_same_file(own, file))
    }
}

pub(crate) fn is_same_file(left: &Path, right: &Path) -> bool {
    left == right || left.canonicalize().is_ok_and(|left| right.canonicalize().is_ok_and(|right| left == right))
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
