//! What enabled transitions forbid: an urgent one forbids delays, and one with a priority the lower edges of its automaton.
//! One with a level forbids all transitions of a lower level.
//!
//! A transition is *enabled* where it could fire if no edge had a priority. So nothing here depends on itself.

use surely_budget::meter;
use surely_model::{AutomatonId, EdgeId};
use surely_polyhedra::Polyhedron;
use surely_system::{Fault, LocationId, Offers, Rank, Transition};

use super::system::System;
use super::unfold::Unfolded;
use super::union::subtract;

#[derive(Default)]
pub(crate) struct Precedence {
    claims: Vec<Claim>,
    /// Where no time passes.
    pub urgent: Vec<Polyhedron>,
    /// For each of those sets, an urgent edge that is enabled in it.
    pub urgent_edges: Vec<(AutomatonId, EdgeId)>,
    /// Where it takes too many cases to tell what is enabled.
    pub(super) faults: Vec<Fault>,
}

/// Where an edge is enabled that may outrank another.
struct Claim {
    edge: (AutomatonId, EdgeId),
    rank: Rank,
    states: Vec<Polyhedron>,
}

impl Precedence {
    pub(super) fn of(system: &System, id: LocationId) -> Self {
        let Offers { transitions, failures, readings, .. } = system.offers(id);
        let all = || transitions.iter().chain(readings).chain(failures);
        let mut ranks: Vec<&Rank> = all().flat_map(|offer| &offer.jump.ranks).collect();
        meter::spend(ranks.len() as u64 / 8);
        ranks.sort_by(|left, right| left.automaton.cmp(&right.automaton).then(left.priority.compare(&right.priority)));
        ranks.dedup_by_key(|rank| rank.automaton);
        let is_lowest =
            |rank: &Rank| ranks.iter().any(|it| it.automaton == rank.automaton && it.priority == rank.priority);

        let (mut this, mut urgent) = (Self::default(), Vec::new());
        for offer in all().filter(|offer| offer.jump.stands_without_priorities()) {
            let higher: Vec<&Rank> = offer.jump.ranks.iter().filter(|rank| !is_lowest(rank)).collect();
            if higher.is_empty() && !offer.jump.urgent {
                continue;
            }
            let Unfolded { found: states, beyond } = system.where_enabled(id, offer);
            this.faults.extend(beyond);
            for rank in higher {
                let edge = offer.edges.iter().find(|(automaton, _)| rank.automaton.is_none_or(|it| it == *automaton));
                this.claims.extend(edge.map(|&edge| Claim { edge, rank: rank.clone(), states: states.clone() }));
            }
            urgent.extend(offer.jump.urgent.then_some((offer, states)));
        }
        for (offer, states) in urgent {
            // Time must get into the states in which a jump is an error, or that error might go unseen.
            let states = match offer.jump.failure {
                Some(_) => subtract(states, &this.allowed(offer, system.enabled(offer))),
                None => states,
            };
            let is_urgent =
                |(owner, edge): &&(_, EdgeId)| system.network().automaton(*owner).edges[edge.index()].urgent;
            this.urgent_edges.extend(offer.edges.iter().find(is_urgent).into_iter().cycle().take(states.len()));
            this.urgent.extend(states);
        }
        this
    }

    fn rivals(&self, rank: &Rank) -> impl Iterator<Item = &Claim> {
        meter::spend(self.claims.len() as u64 / 16);
        self.claims.iter().filter(|claim| {
            claim.rank.automaton == rank.automaton && claim.rank.priority.compare(&rank.priority).is_gt()
        })
    }

    /// Whether the priorities have a say in where the transition fires.
    pub(super) fn concerns(&self, offer: &Transition) -> bool {
        offer.jump.ranks.iter().any(|rank| !rank.fires || self.rivals(rank).next().is_some())
    }

    /// The part of `sets` from which the priorities let the transition fire.
    pub(super) fn allowed(&self, offer: &Transition, sets: Vec<Polyhedron>) -> Vec<Polyhedron> {
        offer.jump.ranks.iter().fold(sets, |sets, rank| {
            let outranked: Vec<Polyhedron> = self.rivals(rank).flat_map(|claim| &claim.states).cloned().collect();
            if rank.fires {
                return subtract(sets, &outranked);
            }
            meter::spend((sets.len() * outranked.len()) as u64);
            outranked
                .iter()
                .map(Polyhedron::constraints)
                .flat_map(|it| sets.iter().filter_map(move |set| set.meet(&it)))
                .collect()
        })
    }

    /// An edge that keeps the transition from firing in some state of `set`.
    pub(crate) fn outranker(&self, offer: &Transition, set: &Polyhedron) -> Option<(AutomatonId, EdgeId)> {
        let mut rivals = offer.jump.ranks.iter().filter(|rank| rank.fires).flat_map(|rank| self.rivals(rank));
        rivals.find(|claim| claim.states.iter().any(|states| states.intersects(set))).map(|claim| claim.edge)
    }
}
