//! Bounds across one stretch of time, by Unif+ (Butkova, Hatefi, Hermanns and Krčál, "Optimal Continuous Time Markov
//! Decisions").
//!
//! After uniformisation, the jumps come at the times of a Poisson process, whatever is chosen. A scheduler that counts
//! the jumps so far, and has no clock, does no better than the best one. A prophet, who is told how many are still to come
//! and so gains nothing from a clock, does no worse. Both take one sweep for each jump, and here they share it: one works
//! on the lower ends of the values, and the other on the upper ends. The more jumps, the more they tell of the time.

use surely_numbers::{Interval, ROUNDING, TINY};

use crate::bounded::poisson::Weights;
use crate::bounded::uniformisation::{self, SLACK};
use crate::folding::Folded;
use crate::matrix::Matrix;
use crate::outcome::Limit;
use crate::problem::{Optimum, Problem, range};

/// In a short stretch the rate is raised until so many jumps are expected. That narrows the bounds most for its cost.
const LEAST_JUMPS: f64 = 6.0;
const BYTES_PER_STATE: usize = 128;

pub(super) struct Stretches<'a> {
    problem: &'a Problem<'a>,
    folded: &'a Folded,
    /// The least uniform rate. The next four are for one jump at that rate.
    pub rate: f64,
    /// The chances of going elsewhere from a timed state.
    moves: Matrix,
    leaving: Vec<f64>,
    rewards: Vec<f64>,
    /// The most that is earned on average, with the decisions that follow.
    pub most_per_jump: f64,
    /// For the timed states and the recurring decisions.
    values: Vec<Interval>,
    next: Vec<Interval>,
    /// The prophet's values so far: by the chance of so many jumps in `low`, and by that of more in `high`.
    sums: Vec<Interval>,
}

pub(super) struct Crossed {
    /// For the timed states, at the start of the stretch.
    pub values: Vec<Interval>,
    /// About how much of a value the prophet gains over a scheduler that keeps to the same choices all through.
    pub regret: f64,
    pub rounding: f64,
}

/// What one sweep multiplies by. Each `Interval` has a factor for each end.
struct Factors {
    /// The least rate, divided by the actual one.
    pace: f64,
    rewards: Interval,
    last: Interval,
    sums: Interval,
}

impl<'a> Stretches<'a> {
    pub(super) fn new(problem: &'a Problem<'a>, folded: &'a Folded) -> Result<Self, Limit> {
        let (timed, count) = (0..folded.timed_count(), folded.timed_count() + folded.recurring);
        if BYTES_PER_STATE * count + 2 * folded.timed.bytes() + folded.decisions.bytes() > problem.environment.bytes {
            return Err(Limit::Memory);
        }
        let others = |state: usize| folded.timed.entries(state).filter(move |(target, _)| *target != state);
        let leaving_rate = |state| folded.exit_rates[state] * others(state).map(|(_, weight)| weight).sum::<f64>();
        let rate = SLACK * timed.clone().map(leaving_rate).fold(0.0, f64::max);
        let (mut moves, mut leaving, mut rewards) = (Matrix::new(false), Vec::new(), Vec::new());
        for (state, exit_rate) in folded.exit_rates.iter().enumerate() {
            others(state).for_each(|(target, weight)| moves.push(target as u32, weight * exit_rate / rate));
            moves.end_row();
            leaving.push(leaving_rate(state) / rate);
            rewards.extend(folded.rewards.get(state).map(|reward| reward * exit_rate / rate));
        }
        let mut values = vec![Interval::ZERO; count];
        folded.decide(&mut values, Optimum::Max, Interval::ONE);
        let earned = |(state, &reward): (usize, &f64)| moves.product(state, Interval::point(reward), &values).high;
        let most_per_jump = 1.001 * rewards.iter().enumerate().map(earned).fold(0.0, f64::max);
        let (next, sums) = (values.clone(), values.clone());
        Ok(Self { problem, folded, rate, moves, leaving, rewards, most_per_jump, values, next, sums })
    }

    /// From the counting scheduler's number and the prophet's. The prophet has the upper end of a maximum.
    fn ends(&self, counting: f64, prophet: f64) -> Interval {
        match self.problem.optimum {
            Optimum::Max => Interval::new(counting, prophet),
            Optimum::Min => Interval::new(prophet, counting),
        }
    }

    /// The counting scheduler's number and the prophet's.
    fn parts(&self, value: Interval) -> (f64, f64) {
        let Interval { low, high } = self.ends(value.low, value.high);
        (low, high)
    }

