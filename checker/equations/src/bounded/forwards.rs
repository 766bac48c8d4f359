//! Uniformisation forwards, which gives the value of the first state alone.
//!
//! It follows the probability mass, and drops what is too little to matter, which often leaves a small part of the
//! states (Mateescu, Wolf, Didier and Henzinger, "Fast adaptive uniformisation of the chemical master equation"). The
//! mass that is kept gives the lower bound. For the upper one, what was dropped counts with the greatest value.

use surely_numbers::{Interval, ROUNDING};

use super::uniformisation::{LOOK_EVERY, Series, Uniformised};
use crate::outcome::Limit;
use crate::problem::range;

/// Masses below these are always dropped: while the size of the value is not known, and in a second run.
const LEAST_MASSES: [f64; 2] = [1e-40, 1e-150];

/// Following a state, and passing over one, cost about as much as a jump backwards in so many.
const FOLLOWING_COST: f64 = 5.0;
const PASSING_COST: f64 = 0.4;

/// The probability of each state after some jumps, but for what has been dropped.
struct Masses {
    now: Vec<f64>,
    next: Vec<f64>,
    /// States outside have no mass.
    occupied: std::ops::Range<usize>,
    dropped: f64,
    /// How many states were dropped in the last jump, and how many were followed.
    drops: usize,
    followed: usize,
}

/// One run through the jumps.
struct Run {
    masses: Masses,
    jumps: usize,
    /// The mass that is dropped aims to be negligible beside this or, with none, beside what the value seems to be at the
    /// time.
    size: Option<f64>,
    /// The expected value before the last jump, and the weighted sum of all so far.
    expected: Interval,
    sum: Interval,
    /// What the mass that was dropped could have added to the sum.
    lost: f64,
    /// The expected value when the jumps were last a power of two, and whether it was the same at the one before.
    earlier: f64,
    seems_mixed: bool,
}

pub(super) enum Followed {
    Done(Interval),
    /// It can go on, if more is allowed.
    TooCostly,
    /// It cannot tell the value from 0 or 1, or has dropped too much.
    Failed,
}

pub(super) struct Forwards<'a> {
    uniform: &'a Uniformised<'a>,
    series: Series<'a>,
    values: Vec<Interval>,
    range: Interval,
    reach: Vec<[u32; 2]>,
    fan_in: usize,
    run: Run,
    /// In jumps of one state backwards.
    work: f64,
}

impl Run {
    fn new(count: usize, size: Option<f64>) -> Self {
        let (now, next) = (vec![0.0; count], vec![0.0; count]);
        let mut masses = Masses { now, next, occupied: 0..1, dropped: 0.0, drops: 0, followed: 0 };
        masses.now[0] = 1.0;
        let (expected, sum) = (Interval::ZERO, Interval::ZERO);
        Self { masses, jumps: 0, size, expected, sum, lost: 0.0, earlier: 0.0, seems_mixed: false }
    }

    fn cost_of_jump(&self) -> f64 {
        FOLLOWING_COST * self.masses.followed as f64 + PASSING_COST * self.masses.occupied.len() as f64
    }
}

impl<'a> Forwards<'a> {
    pub(super) fn new(uniform: &'a Uniformised<'a>, values: &[Interval]) -> Self {
        let (series, (reach, fan_in)) = (uniform.series(uniform.mean, uniform.span), shape(uniform));
        let (range, run) = (Interval { low: 0.0, ..range(values) }, Run::new(values.len(), None));
        Self { uniform, series, values: values.to_vec(), range, reach, fan_in, run, work: 0.0 }
    }

    /// Goes on while it `affords` the work so far with the work that seems to be left, and with whether the chain seems to
    /// have mixed early.
    pub(super) fn follow(&mut self, affords: impl Fn(f64, f64, bool) -> bool) -> Result<Followed, Limit> {
        let problem = self.uniform.problem;
        loop {
            if let Some((bounds, lost)) = self.settled() {
                let is_clear = bounds.low > 0.0 && bounds.high < problem.cap;
                if is_clear && lost <= problem.epsilon * bounds.low / 2.0 {
                    return Ok(Followed::Done(bounds));
                }
                if !is_clear || self.run.size.is_some() {
                    return Ok(Followed::Failed);
                }
                self.run = Run::new(self.values.len(), Some(bounds.low / 16.0));
            }
            let left = (self.uniform.mean - self.run.jumps as f64) * self.run.cost_of_jump();
            if !affords(self.work, left, self.run.seems_mixed) {
                return Ok(Followed::TooCostly);
            }
            self.uniform.report(self.run.jumps as f64);
            self.some_jumps()?;
        }
    }

