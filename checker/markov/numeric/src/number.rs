//! Arithmetic on the results of operators: exact while it can be, and else on bounds rounded outwards.

use std::cmp::Ordering;

use num_traits::{ToPrimitive, Zero};
use surely_engine::Estimate;
use surely_model::{Comparison, Function, Rational, Value};

use crate::bounds::Bounds;
use crate::halt::{Halt, Work};

/// A bool counts as 0 or 1.
#[derive(Clone, Debug)]
pub(crate) struct Number {
    pub bounds: Bounds,
    exact: Option<Rational>,
}

impl From<Bounds> for Number {
    fn from(bounds: Bounds) -> Self {
        Self { bounds, exact: None }
    }
}

impl From<f64> for Number {
    fn from(number: f64) -> Self {
        Bounds::point(number).into()
    }
}

impl From<Rational> for Number {
    fn from(exact: Rational) -> Self {
        let near = exact.to_f64().unwrap_or(f64::NAN);
        let order = Rational::from_float(near).map(|near| near.cmp(&exact));
        let low = if order.is_some_and(Ordering::is_le) { near } else { near.next_down() };
        let high = if order.is_some_and(Ordering::is_ge) { near } else { near.next_up() };
        Self { bounds: Bounds { low, high }, exact: Some(exact) }
    }
}

impl Number {
    pub(crate) fn is_true(&self) -> bool {
        self.bounds.high != 0.0
    }

    pub(crate) fn rational(&self) -> Option<Rational> {
        self.exact.clone().or_else(|| Rational::from_float(self.bounds.low).filter(|_| self.bounds.is_point()))
    }

    pub(crate) fn estimate(&self) -> Estimate {
        let (Bounds { low, high }, exact) = (self.bounds, self.rational());
        let middle = if high == f64::INFINITY { low } else { low.midpoint(high) };
        Estimate {
            value: exact.as_ref().and_then(ToPrimitive::to_f64).unwrap_or(middle),
            low,
            high,
            confidence: None,
            exact,
        }
    }

    pub(crate) fn compare(&self, comparison: Comparison, other: &Self) -> Work<bool> {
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
        let (ours, theirs) = self.rational().zip(other.rational()).ok_or(Halt::Undecided)?;
        Ok(comparison.accepts(ours.cmp(&theirs)))
    }

    /// For an operation that is monotonic in each operand.
    fn corners(&self, other: &Self, operation: fn(f64, f64) -> f64) -> Self {
        let (ours, theirs) = (self.bounds, other.bounds);
        let corners = [ours.low, ours.high].map(|ours| [theirs.low, theirs.high].map(|theirs| operation(ours, theirs)));
        let corners = corners.as_flattened();
        if corners.iter().any(|corner| corner.is_nan()) {
            return Bounds { low: f64::NEG_INFINITY, high: f64::INFINITY }.into();
        }
        let (low, high) =
            corners.iter().fold((corners[0], corners[0]), |(low, high), &corner| (corner.min(low), corner.max(high)));
        let has_infinite_operand = [ours, theirs].iter().any(|bounds| bounds.is_point() && bounds.low.is_infinite());
        if has_infinite_operand && low == high {
            return low.into();
        }
        // Powers and logarithms may be a few places off.
        let outward = |end: f64, step: fn(f64) -> f64| (0..4).fold(end, |end, _| step(end));
        Bounds { low: outward(low, f64::next_down), high: outward(high, f64::next_up) }.into()
    }

    fn combine(&self, other: &Self, exact: fn(Rational, Rational) -> Rational, rough: fn(f64, f64) -> f64) -> Self {
        self.rational()
            .zip(other.rational())
            .map_or_else(|| self.corners(other, rough), |(ours, theirs)| exact(ours, theirs).into())
    }

    pub(crate) fn plus(&self, other: &Self) -> Self {
        self.combine(other, |ours, theirs| ours + theirs, |ours, theirs| ours + theirs)
    }

    pub(crate) fn times(&self, other: &Self) -> Self {
        self.combine(other, |ours, theirs| ours * theirs, |ours, theirs| ours * theirs)
    }

    pub(crate) fn negated(&self) -> Self {
        Self {
            bounds: Bounds { low: 0.0 - self.bounds.high, high: 0.0 - self.bounds.low },
            exact: self.exact.as_ref().map(|exact| -exact),
        }
    }

    pub(crate) fn over(&self, other: &Self) -> Work<Self> {
        let zero = Self::from(0.0);
        if !other.compare(Comparison::Eq, &zero)? {
            return Ok(self.combine(other, |ours, theirs| ours / theirs, |ours, theirs| ours / theirs));
        }
        if self.compare(Comparison::Eq, &zero)? {
            return Err(Halt::Refused("the property divides 0 by 0, which has no value".into()));
        }
        Ok(if self.compare(Comparison::Gt, &zero)? { f64::INFINITY } else { f64::NEG_INFINITY }.into())
    }

    pub(crate) fn least(self, other: Self) -> Self {
        let (ours, theirs) = (self.bounds, other.bounds);
        match self.compare(Comparison::Le, &other) {
            Ok(true) => self,
            Ok(false) => other,
            Err(_) => Bounds { low: ours.low.min(theirs.low), high: ours.high.min(theirs.high) }.into(),
        }
    }

    pub(crate) fn greatest(self, other: Self) -> Self {
        self.negated().least(other.negated()).negated()
    }

    pub(crate) fn call(function: Function, arguments: Vec<Self>) -> Work<Self> {
        let exact: Option<Vec<Value>> = arguments.iter().map(|argument| argument.rational().map(Value::from)).collect();
        if let Some(Ok(value)) = exact.map(|exact| Value::call(function, &exact)) {
            return Ok(value.to_rational().into());
        }
        let first = arguments[0].clone();
        let rounded = |of: &Self, round: fn(f64) -> f64| {
            Some(round(of.bounds.low))
                .filter(|&low| low == round(of.bounds.high))
                .map(Self::from)
                .ok_or(Halt::Undecided)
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
            Function::Pow | Function::Log | Function::Mod => Err(Halt::Undecided),
        }
    }
}
