//! Words for syntax errors, with a guess at what was meant.

use surely_model::{Diagnostic, Span};

use super::rule::Mismatch;
use super::token::{Kind, KindSet, Token, span_of};
use crate::suggest::did_you_mean;
use crate::sure::{end_of, listed};

/// What may follow any operand. Listing these would hide the token that matters.
const OPERATORS: KindSet = {
    use Kind::*;
    KindSet::of(&[Plus, Minus, Star, Slash, Eq, And, Or, Implies, In, Prime, Dot, OpenBracket, OpenParen])
};

/// The token that `found` stands for, if it is one that people mix up with it.
pub(super) fn mistaken_for(found: Kind, expected: KindSet) -> Option<Kind> {
    let candidates: &[Kind] = match found {
        Kind::Equals => &[Kind::Assign, Kind::Eq],
        Kind::Eq => &[Kind::Assign, Kind::Equals],
        Kind::Assign => &[Kind::Equals, Kind::Eq],
        _ => &[],
    };
    candidates.iter().copied().find(|kind| expected.contains(*kind))
}

pub(super) fn missing(terminator: Kind, last: Span) -> Diagnostic {
    let sign = terminator.spelling().unwrap_or_default();
    let inserted = if terminator == Kind::OpenBrace { " {" } else { sign };
    Diagnostic::error("syntax", last, format!("expected `{sign}` after this")).with_fix(
        format!("Add `{sign}`"),
        end_of(last),
        inserted,
    )
}

pub(super) fn unclosed_block(brace: Span, last: Span) -> Diagnostic {
    Diagnostic::error("unclosed", brace, "this block is never closed")
        .with_label(last, "it seems to end here")
        .with_fix("Add `}`", end_of(last), " }")
}

pub(super) fn stray_brace(brace: Span) -> Diagnostic {
    Diagnostic::error("syntax", brace, "this `}` closes no block").with_fix("Remove `}`", brace, "")
}

