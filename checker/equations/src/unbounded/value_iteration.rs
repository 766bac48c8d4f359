//! Solves a system with one solution by iteration, or by elimination where that is quicker.
//!
//! Two copies are iterated side by side, one with every update shrunk by a small `margin` and one with it stretched.
//! Once a sweep moves no value by half the margin, the plain equations can only raise the first copy and only lower the
//! second, which proves that the solution lies between them. How the copies got there does not matter, so they can be
//! extrapolated or guessed freely. It is the inductive argument of Hartmanns and Kaminski, "Optimistic value
//! iteration", made on both sides.
//!
//! A large chain on which the first sweeps are slow goes to `residual`, and comes back only if that proves nothing.

use surely_numbers::{Interval, TINY};

use super::anderson::Accelerator;
use super::choices::Guesser;
use super::direct::{Guess, eliminated, guess_by_policies};
use super::linear::{Chain, Linear};
use super::residual::Handover;
use super::system::System;
use super::{precise, residual};
use crate::environment::pass_on_stop;
use crate::outcome::{Limit, Termination};
use crate::problem::{Optimum, Problem};

/// Chains up to this size are eliminated at once.
const SMALL: usize = 64;
const SWEEPS_PER_EXTRAPOLATION: u64 = 4;
/// An operation of elimination costs about as much as this many entries of a sweep.
const ELIMINATION_COST: u64 = 16;
/// Where BiCGStab has failed, sweeps are taken to need this many times as many.
const SWEEPS_PER_FAILED_SWEEP: u64 = 8;
/// A small system that needs more is left to the solver in rationals.
const MAX_SMALL_SWEEPS: u64 = 1 << 17;

struct Sweep {
    proves_bounds: bool,
    /// The most that a value changed, relative to its size.
    moved: f64,
}

/// If it is interrupted, it gives the last bounds that were proved, though they are too wide.
pub(super) fn solve_system(
    problem: &Problem,
    system: &System,
    epsilon: f64,
) -> Result<(Vec<Interval>, Termination), Limit> {
    let mut proved = None;
    match (problem.environment.budget.run(|| iterate(problem, system, epsilon, &mut proved)), proved) {
        (Ok(Ok(values)), _) => Ok((values, Termination::Finished)),
        (_, Some(proved)) => Ok((proved, Termination::Interrupted)),
        (Ok(Err(limit)), None) => Err(limit),
        (Err(_), None) => pass_on_stop(),
    }
}

