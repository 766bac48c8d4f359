//! What the names of a text stand for, as far as it can be read. The parser asks, to tell what a slip was meant to be.
//!
//! The answers come from a reading of their own, in which every such question goes unanswered. It is made at the first
//! question, so a text with no slip is read once.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use surely_model::{FileId, ModelKind, Span};

use super::files::{File, Texts};
use super::report::Report;
use super::{names, syntax, types};
use crate::SymbolKind;
use crate::limits::MAX_TOKENS;

/// The part of a type that decides between two operators.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sort {
    Truth,
    Number,
}

/// The default knows nothing.
#[derive(Default)]
pub(super) struct Glossary<'t> {
    /// The file that offsets are in, and all that are read with it.
    texts: Option<(FileId, &'t Texts<'t>)>,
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
    pub(super) fn of(file: FileId, texts: &'t Texts<'t>) -> Self {
        Self { texts: Some((file, texts)), contents: OnceCell::new() }
    }

    fn contents(&self) -> &Contents {
        self.contents.get_or_init(|| self.texts.map(|(file, texts)| Contents::read(file, texts)).unwrap_or_default())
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
        use SymbolKind::{Action, Check, Mode, Reward, Template, Type};
        self.entries(name).filter(|entry| !matches!(entry.kind, Mode | Action | Reward | Check | Template | Type))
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
    fn read(own: FileId, texts: &Texts<'_>) -> Self {
        let mut files: Vec<_> = texts.iter().map(|(id, text)| File::new(id, text, MAX_TOKENS)).collect();
        files.sort_by_key(|file| std::cmp::Reverse(file.id));
        let items: Vec<_> = files.iter().flat_map(|file| file.parse(Glossary::default()).0).collect();
        let mut report = Report::new(Vec::new());
        let input = names::Input { texts, files: &files, are_all_read: true, full_index: false };
        let names = names::resolve(input, &items, &mut report);
        let sorts = types::sorts(texts, &items, &names, &mut report);
        // No offset lies in another file.
        let here = |span: Span| if span.file == own { span } else { Span { end: span.start, ..span } };
        let mut entries = FxHashMap::<_, Vec<_>>::default();
        for (id, sort) in names.ids().zip(sorts) {
            let (symbol, facts) = (names.symbol(id), names.facts(id));
            entries.entry(symbol.name.clone()).or_default().push(Entry {
                kind: symbol.kind,
                sort,
                owner: facts.owner.map(|owner| names.symbol(owner).name.clone()),
                has_indices: !symbol.parameters.is_empty(),
                is_broadcast: symbol.kind == SymbolKind::Action && symbol.detail.starts_with("broadcast"),
                scope: symbol.scope.map(here),
                extent: here(symbol.extent),
            });
        }
        let header = items.iter().find(|item| matches!(item.kind, syntax::tree::ItemKind::Model(_)));
        Self { kind: names.kind, header: header.map(|item| item.span).filter(|span| span.file == own), entries }
    }
}
