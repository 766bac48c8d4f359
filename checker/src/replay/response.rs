//! Checks that a run has a cause with no effect after it, for as long as is claimed.

use std::cell::RefCell;

use surely_engine::{Event, Trace, observes_progress};
use surely_model::{ExprKind, Network, Occurrence, Response, Runs, Value};

use super::deadlock::Future;
use super::endless::Loop;
use super::evaluate::Moment;
use super::{Checked, Destination, broken, numbers, replay_steps, require};
use crate::wait::{Ending, Wait};

/// What a trace is said to show.
pub(crate) enum Claim {
    /// The effect never comes.
    Never,
    /// It comes later than this, or never.
    Later(Value),
    /// No wait is longer than this, and one comes near it. With none, the waits have no bound.
    Longest(Option<Value>),
}

/// The time from a cause to its effect, or to the end of the trace.
#[derive(Clone)]
struct Stretch {
    cause: usize,
    start: Value,
    end: Value,
}

/// Follows the earliest cause that has no effect yet.
struct Stopwatch<'a> {
    response: &'a Response,
    running: Option<Stretch>,
    longest: Option<Stretch>,
}

pub(crate) fn replay_response(network: &Network, trace: &Trace, response: &Response, claim: &Claim) -> Checked<Wait> {
    replay_steps(network, trace, Destination::SoundState)?;
    let Stopwatch { running, longest, .. } = Stopwatch::over(network, trace, response)?;
    let wait =
        |stretch: &Stretch, ending| Wait { cause: (!is_start(&response.cause)).then_some(stretch.cause), ending };
    let timed = longest.as_ref().map(|longest| wait(longest, Ending::Lasts(longest.length())));
    let exceeds = |limit: &Value| longest.as_ref().is_some_and(|longest| longest.length().compare(limit).is_gt());
    let endless = || {
        let running = running.as_ref().ok_or_else(|| broken("no cause in it is left without its effect"))?;
        Ok(wait(running, ending(network, trace, response, claim)?))
    };
    match (claim, timed) {
        (Claim::Longest(Some(limit)), timed) => {
            require(!exceeds(limit) && trace.loops_to.is_none(), "it waits for longer than the delay")?;
            timed.ok_or_else(|| broken("no cause in it has to wait"))
        }
        _ if trace.loops_to.is_some() => endless(),
        (Claim::Later(limit), Some(timed)) if exceeds(limit) => Ok(timed),
        (Claim::Longest(None), Some(timed)) => endless().or(Ok(timed)),
        _ => endless(),
    }
}

fn is_start(cause: &Occurrence) -> bool {
    cause.state().is_some_and(|predicate| matches!(*predicate.kind, ExprKind::Initial))
}

/// How the run goes on for ever, or stops, with no effect.
fn ending(network: &Network, trace: &Trace, response: &Response, claim: &Claim) -> Checked<Ending> {
    if let Some(stem) = trace.loops_to {
        let ending = Loop::new(network, trace, stem, &response.effect)?.ending()?;
        let counts = response.runs == Runs::Maximal && matches!(claim, Claim::Never);
        require(counts || !matches!(ending, Ending::Loop { is_zeno: true, .. }), "time does not grow in its loop")?;
        return Ok(ending);
    }
    let (last, observed) = (numbers(network, trace.last_state())?, RefCell::default());
    let future = Moment::new(network, &last, &observed).future(|moment| {
        require(moment.is_deadlocked()?, "it has no loop, and does not end in a deadlock")?;
        moment.check_absence(&response.effect)
    })?;
    let Future::EndsAt(end) = future else { return Ok(Ending::Deadlock { stops_time: false }) };
    let is_excused = !matches!(claim, Claim::Never) && Moment::new(network, &end, &observed).is_at_horizon();
    require(!is_excused, "it ends at a horizon")?;
    Ok(Ending::Deadlock { stops_time: true })
}

impl Moment<'_> {
    /// None if one run does not tell.
    fn shows(&self, occurrence: &Occurrence) -> Checked<Option<bool>> {
        match occurrence.state().map(|predicate| (predicate, self.truth(predicate))) {
            None => Ok(Some(false)),
            Some((predicate, Err(_))) if observes_progress(predicate) => Ok(None),
            Some((_, truth)) => truth.map(Some),
        }
    }

    pub(super) fn check_absence(&self, effect: &Occurrence) -> Checked<()> {
        require(self.shows(effect)? != Some(true), "the effect comes after all")
    }
}

impl Stretch {
    fn length(&self) -> Value {
        self.end.minus(&self.start)
    }
}

impl<'a> Stopwatch<'a> {
    fn over(network: &Network, trace: &Trace, response: &'a Response) -> Checked<Self> {
        let (mut this, observed) = (Self { response, running: None, longest: None }, RefCell::default());
        let (mut before, mut time) = (numbers(network, &trace.initial)?, Value::Int(0));
        if is_start(&response.cause) {
            this.start(0, &time);
        }
        this.look(&Moment::new(network, &before, &observed), 0, &time)?;
        for (number, step) in (1..).zip(&trace.steps) {
            let after = numbers(network, &step.state)?;
            match &step.event {
                Event::Delay(delay) => {
                    let (moment, delay) = (Moment::new(network, &before, &observed), delay.clone().into());
                    moment.sweep(&moment.rates_to(&after, &delay)?, Some(&delay), |moment, instant| {
                        this.look(moment, number, &time.plus(instant.elapsed)).map(|()| true)
                    })?;
                    time = time.plus(&delay);
                }
                Event::Jump { action, .. } => {
                    this.running.take_if(|_| response.effect.fires_on(*action));
                    if response.cause.fires_on(*action) {
                        this.start(number, &time);
                    }
                }
            }
            this.look(&Moment::new(network, &after, &observed), number, &time)?;
            before = after;
        }
        Ok(this)
    }

    fn start(&mut self, cause: usize, time: &Value) {
        self.running.get_or_insert_with(|| Stretch { cause, start: time.clone(), end: time.clone() });
    }

    fn look(&mut self, moment: &Moment, step: usize, time: &Value) -> Checked<()> {
        let Response { cause, effect, .. } = self.response;
        let is_answered = moment.shows(effect)? == Some(true);
        if !is_answered && self.running.is_none() && !is_start(cause) && moment.shows(cause)? != Some(false) {
            self.start(step, time);
        }
        if let Some(running) = &mut self.running {
            running.end = time.clone();
            if self.longest.as_ref().is_none_or(|longest| running.length().compare(&longest.length()).is_gt()) {
                self.longest = Some(running.clone());
            }
        }
        self.running.take_if(|_| is_answered);
        Ok(())
    }
}
