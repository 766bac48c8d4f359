//! Where the operands beside a sign start and end, and what sort they have, in tokens that make no tree.

use std::ops::Range;

use super::draft::Draft;
use crate::SymbolKind;
use crate::sure::glossary::Sort;
use crate::sure::names::function;
use crate::sure::syntax::token::Kind;

/// How tightly an operator binds, from the loosest on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Binding {
    Implication,
    Disjunction,
    Conjunction,
    Comparison,
    Sum,
    Product,
    Power,
}

impl Draft<'_> {
    /// The binding of the operator that stands between two operands here, be it a foreign one.
    pub(super) fn binding(&self, position: usize) -> Option<Binding> {
        use Kind::*;
        Some(match (self.kind(position), self.word(position)) {
            (Implies, _) | (_, "imply") => Binding::Implication,
            (Or, _) | (_, "|" | "||") => Binding::Disjunction,
            (And, _) | (_, "&" | "&&") => Binding::Conjunction,
            (Eq | Ne | Lt | Le | Gt | Ge | In, _) => Binding::Comparison,
            (Minus, _) if self.kind(position + 1) == Gt => return None,
            (Plus | Minus, _) => Binding::Sum,
            (Star, _) if self.kind(position + 1) == Star => Binding::Power,
            (Star | Slash, _) | (_, "%") => Binding::Product,
            (_, "^") => Binding::Power,
            _ => return None,
        })
    }

    /// A keyword that an expression follows. It may also be a name, but seldom is.
    fn is_lead(&self, position: usize) -> bool {
        use Kind::*;
        matches!(
            self.kind(position),
            Never
                | Always
                | Reachable
                | Invariant
                | Flow
                | Assume
                | Rate
                | Eventually
                | Next
                | Until
                | Within
                | Check
                | Leadsto
        )
    }

    pub(super) fn ends_operand(&self, position: usize) -> bool {
        use Kind::*;
        matches!(self.kind(position), Number | True | False | CloseParen | CloseBracket | Prime)
            || self.is_name(position) && !self.is_lead(position)
    }

    /// Whether a name and its arguments start here, and not a word and a bracket as in `F<=T (x > 1)`.
    fn is_call(&self, name: usize) -> bool {
        let is_known = || function(self.word(name)).is_some() || self.names(name, SymbolKind::Definition);
        self.is_name(name)
            && self.kind(name + 1) == Kind::OpenParen
            && (self.touches_previous(name + 1) && !self.is_lead(name) || is_known())
    }

    /// The end of `x`, `x[i]` or `A[i].x`.
    pub(super) fn place_end(&self, start: usize) -> Option<usize> {
        let mut end = self.is_name(start).then_some(start + 1)?;
        loop {
            end = match self.kind(end) {
                Kind::OpenBracket if !self.starts_line(end) => self.closer(end)? + 1,
                Kind::Dot if self.is_name(end + 1) => end + 2,
                _ => return Some(end),
            };
        }
    }

    fn atom_end(&self, start: usize) -> Option<usize> {
        let mut end = match self.kind(start) {
            Kind::Number | Kind::True | Kind::False => return Some(start + 1),
            Kind::OpenParen | Kind::OpenBracket => return Some(self.closer(start)? + 1),
            _ => self.place_end(start)?,
        };
        while self.is_call(end - 1) {
            end = self.closer(end)? + 1;
            if self.kind(end) == Kind::Dot {
                end = self.place_end(end + 1)?;
            }
        }
        Some(end + usize::from(self.kind(end) == Kind::Prime))
    }

    pub(super) fn atom_start(&self, end: usize) -> Option<usize> {
        let mut start = end.checked_sub(1 + usize::from(self.kind_before(end) == Kind::Prime))?;
        loop {
            start = match self.kind(start) {
                Kind::Number | Kind::True | Kind::False => return Some(start),
                Kind::CloseParen | Kind::CloseBracket => {
                    let open = self.opener(start)?;
                    let Some(before) = open.checked_sub(1) else { return Some(open) };
                    let is_index = self.kind(open) == Kind::OpenBracket && self.ends_operand(before);
                    if !is_index && !self.is_call(before) {
                        return Some(open);
                    }
                    before
                }
                kind if !kind.is_name() => return None,
                _ if self.kind_before(start) == Kind::Dot => start.checked_sub(2)?,
                _ => return Some(start),
            };
        }
    }

    /// The operand from `start` on, with all operators that bind at least as tightly as `loosest`.
    pub(super) fn operand_after(&self, start: usize, loosest: Binding) -> Option<Range<usize>> {
        let mut next = start;
        loop {
            while self.kind(next) == Kind::Minus || self.kind(next) == Kind::Not && loosest <= Binding::Conjunction {
                next += 1;
            }
            let end = self.atom_end(next)?;
            let is_equality = self.kind(end) == Kind::Equals;
            match self.binding(end).or(is_equality.then_some(Binding::Comparison)) {
                Some(binding) if binding >= loosest => next = end + 1 + usize::from(self.has(end, "* *")),
                _ => return Some(start..end),
            }
        }
    }

    /// The same, up to `end`.
    pub(super) fn operand_before(&self, end: usize, loosest: Binding) -> Option<Range<usize>> {
        let mut start = self.atom_start(end)?;
        while let Some(sign) = start.checked_sub(1) {
            let follows_operand = sign > 0 && self.ends_operand(sign - 1);
            start = match self.kind(sign) {
                Kind::Minus if !follows_operand => sign,
                Kind::Not if loosest <= Binding::Conjunction => sign,
                _ if self.binding(sign).is_some_and(|binding| binding >= loosest) => self.atom_start(sign)?,
                _ => break,
            };
        }
        Some(start..end)
    }

    /// Where the expression from `start` on ends, whatever it is made of.
    pub(super) fn expression_end(&self, start: usize) -> usize {
        use Kind::*;
        let end = self.end(start);
        let ends = |at: &usize| {
            *at >= end
                || matches!(self.kind(*at), Comma | When | Do | Goto | Choose | OpenBrace)
                || matches!(self.kind(*at), Rate | Until | Within | With) && self.ends_operand(at.wrapping_sub(1))
                || self.has(*at, "- >")
        };
        self.level(start).find(ends).unwrap_or(end)
    }

    /// Whether the tokens are one operand, with no operator that binds more loosely than `loosest`.
    pub(super) fn is_operand(&self, tokens: Range<usize>, loosest: Binding) -> bool {
        let alone = Draft { tokens: &self.tokens[..tokens.end.min(self.tokens.len())], ..*self };
        alone.operand_after(tokens.start, loosest) == Some(tokens)
    }

    /// The text of an operand, in parentheses unless all its operators bind at least as tightly as `loosest`.
    pub(super) fn bracketed(&self, operand: Range<usize>, loosest: Binding) -> String {
        let text = self.source(operand.clone());
        if self.is_operand(operand, loosest) { text.into() } else { format!("({text})") }
    }

    /// The text of an operand, less the parentheses around all of it.
    pub(super) fn unbracketed(&self, operand: Range<usize>) -> &str {
        let is_bracketed =
            self.kind(operand.start) == Kind::OpenParen && self.closer(operand.start) == operand.end.checked_sub(1);
        self.source(if is_bracketed { operand.start + 1..operand.end - 1 } else { operand })
    }

    pub(super) fn sort(&self, mut operand: Range<usize>) -> Option<Sort> {
        use Kind::*;
        while self.kind(operand.start) == OpenParen && self.closer(operand.start)? + 1 == operand.end {
            operand = operand.start + 1..operand.end - 1;
        }
        if !self.is_operand(operand.clone(), Binding::Implication) {
            return None;
        }
        let outer = || self.outer(operand.clone());
        let is_logical =
            |at| matches!(self.kind(at), Not | Equals) || self.binding(at).is_some_and(|it| it < Binding::Sum);
        if outer().any(is_logical) {
            return Some(Sort::Truth);
        }
        if outer().any(|at| self.binding(at).is_some() || matches!(self.kind(at), Number | Prime)) {
            return Some(Sort::Number);
        }
        let is_call = self.kind(operand.start + 1) == OpenParen && operand.len() > 1;
        match self.kind(operand.start) {
            True | False => Some(Sort::Truth),
            Forall | Exists if is_call => Some(Sort::Truth),
            Count | Sum | Probability | Expected | Longrun if is_call => Some(Sort::Number),
            _ if is_call && function(self.word(operand.start)).is_some() => Some(Sort::Number),
            _ => self.sort_of_name(outer().filter(|at| self.is_name(*at)).last()?, operand.start),
        }
    }

    /// `first` is the name itself, or the automaton that it is read from.
    fn sort_of_name(&self, position: usize, first: usize) -> Option<Sort> {
        let (name, owner) = (self.word(position), self.word(first));
        if position != first {
            let member = self.glossary.values(name).find(|entry| entry.owner.as_deref() == Some(owner));
            return member.map_or(self.glossary.has_mode(owner, name).then_some(Sort::Truth), |member| member.sort);
        }
        // An index that the statement itself binds is not visible at its start.
        self.glossary.visible(name, self.offset).or_else(|| self.glossary.values(name).next())?.sort
    }

    /// The number that ends here, unless it is compared with something.
    pub(super) fn bare_number_before(&self, end: usize) -> Option<Range<usize>> {
        let operand = self.operand_before(end, Binding::Sum)?;
        let is_bare = !self.compares(operand.start.wrapping_sub(1)) && self.kind_before(operand.start) != Kind::Dots;
        (is_bare && self.sort(operand.clone()) == Some(Sort::Number)).then_some(operand)
    }

    /// The number that starts here, unless it is compared with something.
    pub(super) fn bare_number_after(&self, start: usize) -> Option<Range<usize>> {
        let operand = self.operand_after(start, Binding::Sum)?;
        let has_bits_taken =
            matches!(self.word(operand.end), "&" | "|") && !matches!(self.word_before(start), "&" | "|");
        let is_bare =
            !self.compares(operand.end) && !has_bits_taken && !matches!(self.word(operand.end), ":=" | "is" | "not");
        (is_bare && self.sort(operand.clone()) == Some(Sort::Number)).then_some(operand)
    }

    /// Whether `&&` stands in an operand of the disjunction.
    pub(super) fn is_beside_double_ampersand(&self, sign: usize) -> bool {
        let operands =
            [self.operand_before(sign, Binding::Conjunction), self.operand_after(sign + 1, Binding::Conjunction)];
        let has_one = |it: Range<usize>| self.outer(it).any(|at| self.word(at) == "&&");
        operands.into_iter().flatten().any(has_one)
    }

    pub(super) fn compares(&self, position: usize) -> bool {
        self.kind(position) == Kind::Equals || self.binding(position) == Some(Binding::Comparison)
    }
}
