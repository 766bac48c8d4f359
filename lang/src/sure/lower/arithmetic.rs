//! Sums, products and functions, and their linearity in the reals.

use surely_model::{Arithmetic, ArithmeticError, Diagnostic, Domain, ExprKind, Function, Span, Type, Value, VarId};

use super::{Lowered, Lowering, Reported};
use crate::fold::{Builder, Gathered, Operation, Term, arithmetic_error};
use crate::sure::syntax::tree;

impl Builder for Lowering<'_, '_> {
    const ARITHMETIC: Arithmetic = Arithmetic::Exact;

    type Error = Reported;

    fn refuse(&mut self, error: Diagnostic) -> Reported {
        let error = self.in_context(error);
        self.report.add(error);
        Reported
    }

    fn charge(&mut self, steps: usize, span: Span) -> Lowered<()> {
        self.spend(steps, span)
    }

    fn explain(&self, fault: Diagnostic) -> Diagnostic {
        self.in_context(fault)
    }

    fn is_natural(&self, variable: VarId) -> bool {
        matches!(self.network.variable(variable).domain, Domain::Int { low: 0.., .. })
    }
}

impl<'a> Lowering<'a, '_> {
    pub(super) fn written_sum(
        &mut self,
        first: &'a tree::Expr<'a>,
        rest: &'a [(bool, tree::Expr<'a>)],
        span: Span,
    ) -> Lowered {
        let mut sum = Gathered::sum();
        for (subtracts, operand) in operands(first, rest) {
            let term = self.term(operand)?;
            let term = if subtracts { self.apply(Operation::Neg, [term], operand.span)? } else { term };
            sum.push(self, term)?;
        }
        Ok(sum.finish(span))
    }

    /// One quotient of two flat products, which in exact arithmetic is the same as working from the left.
    pub(super) fn product(
        &mut self,
        first: &'a tree::Expr<'a>,
        rest: &'a [(bool, tree::Expr<'a>)],
        span: Span,
    ) -> Lowered {
        let (mut above, mut below) = (Gathered::product(), Gathered::product());
        let (mut varying, mut zero) = (None, None);
        for (divides, operand) in operands(first, rest) {
            let term = self.term(operand)?;
            if term.traits.varying && divides {
                return self.reject(nonlinear(operand.span, "a division by a real or a parameter"));
            }
            if term.traits.varying
                && let Some(other) = varying.replace(operand.span)
            {
                let error = nonlinear(operand.span, "a product of two reals or parameters");
                return self.reject(error.with_label(other, "the other factor"));
            }
            if divides && term.value().is_some_and(|value| !value.is_true()) {
                zero = zero.or(Some(operand.span));
            }
            if divides { &mut below } else { &mut above }.push(self, term)?;
        }
        let (above, below) = (above.finish(span), below.finish(span));
        if below.value() == Some(&Value::Int(1)) {
            return Ok(above);
        }
        let Some(zero) = zero else { return self.apply(Operation::Divide, [above, below], span) };
        // The fault is shown at the factor that is 0, whatever the other divisors are.
        let fault = self.in_context(arithmetic_error(ArithmeticError::DivisionByZero, zero));
        let divide = |[above, below]: [Term; 2]| ExprKind::Divide(above.expr, below.expr);
        Ok(Term::node([above, below], 2, Type::Real, span, divide).fallible(Some(fault)))
    }

    pub(super) fn call(&mut self, function: Function, segment: &'a tree::Segment<'a>) -> Lowered {
        let span = segment.span;
        let arguments = segment.arguments.iter().flatten().map(|argument| self.term(argument));
        let arguments = arguments.collect::<Lowered<Vec<_>>>()?;
        let function = if function == Function::Ln && arguments.len() == 2 { Function::Log } else { function };
        let rounds = matches!(function, Function::Floor | Function::Ceil);
        let splits_into_cases = rounds || matches!(function, Function::Min | Function::Max | Function::Abs);
        let varies = arguments.iter().any(|argument| argument.traits.varying);
        if varies && !splits_into_cases {
            return self.reject(nonlinear(span, &format!("`{}` of a real or a parameter", segment.name.text)));
        }
        let must_be_exact = match function {
            Function::Floor | Function::Ceil | Function::Mod => &arguments[..],
            Function::Pow => &arguments[1..],
            _ => &[],
        };
        if let Some(argument) = must_be_exact.iter().find(|it| it.traits.irrational && !it.traits.measures) {
            return self.not_exact(argument.expr.span);
        }
        let mut term = self.apply(Operation::Call(function), arguments, span)?;
        if rounds && varies {
            (term.traits.varying, term.traits.rounds) = (false, true);
        }
        Ok(term)
    }
}

fn operands<'a>(
    first: &'a tree::Expr<'a>,
    rest: &'a [(bool, tree::Expr<'a>)],
) -> impl Iterator<Item = (bool, &'a tree::Expr<'a>)> {
    [(false, first)].into_iter().chain(rest.iter().map(|(inverts, operand)| (*inverts, operand)))
}

pub(super) fn nonlinear(span: Span, what: &str) -> Diagnostic {
    Diagnostic::error("nonlinear", span, format!("{what} is not linear"))
        .with_help("reals and parameters can be added, and multiplied by constants and discrete variables")
}
