//! Cuts the tokens into statements and blocks, and finds its feet again after a mistake.

use chumsky::Parser;
use chumsky::input::InputRef;
use chumsky::primitive::custom;
use surely_model::{Diagnostic, Span};

use super::statement::{Grammar, Statement};
use super::terminals::{Extra, Mismatch, Tokens, span_of};
use super::token::{Kind, Token, foreign_operator};
use super::tree::{Form, Item, ItemKind};
use super::{mistakes, salvage};
use crate::limits::{MAX_ERRORS, MAX_NESTING};

/// Each mended token costs one more reading of its statement.
const MAX_MENDS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    File,
    Automaton,
    Mode,
    /// A `for` that repeats the statements of an automaton or a mode.
    Loop,
    Choose,
    Reward,
}

pub(super) fn file<'t>(text: &'t str, tokens: Tokens<'t>, diagnostics: &mut Vec<Diagnostic>) -> Vec<Item<'t>> {
    let count = |kind| tokens.iter().filter(|token| token.kind() == kind).count();
    let (opened, closed) = (count(Kind::OpenBrace), count(Kind::CloseBrace));
    let mut reader = Reader {
        text,
        tokens,
        position: 0,
        depth: 0,
        grammar: Grammar::new(),
        unclosed: opened.saturating_sub(closed),
        unopened: closed.saturating_sub(opened),
        diagnostics,
    };
    reader.items(Context::File, None)
}

struct Reader<'t, 'd> {
    text: &'t str,
    tokens: Tokens<'t>,
    position: usize,
    depth: usize,
    grammar: Grammar<'t>,
    /// How many `}` the file lacks. While it lacks any, indentation tells where blocks end.
    unclosed: usize,
    /// How many `{` the file lacks.
    unopened: usize,
    diagnostics: &'d mut Vec<Diagnostic>,
}

/// A block that is being read.
#[derive(Clone, Copy)]
struct Opening {
    /// The position of the first token of its statement.
    head: usize,
    brace: Span,
}

