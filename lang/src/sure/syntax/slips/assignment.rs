//! Assignments with a prime, a compound sign or parentheses, and what stands between two of them.

use super::operand::Binding;
use super::sequence::{reads_assigned, sequential};
use super::{Draft, Slip};
use crate::sure::glossary::Sort;
use crate::sure::syntax::token::Kind;

pub(super) const LIST: &str = "the assignments of an edge have commas between them, as in `do x := 1, y := 2`";

impl Draft<'_> {
    /// `++` or `--`
    pub(super) fn is_step(&self, position: usize) -> bool {
        (self.has(position, "+ +") || self.has(position, "- -")) && self.touches_previous(position + 1)
    }

    /// `+=` and its like.
    pub(super) fn is_compound(&self, position: usize) -> bool {
        matches!(self.word(position), "+" | "-" | "*" | "/" | "%" | "&" | "|") && self.word(position + 1) == "="
    }

    fn is_assignment_sign(&self, position: usize) -> bool {
        let is_primed = self.kind(position) == Kind::Prime;
        matches!(self.word(position + usize::from(is_primed)), "=" | ":=")
            || is_primed && self.word(position + 1) == "=="
            || self.is_compound(position)
            || self.is_step(position) && self.word(position + 2) != ">"
    }

    pub(super) fn starts_assignment(&self, start: usize) -> bool {
        if self.is_step(start) {
            return self.is_name(start + 2);
        }
        let is_bracketed = self.kind(start) == Kind::OpenParen;
        let sign = self.place_end(start + usize::from(is_bracketed));
        sign.is_some_and(|sign| self.is_assignment_sign(sign))
    }

    /// Whether the assignment that starts here has a plain `=`.
    pub(super) fn may_be_comparison(&self, start: usize) -> bool {
        let sign = self.place_end(start + usize::from(self.kind(start) == Kind::OpenParen));
        sign.is_some_and(|sign| self.word(sign) == "=")
    }

    /// The variable of the assignment that starts here.
    pub(super) fn target(&self, start: usize) -> usize {
        (start..start + 3).find(|position| self.is_name(*position)).unwrap_or(start)
    }

    /// Whether the value that holds the token goes to a variable that is known to be a bool.
    fn assigns_truth(&self, position: usize) -> bool {
        let signs = self.outer(0..position).filter(|at| self.kind(*at) == Kind::Assign);
        let target = signs.last().and_then(|sign| Some(self.atom_start(sign)?..sign));
        target.and_then(|target| self.sort(target)) == Some(Sort::Truth)
    }

    /// Where the value of an assignment ends, also if `&&` leads to the next.
    fn value_end(&self, start: usize) -> usize {
        let end = self.expression_end(start);
        let leads_on = |at: &usize| self.binding(*at) == Some(Binding::Conjunction) && self.starts_assignment(at + 1);
        self.outer(start..end).find(leads_on).unwrap_or(end)
    }
}

pub(super) fn sign(draft: &Draft<'_>) -> Option<Slip> {
    let at = draft.at;
    if draft.clause(at) != Kind::Do || draft.opener(at).is_some() {
        return None;
    }
    if !draft.expects(Kind::Assign) {
        return draft.expects(Kind::For).then(|| before_target(draft))?;
    }
    let place = draft.source(draft.atom_start(at)?..at);
    if draft.is_step(at) {
        let meant = format!(":= {place} {} 1", draft.word(at));
        return Some(Slip::new(at..at + 2, format!("write `{place} {meant}`"), [draft.replace(at..at + 2, meant)]));
    }
    if draft.is_compound(at) {
        let value = at + 2..draft.value_end(at + 2);
        let operand = |loosest| draft.bracketed(value.clone(), loosest);
        let meant = match draft.word(at) {
            "+" => format!("{place} + {}", operand(Binding::Sum)),
            "-" => format!("{place} - {}", operand(Binding::Product)),
            "%" => format!("mod({place}, {})", draft.source(value.clone())),
            "&" => format!("{place} and {}", operand(Binding::Conjunction)),
            "|" => format!("{place} or {}", operand(Binding::Disjunction)),
            sign => format!("{place} {sign} {}", operand(Binding::Power)),
        };
        let message = format!("there is no `{}=`; the whole value follows `:=`", draft.word(at));
        return (!value.is_empty())
            .then(|| Slip::new(at..at + 2, message, [draft.replace(at..value.end, format!(":= {meant}"))]));
    }
    if draft.kind(at) == Kind::Prime && matches!(draft.word(at + 1), "=" | ":=" | "==") {
        return Some(Slip::at(
            at,
            "an assignment is written `x := value`, with no prime",
            [draft.replace(at..at + 2, ":=")],
        ));
    }
    if draft.has(at, "< -") {
        return Some(Slip::new(at..at + 2, "write `:=` here, not `<-`", [draft.replace(at..at + 2, ":=")]));
    }
    (draft.kind(at) == Kind::Comma).then(|| tuple(draft))?
}

