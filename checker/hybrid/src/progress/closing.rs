//! Closes a walk in a cycle to a lasso.
//!
//! The steps between two visits of a place make a loop if they end in their first state, shifted by a vector that keeps
//! all their constraints true. Where the walk's own states do not, a linear program looks for other delays that do.
//! Some timed automata have no such run, and then the walk goes on until it comes back to a region.

use num_traits::{One, Zero};
use rustc_hash::FxHashMap;
use surely_budget::meter;
use surely_engine::Trace;
use surely_linear::{Conjunction, Constraint, Linear, Relation};
use surely_model::{Domain, Rational};
use surely_system::Update;

use super::arena::{Arena, Link};
use super::endless::constant_of;
use super::witness::{Point, Walk};
use crate::lasso::{commuting, kept_by_shift};
use crate::path::{Leg, solve, trace_along};
use crate::polyhedral::Flow;

/// So many of the latest visits are tried as the start of a loop, by a linear program in so many laps.
const TRIED_VISITS: usize = 4;
const SOLVED_LAPS: usize = 48;

pub(super) struct Closer {
    /// For each place, the numbers of legs after which a lap began there.
    visits: FxHashMap<usize, Vec<usize>>,
    /// For each place, the number of legs after which a jump last led there.
    arrivals: FxHashMap<usize, usize>,
    laps: usize,
    grid: Option<Grid>,
    regions: FxHashMap<(usize, Vec<Cell>), usize>,
}

/// The whole part of a value, whether that is all of it, and the rank of the rest. None is past all constants.
type Cell = Option<(Rational, bool, usize)>;

/// The constants of a component whose reals are clocks.
struct Grid {
    /// Makes them whole.
    scale: Rational,
    greatest: Rational,
    clocks: Vec<usize>,
    /// The bounds on more than one clock.
    diagonals: Vec<Linear>,
}

impl Closer {
    pub(super) fn new(arena: &Arena, links: &[Link]) -> Self {
        let (visits, arrivals, laps, regions) = Default::default();
        Self { visits, arrivals, laps, grid: Grid::of(arena, links), regions }
    }

    pub(super) fn laps(&self) -> usize {
        self.laps
    }

    /// A lap may go round a short loop several times.
    pub(super) fn close_early(&mut self, walk: &Walk, place: usize) -> Option<Trace> {
        let stem = self.arrivals.insert(place, walk.legs.len())?;
        walk.legs[stem..].iter().any(|leg| matches!(leg, Leg::Passage(..))).then(|| shifted(walk, stem, false))?
    }

    /// A lap begins at the end of the walk.
    pub(super) fn close(&mut self, walk: &Walk, place: usize) -> Option<Trace> {
        if let Some(lasso) = self.close_early(walk, place) {
            return Some(lasso);
        }
        let (now, visits) = (walk.legs.len(), self.visits.entry(place).or_default());
        self.laps += 1;
        let stems = visits.iter().rev().take(TRIED_VISITS);
        let found = stems.copied().find_map(|stem| shifted(walk, stem, self.laps <= SOLVED_LAPS));
        visits.push(now);
        found.or_else(|| {
            let stem = self.regions.insert((place, self.grid.as_ref()?.region(&walk.points[now])), now)?;
            let solved = (self.laps > SOLVED_LAPS).then(|| shifted(walk, stem, true)).flatten();
            solved.or_else(|| lasso(walk, &walk.points, stem))
        })
    }
}

fn lasso(walk: &Walk, points: &[Point], stem: usize) -> Option<Trace> {
    let along = |legs: usize| trace_along(walk.arena.timed, walk.start, &walk.legs[..legs], &points[..=legs]);
    Some(Trace { loops_to: Some(along(stem)?.steps.len()), ..along(walk.legs.len())? })
}

