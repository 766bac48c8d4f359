//! The reference meaning of an expression in a state.

use smallvec::SmallVec;
use surely_model::{
    Arithmetic, ArithmeticError, Comparison, Expr, ExprKind, Function, Rational, Span, Target, Type, Value, VarId,
};

use super::Interpreter;
use crate::fault::{Fault, fault};
use crate::scalar::{Scalar, long_power, nearest_double};

/// The code of the fault of a number that has no exact value, where one is needed.
pub(super) const IRRATIONAL: &str = "unsupported";

/// Gives the value of an `ExprKind::Operator` in the state at hand.
pub type Operators<'a> = &'a dyn Fn(&Expr) -> Scalar;

/// Gives the value of an operand.
pub(crate) type Operands<'a> = &'a mut dyn FnMut(&Expr) -> Result<Scalar, Fault>;

/// What a logarithm or a power stands for when it has no rational value, or one that is too long to write.
#[derive(Clone, Copy)]
pub(crate) enum Irrational {
    HasNoValue,
    AsDouble,
}

#[derive(Clone, Copy)]
pub(crate) struct Evaluator<'a> {
    pub(super) interpreter: &'a Interpreter<'a>,
    pub(super) state: &'a [u64],
    operators: Option<Operators<'a>>,
    pub(super) deadlock: Deadlock,
}

/// How `deadlock` gets its value.
#[derive(Clone, Copy)]
pub(super) enum Deadlock {
    Computed(fn(&Interpreter, &[u64]) -> Result<bool, Fault>),
    False,
    /// Inside an edge, on which it depends itself.
    Undefined,
}

impl Interpreter<'_> {
    pub(crate) fn in_edge<'a>(&'a self, state: &'a [u64]) -> Evaluator<'a> {
        Evaluator { interpreter: self, state, operators: None, deadlock: Deadlock::Undefined }
    }
}

impl<'a> Evaluator<'a> {
    pub(crate) fn with_operators(self, operators: Option<Operators<'a>>) -> Self {
        Self { operators, ..self }
    }

    pub(crate) fn assuming_live(self) -> Self {
        Self { deadlock: Deadlock::False, ..self }
    }

    pub(crate) fn truth(&self, expr: &Expr) -> Result<bool, Fault> {
        Ok(self.rounded(expr)?.is_true())
    }

    pub(crate) fn whole(&self, expr: &Expr) -> Result<i64, Fault> {
        let value = self.rounded(expr)?;
        let message = || format!("this is {value}, where a whole number of at most 64 bits is needed");
        value.to_int().ok_or_else(|| fault("not-an-integer", expr.span, message()))
    }

    /// The value that comparisons and integers see: where the model computes with doubles, each operation rounds.
    pub(crate) fn rounded(&self, expr: &Expr) -> Result<Scalar, Fault> {
        self.apply(expr, &mut |operand| self.rounded(operand))
    }

