//! Uniformisation backwards, which gives the values of all states at once.
//!
//! Each jump multiplies the values by the matrix. That averages them, so none to come lies outside the range of those
//! at hand. This ends the work once the chain has mixed, and gives bounds if it is interrupted. A chain that is slowly
//! absorbed ends by its `decay`. Nothing is subtracted, so one double for each state has a known relative error.
//!
//! Only states whose value is not plainly 0 or 1 are swept. The probability of getting to the value 1 is summed from the
//! chances of doing so in each jump, since those decay alike, and the differences of the sums would cancel.

use surely_numbers::{Interval, ROUNDING, TINY};

use super::chebyshev::{Errors, head_start};
use super::decay::Decay;
use super::sliced::Sliced;
use super::squaring::Sweeps;
use super::uniformisation::{LOOK_EVERY, Series, Uniformised, flushed};
use crate::outcome::{Limit, Termination};
use crate::team::Team;

/// Bounds that are so small have no digits to lose.
const NEGLIGIBLE: f64 = TINY * 1e20;

/// The methods that may take over.
pub(super) trait Rivals {
    /// Whether one does, after so many sweeps.
    fn take_over(&mut self, sweeps: usize) -> Result<bool, Limit>;
    /// Whether one keeps more digits over very many jumps.
    fn are_more_precise(&self) -> bool;
}

/// What is asked of a chain's matrix.
pub(super) struct Task<'a> {
    pub uniform: &'a Uniformised<'a>,
    pub chain: &'a Sliced,
    pub team: &'a Team<'a>,
    /// The places of the wanted states.
    pub wanted: Vec<usize>,
    /// The weight of all terms, if they accumulate.
    pub span: Option<f64>,
}

/// Where the jumps begin.
pub(super) struct Start {
    pub values: Vec<f64>,
    /// What the wanted states have accumulated.
    pub sums: Vec<f64>,
    /// The expected number of jumps that are left.
    pub mean: f64,
    pub sweeps: usize,
}

/// Sets the first `wanted` of the `results`, unless the `rivals` take over.
pub(super) fn backwards(
    uniform: &Uniformised,
    results: &mut [Interval],
    wanted: usize,
    rivals: &mut dyn Rivals,
) -> Sweeps {
    let Uniformised { problem, stays, moves, .. } = uniform;
    // Each state that can be reached has some weight, so a value is 0 or 1 just if all of those are.
    let points = problem.lasting_points(results);
    let open = || (0..wanted).filter(|&state| points[state].is_none());
    let mut termination = Termination::Finished;
    if open().next().is_some() {
        let is_certain = |state: usize| points[state] == Some(Interval::ONE);
        let is_inflow = uniform.span.is_none()
            && results.iter().zip(&points).all(|(value, point)| point.is_some() || *value == Interval::ZERO);
        let is_swept = |&state: &u32| points[state as usize].is_none() || !is_inflow && is_certain(state as usize);
        let chain = &Sliced::new(moves, stays, (0..results.len() as u32).filter(is_swept).collect());
        let inflow = |state| moves.entries(state).filter(|it| is_certain(it.0)).fold(0.0, |sum, it| sum + it.1);
        let solved = problem.environment.with_team(chain.entries(), |team| {
            let span = if is_inflow { Some(uniform.mean) } else { uniform.span };
            let task = Task { uniform, chain, team, wanted: open().map(|state| chain.place(state)).collect(), span };
            if is_inflow { task.solve(chain.vector(inflow), rivals) } else { task.enclose(results, rivals) }
        });
        let Some((bounds, ended)) = solved else { return Sweeps::OutOfPatience };
        open().zip(bounds).for_each(|(state, bounds)| results[state] = bounds);
        termination = ended;
    }
    results[..wanted].iter_mut().zip(points).for_each(|(result, point)| *result = point.unwrap_or(*result));
    Sweeps::Ended(termination)
}

/// For the wanted states. With none, a rival has taken over.
type Solved = Option<(Vec<Interval>, Termination)>;

