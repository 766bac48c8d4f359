//! A ctmc over a stretch of time, by uniformisation, or by squaring where that is quicker.

use surely_engine::{Progress, Stop};
use surely_model::Optimum;

use super::Task;
use super::packed::{Packed, WINDOW, flushed};
use super::poisson::Weights;
use super::squaring::{Horizon, Squaring};
use crate::bounds::{Bounds, ROUNDING, TINY};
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
        if !self.rewards.is_empty() {
            let rate = |(reward, rate): (&f64, &f64)| Bounds::point(reward * rate).widened(self.matrix.row_error());
            *values = self.rewards.iter().zip(self.exit_rates).map(rate).collect();
            Self::refuse_overflow(range(values).high * time.max(1.0))?;
        }
        let rates: Vec<f64> = (0..values.len()).map(|state| self.leaving_rate(state)).collect();
        let mean = (SLACK * time * rates.iter().copied().fold(0.0, f64::max)).max(1e-3);
        let squaring = Squaring::new(self, Horizon::Time(time), mean, values);
        let sweeps = squaring.as_ref().map_or(mean, Squaring::cost_in_sweeps);
        let patience = squaring.as_ref().map_or(usize::MAX, |squaring| squaring.patience() as usize);
        let affordable = patience.saturating_mul(self.matrix.targets.len()).min(self.means.bytes);
        if squaring.is_none() || mean <= MAX_JUMPS && Weights::bytes(mean) <= affordable {
            let uniform = Uniform::new(self, time, rates, mean)?;
            if wanted == 1
                && let Some(value) = uniform.forwards(values, sweeps)?
            {
                values[0] = value;
                return Ok(());
            }
            if uniform.backwards(values, wanted, patience)? {
                return Ok(());
            }
        }
        squaring.map_or(Ok(()), |squaring| squaring.solve(values, wanted))
    }

    /// The rate at which a path goes on to another state.
    pub(super) fn leaving_rate(&self, state: usize) -> f64 {
        let moves = self.matrix.entries(state).filter(|(target, _)| *target != state && self.pins[state].is_none());
        self.exit_rates[state] * moves.fold(0.0, |sum, (_, weight)| sum + weight)
    }
}

impl<'a> Uniform<'a> {
    /// `rates` are those of leaving each state, and `mean` jumps are expected.
    fn new(task: &'a Task<'a>, time: f64, rates: Vec<f64>, mean: f64) -> Work<Self> {
        if mean > MAX_JUMPS {
            return Err(Halt::Refused(format!(
                "the time bound spans {mean:.1e} jumps at the fastest rate, past the limit of {MAX_JUMPS:e} for so many \
                 states, or of 1e38 for a few thousand"
            )));
        }
        if Weights::bytes(mean) > task.means.bytes {
            return Err(Stop::Memory.into());
        }
        let (stay, mut moves) = ((time / mean).min(f64::MAX), Matrix::new(false));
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
            weights: if task.rewards.is_empty() { Weights::poisson(mean) } else { Weights::cumulative(mean, time) },
            error: task.matrix.row_error() / (1.0 - 1.0 / SLACK),
        })
    }

    /// Completes a weighted `sum` over the first `jumps`, when all later terms lie within `range`.
    pub(super) fn completed(&self, sum: Bounds, jumps: usize, range: Bounds, greatest: f64) -> Bounds {
        let rest = self.weights.remaining(jumps);
        let unseen = self.weights.cut() * greatest + TINY * jumps as f64 * self.weights.remaining(0).high;
        let error = ((jumps + 1) as f64 * (self.error + 2.0 * ROUNDING) + self.weights.error).exp_m1() * 1.001;
        let whole = sum + Bounds { low: rest.low * range.low, high: rest.high * range.high };
        // The values that are 0 come from the graph, and an underflow must not pass for one.
        Bounds { low: (whole.low - unseen).max(0.0), high: (whole.high + unseen).max(TINY) }
            .widened(error)
            .capped(self.task.cap)
    }

    /// Whether the terms that are left, which span `range`, cannot matter to `bounds`.
    pub(super) fn is_settled(&self, bounds: Bounds, jumps: usize, range: Bounds) -> bool {
        // Past the mean the weights fall so fast that further digits cost next to nothing.
        let size = if jumps as f64 > self.mean { self.nearer_end(bounds.low) } else { bounds.low };
        self.weights.remaining(jumps).low * (range.high - range.low) <= self.task.epsilon * size / 4.0
    }

    /// The distance of a probability from 0 or 1, unless it is so near 1 that its complement must be solved anyway.
    pub(super) fn nearer_end(&self, value: f64) -> f64 {
        Some(self.task.cap - value).filter(|&rest| rest > 1e-4).map_or(value, |rest| rest.min(value))
    }

    pub(super) fn report(&self, jumps: usize) {
        let (message, fraction) = (format!("{jumps} jumps"), Some(jumps as f64 / self.weights.end() as f64));
        self.task.budget.report(Progress { message, fraction, bounds: None });
    }

    /// Sets the first `wanted` of the `results`, and tells so, unless that takes more than `patience` jumps. A jump
    /// averages the values, so none to come lies outside the range of those at hand. That ends the work once the chain
    /// has mixed, and gives bounds if it is stopped.
    fn backwards(&self, results: &mut [Bounds], wanted: usize, patience: usize) -> Work<bool> {
        // Each state that can be reached has some weight, so a value is 0 or 1 just if all of those are.
        let (points, mut values) = (self.task.lasting_points(results)[..wanted].to_vec(), results.to_vec());
        let (count, greatest) = (values.len(), range(&values).high);
        let packed = (self.mean > JUMPS_TO_PACK).then(|| Packed::new(&self.moves, &self.stays)).flatten();
        values.resize(count.next_multiple_of(WINDOW), Bounds::ZERO);
        let (mut sums, mut next) = (vec![Bounds::ZERO; points.len()], values.clone());
        let mut jumps = 0;
        loop {
            let is_stopped = self.task.count_sweep().is_err();
            if jumps % LOOK_EVERY == 0 || is_stopped {
                self.report(jumps);
                let range = range(&values[..count]);
                let bounds = sums.iter().map(|sum| self.completed(*sum, jumps, range, greatest));
                let mut open = bounds.clone().zip(&points).filter(|(_, point)| point.is_none());
                if is_stopped || open.all(|(bounds, _)| self.is_settled(bounds, jumps, range)) {
                    let solved = bounds.zip(&points).map(|(bounds, point)| point.unwrap_or(bounds));
                    results.iter_mut().zip(solved).for_each(|(result, solved)| *result = solved);
                    return Ok(true);
                }
                if jumps >= patience {
                    return Ok(false);
                }
            }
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
