//! Two doubles with a true value between them.

use std::ops::{Add, Mul};

use surely_model::Optimum;

/// The most that one operation on doubles is off, relative to its result.
pub(crate) const ROUNDING: f64 = f64::EPSILON / 2.0;
/// Smaller values are only known to lie between 0 and this, which keeps every product clear of underflow.
pub(crate) const TINY: f64 = 1e-200;
/// Whatever overflows is greater than this, even after its rounding is allowed for.
pub(crate) const LARGEST: f64 = 1.7e308;
/// The least probability of a transition for which `TINY` does that.
pub(crate) const LEAST_PROBABILITY: f64 = 1e-100;

/// Solvers find the values 0 and infinity, and the probability 1, on the graph and give them as points. So bounds that
/// are not a point stand for a value strictly between those.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(16))]
pub(crate) struct Bounds {
    pub low: f64,
    pub high: f64,
}

impl Bounds {
    pub(crate) const ZERO: Self = Self::point(0.0);
    pub(crate) const ONE: Self = Self::point(1.0);
    pub(crate) const INFINITE: Self = Self::point(f64::INFINITY);

    pub(crate) const fn point(at: f64) -> Self {
        Self { low: at, high: at }
    }

    pub(crate) fn is_point(self) -> bool {
        self.low == self.high
    }

    pub(crate) fn is_infinite(self) -> bool {
        self.low == f64::INFINITY
    }

    /// The width relative to the larger end.
    pub(crate) fn spread(self) -> f64 {
        let size = self.high.abs().max(self.low.abs());
        match size {
            _ if self.is_point() || size < TINY * 1e20 => 0.0,
            f64::INFINITY => 1.0,
            _ => (self.high - self.low) / size,
        }
    }

    /// Allows for a relative error in a value that is not negative.
    #[inline]
    pub(crate) fn widened(self, error: f64) -> Self {
        let (low, high) = (self.low * (1.0 - error), self.high * (1.0 + error));
        Self { low: if low < TINY { 0.0 } else { low }, high: if high < TINY && high > 0.0 { TINY } else { high } }
    }

    /// Both contain the same value.
    pub(crate) fn meet(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    /// One minus a probability.
    pub(crate) fn complement(self) -> Self {
        let from = |end: f64, outward: fn(f64) -> f64| match end {
            0.0 | 0.5.. => 1.0 - end,
            _ => outward(1.0 - end).min(1.0),
        };
        Self { low: from(self.high, f64::next_down), high: from(self.low, f64::next_up) }
    }

    /// For the last operation on a value that is known to be finite: an overflow must not pass for infinity.
    #[inline]
    pub(crate) fn finite(self) -> Self {
        Self { low: if self.is_infinite() { LARGEST } else { self.low }, ..self }
    }

    #[inline]
    pub(crate) fn capped(self, cap: f64) -> Self {
        Self { high: if self.high > cap { cap } else { self.high }, ..self }
    }

    #[inline]
    pub(crate) fn best(self, other: Self, optimum: Optimum) -> Self {
        // Unlike `f64::max`, these comparisons are one instruction.
        let pick = |ours: f64, theirs: f64| match optimum {
            Optimum::Max => {
                if theirs > ours {
                    theirs
                } else {
                    ours
                }
            }
            Optimum::Min => {
                if theirs < ours {
                    theirs
                } else {
                    ours
                }
            }
        };
        Self { low: pick(self.low, other.low), high: pick(self.high, other.high) }
    }

    /// What `best` never prefers.
    pub(crate) fn worst(optimum: Optimum) -> Self {
        if optimum == Optimum::Max { Self::ZERO } else { Self::INFINITE }
    }
}

/// Rounds to nearest: the caller counts the operations and widens the result.
impl Add for Bounds {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self { low: self.low + other.low, high: self.high + other.high }
    }
}

impl Mul<f64> for Bounds {
    type Output = Self;

    #[inline]
    fn mul(self, factor: f64) -> Self {
        Self { low: self.low * factor, high: self.high * factor }
    }
}
