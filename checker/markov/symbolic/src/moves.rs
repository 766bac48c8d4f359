//! The transitions of a model, as weights on pairs of states.
//!
//! In each state outside `faults`, a move has the exact weights of a plain build: rates or, for each way to pick edges
//! that fire together, probabilities that sum to 1.

use rustc_hash::FxHashSet;
use surely_model::{
    ActionId, Arithmetic, AutomatonId, Earned, Edge, EdgeId, Expr, RankedGuards, RewardItem, Trigger, Value, VarId,
};

use crate::diagram::Diagram;
use crate::expression::{Encoded, Encoder};
use crate::table::Node;
use crate::writes::Writes;

/// So many edges of an automaton that fire alone share a relation.
const EDGES_PER_RELATION: usize = 32;

/// One choice of each state that has it or, in a chain, the sum of several.
pub(crate) struct Move<'d> {
    pub weights: Diagram<'d>,
    /// As in a `Firing`.
    pub earned: Diagram<'d>,
    /// The pairs with a weight.
    pub relation: Diagram<'d>,
    pub enabled: Diagram<'d>,
}

pub(crate) struct Moves<'d> {
    pub has_choices: bool,
    pub all: Vec<Move<'d>>,
    /// The same pairs, in fewer relations.
    pub relations: Vec<Diagram<'d>>,
    pub deadlock: Encoded<'d>,
    /// At least the states whose expansion finds an error.
    pub faults: Diagram<'d>,
}

/// Some branches of some edges.
#[derive(Clone)]
struct Firing<'d> {
    /// On the next values of the variables that they own.
    weights: Diagram<'d>,
    /// For each state, the sum of the weights, and that of each weight times what its outcome earns.
    total: Diagram<'d>,
    earned: Diagram<'d>,
}

impl Firing<'_> {
    fn plus(&self, other: &Self) -> Self {
        let (total, earned) = (self.total.plus(&other.total), self.earned.plus(&other.earned));
        Self { weights: self.weights.plus(&other.weights), total, earned }
    }

    /// None if no state has both.
    fn together_with(&self, other: &Self) -> Option<Self> {
        let total = Some(self.total.times(&other.total)).filter(|total| !total.is_zero())?;
        let earned = self.earned.times(&other.total).plus(&other.earned.times(&self.total));
        Some(Self { weights: self.weights.times(&other.weights), total, earned })
    }
}

/// An edge alone.
struct Part<'d> {
    /// Its guard holds.
    offered: Diagram<'d>,
    /// It also has a branch with a weight.
    exists: Diagram<'d>,
    firing: Firing<'d>,
    weight_faults: Diagram<'d>,
    write_faults: Diagram<'d>,
}

impl<'d> Moves<'d> {
    /// None if two automata may write one variable as they fire together.
    pub(crate) fn new(encoder: &mut Encoder<'_, 'd>, items: &[RewardItem]) -> Option<Self> {
        let (network, nothing) = (encoder.chain.network(), encoder.factory.truth(false));
        let mut moves = Self {
            has_choices: network.kind.has_scheduler(),
            all: Vec::new(),
            relations: Vec::new(),
            deadlock: Encoded { value: nothing.complement(), fault: nothing.clone() },
            faults: nothing,
        };
        let guards = RankedGuards::of(network);
        let edges = |id: AutomatonId, trigger| {
            let edges = network.automaton(id).edges.iter().zip(0..).filter(|(edge, _)| edge.trigger == trigger);
            edges.map(|(_, position)| (id, EdgeId(position), guards.get(id, EdgeId(position)))).collect::<Vec<_>>()
        };
        for id in network.automaton_ids() {
            for edges in edges(id, Trigger::Alone).chunks(EDGES_PER_RELATION) {
                let parts = edges.iter().map(|&edge| moves.part(encoder, edge, items, &|_| true)).collect();
                moves.add(encoder.reward(items, Earned::OnFiring(None)), &[parts], encoder.factory.truth(true));
            }
        }
        for (action, id) in network.actions.iter().zip((0..).map(ActionId)) {
            let (mut participants, mut written) = (Vec::new(), FxHashSet::default());
            for &automaton in &action.participants {
                let edges = edges(automaton, Trigger::On(id));
                let branches =
                    edges.iter().flat_map(|(_, edge, _)| &network.automaton(automaton).edges[edge.index()].branches);
                let assigned = branches.flat_map(|branch| &branch.assignments).flat_map(|it| it.target.variables());
                let owned: FxHashSet<VarId> = assigned.chain([network.automaton(automaton).mode_variable]).collect();
                if !owned.iter().all(|variable| written.insert(*variable)) {
                    return None;
                }
                let is_owned = |variable| owned.contains(&variable);
                participants.push(edges.iter().map(|&edge| moves.part(encoder, edge, items, &is_owned)).collect());
            }
            if !participants.is_empty() {
                let rest = encoder.encoding.unchanged(encoder.factory, |variable| !written.contains(&variable));
                moves.add(encoder.reward(items, Earned::OnFiring(Some(id))), &participants, rest);
            }
        }
        moves.faults = moves.faults.or(&moves.deadlock.fault);
        Some(moves)
    }

