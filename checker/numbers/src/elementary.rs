//! The exponential and the logarithm on doubles, with a known error and the same bits on every machine, which the
//! system's library promises neither of.
//!
//! Each takes out a power of two, and sums a series on the small rest by Horner's rule. The series are cut where the
//! tail is below a tenth of a rounding. Their terms fall by a factor of five or more, so the roundings of all steps
//! together stay below five of the last one's.

use std::f64::consts::{LN_2, LOG2_E, SQRT_2};

use crate::{Interval, ROUNDING};

/// No result that is a normal double is off by more than this, relative to itself.
pub const ELEMENTARY_ERROR: f64 = 16.0 * ROUNDING;

/// The first 32 bits of ln 2, whose multiples are exact, and the rest.
const LN_2_HEAD: f64 = f64::from_bits(LN_2.to_bits() >> 21 << 21);
const LN_2_TAIL: f64 = 1.908_214_929_270_587_7e-10;
/// Beyond this, an exponential is no normal double.
const MOST_EXPONENT: f64 = 708.0;

/// `1 / (n + 1)!`
const EXP_SERIES: [f64; 14] = {
    let (mut terms, mut factorial, mut n) = ([0.0; 14], 1.0, 0);
    while n < terms.len() {
        factorial *= (n + 1) as f64;
        terms[n] = 1.0 / factorial;
        n += 1;
    }
    terms
};

/// `1 / (2n + 1)`
const LN_SERIES: [f64; 12] = {
    let (mut terms, mut n) = ([0.0; 12], 0);
    while n < terms.len() {
        terms[n] = 1.0 / (2 * n + 1) as f64;
        n += 1;
    }
    terms
};

#[inline]
fn horner(series: &[f64], at: f64) -> f64 {
    series.iter().rev().fold(0.0, |sum, term| sum * at + term)
}

/// It is 0 or infinite for an argument past 708 in size.
pub fn exp(x: f64) -> f64 {
    if x.is_nan() || x.abs() > MOST_EXPONENT {
        return if x < 0.0 { 0.0 } else { x * f64::INFINITY };
    }
    let twos = (x * LOG2_E + 0.5_f64.copysign(x)) as i64;
    let rest = (x - twos as f64 * LN_2_HEAD) - twos as f64 * LN_2_TAIL;
    (1.0 + rest * horner(&EXP_SERIES, rest)) * f64::from_bits(((twos + 1023) as u64) << 52)
}

/// `exp(x) - 1`, which keeps its digits near 0.
pub fn exp_minus_one(x: f64) -> f64 {
    if x.abs() <= 0.4 { x * horner(&EXP_SERIES, x) } else { exp(x) - 1.0 }
}

/// It is not a number unless the argument is a normal double above 0.
pub fn ln(x: f64) -> f64 {
    if !(x.is_normal() && x > 0.0) {
        return f64::NAN;
    }
    let (twos, rest) = ((x.to_bits() >> 52) as f64 - 1023.0, f64::from_bits(x.to_bits() << 12 >> 12 | 1023 << 52));
    let (twos, rest) = if rest > SQRT_2 { (twos + 1.0, rest / 2.0) } else { (twos, rest) };
    let ratio = (rest - 1.0) / (rest + 1.0);
    twos * LN_2_HEAD + (2.0 * ratio * horner(&LN_SERIES, ratio * ratio) + twos * LN_2_TAIL)
}

/// Each gives bounds on its values where it has one.
impl Interval {
    fn rising(self, function: fn(f64) -> f64) -> Self {
        let moved = |end: f64, sign: f64| function(end) * (1.0 + sign * ELEMENTARY_ERROR.copysign(function(end)));
        Self::new(moved(self.low, -2.0), moved(self.high, 2.0))
    }

    pub fn exp(self) -> Self {
        let Self { low, high } = Self::new(self.low.min(MOST_EXPONENT), self.high.max(-MOST_EXPONENT)).rising(exp);
        Self::new(if self.is_infinite() { self.low } else { low }, if self.high == -f64::INFINITY { 0.0 } else { high })
    }

    pub fn ln(self) -> Self {
        let within = |end: f64| end.clamp(f64::MIN_POSITIVE, f64::MAX);
        let Self { low, high } = Self::new(within(self.low), within(self.high)).rising(ln);
        let low = if self.low < f64::MIN_POSITIVE { f64::NEG_INFINITY } else { low };
        Self::new(if self.is_infinite() { self.low } else { low }, if self.high > f64::MAX { self.high } else { high })
    }

    pub fn sqrt(self) -> Self {
        let root = |end: f64, outward: fn(f64) -> f64| match end {
            ..=0.0 => 0.0,
            f64::INFINITY => end,
            _ => outward(end.sqrt()),
        };
        Self::new(root(self.low, f64::next_down), root(self.high, f64::next_up))
    }
}
