//! What an end component earns in a unit of time, in the long run.

use surely_model::Optimum;

use super::Task;
use super::system::System;
use crate::bounds::{Bounds, ROUNDING, TINY};
use crate::graph::closed;
use crate::halt::Work;
use crate::matrix::Matrix;

impl Task<'_> {
    /// `rows` are those inside the component, in the order of its `states`. `places` is all zeros before and after.
    pub(super) fn gain(&self, states: &[u32], rows: &[usize], places: &mut [u32]) -> Work<Bounds> {
        if rows.iter().all(|&row| self.reward(row) == 0.0) {
            return Ok(Bounds::ZERO);
        }
        if self.cap == 1.0 && rows.iter().all(|&row| self.reward(row) > 0.0) {
            return Ok(Bounds::ONE);
        }
        states.iter().zip(0..).for_each(|(&state, place)| places[state as usize] = place);
        let gain =
            if self.matrix.has_choices() { self.best_gain(states, rows, places) } else { self.renewal(states, places) };
        states.iter().for_each(|&state| places[state as usize] = 0);
        Ok(gain?.capped(self.cap))
    }

    /// A chain's gain is what it earns between two visits to one state, divided by the time between them.
    fn renewal(&self, states: &[u32], places: &[u32]) -> Work<Bounds> {
        let home = self.busiest(states, places);
        let per_cycle = |earned: &dyn Fn(usize) -> f64| -> Work<Bounds> {
            let place = |state: usize| if state == home { Err(Bounds::ZERO) } else { Ok(places[state]) };
            Ok(self.solve_system(&System::extract(self, states, earned, place), self.epsilon / 4.0)?
                [places[home] as usize])
        };
        let (reward, time) = (per_cycle(&|state| self.reward(state))?, per_cycle(&|state| self.time_in(state))?);
        // Something is earned, so an underflow must not pass for 0.
        Ok(Bounds { low: reward.low / time.high, high: (reward.high / time.low).max(TINY) }
            .finite()
            .widened(4.0 * ROUNDING))
    }

    /// The state that a short run visits most, so that cycles are short. Any state would be correct.
    fn busiest(&self, states: &[u32], places: &[u32]) -> usize {
        let (mut visits, mut random) = (vec![0_u32; states.len()], 1_u64);
        let mut state = states[states.len() - 1] as usize;
        for _ in 0..(4 * states.len()).clamp(256, 1 << 20) {
            random = random.wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(1);
            let mut left = (random >> 11) as f64 / (1_u64 << 53) as f64;
            let drawn = self.matrix.entries(state).find(|(_, weight)| {
                left -= weight;
                left < 0.0
            });
            let next = drawn.map_or(state, |(target, _)| target);
            visits[places[next] as usize] += u32::from(next != state);
            state = next;
        }
        states.iter().zip(visits).max_by_key(|(_, visits)| *visits).map_or(state, |(&state, _)| state as usize)
    }

    /// Relative value iteration. Whatever the values are, the best gain lies between the least and the greatest amount
    /// by which one step raises them.
    fn best_gain(&self, states: &[u32], rows: &[usize], places: &[u32]) -> Work<Bounds> {
        let mut matrix = Matrix::new(true);
        let mut remaining = rows.iter().peekable();
        for &state in states {
            while let Some(&row) = remaining.next_if(|row| self.matrix.rows(state as usize).contains(row)) {
                self.matrix.entries(row).for_each(|(target, weight)| matrix.push(places[target], weight));
                matrix.end_row();
            }
            matrix.end_state();
        }
        let is_max = self.optimum == Optimum::Max;
        let mut ideal: Vec<bool> = rows
            .iter()
            .map(|&row| if is_max { self.cap == 1.0 && self.reward(row) > 0.0 } else { self.reward(row) == 0.0 })
            .collect();
        if closed(&matrix, &mut ideal).contains(&true) {
            return Ok(super::truth_value(is_max));
        }
        let (mut values, mut rises) = (vec![0.0_f64; states.len()], vec![0.0; states.len()]);
        let largest_reward = rows.iter().map(|&row| self.reward(row)).fold(0.0, f64::max);
        let mut sweeps = 0_u64;
        loop {
            sweeps += 1;
            self.report_sweeps(sweeps, states.len());
            let is_stopped = self.count_sweep().is_err();
            for (state, rise) in rises.iter_mut().enumerate() {
                let value = |row| {
                    matrix
                        .entries(row)
                        .fold(self.reward(rows[row]), |sum, (target, weight)| sum + weight * values[target])
                };
                *rise = matrix.rows(state).map(value).reduce(if is_max { f64::max } else { f64::min }).unwrap_or(0.0)
                    - values[state];
            }
            let noise = 2.0
                * self.matrix.row_error()
                * (largest_reward + values.iter().fold(0.0, |most, value| value.abs().max(most)));
            let (least, most) =
                rises.iter().fold((f64::INFINITY, 0.0_f64), |(least, most), &rise| (rise.min(least), rise.max(most)));
            if !(most - least + noise).is_finite() {
                return Ok(Bounds { low: 0.0, high: f64::INFINITY });
            }
            if is_stopped || most - least <= (self.epsilon * least / 4.0).max(4.0 * noise) {
                return Ok(Bounds { low: (least - noise).max(0.0), high: most + noise });
            }
            // Half steps make a periodic component converge too.
            let drift = rises[0];
            values.iter_mut().zip(&rises).for_each(|(value, rise)| *value += (rise - drift) / 2.0);
        }
    }
}
