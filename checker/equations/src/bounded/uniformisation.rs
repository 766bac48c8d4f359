//! Uniformisation (Jensen, "Markoff chains as an aid in the study of Markoff processes").
//!
//! Loops are added to a chain in continuous time until all states are left at one rate. The number of jumps in a
//! stretch of time is then Poisson distributed, and the value is the Poisson-weighted sum of those after each number of
//! jumps. A partial sum gives bounds, since the weight that is left and the range of the later terms are known.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use surely_numbers::{Interval, ROUNDING, TINY};

use super::poisson::Weights;
use crate::matrix::Matrix;
use crate::outcome::Limit;
use crate::problem::Problem;

/// The uniform rate exceeds each state's by this factor, so that the chance of staying is not all rounding.
pub(super) const SLACK: f64 = 1.02;
pub(super) const MAX_JUMPS: f64 = 1e11;
/// How often the bounds are looked at, in jumps.
pub(super) const LOOK_EVERY: usize = 16;

/// Drops what would soon underflow. The caller allows `TINY` for each product.
#[inline(always)]
pub(super) fn flushed(value: f64) -> f64 {
    if value.abs() < TINY { 0.0 } else { value }
}

/// A rate that was divided by its state's sum and multiplied again comes back in several neighbouring doubles. This picks
/// one for all, so that the sliced matrix can share it.
struct Unifier {
    /// The bits of recent weights, by a hash of their leading ones.
    recent: Vec<u64>,
}

impl Unifier {
    /// How far a weight may move, in units of its last place.
    const REACH: u64 = 2;
    const ERROR: f64 = (2 * Self::REACH) as f64 * ROUNDING;

    fn new(weights: usize) -> Self {
        Self { recent: vec![0; (8 * weights).next_power_of_two().min(1 << 14)] }
    }

    #[inline]
    fn unified(&mut self, weight: f64) -> f64 {
        let bits = weight.to_bits();
        let slot = (FxBuildHasher.hash_one((bits + 128) >> 8) as usize) & (self.recent.len() - 1);
        if self.recent[slot].abs_diff(bits) > Self::REACH {
            self.recent[slot] = bits;
        }
        f64::from_bits(self.recent[slot])
    }
}

/// A chain in continuous time, as one whose steps come at one rate.
pub(super) struct Uniformised<'a> {
    pub problem: &'a Problem<'a>,
    /// For each state, the chance of staying.
    pub stays: Vec<f64>,
    /// The chances of going elsewhere.
    pub moves: Matrix,
    /// The expected number of jumps.
    pub mean: f64,
    /// The time, if rewards accumulate over it.
    pub span: Option<f64>,
}

impl<'a> Uniformised<'a> {
    /// `rates` are those of leaving each state, and `mean` jumps are expected.
    pub(super) fn new(problem: &'a Problem<'a>, time: f64, rates: Vec<f64>, mean: f64) -> Result<Self, Limit> {
        if mean > MAX_JUMPS {
            return Err(Limit::Jumps { mean, most: MAX_JUMPS });
        }
        if Weights::bytes(mean) > problem.environment.bytes {
            return Err(Limit::Memory);
        }
        let (stay, mut moves) = ((time / mean).min(f64::MAX), Matrix::new(false));
        moves.targets.reserve_exact(problem.matrix.targets.len());
        moves.weights.reserve_exact(problem.matrix.targets.len());
        let mut unifier = Unifier::new(problem.matrix.targets.len());
        for (state, exit_rate) in problem.exit_rates.iter().enumerate() {
            let leaving = problem
                .matrix
                .entries(state)
                .filter(|(target, _)| *target != state && problem.terminals[state].is_none());
            leaving.for_each(|(target, weight)| moves.push(target as u32, unifier.unified(weight * exit_rate * stay)));
            moves.end_row();
        }
        let stays = rates.into_iter().map(|rate| 1.0 - rate * stay).collect();
        Ok(Self { problem, stays, moves, mean, span: (!problem.rewards.is_empty()).then_some(time) })
    }

    /// A jump puts a state's value off by at most this share of its old size, plus this share of the mean size of its
    /// successors' values. The first is due to the chance of staying.
    pub(super) fn jump_error(&self) -> f64 {
        self.problem.matrix.error + self.problem.matrix.product_error() + Unifier::ERROR
    }

    /// The same as a share of the new value, with its term in a sum. The chance of staying sets it.
    pub(super) fn relative_jump_error(&self) -> f64 {
        self.problem.matrix.row_error() / (1.0 - 1.0 / SLACK) + 2.0 * ROUNDING
    }

    /// The distance of a probability from 0 or 1, unless it is so near 1 that its complement must be solved anyway.
    pub(super) fn nearer_end(&self, value: f64) -> f64 {
        Some(self.problem.cap - value).filter(|&rest| rest > 1e-4).map_or(value, |rest| rest.min(value))
    }

    /// For the last `mean` of the jumps. If the terms accumulate, `span` is their weight over all jumps.
    pub(super) fn series(&self, mean: f64, span: Option<f64>) -> Series<'_> {
        let cumulative = |span| Weights::cumulative(mean, span * (mean / self.mean));
        Series { uniform: self, mean, weights: span.map_or_else(|| Weights::poisson(mean), cumulative) }
    }

    pub(super) fn report(&self, jumps: f64) {
        self.problem.environment.report(format!("{jumps:.0} jumps"), Some((jumps / self.mean).min(1.0)));
    }
}

/// The weighted sum of the values after each number of jumps.
pub(super) struct Series<'a> {
    uniform: &'a Uniformised<'a>,
    pub mean: f64,
    pub weights: Weights,
}

impl Series<'_> {
    /// The sum of the terms from `jumps` on, if their values lie within `range`.
    pub(super) fn rest(&self, jumps: usize, range: Interval) -> Interval {
        range.scale_nearest(self.weights.remaining(jumps).low)
    }

    /// Completes a `sum` over the first `jumps` by the `rest`. No value has exceeded `greatest`.
    pub(super) fn completed(&self, sum: Interval, jumps: usize, rest: Interval, greatest: f64) -> Interval {
        let (problem, terms) = (self.uniform.problem, (jumps + 1) as f64);
        let unseen = 2.0 * self.weights.cut() * greatest + TINY * terms * self.weights.remaining(0).high;
        let of_jump = self.uniform.relative_jump_error();
        let (whole, error) = (sum.add_nearest(rest), (terms * of_jump + self.weights.error).exp_m1() * 1.001);
        // The values that are 0 come from the graph, and an underflow must not pass for one.
        Interval { low: (whole.low - unseen).max(0.0), high: (whole.high + unseen).max(TINY) }
            .widened(error)
            .capped(problem.cap)
    }

    /// Whether the width of the `rest` cannot matter beside the `sum` over the first `jumps`.
    pub(super) fn is_settled(&self, sum: f64, jumps: usize, rest: Interval) -> bool {
        // Past the mean the weights fall so fast that further digits cost next to nothing.
        let least = sum + rest.low;
        let size = if jumps as f64 > self.mean { self.uniform.nearer_end(least) } else { least };
        rest.width() <= self.uniform.problem.epsilon * size / 4.0
    }
}
