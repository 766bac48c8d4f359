//! The limit of one copy by modified policy iteration (Puterman, "Markov Decision Processes"). A sweep over all rows picks
//! a policy, whose values are then found about as well as it deserves.

use surely_numbers::{Interval, ROUNDING};

use super::evaluation::Evaluation;
use super::start::nearest_first;
use super::{Side, note_move};
use crate::outcome::Limit;
use crate::problem::{Optimum, Problem};

/// A policy is evaluated until the values move by this share of what its choice has moved them.
const ACCURACY: f64 = 1e-2;
const MOST_POLICIES: usize = 200;
/// So many policies in a row may fail to move the values less than any before.
const PATIENCE: usize = 24;
/// For so many policies that have not halved the move, each gets a further pair of sweeps.
const SLOW_POLICIES_PER_PAIR: usize = 4;
const MOST_PAIRS: usize = 4;
/// The copies may be this many margins apart, to spare a solve.
const WIDEST_GAP: f64 = 2048.0;

pub(super) struct Search<'a> {
    problem: &'a Problem<'a>,
    side: Side<'a>,
    policy: Vec<u32>,
    values: Vec<f64>,
    evaluation: Evaluation,
}

impl<'a> Search<'a> {
    pub(super) fn new(problem: &'a Problem<'a>, side: Side<'a>, start: &[Interval]) -> Self {
        let policy = side.system.matrix.first_row[..start.len()].to_vec();
        let values = start.iter().map(|value| side.end(*value)).collect();
        Self { problem, side, policy, values, evaluation: Evaluation::default() }
    }

    /// For a least cost.
    pub(super) fn start_from_exits(&mut self) -> Result<(), Limit> {
        nearest_first(self.side.system, &mut self.policy, &mut self.values);
        self.evaluation.follow(self.side.system, &self.policy);
        self.evaluation.solve(self.problem, self.side, &mut self.values, ACCURACY).map(drop)
    }

    /// Well within what the proof of a copy allows.
    fn tolerance(&self) -> f64 {
        (self.side.stretch.abs() / 8.0).max(8.0 * ROUNDING)
    }

    /// Tells whether it has found the limit.
    pub(super) fn run(&mut self) -> Result<bool, Limit> {
        let (mut least_move, mut fruitless, mut slow) = (f64::INFINITY, 0, 0);
        for round in 0..MOST_POLICIES {
            let (mut moved, mut switched) = (0.0, 0);
            // A better row may show only once its successor has switched. Sweeps both ways carry that further.
            for is_backwards in (0..=2 * (slow / SLOW_POLICIES_PER_PAIR).min(MOST_PAIRS)).map(|pass| pass % 2 == 1) {
                self.problem.count_sweep(self.side.system.matrix.targets.len())?;
                let (most, count) = match self.problem.optimum {
                    Optimum::Max => self.improve(is_backwards, |new, old| new > old),
                    Optimum::Min => self.improve(is_backwards, |new, old| new < old),
                };
                (moved, switched) = (most, switched + count);
            }
            slow += usize::from(moved > least_move / 2.0);
            (least_move, fruitless) = if moved < least_move { (moved, 0) } else { (least_move, fruitless + 1) };
            if fruitless == PATIENCE || !self.values.iter().all(|value| value.is_finite()) {
                break;
            }
            if moved <= 2.0 * self.tolerance() && round > 0 {
                return Ok(true);
            }
            if switched > 0 || round == 0 {
                self.evaluation.follow(self.side.system, &self.policy);
            }
            let asked = if switched == 0 { 0.0 } else { moved.min(1.0) * ACCURACY }.max(self.tolerance());
            if !self.evaluation.solve(self.problem, self.side, &mut self.values, asked)? {
                break;
            }
        }
        Ok(false)
    }

    /// Both copies under the last policy that was evaluated.
    pub(super) fn copies(mut self) -> Result<Option<Vec<Interval>>, Limit> {
        let Self { problem, side, .. } = self;
        let (mut other, gap, tolerance) =
            (self.values.clone(), self.evaluation.gap(side, &self.values), self.tolerance());
        if gap <= WIDEST_GAP * side.stretch.abs() {
            other.iter_mut().for_each(|value| *value *= 1.0 - gap.copysign(side.stretch));
        } else if !self.evaluation.solve(problem, Side { stretch: -side.stretch, ..side }, &mut other, tolerance)? {
            return Ok(None);
        }
        let both = |(&own, other): (&f64, f64)| {
            let (low, high) = if side.stretch < 0.0 { (own, other) } else { (other, own) };
            (0.0..f64::INFINITY).contains(&other).then_some(Interval { low, high })
        };
        Ok(self.values.iter().zip(other).map(both).collect())
    }

    /// A Gauss–Seidel sweep that notes the best rows. Gives the most that a value moved, relative to its size, and how
    /// many states got another row.
    #[inline(never)]
    fn improve(&mut self, is_backwards: bool, is_better: impl Fn(f64, f64) -> bool) -> (f64, usize) {
        let (side, values, sign) = (self.side, &mut self.values[..], self.problem.optimum.sign());
        let (matrix, mut moved, mut switched) = (&side.system.matrix, 0.0, 0);
        // Rows that differ by their rounding alone would take turns for ever.
        let handicap = 1.0 - sign * (side.stretch.abs() / 1024.0).max(4.0 * ROUNDING);
        for position in 0..values.len() {
            let state = if is_backwards { values.len() - 1 - position } else { position };
            let chosen = &mut self.policy[state];
            let (mut best, mut best_row, mut kept) = (-sign * f64::INFINITY, *chosen, 0.0);
            for row in matrix.rows(state) {
                let constant = side.end(side.system.exit(row).constant);
                let value = matrix.entries(row).fold(constant, |sum, (target, weight)| sum + weight * values[target]);
                (best, best_row) = if is_better(value, best) { (value, row as u32) } else { (best, best_row) };
                kept = if row as u32 == *chosen { value } else { kept };
            }
            if is_better(best * handicap, kept) {
                (*chosen, switched) = (best_row, switched + 1);
            }
            let new = best * (1.0 + side.stretch);
            note_move(&mut moved, std::mem::replace(&mut values[state], new), new);
        }
        (moved, switched)
    }
}
