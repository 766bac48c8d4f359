//! The term of a network and of what is observed in it.
//!
//! It has all that decides the transitions of a state, their errors and what they earn, but not the initial states. Automata
//! have no names in it, and their order has no meaning. Nor has that of edges, branches, assignments and reward items.
//! Where one of them could hide the error of another, the term has the condition that reads them in order too.

use rustc_hash::{FxHashMap, FxHashSet};
use surely_engine::meter;
use surely_markov::Chain;
use surely_model::{
    ActionId, Automaton, AutomatonId, Branch, Earned, Edge, EdgeId, Expr, NewValue, RankedGuards, Target, Trigger,
    VarId,
};

use super::expression::Writer;
use super::scalarset::Scalarsets;
use super::term::{Label, Node, Point, Term, Terms};
use crate::reduction::Observed;

pub(super) struct Description {
    /// The whole comes last.
    pub terms: Terms,
    /// Those that were taken for scalarsets, and are used as numbers.
    pub misused: FxHashSet<VarId>,
}

/// The items of the rewards that are earned on branches.
type Earnings = FxHashMap<Earned, Vec<Term>>;

/// With none, the model is too large, or has something that no Markov model has.
pub(super) fn describe(chain: &Chain, observed: &Observed, scalarsets: &Scalarsets) -> Option<Description> {
    let network = chain.network();
    let (mut writer, mut on_branches) = (Writer::new(chain, scalarsets), Earnings::default());
    let mut parts: Vec<_> = observed.expressions.iter().map(|expr| writer.expression(expr)).collect();
    let mut items = Vec::new();
    for (position, reward) in observed.rewards.iter().enumerate() {
        for item in &network.rewards[reward.index()].items {
            let (guard, value) = (writer.expression(&item.guard), writer.amount(&item.value));
            let node = match item.earned {
                Earned::OnFiring(action) => {
                    Node::ordered(Label::EarnsOnFiring(position), [guard, value, writer.action(action)])
                }
                Earned::InState | Earned::OnBranch(..) => Node::ordered(Label::Earns(position), [guard, value]),
            };
            match item.earned {
                Earned::OnBranch(..) => on_branches.entry(item.earned).or_default().push(writer.add(node)),
                Earned::InState | Earned::OnFiring(_) => items.push(writer.add(node)),
            }
        }
    }
    let (roles, ranked) = (writer.roles(), writer.fallible_ranking());
    let automata = network.automaton_ids().zip(roles);
    let automata = automata.map(|(id, roles)| writer.automaton(id, roles, ranked.as_ref(), &on_branches));
    let automata = automata.collect();
    parts.extend([items, automata].map(|members| writer.set(members)));
    let root = writer.add(Node::ordered(Label::Group, parts));
    meter::spend_words(8 * writer.written, 0);
    let is_whole = !writer.has_failed && network.levels.is_none();
    is_whole.then(|| Description { terms: writer.terms.below(root), misused: writer.misused })
}

/// Whether it may turn out, once its guard holds, that the edge does not exist or has an error.
fn is_doubtful(chain: &Chain, edge: &Edge) -> bool {
    let mut weights = edge.rate.iter().chain(edge.branches.iter().flat_map(Branch::weights));
    edge.has_values().is_some() || weights.any(|weight| !chain.constant(weight).is_ok_and(|it| it.is_true()))
}

