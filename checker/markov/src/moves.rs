//! The transitions that one state enables, kept as factors so that a product of many automata stays small.

use std::ops::Range;

use surely_model::{ActionId, NewValue};

use crate::chain::Chain;
use crate::compile;
use crate::fault::{Fault, TOTAL_RATES, fault, past_total_rates};
use crate::memo::{Key, Memo};
use crate::plan::PER_WORD;

/// An edge that leads, and the edges that may join it. One edge of each participant fires. An edge with no action fires
/// alone.
#[derive(Clone, Debug)]
pub(crate) struct Synchronisation {
    pub(crate) action: Option<ActionId>,
    pub(crate) participants: Range<usize>,
}

pub(crate) struct Moves<'a> {
    pub(crate) chain: &'a Chain<'a>,
    pub(crate) syncs: Vec<Synchronisation>,
    /// Ranges of `members`, none empty.
    pub(crate) participants: Vec<Range<usize>>,
    /// Edges that are enabled and exist.
    pub(crate) members: Vec<usize>,
    /// The bits of each branch's weight, up to date for the members.
    weights: Vec<u64>,
    /// For each edge, the round in which it was last weighed, and whether it existed.
    weighed: Vec<(u64, bool)>,
    round: u64,
    interpreted: Memo,
}

/// The positions of the bits that are set.
#[inline]
pub(crate) fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(position)
    })
}

impl<'a> Moves<'a> {
    pub(crate) fn new(chain: &'a Chain<'a>) -> Self {
        let (weights, weighed) = (chain.plan.weights.clone(), vec![(0, false); chain.plan.edges.len()]);
        let (syncs, participants, members, interpreted) = Default::default();
        Self { chain, syncs, participants, members, weights, weighed, round: 0, interpreted }
    }

