//! A statement that is being mended, as a rule sees it. Positions count its tokens, and any position may be asked about.

use std::ops::Range;

use super::Slip;
use super::edit::Edit;
use crate::SymbolKind;
use crate::sure::glossary::Glossary;
use crate::sure::syntax::grammar::Role;
use crate::sure::syntax::token::{Kind, KindSet, Token};

#[derive(Clone, Copy)]
pub(super) struct Draft<'d> {
    pub(super) text: &'d str,
    /// From the statement's first token on, and past its end.
    pub(super) tokens: &'d [Token<'d>],
    pub(super) glossary: &'d Glossary<'d>,
    /// Where in the file its names are looked up.
    pub(super) offset: u32,
    pub(super) role: Role,
    /// Where the grammar refuses it, and what would be accepted there.
    pub(super) at: usize,
    pub(super) expected: KindSet,
    /// A rule has changed it already, so it is known to be foreign.
    pub(super) is_edited: bool,
    /// The file goes on past the last token.
    pub(super) is_cut: bool,
}

impl<'d> Draft<'d> {
    pub(super) fn kind(&self, position: usize) -> Kind {
        self.tokens.get(position).map_or(Kind::Invalid, Token::kind)
    }

    pub(super) fn kind_before(&self, position: usize) -> Kind {
        self.kind(position.wrapping_sub(1))
    }

