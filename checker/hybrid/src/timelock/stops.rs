//! Where the delays of a location must end.
//!
//! A *room* is a convex set in which time may pass, and each of its inequalities is a *wall*. A *stop* is a closed set
//! of states at some walls, all of which no derivative keeps from being crossed. From any state of a room, time can
//! pass for ever or until a stop. Under a constant flow, the longest straight delay ends so; under an affine one, that
//! is Nagumo's condition for staying within a set.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use surely_budget::meter;
use surely_linear::{Conjunction, Constraint, Linear, Relation};
use surely_model::{AutomatonId, Rational};
use surely_polyhedra::Polyhedron;
use surely_system::{LocationId, Swap};

use super::ends::Ends;
use super::motion::{Motion, reached};
use crate::polyhedral::{System, subtract};

/// A strict wall is never reached, so its stop is a strip of 1 over this. Any width is sound.
const STRIPS_PER_UNIT: i64 = 1 << 20;
/// A state that touches a wall is blocked if one of so many derivatives is the first to differ from 0, and negative.
const MAX_ORDER: usize = 3;

pub(super) type StopId = usize;

#[derive(Clone)]
pub(super) struct Wall {
    pub bound: Constraint,
    /// False for a strict bound of the invariant. The border of an urgent edge is strict too, but runs get there.
    pub is_reached: bool,
}

pub(super) struct Stop {
    pub id: StopId,
    pub walls: Vec<Wall>,
    /// The automata whose invariants have the walls.
    pub owners: Vec<AutomatonId>,
}

/// States from which certainly no time passes within a room.
pub(super) struct Block {
    pub region: Conjunction,
    pub walls: Vec<Wall>,
}

pub(super) struct Room {
    pub inside: Conjunction,
    pub closure: Conjunction,
    pub stops: Vec<Stop>,
    pub blocks: Vec<Block>,
}

pub(super) struct Layout {
    pub motion: Option<Motion>,
    pub rooms: Vec<Room>,
    /// See `Ends::regions`.
    pub ends: Vec<Conjunction>,
    /// Where an urgent edge is enabled.
    pub urgent: Vec<Conjunction>,
}

/// The layouts of a system's locations, which share the stops that have the same region.
pub(super) struct Layouts<'a> {
    pub system: &'a System<'a>,
    pub ends: &'a Ends,
    swaps: Vec<Swap>,
    known: FxHashMap<LocationId, Rc<Layout>>,
    ids: FxHashMap<Conjunction, StopId>,
    /// Each region, with the first of its symmetric twins.
    regions: Vec<(Conjunction, StopId)>,
    /// Whether each stop so far is one wall of a location's only room. Then twin locations have twin stops.
    pub is_regular: bool,
}

pub(super) fn has_wall(pieces: &[Conjunction], wall: &Wall) -> bool {
    let form = wall.bound.form();
    let is_it = |bound: &Constraint| {
        bound.form() == form || bound.relation() == Relation::Equal && bound.form().negated() == *form
    };
    pieces.iter().flatten().any(is_it)
}

impl Wall {
    fn nearby(&self) -> Constraint {
        let width = Linear::constant(Rational::new(1.into(), STRIPS_PER_UNIT.into()));
        if self.is_reached {
            reached(&self.bound)
        } else {
            Constraint::new(width.minus(self.bound.form()), Relation::AtLeast)
        }
    }
}

impl<'a> Layouts<'a> {
    pub(super) fn new(system: &'a System<'a>, ends: &'a Ends, swaps: Vec<Swap>) -> Self {
        let (known, ids, regions) = Default::default();
        Self { system, ends, swaps, known, ids, regions, is_regular: true }
    }

    pub(super) fn region(&self, stop: StopId) -> &Conjunction {
        &self.regions[stop].0
    }

    /// The same for a stop and its twins.
    pub(super) fn class(&self, stop: StopId) -> StopId {
        self.regions[stop].1
    }

    pub(super) fn twins(&self, class: StopId) -> impl Iterator<Item = StopId> {
        (class..self.regions.len()).take_while(move |stop| self.class(*stop) == class)
    }

    fn intern(&mut self, region: Conjunction) -> StopId {
        if let Some(known) = self.ids.get(&region) {
            return *known;
        }
        self.is_regular &= region.len() == 1;
        let (first, mut pending) = (self.regions.len(), vec![region]);
        while let Some(region) = pending.pop() {
            if self.ids.contains_key(&region) {
                continue;
            }
            meter::spend(self.swaps.len() as u64);
            let twin = |swap: &Swap| region.iter().map(|side| side.renamed(|real| swap.reals[real])).collect();
            pending.extend(self.swaps.iter().map(twin));
            self.ids.insert(region.clone(), self.regions.len());
            self.regions.push((region, first));
        }
        first
    }

    pub(super) fn at(&mut self, id: LocationId) -> Rc<Layout> {
        if let Some(known) = self.known.get(&id) {
            return known.clone();
        }
        let (system, mut rooms) = (self.system, Vec::new());
        let motion = Motion::of(system, id);
        if let Some(motion) = &motion {
            let urgent = system.urgent_states(id);
            for piece in system.invariant(id) {
                let parts = subtract(system.universe().meet(piece).into_iter().collect(), urgent);
                for part in parts {
                    let cuts = if urgent.is_empty() { Vec::new() } else { part.constraints() };
                    rooms.push(self.room(id, motion, piece, cuts));
                }
            }
        }
        self.is_regular &= rooms.len() <= 1;
        let urgent = system.urgent_states(id).iter().map(Polyhedron::constraints).collect();
        let layout = Rc::new(Layout { motion, rooms, ends: self.ends.regions(system, id), urgent });
        self.known.entry(id).or_insert(layout).clone()
    }

