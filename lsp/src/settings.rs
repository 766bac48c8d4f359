//! What the client has told the server: its capabilities and the user's settings.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use surely_ide::Abilities;
use tower_lsp::lsp_types::ClientCapabilities;

use crate::worker::Limits;

pub(crate) const SECTION: &str = "surely";
/// A save starts runs unasked, beside an editor and all else that the user has open.
const MOST_DEFAULT_MEGABYTES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Preferences {
    pub(crate) check_on_save: bool,
    pub(crate) check_on_type: bool,
    /// In milliseconds. A check that took less last time runs again as the user types.
    pub(crate) quick_check_time: u32,
    /// In seconds, for each check that has no limit of its own.
    pub(crate) timeout: f64,
    /// In megabytes, for all runs together. With 0, what suits the machine.
    pub(crate) memory: usize,
    /// For all runs together. With 0, all cores.
    pub(crate) threads: usize,
}

impl Default for Preferences {
    fn default() -> Self {
        Self { check_on_save: true, check_on_type: true, quick_check_time: 200, timeout: 60.0, memory: 0, threads: 0 }
    }
}

impl Preferences {
    pub(crate) fn limits(&self) -> Limits {
        let megabytes = match self.memory {
            0 => surely_checker::Limits::default_megabytes().min(MOST_DEFAULT_MEGABYTES),
            chosen => chosen,
        };
        Limits { seconds: self.timeout, megabytes }
    }

    /// Takes the section itself or an object that holds it. None if the client sent nothing.
    pub(crate) fn parse(settings: &Value) -> Option<Result<Self, String>> {
        let section = settings.get(SECTION).unwrap_or(settings);
        section.as_object().filter(|given| !given.is_empty())?;
        Some(match Self::deserialize(section) {
            Ok(parsed) if parsed.timeout <= 0.0 => Err("`timeout` must be a positive number of seconds".into()),
            parsed => parsed.map_err(|error| error.to_string()),
        })
    }
}

/// What the client declared that it understands.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Declared {
    pub(crate) abilities: Abilities,
    pub(crate) diagnostic_versions: bool,
    pub(crate) refreshes_hints: bool,
    pub(crate) refreshes_lenses: bool,
    pub(crate) refreshes_tokens: bool,
    pub(crate) action_literals: bool,
    pub(crate) prepares_rename: bool,
    pub(crate) applies_edits: bool,
    pub(crate) progress: bool,
    pub(crate) shows_documents: bool,
    pub(crate) configuration: bool,
    pub(crate) watches_files: bool,
    /// Our own notification `surely/checks`.
    pub(crate) check_states: bool,
    /// Our own requests for pictures.
    pub(crate) views: bool,
    /// Our own notification `surely/askConstants`.
    pub(crate) prompts: bool,
}

impl Declared {
    pub(crate) fn new(capabilities: &ClientCapabilities) -> Self {
        let all = serde_json::to_value(capabilities).unwrap_or_default();
        let has = |path: &str| all.pointer(path).is_some_and(|value| value == true || value.is_object());
        Self {
            abilities: Abilities::new(capabilities),
            diagnostic_versions: has("/textDocument/publishDiagnostics/versionSupport"),
            refreshes_hints: has("/workspace/inlayHint/refreshSupport"),
            refreshes_lenses: has("/workspace/codeLens/refreshSupport"),
            refreshes_tokens: has("/workspace/semanticTokens/refreshSupport"),
            action_literals: has("/textDocument/codeAction/codeActionLiteralSupport"),
            prepares_rename: has("/textDocument/rename/prepareSupport"),
            applies_edits: has("/workspace/applyEdit"),
            progress: has("/window/workDoneProgress"),
            shows_documents: has("/window/showDocument/support"),
            configuration: has("/workspace/configuration"),
            watches_files: has("/workspace/didChangeWatchedFiles/dynamicRegistration"),
            check_states: has("/experimental/surelyChecks"),
            views: has("/experimental/surelyViews"),
            prompts: has("/experimental/surelyPrompts"),
        }
    }
}
