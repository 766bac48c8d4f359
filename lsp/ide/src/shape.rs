//! Folding and selection ranges.

use std::cmp::Reverse;

use lsp_types::{FoldingRange, FoldingRangeKind, SelectionRange};
use surely_lang::TokenClass;
use surely_model::{FileId, Span};

use crate::{Abilities, Analysis};

/// Clients parse the chain recursively, and some stop at 128 levels.
const MAX_SELECTION_STEPS: usize = 64;

impl Analysis {
    pub fn folding_ranges(&self, file: FileId, abilities: &Abilities) -> Vec<FoldingRange> {
        let document = self.file(file);
        let fold = |start_line, end_line, kind| FoldingRange { start_line, end_line, kind, ..Default::default() };
        let mut folds = Vec::new();
        for span in self.parts(file).filter(|span| self.text(*span).contains(['\n', '\r'])) {
            let range = self.range(span);
            // The line that closes a block stays in view.
            let last_line = self.text(span).rsplit(['\n', '\r']).next().unwrap_or_default().trim();
            let closes = matches!(last_line, "" | "}" | "};" | "end" | "endmodule" | "endrewards" | "endsystem");
            folds.push(fold(range.start.line, range.end.line.saturating_sub(closes.into()), None));
        }
        let mut comments: Vec<FoldingRange> = Vec::new();
        for token in document.tokens().iter().filter(|token| token.class == TokenClass::Comment) {
            let range = document.range(token.range.clone());
            let line_start = document.line(range.start.line).map_or(0, |line| line.start);
            if !document.slice(line_start..token.range.start).trim().is_empty() {
                continue;
            }
            match comments.last_mut() {
                Some(run) if run.end_line + 1 >= range.start.line => run.end_line = range.end.line,
                _ => comments.push(fold(range.start.line, range.end.line, Some(FoldingRangeKind::Comment))),
            }
        }
        folds.extend(comments);
        folds.retain(|fold| fold.start_line < fold.end_line);
        folds.sort_by_key(|fold| (fold.start_line, Reverse(fold.end_line)));
        folds.dedup_by_key(|fold| fold.start_line);
        if let Some(limit) = abilities.folding_limit {
            folds.sort_by_key(|fold| Reverse(fold.end_line - fold.start_line));
            folds.truncate(limit as usize);
            folds.sort_by_key(|fold| fold.start_line);
        }
        folds
    }

    pub fn selection_range(&self, at: Span) -> SelectionRange {
        let document = self.file(at.file);
        let token = document.token_at(at.range().start).map(|token| Span::new(at.file, token.range.clone()));
        let name = self.occurrence_at(at).map(|found| found.span);
        let mut around: Vec<Span> = self.parts(at.file).chain(token).chain(name).filter(|it| it.covers(at)).collect();
        around.sort_by_key(|span| span.end - span.start);
        let mut chain: Vec<Span> = Vec::new();
        for span in around {
            if chain.last().is_none_or(|inner| span.covers(*inner) && span != *inner) {
                chain.push(span);
            }
        }
        chain.truncate(MAX_SELECTION_STEPS);
        let whole = SelectionRange { range: document.range(0..document.text().len()), parent: None };
        chain.into_iter().rev().map(|span| self.range(span)).fold(whole, |outer, range| {
            if range == outer.range { outer } else { SelectionRange { range, parent: Some(Box::new(outer)) } }
        })
    }

    fn parts(&self, file: FileId) -> impl Iterator<Item = Span> {
        let declarations = self.symbols().map(|(_, symbol)| symbol.extent);
        self.reading.index.nodes.iter().copied().chain(declarations).filter(move |span| span.file == file)
    }
}
