//! Definitions, references and highlights.

use lsp_types::{DocumentHighlight, DocumentHighlightKind, Location};
use rustc_hash::FxHashSet;
use surely_lang::{Symbol, SymbolId};
use surely_model::{FileId, Span};

use crate::{Analysis, Occurrence};

impl Analysis {
    pub fn definitions(&self, at: Span) -> Vec<Location> {
        let Some(found) = self.occurrence_at(at) else {
            return self.imported_at(at).map(|file| self.location(Span::new(file, 0..0))).into_iter().collect();
        };
        let meanings = self.occurrences().iter().filter(|it| it.span == found.span);
        let mut spans: Vec<Span> = meanings.map(|it| self.symbol(it.symbol).span).collect();
        spans.dedup();
        spans.into_iter().map(|span| self.location(span)).collect()
    }

    fn imported_at(&self, at: Span) -> Option<FileId> {
        let document = self.file(at.file);
        let path = document.slice(document.token_at(at.start as usize)?.range.clone());
        self.reading.links.target(at.file, path.trim_matches('"'))
    }

    pub fn references(&self, at: Span, with_declaration: bool) -> Vec<Location> {
        let related = self.related(at).into_iter().filter(|it| with_declaration || !it.declares);
        related.map(|it| self.location(it.span)).collect()
    }

    pub fn highlights(&self, at: Span) -> Vec<DocumentHighlight> {
        let highlight = |it: Occurrence| {
            let kind = match it {
                Occurrence { writes: true, .. } => DocumentHighlightKind::WRITE,
                Occurrence { declares: true, .. } => DocumentHighlightKind::TEXT,
                _ => DocumentHighlightKind::READ,
            };
            DocumentHighlight { range: self.range(it.span), kind: Some(kind) }
        };
        self.related(at).into_iter().filter(|it| it.span.file == at.file).map(highlight).collect()
    }

    /// Each place, once, that names the same thing as the name at `at`.
    pub(crate) fn related(&self, at: Span) -> Vec<Occurrence> {
        let Some(found) = self.occurrence_at(at) else { return Vec::new() };
        let partners = self.partners(found.symbol);
        let mut related: Vec<_> =
            self.occurrences().iter().filter(|it| partners.contains(&it.symbol)).copied().collect();
        related.dedup_by_key(|it| it.span);
        related
    }

    /// The declarations that are one thing with this one: those that share by name, and those that one name in the
    /// text stands for, as a PHAVer pattern does for the locations of several automata.
    pub(crate) fn partners(&self, id: SymbolId) -> FxHashSet<SymbolId> {
        let symbol = self.symbol(id);
        let mut partners = FxHashSet::from_iter([id]);
        if let Some(sort) = self.shared_sort(symbol) {
            let same = |other: &Symbol| other.name == symbol.name && self.shared_sort(other) == Some(sort);
            partners.extend(self.symbols().filter(|(_, other)| same(other)).map(|(id, _)| id));
        }
        let ambiguous: Vec<&[Occurrence]> =
            self.occurrences().chunk_by(|a, b| a.span == b.span).filter(|meanings| meanings.len() > 1).collect();
        loop {
            let before = partners.len();
            for meanings in &ambiguous {
                if meanings.iter().any(|it| partners.contains(&it.symbol)) {
                    let namesakes = meanings.iter().filter(|it| self.symbol(it.symbol).name == symbol.name);
                    partners.extend(namesakes.map(|it| it.symbol));
                }
            }
            if partners.len() == before {
                return partners;
            }
        }
    }

    /// Declarations of one such sort and one name are the same thing, whichever automaton makes them.
    pub(crate) fn shared_sort(&self, symbol: &Symbol) -> Option<usize> {
        self.editing().shared_sort(symbol.kind)
    }
}
