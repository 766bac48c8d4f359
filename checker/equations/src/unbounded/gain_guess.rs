//! Guesses the bias of an end component by policy iteration in doubles, with a Krylov method for each policy.
//!
//! A policy is evaluated only until its own residuals are small beside what other rows would gain. Nothing here proves
//! anything: the caller is shown each guess, and makes bounds of it.

use super::bias::visited;
use super::linear::{Chain, Linear, Residual};
use super::process::Process;
use crate::outcome::Limit;
use crate::problem::Problem;

const MOST_POLICIES: usize = 200;
/// So many policies in a row may fail to bring the rises closer than any before.
const PATIENCE: usize = 24;
const MOST_STALLS: usize = 3;
const MOST_REDUCTIONS: usize = 8;
const MOST_PASSES: usize = 32;
/// A further pass is made if the last has found more than one in so many of all the better rows.
const LEAST_SHARE: usize = 16;
/// The share of what other rows would gain that a policy's own residuals may have.
const ACCURACY: f64 = 0.1;

struct Guess<'a> {
    process: &'a Process,
    policy: Vec<u32>,
    bias: Vec<f64>,
    gain: f64,
    /// The greatest rate of rise that the last evaluation has left. A row must beat that too, or a class that is only as
    /// good as the last might take its place.
    noise: f64,
    /// The time that stands in for that of a decision, where a rise is made a rate.
    least_time: f64,
}

/// Starts from a `bias` and a `gain`, and goes on until `is_enough` accepts a bias, or there is no more progress.
/// `epsilon` is the relative width that is aimed at.
pub(super) fn guess(
    problem: &Problem,
    process: &Process,
    (bias, gain): (Vec<f64>, f64),
    epsilon: f64,
    mut is_enough: impl FnMut(&[f64]) -> bool,
) -> Result<(), Limit> {
    let times = process.earnings.iter().map(|[_, time]| *time);
    let least_time = times.filter(|&time| time > 0.0).fold(f64::INFINITY, f64::min);
    let policy = process.matrix.first_row[..bias.len()].to_vec();
    let mut guess = Guess { process, policy, bias, gain, noise: f64::NEG_INFINITY, least_time };
    let (mut least_excess, mut fruitless, mut stalls) = (f64::INFINITY, 0, 0);
    for _ in 0..MOST_POLICIES {
        let tolerance = epsilon * guess.gain.abs() / 8.0;
        let (is_new, excess) = guess.improve(problem, tolerance / 2.0)?;
        (least_excess, fruitless) = if excess < least_excess { (excess, 0) } else { (least_excess, fruitless + 1) };
        let Some(recurring) = process.keep_one_class(&mut guess.policy, &is_new) else { break };
        let asked = if is_new.contains(&true) { excess.min(guess.gain.abs()) * ACCURACY } else { 0.0 };
        stalls += usize::from(!guess.evaluate(problem, recurring, asked.max(tolerance))?);
        if is_enough(&guess.bias) || fruitless == PATIENCE || stalls == MOST_STALLS || excess <= tolerance {
            break;
        }
    }
    Ok(())
}

impl Guess<'_> {
    /// By how much a row would raise the bias of its state.
    #[inline]
    fn rise(&self, state: usize, row: usize, gain: f64, bias: &[f64]) -> f64 {
        let ([reward, time], own) = (self.process.earnings[row], bias[state]);
        self.process.matrix.entries(row).fold(reward - gain * time, |sum, (to, weight)| sum + weight * (bias[to] - own))
    }

    #[inline]
    fn time(&self, row: usize) -> f64 {
        self.process.earnings[row][1].max(self.least_time)
    }

    /// Tells which states have got a row that rises faster by more than the `threshold`, and the greatest rate at which
    /// a state's best row rose or fell at first.
    ///
    /// A better row may show only once its successor has switched. So the bias is updated in place, in both directions
    /// by turns, for as long as that finds many.
    fn improve(&mut self, problem: &Problem, threshold: f64) -> Result<(Vec<bool>, f64), Limit> {
        let (matrix, sign, count) = (&self.process.matrix, self.process.optimum.sign(), self.policy.len());
        let (mut is_new, mut excess, mut total) = (vec![false; count], 0.0_f64, 0);
        for pass in 0..MOST_PASSES {
            problem.count_sweep(2 * matrix.targets.len())?;
            let mut switched = 0;
            for state in (0..count).map(|position| if pass % 2 == 0 { position } else { count - 1 - position }) {
                let (mut best, mut best_row, mut kept) = (f64::NEG_INFINITY, 0, 0.0);
                for row in matrix.rows(state) {
                    let worth = sign * self.rise(state, row, self.gain, &self.bias);
                    (best, best_row) = if worth > best { (worth, row) } else { (best, best_row) };
                    kept = if row == self.policy[state] as usize { worth } else { kept };
                }
                if best > kept + threshold * self.least_time && best > self.noise * self.time(best_row) {
                    (self.policy[state], is_new[state], switched) = (best_row as u32, true, switched + 1);
                }
                self.bias[state] += sign * best;
                excess = if pass == 0 { excess.max(best.abs() / self.time(best_row)) } else { excess };
            }
            total += switched;
            if switched * LEAST_SHARE <= total {
                break;
            }
        }
        Ok((is_new, excess))
    }

    /// Tells whether the policy's rates of rise have come within the `tolerance` of 0. If not, nothing has changed.
    fn evaluate(&mut self, problem: &Problem, recurring: usize, tolerance: f64) -> Result<bool, Limit> {
        let Process { matrix, earnings, .. } = self.process;
        let (chain, row) = (Chain { matrix, rows: &self.policy, places: &[] }, |state| self.policy[state] as usize);
        // A state that is never left has the gain of its row. As an exit, it keeps its bias.
        let is_absorbing = self.process.is_loop(recurring, row(recurring));
        let chance = |state| f64::from(is_absorbing && state == recurring);
        let Some(mut linear) = Linear::new(problem, chain, chance) else { return Ok(false) };
        // A large common part would cost digits.
        let mut bias: Vec<f64> = self.bias.iter().map(|bias| bias - self.bias[recurring]).collect();
        let offset = if is_absorbing {
            let [reward, time] = earnings[row(recurring)];
            reward / time
        } else {
            linear.charge_gain(|state| earnings[row(state)][1], visited(chain));
            self.gain - linear.gain(|state| bias[state])
        };
        for _ in 0..MOST_REDUCTIONS {
            let gain = offset + linear.gain(|state| bias[state]);
            let spread = linear.measure(0.0, |state| Residual {
                value: self.rise(state, row(state), gain, &bias),
                error: 0.0,
                unit: self.time(row(state)),
            })?;
            if spread.size() <= tolerance {
                drop(linear);
                (self.bias, self.gain, self.noise) = (bias, gain, spread.size());
                return Ok(true);
            }
            if !spread.size().is_finite() || !linear.reduce(&mut bias, tolerance / spread.size())? {
                break;
            }
        }
        Ok(false)
    }
}
