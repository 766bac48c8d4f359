//! Checks that the loop of a lasso can be taken for ever, with no effect in any round.
//!
//! A loop may end in its first state shifted by some vector, as when a clock is never reset. Then each further round is
//! the same steps shifted once more. They are replayed until every comparison that they make is moving away from where
//! it would change. A loop that cannot be shifted may still return to its first `region`.

use std::cell::RefCell;

use surely_engine::{Event, Step, Trace};
use surely_model::{Network, Occurrence, Value};

use super::delay::Instant;
use super::evaluate::{Moment, Observed};
use super::number::Number;
use super::{Checked, broken, numbers, require};
use crate::wait::Ending;

/// The most steps that are replayed for all shifts of a loop.
const MAX_SHIFTED_STEPS: usize = 200_000;

pub(super) struct Loop<'a> {
    pub network: &'a Network,
    effect: &'a Occurrence,
    stem: usize,
    pub steps: &'a [Step],
    /// Before each step, and after the last.
    pub states: Vec<Vec<Number>>,
}

impl<'a> Loop<'a> {
    /// The steps of the trace have been replayed.
    pub(super) fn new(network: &'a Network, trace: &'a Trace, stem: usize, effect: &'a Occurrence) -> Checked<Self> {
        require(stem < trace.steps.len(), "its loop has no step")?;
        let (first, last) = (trace.state_after(stem), trace.last_state());
        let mut discretes = network.variable_ids().filter(|id| !network.variable(*id).domain.is_continuous());
        require(discretes.all(|id| first[id.index()] == last[id.index()]), "its loop does not close")?;
        let states = (stem..=trace.steps.len()).map(|steps| numbers(network, trace.state_after(steps)));
        Ok(Self { network, effect, stem, steps: &trace.steps[stem..], states: states.collect::<Checked<_>>()? })
    }

    pub(super) fn ending(&self) -> Checked<Ending> {
        let observed = RefCell::new(Observed { tests: Some(Vec::new()), ..Observed::default() });
        self.check_round(&self.states, &observed)?;
        let first = Moment::new(self.network, &self.states[0], &observed);
        let shift = first.rates_to(&self.states[self.steps.len()], &Value::Int(1))?;
        let delays = self.steps.iter().filter(|step| matches!(step.event, Event::Delay(_))).count();
        if let [Step { event: Event::Delay(_), .. }] = self.steps {
            self.check_ray(&shift)?;
            return Ok(Ending::Idling);
        }
        let lets_time_grow = match self.returns_to_region(observed.take().tests.unwrap_or_default()) {
            Some(true) => true,
            Some(false) => self.check_shifts(&shift).is_ok(),
            None => self.check_shifts(&shift).map(|()| true)?,
        };
        Ok(match lets_time_grow && delays > 0 {
            true if delays == self.steps.len() => Ending::Idling,
            diverges => Ending::Loop { from: self.stem, is_zeno: !diverges },
        })
    }

    /// The one delay goes on for ever.
    fn check_ray(&self, direction: &[Value]) -> Checked<()> {
        Moment::new(self.network, &self.states[0], &RefCell::default())
            .sweep(direction, None, |moment, _| self.check_instant(moment).map(|()| true))
    }

    fn check_instant(&self, moment: &Moment) -> Checked<()> {
        moment.check_passing()?;
        moment.check_absence(self.effect)
    }

    fn check_round(&self, states: &[Vec<Number>], observed: &RefCell<Observed>) -> Checked<()> {
        for (step, ends) in self.steps.iter().zip(states.windows(2)) {
            let moment = Moment::new(self.network, &ends[0], observed);
            moment.check_step(&step.event, &ends[1])?;
            moment.in_state(&ends[1]).check_absence(self.effect)?;
            match &step.event {
                Event::Jump { action, .. } => require(!self.effect.fires_on(*action), "the effect comes after all")?,
                Event::Delay(delay) => {
                    let delay = delay.clone().into();
                    let is_absent = |moment: &Moment, _: Instant| moment.check_absence(self.effect).map(|()| true);
                    moment.sweep(&moment.rates_to(&ends[1], &delay)?, Some(&delay), is_absent)?;
                }
            }
        }
        Ok(())
    }

    /// Two steady rounds in a row leave no comparison that is only just about to change.
    fn check_shifts(&self, shift: &[Value]) -> Checked<()> {
        if shift.iter().all(|part| !part.is_true()) {
            return Ok(());
        }
        let (observed, mut was_steady) = (RefCell::default(), false);
        for round in 1..=(MAX_SHIFTED_STEPS / self.steps.len()).max(2) as i64 {
            let moments = self.states.iter().map(|state| Moment::new(self.network, state, &observed));
            let states: Vec<_> = moments.map(|moment| moment.later(shift, &Value::Int(round), false)).collect();
            self.check_round(&states, &observed)
                .map_err(|it| broken(&format!("its loop does not close: {}", it.reason)))?;
            let is_steady = self.is_steady(&states, shift).unwrap_or(false);
            if is_steady && was_steady {
                return Ok(());
            }
            was_steady = is_steady;
        }
        Err(broken("its loop does not close: it is not known to go on for ever"))
    }

    /// Whether no further shift changes a comparison of this round.
    fn is_steady(&self, states: &[Vec<Number>], shift: &[Value]) -> Checked<bool> {
        let (along_time, along_shift) = (RefCell::default(), RefCell::<Observed>::default());
        let moving =
            |state: &[Number]| Moment::new(self.network, state, &along_time).later(shift, &Value::Int(0), true);
        for (step, ends) in self.steps.iter().zip(states.windows(2)) {
            let (before, after) = (moving(&ends[0]), moving(&ends[1]));
            let last = Moment::new(self.network, &after, &along_shift);
            require(last.invariants_hold()?, "an invariant fails")?;
            last.check_absence(self.effect)?;
            let Event::Delay(delay) = &step.event else {
                last.in_state(&before).check_step(&step.event, &after)?;
                continue;
            };
            let (first, delay) = (Moment::new(self.network, &ends[0], &along_time), delay.clone().into());
            let (rates, mut times) = (first.rates_to(&ends[1], &delay)?, Vec::new());
            first.sweep(&rates, Some(&delay), |moment, instant| {
                times.extend(instant.is_just_after.then(|| instant.elapsed.clone()));
                self.check_instant(moment).map(|()| true)
            })?;
            for (time, next) in times.iter().zip(times.iter().skip(1).chain([&delay])) {
                for time in [time, &time.plus(next).over(&Value::Int(2))?] {
                    self.check_instant(&last.in_state(&moving(&first.later(&rates, time, false))))?;
                }
            }
        }
        Ok(along_shift.take().steady_for.is_none())
    }
}
