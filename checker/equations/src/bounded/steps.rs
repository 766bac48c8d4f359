//! A fixed number of steps, by backward induction (Puterman, "Markov Decision Processes").
//!
//! After `k` sweeps the bounds contain the values with `k` steps to go. A sweep leaves out the states that are too far
//! from those wanted to matter, and those whose successors have not changed. A chain with a long way to go is squared,
//! and in any other model a reward is extrapolated by its `growth`. Between those, `many_steps` is quicker.

use std::ops::Range;

use surely_numbers::Interval;

use super::growth::Growth;
use super::many_steps;
use super::squaring::{Horizon, Squaring, Sweeps};
use crate::outcome::{Limit, Termination};
use crate::problem::{Optimum, Problem, truth_value};

/// So many steps go before `many_steps`, since the values may come to rest at once.
const FIRST_STEPS: u64 = 12;

/// Replaces the `values` by those expected after `count` steps. Only the first `wanted` need be right. `u64::MAX`
/// stands for any greater number too.
pub fn steps(problem: &Problem, count: u64, values: &mut Vec<Interval>, wanted: usize) -> Result<Termination, Limit> {
    check_rewards(problem, count)?;
    let squaring = squaring(problem, count, values);
    let patience = squaring.as_ref().map_or(count, Squaring::patience);
    let growth = Growth::new(problem, count).filter(|_| squaring.is_none());
    let plain = |old: &[Interval], new: &mut [Interval], part| step(problem, old, new, part);
    let may_skip = squaring.is_some() || growth.is_some() && Growth::may_skip_most_of(count);
    if !may_skip && many_steps::suits(problem, count.saturating_sub(FIRST_STEPS)) {
        if let Sweeps::OutOfPatience = sweep_steps(problem, count, values, wanted, FIRST_STEPS, None, plain)? {
            let (left, needed) = (count - FIRST_STEPS, needed_states(&problem.matrix.horizons(), wanted));
            if !many_steps::take(problem, left, values, &needed)? {
                sweep_steps(problem, left, values, wanted, left, growth, plain)?;
            }
        }
        return Ok(Termination::Finished);
    }
    let swept = sweep_steps(problem, count, values, wanted, patience, growth, plain)?;
    match (swept, squaring) {
        (Sweeps::Ended(termination), _) => Ok(termination),
        (Sweeps::OutOfPatience, Some(squaring)) => squaring.solve(values, wanted),
        (Sweeps::OutOfPatience, None) => unreachable!("only squaring sets a limit on patience"),
    }
}

/// The same with another kind of `step`, and no squaring.
pub(crate) fn steps_by(
    problem: &Problem,
    count: u64,
    values: &mut Vec<Interval>,
    wanted: usize,
    step: impl Fn(&[Interval], &mut [Interval], Range<usize>),
) -> Result<Termination, Limit> {
    check_rewards(problem, count)?;
    sweep_steps(problem, count, values, wanted, count, None, step).map(|_| Termination::Finished)
}

fn check_rewards(problem: &Problem, count: u64) -> Result<(), Limit> {
    Limit::check_reward(problem.rewards.iter().fold(0.0_f64, |most, &reward| most.max(reward)) * count as f64)
}

fn squaring<'a>(problem: &'a Problem, count: u64, values: &[Interval]) -> Option<Squaring<'a>> {
    if count == u64::MAX || !Squaring::may_pay(problem, count as f64) {
        return None;
    }
    // One plain step gives the terminal states their values or, from zeros, gives the rewards.
    let mut stepped = values.to_vec();
    step(problem, values, &mut stepped, 0..values.len());
    let steps = if problem.rewards.is_empty() { count - 1 } else { count };
    Squaring::new(problem, Horizon::Steps(steps), steps as f64, &stepped)
}

/// How many states must be known with each number of steps taken, as long as that grows.
fn needed_states(horizons: &[u32], wanted: usize) -> Vec<usize> {
    let further = |&known: &usize| Some(horizons[known - 1] as usize + 1).filter(|&further| further > known);
    std::iter::successors(Some(wanted), further).collect()
}

fn sweep_steps(
    problem: &Problem,
    count: u64,
    values: &mut Vec<Interval>,
    wanted: usize,
    patience: u64,
    mut growth: Option<Growth>,
    step: impl Fn(&[Interval], &mut [Interval], Range<usize>),
) -> Result<Sweeps, Limit> {
    let reach = problem.matrix.horizons();
    let needed = needed_states(&reach, wanted);
    let (mut first_changed, entries_per_state) = (0, problem.matrix.targets.len().div_ceil(values.len()));
    let mut next = values.clone();
    for taken in (0..count).rev() {
        if count - taken > patience {
            return Ok(Sweeps::OutOfPatience);
        }
        if taken % 1024 == 1023 {
            problem.environment.report(format!("{taken} steps to go"), Some(1.0 - taken as f64 / count as f64));
        }
        let known = needed[(taken as usize).min(needed.len() - 1)];
        let first = reach[..known].partition_point(|&last| (last as usize) < first_changed);
        problem.count_sweep((known - first) * entries_per_state)?;
        step(values, &mut next, first..known);
        std::mem::swap(values, &mut next);
        let Some(changed) = (first..known).find(|&state| values[state] != next[state]) else { break };
        first_changed = changed;
        let is_closed = taken >= needed.len() as u64;
        if is_closed && growth.as_mut().is_some_and(|growth| growth.skips(taken, &mut values[..known], wanted)) {
            break;
        }
    }
    Ok(Sweeps::Ended(Termination::Finished))
}

/// Sets `next` to the values one step before `values`, for some of the `states`.
pub fn step(problem: &Problem, values: &[Interval], next: &mut [Interval], states: Range<usize>) {
    let entries = states.len() * problem.matrix.targets.len() / values.len();
    problem.environment.in_parts(&mut next[states.clone()], entries, |offset, part| match problem.optimum {
        Optimum::Max => step_part(problem, values, states.start + offset, part, Optimum::Max),
        Optimum::Min => step_part(problem, values, states.start + offset, part, Optimum::Min),
    });
}

#[inline(always)]
fn step_part(problem: &Problem, values: &[Interval], first: usize, part: &mut [Interval], optimum: Optimum) {
    let (matrix, error) = (problem.matrix, problem.matrix.product_error());
    for (state, next) in (first..).zip(part) {
        if let Some(truth) = problem.terminals[state] {
            *next = truth_value(truth);
            continue;
        }
        let sum = |row| matrix.product(row, Interval::point(problem.reward(row)), values);
        let best = matrix.rows(state).fold(optimum.worst(), |best, row| optimum.best(best, sum(row)));
        let is_certain = |row| matrix.row_targets(row).iter().all(|&target| values[target as usize].low == 1.0);
        let is_one = best.low > 0.999 * problem.cap
            && match optimum {
                Optimum::Max => matrix.rows(state).any(is_certain),
                Optimum::Min => matrix.rows(state).all(is_certain),
            };
        *next = if is_one { Interval::ONE } else { best.widened(error).capped(problem.cap) };
    }
}
