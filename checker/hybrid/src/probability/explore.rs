//! Builds the zone graph forwards, in the order of time.
//!
//! Each state that a step leads to lies in the zone of one of that step's exits, and a zone with no exits yet is marked as
//! unexplored. So the graph can do all that the model can, also when it is not whole.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use surely_budget::meter;
use surely_linear::Constraint;
use surely_model::{Expr, Rational};
use surely_polyhedra::{Boxed, Polyhedron};
use surely_system::{Direction, LocationId, Needs, Section};

use super::process::Weight;
use super::zones::{Exit, Kind, Step, Zone, ZoneId, Zones, delay};
use crate::polyhedral::{Reset, States, System, Time};
use crate::search::widen;

/// While a graph is being closed, a location gets this many more zones as they come, and as many widened ones. The next
/// is its whole invariant.
const PATIENCE: usize = 6;
/// An entry tries to join this many of the newest zones.
const MAX_PARTNERS: usize = 6;

/// The earliest time in a set, counted from the deadline. None if there is no deadline.
type Moment = Option<Rational>;

pub(super) struct Target<'a> {
    pub system: &'a System<'a>,
    pub goal: &'a Expr,
    /// The deadline, if there is one.
    pub in_time: &'a [Constraint],
    /// The bounds that the zones keep even where the automata do not need them.
    pub kept: Needs,
}

#[derive(Clone)]
struct Place {
    needs: Needs,
    goal: Section,
    /// For each piece of the invariant.
    entries: Vec<Entries>,
}

#[derive(Clone, Default)]
struct Entries {
    /// By the earliest time in them. A zone that starts earlier than an entry would give the scheduler time that it does
    /// not have, so only the closing of a graph looks past the entry's own time.
    by_time: BTreeMap<Moment, Vec<(Boxed, ZoneId)>>,
    /// The zones that were added to close the graph.
    closing: Vec<ZoneId>,
}

#[derive(Clone)]
pub(super) struct Explorer<'a> {
    target: &'a Target<'a>,
    zones: Zones<'a>,
    places: FxHashMap<LocationId, Place>,
    /// The entry zones that have no exits yet.
    waiting: BTreeSet<(Moment, ZoneId)>,
    is_closing: bool,
}

impl<'a> Explorer<'a> {
    pub(super) fn new(target: &'a Target<'a>) -> Self {
        let system = target.system;
        let zones = Zones { system, list: Vec::new(), touches_error: false };
        let mut explorer =
            Self { target, zones, places: FxHashMap::default(), waiting: BTreeSet::new(), is_closing: false };
        let start = explorer.push(Kind::Start, system.universe().clone());
        for (location, sets) in system.list(States::Initial) {
            sets.iter().for_each(|set| explorer.arrive(start, 0, || Step::Begin(set.clone()), location, set));
        }
        explorer
    }

    /// Whether the graph is whole after this much more work.
    pub(super) fn advance(&mut self, units: u64) -> bool {
        let end = meter::spent().saturating_add(units);
        while meter::spent() < end
            && let Some((_, zone)) = self.waiting.pop_first()
        {
            self.expand(zone);
        }
        self.waiting.is_empty()
    }

