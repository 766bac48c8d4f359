//! Finds the parts of an expression that have no value in a state.

use rustc_hash::FxHashSet;
use surely_model::{Arithmetic, ArithmeticError, Expr, ExprKind, Function, Type, Value};

use super::evaluate::Moment;
use super::failure::Failure;
use super::number::Number;

impl Moment<'_> {
    /// What fails in the parts of `expr` that its evaluation reaches. A condition that this state does not decide, such
    /// as one on a derivative or a probability, may lead either way.
    pub(super) fn failures_of(&self, expr: &Expr) -> Vec<Failure> {
        let (mut found, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![expr]);
        while let Some(part) = pending.pop() {
            if seen.insert(part.key()) {
                found.extend(self.own_failure(part));
                self.push_evaluated_operands(part, &mut pending);
            }
        }
        found
    }

    fn push_evaluated_operands<'e>(&self, expr: &'e Expr, pending: &mut Vec<&'e Expr>)
    where
        Self: 'e,
    {
        let up_to = |decisive: bool, operands: &'e [Expr]| {
            let last = operands.iter().position(|operand| self.truth(operand).ok() == Some(decisive));
            last.map_or(operands, |last| &operands[..=last])
        };
        match &*expr.kind {
            ExprKind::And(operands) => pending.extend(up_to(false, operands)),
            ExprKind::Or(operands) => pending.extend(up_to(true, operands)),
            ExprKind::If(test, then, otherwise) if let Ok(truth) = self.truth(test) => {
                pending.extend([test, if truth { then } else { otherwise }]);
            }
            ExprKind::Select { index, first, items } => {
                pending.extend([index].into_iter().chain(self.select(index, *first, items).ok()));
            }
            ExprKind::Initial => pending.push(&self.network.initial),
            _ => expr.for_each_operand(|operand| pending.push(operand)),
        }
    }

    /// The failure of the outermost operation, on operands that have values.
    pub(super) fn own_failure(&self, expr: &Expr) -> Option<Failure> {
        let is_exact = self.network.arithmetic == Arithmetic::Exact;
        match &*expr.kind {
            ExprKind::Select { index, first, items } => self.failure_of_index(index, *first, items),
            ExprKind::Computed(program) => Failure::of_trap(&*self.result_of(program).err()?),
            ExprKind::Divide(_, divisor) if is_exact => {
                (!self.value(divisor).ok()?.fixed()?.is_true()).then_some(Failure::DivisionByZero)
            }
            ExprKind::Call(function, arguments) if is_exact || expr.ty == Type::Int => {
                let arguments: Option<Vec<_>> = arguments.iter().map(|argument| self.value(argument).ok()).collect();
                self.failure_of_call(expr, *function, &arguments?)
            }
            ExprKind::Neg(_) if !is_exact => overflow(&self.value(expr).ok()?),
            ExprKind::Sum(terms) if !is_exact => self.overflow_on_the_way(terms, |sum, next| Some(sum.plus(next))),
            ExprKind::Product(factors) if !is_exact => self.overflow_on_the_way(factors, Number::times),
            _ => None,
        }
    }

    pub(super) fn failure_of_index<T>(&self, index: &Expr, first: i64, items: &[T]) -> Option<Failure> {
        (self.value(index).is_ok() && self.select(index, first, items).is_err()).then_some(Failure::IndexOutOfBounds)
    }

    fn failure_of_call(&self, call: &Expr, function: Function, arguments: &[Number]) -> Option<Failure> {
        let exact: Option<Vec<Value>> = arguments.iter().map(|argument| argument.fixed().cloned()).collect();
        if self.network.arithmetic == Arithmetic::Exact {
            return Value::call(function, &exact?).err().and_then(|error| match error {
                ArithmeticError::DivisionByZero => Some(Failure::DivisionByZero),
                ArithmeticError::Irrational if !self.network.kind.has_flows() => None,
                _ => Some(Failure::NoRationalValue),
            });
        }
        match function {
            Function::Mod if arguments[1].to_f64() <= 0.0 => Some(Failure::DivisionByZero),
            Function::Pow if arguments[1].to_f64() < 0.0 => Some(Failure::NoRationalValue),
            _ => self.value(call).map_or(Some(Failure::Overflow), |result| overflow(&result)),
        }
    }

    fn overflow_on_the_way(
        &self,
        operands: &[Expr],
        combine: impl Fn(&Number, &Number) -> Option<Number>,
    ) -> Option<Failure> {
        let mut so_far = self.value(operands.first()?).ok()?;
        for operand in &operands[1..] {
            so_far = combine(&so_far, &self.value(operand).ok()?)?;
            if let Some(failure) = overflow(&so_far) {
                return Some(failure);
            }
        }
        None
    }
}

/// In PRISM's arithmetic, where only the integers are exact.
fn overflow(number: &Number) -> Option<Failure> {
    number.fixed()?.to_int().is_none_or(|whole| i32::try_from(whole).is_err()).then_some(Failure::Overflow)
}
