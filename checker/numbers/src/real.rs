//! Real numbers to any precision, as intervals whose ends are long binary fractions.
//!
//! Each operation rounds its ends outwards, and each series adds a bound on its tail, so a result contains the exact
//! one. Whoever needs closer ends starts again with more bits. An operation gives none where its operand's interval
//! reaches outside its domain.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_traits::{One, Signed, ToPrimitive, Zero};

use crate::{Interval, Rational};

/// The argument of an exponential stays below 2 to this power, and so does the binary exponent of its result.
const MOST_EXPONENT_BITS: i64 = 40;
/// Carried beyond those asked for, so that the roundings of a series cost none.
const GUARD_BITS: i64 = 16;

/// A number from `low · 2^scale` to `high · 2^scale`.
#[derive(Clone, Debug)]
pub struct Real {
    low: BigInt,
    high: BigInt,
    scale: i64,
    /// How many of them an end keeps.
    bits: i64,
}

/// `number · 2^shift`, rounded down.
fn shifted(number: &BigInt, shift: i64) -> BigInt {
    if shift >= 0 { number << shift } else { number >> -shift }
}

/// For a divisor above 0.
fn floor_of(number: &BigInt, divisor: &BigInt) -> BigInt {
    if number.is_negative() { (number - divisor + 1) / divisor } else { number / divisor }
}

impl Real {
    pub fn new(number: &Rational, bits: u32) -> Self {
        let bits = i64::from(bits) + GUARD_BITS;
        let scale = number.numer().bits() as i64 - number.denom().bits() as i64 - bits;
        let (above, below) = (number.numer() << (-scale).max(0), number.denom() << scale.max(0));
        Self { low: floor_of(&above, &below), high: -floor_of(&-above, &below), scale, bits }
    }

    fn whole(&self, number: i64) -> Self {
        Self { low: number.into(), high: number.into(), scale: 0, bits: self.bits }
    }

    fn is_zero(&self) -> bool {
        self.low.is_zero() && self.high.is_zero()
    }

    /// The number is less than 2 to this power, in size.
    fn top(&self) -> i64 {
        self.low.bits().max(self.high.bits()) as i64 + self.scale
    }

    fn at_scale(&self, scale: i64) -> Self {
        let shift = self.scale - scale;
        Self { low: shifted(&self.low, shift), high: -shifted(&-&self.high, shift), scale, bits: self.bits }
    }

    fn trimmed(self) -> Self {
        let scale = self.top() - self.bits;
        if scale > self.scale { self.at_scale(scale) } else { self }
    }

    fn scaled(mut self, power_of_two: i64) -> Self {
        self.scale += power_of_two;
        self
    }

    /// Joins the low ends, and the high ones.
    fn end_by_end(&self, other: &Self, join: fn(BigInt, BigInt) -> BigInt) -> Self {
        let tops = [self, other].into_iter().filter(|it| !it.is_zero()).map(Self::top);
        let scale = tops.max().unwrap_or_default() - self.bits - 2;
        let (ours, theirs) = (self.at_scale(scale), other.at_scale(scale));
        Self { low: join(ours.low, theirs.low), high: join(ours.high, theirs.high), scale, bits: self.bits }.trimmed()
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.end_by_end(other, |ours, theirs| ours + theirs)
    }

    pub fn negated(&self) -> Self {
        Self { low: -&self.high, high: -&self.low, ..*self }
    }

    pub fn least(&self, other: &Self) -> Self {
        match self.plus(&other.negated()).sign() {
            Some(Ordering::Greater) => other.clone(),
            Some(_) => self.clone(),
            None => self.end_by_end(other, BigInt::min),
        }
    }

    pub fn greatest(&self, other: &Self) -> Self {
        self.negated().least(&other.negated()).negated()
    }

    pub fn times(&self, other: &Self) -> Self {
        let mut corners =
            [&self.low * &other.low, &self.low * &other.high, &self.high * &other.low, &self.high * &other.high];
        corners.sort_unstable();
        let [low, _, _, high] = corners;
        Self { low, high, scale: self.scale.saturating_add(other.scale), bits: self.bits }.trimmed()
    }

    pub fn over(&self, other: &Self) -> Option<Self> {
        if other.sign()?.is_lt() {
            return self.negated().over(&other.negated());
        }
        let shift = self.bits + other.high.bits() as i64;
        let unit = Some(BigInt::one() << shift).filter(|_| !other.is_zero())?;
        let (low, high) = (&unit / &other.high, -floor_of(&-unit, &other.low));
        Some(self.times(&Self { low, high, scale: -shift - other.scale, bits: self.bits }))
    }

    /// None also if the result is too large or too small to write.
    pub fn power(&self, exponent: i64) -> Option<Self> {
        let mut power = self.whole(1);
        for bit in (0..u64::BITS - exponent.unsigned_abs().leading_zeros()).rev() {
            power = Some(power.times(&power)).filter(|it| it.scale.abs() >> MOST_EXPONENT_BITS == 0)?;
            if exponent.unsigned_abs() >> bit & 1 == 1 {
                power = power.times(self);
            }
        }
        if exponent < 0 { self.whole(1).over(&power) } else { Some(power) }
    }

