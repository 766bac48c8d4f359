//! A ctmc over a stretch of time, by uniformisation.

use surely_engine::Progress;

use super::Task;
use super::poisson::Weights;
use crate::bounds::{Bounds, ROUNDING, TINY};
use crate::graph::Predecessors;
use crate::halt::{Halt, Work};

/// The uniform rate exceeds each state's by this factor, so that the chance of staying is not all rounding.
const SLACK: f64 = 1.02;
const MAX_JUMPS: f64 = 1e11;
/// How often the bounds are looked at, in jumps.
const LOOK_EVERY: usize = 16;

/// The ctmc as a dtmc whose steps come at one rate.
struct Uniform<'a> {
    task: &'a Task<'a>,
    /// For each state, the chance of staying, and the factor on its row's entries that leave it.
    rows: Vec<(f64, f64)>,
    weights: Weights,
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
        let predecessors = Predecessors::new(self.matrix);
        let reaches_other_than = |point| {
            let mut set: Vec<bool> = values.iter().map(|value| *value != point).collect();
            predecessors.attract(&mut set, |_, state| self.pins[state].is_none());
            set
        };
        let (positive, uncertain) = (reaches_other_than(Bounds::ZERO), reaches_other_than(Bounds::point(self.cap)));
        let point = |state: usize| {
            if positive[state] { (!uncertain[state]).then_some(Bounds::ONE) } else { Some(Bounds::ZERO) }
        };
        let points: Vec<_> = (0..wanted).map(point).collect();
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
        let stay = time / mean;
        let row = |(rate, exit): (&f64, &f64)| (1.0 - rate * stay, if *rate > 0.0 { exit * stay } else { 0.0 });
        Ok(Self {
            task,
            rows: rates.iter().zip(task.exit_rates).map(row).collect(),
            weights: if accumulates { Weights::cumulative(mean, time) } else { Weights::poisson(mean) },
            error: task.matrix.row_error() / (1.0 - 1.0 / SLACK),
        })
    }

    /// Completes a weighted `sum` over the first `jumps`, when all later terms lie within `range`.
    fn completed(&self, sum: Bounds, jumps: usize, range: Bounds, greatest: f64) -> Bounds {
        let rest = self.weights.remaining(jumps);
        let unseen = self.weights.cut() * greatest + TINY * jumps as f64 * self.weights.remaining(0).high;
        let error = ((jumps + 1) as f64 * (self.error + 2.0 * ROUNDING) + self.weights.error).exp_m1() * 1.001;
        let whole = sum + Bounds { low: rest.low * range.low, high: rest.high * range.high };
        Bounds { low: (whole.low - unseen).max(0.0), high: whole.high + unseen }.widened(error).capped(self.task.cap)
    }

    /// Whether the terms that are left, which span `range`, cannot matter to `bounds`.
    fn is_settled(&self, bounds: Bounds, jumps: usize, range: Bounds) -> bool {
        self.weights.remaining(jumps).low * (range.high - range.low) <= self.task.epsilon * bounds.low / 4.0
    }

    fn report(&self, jumps: usize) {
        let (message, fraction) = (format!("{jumps} jumps"), Some(jumps as f64 / self.weights.end() as f64));
        self.task.budget.report(Progress { message, fraction, bounds: None });
    }

    /// The values of the first states, some of which are known `points`. A jump averages the values, so none to come
    /// lies outside the range of those at hand. That also ends the work once the chain has mixed.
    fn backwards(&self, mut values: Vec<Bounds>, points: &[Option<Bounds>]) -> Work<Vec<Bounds>> {
        let (matrix, greatest) = (self.task.matrix, range(&values).high);
        let (mut sums, mut next) = (vec![Bounds::ZERO; points.len()], values.clone());
        let mut jumps = 0;
        loop {
            if jumps % LOOK_EVERY == 0 {
                self.report(jumps);
                let range = range(&values);
                let bounds = sums.iter().map(|sum| self.completed(*sum, jumps, range, greatest));
                let mut open = bounds.clone().zip(points).filter(|(_, point)| point.is_none());
                if open.all(|(bounds, _)| self.is_settled(bounds, jumps, range)) {
                    return Ok(bounds.zip(points).map(|(bounds, point)| point.unwrap_or(bounds)).collect());
                }
            }
            self.task.count_sweep()?;
            let weight = self.weights.of(jumps);
            sums.iter_mut().zip(&values).for_each(|(sum, value)| *sum = *sum + *value * weight);
            for (state, (next, &(stay, factor))) in next.iter_mut().zip(&self.rows).enumerate() {
                let moves = matrix.entries(state).filter(|(target, _)| *target != state);
                let moved = moves.fold(Bounds::ZERO, |sum, (target, weight)| sum + values[target] * weight);
                let value = values[state] * stay + moved * factor;
                *next = if value.high < TINY { Bounds::ZERO } else { value };
            }
            std::mem::swap(&mut values, &mut next);
            jumps += 1;
        }
    }

    /// The value of the first state, by following its probability mass and dropping what is too little to matter. That
    /// often leaves a small part of the states. Gives none if it does not pay, or cannot tell the value from 0 or 1.
    fn forwards(&self, values: &[Bounds]) -> Work<Option<Bounds>> {
        let mut least = 1e-12 * self.task.epsilon;
        for _ in 0..2 {
            let Some((bounds, lost)) = self.follow(values, least)? else { break };
            if bounds.low == 0.0 || bounds.high >= self.task.cap {
                break;
            }
            let allowed = self.task.epsilon * bounds.low / 4.0;
            if lost <= allowed {
                return Ok(Some(bounds));
            }
            least = (least * allowed / lost / 100.0).max(1e-150);
        }
        Ok(None)
    }

    /// Gives the bounds, and how much of their width is due to mass below `least`.
    fn follow(&self, values: &[Bounds], least: f64) -> Work<Option<(Bounds, f64)>> {
        let (matrix, range) = (self.task.matrix, range(values));
        let (mut masses, mut next) = (vec![0.0; values.len()], vec![0.0; values.len()]);
        masses[0] = 1.0;
        let (mut occupied, mut sum, mut dropped, mut lost) = (0..1, Bounds::ZERO, 0.0, 0.0);
        let mut counts = vec![1_u32; values.len()];
        matrix.targets.iter().for_each(|&target| counts[target as usize] += 1);
        let (fan_in, mut work) = (counts.into_iter().max().unwrap_or(0) as usize, 0);
        for jumps in 0.. {
            if jumps % LOOK_EVERY == 0 {
                self.report(jumps);
                let lost = lost + dropped * self.weights.remaining(jumps).high * range.high;
                // Mass reaches a state from any number of others, and is summed over all.
                let sums = (self.rows.len() + jumps * fan_in) as f64 * ROUNDING;
                let bounds = self.completed(
                    sum + Bounds { low: 0.0, high: 2.0 * lost },
                    jumps,
                    Bounds { low: 0.0, ..range },
                    range.high,
                );
                if self.is_settled(bounds, jumps, Bounds { low: 0.0, ..range }) {
                    return Ok(Some((bounds.widened(2.0 * sums).capped(self.task.cap), 2.0 * lost)));
                }
                // Going backwards costs about the same for each state, and can stop when the chain has mixed.
                if jumps >= 4096 && work > jumps * values.len() / 2 {
                    break;
                }
            }
            self.task.count_sweep()?;
            let (mut expected, mut first, mut last) = (Bounds::ZERO, usize::MAX, 0);
            for state in occupied {
                let mass = std::mem::take(&mut masses[state]);
                if mass < least {
                    dropped += mass;
                    continue;
                }
                work += 1;
                expected = expected + values[state] * mass;
                let (stay, factor) = self.rows[state];
                next[state] += mass * stay;
                (first, last) = (first.min(state), last.max(state));
                for (target, weight) in matrix.entries(state).filter(|(target, _)| *target != state) {
                    next[target] += mass * factor * weight;
                    (first, last) = (first.min(target), last.max(target));
                }
            }
            let weight = self.weights.of(jumps);
            (sum, lost) = (sum + expected * weight, lost + dropped * weight * range.high);
            occupied = first.min(last)..last + 1;
            std::mem::swap(&mut masses, &mut next);
        }
        Ok(None)
    }
}

fn range(values: &[Bounds]) -> Bounds {
    let wider =
        |range: Bounds, value: &Bounds| Bounds { low: range.low.min(value.low), high: range.high.max(value.high) };
    values.iter().fold(Bounds { low: f64::INFINITY, high: 0.0 }, wider)
}
