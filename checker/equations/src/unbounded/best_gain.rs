//! The best gain of an end component of an mdp, or of a Markov automaton in which every scheduler lets time pass.
//!
//! Whatever values the timed states are given, the best gain lies between the least and the greatest rate at which their
//! best rows raise them (Puterman, "Markov Decision Processes"). Relative value iteration brings those together. Where
//! that is slow, `gain_guess` suggests the values. Where that fails too, as it does with rates that are far apart, or
//! where the gain is too small for its rounding, `gain_policies` takes over.

use surely_numbers::{Interval, ROUNDING, TINY};

use super::gain::renewal;
use super::gain_guess::guess;
use super::process::Process;
use crate::folding::Folded;
use crate::outcome::{Limit, Termination};
use crate::problem::Problem;

/// A state is left with at most this chance in a step, so that a periodic component converges too.
const MOST_LEAVING: f64 = 0.8;
const SWEEPS_BEFORE_GUESS: u64 = 32;
/// There is no guess while so many sweeps narrow the bounds by this factor.
const SWEEPS_PER_LOOK: u64 = 16;
const QUICK_NARROWING: f64 = 8.0;
/// Elimination is as quick for fewer states, and does not mind stiffness.
const LEAST_GUESSED: usize = 64;
/// What policy iteration takes besides its Krylov method or its elimination.
const BYTES_PER_ENTRY: usize = 48;
const SWEEPS_BEFORE_POLICIES: u64 = 256;
/// An operation of elimination costs about as much as this many entries of a sweep.
const ELIMINATION_COST: u64 = 8;
/// Where the bounds of `gain_policies` are still too wide, sweeps may improve on them, but not for longer than this.
const MOST_SWEEPS_AFTER_POLICIES: u64 = 1 << 16;
/// A step is lost in the rounding of the values. That may keep the rises apart by so many times the greatest rounding.
const LOST_ROUNDINGS: f64 = 256.0;

struct Iteration<'a> {
    /// Has the timed states. Their rows may lead to the decisions of the `folded` automaton.
    timed: &'a Problem<'a>,
    folded: Option<&'a Folded>,
    /// None is negative. Those of the timed states are points.
    values: Vec<Interval>,
    rises: Vec<f64>,
}

#[derive(Clone, Copy)]
struct Rises {
    gain: Interval,
    /// The part of its width that is due to rounding.
    noise: f64,
}

/// The `problem` has just the states and the rows of the component.
pub(super) fn best_gain(problem: &Problem) -> Result<(Interval, Termination), Limit> {
    if problem.exit_rates.is_empty() {
        return Ok(iterate(problem, None));
    }
    let folded = Folded::new(problem, problem.terminals, 1, usize::MAX)?;
    let count = folded.timed_count();
    let timed = folded.chain(problem, &problem.terminals[..count]);
    if folded.recurring == 0 {
        let states: Vec<u32> = (0..count as u32).collect();
        return renewal(&timed, &states, &states);
    }
    Ok(iterate(&timed, Some(&folded)))
}

fn iterate(timed: &Problem, folded: Option<&Folded>) -> (Interval, Termination) {
    let count = timed.matrix.state_count();
    let values = vec![Interval::ZERO; count + folded.map_or(0, |folded| folded.recurring)];
    let (mut iteration, mut gain) =
        (Iteration { timed, folded, values, rises: vec![0.0; count] }, Interval::NOT_NEGATIVE);
    let finished = timed.environment.interruptible(|| iteration.run(&mut gain));
    (gain, finished.map_or(Termination::Interrupted, |()| Termination::Finished))
}

