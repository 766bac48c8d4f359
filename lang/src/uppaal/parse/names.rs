//! Scopes, the symbol index, and the diagnostics of a reading.

use std::cell::Cell;
use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use surely_model::{Diagnostic, Span};

use crate::limits::MAX_ERRORS;
use crate::suggest::did_you_mean;
use crate::{Reference, Symbol, SymbolId, SymbolIndex, SymbolKind};

pub(crate) struct Names {
    index: SymbolIndex,
    full_index: bool,
    /// The innermost comes last.
    scopes: Vec<FxHashMap<String, SymbolId>>,
    /// The template or function whose text is being read.
    pub(super) parent: Option<SymbolId>,
    /// The symbols that some text may store to, and the places where it does.
    written: FxHashSet<SymbolId>,
    writes: FxHashSet<Span>,
    /// Where each use of a bound name starts.
    bound_uses: BTreeSet<(SymbolId, u32)>,
    /// For each function, which of its parameters are references that it may store to.
    pub(super) outputs: FxHashMap<SymbolId, Vec<bool>>,
    pub(super) diagnostics: Vec<Diagnostic>,
    /// A mistake in a template is met once for each process.
    reported: FxHashSet<Span>,
    advised: Cell<usize>,
    pub(super) tokens_read: usize,
}

impl Names {
    pub(crate) fn new(full_index: bool) -> Self {
        Self {
            index: SymbolIndex::default(),
            full_index,
            scopes: vec![FxHashMap::default()],
            parent: None,
            written: FxHashSet::default(),
            writes: FxHashSet::default(),
            bound_uses: BTreeSet::new(),
            outputs: FxHashMap::default(),
            diagnostics: Vec::new(),
            reported: FxHashSet::default(),
            advised: Cell::new(0),
            tokens_read: 0,
        }
    }

    pub(crate) fn report(&mut self, diagnostic: Diagnostic) {
        if self.reported.insert(diagnostic.span) || diagnostic.is_error() && !self.has_errors() {
            self.diagnostics.push(diagnostic);
        }
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    pub(crate) fn symbols(&self) -> &[Symbol] {
        &self.index.symbols
    }

    pub(crate) fn symbol(&self, id: SymbolId) -> &Symbol {
        &self.index.symbols[id.0 as usize]
    }

    pub(crate) fn symbol_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.index.symbols[id.0 as usize]
    }

    pub(crate) fn is_written(&self, id: SymbolId) -> bool {
        self.written.contains(&id)
    }

    pub(crate) fn is_used_in(&self, bound: SymbolId, text: Span) -> bool {
        self.bound_uses.range((bound, text.start)..(bound, text.end)).next().is_some()
    }

    pub(super) fn open(&mut self) {
        self.scopes.push(FxHashMap::default());
    }

    pub(super) fn depth(&self) -> usize {
        self.scopes.len()
    }

    /// Closes the scopes that were opened since there were `depth` of them.
    pub(super) fn close(&mut self, depth: usize, extent: Span) {
        for id in self.scopes.drain(depth..).flat_map(FxHashMap::into_values) {
            self.index.symbols[id.0 as usize].scope = Some(extent);
        }
    }

    /// A symbol that no bare name finds.
    pub(super) fn add(&mut self, name: &str, kind: SymbolKind, span: Span, detail: String) -> SymbolId {
        self.index.symbols.push(Symbol {
            name: name.to_owned(),
            kind,
            span,
            extent: span,
            parent: self.parent,
            template: None,
            scope: Some(span),
            detail,
            value: None,
            parameters: Vec::new(),
            doc: None,
        });
        SymbolId(self.index.symbols.len() as u32 - 1)
    }

    pub(super) fn declare(&mut self, name: &str, kind: SymbolKind, span: Span, detail: String) -> SymbolId {
        let id = self.add(name, kind, span, detail);
        self.symbol_mut(id).scope = None;
        if let Some(earlier) = self.scopes.last_mut().and_then(|scope| scope.insert(name.to_owned(), id)) {
            let clash = Diagnostic::error("duplicate-name", span, format!("`{name}` is declared twice"));
            self.report(clash.with_label(self.symbol(earlier).span, "first declared here"));
        }
        id
    }

    pub(crate) fn find(&self, name: &str) -> Option<SymbolId> {
        self.scopes.iter().rev().find_map(|scope| scope.get(name)).copied()
    }

    /// Looking for what was meant takes time, so only the first mistakes get advice.
    pub(crate) fn may_advise(&self) -> bool {
        self.advised.replace(self.advised.get() + 1) < MAX_ERRORS
    }

    pub(super) fn unknown(&self, name: &str, span: Span) -> Diagnostic {
        let unknown = Diagnostic::error("unknown-name", span, format!("nothing is named `{name}` here"));
        let scopes = if self.may_advise() { &self.scopes[..] } else { &[] };
        did_you_mean(unknown, name, scopes.iter().flat_map(FxHashMap::keys).map(String::as_str))
    }

    pub(crate) fn refer(&mut self, symbol: SymbolId, span: Span) {
        if self.symbol(symbol).kind == SymbolKind::Bound {
            self.bound_uses.insert((symbol, span.start));
        }
        if self.full_index {
            self.index.references.push(Reference { symbol, span, writes: false });
        }
    }

    pub(super) fn note_write(&mut self, symbol: SymbolId, span: Span) {
        self.written.insert(symbol);
        self.writes.extend(self.full_index.then_some(span));
    }

    pub(super) fn note_node(&mut self, span: Span) {
        self.index.nodes.extend(self.full_index.then_some(span));
    }

    pub(crate) fn finish(mut self) -> (SymbolIndex, Vec<Diagnostic>) {
        let references = &mut self.index.references;
        references.sort_by_key(|reference| reference.span);
        references.dedup_by_key(|reference| reference.span);
        references.iter_mut().for_each(|reference| reference.writes = self.writes.contains(&reference.span));
        self.diagnostics.sort_by_key(|diagnostic| diagnostic.span);
        (self.index, self.diagnostics)
    }
}
