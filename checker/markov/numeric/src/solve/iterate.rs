//! Solves a system with one solution by iteration, or by elimination where that is quicker.
//!
//! Two copies are iterated side by side, one with every update shrunk by a small `margin` and one with it stretched.
//! Once a sweep moves no value by half the margin, the plain equations can only raise the first copy and only lower the
//! second, which proves that the solution lies between them. How the copies got there does not matter, so they can be
//! extrapolated or guessed freely.

use surely_engine::Progress;
use surely_model::Optimum;

use super::Task;
use super::accelerate::Accelerator;
use super::direct::Guess;
use super::system::System;
use crate::bounds::{Bounds, TINY};
use crate::halt::Work;

/// Chains up to this size are eliminated at once.
const SMALL: usize = 64;
const SWEEPS_PER_EXTRAPOLATION: u64 = 4;
/// An operation of elimination costs about as much as this many entries of a sweep.
const ELIMINATION_COST: u64 = 16;
/// A small system that needs more is left to the solver in rationals.
const MAX_SMALL_SWEEPS: u64 = 1 << 17;

struct Sweep {
    proves_bounds: bool,
    /// The most that a value changed, relative to its size.
    moved: f64,
}

impl Task<'_> {
    pub(super) fn solve_system(&self, system: &System, epsilon: f64) -> Work<Vec<Bounds>> {
        let (matrix, count) = (&system.matrix, system.matrix.state_count());
        // Not the task's cap: a system on the way to a probability may have any values.
        let nothing_known = || Ok(vec![Bounds { low: 0.0, high: f64::INFINITY }; count]);
        if system.finite_constants().any(|constant| constant.high == f64::INFINITY) {
            return nothing_known();
        }
        let allowed = system.inherited_spread() + epsilon;
        let least_margin = 3.0 * matrix.product_error();
        let mut margin = (epsilon / 256.0).max(least_margin);
        let (mut values, mut accelerator) = (vec![Bounds::ZERO; count], Accelerator::new(count, self.means.bytes));
        let mut next_elimination = match count {
            _ if !self.means.eliminates => u64::MAX,
            ..=SMALL if !matrix.has_choices() => 0,
            ..=4096 => 256,
            _ => 1024,
        };
        // The last bounds that were proved but too wide, which a stop leaves as the result.
        let mut proved = None;
        for sweeps in 0.. {
            let work =
                (sweeps * matrix.targets.len() as u64 / ELIMINATION_COST).max(count.min(SMALL).pow(3) as u64 + 4096);
            if sweeps == next_elimination {
                next_elimination = 4 * sweeps.max(32);
                if matrix.has_choices() {
                    match self.guess_by_policies(system, &mut margin, least_margin, &mut values, work)? {
                        Guess::TooStiff => break,
                        Guess::Made => accelerator.restart(),
                        Guess::TooDear => {}
                    }
                } else if let Some(values) = self.eliminated(system, work)? {
                    return Ok(values);
                }
            }
            if sweeps == MAX_SMALL_SWEEPS && matrix.targets.len() < 10_000 {
                break;
            }
            // The system around an end component may be all that lies between its bounds so far and the answer.
            if let Err(stop) = self.count_sweep()
                && (count > SMALL || sweeps > SMALL as u64)
            {
                return proved.ok_or(stop);
            }
            let Sweep { proves_bounds, moved } = sweep(system, self.optimum, &mut values, margin);
            if !proves_bounds && (sweeps + 1) % SWEEPS_PER_EXTRAPOLATION != 0 {
                continue;
            }
            if (proves_bounds || sweeps % 256 == 255) && !values.iter().all(|value| value.high.is_finite()) {
                break;
            }
            let is_near = proves_bounds || moved < 1e-3;
            let spread = if is_near { values.iter().map(|value| value.spread()).fold(0.0, f64::max) } else { 0.0 };
            if proves_bounds && (spread <= allowed || margin == least_margin) {
                // Elimination does not mind how long paths are.
                let is_wide = spread > allowed + self.epsilon && !matrix.has_choices() && self.means.eliminates;
                let better = is_wide.then(|| self.eliminated(system, (work * ELIMINATION_COST).max(1 << 24)));
                return Ok(better.and_then(|better| better.ok()?).unwrap_or(values));
            }
            if spread > allowed && margin > least_margin && (proves_bounds || moved < spread) {
                if proves_bounds {
                    proved = Some(values.clone());
                }
                let shrink = (epsilon / (spread - allowed + epsilon) / 2.0).max(least_margin / margin);
                margin = (margin * shrink).max(least_margin);
                values.iter_mut().for_each(|value| *value = narrowed(*value, shrink));
                accelerator.restart();
            } else {
                accelerator.extrapolate(&mut values, moved);
            }
            self.report_sweeps(sweeps, count);
        }
        nothing_known()
    }

    pub(super) fn report_sweeps(&self, sweeps: u64, states: usize) {
        if sweeps % 256 == 255 {
            let message = format!("{sweeps} sweeps over {states} states");
            self.budget.report(Progress { message, ..Progress::default() });
        }
    }
}

fn narrowed(value: Bounds, factor: f64) -> Bounds {
    let (middle, half) = (value.low.midpoint(value.high), (value.high - value.low) / 2.0 * factor);
    Bounds { low: middle - half, high: middle + half }
}

/// One Gauss–Seidel sweep.
fn sweep(system: &System, optimum: Optimum, values: &mut [Bounds], margin: f64) -> Sweep {
    let best = |state, values: &[Bounds], optimum| {
        let best = |best: Bounds, row| best.best(system.row_value(row, values), optimum);
        system.matrix.rows(state).fold(Bounds::worst(optimum), best)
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
fn sweep_with(values: &mut [Bounds], margin: f64, update: impl Fn(usize, &[Bounds]) -> Bounds) -> Sweep {
    let (mut proves_bounds, mut moved) = (true, 0.0);
    for state in 0..values.len() {
        let (old, sum) = (values[state], update(state, values));
        let new = Bounds { low: sum.low * (1.0 - margin), high: sum.high * (1.0 + margin) };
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
