//! The values of a policy in one of its strongly connected components: by sweeps or, if those are slow, by elimination or
//! a Krylov method.

use surely_budget::meter;
use surely_numbers::TINY;

use super::super::linear::{Chain, Linear, Residual};
use super::note_move;
use crate::elimination::{Equation, WorkLimit, eliminate};
use crate::matrix::Matrix;
use crate::outcome::Limit;
use crate::problem::Problem;

/// The rate of convergence is judged over so many sweeps.
const SWEEPS_PER_LOOK: i32 = 4;
const MOST_LOOKS: usize = 64;
/// The rate must promise the tolerance within so many more looks.
const LOOKS_AHEAD: i32 = 6;
/// A policy that deserves no more than this is far from the best, and maybe stiff. It gets only a few sweeps.
const ROUGH: f64 = 1e-3;
const MOST_ROUGH_LOOKS: usize = 12;
const MOST_REDUCTIONS: usize = 12;
/// The operations that elimination may take for each entry: where it is tried first, and where it is the last resort.
const CHEAP: u64 = 32;
const DEAR: u64 = 256;
/// Elimination goes first for fewer states.
const FEW: usize = 256;

pub(super) struct Cycle {
    pub matrix: Matrix,
    /// For each state, its reward and what it gets outside.
    pub constants: Vec<f64>,
    /// For each state, its chance of going outside.
    pub chances: Vec<f64>,
    pub values: Vec<f64>,
    /// The Krylov method has failed on some cycle, and is not tried again.
    is_stiff: bool,
}

impl Default for Cycle {
    fn default() -> Self {
        Self {
            matrix: Matrix::new(false),
            constants: Vec::new(),
            chances: Vec::new(),
            values: Vec::new(),
            is_stiff: false,
        }
    }
}

impl Cycle {
    /// Tells whether it got within the `tolerance`, or as far as is useful.
    #[inline(never)]
    pub(super) fn solve(&mut self, problem: &Problem, stretch: f64, tolerance: f64) -> Result<bool, Limit> {
        let (mut moved, leak) = (self.sweep(stretch), -stretch / (1.0 + stretch));
        for look in 0..MOST_LOOKS {
            let before = moved;
            for _ in 0..SWEEPS_PER_LOOK {
                if moved <= tolerance {
                    return Ok(true);
                }
                moved = self.sweep(stretch);
            }
            if self.chances.iter().all(|&chance| chance == 0.0) {
                // It is never left, and the sweeps have made it dearer.
                return Ok(true);
            }
            if tolerance >= ROUGH && look == MOST_ROUGH_LOOKS {
                let found = self.is_cheap().then(|| self.by_elimination(problem, leak, CHEAP)).flatten();
                self.adopt(found);
                return Ok(true);
            }
            let is_slow = tolerance < ROUGH && look > 0 && moved * (moved / before).powi(LOOKS_AHEAD) > tolerance;
            if is_slow && moved < 0.5 {
                let found = self.without_sweeps(problem, leak, tolerance)?;
                return Ok(self.adopt(found));
            }
        }
        Ok(moved <= tolerance)
    }

    /// Gives the most that a value moved, relative to its size.
    fn sweep(&mut self, stretch: f64) -> f64 {
        meter::spend_words(self.matrix.targets.len(), 0);
        let (mut moved, values) = (0.0, &mut self.values[..]);
        for (state, &constant) in self.constants.iter().enumerate() {
            let sum = self.matrix.entries(state).fold(constant, |sum, (target, weight)| sum + weight * values[target]);
            let new = sum * (1.0 + stretch);
            note_move(&mut moved, std::mem::replace(&mut values[state], new), new);
        }
        moved
    }

    /// With a negative leak, what was `found` may make no sense. Tells whether it does.
    fn adopt(&mut self, found: Option<Vec<f64>>) -> bool {
        let makes_sense = |values: &Vec<f64>| values.iter().all(|value| (0.0..f64::INFINITY).contains(value));
        found.filter(makes_sense).map(|values| self.values = values).is_some()
    }

    /// Whether elimination is likely to be.
    fn is_cheap(&self) -> bool {
        self.values.len() < FEW || Chain::whole(&self.matrix).is_narrow()
    }

    /// `leak` adds to each chance of leaving.
    fn without_sweeps(&mut self, problem: &Problem, leak: f64, tolerance: f64) -> Result<Option<Vec<f64>>, Limit> {
        let mut found =
            (!self.is_stiff && self.is_cheap()).then(|| self.by_elimination(problem, leak, CHEAP)).flatten();
        if found.is_none() && !self.is_stiff {
            found = self.by_krylov(problem, leak, tolerance)?;
            self.is_stiff = found.is_none();
        }
        Ok(found.or_else(|| self.by_elimination(problem, leak, DEAR)))
    }

    fn by_elimination(&self, problem: &Problem, leak: f64, work_per_entry: u64) -> Option<Vec<f64>> {
        problem.environment.eliminates.then_some(())?;
        let work = work_per_entry * self.matrix.targets.len() as u64;
        let mut limit = WorkLimit::new::<f64>(&self.matrix, work, problem.environment.bytes).ok()?;
        let equation = |state: usize| Equation {
            terms: self.matrix.entries(state).map(|(target, weight)| (target as u32, weight)).collect(),
            exit: self.chances[state] + leak,
            constants: [self.constants[state]],
        };
        eliminate((0..self.values.len()).map(equation).collect(), &mut limit).ok().map(Vec::into_flattened)
    }

    fn by_krylov(&self, problem: &Problem, leak: f64, tolerance: f64) -> Result<Option<Vec<f64>>, Limit> {
        let (chain, chance) = (Chain::whole(&self.matrix), |state: usize| self.chances[state] + leak);
        let Some(mut linear) = Linear::new(problem, chain, chance) else { return Ok(None) };
        let mut values = self.values.clone();
        for _ in 0..MOST_REDUCTIONS {
            let spread = linear.measure(0.0, |state| Residual {
                value: self.constants[state] + chain.drift(state, chance(state), &values).0,
                error: 0.0,
                unit: values[state].max(self.values[state] / 1024.0) + TINY,
            })?;
            if spread.size() <= tolerance {
                return Ok(Some(values));
            }
            if !spread.size().is_finite() || !linear.reduce(&mut values, tolerance / spread.size())? {
                break;
            }
        }
        Ok(None)
    }
}
