//! Skips the rest of a long time once the values of all states decay alike.
//!
//! A jump is linear and monotone. So if it has multiplied each value by a factor between `a` and `b`, `n` more jumps
//! multiply it by one between their `n`th powers. In a chain that mixes long before it is absorbed, both tend to the
//! greatest eigenvalue: that is the quasi-steady state. The factors need hold only up to a slack, which each jump adds
//! to the bounds once, so values that have died away do not count.

use surely_numbers::{Interval, ROUNDING, TINY};

use super::poisson::Weights;

/// The factors between two vectors that are not negative.
pub(super) struct Decay {
    pub factors: Interval,
    slack: f64,
}

/// The sum of the later terms, as a function of the value before the last jump.
pub(super) struct Extrapolation {
    factors: Interval,
    slack: f64,
}

impl Decay {
    pub(super) fn between(before: &[f64], after: &[f64], slack: f64) -> Self {
        let (slack, mut low, mut high) = (slack + TINY, f64::INFINITY, 0.0);
        for (&before, &after) in before.iter().zip(after) {
            if after + slack < low * before {
                low = (after + slack) / before;
            }
            if after - slack > high * before {
                high = (after - slack) / before;
            }
        }
        // If the slack makes them cross, each factor between them serves as both.
        let factors = if low > high { Interval::point(1_f64.clamp(high, low)) } else { Interval { low, high } };
        Self { factors, slack }
    }

    /// For the terms from `jumps` on, if the two vectors were one jump apart, with that `jump_error`. Gives none if the
    /// values may still double.
    pub(super) fn extrapolated(&self, weights: &Weights, jumps: usize, jump_error: f64) -> Option<Extrapolation> {
        let (Interval { low, high }, further) = (self.factors, (weights.end().saturating_sub(jumps) + 1) as f64);
        let margin = 1.001 * (jump_error + 4.0 * ROUNDING) * (1.0 + high);
        let (low, high) = ((low - margin).max(0.0), high + margin);
        ((high - 1.0) * further <= 0.5).then(|| {
            let sums = Interval::new(low * weights.discounted(jumps, low), high * weights.discounted(jumps, high));
            let slack = 4.0 * self.slack * further * weights.remaining(jumps).high;
            Extrapolation { factors: sums.widened(weights.error + 512.0 * ROUNDING), slack }
        })
    }
}

impl Extrapolation {
    pub(super) fn of(&self, value: f64) -> Interval {
        let Interval { low, high } = self.factors.scale_nearest(value);
        Interval { low: (low - self.slack).max(0.0), high: high + self.slack }
    }
}
