//! The states from which time cannot grow without bound.
//!
//! A forward search lists the reachable locations. Within these, a backward search with one more clock finds the states
//! from which a stretch of time can pass on the way to some good ones. At first all states are good, and those that are
//! left when that changes no more let time grow for ever (Henzinger, Nicollin, Sifakis and Yovine, "Symbolic Model Checking
//! for Real-Time Systems"). If one unit can pass from each reachable state, so can any time, so one round often settles it.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use surely_dbm::{Bound, Constraint, Federation, MAX_CONSTANT, Origin, Zone};
use surely_engine::{Divergence, Trace, meter};
use surely_model::{Expr, ExprKind, Strictness, Type};

use super::{Job, Witness};
use crate::automata::Timed;
use crate::automata::observer::Question;
use crate::run::Path;
use crate::search::exhaustive::Search;
use crate::search::inquiry::{Ending, Inquiry, Tally};
use crate::search::lookout::{FirstSight, Sight};
use crate::semantics::compose::{Composer, Scope};
use crate::semantics::effects::{Kind, Reset, origin};
use crate::semantics::frame::{Frame, Piece};
use crate::semantics::survey::Timelocks;
use crate::semantics::time::Time;
use crate::unfit::{Fit, NOT_EXACT, TOO_LARGE};

/// Once time is known to be bounded somewhere, a run that gets stuck is worth so many times the effort.
const PERSISTENCE: u64 = 16;

/// A jump into a place.
struct Entrance {
    source: usize,
    guard: Piece,
    resets: Vec<Reset>,
}

/// A reachable location. Its zones have the observer's clock last.
struct Place {
    values: Vec<i32>,
    clocks: Vec<u16>,
    frame: Frame,
    time: Time,
    entrances: Vec<Entrance>,
}

struct Places {
    all: Vec<Place>,
    stopwatch: u16,
}

impl Places {
    fn of(search: &Search) -> Fit<Self> {
        let (timed, mut all, mut numbers) = (search.rules.timed, Vec::new(), FxHashMap::default());
        let stopwatch = timed.clocks.ticking();
        search.store.for_each_reached(|key, shape| {
            meter::spend(2);
            let (mut values, clocks) = (Vec::new(), [&shape.clocks[..], &[stopwatch]].concat());
            timed.packing.unpack(key, &mut values);
            numbers.insert(values.clone(), all.len());
            all.push(Place { values, frame: Frame::of(&clocks), clocks, time: shape.time(), entrances: Vec::new() });
        });
        let (mut composer, mut target) = (Composer::new(timed, &search.rules.knowledge), Vec::new());
        for source in 0..all.len() {
            composer.evaluator.state.set(&all[source].values);
            composer.compose(&all[source].frame, &all[source].frame.universe(), Scope::Firing)?;
            let found = &composer.found;
            for jump in found.all.iter().filter(|jump| jump.kind == Kind::Jump) {
                meter::spend_words(100 + 2 * target.len(), 0);
                target.clone_from(&all[source].values);
                found.write_to(jump, &mut target);
                if let Some(target) = numbers.get(&target) {
                    let (guard, resets) = (found.guard(jump).to_vec(), found.resets(jump).to_vec());
                    all[*target].entrances.push(Entrance { source, guard, resets });
                }
            }
        }
        Ok(Self { all, stopwatch })
    }

    fn everything(&self) -> Vec<Federation> {
        self.all.iter().map(|place| place.frame.federation(&place.time.region)).collect()
    }

