//! The jumps that round a real, as `code := floor(10 * x)` does. Each value is a transition of its own, which is made when
//! some set of states first gives that value.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;
use surely_budget::meter;
use surely_linear::{Conjunction, Constraint, Linear, Relation};
use surely_model::{Diagnostic, Rational, Value};
use surely_polyhedra::Polyhedron;
use surely_system::{Fault, Jump, LocationId, Rounding, Sample, Transition};

use super::system::System;

/// The most values that one rounding may have in one set of states.
pub(super) const MAX_VALUES: u64 = 100_000;
/// The most transitions that they may give a location, for the methods that need all at once.
const MAX_LISTED: u64 = 2_100;

/// Those of one location.
pub(super) struct Readings {
    forks: Vec<Fork>,
    /// They are numbered after the location's other transitions.
    pub made: boxcar::Vec<Transition>,
}

/// A jump that awaits a rounding.
struct Fork {
    reading: Transition,
    rounding: Rounding,
    form: Linear,
    /// Where its guard holds and the priorities allow it.
    regions: Vec<Conjunction>,
    by_floor: Mutex<FxHashMap<Value, Arc<Outcome>>>,
}

/// What a fork becomes for one value.
struct Outcome {
    /// Positions in `Readings::made`.
    transitions: Box<[u32]>,
    faults: Box<[Fault]>,
    forks: Box<[Fork]>,
}

/// The transitions that may fire from some sets of a location.
pub(crate) struct Exits<'s> {
    fixed: &'s [Transition],
    read: Vec<(u32, &'s Transition)>,
    /// The errors that those sets meet in a rounded value, which `System::faults` does not have.
    pub faults: Vec<Fault>,
    /// False if a rounding has too many values. One of the faults then says so, and some transitions are missing.
    pub is_whole: bool,
}

impl<'s> Exits<'s> {
    /// Each with the number under which `System::transition` finds it.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (u32, &'s Transition)> + use<'_, 's> {
        (0..).zip(self.fixed).chain(self.read.iter().copied())
    }

    pub(crate) fn len(&self) -> usize {
        self.fixed.len() + self.read.len()
    }

    pub(crate) fn if_whole(self) -> Option<Self> {
        self.is_whole.then_some(self)
    }
}

pub(super) fn too_many_values(jump: &Jump, region: Conjunction) -> Option<Fault> {
    let error = Diagnostic::error("limit", jump.awaited()?.1, "this rounds a real that has too many values here")
        .with_help("each whole number is a case of its own: bound the real with an invariant, or with `min` and `max`");
    Some(Fault { region, diagnostic: error.into() })
}

impl Fork {
    fn all(system: &System, id: LocationId, readings: &[Transition]) -> Vec<Self> {
        let fork = |reading: &Transition| {
            let regions = system.allowed_regions(id, reading);
            Some(Self {
                reading: reading.clone(),
                rounding: reading.jump.awaited()?.0.clone(),
                form: reading.jump.awaited()?.0.form(),
                regions,
                by_floor: Mutex::default(),
            })
        };
        readings.iter().filter_map(fork).collect()
    }

    /// The states of the region whose value comes after the first `most` that `set` has.
    fn excess(&self, region: &Conjunction, set: &Polyhedron, most: u64) -> Conjunction {
        let form = if set.maximum(&self.form).is_some() { self.form.negated() } else { self.form.clone() };
        let first = set.minimum(&form).map(|least| least.value.floor()).unwrap_or_default();
        let past = form.minus(&Linear::constant(first + Rational::from_integer((most - 2).into())));
        region.iter().cloned().chain([Constraint::new(past, Relation::AtLeast)]).collect()
    }
}

impl<'a> System<'a> {
    /// None if the location has none.
    #[inline]
    pub(super) fn readings(&self, id: LocationId) -> Option<&Readings> {
        let offered = &self.offers(id).readings;
        let make = || Box::new(Readings { forks: Fork::all(self, id, offered), made: boxcar::Vec::new() });
        (!offered.is_empty()).then(|| &**self.readings.get_or(id, make))
    }

