//! A few convex sets in each cell, such that together they hold every reachable state.
//!
//! Each cell joins its arrivals into one hull, and sweeps that by constant bounds on the derivatives. The sweep is handed
//! to the neighbouring cells and along the edges, and a hull that keeps growing is widened. When no cell is waiting, every
//! arrival lies in a standing sweep, so the cover is closed under delays and jumps.

use std::collections::{BTreeMap, VecDeque};

use surely_budget::meter;
use surely_linear::{Conjunction, Constraint};
use surely_polyhedra::{Polyhedron, Rates};
use surely_system::{Direction, LocationId};

use super::cells::{CellId, Cells};
use super::dynamics::{Dynamics, Problem};
use super::loosen::{loosen, outline, prune};
use crate::graph::Arrow;
use crate::polyhedral::{Image, StateSet};
use crate::search::widen;

/// A set that still grows after this many widenings is given up for the whole cell.
const MAX_WIDENINGS: u32 = 12;
/// How often the derivatives are bounded anew on the part of a cell that is reached.
const MAX_TIGHTENINGS: usize = 3;
/// Another tightening is worth its cost if the last left less than this share of some width.
const WORTHWHILE_SHRINKAGE: f32 = 0.75;

pub(super) type SweepId = usize;

/// States that come into a cell.
pub(super) struct Arrival {
    pub set: Polyhedron,
    /// None at the start.
    pub parent: Option<SweepId>,
    /// With none, they come from a neighbouring cell.
    pub jump: Option<Arrow>,
}

/// What is known of one cell.
pub(super) struct Slot {
    pub arrivals: Vec<Arrival>,
    pub latest: Option<SweepId>,
    /// Holds all the arrivals.
    entry: Polyhedron,
    is_waiting: bool,
    /// How often runs from the cell have come back with something new.
    laps: u32,
}

/// The passing of time in one cell, from the arrivals so far.
pub(super) struct Sweep {
    pub cell: CellId,
    pub arrivals: usize,
    pub entry: Polyhedron,
    pub is_widened: bool,
    /// None where no time passes.
    pub rates: Option<Rates>,
    /// No true delay within the cell leaves it.
    pub reached: Polyhedron,
    /// Some arrival was dropped because `reached` held it.
    has_absorbed: bool,
    parent: Option<SweepId>,
}

#[derive(Default)]
pub(super) struct Cover {
    pub slots: BTreeMap<CellId, Slot>,
    /// Each comes after those that it stems from.
    pub sweeps: Vec<Sweep>,
}

impl Cover {
    /// `patience` is the number of laps after which a set is widened.
    pub(super) fn new(problem: &Problem, cells: &mut Cells, patience: u32) -> Self {
        let mut search = Search { problem, cells, patience, cover: Self::default(), waiting: VecDeque::new() };
        for (location, sets) in problem.start.clone() {
            sets.into_iter().for_each(|set| search.arrive(location, Arrival { set, parent: None, jump: None }));
        }
        while let Some(cell) = search.waiting.pop_front() {
            search.expand(cell);
        }
        search.cover
    }

    /// The sweeps that together hold every reachable state. A cell's last sweep starts from all that its earlier ones
    /// did, but may have tighter rates, and so miss an arrival that one of them absorbed.
    pub(super) fn standing(&self) -> impl Iterator<Item = (SweepId, &Sweep)> {
        let sweeps = self.sweeps.iter().enumerate();
        sweeps.filter(|(id, sweep)| sweep.has_absorbed || self.slots[&sweep.cell].latest == Some(*id))
    }

    pub(super) fn states(&self, problem: &Problem, cells: &Cells) -> StateSet {
        let mut states = StateSet::new();
        for (_, sweep) in self.standing() {
            let location = cells[sweep.cell].location;
            states.entry(location).or_default().extend(sweep.allowed(problem, location));
        }
        states.retain(|_, sets| !sets.is_empty());
        states
    }
}

impl Slot {
    fn has_only_drifts_since(&self, sweep: &Sweep) -> bool {
        self.arrivals[sweep.arrivals..].iter().all(|arrival| arrival.jump.is_none())
    }
}

