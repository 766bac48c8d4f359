//! Builds the zone graph forwards, in the order of time.
//!
//! Each state that a step leads to lies in the zone of one of that step's exits, and a zone with no exits yet is marked as
//! unexplored. So the graph can do all that the model can, also when it is not whole.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use surely_budget::meter;
use surely_system::{Direction, LocationId};

use super::domain::{Condition, Convex, Domain, Kept, Pace, Place, View};
use super::zones::{Exit, Kind, Step, Zone, ZoneId, Zones};

/// While a graph is being closed, a location gets this many more zones as they come, and as many widened ones. The next
/// is its whole invariant.
const PATIENCE: usize = 6;
/// An entry tries to join this many of the newest zones.
const MAX_PARTNERS: usize = 6;

/// The time in a set that suits the scheduler best. None if there is no deadline.
type Moment<D> = Option<<D as Domain>::Moment>;

/// States that are won besides the goal.
pub(super) type Havens<D> = FxHashMap<Place, Vec<Condition<D>>>;

pub(super) struct Target<'a, D: Domain> {
    pub domain: &'a D,
    pub view: View,
    pub pace: Pace,
    pub havens: Havens<D>,
}

#[derive(Clone)]
struct Entries<M, K> {
    /// A zone with a better moment than an entry would give the scheduler time that it does not have, so only the
    /// closing of a graph looks past the entry's own.
    by_time: BTreeMap<M, Vec<(K, ZoneId)>>,
    /// The zones that were added to close the graph.
    closing: Vec<ZoneId>,
}

pub(super) struct Explorer<'a, D: Domain> {
    target: &'a Target<'a, D>,
    zones: Zones<'a, D>,
    places: FxHashMap<Place, Entries<Moment<D>, <D::Set as Convex>::Key>>,
    /// The entry zones that have no exits yet.
    waiting: BTreeSet<(Moment<D>, ZoneId)>,
    is_closing: bool,
}

impl<'a, D: Domain> Explorer<'a, D> {
    pub(super) fn new(target: &'a Target<'a, D>) -> Self {
        let Target { domain, view, .. } = *target;
        let zones = Zones { domain, view, starts: domain.starts(), list: Vec::new(), touches_error: false };
        let mut explorer =
            Self { target, zones, places: FxHashMap::default(), waiting: BTreeSet::new(), is_closing: false };
        let start = explorer.push(Kind::Start, domain.universe().clone());
        for (number, (location, set)) in (0..).zip(explorer.zones.starts.clone()) {
            explorer.arrive(start, 0, Step::Begin(number), location, &set);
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

    /// False also if a zone has too many exits to list.
    pub(super) fn is_whole(&self) -> bool {
        self.waiting.is_empty() && self.zones.is_whole()
    }

    /// The graph as it is.
    pub(super) fn zones(&self) -> Zones<'a, D> {
        let mut zones = self.zones.clone();
        self.waiting.iter().for_each(|(_, zone)| zones.list[*zone].kind = Kind::Unexplored);
        zones
    }

    /// Of a graph that is whole.
    pub(super) fn into_zones(self) -> Zones<'a, D> {
        self.zones
    }

