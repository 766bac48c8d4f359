//! Paths with no bound, in topological order (Dai, Mausam, Weld and Goldsmith, "Topological value iteration
//! algorithms").
//!
//! The strongly connected components are solved from the last to the first, so all that a component leads to has its
//! bounds already. A component of one state takes a division, and a larger one a system of equations.

mod anderson;
mod best_gain;
mod bias;
mod choices;
mod component;
mod direct;
mod gain;
mod gain_guess;
mod gain_policies;
mod linear;
mod plateau;
mod precise;
mod process;
mod residual;
mod system;
mod value_iteration;

use surely_numbers::Interval;

use self::component::staying;
use crate::graph::try_for_each_component;
use crate::outcome::{Limit, Termination};
use crate::problem::{Objective, Problem};

/// Sets the `values` of all states but the terminal ones, which must have theirs.
pub fn solve(problem: &Problem, objective: Objective, values: &mut [Interval]) -> Result<Termination, Limit> {
    let (mut places, mut termination) = (vec![0; values.len()], Termination::Finished);
    let successors =
        |state: usize| if problem.terminals[state].is_some() { &[] } else { problem.matrix.successors(state) };
    try_for_each_component(values.len(), successors, |states| {
        if let [state] = *states {
            let state = state as usize;
            if problem.terminals[state].is_none() {
                let best = |best: Interval, row| {
                    problem.optimum.best(best, until_left(problem, state, row, objective, values))
                };
                values[state] = problem.matrix.rows(state).fold(problem.optimum.worst(), best);
            }
            return Ok(());
        }
        termination = termination.max(component::solve(problem, states, objective, values, &mut places)?);
        Ok(())
    })?;
    Ok(termination)
}

/// The value of taking a row again and again until it leaves its state.
#[inline]
fn until_left(problem: &Problem, state: usize, row: usize, objective: Objective, values: &[Interval]) -> Interval {
    let reward = problem.reward(row);
    let mut sum = Interval::point(if objective == Objective::LongRunAverage { 0.0 } else { reward });
    let (mut leaving, mut certain) = (0.0, problem.cap == 1.0);
    for (target, weight) in problem.matrix.entries(row).filter(|(target, _)| *target != state) {
        (sum, leaving) = (sum.add_nearest(values[target].scale_nearest(weight)), leaving + weight);
        certain &= values[target].low == 1.0;
    }
    let value = match objective {
        _ if leaving > 0.0 && certain => return Interval::ONE,
        _ if leaving > 0.0 => sum.scale_nearest(1.0 / leaving),
        Objective::LongRunAverage if problem.cap == 1.0 && reward > 0.0 => return Interval::ONE,
        Objective::LongRunAverage => Interval::point(reward / problem.time_in(state)),
        _ => return staying(objective, reward > 0.0),
    };
    let is_infinite = || problem.matrix.entries(row).any(|(to, _)| to != state && values[to].is_infinite());
    let value = if value.is_infinite() && !is_infinite() { value.finite() } else { value };
    value.widened(problem.matrix.row_error()).capped(problem.cap)
}
