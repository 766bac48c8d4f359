//! Solves one strongly connected component.
//!
//! The Bellman equations have many solutions where a scheduler can stay for ever at no cost. So each maximal end
//! component becomes one state, with a further row that ends with the value of staying in it (Haddad and Monmege,
//! "Interval iteration algorithm for MDPs and IMDPs"). The graph then gives the values 0, 1 and infinity, and what is
//! left has one solution only.

use surely_budget::meter;
use surely_numbers::Interval;

use super::gain::gain;
use super::linear::Linear;
use super::system::{Exit, Place, System};
use super::value_iteration::solve_system;
use crate::graph::{self, Predecessors, closed};
use crate::outcome::{Limit, Termination};
use crate::problem::{Objective, Optimum, Problem, truth_value};

struct EndComponents {
    /// The states of each, with the value of staying in it.
    components: Vec<(Vec<u32>, Interval)>,
    /// For each row, whether it is inside one.
    inside: Vec<bool>,
    termination: Termination,
}

/// `places` is all zeros before and after.
pub(super) fn solve(
    problem: &Problem,
    states: &mut [u32],
    objective: Objective,
    values: &mut [Interval],
    places: &mut [u32],
) -> Result<Termination, Limit> {
    arrange(problem, states, places);
    let is_inside = |&state: &u32| problem.matrix.successors(state as usize).iter().all(|&to| places[to as usize] > 0);
    if objective == Objective::LongRunAverage && states.len() >= Linear::PAYS_FROM && states.iter().all(is_inside) {
        // All of it is one end component, which takes no system to find.
        let rows: Vec<usize> = states.iter().flat_map(|&state| problem.matrix.rows(state as usize)).collect();
        states.iter().for_each(|&state| places[state as usize] = 0);
        let (gain, termination) = gain(problem, states, &rows, places)?;
        states.iter().for_each(|&state| values[state as usize] = gain);
        return Ok(termination);
    }
    let reward = |row| if objective == Objective::LongRunAverage { 0.0 } else { problem.reward(row) };
    let place = |state: usize| places[state].checked_sub(1).map_or(Place::Outside(values[state]), Place::Inside);
    let system = System::extract(problem, states, reward, place);
    states.iter().for_each(|&state| places[state as usize] = 0);

    let EndComponents { components, inside, termination } =
        end_components(problem, &system, states, objective, places)?;
    let (system, positions) = match components.is_empty() {
        true => (system, Vec::new()),
        false => {
            let collapsed = system.collapsed(&components, &inside, problem.cap);
            drop(system);
            collapsed
        }
    };
    // Errors add up along a path, which meets each component once. A fifth of what is allowed is shared out by size,
    // and each component also takes a part of what those after it have left of three quarters.
    let share = states.len() as f64 / values.len() as f64;
    let left = (0.75 * problem.epsilon - system.inherited_width()).max(0.0);
    let (solved, last) =
        solve_collapsed(problem, system, 0.2 * problem.epsilon * share + left * share.sqrt().max(0.125))?;
    for (position, &state) in states.iter().enumerate() {
        values[state as usize] = solved[positions.get(position).map_or(position, |&merged| merged as usize)];
    }
    Ok(termination.max(last))
}

/// A sweep gets further when states come after their successors. The order in which the depth-first search left them
/// does that well where cycles are long, and the reverse of the breadth-first one elsewhere, with fewer cache misses.
fn arrange(problem: &Problem, states: &mut [u32], places: &mut [u32]) {
    let number = |states: &[u32], places: &mut [u32]| {
        states.iter().zip(1..).for_each(|(&state, place)| places[state as usize] = place);
    };
    number(states, places);
    let (mut late_by_depth, mut late_by_breadth) = (0.0, 0.0);
    for state in states.iter().step_by(1 + states.len() / 4096).map(|&state| state as usize) {
        for (target, weight) in problem.matrix.rows(state).flat_map(|row| problem.matrix.entries(row)) {
            late_by_depth += if places[target] > places[state] { weight } else { 0.0 };
            late_by_breadth += if places[target] > 0 && target < state { weight } else { 0.0 };
        }
    }
    if late_by_breadth * 0.5 <= late_by_depth {
        states.sort_unstable_by(|left, right| right.cmp(left));
        number(states, places);
    }
}

