//! The states in which a scheduler has kept from the goal for good.
//!
//! A run that never meets the goal counts if time grows without bound on it, or if it gets into a *trap*, from which no
//! run meets the goal. So the least probability of the goal is one minus the greatest of reaching a trap or a *lasting*
//! state, where time can be made to diverge outside the goal (Kwiatkowska, Norman, Sproston and Wang, "Symbolic Model
//! Checking for Probabilistic Timed Automata"). Both sets are exact fixpoints. Almost every run ends up in an end
//! component of the zone graph, so only the steps inside those are iterated, and most protocols have none. The sets are
//! right on the reachable states, which is all that matters.

use std::collections::{BTreeMap, VecDeque};

use surely_budget::meter;
use surely_equations::graph::for_each_component;
use surely_system::Direction;

use super::domain::{Convex, Domain, Place, Terrain, is_covered, subtract, unite};
use super::loops::Loops;
use super::zones::{Kind, Step, Zones};

/// The states that can neither get to the goal nor take a step that leaves the end components.
pub(super) fn traps<D: Domain>(zones: &Zones<D>) -> Vec<(Place, D::Set)> {
    Atlas::new(zones, false).traps()
}

/// The greatest set from each state of which time can pass, with some chance and with no risk of leaving the set.
pub(super) fn lasting<D: Domain>(zones: &Zones<D>) -> Vec<(Place, D::Set)> {
    Atlas::new(zones, true).lasting()
}

/// A step from a place, with the branch that is taken.
type Way = (usize, Step, usize);

/// The zone graph, gathered by places. They are numbered.
struct Atlas<'a, D: Domain> {
    zones: &'a Zones<'a, D>,
    places: Vec<Place>,
    numbers: BTreeMap<Place, usize>,
    /// For each place, its entry zones.
    entries: Vec<Vec<&'a D::Set>>,
    /// For each place, the steps that some zone takes, and whether one does so inside an end component.
    steps: Vec<BTreeMap<Step, bool>>,
    /// For each place, the ways into it by such inner steps.
    entering: Vec<Vec<Way>>,
}

impl<'a, D: Domain> Atlas<'a, D> {
    fn new(zones: &'a Zones<'a, D>, must_diverge: bool) -> Self {
        let (places, numbers, entries, steps, entering) = Default::default();
        let mut this = Self { zones, places, numbers, entries, steps, entering };
        let loops = Loops::of(zones, must_diverge);
        for (id, zone) in zones.list.iter().enumerate() {
            let Kind::Entry(place) = zone.kind else { continue };
            let number = *this.numbers.entry(place).or_insert(this.places.len());
            if number == this.places.len() {
                this.places.push(place);
                this.entries.push(Vec::new());
                this.steps.push(BTreeMap::new());
            }
            this.entries[number].push(&zone.set);
            for (exit, is_inner) in zone.exits.iter().zip(loops.are_inner(id)) {
                let Some(step) = zones.step_of(exit) else { continue };
                *this.steps[number].entry(step).or_default() |= is_inner;
            }
        }
        this.entering = vec![Vec::new(); this.places.len()];
        for source in 0..this.places.len() {
            for (&step, _) in this.steps[source].iter().filter(|(_, is_inner)| **is_inner) {
                for (branch, target) in this.targets(source, step) {
                    if let Some(&target) = this.numbers.get(&target) {
                        this.entering[target].push((source, step, branch));
                    }
                }
            }
        }
        this
    }