impl Task<'_> {
    /// From bounds on the value of each state. If all are tight, their lower ends tell enough.
    fn enclose(&self, values: &[Interval], rivals: &mut dyn Rivals) -> Solved {
        let (problem, mut relative, mut absolute) = (self.uniform.problem, 0.0_f64, 0.0_f64);
        for value in self.chain.states().iter().map(|&state| values[state as usize]) {
            match value.width() {
                width if width <= NEGLIGIBLE => absolute = absolute.max(width),
                width => relative = relative.max(width / value.low),
            }
        }
        let (mut bounds, termination) = self.solve(self.chain.vector(|state| values[state].low), rivals)?;
        if relative <= problem.epsilon {
            let (factor, added) = (1.0 + 1.001 * relative + 8.0 * ROUNDING, 2.0 * absolute * self.span.unwrap_or(1.0));
            bounds.iter_mut().for_each(|bounds| bounds.high = (bounds.high * factor + added).min(problem.cap));
            return Some((bounds, termination));
        }
        let (upper, ended) = self.solve(self.chain.vector(|state| values[state].high), rivals)?;
        bounds.iter_mut().zip(upper).for_each(|(bounds, upper)| bounds.high = upper.high);
        Some((bounds, termination.max(ended)))
    }

    fn solve(&self, values: Vec<f64>, rivals: &mut dyn Rivals) -> Solved {
        let (uniform, sums) = (self.uniform, vec![0.0; self.wanted.len()]);
        let mut start = Start { values, sums, mean: uniform.mean, sweeps: 0 };
        if let Some((ahead, Errors { absolute: error, relative })) = head_start(self, &mut start, rivals) {
            let crossed = uniform.mean - ahead.mean;
            let (bounds, termination) = self.jump_from(ahead, rivals)?;
            if termination == Termination::Interrupted || bounds.iter().all(|it| self.tolerates(error, it.low, crossed))
            {
                let off = |it: Interval| Interval::new((it.low - error).max(0.0), it.high + error);
                let widened = |it| off(it).widened(relative).capped(uniform.problem.cap);
                return Some((bounds.into_iter().map(widened).collect(), termination));
            }
        }
        self.jump_from(start, rivals)
    }

    /// Whether a `value` can spare so much to each side, or would lose more to the rounding of so many `jumps`.
    pub(super) fn tolerates(&self, error: f64, value: f64, jumps: f64) -> bool {
        let spare = self.uniform.problem.epsilon * self.uniform.nearer_end(value) / 8.0;
        error <= spare.max(jumps * self.uniform.relative_jump_error() * value / 2.0)
    }

    /// Contains the `values` after any number of jumps.
    pub(super) fn range(&self, values: &[f64]) -> Interval {
        let least = Interval::new(if self.chain.leaks() { 0.0 } else { f64::INFINITY }, 0.0);
        values[..self.chain.states().len()].iter().fold(least, |range, &value| range.hull(Interval::point(value)))
    }

    fn jump_from(&self, start: Start, rivals: &mut dyn Rivals) -> Solved {
        let (uniform, Start { values, sums, mean, sweeps }) = (self.uniform, start);
        let (series, greatest) = (uniform.series(mean, self.span), self.range(&values).high);
        let mut terms = Terms { task: self, series, jumps: 0, before: values.clone(), values, sums };
        let (mut next_look, mut next_extrapolation) = (0, LOOK_EVERY);
        let sweep = || loop {
            // The places of interruption come first: here the sums and the values belong to the same number of jumps.
            uniform.problem.count_sweep(self.chain.entries())?;
            let jumps = terms.jumps;
            if jumps == next_look {
                next_look += LOOK_EVERY.max((jumps / 32).min(mean.sqrt() as usize / 4));
                uniform.report(uniform.mean - mean + jumps as f64);
                let rests = terms.rests_by_range();
                if terms.are_settled(&rests) {
                    return Ok(Some((rests, Termination::Finished)));
                }
                if jumps >= next_extrapolation {
                    next_extrapolation = jumps + jumps / 32;
                    match terms.rests_by_decay() {
                        Some((rests, _)) if terms.are_settled(&rests) => {
                            return Ok(Some((rests, Termination::Finished)));
                        }
                        Some((_, true)) if rivals.are_more_precise() => return Ok(None),
                        Some((rests, true)) => return Ok(Some((rests, Termination::RoundingLimited))),
                        _ => {}
                    }
                }
                if rivals.take_over(sweeps + jumps)? {
                    return Ok(None);
                }
            }
            terms.jump();
        };
        let swept = uniform.problem.environment.interruptible(sweep);
        let (rests, termination) = swept.unwrap_or_else(|| Some((terms.rests_by_range(), Termination::Interrupted)))?;
        let completed = |(&sum, rest)| terms.series.completed(Interval::point(sum), terms.jumps, rest, greatest);
        let bounds: Vec<Interval> = terms.sums.iter().zip(rests).map(completed).collect();
        let is_tight = bounds.iter().all(|bounds| bounds.relative_width() <= uniform.problem.epsilon);
        let is_enough = is_tight && termination == Termination::RoundingLimited;
        Some((bounds, if is_enough { Termination::Finished } else { termination }))
    }
}