/// `content` is what the statement's block holds, in words.
pub(super) fn unexpected(statement: &[Token<'_>], mismatch: Mismatch, content: &str) -> Diagnostic {
    let (read, rest) = statement.split_at(mismatch.at.min(statement.len()));
    let wanted = if read.is_empty() { content.into() } else { describe(mismatch.expected) };
    let found = rest.first();
    let stops =
        found.is_none_or(|found| matches!(found.kind(), Kind::Semicolon | Kind::OpenBrace | Kind::Do | Kind::Goto));
    if stops && let Some(error) = unclosed_bracket(read, rest, mismatch.expected) {
        return error;
    }
    let Some(found) = found else {
        let last = span_of(&read[read.len().saturating_sub(1)..]);
        return Diagnostic::error("syntax", last, format!("expected {wanted} after this"));
    };
    let error = match found.kind() {
        Kind::Invalid => {
            let character = found.text.chars().next().unwrap_or_default();
            let shown = character.escape_debug();
            Diagnostic::error(
                "syntax",
                found.span,
                format!("`{shown}` (U+{:04X}) has no meaning here", character as u32),
            )
        }
        _ => Diagnostic::error("syntax", found.span, format!("expected {wanted}, found `{}`", found.text)),
    };
    if let Some(help) = likely_cause(read, found, mismatch.expected) {
        return error.with_help(help);
    }
    let keywords = Kind::FIXED.iter().filter(|kind| mismatch.expected.contains(**kind));
    let keywords = keywords.filter(|kind| kind.is_name() || kind.is_reserved()).filter_map(|kind| kind.spelling());
    if found.kind().is_name() { did_you_mean(error, found.text, keywords) } else { error }
}

/// Blames a bracket where it opens.
fn unclosed_bracket(read: &[Token<'_>], rest: &[Token<'_>], expected: KindSet) -> Option<Diagnostic> {
    let pairs = [
        (Kind::OpenParen, Kind::CloseParen),
        (Kind::OpenBracket, Kind::CloseBracket),
        (Kind::OpenBrace, Kind::CloseBrace),
    ];
    let (open, close) = pairs.into_iter().find(|(_, close)| expected.contains(*close))?;
    if open == Kind::OpenBrace && rest.iter().any(|token| token.kind() == close) {
        return None;
    }
    let mut depth = 0;
    let opening = read.iter().rev().find(|token| {
        depth += i32::from(token.kind() == close) - i32::from(token.kind() == open);
        depth < 0
    })?;
    let (last, sign) = (read.last()?.span, close.spelling()?);
    let error = Diagnostic::error("unclosed", opening.span, format!("this `{}` is never closed", opening.text));
    Some(error.with_label(last, format!("expected `{sign}` after this")).with_fix(
        format!("Add `{sign}`"),
        end_of(last),
        sign,
    ))
}

fn describe(expected: KindSet) -> String {
    // Each of these tokens is expected only where a whole phrase starts.
    const PHRASES: [(Kind, &str); 5] = [
        (Kind::Path, "a path in quotes, such as `\"parts/timer.sure\"`"),
        (Kind::Reachable, "a property"),
        (Kind::Bool, "`bool`, a range such as `0..3`, or members such as `{up, down}`"),
        (Kind::Number, "an expression"),
        (Kind::Name, "a name"),
    ];
    if let Some((_, phrase)) = PHRASES.into_iter().find(|(first, _)| expected.contains(*first)) {
        return phrase.into();
    }
    let after_operand = expected.contains(Kind::Plus);
    let kinds = Kind::FIXED.iter().copied().filter(|kind| expected.contains(*kind));
    let kinds = kinds.filter(|kind| !(after_operand && OPERATORS.contains(*kind)));
    let words: Vec<_> = kinds.filter_map(Kind::spelling).collect();
    if words.is_empty() { "the end of the statement".into() } else { listed(&words, "or") }
}

fn likely_cause(read: &[Token<'_>], found: &Token<'_>, expected: KindSet) -> Option<String> {
    let (first, last) = (read.first().map(Token::kind), read.last().map(Token::kind));
    let help = match found.kind() {
        Kind::Invalid if found.text == "?" => "write a choice as `if c then a else b`",
        Kind::Invalid if found.text == "\"" && first == Some(Kind::Import) => "its quote must close on the same line",
        Kind::Invalid if found.text == "\"" => "names are written without quotes",
        Kind::Percent if expected.contains(Kind::Within) && first == Some(Kind::Check) => {
            "only a tolerance is in percent, as in `expect 0.95 within 1%`"
        }
        Kind::Where if expected.contains(Kind::CloseBracket) => "a family or an array has every index of its range",
        Kind::Semicolon if expected.contains(Kind::Equals) && first == Some(Kind::Const) => {
            "a constant needs a value here, even if it is to be overridden"
        }
        Kind::Equals if expected.contains(Kind::Colon) && first == Some(Kind::Var) => {
            "a variable needs a range, as in `var n: 0..3 = 0;`"
        }
        Kind::Equals if expected.contains(Kind::Dots) && first == Some(Kind::Var) => {
            "a `var` is a `bool`, a range such as `0..3`, or members such as `{up, down}`; a `real` is declared as `real x = 0;`"
        }
        Kind::Name if last == Some(Kind::Number) && read.last()?.span.end == found.span.start => {
            "a product needs its sign, as in `2 * x`"
        }
        Kind::Leadsto => {
            "`leadsto` is a whole check, or stands in `delay(…)`; for each index, ask `check name[i in 1..N]: P leadsto Q;`"
        }
        Kind::Urgent | Kind::Priority if is_edge(first) && !expected.contains(Kind::Name) => {
            "`urgent` and then `priority` come first in an edge"
        }
        Kind::On | Kind::Emit | Kind::When | Kind::Rate | Kind::Do
            if is_edge(first) && !expected.contains(Kind::Name) =>
        {
            "the parts of an edge come in the order `on`, `when`, `rate`, `do`, `goto`"
        }
        Kind::Name if expected.contains(Kind::Reachable) && found.text.len() == 1 => {
            "a property starts with `never`, `always`, `reachable`, `range`, `probability`, `expected` or `longrun`"
        }
        kind if kind.is_reserved() && expected.contains(Kind::Name) && !expected.contains(Kind::Number) => {
            return Some(format!("`{}` is a reserved word, so it cannot be a name", found.text));
        }
        _ => return None,
    };
    Some(help.into())
}

fn is_edge(first: Option<Kind>) -> bool {
    use Kind::{Do, Emit, Goto, On, Priority, Rate, Urgent, When};
    matches!(first, Some(Urgent | Priority | On | Emit | When | Rate | Do | Goto))
}
