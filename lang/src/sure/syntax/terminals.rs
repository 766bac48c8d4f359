//! What the grammar is built from: single tokens, and an error that is cheap to make and to merge.

use std::cell::Cell;

use chumsky::error::{Error, LabelError};
use chumsky::input::{InputRef, MapExtra};
use chumsky::prelude::*;
use chumsky::util::MaybeRef;
use surely_model::{Comparison, Span};

use super::token::{Kind, Token};
use super::tree::Name;

pub(super) type Tokens<'t> = &'t [Token<'t>];
pub(super) type Extra = extra::Err<Mismatch>;
/// Every rule is boxed, which keeps the types small and the build quick.
pub(super) type Rule<'t, Output> = Boxed<'t, 't, Tokens<'t>, Output, Extra>;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct KindSet(u128);

impl KindSet {
    pub(super) const fn of(kinds: &[Kind]) -> Self {
        let (mut bits, mut position) = (0, 0);
        while position < kinds.len() {
            bits |= 1 << kinds[position] as u32;
            position += 1;
        }
        Self(bits)
    }

    pub(super) fn contains(self, kind: Kind) -> bool {
        self.0 >> kind as u32 & 1 == 1
    }
}

/// The furthest token at which a rule failed, and all that would have been accepted there.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mismatch {
    pub(super) at: usize,
    pub(super) expected: KindSet,
}

impl<'t> Error<'t, Tokens<'t>> for Mismatch {
    fn merge(self, other: Self) -> Self {
        Self { at: self.at.max(other.at), expected: KindSet(self.expected.0 | other.expected.0) }
    }
}

impl<'t, Label> LabelError<'t, Tokens<'t>, Label> for Mismatch {
    fn expected_found<E: IntoIterator<Item = Label>>(_: E, _: Option<MaybeRef<'t, Token<'t>>>, at: SimpleSpan) -> Self {
        Self { at: at.start, expected: KindSet::default() }
    }
}

/// One token for which `read` has a meaning.
pub(super) fn terminal<'t, Output>(
    expected: KindSet,
    read: impl Fn(&'t Token<'t>) -> Option<Output> + Copy,
) -> impl Parser<'t, Tokens<'t>, Output, Extra> + Copy {
    custom(move |input: &mut InputRef<'t, '_, Tokens<'t>, Extra>| {
        let at = *input.cursor().inner();
        input.next_ref().and_then(read).ok_or(Mismatch { at, expected })
    })
}

pub(super) fn any_of<'t>(kinds: &[Kind]) -> impl Parser<'t, Tokens<'t>, &'t Token<'t>, Extra> + Copy + use<'t> {
    let kinds = KindSet::of(kinds);
    terminal(kinds, move |token| kinds.contains(token.kind()).then_some(token))
}

pub(super) fn token<'t>(kind: Kind) -> impl Parser<'t, Tokens<'t>, &'t Token<'t>, Extra> + Copy {
    any_of(&[kind])
}

pub(super) fn name<'t>() -> impl Parser<'t, Tokens<'t>, Name<'t>, Extra> + Copy {
    terminal(KindSet::of(&[Kind::Name]), |token| token.kind().is_name().then(|| name_of(token)))
}

pub(super) fn name_of<'t>(token: &Token<'t>) -> Name<'t> {
    Name { text: token.text, span: token.span, symbol: Cell::new(None) }
}

pub(super) fn comparison<'t>() -> impl Parser<'t, Tokens<'t>, Comparison, Extra> + Copy {
    terminal(KindSet::of(&[Kind::Eq]), |token| match token.kind() {
        Kind::Eq => Some(Comparison::Eq),
        Kind::Ne => Some(Comparison::Ne),
        Kind::Lt => Some(Comparison::Lt),
        Kind::Le => Some(Comparison::Le),
        Kind::Gt => Some(Comparison::Gt),
        Kind::Ge => Some(Comparison::Ge),
        _ => None,
    })
}

/// The bytes that the tokens cover.
pub(super) fn span_of(tokens: &[Token<'_>]) -> Span {
    tokens.first().zip(tokens.last()).map_or_else(Span::default, |(first, last)| first.span.to(last.span))
}

/// The bytes that a rule has just read.
pub(super) fn matched<'t>(extra: &mut MapExtra<'t, '_, Tokens<'t>, Extra>) -> Span {
    span_of(extra.slice())
}

/// One or more, with commas between them.
pub(super) fn commas<'t, Output: 't>(element: Rule<'t, Output>) -> Rule<'t, Vec<Output>> {
    element.separated_by(token(Kind::Comma)).at_least(1).collect().boxed()
}

/// A list in brackets, which may end with a comma.
pub(super) fn enclosed<'t, Output: 't>(
    open: Kind,
    element: Rule<'t, Output>,
    least: usize,
    close: Kind,
) -> Rule<'t, Vec<Output>> {
    let list = element.separated_by(token(Kind::Comma)).allow_trailing().at_least(least).collect();
    list.delimited_by(token(open), token(close)).boxed()
}

/// `[a, b]` and `[a][b]` alike, or nothing.
pub(super) fn subscripts<'t, Output: 't>(element: Rule<'t, Output>) -> Rule<'t, Vec<Output>> {
    let group = commas(element).then_ignore(token(Kind::CloseBracket));
    let append = |mut all: Vec<Output>, group| {
        all.extend(group);
        all
    };
    empty().map(|()| Vec::new()).foldl(token(Kind::OpenBracket).ignore_then(group).repeated(), append).boxed()
}
