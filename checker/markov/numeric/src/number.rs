//! Arithmetic on the results of operators: exact while it can be, and else on bounds rounded outwards.

use std::cmp::Ordering;

use num_traits::{One, ToPrimitive, Zero};
use surely_engine::{Coverage, Estimate};
use surely_model::{Comparison, Function, Rational, Value};
use surely_numbers::Interval;

use crate::error::{Error, Result};

/// A bool counts as 0 or 1.
#[derive(Clone, Debug)]
pub(crate) struct Number {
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

impl Number {
    /// A probability, with bounds on one minus it.
    pub(crate) fn near_one(bounds: Interval, complement: Interval) -> Self {
        let rest = -complement;
        Self { bounds, exact: None, offset: Some(Box::new(Offset { anchor: Rational::one(), rest })) }
    }

    /// Bounds on one minus the number, if it is a probability near 1.
    pub(crate) fn complement(&self) -> Option<Interval> {
        let offset = self.offset.as_ref().filter(|offset| offset.anchor.is_one() && self.bounds.low >= 0.5)?;
        (offset.rest.high <= 0.0).then(|| -offset.rest)
    }

    /// The width of the bounds, relative to the nearer of 0 and 1 for a probability.
    pub(crate) fn relative_width(&self) -> f64 {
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

    pub(crate) fn is_true(&self) -> bool {
        self.bounds.high != 0.0
    }

    pub(crate) fn rational(&self) -> Option<Rational> {
        self.exact.clone().or_else(|| Rational::from_float(self.bounds.low).filter(|_| self.bounds.is_point()))
    }

    pub(crate) fn estimate(&self) -> Estimate {
        let (Interval { low, high }, exact) = (self.bounds, self.rational());
        let middle = if high == f64::INFINITY { low } else { low.midpoint(high) };
        Estimate {
            value: exact.as_ref().and_then(ToPrimitive::to_f64).unwrap_or(middle),
            low,
            high,
            complement: self.complement().map(|Interval { low, high }| (low, high)),
            coverage: Coverage::Certain,
            exact: exact.map(Value::from),
        }
    }

    pub(crate) fn compare(&self, comparison: Comparison, other: &Self) -> Result<bool> {
        let (ours, theirs) = (self.bounds, other.bounds);
        let possible = [
            (Ordering::Less, ours.low < theirs.high),
            (Ordering::Equal, ours.low <= theirs.high && theirs.low <= ours.high),
            (Ordering::Greater, ours.high > theirs.low),
        ];
        let may_be = |truth| possible.iter().any(|&(order, possible)| possible && comparison.accepts(order) == truth);
        if !(may_be(true) && may_be(false)) {
            return Ok(may_be(true));
        }
        if self.offset.is_some() || other.offset.is_some() {
            return Self::from(self.plus(&other.negated()).bounds).compare(comparison, &0.0.into());
        }
        let (ours, theirs) = self.rational().zip(other.rational()).ok_or(Error::Undecided)?;
        Ok(comparison.accepts(ours.cmp(&theirs)))
    }

    /// For an operation that is monotonic in each operand.
    fn corners(&self, other: &Self, operation: fn(f64, f64) -> f64) -> Self {
        let (ours, theirs) = (self.bounds, other.bounds);
        let corners = ours.corners_nearest(theirs, operation);
        let has_infinite_operand = [ours, theirs].iter().any(|bounds| bounds.is_point() && bounds.low.is_infinite());
        // Powers and logarithms may be a few places off.
        if has_infinite_operand && corners.is_point() { corners.low.into() } else { corners.widened_by_ulps(4).into() }
    }

    fn combine(&self, other: &Self, exact: fn(Rational, Rational) -> Rational, rough: fn(f64, f64) -> f64) -> Self {
        self.rational()
            .zip(other.rational())
            .map_or_else(|| self.corners(other, rough), |(ours, theirs)| exact(ours, theirs).into())
    }

    pub(crate) fn plus(&self, other: &Self) -> Self {
        if self.bounds == Interval::ZERO || other.bounds == Interval::ZERO {
            return if self.bounds == Interval::ZERO { other } else { self }.clone();
        }
        let sum = self.combine(other, |ours, theirs| ours + theirs, |ours, theirs| ours + theirs);
        let Some([ours, theirs]) = self.parts_with(other) else { return sum };
        sum.anchored(ours.0 + theirs.0, &ours.1.plus(&theirs.1))
    }

    pub(crate) fn times(&self, other: &Self) -> Self {
        let product = self.combine(other, |ours, theirs| ours * theirs, |ours, theirs| ours * theirs);
        let Some([(anchor, rest), (its_anchor, its_rest)]) = self.parts_with(other) else { return product };
        let term = |factor: Self, rest: &Self| match factor.bounds == Interval::ZERO || rest.bounds == Interval::ZERO {
            true => 0.0.into(),
            false => factor.times(rest),
        };
        let rest = term(anchor.clone().into(), &its_rest).plus(&term(other.bounds.into(), &rest));
        product.anchored(anchor * its_anchor, &rest)
    }

    pub(crate) fn negated(&self) -> Self {
        let offset = self.offset.as_ref().map(|it| Box::new(Offset { anchor: -&it.anchor, rest: -it.rest }));
        Self { bounds: -self.bounds, exact: self.exact.as_ref().map(|exact| -exact), offset }
    }

    pub(crate) fn over(&self, other: &Self) -> Result<Self> {
        let zero = Self::from(0.0);
        if !other.compare(Comparison::Eq, &zero)? {
            return Ok(match other.rational().filter(|_| self.offset.is_some()) {
                Some(divisor) => self.times(&divisor.recip().into()),
                None => self.combine(other, |ours, theirs| ours / theirs, |ours, theirs| ours / theirs),
            });
        }
        if self.compare(Comparison::Eq, &zero)? {
            return Err(Error::Refused("the property divides 0 by 0, which has no value".into()));
        }
        Ok(if self.compare(Comparison::Gt, &zero)? { f64::INFINITY } else { f64::NEG_INFINITY }.into())
    }

    pub(crate) fn least(self, other: Self) -> Self {
        match self.compare(Comparison::Le, &other) {
            Ok(true) => self,
            Ok(false) => other,
            Err(_) => self.merged(&other, Interval::min),
        }
    }

    /// Any number from this one up to the other.
    pub(crate) fn up_to(&self, other: &Self) -> Self {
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

    pub(crate) fn greatest(self, other: Self) -> Self {
        self.negated().least(other.negated()).negated()
    }

    pub(crate) fn call(function: Function, arguments: Vec<Self>) -> Result<Self> {
        let exact: Option<Vec<Value>> = arguments.iter().map(|argument| argument.rational().map(Value::from)).collect();
        if let Some(Ok(value)) = exact.map(|exact| Value::call(function, &exact)) {
            return Ok(value.to_rational().into());
        }
        let first = arguments[0].clone();
        let rounded = |of: &Self, round: fn(f64) -> f64| {
            Some(round(of.bounds.low))
                .filter(|&low| low == round(of.bounds.high))
                .map(Self::from)
                .ok_or(Error::Undecided)
        };
        let is_positive = |number: &Self| number.bounds.low > 0.0;
        match function {
            Function::Min => Ok(arguments.into_iter().fold(first, Self::least)),
            Function::Max => Ok(arguments.into_iter().fold(first, Self::greatest)),
            Function::Abs => Ok(first.negated().greatest(first).greatest(Rational::zero().into())),
            Function::Floor => rounded(&first, f64::floor),
            Function::Ceil => rounded(&first, f64::ceil),
            Function::Round => rounded(&first.plus(&0.5.into()), f64::floor),
            Function::Pow if first.bounds.low >= 0.0 || (first.bounds.high < 0.0 && arguments[1].bounds.is_point()) => {
                Ok(first.corners(&arguments[1], f64::powf))
            }
            Function::Log
                if arguments.iter().all(is_positive) && !arguments[1].compare(Comparison::Eq, &1.0.into())? =>
            {
                Ok(first.corners(&arguments[1], f64::log))
            }
            Function::Pow | Function::Log | Function::Mod | Function::Exp | Function::Ln | Function::Sqrt => {
                Err(Error::Undecided)
            }
        }
    }
}