    /// The outermost operation, on the values that `value_of` gives.
    pub(crate) fn apply(&self, expr: &Expr, value_of: Operands) -> Result<Scalar, Fault> {
        let value = match &*expr.kind {
            ExprKind::Const(value) if self.is_double(expr) => Scalar::Double(nearest_double(value)),
            ExprKind::Const(value) => Scalar::Exact(value.clone()),
            ExprKind::Var(id) if expr.ty == Type::Bool => {
                Scalar::truth(self.interpreter.layout.get(self.state, *id) != 0)
            }
            ExprKind::Var(id) => Scalar::int(self.interpreter.layout.get(self.state, *id)),
            ExprKind::Deadlock if matches!(self.deadlock, Deadlock::False) => Scalar::truth(false),
            ExprKind::Deadlock if let Deadlock::Computed(is_deadlocked) = self.deadlock => {
                Scalar::truth(is_deadlocked(self.interpreter, self.state)?)
            }
            ExprKind::Initial => Scalar::truth(self.truth(self.interpreter.initial_condition())?),
            ExprKind::Not(operand) => Scalar::truth(!self.truth(operand)?),
            ExprKind::And(operands) => Scalar::truth(!self.any_is(false, operands)?),
            ExprKind::Or(operands) => Scalar::truth(self.any_is(true, operands)?),
            ExprKind::If(condition, then, otherwise) => {
                value_of(if self.truth(condition)? { then } else { otherwise })?
            }
            ExprKind::Compare(comparison, left, right) => {
                Scalar::truth(value_of(left)?.compare(*comparison, &value_of(right)?))
            }
            ExprKind::Neg(operand) => self.within_32_bits(value_of(operand)?.negated(), expr.span)?,
            ExprKind::Sum(operands) => self.fold(operands, 0, Scalar::plus, expr.span, value_of)?,
            ExprKind::Product(operands) => self.fold(operands, 1, Scalar::times, expr.span, value_of)?,
            ExprKind::Divide(left, right) => match (value_of(left)?, value_of(right)?) {
                (Scalar::Exact(left), Scalar::Exact(right)) if self.is_exact() => {
                    Scalar::Exact(left.over(&right).map_err(|error| arithmetic(error, expr.span))?)
                }
                (left, right) => Scalar::Double(left.to_f64() / right.to_f64()),
            },
            ExprKind::Call(function, arguments) => self.call(*function, arguments, expr, value_of)?,
            ExprKind::Select { index, first, items } => value_of(self.select(index, *first, items)?)?,
            ExprKind::Operator(_) if let Some(operators) = self.operators => operators(expr),
            ExprKind::Operator(_)
            | ExprKind::Deadlock
            | ExprKind::Timelock
            | ExprKind::Computed(_)
            | ExprKind::Derivative(_)
            | ExprKind::Next(_) => {
                return Err(fault("unsupported", expr.span, "this has no value here"));
            }
        };
        Ok(match value {
            Scalar::Exact(value) if self.is_double(expr) => Scalar::Double(nearest_double(&value)),
            value => value,
        })
    }

    /// Real numbers as rationals, even where the model computes with doubles. Conditions and integers keep their
    /// usual meaning, so the same transitions exist.
    pub(crate) fn unrounded(&self, expr: &Expr, irrational: Irrational) -> Option<Value> {
        let exact = |operand: &Expr| self.unrounded(operand, irrational);
        let all = |operands: &[Expr]| operands.iter().map(exact).collect::<Option<Vec<_>>>();
        match &*expr.kind {
            ExprKind::Const(value) => Some(value.clone()),
            _ if !self.is_double(expr) => match self.rounded(expr).ok()? {
                Scalar::Exact(value) => Some(value),
                Scalar::Double(_) => None,
            },
            ExprKind::Var(id) => Some(Value::Int(self.interpreter.layout.get(self.state, *id))),
            ExprKind::If(condition, then, otherwise) => {
                exact(if self.truth(condition).ok()? { then } else { otherwise })
            }
            ExprKind::Neg(operand) => Some(exact(operand)?.negated()),
            ExprKind::Sum(operands) => Some(all(operands)?.iter().fold(Value::Int(0), |sum, next| sum.plus(next))),
            ExprKind::Product(operands) => Some(all(operands)?.iter().fold(Value::Int(1), |sum, next| sum.times(next))),
            ExprKind::Divide(left, right) => exact(left)?.over(&exact(right)?).ok(),
            ExprKind::Call(function, arguments) => {
                let arguments = all(arguments)?;
                match (Value::call(*function, &arguments), irrational) {
                    (Ok(value), _) => Some(value),
                    (Err(_), Irrational::HasNoValue) => None,
                    (Err(ArithmeticError::TooLarge), Irrational::AsDouble)
                        if let Some(power) = long_power(&arguments[0], &arguments[1]) =>
                    {
                        Some(power)
                    }
                    (Err(_), Irrational::AsDouble) => {
                        let doubles: Vec<_> = arguments.iter().map(nearest_double).collect();
                        Rational::from_float(function.on_doubles(&doubles)).map(Value::from)
                    }
                }
            }
            ExprKind::Select { index, first, items } => exact(self.select(index, *first, items).ok()?),
            _ => None,
        }
    }

    pub(crate) fn target(&self, target: &Target) -> Result<VarId, Fault> {
        match target {
            Target::Var(id) => Ok(*id),
            Target::Select { index, first, items } => self.target(self.select(index, *first, items)?),
        }
    }

