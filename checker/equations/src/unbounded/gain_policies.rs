//! The gain of an end component by policy iteration, in numbers with twice the digits.
//!
//! Elimination gives what a policy earns until it is back in a home state, and in what time. That yields its gain, and
//! a relative value for each state. If with those no row can raise a value, no scheduler has a greater gain, and the other
//! way round. A small bonus for each step, or a toll, makes room for the rounding. The weights count as exact, as in
//! `precise`.

use num_traits::Zero;
use surely_numbers::{Interval, TINY};

use super::gain::busiest;
use super::process::Process;
use crate::elimination::{Equation, WorkLimit, eliminate};
use crate::field::Field;
use crate::problem::Problem;
use crate::twofold::{Balance, Twofold};

/// The share of the gain that the bonus or the toll comes to.
const MARGIN: f64 = 1e-11;
const MOST_POLICIES: usize = 64;

/// Of a policy, with a bonus or a toll.
struct Evaluation {
    gain: Twofold,
    values: Vec<Twofold>,
    per_step: f64,
}

impl Process {
    /// Starts from the policy that the `rough` values suggest. Gives none if that takes more than `work`, or proves
    /// nothing.
    pub(super) fn precise_gain(&self, problem: &Problem, rough: &[Interval], work: u64) -> Option<Interval> {
        let mut limit = WorkLimit::new::<Twofold>(&self.matrix, work, problem.environment.bytes).ok()?;
        let values = rough.iter().map(|value| value.low.into()).collect();
        let start = Evaluation { gain: Twofold::zero(), values, per_step: 0.0 };
        let mut policy: Vec<u32> = (0..rough.len()).map(|state| self.best_row(state, &start) as u32).collect();
        let (mut is_new, mut ends) = (vec![false; rough.len()], Vec::new());
        let all: Vec<u32> = (0..policy.len() as u32).collect();
        for _ in 0..MOST_POLICIES {
            let recurring = self.keep_one_class(&mut policy, &is_new)?;
            let row_of = |state: usize| policy[state] as usize;
            let is_absorbing = self.is_loop(recurring, row_of(recurring));
            let home = if is_absorbing { recurring } else { busiest(&self.matrix, row_of, recurring, &all, &all) };
            let until_home =
                eliminate(policy.iter().map(|&row| self.equation(row as usize, home)).collect(), &mut limit).ok()?;
            for sign in [-1.0, 1.0].into_iter().skip(ends.len()) {
                let evaluation = Evaluation::new(&until_home, home, sign)?;
                is_new = self.improve(&mut policy, &evaluation);
                if is_new.contains(&true) {
                    break;
                }
                (0..policy.len()).all(|state| self.is_inductive(state, &evaluation, sign)).then_some(())?;
                ends.push(evaluation.gain.rounded);
            }
            if let [low, high] = ends[..] {
                let error = (4.0 * (policy.len() + 1) as f64 * self.matrix.row_error()).exp_m1() * 1.001;
                return (low >= TINY).then(|| Interval::new(low, high).widened(error));
            }
        }
        None
    }

    /// For the reward, the time and the steps until a path gets `home`.
    fn equation(&self, row: usize, home: usize) -> Equation<Twofold, 3> {
        let [reward, time] = self.earnings[row];
        let constants = [reward, time, 1.0].map(Twofold::from);
        let mut equation = Equation { terms: Vec::new(), exit: Twofold::zero(), constants };
        for (target, weight) in self.matrix.entries(row) {
            match target == home {
                true => equation.exit = equation.exit + weight.into(),
                false => equation.terms.push((target as u32, weight.into())),
            }
        }
        equation
    }

    /// By how much a row raises the value of its state.
    fn rise(&self, state: usize, row: usize, Evaluation { gain, values, .. }: &Evaluation) -> Balance {
        let [reward, time] = self.earnings[row];
        let earned = Balance::of(reward).moving(time, *gain, Twofold::zero());
        self.matrix.entries(row).fold(earned, |sum, (to, weight)| sum.moving(weight, values[state], values[to]))
    }

    fn worth(&self, state: usize, row: usize, evaluation: &Evaluation) -> f64 {
        self.optimum.sign() * self.rise(state, row, evaluation).rounded()
    }

    fn best_row(&self, state: usize, evaluation: &Evaluation) -> usize {
        let worths = self.matrix.rows(state).map(|row| (self.worth(state, row, evaluation), row));
        worths.max_by(|left, right| left.0.total_cmp(&right.0)).map_or(0, |(_, row)| row)
    }

    /// Tells which states have got another row.
    fn improve(&self, policy: &mut [u32], evaluation: &Evaluation) -> Vec<bool> {
        let improve = |(state, row): (usize, &mut u32)| {
            let best = self.best_row(state, evaluation);
            let gain = self.worth(state, best, evaluation) - self.worth(state, *row as usize, evaluation);
            let is_better = gain > evaluation.per_step.abs() / 4.0;
            *row = if is_better { best as u32 } else { *row };
            is_better
        };
        policy.iter_mut().enumerate().map(improve).collect()
    }

    /// Whether the state agrees that the gain is an upper bound or, if `sign` is -1, a lower one.
    fn is_inductive(&self, state: usize, evaluation: &Evaluation, sign: f64) -> bool {
        let (mut rows, holds) = (self.matrix.rows(state), |row| self.rise(state, row, evaluation).at_most(sign) <= 0.0);
        if self.optimum.sign() == sign { rows.all(holds) } else { rows.any(holds) }
    }
}

impl Evaluation {
    fn new(until_home: &[[Twofold; 3]], home: usize, sign: f64) -> Option<Self> {
        let [reward, time, steps] = until_home[home];
        let per_step = sign * MARGIN * reward.rounded / steps.rounded;
        let gain = (reward + steps * per_step.into()) * time.inverse()?;
        let value = |&[reward, time, steps]: &[Twofold; 3]| reward + steps * per_step.into() - time * gain;
        let values: Vec<Twofold> = until_home.iter().map(value).collect();
        // No product with a weight underflows to 0, then.
        let is_in_range = |value: &Twofold| value.is_zero() || (TINY..f64::MAX).contains(&value.rounded.abs());
        values.iter().all(is_in_range).then_some(Self { gain, values, per_step })
    }
}
