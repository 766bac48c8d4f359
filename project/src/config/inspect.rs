//! All that is wrong with a `surely.toml`, also where only the files that it lists can show it.

use std::path::{Path, PathBuf};

use surely_lang::{Reading, Request, Source, Supply};

use super::{Config, Entry, Mistake};
use crate::group::{Group, settable_names};
use crate::{Neighbours, undeclared_constant};

/// `text` is that of the file at `path`, and need not be saved. Needs a stack of `surely_model::STACK_BYTES`.
pub fn inspect(text: &str, path: &Path) -> Vec<Mistake> {
    let (config, mut mistakes) = Config::parse(text, path);
    for entry in &config.entries {
        match read(entry, &config) {
            Err(more) => mistakes.extend(more),
            // In text with errors, the declaration may be among what could not be read.
            Ok(reading) if reading.diagnostics.iter().any(|it| it.is_error() && it.code != "open-constant") => {}
            Ok(reading) => mistakes.extend(entry.places.names.iter().filter_map(|(name, bytes)| {
                let message = undeclared_constant(&[(name.clone(), String::new())], &reading.index)?;
                Some(Mistake { bytes: bytes.clone(), message })
            })),
        }
    }
    mistakes
}

/// The constants and parameters of the model that the entry at this position lists.
pub fn constants_of_entry(text: &str, path: &Path, position: usize) -> Vec<String> {
    let (config, _) = Config::parse(text, path);
    let reading = config.entries.get(position).and_then(|entry| read(entry, &config).ok()).unwrap_or_default();
    settable_names(&reading.index).map(str::to_owned).collect()
}

fn read(entry: &Entry, config: &Config) -> Result<Reading, Vec<Mistake>> {
    let missing = entry.files.iter().zip(&entry.places.files).filter(|(file, _)| !file.is_file());
    let missing: Vec<Mistake> = missing
        .map(|(file, bytes)| Mistake { bytes: bytes.clone(), message: format!("there is no file {}", file.display()) })
        .collect();
    if !missing.is_empty() {
        return Err(missing);
    }
    let of_list = |message| vec![Mistake { bytes: entry.places.list.clone(), message }];
    let group = Group::new(entry.files.clone(), Some(entry), config).map_err(of_list)?;
    let open = |file: &Path| {
        let text = crate::load(file).map_err(|error| format!("cannot read {}: {error}", file.display()))?;
        let text = surely_lang::without_lone_returns(&text).into();
        Ok(Source { name: file.display().to_string(), language: group.language, text })
    };
    let sources: Vec<Source> =
        group.files.iter().map(PathBuf::as_path).map(open).collect::<Result<_, _>>().map_err(of_list)?;
    let request = Request { sources: &sources, constants: &group.first_setting(), full_index: false };
    let mut neighbours = Neighbours::new(group.files.iter().cloned().map(Some), open);
    Ok(surely_lang::read_with(request, Supply::Loader(&mut neighbours)))
}
