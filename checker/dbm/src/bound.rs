//! Upper bounds on the difference of two clocks.

/// No sum overflows while the constants stay within this, and each zone that is worked on `is_moderate`.
pub const MAX_CONSTANT: i32 = 1 << 24;

/// Twice the constant, and one more unless it is strict. So a tighter bound is a smaller number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bound(pub(crate) i32);

impl Bound {
    pub const NONE: Self = Self(i32::MAX);
    pub const AT_MOST_ZERO: Self = Self(1);

    pub const fn new(constant: i32, is_strict: bool) -> Self {
        Self(2 * constant + !is_strict as i32)
    }

    pub const fn at_most(constant: i32) -> Self {
        Self::new(constant, false)
    }

    pub const fn below(constant: i32) -> Self {
        Self::new(constant, true)
    }

    pub const fn constant(self) -> i32 {
        self.0 >> 1
    }

    pub const fn is_strict(self) -> bool {
        self.0 & 1 == 0
    }

    pub const fn is_finite(self) -> bool {
        self.0 != i32::MAX
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Self(if other.is_finite() { add(self.0, other.0) } else { i32::MAX })
    }
}

/// Only `bound` may be infinite.
#[inline(always)]
pub(crate) fn add(bound: i32, finite: i32) -> i32 {
    let sum = bound.wrapping_add(finite).wrapping_sub((bound | finite) & 1);
    if bound == i32::MAX { i32::MAX } else { sum }
}

/// `plus - minus` is within the bound, which is finite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Constraint {
    pub plus: u16,
    pub minus: u16,
    pub bound: Bound,
}

impl Constraint {
    pub const fn at_most(clock: u16, constant: i32) -> Self {
        Self { plus: clock, minus: 0, bound: Bound::at_most(constant) }
    }

    pub const fn at_least(clock: u16, constant: i32) -> Self {
        Self { plus: 0, minus: clock, bound: Bound::at_most(-constant) }
    }

    pub const fn negated(self) -> Self {
        Self { plus: self.minus, minus: self.plus, bound: Bound(1 - self.bound.0) }
    }

    pub const fn is_diagonal(self) -> bool {
        self.plus != 0 && self.minus != 0
    }

    /// None if it depends on the clocks.
    pub fn truth(self) -> Option<bool> {
        let admits_zero = self.bound >= Bound::AT_MOST_ZERO;
        let is_settled = self.plus == self.minus || if admits_zero { self.plus == 0 } else { self.minus == 0 };
        is_settled.then_some(admits_zero)
    }

    #[inline]
    pub fn renamed(self, rename: impl Fn(u16) -> u16) -> Self {
        Self { plus: rename(self.plus), minus: rename(self.minus), bound: self.bound }
    }
}
