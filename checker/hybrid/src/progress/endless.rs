//! The states of an arena from which a run can stay in it for ever.
//!
//! Such a run idles in the end, or keeps to one component of the graph. A cycle of sets is not yet a run, since each
//! round may lead to fewer of their states. So this is the greatest fixpoint of Henzinger, Nicollin, Sifakis and Yovine,
//! "Symbolic Model Checking for Real-Time Systems": of the states of a component, keep those from which a *lap* leads to
//! one that is kept. A lap ends with a jump and, where time must grow, takes at least some fixed time by the arena's
//! clock. Every iterate holds the fixpoint, so one that is not final can still prove that there is no such run.

use num_traits::{One, Signed, Zero};
use rustc_hash::FxHashMap;
use surely_budget::meter;
use surely_linear::{Conjunction, Constraint, Linear, Relation};
use surely_model::{Rational, Runs};
use surely_polyhedra::Polyhedron;

use super::Allowance;
use super::arena::{Arena, Link};
use super::forest::{Forest, Onward, before};
use crate::lasso::kept_by_shift;
use crate::polyhedral::{Flow, Passage};
use crate::synthesis::coalesce;

pub(super) struct Endless {
    pub forest: Forest,
    pub cycles: Vec<Cycle>,
    /// The forest has every state from which there is such a run.
    pub has_all: bool,
    /// It has no others.
    pub has_only: bool,
    /// Some delay may go on for ever, and only at rates that keep changing. More effort will not tell.
    pub creeps: bool,
}

pub(super) struct Cycle {
    pub links: Vec<Link>,
    /// The clock is the time since the start of the lap.
    pub laps: Forest,
}

/// The rates at which the passage can be followed in one straight line for ever.
pub(super) fn idle_rates(derivatives: &Polyhedron, passage: &Passage) -> Option<Polyhedron> {
    let [start, end] = &passage.ends;
    (start == end).then(|| derivatives.meet(&start.iter().map(kept_by_shift).collect::<Vec<_>>()))?
}

impl Endless {
    /// `stops` gives further states of a place that count, as the ends of runs.
    pub(super) fn of(
        arena: &Arena,
        runs: Runs,
        stops: impl Fn(usize) -> Vec<Conjunction>,
        allowance: Allowance,
    ) -> Self {
        let mut this =
            Self { forest: Forest::default(), cycles: Vec::new(), has_all: true, has_only: true, creeps: false };
        for place in 0..arena.places.len() {
            this.plant_idling(arena, place);
            for set in stops(place).iter().filter_map(|piece| arena.timed.universe().meet(piece)) {
                this.forest.plant(arena, place, &set, Onward::Stop);
            }
        }
        let end = meter::spent().saturating_add(allowance.work);
        let mut components = arena.components(runs == Runs::Divergent);
        components.sort_by_key(Vec::len);
        for links in components {
            let find = || this.plant_cycle(arena, links, runs, allowance.rounds);
            let is_done = meter::limited(end.saturating_sub(meter::spent()).min(allowance.work / 2), find).is_some();
            this.has_all &= is_done;
        }
        let is_whole = meter::limited(allowance.work, || this.forest.spread(arena, &arena.links, u32::MAX));
        this.has_all &= is_whole.is_some() && !this.creeps;
        this
    }

    fn plant_idling(&mut self, arena: &Arena, place: usize) {
        let stay = &arena.places[place].stay;
        let Some(Flow { derivatives, constraints, .. }) = stay.flow.as_deref() else { return };
        let is_open = constraints.iter().any(|bound| bound.relation() == Relation::Above);
        let closure = || arena.timed.universe().meet(&constraints.iter().map(Constraint::closure).collect::<Vec<_>>());
        for (number, passage) in stay.passages.iter().enumerate() {
            meter::spend(2);
            if idle_rates(derivatives, passage).is_none() {
                self.creeps |= is_open && closure().is_some_and(|limits| idle_rates(&limits, passage).is_some());
            } else if let Some(set) = arena.timed.universe().meet(&passage.ends[0]) {
                self.forest.plant(arena, place, &set, Onward::Idle(number));
            }
        }
    }

    fn plant_cycle(&mut self, arena: &Arena, links: Vec<Link>, runs: Runs, rounds: u32) {
        let clock = Linear::variable(arena.clock());
        let least_time = if runs == Runs::Divergent { unit(arena, &links) } else { Rational::zero() };
        let long_enough = [Constraint::new(clock.minus(&Linear::constant(least_time)), Relation::AtLeast)];
        let mut kept: FxHashMap<usize, Vec<Polyhedron>> =
            links.iter().map(|link| (link.source, starts(arena, arena.sets(link.source).iter()))).collect();
        let (mut laps, mut is_fixed) = (Forest::default(), false);
        for _ in 0..rounds {
            laps = Forest::default();
            for link in &links {
                for set in kept[&link.target].iter().filter_map(|set| before(arena, link, set)?.meet(&long_enough)) {
                    laps.plant(arena, link.source, &set, Onward::Lap(*link));
                }
            }
            // With a period that is a parameter, a lap may need any number of jumps.
            self.has_all &= runs == Runs::Maximal || laps.spread(arena, &links, rounds);
            is_fixed = true;
            for (place, sets) in &mut kept {
                let left = starts(arena, laps.at(*place).map(|(_, set)| set));
                is_fixed = is_fixed && sets.iter().all(|set| set.is_covered_by(&left));
                *sets = left;
            }
            if is_fixed {
                break;
            }
        }
        self.has_only &= is_fixed;
        let onward = Onward::Cycle(self.cycles.len());
        self.cycles.push(Cycle { links, laps });
        for (place, sets) in kept {
            sets.iter().for_each(|set| self.forest.plant(arena, place, set, onward));
        }
    }
}

/// The states that the sets have when the clock is 0, with any value of the clock.
fn starts<'s>(arena: &Arena, sets: impl Iterator<Item = &'s Polyhedron>) -> Vec<Polyhedron> {
    let at_zero = [Constraint::new(Linear::variable(arena.clock()), Relation::Equal)];
    let start = |set: &Polyhedron| {
        meter::spend(3);
        let mut set = set.meet(&at_zero)?;
        set.forget(&[arena.clock()]);
        set.minimize().then_some(set)
    };
    coalesce(sets.filter_map(start).collect())
}

/// Any positive time will do for a lap. The least constant of the component makes few laps and short ones.
fn unit(arena: &Arena, links: &[Link]) -> Rational {
    let bounds = links
        .iter()
        .flat_map(|link| arena.places[link.source].stay.rooms.iter().flatten().chain(&arena.jump(link.arrow).guard));
    bounds.filter_map(constant_of).filter(Signed::is_positive).min().unwrap_or_else(Rational::one)
}

/// The size of what a bound compares its first real with.
pub(super) fn constant_of(bound: &Constraint) -> Option<Rational> {
    bound.form().terms().next().map(|(_, factor)| (bound.form().offset() / factor).abs())
}
