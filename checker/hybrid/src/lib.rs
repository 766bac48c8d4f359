//! Reachability of linear hybrid automata.

mod affine;
mod bounds;
mod certificate;
mod check;
mod graph;
mod intervals;
mod lasso;
mod pace;
mod parameters;
mod path;
mod probability;
mod projection;
mod range;
mod safety;
mod script;
mod search;
mod stepper;
mod survey;
mod synthesis;
mod system;
mod technique;
mod warnings;

use rustc_hash::FxHashMap;
use surely_engine::{Answer, Budget, Projection, Settings, Survey};
use surely_model::{Check, Diagnostic, Expr, Model, NetworkId, Property, VarId};

pub use crate::certificate::is_safety_check;
use crate::check::Job;
pub use crate::stepper::Stepper;
use crate::system::System;
pub use crate::technique::TECHNIQUES;
use crate::technique::Techniques;

/// Answers the checks of one model, which share what has been composed of its networks.
pub struct Checker<'a> {
    model: &'a Model,
    /// By network, and by whether the polyhedra are factored.
    systems: FxHashMap<(NetworkId, bool), System<'a>>,
    warnings: FxHashMap<NetworkId, Vec<Diagnostic>>,
    findings: script::Findings,
}

impl<'a> Checker<'a> {
    pub fn new(model: &'a Model) -> Self {
        Self { model, systems: FxHashMap::default(), warnings: FxHashMap::default(), findings: Default::default() }
    }

    fn system(&mut self, network: NetworkId, settings: &Settings) -> &System<'a> {
        let factoring = Techniques::new(settings).factoring;
        let model = self.model;
        self.systems
            .entry((network, factoring))
            .or_insert_with(|| System::new(&model.networks[network.index()], factoring))
    }

    pub fn check(&mut self, check: &Check, settings: &Settings, budget: &Budget) -> Answer {
        let answer = pace::run(budget, || self.dispatch(check, settings, budget));
        let mut answer = answer.unwrap_or_else(|stop| Answer::unknown(stop.to_string()));
        if !matches!(check.property, Property::Query(_) | Property::Invalid(_)) {
            answer.warnings.extend(pace::run(budget, || self.warnings(check.network)).unwrap_or_default());
        }
        answer
    }

    /// They are found with the usual techniques, so that they depend on no switch.
    fn warnings(&mut self, network: NetworkId) -> Vec<Diagnostic> {
        if let Some(known) = self.warnings.get(&network) {
            return known.clone();
        }
        let settings = Settings::default();
        let found = warnings::glance(self.system(network, &settings), Techniques::new(&settings));
        self.warnings.entry(network).or_insert(found).clone()
    }

    fn dispatch(&mut self, check: &Check, settings: &Settings, budget: &Budget) -> Answer {
        let job = Job { system: self.system(check.network, settings), check, settings, budget };
        match &check.property {
            Property::Invalid(diagnostic) => Answer::fault(diagnostic.as_ref().clone(), None),
            Property::Query(query) => self.query(*query, check, settings, budget),
            _ if job.system.is_affine => job.affine(),
            Property::Never(bad) => job.never(bad),
            Property::Always(good) => job.always(good),
            Property::Reachable(target) => job.reachable(target),
            Property::Range { value, when } => job.range(value, when),
            Property::Synthesize { bad } => job.synthesize(bad),
            Property::Value(query) => job.probability(query),
        }
    }

    /// None if not even an over-approximation is found with a bounded effort.
    pub fn survey(&mut self, network: NetworkId, budget: &Budget) -> Option<Survey> {
        let settings = Settings::default();
        pace::run(budget, || survey::survey(self.system(network, &settings), Techniques::new(&settings))).ok()?
    }

    /// The reachable states that a bounded effort finds, and the `bad` ones.
    pub fn project(
        &mut self,
        network: NetworkId,
        axes: [VarId; 2],
        bad: Option<&Expr>,
        budget: &Budget,
    ) -> Result<Projection, String> {
        let settings = Settings::default();
        let project = || projection::project(self.system(network, &settings), Techniques::new(&settings), axes, bad);
        pace::run(budget, project).map_err(|stop| stop.to_string())?
    }
}