impl Sweep {
    /// The parts of `reached` that satisfy the invariant. The rest lies on the border of a room.
    pub(super) fn allowed(&self, problem: &Problem, location: LocationId) -> Vec<Polyhedron> {
        problem.system.within_invariant(location, &self.reached).collect()
    }
}

/// A convex set around what the rates reach from `set`.
pub(super) fn elapse(set: &Polyhedron, rates: &Rates) -> Polyhedron {
    meter::spend(10);
    let (mut later, now) = set.elapse(rates);
    now.inspect(|now| later.hull(now));
    later
}

struct Search<'s, 'a> {
    problem: &'s Problem<'a>,
    cells: &'s mut Cells,
    patience: u32,
    cover: Cover,
    waiting: VecDeque<CellId>,
}

impl Search<'_, '_> {
    fn limits(&self, cell: CellId, dynamics: &Dynamics) -> Conjunction {
        let cell = &self.cells[cell];
        let room = cell.room.into_iter().flat_map(|room| &dynamics.rooms[room]);
        cell.walls.iter().map(|wall| &wall.limit).chain(room).cloned().collect()
    }

    /// Takes in states that satisfy the invariant.
    fn arrive(&mut self, location: LocationId, mut arrival: Arrival) {
        let dynamics = self.problem.dynamics(location);
        arrival.set.forget(&dynamics.dead);
        for cell in self.cells.near(location, dynamics.is_plain.then_some(0), &arrival.set) {
            if let Some(set) = arrival.set.meet(&self.limits(cell, &dynamics)) {
                self.add(cell, Arrival { set, ..arrival });
            }
        }
    }

    fn add(&mut self, cell: CellId, arrival: Arrival) {
        meter::spend(8);
        let Cover { slots, sweeps } = &mut self.cover;
        if let Some(slot) = slots.get_mut(&cell) {
            if slot.entry.contains(&arrival.set) {
                return;
            }
            if let Some(id) = slot.latest.filter(|id| sweeps[*id].reached.contains(&arrival.set)) {
                sweeps[id].has_absorbed = true;
                return;
            }
            slot.entry.hull(&arrival.set);
        }
        let fresh =
            || Slot { arrivals: Vec::new(), latest: None, entry: arrival.set.clone(), is_waiting: false, laps: 0 };
        let slot = slots.entry(cell).or_insert_with(fresh);
        slot.arrivals.push(arrival);
        if !std::mem::replace(&mut slot.is_waiting, true) {
            self.waiting.push_back(cell);
        }
    }

    fn expand(&mut self, cell: CellId) {
        let (problem, location) = (self.problem, self.cells[cell].location);
        let dynamics = problem.dynamics(location);
        let Some(sweep) = self.sweep(cell, &dynamics) else { return };
        let (reached, allowed) = (sweep.reached.clone(), sweep.allowed(problem, location));
        let parent = self.cover.sweeps.len();
        self.cover.sweeps.push(sweep);
        for moving in dynamics.free.iter().filter_map(|piece| reached.meet(piece)) {
            self.drift(cell, parent, &moving, &dynamics);
        }
        let exits = problem.system.exits_from_any(location, &allowed);
        problem.learn(location, &exits.faults);
        for (transition, found) in exits.iter() {
            for (branch, target) in (0..).zip(&found.targets) {
                meter::spend(2);
                let jump = Some(Arrow { source: location, transition, branch });
                for image in
                    allowed.iter().filter_map(|set| found.jump.follow(branch as usize, set, Direction::Forward))
                {
                    for set in problem.system.within_invariant(*target, &image) {
                        self.arrive(*target, Arrival { set, parent: Some(parent), jump });
                    }
                }
            }
        }
    }

