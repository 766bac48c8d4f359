//! Sorts the variables and edges of a network into groups that do not affect each other.
//!
//! An edge is in the group of its action, and of each variable that it reads or writes and that some edge may change.
//! In a ctmc, the generator is then the Kronecker sum of those of the groups. In a dtmc whose automata all step on one
//! action, the matrix is their Kronecker product, as long as no group is deadlocked.

use std::ops::ControlFlow;

use rustc_hash::{FxHashMap, FxHashSet};
use surely_markov::Chain;
use surely_model::{ActionId, AutomatonId, Edge, EdgeId, Expr, ExprKind, Network, Synchrony, Trigger, VarId};

use crate::kind::Kind;

pub(super) struct Partition<'a> {
    pub chain: &'a Chain<'a>,
    pub kind: Kind,
    /// The only initial state.
    pub start: Vec<u64>,
    pub members: Vec<Members>,
    /// For each variable that may change, its group and its number there.
    pub places: Vec<Option<(usize, VarId)>>,
    /// For each action that has an edge and, in a ctmc, so belongs to one group.
    pub of_actions: FxHashMap<ActionId, usize>,
    pub of_edges: FxHashMap<(AutomatonId, EdgeId), usize>,
}

/// Those of one group, in the order of the network.
#[derive(Default)]
pub(super) struct Members {
    pub variables: Vec<VarId>,
    pub edges: Vec<(AutomatonId, EdgeId)>,
}

/// The groups that the value of an expression depends on.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    Constant,
    Group(usize),
    Several,
}

impl Scope {
    pub(super) fn with(self, other: Self) -> Self {
        match (self, other) {
            (Self::Constant, only) | (only, Self::Constant) => only,
            _ if self == other => self,
            _ => Self::Several,
        }
    }
}

/// Whether the variables alone give it its value.
pub(super) fn reads_only_variables(expr: &Expr) -> bool {
    use ExprKind::{Computed, Deadlock, Derivative, Initial, Next, Operator, Timelock};
    let mut does = true;
    expr.walk(|part| {
        does &=
            !matches!(*part.kind, Deadlock | Timelock | Initial | Operator(_) | Computed(_) | Derivative(_) | Next(_));
    });
    does
}

fn is_simple(edge: &Edge) -> bool {
    edge.branches.iter().all(|branch| branch.relation.is_none() && branch.program.is_none())
        && !edge.has_intervals()
        && edge.expressions().all(reads_only_variables)
}

/// Whether each step takes one edge of each automaton that has any.
fn is_in_lockstep(network: &Network) -> bool {
    let mut triggers = network.automata.iter().flat_map(|automaton| &automaton.edges).map(|edge| edge.trigger);
    let Some(Trigger::On(id)) = triggers.next() else { return false };
    let (action, moving) = (&network.actions[id.index()], |id: &AutomatonId| !network.automaton(*id).edges.is_empty());
    triggers.all(|trigger| trigger == Trigger::On(id))
        && action.synchrony == Synchrony::Joint
        && network.automaton_ids().filter(moving).eq(action.participants.iter().copied())
}

