//! Operators that take their operands in another way, or that are functions here.

use std::ops::Range;

use super::edit::Edit;
use super::operand::Binding;
use super::{Draft, Slip};
use crate::SymbolKind;
use crate::sure::glossary::Sort;
use crate::sure::syntax::token::Kind;

const CHOICE: &str = "write a choice as `if c then a else b`";

/// `c ? a : b`, `a if c else b`, and `if (c) a else b`.
pub(super) fn conditional(draft: &Draft<'_>) -> Option<Slip> {
    let at = draft.at;
    let end = draft.end(at);
    if draft.word(at) == "?" {
        let (condition, mut open) = (draft.operand_before(at, Binding::Implication)?, 0);
        let colon = draft.outer(at..end).find(|position| {
            open += i32::from(draft.word(*position) == "?") - i32::from(draft.kind(*position) == Kind::Colon);
            open == 0
        })?;
        let edits = [draft.insert(condition.start, "if"), draft.change(at, "then"), draft.change(colon, "else")];
        return Some(Slip::at(at, CHOICE, edits));
    }
    if draft.kind(at) == Kind::If {
        let (value, otherwise) = (draft.operand_before(at, Binding::Implication)?, draft.find(at..end, Kind::Else)?);
        let edits =
            [draft.replace(value.clone(), ""), draft.insert(otherwise, format!("then {}", draft.source(value)))];
        return Some(Slip::at(at, CHOICE, edits));
    }
    let has_else = draft.outer(at..end).any(|it| matches!(draft.word(it), "else" | "elif"));
    let edit = match draft.kind(at) {
        _ if !draft.expects(Kind::Then) || !has_else => return None,
        Kind::Colon => draft.change(at, "then"),
        Kind::Number | Kind::Name | Kind::True | Kind::False if draft.kind_before(at) == Kind::CloseParen => {
            draft.insert(at, "then")
        }
        _ => return None,
    };
    Some(Slip::at(at, CHOICE, [edit]))
}

/// `a ** b`, `a ^ b`, `a % b`, `a mod b` and `2x`.
pub(super) fn arithmetic(draft: &Draft<'_>) -> Option<Slip> {
    let at = draft.at;
    let call = |sign: Range<usize>, left: Range<usize>, meant: fn(&str, &str) -> String, message: &str| {
        let right = draft.operand_after(sign.end, Binding::Power)?;
        let meant = meant(draft.unbracketed(left.clone()), draft.unbracketed(right.clone()));
        Some(Slip::new(sign, message, [draft.replace(left.start..right.end, meant)]))
    };
    let power = |sign: Range<usize>| {
        let base = draft.atom_start(sign.start)?..sign.start;
        call(sign, base, |base, exponent| format!("pow({base}, {exponent})"), "write a power as `pow(a, b)`")
    };
    let factors = || draft.operand_before(at, Binding::Product);
    match draft.word(at) {
        "*" if draft.word_before(at) == "*" => power(at - 1..at + 1),
        _ if !draft.expects(Kind::Star) => None,
        "^" if stands_between_comparisons(draft, at) => {
            Some(draft.advice(at..at + 1, "write a power as `pow(a, b)`, and an exclusive or as `(p) != (q)`"))
        }
        "^" => power(at..at + 1),
        "%" | "mod" => {
            call(at..at + 1, factors()?, |a, b| format!("mod({a}, {b})"), "write a remainder as `mod(a, b)`")
        }
        _ if draft.kind_before(at) == Kind::Number && draft.touches_previous(at) => {
            let is_factor = draft.names_value(at) || draft.kind(at) == Kind::OpenParen;
            is_factor.then(|| Slip::at(at, "a product needs its sign, as in `2 * x`", [draft.insert(at, " * ")]))
        }
        _ => None,
    }
}

/// As in `x > 1 ^ y > 1`. With no blanks, as in `0 < x^2 < 5`, it is a power.
fn stands_between_comparisons(draft: &Draft<'_>, sign: usize) -> bool {
    let (left, right) = (draft.operand_before(sign, Binding::Sum), draft.operand_after(sign + 1, Binding::Sum));
    let is_compared = left.is_some_and(|left| draft.compares(left.start.wrapping_sub(1)));
    is_compared && right.is_some_and(|right| draft.compares(right.end)) && !draft.touches_previous(sign)
}