/// `++x`, and PRISM's `(x'=1) & (y'=2)`.
fn before_target(draft: &Draft<'_>) -> Option<Slip> {
    let at = draft.at;
    if draft.is_step(at) {
        let end = draft.place_end(at + 2)?;
        let meant = format!("{0} := {0} {1} 1", draft.source(at + 2..end), draft.word(at));
        return Some(Slip::new(at..at + 2, format!("write `{meant}`"), [draft.replace(at..end, meant)]));
    }
    let close = draft.closer(at).filter(|_| draft.kind(at) == Kind::OpenParen)?;
    // Within PRISM's parentheses, `& y=2` is a part of the value.
    let value = draft.place_end(at + 1).filter(|sign| draft.kind(*sign) == Kind::Prime).map(|prime| prime + 2);
    let holds_comparison = |value: &usize| {
        let end = draft.value_end(*value);
        end < close && draft.may_be_comparison(end + 1)
    };
    let mut edits = match value.filter(holds_comparison) {
        Some(value) => vec![draft.remove(at), draft.insert(value, "(")],
        None => vec![draft.remove(at), draft.remove(close)],
    };
    match draft.binding(close + 1) {
        Some(Binding::Conjunction) => edits.push(draft.change(close + 1, ",")),
        Some(_) if draft.find(close + 1..draft.end(close + 1), Kind::Colon).is_some() => {
            edits.extend(draft.end_of_branch(close + 1));
        }
        Some(_) => return None,
        None => {}
    }
    Some(Slip::new(at..close + 1, "an assignment is written `x := value`, with no prime and no parentheses", edits))
}

/// Python's `x, y = y, x`.
fn tuple(draft: &Draft<'_>) -> Option<Slip> {
    let (start, end) = (draft.atom_start(draft.at)?, draft.end(draft.at));
    let end = draft.find(start..end, Kind::Goto).unwrap_or(end);
    let sign = draft.outer(start..end).find(|at| matches!(draft.word(*at), "=" | ":="))?;
    let (places, values) = (draft.parts(start..sign), draft.parts(sign + 1..end));
    let pair = |(place, value): (&_, &_)| {
        format!("{} := {}", draft.source(Clone::clone(place)), draft.source(Clone::clone(value)))
    };
    let meant: Vec<_> = places.iter().zip(&values).map(pair).collect();
    (places.len() == values.len()).then(|| Slip::new(start..sign, LIST, [draft.replace(start..end, meant.join(", "))]))
}

/// `and`, a line break, a second `do` or a chain of signs between two assignments.
pub(super) fn separator(draft: &Draft<'_>) -> Option<Slip> {
    let at = draft.at;
    if draft.clause(at) != Kind::Do || !draft.has_effect() {
        return None;
    }
    if draft.expects(Kind::Comma) && draft.opener(at).is_none() {
        if draft.starts_assignment(at) {
            let reads_earlier = draft.starts_line(at) && reads_assigned(draft, 0, at);
            return Some(if reads_earlier {
                sequential(draft, at)
            } else {
                Slip::at(at, LIST, [draft.append(at, ",")])
            });
        }
        if draft.kind(at) == Kind::Do && !draft.starts_line(at) {
            return Some(Slip::at(at, LIST, [draft.change(at, ",")]));
        }
    }
    let follows_literal = |sign: usize| matches!(draft.word_before(sign), "true" | "false" | "True" | "False");
    let parts_them = |sign: &usize| {
        draft.binding(*sign) == Some(Binding::Conjunction)
            && draft.clause(*sign) == Kind::Do
            && draft.starts_assignment(sign + 1)
            && !(draft.may_be_comparison(sign + 1) && draft.assigns_truth(*sign) && !follows_literal(*sign))
    };
    if let Some(sign) = draft.level(0).take_while(|position| *position <= at).find(parts_them) {
        return Some(Slip::at(sign, LIST, [draft.change(sign, ",")]));
    }
    let second =
        draft.atom_start(at).filter(|start| draft.kind_before(*start) == Kind::Assign && draft.is_name(*start))?;
    if draft.word(at) != draft.word_before(second) || draft.word(at) == "=" && draft.assigns_truth(at) {
        return None;
    }
    let mut value = at + 1;
    while draft.starts_assignment(value) {
        value = draft.place_end(value)? + 1;
    }
    let value = draft.source(value..draft.value_end(value));
    Some(Slip::at(at, LIST, [draft.insert(second, format!("{value},"))]))
}
