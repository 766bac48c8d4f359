//! What a file's name says about it.

use std::path::{Path, PathBuf};

use surely_lang::Language;

pub const EXTENSIONS: &[&str] =
    &["sure", "prism", "pm", "nm", "sm", "props", "prop", "pctl", "csl", "prctl", "pha", "xml", "cfg"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Model(Language),
    Properties,
    /// A PHAVer script or a SpaceEx configuration.
    Configuration,
}

pub(crate) fn role(path: &Path) -> Option<Role> {
    Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "sure" => Role::Model(Language::Sure),
        "prism" | "pm" | "nm" | "sm" => Role::Model(Language::Prism),
        "pha" => Role::Model(Language::Phaver),
        "xml" => Role::Model(Language::SpaceEx),
        "props" | "prop" | "pctl" | "csl" | "prctl" => Role::Properties,
        "cfg" => Role::Configuration,
        _ => return None,
    })
}

impl Role {
    pub(crate) fn suits(self, language: Language) -> bool {
        match self {
            Self::Model(own) => own == language,
            Self::Properties => language == Language::Prism,
            Self::Configuration => matches!(language, Language::Phaver | Language::SpaceEx),
        }
    }
}

/// The language of a file on its own. The text tells the two kinds of `.cfg` apart.
pub fn language(path: &Path, text: &str) -> Option<Language> {
    let names_system = |line: &str| {
        let code = line.split('#').next().unwrap_or_default();
        code.split_once('=').is_some_and(|(key, value)| key.trim() == "system" && !value.contains([';', '&']))
    };
    Some(match role(path)? {
        Role::Model(language) => language,
        Role::Properties => Language::Prism,
        Role::Configuration if text.split(['\n', '\r']).any(names_system) => Language::SpaceEx,
        Role::Configuration => Language::Phaver,
    })
}

/// The pairs of a model and a companion in the folder of `file` that include it.
///
/// A companion goes with the model whose name starts its own, as `fischer-4.cfg` does with `fischer.pha`. A property
/// file with no such model goes with the folder's only PRISM model.
pub(crate) fn pairs(file: &Path) -> Vec<[PathBuf; 2]> {
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let entries = folder.read_dir().into_iter().flatten().flatten().map(|entry| file.with_file_name(entry.file_name()));
    let mut files: Vec<(PathBuf, Role)> = entries.filter_map(|path| role(&path).map(|role| (path, role))).collect();
    files.sort_by(|(left, _), (right, _)| left.cmp(right));
    let (models, companions): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|(_, role)| matches!(role, Role::Model(_)));
    let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut pairs = Vec::new();
    for (companion, role) in &companions {
        let own = stem(companion);
        let suitable =
            models.iter().filter(|(_, model)| matches!(model, Role::Model(language) if role.suits(*language)));
        let suitable: Vec<&PathBuf> = suitable.map(|(path, _)| path).collect();
        let starts_name = |model: &&&PathBuf| {
            own.strip_prefix(&stem(model)).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
        };
        let only = suitable.first().filter(|_| suitable.len() == 1 && *role == Role::Properties);
        let model =
            suitable.iter().filter(starts_name).max_by_key(|model| (stem(model).len(), **model == file)).or(only);
        pairs.extend(model.map(|model| [(*model).clone(), companion.clone()]));
    }
    pairs.retain(|pair| pair.iter().any(|path| path == file));
    pairs
}
