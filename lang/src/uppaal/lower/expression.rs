//! The types and values of expressions.

use surely_model::{Comparison, Diagnostic, Operation, Span};

use super::{Lowered, Lowering, Operand, fail};
use crate::uppaal::code::{Access, Code, Kind, Sort};
use crate::uppaal::syntax::{Binder, Expr, ExprKind, Junction};
use crate::uppaal::types::Ty;

/// Why something of another sort cannot stand where an integer must.
pub(super) fn misfit<T>(code: &Code) -> Lowered<T> {
    let (message, help) = match (code.sort, &code.kind) {
        (Sort::Ignored, _) => (
            "this depends on a `double` or a `hybrid clock`, which is not supported here",
            "symbolic queries leave these out, so nothing else may depend on them",
        ),
        (_, Kind::Deadlock) => ("`deadlock` is not supported here", "combine it with `not`, `and`, `or` and `imply`"),
        (Sort::Time | Sort::Constraint, _) => (
            "this depends on a clock, which is not supported here",
            "clocks are compared in guards, invariants and queries, and are set to integers",
        ),
        _ => return fail("type", code.span, "this has no value"),
    };
    Err(Diagnostic::error("unsupported", code.span, message).with_help(help).into())
}

pub(super) fn integer(code: Code) -> Lowered<Code> {
    if code.sort.is_integer() { Ok(code) } else { misfit(&code) }
}

fn condition(code: Code) -> Lowered<Code> {
    match code.sort {
        Sort::Int | Sort::Truth | Sort::Constraint => Ok(code.as_truth()),
        Sort::Ignored => Ok(code),
        Sort::Time | Sort::Void => misfit(&code),
    }
}

/// What is computed from these is left out too, if one of them is.
fn ignored(operands: &[Code], span: Span) -> Option<Lowered<Code>> {
    let cause = operands.iter().find(|operand| operand.sort == Sort::Ignored)?;
    let stores = operands.iter().any(|operand| operand.stores);
    Some(if stores { misfit(cause) } else { Ok(Code::sequence(Vec::new(), Sort::Ignored, span)) })
}

fn junction(junction: Junction, operands: Vec<Code>, span: Span) -> Lowered<Code> {
    ignored(&operands, span).unwrap_or_else(|| Ok(Code::junction(junction, operands, span)))
}

fn binary(operation: Operation, left: Code, right: Code, span: Span) -> Lowered<Code> {
    let operands = [left, right];
    if let Some(result) = ignored(&operands, span) {
        return result;
    }
    let [left, right] = operands;
    let takes_clocks = match operation {
        Operation::Add | Operation::Subtract | Operation::Compare(_) => true,
        Operation::Multiply => left.value().or(right.value()).is_some(),
        _ => false,
    };
    let fits = |side: &Code| side.sort.is_integer() || side.sort == Sort::Time && takes_clocks;
    let equates = matches!(operation, Operation::Compare(Comparison::Eq | Comparison::Ne));
    let odd = [&left, &right].into_iter().find(|side| !fits(side));
    match odd {
        Some(side) if !(equates && left.sort.is_condition() && right.sort.is_condition()) => misfit(side),
        _ => Ok(Code::binary(operation, left, right, span)),
    }
}

pub(super) fn choose(test: Code, then: Code, otherwise: Code, span: Span) -> Lowered<Code> {
    if let Some(result) = ignored(&[test.clone(), then.clone(), otherwise.clone()], span) {
        return result;
    }
    let (both, any) = (
        |is: fn(Sort) -> bool| is(then.sort) && is(otherwise.sort),
        |sort| [then.sort, otherwise.sort].contains(&sort),
    );
    let sort = match test.sort {
        Sort::Truth if then.sort == otherwise.sort => then.sort,
        Sort::Truth if both(Sort::is_integer) => Sort::Int,
        Sort::Truth if both(|sort| sort.is_integer() || sort == Sort::Time) => Sort::Time,
        Sort::Truth if both(|sort| sort.is_integer() || sort == Sort::Void) => Sort::Void,
        _ if any(Sort::Time) || any(Sort::Void) => return misfit(if test.sort == Sort::Truth { &then } else { &test }),
        _ if both(Sort::is_condition) || any(Sort::Constraint) => {
            return Ok(test.choose(then.as_truth(), otherwise.as_truth(), Sort::Constraint, span));
        }
        _ => return misfit(&test),
    };
    Ok(test.choose(then, otherwise, sort, span))
}

impl<'s> Lowering<'s> {
    pub(super) fn integer(&mut self, expr: &'s Expr) -> Lowered<Code> {
        integer(self.value(expr)?)
    }

