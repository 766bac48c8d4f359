//! The forward zone graph: convex sets of states, and the steps by which some of their states lead to others.

use std::rc::Rc;

use surely_budget::meter;
use surely_linear::Conjunction;
use surely_polyhedra::Polyhedron;
use surely_system::{Direction, LocationId};

use super::process::Weight;
use crate::polyhedral::{Image, System, Time};

pub(super) type ZoneId = usize;

#[derive(Clone)]
pub(super) enum Kind {
    /// Before the scheduler picks the initial state.
    Start,
    /// Just after a step, in a piece of a location's invariant.
    Entry(LocationId, usize),
    /// At the moment when a transition with these branches fires.
    Firing(LocationId, Rc<[Weight]>),
    Goal,
    Unexplored,
}

/// From an entry zone, each begins with a delay.
#[derive(Clone)]
pub(super) enum Step {
    /// To one of these initial states.
    Begin(Polyhedron),
    Stay,
    Jump {
        transition: u32,
    },
    Passage(usize),
}

#[derive(Clone)]
pub(super) struct Exit {
    /// The branch of a firing that it belongs to, or else 0.
    pub branch: usize,
    pub step: Step,
    pub to: ZoneId,
}

#[derive(Clone)]
pub(super) struct Zone {
    pub kind: Kind,
    pub set: Polyhedron,
    /// Each state that a step leads to lies in the zone of one of that step's exits.
    pub exits: Vec<Exit>,
}

/// The first zone is the start.
#[derive(Clone)]
pub(super) struct Zones<'a> {
    pub system: &'a System<'a>,
    pub list: Vec<Zone>,
    /// Whether a zone has a state with an error, which need not be reachable.
    pub touches_error: bool,
}

impl Zones<'_> {
    /// Exactly the states of a zone from which the exit's step can lead into `into`, as conditions on that zone.
    pub(super) fn sources(&self, zone: ZoneId, exit: usize, into: &Polyhedron) -> Vec<Conjunction> {
        meter::spend(10);
        let (system, Zone { kind, set, exits }) = (self.system, &self.list[zone]);
        let before = match (&exits[exit].step, kind) {
            (Step::Begin(initial), _) => initial.intersects(into).then(|| set.clone()),
            (Step::Jump { transition }, Kind::Entry(location, _) | Kind::Firing(location, _)) => {
                system.transition(*location, *transition).jump.follow(exits[exit].branch, into, Direction::Backward)
            }
            (Step::Passage(index), Kind::Entry(location, _)) => match system.time(*location) {
                Time::Piecewise(flow, passages) => passages[*index].follow(into, flow, Direction::Backward),
                _ => None,
            },
            _ => Some(into.clone()),
        };
        let sources = match (before, kind) {
            (Some(before), &Kind::Entry(location, piece)) => {
                delay(system, location, piece, &before, Direction::Backward)
            }
            (before, _) => before.into_iter().collect(),
        };
        let conditions =
            sources.iter().map(|source| source.constraints().into_iter().filter(|next| !set.entails(next)).collect());
        conditions.filter(|condition: &Conjunction| set.meet(condition).is_some()).collect()
    }
}

/// Where a delay within one piece of the invariant leads. Where that takes passages, this is the delay of no length.
pub(super) fn delay(
    system: &System,
    location: LocationId,
    piece: usize,
    set: &Polyhedron,
    direction: Direction,
) -> Vec<Polyhedron> {
    let limit = &system.invariant(location)[piece];
    match (set.meet(limit), system.time(location)) {
        (Some(set), Time::Convex(flow)) => {
            let (later, now) = set.elapse(flow.rates(direction));
            now.into_iter().chain([later]).filter_map(|set| set.meet(limit)).collect()
        }
        (set, _) => set.into_iter().collect(),
    }
}
