//! Arithmetic on quantities: exact while it can be, and else on bounds that contain the true value.

mod functions;
mod number;

use surely_model::{Arithmetic, ArithmeticError, Comparison, Diagnostic, Expr, ExprKind};

pub use self::number::Number;

/// Why an expression has no number. `E` is the reason of whoever gives the operands.
#[derive(Debug)]
pub enum NoValue<E> {
    /// The bounds settle too little, and closer ones may help.
    Undecided,
    /// No values within the bounds give it a meaning.
    Undefined(Box<Diagnostic>),
    Operand(E),
}

/// Gives the value of an operand.
pub type Operands<'a, E> = &'a mut dyn FnMut(&Expr) -> Result<Number, NoValue<E>>;

/// Why one operation has no result.
enum Gap {
    Undecided,
    Undefined(String),
}

impl Gap {
    fn at<E>(self, expr: &Expr) -> NoValue<E> {
        match self {
            Self::Undecided => NoValue::Undecided,
            Self::Undefined(reason) => NoValue::Undefined(Box::new(Diagnostic::error("arithmetic", expr.span, reason))),
        }
    }
}

impl From<ArithmeticError> for Gap {
    fn from(error: ArithmeticError) -> Self {
        Self::Undefined(error.to_string())
    }
}

fn meaningless(what: &str) -> Gap {
    Gap::Undefined(format!("this {what}, which has no value"))
}

/// The outermost operation of an expression. Operands are asked for from the left, and only as far as they are needed.
pub fn compute<E>(expr: &Expr, arithmetic: Arithmetic, value_of: Operands<E>) -> Result<Number, NoValue<E>> {
    let mut fold = |operands: &[Expr], neutral: f64, join: fn(&Number, &Number) -> Result<Number, Gap>| {
        operands
            .iter()
            .try_fold(neutral.into(), |so_far, next| join(&so_far, &value_of(next)?).map_err(|it| it.at(expr)))
    };
    let truth = match &*expr.kind {
        ExprKind::Sum(terms) => return fold(terms, 0.0, sum),
        ExprKind::Product(factors) => return fold(factors, 1.0, product),
        ExprKind::Const(value) => return Ok(value.to_rational().into()),
        ExprKind::Not(operand) => !value_of(operand)?.is_true(),
        ExprKind::And(operands) => !any_is(false, operands, value_of)?,
        ExprKind::Or(operands) => any_is(true, operands, value_of)?,
        ExprKind::Compare(comparison, left, right) => {
            value_of(left)?.compare(*comparison, &value_of(right)?).ok_or(NoValue::Undecided)?
        }
        ExprKind::If(condition, then, otherwise) => {
            let picked = if value_of(condition)?.is_true() { then } else { otherwise };
            return value_of(picked);
        }
        ExprKind::Neg(operand) => return Ok(value_of(operand)?.negated()),
        ExprKind::Divide(above, below) => {
            return quotient(&value_of(above)?, &value_of(below)?, arithmetic).map_err(|gap| gap.at(expr));
        }
        ExprKind::Call(function, arguments) => {
            let arguments: Vec<_> = arguments.iter().map(value_of).collect::<Result<_, _>>()?;
            return functions::call(*function, &arguments, arithmetic).map_err(|gap| gap.at(expr));
        }
        ExprKind::Select { index, first, items } => {
            let at = value_of(index)?.rational().ok_or(NoValue::Undecided)?;
            let position = surely_model::Value::from(at.clone()).to_int().and_then(|at| at.checked_sub(*first));
            let item = position.and_then(|position| items.get(usize::try_from(position).ok()?));
            let last = i128::from(*first) + items.len() as i128 - 1;
            let outside = || Gap::Undefined(format!("the index {at} is out of bounds {first}..{last}")).at(index);
            return value_of(item.ok_or_else(outside)?);
        }
        ExprKind::Var(_)
        | ExprKind::Derivative(_)
        | ExprKind::Next(_)
        | ExprKind::Deadlock
        | ExprKind::Timelock
        | ExprKind::Computed(_)
        | ExprKind::Initial
        | ExprKind::Operator(_) => return Err(meaningless("is read in no state").at(expr)),
    };
    Ok(f64::from(truth).into())
}

/// An operand that is undecided does no harm if a later one decides.
fn any_is<E>(wanted: bool, operands: &[Expr], value_of: Operands<E>) -> Result<bool, NoValue<E>> {
    let mut result = Ok(false);
    for operand in operands {
        match value_of(operand) {
            Ok(value) if value.is_true() == wanted => return Ok(true),
            Ok(_) => {}
            Err(NoValue::Undecided) => result = Err(NoValue::Undecided),
            Err(error) => return result.and(Err(error)),
        }
    }
    result
}

fn sum(left: &Number, right: &Number) -> Result<Number, Gap> {
    match left.is_infinite() && left.bounds == -right.bounds {
        true => Err(meaningless("subtracts infinity from infinity")),
        false => Ok(left.plus(right)),
    }
}

fn product(left: &Number, right: &Number) -> Result<Number, Gap> {
    match left.is_infinite() && right.is_zero() || left.is_zero() && right.is_infinite() {
        true => Err(meaningless("multiplies infinity by 0")),
        false => Ok(left.times(right)),
    }
}

fn quotient(above: &Number, below: &Number, arithmetic: Arithmetic) -> Result<Number, Gap> {
    if above.is_infinite() && below.is_infinite() {
        return Err(meaningless("divides infinity by infinity"));
    }
    if !below.is_zero() {
        return above.over(below).ok_or(Gap::Undecided);
    }
    match arithmetic {
        Arithmetic::Exact => Err(ArithmeticError::DivisionByZero.into()),
        Arithmetic::Double if above.is_zero() => Err(meaningless("divides 0 by 0")),
        Arithmetic::Double if above.is(Comparison::Gt, 0.0)? => Ok(f64::INFINITY.into()),
        Arithmetic::Double if above.is(Comparison::Lt, 0.0)? => Ok(f64::NEG_INFINITY.into()),
        Arithmetic::Double => Err(Gap::Undecided),
    }
}

impl Number {
    fn is(&self, comparison: Comparison, bound: f64) -> Result<bool, Gap> {
        self.compare(comparison, &bound.into()).ok_or(Gap::Undecided)
    }
}
