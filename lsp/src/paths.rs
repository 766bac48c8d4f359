//! Completion of the path in an `import`.

use surely_model::Span;
use tower_lsp::lsp_types::{CompletionItem, CompletionItemKind, CompletionTextEdit, TextEdit};

use crate::snapshot::Snapshot;
use crate::workspace::Key;

impl Snapshot {
    /// None anywhere but between the quotes of an import.
    pub(crate) fn path_completions(&self, at: Span) -> Option<Vec<CompletionItem>> {
        let document = self.file(at.file);
        let line = document.slice(0..at.range().start).rsplit(['\n', '\r', ';']).next()?;
        let typed = line.trim_start().strip_prefix("import")?.trim_start().strip_prefix('"')?;
        if !self.editing().strings_are_imports || typed.contains('"') {
            return None;
        }
        let (folder, name) = typed.split_at(typed.rfind('/').map_or(0, |slash| slash + 1));
        let range = self.range(Span { start: at.start - name.len() as u32, ..at });
        let item = |name: String| CompletionItem {
            kind: Some(if name.ends_with('/') { CompletionItemKind::FOLDER } else { CompletionItemKind::FILE }),
            text_edit: Some(CompletionTextEdit::Edit(TextEdit::new(range, name.clone()))),
            label: name,
            ..CompletionItem::default()
        };
        Some(surely_project::importable(&Key::new(&document.uri).path()?, folder).into_iter().map(item).collect())
    }
}
