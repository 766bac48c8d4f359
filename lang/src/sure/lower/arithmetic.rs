//! Sums, products and functions: exact folding, and linearity in the reals.

use surely_model::{ArithmeticError, Diagnostic, Domain, ExprKind, Function, MAX_NUMBER_BITS, Span, Type, Value};

use super::term::{Term, widest};
use super::{Lowered, Lowering, Reported};
use crate::sure::syntax::tree;

/// The operands of a sum or a product, with the constants among them folded into one.
#[derive(Default)]
pub(super) struct Sum {
    constant: Option<Term>,
    others: Vec<Term>,
}

impl Sum {
    pub(super) fn finish(mut self, span: Span) -> Term {
        self.others.extend(self.constant.filter(|constant| constant.value() != Some(&Value::Int(0))));
        gather(self.others, 0, span, ExprKind::Sum)
    }

    fn finish_as_product(mut self, span: Span) -> Term {
        self.others.splice(..0, self.constant.filter(|constant| constant.value() != Some(&Value::Int(1))));
        gather(self.others, 1, span, ExprKind::Product)
    }
}

fn gather(mut operands: Vec<Term>, neutral: i64, span: Span, make: fn(Vec<surely_model::Expr>) -> ExprKind) -> Term {
    if operands.len() <= 1 {
        return operands.pop().unwrap_or_else(|| Term::constant(Value::Int(neutral), span)).at(span);
    }
    let ty = widest(&operands);
    Term::flat(operands, usize::MAX, ty, span, make)
}

fn bits(value: &Value) -> u64 {
    match value {
        Value::Ratio(number) => number.numer().bits().max(number.denom().bits()),
        _ => 0,
    }
}

