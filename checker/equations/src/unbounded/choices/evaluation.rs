//! The values of a policy. Its graph has far fewer cycles than that of all rows, so it is solved one strongly connected
//! component after another, and most states take a single update.

use std::ops::Range;

use super::super::system::System;
use super::Side;
use super::cycle::Cycle;
use crate::graph::for_each_component_from_first;
use crate::matrix::Matrix;
use crate::outcome::Limit;
use crate::problem::Problem;

/// With the vectors of the guess, the copies and a search for components.
const BYTES_PER_STATE: usize = 128;

pub(super) struct Evaluation {
    /// The rows of the policy.
    chain: Matrix,
    /// Their numbers in the system.
    rows: Vec<u32>,
    /// Each state comes after those that it leads to, unless both are in one of the `cycles`.
    order: Vec<u32>,
    cycles: Vec<Range<usize>>,
    /// For each state, its position in the cycle at hand, counted from 1.
    places: Vec<u32>,
    cycle: Cycle,
}

impl Default for Evaluation {
    fn default() -> Self {
        let (rows, order, cycles, places, cycle) = Default::default();
        Self { chain: Matrix::new(false), rows, order, cycles, places, cycle }
    }
}

impl Evaluation {
    /// The system is a copy too, and a policy's rows are copied twice.
    pub(super) fn fits(system: &System, bytes: usize) -> bool {
        3 * system.matrix.bytes() + BYTES_PER_STATE * system.matrix.state_count() <= bytes
    }

    #[inline(never)]
    pub(super) fn follow(&mut self, system: &System, policy: &[u32]) {
        let Self { chain, rows, order, cycles, places, .. } = self;
        chain.clear();
        for &row in policy {
            system.matrix.entries(row as usize).for_each(|(target, weight)| chain.push(target as u32, weight));
            chain.end_row();
        }
        policy.clone_into(rows);
        places.resize(policy.len(), 0);
        order.clear();
        cycles.clear();
        for_each_component_from_first(
            policy.len(),
            |state| chain.row_targets(state),
            |states| {
                if let [state] = *states {
                    return order.push(state);
                }
                arrange(chain, states, places);
                cycles.push(order.len()..order.len() + states.len());
                order.extend_from_slice(states);
            },
        );
    }

    /// Improves the `values` until an update would move none by more than `tolerance` of its size. Tells whether it got
    /// there.
    #[inline(never)]
    pub(super) fn solve(
        &mut self,
        problem: &Problem,
        side: Side,
        values: &mut [f64],
        tolerance: f64,
    ) -> Result<bool, Limit> {
        problem.count_sweep(self.chain.targets.len())?;
        let mut next = 0;
        for at in 0..self.cycles.len() {
            let cycle = self.cycles[at].clone();
            self.update(std::mem::replace(&mut next, cycle.end)..cycle.start, side, values);
            self.extract(cycle.clone(), side, values);
            if !self.cycle.solve(problem, side.stretch, tolerance)? {
                return Ok(false);
            }
            self.order[cycle]
                .iter()
                .zip(&self.cycle.values)
                .for_each(|(&state, value)| values[state as usize] = *value);
        }
        self.update(next..self.order.len(), side, values);
        Ok(true)
    }

    /// Where each row of the policy earns something, a multiple of one side's `values` is a bound on the other side.
    /// This gives the least factor's distance from 1, which may be infinite.
    pub(super) fn gap(&self, side: Side, values: &[f64]) -> f64 {
        let gap = |(&row, value): (&u32, &f64)| {
            let constant = side.system.exit(row as usize).constant;
            let needed = 2.0 * side.stretch.abs() * value + constant.width();
            if needed > 0.0 { needed / constant.low } else { 0.0 }
        };
        self.rows.iter().zip(values).map(gap).fold(0.0, f64::max)
    }

    fn update(&self, positions: Range<usize>, side: Side, values: &mut [f64]) {
        for state in self.order[positions].iter().map(|&state| state as usize) {
            let constant = side.end(side.system.exit(self.rows[state] as usize).constant);
            let sum = self.chain.entries(state).fold(constant, |sum, (target, weight)| sum + weight * values[target]);
            values[state] = sum * (1.0 + side.stretch);
        }
    }

    fn extract(&mut self, cycle: Range<usize>, side: Side, values: &[f64]) {
        let (states, block) = (&self.order[cycle], &mut self.cycle);
        states.iter().zip(1..).for_each(|(&state, place)| self.places[state as usize] = place);
        block.matrix.clear();
        [&mut block.constants, &mut block.chances, &mut block.values].into_iter().for_each(Vec::clear);
        for state in states.iter().map(|&state| state as usize) {
            let exit = side.system.exit(self.rows[state] as usize);
            let (mut constant, mut chance) = (side.end(exit.constant), exit.chance);
            for (target, weight) in self.chain.entries(state) {
                match self.places[target] {
                    0 => (constant, chance) = (constant + weight * values[target], chance + weight),
                    place => block.matrix.push(place - 1, weight),
                }
            }
            block.matrix.end_row();
            block.constants.push(constant);
            block.chances.push(chance);
            block.values.push(values[state]);
        }
        states.iter().for_each(|&state| self.places[state as usize] = 0);
    }
}

/// Keeps the order in which the search left the `states`, or else that of the system, whichever has less weight on
/// successors that come later. The second has fewer cache misses, so it gets a start.
fn arrange(chain: &Matrix, states: &mut [u32], places: &mut [u32]) {
    states.iter().zip(1..).for_each(|(&state, place)| places[state as usize] = place);
    let (mut late_by_search, mut late_by_system) = (0.0, 0.0);
    for state in states.iter().step_by(1 + states.len() / 512).map(|&state| state as usize) {
        for (target, weight) in chain.entries(state).filter(|(target, _)| places[*target] > 0) {
            late_by_search += if places[target] > places[state] { weight } else { 0.0 };
            late_by_system += if target > state { weight } else { 0.0 };
        }
    }
    if late_by_system * 0.8 <= late_by_search {
        states.sort_unstable();
    }
    states.iter().for_each(|&state| places[state as usize] = 0);
}
