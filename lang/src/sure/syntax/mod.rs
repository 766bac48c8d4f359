//! Text to tree.
//!
//! `statement` is the grammar: it lists each statement once, with the block that it opens and what is kept of it when
//! it is broken. `blocks` and `recovery` work from that list, and know no statement by name. `slips` knows the
//! habits of other languages.

mod blocks;
mod check;
mod combinators;
mod edge;
mod expression;
mod grammar;
mod mistakes;
mod nesting;
mod quantity;
mod recovery;
mod rule;
mod salvage;
mod scope;
mod slips;
mod statement;
pub(super) mod token;
pub(super) mod tree;

use surely_model::Diagnostic;

use self::expression::Expressions;
use self::rule::{State, attempt};
use self::token::Token;
use self::tree::{Expr, Item};
use super::glossary::Glossary;

/// Reads as much as can be read, with one diagnostic for each mistake.
pub(super) fn parse<'t>(
    text: &'t str,
    tokens: &'t [Token<'t>],
    glossary: Glossary<'t>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Item<'t>> {
    slips::sign::correct(text, tokens, &glossary, diagnostics);
    let from_lexer = diagnostics.clone();
    let mut state = State::new(text, tokens, glossary, std::mem::take(diagnostics));
    slips::sign::close_automata(&mut state);
    let file = attempt(&blocks::file(statement::grammar()), tokens, &mut state);
    *diagnostics = state.diagnostics;
    if let Some(span) = state.too_deep {
        *diagnostics = from_lexer;
        diagnostics.push(nesting::refusal(span));
        return Vec::new();
    }
    file.map(|(items, _)| items).unwrap_or_default()
}

/// Reads a text that is one expression and nothing more.
pub(super) fn parse_expression<'t>(tokens: &'t [Token<'t>]) -> Option<Expr<'t>> {
    let mut state = State::default();
    let (expr, length) = attempt(&Expressions::new().expr, tokens, &mut state).ok()?;
    (length == tokens.len() && state.too_deep.is_none()).then_some(expr)
}
