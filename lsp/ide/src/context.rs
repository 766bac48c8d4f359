//! What the tokens before the cursor say about its place. Half-typed text has no tree to ask.

use surely_lang::{Language, Symbol, SymbolId, SymbolKind, Token, TokenClass};
use surely_model::{FileId, Span};

use crate::{Analysis, Document};

/// The tokens before some offset, without comments, to be read backwards.
#[derive(Clone, Copy)]
pub(crate) struct Behind<'a> {
    document: &'a Document,
    file: FileId,
    tokens: &'a [Token],
}

impl<'a> Iterator for Behind<'a> {
    type Item = (&'a str, Span);

    fn next(&mut self) -> Option<Self::Item> {
        let last = self.tokens.iter().rposition(|token| token.class != TokenClass::Comment)?;
        let range = self.tokens[last].range.clone();
        self.tokens = &self.tokens[..last];
        Some((self.document.slice(range.clone()), Span::new(self.file, range)))
    }
}

impl<'a> Behind<'a> {
    /// The text of the nearest token, counting from 0, and the empty text before the first.
    pub(crate) fn word(mut self, distance: usize) -> &'a str {
        self.nth(distance).map_or("", |(text, _)| text)
    }

    pub(crate) fn past(mut self, count: usize) -> Self {
        self.by_ref().take(count).for_each(drop);
        self
    }

    /// The nearest of these words.
    pub(crate) fn nearest(mut self, words: &[&str]) -> Option<&'a str> {
        self.find(|(text, _)| words.contains(text)).map(|(text, _)| text)
    }

    /// The innermost bracket of the statement that is still open, the commas since, and what precedes it.
    pub(crate) fn open_bracket(mut self) -> Option<(&'a str, u32, Self)> {
        let (mut depth, mut commas) = (0u32, 0);
        while let Some((text, _)) = self.next() {
            match text {
                ";" => break,
                "(" | "[" | "{" if depth == 0 => return Some((text, commas, self)),
                "(" | "[" | "{" => depth -= 1,
                ")" | "]" | "}" => depth += 1,
                "," if depth == 0 => commas += 1,
                _ => {}
            }
        }
        None
    }

    /// What precedes the innermost brace that is still open.
    pub(crate) fn open_brace(mut self) -> Option<Self> {
        let mut depth = 0u32;
        while let Some((text, _)) = self.next() {
            match text {
                "{" if depth == 0 => return Some(self),
                "{" => depth -= 1,
                "}" => depth += 1,
                _ => {}
            }
        }
        None
    }

    /// Steps over the indices of `name[1][2]`.
    pub(crate) fn past_indices(mut self) -> Self {
        while self.word(0) == "]" {
            let Some((_, _, before)) = self.past(1).open_bracket() else { break };
            self = before;
        }
        self
    }
}

impl Analysis {
    pub(crate) fn behind(&self, file: FileId, offset: usize) -> Behind<'_> {
        let document = self.file(file);
        let tokens = document.tokens();
        Behind { document, file, tokens: &tokens[..tokens.partition_point(|token| token.range.end <= offset)] }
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
        let inside = match self.language() {
            Language::Sure => {
                behind.open_brace().is_some() && behind.nearest(&["automaton", "check"]) == Some("automaton")
            }
            Language::Prism => behind.nearest(&["module", "endmodule"]) == Some("module"),
            Language::Phaver => phaver_inside_automaton(behind),
            Language::SpaceEx => false,
        };
        let earlier = |symbol: &Symbol| symbol.span.file == at.file && symbol.span.start <= at.start;
        let automata = self.symbols().filter(|(_, it)| inside && it.kind == SymbolKind::Automaton && earlier(it));
        automata.max_by_key(|(_, automaton)| automaton.span.start).map(|(id, _)| id)
    }

    pub(crate) fn is_visible(&self, symbol: &Symbol, at: Span, automaton: Option<SymbolId>) -> bool {
        let own = automaton.is_some() && symbol.parent == automaton && symbol.kind != SymbolKind::Bound;
        own || symbol.scope.is_none_or(|scope| scope.covers(at))
    }
}

/// `end` is also a name, and closes the automaton only at the start of a statement.
fn phaver_inside_automaton(mut behind: Behind<'_>) -> bool {
    while let Some((text, _)) = behind.next() {
        match text {
            "automaton" => return true,
            "end" if matches!(behind.word(0), ";" | "}") => return false,
            _ => {}
        }
    }
    false
}
