//! An end component as a semi-Markov decision process, in which each row earns something and takes some time. It is
//! what policy iteration for the gain works on, whether it comes from an mdp or from a Markov automaton.

use surely_budget::meter;
use surely_numbers::ROUNDING;

use crate::folding::Folded;
use crate::graph::{Predecessors, for_each_component};
use crate::matrix::Matrix;
use crate::problem::{Optimum, Problem};

pub(super) struct Process {
    /// The timed states, and then the decisions. A row has no loop unless it has nothing else.
    pub matrix: Matrix,
    /// For each row, what it earns and how long it takes.
    pub earnings: Vec<[f64; 2]>,
    pub optimum: Optimum,
}

impl Process {
    /// The rows of the `timed` states may lead to the decisions of a `folded` automaton.
    pub(super) fn new(timed: &Problem, folded: Option<&Folded>) -> Self {
        let matrix = Matrix { error: timed.matrix.error + 2.0 * ROUNDING, ..Matrix::new(true) };
        let mut process = Self { matrix, earnings: Vec::new(), optimum: timed.optimum };
        for state in 0..timed.matrix.state_count() {
            process.add_state(timed.matrix, state, |row| [timed.reward(row), timed.time_in(state)]);
        }
        if let Some(Folded { decisions, decision_rewards, recurring, .. }) = folded {
            (0..*recurring).for_each(|state| process.add_state(decisions, state, |row| [decision_rewards[row], 0.0]));
        }
        process
    }

    /// Each row is repeated until it leaves its state. To scale all of a row alike changes no gain, so the rounding of
    /// the factor does not count.
    fn add_state(&mut self, source: &Matrix, state: usize, earning: impl Fn(usize) -> [f64; 2]) {
        let own = self.matrix.state_count();
        meter::spend_words(2 * source.successors(state).len(), 0);
        for row in source.rows(state) {
            let moves = || source.entries(row).filter(|(target, _)| *target != own);
            let leaving: f64 = moves().map(|(_, weight)| weight).sum();
            let scale = if leaving > 0.0 { leaving.recip() } else { 1.0 };
            moves().for_each(|(target, weight)| self.matrix.push(target as u32, weight * scale));
            if leaving == 0.0 {
                self.matrix.push(own as u32, 1.0);
            }
            self.matrix.end_row();
            self.earnings.push(earning(row).map(|amount| amount * scale));
        }
        self.matrix.end_state();
    }

    pub(super) fn is_loop(&self, state: usize, row: usize) -> bool {
        self.matrix.row_targets(row) == [state as u32]
    }

    /// Leaves the policy one recurrent class, and gives a state of it. That is a class with a state whose row `is_new`,
    /// if there is one, since such a class is better than the last. States that would not get there are given other rows.
    pub(super) fn keep_one_class(&self, policy: &mut [u32], is_new: &[bool]) -> Option<usize> {
        let successors = |state: usize| self.matrix.row_targets(policy[state] as usize);
        let (mut kept, mut classes, mut is_inside) = (None, 0, vec![false; policy.len()]);
        for_each_component(policy.len(), successors, |states| {
            states.iter().for_each(|&state| is_inside[state as usize] = true);
            if states.iter().flat_map(|&state| successors(state as usize)).all(|&target| is_inside[target as usize]) {
                classes += 1;
                if kept.is_none() || states.iter().any(|&state| is_new[state as usize]) {
                    kept = Some(states[0] as usize);
                }
            }
            states.iter().for_each(|&state| is_inside[state as usize] = false);
        });
        if classes > 1 {
            meter::spend_words(4 * self.matrix.targets.len(), 0);
            let (predecessors, mut gets_there) = (Predecessors::new(&self.matrix), is_inside);
            gets_there[kept?] = true;
            predecessors.attract(&mut gets_there, |row, state| row == policy[state] as usize);
            predecessors.attract(&mut gets_there, |row, state| {
                policy[state] = row as u32;
                true
            });
        }
        kept
    }
}