/// `1.` and `+1`.
pub(super) fn literal(draft: &Draft<'_>) -> Option<Slip> {
    let at = draft.at;
    let message = match draft.kind(at) {
        Kind::Dot if draft.kind_before(at) == Kind::Number && draft.touches_previous(at) => {
            "a number does not end with its point"
        }
        Kind::Plus
            if draft.kind(at + 1) == Kind::Number
                && draft.expects(Kind::Number)
                && draft.kind_before(at) != Kind::Plus
                && draft.touches_previous(at + 1) =>
        {
            "a positive number has no sign"
        }
        _ => return None,
    };
    Some(Slip::at(at, message, [draft.remove(at)]))
}

/// `A = idle`, `A is idle` and `x' = [1, 2]`, where `in` is meant, and a comparison with a blank in it.
pub(super) fn test(draft: &Draft<'_>) -> Option<Slip> {
    let at = draft.at;
    if draft.word(at) == "=" && matches!(draft.word_before(at), "<" | ">") {
        let meant = format!("{}=", draft.word_before(at));
        return Some(Slip::new(
            at - 1..at + 1,
            format!("write `{meant}` with no blank"),
            [draft.replace(at - 1..at + 1, meant)],
        ));
    }
    if !matches!(draft.word(at), "=" | "is") || !draft.expects(Kind::Eq) || draft.expects(Kind::Equals) {
        return None;
    }
    let is_interval = draft.kind(at + 1) == Kind::OpenBracket && draft.parts(at + 2..draft.closer(at + 1)?).len() == 2;
    let subject = draft.atom_start(at)?;
    let is_mode = draft.is_name(at + 1)
        && draft.glossary.has_mode(draft.word(subject), draft.word(at + 1))
        && !draft.names_value(at + 1);
    (is_interval || is_mode)
        .then(|| Slip::at(at, format!("write `in` here, not `{}`", draft.word(at)), [draft.change(at, "in")]))
}

/// `<=>`, `<->`, `iff`, `xor`, and `^` between truths.
pub(super) fn equivalence(draft: &Draft<'_>) -> Option<Slip> {
    let at = draft.at;
    let is_truth = || {
        let sides = [draft.atom_start(at).map(|start| start..at), draft.operand_after(at + 1, Binding::Sum)];
        sides.into_iter().flatten().any(|side| draft.sort(side) == Some(Sort::Truth))
    };
    let (sign, meant, loosest) = match draft.word(at) {
        ">" if draft.has(at.wrapping_sub(1), "<= >") => (at - 1..at + 1, "==", Binding::Disjunction),
        ">" if draft.has(at.wrapping_sub(2), "< - >") => (at - 2..at + 1, "==", Binding::Disjunction),
        "iff" => (at..at + 1, "==", Binding::Disjunction),
        "xor" => (at..at + 1, "!=", Binding::Comparison),
        "^" if is_truth() => (at..at + 1, "!=", Binding::Comparison),
        _ => return None,
    };
    let (left, right) = (draft.operand_before(sign.start, loosest)?, draft.operand_after(sign.end, loosest)?);
    if draft.word(at) == "^" && [draft.word_before(left.start), draft.word(right.end)].contains(&"&") {
        return Some(draft.advice(sign, "write `(p and q) != r` or `p and (q != r)`, with parentheses"));
    }
    let side = |operand: &Range<usize>| draft.bracketed(operand.clone(), Binding::Sum);
    let edit = draft.replace(left.start..right.end, format!("{} {meant} {}", side(&left), side(&right)));
    let message = format!("compare two truths with `{meant}`, not `{}`", draft.source(sign.clone()));
    Some(Slip::new(sign, message, [edit]))
}

