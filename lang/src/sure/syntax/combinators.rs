//! What the grammar is built from: single tokens, clauses and lists.

use chumsky::input::MapExtra;
use chumsky::prelude::*;
use surely_model::{Comparison, Span};

use super::rule::{Extra, Input, IntoRule, Rule, Tokens, from_fn, position};
use super::token::{Kind, KindSet, Token, span_of};
use super::tree::Name;

/// Tokens that a rule accepts, and those of them that an error names.
#[derive(Clone, Copy)]
pub(super) struct Terminal {
    accepted: KindSet,
    expected: KindSet,
}

impl Terminal {
    pub(super) const NAME: Self = Self { accepted: KindSet::NAMES, expected: KindSet::of(&[Kind::Name]) };
    pub(super) const COMPARISON: Self =
        Self::of(&[Kind::Eq, Kind::Ne, Kind::Lt, Kind::Le, Kind::Gt, Kind::Ge]).expecting(&[Kind::Eq]);

    pub(super) const fn of(kinds: &[Kind]) -> Self {
        Self { accepted: KindSet::of(kinds), expected: KindSet::of(kinds) }
    }

    pub(super) const fn expecting(self, kinds: &[Kind]) -> Self {
        Self { expected: KindSet::of(kinds), ..self }
    }

    /// Moves past the next token if it is one of these.
    pub(super) fn take<'t>(&self, input: &mut Input<'t, '_>) -> Option<&'t Token<'t>> {
        if input.peek_ref().is_some_and(|token| self.accepted.contains(token.kind())) {
            return input.next_ref();
        }
        let at = position(input);
        input.state().furthest.add(at, self.expected);
        None
    }

    pub(super) fn parser<'t>(self) -> impl Parser<'t, Tokens<'t>, &'t Token<'t>, Extra<'t>> + Copy {
        custom(move |input: &mut Input<'t, '_>| self.take(input).ok_or_else(EmptyErr::default))
    }
}

pub(super) fn any_of<'t>(kinds: &[Kind]) -> impl Parser<'t, Tokens<'t>, &'t Token<'t>, Extra<'t>> + Copy + use<'t> {
    Terminal::of(kinds).parser()
}

pub(super) fn token<'t>(kind: Kind) -> impl Parser<'t, Tokens<'t>, &'t Token<'t>, Extra<'t>> + Copy {
    any_of(&[kind])
}

pub(super) fn name<'t>() -> impl Parser<'t, Tokens<'t>, Name<'t>, Extra<'t>> + Copy {
    Terminal::NAME.parser().map(Name::of)
}

/// The meaning of a token that `Terminal::COMPARISON` accepts.
pub(super) fn comparison(sign: &Token<'_>) -> Comparison {
    match sign.kind() {
        Kind::Ne => Comparison::Ne,
        Kind::Lt => Comparison::Lt,
        Kind::Le => Comparison::Le,
        Kind::Gt => Comparison::Gt,
        Kind::Ge => Comparison::Ge,
        _ => Comparison::Eq,
    }
}

/// The bytes that a rule has just read.
pub(super) fn matched<'t>(extra: &mut MapExtra<'t, '_, Tokens<'t>, Extra<'t>>) -> Span {
    span_of(extra.slice())
}

pub(super) fn after<'t, Output: 't>(keyword: Kind, rule: &Rule<'t, Output>) -> Rule<'t, Output> {
    token(keyword).ignore_then(rule.clone()).rule()
}

/// A clause that may be left out. Past its keyword there is no way back, so that no rule further out reads a broken
/// clause again, which in nested clauses would take exponential time.
pub(super) fn optional<'t, Output: 't>(keyword: Kind, rule: &Rule<'t, Output>) -> Rule<'t, Option<Output>> {
    let (keyword, rule) = (Terminal::of(&[keyword]), rule.clone());
    from_fn(move |input| keyword.take(input).map(|_| input.parse(&rule)).transpose())
}

pub(super) fn between<'t, Output: 't>(open: Kind, rule: &Rule<'t, Output>, close: Kind) -> Rule<'t, Output> {
    rule.clone().delimited_by(token(open), token(close)).rule()
}

/// `keyword(inside)`
pub(super) fn call<'t, Output: 't>(keyword: Kind, inside: Rule<'t, Output>) -> Rule<'t, Output> {
    after(keyword, &between(Kind::OpenParen, &inside, Kind::CloseParen))
}

/// One or more, with commas between them.
pub(super) fn commas<'t, Output: 't>(element: Rule<'t, Output>) -> Rule<'t, Vec<Output>> {
    element.separated_by(token(Kind::Comma)).at_least(1).collect().rule()
}

/// A list in brackets, which may end with a comma.
pub(super) fn enclosed<'t, Output: 't>(
    open: Kind,
    element: Rule<'t, Output>,
    least: usize,
    close: Kind,
) -> Rule<'t, Vec<Output>> {
    let list = element.separated_by(token(Kind::Comma)).allow_trailing().at_least(least).collect();
    list.delimited_by(token(open), token(close)).rule()
}

/// `[a, b]` and `[a][b]` alike, or nothing.
pub(super) fn subscripts<'t, Output: 't>(element: Rule<'t, Output>) -> Rule<'t, Vec<Output>> {
    let group = commas(element).delimited_by(token(Kind::OpenBracket), token(Kind::CloseBracket));
    let append = |mut all: Vec<Output>, group| {
        all.extend(group);
        all
    };
    empty().map(|()| Vec::new()).foldl(group.repeated(), append).rule()
}
