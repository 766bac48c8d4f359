//! Paths with no bound: one strongly connected component after another, from the last to the first.

use super::Task;
use crate::bounds::Bounds;
use crate::graph::for_each_component;
use crate::halt::Work;
use crate::plan::Stay;

impl Task<'_> {
    pub(super) fn forever(&self, stay: Stay, values: &mut [Bounds]) -> Work<()> {
        let mut places = vec![0; values.len()];
        let successors = |state: usize| if self.pins[state].is_some() { &[] } else { self.matrix.successors(state) };
        for_each_component(values.len(), successors, self.budget, |states| {
            if let [state] = *states {
                let state = state as usize;
                if self.pins[state].is_none() {
                    let best = |best: Bounds, row| best.best(self.until_left(state, row, stay, values), self.optimum);
                    values[state] = self.matrix.rows(state).fold(Bounds::worst(self.optimum), best);
                }
                return Ok(());
            }
            self.component(states, stay, values, &mut places)
        })
    }

    /// The value of taking a row again and again until it leaves its state.
    #[inline]
    fn until_left(&self, state: usize, row: usize, stay: Stay, values: &[Bounds]) -> Bounds {
        let reward = self.reward(row);
        let mut sum = Bounds::point(if stay == Stay::Gain { 0.0 } else { reward });
        let (mut leaving, mut certain) = (0.0, self.cap == 1.0);
        for (target, weight) in self.matrix.entries(row).filter(|(target, _)| *target != state) {
            (sum, leaving) = (sum + values[target] * weight, leaving + weight);
            certain &= values[target].low == 1.0;
        }
        let value = match stay {
            _ if leaving > 0.0 && certain => return Bounds::ONE,
            _ if leaving > 0.0 => sum * (1.0 / leaving),
            Stay::Gain if self.cap == 1.0 && reward > 0.0 => return Bounds::ONE,
            Stay::Gain => Bounds::point(reward / self.time_in(state)),
            _ => return staying(stay, reward > 0.0),
        };
        let is_infinite = || self.matrix.entries(row).any(|(to, _)| to != state && values[to].is_infinite());
        let value = if value.is_infinite() && !is_infinite() { value.finite() } else { value };
        value.widened(self.matrix.row_error()).capped(self.cap)
    }
}

/// The value of staying in an end component, unless that is its gain.
pub(super) fn staying(stay: Stay, earns: bool) -> Bounds {
    match stay {
        Stay::Truth(truth) => super::truth_value(truth),
        Stay::Total if !earns => Bounds::ZERO,
        _ => Bounds::INFINITE,
    }
}
