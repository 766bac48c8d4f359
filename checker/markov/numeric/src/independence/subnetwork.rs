//! One group as a network of its own. A variable that never changes becomes a constant there.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use surely_model::{
    Action, ActionId, Assignment, Automaton, AutomatonId, Branch, Domain, Earned, Edge, EdgeId, Expr, ExprKind,
    Network, NewValue, Reward, RewardItem, Strictness, Target, Trigger, VarId, Variable,
};

use super::partition::Partition;

impl Partition<'_> {
    /// The `rewards` are in the terms of the whole network, and concern only this group.
    pub(super) fn subnetwork(&self, group: usize, rewards: Vec<Reward>) -> Network {
        let (whole, members) = (self.chain.network(), &self.members[group]);
        let edge_at = |&(automaton, id): &(AutomatonId, EdgeId)| &whole.automaton(automaton).edges[id.index()];
        let actions: BTreeSet<_> = members.edges.iter().filter_map(|at| edge_at(at).trigger.action()).collect();
        // A participant with no edge on an action blocks it.
        let participants = actions.iter().flat_map(|id| &whole.actions[id.index()].participants);
        let automata = members.edges.iter().map(|(automaton, _)| automaton);
        let automata: BTreeSet<_> = automata.chain(participants.filter(|_| self.kind.has_rates())).copied().collect();
        let action_ids: FxHashMap<_, _> = actions.iter().copied().zip((0..).map(ActionId)).collect();
        let automaton_ids: FxHashMap<_, _> = automata.iter().copied().zip((0..).map(AutomatonId)).collect();

        let variable = |id: VarId| {
            let original = whole.variable(id);
            let domain = match &original.domain {
                Domain::Mode(automaton) => Domain::Mode(automaton_ids[automaton]),
                domain => domain.clone(),
            };
            let initial = Some(whole.discrete_value(id, self.chain.layout().get(&self.start, id)));
            Variable { domain, initial, ..original.clone() }
        };
        let mut variables: Vec<_> = members.variables.iter().copied().map(variable).collect();
        let automaton = |&id: &AutomatonId| {
            let original = whole.automaton(id);
            let mode_variable = match self.places[original.mode_variable.index()] {
                Some((owner, own)) if owner == group => own,
                // The edges of this group neither read nor change it.
                _ => {
                    variables.push(variable(original.mode_variable));
                    VarId(variables.len() as u32 - 1)
                }
            };
            let (name, modes, span) = (original.name.clone(), original.modes.clone(), original.span);
            Automaton { name, mode_variable, modes, edges: Vec::new(), span }
        };
        let mut automata: Vec<_> = automata.iter().map(automaton).collect();

        let (mut renamer, mut edge_ids) = (self.renamer(), FxHashMap::default());
        for at in &members.edges {
            let edges = &mut automata[automaton_ids[&at.0].index()].edges;
            edge_ids.insert(*at, EdgeId(edges.len() as u32));
            edges.push(renamer.edge(edge_at(at), &action_ids));
        }
        let action = |id: &ActionId| {
            let original = &whole.actions[id.index()];
            let participants = original.participants.iter().filter_map(|id| automaton_ids.get(id)).copied().collect();
            Action { participants, name: original.name.clone(), ..*original }
        };
        let mut item = |item: &RewardItem| RewardItem {
            earned: match item.earned {
                Earned::InState => Earned::InState,
                Earned::OnFiring(action) => Earned::OnFiring(action.map(|id| action_ids[&id])),
                Earned::OnBranch(automaton, edge, branch) => {
                    Earned::OnBranch(automaton_ids[&automaton], edge_ids[&(automaton, edge)], branch)
                }
            },
            guard: renamer.expr(&item.guard),
            value: renamer.expr(&item.value),
            span: item.span,
        };
        let reward = |reward: &Reward| Reward {
            items: reward.items.iter().map(&mut item).collect(),
            name: reward.name.clone(),
            ..*reward
        };
        Network {
            name: whole.name.clone(),
            kind: whole.kind,
            arithmetic: whole.arithmetic,
            variables,
            actions: actions.iter().map(action).collect(),
            automata,
            initial: Expr::truth(true, whole.initial.span),
            rewards: rewards.iter().map(reward).collect(),
            time_passes: whole.time_passes,
            strictness: Strictness::Lenient,
            levels: None,
            additions: Default::default(),
        }
    }

    /// An expression that reads at most one group, in the terms of that group's network.
    pub(super) fn localised(&self, expr: &Expr) -> Expr {
        self.renamer().expr(expr)
    }

    fn renamer(&self) -> Renamer<'_> {
        Renamer { partition: self, done: FxHashMap::default() }
    }
}