fn only_start(chain: &Chain) -> Option<Vec<u64>> {
    let mut starts = Vec::new();
    let visit = |state: &[u64]| {
        starts.push(state.to_vec());
        if starts.len() == 1 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    chain.initial_states(visit).ok()?;
    starts.pop().filter(|_| starts.is_empty())
}

struct DisjointSets(Vec<usize>);

impl DisjointSets {
    fn root(&mut self, mut item: usize) -> usize {
        while self.0[item] != item {
            self.0[item] = self.0[self.0[item]];
            item = self.0[item];
        }
        item
    }

    fn unite(&mut self, one: usize, other: usize) {
        let (one, other) = (self.root(one), self.root(other));
        self.0[one.max(other)] = one.min(other);
    }
}

impl<'a> Partition<'a> {
    /// The variables of each of the `ties` share a group too. None unless there are two groups with variables.
    pub(super) fn of(chain: &'a Chain<'a>, kind: Kind, ties: &[Vec<VarId>]) -> Option<Self> {
        let network = chain.network();
        let runs_apart = match kind {
            Kind::Ctmc => true,
            Kind::Dtmc => is_in_lockstep(network),
            Kind::Mdp | Kind::Ma => false,
        };
        (runs_apart && network.levels.is_none() && network.variation().is_none()).then_some(())?;
        let edges = network.automaton_ids().flat_map(|automaton| {
            network.automaton(automaton).edges.iter().zip(0..).map(move |(edge, id)| (automaton, EdgeId(id), edge))
        });
        let edges: Vec<_> = edges.collect();
        edges.iter().all(|(.., edge)| is_simple(edge)).then_some(())?;

        let mut may_change = vec![false; network.variables.len()];
        for &(automaton, _, edge) in &edges {
            network.automaton(automaton).written_by(edge).into_iter().for_each(|id| may_change[id.index()] = true);
        }
        for automaton in network.automata.iter().filter(|automaton| automaton.modes.len() == 1) {
            may_change[automaton.mode_variable.index()] = false;
        }

        // The items are the edges, and then the variables, the actions and the automata.
        let first_variable = edges.len();
        let first_action = first_variable + network.variables.len();
        let first_automaton = first_action + network.actions.len();
        let mut sets = DisjointSets((0..first_automaton + network.automata.len()).collect());
        let is_whole: Vec<bool> = network.automata.iter().map(|it| kind == Kind::Dtmc || it.has_priorities()).collect();
        for (item, &(id, _, edge)) in edges.iter().enumerate() {
            let automaton = network.automaton(id);
            let read = edge.expressions().flat_map(Expr::variables).chain(edge.source.map(|_| automaton.mode_variable));
            for variable in read.chain(automaton.written_by(edge)).filter(|variable| may_change[variable.index()]) {
                sets.unite(item, first_variable + variable.index());
            }
            if let Some(action) = edge.trigger.action().filter(|_| kind == Kind::Ctmc) {
                sets.unite(item, first_action + action.index());
            }
            if is_whole[id.index()] {
                sets.unite(item, first_automaton + id.index());
            }
        }

        for tie in ties {
            let mut items = tie.iter().filter(|id| may_change[id.index()]).map(|id| first_variable + id.index());
            let Some(first) = items.next() else { continue };
            items.for_each(|item| sets.unite(first, item));
        }

        let (mut members, mut numbers) = (Vec::<Members>::new(), FxHashMap::default());
        let (mut of_actions, mut of_edges) = (FxHashMap::default(), FxHashMap::default());
        for (item, &(automaton, id, edge)) in edges.iter().enumerate() {
            let group = *numbers.entry(sets.root(item)).or_insert(members.len());
            members.resize_with(numbers.len(), Members::default);
            members[group].edges.push((automaton, id));
            of_edges.insert((automaton, id), group);
            of_actions.extend(edge.trigger.action().filter(|_| kind == Kind::Ctmc).map(|action| (action, group)));
        }
        let place = |id: VarId| {
            let group = *numbers.get(&sets.root(first_variable + id.index()))?;
            members[group].variables.push(id);
            Some((group, VarId(members[group].variables.len() as u32 - 1)))
        };
        let places = network.variable_ids().map(place).collect();
        members.iter().filter(|members| !members.variables.is_empty()).nth(1)?;
        Some(Self { chain, kind, start: only_start(chain)?, members, places, of_actions, of_edges })
    }

    pub(super) fn scope(&self, expr: &Expr) -> Scope {
        let places = expr.variables().into_iter().filter_map(|id| self.places[id.index()]);
        places.fold(Scope::Constant, |scope, (group, _)| scope.with(Scope::Group(group)))
    }

    /// An expression and its parts in the order of the text, each once, down to those that read at most one group.
    pub(super) fn parts<'e>(&self, expr: &'e Expr) -> Vec<(Scope, &'e Expr)> {
        let (mut parts, mut pending, mut seen) = (Vec::new(), vec![expr], FxHashSet::default());
        while let Some(expr) = pending.pop() {
            if seen.insert(expr.key()) {
                let (scope, first) = (self.scope(expr), pending.len());
                parts.push((scope, expr));
                if scope == Scope::Several {
                    expr.for_each_operand(|operand| pending.push(operand));
                    pending[first..].reverse();
                }
            }
        }
        parts
    }

    /// Splits a condition into the alternatives that each give it this truth, as far as they read several groups.
    pub(super) fn alternatives(&self, condition: &Expr, truth: bool, found: &mut Vec<(Scope, Expr)>) {
        match (self.scope(condition), &*condition.kind, truth) {
            (Scope::Several, ExprKind::Not(operand), _) => self.alternatives(operand, !truth, found),
            (Scope::Several, ExprKind::Or(operands), true) | (Scope::Several, ExprKind::And(operands), false) => {
                operands.iter().for_each(|operand| self.alternatives(operand, truth, found));
            }
            (scope, ..) => found.push((scope, if truth { condition.clone() } else { condition.negated() })),
        }
    }
}
