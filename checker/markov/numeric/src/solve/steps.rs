//! A fixed number of steps.

use std::ops::Range;

use surely_engine::Progress;
use surely_model::Optimum;

use super::{Task, truth_value};
use crate::bounds::Bounds;
use crate::halt::Work;

impl Task<'_> {
    pub(crate) fn steps(&self, count: u64, values: &mut Vec<Bounds>, wanted: usize) -> Work<()> {
        let reach = self.matrix.horizons();
        // How many states must be known with each number of steps taken.
        let further = |&known: &usize| Some(reach[known - 1] as usize + 1).filter(|&further| further > known);
        let needed: Vec<usize> = std::iter::successors(Some(wanted), further).collect();
        let mut first_changed = 0;
        let mut next = values.clone();
        for taken in (0..count).rev() {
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
        Ok(())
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
