//! The values after a stretch of `m` expected jumps, from some multiple of `√m` products.
//!
//! Let `P` be the matrix of a jump, and `c(k, t)` the chance that a walk is at `k` after a Poisson number of fair steps
//! with the mean `t`. The values at the time `t` are `exp(t(P - 1)) w(0) = Σ c(k, t) w(|k|)`, where Chebyshev's recurrence
//! gives `P w(k) = (w(k + 1) + w(k - 1)) / 2`. That subtracts, and `w` grows if `P` is far from symmetric. So the error is
//! bounded afterwards, from the norms that were seen.
//!
//! Let the computed `w` miss the recurrence by `e(k)`, and let `u` be the sum over `|k| < K`. Since `c` changes at the
//! rate `(c(k + 1) + c(k - 1)) / 2 - c(k)`, all inner terms cancel in
//!
//! ```text
//! u' - (P - 1) u = c(K) w(K - 1) - c(K - 1) w(K) + Σ c(k) e(|k|).
//! ```
//!
//! The chain only averages, so the error of `u` in the maximum norm is at most the integral of the norm of that. The
//! integral of `c(k)` is the time that the walk spends at `k`. It also weighs `w(k)` in what accumulates.

use multiversion::multiversion;
use surely_numbers::{ROUNDING, TINY};

use super::walk::Walk;
use crate::bounded::backwards::Task;
use crate::bounded::poisson::Weights;
use crate::bounded::sliced::Sliced;
use crate::bounded::uniformisation::flushed;
use crate::outcome::Limit;

/// Up to this growth of the norm, what `Walk` neglects is far below the rounding.
const MOST_GROWTH: f64 = 1e40;
/// A stretch is too long if growth multiplies the rounding by more.
const MOST_AMPLIFICATION: f64 = 64.0;
/// The share of the rounding that the cut may add. It is noise in the next stretch, which growth feeds on.
const CUT_BESIDE_ROUNDING: f64 = 0.25;
/// The chance of the jumps that `by_jumps` leaves out.
const UNLIKELY: f64 = 1e-22;

/// The errors are from the chain whose matrix has just the doubles at hand.
pub(super) struct Crossed {
    /// None is negative.
    pub values: Vec<f64>,
    /// The integrals of the wanted values, with one expected jump as the unit of time.
    pub integrals: Vec<f64>,
    /// The most that a value is off, or an integral divided by the length of the stretch.
    pub error: f64,
    /// What they may be off besides, as a share of themselves.
    pub relative_error: f64,
    /// By how much growth has multiplied the rounding.
    pub amplification: f64,
}

/// Two weighted sums over a sequence of vectors, each of which comes from the two before it.
pub(super) struct Stretch<'a> {
    task: &'a Task<'a>,
    mean: f64,
    /// Of the first vector, between 1e-100 and 1e100.
    norm: f64,
    now: Vec<f64>,
    before: Vec<f64>,
    sums: Vec<f64>,
    integrals: Vec<f64>,
    sweeps: &'a mut usize,
}

impl<'a> Stretch<'a> {
    /// It adds to the `sweeps`.
    pub(super) fn new(task: &'a Task<'a>, values: &[f64], norm: f64, mean: f64, sweeps: &'a mut usize) -> Self {
        let (zeros, integrals) = (vec![0.0; values.len()], vec![0.0; task.wanted.len()]);
        Self { task, mean, norm, now: values.to_vec(), before: zeros.clone(), sums: zeros, integrals, sweeps }
    }

    /// By plain uniformisation, whose rounding is relative.
    pub(super) fn by_jumps(mut self) -> Result<Crossed, Limit> {
        let (weights, mut jumps) = (Weights::poisson(self.mean), 0);
        while weights.remaining(jumps).high > UNLIKELY {
            self.advance(weights.of(jumps), weights.remaining(jumps + 1).low, |product, _| product)?;
            jumps += 1;
        }
        let error = 2.0 * UNLIKELY * self.norm + jumps as f64 * TINY;
        let relative_error = 1.001 * (jumps as f64 * self.rounding() + 2.0 * weights.error);
        Ok(self.crossed(error, relative_error, 1.0))
    }

    /// Gives none if the terms grow too much.
    pub(super) fn by_polynomials(mut self) -> Result<Option<Crossed>, Limit> {
        let (walk, rounding) = (Walk::new(self.mean), self.rounding());
        // The norms, weighted by the times and by the chances.
        let (mut over_time, mut at_end, mut norm) = (0.0, 0.0, self.norm);
        for (degree, (&chance, &time)) in walk.chances.iter().zip(&walk.times).enumerate() {
            let factor = if degree == 0 { 1.0 } else { 2.0 };
            let next = self.advance(chance, time, |product, before| factor * product - before)?;
            let both = next.max(std::mem::replace(&mut norm, next));
            (over_time, at_end) = (over_time + time * both, at_end + chance * both);
            let amplification = over_time / (self.mean * self.norm);
            if amplification > MOST_AMPLIFICATION || norm > MOST_GROWTH * self.norm {
                break;
            }
            // Of the two terms at the cut, the outer has the smaller time.
            let cut = 2.0 * time * both;
            if cut <= CUT_BESIDE_ROUNDING * rounding * self.mean * self.norm {
                let error = 1.001 * (rounding * over_time + cut + walk.error * (at_end + over_time / self.mean));
                return Ok(Some(self.crossed(error, 0.0, amplification)));
            }
        }
        Ok(None)
    }

    /// How far one step misses the recurrence, relative to the norms before and after it.
    fn rounding(&self) -> f64 {
        (self.task.uniform.moves.longest_row + 4) as f64 * ROUNDING
    }

    /// Adds the present vector to the sums, and gives the norm of the next: the `update` of its product and of the last.
    fn advance(&mut self, chance: f64, time: f64, update: impl Fn(f64, f64) -> f64 + Sync) -> Result<f64, Limit> {
        let (Task { uniform, chain, team, wanted, span }, now) = (self.task, &self.now[..]);
        uniform.problem.count_sweep(chain.entries() + now.len())?;
        *self.sweeps += 1;
        if span.is_some() {
            self.integrals.iter_mut().zip(wanted).for_each(|(sum, &place)| *sum += time * now[place]);
        }
        let mut norms = vec![0.0; now.len().div_ceil(Sliced::WINDOW)];
        let parts = self.before.chunks_mut(Sliced::WINDOW).zip(self.sums.chunks_mut(Sliced::WINDOW)).zip(&mut norms);
        team.for_each(parts.enumerate(), |(window, ((part, sums), norm))| {
            chain.multiply(window, now, part, |product, before| flushed(update(product, before)));
            add_scaled(sums, chance, &now[window * Sliced::WINDOW..]);
            *norm = norm_of(part);
        });
        std::mem::swap(&mut self.now, &mut self.before);
        Ok(norms.into_iter().fold(0.0, f64::max))
    }

    fn crossed(mut self, error: f64, relative_error: f64, amplification: f64) -> Crossed {
        self.sums.iter_mut().chain(&mut self.integrals).for_each(|sum| *sum = flushed(sum.max(0.0)));
        Crossed { values: self.sums, integrals: self.integrals, error, relative_error, amplification }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn add_scaled(sums: &mut [f64], factor: f64, terms: &[f64]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
}

/// Doubles that are not negative are ordered like their bits, and those can be compared in any order.
#[multiversion(targets("x86_64+avx2"))]
fn norm_of(values: &[f64]) -> f64 {
    f64::from_bits(values.iter().fold(0, |norm: i64, value| norm.max(value.abs().to_bits() as i64)) as u64)
}
