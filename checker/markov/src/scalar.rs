//! Values and their arithmetic, exact or as PRISM has it.

use std::cmp::Ordering;
use std::fmt;

use num_traits::{One, ToPrimitive};
use surely_model::{Comparison, Function, Rational, Value};

/// Whole numbers up to this size are doubles too.
pub(crate) const WHOLE_DOUBLES: i64 = 1 << 53;

/// The value of an expression. Only `Arithmetic::Double`, operators and irrational numbers give a `Double`.
#[derive(Clone, Debug, PartialEq)]
pub enum Scalar {
    Exact(Value),
    Double(f64),
}

impl Scalar {
    pub(crate) fn int(number: i64) -> Self {
        Self::Exact(Value::Int(number))
    }

    pub(crate) fn truth(truth: bool) -> Self {
        Self::Exact(Value::Bool(truth))
    }

    #[inline]
    pub fn is_true(&self) -> bool {
        match self {
            Self::Exact(value) => value.is_true(),
            Self::Double(number) => *number != 0.0,
        }
    }

    /// The nearest double.
    #[inline]
    pub fn to_f64(&self) -> f64 {
        match self {
            Self::Exact(value) => nearest_double(value),
            Self::Double(number) => *number,
        }
    }

    pub(crate) fn to_int(&self) -> Option<i64> {
        match self {
            Self::Exact(value) => value.to_int(),
            Self::Double(number) => number.to_i64().filter(|&whole| whole as f64 == *number),
        }
    }

    pub(crate) fn order(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Exact(left), Self::Exact(right)) => Some(left.compare(right)),
            _ => self.to_f64().partial_cmp(&other.to_f64()),
        }
    }

    pub(crate) fn compare(&self, comparison: Comparison, other: &Self) -> bool {
        self.order(other).map_or(comparison == Comparison::Ne, |order| comparison.accepts(order))
    }

    pub(crate) fn plus(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Exact(left), Self::Exact(right)) => Self::Exact(left.plus(right)),
            _ => Self::Double(self.to_f64() + other.to_f64()),
        }
    }

    pub(crate) fn times(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Exact(left), Self::Exact(right)) => Self::Exact(left.times(right)),
            _ => Self::Double(self.to_f64() * other.to_f64()),
        }
    }

    pub(crate) fn negated(&self) -> Self {
        match self {
            Self::Exact(value) => Self::Exact(value.negated()),
            Self::Double(number) => Self::Double(-number),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(value) => value.fmt(out),
            Self::Double(number) => number.fmt(out),
        }
    }
}

/// The numerator and denominator, if both are machine words.
pub(crate) fn small_fraction(value: &Value) -> Option<(i64, i64)> {
    match value {
        Value::Ratio(ratio) => ratio.numer().to_i64().zip(ratio.denom().to_i64()),
        _ => value.to_int().map(|whole| (whole, 1)),
    }
}

/// `Value::to_f64`, without allocating for a literal such as `0.1`.
pub(crate) fn nearest_double(value: &Value) -> f64 {
    match small_fraction(value) {
        Some((numerator, denominator))
            if numerator.unsigned_abs().max(denominator.unsigned_abs()) <= WHOLE_DOUBLES as u64 =>
        {
            numerator as f64 / denominator as f64
        }
        _ => value.to_f64(),
    }
}

pub(crate) extern "C" fn power(base: f64, exponent: f64) -> f64 {
    Function::Pow.on_doubles(&[base, exponent])
}

pub(crate) extern "C" fn logarithm(number: f64, base: f64) -> f64 {
    Function::Log.on_doubles(&[number, base])
}

/// A whole power to several hundred bits, as in `1 - pow(1 - p, 1000000)`. None if it is far outside the doubles.
pub(crate) fn long_power(base: &Value, exponent: &Value) -> Option<Value> {
    const FRACTION_BITS: usize = 1_600;
    let exponent = exponent.to_int().filter(|power| (base.to_f64().abs().log2() * *power as f64).abs() < 1_100.0)?;
    let base = if exponent < 0 { base.to_rational().recip() } else { base.to_rational() };
    let unit = Rational::one().numer() << FRACTION_BITS;
    let (factor, mut power) = (base.numer() * &unit / base.denom(), unit.clone());
    for bit in (0..u64::BITS).rev() {
        power = (&power * &power) >> FRACTION_BITS;
        if exponent.unsigned_abs() >> bit & 1 == 1 {
            power = (power * &factor) >> FRACTION_BITS;
        }
    }
    Some(Rational::new(power, unit).into())
}
