//! Foreign signs whose meaning depends on the types around them. The lexer has taken each for a logical operator.

use surely_model::Diagnostic;

use super::draft::Draft;
use super::operand::Binding;
use crate::SymbolKind;
use crate::limits::MAX_ERRORS;
use crate::sure::glossary::{Glossary, Sort};
use crate::sure::syntax::grammar::Role;
use crate::sure::syntax::rule::State;
use crate::sure::syntax::token::{Kind, KindSet, Token, foreign_operator};

/// How many tokens on either side of a sign are looked at.
const REACH: usize = 200;

/// Reconsiders each sign that the lexer has reported, and corrects its error.
pub(in crate::sure::syntax) fn correct(
    text: &str,
    tokens: &[Token<'_>],
    glossary: &Glossary<'_>,
    errors: &mut [Diagnostic],
) {
    let position = |error: &Diagnostic| tokens.binary_search_by_key(&error.span, |token| token.span).ok();
    for position in in_order(tokens, errors.iter().filter_map(position)) {
        reconsider(text, tokens, position, glossary, tokens[position].span.start);
    }
    for error in errors {
        if let Some(token) = position(error).map(|position| &tokens[position]).filter(|token| token.kind() == Kind::Ge)
        {
            *error = foreign_operator(text, token, Kind::Ge);
        }
    }
}

/// `endmodule` closes an automaton whose `}` is missing.
pub(in crate::sure::syntax) fn close_automata(state: &mut State<'_>) {
    if state.unclosed == 0 || state.tokens.iter().any(|token| token.text == "module") {
        return;
    }
    for token in state.tokens.iter().filter(|token| token.text == "endmodule").take(state.unclosed.min(MAX_ERRORS)) {
        token.kind.set(Kind::CloseBrace);
        state.diagnostics.push(foreign_operator(state.text, token, Kind::CloseBrace));
        state.unclosed -= 1;
    }
}

/// Each `=>` comes first, from the right, since a number that it compares is no operand of the signs beside it.
pub(super) fn in_order(tokens: &[Token<'_>], positions: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut positions: Vec<_> = positions.collect();
    positions.sort_by_key(|position| (tokens[*position].text != "=>", std::cmp::Reverse(*position)));
    positions
}

/// Gives the token at `position` the kind that was meant. That is `Foreign` if no one token means the same, so that the
/// grammar refuses it and a rule can rewrite its operands too.
pub(super) fn reconsider(text: &str, tokens: &[Token<'_>], position: usize, glossary: &Glossary<'_>, offset: u32) {
    let start = position.saturating_sub(REACH);
    let draft = Draft {
        text,
        tokens: &tokens[start..tokens.len().min(position + REACH)],
        glossary,
        offset,
        role: Role::File,
        at: position - start,
        expected: KindSet::default(),
        is_edited: false,
        is_cut: true,
    };
    if let Some(meant) = meant(&draft, draft.at) {
        tokens[position].kind.set(meant);
    }
}

fn meant(draft: &Draft<'_>, sign: usize) -> Option<Kind> {
    let number_before = || draft.bare_number_before(sign).is_some();
    let number_after = || draft.bare_number_after(sign + 1).is_some();
    let is_truth = |operand: Option<_>| operand.and_then(|operand| draft.sort(operand)) == Some(Sort::Truth);
    match draft.word(sign) {
        "=>" | "==>" | "implies" if draft.tokens[sign].text != "implies" && leads_to_effect(draft, sign + 1) => {
            Some(Kind::Foreign)
        }
        "=>" if number_before() && !is_truth(draft.operand_after(sign + 1, Binding::Comparison))
            || number_after() && !is_truth(draft.operand_before(sign, Binding::Sum)) =>
        {
            Some(Kind::Ge)
        }
        "|" if draft.is_beside_double_ampersand(sign) => Some(Kind::Foreign),
        "!" if number_after() => Some(Kind::Foreign),
        "&" | "&&" | "|" | "||" if number_before() || number_after() => Some(Kind::Foreign),
        _ => None,
    }
}

/// Whether an arrow before this token is that of an edge.
fn leads_to_effect(draft: &Draft<'_>, next: usize) -> bool {
    matches!(draft.kind(next), Kind::Do | Kind::Goto | Kind::Choose)
        || draft.starts_assignment(next) && !draft.may_be_comparison(next)
        || draft.names(next, SymbolKind::Mode) && !draft.names_value(next)
}