    pub fn sqrt(&self) -> Option<Self> {
        let wide = self.at_scale((self.top() - 2 * self.bits).min(self.scale) & !1);
        let above = |end: &BigInt| if end.is_zero() { BigInt::zero() } else { (end - 1_u8).sqrt() + 1 };
        let root = || Self { low: wide.low.sqrt(), high: above(&wide.high), scale: wide.scale / 2, bits: self.bits };
        (!self.low.is_negative()).then(root)
    }

    /// The sum of a series whose tail is no larger than its last term, where that is at most half the one before.
    fn series(&self, first: Self, mut term: impl FnMut(i64) -> Option<Self>) -> Option<Self> {
        let mut sum = first;
        for index in 1.. {
            let next = term(index)?;
            sum = sum.plus(&next);
            if next.is_zero() || next.top() < sum.top() - self.bits {
                let size = next.low.abs().max(next.high.abs());
                return Some(sum.plus(&Self { low: -&size, high: size, ..next }));
            }
        }
        None
    }

    /// Taylor's series on an argument that has been halved until it is small, and then as many squarings.
    pub fn exp(&self) -> Option<Self> {
        if self.is_zero() {
            return Some(self.whole(1));
        }
        let halvings = (Some(self.top()).filter(|top| *top < MOST_EXPONENT_BITS)? + self.bits.isqrt() / 2).max(0);
        let (small, mut term) = (self.clone().scaled(-halvings), self.whole(1));
        let sum = self.series(self.whole(1), |index| {
            term = term.times(&small).over(&self.whole(index))?;
            Some(term.clone())
        })?;
        Some((0..halvings).fold(sum, |power, _| power.times(&power)))
    }

    /// `ln((1 + self) / (1 - self))`, for a number below a half in size.
    fn twice_area_tangent(&self) -> Option<Self> {
        let (square, mut power) = (self.times(self), Some(self.clone()).filter(|it| it.is_zero() || it.top() < 0)?);
        let sum = self.series(self.clone(), |index| {
            power = power.times(&square);
            power.over(&self.whole(2 * index + 1))
        });
        Some(sum?.scaled(1))
    }

    /// Takes out a power of two that leaves a number from 3/4 to 3/2.
    pub fn ln(&self) -> Option<Self> {
        let one = Some(self.whole(1)).filter(|_| self.low.is_positive())?;
        let twos = self.top() - i64::from(!self.high.bit(self.high.bits().saturating_sub(2)) || self.high.is_one());
        let rest = self.clone().scaled(-twos);
        let near_one = rest.plus(&one.negated()).over(&rest.plus(&one))?.twice_area_tangent()?;
        if twos == 0 {
            return Some(near_one);
        }
        Some(near_one.plus(&one.over(&self.whole(3))?.twice_area_tangent()?.times(&self.whole(twos))))
    }

    /// None if the ends do not agree on it.
    pub fn sign(&self) -> Option<Ordering> {
        let [low, high] = [&self.low, &self.high].map(|end| end.cmp(&BigInt::ZERO));
        (low == high).then_some(low)
    }

    /// Whether it is not 0, and would reach fewer than half the bits of a sum with the other.
    pub fn is_faint_beside(&self, other: &Self) -> bool {
        !self.is_zero() && !other.is_zero() && self.top() < other.top() - self.bits / 2
    }

    /// Whether the ends have so many of their first bits in common.
    pub fn is_precise_to(&self, bits: u32) -> bool {
        self.sign().is_some() && (&self.high - &self.low) << bits <= self.low.abs()
    }

    /// The doubles around it.
    pub fn bounds(&self) -> Interval {
        // Past the range of doubles, any number on the same side has the same bounds.
        let scale = self.scale.clamp(-2_000 - self.bits, 2_000);
        let around = |end: &BigInt| Interval::around(&Self::fraction(end, scale));
        Interval::new(around(&self.low).low, around(&self.high).high)
    }

    /// The end that is nearer to minus infinity, unless it takes over a million bits to write.
    pub fn low(&self) -> Option<Rational> {
        (self.scale.abs() < 1 << 20).then(|| Self::fraction(&self.low, self.scale))
    }

    /// The double that is nearest to the low end.
    pub fn to_f64(&self) -> f64 {
        Self::fraction(&self.low, self.scale.clamp(-2_000 - self.bits, 2_000)).to_f64().unwrap_or(f64::NAN)
    }

    /// It is reduced without a division.
    fn fraction(end: &BigInt, scale: i64) -> Rational {
        let Some(zeros) = end.trailing_zeros() else { return Rational::zero() };
        let (odd, scale) = (end >> zeros, scale + zeros as i64);
        Rational::new_raw(odd << scale.max(0), BigInt::one() << (-scale).max(0))
    }
}
