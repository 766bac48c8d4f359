//! Intervals of doubles, rounded outwards only where an operation is not exact.

use std::ops::{Add, Mul};

use num_traits::ToPrimitive;
use surely_model::Rational;

/// Below this, the rounding error of a product may itself be lost to underflow.
const TINY: f64 = 1e-280;

/// Both ends are finite, or it is `EVERYTHING`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub(super) const ZERO: Self = Self { low: 0.0, high: 0.0 };
    pub(super) const ONE: Self = Self { low: 1.0, high: 1.0 };
    pub(super) const EVERYTHING: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };

    pub(super) fn new(low: f64, high: f64) -> Self {
        if low.is_finite() && high.is_finite() { Self { low, high } } else { Self::EVERYTHING }
    }

    pub(super) fn point(value: f64) -> Self {
        Self::new(value, value)
    }

    pub(super) fn around(number: &Rational) -> Self {
        let nearest = number.to_f64().unwrap_or(f64::NAN);
        match Rational::from_float(nearest) {
            Some(exact) if exact == *number => Self::point(nearest),
            _ => Self::new(nearest.next_down(), nearest.next_up()),
        }
    }

    /// Holds `rounded + error`, of which only the sign of `error` is used.
    fn rounded(rounded: f64, error: f64) -> Self {
        let low = if error >= 0.0 { rounded } else { rounded.next_down() };
        Self::new(low, if error <= 0.0 { rounded } else { rounded.next_up() })
    }

    /// Knuth's two-sum gives the error exactly.
    fn sum(left: f64, right: f64) -> Self {
        let sum = left + right;
        let shifted = sum - left;
        Self::rounded(sum, (left - (sum - shifted)) + (right - shifted))
    }

    fn product(left: f64, right: f64) -> Self {
        let product = left * right;
        let may_underflow = product.abs() < TINY && left != 0.0 && right != 0.0;
        Self::rounded(product, if may_underflow { f64::NAN } else { left.mul_add(right, -product) })
    }

    pub(super) fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub(super) fn middle(self) -> f64 {
        self.low / 2.0 + self.high / 2.0
    }

    /// The largest absolute value.
    pub(super) fn size(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    pub(super) fn width(self) -> f64 {
        self.high - self.low
    }
}

impl Add for Interval {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(Self::sum(self.low, other.low).low, Self::sum(self.high, other.high).high)
    }
}

impl Mul for Interval {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        if self == Self::ZERO || other == Self::ZERO {
            return Self::ZERO;
        }
        let times = |end| Self::product(end, other.low).hull(Self::product(end, other.high));
        if self.low == self.high { times(self.low) } else { times(self.low).hull(times(self.high)) }
    }
}

pub(super) fn dot(left: &[Interval], right: &[Interval]) -> Interval {
    let products = left.iter().zip(right).map(|(left, right)| *left * *right);
    products.filter(|product| *product != Interval::ZERO).fold(Interval::ZERO, Add::add)
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    fn holds(interval: Interval, number: &Rational) -> bool {
        let [low, high] = [interval.low, interval.high].map(Rational::from_float);
        low.is_none_or(|low| low <= *number) && high.is_none_or(|high| *number <= high)
    }

    #[test]
    fn operations_enclose_the_exact_result_also_past_overflow_and_underflow() {
        let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
        for spread in [0, 3, 1_000].repeat(300) {
            let [left, right] = [(); 2].map(|()| {
                let fraction = Rational::new(random.random_range(-999..999).into(), random.random_range(1..9).into());
                fraction * Rational::from_integer(2.into()).pow(random.random_range(-spread..=spread))
            });
            let (first, second) = (Interval::around(&left), Interval::around(&right));
            assert!(holds(first + second, &(&left + &right)), "{left} + {right}");
            assert!(holds(first * second, &(&left * &right)), "{left} * {right}");
        }
    }

    #[test]
    fn exact_operations_stay_exact() {
        assert_eq!(Interval::point(1.5) * Interval::point(-4.0) + Interval::point(6.0), Interval::ZERO);
    }
}
