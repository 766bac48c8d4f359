//! Solves one strongly connected component. The graph gives its end components and the values 0, 1 and infinity, and
//! what is left has one solution only.

use surely_engine::Budget;
use surely_model::Optimum;

use super::Task;
use super::forever::staying;
use super::system::{Exit, System};
use crate::bounds::Bounds;
use crate::graph::{Predecessors, closed, end_components};
use crate::halt::Work;
use crate::plan::Stay;

impl Task<'_> {
    /// `places` is all zeros before and after.
    pub(super) fn component(
        &self,
        states: &mut [u32],
        stay: Stay,
        values: &mut [Bounds],
        places: &mut [u32],
    ) -> Work<()> {
        self.arrange(states, places);
        let reward = |row| if stay == Stay::Gain { 0.0 } else { self.reward(row) };
        let system = System::extract(self, states, reward, |state| places[state].checked_sub(1).ok_or(values[state]));
        states.iter().for_each(|&state| places[state as usize] = 0);

        let (components, inside) = self.end_components(&system, states, stay, places)?;
        let (system, positions) = match components.is_empty() {
            true => (system, Vec::new()),
            false => system.collapsed(&components, &inside, self.cap),
        };
        // Errors add up along a path, which meets each component once. A fifth of what is allowed is shared out by size,
        // and each component also takes a part of what those after it have left of three quarters.
        let share = states.len() as f64 / values.len() as f64;
        let left = (0.75 * self.epsilon - system.inherited_spread()).max(0.0);
        let solved = self.solve_transient(system, 0.2 * self.epsilon * share + left * share.sqrt().max(0.125))?;
        for (position, &state) in states.iter().enumerate() {
            values[state as usize] = solved[positions.get(position).map_or(position, |&merged| merged as usize)];
        }
        Ok(())
    }

    /// A sweep gets further when states come after their successors. The order in which the depth-first search left them
    /// does that well where cycles are long, and the reverse of the breadth-first one elsewhere, with fewer cache misses.
    fn arrange(&self, states: &mut [u32], places: &mut [u32]) {
        let number = |states: &[u32], places: &mut [u32]| {
            states.iter().zip(1..).for_each(|(&state, place)| places[state as usize] = place);
        };
        number(states, places);
        let (mut late_by_depth, mut late_by_breadth) = (0.0, 0.0);
        for state in states.iter().step_by(1 + states.len() / 4096).map(|&state| state as usize) {
            for (target, weight) in self.matrix.rows(state).flat_map(|row| self.matrix.entries(row)) {
                late_by_depth += if places[target] > places[state] { weight } else { 0.0 };
                late_by_breadth += if places[target] > 0 && target < state { weight } else { 0.0 };
            }
        }
        if late_by_breadth * 0.5 <= late_by_depth {
            states.sort_unstable_by(|left, right| right.cmp(left));
            number(states, places);
        }
    }

    /// The end components with the value of staying in each, and the rows inside them. One that earns something is
    /// left out when minimising, since iterating makes staying in it ever dearer.
    #[expect(clippy::type_complexity)]
    fn end_components(
        &self,
        system: &System,
        states: &[u32],
        stay: Stay,
        places: &mut [u32],
    ) -> Work<(Vec<(Vec<u32>, Bounds)>, Vec<bool>)> {
        let matrix = &system.matrix;
        let may_stay = |exit: &Exit| exit.chance == 0.0 && (self.optimum == Optimum::Max || exit.constant.high == 0.0);
        let mut inside: Vec<bool> = system.exits().map(may_stay).collect();
        let components = match (inside.contains(&false), matrix.has_choices() && inside.contains(&true)) {
            (false, _) => vec![(0..states.len() as u32).collect()],
            (true, true) => end_components(matrix, &mut inside, self.budget)?,
            (true, false) => Vec::new(),
        };
        let mut valued = Vec::new();
        for members in components {
            let rows = |member: u32| {
                matrix
                    .rows(member as usize)
                    .map(|row| inside[row])
                    .zip(self.matrix.rows(states[member as usize] as usize))
            };
            let value = if stay == Stay::Gain {
                let choices = |&member: &u32| rows(member).filter_map(|(inside, row)| inside.then_some(row));
                let originals: Vec<u32> = members.iter().map(|&member| states[member as usize]).collect();
                self.gain(&originals, &members.iter().flat_map(choices).collect::<Vec<_>>(), places)?
            } else {
                staying(
                    stay,
                    members
                        .iter()
                        .flat_map(|&member| rows(member))
                        .any(|(inside, row)| inside && self.reward(row) > 0.0),
                )
            };
            valued.push((members, value));
        }
        Ok((valued, inside))
    }

    /// Solves a strongly connected system in which no scheduler stays for ever at a finite cost.
    fn solve_transient(&self, mut system: System, epsilon: f64) -> Work<Vec<Bounds>> {
        let count = system.matrix.state_count();
        let mut points = Vec::new();
        if system.distinct_exits().iter().any(|exit| exit.constant.is_infinite())
            || system.distinct_exits().iter().all(|exit| exit.chance == 0.0)
        {
            if self.optimum == Optimum::Max || !system.matrix.has_choices() {
                return Ok(vec![Bounds::INFINITE; count]);
            }
            points.push((Bounds::INFINITE, remove_infinite(&mut system, self.budget)?));
        }
        for (point, easy_for) in [(Bounds::ZERO, Optimum::Min), (Bounds::ONE, Optimum::Max)] {
            let gives = |exit: &Exit| if point == Bounds::ZERO { exit.constant.high == 0.0 } else { exit.certain };
            if system.exits().all(gives) {
                return Ok(vec![point; count]);
            }
            let may_attain = self.optimum == easy_for && system.matrix.has_choices();
            if may_attain && system.distinct_exits().iter().any(|exit| exit.chance > 0.0 && gives(exit)) {
                let mut allowed: Vec<bool> = system.exits().map(gives).collect();
                points.push((point, closed(&system.matrix, &mut allowed)));
            }
        }
        let point = |state: usize| points.iter().find(|(_, states)| states[state]).map(|(point, _)| *point);
        if (0..count).all(|state| point(state).is_some()) {
            return Ok((0..count).filter_map(point).collect());
        }
        for (state, point) in (0..count).filter_map(|state| Some((state, point(state)?))) {
            // No row that is still in use leads to an infinite state, so any finite value can stand in for it.
            let value = if point.is_infinite() { Bounds::ZERO } else { point };
            system.matrix.rows(state).for_each(|row| system.fix_row(row, value));
        }
        let mut values = self.solve_system(&system, epsilon)?;
        values
            .iter_mut()
            .enumerate()
            .for_each(|(state, value)| *value = point(state).unwrap_or(value.capped(self.cap)));
        Ok(values)
    }
}

/// Finds the states from which no scheduler is sure to leave for a finite value, and rules out the rows that risk them.
fn remove_infinite(system: &mut System, budget: &Budget) -> Work<Vec<bool>> {
    let (matrix, predecessors) = (&system.matrix, Predecessors::new(&system.matrix));
    let states = 0..matrix.state_count();
    let mut allowed: Vec<bool> = system.exits().map(|exit| !exit.constant.is_infinite()).collect();
    let finite = loop {
        budget.poll()?;
        let closed = closed(matrix, &mut allowed);
        let leaves = |state| matrix.rows(state).any(|row| allowed[row] && system.exit(row).chance > 0.0);
        let mut hopeful: Vec<bool> = states.clone().map(leaves).collect();
        predecessors.attract(&mut hopeful, |row, _| allowed[row]);
        if hopeful == closed {
            break closed;
        }
        states.clone().filter(|&state| !hopeful[state]).for_each(|state| allowed[matrix.rows(state)].fill(false));
    };
    (0..allowed.len()).filter(|&row| !allowed[row]).for_each(|row| system.fix_row(row, Bounds::INFINITE));
    Ok(finite.into_iter().map(|finite| !finite).collect())
}
