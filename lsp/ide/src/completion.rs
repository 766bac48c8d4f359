use lsp_types::{CompletionItem, CompletionItemKind as Shown, CompletionTextEdit, InsertTextFormat, Range, TextEdit};
use rustc_hash::FxHashSet;
use surely_lang::{Names, Place, Symbol, SymbolId, SymbolKind, TokenClass, Word};
use surely_model::Span;

use crate::{Abilities, Analysis};

impl Analysis {
    pub fn completions(&self, at: Span, abilities: &Abilities) -> Vec<CompletionItem> {
        let Some((typed, quoted)) = self.typed_word(at) else { return Vec::new() };
        let automaton = self.automaton_around(typed);
        let behind = self.behind(at.file, typed.range().start - usize::from(quoted));
        let named = &|behind| self.named(behind).map(|id| self.as_owner(id));
        let place = Place { behind, automaton, named, quoted };
        let offer = (self.editing().vocabulary.offer)(&place);
        let range = self.range(typed);

        let named_before = self.named_before(typed, automaton);
        let fits = |id: &SymbolId, symbol: &Symbol| match offer.names {
            Names::None => false,
            Names::Visible(kinds) => kinds.contains(&symbol.kind) && self.is_visible(symbol, at, automaton),
            Names::Anywhere(kinds) => kinds.contains(&symbol.kind),
            Names::Within(parent, kinds) => kinds.contains(&symbol.kind) && symbol.parent == Some(parent),
            Names::Declared(kinds) => {
                kinds.contains(&symbol.kind) && (symbol.kind == SymbolKind::Constant || named_before.contains(id))
            }
        };
        // The word being typed may itself have been read as a declaration.
        let mut symbols: Vec<&Symbol> = self
            .symbols()
            .filter(|(id, symbol)| fits(id, symbol) && !symbol.span.covers(at) && self.text(symbol.span) == symbol.name)
            .map(|(_, symbol)| symbol)
            .collect();
        symbols.sort_by_key(|symbol| nearness(symbol, automaton));
        let mut seen = FxHashSet::default();
        symbols.retain(|symbol| seen.insert(&symbol.name));

        let names = symbols.into_iter().map(|symbol| self.name_item(symbol, &place, range, abilities));
        let words = offer.words.iter().copied().flatten().map(|word| word_item(word, range, abilities));
        let ranked = |(rank, item)| CompletionItem { sort_text: Some(format!("{rank:06}")), ..item };
        names.chain(words).enumerate().map(ranked).collect()
    }

    /// What declares the members that follow its name, and as what.
    fn as_owner(&self, id: SymbolId) -> (SymbolId, SymbolKind) {
        match self.symbol(id) {
            Symbol { kind: SymbolKind::Template, .. } => (id, SymbolKind::Automaton),
            symbol => (symbol.template.unwrap_or(id), symbol.kind),
        }
    }

    /// What an automaton names between its start and a place in it.
    fn named_before(&self, at: Span, automaton: Option<SymbolId>) -> FxHashSet<SymbolId> {
        let Some(automaton) = automaton else { return FxHashSet::default() };
        let before = Span { end: at.start, ..self.symbol(automaton).span };
        self.occurrences().iter().filter(|it| before.covers(it.span)).map(|it| it.symbol).collect()
    }

    /// The part of a word before the cursor, and whether a quote precedes it. None inside a comment or a number.
    fn typed_word(&self, at: Span) -> Option<(Span, bool)> {
        let document = self.file(at.file);
        let offset = at.range().start;
        let tokens = document.tokens();
        let last = tokens[..tokens.partition_point(|token| token.range.start < offset)].last();
        let before = document.slice(0..offset);
        let start = before.trim_end_matches(|letter: char| letter.is_alphanumeric() || letter == '_').len();
        let line = before[..start].rsplit(['\n', '\r']).next().unwrap_or_default();
        let quoted = line.ends_with('"') && line.matches('"').count() % 2 == 1;
        if let Some(token) = last.filter(|token| offset <= token.range.end) {
            let closed = offset == token.range.end && document.slice(token.range.clone()).ends_with("*/");
            match token.class {
                TokenClass::Comment if !closed => return None,
                TokenClass::Number => return None,
                TokenClass::String if !quoted => return None,
                _ => {}
            }
        }
        (!quoted || !self.editing().quoted_kinds.is_empty()).then_some((Span::new(at.file, start..offset), quoted))
    }

    fn name_item(&self, symbol: &Symbol, place: &Place<'_>, range: Range, abilities: &Abilities) -> CompletionItem {
        let needs_quotes = !place.quoted && self.editing().quoted_kinds.contains(&symbol.kind);
        let text = if needs_quotes { format!("\"{}\"", symbol.name) } else { symbol.name.clone() };
        CompletionItem {
            label: symbol.name.clone(),
            kind: Some(shown_kind(symbol.kind, abilities)),
            detail: Some(symbol.detail.clone()),
            documentation: symbol.doc.as_deref().map(|doc| abilities.completion_documentation(doc)),
            text_edit: Some(CompletionTextEdit::Edit(TextEdit::new(range, text))),
            ..Default::default()
        }
    }
}

/// Bound names come first, then those of the automaton at hand.
fn nearness(symbol: &Symbol, automaton: Option<SymbolId>) -> (bool, bool) {
    (symbol.kind != SymbolKind::Bound, symbol.parent != automaton)
}

fn word_item(word: &Word, range: Range, abilities: &Abilities) -> CompletionItem {
    let snippet = word.snippet.filter(|_| abilities.snippets);
    let kind = match snippet {
        _ if word.parameters().next().is_some() => Shown::FUNCTION,
        Some(_) => Shown::SNIPPET,
        None => Shown::KEYWORD,
    };
    CompletionItem {
        label: word.name.to_owned(),
        kind: Some(kind),
        detail: Some(word.usage.to_owned()),
        documentation: Some(abilities.completion_documentation(word.doc)),
        insert_text_format: snippet.map(|_| InsertTextFormat::SNIPPET),
        text_edit: Some(CompletionTextEdit::Edit(TextEdit::new(range, snippet.unwrap_or(word.name).to_owned()))),
        ..Default::default()
    }
}

fn shown_kind(kind: SymbolKind, abilities: &Abilities) -> Shown {
    let newer = |kind, older| if abilities.newer_completion_kinds { kind } else { older };
    match kind {
        SymbolKind::Constant | SymbolKind::Parameter => newer(Shown::CONSTANT, Shown::VALUE),
        SymbolKind::Mode | SymbolKind::EnumMember => newer(Shown::ENUM_MEMBER, Shown::VALUE),
        SymbolKind::Action => newer(Shown::EVENT, Shown::METHOD),
        SymbolKind::Variable | SymbolKind::Real | SymbolKind::Bound | SymbolKind::Set => Shown::VARIABLE,
        SymbolKind::Definition | SymbolKind::Label => Shown::FUNCTION,
        SymbolKind::Automaton | SymbolKind::Template => Shown::CLASS,
        SymbolKind::Type => Shown::ENUM,
        SymbolKind::Reward | SymbolKind::Check => Shown::PROPERTY,
    }
}