/// One that earns something is left out when minimising, since iterating makes staying in it ever dearer.
fn end_components(
    problem: &Problem,
    system: &System,
    states: &[u32],
    objective: Objective,
    places: &mut [u32],
) -> Result<EndComponents, Limit> {
    let matrix = &system.matrix;
    let may_stay = |exit: &Exit| exit.chance == 0.0 && (problem.optimum == Optimum::Max || exit.constant.high == 0.0);
    let mut inside: Vec<bool> = system.exits().map(may_stay).collect();
    let components = match (inside.contains(&false), matrix.has_choices() && inside.contains(&true)) {
        (false, _) => vec![(0..states.len() as u32).collect()],
        (true, true) => graph::end_components(matrix, &mut inside),
        (true, false) => Vec::new(),
    };
    let (mut valued, mut termination) = (Vec::new(), Termination::Finished);
    for members in components {
        let rows = |member: u32| {
            matrix
                .rows(member as usize)
                .map(|row| inside[row])
                .zip(problem.matrix.rows(states[member as usize] as usize))
        };
        let value = if objective == Objective::LongRunAverage {
            let choices = |&member: &u32| rows(member).filter_map(|(inside, row)| inside.then_some(row));
            let originals: Vec<u32> = members.iter().map(|&member| states[member as usize]).collect();
            let choices: Vec<usize> = members.iter().flat_map(choices).collect();
            let (gain, last) = gain(problem, &originals, &choices, places)?;
            termination = termination.max(last);
            gain
        } else {
            staying(
                objective,
                members
                    .iter()
                    .flat_map(|&member| rows(member))
                    .any(|(inside, row)| inside && problem.reward(row) > 0.0),
            )
        };
        valued.push((members, value));
    }
    Ok(EndComponents { components: valued, inside, termination })
}

/// Solves a strongly connected system in which no scheduler stays for ever at a finite cost.
fn solve_collapsed(problem: &Problem, mut system: System, epsilon: f64) -> Result<(Vec<Interval>, Termination), Limit> {
    let count = system.matrix.state_count();
    let mut points = Vec::new();
    if system.distinct_exits().iter().any(|exit| exit.constant.is_infinite())
        || system.distinct_exits().iter().all(|exit| exit.chance == 0.0)
    {
        if problem.optimum == Optimum::Max || !system.matrix.has_choices() {
            return Ok((vec![Interval::INFINITE; count], Termination::Finished));
        }
        points.push((Interval::INFINITE, remove_infinite(&mut system)));
    }
    for (point, easy_for) in [(Interval::ZERO, Optimum::Min), (Interval::ONE, Optimum::Max)] {
        let gives = |exit: &Exit| if point == Interval::ZERO { exit.constant.high == 0.0 } else { exit.certain };
        if system.exits().all(gives) {
            return Ok((vec![point; count], Termination::Finished));
        }
        let may_attain = problem.optimum == easy_for && system.matrix.has_choices();
        if may_attain && system.distinct_exits().iter().any(|exit| exit.chance > 0.0 && gives(exit)) {
            let mut allowed: Vec<bool> = system.exits().map(gives).collect();
            points.push((point, closed(&system.matrix, &mut allowed)));
        }
    }
    let point = |state: usize| points.iter().find(|(_, states)| states[state]).map(|(point, _)| *point);
    if (0..count).all(|state| point(state).is_some()) {
        return Ok(((0..count).filter_map(point).collect(), Termination::Finished));
    }
    for (state, point) in (0..count).filter_map(|state| Some((state, point(state)?))) {
        // No row that is still in use leads to an infinite state, so any finite value can stand in for it.
        let value = if point.is_infinite() { Interval::ZERO } else { point };
        system.matrix.rows(state).for_each(|row| system.fix_row(row, value));
    }
    let (mut values, termination) = solve_system(problem, &system, epsilon)?;
    values.iter_mut().enumerate().for_each(|(state, value)| *value = point(state).unwrap_or(value.capped(problem.cap)));
    Ok((values, termination))
}

/// Finds the states from which no scheduler is sure to leave for a finite value, and rules out the rows that risk them.
fn remove_infinite(system: &mut System) -> Vec<bool> {
    let (matrix, predecessors) = (&system.matrix, Predecessors::new(&system.matrix));
    let states = 0..matrix.state_count();
    let mut allowed: Vec<bool> = system.exits().map(|exit| !exit.constant.is_infinite()).collect();
    let finite = loop {
        meter::spend_words(4 * matrix.targets.len(), 0);
        let closed = closed(matrix, &mut allowed);
        let leaves = |state| matrix.rows(state).any(|row| allowed[row] && system.exit(row).chance > 0.0);
        let mut hopeful: Vec<bool> = states.clone().map(leaves).collect();
        predecessors.attract(&mut hopeful, |row, _| allowed[row]);
        if hopeful == closed {
            break closed;
        }
        states.clone().filter(|&state| !hopeful[state]).for_each(|state| allowed[matrix.rows(state)].fill(false));
    };
    (0..allowed.len()).filter(|&row| !allowed[row]).for_each(|row| system.fix_row(row, Interval::INFINITE));
    finite.into_iter().map(|finite| !finite).collect()
}

/// The value of staying in an end component, unless that is its gain.
pub(super) fn staying(objective: Objective, earns: bool) -> Interval {
    match objective {
        Objective::Probability(truth) => truth_value(truth),
        Objective::TotalReward if !earns => Interval::ZERO,
        _ => Interval::INFINITE,
    }
}