impl<'a> Lowering<'a, '_> {
    /// Refuses a number that has grown too long, and counts the work of making it.
    pub(super) fn pay_for(&mut self, value: Value, span: Span) -> Lowered<Value> {
        if bits(&value) > MAX_NUMBER_BITS {
            return self.fail(arithmetic_error(ArithmeticError::TooLarge, span));
        }
        self.pay_for_use(&value, span)?;
        Ok(value)
    }

    /// Reducing a fraction takes time quadratic in its length.
    pub(super) fn pay_for_use(&mut self, value: &Value, span: Span) -> Lowered<()> {
        match bits(value) {
            0 => Ok(()),
            bits => self.spend((8 + bits / 4 + bits * bits / 16_384) as usize, span),
        }
    }

    fn fold_into(&mut self, operands: &mut Sum, term: Term, fold: fn(&Value, &Value) -> Value) -> Lowered<()> {
        match (term.value(), operands.constant.as_ref().and_then(Term::value)) {
            (Some(next), Some(so_far)) => {
                let span = term.expr.span;
                self.pay_for_use(next, span)?;
                self.pay_for_use(so_far, span)?;
                operands.constant = Some(Term::constant(self.pay_for(fold(so_far, next), span)?, span));
            }
            (Some(_), None) => operands.constant = Some(term),
            (None, _) => operands.others.push(term),
        }
        Ok(())
    }

    pub(super) fn add_to(&mut self, sum: &mut Sum, term: Term) -> Lowered<()> {
        self.fold_into(sum, term, Value::plus)
    }

    pub(super) fn negate(&mut self, term: Term, span: Span) -> Lowered {
        if let Some(value) = term.value() {
            self.pay_for_use(value, span)?;
        }
        Ok(term.negated(span))
    }

    pub(super) fn written_sum(
        &mut self,
        first: &'a tree::Expr<'a>,
        rest: &'a [(bool, tree::Expr<'a>)],
        span: Span,
    ) -> Lowered {
        let mut sum = Sum::default();
        for (subtracts, operand) in operands(first, rest) {
            let term = self.term(operand)?;
            let term = if subtracts { self.negate(term, operand.span)? } else { term };
            self.add_to(&mut sum, term)?;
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
        let (mut above, mut below) = (Sum::default(), Sum::default());
        let (mut varying, mut zero) = (None, None);
        for (divides, operand) in operands(first, rest) {
            let term = self.term(operand)?;
            if term.traits.varying && divides {
                return self.nonlinear(nonlinear(operand.span, "a division by a real or a parameter"));
            }
            if term.traits.varying
                && let Some(other) = varying.replace(operand.span)
            {
                let error = nonlinear(operand.span, "a product of two reals or parameters");
                return self.nonlinear(error.with_label(other, "the other factor"));
            }
            if divides && term.value().is_some_and(|value| !value.is_true()) {
                zero = zero.or(Some(operand.span));
            }
            self.fold_into(if divides { &mut below } else { &mut above }, term, Value::times)?;
        }
        let (above, below) = (above.finish_as_product(span), below.finish_as_product(span));
        if below.value() == Some(&Value::Int(1)) {
            return Ok(above);
        }
        if let (Some(above), Some(below), None) = (above.value(), below.value(), zero) {
            self.pay_for_use(above, span)?;
            self.pay_for_use(below, span)?;
            return Ok(Term::constant(self.pay_for(above.over(below).map_err(|_| Reported)?, span)?, span));
        }
        let is_safe = below.value().is_some() && zero.is_none();
        let quotient =
            Term::fixed([above, below], 2, Type::Real, span, |[above, below]| ExprKind::Divide(above, below));
        let fault = zero.map(|zero| self.in_context(arithmetic_error(ArithmeticError::DivisionByZero, zero)));
        Ok(if is_safe { quotient } else { quotient.fallible(fault) })
    }

    fn nonlinear(&mut self, error: Diagnostic) -> Lowered {
        self.report.add(error);
        Err(Reported)
    }

    pub(super) fn call(&mut self, function: Function, segment: &'a tree::Segment<'a>) -> Lowered {
        let span = segment.span;
        let arguments = segment.arguments.iter().flatten().map(|argument| self.term(argument));
        let arguments = arguments.collect::<Lowered<Vec<_>>>()?;
        let splits_into_cases = matches!(function, Function::Min | Function::Max | Function::Abs);
        if !splits_into_cases && arguments.iter().any(|argument| argument.traits.varying) {
            return self.nonlinear(nonlinear(span, &format!("`{}` of a real or a parameter", segment.name.text)));
        }
        let mut error = None;
        if let Some(values) = arguments.iter().map(|argument| argument.value().cloned()).collect::<Option<Vec<_>>>() {
            values.iter().try_for_each(|value| self.pay_for_use(value, span))?;
            match Value::call(function, &values) {
                Ok(value) => return Ok(Term::constant(self.pay_for(value, span)?, span)),
                Err(ArithmeticError::TooLarge) => return self.fail(arithmetic_error(ArithmeticError::TooLarge, span)),
                Err(other) => error = Some(other),
            }
        }
        let second = arguments.get(1).and_then(Term::value);
        let (is_safe, error) = match (function, second) {
            (Function::Mod, Some(Value::Int(0))) => (false, Some(ArithmeticError::DivisionByZero)),
            (Function::Pow, Some(Value::Ratio(power))) if !power.is_integer() => {
                (false, Some(ArithmeticError::FractionalExponent))
            }
            (Function::Mod, second) => (second.is_some(), error),
            _ => (function != Function::Pow, error),
        };
        let ty = match function {
            Function::Floor | Function::Ceil => Type::Int,
            Function::Pow if !self.is_natural(&arguments[1]) => Type::Real,
            _ => widest(&arguments),
        };
        let call = Term::node(arguments, usize::MAX, ty, span, |arguments| ExprKind::Call(function, arguments));
        let fault = error.map(|error| self.in_context(arithmetic_error(error, span)));
        Ok(if is_safe { call } else { call.fallible(fault) })
    }

    /// Whether the term is plainly a whole number that is never negative.
    fn is_natural(&self, term: &Term) -> bool {
        match &*term.expr.kind {
            ExprKind::Const(value) => value.to_int().is_some_and(|number| number >= 0),
            ExprKind::Var(variable) => matches!(self.network.variable(*variable).domain, Domain::Int { low: 0.., .. }),
            _ => false,
        }
    }
}

fn operands<'a>(
    first: &'a tree::Expr<'a>,
    rest: &'a [(bool, tree::Expr<'a>)],
) -> impl Iterator<Item = (bool, &'a tree::Expr<'a>)> {
    [(false, first)].into_iter().chain(rest.iter().map(|(inverts, operand)| (*inverts, operand)))
}

fn nonlinear(span: Span, what: &str) -> Diagnostic {
    Diagnostic::error("nonlinear", span, format!("{what} is not linear"))
        .with_help("reals and parameters can be added, and multiplied by constants and discrete variables")
}

fn arithmetic_error(error: ArithmeticError, span: Span) -> Diagnostic {
    let code = if error == ArithmeticError::TooLarge { "limit" } else { "arithmetic" };
    Diagnostic::error(code, span, error.to_string())
}
