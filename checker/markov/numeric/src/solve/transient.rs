//! A ctmc over a stretch of time, by uniformisation.

use surely_engine::{Progress, Stop};
use surely_model::Optimum;

use super::Task;
use super::packed::{Packed, WINDOW, flushed};
use super::poisson::Weights;
use crate::bounds::{Bounds, ROUNDING, TINY};
use crate::graph::Predecessors;
use crate::halt::{Halt, Work};
use crate::matrix::Matrix;

/// The uniform rate exceeds each state's by this factor, so that the chance of staying is not all rounding.
const SLACK: f64 = 1.02;
const MAX_JUMPS: f64 = 1e11;
/// Fewer do not repay packing the matrix.
const JUMPS_TO_PACK: f64 = 32.0;
/// How often the bounds are looked at, in jumps.
pub(super) const LOOK_EVERY: usize = 16;

/// The ctmc as a dtmc whose steps come at one rate.
pub(super) struct Uniform<'a> {
    pub task: &'a Task<'a>,
    /// For each state, the chance of staying.
    pub stays: Vec<f64>,
    /// The chances of going elsewhere.
    pub moves: Matrix,
    /// The expected number of jumps.
    pub mean: f64,
    pub weights: Weights,
    /// The relative error that one jump adds.
    error: f64,
}

impl Task<'_> {
    pub(super) fn transient(&self, time: f64, values: &mut Vec<Bounds>, wanted: usize) -> Work<()> {
        if time == 0.0 {
            return Ok(());
        }
        let accumulates = !self.rewards.is_empty();
        if accumulates {
            let rate = |(reward, rate): (&f64, &f64)| Bounds::point(reward * rate).widened(self.matrix.row_error());
            *values = self.rewards.iter().zip(self.exit_rates).map(rate).collect();
        }
        let uniform = Uniform::new(self, time, accumulates)?;
        if wanted == 1
            && let Some(value) = uniform.forwards(values)?
        {
            values[0] = value;
            return Ok(());
        }
        // Each state that can be reached has some weight, so a value is 0 or 1 just if all of those are.
        let predecessors = Predecessors::new(&uniform.moves);
        let reaches_other_than = |point| {
            let mut set: Vec<bool> = values.iter().map(|value| *value != point).collect();
            predecessors.attract(&mut set, |_, _| true);
            set
        };
        let (positive, uncertain) = (reaches_other_than(Bounds::ZERO), reaches_other_than(Bounds::point(self.cap)));
        let point = |state: usize| {
            if positive[state] { (!uncertain[state]).then_some(Bounds::ONE) } else { Some(Bounds::ZERO) }
        };
        let points: Vec<_> = (0..wanted).map(point).collect();
        drop(predecessors);
        let solved = uniform.backwards(values.clone(), &points)?;
        values[..wanted].copy_from_slice(&solved);
        Ok(())
    }
}

impl<'a> Uniform<'a> {
    fn new(task: &'a Task<'a>, time: f64, accumulates: bool) -> Work<Self> {
        let leaving = |state: usize| match task.pins[state] {
            Some(_) => 0.0,
            None => task.matrix.entries(state).filter(|(target, _)| *target != state).map(|(_, weight)| weight).sum(),
        };
        let rates: Vec<f64> = task.exit_rates.iter().enumerate().map(|(state, rate)| rate * leaving(state)).collect();
        let mean = (SLACK * time * rates.iter().copied().fold(0.0, f64::max)).max(1e-3);
        if mean > MAX_JUMPS {
            return Err(Halt::Refused(format!(
                "the time bound spans {mean:.1e} jumps at the fastest rate, past the limit of {MAX_JUMPS:e}"
            )));
        }
        if Weights::bytes(mean) > task.means.bytes {
            return Err(Stop::Memory.into());
        }
        let (stay, mut moves) = (time / mean, Matrix::new(false));
        moves.targets.reserve_exact(task.matrix.targets.len());
        moves.weights.reserve_exact(task.matrix.targets.len());
        for (state, exit_rate) in task.exit_rates.iter().enumerate() {
            let leaving =
                task.matrix.entries(state).filter(|(target, _)| *target != state && task.pins[state].is_none());
            leaving.for_each(|(target, weight)| moves.push(target as u32, weight * exit_rate * stay));
            moves.end_row();
        }
        Ok(Self {
            task,
            stays: rates.into_iter().map(|rate| 1.0 - rate * stay).collect(),
            moves,
            mean,
            weights: if accumulates { Weights::cumulative(mean, time) } else { Weights::poisson(mean) },
            error: task.matrix.row_error() / (1.0 - 1.0 / SLACK),
        })
    }

