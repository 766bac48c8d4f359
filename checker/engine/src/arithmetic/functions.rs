//! The functions of the languages, on numbers that may be known only by their bounds.

use surely_model::{Arithmetic, ArithmeticError, Comparison, Function, Value};
use surely_numbers::{Interval, Real};

use super::{Gap, Number, meaningless};

/// Of an exact argument that no double holds, such as one next to 1.
const BITS: u32 = 256;

pub(super) fn call(function: Function, arguments: &[Number], arithmetic: Arithmetic) -> Result<Number, Gap> {
    let exact: Option<Vec<Value>> = arguments.iter().map(|argument| argument.rational().map(Value::from)).collect();
    match exact.map(|exact| Value::call(function, &exact)) {
        Some(Ok(value)) => return Ok(value.to_rational().into()),
        Some(Err(error @ ArithmeticError::DivisionByZero)) if arithmetic == Arithmetic::Exact => {
            return Err(error.into());
        }
        _ => {}
    }
    let first = &arguments[0];
    let rounded = |of: &Number, round: fn(f64) -> f64| match round(of.bounds.low) + 0.0 {
        _ if of.is_infinite() => Err(meaningless("rounds infinity")),
        low if low == round(of.bounds.high) => Ok(low.into()),
        _ => Err(Gap::Undecided),
    };
    match function {
        Function::Min => Ok(arguments.iter().cloned().fold(first.clone(), Number::least)),
        Function::Max => Ok(arguments.iter().cloned().fold(first.clone(), Number::greatest)),
        Function::Abs => Ok(size(first)),
        Function::Floor => rounded(first, f64::floor),
        Function::Ceil => rounded(first, f64::ceil),
        Function::Round => rounded(&first.plus(&0.5.into()), f64::floor),
        Function::Mod => Err(Gap::Undecided),
        Function::Pow => power(first, &arguments[1]),
        Function::Exp => Ok(exponential(first)),
        Function::Ln => logarithm(first),
        Function::Log if arguments[1].is(Comparison::Eq, 1.0)? => Err(ArithmeticError::OutOfDomain.into()),
        Function::Log => logarithm(first)?.over(&logarithm(&arguments[1])?).ok_or(Gap::Undecided),
        Function::Sqrt if first.is(Comparison::Lt, 0.0)? => Err(ArithmeticError::OutOfDomain.into()),
        Function::Sqrt => Ok(first.bounds.sqrt().into()),
    }
}

fn size(number: &Number) -> Number {
    number.negated().greatest(number.clone()).greatest(0.0.into())
}

/// Next to 0, `exp(x) - 1` lies from `x` to `x + x²`, which keeps the digits of `1 - exp(x)`.
fn exponential(exponent: &Number) -> Number {
    let rough = exponent.bounds.exp();
    let exact = exponent.rational().map(|exact| Real::new(&exact, BITS));
    let minus_one = Real::new(&Value::Int(-1).to_rational(), BITS);
    let rest = match exact.filter(|_| exponent.bounds.size() < 0.5).and_then(|exact| exact.exp()) {
        Some(power) => power.plus(&minus_one).bounds(),
        None if exponent.bounds.size() < 0.5 => {
            let square = Interval::point(exponent.bounds.size()) * Interval::point(exponent.bounds.size());
            (exponent.bounds + Interval::new(0.0, square.high)).meet(rough + -Interval::ONE)
        }
        None => return rough.into(),
    };
    Number::near_one(rough.meet(Interval::ONE + rest), -rest)
}

/// Next to 1, `ln(1 + x)` lies from `x - x²` to `x`, which keeps the digits of a probability with many nines.
fn logarithm(number: &Number) -> Result<Number, Gap> {
    if !number.is(Comparison::Gt, 0.0)? {
        return Err(ArithmeticError::OutOfDomain.into());
    }
    if let Some(close) = number.rational().and_then(|exact| Real::new(&exact, BITS).ln()) {
        return Ok(close.bounds().into());
    }
    let (rough, rest) = (number.bounds.ln(), number.plus(&(-1.0).into()).bounds);
    let square = Interval::point(rest.size()) * Interval::point(rest.size());
    Ok(if rest.size() < 0.5 { rough.meet(rest + Interval::new(-square.high, 0.0)) } else { rough }.into())
}

fn power(base: &Number, exponent: &Number) -> Result<Number, Gap> {
    let whole = exponent.rational().filter(|exponent| exponent.is_integer());
    if whole.as_ref().is_some_and(|whole| !whole.numer().bit(0)) && base.bounds.low < 0.0 {
        return power(&size(base), exponent);
    }
    let may_divide_by_zero = exponent.bounds.low < 0.0 && base.bounds.low <= 0.0 && base.bounds.high >= 0.0;
    if may_divide_by_zero || base.bounds.low < 0.0 && !(whole.is_some() && exponent.bounds.is_point()) {
        let is_root = base.bounds.high < 0.0 && whole.is_none() && exponent.rational().is_some();
        return Err(if is_root { ArithmeticError::FractionalExponent.into() } else { Gap::Undecided });
    }
    let power = base.corners(exponent, f64::powf);
    Ok(if base.bounds.low >= 0.0 { power.greatest(0.0.into()) } else { power })
}