fn shifted(walk: &Walk, stem: usize, may_solve: bool) -> Option<Trace> {
    let (system, now) = (walk.arena.timed, walk.legs.len());
    let mut shifts = Conjunction::new();
    for leg in &walk.legs[stem..] {
        meter::spend(1);
        match leg {
            Leg::Within(room) => shifts.extend(room.iter().map(kept_by_shift)),
            Leg::Wait(_, room) => shifts.extend(room.iter().map(kept_by_shift)),
            Leg::Passage(_, passage) => shifts.extend(passage.ends.iter().flatten().map(kept_by_shift)),
            Leg::Jump(arrow) => {
                let jump = walk.arena.jump(*arrow);
                shifts.extend(jump.guard.iter().map(kept_by_shift));
                shifts.extend(commuting(&jump.branches[arrow.branch as usize].update, system.dimension()));
            }
        }
    }
    let shift: Point = walk.points[now].iter().zip(&walk.points[stem]).map(|(last, first)| last - first).collect();
    if shifts.iter().all(|condition| condition.holds_at(&shift)) {
        return lasso(walk, &walk.points, stem);
    }
    // The steps just before the loop may have to lead to another state.
    let first = may_solve.then(|| stem.saturating_sub(2 * (now - stem)))?;
    let fixed = |(real, value): (usize, &Rational)| {
        Constraint::new(Linear::variable(real).minus(&Linear::constant(value.clone())), Relation::Equal)
    };
    let origin: Conjunction = walk.points[first].iter().enumerate().map(fixed).collect();
    let legs: Vec<Leg> = [Leg::Within(&origin)].into_iter().chain(walk.legs[first..].iter().copied()).collect();
    let solved = solve(system, &legs, 1 + stem - first, &shifts)?;
    lasso(walk, &[&walk.points[..first], &solved[1..]].concat(), stem)
}

impl Grid {
    /// None unless each real is a parameter, or a clock that is only set to constants.
    fn of(arena: &Arena, links: &[Link]) -> Option<Self> {
        let system = arena.timed;
        let is_clock = |real: &usize| system.network().variable(system.space.reals[*real]).domain != Domain::Parameter;
        let clocks: Vec<usize> = (0..arena.clock()).filter(is_clock).collect();
        let ticks = |real: &usize| Constraint::new(Linear::integral([(*real, 1)], -1), Relation::Equal);
        let (mut bounds, mut resets) = (Vec::<&Constraint>::new(), Vec::new());
        for link in links {
            let place = &arena.places[link.source];
            let exits = system.offers(place.timed).transitions.iter().map(|exit| &exit.jump.guard);
            meter::spend(1 + exits.len() as u64 / 4);
            let passages = place.stay.passages.iter().flat_map(|passage| &passage.ends);
            bounds
                .extend(exits.chain(passages).chain(&place.stay.rooms).chain(system.invariant(place.timed)).flatten());
            let Update::Assign(assignments) = &arena.jump(link.arrow).branches[link.arrow.branch as usize].update
            else {
                return None;
            };
            resets.extend(assignments.iter().map(|(_, value)| value.offset()));
            let keeps_time = |flow: &Flow| clocks.iter().all(|clock| flow.derivatives.entails(&ticks(clock)));
            if !assignments.iter().all(|(_, value)| value.is_constant())
                || !place.stay.flow.as_deref().is_none_or(keeps_time)
            {
                return None;
            }
        }
        let mut diagonals: Vec<Linear> = Vec::new();
        for form in bounds.iter().map(|bound| bound.form()).filter(|form| form.variables().count() > 1) {
            if !form.variables().all(|real| is_clock(&real)) {
                return None;
            }
            diagonals.extend((!diagonals.contains(form)).then(|| form.clone()));
        }
        let constants: Vec<Rational> = bounds.into_iter().filter_map(constant_of).collect();
        let scale = constants.iter().chain(&resets).fold(Rational::one(), |scale, it| &scale * (it * &scale).denom());
        let greatest = [constants, resets].map(|all| all.into_iter().max().unwrap_or_default()).into_iter().sum();
        Some(Self { scale, greatest, clocks, diagonals })
    }

    fn region(&self, point: &[Rational]) -> Vec<Cell> {
        let near = |clock: &usize| (point[*clock] <= self.greatest).then(|| &point[*clock] * &self.scale);
        let values: Vec<Option<Rational>> = self.clocks.iter().map(near).collect();
        let part = |value: &Rational| value - value.floor();
        let rank = |value: &Rational| values.iter().flatten().filter(|other| part(other) < part(value)).count();
        let cells =
            values.iter().map(|value| value.as_ref().map(|value| (value.floor(), value.is_integer(), rank(value))));
        let side = |form: &Linear| {
            let value = form.value_at(point);
            Some((Rational::zero(), value.is_zero(), usize::from(value > Rational::zero())))
        };
        cells.chain(self.diagonals.iter().map(side)).collect()
    }
}
