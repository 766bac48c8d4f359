//! The forward zone graph: convex sets of states, and the steps by which some of their states lead to others.

use std::rc::Rc;

use surely_budget::meter;
use surely_system::{Direction, LocationId};

use super::domain::{Condition, Convex, Domain, Place, View};
use super::process::Weight;

pub(super) type ZoneId = usize;

#[derive(Clone)]
pub(super) enum Kind {
    /// Before the scheduler picks the initial state.
    Start,
    /// Just after a step.
    Entry(Place),
    /// At the moment when a transition with several branches fires.
    Firing {
        location: LocationId,
        transition: u32,
        weights: Rc<[Weight]>,
    },
    Goal,
    Unexplored,
}

/// From an entry zone, each begins with a delay.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Step {
    /// To one of the states of this start.
    Begin(u32),
    Stay,
    Jump {
        transition: u32,
    },
    Passage(u32),
}

#[derive(Clone)]
pub(super) struct Exit {
    /// The branch of a firing that it belongs to, or else 0.
    pub branch: usize,
    pub step: Step,
    pub to: ZoneId,
}

#[derive(Clone)]
pub(super) struct Zone<S> {
    pub kind: Kind,
    pub set: S,
    /// Each state that a step leads to lies in the zone of one of that step's exits, unless the run is lost there.
    pub exits: Vec<Exit>,
}

/// The first zone is the start.
pub(super) struct Zones<'a, D: Domain> {
    pub domain: &'a D,
    pub view: View,
    pub starts: Vec<(LocationId, D::Set)>,
    pub list: Vec<Zone<D::Set>>,
    /// Whether a zone has a state with an error, which need not be reachable.
    pub touches_error: bool,
}

impl<D: Domain> Clone for Zones<'_, D> {
    fn clone(&self) -> Self {
        Self { starts: self.starts.clone(), list: self.list.clone(), ..*self }
    }
}

impl<D: Domain> Zones<'_, D> {
    pub(super) fn is_whole(&self) -> bool {
        !self.list.iter().any(|zone| matches!(zone.kind, Kind::Unexplored))
    }

    /// What an exit of an entry zone does to the state. None if it only ends in the goal.
    pub(super) fn step_of(&self, exit: &Exit) -> Option<Step> {
        match (exit.step, &self.list[exit.to].kind) {
            (Step::Stay, &Kind::Firing { transition, .. }) => Some(Step::Jump { transition }),
            (Step::Stay, _) => None,
            (step, _) => Some(step),
        }
    }

    /// Exactly the states of a zone from which the exit's step can lead into `into`, as conditions on that zone.
    pub(super) fn sources(&self, zone: ZoneId, exit: usize, into: &D::Set) -> Vec<Condition<D>> {
        let (set, sources) = (&self.list[zone].set, self.before(zone, exit, into).into_iter());
        sources.map(|source| source.condition_within(set)).filter(|condition| set.meets(condition)).collect()
    }

    /// The same states, also outside the zone.
    pub(super) fn before(&self, zone: ZoneId, exit: usize, into: &D::Set) -> Vec<D::Set> {
        meter::spend(D::Set::COST);
        let Zone { kind, set, exits } = &self.list[zone];
        let terrain = |location| self.domain.terrain(location, self.view);
        let before = match (exits[exit].step, kind) {
            (Step::Begin(start), _) => self.starts[start as usize].1.meets(&into.condition()).then(|| set.clone()),
            (Step::Jump { transition }, &(Kind::Entry((location, _)) | Kind::Firing { location, .. })) => {
                self.domain.preimage(location, transition, exits[exit].branch, into)
            }
            (Step::Passage(index), &Kind::Entry((location, _))) => {
                terrain(location).pass(index as usize, into, Direction::Backward)
            }
            _ => Some(into.clone()),
        };
        match (before, kind) {
            (Some(before), &Kind::Entry((location, piece))) => {
                terrain(location).delay(piece, &before, Direction::Backward)
            }
            (before, _) => before.into_iter().collect(),
        }
    }
}
