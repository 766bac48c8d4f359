//! One relation between consecutive states of a run.

use surely_budget::meter;
use surely_linear::{Conjunction, Constraint};
use surely_polyhedra::Polyhedron;
use surely_system::{Direction, LocationId};

use crate::graph::Arrow;
use crate::polyhedral::{Flow, Image, System, Time};

#[derive(Clone, Copy)]
pub(super) enum Leg<'a> {
    Within(&'a [Constraint]),
    Jump(Arrow),
    /// Perhaps of no length, between two points of a convex invariant.
    Wait(&'a Flow, &'a Conjunction),
    Passage(LocationId, u32),
}

impl Leg<'_> {
    pub(super) fn follow(self, system: &System, set: &Polyhedron, direction: Direction) -> Vec<Polyhedron> {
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
            Self::Passage(location, index) => match system.time(location) {
                Time::Piecewise(flow, passages) => {
                    passages[index as usize].follow(set, flow, direction).into_iter().collect()
                }
                _ => Vec::new(),
            },
        }
    }
}