impl Writer<'_> {
    fn set(&mut self, members: Vec<Term>) -> Term {
        self.add(Node::unordered(Label::Group, members))
    }

    fn optional(&mut self, expr: Option<&Expr>, write: fn(&mut Self, &Expr) -> Term) -> Term {
        match expr {
            Some(expr) => write(self, expr),
            None => self.absent(),
        }
    }

    fn action(&mut self, action: Option<ActionId>) -> Term {
        match action {
            Some(action) => self.point(Point::Action(action)),
            None => self.absent(),
        }
    }

    /// For each automaton, the actions in which it takes part. An edge of the first participant that does not exist hides
    /// the errors of the others, so where that could happen, it matters who is first.
    fn roles(&mut self) -> Vec<Vec<Term>> {
        let network = self.network;
        let (mut doubtful, mut hiding) = (FxHashSet::default(), FxHashSet::default());
        for (id, automaton) in network.automaton_ids().zip(&network.automata) {
            for edge in &automaton.edges {
                let Trigger::On(action) = edge.trigger else { continue };
                if network.actions[action.index()].is_broadcast() || !is_doubtful(self.chain, edge) {
                    continue;
                }
                if network.participants(edge).first() != Some(&id) {
                    doubtful.insert(action);
                } else if edge.is_timed() || edge.has_values().is_some() {
                    hiding.insert(action);
                }
            }
        }
        let mut roles = vec![Vec::new(); network.automata.len()];
        for (id, action) in (0..).map(ActionId).zip(&network.actions) {
            let point = self.point(Point::Action(id));
            action.participants.iter().for_each(|participant| roles[participant.index()].push(point));
            if doubtful.contains(&id) && hiding.contains(&id) {
                roles[action.participants[0].index()].push(self.add(Node::ordered(Label::Leads, [point])));
            }
        }
        roles
    }

    /// With none, it has a value in each state.
    fn fallible(&mut self, expr: &Expr) -> Option<Term> {
        Some(self.expression(expr)).filter(|&term| !self.facts(term).is_total)
    }

    /// Priorities read the rates and ranges of rivals and of their partners, but only until the answer is known. With none,
    /// that hides no error.
    fn fallible_ranking(&mut self) -> Option<RankedGuards> {
        let network = self.network;
        network.automata.iter().any(Automaton::has_priorities).then_some(())?;
        let edges = network.automata.iter().flat_map(|automaton| &automaton.edges);
        let mut read = edges.flat_map(|edge| edge.rate.iter().cloned().chain(edge.has_values()));
        read.any(|expr| self.fallible(&expr).is_some()).then(|| RankedGuards::of(network))
    }

    fn automaton(
        &mut self,
        id: AutomatonId,
        roles: Vec<Term>,
        ranked: Option<&RankedGuards>,
        on_branches: &Earnings,
    ) -> Term {
        let automaton = self.network.automaton(id);
        let edges = (0..).map(EdgeId).zip(&automaton.edges).filter_map(|(edge_id, edge)| {
            let earned = |branch| on_branches.get(&Earned::OnBranch(id, edge_id, branch)).cloned().unwrap_or_default();
            let guard = ranked.map_or(&edge.guard, |ranked| ranked.get(id, edge_id));
            self.edge(automaton, edge, guard, earned)
        });
        let edges = edges.collect();
        let operands = [roles, edges].map(|members| self.set(members));
        self.add(Node::ordered(Label::Group, operands))
    }

    /// With none, its guard never holds.
    fn edge(
        &mut self,
        automaton: &Automaton,
        edge: &Edge,
        guard: &Expr,
        earned: impl Fn(u32) -> Vec<Term>,
    ) -> Option<Term> {
        let in_source =
            edge.source.map(|mode| self.expression(&Expr::in_mode(automaton.mode_variable, mode, edge.span)));
        let guard = in_source.into_iter().chain([self.expression(guard)]).collect();
        let guard = self.and(guard);
        if guard == self.truth(false) {
            return None;
        }
        let branches = (0..).zip(&edge.branches).map(|(at, branch)| self.branch(automaton, branch, earned(at)));
        let branches = branches.collect();
        // The first empty range hides the errors of the later ones.
        let has_values = edge.has_values().and_then(|condition| self.fallible(&condition));
        let operands = [
            guard,
            has_values.unwrap_or_else(|| self.absent()),
            self.action(edge.trigger.action()),
            self.optional(edge.priority.as_ref(), Self::expression),
            self.optional(edge.rate.as_ref(), Self::amount),
            self.set(branches),
        ];
        let emits = matches!(edge.trigger, Trigger::Emit(_));
        Some(self.add(Node::ordered(Label::Edge { emits, weights_are_rates: edge.weights_are_rates }, operands)))
    }

    /// Its `effects` are what it earns, and will be what it assigns too.
    fn branch(&mut self, automaton: &Automaton, branch: &Branch, mut effects: Vec<Term>) -> Term {
        self.has_failed |= branch.relation.is_some() || branch.program.is_some();
        effects.extend(branch.assignments.iter().map(|it| self.assignment(&it.target, &it.value)));
        if let Some(mode) = branch.target {
            let mode = NewValue::Exactly(Expr::int(mode.0.into(), branch.span));
            effects.push(self.assignment(&Target::Var(automaton.mode_variable), &mode));
        }
        let operands = [
            self.optional(branch.weight.as_ref(), Self::amount),
            self.optional(branch.greatest_weight.as_ref(), Self::amount),
            self.set(effects),
        ];
        self.add(Node::ordered(Label::Branch, operands))
    }

    fn assignment(&mut self, target: &Target, value: &NewValue) -> Term {
        if let Target::Select { index, first, items } = target
            && target.variables().iter().any(|id| self.scalarsets.members.contains(id))
        {
            let items: Vec<_> = items.iter().map(|item| self.assignment(item, value)).collect();
            return self.select(index, *first, &items);
        }
        let operands = self.naming(target, value).unwrap_or_else(|| [self.target(target), self.new_value(value)]);
        self.add(Node::ordered(Label::Assignment, operands))
    }

    fn target(&mut self, target: &Target) -> Term {
        match target {
            Target::Var(id) => self.variable(*id),
            Target::Select { index, first, items } => {
                let items: Vec<_> = items.iter().map(|item| self.target(item)).collect();
                self.select(index, *first, &items)
            }
        }
    }

    fn new_value(&mut self, value: &NewValue) -> Term {
        let (label, ends) = match value {
            NewValue::Exactly(value) => return self.expression(value),
            NewValue::Any(low, high) => (Label::Any, [low, high]),
            NewValue::Uniform(low, high) => (Label::Uniform, [low, high]),
        };
        let ends = ends.map(|end| self.expression(end));
        self.add(Node::ordered(label, ends))
    }
}