    /// As it is written, but a pasted sign in its plain form.
    pub(super) fn word(&self, position: usize) -> &'d str {
        let Some(token) = self.tokens.get(position) else { return "" };
        token.kind().spelling().filter(|_| !token.text.is_ascii()).unwrap_or(token.text.trim_end())
    }

    pub(super) fn word_before(&self, position: usize) -> &'d str {
        self.word(position.wrapping_sub(1))
    }

    /// Whether the words of the pattern start here. `_` stands for any name.
    pub(super) fn has(&self, position: usize, pattern: &str) -> bool {
        let fits = |word, position| if word == "_" { self.is_name(position) } else { self.word(position) == word };
        position < self.tokens.len() && pattern.split(' ').zip(position..).all(|(word, position)| fits(word, position))
    }

    pub(super) fn is_name(&self, position: usize) -> bool {
        self.kind(position).is_name()
    }

    pub(super) fn starts_line(&self, position: usize) -> bool {
        position > 0 && self.tokens.get(position).is_none_or(|token| token.starts_line)
    }

    pub(super) fn touches_previous(&self, position: usize) -> bool {
        position > 0 && self.end_of(position - 1) == self.start_of(position)
    }

    pub(super) fn expects(&self, kind: Kind) -> bool {
        self.expected.contains(kind)
    }

    pub(super) fn names(&self, position: usize, kind: SymbolKind) -> bool {
        self.is_name(position) && self.glossary.find(self.word(position), kind).is_some()
    }

    pub(super) fn names_value(&self, position: usize) -> bool {
        self.is_name(position) && self.glossary.values(self.word(position)).next().is_some()
    }

    pub(super) fn start_of(&self, position: usize) -> usize {
        self.tokens.get(position).map_or(self.text.len(), |token| token.span.start as usize)
    }

    pub(super) fn end_of(&self, position: usize) -> usize {
        self.tokens.get(position).map_or(self.text.len(), |token| token.span.end as usize)
    }

    fn bytes(&self, tokens: Range<usize>) -> Range<usize> {
        let start = self.start_of(tokens.start);
        start..if tokens.is_empty() { start } else { self.end_of(tokens.end - 1) }
    }

    pub(super) fn source(&self, tokens: Range<usize>) -> &'d str {
        &self.text[self.bytes(tokens)]
    }

    pub(super) fn replace(&self, tokens: Range<usize>, text: impl Into<String>) -> Edit {
        Edit { bytes: self.bytes(tokens), text: text.into() }
    }

    pub(super) fn change(&self, position: usize, text: impl Into<String>) -> Edit {
        self.replace(position..position + 1, text)
    }

    pub(super) fn remove(&self, position: usize) -> Edit {
        self.change(position, "")
    }

    pub(super) fn insert(&self, position: usize, text: impl Into<String>) -> Edit {
        self.replace(position..position, text)
    }

    /// Adds to the tokens before `end`, ahead of any comment or line break.
    pub(super) fn append(&self, end: usize, text: impl Into<String>) -> Edit {
        let offset = self.end_of(end.saturating_sub(1));
        Edit { bytes: offset..offset, text: text.into() }
    }

    /// A slip that has no fix, and costs the statement.
    pub(super) fn advice(&self, blamed: Range<usize>, message: impl Into<String>) -> Slip {
        let end = self.past_statement(blamed.start);
        Slip::new(blamed, message, []).reaching(end)
    }

    fn depth_change(&self, position: usize) -> i32 {
        match self.kind(position) {
            Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace => 1,
            Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace => -1,
            _ => 0,
        }
    }

    /// The partner of an opening bracket.
    pub(super) fn closer(&self, open: usize) -> Option<usize> {
        (self.depth_change(open) > 0).then(|| self.enclosing_closer(open + 1))?
    }

    pub(super) fn enclosing_closer(&self, inside: usize) -> Option<usize> {
        let mut depth = 0;
        (inside..self.tokens.len()).find(|position| {
            depth += self.depth_change(*position);
            depth < 0
        })
    }

    /// The bracket that is open just before a token. For a closing bracket that is its partner.
    pub(super) fn opener(&self, inside: usize) -> Option<usize> {
        let mut depth = 0;
        (0..inside.min(self.tokens.len())).rev().find(|position| {
            depth += self.depth_change(*position);
            depth > 0
        })
    }

    /// The tokens from `start` on that are in no further bracket, up to and with the one that closes theirs.
    pub(super) fn level(&self, start: usize) -> impl Iterator<Item = usize> {
        let next = |position: &usize| match self.depth_change(*position) {
            0 => Some(position + 1),
            1 => Some(self.closer(*position)? + 1),
            _ => None,
        };
        std::iter::successors(Some(start), next).take_while(|position| *position < self.tokens.len())
    }

    /// The tokens of the range that are in no further bracket.
    pub(super) fn outer(&self, tokens: Range<usize>) -> impl Iterator<Item = usize> {
        self.level(tokens.start).take_while(move |position| *position < tokens.end)
    }

    /// The first token of this kind among those of the range that are in no further bracket.
    pub(super) fn find(&self, tokens: Range<usize>, kind: Kind) -> Option<usize> {
        self.outer(tokens).find(|at| self.kind(*at) == kind)
    }

    /// The parts of a list with commas.
    pub(super) fn parts(&self, tokens: Range<usize>) -> Vec<Range<usize>> {
        let (mut parts, mut start) = (Vec::new(), tokens.start);
        while let Some(comma) = self.find(start..tokens.end, Kind::Comma) {
            parts.push(start..comma);
            start = comma + 1;
        }
        parts.push(start..tokens.end);
        parts
    }

    /// Whether a line starts here that cannot go on with the one before.
    pub(super) fn starts_afresh(&self, position: usize) -> bool {
        let is_start = match self.kind(position) {
            Kind::Rate | Kind::Skip | Kind::Until | Kind::Within | Kind::With => false,
            Kind::When | Kind::For | Kind::If | Kind::OpenBracket => true,
            _ if matches!(self.word(position), "U" | "imply") => false,
            kind => kind.is_name() || matches!(self.word(position), "\"" | "#define"),
        };
        is_start
            && self.starts_line(position)
            && (self.ends_operand(position - 1) || self.word_before(position) == "\"")
    }

    /// The `;` after `start` or where it is missing, or else the bracket that closes around `start`.
    pub(super) fn end(&self, start: usize) -> usize {
        let ends = |position: &usize| {
            self.kind(*position) == Kind::Semicolon
                || self.depth_change(*position) < 0
                || *position > start && self.starts_afresh(*position)
        };
        self.level(start).find(ends).unwrap_or(self.tokens.len())
    }

    /// The first token after the statement that goes on at `start`, with its block and any `else`.
    pub(super) fn past_statement(&self, mut start: usize) -> usize {
        while let Some(close) = self.opener(start).and_then(|open| self.closer(open)) {
            start = close + 1;
        }
        loop {
            let end = self.end(start);
            let block = self.find(start..end, Kind::OpenBrace).and_then(|open| self.closer(open));
            let end = block.map(|close| close + 1).filter(|next| self.starts_line(*next)).unwrap_or(end);
            start = end + usize::from(self.kind(end) == Kind::Semicolon);
            if !matches!(self.word(start), "else" | "elif") {
                return start;
            }
        }
    }

    /// Whether an edge can stand here.
    pub(super) fn holds_edges(&self) -> bool {
        matches!(self.role, Role::Automaton | Role::Mode)
    }

    /// Whether it is an edge or a branch.
    pub(super) fn has_effect(&self) -> bool {
        use Kind::{Do, Emit, Goto, On, Rate, Skip, When};
        self.role == Role::Choose
            || self.holds_edges() && matches!(self.kind(0), On | Emit | When | Rate | Do | Goto | Skip)
    }

    /// Whether the token is the keyword of a clause of an edge, and no name.
    pub(super) fn starts_clause(&self, position: usize) -> bool {
        match self.kind(position) {
            Kind::When | Kind::Do | Kind::Goto | Kind::Choose => true,
            Kind::On | Kind::Emit | Kind::Rate | Kind::Skip => position == 0 || self.ends_operand(position - 1),
            _ => false,
        }
    }

    /// The keyword of the clause that holds the token, or else of the statement.
    pub(super) fn clause(&self, position: usize) -> Kind {
        let keywords = self.outer(0..position).filter(|at| self.starts_clause(*at));
        self.kind(keywords.last().unwrap_or(0))
    }
}