fn iterate(
    problem: &Problem,
    system: &System,
    epsilon: f64,
    proved: &mut Option<Vec<Interval>>,
) -> Result<Vec<Interval>, Limit> {
    let (matrix, count) = (&system.matrix, system.matrix.state_count());
    // Not the problem's cap: a system on the way to a probability may have any values.
    let nothing_known = || Ok(vec![Interval::NOT_NEGATIVE; count]);
    if system.finite_constants().any(|constant| constant.high == f64::INFINITY) {
        return nothing_known();
    }
    let is_large_chain = !matrix.has_choices() && count >= Linear::PAYS_FROM;
    let is_narrow = is_large_chain && problem.environment.eliminates && Chain::whole(matrix).is_narrow();
    let mut handover = (is_large_chain && !is_narrow).then(|| Handover::new(matrix));
    let allowed = system.inherited_width() + epsilon;
    let least_margin = 3.0 * matrix.product_error();
    let mut margin = (epsilon / 256.0).max(least_margin);
    let (mut values, mut accelerator) =
        (vec![Interval::ZERO; count], Accelerator::new(count, problem.environment.bytes));
    // The error of elimination grows with the states, so sweeps get more time if many digits are wanted.
    let eliminates_early = epsilon > 4.0 * count as f64 * matrix.row_error();
    // How many sweeps the system is expected to take, and so elimination may.
    let mut foreseen = if is_narrow { 1024 } else { 0 };
    let mut next_elimination = match count {
        _ if !problem.environment.eliminates => u64::MAX,
        ..=SMALL if !matrix.has_choices() => 0,
        _ if is_narrow && eliminates_early => 64,
        ..=4096 => 256,
        _ => 1024,
    };
    let mut guesser = Guesser::new(problem, system, least_margin);
    for sweeps in 0.. {
        if guesser.guess_if_due(sweeps, &mut margin, &mut values) {
            accelerator.restart();
        }
        let worth = sweeps.max(foreseen);
        let work = (worth * matrix.targets.len() as u64 / ELIMINATION_COST).max(count.min(SMALL).pow(3) as u64 + 4096);
        let last_resort = (work * ELIMINATION_COST).max(1 << 24);
        if sweeps == next_elimination {
            next_elimination = 4 * sweeps.max(32);
            if matrix.has_choices() {
                match guess_by_policies(problem, system, &mut margin, least_margin, &mut values, work) {
                    Guess::TooStiff => {
                        return precise::solve(problem, system, &values, last_resort).map_or_else(nothing_known, Ok);
                    }
                    Guess::Made => accelerator.restart(),
                    Guess::TooCostly => {}
                }
            } else if let Some(values) = eliminated(problem, system, work) {
                return Ok(values);
            }
        }
        if sweeps == MAX_SMALL_SWEEPS && matrix.targets.len() < 10_000 {
            break;
        }
        if count <= SMALL && sweeps <= SMALL as u64 {
            // These are not interrupted: the system around an end component may be all that lies between its bounds
            // so far and the answer.
            let _ = problem.sweeps.add();
        } else {
            problem.count_sweep(matrix.targets.len())?;
        }
        let Sweep { proves_bounds, moved } = sweep(system, problem.optimum, &mut values, margin);
        if !proves_bounds && (sweeps + 1) % SWEEPS_PER_EXTRAPOLATION != 0 {
            continue;
        }
        if handover.take_if(|handover| !proves_bounds && handover.is_due(sweeps, moved)).is_some() {
            accelerator.release();
            let (before, guess) = (problem.sweeps.count(), values.iter().map(|value| value.low).collect());
            if let Some(values) = residual::solve(problem, system, guess, epsilon)? {
                return Ok(values);
            }
            foreseen = SWEEPS_PER_FAILED_SWEEP * (problem.sweeps.count() - before);
            next_elimination =
                if eliminates_early && foreseen > next_elimination { sweeps + 1 } else { next_elimination };
        }
        if (proves_bounds || sweeps % 256 == 255) && !values.iter().all(|value| value.high.is_finite()) {
            break;
        }
        let is_near = proves_bounds || moved < 1e-3;
        let width = if is_near { values.iter().map(|value| value.relative_width()).fold(0.0, f64::max) } else { 0.0 };
        if proves_bounds && (width <= allowed || margin == least_margin) {
            // Elimination does not mind how long paths are.
            let is_wide = width > allowed + problem.epsilon && problem.environment.eliminates;
            if !is_wide || matrix.has_choices() && 4.0 * precise::least_width(system) + allowed > width {
                return Ok(values);
            }
            let values = proved.insert(values);
            let better = match matrix.has_choices() {
                true => precise::solve(problem, system, values, last_resort),
                false => eliminated(problem, system, last_resort),
            };
            return Ok(better.unwrap_or_else(|| std::mem::take(values)));
        }
        if width > allowed && margin > least_margin && (proves_bounds || moved < width) {
            if proves_bounds {
                *proved = Some(values.clone());
            }
            let shrink = (epsilon / (width - allowed + epsilon) / 2.0).max(least_margin / margin);
            margin = (margin * shrink).max(least_margin);
            values.iter_mut().for_each(|value| *value = narrowed(*value, shrink));
            accelerator.restart();
        } else {
            accelerator.extrapolate(&mut values, moved);
        }
        problem.report_sweeps(sweeps, count);
    }
    nothing_known()
}

fn narrowed(value: Interval, factor: f64) -> Interval {
    let (middle, half) = (value.low.midpoint(value.high), (value.high - value.low) / 2.0 * factor);
    Interval { low: middle - half, high: middle + half }
}

/// One Gauss–Seidel sweep.
fn sweep(system: &System, optimum: Optimum, values: &mut [Interval], margin: f64) -> Sweep {
    let best = |state, values: &[Interval], optimum: Optimum| {
        let best = |best: Interval, row| optimum.best(best, system.row_value(row, values));
        system.matrix.rows(state).fold(optimum.worst(), best)
    };
    match optimum {
        _ if !system.matrix.has_choices() => {
            sweep_with(values, margin, |state, values| system.row_value(state, values))
        }
        Optimum::Max => sweep_with(values, margin, |state, values| best(state, values, Optimum::Max)),
        Optimum::Min => sweep_with(values, margin, |state, values| best(state, values, Optimum::Min)),
    }
}

#[inline(never)]
fn sweep_with(values: &mut [Interval], margin: f64, update: impl Fn(usize, &[Interval]) -> Interval) -> Sweep {
    let (mut proves_bounds, mut moved) = (true, 0.0);
    for state in 0..values.len() {
        let (old, sum) = (values[state], update(state, values));
        let new = Interval { low: sum.low * (1.0 - margin), high: sum.high * (1.0 + margin) };
        let new = if new.low < TINY { sum.widened(margin) } else { new };
        proves_bounds &= (new.low >= old.low * (1.0 - margin / 2.0)) & (new.high <= old.high * (1.0 + margin / 2.0));
        let change = (new.high - old.high).abs();
        if change > moved * new.high {
            moved = change / new.high;
        }
        values[state] = new;
    }
    Sweep { proves_bounds, moved }
}
