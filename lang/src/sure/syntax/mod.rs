//! Text to tree.

mod blocks;
mod expression;
mod mistakes;
mod nesting;
mod salvage;
mod statement;
mod terminals;
pub(super) mod token;
pub(super) mod tree;

use chumsky::Parser;
use surely_model::Diagnostic;

use self::token::Token;
use self::tree::{Expr, Item};

/// Reads as much as can be read, with one diagnostic for each mistake.
pub(super) fn parse<'t>(text: &'t str, tokens: &'t [Token<'t>], diagnostics: &mut Vec<Diagnostic>) -> Vec<Item<'t>> {
    if let Some(refusal) = nesting::too_deep(tokens) {
        diagnostics.push(refusal);
        return Vec::new();
    }
    blocks::file(text, tokens, diagnostics)
}

/// Reads a text that is one expression and nothing more.
pub(super) fn parse_expression<'t>(tokens: &'t [Token<'t>]) -> Option<Expr<'t>> {
    if nesting::too_deep(tokens).is_some() {
        return None;
    }
    expression::Expressions::new().expr.parse(tokens).into_output()
}
