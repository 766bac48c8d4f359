//! The mistakes in a `surely.toml`, at their places.

use std::path::Path;
use std::sync::Arc;

use surely_ide::Document;
use surely_lang::Language;
use surely_project::{CONFIG_NAME, Mistake};
use tower_lsp::lsp_types::{
    Diagnostic, DiagnosticSeverity, DidChangeTextDocumentParams, NumberOrString, TextDocumentItem, Url,
};

use crate::screen::{FileMarks, News};
use crate::server::{Server, blocking};
use crate::task::OwnedTask;
use crate::workspace::Key;

pub(crate) const CONFIGURATION: &str = "configuration";
/// Only the text and its positions are used.
const ANY_LANGUAGE: Language = Language::Sure;

/// Its unsaved text has no effect on models.
pub(crate) struct OpenConfig {
    pub(super) document: Arc<Document>,
    /// Held while a version is inspected, so that quick edits do not read its models many times at once.
    turn: Arc<tokio::sync::Mutex<()>>,
    inspection: Option<OwnedTask>,
}

pub(crate) fn is_config(uri: &Url) -> bool {
    Key::new(uri).path().is_some_and(|path| path.file_name().is_some_and(|name| name == CONFIG_NAME))
}

/// As the disk has it. It blocks.
pub(crate) fn marks_of_config_above(model: &Path) -> Option<FileMarks> {
    let key = Key::of_path(&surely_project::config_above(model)?)?;
    Some(marks(&Document::new(key.uri().clone(), ANY_LANGUAGE, None, key.load().ok()?)))
}

fn marks(document: &Document) -> FileMarks {
    let path = Key::new(&document.uri).path().unwrap_or_default();
    let mark = |Mistake { bytes, message }| Diagnostic {
        severity: Some(DiagnosticSeverity::ERROR),
        code: Some(NumberOrString::String(CONFIGURATION.into())),
        source: Some("surely".into()),
        ..Diagnostic::new_simple(document.range(bytes), message)
    };
    let diagnostics = surely_project::inspect(document.text(), &path).into_iter().map(mark).collect();
    FileMarks { uri: document.uri.clone(), version: document.version, diagnostics }
}

impl Server {
    pub(crate) fn open_config(&self, TextDocumentItem { uri, version, text, .. }: TextDocumentItem) {
        let (key, document) = (Key::new(&uri), Document::new(uri, ANY_LANGUAGE, Some(version), text).into());
        self.workspace().configs.insert(key, OpenConfig { document, turn: Arc::default(), inspection: None });
        self.inspect_configs();
    }

    pub(crate) fn edit_config(
        &self,
        DidChangeTextDocumentParams { text_document, content_changes }: DidChangeTextDocumentParams,
    ) {
        if let Some(config) = self.workspace().configs.get_mut(&Key::new(&text_document.uri)) {
            config.document = config.document.edited(text_document.version, content_changes).into();
        }
        self.inspect_configs();
    }

    pub(crate) fn close_config(&self, uri: &Url) {
        self.update(|workspace| {
            workspace.configs.remove(&Key::new(uri));
            workspace.news.push(News::Config(Key::new(uri), None));
        });
    }

    /// To be called also when the files that they list may have changed.
    pub(crate) fn inspect_configs(&self) {
        for (key, config) in &mut self.workspace().configs {
            let (server, key, document, turn) =
                (self.clone(), key.clone(), config.document.clone(), config.turn.clone());
            config.inspection = Some(OwnedTask::spawn(async move {
                let turn = turn.lock_owned().await;
                let Ok((marks, _turn)) = blocking(move || (marks(&document), turn)).await else { return };
                server.update(|workspace| {
                    if workspace.configs.contains_key(&key) {
                        workspace.news.push(News::Config(key, Some(marks)));
                    }
                });
            }));
        }
    }
}
