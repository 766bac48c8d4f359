//! The states of a Markov model as decision diagrams, and their quotient by bisimulation.
//!
//! From the bottom up: `table` holds the nodes and `leaves` their values, `kernel` computes on them, and `diagram` is the
//! handle that all else uses. `order` and `encoding` give the variables their bits, and `expression`, `writes` and
//! `moves` make a `system` of the model. `graph` finds the reachable states and those whose value the graph settles, `bisimulation` parts the others
//! into blocks, and `quotient` picks a state for each block. `run` finds a way to a goal or to an error. No number is rounded here, and none is solved for.

mod bisimulation;
mod diagram;
mod encoding;
mod expression;
mod graph;
mod kernel;
mod leaves;
mod moves;
mod order;
mod quotient;
mod run;
mod system;
mod table;
mod writes;

use surely_markov::Chain;
use surely_model::{Expr, Network, NewValue, Optimum, RewardItem, RewardSource, Synchrony};

use crate::bisimulation::Partition;
use crate::encoding::Encoding;
use crate::expression::Encoder;
use crate::graph::Graph;
pub use crate::quotient::Quotient;
use crate::system::System;

/// The diagram of a variable has a leaf for each of its values.
const MAX_VALUES: u64 = 1 << 16;
/// Operations recurse once for each bit.
const MAX_BITS: usize = 1 << 11;

/// `kept until goal`, with no bound. Each side is a conjunction of predicates, each with the truth that it must have.
pub struct Question<'q> {
    pub kept: Vec<(&'q Expr, bool)>,
    pub goal: Vec<(&'q Expr, bool)>,
    /// What is earned up to the goal. With none, the question is about the probability.
    pub reward: Option<RewardSource>,
    /// What a scheduler does to that number.
    pub optimum: Optimum,
}

impl Question<'_> {
    fn reward_items<'n>(&self, network: &'n Network) -> &'n [RewardItem] {
        if let Some(RewardSource::Declared(id)) = self.reward { &network.rewards[id.index()].items } else { &[] }
    }
}

/// About how many states are reachable, and how many of those that a path goes on from are deadlocks.
#[derive(Clone, Copy)]
pub struct Census {
    pub states: f64,
    pub deadlocks: f64,
}

/// A run is a shortest one, as packed states from an initial one on.
pub enum Outcome {
    Quotient(Box<Quotient>),
    Unreachable(Census),
    Reached(Vec<Vec<u64>>),
    /// Its last state may have an error, or a number with no exact value.
    Suspect(Vec<Vec<u64>>),
}

/// What one attempt may take. Work is in the units of the meter.
#[derive(Clone, Copy)]
pub struct Limits {
    pub work: u64,
    /// The work that it may take once it has found `many_states`.
    pub most_work: u64,
    pub many_states: f64,
    pub bytes: usize,
}

/// Why there is no outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Work,
    Memory,
    /// More work will not help.
    Unsuited,
}

/// Whether the model has only parts that can be encoded.
pub fn takes(chain: &Chain) -> bool {
    let network = chain.network();
    let is_narrow = |id| network.discrete_range(id).is_some_and(|(low, high)| high.abs_diff(low) < MAX_VALUES);
    let branches = network.automata.iter().flat_map(|automaton| &automaton.edges).flat_map(|edge| &edge.branches);
    let mut assignments = branches.flat_map(|branch| &branch.assignments);
    !network.kind.has_immediate_transitions()
        && !network.has_intervals()
        && chain.layout().bits() <= MAX_BITS
        && network.variable_ids().all(is_narrow)
        && network.actions.iter().all(|action| action.synchrony == Synchrony::Joint)
        && assignments.all(|assignment| matches!(assignment.value, NewValue::Exactly(_) | NewValue::Uniform(..)))
}

/// The quotient that keeps the value of a question, in a model that this crate `takes`. A stop unwinds from here.
pub fn lump(chain: &Chain, question: &Question, limits: Limits) -> Result<Outcome, Failure> {
    with_system(chain, question, limits, |system| {
        let Some(graph) = Graph::explore(system, &system.faults) else { return run::shortest(system, false) };
        // A reward is finite where the goal is sure, so the scheduler that makes it least makes the probability greatest.
        let seeks_goal = (question.optimum == Optimum::Max) == question.reward.is_none();
        let (never, surely) = graph.settled(seeks_goal);
        let (won, lost) = match question.reward {
            None => (surely, never.clone()),
            Some(_) => (graph.goal.clone(), graph.reached.without(&surely)),
        };
        let is_settled = system.initial.without(&won).without(&lost).is_zero();
        // Then no other state has a bearing on the answer.
        let lost = if is_settled { graph.reached.without(&won) } else { lost };
        let partition = Partition::coarsest(&graph, &won, &lost);
        Ok(Outcome::Quotient(Box::new(Quotient::new(&graph, &partition, &never))))
    })
}

/// Whether some run gets to the goal of a question. A stop unwinds from here.
pub fn search(chain: &Chain, question: &Question, limits: Limits) -> Result<Outcome, Failure> {
    with_system(chain, question, limits, |system| match Graph::explore(system, &system.faults.or(&system.goal)) {
        Some(graph) => Ok(Outcome::Unreachable(graph.census())),
        None => run::shortest(system, true),
    })
}

fn with_system(
    chain: &Chain,
    question: &Question,
    limits: Limits,
    work: impl FnOnce(&System) -> Result<Outcome, Failure>,
) -> Result<Outcome, Failure> {
    let network = chain.network();
    let mut read: Vec<&Expr> = question.kept.iter().chain(&question.goal).map(|(predicate, _)| *predicate).collect();
    read.extend(question.reward_items(network).iter().flat_map(|item| [&item.guard, &item.value]));
    let encoding = Encoding::new(network, &order::of(network, &read));
    diagram::with_diagrams(encoding.bit_count(), limits, |factory| {
        work(&System::new(Encoder::new(chain, &encoding, factory), question).ok_or(Failure::Unsuited)?)
    })
}