    /// Hands states in which time may pass to the other cells in which a delay can go on from them.
    fn drift(&mut self, from: CellId, parent: SweepId, moving: &Polyhedron, dynamics: &Dynamics) {
        for room in 0..dynamics.rooms.len() {
            for cell in
                self.cells.near(self.cells[from].location, Some(room), moving).into_iter().filter(|cell| *cell != from)
            {
                meter::spend(12);
                let Some(mut set) = moving.meet(&self.limits(cell, dynamics)) else { continue };
                let underfoot = self.cells[cell].walls.iter().filter(|wall| !set.admits(&strictly(&wall.limit)));
                let onward: Conjunction = underfoot.flat_map(|wall| dynamics.staying_within(wall)).cloned().collect();
                set.add_constraints(&onward);
                if set.minimize() {
                    self.add(cell, Arrival { set, parent: Some(parent), jump: None });
                }
            }
        }
    }

    fn sweep(&mut self, cell: CellId, dynamics: &Dynamics) -> Option<Sweep> {
        let (universe, mut limits) = (self.problem.system.universe(), self.limits(cell, dynamics));
        let Cover { slots, sweeps } = &mut self.cover;
        let slot = slots.get_mut(&cell)?;
        limits.extend(dynamics.barriers.iter().filter(|barrier| slot.entry.entails(barrier)).cloned());
        let parent = slot.arrivals.last()?.parent;
        if slot.latest.is_some() {
            let mut ancestors = std::iter::successors(parent, |id| sweeps[*id].parent);
            slot.laps += u32::from(slot.laps > self.patience || ancestors.any(|id| sweeps[id].cell == cell));
        }
        let widenings = slot.laps.saturating_sub(self.patience);
        let bounds = match slot.latest {
            _ if widenings > MAX_WIDENINGS => Vec::new(),
            Some(previous) if widenings > 0 => {
                let thresholds = dynamics.goals.iter().flat_map(|goal| &goal.region).flat_map(Constraint::complement);
                loosen(&universe.meet(&widen(&sweeps[previous].entry, &slot.entry, thresholds))?)
            }
            // Two cells that hand states back and forth would each add to the other's rounding, without end.
            Some(previous) if slot.laps > 0 && slot.has_only_drifts_since(&sweeps[previous]) => prune(&slot.entry),
            _ => loosen(&slot.entry),
        };
        let whole = universe.meet(&limits)?;
        slot.entry = whole.meet(&bounds)?;
        (slot.is_waiting, slot.latest) = (false, Some(sweeps.len()));
        let entry = slot.entry.clone();
        let passed = self.cells[cell].room.and_then(|_| pass_time(&entry, whole, &limits, dynamics));
        let (reached, rates) = passed.map_or_else(|| (entry.clone(), None), |(reached, rates)| (reached, Some(rates)));
        let (arrivals, is_widened) = (slot.arrivals.len(), widenings > 0);
        Some(Sweep { cell, arrivals, entry, is_widened, rates, reached, has_absorbed: false, parent })
    }
}

fn strictly(limit: &Constraint) -> Constraint {
    Constraint::new(limit.form().clone(), surely_linear::Relation::Above)
}

/// A delay that stays in `reached` has its derivatives among those of the box around it, and by the mean value theorem
/// so has its chord. That gives a smaller `reached` to go on with. None if the flow allows no derivative.
fn pass_time(
    entry: &Polyhedron,
    mut reached: Polyhedron,
    limits: &[Constraint],
    dynamics: &Dynamics,
) -> Option<(Polyhedron, Rates)> {
    let derivatives: Vec<usize> = (entry.dimension()..2 * entry.dimension()).collect();
    let (mut relation, mut tightenings) = (dynamics.relation.clone(), 0);
    loop {
        meter::spend(30);
        relation = relation.meet(&outline(&reached, dynamics.state_reals.iter().copied()))?;
        let rates = Rates::new(&relation.project(&derivatives));
        let before = reached.bounding_box();
        reached = elapse(entry, &rates).meet(limits)?;
        let after = reached.bounding_box();
        let width = |(low, high): (f32, f32)| high - low;
        let has_shrunk =
            |real: &usize| width(after.interval(*real)) < WORTHWHILE_SHRINKAGE * width(before.interval(*real));
        if tightenings == MAX_TIGHTENINGS || !dynamics.state_reals.iter().any(has_shrunk) {
            return Some((reached, rates));
        }
        tightenings += 1;
    }
}