impl Iteration<'_> {
    /// `best` holds the gain at all times.
    fn run(&mut self, best: &mut Interval) -> Result<(), Limit> {
        let Self { timed, folded, .. } = *self;
        let leaving = |state, row| self.rate(state) * self.moves(state, row).map(|(_, weight)| weight).sum::<f64>();
        let rates =
            (0..self.rises.len()).flat_map(|state| timed.matrix.rows(state).map(move |row| leaving(state, row)));
        let step = MOST_LEAVING / rates.fold(0.0, f64::max);
        let entries = timed.matrix.targets.len() + folded.map_or(0, |folded| folded.decisions.targets.len());
        let (mut next_guess, mut next_policies) = (SWEEPS_BEFORE_GUESS, SWEEPS_BEFORE_POLICIES);
        let fits = BYTES_PER_ENTRY * entries <= timed.environment.bytes;
        let may_guess = fits && self.values.len() >= LEAST_GUESSED;
        let (mut may_eliminate, mut last_sweep) = (fits && timed.environment.eliminates, u64::MAX);
        let mut last_width = f64::INFINITY;
        for sweeps in 0.. {
            timed.report_sweeps(sweeps, self.values.len());
            let mut rises = self.rise();
            *best = best.meet(rises.gain);
            let before = (sweeps % SWEEPS_PER_LOOK == 0).then(|| std::mem::replace(&mut last_width, best.width()));
            let is_slow = before.is_some_and(|before| before < QUICK_NARROWING * best.width());
            if is_slow && self.is_wide(*best) && sweeps >= next_guess && may_guess {
                next_guess = 16 * sweeps;
                rises = self.guess(rises, best)?;
            }
            let is_stuck = rises.is_stuck() || before == Some(best.width()) && self.are_steps_lost(rises, step);
            if self.is_wide(*best) && may_eliminate && (is_stuck || sweeps == next_policies) {
                next_policies *= 4;
                let work = (sweeps * entries as u64 / ELIMINATION_COST).max(if is_stuck { 1 << 26 } else { 1 << 20 });
                if let Some(found) = Process::new(timed, folded).precise_gain(timed, &self.values, work) {
                    (*best, may_eliminate, last_sweep) =
                        (found.meet(*best), false, sweeps + MOST_SWEEPS_AFTER_POLICIES);
                }
            }
            if is_stuck || sweeps == last_sweep || !self.is_wide(*best) {
                break;
            }
            timed.count_sweep(entries)?;
            let stepped = self.values.iter_mut().zip(&self.rises);
            stepped.for_each(|(value, rise)| value.low += step * rise);
            self.level();
        }
        Ok(())
    }

    fn is_wide(&self, gain: Interval) -> bool {
        gain.width() > self.timed.epsilon * gain.low / 4.0
    }

    /// The noise of the rises is relative to differences, so values may run out of digits long before it shows.
    fn are_steps_lost(&self, rises: Rises, step: f64) -> bool {
        let greatest = self.values.iter().map(|value| value.low).fold(0.0, f64::max);
        step * (rises.gain.width() - 4.0 * rises.noise) <= LOST_ROUNDINGS * ROUNDING * greatest
    }

    /// Keeps the values whose rises are closest, of the guesses and those so far, and gives their rises.
    fn guess(&mut self, mut closest: Rises, best: &mut Interval) -> Result<Rises, Limit> {
        let (timed, mut kept) = (self.timed, self.values.clone());
        let start = (self.values.iter().map(|value| value.low).collect(), closest.gain.middle());
        guess(timed, &Process::new(timed, self.folded), start, timed.epsilon / 4.0, |bias| {
            self.values.iter_mut().zip(bias).for_each(|(value, bias)| value.low = *bias);
            self.level();
            let rises = self.rise();
            *best = best.meet(rises.gain);
            if rises.gain.width() < closest.gain.width() {
                closest = rises;
                kept.clone_from(&self.values);
            }
            !self.is_wide(*best) || closest.is_stuck()
        })?;
        self.values = kept;
        Ok(self.rise())
    }

    fn rate(&self, state: usize) -> f64 {
        self.timed.exit_rates.get(state).copied().unwrap_or(1.0)
    }

    fn moves(&self, state: usize, row: usize) -> impl Iterator<Item = (usize, f64)> {
        self.timed.matrix.entries(row).filter(move |(target, _)| *target != state)
    }

    /// Makes points of the lower ends of the timed states, shifted so that the least is 0.
    fn level(&mut self) {
        let values = &mut self.values[..self.rises.len()];
        let least = values.iter().map(|value| value.low).fold(f64::INFINITY, f64::min);
        values.iter_mut().for_each(|value| *value = Interval::point(value.low - least));
    }

    fn rise(&mut self) -> Rises {
        let (timed, count) = (self.timed, self.rises.len());
        if let Some(folded) = self.folded {
            folded.decide(&mut self.values, timed.optimum, Interval::ONE);
        }
        let (mut gain, mut noise, mut is_finite) = (Interval::new(f64::INFINITY, 0.0), 0.0_f64, true);
        let row_error = timed.matrix.row_error();
        for state in 0..count {
            let (own, rate) = (self.values[state].low, self.rate(state));
            let mut best = Interval::point(-timed.optimum.sign() * f64::INFINITY);
            for row in timed.matrix.rows(state) {
                // A row sums to 1, so it is summed as differences, and its error is relative to those. That of a
                // decision is relative to its value.
                let (mut sum, mut size, mut width) = (timed.reward(row), timed.reward(row), 0.0);
                for (target, weight) in timed.matrix.entries(row) {
                    let value = self.values[target];
                    let term = weight * (value.low - own);
                    (sum, size) = (sum + term, size + term.abs());
                    if target >= count {
                        (size, width) = (size + weight * value.high, width + weight * value.width());
                    }
                }
                let (rise, error) = (rate * sum, rate * (width + row_error * (size + width) + TINY));
                is_finite &= (rise.abs() + error).is_finite();
                best = timed.optimum.best(best, Interval::new(rise - error, rise + error));
            }
            (self.rises[state], noise) = (best.middle(), noise.max(best.width() / 2.0));
            gain = Interval::new(gain.min(best).low, gain.max(best).high);
        }
        gain.low = gain.low.max(0.0);
        Rises { gain: if is_finite { gain } else { Interval::NOT_NEGATIVE }, noise }
    }
}

impl Rises {
    fn is_stuck(self) -> bool {
        !self.gain.high.is_finite() || self.gain.width() <= 4.0 * self.noise
    }
}
