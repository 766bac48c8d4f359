//! Backward induction over many steps, with one double for each state in place of its bounds.
//!
//! A step is monotone, commutes with scaling and never subtracts. So each adds a known share to the error, and the bounds
//! follow at the end. A window of states is left out while none of those that it reads has changed.

use surely_numbers::{Interval, ROUNDING, TINY};

use super::sliced::{ALMOST_ONE, Sliced, SlicedChoices};
use crate::outcome::Limit;
use crate::problem::{Problem, range};

/// With fewer steps or entries, slicing the matrix does not pay.
const LEAST_STEPS: u64 = 48;
const LEAST_ENTRIES: usize = 1 << 10;
/// The share of the allowed width that the rounding may use, and so may the widths at the start.
const SHARE_OF_EPSILON: f64 = 1.0 / 16.0;
/// Sums of greater values might overflow.
const MOST_VALUE: f64 = 1e300;

pub(super) fn suits(problem: &Problem, count: u64) -> bool {
    count >= LEAST_STEPS
        && problem.matrix.targets.len() >= LEAST_ENTRIES
        && count as f64 * problem.matrix.product_error() <= SHARE_OF_EPSILON * problem.epsilon.min(1e-2)
        && (problem.cap.is_infinite() || problem.cap == 1.0 && problem.rewards.is_empty())
}

/// As `bounded::steps` if it `suits`, once the terminal states have their values. `needed` has the number of states that
/// must be right with each number of steps to go, and its last for all greater. Says whether it took the steps.
pub(super) fn take(problem: &Problem, count: u64, values: &mut [Interval], needed: &[usize]) -> Result<bool, Limit> {
    let needed_at = |to_go: u64| needed[(to_go as usize).min(needed.len() - 1)];
    let read = &values[..needed_at(count)];
    let doubt = read.iter().filter(|it| it.high > TINY).map(|it| it.width() / it.high).fold(0.0, f64::max);
    let most = range(values).high + count as f64 * problem.rewards.iter().copied().fold(0.0, f64::max);
    let is_plain = doubt <= SHARE_OF_EPSILON * problem.epsilon.min(1e-2) && most <= MOST_VALUE;
    let Some(matrix) = is_plain.then(|| SlicedChoices::new(problem)).flatten() else { return Ok(false) };
    let is_certain = |low: f64| problem.cap == 1.0 && low == 1.0;
    let mut now = matrix.vector(|state| match values[state] {
        Interval::ZERO => 0.0,
        value if is_certain(value.low) => 1.0,
        value => value.high.clamp(TINY, ALMOST_ONE * problem.cap),
    });
    let (mut next, mut has_changed) = (now.clone(), vec![true; now.len().div_ceil(Sliced::WINDOW)]);
    problem.environment.with_team(problem.matrix.targets.len(), |team| {
        for to_go in (0..count).rev() {
            if to_go % 1024 == 1023 {
                problem.environment.report(format!("{to_go} steps to go"), Some(1.0 - to_go as f64 / count as f64));
            }
            let changed: Vec<usize> = (0..has_changed.len()).filter(|&window| has_changed[window]).collect();
            let is_due = |window: usize| {
                let reads = matrix.reads(window);
                changed.get(changed.partition_point(|&it| it < reads.start)).is_some_and(|it| reads.contains(it))
            };
            has_changed.fill(false);
            let parts = next.chunks_mut(Sliced::WINDOW).zip(&mut has_changed).enumerate();
            let known = needed_at(to_go).div_ceil(Sliced::WINDOW);
            let due: Vec<_> = parts.take(known).filter(|(window, _)| is_due(*window)).collect();
            if due.is_empty() {
                break;
            }
            problem.count_sweep(due.iter().map(|(window, _)| matrix.entries(*window)).sum())?;
            team.for_each(due.into_iter(), |(window, (part, has_changed))| {
                matrix.step(window, &now, part);
                *has_changed = *part != now[window * Sliced::WINDOW..][..part.len()];
            });
            std::mem::swap(&mut now, &mut next);
        }
        Ok(())
    })?;
    let error = 1.01 * (count as f64 * problem.matrix.product_error() + doubt + 8.0 * ROUNDING);
    for (state, bounds) in values[..needed[0]].iter_mut().enumerate() {
        *bounds = match now[matrix.place(state)] {
            value if value == 0.0 || is_certain(value) => Interval::point(value),
            value => Interval::new(value - 2.0 * (count + 1) as f64 * TINY, value).widened(error).capped(problem.cap),
        };
    }
    problem.fix_terminals(values);
    Ok(true)
}
