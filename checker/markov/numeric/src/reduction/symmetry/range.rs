//! What the form of an expression tells of its values.

/// Whole numbers up to this size, and the sum of two of them, are doubles.
const WHOLE: f64 = (1_u64 << 52) as f64;

/// Holds all values. Its ends are whole numbers or infinite, so no rounding has touched them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Range {
    pub low: f64,
    pub high: f64,
}

impl Range {
    pub(super) const ALL: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };
    pub(super) const NOT_NEGATIVE: Self = Self { low: 0.0, high: f64::INFINITY };

    pub(super) fn between(low: i64, high: i64) -> Self {
        Self::new(low as f64, high as f64)
    }

    fn new(low: f64, high: f64) -> Self {
        let range = Self { low, high };
        if low.abs() <= WHOLE && high.abs() <= WHOLE { range } else { range.sign() }
    }

    /// Forgets all but that it is not negative.
    pub(super) fn sign(self) -> Self {
        if self.low >= 0.0 { Self::NOT_NEGATIVE } else { Self::ALL }
    }

    pub(super) fn magnitude(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    pub(super) fn has_zero(self) -> bool {
        self.low <= 0.0 && self.high >= 0.0
    }

    pub(super) fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub(super) fn negated(self) -> Self {
        Self::new(-self.high, -self.low)
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self::new(self.low + other.low, self.high + other.high)
    }

    pub(super) fn times(self, other: Self) -> Self {
        let most = self.magnitude() * other.magnitude();
        match self.low >= 0.0 && other.low >= 0.0 {
            true => Self::new(self.low * other.low, most),
            false => Self::new(-most, most),
        }
    }
}