impl<'t> Reader<'t, '_> {
    fn kind_at(&self, position: usize) -> Option<Kind> {
        self.tokens.get(position).map(Token::kind)
    }

    fn items(&mut self, context: Context, opening: Option<Opening>) -> Vec<Item<'t>> {
        let mut items = Vec::new();
        let first = self.position;
        while self.diagnostics.len() <= MAX_ERRORS {
            if let Some(opening) = opening
                && self.is_left_open(context, opening, first)
            {
                self.unclosed = self.unclosed.saturating_sub(1);
                self.diagnostics.push(mistakes::unclosed_block(opening.brace, self.last_span()));
                return items;
            }
            let Some(token) = self.tokens.get(self.position) else { return items };
            match token.kind() {
                Kind::CloseBrace if opening.is_some() => {
                    self.position += 1;
                    return items;
                }
                Kind::CloseBrace => {
                    self.position += 1;
                    self.diagnostics.push(mistakes::stray_brace(token.span));
                }
                Kind::Semicolon => self.position += 1,
                _ => items.push(self.item(context)),
            }
        }
        items
    }

    fn last_span(&self) -> Span {
        span_of(&self.tokens[self.position.saturating_sub(1)..self.position])
    }

    /// Whether the block should have been closed before the next token.
    fn is_left_open(&self, context: Context, opening: Opening, first: usize) -> bool {
        let Some(kind) = self.kind_at(self.position) else { return true };
        if self.unclosed == 0 {
            return false;
        }
        let belongs_outside = match kind {
            Kind::Automaton | Kind::Check | Kind::Reward => true,
            Kind::Initial | Kind::Urgent | Kind::Mode => context != Context::Automaton,
            _ => false,
        };
        let Some((head, next)) = self.indent(opening.head).zip(self.indent(self.position)) else {
            return belongs_outside;
        };
        let is_indented = self.indent(first).is_none_or(|first| first > head);
        belongs_outside || next < head || (next == head && is_indented && kind != Kind::CloseBrace)
    }

    fn indent(&self, position: usize) -> Option<usize> {
        let token = self.tokens.get(position).filter(|token| token.starts_line)?;
        let before = self.text[..token.span.start as usize].chars().rev();
        Some(before.take_while(|character| matches!(character, ' ' | '\t' | '\u{A0}')).count())
    }

    fn item(&mut self, context: Context) -> Item<'t> {
        let start = self.position;
        let (kind, is_sound) = match self.statement(context) {
            Some(kind) => (kind, true),
            None => (salvage::statement(&self.tokens[start..self.position], context), false),
        };
        let tokens = &self.tokens[start..self.position];
        let last = self.kind_at(self.position - 1);
        let is_ended = matches!(last, Some(Kind::Semicolon | Kind::OpenBrace));
        let head = span_of(&tokens[..(tokens.len() - usize::from(is_ended)).max(1)]);
        let inside = context_inside(&kind, context);
        if is_sound && !is_ended {
            let terminator = if inside.is_some() { Kind::OpenBrace } else { Kind::Semicolon };
            self.diagnostics.push(mistakes::missing(terminator, self.last_span()));
        }
        let lacks_brace = !is_ended && inside.is_some() && self.unopened > 0;
        let mut body = Vec::new();
        if self.depth > MAX_NESTING {
            self.diagnostics.push(super::nesting::refusal(head));
            self.position = self.tokens.len();
        } else if last == Some(Kind::OpenBrace) || lacks_brace {
            self.unopened -= usize::from(lacks_brace);
            let guess = if tokens.iter().any(|token| token.kind() == Kind::Choose) { Context::Choose } else { context };
            let guess = if guess == Context::File { Context::Automaton } else { guess };
            self.depth += 1;
            body = self.items(inside.unwrap_or(guess), Some(Opening { head: start, brace: self.last_span() }));
            self.depth -= 1;
        }
        Item { kind, head, span: span_of(&self.tokens[start..self.position]), body }
    }

    /// Moves past one statement, and gives it if it could be read.
    fn statement(&mut self, context: Context) -> Option<ItemKind<'t>> {
        let start = self.position;
        let mut end = self.tokens.len();
        let mut mended: Vec<(&Token<'_>, Kind)> = Vec::new();
        loop {
            let mismatch = match attempt(self.rule(context), &self.tokens[start..end]) {
                Ok((kind, length)) => {
                    self.position = start + length;
                    let text = self.text;
                    self.diagnostics
                        .extend(mended.iter().map(|(token, _)| foreign_operator(text, token, token.kind())));
                    return Some(kind);
                }
                Err(mismatch) => mismatch,
            };
            let at = start + mismatch.at;
            let found = self.tokens[..end].get(at);
            if let Some(token) = found.filter(|_| mended.len() < MAX_MENDS)
                && let Some(meant) = mistakes::mistaken_for(token.kind(), mismatch.expected)
            {
                mended.push((token, token.kind.replace(meant)));
                continue;
            }
            let lacks_brace = self.unopened > 0 && mismatch.expected.contains(Kind::OpenBrace) && !self.has_list(start);
            let likely_end = if lacks_brace { at } else { self.likely_end(start, at, context) };
            if likely_end <= at && likely_end < end {
                // The mistake is that the statement stops short, so the next one must not be blamed.
                end = likely_end;
                continue;
            }
            self.position = likely_end.min(end);
            if mended.len() == MAX_MENDS {
                let text = self.text;
                self.diagnostics.extend(mended.iter().map(|(token, _)| foreign_operator(text, token, token.kind())));
                return None;
            }
            // The mends did not help, so they may have been wrong guesses.
            mended.iter().rev().for_each(|(token, written)| token.kind.set(*written));
            if !found.is_some_and(is_foreign) {
                self.diagnostics.push(mistakes::unexpected(&self.tokens[start..self.position], mismatch, context));
            }
            return None;
        }
    }

    fn rule(&self, context: Context) -> &Statement<'t> {
        match context {
            Context::Choose => &self.grammar.branch,
            Context::Reward => &self.grammar.earning,
            _ => &self.grammar.item,
        }
    }

    /// Where the statement was meant to end, given that reading failed at `failure`.
    fn likely_end(&mut self, start: usize, failure: usize, context: Context) -> usize {
        let mut in_list = false;
        for position in start..self.tokens.len() {
            match self.tokens[position].kind() {
                Kind::Semicolon if in_list && self.list_goes_on(position) => {}
                Kind::Semicolon => return position + 1,
                Kind::OpenBrace if self.has_list(start) => in_list = true,
                Kind::OpenBrace => return position + 1,
                Kind::CloseBrace if in_list => in_list = false,
                Kind::CloseBrace if self.has_list(start) && self.unopened > 0 => self.unopened -= 1,
                Kind::CloseBrace if position > start => return position,
                _ if position > start && self.starts_statement(position, failure, context) => return position,
                _ => {}
            }
        }
        self.tokens.len()
    }

    /// Whether braces in this statement hold the members of an enumeration or the options of a check, and no block.
    fn has_list(&self, start: usize) -> bool {
        matches!(self.kind_at(start), Some(Kind::Var | Kind::Const | Kind::Check))
    }

    fn list_goes_on(&self, semicolon: usize) -> bool {
        self.unclosed == 0 && !self.starts_statement(semicolon + 1, semicolon + 1, Context::File)
    }

    fn starts_statement(&self, position: usize, failure: usize, context: Context) -> bool {
        use Kind::*;
        let Some(token) = self.tokens.get(position) else { return false };
        let before = self.kind_at(position - 1);
        if !token.starts_line || position + 1 < failure || matches!(before, Some(Initial | Urgent | Broadcast)) {
            return false;
        }
        let next_is_name = self.kind_at(position + 1).is_some_and(Kind::is_name);
        match token.kind() {
            Model | Const | Param | Var | Real | Clock | Action | Broadcast | Def | Reward | Automaton | Check
            | Initial | Urgent | Mode | On | Emit => next_is_name,
            Assume | Invariant | Flow => next_is_name || position >= failure,
            When | For => position >= failure,
            // These also go on with an edge, so they start one only where they did not fit.
            Do | Goto | Choose | Rate | Skip => position == failure,
            _ => context == Context::Choose && position == failure,
        }
    }
}