    /// `cuts` take the states with an urgent edge out of a piece of the invariant.
    fn room(&mut self, id: LocationId, motion: &Motion, piece: &Conjunction, cuts: Conjunction) -> Room {
        let system = self.system;
        let own =
            piece.iter().flat_map(Constraint::halves).map(|bound| Wall { is_reached: bound == bound.closure(), bound });
        let (mut walls, horizons) = (Vec::<Wall>::new(), self.ends.walls(system, id));
        for wall in own.chain(cuts.iter().flat_map(Constraint::halves).map(|bound| Wall { bound, is_reached: true })) {
            meter::spend(1);
            let is_new = !walls.iter().any(|known| known.bound == wall.bound);
            let is_horizon = horizons.iter().any(|horizon| horizon.form() == wall.bound.form());
            if is_new && !is_horizon && motion.may_lower(wall.bound.form()) {
                walls.push(wall);
            }
        }
        let inside = [piece.as_slice(), &cuts].concat();
        let closure: Conjunction = inside.iter().map(Constraint::closure).collect();
        let mut space = system.universe().clone();
        space.add_constraints(&closure);
        let found = cores(motion, &space, &walls);
        let closed = motion.closure();
        let certain = closed.as_ref().map_or_else(|| found.clone(), |closed| cores(closed, &space, &walls));

        let invariants = system.invariants_by_automaton(id);
        let stop = |(walls, rest): Core| {
            let region = walls.iter().map(Wall::nearby).chain(rest.iter().map(Constraint::closure)).collect();
            let owners = invariants.iter().filter(|(_, pieces)| walls.iter().any(|wall| has_wall(pieces, wall)));
            Stop { id: self.intern(region), owners: owners.map(|(owner, _)| *owner).collect(), walls }
        };
        let block = |(walls, rest): Core| Block {
            region: walls.iter().map(|wall| reached(&wall.bound)).chain(rest).collect(),
            walls,
        };
        let grazing = walls.iter().flat_map(|wall| grazing(motion, wall));
        let blocks = certain.into_iter().chain(grazing).map(block).collect();
        Room { inside, closure, stops: found.into_iter().map(stop).collect(), blocks }
    }
}

/// Some walls, and the states in which no derivative keeps within all of them.
type Core = (Vec<Wall>, Conjunction);

fn cores(motion: &Motion, room: &Polyhedron, walls: &[Wall]) -> Vec<Core> {
    let mut search = CoreSearch { motion, room, found: Vec::new() };
    search.is_open(&[]);
    // A wall whose derivative is fixed takes no choice from the others.
    let steerable = walls.iter().filter(|wall| search.is_open(&[wall]) && motion.rate(wall.bound.form()).is_none());
    let steerable: Vec<&Wall> = steerable.collect();
    search.extend(&[], &steerable);
    search.found
}

struct CoreSearch<'a> {
    motion: &'a Motion,
    room: &'a Polyhedron,
    found: Vec<Core>,
}

impl CoreSearch<'_> {
    fn must_cross(&self, walls: &[&Wall]) -> Vec<Conjunction> {
        self.motion.must_lower(&walls.iter().map(|wall| wall.bound.form()).collect::<Vec<_>>())
    }

    /// Records where the walls together stop a delay. True if some state may be at all of them and go on.
    fn is_open(&mut self, walls: &[&Wall]) -> bool {
        let nearby: Conjunction = walls.iter().map(|wall| wall.nearby()).collect();
        if !nearby.iter().all(|side| self.room.admits(side)) {
            return false;
        }
        let Some(corner) = (if walls.len() > 1 { self.room.meet(&nearby) } else { Some(self.room.clone()) }) else {
            return false;
        };
        let crossing = self.must_cross(walls);
        let is_open = !crossing.iter().any(Vec::is_empty);
        let is_met = |rest: &Conjunction| rest.is_empty() || corner.meet(&[&nearby[..], rest].concat()).is_some();
        let core = |rest| (walls.iter().copied().cloned().collect(), rest);
        self.found.extend(crossing.into_iter().filter(is_met).map(core));
        is_open
    }

    fn extend(&mut self, chosen: &[&Wall], rest: &[&Wall]) {
        if chosen.len() + rest.len() < 2 || self.must_cross(&[chosen, rest].concat()).is_empty() {
            return;
        }
        for (position, wall) in rest.iter().enumerate() {
            let more = [chosen, &[wall]].concat();
            if chosen.is_empty() || self.is_open(&more) {
                self.extend(&more, &rest[position + 1..]);
            }
        }
    }
}

/// The states that touch a wall with no speed, and are then driven through it, as a ball at rest on the floor is.
fn grazing(motion: &Motion, wall: &Wall) -> Vec<Core> {
    let Motion::Affine(_) = motion else { return Vec::new() };
    let rates = std::iter::successors(motion.rate(wall.bound.form()), |rate| motion.rate(rate));
    let rates: Vec<Linear> = rates.take(MAX_ORDER).collect();
    let falls_at = |order: usize| {
        let still = rates[..order].iter().map(|rate| Constraint::new(rate.clone(), Relation::Equal));
        still.chain([Constraint::new(rates[order].negated(), Relation::Above)]).collect::<Conjunction>()
    };
    let possible = |rest: &Conjunction| rest.iter().all(|side| side.truth() != Some(false));
    (1..rates.len()).map(falls_at).filter(possible).map(|rest| (vec![wall.clone()], rest)).collect()
}