    #[inline]
    pub(crate) fn exits_from(&self, id: LocationId, set: &Polyhedron) -> Exits<'_> {
        self.exits_from_any(id, std::slice::from_ref(set))
    }

    #[inline]
    pub(crate) fn exits_from_any(&self, id: LocationId, sets: &[Polyhedron]) -> Exits<'_> {
        self.walk(id, sets, MAX_VALUES, usize::MAX)
    }

    /// Those from all states of the location. None if they are too many.
    pub(crate) fn all_exits(&self, id: LocationId) -> Option<Exits<'_>> {
        let sets = self.readings(id).map(|_| self.within_invariant(id, self.universe()).collect::<Vec<_>>());
        self.exits_if_few(id, &sets.unwrap_or_default(), MAX_LISTED)
    }

    /// None if the roundings give more than about `most` transitions.
    pub(crate) fn exits_if_few(&self, id: LocationId, sets: &[Polyhedron], most: u64) -> Option<Exits<'_>> {
        self.walk(id, sets, most, most as usize).if_whole()
    }

    /// A rounding may have `most` values in each set.
    #[inline]
    fn walk(&self, id: LocationId, sets: &[Polyhedron], most: u64, most_in_all: usize) -> Exits<'_> {
        let mut exits =
            Exits { fixed: self.fixed_transitions(id), read: Vec::new(), faults: Vec::new(), is_whole: true };
        if let Some(readings) = self.readings(id) {
            let mut walk = Walk { system: self, id, readings, most, most_in_all, exits: &mut exits };
            sets.iter().for_each(|set| walk.through(&readings.forks, set));
            let mut seen = rustc_hash::FxHashSet::default();
            exits.read.retain(|(number, _)| seen.insert(*number));
        }
        exits
    }

    /// The errors that `set` meets.
    pub(crate) fn faults_in(&self, id: LocationId, set: &Polyhedron) -> Vec<Fault> {
        let fixed = self.faults(id).iter().filter(|fault| set.meet(&fault.region).is_some());
        fixed.cloned().chain(self.exits_from(id, set).faults).collect()
    }
}

struct Walk<'w, 's> {
    system: &'s System<'s>,
    id: LocationId,
    readings: &'s Readings,
    most: u64,
    most_in_all: usize,
    exits: &'w mut Exits<'s>,
}

impl Walk<'_, '_> {
    fn through(&mut self, forks: &[Fork], set: &Polyhedron) {
        for (fork, region) in forks.iter().flat_map(|fork| fork.regions.iter().map(move |region| (fork, region))) {
            meter::spend(3);
            let Some(set) = set.meet(region) else { continue };
            let Some(floors) = fork.rounding.values(set.minimum(&fork.form), set.maximum(&fork.form), self.most) else {
                self.exits.is_whole = false;
                self.exits.faults.extend(too_many_values(&fork.reading.jump, fork.excess(region, &set, self.most)));
                continue;
            };
            for floor in floors {
                meter::spend(1);
                if self.exits.read.len() > self.most_in_all {
                    self.exits.is_whole = false;
                    return;
                }
                let (outcome, first) = (self.outcome(fork, floor), self.exits.fixed.len() as u32);
                let made = outcome.transitions.iter().map(|at| (first + at, &self.readings.made[*at as usize]));
                self.exits.read.extend(made);
                self.exits.faults.extend(outcome.faults.iter().filter(|it| set.meet(&it.region).is_some()).cloned());
                self.through(&outcome.forks, &set);
            }
        }
    }

    fn outcome(&self, fork: &Fork, floor: Value) -> Arc<Outcome> {
        if let Some(known) = meter::locked(&fork.by_floor, |known| known.get(&floor).cloned()) {
            return known;
        }
        meter::spend(2);
        let offers = self.system.resume(self.id, &fork.reading, &Sample::Floor(floor.clone()));
        let (transitions, faults) = self.system.narrow(self.id, &offers);
        let outcome = Arc::new(Outcome {
            transitions: transitions.into_iter().map(|transition| self.readings.made.push(transition) as u32).collect(),
            faults: faults.into(),
            forks: Fork::all(self.system, self.id, &offers.readings).into(),
        });
        meter::locked(&fork.by_floor, |known| known.entry(floor).or_insert(outcome).clone())
    }
}
