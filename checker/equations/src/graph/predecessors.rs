//! The reversed graph, and attractors by a breadth-first search of it.

use std::collections::VecDeque;

use crate::matrix::Matrix;

/// For each state, the rows that lead to it.
pub struct Predecessors {
    first: Vec<u32>,
    rows: Vec<u32>,
    /// Each row's state. Empty for a chain.
    owners: Vec<u32>,
}

impl Predecessors {
    pub fn new(matrix: &Matrix) -> Self {
        let count = matrix.state_count();
        let mut first = vec![0; count + 1];
        matrix.targets.iter().for_each(|&target| first[target as usize] += 1);
        for state in 0..count {
            first[state + 1] += first[state];
        }
        let mut rows = vec![0; matrix.targets.len()];
        for row in 0..matrix.row_count() {
            for &target in matrix.row_targets(row) {
                first[target as usize] -= 1;
                rows[first[target as usize] as usize] = row as u32;
            }
        }
        let choosers = 0..if matrix.has_choices() { count } else { 0 };
        let owners = choosers.flat_map(|state| matrix.rows(state).map(move |_| state as u32)).collect();
        Self { first, rows, owners }
    }

    /// Each row with its state, once for each of its entries that leads to `state`.
    #[inline]
    pub fn of(&self, state: usize) -> impl Iterator<Item = (usize, usize)> {
        let rows = &self.rows[self.first[state] as usize..self.first[state + 1] as usize];
        rows.iter().map(|&row| (row as usize, *self.owners.get(row as usize).unwrap_or(&row) as usize))
    }

    /// The weight of an entry, by the state that it leads to and its position in `of`.
    pub(crate) fn weights(&self, matrix: &Matrix) -> impl Fn(usize, usize) -> f64 {
        let (mut ends, mut weights) = (self.first[1..].to_vec(), vec![0.0; self.rows.len()]);
        for (&target, &weight) in matrix.targets.iter().zip(&matrix.weights) {
            ends[target as usize] -= 1;
            weights[ends[target as usize] as usize] = weight;
        }
        move |state, position| weights[self.first[state] as usize + position]
    }

    /// Adds the states that can get into `set`, nearest first. `takes` is asked of each row, with its state, that
    /// would add one.
    pub fn attract(&self, set: &mut [bool], mut takes: impl FnMut(usize, usize) -> bool) {
        let mut pending: VecDeque<usize> = (0..set.len()).filter(|&state| set[state]).collect();
        while let Some(state) = pending.pop_front() {
            for (row, owner) in self.of(state) {
                if !set[owner] && takes(row, owner) {
                    set[owner] = true;
                    pending.push_back(owner);
                }
            }
        }
    }
}