    /// `last` has the values at the end of the stretch. Jumps that add less than `negligible` are not followed, and
    /// regret is relative to values of at least `size`.
    pub(super) fn cross(&mut self, last: &[Interval], time: f64, negligible: f64, size: f64) -> Result<Crossed, Limit> {
        let mean = (self.rate * time).max(LEAST_JUMPS);
        let (weights, pace) = (Weights::poisson(mean), self.rate * time / mean);
        let (greatest, per_jump) = (range(last).high, self.most_per_jump * pace);
        let more_than = |jumps: usize| weights.remaining(jumps + 1).low;
        let after = |jumps: usize| more_than(jumps) * greatest + mean * more_than(jumps - 1) * per_jump;
        let most = (mean as usize..weights.end()).find(|&jumps| after(jumps) <= negligible).unwrap_or(weights.end());

        // The prophet's values are for so many jumps to come, and the others for so many jumps short of the most.
        let first = self.ends(weights.of(most), 1.0);
        self.values.iter_mut().zip(last).for_each(|(value, last)| *value = flushed(times(*last, first)));
        self.sums.fill(Interval::ZERO);
        let entries = self.moves.targets.len() + self.folded.decisions.targets.len() + 2 * self.values.len();
        for (to_come, made) in (0..most).zip((0..most).rev()) {
            self.problem.count_sweep(entries)?;
            let factors = Factors {
                pace,
                rewards: self.ends(more_than(made), 1.0),
                last: self.ends(weights.of(made), 0.0),
                sums: Interval::new(weights.of(to_come), more_than(to_come)),
            };
            self.folded.decide(&mut self.values, self.problem.optimum, factors.rewards);
            match self.problem.optimum {
                Optimum::Max => self.jump(last, &factors, |value| value.high),
                Optimum::Min => self.jump(last, &factors, |value| value.low),
            }
        }

        // The rates are off by the matrix's error. That changes the chance of each jump, and of each stay between two.
        let error = self.folded.timed.row_error();
        let rounding = ((most as f64 + 1.0 + mean) * error + weights.error).exp_m1() * 1.001;
        let lost = (weights.cut() + TINY) * (most + 2) as f64 * (1.0 + greatest + 2.0 * most as f64 * per_jump);
        let bounds = |(value, sum): (&Interval, &Interval)| {
            let (counting, prophet) = self.parts(*value);
            let Interval { low, high } = self.ends(counting, sum.low + weights.of(most) * prophet);
            Interval { low, high: high + after(most) + lost }.widened(rounding).capped(self.problem.cap)
        };
        let values = self.values[..last.len()].iter().zip(&self.sums).map(bounds).collect();
        let regret = self.regret((0..most).map(more_than).sum(), size, 4.0 * most as f64 * ROUNDING + error);
        Ok(Crossed { values, regret: regret * mean * pace, rounding })
    }

    #[inline(never)]
    fn jump(&mut self, last: &[Interval], factors: &Factors, prophet: impl Fn(Interval) -> f64) {
        let (values, count) = (&self.values[..], last.len());
        let add = |sum: &mut Interval, value| *sum = sum.add_nearest(factors.sums.scale_nearest(prophet(value)));
        let (timed, decisions) = self.sums.split_at_mut(count);
        decisions.iter_mut().zip(&values[count..]).for_each(|(sum, value)| add(sum, *value));
        let (next, leaving) = (&mut self.next[..count], &self.leaving[..count]);
        for (state, sum) in timed.iter_mut().enumerate() {
            add(sum, values[state]);
            let earned = self.rewards.get(state).map_or(Interval::ZERO, |&it| factors.rewards.scale_nearest(it));
            let moving = self.moves.product(state, earned, values).scale_nearest(factors.pace);
            let staying = values[state].scale_nearest(1.0 - factors.pace * leaving[state]);
            next[state] = flushed(moving.add_nearest(staying).add_nearest(times(last[state], factors.last)));
        }
        std::mem::swap(&mut self.values, &mut self.next);
    }

    /// At one decision, between the mean of the prophet's best values and the best of his mean values.
    fn regret(&mut self, total_weight: f64, size: f64, noise: f64) -> f64 {
        let mean = |sum: &Interval| sum.high / total_weight;
        self.next.iter_mut().zip(&self.sums).for_each(|(value, sum)| *value = Interval::point(mean(sum)));
        self.folded.decide(&mut self.next, self.problem.optimum, Interval::ONE);
        let decisions = self.next.iter().zip(&self.sums).skip(self.folded.timed_count());
        let gained = |(kept, sum): (&Interval, _)| (mean(sum) - kept.high).abs() - kept.width() - noise * kept.high;
        decisions.map(|(kept, sum)| gained((kept, sum)) / (kept.high + size)).fold(0.0, f64::max)
    }
}

#[inline(always)]
fn times(value: Interval, factors: Interval) -> Interval {
    Interval { low: value.low * factors.low, high: value.high * factors.high }
}

#[inline(always)]
fn flushed(value: Interval) -> Interval {
    Interval { low: uniformisation::flushed(value.low), high: uniformisation::flushed(value.high) }
}
