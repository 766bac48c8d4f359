//! A number that is exact, or known by bounds that are rounded outwards.

use std::cmp::Ordering;

use num_traits::{One, ToPrimitive, Zero};
use surely_model::{Comparison, Rational, Value};
use surely_numbers::Interval;

use crate::estimate::{Coverage, Estimate};

/// A bool counts as 0 or 1.
#[derive(Clone, Debug)]
pub struct Number {
    pub bounds: Interval,
    exact: Option<Rational>,
    offset: Option<Box<Offset>>,
}

/// A number as an exact anchor plus a rest, which keeps digits that doubles next to the anchor do not have.
#[derive(Clone, Debug)]
struct Offset {
    anchor: Rational,
    rest: Interval,
}

impl From<Interval> for Number {
    fn from(bounds: Interval) -> Self {
        Self { bounds, exact: None, offset: None }
    }
}

impl From<f64> for Number {
    fn from(number: f64) -> Self {
        Interval::point(number).into()
    }
}

impl From<Rational> for Number {
    fn from(exact: Rational) -> Self {
        Self { bounds: Interval::around(&exact), exact: Some(exact), offset: None }
    }
}

impl From<&Estimate> for Number {
    fn from(estimate: &Estimate) -> Self {
        let bounds = Interval::new(estimate.low, estimate.high);
        match (&estimate.exact, estimate.complement) {
            (Some(exact), _) => exact.to_rational().into(),
            (None, Some((low, high))) => Self::near_one(bounds, Interval::new(low, high)),
            (None, None) => bounds.into(),
        }
    }
}

impl Number {
    /// A probability, with bounds on one minus it.
    pub fn near_one(bounds: Interval, complement: Interval) -> Self {
        let rest = -complement;
        Self { bounds, exact: None, offset: Some(Box::new(Offset { anchor: Rational::one(), rest })) }
    }

    /// Bounds on one minus the number, if it is a probability near 1.
    pub fn complement(&self) -> Option<Interval> {
        let offset = self.offset.as_ref().filter(|offset| offset.anchor.is_one() && self.bounds.low >= 0.5)?;
        (offset.rest.high <= 0.0).then(|| -offset.rest)
    }

    /// The width of the bounds, relative to the nearer of 0 and 1 for a probability.
    pub fn relative_width(&self) -> f64 {
        self.complement().unwrap_or(self.bounds).relative_width()
    }

    /// The anchor and the rest.
    fn parts(&self) -> (Rational, Self) {
        match (&self.offset, self.rational()) {
            (Some(offset), _) => (offset.anchor.clone(), offset.rest.into()),
            (None, Some(exact)) => (exact, 0.0.into()),
            (None, None) => (Rational::zero(), self.bounds.into()),
        }
    }

    /// This number, now also known to be the sum of `anchor` and `rest`.
    fn anchored(self, anchor: Rational, rest: &Self) -> Self {
        if self.exact.is_some() || !rest.bounds.width().is_finite() {
            return self;
        }
        let bounds = self.bounds.meet(Self::from(anchor.clone()).plus(rest).bounds);
        let offset = (!anchor.is_zero()).then(|| Box::new(Offset { anchor, rest: rest.bounds }));
        Self { bounds, exact: None, offset }
    }

    /// The parts of both, if one has an offset.
    fn parts_with(&self, other: &Self) -> Option<[(Rational, Self); 2]> {
        (self.offset.is_some() || other.offset.is_some()).then(|| [self.parts(), other.parts()])
    }

    pub fn is_true(&self) -> bool {
        self.bounds.high != 0.0
    }

    pub fn is_zero(&self) -> bool {
        self.bounds == Interval::ZERO
    }

    /// For certain, and with either sign.
    pub fn is_infinite(&self) -> bool {
        self.bounds.is_point() && self.bounds.low.is_infinite()
    }

    pub fn rational(&self) -> Option<Rational> {
        self.exact.clone().or_else(|| Rational::from_float(self.bounds.low).filter(|_| self.bounds.is_point()))
    }

    pub fn estimate(&self) -> Estimate {
        let (Interval { low, high }, exact) = (self.bounds, self.rational());
        let middle = match (low, high) {
            (_, f64::INFINITY) => low,
            (f64::NEG_INFINITY, _) => high,
            _ => low.midpoint(high),
        };
        Estimate {
            value: exact.as_ref().and_then(ToPrimitive::to_f64).unwrap_or(middle),
            low,
            high,
            complement: self.complement().map(|Interval { low, high }| (low, high)),
            coverage: Coverage::Certain,
            exact: exact.map(Value::from),
        }
    }

    /// None if it is true of some values within the bounds, and false of others.
    pub fn compare(&self, comparison: Comparison, other: &Self) -> Option<bool> {
        let (ours, theirs) = (self.bounds, other.bounds);
        let possible = [
            (Ordering::Less, ours.low < theirs.high),
            (Ordering::Equal, ours.low <= theirs.high && theirs.low <= ours.high),
            (Ordering::Greater, ours.high > theirs.low),
        ];
        let may_be = |truth| possible.iter().any(|&(order, possible)| possible && comparison.accepts(order) == truth);
        if !(may_be(true) && may_be(false)) {
            return Some(may_be(true));
        }
        if self.offset.is_some() || other.offset.is_some() {
            return Self::from(self.plus(&other.negated()).bounds).compare(comparison, &0.0.into());
        }
        let (ours, theirs) = self.rational().zip(other.rational())?;
        Some(comparison.accepts(ours.cmp(&theirs)))
    }

