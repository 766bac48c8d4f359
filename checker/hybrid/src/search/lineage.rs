//! Where a set of a search came from: the way to a hit, and the cycles on the way to the newest sets.

use surely_polyhedra::Polyhedron;

use super::store::{Node, NodeId};
use super::{Hit, Plan, Search, orbit};
use crate::lasso;
use crate::path::{Link, Path, Visit};
use crate::system::{Conjunction, Direction, LocationId, StateSet, States};

pub(super) const LASSO_LENGTH: usize = 64;

impl Search<'_> {
    fn ancestry(&self, node: NodeId) -> impl Iterator<Item = (NodeId, &Node)> {
        let ids = std::iter::successors(Some(node), |id| self.store.nodes[*id as usize].parent);
        ids.map(|id| (id, &self.store.nodes[id as usize]))
    }

    /// The locations in which a hull was taken on the way to the hit.
    pub(crate) fn merged_on_the_way(&self, hit: &Hit) -> Vec<LocationId> {
        self.ancestry(hit.node).filter(|(_, node)| node.merges > 0).map(|(_, node)| node.visit.location).collect()
    }

    /// The way to the hit of an exact search. Where sets were renamed, it is found again in the locations that it crossed.
    pub(crate) fn retrace(&self, hit: Hit) -> Option<(Path, Hit)> {
        self.retrace_to(hit, self.plan.goal)
    }

    /// The way to some states of a node or, where sets were renamed, to their twins. Under a relaxation, no run need
    /// follow it.
    pub(crate) fn way_to(&self, node: NodeId, states: &Polyhedron) -> Option<Path> {
        let hit = Hit { node, region: states.constraints(), fault: None };
        let words = || self.ancestry(node).filter_map(|(id, _)| self.words.get(id as usize));
        let location =
            orbit::restore(self.system, &self.plan.swaps, self.store.nodes[node as usize].visit.location, words());
        let swaps = words().flat_map(|word| word.iter().rev()).map(|position| &self.plan.swaps[*position as usize]);
        let twins =
            StateSet::from([(location, vec![swaps.fold(states.clone(), |set, swap| set.project(&swap.reals))])]);
        self.retrace_to(hit, Some(States::Listed(&twins))).map(|(path, _)| path)
    }

    fn retrace_to(&self, hit: Hit, goal: Option<States>) -> Option<(Path, Hit)> {
        if self.plan.swaps.is_empty() {
            return Some((self.path(&hit), hit));
        }
        let words = |id| self.ancestry(id).map(|(id, _)| &self.words[id as usize]);
        let restored =
            |(id, node): (NodeId, &Node)| orbit::restore(self.system, &self.plan.swaps, node.visit.location, words(id));
        let locations: Vec<LocationId> = self.ancestry(hit.node).map(restored).collect();
        let fences = locations.iter().map(|id| (*id, Conjunction::new())).collect();
        let mut search =
            Search::new(self.system, Plan { goal, swaps: Vec::new(), fences: Some(&fences), ..self.plan.clone() });
        let seed = std::slice::from_ref(self.seed_of(&hit));
        let hit = search.seed(*locations.last()?, seed).and_then(|()| search.finish()).err()?;
        Some((search.path(&hit), hit))
    }

    fn seed_of(&self, hit: &Hit) -> &Conjunction {
        let root = self.ancestry(hit.node).last().map_or(0, |(id, _)| id);
        &self.seeds[self.seeds.partition_point(|(first, _)| *first <= root) - 1].1
    }

    /// The way to the hit, in the order of time. After a hull, no run need follow it.
    pub(crate) fn path(&self, hit: &Hit) -> Path {
        let mut visits: Vec<Visit> = self.ancestry(hit.node).map(|(_, node)| node.visit).collect();
        let mut ends = [self.seed_of(hit).clone(), hit.region.clone()];
        if self.direction == Direction::Forward {
            visits.reverse();
        } else {
            ends.reverse();
            visits.iter_mut().fold(Link::Start, |link, visit| std::mem::replace(&mut visit.link, link));
        }
        Path { ends, visits, found: self.direction }
    }

    /// Some of the newest sets, each with the shifts by which a cycle from it can move it for ever. Short cycles first.
    pub(crate) fn lassos(&self) -> impl Iterator<Item = (LocationId, &Polyhedron, Polyhedron)> {
        let newest = self.store.nodes.len().saturating_sub(LASSO_LENGTH)..self.store.nodes.len();
        let cycles =
            (1..LASSO_LENGTH).flat_map(move |length| newest.clone().rev().map(move |id| (length, id as NodeId)));
        cycles.filter_map(move |(length, id)| {
            let ((first, start), last) = (self.ancestry(id).nth(length)?, &self.store.nodes[id as usize]);
            let location = Some(last.visit.location).filter(|location| *location == start.visit.location)?;
            let (before, after) =
                (self.store.set_even_if_outgrown(first)?.polyhedron(), self.store.set(id)?.polyhedron());
            let cycle: Vec<Visit> = self.ancestry(id).take(length).map(|(_, node)| node.visit).collect();
            Some((location, before, lasso::shifts(self.system, before, &cycle, after)?))
        })
    }
}
