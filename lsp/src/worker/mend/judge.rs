//! Whether the check holds with a value, and not just because time stops.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use surely_checker::{Outcome, Session, Verdict};
use surely_engine::{Budget, Horizons, Timelock};
use surely_model::{Check, Expr, Model, Property};

use super::trial::Judgement;
use super::{Input, Mend, replaced, settings_for};

/// Values with which the check holds, and that do not count.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Rejected {
    /// With some, time stops, or a horizon comes sooner.
    pub(super) stop_time: bool,
    /// The first with which it is not settled whether time goes on.
    pub(super) unsettled: Option<f64>,
}

pub(super) struct Judge<'a> {
    pub(super) mend: &'a Mend,
    pub(super) input: &'a Input,
    /// Those of the model as it stands.
    pub(super) horizons: Horizons,
    pub(super) rejected: Cell<Rejected>,
    /// By the bits of the value.
    known: RefCell<FxHashMap<u64, Judgement>>,
}

impl<'a> Judge<'a> {
    pub(super) fn new(mend: &'a Mend, input: &'a Input, present: &Model, budget: &Budget) -> Self {
        let horizons = Session::for_checks(present, []).horizons(present.checks[mend.check].network, budget);
        Self { mend, input, horizons, rejected: Cell::default(), known: RefCell::default() }
    }

    pub(super) fn model_with(&self, value: f64) -> Option<Model> {
        replaced(self.input, self.mend.value, &value.to_string()).read().ok()
    }

    /// The user's `allow_timelock` does not hold here.
    pub(super) fn answer(&self, session: &mut Session, model: &Model, check: usize, budget: &Budget) -> Outcome {
        let mut settings = settings_for(&model.checks[check], self.input);
        settings.options.allow_timelock = Some(false);
        session.check(check, &settings, budget)
    }

    pub(super) fn judge(&self, value: f64, budget: &Budget) -> Judgement {
        if let Some(known) = self.known.borrow().get(&value.to_bits()) {
            return *known;
        }
        if budget.stopped().is_some() {
            return Judgement::Fails;
        }
        let judgement = self.model_with(value).map_or(Judgement::Invalid, |model| self.of(model, value, budget));
        if budget.stopped().is_none() {
            self.known.borrow_mut().insert(value.to_bits(), judgement);
        }
        judgement
    }

    fn of(&self, mut model: Model, value: f64, budget: &Budget) -> Judgement {
        let Some(check) = self.mend.check_in(&model) else { return Judgement::Invalid };
        let own = model.checks[check].clone();
        let (network, of_all_runs) = (own.network, model.checks.len());
        // An answer that one run shows, as for `reachable`, says nothing of time. That of this check does.
        model.checks.push(Check { property: Property::Never(Expr::truth(false, own.span)), ..own });
        let mut session = Session::for_checks(&model, [check]);
        let mut outcome = self.answer(&mut session, &model, check, budget);
        let has_flows = model.networks[network.index()].kind.has_flows();
        let holds = outcome.verdict() == Verdict::Holds;
        if holds && has_flows && outcome.timelock.is_none() {
            outcome = self.answer(&mut session, &model, of_all_runs, budget);
        }
        let mut ends_sooner = || session.horizons(network, budget).may_come_before(&self.horizons);
        match (outcome.verdict(), outcome.timelock) {
            (verdict, Some(Timelock::Found)) if verdict != Verdict::Violated => self.stops_time(),
            (Verdict::Error, _) => Judgement::Invalid,
            _ if !holds => Judgement::Fails,
            _ if !has_flows => Judgement::Mends,
            _ if ends_sooner() => self.stops_time(),
            _ if budget.stopped().is_some() => Judgement::Fails,
            (_, Some(Timelock::Absent)) => Judgement::Mends,
            _ => {
                self.rejected.update(|so_far| Rejected { unsettled: so_far.unsettled.or(Some(value)), ..so_far });
                Judgement::Spoils
            }
        }
    }

    pub(super) fn stops_time(&self) -> Judgement {
        self.rejected.update(|so_far| Rejected { stop_time: true, ..so_far });
        Judgement::Spoils
    }
}
