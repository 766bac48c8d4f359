//! A probabilistic timed automaton in whole numbers, with difference-bound matrices as the sets of its zone graph.

mod compile;
mod limits;
mod sets;

use std::rc::Rc;

use surely_dbm::{Bound, Constraint, MAX_CONSTANT, NO_LIMIT, Origin, Zone};
use surely_system::LocationId;

use super::domain::{Domain, Kept, Offered, Place, Terrain, View};
use super::process::Weight;

pub(super) type Guard = Vec<Constraint>;

pub(super) struct Timed {
    /// By location. With none, no edges lead there before the question is settled.
    rooms: Vec<Option<Room>>,
    /// With the value of each clock, from clock 0 to the last, which keeps the time.
    pub starts: Vec<(LocationId, Vec<i32>)>,
    /// The units in one unit of the model's time.
    pub scale: i32,
    universe: Zone,
    in_time: Option<Guard>,
}

pub(super) struct Room {
    terrains: [Terrain<Zone>; 2],
    /// In the order of the system's, with no branch where the guard cannot hold.
    pub edges: Vec<Edge>,
    /// Where no time passes.
    pub urgent: Vec<Guard>,
    /// Where a run ends on purpose.
    pub ends: Vec<Guard>,
    /// For each clock, the greatest lower and upper bound that it may meet before it is reset.
    pub limits: Vec<[i32; 2]>,
}

pub(super) struct Edge {
    pub effect: Rc<Effect>,
    pub targets: Box<[LocationId]>,
}

/// What the edges of many locations share.
pub(super) struct Effect {
    pub guard: Guard,
    pub weights: Rc<[Weight]>,
    /// For each branch and clock. A clock is kept or set to a constant.
    pub origins: Vec<Vec<Origin>>,
}

impl Room {
    pub(super) fn whole(&self) -> &Terrain<Zone> {
        &self.terrains[View::Whole as usize]
    }

    /// All that the location tests, whatever the scheduler seeks.
    pub(super) fn tests(&self) -> impl Iterator<Item = &Constraint> {
        let Terrain { pieces, goal, faults, .. } = self.whole();
        let guards = self.edges.iter().filter(|edge| !edge.targets.is_empty()).map(|edge| &edge.effect.guard);
        [pieces, goal, faults, &self.urgent, &self.ends].into_iter().flatten().chain(guards).flatten()
    }
}

impl Timed {
    pub(super) fn room(&self, location: LocationId) -> &Room {
        self.rooms[location.index()].as_ref().expect("the target of each edge has been compiled")
    }

    pub(super) fn rooms(&self) -> impl Iterator<Item = &Room> {
        self.rooms.iter().flatten()
    }

    /// The clock that keeps the time. The model's own come before it, from 1.
    pub(super) fn time(&self) -> u16 {
        self.universe.dimension() as u16 - 1
    }

    fn edge(&self, location: LocationId, transition: u32) -> &Edge {
        &self.room(location).edges[transition as usize]
    }
}

impl Domain for Timed {
    type Set = Zone;
    type Moment = i32;

    const EAGERNESS: u64 = 32;

    fn universe(&self) -> &Zone {
        &self.universe
    }

    fn starts(&self) -> Vec<(LocationId, Zone)> {
        let zone = |values: &[i32]| {
            let both = |(clock, &value)| [Constraint::at_most(clock, value), Constraint::at_least(clock, value)];
            self.universe.with((0..).zip(values).skip(1).flat_map(both))
        };
        self.starts.iter().filter_map(|(location, values)| Some((*location, zone(values)?))).collect()
    }

    fn terrain(&self, location: LocationId, view: View) -> &Terrain<Zone> {
        &self.room(location).terrains[view as usize]
    }

    fn offered(&self, location: LocationId, _: &[Zone]) -> Offered {
        let edges = (0..).zip(&self.room(location).edges).filter(|(_, edge)| !edge.targets.is_empty());
        Offered { transitions: edges.map(|(number, _)| number).collect(), is_whole: true, touches_error: false }
    }

    fn guard(&self, location: LocationId, transition: u32) -> &Guard {
        &self.edge(location, transition).effect.guard
    }

    fn targets(&self, location: LocationId, transition: u32) -> &[LocationId] {
        &self.edge(location, transition).targets
    }

    fn weights(&self, location: LocationId, transition: u32) -> Rc<[Weight]> {
        self.edge(location, transition).effect.weights.clone()
    }

    fn image(&self, location: LocationId, transition: u32, branch: usize, set: &Zone) -> Zone {
        let mut image = set.clone();
        image.assign(set, &self.edge(location, transition).effect.origins[branch]);
        image
    }

    fn preimage(&self, location: LocationId, transition: u32, branch: usize, set: &Zone) -> Option<Zone> {
        let Effect { guard, origins, .. } = &*self.edge(location, transition).effect;
        let mut sources = set.preimage(&origins[branch], &self.universe)?;
        sources.constrain_all(guard.iter().copied()).then_some(sources)
    }

    fn relaxed(&self, location: LocationId, set: Zone, kept: Kept) -> Zone {
        let deadline = self.in_time.iter().flatten().next().map_or(0, |limit| limit.bound.constant());
        let of_time = [kept.latest_time, kept.earliest_time].map(|is_kept| if is_kept { deadline } else { NO_LIMIT });
        let own = &self.room(location).limits;
        limits::extrapolated(set, &self.universe, |clock| match own[usize::from(clock)] {
            _ if clock == self.time() => of_time,
            [lower, upper] if kept.is_two_sided => [lower.max(upper); 2],
            limits => limits,
        })
    }

    fn bounded_and_reset(&self, (location, piece): Place, view: View, transition: Option<u32>) -> [u32; 2] {
        let effect = transition.map(|transition| &self.edge(location, transition).effect);
        let tests = self.terrain(location, view).pieces[piece].iter().chain(effect.iter().flat_map(|it| &it.guard));
        let origins = effect.iter().flat_map(|it| &it.origins).flat_map(|origins| origins.iter().enumerate());
        [
            tests.filter(|test| test.minus == 0).fold(0, |bits, test| bits | 1 << test.plus),
            origins.filter(|(_, origin)| origin.clock == 0).fold(0, |bits, (clock, _)| bits | 1 << clock),
        ]
    }

    fn in_time(&self) -> Option<&Guard> {
        self.in_time.as_ref()
    }

    fn moments(&self, set: &Zone) -> [Option<i32>; 2] {
        let latest = Some(set.bound(self.time(), 0)).filter(|bound| bound.is_finite());
        [Some(-set.bound(0, self.time()).constant()), latest.map(Bound::constant)]
    }

    fn after(&self, doublings: u32) -> Guard {
        vec![Constraint::at_least(self.time(), (1 << doublings.min(MAX_CONSTANT.ilog2())) - 1)]
    }

    fn at_time_zero(&self, set: &Zone) -> Option<Zone> {
        set.with([Constraint::at_most(self.time(), 0)])
    }

    fn at_any_time(&self, set: &Zone) -> Zone {
        let timeless = set.constraints().filter(|it| it.plus != self.time() && it.minus != self.time());
        self.universe.with(timeless).expect("it holds the set")
    }
}
