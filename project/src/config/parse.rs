//! The text of a `surely.toml`, read with the place of each mistake.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use surely_model::Options;
use toml::{Spanned, Table, Value};

use super::{Config, Entry, Mistake, Places, absolute, identity};
use crate::Sweep;

type Pairs = BTreeMap<Spanned<String>, Spanned<Value>>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    exclude: Vec<PathBuf>,
    options: Pairs,
    model: Vec<WrittenModel>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenModel {
    files: Spanned<Vec<Spanned<PathBuf>>>,
    #[serde(default)]
    constants: Pairs,
    #[serde(default)]
    sweep: Pairs,
    #[serde(default)]
    options: Pairs,
}

struct Parser<'a> {
    text: &'a str,
    folder: PathBuf,
    mistakes: Vec<Mistake>,
}

impl Config {
    /// As much as can be read, and the mistakes in the order of the text.
    pub(super) fn parse(text: &str, path: &Path) -> (Self, Vec<Mistake>) {
        let mut parser = Parser { text, folder: path.with_file_name(""), mistakes: Vec::new() };
        let Written { exclude, options, model } = toml::from_str(text).unwrap_or_else(|error: toml::de::Error| {
            parser.report(error.span().unwrap_or_default(), error.message());
            Written::default()
        });
        let excluded = exclude.iter().map(|path| parser.resolve(path)).collect();
        let mut config = Self { options: parser.options(options), excluded, ..Self::default() };
        for (position, model) in model.into_iter().enumerate() {
            let entry = parser.entry(position, model, &config.options);
            for file in &entry.identities {
                config.listings.entry(file.clone()).or_default().push(position);
            }
            config.entries.push(entry);
        }
        parser.mistakes.sort_by_key(|mistake| mistake.bytes.start);
        (config, parser.mistakes)
    }
}

impl Parser<'_> {
    fn report(&mut self, bytes: Range<usize>, message: impl Into<String>) {
        self.mistakes.push(Mistake { bytes, message: message.into() });
    }

    fn resolve(&self, file: &Path) -> PathBuf {
        absolute(&self.folder.join(file))
    }

    fn entry(&mut self, position: usize, model: WrittenModel, weaker: &Options) -> Entry {
        let files: Vec<_> = model.files.get_ref().iter().map(|file| self.resolve(file.get_ref())).collect();
        let names = model.constants.keys().chain(model.sweep.keys());
        let places = Places {
            list: model.files.span(),
            files: model.files.get_ref().iter().map(Spanned::span).collect(),
            names: names.map(|name| (name.get_ref().clone(), name.span())).collect(),
        };
        let constants = model.constants.iter().map(|(name, value)| (name.get_ref().clone(), self.value(value)));
        Entry {
            position,
            identities: files.iter().map(|file| identity(file)).collect(),
            files,
            constants: constants.collect(),
            sweep: self.sweep(&model),
            options: self.options(model.options).or(weaker),
            places,
        }
    }

    /// A number is taken as it is written, so that it stays exact.
    fn value(&self, value: &Spanned<Value>) -> String {
        match value.get_ref() {
            Value::String(content) => content.clone(),
            Value::Integer(number) => number.to_string(),
            _ => self.text[value.span()].to_owned(),
        }
    }

    /// Its constants keep the order of the text.
    fn sweep(&mut self, model: &WrittenModel) -> Sweep {
        let mut pairs: Vec<_> = model.sweep.iter().collect();
        pairs.sort_by_key(|(name, _)| name.span().start);
        let mut sweep = Sweep::default();
        for (name, values) in pairs {
            if model.constants.contains_key(name) {
                self.report(name.span(), format!("`{name}` has a value in `constants` too"));
            } else if values.get_ref().is_array() || values.get_ref().is_table() {
                self.report(values.span(), "the values of a sweep are a string, such as \"2:10\" or \"1,4,16\"");
            } else {
                match Sweep::parse(&format!("{sweep}, {name}={}", self.value(values))) {
                    Ok(longer) => sweep = longer,
                    Err(problem) => self.report(values.span(), problem),
                }
            }
        }
        sweep
    }

    /// Each is read alone, so that its mistake has its place.
    fn options(&mut self, pairs: Pairs) -> Options {
        let mut all = Options::default();
        for (name, value) in pairs {
            let bytes = name.span().start..value.span().end;
            let one = Options::deserialize(Table::from_iter([(name.into_inner(), value.into_inner())]));
            match one.map_err(|error| error.message().to_owned()).and_then(|one| one.validate().map(|()| one)) {
                Ok(one) => all = all.or(&one),
                Err(problem) => self.report(bytes, problem),
            }
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::CONFIG_SCHEMA;

    /// The keys that the reader lists when it meets one that it does not know.
    fn known_keys(text: &str) -> Vec<String> {
        let message = Config::parse(text, Path::new("surely.toml")).1.remove(0).message;
        let mut keys: Vec<String> = message.split('`').skip(3).step_by(2).map(str::to_owned).collect();
        keys.sort();
        keys
    }

    #[test]
    fn the_schema_has_the_keys_and_the_engines_that_are_read() {
        let schema: serde_json::Value = serde_json::from_str(CONFIG_SCHEMA).unwrap();
        let part = |pointer| schema.pointer(pointer).unwrap();
        let sorted = |mut keys: Vec<String>| {
            keys.sort();
            keys
        };
        for (text, pointer) in [
            ("odd = 1", "/properties"),
            ("[[model]]\nodd = 1", "/properties/model/items/properties"),
            ("[options]\nodd = 1", "/definitions/options/properties"),
        ] {
            assert_eq!(known_keys(text), sorted(part(pointer).as_object().unwrap().keys().cloned().collect()));
        }
        let engines = serde_json::from_value(part("/definitions/options/properties/engine/enum").clone()).unwrap();
        assert_eq!(known_keys("[options]\nengine = 'odd'"), sorted(engines));
    }
}
