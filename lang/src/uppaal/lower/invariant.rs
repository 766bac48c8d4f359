//! Invariants, and the rates of stopwatches in them.

use surely_model::{Comparison, Diagnostic, Operation, Span, Value};

use super::expression::integer;
use super::function::Frame;
use super::{Lowered, Lowering, Operand, fail};
use crate::uppaal::code::{Code, Kind, Sort};
use crate::uppaal::syntax::{Expr, Junction};
use crate::uppaal::types::Ty;

impl<'s> Lowering<'s> {
    /// The bounds and the flows, each as its conjuncts.
    pub(super) fn invariant(&mut self, invariant: &'s Expr) -> Lowered<[Vec<surely_model::Expr>; 2]> {
        self.frame = Frame::invariant();
        let code = self.condition(invariant)?;
        self.expect_pure(&code)?;
        if let Some(choice) = first_choice(&code, true) {
            let refusal =
                Diagnostic::error("unsupported", choice, "an invariant cannot choose between bounds on clocks");
            return Err(refusal.with_help("join bounds and rates with `&&`, and use a location for each case").into());
        }
        Ok([self.conjuncts(&only(&code, false))?, self.conjuncts(&only(&code, true))?])
    }

    pub(super) fn conjuncts(&mut self, code: &Code) -> Lowered<Vec<surely_model::Expr>> {
        let whole = self.translate(code)?;
        Ok(whole.conjuncts().into_iter().filter(|part| !part.as_const().is_some_and(Value::is_true)).cloned().collect())
    }

    pub(super) fn rate(&mut self, clock: &'s Expr, rate: &'s Expr, span: Span) -> Lowered<Code> {
        let clock = match self.operand(clock)? {
            Operand::Place(place) if matches!(place.ty, Ty::Ignored) => return Ok(Code::truth(true, span)),
            other => other.place_of(&Ty::Clock)?,
        };
        let rate = self.value(rate)?;
        if matches!(rate.sort, Sort::Time | Sort::Ignored) {
            return fail("unsupported", span, "a differential equation is not supported: a rate must be an integer");
        }
        Ok(Code::new(Kind::Rate(Box::new(clock), integer(rate)?), Sort::Constraint, (0, 1), span))
    }
}

/// Where it stops being a conjunction once the variables are known.
fn first_choice(code: &Code, holds: bool) -> Option<Span> {
    let is_convex = match &code.kind {
        _ if code.sort == Sort::Truth => true,
        Kind::Not(operand) if !has_rate(operand) => return first_choice(operand, !holds),
        Kind::Junction(junction, operands)
            if (*junction == Junction::All) == holds
                || operands.iter().filter(|operand| operand.sort == Sort::Constraint).count() == 1 =>
        {
            return operands.iter().find_map(|operand| first_choice(operand, holds));
        }
        Kind::If(test, then, otherwise) if test.sort == Sort::Truth => {
            return first_choice(then, holds).or_else(|| first_choice(otherwise, holds));
        }
        Kind::Binary(Operation::Compare(comparison), left, right) if [left.sort, right.sort].contains(&Sort::Time) => {
            *comparison != if holds { Comparison::Ne } else { Comparison::Eq }
        }
        Kind::Rate(..) => true,
        _ => false,
    };
    (!is_convex).then_some(code.span)
}

fn has_rate(code: &Code) -> bool {
    let mut found = matches!(code.kind, Kind::Rate(..));
    if code.sort == Sort::Constraint {
        code.kind.for_each_operand(|operand| found = found || has_rate(operand));
    }
    found
}

/// What an invariant with no choice asks of the rates, or of all else.
fn only(code: &Code, rates: bool) -> Code {
    let (span, anything) = (code.span, Code::truth(true, code.span));
    match &code.kind {
        _ if !has_rate(code) => {
            if rates {
                anything
            } else {
                code.clone()
            }
        }
        Kind::Junction(junction, operands) => {
            let is_case = |operand: &Code| *junction == Junction::Any && operand.sort == Sort::Truth;
            let parts =
                operands.iter().map(|operand| if is_case(operand) { operand.clone() } else { only(operand, rates) });
            Code::junction(*junction, parts.collect(), span)
        }
        Kind::If(test, then, otherwise) => {
            test.clone().choose(only(then, rates), only(otherwise, rates), Sort::Constraint, span)
        }
        _ => {
            if rates {
                code.clone()
            } else {
                anything
            }
        }
    }
}
