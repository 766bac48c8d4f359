//! A fixed number of steps.

use std::ops::Range;

use surely_engine::Progress;
use surely_model::Optimum;

use super::squaring::{Horizon, Squaring};
use super::{Task, truth_value};
use crate::bounds::Bounds;
use crate::halt::Work;

impl Task<'_> {
    pub(crate) fn steps(&self, count: u64, values: &mut Vec<Bounds>, wanted: usize) -> Work<()> {
        Self::refuse_overflow(self.rewards.iter().fold(0.0_f64, |most, &reward| most.max(reward)) * count as f64)?;
        let squaring = self.squaring(count, values);
        let is_done = self.sweep_steps(count, values, wanted, squaring.as_ref().map_or(count, Squaring::patience))?;
        squaring.filter(|_| !is_done).map_or(Ok(()), |squaring| squaring.solve(values, wanted))
    }

    fn squaring(&self, count: u64, values: &[Bounds]) -> Option<Squaring<'_>> {
        if count == u64::MAX || !Squaring::may_pay(self, count as f64) {
            return None;
        }
        // One plain step puts the pins in place or, from zeros, gives the rewards.
        let mut stepped = values.to_vec();
        self.step(values, &mut stepped, 0..values.len());
        let steps = if self.rewards.is_empty() { count - 1 } else { count };
        Squaring::new(self, Horizon::Steps(steps), steps as f64, &stepped)
    }

    /// Tells whether the `values` are final, which they need not be if that takes more than `patience` sweeps.
    fn sweep_steps(&self, count: u64, values: &mut Vec<Bounds>, wanted: usize, patience: u64) -> Work<bool> {
        let reach = self.matrix.horizons();
        // How many states must be known with each number of steps taken.
        let further = |&known: &usize| Some(reach[known - 1] as usize + 1).filter(|&further| further > known);
        let needed: Vec<usize> = std::iter::successors(Some(wanted), further).collect();
        let mut first_changed = 0;
        let mut next = values.clone();
        for taken in (0..count).rev() {
            if count - taken > patience {
                return Ok(false);
            }
            self.count_sweep()?;
            if taken % 1024 == 1023 {
                let (message, fraction) = (format!("{taken} steps to go"), Some(1.0 - taken as f64 / count as f64));
                self.budget.report(Progress { message, fraction, bounds: None });
            }
            let known = needed[(taken as usize).min(needed.len() - 1)];
            let first = reach[..known].partition_point(|&last| (last as usize) < first_changed);
            self.step(values, &mut next, first..known);
            std::mem::swap(values, &mut next);
            let Some(changed) = (first..known).find(|&state| values[state] != next[state]) else { break };
            first_changed = changed;
        }
        Ok(true)
    }

    pub(crate) fn step(&self, values: &[Bounds], next: &mut [Bounds], states: Range<usize>) {
        let entries = states.len() * self.matrix.targets.len() / values.len();
        self.means.in_parts(&mut next[states.clone()], entries, |offset, part| match self.optimum {
            Optimum::Max => self.step_part(values, states.start + offset, part, Optimum::Max),
            Optimum::Min => self.step_part(values, states.start + offset, part, Optimum::Min),
        });
    }

    #[inline(always)]
    fn step_part(&self, values: &[Bounds], first: usize, part: &mut [Bounds], optimum: Optimum) {
        let (matrix, error) = (self.matrix, self.matrix.product_error());
        for (state, next) in (first..).zip(part) {
            if let Some(truth) = self.pins[state] {
                *next = truth_value(truth);
                continue;
            }
            let sum = |row| matrix.product(row, Bounds::point(self.reward(row)), values);
            let best = matrix.rows(state).fold(Bounds::worst(optimum), |best, row| best.best(sum(row), optimum));
            let is_certain = |row| matrix.row_targets(row).iter().all(|&target| values[target as usize].low == 1.0);
            let is_one = best.low > 0.999 * self.cap
                && match optimum {
                    Optimum::Max => matrix.rows(state).any(is_certain),
                    Optimum::Min => matrix.rows(state).all(is_certain),
                };
            *next = if is_one { Bounds::ONE } else { best.widened(error).capped(self.cap) };
        }
    }
}
