//! A chain over a stretch of continuous time: picks between the two directions of uniformisation, and squaring.

use surely_numbers::Interval;

use super::backwards::{Rivals, backwards};
use super::forwards::{Followed, Forwards};
use super::poisson::Weights;
use super::scheduled;
use super::squaring::{Horizon, Squaring, Sweeps};
use super::uniformisation::{MAX_JUMPS, SLACK, Uniformised};
use crate::outcome::{Limit, Termination};
use crate::problem::{Problem, range};

/// Getting ready to go backwards costs about as much as so many sweeps.
const SWEEPS_TO_START: f64 = 64.0;
/// A trial of going forwards that costs more than so many sweeps takes turns with going backwards.
const SWEEPS_OF_TRIAL: f64 = 256.0;

/// Replaces the `values` by those expected after `time` or, with rewards, by what is earned until then. Only the first
/// `wanted` need be right. A Markov automaton must have no `route_to_zeno`.
pub fn transient(
    problem: &Problem,
    time: f64,
    values: &mut Vec<Interval>,
    wanted: usize,
) -> Result<Termination, Limit> {
    if problem.matrix.has_choices() {
        return scheduled::solve(problem, time, values, wanted);
    }
    if time == 0.0 {
        return Ok(Termination::Finished);
    }
    if !problem.rewards.is_empty() {
        let rate = |(reward, rate): (&f64, &f64)| Interval::point(reward * rate).widened(problem.matrix.row_error());
        *values = problem.rewards.iter().zip(problem.exit_rates).map(rate).collect();
        Limit::check_reward(range(values).high * time.max(1.0))?;
    }
    let rates: Vec<f64> = (0..values.len()).map(|state| problem.leaving_rate(state)).collect();
    let mean = (SLACK * time * rates.iter().copied().fold(0.0, f64::max)).max(1e-3);
    let squaring = Squaring::new(problem, Horizon::Time(time), mean, values);
    let sweeps = squaring.as_ref().map_or(mean, Squaring::cost_in_sweeps);
    let patience = squaring.as_ref().map_or(usize::MAX, |squaring| squaring.patience() as usize);
    let affordable = patience.saturating_mul(problem.matrix.targets.len()).min(problem.environment.bytes);
    if squaring.is_none() || mean <= MAX_JUMPS && Weights::bytes(mean) <= affordable {
        let uniform = Uniformised::new(problem, time, rates, mean)?;
        let mut others = Others {
            forwards: (wanted == 1).then(|| Forwards::new(&uniform, values)),
            value: None,
            states: problem.terminals.iter().filter(|terminal| terminal.is_none()).count() as f64,
            hoped_sweeps: SWEEPS_TO_START + sweeps.min(16.0 * mean.sqrt()),
            most_sweeps: SWEEPS_TO_START + sweeps,
            patience,
        };
        others.follow(0)?;
        if others.value.is_none()
            && let Sweeps::Ended(termination) = backwards(&uniform, values, wanted, &mut others)
        {
            return Ok(termination);
        }
        if let Some(value) = others.value {
            values[0] = value;
            return Ok(Termination::Finished);
        }
    }
    squaring.expect("only squaring sets a limit on patience").solve(values, wanted)
}

/// Going backwards may end at any time, while the cost of the other ways can be foreseen. So it gets a share of that cost
/// before they take over.
struct Others<'a> {
    forwards: Option<Forwards<'a>>,
    /// What going forwards has found.
    value: Option<Interval>,
    /// How many a sweep covers.
    states: f64,
    /// What it costs to do without going forwards.
    hoped_sweeps: f64,
    most_sweeps: f64,
    /// The sweeps before squaring.
    patience: usize,
}

impl Others<'_> {
    fn follow(&mut self, sweeps: usize) -> Result<(), Limit> {
        let Some(forwards) = &mut self.forwards else { return Ok(()) };
        let [hoped, most, spent] = [self.hoped_sweeps, self.most_sweeps, sweeps as f64].map(|it| it * self.states);
        // The first jumps say little about the rest, so a small part is always spent.
        let trial = (hoped / 16.0).min(SWEEPS_OF_TRIAL * self.states + spent / 4.0);
        let affords = |done, left, seems_mixed| {
            // Going backwards ends soon in a chain that has mixed.
            let (trial, hoped) = if seems_mixed { (0.0, SWEEPS_TO_START * self.states) } else { (trial, hoped) };
            done <= trial || left <= most - spent && left <= hoped + spent
        };
        match forwards.follow(affords)? {
            Followed::Done(value) => (self.value, self.forwards) = (Some(value), None),
            Followed::Failed => self.forwards = None,
            Followed::TooCostly => {}
        }
        Ok(())
    }
}

impl Rivals for Others<'_> {
    fn take_over(&mut self, sweeps: usize) -> Result<bool, Limit> {
        self.follow(sweeps)?;
        Ok(self.value.is_some() || sweeps >= self.patience)
    }

    fn are_more_precise(&self) -> bool {
        self.patience < usize::MAX
    }
}
