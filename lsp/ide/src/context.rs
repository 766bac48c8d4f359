//! What the tokens before the cursor say about its place.

use surely_lang::{Behind, Symbol, SymbolId, SymbolKind};
use surely_model::{FileId, Span};

use crate::Analysis;

impl Analysis {
    pub(crate) fn behind(&self, file: FileId, offset: usize) -> Behind<'_> {
        let document = self.file(file);
        Behind::new(file, document.text(), document.tokens(), offset)
    }

    /// The symbol that the nearest token names, also in a statement that the reader had to give up.
    pub(crate) fn named(&self, mut behind: Behind<'_>) -> Option<SymbolId> {
        let (name, span) = behind.next()?;
        self.occurrence_at(span).map(|found| found.symbol).or_else(|| {
            let automaton = self.automaton_around(span);
            let candidates = self.symbols().filter(|(_, it)| it.name == name && self.is_visible(it, span, automaton));
            candidates.max_by_key(|(_, symbol)| symbol.scope.map(|scope| scope.start)).map(|(id, _)| id)
        })
    }

    pub(crate) fn automaton_around(&self, at: Span) -> Option<SymbolId> {
        let behind = self.behind(at.file, at.range().start);
        let inside = (self.editing().is_inside_automaton)(behind);
        let earlier = |symbol: &Symbol| symbol.span.file == at.file && symbol.span.start <= at.start;
        let has_body = |symbol: &Symbol| matches!(symbol.kind, SymbolKind::Automaton | SymbolKind::Template);
        let automata = self.symbols().filter(|(_, it)| inside && has_body(it) && earlier(it));
        automata.max_by_key(|(_, automaton)| automaton.span.start).map(|(id, _)| id)
    }

    pub(crate) fn is_visible(&self, symbol: &Symbol, at: Span, automaton: Option<SymbolId>) -> bool {
        let own = automaton.is_some() && symbol.parent == automaton && symbol.kind != SymbolKind::Bound;
        own || symbol.scope.is_none_or(|scope| scope.covers(at))
    }
}
