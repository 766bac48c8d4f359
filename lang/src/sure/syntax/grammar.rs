//! How blocks and statements are stated: a rule, and the few facts for recovery that a rule cannot tell.

use std::ops::Index;
use std::rc::Rc;

use chumsky::prelude::*;

use super::combinators::token;
use super::rule::{BlockId, IntoRule, Rule, State, attempt};
use super::salvage::Remains;
use super::token::{Kind, KindSet};
use super::tree::ItemKind;

/// A statement up to its `;`, or to the `{` of its block.
pub(super) type Head<'t> = (ItemKind<'t>, Ending);

#[derive(Clone, Copy)]
pub(super) struct Ending {
    pub(super) body: Option<BlockId>,
    /// The `;` or `{`, if the tokens ran out just before it.
    pub(super) missing: Option<Kind>,
}

/// The `{` before the body or, with no body, the `;`.
pub(super) fn ending<'t>(body: Option<BlockId>) -> Rule<'t, Ending> {
    let sign = if body.is_some() { Kind::OpenBrace } else { Kind::Semicolon };
    token(sign).to(None).or(end().to(Some(sign))).map(move |missing| Ending { body, missing }).rule()
}

type Salvage<'t> = dyn Fn(Remains<'t>) -> Option<ItemKind<'t>> + 't;

pub(super) struct Statement<'t> {
    pub(super) head: Rule<'t, Head<'t>>,
    /// The tokens that it can start with.
    pub(super) first: KindSet,
    pub(super) body: Option<BlockId>,
    pub(super) marks: KindSet,
    pub(super) continuations: KindSet,
    pub(super) home: Option<BlockId>,
    pub(super) has_braced_lists: bool,
    pub(super) salvage: Box<Salvage<'t>>,
}

impl<'t> Statement<'t> {
    /// One that reads its own `ending`.
    pub(super) fn new(head: Rule<'t, Head<'t>>) -> Self {
        let expected = attempt(&head, &[], &mut State::default()).err().unwrap_or_default().expected;
        // A name stands for a whole expression, which can start with more than an error lists.
        let first = if expected.contains(Kind::Name) { KindSet::ALL } else { expected };
        let (marks, continuations, salvage) = (KindSet::default(), KindSet::default(), Box::new(|_| None));
        Self { head, first, body: None, marks, continuations, home: None, has_braced_lists: false, salvage }
    }

    /// One that ends with `;`.
    pub(super) fn simple(rule: Rule<'t, ItemKind<'t>>) -> Self {
        Self::new(rule.then(ending(None)).rule())
    }

    pub(super) fn block(rule: Rule<'t, ItemKind<'t>>, body: BlockId) -> Self {
        Self { body: Some(body), ..Self::new(rule.then(ending(Some(body))).rule()) }
    }

    /// These words may stand before its keyword.
    pub(super) fn marked_by(self, marks: &[Kind]) -> Self {
        Self { marks: KindSet::of(marks), ..self }
    }

    /// A line that starts with one of these may start such a statement, but may as well go on with one.
    pub(super) fn continued_by(self, continuations: KindSet) -> Self {
        Self { continuations, ..self }
    }

    /// In any other block it is a sign that a `}` is missing.
    pub(super) fn belongs_in(self, home: BlockId) -> Self {
        Self { home: Some(home), ..self }
    }

    /// Braces in it hold a list, and open no block.
    pub(super) fn with_braced_lists(self) -> Self {
        Self { has_braced_lists: true, ..self }
    }

    /// How to find what it declares when it is broken. Otherwise its names are kept with no role.
    pub(super) fn salvaged_by(self, salvage: impl Fn(Remains<'t>) -> Option<ItemKind<'t>> + 't) -> Self {
        Self { salvage: Box::new(salvage), ..self }
    }
}

/// What a block is the body of. A loop counts as what it repeats the statements of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    File,
    Automaton,
    Mode,
    Choose,
    Reward,
}

pub(super) struct Block<'t> {
    pub(super) role: Role,
    /// What an error says was expected, where no statement starts.
    pub(super) content: &'static str,
    pub(super) statements: Rc<[Statement<'t>]>,
    /// Any one of the statements.
    pub(super) head: Rule<'t, Head<'t>>,
    pub(super) usual_block: Option<Kind>,
    pub(super) usual_declaration: Option<Kind>,
    pub(super) announcer: Option<Kind>,
}

impl<'t> Block<'t> {
    pub(super) fn of(role: Role, content: &'static str) -> Self {
        let (statements, head) = (Rc::default(), any_head(&[]));
        Self { role, content, statements, head, usual_block: None, usual_declaration: None, announcer: None }
    }

    /// What an unknown keyword in it most likely stands for, before a block and before a declaration.
    pub(super) fn usually(self, block: Kind, declaration: Option<Kind>) -> Self {
        Self { usual_block: Some(block), usual_declaration: declaration, ..self }
    }

    /// A broken statement with this word in it opens such a block.
    pub(super) fn announced_by(self, word: Kind) -> Self {
        Self { announcer: Some(word), ..self }
    }

    pub(super) fn starting_with(&self, kind: Kind) -> impl Iterator<Item = &Statement<'t>> {
        self.statements.iter().filter(move |statement| statement.first.contains(kind))
    }
}

fn any_head<'t>(statements: &[Statement<'t>]) -> Rule<'t, Head<'t>> {
    choice(statements.iter().map(|statement| statement.head.clone()).collect::<Vec<_>>()).rule()
}

/// The kinds of block. They hold one another, so each is declared first and given its statements later.
pub(super) struct Grammar<'t> {
    blocks: Vec<Block<'t>>,
}

impl<'t> Grammar<'t> {
    pub(super) const FILE: BlockId = BlockId(0);

    pub(super) fn new(file: Block<'t>) -> Self {
        Self { blocks: vec![file] }
    }

    pub(super) fn declare(&mut self, block: Block<'t>) -> BlockId {
        self.blocks.push(block);
        BlockId(self.blocks.len() - 1)
    }

    pub(super) fn define(&mut self, blocks: &[BlockId], statements: Vec<Statement<'t>>) {
        let (head, statements) = (any_head(&statements), Rc::from(statements));
        for BlockId(index) in blocks {
            let block = &mut self.blocks[*index];
            (block.head, block.statements) = (head.clone(), Rc::clone(&statements));
        }
    }

    pub(super) fn is_mark(&self, kind: Kind) -> bool {
        self.blocks.iter().flat_map(|block| block.statements.iter()).any(|statement| statement.marks.contains(kind))
    }

    pub(super) fn announced_by(&self, word: Kind) -> Option<BlockId> {
        self.blocks.iter().position(|block| block.announcer == Some(word)).map(BlockId)
    }
}

impl<'t> Index<BlockId> for Grammar<'t> {
    type Output = Block<'t>;

    fn index(&self, BlockId(index): BlockId) -> &Block<'t> {
        &self.blocks[index]
    }
}