    /// The graph with a few coarse zones for all that it lacks, as far as the work goes.
    pub(super) fn closed(&self, units: u64) -> Zones<'a, D> {
        let (zones, places, waiting) = (self.zones.clone(), self.places.clone(), self.waiting.clone());
        let mut copy = Self { target: self.target, zones, places, waiting, is_closing: true };
        copy.advance(units);
        copy.zones()
    }

    fn push(&mut self, kind: Kind, set: D::Set) -> ZoneId {
        self.zones.list.push(Zone { kind, set, exits: Vec::new() });
        self.zones.list.len() - 1
    }

    fn in_time(&self, set: D::Set) -> Option<D::Set> {
        match self.target.domain.in_time().filter(|_| self.target.pace != Pace::Indifferent) {
            Some(limit) => set.meet(limit),
            None => Some(set),
        }
    }

    fn expand(&mut self, zone: ZoneId) {
        let Kind::Entry(place @ (location, piece)) = self.zones.list[zone].kind else { return };
        let Target { domain, view, ref havens, .. } = *self.target;
        let terrain = domain.terrain(location, view);
        let ever = terrain.delay(piece, &self.zones.list[zone].set, Direction::Forward);
        let later: Vec<_> = ever.iter().filter_map(|set| self.in_time(set.clone())).collect();
        let offered = domain.offered(location, &later);
        let is_met = |region| later.iter().any(|set| set.meets(region));
        self.zones.touches_error |= offered.touches_error || terrain.faults.iter().any(is_met);
        if !offered.is_whole {
            self.zones.list[zone].kind = Kind::Unexplored;
            return;
        }
        let goals = terrain.goal.iter().chain(havens.get(&place).into_iter().flatten());
        for (goal, set) in goals.flat_map(|goal| ever.iter().filter_map(move |set| Some((goal, set.meet(goal)?)))) {
            let (to, exit) = (self.push(Kind::Goal, set.clone()), self.zones.list[zone].exits.len());
            self.zones.list[zone].exits.push(Exit { branch: 0, step: Step::Stay, to });
            let own = &self.zones.list[zone].set;
            let can_all_win = || self.zones.sources(zone, exit, &set).iter().any(|source| own.satisfies(source));
            if own.satisfies(goal) || view == View::Play && can_all_win() {
                return;
            }
        }
        for (index, passage) in terrain.passages().iter().enumerate() {
            for end in later.iter().filter_map(|set| terrain.pass(index, set, Direction::Forward)) {
                self.enter(zone, 0, Step::Passage(index as u32), (location, passage.pieces[1]), end);
            }
        }
        meter::spend(1 + D::Set::COST * offered.transitions.len() as u64 / 5);
        for transition in offered.transitions {
            let targets = domain.targets(location, transition);
            for firing in later.iter().filter_map(|set| set.meet(domain.guard(location, transition))) {
                let mut source = zone;
                if targets.len() > 1 {
                    let weights = domain.weights(location, transition);
                    source = self.push(Kind::Firing { location, transition, weights }, firing.clone());
                    self.zones.list[zone].exits.push(Exit { branch: 0, step: Step::Stay, to: source });
                }
                for (branch, target) in targets.iter().enumerate() {
                    let image = domain.image(location, transition, branch, &firing);
                    self.arrive(source, branch, Step::Jump { transition }, *target, &image);
                }
            }
        }
    }

    fn arrive(&mut self, from: ZoneId, branch: usize, step: Step, location: LocationId, set: &D::Set) {
        let terrain = self.target.domain.terrain(location, self.target.view);
        self.zones.touches_error |= terrain.pieces.is_empty() && terrain.faults.iter().any(|fault| set.meets(fault));
        for (piece, limit) in terrain.pieces.iter().enumerate() {
            if let Some(entry) = set.meet(limit) {
                self.enter(from, branch, step, (location, piece), entry);
            }
        }
    }

    fn enter(&mut self, from: ZoneId, branch: usize, step: Step, place: Place, entry: D::Set) {
        if let Some(to) = self.zone_around(place, entry) {
            self.zones.list[from].exits.push(Exit { branch, step, to });
        }
    }

    /// The part of a set in which the run is not lost yet.
    fn fenced(&self, (location, piece): Place, set: &D::Set) -> Option<D::Set> {
        let inside = set.meet(&self.target.domain.terrain(location, self.target.view).pieces[piece])?;
        if self.target.pace == Pace::Hurry { self.in_time(inside) } else { Some(inside) }
    }

    fn moment(&self, set: &D::Set) -> Moment<D> {
        let [earliest, latest] = match self.target.pace {
            Pace::Indifferent => return None,
            _ => self.target.domain.moments(&self.in_time(set.clone())?),
        };
        if self.target.pace == Pace::Hurry { earliest } else { latest }
    }

    fn kept(&self, entry: &D::Set) -> Kept {
        let Target { domain, view, pace, .. } = *self.target;
        // An entry at a single time stays so, which spares its cells all cuts by time.
        let is_single = pace != Pace::Indifferent && !self.is_closing && {
            let [earliest, latest] = domain.moments(entry);
            earliest == latest
        };
        Kept {
            is_two_sided: view == View::Whole,
            earliest_time: is_single || pace == Pace::Hurry,
            latest_time: is_single || pace == Pace::Linger,
        }
    }

    /// A zone may hold any states besides the entry, since the bounds rest on exact sources alone. None if it is too late.
    fn zone_around(&mut self, place: Place, entry: D::Set) -> Option<ZoneId> {
        let (domain, moment, kept) = (self.target.domain, self.moment(&entry), self.kept(&entry));
        let mut entry = self.fenced(place, &domain.relaxed(place.0, entry, kept))?;
        let key = entry.key();
        let empty = || Entries { by_time: BTreeMap::new(), closing: Vec::new() };
        let Entries { by_time, closing } = self.places.entry(place).or_insert_with(empty);
        let earlier = by_time.range(..=&moment).rev().take_while(|(other, _)| self.is_closing || **other == moment);
        let mut tested = 0;
        let found =
            earlier.flat_map(|(_, known)| known).inspect(|_| tested += 1).find(|(it, _)| D::Set::covers(it, &key));
        meter::spend(2 * D::Set::COST + tested / 32);
        if let Some((_, zone)) = found {
            return Some(*zone);
        }
        for (known, zone) in by_time.get_mut(&moment).into_iter().flatten().rev().take(MAX_PARTNERS) {
            if self.waiting.contains(&(moment.clone(), *zone)) {
                meter::spend(D::Set::COST);
                if let Some(union) = D::Set::union(known, &key) {
                    (*known, self.zones.list[*zone].set) = (union.key(), union);
                    return Some(*zone);
                }
            }
        }
        if let Some(last) = closing.last().filter(|_| closing.len() >= PATIENCE) {
            let old = (closing.len() < 2 * PATIENCE).then(|| &self.zones.list[*last].set);
            entry = self.fenced(place, &entry.widened(old, domain.universe()))?;
        }
        let (key, moment) = if self.is_closing { (entry.key(), self.moment(&entry)) } else { (key, moment) };
        let (zone, Entries { by_time, closing }) = (self.zones.list.len(), self.places.get_mut(&place)?);
        self.waiting.insert((moment.clone(), zone));
        closing.extend(self.is_closing.then_some(zone));
        by_time.entry(moment).or_default().push((key, zone));
        Some(self.push(Kind::Entry(place), entry))
    }
}