    /// A truth, a constraint, or something that is ignored.
    pub(super) fn condition(&mut self, expr: &'s Expr) -> Lowered<Code> {
        if let ExprKind::Quantified(None, _, body) = &*expr.kind
            && matches!(*body.kind, ExprKind::Binary(Operation::Compare(_), ..))
        {
            let message = "this `sum` adds up the whole comparison, so it is true if any term is";
            let warning = Diagnostic::warning("precedence", expr.span, message);
            self.names.report(warning.with_help("to compare the sum, write `(sum (i : T) e) <= n`"));
        }
        condition(self.value(expr)?)
    }

    /// What evaluating it does, with no regard to its value.
    pub(super) fn effect(&mut self, expr: &'s Expr) -> Lowered<Code> {
        let steps = match self.operand(expr)? {
            Operand::Place(place) => place.indices().cloned().collect(),
            Operand::Value(code) if code.stores && matches!(code.sort, Sort::Time | Sort::Constraint) => misfit(&code)?,
            Operand::Value(code) => vec![code],
        };
        if matches!(*expr.kind, ExprKind::Binary(Operation::Compare(Comparison::Eq), ..)) {
            let idle = Diagnostic::warning("no-effect", expr.span, "this compares, and changes nothing");
            self.names.report(idle.with_help("write `=` to assign"));
        }
        Ok(Code::sequence(steps, Sort::Void, expr.span))
    }

    pub(super) fn effects(&mut self, exprs: impl IntoIterator<Item = &'s Expr>) -> Lowered<Vec<Code>> {
        exprs.into_iter().map(|expr| self.effect(expr)).collect()
    }

    pub(super) fn value(&mut self, expr: &'s Expr) -> Lowered<Code> {
        self.operand(expr)?.value()
    }

    pub(super) fn operand(&mut self, expr: &'s Expr) -> Lowered<Operand> {
        let span = expr.span;
        self.charge(1, span)?;
        let code = match &*expr.kind {
            ExprKind::Name(symbol) => return self.binding(*symbol, span)?.operand(span),
            ExprKind::Index(array, index) => return self.element(array, index, span),
            ExprKind::Member(whole, name, at) => return self.member(whole, name, *at)?.operand(span),
            ExprKind::Call(callee, arguments) => return self.call(callee, arguments, span),
            ExprKind::If(test, then, otherwise) => return self.conditional(test, then, otherwise, span),
            ExprKind::Int(value) => Code::int(*value, span),
            ExprKind::Bool(truth) => Code::truth(*truth, span),
            ExprKind::Ignored(arguments) => Code::sequence(self.effects(arguments)?, Sort::Ignored, span),
            ExprKind::Deadlock if self.frame.is_query => Code::new(Kind::Deadlock, Sort::Constraint, (0, 1), span),
            ExprKind::Deadlock => return fail("misplaced", span, "`deadlock` can stand only in a query"),
            ExprKind::Rate(_) => return fail("misplaced", span, "a rate stands only in an invariant, as in `x' == 0`"),
            ExprKind::Abs(operand) => self.absolute(operand, span)?,
            ExprKind::Power(base, exponent) => self.power(base, exponent, span)?,
            ExprKind::Not(operand) => match self.condition(operand)? {
                operand if operand.sort == Sort::Ignored => operand,
                operand => operand.negated(span),
            },
            ExprKind::Binary(operation, left, right) => self.binary(*operation, left, right, span)?,
            ExprKind::Junction(kind, operands) => self.junction(*kind, operands, span)?,
            ExprKind::Quantified(kind, binder, body) => self.quantified(*kind, binder, body, span)?,
            ExprKind::Assign { target, operation, value, gives_old_value } => {
                self.assignment(target, *operation, value, *gives_old_value, span)?
            }
            ExprKind::Sequence(steps) => Code::sequence(self.effects(steps)?, Sort::Void, span),
        };
        self.within_limits(code).map(Operand::Value)
    }

    fn junction(&mut self, kind: Junction, operands: impl IntoIterator<Item = &'s Expr>, span: Span) -> Lowered<Code> {
        let mut parts: Vec<Code> = Vec::new();
        for operand in operands {
            // What follows may name a process that is not there, as in `i + 1 < N && P(i + 1).idle`.
            if !parts.last().is_some_and(|last| last.settles(kind)) {
                parts.push(self.condition(operand)?);
            }
        }
        junction(kind, parts, span)
    }

