//! Fixes for type errors that come from the habits of other languages.

use surely_model::{Comparison, Diagnostic, Fix, Span};

use super::{Checker, Type};
use crate::SymbolKind;
use crate::sure::syntax::tree::*;
use crate::sure::{between, end_of, start_of};

impl Checker<'_, '_> {
    /// For an expression that has another type than is wanted.
    pub(super) fn with_conversion(
        &self,
        error: Diagnostic,
        expr: &Expr<'_>,
        wanted: &Type,
        found: &Type,
    ) -> Diagnostic {
        let is_literal = matches!(*expr.kind, ExprKind::Number(_) | ExprKind::Bool(_));
        match (wanted, found) {
            (Type::Bool, Type::Number) => {
                let error = error.with_help("a number is not a condition; compare it with something");
                match *expr.kind {
                    ExprKind::If(..) => error,
                    _ if is_literal => self.with_literal(error, expr, wanted),
                    _ => error.with_fix("Compare with 0", end_of(expr.span), " != 0"),
                }
            }
            (Type::Number, Type::Bool) => {
                let mut error = error.with_help("a bool is not 0 or 1; write `if b then 1 else 0`");
                if is_literal {
                    return self.with_literal(error, expr, wanted);
                }
                let edits = vec![(start_of(expr.span), "(if ".into()), (end_of(expr.span), " then 1 else 0)".into())];
                error.fixes.push(Fix { title: "Turn into 1 or 0".into(), edits });
                error
            }
            (_, Type::Table(..)) => error.with_help("choose an item with an index, as in `T[0]`"),
            _ => error,
        }
    }

    /// C has 1 and 0 for `true` and `false`.
    pub(super) fn with_literal(&self, error: Diagnostic, literal: &Expr<'_>, wanted: &Type) -> Diagnostic {
        let meant = match (&*literal.kind, wanted) {
            (ExprKind::Number("1"), Type::Bool) => "true",
            (ExprKind::Number("0"), Type::Bool) => "false",
            (ExprKind::Bool(true), Type::Number) => "1",
            (ExprKind::Bool(false), Type::Number) => "0",
            _ => return error,
        };
        error.with_fix(format!("Change to `{meant}`"), literal.span, meant)
    }

    /// `x == 1 or 2`
    pub(super) fn bare_alternatives(&self, operands: &[Expr<'_>]) -> Option<Diagnostic> {
        let is_number = |operand: &Expr<'_>| matches!(*operand.kind, ExprKind::Number(_));
        let first = operands.iter().position(is_number)?;
        let ExprKind::Compare(subject, compared) = &*operands[..first].last()?.kind else { return None };
        let [(Comparison::Eq, _)] = compared[..] else { return None };
        let test = format!("{} == ", &self.texts[subject.span]);
        let numbers = operands[first..].iter().take_while(|operand| is_number(operand));
        let edits = numbers.map(|number| (start_of(number.span), test.clone())).collect();
        let error = Diagnostic::error("type", operands[first].span, "expected a bool, found a number");
        let mut error = error.with_help("each side of `or` is a whole condition, as in `x == 1 or x == 2`");
        error.fixes.push(Fix { title: format!("Add `{}`", test.trim_end()), edits });
        Some(error)
    }

    /// Python's `s in [up, down]`.
    pub(super) fn members_listed(&self, test: Span, subject: &Expr<'_>, list: &Interval<'_>) -> Option<Diagnostic> {
        let is_member = |end: &Expr<'_>| end.as_name().is_some_and(|name| self.is(name, SymbolKind::EnumMember));
        let message = "`[a, b]` is an interval of numbers, and a set is written `{a, b}`";
        let set = format!(" in {{{}}}", &self.texts[list.span()]);
        let error = Diagnostic::error("type", list.span(), message);
        let error = error.with_fix("Change to `{…}`", Span { start: subject.span.end, ..test }, set);
        (is_member(&list.low) && is_member(&list.high)).then_some(error)
    }

    /// `A == idle` and `A != idle`, where `A in idle` is meant.
    pub(super) fn mode_compared(&self, first: &Expr<'_>, rest: &[(Comparison, Expr<'_>)]) -> Option<Diagnostic> {
        let kind = |name: &Name<'_>| name.symbol.get().map(|symbol| self.names.symbol(symbol).kind);
        let automaton = first.as_segment().map(|segment| &segment.name);
        let mut error = self.not_a_value(automaton.filter(|name| kind(name) == Some(SymbolKind::Automaton))?);
        if let [(comparison @ (Comparison::Eq | Comparison::Ne), mode)] = rest
            && mode.as_name().and_then(kind) == Some(SymbolKind::Mode)
        {
            let negation = (*comparison == Comparison::Ne).then(|| (start_of(first.span), "not ".into()));
            let title = if negation.is_some() { "Change to `not … in`" } else { "Change to `in`" };
            let edits = negation.into_iter().chain([(between(first.span, mode.span), " in ".into())]).collect();
            error.fixes.push(Fix { title: title.into(), edits });
        }
        Some(error)
    }

    /// `P(1)` for `P[1]`, and `f[1]` for `f(1)`.
    pub(super) fn with_other_brackets(&self, error: Diagnostic, segment: &Segment<'_>) -> Diagnostic {
        let (operands, [open, close]) = match &segment.arguments {
            None => (&segment.indices, ['(', ')']),
            Some(arguments) if segment.indices.is_empty() && !arguments.is_empty() => (arguments, ['[', ']']),
            Some(_) => return error,
        };
        let operands: Vec<_> = operands.iter().map(|operand| &self.texts[operand.span]).collect();
        let brackets = Span { start: segment.name.span.end, ..segment.span };
        error.with_fix(format!("Change to `{open}…{close}`"), brackets, format!("{open}{}{close}", operands.join(", ")))
    }

    /// UPPAAL gives rates in the invariant.
    pub(super) fn rates_in_invariant(&self, item: &Item<'_>, condition: &Expr<'_>) -> Option<Diagnostic> {
        let conjuncts =
            if let ExprKind::And(all) = &*condition.kind { &all[..] } else { std::slice::from_ref(condition) };
        let (rates, bounds): (Vec<_>, Vec<_>) = conjuncts.iter().partition(|conjunct| derivative(conjunct).is_some());
        let error = Diagnostic::error("misplaced", derivative(rates.first()?)?, "a derivative belongs in a flow");
        let statement = |keyword, parts: &[&Expr<'_>]| {
            let parts: Vec<_> = parts.iter().map(|part| &self.texts[part.span]).collect();
            (!parts.is_empty()).then(|| format!("{keyword} {}", parts.join(" and ")))
        };
        let statements: Vec<_> = statement("invariant", &bounds).into_iter().chain(statement("flow", &rates)).collect();
        Some(error.with_fix("Move it to a `flow`", item.head, statements.join("; ")))
    }
}

/// The derivative that a condition bounds.
fn derivative(condition: &Expr<'_>) -> Option<Span> {
    let (ExprKind::Compare(subject, _) | ExprKind::InInterval(subject, _)) = &*condition.kind else { return None };
    matches!(*subject.kind, ExprKind::Derivative(_)).then_some(subject.span)
}