    /// The graph as it is.
    pub(super) fn into_zones(mut self) -> Zones<'a> {
        self.waiting.iter().for_each(|(_, zone)| self.zones.list[*zone].kind = Kind::Unexplored);
        self.zones
    }

    /// The graph with a few coarse zones for all that it lacks, as far as the work goes.
    pub(super) fn close(mut self, units: u64) -> Zones<'a> {
        self.is_closing = true;
        self.advance(units);
        self.into_zones()
    }

    fn push(&mut self, kind: Kind, set: Polyhedron) -> ZoneId {
        self.zones.list.push(Zone { kind, set, exits: Vec::new() });
        self.zones.list.len() - 1
    }

    fn expand(&mut self, zone: ZoneId) {
        let Kind::Entry(location, piece) = self.zones.list[zone].kind else { return };
        let Target { system, in_time, .. } = *self.target;
        let later = delay(system, location, piece, &self.zones.list[zone].set, Direction::Forward);
        let later: Vec<_> = later.iter().filter_map(|set| set.meet(in_time)).collect();
        let within = |region: &[Constraint]| later.iter().filter_map(|set| set.meet(region)).collect::<Vec<_>>();
        let Section { pieces, faults } = &self.places[&location].goal;
        let exits = system.exits_from_any(location, &later);
        self.zones.touches_error |= !exits.faults.is_empty()
            || faults.iter().chain(system.faults(location)).any(|fault| !within(&fault.region).is_empty());
        if !exits.is_whole {
            self.zones.list[zone].kind = Kind::Unexplored;
            return;
        }
        for goal in pieces.iter().flat_map(|piece| within(piece)).collect::<Vec<_>>() {
            let (to, exit) = (self.push(Kind::Goal, goal.clone()), self.zones.list[zone].exits.len());
            self.zones.list[zone].exits.push(Exit { branch: 0, step: Step::Stay, to });
            if self.zones.sources(zone, exit, &goal).iter().any(Vec::is_empty) {
                return;
            }
        }
        if let Time::Piecewise(flow, passages) = system.time(location) {
            for (index, passage) in passages.iter().enumerate() {
                for end in later.iter().filter_map(|set| passage.follow(set, flow, Direction::Forward)) {
                    self.enter(zone, 0, Step::Passage(index), (location, passage.pieces[1]), &end);
                }
            }
        }
        for (transition, found) in exits.iter() {
            meter::spend(2);
            for firing in within(&found.jump.guard) {
                let mut source = zone;
                if found.targets.len() > 1 {
                    let weights = found.jump.branches.iter().map(|branch| Weight::from(&branch.probability));
                    source = self.push(Kind::Firing(location, weights.collect()), firing.clone());
                    self.zones.list[zone].exits.push(Exit { branch: 0, step: Step::Stay, to: source });
                }
                for (branch, target) in found.targets.iter().enumerate() {
                    let mut image = firing.clone();
                    found.jump.branches[branch].update.apply(&mut image);
                    self.arrive(source, branch, || Step::Jump { transition }, *target, &image);
                }
            }
        }
    }

    fn arrive(&mut self, from: ZoneId, branch: usize, step: impl Fn() -> Step, location: LocationId, set: &Polyhedron) {
        for (piece, limit) in self.target.system.invariant(location).iter().enumerate() {
            if let Some(entry) = set.meet(limit) {
                self.enter(from, branch, step(), (location, piece), &entry);
            }
        }
    }

    fn enter(
        &mut self,
        from: ZoneId,
        branch: usize,
        step: Step,
        (location, piece): (LocationId, usize),
        entry: &Polyhedron,
    ) {
        if let Some(to) = self.zone_around(location, piece, entry) {
            self.zones.list[from].exits.push(Exit { branch, step, to });
        }
    }

    /// A zone may hold any states besides the entry, since the bounds rest on exact sources alone. None if it is too late.
    fn zone_around(&mut self, location: LocationId, piece: usize, entry: &Polyhedron) -> Option<ZoneId> {
        let Target { system, goal, in_time, kept } = self.target;
        let Place { needs, entries, .. } = self.places.entry(location).or_insert_with(|| Place {
            needs: system.needs(location, kept),
            goal: system.section(States::Where(goal), location),
            entries: vec![Entries::default(); system.invariant(location).len()],
        });
        let Entries { by_time, closing } = &mut entries[piece];
        let fenced = |set: Polyhedron| set.meet(&system.invariant(location)[piece])?.meet(in_time);
        let moment_of = |set: &Polyhedron| Some(-set.maximum(in_time.first()?.form())?.value);
        let (moment, mut needs) = (moment_of(entry), needs.clone());
        // An entry at a single time stays so, which spares its cells all cuts by time.
        for limit in in_time.iter().filter(|_| !self.is_closing) {
            if entry.minimum(limit.form()).map(|least| -least.value) == moment {
                limit.form().variables().for_each(|clock| needs.0[clock] = Needs::BOTH);
            }
        }
        let mut entry = Boxed::new(fenced(relaxed(entry.clone(), &needs))?);
        let earlier = by_time.range(..=&moment).rev().take_while(|(other, _)| self.is_closing || **other == moment);
        let mut tested = 0;
        let found =
            earlier.flat_map(|(_, known)| known).inspect(|_| tested += 1).find(|(set, _)| set.contains(&entry).holds());
        meter::spend(20 + tested / 32);
        if let Some((_, zone)) = found {
            return Some(*zone);
        }
        for (set, zone) in by_time.get_mut(&moment).into_iter().flatten().rev().take(MAX_PARTNERS) {
            if set.bounding_box().may_intersect(entry.bounding_box()) && self.waiting.contains(&(moment.clone(), *zone))
            {
                meter::spend(20);
                if let Some(union) = set.polyhedron().convex_union(entry.polyhedron()) {
                    (self.zones.list[*zone].set, *set) = (union.clone(), Boxed::new(union));
                    return Some(*zone);
                }
            }
        }
        if let Some(last) = closing.last().filter(|_| closing.len() >= PATIENCE) {
            let mut wide = system.universe().clone();
            if closing.len() < 2 * PATIENCE {
                wide.add_constraints(&widen(&self.zones.list[*last].set, entry.polyhedron(), std::iter::empty()));
            }
            entry = Boxed::new(fenced(wide)?);
        }
        let (zone, moment) = (self.zones.list.len(), moment_of(entry.polyhedron()));
        self.waiting.insert((moment.clone(), zone));
        closing.extend(self.is_closing.then_some(zone));
        by_time.entry(moment).or_default().push((entry.clone(), zone));
        Some(self.push(Kind::Entry(location, piece), entry.into_polyhedron()))
    }
}

/// Drops the bounds that nothing will test, so that more zones are equal.
fn relaxed(mut set: Polyhedron, Needs(needs): &Needs) -> Polyhedron {
    set.forget(&(0..needs.len()).filter(|real| needs[*real] == Needs::NONE).collect::<Vec<_>>());
    for (real, need) in needs.iter().enumerate().filter(|(_, need)| matches!(**need, Needs::UPPER | Needs::LOWER)) {
        set.add_ray(real, *need == Needs::UPPER);
    }
    set
}