    /// Forgets the last state.
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.syncs.clear();
        self.participants.clear();
        self.members.clear();
        self.round += 1;
    }

    /// `enabled` has a bit for each edge whose guard holds.
    pub(crate) fn find(&mut self, state: &[u64], enabled: &[u64]) -> Result<(), Fault> {
        self.clear();
        for (word, (&leaders, &bits)) in self.chain.plan.leaders.iter().zip(enabled).enumerate() {
            for bit in ones(leaders & bits) {
                self.add_sync(word * PER_WORD + bit, state, enabled)?;
            }
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn add_sync(&mut self, leader: usize, state: &[u64], enabled: &[u64]) -> Result<(), Fault> {
        let chain = self.chain;
        let plan = &chain.plan.edges[leader];
        let action = plan.edge.trigger.action();
        let optional = action.is_some_and(|action| chain.network().actions[action.index()].is_broadcast());
        let participants = action.map_or(&[][..], |action| &chain.plan.participants[action.index()]);
        let others =
            participants.iter().filter(|participant| participant.0 != plan.automaton).map(|participant| &participant.1);
        let is_blocked = others.clone().any(|edges| edges.iter().all(|&(word, bits)| enabled[word] & bits == 0));
        if is_blocked && !optional || !self.exists(leader, state)? {
            return Ok(());
        }
        let first_participant = self.participants.len();
        self.participants.push(self.members.len()..self.members.len() + 1);
        self.members.push(leader);
        let mut complete = true;
        for edges in others {
            let first = self.members.len();
            for &(word, bits) in edges {
                for edge in ones(enabled[word] & bits).map(|bit| word * PER_WORD + bit) {
                    if self.exists(edge, state)? {
                        self.members.push(edge);
                    }
                }
            }
            if self.members.len() > first {
                self.participants.push(first..self.members.len());
            } else {
                complete &= optional;
            }
        }
        if complete {
            self.syncs.push(Synchronisation { action, participants: first_participant..self.participants.len() });
        }
        Ok(())
    }

    /// An edge of rate 0 does not exist, nor does one that assigns `any` value of an empty range.
    #[inline]
    pub(crate) fn exists(&mut self, edge: usize, state: &[u64]) -> Result<bool, Fault> {
        let plan = &self.chain.plan.edges[edge];
        if plan.weights.is_none() && !plan.assigns_any {
            return Ok(self.branches(edge).next().is_some());
        }
        if self.weighed[edge].0 != self.round {
            self.weighed[edge] = (self.round, self.weigh(edge, state)?);
        }
        Ok(self.weighed[edge].1)
    }

    fn weigh(&mut self, edge: usize, state: &[u64]) -> Result<bool, Fault> {
        let chain = self.chain;
        let plan = &chain.plan.edges[edge];
        let weights = &mut self.weights[plan.branches.clone()];
        let program = || compile::weights(&chain.interpreter, plan.edge, &plan.narrowings);
        if let Some(kernel) = &plan.weights
            && kernel.run(&chain.interpreter, state, weights, program).is_none()
        {
            self.interpret_weights(edge, state)?;
        }
        if plan.assigns_any {
            for dynamic in self.branches(edge).flat_map(|(branch, _)| chain.plan.branches[branch].dynamic.clone()) {
                let NewValue::Any(low, high) = &chain.plan.dynamic[dynamic].assignment.value else { continue };
                let (low, high) = match chain.compiled_write(dynamic, state) {
                    Some(write) => (write.low, write.high),
                    None => {
                        (chain.interpreter.in_edge(state).whole(low)?, chain.interpreter.in_edge(state).whole(high)?)
                    }
                };
                if low > high {
                    return Ok(false);
                }
            }
        }
        Ok(self.branches(edge).next().is_some())
    }

    #[cold]
    fn interpret_weights(&mut self, edge: usize, state: &[u64]) -> Result<(), Fault> {
        let (interpreter, plan) = (&self.chain.interpreter, &self.chain.plan.edges[edge]);
        let key = Key::new(edge, &plan.weight_variables, &interpreter.layout, state);
        let weights = match self.interpreted.get(&key) {
            Some(known) => known,
            None => self.interpreted.insert(key, &interpreter.in_edge(state).weights(plan.edge)?),
        };
        for (bits, weight) in self.weights[plan.branches.clone()].iter_mut().zip(weights) {
            *bits = weight.to_bits();
        }
        Ok(())
    }

    /// A member's branches of positive weight.
    #[inline]
    pub(crate) fn branches(&self, edge: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let branches = self.chain.plan.edges[edge].branches.clone();
        let weights = self.weights[branches.clone()].iter().map(|&bits| f64::from_bits(bits));
        branches.zip(weights).filter(|&(_, weight)| weight > 0.0)
    }

    #[inline]
    pub(crate) fn participant_branches(&self, participant: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.members[self.participants[participant].clone()].iter().flat_map(|&edge| self.branches(edge))
    }

    /// The sum over all outcomes of the product of `factor` of their branches' weights.
    #[inline]
    pub(crate) fn sum_over(&self, sync: &Synchronisation, factor: impl Fn(f64) -> f64) -> f64 {
        let sum = |participant| self.participant_branches(participant).map(|(_, weight)| factor(weight)).sum::<f64>();
        sync.participants.clone().map(sum).product()
    }

    /// The sum of the weights of all synchronisations.
    pub(crate) fn total_weight(&self) -> Result<f64, Fault> {
        let total = self.syncs.iter().map(|sync| self.weight(sync)).sum();
        match self.syncs.first() {
            Some(sync) if self.chain.interpreter.has_rates && !TOTAL_RATES.contains(&total) => {
                let leader = self.members[self.participants[sync.participants.start].start];
                Err(fault("limit", self.chain.plan.edges[leader].edge.span, past_total_rates()))
            }
            _ => Ok(total),
        }
    }

    /// The total rate or, in a dtmc, the number of choices.
    pub(crate) fn weight(&self, sync: &Synchronisation) -> f64 {
        self.sum_over(sync, |weight| weight)
    }
}
