//! The one type of parser that the grammar is made of, and the state that it reads with.

use std::cell::{Cell, OnceCell};
use std::rc::{Rc, Weak};

use chumsky::extension::v1::{Ext, ExtParser};
use chumsky::input::{Checkpoint, Cursor, InputRef};
use chumsky::inspector::Inspector;
use chumsky::prelude::*;
use surely_model::{Diagnostic, Span};

use super::scope::Scope;
use super::token::{Kind, KindSet, Token};
use crate::sure::glossary::Glossary;

pub(super) type Tokens<'t> = &'t [Token<'t>];
/// An error carries nothing, since the state keeps the one that matters.
pub(super) type Extra<'t> = extra::Full<EmptyErr, State<'t>, Enclosure>;
pub(super) type Input<'t, 'p> = InputRef<'t, 'p, Tokens<'t>, Extra<'t>>;
pub(super) type Parsed<Output> = Result<Output, EmptyErr>;

/// A parser with its type erased. Unlike chumsky's `boxed`, which compiles a parser both to build its output and to
/// only check its input, this compiles the first alone.
pub(super) type Rule<'t, Output> = Ext<Erased<'t, Output>>;

type Read<'t, Output> = dyn Fn(&mut Input<'t, '_>) -> Parsed<Output> + 't;

pub(super) struct Erased<'t, Output>(Rc<Read<'t, Output>>);

impl<Output> Clone for Erased<'_, Output> {
    fn clone(&self) -> Self {
        Self(Rc::clone(&self.0))
    }
}

impl<'t, Output> ExtParser<'t, Tokens<'t>, Output, Extra<'t>> for Erased<'t, Output> {
    fn parse(&self, input: &mut Input<'t, '_>) -> Parsed<Output> {
        self.0(input)
    }
}

pub(super) fn from_fn<'t, Output>(read: impl Fn(&mut Input<'t, '_>) -> Parsed<Output> + 't) -> Rule<'t, Output> {
    Ext(Erased(Rc::new(read)))
}

/// A rule that holds itself, by a weak handle so that it is freed. Unlike chumsky's `recursive` it costs nothing until
/// it does recurse, and every operand passes through several such rules.
pub(super) fn cyclic<'t, Output: 't>(define: &dyn Fn(Rule<'t, Output>) -> Rule<'t, Output>) -> Rule<'t, Output> {
    let itself = Rc::new(OnceCell::<Weak<Read<'t, Output>>>::new());
    let handle = Rc::clone(&itself);
    let Ext(Erased(read)) = define(from_fn(move |input| {
        handle.get().and_then(Weak::upgrade).expect("a rule recurses only while it runs")(input)
    }));
    itself.get_or_init(|| Rc::downgrade(&read));
    Ext(Erased(read))
}

pub(super) trait IntoRule<'t, Output>: Parser<'t, Tokens<'t>, Output, Extra<'t>> + Sized + 't {
    fn rule(self) -> Rule<'t, Output> {
        from_fn(move |input| input.parse(&self))
    }
}

impl<'t, Output, P: Parser<'t, Tokens<'t>, Output, Extra<'t>> + 't> IntoRule<'t, Output> for P {}

/// The furthest token at which a rule failed, and all that would have been accepted there.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mismatch {
    pub(super) at: usize,
    pub(super) expected: KindSet,
}

impl Mismatch {
    pub(super) fn add(&mut self, at: usize, expected: KindSet) {
        if at > self.at {
            *self = Self { at, expected };
        } else if at == self.at {
            self.expected = self.expected.union(expected);
        }
    }
}

/// A kind of block, as the grammar declares it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct BlockId(pub(super) usize);

/// The block that is being read.
#[derive(Clone, Copy, Default)]
pub(super) struct Enclosure {
    pub(super) block: BlockId,
    /// The file has none.
    pub(super) opening: Option<Opening>,
}

/// The positions of the first token of a block's head, and of the first after it.
#[derive(Clone, Copy)]
pub(super) struct Opening {
    pub(super) head: usize,
    pub(super) body: usize,
}

/// Backtracking restores none of this. Rules backtrack only within a statement, where they report nothing.
#[derive(Default)]
pub(super) struct State<'t> {
    pub(super) text: &'t str,
    pub(super) tokens: Tokens<'t>,
    pub(super) glossary: Glossary<'t>,
    pub(super) scope: Rc<Scope<'t>>,
    pub(super) diagnostics: Vec<Diagnostic>,
    pub(super) furthest: Mismatch,
    pub(super) depth: usize,
    /// Where the limit on nesting was passed.
    pub(super) too_deep: Option<Span>,
    /// How many `}` the file lacks that no error has accounted for yet.
    pub(super) unclosed: usize,
    /// The same for `{`.
    pub(super) unopened: usize,
    /// The work that has gone into mending slips.
    pub(super) readings_of_copies: usize,
}

impl<'t> State<'t> {
    pub(super) fn new(text: &'t str, tokens: Tokens<'t>, glossary: Glossary<'t>, diagnostics: Vec<Diagnostic>) -> Self {
        let count = |kind| tokens.iter().filter(|token| token.kind() == kind).count();
        let (opened, closed) = (count(Kind::OpenBrace), count(Kind::CloseBrace));
        let (unclosed, unopened) = (opened.saturating_sub(closed), closed.saturating_sub(opened));
        let scope = Rc::new(Scope::of(tokens));
        Self { text, tokens, glossary, scope, diagnostics, unclosed, unopened, ..Self::default() }
    }
}

impl<'t> Inspector<'t, Tokens<'t>> for State<'t> {
    type Checkpoint = ();

    fn on_token(&mut self, _: &Token<'t>) {}
    fn on_save(&self, _: &Cursor<'t, '_, Tokens<'t>>) {}
    fn on_rewind(&mut self, _: &Checkpoint<'t, '_, Tokens<'t>, ()>) {}
}

pub(super) fn position(input: &Input<'_, '_>) -> usize {
    *input.cursor().inner()
}

/// Reads what the tokens start with, and counts the tokens read.
pub(super) fn attempt<'t, Output>(
    rule: &Rule<'t, Output>,
    tokens: Tokens<'t>,
    state: &mut State<'t>,
) -> Result<(Output, usize), Mismatch> {
    // `Parser::parse` insists on reading all its input, so the output is handed out on the side.
    let read = Cell::new(None);
    let prefix = custom(|input: &mut Input<'t, '_>| {
        read.set(Some((input.parse(rule)?, position(input))));
        Ok(())
    });
    state.furthest = Mismatch::default();
    prefix.check_with_state(tokens, state);
    read.take().ok_or(state.furthest)
}