    fn binary(&mut self, operation: Operation, left: &'s Expr, right: &'s Expr, span: Span) -> Lowered<Code> {
        if operation == Operation::Compare(Comparison::Eq) && self.frame.is_invariant {
            match (&*left.kind, &*right.kind) {
                (ExprKind::Rate(clock), _) => return self.rate(clock, right, span),
                (_, ExprKind::Rate(clock)) => return self.rate(clock, left, span),
                _ => {}
            }
        }
        match (operation, self.operand(left)?, self.operand(right)?) {
            (
                Operation::Compare(comparison @ (Comparison::Eq | Comparison::Ne)),
                Operand::Place(left),
                Operand::Place(right),
            ) if left.ty.is_composite() => {
                let same = self.equality(left, right, span)?;
                Ok(if comparison == Comparison::Eq { same } else { same.negated(span) })
            }
            (_, left, right) => binary(operation, left.value()?, right.value()?, span),
        }
    }

    /// Of arrays or records.
    fn equality(&mut self, left: Access, right: Access, span: Span) -> Lowered<Code> {
        self.expect_copyable(&right, &left.ty)?;
        if left.ty.has_ignored() {
            return misfit(&Code::sequence(Vec::new(), Sort::Ignored, span));
        }
        let mut steps = Vec::new();
        let (left, right) = (self.found_once(left, &mut steps)?, self.found_once(right, &mut steps)?);
        let same =
            |(left, right)| binary(Operation::Compare(Comparison::Eq), Code::load(left), Code::load(right), span);
        let cells = left.cells().zip(right.cells()).map(same).collect::<Lowered<_>>()?;
        Ok(Code::junction(Junction::All, cells, span).after(steps))
    }

    fn absolute(&mut self, operand: &'s Expr, span: Span) -> Lowered<Code> {
        let mut steps = Vec::new();
        let operand = self.integer(operand)?;
        let operand = self.computed_once(operand, &mut steps)?;
        let negated = Code::binary(Operation::Subtract, Code::int(0, span), operand.clone(), span);
        Ok(Code::binary(Operation::Max, operand, negated, span).after(steps))
    }

    fn power(&mut self, base: &'s Expr, exponent: &'s Expr, span: Span) -> Lowered<Code> {
        let operands = [self.value(base)?, self.value(exponent)?];
        if let Some(result) = ignored(&operands, span) {
            return result;
        }
        let ([base, exponent], mut steps) = (operands, Vec::new());
        let Some(exponent @ 0..32) = exponent.value() else {
            return fail("unsupported", exponent.span, "only a constant exponent from 0 to 31 is supported");
        };
        let base = self.computed_once(integer(base)?, &mut steps)?;
        let times = |product, _| Code::binary(Operation::Multiply, product, base.clone(), span);
        Ok((0..exponent).fold(Code::int(1, span), times).after(steps))
    }

    /// The values that a bound name takes. There may be none.
    pub(super) fn domain(&mut self, binder: &'s Binder) -> Lowered<(Ty, i32, i32)> {
        let ty = self.possibly_empty(&binder.ty)?;
        match ty.range() {
            Some((low, high)) => Ok((ty, low, high)),
            None => fail("type", binder.ty.span, "this must be a range of integers or a scalar set"),
        }
    }

    fn quantified(&mut self, kind: Option<Junction>, binder: &'s Binder, body: &'s Expr, span: Span) -> Lowered<Code> {
        let ((ty, low, high), mut parts) = (self.domain(binder)?, Vec::<Code>::new());
        self.charge(high.abs_diff(low) as usize, span)?;
        for value in low..=high {
            self.bind(binder.symbol, Operand::Value(Code::constant(value, Sort::of(&ty), span)));
            parts.push(match (kind, &*body.kind) {
                // In `forall (i : T) p[i] && forall (j : T) q[j]` the second stands in the first, and is needed once.
                (Some(kind), ExprKind::Junction(inner, operands))
                    if kind == *inner && value > low && !parts[0].stores =>
                {
                    let varying = operands.iter().filter(|operand| self.names.is_used_in(binder.symbol, operand.span));
                    self.junction(kind, varying.collect::<Vec<_>>(), body.span)?
                }
                (Some(_), _) => self.condition(body)?,
                (None, _) => self.value(body)?,
            });
        }
        match (kind, ignored(&parts, span)) {
            (_, Some(result)) => result,
            (Some(kind), None) => Ok(Code::junction(kind, parts, span)),
            (None, None) => Ok(Code::sum(&parts.into_iter().map(integer).collect::<Lowered<Vec<_>>>()?, span)),
        }
    }
}
