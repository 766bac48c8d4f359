//! The delays of a location that keep to some of its states.

use std::sync::Arc;

use smallvec::SmallVec;
use surely_budget::meter;
use surely_linear::Conjunction;
use surely_polyhedra::Polyhedron;
use surely_system::{Direction, LocationId};

use super::system::System;
use super::time::{Flow, Passage, passages};

pub(crate) struct Stay {
    /// Convex parts of those states, within the invariant.
    pub rooms: Vec<Conjunction>,
    /// With none, no time passes.
    pub flow: Option<Arc<Flow>>,
    pub passages: Vec<Passage>,
}

impl System<'_> {
    pub(crate) fn stay(&self, id: LocationId, within: &[Conjunction]) -> Stay {
        let rooms: Vec<Conjunction> = self.clip(id, within).iter().map(Polyhedron::constraints).collect();
        let flow = self.time(id).flow().cloned();
        let passages = flow.as_ref().map(|_| passages(self.universe(), &rooms, self.urgent_states(id)));
        Stay { rooms, flow, passages: passages.unwrap_or_default() }
    }
}

impl Stay {
    /// The states from which one passage leads into `set`. Within one room, that may take no time.
    pub(crate) fn earlier(&self, passage: &Passage, set: &Polyhedron) -> SmallVec<[Polyhedron; 2]> {
        meter::spend(3);
        let (Some(flow), [start, end]) = (&self.flow, &passage.ends) else { return SmallVec::new() };
        if start != end {
            return passage.follow(set, flow, Direction::Backward).into_iter().collect();
        }
        let Some(set) = set.meet(end) else { return SmallVec::new() };
        let (earlier, now) = set.elapse(flow.rates(Direction::Backward));
        [earlier].into_iter().chain(now).filter_map(|set| set.meet(start)).collect()
    }

    /// The states from which some delay, perhaps of no length, leads into `sets`.
    pub(crate) fn before(&self, mut sets: Vec<Polyhedron>) -> Vec<Polyhedron> {
        let mut found = Vec::<Polyhedron>::new();
        while let Some(set) = sets.pop() {
            meter::spend(1 + found.len() as u64);
            if found.iter().any(|known| known.contains(&set)) || found.len() > 1 && set.is_covered_by(&found) {
                continue;
            }
            sets.extend(self.passages.iter().flat_map(|passage| self.earlier(passage, &set)));
            found.retain(|known| !set.contains(known));
            found.push(set);
        }
        found
    }
}
