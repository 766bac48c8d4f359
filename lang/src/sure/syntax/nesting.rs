//! Refuses deep nesting before the parser builds a tree too deep to walk or to drop.

use surely_model::{Diagnostic, Span};

use super::token::{Kind, Token};
use crate::limits::MAX_NESTING;

/// The operators that are open inside one pair of brackets.
#[derive(Default)]
struct Level {
    /// The depth just inside the bracket.
    base: usize,
    is_block: bool,
    /// `if` and `implies`, which reach to the end of the expression.
    trailing: usize,
    /// `not` and `in`, which reach to the next `and` or `or`.
    logical: usize,
    /// Minus signs in a row.
    signs: usize,
}

pub(super) fn refusal(span: Span) -> Diagnostic {
    Diagnostic::error("limit", span, format!("this is nested past the limit of {MAX_NESTING} levels"))
}

pub(super) fn too_deep(tokens: &[Token<'_>]) -> Option<Diagnostic> {
    let mut outer = Vec::new();
    let mut level = Level { is_block: true, ..Level::default() };
    for token in tokens {
        let kind = token.kind();
        let depth = level.base + level.trailing + level.logical + level.signs;
        if depth > MAX_NESTING {
            return Some(refusal(token.span));
        }
        match kind {
            Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace => {
                let inner = Level { base: depth + 1, is_block: kind == Kind::OpenBrace, ..Level::default() };
                outer.push(std::mem::replace(&mut level, inner));
            }
            Kind::CloseParen | Kind::CloseBracket if !level.is_block => level = outer.pop()?,
            Kind::Semicolon | Kind::CloseBrace => {
                // No statement reaches past here, so brackets that it left open are forgotten.
                while !level.is_block {
                    level = outer.pop()?;
                }
                if kind == Kind::CloseBrace {
                    level = outer.pop().unwrap_or(level);
                }
                level = Level { base: level.base, is_block: level.is_block, ..Level::default() };
            }
            Kind::Comma => (level.trailing, level.logical, level.signs) = (0, 0, 0),
            Kind::And | Kind::Or => level.logical = 0,
            Kind::If => {
                level.trailing += 1 + level.logical + level.signs;
                (level.logical, level.signs) = (0, 0);
            }
            Kind::Implies => (level.trailing, level.logical) = (level.trailing + 1, 0),
            Kind::Not | Kind::In => level.logical += 1 + level.signs,
            Kind::Minus => level.signs += 1,
            _ => {}
        }
        if !matches!(kind, Kind::Minus) {
            level.signs = 0;
        }
    }
    None
}