    /// For an operation that is monotonic in each operand.
    pub(super) fn corners(&self, other: &Self, operation: fn(f64, f64) -> f64) -> Self {
        let corners = self.bounds.corners_nearest(other.bounds, operation);
        if (self.is_infinite() || other.is_infinite()) && corners.is_point() {
            return (corners.low + 0.0).into();
        }
        // Powers may be a few places off.
        corners.widened_by_ulps(4).into()
    }

    fn combine(&self, other: &Self, exact: fn(Rational, Rational) -> Rational, rough: fn(f64, f64) -> f64) -> Self {
        let is_finite = |number: &Self| number.exact.is_some() || number.bounds.is_point() && !number.is_infinite();
        match (is_finite(self) && is_finite(other)).then(|| self.rational().zip(other.rational())).flatten() {
            Some((ours, theirs)) => exact(ours, theirs).into(),
            None => self.corners(other, rough),
        }
    }

    /// Rounding outwards must not cost a result the sign that it has by those of its operands.
    fn signed(mut self, is_not_negative: bool, is_not_positive: bool) -> Self {
        if is_not_negative {
            self.bounds.low = self.bounds.low.max(0.0);
        }
        if is_not_positive {
            self.bounds.high = self.bounds.high.min(0.0);
        }
        self
    }

    /// For a product or a quotient.
    fn signed_by(self, left: &Self, right: &Self) -> Self {
        let [(up, down), (its_up, its_down)] = [left, right].map(|it| (it.bounds.low >= 0.0, it.bounds.high <= 0.0));
        self.signed(up && its_up || down && its_down, up && its_down || down && its_up)
    }

    pub fn plus(&self, other: &Self) -> Self {
        if self.bounds == Interval::ZERO || other.bounds == Interval::ZERO {
            return if self.bounds == Interval::ZERO { other } else { self }.clone();
        }
        let sum = self.combine(other, |ours, theirs| ours + theirs, |ours, theirs| ours + theirs);
        let hull = self.bounds.hull(other.bounds);
        let sum = sum.signed(hull.low >= 0.0, hull.high <= 0.0);
        let Some([ours, theirs]) = self.parts_with(other) else { return sum };
        sum.anchored(ours.0 + theirs.0, &ours.1.plus(&theirs.1))
    }

    pub fn times(&self, other: &Self) -> Self {
        let product = self.combine(other, |ours, theirs| ours * theirs, |ours, theirs| ours * theirs);
        let product = product.signed_by(self, other);
        let Some([(anchor, rest), (its_anchor, its_rest)]) = self.parts_with(other) else { return product };
        let term = |factor: Self, rest: &Self| match factor.bounds == Interval::ZERO || rest.bounds == Interval::ZERO {
            true => 0.0.into(),
            false => factor.times(rest),
        };
        let rest = term(anchor.clone().into(), &its_rest).plus(&term(other.bounds.into(), &rest));
        product.anchored(anchor * its_anchor, &rest)
    }

    pub fn negated(&self) -> Self {
        let offset = self.offset.as_ref().map(|it| Box::new(Offset { anchor: -&it.anchor, rest: -it.rest }));
        Self { bounds: -self.bounds, exact: self.exact.as_ref().map(|exact| -exact), offset }
    }

    /// None if the divisor may be 0.
    pub fn over(&self, other: &Self) -> Option<Self> {
        if other.compare(Comparison::Eq, &0.0.into())? {
            return None;
        }
        // An exact divisor may be so small that its bounds reach 0.
        Some(match other.rational() {
            Some(divisor) => self.times(&divisor.recip().into()),
            None if other.bounds.low <= 0.0 && other.bounds.high >= 0.0 => return None,
            None => self.corners(other, |ours, theirs| ours / theirs).signed_by(self, other),
        })
    }

    pub fn least(self, other: Self) -> Self {
        match self.compare(Comparison::Le, &other) {
            Some(true) => self,
            Some(false) => other,
            None => self.merged(&other, Interval::min),
        }
    }

    /// Any number from this one up to the other.
    pub fn up_to(&self, other: &Self) -> Self {
        self.merged(other, |ours, theirs| Interval { low: ours.low, high: theirs.high })
    }

    /// For a choice among the ends of both, which a common anchor does not affect.
    fn merged(&self, other: &Self, merge: fn(Interval, Interval) -> Interval) -> Self {
        let offset = self
            .parts_with(other)
            .filter(|[ours, theirs]| ours.0 == theirs.0)
            .map(|[ours, theirs]| Box::new(Offset { anchor: ours.0, rest: merge(ours.1.bounds, theirs.1.bounds) }));
        Self { bounds: merge(self.bounds, other.bounds), exact: None, offset }
    }

    pub fn greatest(self, other: Self) -> Self {
        self.negated().least(other.negated()).negated()
    }
}
