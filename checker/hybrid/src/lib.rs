//! Reachability of linear hybrid automata.

mod check;
mod graph;
mod pace;
mod path;
mod safety;
mod search;
mod system;
mod technique;

use rustc_hash::FxHashMap;
use surely_engine::{Answer, Budget, Projection, Settings, Survey};
use surely_model::{Check, Expr, Model, NetworkId, Property, VarId};

use crate::check::Job;
use crate::system::System;
pub use crate::technique::TECHNIQUES;
use crate::technique::Techniques;

/// Answers the checks of one model, which share what has been composed of its networks.
pub struct Checker<'a> {
    model: &'a Model,
    /// By network, and by whether the polyhedra are factored.
    systems: FxHashMap<(NetworkId, bool), System<'a>>,
}

impl<'a> Checker<'a> {
    pub fn new(model: &'a Model) -> Self {
        Self { model, systems: FxHashMap::default() }
    }

    fn system(&mut self, network: NetworkId, settings: &Settings) -> &System<'a> {
        let factoring = Techniques::new(settings).factoring;
        let model = self.model;
        self.systems.entry((network, factoring)).or_insert_with(|| System::new(&model.networks[network.index()], factoring))
    }

    pub fn check(&mut self, check: &Check, settings: &Settings, budget: &Budget) -> Answer {
        pace::run(budget, || self.dispatch(check, settings, budget)).unwrap_or_else(|stop| Answer::unknown(stop.to_string()))
    }

    fn dispatch(&mut self, check: &Check, settings: &Settings, budget: &Budget) -> Answer {
        let job = Job { system: self.system(check.network, settings), check, settings, budget };
        match &check.property {
            Property::Never(bad) => job.never(bad),
            Property::Always(good) => job.never(&good.negated()),
            Property::Reachable(target) => job.reachable(target),
            Property::Range { .. } => Answer::unknown("no engine takes this property yet"),
            Property::Synthesize { .. } => Answer::unknown("no engine takes this property yet"),
            Property::Value(_) => Answer::unknown("no engine takes this property yet"),
            Property::Query(_) => Answer::unknown("no engine takes this property yet"),
            Property::Invalid(diagnostic) => Answer::fault(diagnostic.as_ref().clone(), None),
        }
    }

    pub fn survey(&mut self, _network: NetworkId, _budget: &Budget) -> Option<Survey> {
        None
    }

    pub fn project(&mut self, _network: NetworkId, _axes: [VarId; 2], _bad: Option<&Expr>, _budget: &Budget) -> Result<Projection, String> {
        Err("no engine draws reachable sets yet".into())
    }
}