    /// The bounds if no further jump matters, with the part of their width that is due to dropped mass.
    fn settled(&self) -> Option<(Interval, f64)> {
        let (Run { masses, jumps, sum, lost, .. }, series) = (&self.run, &self.series);
        let rest = series.rest(*jumps, self.range);
        series.is_settled(sum.low, *jumps, rest).then(|| {
            let lost = lost + masses.dropped * series.weights.remaining(*jumps).high * self.range.high;
            let bounds = series.completed(sum.add_nearest(Interval::new(0.0, lost)), *jumps, rest, self.range.high);
            // Mass reaches a state from any number of others, and is summed over all.
            let sums = (self.values.len() + jumps * self.fan_in) as f64 * ROUNDING;
            (bounds.widened(2.0 * sums).capped(self.uniform.problem.cap), lost)
        })
    }

    fn some_jumps(&mut self) -> Result<(), Limit> {
        let (uniform, weights, run) = (self.uniform, &self.series.weights, &mut self.run);
        let seeming = run.sum.low + run.expected.low * weights.remaining(run.jumps).low;
        let allowed = uniform.problem.epsilon * run.size.unwrap_or(uniform.nearer_end(seeming)) / 2.0;
        let drops_in_all = (weights.end() * (run.masses.drops + 16)) as f64;
        let threshold = allowed / (self.range.high * weights.remaining(0).high * drops_in_all);
        let threshold = threshold.max(LEAST_MASSES[usize::from(run.size.is_some())]);
        let entries_per_state = uniform.moves.targets.len().div_ceil(self.values.len());
        for _ in 0..LOOK_EVERY {
            uniform.problem.count_sweep(run.masses.occupied.len() + run.masses.followed * entries_per_state)?;
            run.expected = jump(uniform, &mut run.masses, &self.values, threshold, &self.reach);
            let weight = weights.of(run.jumps);
            run.sum = run.sum.add_nearest(run.expected.scale_nearest(weight));
            run.lost += run.masses.dropped * weight * self.range.high;
            (run.jumps, self.work) = (run.jumps + 1, self.work + run.cost_of_jump());
        }
        if run.jumps.is_power_of_two() {
            let change = (std::mem::replace(&mut run.earlier, run.expected.high) - run.expected.high).abs();
            run.seems_mixed =
                change < uniform.problem.epsilon * run.expected.high && 16.0 * (run.jumps as f64) < uniform.mean;
        }
        Ok(())
    }
}

/// For each state, the first state that it or a later one leads to and the last that it or an earlier one does. Also
/// the most entries that lead to one state.
fn shape(uniform: &Uniformised) -> (Vec<[u32; 2]>, usize) {
    let mut reach: Vec<[u32; 2]> = uniform.moves.horizons().into_iter().map(|last| [0, last]).collect();
    let (mut first, mut counts) = (u32::MAX, vec![1_u32; reach.len()]);
    for (state, reach) in reach.iter_mut().enumerate().rev() {
        first = uniform.moves.successors(state).iter().fold(first.min(state as u32), |first, &to| first.min(to));
        reach[0] = first;
    }
    uniform.moves.targets.iter().for_each(|&target| counts[target as usize] += 1);
    (reach, counts.into_iter().max().unwrap_or(0) as usize)
}

/// Gives the expected value before the jump.
#[inline(never)]
fn jump(
    uniform: &Uniformised,
    masses: &mut Masses,
    values: &[Interval],
    threshold: f64,
    reach: &[[u32; 2]],
) -> Interval {
    let (now, next, occupied) = (&mut masses.now[..], &mut masses.next[..], masses.occupied.clone());
    let (mut expected, mut dropped, mut drops, mut work) = (Interval::ZERO, 0.0, 0, 0);
    let is_followed = |state: &usize| now[*state] >= threshold;
    let ends = occupied.clone().find(is_followed).zip(occupied.clone().rfind(is_followed));
    for (state, mass) in occupied.clone().zip(&mut now[occupied]) {
        let mass = std::mem::take(mass);
        if mass < threshold {
            (dropped, drops) = (dropped + mass, drops + usize::from(mass > 0.0));
            continue;
        }
        (expected, work) = (expected.add_nearest(values[state].scale_nearest(mass)), work + 1);
        next[state] += mass * uniform.stays[state];
        uniform.moves.entries(state).for_each(|(target, weight)| next[target] += mass * weight);
    }
    masses.occupied = ends.map_or(0..0, |(first, last)| reach[first][0] as usize..reach[last][1] as usize + 1);
    (masses.dropped, masses.drops, masses.followed) = (masses.dropped + dropped, drops, work);
    std::mem::swap(&mut masses.now, &mut masses.next);
    expected
}