/// The first terms of a series.
struct Terms<'a> {
    task: &'a Task<'a>,
    series: Series<'a>,
    jumps: usize,
    /// After so many jumps, and one fewer.
    values: Vec<f64>,
    before: Vec<f64>,
    /// Of the terms for fewer jumps, in the wanted states.
    sums: Vec<f64>,
}

impl Terms<'_> {
    fn jump(&mut self) {
        let (Task { chain, team, wanted, .. }, weight) = (self.task, self.series.weights.of(self.jumps));
        if weight > 0.0 {
            self.sums.iter_mut().zip(wanted).for_each(|(sum, &place)| *sum += weight * self.values[place]);
        }
        team.for_each(self.before.chunks_mut(Sliced::WINDOW).enumerate(), |(window, part)| {
            chain.multiply(window, &self.values, part, |product, _| flushed(product));
        });
        std::mem::swap(&mut self.values, &mut self.before);
        self.jumps += 1;
    }

    fn are_settled(&self, rests: &[Interval]) -> bool {
        self.sums.iter().zip(rests).all(|(&sum, &rest)| self.series.is_settled(sum, self.jumps, rest))
    }

    /// The sum of the later terms, for each wanted state.
    fn rests_by_range(&self) -> Vec<Interval> {
        vec![self.series.rest(self.jumps, self.task.range(&self.values)); self.sums.len()]
    }

    /// The same if the values decay nearly alike, and whether only rounding keeps the bounds apart.
    fn rests_by_decay(&self) -> Option<(Vec<Interval>, bool)> {
        let (Task { uniform, chain, wanted, span, .. }, weights) = (self.task, &self.series.weights);
        let (epsilon, further) = (uniform.problem.epsilon, (weights.end().saturating_sub(self.jumps) + 1) as f64);
        let least = self.sums.iter().copied().fold(f64::INFINITY, f64::min);
        let slack = epsilon * least / (256.0 * further * weights.remaining(self.jumps).high);
        let decay = Decay::between(&self.before, &self.values, if slack.is_finite() { slack } else { 0.0 });
        // Terms that accumulate matter only until they have decayed.
        let lifetime = span.map_or(further, |_| further.min((1.0 - decay.factors.high).max(0.0).recip()));
        // Without a leak the range still narrows, and has no error for the jumps that it skips.
        let is_at_rest = chain.leaks() && decay.factors.width() <= uniform.jump_error();
        if !is_at_rest && decay.factors.width() * lifetime > epsilon / 8.0 {
            return None;
        }
        let extrapolation = decay.extrapolated(weights, self.jumps, uniform.jump_error())?;
        Some((wanted.iter().map(|&place| extrapolation.of(self.before[place])).collect(), is_at_rest))
    }
}