/// Whether the token has had its error, as an operator of another language.
fn is_foreign(token: &Token<'_>) -> bool {
    (token.text.is_ascii() || token.kind().is_reserved())
        && token.kind().spelling().is_some_and(|spelling| spelling != token.text)
}

/// Reads the statement that the tokens start with, and counts its tokens.
fn attempt<'t>(rule: &Statement<'t>, tokens: Tokens<'t>) -> Result<(ItemKind<'t>, usize), Mismatch> {
    // `Parser::parse` insists on reading all its input, so the statement is handed out on the side.
    let outcome = std::cell::Cell::new(None);
    let first = custom(|input: &mut InputRef<'t, '_, Tokens<'t>, Extra>| {
        outcome.set(Some(input.parse(rule)));
        Ok(())
    });
    first.check(tokens);
    let outcome = outcome.take().unwrap_or(Err(Mismatch { at: 0, expected: Default::default() }));
    outcome.map(|(kind, read)| (kind, read.len()))
}

/// What the statement's block holds, if it has one.
fn context_inside(kind: &ItemKind<'_>, outside: Context) -> Option<Context> {
    match kind {
        ItemKind::Declarations(declarations) => match declarations.first()?.form {
            Form::Automaton => Some(Context::Automaton),
            Form::Reward => Some(Context::Reward),
            _ => None,
        },
        ItemKind::Mode { .. } => Some(Context::Mode),
        ItemKind::For(_) if matches!(outside, Context::Choose | Context::Reward) => Some(outside),
        ItemKind::For(_) => Some(Context::Loop),
        ItemKind::Edge(edge) if edge.effect.is_none() => Some(Context::Choose),
        _ => None,
    }
}