struct Renamer<'p> {
    partition: &'p Partition<'p>,
    /// By the key of the original, so that shared nodes stay shared.
    done: FxHashMap<usize, Expr>,
}

impl Renamer<'_> {
    fn edge(&mut self, edge: &Edge, actions: &FxHashMap<ActionId, ActionId>) -> Edge {
        Edge {
            trigger: match edge.trigger {
                Trigger::Alone => Trigger::Alone,
                Trigger::On(id) => Trigger::On(actions[&id]),
                Trigger::Emit(id) => Trigger::Emit(actions[&id]),
            },
            guard: self.expr(&edge.guard),
            priority: edge.priority.as_ref().map(|priority| self.expr(priority)),
            rate: edge.rate.as_ref().map(|rate| self.expr(rate)),
            branches: edge.branches.iter().map(|branch| self.branch(branch)).collect(),
            ..*edge
        }
    }

    fn branch(&mut self, branch: &Branch) -> Branch {
        let weight = branch.weight.as_ref().map(|weight| self.expr(weight));
        let assignment = |Assignment { target, value, span }: &Assignment| Assignment {
            target: self.target(target),
            value: match value {
                NewValue::Exactly(value) => NewValue::Exactly(self.expr(value)),
                NewValue::Any(low, high) => NewValue::Any(self.expr(low), self.expr(high)),
                NewValue::Uniform(low, high) => NewValue::Uniform(self.expr(low), self.expr(high)),
            },
            span: *span,
        };
        let assignments = branch.assignments.iter().map(assignment).collect();
        Branch { weight, assignments, target: branch.target, ..Branch::idle(branch.span) }
    }

    fn target(&mut self, target: &Target) -> Target {
        match target {
            Target::Var(id) => Target::Var(self.partition.places[id.index()].expect("what is written has a group").1),
            Target::Select { index, first, items } => Target::Select {
                index: self.expr(index),
                first: *first,
                items: items.iter().map(|item| self.target(item)).collect(),
            },
        }
    }

    fn all(&mut self, exprs: &[Expr]) -> Vec<Expr> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    fn expr(&mut self, expr: &Expr) -> Expr {
        use ExprKind::*;
        if let Some(done) = self.done.get(&expr.key()) {
            return Expr { kind: done.kind.clone(), ..*expr };
        }
        let Partition { chain, start, places, .. } = self.partition;
        let kind = match &*expr.kind {
            Var(id) => match places[id.index()] {
                Some((_, own)) => Var(own),
                None => Const(chain.network().discrete_value(*id, chain.layout().get(start, *id))),
            },
            Not(operand) => Not(self.expr(operand)),
            And(operands) => And(self.all(operands)),
            Or(operands) => Or(self.all(operands)),
            If(condition, then, otherwise) => If(self.expr(condition), self.expr(then), self.expr(otherwise)),
            Compare(comparison, left, right) => Compare(*comparison, self.expr(left), self.expr(right)),
            Neg(operand) => Neg(self.expr(operand)),
            Sum(terms) => Sum(self.all(terms)),
            Product(factors) => Product(self.all(factors)),
            Divide(above, below) => Divide(self.expr(above), self.expr(below)),
            Call(function, arguments) => Call(*function, self.all(arguments)),
            Select { index, first, items } => Select { index: self.expr(index), first: *first, items: self.all(items) },
            Const(_) | Derivative(_) | Next(_) | Deadlock | Timelock | Initial | Computed(_) | Operator(_) => {
                return expr.clone();
            }
        };
        let renamed = Expr::new(kind, expr.ty, expr.span);
        self.done.insert(expr.key(), renamed.clone());
        renamed
    }
}
