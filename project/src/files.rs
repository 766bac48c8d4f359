//! What a file's name says about it.

use std::path::Path;

use surely_lang::Language;

pub const EXTENSIONS: &[&str] = &[
    "sure", "prism", "pm", "nm", "sm", "dtmc", "ctmc", "mdp", "props", "prop", "pctl", "csl", "prctl", "pha", "xml",
    "cfg",
];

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
        "prism" | "pm" | "nm" | "sm" | "dtmc" | "ctmc" | "mdp" => Role::Model(Language::Prism),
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
    Some(match role(path)? {
        Role::Model(language) => language,
        Role::Properties => Language::Prism,
        Role::Configuration if names_system(text) => Language::SpaceEx,
        Role::Configuration => Language::Phaver,
    })
}

/// As a SpaceEx configuration does.
pub(crate) fn names_system(text: &str) -> bool {
    text.split(['\n', '\r']).any(|line| {
        let code = line.split('#').next().unwrap_or_default();
        code.split_once('=').is_some_and(|(key, value)| key.trim() == "system" && !value.contains([';', '&']))
    })
}
