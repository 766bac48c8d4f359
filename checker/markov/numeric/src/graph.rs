//! What can be told from the transitions alone, whatever their probabilities.

use std::collections::VecDeque;

use surely_engine::Budget;

use crate::halt::Work;
use crate::matrix::Matrix;

/// Visits each strongly connected component after all those that it leads to. Its states come in the order in which a
/// depth-first search left them. This is Tarjan's algorithm in Pearce's form, with one word a state.
pub(crate) fn for_each_component<'a>(
    count: usize,
    successors: impl Fn(usize) -> &'a [u32],
    budget: &Budget,
    mut visit: impl FnMut(&mut [u32]) -> Work<()>,
) -> Work<()> {
    const DONE: u32 = u32::MAX;
    struct Frame<'a> {
        state: u32,
        number: u32,
        rest: &'a [u32],
    }
    let mut lowest = vec![0; count];
    let (mut frames, mut open) = (Vec::new(), Vec::<u32>::new());
    // States are numbered breadth first, so from the back most find all their successors done.
    for root in (0..count).rev() {
        if lowest[root] != 0 {
            continue;
        }
        if root % 1024 == 1023 {
            budget.poll()?;
        }
        if successors(root).iter().all(|&next| lowest[next as usize] == DONE || next as usize == root) {
            lowest[root] = DONE;
            visit(&mut [root as u32])?;
            continue;
        }
        let mut visited = 1;
        lowest[root] = visited;
        let mut frame = Frame { state: root as u32, number: visited, rest: successors(root) };
        loop {
            let state = frame.state as usize;
            if let Some((&next, rest)) = frame.rest.split_first() {
                if lowest[next as usize] == 0 {
                    visited += 1;
                    if visited % 1024 == 0 {
                        budget.poll()?;
                    }
                    lowest[next as usize] = visited;
                    let deeper = Frame { state: next, number: visited, rest: successors(next as usize) };
                    frames.push(std::mem::replace(&mut frame, deeper));
                } else {
                    lowest[state] = lowest[state].min(lowest[next as usize]);
                    frame.rest = rest;
                }
                continue;
            }
            open.push(frame.state);
            if lowest[state] == frame.number {
                let first =
                    open.iter().rposition(|&other| lowest[other as usize] < frame.number).map_or(0, |at| at + 1);
                open[first..].iter().for_each(|&member| lowest[member as usize] = DONE);
                if open.len() - first > 1 << 16 {
                    // Solving this component is the peak of the memory in use.
                    frames.shrink_to_fit();
                }
                visit(&mut open[first..])?;
                open.truncate(first);
            }
            let Some(caller) = frames.pop() else { break };
            frame = caller;
        }
    }
    Ok(())
}

/// For each state, the rows that lead to it.
pub(crate) struct Predecessors {
    first: Vec<u32>,
    rows: Vec<u32>,
    /// Each row's state. Empty for a chain.
    owners: Vec<u32>,
}

