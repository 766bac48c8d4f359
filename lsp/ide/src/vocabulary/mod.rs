//! The built-in words of each language, and which words and names fit where.

mod phaver;
mod prism;
mod sure;

use surely_lang::{Language, SymbolId, SymbolKind};

use crate::Analysis;
use crate::context::Behind;

pub(crate) struct Vocabulary {
    groups: &'static [&'static [Word]],
    pub(crate) offer: fn(&Place<'_>) -> Offer,
}

pub(crate) struct Word {
    pub(crate) name: &'static str,
    /// How it is written. For a function, the name and its parameters.
    pub(crate) usage: &'static str,
    pub(crate) doc: &'static str,
    pub(crate) snippet: Option<&'static str>,
}

/// Where a word is being typed.
pub(crate) struct Place<'a> {
    pub(crate) analysis: &'a Analysis,
    pub(crate) behind: Behind<'a>,
    pub(crate) automaton: Option<SymbolId>,
    /// Just after an opening quote.
    pub(crate) quoted: bool,
}

pub(crate) struct Offer {
    pub(crate) names: Names,
    pub(crate) words: &'static [&'static [Word]],
}

pub(crate) enum Names {
    None,
    Visible(&'static [SymbolKind]),
    Anywhere(&'static [SymbolKind]),
    Within(SymbolId, &'static [SymbolKind]),
    /// Constants, if among these kinds, and what the automaton at hand has named before. In PHAVer each automaton
    /// declares again what it shares, though that is one symbol.
    Declared(&'static [SymbolKind]),
}

const NOTHING: Offer = offer(Names::None, &[]);

const fn offer(names: Names, words: &'static [&'static [Word]]) -> Offer {
    Offer { names, words }
}

const fn word(name: &'static str, usage: &'static str, doc: &'static str) -> Word {
    Word { name, usage, doc, snippet: None }
}

const fn snippet(name: &'static str, usage: &'static str, doc: &'static str, body: &'static str) -> Word {
    Word { name, usage, doc, snippet: Some(body) }
}

impl Vocabulary {
    pub(crate) fn of(language: Language) -> &'static Self {
        match language {
            Language::Sure => &sure::VOCABULARY,
            Language::Prism => &prism::VOCABULARY,
            Language::Phaver => &phaver::VOCABULARY,
            Language::SpaceEx => &Self { groups: &[], offer: |_| NOTHING },
        }
    }

    pub(crate) fn find(&self, name: &str) -> Option<&'static Word> {
        self.spelled(name).next()
    }

    pub(crate) fn function(&self, name: &str) -> Option<&'static Word> {
        self.spelled(name).find(|word| word.parameters().next().is_some())
    }

    fn spelled(&self, name: &str) -> impl Iterator<Item = &'static Word> {
        self.groups.iter().copied().flatten().filter(move |word| word.name == name)
    }
}

impl Word {
    pub(crate) fn parameters(&self) -> impl Iterator<Item = &'static str> {
        let call = self.usage.strip_prefix(self.name).and_then(|rest| rest.strip_prefix('('));
        call.and_then(|rest| rest.strip_suffix(')')).into_iter().flat_map(|list| list.split(", "))
    }
}

impl Place<'_> {
    /// The names of these kinds in the automaton at hand.
    fn own(&self, kinds: &'static [SymbolKind]) -> Names {
        self.automaton.map_or(Names::Anywhere(kinds), |automaton| Names::Within(automaton, kinds))
    }

    /// The symbol of this kind that is named, perhaps with indices, before the nearest token.
    fn owner(&self, kind: SymbolKind) -> Option<SymbolId> {
        self.analysis.named(self.behind.past(1).past_indices()).filter(|id| self.analysis.symbol(*id).kind == kind)
    }
}
