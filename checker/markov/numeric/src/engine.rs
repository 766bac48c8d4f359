//! Numerical solution as an engine.

use rustc_hash::{FxHashMap, FxHashSet};
use surely_engine::{
    Ability, Answer, Budget, DeadParts, Engine, Finding, Profile, Refusal, Scrutiny, Settings, Survey, Task, Verb,
    premises_of, vacuity,
};
use surely_model::{Check, EngineChoice, Expr, Model, NetworkId, Property, Span};

use crate::kind::Kind;
use crate::solver::Solver;
use crate::verdict;

/// The most that the states may grow to for a question on the side.
const SIDE_BYTES: usize = 48 << 20;

pub const PROFILE: Profile = Profile {
    name: "numeric",
    choice: Some(EngineChoice::Numeric),
    models: "Markov models",
    verb: Verb { plain: "solve", ongoing: "solving", done: "solved" },
    // It shares `symmetry` and `dead-variables` with the polyhedra, which list them.
    techniques: &[
        ("independence", "solve apart the parts of a Markov model that do not affect each other"),
        ("parts", "answer from a part of the states, when the others cannot matter"),
        ("symbolic", "hold the states of a large, regular Markov model in decision diagrams"),
    ],
    takes: |features| Kind::of(features.kind).is_some(),
    open: |workload| {
        Box::new(Numeric { model: workload.model, checks: workload.checks.clone(), solvers: FxHashMap::default() })
    },
};

struct Numeric<'a> {
    model: &'a Model,
    checks: Vec<&'a Check>,
    solvers: FxHashMap<NetworkId, Solver<'a>>,
}

impl<'a> Numeric<'a> {
    fn solver(&mut self, id: NetworkId) -> &mut Solver<'a> {
        self.solvers.entry(id).or_insert_with(|| {
            let checks: Vec<&Check> = self.checks.iter().copied().filter(|check| check.network == id).collect();
            Solver::new(&self.model.networks[id.index()], &checks)
        })
    }

    /// Whether the states are known to miss a predicate.
    fn is_never_met(&mut self, network: NetworkId, predicate: &Expr, budget: &Budget) -> bool {
        let property = Property::Never(predicate.clone());
        let check = Check { network, ..Check::plain(String::new(), property, predicate.span) };
        let (settings, budget) = (Settings::default(), budget.with_memory(SIDE_BYTES));
        let answer = self.solver(network).check_aside(Task::alone(&check, &settings, &budget));
        answer.is_ok_and(|answer| matches!(answer.finding, Finding::Holds))
    }
}

impl Engine for Numeric<'_> {
    fn ability(&mut self, check: &Check) -> Ability {
        if verdict::refuse_form(&check.property).is_ok() { Ability::Full } else { Ability::None }
    }

    fn computes_with_quantities(&self) -> bool {
        true
    }

    fn check(&mut self, task: Task) -> Answer {
        let solved = self.solver(task.check.network).check(task);
        solved.unwrap_or_else(|too_large| {
            let refusal = Refusal::too_large(too_large.to_string());
            Answer { estimate: too_large.bounds.map(|bounds| *bounds), ..Answer::unknown(refusal) }
        })
    }

    fn scrutinize(&mut self, Task { check, budget, .. }: Task, answer: &mut Answer) -> Scrutiny {
        let premises = premises_of(&self.model.networks[check.network.index()], &check.property, answer);
        let is_never_met = |premise: &Expr| self.is_never_met(check.network, premise, budget);
        answer.warnings.extend(vacuity(&check.property, answer, &premises, is_never_met));
        Scrutiny::Done
    }

    fn dead_parts(&mut self, id: NetworkId, modes: &FxHashSet<Span>, budget: &Budget) -> Option<DeadParts> {
        let dead = self.solver(id).unreached_modes(modes, &budget.with_memory(SIDE_BYTES));
        Some(DeadParts { modes: dead.unwrap_or_default(), warnings: Vec::new() })
    }

    fn survey(&mut self, network: NetworkId, budget: &Budget) -> Option<Survey> {
        self.solver(network).survey(budget)
    }
}
