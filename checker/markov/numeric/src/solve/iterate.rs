//! Solves a system with one solution by iteration, or by elimination where that is quicker.
//!
//! Two copies are iterated side by side, one with every update shrunk by a small `margin` and one with it stretched.
//! Once a sweep moves no value by half the margin, the plain equations can only raise the first copy and only lower the
//! second, which proves that the solution lies between them. How the copies got there does not matter, so they can be
//! extrapolated freely.

use surely_engine::Progress;
use surely_model::Optimum;

use super::Task;
use super::accelerate::Accelerator;
use super::eliminate::{Equation, eliminate};
use super::system::{Exit, System};
use crate::bounds::{Bounds, ROUNDING, TINY};
use crate::halt::Work;

/// Chains up to this size are eliminated at once.
const SMALL: usize = 64;
const SWEEPS_PER_EXTRAPOLATION: u64 = 4;
/// An operation of elimination costs about as much as this many entries of a sweep.
const ELIMINATION_COST: u64 = 16;
/// A small system that needs more is left to the solver in rationals.
const MAX_SMALL_SWEEPS: u64 = 1 << 17;

impl Task<'_> {
    pub(super) fn solve_system(&self, system: &System, epsilon: f64) -> Work<Vec<Bounds>> {
        let (matrix, count) = (&system.matrix, system.matrix.state_count());
        let usable = system.exits().map(|exit| exit.constant).filter(|constant| !constant.is_infinite());
        let nothing_known = || vec![Bounds { low: 0.0, high: self.cap }; count];
        if usable.clone().any(|constant| constant.high == f64::INFINITY) {
            return Ok(nothing_known());
        }
        let allowed = usable.map(|constant| constant.spread()).fold(0.0, f64::max) + epsilon;
        let least_margin = 8.0 * matrix.row_error();
        let mut margin = (epsilon / 256.0).max(least_margin);
        let (mut values, mut accelerator) = (vec![Bounds::ZERO; count], Accelerator::new(count));
        let mut next_elimination = match count { ..=SMALL => 0, ..=4096 => 128, _ => 1024 };
for sweeps in 0.. {
            if sweeps == next_elimination && !matrix.has_choices() {
                let work = (sweeps * matrix.targets.len() as u64 / ELIMINATION_COST).max(SMALL.pow(3) as u64);
                if let Some(values) = self.eliminated(system, work)? {
                    return Ok(values);
                }
                next_elimination = 4 * sweeps.max(32);
            }
            if sweeps == MAX_SMALL_SWEEPS && matrix.targets.len() < 10_000 {
                break;
            }
            self.count_sweep()?;
            let proved = match self.optimum {
                _ if !matrix.has_choices() => {
                    sweep(&mut values, margin, |state, values| matrix.product(state, system.exit(state).constant, values))
                }
                Optimum::Max => {
                    sweep(&mut values, margin, |state, values| best_row(system, state, values, Optimum::Max))
                }
                Optimum::Min => {
                    sweep(&mut values, margin, |state, values| best_row(system, state, values, Optimum::Min))
                }
            };
            if !proved && sweeps % SWEEPS_PER_EXTRAPOLATION != SWEEPS_PER_EXTRAPOLATION - 1 {
                continue;
            }
            let spread = values.iter().map(|value| value.spread()).fold(0.0, f64::max);
if proved && (spread <= allowed || margin == least_margin) {
                // Elimination does not mind how long paths are.
                let work = (1 << 24).max(sweeps * matrix.targets.len() as u64);
                let better = if spread > allowed + self.epsilon && !matrix.has_choices() {
                    self.eliminated(system, work)?
                } else {
                    None
                };
                return Ok(better.unwrap_or(values));
            }
            if spread > allowed && margin > least_margin && (proved || accelerator.is_near(spread)) {
                let shrink = (epsilon / (spread - allowed + epsilon) / 4.0).max(least_margin / margin);
                margin = (margin * shrink).max(least_margin);
                values.iter_mut().for_each(|value| *value = narrowed(*value, shrink));
                accelerator.forget();
            } else if sweeps >= 2 * SWEEPS_PER_EXTRAPOLATION {
                accelerator.extrapolate(&mut values);
            }
            if sweeps % 256 == 255 {
                self.budget.report(Progress {
                    message: format!("{sweeps} sweeps over {count} states"),
                    ..Progress::default()
                });
            }
        }
        Ok(nothing_known())
    }

    /// Elimination never subtracts. So each step only changes some rows by a relative error, and by the matrix-tree
    /// theorem the solution changes by at most twice the sum of those errors.
    fn eliminated(&self, system: &System, mut work: u64) -> Work<Option<Vec<Bounds>>> {
        let (matrix, allowance) = (&system.matrix, work);
        let equation = |(row, exit): (usize, &Exit)| Equation {
            terms: matrix.entries(row).map(|(target, weight)| (target as u32, weight)).collect(),
            exit: exit.chance, constants: [exit.constant.low, exit.constant.high],
        };
        let Some(solved) =
            eliminate(system.exits().enumerate().map(equation).collect(), &mut work, self.budget)?
        else {
            return Ok(None);
        };
        let error = 2.0 * (solved.len() as f64 * matrix.row_error() + 2.0 * (allowance - work) as f64 * ROUNDING);
        let widen = |[low, high]: [f64; 2]| Bounds { low, high }.widened(error.exp_m1() * 1.001);
        Ok((error < 1e-3).then(|| solved.into_iter().map(widen).collect()))
    }
}

fn narrowed(value: Bounds, factor: f64) -> Bounds {
    let (middle, half) = (value.low.midpoint(value.high), (value.high - value.low) / 2.0 * factor);
    Bounds { low: middle - half, high: middle + half }
}

#[inline(always)]
fn best_row(system: &System, state: usize, values: &[Bounds], optimum: Optimum) -> Bounds {
    let best = |best: Bounds, row| best.best(system.matrix.product(row, system.exit(row).constant, values), optimum);
    system.matrix.rows(state).fold(Bounds::worst(optimum), best)
}

/// One Gauss–Seidel sweep. Tells whether it proves the values to be bounds.
#[inline(always)]
fn sweep(values: &mut [Bounds], margin: f64, update: impl Fn(usize, &[Bounds]) -> Bounds) -> bool {
    let mut proved = true;
    for state in 0..values.len() {
        let (old, sum) = (values[state], update(state, values));
        let new = Bounds { low: sum.low * (1.0 - margin), high: sum.high * (1.0 + margin) };
        let new = if new.low < TINY { sum.widened(margin) } else { new };
        proved &= (new.low >= old.low * (1.0 - margin / 2.0)) & (new.high <= old.high * (1.0 + margin / 2.0));
        values[state] = new;
    }
    proved
}
