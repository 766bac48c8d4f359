//! A fixed number of steps.

use std::ops::Range;

use surely_engine::Progress;
use surely_model::Optimum;

use super::{Task, truth_value};
use crate::bounds::Bounds;
use crate::halt::Work;

impl Task<'_> {
    pub(crate) fn steps(&self, count: u64, values: &mut Vec<Bounds>, wanted: usize) -> Work<()> {
        // For each state, the last state that it or an earlier one leads to. They are numbered breadth first.
        let last_successor = |state: usize| self.matrix.successors(state).iter().fold(state as u32, |last, &to| last.max(to));
        let running_max = |last: &mut u32, next: u32| Some(next.max(*last)).inspect(|most| *last = *most);
        let reach: Vec<u32> = (0..values.len()).map(last_successor).scan(0, running_max).collect();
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
        let (matrix, error) = (self.matrix, self.matrix.row_error());
        for state in states {
            if let Some(truth) = self.pins[state] {
                next[state] = truth_value(truth);
                continue;
            }
            let sum = |row| matrix.product(row, Bounds::point(self.reward(row)), values);
            let best = matrix.rows(state).fold(Bounds::worst(self.optimum), |best, row| best.best(sum(row), self.optimum));
            let is_certain = |row| matrix.row_targets(row).iter().all(|&target| values[target as usize].low == 1.0);
            let is_one = best.low > 0.999 * self.cap
                && match self.optimum {
                    Optimum::Max => matrix.rows(state).any(is_certain),
                    Optimum::Min => matrix.rows(state).all(is_certain),
                };
            next[state] = if is_one { Bounds::ONE } else { best.widened(error).capped(self.cap) };
        }
    }
}