    /// The states from which a run gets to a good one after the `stretch`, or at any time to an end.
    fn lasting(
        &self,
        good: &[Federation],
        stretch: Bound,
        ends: impl Fn(&Place) -> Vec<Piece>,
    ) -> Fit<Vec<Federation>> {
        let passed = [Constraint { plus: 0, minus: self.stopwatch, bound: stretch }];
        let (mut found, mut pending) = (vec![Federation::default(); self.all.len()], VecDeque::new());
        let add = |at: usize, zone: &Zone, found: &mut [Federation], pending: &mut VecDeque<(usize, Zone)>| {
            for earlier in self.all[at].time.before(&self.all[at].frame, zone) {
                meter::spend_words(earlier.words() * (4 + found[at].zones().len()) / 2, 0);
                if !found[at].zones().iter().any(|known| known.includes(&earlier)) {
                    found[at].add(earlier.clone());
                    pending.push_back((at, earlier));
                }
            }
        };
        for (at, place) in self.all.iter().enumerate() {
            let late = good[at].zones().iter().filter_map(|zone| place.frame.part(zone, &passed));
            let sure = place.frame.federation(&[ends(place), place.time.idle.clone()].concat());
            sure.into_iter().chain(late).for_each(|zone| add(at, &zone, &mut found, &mut pending));
        }
        let universes: Vec<Zone> = self.all.iter().map(|place| place.frame.universe()).collect();
        while let Some((at, zone)) = pending.pop_front() {
            if !zone.is_moderate() {
                return Err(TOO_LARGE);
            }
            if !found[at].zones().contains(&zone) {
                continue;
            }
            for Entrance { source, guard, resets } in &self.all[at].entrances {
                let frame = &self.all[*source].frame;
                if found[*source].zones().len() == 1 && self.is_whole(*source, &found[*source]) {
                    continue;
                }
                let local = |Origin { clock, offset }| Some(Origin { clock: frame.position(clock)?, offset });
                let origins: Option<Vec<_>> =
                    self.all[at].clocks.iter().map(|clock| local(origin(*clock, resets))).collect();
                let (origins, guarded) = (origins.ok_or(NOT_EXACT)?, frame.part(&universes[*source], guard));
                meter::spend_words(zone.words() * zone.dimension(), 0);
                if let Some(before) = guarded.and_then(|guarded| zone.preimage(&origins, &guarded)) {
                    add(*source, &before, &mut found, &mut pending);
                }
            }
        }
        Ok(self.all.iter().zip(found).map(|(place, found)| place.at_the_outset(found)).collect())
    }

    /// Whether one zone holds the whole region, at any reading of the observer's clock.
    fn is_whole(&self, at: usize, found: &Federation) -> bool {
        let (place, zone) = (&self.all[at], &found.zones()[0]);
        let last = zone.dimension() as u16 - 1;
        (0..last).all(|clock| zone.bound(clock, last) == zone.bound(clock, 0))
            && place.frame.federation(&place.time.region).zones().iter().all(|part| zone.includes(part))
    }

    /// What the good states leave.
    fn others(&self, good: &[Federation]) -> Timelocks {
        let rest = |(place, good): (&Place, &Federation)| {
            meter::spend(1 + good.zones().len() as u64);
            let rest = place.frame.federation(&place.time.region).without(good);
            (!rest.is_empty()).then(|| (place.values[..place.values.len() - 1].to_vec(), place.frame.pieces(&rest)))
        };
        self.all.iter().zip(good).filter_map(rest).collect()
    }
}

impl Place {
    /// The states that are among `found` when the observer's clock is 0, at any reading of that.
    fn at_the_outset(&self, found: Federation) -> Federation {
        let last = self.clocks.len() as u16 - 1;
        let reset: Vec<Origin> = (0..last).chain([0]).map(|clock| Origin { clock, offset: 0 }).collect();
        meter::spend(1 + (found.zones().len() * self.clocks.len()) as u64 / 8);
        let mut states: Federation =
            found.into_iter().filter_map(|zone| zone.preimage(&reset, &self.frame.universe())).collect();
        states.fuse();
        states
    }
}

