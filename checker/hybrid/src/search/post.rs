//! The successors of a polyhedron, forwards or backwards: one jump or passage, and then the passing of time.

use std::sync::Arc;

use smallvec::SmallVec;
use surely_budget::meter;
use surely_linear::Constraint;
use surely_polyhedra::Polyhedron;
use surely_search::NodeId;
use surely_system::{Direction, Jump, LocationId};

use super::elapse::{Elapse, Elapses};
use super::passed::Passed;
use super::plan::Plan;
use crate::graph::Arrow;
use crate::path::{Link, Visit};
use crate::polyhedral::{Image, Reset, System, Time};

pub(crate) enum Move {
    Passage(LocationId, u32),
    /// With the location on its far side.
    Jump(Arrow, LocationId),
}

pub(super) type Found = Vec<(Visit, Polyhedron)>;

pub(super) struct Post<'a> {
    pub system: &'a System<'a>,
    pub plan: Plan<'a>,
    elapses: Elapses,
    by_location: Vec<Option<Arc<Elapse>>>,
    /// For each numbered constraint of a guard, the latest node on which it was tried, and whether it was met.
    tried: Vec<Option<(NodeId, bool)>>,
}

/// A search that seeks faults ends before a set with too many successors. Any other has a limit on its work, and must
/// not end as if it were complete.
fn exhaust() -> ! {
    loop {
        meter::spend(100);
    }
}

impl<'a> Post<'a> {
    pub(super) fn new(system: &'a System<'a>, plan: Plan<'a>) -> Self {
        Self { system, plan, elapses: Elapses::default(), by_location: Vec::new(), tried: Vec::new() }
    }

    pub(super) fn moves(&mut self, node: NodeId, location: LocationId, set: &Polyhedron) -> Vec<Move> {
        let (system, mut moves) = (self.system, Vec::new());
        if let Time::Piecewise(_, passages) = system.time(location) {
            moves.extend((0..passages.len() as u32).map(|index| Move::Passage(location, index)));
        }
        if let Some(graph) = self.plan.backward {
            moves.extend(graph.entering(location).iter().map(|arrow| Move::Jump(*arrow, arrow.source)));
            return moves;
        }
        let exits = system.exits_from(location, set).if_whole().unwrap_or_else(|| exhaust());
        meter::spend(exits.len() as u64 / 16);
        for (transition, found) in exits.iter().filter(|(_, found)| self.may_fire(node, set, &found.jump)) {
            let jump = |(branch, target): (u32, &LocationId)| {
                Move::Jump(Arrow { source: location, transition, branch }, *target)
            };
            moves.extend((0..).zip(&found.targets).map(jump));
        }
        moves
    }

    /// Guards share their constraints, so each is tried once on a set.
    fn may_fire(&mut self, node: NodeId, set: &Polyhedron, jump: &Jump) -> bool {
        jump.tests.iter().zip(&jump.guard).all(|(number, constraint)| {
            if self.tried.len() <= *number as usize {
                self.tried.resize(*number as usize + 1, None);
            }
            let tried = &mut self.tried[*number as usize];
            tried.take_if(|(latest, _)| *latest != node);
            tried.get_or_insert_with(|| (node, set.admits(constraint))).1
        })
    }

    /// Leaves out what `passed` plainly holds.
    pub(super) fn follow(&mut self, set: &Polyhedron, step: Move, passed: &mut Passed, found: &mut Found) {
        match step {
            Move::Passage(location, index) => found.extend(self.pass(set, location, index)),
            Move::Jump(arrow, far) => self.jump(set, arrow, far, passed, found),
        }
    }

    fn pass(&self, set: &Polyhedron, location: LocationId, index: u32) -> Option<(Visit, Polyhedron)> {
        meter::spend(2);
        let Time::Piecewise(flow, passages) = self.system.time(location) else { return None };
        let (passage, direction) = (&passages[index as usize], self.plan.direction());
        let piece = passage.pieces[direction.opposite() as usize] as u32;
        Some((Visit { location, piece, link: Link::Passage(index) }, passage.follow(set, flow, direction)?))
    }

    fn jump(&mut self, set: &Polyhedron, arrow: Arrow, far: LocationId, passed: &mut Passed, found: &mut Found) {
        if self.plan.fence(far).is_none() {
            return;
        }
        meter::spend(1);
        let jump = &self.system.transition(arrow.source, arrow.transition).jump;
        let (update, link) = (&jump.branches[arrow.branch as usize].update, Link::Jump(arrow));
        if update.is_identity() {
            self.arrive(far, link, set, &jump.guard, passed, found);
        } else if self.plan.direction() == Direction::Backward {
            let mut image = set.clone();
            update.undo(&mut image);
            self.arrive(far, link, &image, &jump.guard, passed, found);
        } else if let Some(image) = jump.follow(arrow.branch as usize, set, Direction::Forward) {
            self.arrive(far, link, &image, &[], passed, found);
        }
    }

    /// Enters a location with the part of `image` within `guard`. Most arrivals are empty or known, so the tests that
    /// show it without making a polyhedron come first.
    pub(super) fn arrive(
        &mut self,
        location: LocationId,
        link: Link,
        image: &Polyhedron,
        guard: &[Constraint],
        passed: &mut Passed,
        found: &mut Found,
    ) {
        let Some(fence) = self.plan.fence(location) else { return };
        for (piece, limit) in (0..).zip(self.system.invariant(location)) {
            meter::spend(1);
            if passed.holds_arrival(location, piece, image, guard)
                || !guard.iter().chain(limit).all(|constraint| image.admits(constraint))
            {
                continue;
            }
            meter::spend(3);
            let visit = Visit { location, piece, link };
            let entry = if guard.is_empty() { Some(image.clone()) } else { image.meet(guard) };
            let entry = entry.and_then(|set| self.clip(visit, set));
            let entry = entry.and_then(|set| if fence.is_empty() { Some(set) } else { set.meet(fence) });
            if let Some(entry) = entry.filter(|entry| !passed.holds_entry(visit, limit, entry)) {
                found.extend(self.wait(visit, entry).into_iter().map(|set| (visit, set)));
            }
        }
    }

    /// The part of a set within the visit's piece of the invariant.
    pub(super) fn clip(&mut self, visit: Visit, set: Polyhedron) -> Option<Polyhedron> {
        let limit = &self.system.invariant(visit.location)[visit.piece as usize];
        self.elapse(visit.location).clip(set, limit)
    }

    /// What time makes of a set there.
    pub(super) fn wait(&mut self, visit: Visit, entry: Polyhedron) -> SmallVec<[Polyhedron; 2]> {
        meter::spend(3);
        let (limit, direction) = (&self.system.invariant(visit.location)[visit.piece as usize], self.plan.direction());
        self.elapse(visit.location).apply(entry, limit, direction)
    }

    fn elapse(&mut self, id: LocationId) -> &Elapse {
        if self.by_location.len() <= id.index() {
            self.by_location.resize(id.index() + 1, None);
        }
        self.by_location[id.index()].get_or_insert_with(|| self.elapses.get(self.system, id, &self.plan))
    }

    pub(super) fn relaxed_locations(&self) -> u64 {
        self.by_location.iter().flatten().filter(|elapse| elapse.relaxes()).count() as u64
    }
}
