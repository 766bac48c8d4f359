//! Elimination in floating point: it solves a chain's system, and guesses for one with choices.

use num_traits::Zero;
use surely_model::Optimum;

use super::Task;
use super::eliminate::{Allowance, Equation, eliminate};
use super::system::System;
use super::wide::Wide;
use crate::bounds::{Bounds, LEAST_PROBABILITY, ROUNDING, TINY};
use crate::halt::Work;

pub(super) enum Guess {
    Made,
    TooDear,
    /// Paths are so long that the stretched equations have no solution.
    TooStiff,
}

impl System {
    /// `leak` adds to the row's chance of leaving.
    fn equation<const N: usize>(&self, row: usize, leak: f64, constants: fn(Bounds) -> [f64; N]) -> Equation<Wide, N> {
        let terms = self.matrix.entries(row).map(|(target, weight)| (target as u32, weight.into())).collect();
        let exit = self.exit(row);
        Equation { terms, exit: (exit.chance + leak).into(), constants: constants(exit.constant).map(Wide::from) }
    }
}

impl Task<'_> {
    fn allowance(&self, system: &System, work: u64) -> Option<Allowance> {
        Allowance::new::<Wide>(&system.matrix, work, self.means.bytes)
    }

    /// Elimination never subtracts. So each step only changes some rows by a relative error, and by the matrix-tree
    /// theorem the solution changes by at most twice the sum of those errors.
    pub(super) fn eliminated(&self, system: &System, work: u64) -> Work<Option<Vec<Bounds>>> {
        let Some(mut allowance) = self.allowance(system, work) else { return Ok(None) };
        // A smaller constant may stand for a reward that underflowed.
        let ends = |Bounds { low, high }| [if low < TINY * LEAST_PROBABILITY { 0.0 } else { low }, high];
        let equation = |row| system.equation(row, 0.0, ends);
        let equations = (0..system.matrix.row_count()).map(equation).collect();
        let Some(solved) = eliminate(equations, &mut allowance, self.budget)? else { return Ok(None) };
        let spent = (work - allowance.work) as f64;
        let error = 2.0 * (solved.len() as f64 * system.matrix.row_error() + 2.0 * spent * ROUNDING);
        let widen = |[low, high]: [Wide; 2]| {
            let high = if high.is_zero() { 0.0 } else { high.to_f64().max(TINY) };
            Bounds { low: low.to_f64(), high }.finite().widened(error.exp_m1() * 1.001)
        };
        Ok((error < 1e-3).then(|| solved.into_iter().map(widen).collect()))
    }

    /// Looks for the limits of the two copies by policy iteration, and lowers the `margin` until they are close.
    pub(super) fn guess_by_policies(
        &self,
        system: &System,
        margin: &mut f64,
        least_margin: f64,
        values: &mut Vec<Bounds>,
        work: u64,
    ) -> Work<Guess> {
        let Some(mut allowance) = self.allowance(system, work) else { return Ok(Guess::TooDear) };
        let mut guess = values.clone();
        loop {
            for stretch in [-*margin, *margin] {
                match self.iterate_policies(system, stretch, &mut guess, &mut allowance)? {
                    Guess::TooDear => return Ok(Guess::TooDear),
                    Guess::TooStiff => guess.iter_mut().for_each(|value| value.high = f64::INFINITY),
                    Guess::Made => {}
                }
            }
            let spread = guess.iter().map(|value| value.spread()).fold(0.0, f64::max);
            if spread < 0.1 {
                *values = guess;
                return Ok(Guess::Made);
            }
            if *margin == least_margin {
                return Ok(Guess::TooStiff);
            }
            *margin = least_margin;
        }
    }

    /// Works on the lower copy if `stretch` is negative, and leaves its result as the start of the upper one.
    fn iterate_policies(
        &self,
        system: &System,
        stretch: f64,
        values: &mut [Bounds],
        allowance: &mut Allowance,
    ) -> Work<Guess> {
        let (matrix, is_low) = (&system.matrix, stretch < 0.0);
        let constants: fn(Bounds) -> [f64; 1] =
            if is_low { |constant| [constant.low] } else { |constant| [constant.high] };
        let sign = if self.optimum == Optimum::Max { 1.0 } else { -1.0 };
        let mut policy = Vec::new();
        loop {
            let worth = |row: usize| sign * constants(system.row_value(row, values))[0];
            let improve = |state: usize| {
                let best = matrix.rows(state).max_by(|&left, &right| worth(left).total_cmp(&worth(right))).unwrap_or(0);
                let is_as_good = |&row: &usize| worth(best) - worth(row) <= (worth(row) * stretch).abs() / 8.0;
                policy.get(state).copied().filter(is_as_good).unwrap_or(best)
            };
            let improved: Vec<usize> = (0..values.len()).map(improve).collect();
            if std::mem::replace(&mut policy, improved) == policy {
                return Ok(Guess::Made);
            }
            let equations = policy.iter().map(|&row| system.equation(row, -stretch / (1.0 + stretch), constants));
            let Some(solved) = eliminate(equations.collect(), allowance, self.budget)? else {
                return Ok(Guess::TooDear);
            };
            let solved: Vec<f64> = solved.into_iter().map(|[value]| value.to_f64()).collect();
            if solved.iter().any(|value| !(0.0..f64::INFINITY).contains(value)) {
                return Ok(Guess::TooStiff);
            }
            for (value, high) in values.iter_mut().zip(solved) {
                *value = Bounds { low: if is_low { high } else { value.low }, high };
            }
        }
    }
}