    fn part(
        &mut self,
        encoder: &mut Encoder<'_, 'd>,
        (automaton, id, guard): (AutomatonId, EdgeId, &Expr),
        items: &[RewardItem],
        is_owned: &dyn Fn(VarId) -> bool,
    ) -> Part<'d> {
        let owner = encoder.chain.network().automaton(automaton);
        let (edge, mode_variable) = (&owner.edges[id.index()], owner.mode_variable);
        let in_source = edge.source.map(|mode| Expr::in_mode(mode_variable, mode, edge.span));
        let guard = encoder.truth(&Expr::and(in_source.into_iter().chain([guard.clone()]).collect(), edge.span));
        self.deadlock.fault = self.deadlock.fault.or(&guard.fault);
        let (offered, nothing) = (guard.value, encoder.factory.truth(false));
        let mut firing = Firing { weights: nothing.clone(), total: nothing.clone(), earned: nothing.clone() };
        let mut write_faults = nothing.clone();
        let (amounts, weight_faults) = if offered.is_zero() { (Vec::new(), nothing) } else { weigh(encoder, edge) };
        for ((branch, amount), position) in edge.branches.iter().zip(amounts).zip(0..) {
            let writes = Writes::of(encoder, branch, mode_variable);
            let (total, reward) =
                (amount.times(&offered), encoder.reward(items, Earned::OnBranch(automaton, id, position)));
            write_faults = write_faults.or(&writes.faults.or(&reward.fault).times(&total.support()));
            let weights = writes.relation(encoder, is_owned).times(&total);
            firing = firing.plus(&Firing { weights, earned: reward.value.times(&total), total });
        }
        let (exists, weight_faults) = (firing.total.support(), weight_faults.times(&offered));
        Part { offered, exists, firing, weight_faults, write_faults }
    }

    /// One edge of each participant fires, and earns the `reward`. `rest` keeps the variables that none of them owns.
    fn add(&mut self, reward: Encoded<'d>, participants: &[Vec<Part<'d>>], rest: Diagram<'d>) {
        type Field<'d> = for<'p> fn(&'p Part<'d>) -> &'p Diagram<'d>;
        let (nothing, all) = (rest.factory.truth(false), rest.factory.truth(true));
        let any =
            |parts: &[Part<'d>], field: Field<'d>| parts.iter().fold(nothing.clone(), |any, it| any.or(field(it)));
        let in_each = |field| participants.iter().fold(all.clone(), |each, parts| each.times(&any(parts, field)));
        let in_some = |field| participants.iter().fold(nothing.clone(), |some, parts| some.or(&any(parts, field)));
        let enabled = in_each(|part| &part.exists);
        let weight_faults = in_each(|part| &part.offered).times(&in_some(|part| &part.weight_faults));
        self.deadlock.fault = self.deadlock.fault.or(&weight_faults);
        self.deadlock.value = self.deadlock.value.without(&enabled);
        self.faults = self.faults.or(&enabled.times(&in_some(|part| &part.write_faults)));
        self.faults = self.faults.or(&enabled.times(&reward.fault));

        // The action's reward is earned as by one more participant, which has one certain branch.
        let mut combinations = vec![Firing { weights: rest, total: all.clone(), earned: reward.value }];
        for parts in participants {
            let each = parts.iter().map(|part| part.firing.clone());
            let options: Vec<_> = if self.has_choices {
                each.collect()
            } else {
                each.reduce(|sum, it| sum.plus(&it)).into_iter().collect()
            };
            let pairs = combinations.iter().flat_map(|earlier| options.iter().map(move |option| (earlier, option)));
            combinations = pairs.filter_map(|(earlier, option)| earlier.together_with(option)).collect();
        }
        let mut union = nothing.clone();
        for Firing { weights, total, earned } in combinations {
            let relation = weights.support();
            union = union.or(&relation);
            self.all.push(Move { weights, earned, relation, enabled: total.support() });
        }
        self.relations.extend((!union.is_zero()).then_some(union));
    }
}

/// The probability or rate of each branch, and the states in which they have a fault.
fn weigh<'d>(encoder: &mut Encoder<'_, 'd>, edge: &Edge) -> (Vec<Diagram<'d>>, Diagram<'d>) {
    let (network, one) = (encoder.chain.network(), Expr::int(1, edge.span));
    let has_rates = network.kind.has_rates();
    let rate = encoder.amount(edge.rate.as_ref().filter(|_| has_rates).unwrap_or(&one));
    let (mut weights, mut sum, mut faults) = (Vec::new(), encoder.factory.truth(false), encoder.factory.truth(false));
    for branch in &edge.branches {
        let Encoded { value, fault } = encoder.amount(branch.weight.as_ref().unwrap_or(&one));
        (sum, faults) = (sum.plus(&value), faults.or(&fault));
        weights.push(value);
    }
    let is_refused = sum.holds(|leaves, sum| match network.arithmetic {
        _ if edge.weights_are_rates => sum == Node::ZERO,
        Arithmetic::Exact => sum != Node::ONE,
        // The other half is for the difference between the doubles and the exact values.
        Arithmetic::Double => {
            leaves.value(sum).is_none_or(|it| (it.to_f64() - 1.0).abs() > Arithmetic::SUM_TOLERANCE / 2.0)
        }
    });
    let factor = match has_rates {
        true => rate.value.clone(),
        false => sum.map(|leaves, sum| {
            leaves.value(sum).and_then(|sum| Value::Int(1).over(sum).ok()).map_or(Node::ZERO, |it| leaves.number(it))
        }),
    };
    let faults = faults.or(&is_refused).times(&rate.value.support()).or(&rate.fault);
    (weights.iter().map(|weight| weight.times(&factor)).collect(), faults)
}
