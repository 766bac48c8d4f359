//! The built-in words of a language, and which words and names fit where.

use super::Behind;
use crate::{SymbolId, SymbolKind};

#[derive(Clone, Copy)]
pub struct Vocabulary {
    pub groups: &'static [&'static [Word]],
    pub offer: fn(&Place<'_>) -> Offer,
}

pub struct Word {
    pub name: &'static str,
    /// How it is written. For a function, the name and its parameters.
    pub usage: &'static str,
    pub doc: &'static str,
    pub snippet: Option<&'static str>,
}

/// Where a word is being typed.
pub struct Place<'a> {
    pub behind: Behind<'a>,
    pub automaton: Option<SymbolId>,
    /// What the nearest of some tokens names. For an instance of a template, it is that template as an automaton.
    pub named: &'a dyn Fn(Behind<'a>) -> Option<(SymbolId, SymbolKind)>,
    /// Just after an opening quote.
    pub quoted: bool,
}

pub struct Offer {
    pub names: Names,
    pub words: &'static [&'static [Word]],
}

pub enum Names {
    None,
    Visible(&'static [SymbolKind]),
    Anywhere(&'static [SymbolKind]),
    Within(SymbolId, &'static [SymbolKind]),
    /// Constants, if among these kinds, and what the automaton at hand has named before. For a language in which
    /// each automaton declares again what it shares, though that is one symbol.
    Declared(&'static [SymbolKind]),
}

pub(crate) const NOTHING: Offer = offer(Names::None, &[]);

pub(crate) const fn offer(names: Names, words: &'static [&'static [Word]]) -> Offer {
    Offer { names, words }
}

pub(crate) const fn word(name: &'static str, usage: &'static str, doc: &'static str) -> Word {
    Word { name, usage, doc, snippet: None }
}

pub(crate) const fn snippet(name: &'static str, usage: &'static str, doc: &'static str, body: &'static str) -> Word {
    Word { name, usage, doc, snippet: Some(body) }
}

impl Vocabulary {
    pub fn find(&self, name: &str) -> Option<&'static Word> {
        self.spelled(name).next()
    }

    pub fn function(&self, name: &str) -> Option<&'static Word> {
        self.spelled(name).find(|word| word.parameters().next().is_some())
    }

    fn spelled(&self, name: &str) -> impl Iterator<Item = &'static Word> {
        self.groups.iter().copied().flatten().filter(move |word| word.name == name)
    }
}

impl Word {
    pub fn parameters(&self) -> impl Iterator<Item = &'static str> {
        let call = self.usage.strip_prefix(self.name).and_then(|rest| rest.strip_prefix('('));
        call.and_then(|rest| rest.strip_suffix(')')).into_iter().flat_map(|list| list.split(", "))
    }
}

impl<'a> Place<'a> {
    /// The names of these kinds in the automaton at hand.
    pub(crate) fn own(&self, kinds: &'static [SymbolKind]) -> Names {
        self.automaton.map_or(Names::Anywhere(kinds), |automaton| Names::Within(automaton, kinds))
    }

    /// What is named, perhaps with indices, before the nearest token, as `A` is in `A[1].`.
    pub(crate) fn owner(&self, kind: SymbolKind) -> Option<SymbolId> {
        self.named_as(self.behind.past(1), kind)
    }

    pub(crate) fn named_as(&self, behind: Behind<'a>, kind: SymbolKind) -> Option<SymbolId> {
        (self.named)(behind.past_indices()).filter(|(_, own)| *own == kind).map(|(id, _)| id)
    }
}