    /// Completes a weighted `sum` over the first `jumps`, when all later terms lie within `range`.
    pub(super) fn completed(&self, sum: Bounds, jumps: usize, range: Bounds, greatest: f64) -> Bounds {
        let rest = self.weights.remaining(jumps);
        let unseen = self.weights.cut() * greatest + TINY * jumps as f64 * self.weights.remaining(0).high;
        let error = ((jumps + 1) as f64 * (self.error + 2.0 * ROUNDING) + self.weights.error).exp_m1() * 1.001;
        let whole = sum + Bounds { low: rest.low * range.low, high: rest.high * range.high };
        Bounds { low: (whole.low - unseen).max(0.0), high: whole.high + unseen }.widened(error).capped(self.task.cap)
    }

    /// Whether the terms that are left, which span `range`, cannot matter to `bounds`.
    pub(super) fn is_settled(&self, bounds: Bounds, jumps: usize, range: Bounds) -> bool {
        self.weights.remaining(jumps).low * (range.high - range.low) <= self.task.epsilon * bounds.low / 4.0
    }

    pub(super) fn report(&self, jumps: usize) {
        let (message, fraction) = (format!("{jumps} jumps"), Some(jumps as f64 / self.weights.end() as f64));
        self.task.budget.report(Progress { message, fraction, bounds: None });
    }

    /// The values of the first states, some of which are known `points`. A jump averages the values, so none to come
    /// lies outside the range of those at hand. That also ends the work once the chain has mixed.
    fn backwards(&self, mut values: Vec<Bounds>, points: &[Option<Bounds>]) -> Work<Vec<Bounds>> {
        let (count, greatest) = (values.len(), range(&values).high);
        let packed = (self.mean > JUMPS_TO_PACK).then(|| Packed::new(&self.moves, &self.stays)).flatten();
        values.resize(count.next_multiple_of(WINDOW), Bounds::ZERO);
        let (mut sums, mut next) = (vec![Bounds::ZERO; points.len()], values.clone());
        let mut jumps = 0;
        loop {
            if jumps % LOOK_EVERY == 0 {
                self.report(jumps);
                let range = range(&values[..count]);
                let bounds = sums.iter().map(|sum| self.completed(*sum, jumps, range, greatest));
                let mut open = bounds.clone().zip(points).filter(|(_, point)| point.is_none());
                if open.all(|(bounds, _)| self.is_settled(bounds, jumps, range)) {
                    return Ok(bounds.zip(points).map(|(bounds, point)| point.unwrap_or(bounds)).collect());
                }
            }
            self.task.count_sweep()?;
            let weight = self.weights.of(jumps);
            sums.iter_mut().zip(&values).for_each(|(sum, value)| *sum = *sum + *value * weight);
            self.task.means.in_parts(next.as_chunks_mut().0, self.moves.targets.len(), |first, windows| {
                for (window, next) in (first..).zip(windows) {
                    match &packed {
                        Some(packed) => packed.multiply(window, &values, next),
                        None => (window * WINDOW..count).zip(next).for_each(|(state, next)| {
                            *next = flushed(self.moves.product(state, values[state] * self.stays[state], &values));
                        }),
                    }
                }
            });
            std::mem::swap(&mut values, &mut next);
            jumps += 1;
        }
    }
}

pub(super) fn range(values: &[Bounds]) -> Bounds {
    let wider = |range: Bounds, value: &Bounds| Bounds {
        low: range.best(*value, Optimum::Min).low,
        high: range.best(*value, Optimum::Max).high,
    };
    values.iter().fold(Bounds { low: f64::INFINITY, high: 0.0 }, wider)
}
