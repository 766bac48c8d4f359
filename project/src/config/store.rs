//! Writes a user's choices into `surely.toml`, and keeps its comments and its layout.

use std::path::{Component, Path, PathBuf};

use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike, Value};

use super::{CONFIG_NAME, Config, absolute, config_above};
use crate::{Group, Setting, Sweep};

/// Lists each group, and gives it these values for constants. Several values for one make a sweep. The groups are of
/// one model, and the file is the nearest or a new one beside it. Gives its path.
pub fn store(groups: &[(Group, Setting)]) -> Result<PathBuf, String> {
    let model = &groups.first().ok_or("there is nothing to store")?.0.files[0];
    let existing = config_above(model);
    let path = existing.clone().unwrap_or_else(|| absolute(model).with_file_name(CONFIG_NAME));
    let failed = |error: String| format!("cannot write {}: {error}", path.display());
    let old = existing.as_deref().map(crate::load).transpose().map_err(|error| failed(error.to_string()))?;
    let new = changed(old.as_deref().unwrap_or_default(), &path, groups).map_err(failed)?;
    let written = match old {
        Some(_) => crate::rewrite(&path, &new),
        None => crate::text::write_whole(&path, new.as_bytes()),
    };
    written.map_err(|error| failed(error.to_string()))?;
    Ok(path)
}

fn changed(text: &str, path: &Path, groups: &[(Group, Setting)]) -> Result<String, String> {
    let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| error.message().to_owned())?;
    let mut entries = match document.remove("model") {
        Some(written) => written.into_array_of_tables().unwrap_or_default(),
        None => ArrayOfTables::new(),
    };
    for (group, values) in groups {
        let position = match group.entry.filter(|_| group.configured) {
            Some(position) => position,
            None => {
                let entry = new_entry(group, group.entry.and_then(|position| entries.get(position)), path);
                entries.push(entry);
                entries.len() - 1
            }
        };
        let entry = entries.get_mut(position).ok_or("it has changed meanwhile")?;
        values.iter().try_for_each(|(name, value)| give(entry, name, value))?;
    }
    document.insert("model", entries.into());

    let new = document.to_string();
    let new = if text.contains("\r\n") { new.replace("\r\n", "\n").replace('\n', "\r\n") } else { new };
    if let Some(lost) = text.lines().filter_map(|line| Some(&line[line.find('#')?..])).find(|it| !new.contains(it)) {
        return Err(format!("the comment `{}` would be lost; make the change there", lost.trim_end()));
    }
    Config::parse(&new, path).1.into_iter().next().map_or(Ok(new), |mistake| Err(mistake.message))
}

/// It keeps the settings that the group has had from `source`.
fn new_entry(group: &Group, source: Option<&Table>, config: &Path) -> Table {
    let files = group.files.iter().map(|file| relative(&absolute(file), &config.with_file_name("")));
    let mut entry = Table::new();
    entry.insert("files", Array::from_iter(files).into());
    for (key, item) in source.into_iter().flatten().filter(|(key, _)| *key != "files") {
        if let Ok(value) = item.clone().into_value() {
            entry.insert(key, value.into());
        }
    }
    entry
}

fn give(entry: &mut Table, name: &str, text: &str) -> Result<(), String> {
    let is_sweep = !Sweep::parse(&format!("{name}={text}"))?.varied().is_empty();
    let (own, other) = if is_sweep { ("sweep", "constants") } else { ("constants", "sweep") };
    entry.get_mut(other).and_then(Item::as_table_like_mut).map(|table| table.remove(name));
    let item = entry.entry(own).or_insert(InlineTable::new().into());
    let is_one_line = item.as_inline_table().is_some_and(|table| !table.to_string().contains('\n'));
    let table: &mut dyn TableLike = item.as_table_like_mut().ok_or_else(|| format!("`{own}` is not a table"))?;
    // A number keeps its spelling, and so stays exact. TOML has forms such as `0x10` that models lack.
    let is_plain = matches!(text, "true" | "false") || surely_lang::parse_decimal(text).is_some();
    let mut value = text.parse::<Value>().ok().filter(|_| is_plain).unwrap_or_else(|| text.into());
    match table.get_mut(name).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => {
            table.insert(name, value.into());
            if is_one_line {
                table.fmt();
            }
        }
    }
    Ok(())
}

/// With `/` on every system, so that the file can be shared.
fn relative(file: &Path, folder: &Path) -> String {
    let common = file.components().zip(folder.components()).take_while(|(own, other)| own == other).count();
    let up = folder.components().skip(common).map(|_| Component::ParentDir);
    let parts: Vec<_> = up.chain(file.components().skip(common)).map(|it| it.as_os_str().to_string_lossy()).collect();
    parts.join("/")
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::Finder;

    fn stored(config: Option<&str>, values: &[(&str, &str)]) -> String {
        try_to_store(config, values).unwrap()
    }

    fn try_to_store(config: Option<&str>, values: &[(&str, &str)]) -> Result<String, String> {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("a b")).unwrap();
        for name in ["a b/m.pm", "a b/m.props"] {
            fs::write(folder.path().join(name), "").unwrap();
        }
        config.into_iter().for_each(|text| fs::write(folder.path().join(CONFIG_NAME), text).unwrap());
        let group = Finder::default().groups(&folder.path().join("a b/m.props")).unwrap().remove(0);
        let values = values.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        store(&[(group, values)]).map(|path| fs::read_to_string(path).unwrap())
    }

    #[test]
    fn a_new_file_stands_beside_the_model_and_numbers_keep_their_spelling() {
        assert_eq!(
            stored(None, &[("N", "16"), ("P", "1e-9"), ("Q", "1/3"), ("B", "true"), ("K", "1:4")]),
            "[[model]]\nfiles = [\"m.pm\", \"m.props\"]\nconstants = { N = 16, P = 1e-9, Q = \"1/3\", B = true }\n\
             sweep = { K = \"1:4\" }\n"
        );
    }

    #[test]
    fn comments_line_ends_and_a_byte_order_mark_stay() {
        let old = "\u{feff}# Ours.\r\n[[model]]\r\nfiles = ['a b/m.pm', 'a b/m.props']\r\n[model.constants]\r\n\
                   N = 1 # Few.\r\n\r\n[options]\r\nseed = 7\r\n";
        assert_eq!(stored(Some(old), &[("N", "2"), ("M", "3")]), old.replace("1 # Few.", "2 # Few.\r\nM = 3"));
    }

    #[test]
    fn no_comment_is_lost() {
        let files = "files = ['a b/m.pm', 'a b/m.props']";
        let old = format!("[[model]]\n{files}\nconstants = {{\n  # Few.\n  N = 1,\n}}\n");
        let new = stored(Some(&old), &[("M", "3")]);
        assert!(new.contains("# Few.\n  N = 1") && new.contains("M = 3"), "{new}");
        let refusal = try_to_store(Some(&format!("model = [\n  # Ours.\n  {{ {files} }},\n]\n")), &[("M", "3")]);
        assert!(refusal.unwrap_err().contains("`# Ours.` would be lost"));
    }

    #[test]
    fn a_new_entry_keeps_what_the_model_alone_was_given() {
        let old = "[[model]]\nfiles = ['a b/m.pm']\nconstants = { N = 1 }\n";
        let added = "\n[[model]]\nfiles = [\"a b/m.pm\", \"a b/m.props\"]\nconstants = { N = 1, T = 2 }\n";
        assert_eq!(stored(Some(old), &[("T", "2")]), format!("{old}{added}"));
    }
}
