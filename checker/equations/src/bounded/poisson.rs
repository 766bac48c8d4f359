//! The weights of uniformisation (Fox and Glynn, "Computing Poisson probabilities").
//!
//! They are found from the mode outwards, each from its neighbour, and then divided by their sum, so none underflows. A
//! geometric series bounds the tails that are cut off.

use surely_numbers::{Interval, ROUNDING};

/// Probabilities below this share of the greatest are cut off.
const CUT: f64 = 1e-190;

/// A weight for each number of jumps.
pub(super) struct Weights {
    first: usize,
    /// The weight of each number below `first`.
    early: f64,
    kept: Vec<f64>,
    /// The sum of `kept` from each position on.
    rest: Vec<f64>,
    /// The total of the true weights that are missing here is at most this.
    cut: f64,
    pub error: f64,
}

impl Weights {
    /// The probability of each number of jumps, when `mean` are expected.
    pub(super) fn poisson(mean: f64) -> Self {
        let mode = mean as usize;
        let mut kept = vec![1.0];
        let mut extend = |ratios: &mut dyn Iterator<Item = f64>| {
            let products = ratios.scan(1.0, |weight, ratio| Some(*weight * ratio).inspect(|next| *weight = *next));
            kept.extend(products.take_while(|&weight| weight >= CUT));
            kept.reverse();
            kept.len()
        };
        let first = mode + 1 - extend(&mut (1..=mode).rev().map(|jumps| jumps as f64 / mean));
        extend(&mut (mode + 1..).map(|jumps| mean / jumps as f64));
        kept.reverse();
        let total: f64 = kept.iter().sum();
        kept.iter_mut().for_each(|weight| *weight /= total);
        // Past each end the weights fall faster than a geometric series whose ratio is `mean / (mean + 1)`.
        let cut = 4.0 * CUT * (mean + 2.0);
        let error = (8 * kept.len() + 8) as f64 * ROUNDING;
        Self { first, early: 0.0, rest: sums_from(&kept), kept, cut, error }
    }

    /// The expected time that is spent with each number of jumps made, up to `time`.
    pub(super) fn cumulative(mean: f64, time: f64) -> Self {
        let Self { first, rest, cut, error, .. } = Self::poisson(mean);
        let stay = time / mean;
        let kept: Vec<f64> = rest[1..].iter().map(|more_jumps| more_jumps * stay).collect();
        let cut = cut * (mean + 2.0 + kept.len() as f64) * stay;
        Self { first, early: stay, rest: sums_from(&kept), kept, cut, error: 2.0 * error }
    }

    /// The weights that are kept lie within 30 standard deviations of the mean, in up to four vectors.
    pub(super) fn bytes(mean: f64) -> usize {
        32 * (60.0 * mean.sqrt() + 400.0) as usize
    }

    pub(super) fn end(&self) -> usize {
        self.first + self.kept.len()
    }

    pub(super) fn of(&self, jumps: usize) -> f64 {
        jumps.checked_sub(self.first).map_or(self.early, |at| self.kept.get(at).copied().unwrap_or(0.0))
    }

    /// The weight of `jumps` and more, and of all that is cut off.
    pub(super) fn remaining(&self, jumps: usize) -> Interval {
        let early = self.first.saturating_sub(jumps) as f64 * self.early;
        let sum = early + self.rest[jumps.saturating_sub(self.first).min(self.kept.len())];
        Interval { low: sum, high: sum + self.cut }
    }

    /// The sum of the weights from `jumps` on, each times one more `factor` than the last. It is off by `error` and 256
    /// roundings, if `factor` may be off by two.
    pub(super) fn discounted(&self, jumps: usize, factor: f64) -> f64 {
        let kept = self.kept.iter().skip(jumps.saturating_sub(self.first));
        let late = kept.rev().fold(0.0, |sum, weight| sum * factor + weight);
        // A geometric series by doubling, which never subtracts.
        let (early, mut power, mut series) = (self.first.saturating_sub(jumps), 1.0, 0.0);
        for bit in (0..usize::BITS - early.leading_zeros()).rev() {
            (series, power) = (series * (1.0 + power), power * power);
            if early >> bit & 1 == 1 {
                (series, power) = (series + power, power * factor);
            }
        }
        self.early * series + power * late
    }

    pub(super) fn cut(&self) -> f64 {
        self.cut
    }
}

fn sums_from(weights: &[f64]) -> Vec<f64> {
    let mut sums = vec![0.0; weights.len() + 1];
    for (at, weight) in weights.iter().enumerate().rev() {
        sums[at] = sums[at + 1] + weight;
    }
    sums
}
