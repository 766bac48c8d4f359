//! An irrational number or a long fraction, in doubles, with a bound on its error.
//!
//! The method is running error analysis (Higham, "Accuracy and Stability of Numerical Algorithms"). Each value carries
//! its relative error, counted in roundings. The work is given up as soon as one has too many, or is so large or small
//! that a product might leave the doubles. So a result has the sign of the true number, is 0 only if that is, and is
//! within `IRRATIONAL_ERROR` of it. The interpreter and the compiler both run this, and so give the same bits.

use surely_jit::{Binary, Callee};
use surely_model::{Expr, ExprKind, Function, Type, Value};
use surely_numbers::ROUNDING;
use surely_numbers::elementary::{self, ELEMENTARY_ERROR};

use crate::analysis::{depends_on_state, mentions_irrational};
use crate::interpret::Interpreter;

const MOST_ROUNDINGS: f64 = 512.0;
/// The most that the double of an irrational number is off, relative to it. Products of two errors are far below a
/// thousandth of one.
pub const IRRATIONAL_ERROR: f64 = MOST_ROUNDINGS * ROUNDING * 1.001;
const LEAST_SIZE: f64 = 1e-100;
/// A higher power would have too many roundings.
const MOST_FACTORS: i64 = 32;

macro_rules! callee {
    ($name:literal, $function:path) => {{
        extern "C" fn call(argument: f64, _: f64) -> f64 {
            $function(argument)
        }
        Callee { name: $name, function: call }
    }};
}

static EXP: Callee = callee!("exp", elementary::exp);
static EXP_MINUS_ONE: Callee = callee!("expm1", elementary::exp_minus_one);
static LN: Callee = callee!("ln", elementary::ln);
static SQRT: Callee = callee!("sqrt", f64::sqrt);

#[derive(Clone, Copy)]
pub(crate) struct Approximation<D> {
    pub(crate) value: D,
    pub(crate) roundings: D,
}

/// What computes with doubles, or writes code that does. A method gives none once the work is given up for certain.
pub(crate) trait Doubles: Sized {
    type Double: Copy;

    fn interpreter(&self) -> &Interpreter<'_>;
    fn constant(&mut self, number: f64) -> Self::Double;
    fn binary(&mut self, binary: Binary, left: Self::Double, right: Self::Double) -> Self::Double;
    fn abs(&mut self, number: Self::Double) -> Self::Double;
    /// Gives up unless it is so.
    fn require_at_most(&mut self, lesser: Self::Double, greater: Self::Double) -> Option<()>;
    /// The nearest double to a rational expression, which is 0 only if that is.
    fn rational(&mut self, expr: &Expr) -> Option<Self::Double>;
    /// The approximation of the operand that an `If` or a `Select` picks.
    fn picked(&mut self, choice: &Expr) -> Option<Approximation<Self::Double>>;

    fn approximate(&mut self, expr: &Expr) -> Option<Approximation<Self::Double>> {
        let result = match &*expr.kind {
            _ if !depends_on_state(expr) => {
                let value = self.interpreter().in_edge(&[]).closely(expr).ok()?;
                Approximation { value: self.constant(value), roundings: self.constant(2.0) }
            }
            ExprKind::Neg(operand) => {
                let operand = self.approximate(operand)?;
                negated(self, operand)
            }
            ExprKind::Product(factors) => fold(self, Binary::Multiply, factors)?,
            ExprKind::Divide(above, below) => {
                let (above, below) = (self.approximate(above)?, self.approximate(below)?);
                combine(self, Binary::Divide, above, below)
            }
            ExprKind::Call(Function::Pow, _) if let Some(power) = as_exponential(expr) => self.approximate(&power)?,
            ExprKind::Call(Function::Pow, arguments) if let Some(times) = few_factors(&arguments[1]) => {
                let base = self.approximate(&arguments[0])?;
                (1..times).try_fold(base, |so_far, _| {
                    let power = combine(self, Binary::Multiply, so_far, base);
                    checked(self, power)
                })?
            }
            _ if !mentions_irrational(expr) => {
                Approximation { value: self.rational(expr)?, roundings: self.constant(1.0) }
            }
            ExprKind::Sum(terms) if let Some(exponent) = exponent_of_complement(terms) => {
                let power = exponential(self, &EXP_MINUS_ONE, exponent)?;
                negated(self, power)
            }
            ExprKind::Sum(terms) => fold(self, Binary::Add, terms)?,
            ExprKind::Call(function, arguments) => call(self, *function, arguments)?,
            _ => self.picked(expr)?,
        };
        checked(self, result)
    }
}

type Approximated<M> = Approximation<<M as Doubles>::Double>;

fn with<M: Doubles>(machine: &mut M, binary: Binary, left: M::Double, right: f64) -> M::Double {
    let right = machine.constant(right);
    machine.binary(binary, left, right)
}

/// Also gives up on what is not a number.
fn checked<M: Doubles>(machine: &mut M, number: Approximated<M>) -> Option<Approximated<M>> {
    let size = machine.abs(number.value);
    let [most_roundings, most_size] = [MOST_ROUNDINGS, LEAST_SIZE.recip()].map(|limit| machine.constant(limit));
    machine.require_at_most(number.roundings, most_roundings)?;
    machine.require_at_most(size, most_size)?;
    // 0 passes this, and nothing else that is smaller than the least size.
    let magnified = with(machine, Binary::Multiply, size, LEAST_SIZE.recip());
    let square = machine.binary(Binary::Multiply, magnified, magnified);
    machine.require_at_most(magnified, square)?;
    Some(number)
}

