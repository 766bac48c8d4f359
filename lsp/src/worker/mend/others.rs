//! What a value does to the other checks that hold now, or have the answer that they expect.

use std::time::Instant;

use serde::{Deserialize, Serialize};
use surely_checker::{Outcome, Session, Verdict};
use surely_engine::{Budget, Cause, Finding, Stop};
use surely_model::{Check, Model, Property, Type};

use super::{Input, settings_for};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Effect {
    /// It is violated, an error, or not as expected.
    Breaks,
    OutOfTime,
    /// It is unknown for another reason.
    Unanswered,
}

/// The checks that are not known to hold, by position.
pub(super) type Effects = Vec<(usize, Effect)>;

pub(super) struct Others<'a> {
    input: &'a Input,
    present: &'a Model,
    /// For one round of them all.
    seconds: f64,
    pub(super) holding: Vec<usize>,
    /// They may hold, but took too long with the present value, and are not asked again.
    slow: Effects,
}

impl<'a> Others<'a> {
    pub(super) fn new(input: &'a Input, present: &'a Model, mended: usize, seconds: f64, budget: &Budget) -> Self {
        let can_hold = |check: &usize| match &present.checks[*check].property {
            _ if present.checks[*check].expectation.is_some() => true,
            Property::Never(_) | Property::Always(_) | Property::Reachable(_) | Property::ComparedRange { .. } => true,
            Property::Value(query) => query.ty == Type::Bool,
            _ => false,
        };
        let holding = (0..present.checks.len()).filter(|check| *check != mended).filter(can_hold).collect();
        let mut others = Self { input, present, seconds, holding, slow: Effects::new() };
        let mut failing = others.effects(present, budget);
        others.holding.retain(|check| failing.iter().all(|(other, _)| other != check));
        failing.retain(|(_, effect)| *effect == Effect::OutOfTime);
        Self { slow: failing, ..others }
    }

    /// Each check gets an equal part of the time that those before it have left.
    pub(super) fn effects(&self, model: &Model, budget: &Budget) -> Effects {
        let twin = |check: usize| Check::find(&model.checks, &self.present.checks[check].name, check);
        let (mut session, started) =
            (Session::for_checks(model, self.holding.iter().filter_map(|it| twin(*it))), Instant::now());
        let effect = |(position, &check): (usize, &usize)| {
            let twin = twin(check)?;
            let mut settings = settings_for(&model.checks[twin], self.input);
            let part = (self.seconds - started.elapsed().as_secs_f64()) / (self.holding.len() - position) as f64;
            if part <= 0.0 || budget.stopped().is_some() {
                return Some((check, Effect::OutOfTime));
            }
            let (seconds, share) = (settings.options.timeout.map_or(part, |own| own.min(part)), budget.child());
            settings.options.timeout = Some(seconds);
            let outcome = share.stopping_after(Some(seconds), || session.check(twin, &settings, &share));
            Some((check, Effect::of(&outcome, share.stopped())?))
        };
        self.holding.iter().enumerate().filter_map(effect).chain(self.slow.iter().copied()).collect()
    }

    /// Whether all those hold that were seen to hold before.
    pub(super) fn are_spared(&self, effects: &Effects) -> bool {
        *effects == self.slow
    }
}

impl Effect {
    fn of(outcome: &Outcome, stop: Option<Stop>) -> Option<Self> {
        let was_timed_out =
            matches!(&outcome.finding, Finding::Unknown(why) if why.cause == Cause::Stopped(Stop::Time));
        match outcome.standing() {
            Verdict::Holds => None,
            Verdict::Violated | Verdict::Error => Some(Self::Breaks),
            _ if was_timed_out || stop == Some(Stop::Time) => Some(Self::OutOfTime),
            Verdict::Value | Verdict::Unknown => Some(Self::Unanswered),
        }
    }
}