impl Predecessors {
    pub(crate) fn new(matrix: &Matrix) -> Self {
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
    pub(crate) fn of(&self, state: usize) -> impl Iterator<Item = (usize, usize)> {
        let rows = &self.rows[self.first[state] as usize..self.first[state + 1] as usize];
        rows.iter().map(|&row| (row as usize, *self.owners.get(row as usize).unwrap_or(&row) as usize))
    }

    /// Adds the states that can get into `set`, nearest first. `takes` is asked of each row, with its state, that
    /// would add one.
    pub(crate) fn attract(&self, set: &mut [bool], mut takes: impl FnMut(usize, usize) -> bool) {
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

/// The states in which a scheduler can keep to the `allowed` rows for ever. Rows that may leave them are disallowed.
pub(crate) fn closed(matrix: &Matrix, allowed: &mut [bool]) -> Vec<bool> {
    let count = matrix.state_count();
    let mut kept = vec![true; count];
    // States mostly come after their successors, so a few passes in order tend to cost less than listing predecessors.
    let (mut remaining, mut work): (Vec<u32>, _) = ((0..count as u32).collect(), 0);
    while work < 6 * count {
        let before = remaining.len();
        remaining.retain(|&state| {
            let mut stays = false;
            for row in matrix.rows(state as usize) {
                allowed[row] = allowed[row] && matrix.row_targets(row).iter().all(|&target| kept[target as usize]);
                stays |= allowed[row];
            }
            kept[state as usize] = stays;
            stays
        });
        if remaining.len() == before {
            return kept;
        }
        work += before;
    }
    let count_allowed = |state| allowed[matrix.rows(state)].iter().filter(|allowed| **allowed).count() as u32;
    let mut left: Vec<u32> = (0..count).map(count_allowed).collect();
    let mut lost: Vec<bool> = left.iter().map(|&rows| rows == 0).collect();
    Predecessors::new(matrix).attract(&mut lost, |row, owner| {
        left[owner] -= u32::from(std::mem::take(&mut allowed[row]));
        left[owner] == 0
    });
    lost.into_iter().map(|lost| !lost).collect()
}

/// The maximal end components among the `allowed` rows. Afterwards just the rows inside them are allowed.
pub(crate) fn end_components(matrix: &Matrix, allowed: &mut [bool], budget: &Budget) -> Work<Vec<Vec<u32>>> {
    let count = matrix.state_count();
    loop {
        let inside = closed(matrix, allowed);
        if !inside.contains(&true) {
            return Ok(Vec::new());
        }
        let (mut first, mut targets) = (vec![0], Vec::new());
        for state in 0..count {
            matrix.rows(state).filter(|&row| allowed[row]).for_each(|row| targets.extend(matrix.row_targets(row)));
            first.push(targets.len() as u32);
        }
        let (mut components, mut membership) = (Vec::new(), vec![0; count]);
        let successors = |state: usize| &targets[first[state] as usize..first[state + 1] as usize];
        for_each_component(count, successors, budget, |states| {
            if inside[states[0] as usize] {
                components.push(states.to_vec());
                states.iter().for_each(|&state| membership[state as usize] = components.len() as u32);
            }
            Ok(())
        })?;
        let mut stable = true;
        for state in components.iter().flatten().map(|&state| state as usize) {
            for row in matrix.rows(state) {
                if allowed[row]
                    && matrix.row_targets(row).iter().any(|&to| membership[to as usize] != membership[state])
                {
                    (allowed[row], stable) = (false, false);
                }
            }
        }
        if stable {
            return Ok(components);
        }
    }
}

/// A path through a matrix: each state after the first, with the row that led to it.
#[derive(Clone, Debug)]
pub(crate) struct Route {
    pub start: usize,
    pub steps: Vec<(usize, usize)>,
}

/// A shortest path from one of the `starts` to a goal, by rows (given with their state) that are `usable`. It may end
/// in one of `count` states, of which the last have no rows yet.
pub(crate) fn shortest_route(
    matrix: &Matrix,
    count: usize,
    starts: impl Iterator<Item = usize>,
    usable: impl Fn(usize, usize) -> bool,
    is_goal: impl Fn(usize) -> bool,
) -> Option<Route> {
    // The state before, counted from 1. A start is its own.
    let mut parents = vec![0_u32; count];
    let mut pending: VecDeque<usize> = starts.inspect(|&start| parents[start] = start as u32 + 1).collect();
    let mut state = loop {
        let state = pending.pop_front()?;
        if is_goal(state) {
            break state;
        }
        let rows = if state < matrix.state_count() { matrix.rows(state) } else { 0..0 };
        for &target in rows.filter(|&row| usable(row, state)).flat_map(|row| matrix.row_targets(row)) {
            if parents[target as usize] == 0 {
                parents[target as usize] = state as u32 + 1;
                pending.push_back(target as usize);
            }
        }
    };
    let mut steps = Vec::new();
    while parents[state] as usize - 1 != state {
        let parent = parents[state] as usize - 1;
        let row = matrix
            .rows(parent)
            .find(|&row| usable(row, parent) && matrix.row_targets(row).contains(&(state as u32)))?;
        steps.push((row, state));
        state = parent;
    }
    steps.reverse();
    Some(Route { start: state, steps })
}
