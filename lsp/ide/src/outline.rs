//! Document and workspace symbols.

use lsp_types::{DocumentSymbol, DocumentSymbolResponse, SymbolInformation, SymbolKind as Shown};
use rustc_hash::FxHashMap;
use surely_lang::{Symbol, SymbolId, SymbolKind};
use surely_model::FileId;

use crate::{Abilities, Analysis};

impl Analysis {
    pub fn document_symbols(&self, file: FileId, abilities: &Abilities) -> DocumentSymbolResponse {
        if !abilities.nested_symbols {
            return DocumentSymbolResponse::Flat(self.flat_symbols(file, "", abilities).collect());
        }
        let mut children: FxHashMap<Option<SymbolId>, Vec<SymbolId>> = FxHashMap::default();
        for (id, symbol) in self.listed(file) {
            let parent = symbol.parent.filter(|parent| {
                let parent = self.symbol(*parent);
                is_listed(parent) && parent.extent.covers(symbol.extent)
            });
            children.entry(parent).or_default().push(id);
        }
        DocumentSymbolResponse::Nested(self.nested(None, &mut children, abilities))
    }

    #[expect(deprecated, reason = "the field `deprecated` must be given")]
    fn nested(
        &self,
        parent: Option<SymbolId>,
        children: &mut FxHashMap<Option<SymbolId>, Vec<SymbolId>>,
        abilities: &Abilities,
    ) -> Vec<DocumentSymbol> {
        let mut ids = children.remove(&parent).unwrap_or_default();
        ids.sort_by_key(|id| self.symbol(*id).span);
        let shown = |id| {
            let symbol = self.symbol(id);
            DocumentSymbol {
                name: symbol.name.clone(),
                detail: Some(symbol.detail.clone()),
                kind: shown_kind(symbol.kind, abilities),
                tags: None,
                deprecated: None,
                range: self.range(symbol.span.to(symbol.extent)),
                selection_range: self.range(symbol.span),
                children: Some(self.nested(Some(id), children, abilities)).filter(|below| !below.is_empty()),
            }
        };
        ids.into_iter().map(shown).collect()
    }

    #[expect(deprecated, reason = "the field `deprecated` must be given")]
    pub fn flat_symbols(
        &self,
        file: FileId,
        query: &str,
        abilities: &Abilities,
    ) -> impl Iterator<Item = SymbolInformation> {
        self.listed(file).filter(move |(_, symbol)| matches_query(&symbol.name, query)).map(|(_, symbol)| {
            SymbolInformation {
                name: symbol.name.clone(),
                kind: shown_kind(symbol.kind, abilities),
                tags: None,
                deprecated: None,
                location: self.location(symbol.span),
                container_name: symbol.parent.map(|parent| self.symbol(parent).name.clone()),
            }
        })
    }

    fn listed(&self, file: FileId) -> impl Iterator<Item = (SymbolId, &Symbol)> {
        self.symbols().filter(move |(_, symbol)| symbol.span.file == file && is_listed(symbol))
    }
}

/// Whether the name has the query's letters in their order, in any case.
pub fn matches_query(name: &str, query: &str) -> bool {
    let mut letters = name.chars().flat_map(char::to_lowercase);
    query.chars().flat_map(char::to_lowercase).all(|wanted| letters.any(|letter| letter == wanted))
}

fn is_listed(symbol: &Symbol) -> bool {
    symbol.kind != SymbolKind::Bound && !symbol.name.trim().is_empty()
}

fn shown_kind(kind: SymbolKind, abilities: &Abilities) -> Shown {
    match kind {
        SymbolKind::Mode | SymbolKind::EnumMember if abilities.newer_symbol_kinds => Shown::ENUM_MEMBER,
        SymbolKind::Action if abilities.newer_symbol_kinds => Shown::EVENT,
        SymbolKind::Mode | SymbolKind::EnumMember => Shown::FIELD,
        SymbolKind::Action => Shown::METHOD,
        SymbolKind::Constant | SymbolKind::Parameter => Shown::CONSTANT,
        SymbolKind::Variable | SymbolKind::Real | SymbolKind::Bound => Shown::VARIABLE,
        SymbolKind::Definition | SymbolKind::Label => Shown::FUNCTION,
        SymbolKind::Automaton | SymbolKind::Template => Shown::CLASS,
        SymbolKind::Type => Shown::ENUM,
        SymbolKind::Reward => Shown::NUMBER,
        SymbolKind::Check => Shown::BOOLEAN,
        SymbolKind::Set => Shown::ARRAY,
    }
}