fn negated<M: Doubles>(machine: &mut M, number: Approximated<M>) -> Approximated<M> {
    let zero = machine.constant(0.0);
    Approximation { value: machine.binary(Binary::Subtract, zero, number.value), ..number }
}

fn fold<M: Doubles>(machine: &mut M, binary: Binary, operands: &[Expr]) -> Option<Approximated<M>> {
    let first = machine.approximate(operands.first()?)?;
    operands[1..].iter().try_fold(first, |so_far, next| {
        let next = machine.approximate(next)?;
        let result = combine(machine, binary, so_far, next);
        checked(machine, result)
    })
}

fn combine<M: Doubles>(
    machine: &mut M,
    binary: Binary,
    left: Approximated<M>,
    right: Approximated<M>,
) -> Approximated<M> {
    let value = machine.binary(binary, left.value, right.value);
    let inherited = match binary {
        Binary::Min | Binary::Max => machine.binary(Binary::Max, left.roundings, right.roundings),
        Binary::Add => {
            let [ours, theirs] = [left, right].map(|term| {
                let size = machine.abs(term.value);
                machine.binary(Binary::Multiply, size, term.roundings)
            });
            let (absolute, size) = (machine.binary(Binary::Add, ours, theirs), machine.abs(value));
            let size = with(machine, Binary::Max, size, f64::MIN_POSITIVE);
            machine.binary(Binary::Divide, absolute, size)
        }
        _ => machine.binary(Binary::Add, left.roundings, right.roundings),
    };
    Approximation { value, roundings: with(machine, Binary::Add, inherited, 1.0) }
}

/// The `e` of `1 - exp(e)`, the chance that something has happened by now, which would cancel where it is small.
fn exponent_of_complement(terms: &[Expr]) -> Option<&Expr> {
    let [first, second] = terms else { return None };
    let other = if first.as_const() == Some(&Value::Int(1)) { second } else { first };
    let has_one = terms.iter().any(|term| term.as_const() == Some(&Value::Int(1)));
    let ExprKind::Neg(power) = &*other.kind else { return None };
    if let ExprKind::Call(Function::Exp, arguments) = &*power.kind {
        arguments.first().filter(|_| has_one)
    } else {
        None
    }
}

fn few_factors(exponent: &Expr) -> Option<i64> {
    exponent.as_const()?.to_int().filter(|times| (1..=MOST_FACTORS).contains(times))
}

/// A whole power of a positive constant, as `exp(n * log(base))`.
fn as_exponential(power: &Expr) -> Option<Expr> {
    let ExprKind::Call(_, arguments) = &*power.kind else { return None };
    let [base, times] = &arguments[..] else { return None };
    let real = |kind| Expr::new(kind, Type::Real, power.span);
    (times.ty == Type::Int && base.as_const()?.compare(&Value::Int(0)).is_gt()).then(|| {
        let exponent =
            real(ExprKind::Product(vec![times.clone(), real(ExprKind::Call(Function::Ln, vec![base.clone()]))]));
        real(ExprKind::Call(Function::Exp, vec![exponent]))
    })
}

/// A function that magnifies the relative error of its argument by at most `condition`.
fn applied<M: Doubles>(
    machine: &mut M,
    function: &'static Callee,
    argument: Approximated<M>,
    condition: impl FnOnce(&mut M, M::Double) -> M::Double,
) -> Approximated<M> {
    let value = machine.binary(Binary::Call(function), argument.value, argument.value);
    let condition = condition(machine, value);
    let inherited = machine.binary(Binary::Multiply, argument.roundings, condition);
    Approximation { value, roundings: with(machine, Binary::Add, inherited, ELEMENTARY_ERROR / ROUNDING) }
}

/// An exponent at which the power would underflow has too many roundings.
fn exponential<M: Doubles>(machine: &mut M, function: &'static Callee, exponent: &Expr) -> Option<Approximated<M>> {
    let exponent = machine.approximate(exponent)?;
    let size = machine.abs(exponent.value);
    Some(applied(machine, function, exponent, |machine, _| with(machine, Binary::Add, size, 1.0)))
}

fn logarithm<M: Doubles>(machine: &mut M, argument: &Expr) -> Option<Approximated<M>> {
    let argument = machine.approximate(argument)?;
    let result = applied(machine, &LN, argument, |machine, value| {
        let (one, size) = (machine.constant(1.0), machine.abs(value));
        machine.binary(Binary::Divide, one, size)
    });
    checked(machine, result)
}

fn call<M: Doubles>(machine: &mut M, function: Function, arguments: &[Expr]) -> Option<Approximated<M>> {
    Some(match function {
        Function::Min => fold(machine, Binary::Min, arguments)?,
        Function::Max => fold(machine, Binary::Max, arguments)?,
        Function::Abs => {
            let number = machine.approximate(&arguments[0])?;
            Approximation { value: machine.abs(number.value), ..number }
        }
        Function::Exp => exponential(machine, &EXP, &arguments[0])?,
        Function::Ln => logarithm(machine, &arguments[0])?,
        Function::Log => {
            let (above, below) = (logarithm(machine, &arguments[0])?, logarithm(machine, &arguments[1])?);
            combine(machine, Binary::Divide, above, below)
        }
        Function::Sqrt => {
            let square = machine.approximate(&arguments[0])?;
            applied(machine, &SQRT, square, |machine, _| machine.constant(0.5))
        }
        Function::Pow | Function::Floor | Function::Ceil | Function::Round | Function::Mod => return None,
    })
}
