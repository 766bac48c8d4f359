//! One relation between consecutive states of a run.

use surely_budget::meter;
use surely_linear::{Conjunction, Constraint};
use surely_polyhedra::Polyhedron;
use surely_system::Direction;

use crate::graph::Arrow;
use crate::polyhedral::{Flow, Image, Passage, System};

#[derive(Clone, Copy)]
pub(crate) enum Leg<'a> {
    Within(&'a [Constraint]),
    Jump(Arrow),
    /// Perhaps of no length, between two points of a convex invariant.
    Wait(&'a Flow, &'a Conjunction),
    Passage(&'a Flow, &'a Passage),
}

impl Leg<'_> {
    pub(crate) fn follow(self, system: &System, set: &Polyhedron, direction: Direction) -> Vec<Polyhedron> {
        meter::spend(5);
        match self {
            Self::Within(limit) => set.meet(limit).into_iter().collect(),
            Self::Jump(arrow) => {
                let jump = &system.transition(arrow.source, arrow.transition).jump;
                jump.follow(arrow.branch as usize, set, direction)
                    .and_then(|image| image.meet(&[]))
                    .into_iter()
                    .collect()
            }
            Self::Wait(flow, limit) => {
                let (later, now) = set.elapse(flow.rates(direction));
                now.into_iter().chain([later]).filter_map(|set| set.meet(limit)).collect()
            }
            Self::Passage(flow, passage) => passage.follow(set, flow, direction).into_iter().collect(),
        }
    }
}