/// `!n` and `n && m`, where C takes any number but 0 for true.
pub(super) fn number_as_truth(draft: &Draft<'_>) -> Option<Slip> {
    let at = draft.at;
    if draft.kind(at) != Kind::Foreign {
        return None;
    }
    let (left, right) = (draft.bare_number_before(at), draft.bare_number_after(at + 1));
    let meant = match draft.word(at) {
        "!" => {
            let end = right?.end;
            let is_operand = draft.binding(at.wrapping_sub(1)).is_some_and(|binding| binding >= Binding::Comparison);
            let edits = [draft.remove(at), draft.append(end, " == 0")];
            return (!is_operand).then(|| Slip::at(at, "a number is not a condition; compare it with `== 0`", edits));
        }
        "|" if draft.is_beside_double_ampersand(at) => {
            let message =
                "write `or`, with parentheses: it binds less tightly than `and`, and C's `|` more tightly than `&&`";
            return Some(draft.advice(at..at + 1, message));
        }
        "&" | "|" if left.is_some() || right.is_some() => {
            return Some(
                draft.advice(at..at + 1, "there are no operators on bits; `mod(n, 2)` is the lowest bit of `n`"),
            );
        }
        "&" | "&&" => "and",
        "|" | "||" => "or",
        _ => return None,
    };
    let message =
        format!("write `{meant}` here, not `{}`, and compare a number to make it a condition", draft.word(at));
    // In `x == 1 || 2` the number is no condition at all.
    let is_literal = |operand: &Range<usize>| draft.kind(operand.start) == Kind::Number && operand.len() == 1;
    if left.iter().chain(&right).any(is_literal) {
        return Some(draft.advice(at..at + 1, message));
    }
    let tests = left.into_iter().chain(right).map(|operand| draft.append(operand.end, " != 0"));
    Some(Slip::at(at, message, tests.chain([draft.change(at, meant)])))
}

/// A comma between conditions.
pub(super) fn conjunction(draft: &Draft<'_>) -> Option<Slip> {
    let comma = draft.at;
    let is_condition = matches!(draft.clause(comma), Kind::When | Kind::Flow | Kind::Invariant | Kind::Assume);
    if draft.kind(comma) != Kind::Comma || !is_condition || !draft.expects(Kind::And) || draft.opener(comma).is_some() {
        return None;
    }
    if draft.clause(comma) == Kind::When && draft.starts_assignment(comma + 1) && !draft.may_be_comparison(comma + 1) {
        return Some(Slip::at(comma, "the assignments of an edge follow `do`", [draft.change(comma, "do")]));
    }
    let (left, right) =
        (draft.operand_before(comma, Binding::Implication)?, comma + 1..draft.expression_end(comma + 1));
    let is_loose = |operand: &Range<usize>| {
        let mut outer = draft.outer(operand.clone());
        outer.any(|position| draft.binding(position).is_some_and(|binding| binding < Binding::Conjunction))
    };
    let brackets = [left, right]
        .into_iter()
        .filter(is_loose)
        .flat_map(|it| [draft.insert(it.start, "("), draft.append(it.end, ")")]);
    Some(Slip::at(comma, "conditions are joined with `and`", brackets.chain([draft.change(comma, "and")])))
}

/// The names in a foreign statement that the grammar now accepts: `True`, UPPAAL's `P(1).idle`, and the variables of
/// automata, which a PRISM property names bare.
pub(super) fn foreign_names(draft: &Draft<'_>) -> Option<Slip> {
    let names = (0..draft.at).filter(|position| draft.is_edited && draft.is_name(*position));
    let edits: Vec<_> = names.flat_map(|position| foreign_name(draft, position).unwrap_or_default()).collect();
    (!edits.is_empty()).then(|| Slip::at(0, "this name is written in another way", edits))
}

fn foreign_name(draft: &Draft<'_>, position: usize) -> Option<Vec<Edit>> {
    let (name, glossary) = (draft.word(position), draft.glossary);
    if draft.kind_before(position) == Kind::Dot {
        let start = draft.atom_start(position + 1)?;
        let is_tested =
            [start.wrapping_sub(1), position + 1].iter().all(|at| draft.binding(*at) < Some(Binding::Comparison));
        let is_mode = glossary.has_mode(draft.word(start), name) && !draft.names_value(position);
        return (is_mode && is_tested).then(|| vec![draft.change(position - 1, "in")]);
    }
    if matches!(name, "True" | "False") && !draft.names_value(position) {
        return Some(vec![draft.change(position, name.to_lowercase())]);
    }
    if draft.names(position, SymbolKind::Automaton) && draft.kind(position + 1) == Kind::OpenParen {
        return Some(vec![draft.change(position + 1, "["), draft.change(draft.closer(position + 1)?, "]")]);
    }
    let is_value = draft.kind(position) == Kind::Name
        && draft.kind_before(position) != Kind::In
        && draft.kind(position + 1) != Kind::Colon;
    let is_reward = draft.has(position.wrapping_sub(2), "expected (");
    let mut values = glossary.values(name);
    let owner = values.next()?.owner.as_ref().filter(|_| values.next().is_none())?;
    let is_single = !glossary.find(owner, SymbolKind::Automaton)?.has_indices;
    (draft.kind(0) == Kind::Check && is_value && !is_reward && is_single)
        .then(|| vec![draft.change(position, format!("{owner}.{name}"))])
}
