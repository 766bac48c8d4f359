//! Chooses the engine for each check of a model.

use std::time::Instant;

use surely_engine::{Answer, Budget, Projection, Settings, Survey};
use surely_model::{Check, EngineChoice, Expr, Model, ModelKind, Network, NetworkId, Property, VarId};
use surely_numeric::Solver;

use crate::Outcome;
use crate::confirm::confirm;
use crate::markov::solve_or_sample;

/// Answers questions about one model, and keeps what the engines built for later ones. Needs a stack of
/// `surely_model::STACK_BYTES`.
pub struct Session<'a> {
    model: &'a Model,
    planned: Vec<&'a Check>,
    hybrid: surely_hybrid::Checker<'a>,
    /// A Markov model has one network.
    solver: Option<Solver<'a>>,
}

impl<'a> Session<'a> {
    pub fn new(model: &'a Model) -> Self {
        Self::for_checks(model, 0..model.checks.len())
    }

    /// Builds no more of a state space than these checks need.
    pub fn for_checks(model: &'a Model, checks: impl IntoIterator<Item = usize>) -> Self {
        let planned = checks.into_iter().map(|check| &model.checks[check]).collect();
        Self { model, planned, hybrid: surely_hybrid::Checker::new(model), solver: None }
    }

    /// `settings` are final: the caller has merged the check's own options into them.
    pub fn check(&mut self, check: usize, settings: &Settings, budget: &Budget) -> Outcome {
        self.ask(&self.model.checks[check], settings, budget)
    }

    /// Answers a check that need not be one of the model's own.
    pub fn ask(&mut self, check: &Check, settings: &Settings, budget: &Budget) -> Outcome {
        let started = Instant::now();
        let (engine, answer) = self.dispatch(check, settings, budget);
        Outcome { seconds: started.elapsed().as_secs_f64(), ..Outcome::confirmed(answer, engine, self.model, check) }
    }

    fn dispatch(&mut self, check: &Check, settings: &Settings, budget: &Budget) -> (Option<&'static str>, Answer) {
        let network = self.network(check.network);
        if let Property::Invalid(mistake) = &check.property {
            return (None, Answer::fault(mistake.as_ref().clone(), None));
        }
        if network.kind == ModelKind::Hybrid {
            return (Some("polyhedra"), self.hybrid.check(check, settings, budget));
        }
        if settings.options.engine == Some(EngineChoice::Sample) {
            return (Some("sample"), surely_sample::check(network, check, settings, budget));
        }
        let (engine, answer) = solve_or_sample(self.solver(network), network, check, settings, budget);
        (Some(engine), answer)
    }

    /// SMT-LIB that proves a safety check of a hybrid model, or why there is none.
    pub fn certificate(&mut self, check: usize, settings: &Settings, budget: &Budget) -> Result<String, String> {
        self.hybrid.certificate(&self.model.checks[check], settings, budget)
    }

    /// The text of one of a PHAVer script's outputs. It is quicker after the queries on the same sets.
    pub fn output(&mut self, output: usize, settings: &Settings, budget: &Budget) -> String {
        self.hybrid.output(&self.model.script.outputs[output], settings, budget)
    }

    /// The ranges, modes and edges that runs reach. None if that is not found with a bounded effort.
    pub fn survey(&mut self, network: NetworkId, budget: &Budget) -> Option<Survey> {
        match self.network(network) {
            Network { kind: ModelKind::Hybrid, .. } => self.hybrid.survey(network, budget),
            markov => self.solver(markov).survey(budget),
        }
    }

    /// The reachable states of a hybrid model, and the `bad` ones, on the plane of two variables.
    pub fn project(
        &mut self,
        network: NetworkId,
        axes: [VarId; 2],
        bad: Option<&Expr>,
        budget: &Budget,
    ) -> Result<Projection, String> {
        match self.network(network).kind {
            ModelKind::Hybrid => self.hybrid.project(network, axes, bad, budget),
            _ => Err("only a hybrid model has a picture of its reachable states".into()),
        }
    }

    fn network(&self, id: NetworkId) -> &'a Network {
        &self.model.networks[id.index()]
    }

    fn solver(&mut self, network: &'a Network) -> &mut Solver<'a> {
        self.solver.get_or_insert_with(|| Solver::new(network, &self.planned))
    }
}

impl Outcome {
    /// An engine's answer, once its trace has been replayed.
    pub fn confirmed(mut answer: Answer, engine: Option<&str>, model: &Model, check: &Check) -> Self {
        let failing = confirm(&mut answer, model, check);
        let outcome = Self::new(answer, &model.networks[check.network.index()]);
        Self { engine: engine.map(str::to_owned), failing, ..outcome }
    }
}
