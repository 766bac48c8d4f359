//! The values of the interpreter. An exact one has a slope, so that it also tells what holds just after a moment.

use std::cmp::Ordering;

use surely_model::{Rational, Value};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Number {
    Exact {
        at: Value,
        slope: Value,
    },
    /// PRISM's reals.
    Double(f64),
}

impl From<Value> for Number {
    fn from(at: Value) -> Self {
        Self::Exact { at, slope: Value::Int(0) }
    }
}

impl Number {
    pub(super) fn int(number: i64) -> Self {
        Value::Int(number).into()
    }

    /// Its value, if it is exact and does not move.
    pub(super) fn fixed(&self) -> Option<&Value> {
        match self {
            Self::Exact { at, slope: Value::Int(0) } => Some(at),
            _ => None,
        }
    }

    /// None if it moves or is not finite.
    pub(super) fn to_exact(&self) -> Option<Value> {
        match self {
            Self::Exact { .. } => self.fixed().cloned(),
            Self::Double(number) => Rational::from_float(*number).map(Value::from),
        }
    }

    pub(super) fn to_f64(&self) -> f64 {
        match self {
            Self::Exact { at, .. } => at.to_f64(),
            Self::Double(number) => *number,
        }
    }

    pub(super) fn plus(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Exact { at, slope }, Self::Exact { at: other_at, slope: other_slope }) => {
                Self::Exact { at: at.plus(other_at), slope: slope.plus(other_slope) }
            }
            _ => Self::Double(self.to_f64() + other.to_f64()),
        }
    }

    /// None if both move.
    pub(super) fn times(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Double(_), _) | (_, Self::Double(_)) => Some(Self::Double(self.to_f64() * other.to_f64())),
            (Self::Exact { at, slope }, factor) | (factor, Self::Exact { at, slope })
                if let Some(factor) = factor.fixed() =>
            {
                Some(Self::Exact { at: at.times(factor), slope: slope.times(factor) })
            }
            _ => None,
        }
    }

    pub(super) fn negated(&self) -> Self {
        match self {
            Self::Exact { at, slope } => Self::Exact { at: at.negated(), slope: slope.negated() },
            Self::Double(number) => Self::Double(-number),
        }
    }

    /// The order just after this moment, and how much later the two meet, if they do. A NaN has no order.
    pub(super) fn order(&self, other: &Self) -> (Option<Ordering>, Option<Value>) {
        match (self, other) {
            (Self::Exact { at, slope }, Self::Exact { at: other_at, slope: other_slope }) => {
                let (now, trend) = (at.compare(other_at), slope.compare(other_slope));
                let approach = now.is_ne() && now == trend.reverse();
                let meeting = approach.then(|| other_at.minus(at).over(&slope.minus(other_slope)).ok()).flatten();
                (Some(now.then(trend)), meeting)
            }
            _ => (self.to_f64().partial_cmp(&other.to_f64()), None),
        }
    }
}
