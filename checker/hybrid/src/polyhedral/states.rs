//! Sets of states that a question names: the initial ones, a predicate, or polyhedra.

use std::collections::BTreeMap;

use surely_linear::Conjunction;
use surely_model::Expr;
use surely_polyhedra::Polyhedron;
use surely_system::{LocationId, Needs, Section};

use super::observed::mentions_timelock;
use super::system::System;

/// A union of polyhedra in each location.
pub(crate) type StateSet = BTreeMap<LocationId, Vec<Polyhedron>>;

/// Searches clip these by the invariants.
#[derive(Clone, Copy)]
pub(crate) enum States<'a> {
    Initial,
    Where(&'a Expr),
    Listed(&'a StateSet),
}

impl System<'_> {
    pub(crate) fn section(&self, states: States, id: LocationId) -> Section {
        match states {
            States::Initial => self.initial_section(id),
            States::Where(predicate) => self.observed_section(predicate, id),
            States::Listed(set) => {
                let pieces = set.get(&id).into_iter().flatten().map(Polyhedron::constraints).collect();
                Section { pieces, faults: Vec::new() }
            }
        }
    }

    /// The predicate that picks `states`, if one does.
    pub(crate) fn predicate(&self, states: States) -> Option<Expr> {
        let initial = &self.network().initial;
        match states {
            States::Initial => Some(Expr::and(self.fixed_values().chain([initial.clone()]).collect(), initial.span)),
            States::Where(predicate) => (!mentions_timelock(predicate)).then(|| predicate.clone()),
            States::Listed(_) => None,
        }
    }

    /// What a search for `target` must keep everywhere.
    pub(crate) fn needs_of(&self, target: States) -> Needs {
        let States::Where(predicate) = target else { return Needs::all(&self.space) };
        let mut needs = Needs::none(&self.space);
        needs.expr(&self.space, predicate);
        needs
    }

    /// Every location in which `states` may have a state.
    pub(crate) fn locations_of(&self, states: States) -> Vec<LocationId> {
        match states {
            States::Initial => self.initial_locations(),
            States::Where(predicate) => self.locations_where(predicate),
            States::Listed(set) => set.keys().copied().collect(),
        }
    }

    /// The states of `states` that satisfy the invariants.
    pub(crate) fn list(&self, states: States) -> StateSet {
        let sections =
            self.locations_of(states).into_iter().map(|id| (id, self.clip(id, &self.section(states, id).pieces)));
        sections.filter(|(_, sets)| !sets.is_empty()).collect()
    }

    /// The parts of `pieces` that satisfy the location's invariant.
    pub(crate) fn clip(&self, id: LocationId, pieces: &[Conjunction]) -> Vec<Polyhedron> {
        let pairs = pieces.iter().flat_map(|piece| self.invariant(id).iter().map(move |limit| [piece, limit]));
        pairs.filter_map(|[piece, limit]| self.universe().meet(piece)?.meet(limit)).collect()
    }
}
