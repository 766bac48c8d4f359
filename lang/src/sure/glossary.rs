//! What the names of a text stand for, as far as it can be read. The parser asks, to tell what a slip was meant to be.
//!
//! The answers come from a reading of their own, in which every such question goes unanswered. It is made at the first
//! question, so a text with no slip is read once.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use surely_model::{ModelKind, Span};

use super::report::Report;
use super::syntax::token::lex;
use super::{names, syntax, types};
use crate::SymbolKind;

/// The part of a type that decides between two operators.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sort {
    Truth,
    Number,
}

/// The default knows nothing.
#[derive(Default)]
pub(super) struct Glossary<'t> {
    text: &'t str,
    contents: OnceCell<Contents>,
}

#[derive(Default)]
struct Contents {
    kind: Option<ModelKind>,
    header: Option<Span>,
    entries: FxHashMap<String, Vec<Entry>>,
}

pub(super) struct Entry {
    pub(super) kind: SymbolKind,
    pub(super) sort: Option<Sort>,
    /// The automaton that declares it.
    pub(super) owner: Option<String>,
    pub(super) has_indices: bool,
    is_broadcast: bool,
    scope: Option<Span>,
    extent: Span,
}

impl<'t> Glossary<'t> {
    pub(super) fn of(text: &'t str) -> Self {
        Self { text, contents: OnceCell::new() }
    }

    fn contents(&self) -> &Contents {
        self.contents.get_or_init(|| if self.text.is_empty() { Contents::default() } else { Contents::read(self.text) })
    }

    pub(super) fn model_kind(&self) -> Option<ModelKind> {
        self.contents().kind
    }

    /// The `model` statement.
    pub(super) fn header(&self) -> Option<Span> {
        self.contents().header
    }

    fn entries(&self, name: &str) -> impl Iterator<Item = &Entry> {
        self.contents().entries.get(name).into_iter().flatten()
    }

    /// All that has this name and can stand in an expression, wherever it is declared.
    pub(super) fn values(&self, name: &str) -> impl Iterator<Item = &Entry> {
        use SymbolKind::{Action, Check, Mode, Reward};
        self.entries(name).filter(|entry| !matches!(entry.kind, Mode | Action | Reward | Check))
    }

    /// What the bare name stands for at an offset.
    pub(super) fn visible(&self, name: &str, offset: u32) -> Option<&Entry> {
        let visible = self.values(name).filter(|entry| entry.scope.is_none_or(|scope| holds(scope, offset)));
        visible.max_by_key(|entry| entry.scope.map(|scope| scope.start))
    }

    /// Whether a statement other than the one at the offset declares such a value.
    pub(super) fn has_other_value(&self, name: &str, offset: u32) -> bool {
        self.values(name).any(|entry| !holds(entry.extent, offset))
    }

    pub(super) fn find(&self, name: &str, kind: SymbolKind) -> Option<&Entry> {
        self.entries(name).find(|entry| entry.kind == kind)
    }

    pub(super) fn has_mode(&self, automaton: &str, mode: &str) -> bool {
        self.entries(mode).any(|entry| entry.kind == SymbolKind::Mode && entry.owner.as_deref() == Some(automaton))
    }

    /// Whether the declaration of this name and kind holds the offset.
    pub(super) fn is_inside(&self, name: &str, kind: SymbolKind, offset: u32) -> bool {
        self.entries(name).any(|entry| entry.kind == kind && holds(entry.extent, offset))
    }

    pub(super) fn is_broadcast(&self, action: &str) -> bool {
        self.entries(action).any(|entry| entry.is_broadcast)
    }

    pub(super) fn first_reward(&self) -> Option<&str> {
        let rewards = self
            .contents()
            .entries
            .keys()
            .filter_map(|name| Some((self.find(name, SymbolKind::Reward)?.extent, name.as_str())));
        rewards.min().map(|(_, name)| name)
    }
}

fn holds(span: Span, offset: u32) -> bool {
    (span.start..span.end).contains(&offset)
}

impl Contents {
    fn read(text: &str) -> Self {
        let mut lexed = lex(text);
        let items = syntax::parse(text, &lexed.tokens, Glossary::default(), &mut lexed.diagnostics);
        let mut report = Report::new(Vec::new());
        let names = names::resolve(text, &items, &[], false, &mut report);
        let sorts = types::sorts(text, &items, &names, &mut report);
        let mut entries = FxHashMap::<_, Vec<_>>::default();
        for (id, sort) in names.ids().zip(sorts) {
            let (symbol, facts) = (names.symbol(id), names.facts(id));
            entries.entry(symbol.name.clone()).or_default().push(Entry {
                kind: symbol.kind,
                sort,
                owner: facts.owner.map(|owner| names.symbol(owner).name.clone()),
                has_indices: !symbol.parameters.is_empty(),
                is_broadcast: symbol.kind == SymbolKind::Action && symbol.detail.starts_with("broadcast"),
                scope: symbol.scope,
                extent: symbol.extent,
            });
        }
        let header = items.iter().find(|item| matches!(item.kind, syntax::tree::ItemKind::Model(_)));
        Self { kind: names.kind, header: header.map(|item| item.span), entries }
    }
}