    pub(crate) fn is_exact(&self) -> bool {
        self.interpreter.network.arithmetic == Arithmetic::Exact
    }

    pub(crate) fn is_double(&self, expr: &Expr) -> bool {
        expr.ty == Type::Real && !self.is_exact()
    }

    pub(super) fn select<'t, T>(&self, index: &Expr, first: i64, items: &'t [T]) -> Result<&'t T, Fault> {
        let value = self.rounded(index)?;
        let position = value.to_int().and_then(|index| usize::try_from(index.checked_sub(first)?).ok());
        position.and_then(|position| items.get(position)).ok_or_else(|| {
            let last = i128::from(first) + items.len() as i128 - 1;
            fault("index-out-of-bounds", index.span, format!("the index {value} is out of bounds {first}..{last}"))
        })
    }

    fn any_is(&self, wanted: bool, operands: &[Expr]) -> Result<bool, Fault> {
        for operand in operands {
            if self.truth(operand)? == wanted {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn fold(
        &self,
        operands: &[Expr],
        neutral: i64,
        combine: fn(&Scalar, &Scalar) -> Scalar,
        span: Span,
        value_of: Operands,
    ) -> Result<Scalar, Fault> {
        let Some((first, rest)) = operands.split_first() else { return Ok(Scalar::int(neutral)) };
        rest.iter()
            .try_fold(value_of(first)?, |so_far, next| self.within_32_bits(combine(&so_far, &value_of(next)?), span))
    }

    fn within_32_bits(&self, value: Scalar, span: Span) -> Result<Scalar, Fault> {
        match &value {
            Scalar::Exact(exact)
                if !self.is_exact() && exact.to_int().is_none_or(|int| i32::try_from(int).is_err()) =>
            {
                Err(overflow(span))
            }
            _ => Ok(value),
        }
    }

    fn call(&self, function: Function, arguments: &[Expr], call: &Expr, value_of: Operands) -> Result<Scalar, Fault> {
        let span = call.span;
        let values = arguments.iter().map(value_of).collect::<Result<SmallVec<[_; 2]>, _>>()?;
        let exact = values.iter().map(|value| match value {
            Scalar::Exact(value) if !self.is_double(call) => Some(value.clone()),
            _ => None,
        });
        let Some(exact) = exact.collect::<Option<SmallVec<[_; 2]>>>() else {
            let result = function.on_doubles(&values.iter().map(Scalar::to_f64).collect::<SmallVec<[_; 2]>>());
            return match (call.ty, Scalar::Double(result)) {
                (Type::Real, result) => Ok(result),
                (_, result) if let Some(whole) = result.to_int() => self.within_32_bits(Scalar::int(whole), span),
                _ => Err(fault("overflow", span, format!("{result} cannot be converted to an integer"))),
            };
        };
        let second_is = |comparison, bound| values[1].compare(comparison, &Scalar::int(bound));
        if !self.is_exact() && function == Function::Mod && second_is(Comparison::Le, 0) {
            return Err(fault("division-by-zero", span, format!("modulo {}: the divisor must be positive", values[1])));
        }
        if !self.is_exact() && function == Function::Pow && second_is(Comparison::Lt, 0) {
            return Err(fault(
                "bad-exponent",
                span,
                format!("an integer power has the negative exponent {}", values[1]),
            ));
        }
        match Value::call(function, &exact) {
            Ok(result) => self.within_32_bits(Scalar::Exact(result), span),
            Err(ArithmeticError::TooLarge) if !self.is_exact() => Err(overflow(span)),
            Err(error) => Err(arithmetic(error, span)),
        }
    }
}

fn overflow(span: Span) -> Fault {
    fault("overflow", span, "integer overflow: the result does not fit in 32 bits")
}

pub(super) fn arithmetic(error: ArithmeticError, span: Span) -> Fault {
    let code = match error {
        ArithmeticError::DivisionByZero => "division-by-zero",
        ArithmeticError::FractionalExponent => "bad-exponent",
        ArithmeticError::TooLarge => "limit",
        ArithmeticError::Irrational => IRRATIONAL,
        ArithmeticError::OutOfDomain => "arithmetic",
    };
    fault(code, span, error.to_string())
}