impl Job<'_> {
    fn places(&self, timed: &Timed, tally: &mut Tally) -> Fit<Result<Places, Witness>> {
        if !timed.clocks.are_steady() {
            return Err(NOT_EXACT);
        }
        Inquiry::new(timed, self.task, self.composition).search(
            &FirstSight,
            tally,
            |search, rules, ending| match ending {
                Ending::Hit(hit) => self.witness(rules, &hit).map(Err),
                Ending::Complete | Ending::Enough => Places::of(search).map(Ok),
            },
        )
    }

    /// Right for the reachable states. Empty if none of them is a timelock.
    pub(super) fn timelocks(&self, scale: i64, tally: &mut Tally) -> Fit<Result<Timelocks, Witness>> {
        let timed = Timed::in_units(self.network, &Question::Everything, scale)?;
        let places = match self.places(&timed, tally)? {
            Ok(places) => places,
            Err(fault) => return Ok(Err(fault)),
        };
        let mut good = places.lasting(&places.everything(), Bound::at_most(-1), |_| Vec::new())?;
        if self.run_into(timed.scale, places.others(&good), false, tally)?.is_none() {
            return Ok(Ok(Timelocks::default()));
        }
        let mut stretch = 1;
        loop {
            stretch = (2 * stretch).min(MAX_CONSTANT);
            let better = places.lasting(&good, Bound::at_most(-stretch), |_| Vec::new())?;
            let is_same = |(old, new): (&Federation, &Federation)| {
                meter::spend(1 + (old.zones().len() * new.zones().len()) as u64);
                old.zones().iter().all(|zone| new.includes(zone))
            };
            if good.iter().zip(&better).all(is_same) {
                return Ok(Ok(places.others(&better)));
            }
            good = better;
        }
    }

    /// None if that takes more than about so much work.
    pub(crate) fn divergence(&self, dead_end: Option<&Trace>, work: u64) -> Fit<Option<Divergence>> {
        let (timed, tally) = (Timed::new(self.network, &Question::Everything)?, &mut Tally::default());
        let is_strict = matches!(self.network.strictness, Strictness::Strict { .. });
        let final_modes = if is_strict { self.network.final_modes() } else { Vec::new() };
        if let Some(trace) = dead_end.filter(|_| timed.horizons.is_empty() && final_modes.is_empty()) {
            return Ok(Some(Divergence::Stuck(trace.clone())));
        }
        let Some(Ok(places)) = meter::limited(work, || self.places(&timed, tally)).transpose()? else {
            return Ok(None);
        };
        let ends = |place: &Place| {
            let is_final = |(automaton, mode): &(surely_model::AutomatonId, surely_model::ModeId)| {
                place.values[timed.automata[automaton.index()].variable] == mode.0 as i32
            };
            if final_modes.iter().any(is_final) {
                vec![Piece::new()]
            } else {
                place.time.at_horizons(&place.frame, &timed.horizons)
            }
        };
        let short_lived = |stretch| Fit::Ok(places.others(&places.lasting(&places.everything(), stretch, ends)?));
        let Some(bounded) = meter::limited(work, || short_lived(Bound::at_most(-1))).transpose()? else {
            return Ok(None);
        };
        match meter::limited(work, || self.run_into(timed.scale, bounded.clone(), false, tally)).transpose()? {
            None => return Ok(None),
            Some(None) => return Ok(Some(Divergence::Everywhere)),
            Some(Some(_)) => {}
        }
        let stuck = || match self.run_into(timed.scale, bounded, true, tally)? {
            None => self.run_into(timed.scale, short_lived(Bound::below(0))?, false, tally),
            deadlocked => Ok(deadlocked),
        };
        let stuck = meter::limited(work.saturating_mul(PERSISTENCE), stuck).transpose()?.flatten();
        Ok(Some(stuck.map_or(Divergence::Bounded, Divergence::Stuck)))
    }

    /// A run to one of the states, or to a deadlock among them.
    fn run_into(&self, scale: i64, states: Timelocks, is_deadlock: bool, tally: &mut Tally) -> Fit<Option<Trace>> {
        if states.is_empty() {
            return Ok(None);
        }
        let span = self.task.check.span;
        let kinds = [ExprKind::Timelock].into_iter().chain(is_deadlock.then_some(ExprKind::Deadlock));
        let goal = Expr::and(kinds.map(|kind| Expr::new(kind, Type::Bool, span)).collect(), span);
        let timed = Timed::in_units(self.network, &Question::Reach(&goal, true), scale)?;
        let mut inquiry = Inquiry::new(&timed, self.task, self.composition);
        inquiry.timelocks = states;
        inquiry.search(&FirstSight, tally, |_, rules, ending| match ending {
            Ending::Hit(hit) if hit.sight == Sight::Goal => {
                Path::along(rules, &hit.vias, &hit.piece)?.up_to_the_wall().trace(&timed, None).map(Some)
            }
            Ending::Hit(_) => Err(crate::unfit::NO_RUN),
            Ending::Complete | Ending::Enough => Ok(None),
        })
    }
}