    fn terrain(&self, (location, _): Place) -> &'a Terrain<D::Set> {
        self.zones.domain.terrain(location, self.zones.view)
    }

    fn whole(&self, place: Place) -> Option<D::Set> {
        self.zones.domain.universe().meet(&self.terrain(place).pieces[place.1])
    }

    /// Where a step may lead, by branch.
    fn targets(&self, source: usize, step: Step) -> Vec<(usize, Place)> {
        let place @ (location, _) = self.places[source];
        match step {
            Step::Jump { transition } => {
                let branches = self.zones.domain.targets(location, transition).iter().enumerate();
                let pieces = |(branch, &target)| {
                    (0..self.terrain((target, 0)).pieces.len()).map(move |it| (branch, (target, it)))
                };
                branches.flat_map(pieces).collect()
            }
            Step::Passage(index) => vec![(0, (location, self.terrain(place).passages()[index as usize].pieces[1]))],
            Step::Begin(_) | Step::Stay => Vec::new(),
        }
    }

    /// The states from which the way leads into `set` at once.
    fn before(&self, (source, step, branch): Way, set: &D::Set) -> Option<D::Set> {
        meter::spend(D::Set::COST);
        let place = self.places[source];
        match step {
            Step::Jump { transition } => self.zones.domain.preimage(place.0, transition, branch, set),
            Step::Passage(index) => self.terrain(place).pass(index as usize, set, Direction::Backward),
            Step::Begin(_) | Step::Stay => None,
        }
    }

    fn delay(&self, place: usize, set: &D::Set, direction: Direction) -> Vec<D::Set> {
        meter::spend(D::Set::COST);
        self.terrain(self.places[place]).delay(self.places[place].1, set, direction)
    }

    fn reached(&self, place: usize) -> impl Iterator<Item = D::Set> {
        self.entries[place].iter().flat_map(move |entry| self.delay(place, entry, Direction::Forward))
    }

    fn traps(&self) -> Vec<(Place, D::Set)> {
        let (mut escapes, mut waiting) = (vec![Vec::new(); self.places.len()], VecDeque::new());
        let mut add = |place: usize, set: &D::Set, waiting: &mut VecDeque<_>| {
            let earlier = self.delay(place, set, Direction::Backward).into_iter();
            waiting.extend(earlier.filter(|set| unite(&mut escapes[place], set)).map(|set| (place, set)));
        };
        for (source, place) in self.places.iter().enumerate() {
            let goal = self.terrain(*place).goal.iter().filter_map(|goal| self.zones.domain.universe().meet(goal));
            goal.for_each(|set| add(source, &set, &mut waiting));
            for (&step, _) in self.steps[source].iter().filter(|(_, is_inner)| !**is_inner) {
                // The guard of a transition with several branches leaves room for each, so one of them tells.
                for (branch, target) in self.targets(source, step).into_iter().filter(|(branch, _)| *branch == 0) {
                    let set = self.whole(target).and_then(|whole| self.before((source, step, branch), &whole));
                    set.iter().for_each(|set| add(source, set, &mut waiting));
                }
            }
        }
        while let Some((place, set)) = waiting.pop_front() {
            for &way in &self.entering[place] {
                self.before(way, &set).iter().for_each(|set| add(way.0, set, &mut waiting));
            }
        }
        let mut traps = Vec::new();
        for (number, (place, escapes)) in self.places.iter().zip(escapes).enumerate() {
            let rest = subtract(self.whole(*place).into_iter().collect(), &escapes).into_iter();
            let is_reached = |trap: &D::Set| self.reached(number).any(|set| set.meets(&trap.condition()));
            traps.extend(rest.filter(is_reached).map(|trap| (*place, trap)));
        }
        traps
    }

    fn lasting(&self) -> Vec<(Place, D::Set)> {
        let sources: Vec<Vec<u32>> =
            self.entering.iter().map(|ways| ways.iter().map(|way| way.0 as u32).collect()).collect();
        let mut lasting = Vec::new();
        for_each_component(
            self.places.len(),
            |place| &sources[place],
            |group| {
                let around =
                    |place| self.reached(place).reduce(Convex::around).map(|it| self.zones.domain.at_any_time(&it));
                let mut sets: BTreeMap<_, _> =
                    group.iter().map(|&it| (it as usize, Vec::from_iter(around(it as usize)))).collect();
                for doublings in (1..).step_by(3) {
                    let kept = self.able_to_wait(&sets, doublings);
                    if sets.iter().all(|(place, sets)| sets.iter().all(|set| is_covered(set, &kept[place]))) {
                        break;
                    }
                    sets = kept;
                }
                lasting.extend(
                    sets.into_iter().flat_map(|(at, sets)| sets.into_iter().map(move |it| (self.places[at], it))),
                );
            },
        );
        lasting
    }

    /// The part of `sets` with a chance to let some time pass, by steps whose branches all stay in them.
    fn able_to_wait(&self, sets: &BTreeMap<usize, Vec<D::Set>>, doublings: u32) -> BTreeMap<usize, Vec<D::Set>> {
        let domain = self.zones.domain;
        let conditions = |sets: &[D::Set]| sets.iter().map(Convex::condition).collect::<Vec<_>>();
        let own: BTreeMap<_, _> = sets.iter().map(|(place, sets)| (*place, conditions(sets))).collect();
        let (mut able, mut waiting): (BTreeMap<_, Vec<_>>, _) =
            (sets.keys().map(|it| (*it, Vec::new())).collect(), VecDeque::new());
        let (begun, late) = (domain.after(0), domain.after(doublings));
        let mut add = |place: usize, set: &D::Set, waiting: &mut VecDeque<_>| {
            for earlier in self.delay(place, set, Direction::Backward).iter().filter_map(|it| it.meet(&begun)) {
                let inside = own[&place].iter().filter_map(|condition| earlier.meet(condition));
                waiting.extend(inside.filter(|set| unite(able.entry(place).or_default(), set)).map(|set| (place, set)));
            }
        };
        for (place, sets) in sets {
            sets.iter().filter_map(|set| set.meet(&late)).for_each(|set| add(*place, &set, &mut waiting));
        }
        let mut riskless = BTreeMap::new();
        while let Some((place, set)) = waiting.pop_front() {
            for &way @ (source, step, _) in self.entering[place].iter().filter(|way| sets.contains_key(&way.0)) {
                let Some(before) = self.before(way, &set) else { continue };
                let safe =
                    riskless.entry((source, step)).or_insert_with(|| conditions(&self.staying(source, step, sets)));
                safe.iter().filter_map(|safe| before.meet(safe)).for_each(|set| add(source, &set, &mut waiting));
            }
        }
        let from_the_start = |sets: Vec<D::Set>| {
            let mut union = Vec::new();
            sets.iter()
                .filter_map(|it| domain.at_time_zero(it))
                .for_each(|it| _ = unite(&mut union, &domain.at_any_time(&it)));
            union
        };
        able.into_iter().map(|(place, sets)| (place, from_the_start(sets))).collect()
    }

    /// The states from which each branch of a step can lead into `sets`.
    fn staying(&self, source: usize, step: Step, sets: &BTreeMap<usize, Vec<D::Set>>) -> Vec<D::Set> {
        let mut staying = vec![self.zones.domain.universe().clone()];
        for branch in self.targets(source, step).chunk_by(|left, right| left.0 == right.0) {
            let mut next = Vec::new();
            for (branch, target) in branch {
                let own = self.numbers.get(target).and_then(|number| sets.get(number)).into_iter().flatten();
                for condition in own.filter_map(|set| Some(self.before((source, step, *branch), set)?.condition())) {
                    staying.iter().filter_map(|set| set.meet(&condition)).for_each(|set| _ = unite(&mut next, &set));
                }
            }
            staying = next;
        }
        staying
    }
}
