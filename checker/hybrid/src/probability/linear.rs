//! Polyhedra as the sets of a zone graph, for any model with constant bounds on its derivatives.

use std::rc::Rc;
use std::sync::Arc;

use num_traits::One;
use surely_linear::{Conjunction, Constraint, Linear, Relation};
use surely_model::{Comparison, Expr, ExprKind, Optimum, Rational, Type, VarId};
use surely_polyhedra::{Boxed, Polyhedron};
use surely_system::{Direction, LocationId, Needs, PerLocation};

use super::domain::{Convex, Domain, Kept, Offered, Passage, Passing, Terrain, View};
use super::process::Weight;
use super::query::{Deadline, Quantity, Query};
use crate::polyhedral::{Flow, Image, Reset, States, System, Time, passages, subtract};
use crate::search::widen;
use crate::timelock::Ends;

pub(super) struct Hybrid<'a> {
    /// Its last real keeps the time.
    pub system: &'a System<'a>,
    pub ends: Ends,
    settled: Expr,
    pub won: Expr,
    lost: Expr,
    /// Whether the scheduler would like to miss the goal.
    seeks_ends: bool,
    /// Whether a run that ends on purpose is won.
    wins_at_ends: bool,
    in_time: Option<Conjunction>,
    /// The bounds that the sets keep even where the automata do not need them.
    needs: Needs,
    terrains: [PerLocation<Terrain<Polyhedron>>; 2],
}

impl<'a> Hybrid<'a> {
    pub(super) fn new(system: &'a System<'a>, query: &Query, drops_dead_variables: bool) -> Self {
        let (span, time) = (query.goal.span, VarId(system.network().variables.len() as u32 - 1));
        let in_time = query.deadline.as_ref().map_or(Expr::truth(true, span), |Deadline { at, is_strict }| {
            let comparison = if *is_strict { Comparison::Lt } else { Comparison::Le };
            let now = Expr::new(ExprKind::Var(time), Type::Real, span);
            Expr::compare(comparison, now, Expr::constant(at.clone().into(), span), span)
        });
        let met = Expr::and(vec![in_time.clone(), query.goal.clone()], span);
        let (won, lost) = match query.evades() {
            true => (Expr::or(vec![in_time.negated(), query.failed()], span), met),
            false => (met, query.failed()),
        };
        let in_time = query.deadline.as_ref().map(|Deadline { at, is_strict }| {
            let left = Linear::constant(at.clone()).minus(&Linear::variable(system.dimension() - 1));
            vec![Constraint::new(left, if *is_strict { Relation::Above } else { Relation::AtLeast })]
        });
        let settled = query.settled();
        let mut needs = system.needs_of(States::Where(&settled));
        if !drops_dead_variables {
            needs.0.fill(Needs::BOTH);
        }
        let (ends, wins_at_ends) = (Ends::of(system), query.evades());
        let seeks_ends =
            wins_at_ends || matches!((query.quantity, query.optimum), (Quantity::Expected(_), Optimum::Max));
        Self {
            system,
            ends,
            settled,
            won,
            lost,
            seeks_ends,
            wins_at_ends,
            in_time,
            needs,
            terrains: Default::default(),
        }
    }

    /// Where the scheduler may let the run end, if it has a reason to.
    pub(super) fn ends_in(&self, id: LocationId) -> Vec<Conjunction> {
        if self.seeks_ends { self.ends.unforced_regions(self.system, id) } else { Vec::new() }
    }

    fn clock(&self) -> usize {
        self.system.dimension() - 1
    }

    fn lay_out(&self, id: LocationId, view: View) -> Terrain<Polyhedron> {
        let (system, universe) = (self.system, self.system.universe());
        let mut goal = system.section_where(if view == View::Whole { &self.settled } else { &self.won }, id);
        let mut holes = Vec::new();
        if view == View::Play {
            let lost = system.section_where(&self.lost, id);
            holes.extend(lost.pieces.iter().filter_map(|piece| universe.meet(piece)));
            goal.faults.extend(lost.faults);
            goal.pieces.extend(self.wins_at_ends.then(|| self.ends_in(id)).into_iter().flatten());
        }
        let mut pieces = system.invariant(id).to_vec();
        if !holes.is_empty() {
            let whole = pieces.iter().filter_map(|piece| universe.meet(piece)).collect();
            pieces = subtract(whole, &holes).iter().map(Polyhedron::constraints).collect();
        }
        let time = match system.time(id) {
            Time::Stands | Time::Contradictory => Passing::Stands,
            Time::Convex(flow) if pieces.len() == 1 => Passing::Convex(flow.clone()),
            Time::Convex(flow) | Time::Piecewise(flow, _) => {
                let all = passages(universe, &pieces, system.urgent_states(id)).into_iter();
                Passing::Piecewise(flow.clone(), all.map(|it| Passage { ends: it.ends, pieces: it.pieces }).collect())
            }
        };
        let faults = goal.faults.iter().chain(system.faults(id)).map(|fault| fault.region.clone()).collect();
        Terrain { pieces, time, goal: goal.pieces, faults }
    }
}

impl Domain for Hybrid<'_> {
    type Set = Polyhedron;
    type Moment = Rational;

    const EAGERNESS: u64 = 0;

    fn universe(&self) -> &Polyhedron {
        self.system.universe()
    }

    fn starts(&self) -> Vec<(LocationId, Polyhedron)> {
        let listed = self.system.list(States::Initial).into_iter();
        listed.flat_map(|(location, sets)| sets.into_iter().map(move |set| (location, set))).collect()
    }

    fn terrain(&self, location: LocationId, view: View) -> &Terrain<Polyhedron> {
        self.terrains[view as usize].get_or(location, || self.lay_out(location, view))
    }

    fn offered(&self, location: LocationId, sets: &[Polyhedron]) -> Offered {
        let exits = self.system.exits_from_any(location, sets);
        let transitions = exits.iter().map(|(number, _)| number).collect();
        Offered { transitions, is_whole: exits.is_whole, touches_error: !exits.faults.is_empty() }
    }

    fn guard(&self, location: LocationId, transition: u32) -> &Conjunction {
        &self.system.transition(location, transition).jump.guard
    }

    fn targets(&self, location: LocationId, transition: u32) -> &[LocationId] {
        &self.system.transition(location, transition).targets
    }

    fn weights(&self, location: LocationId, transition: u32) -> Rc<[Weight]> {
        let branches = &self.system.transition(location, transition).jump.branches;
        branches.iter().map(|branch| Weight::from(&branch.probability)).collect()
    }

    fn image(&self, location: LocationId, transition: u32, branch: usize, set: &Polyhedron) -> Polyhedron {
        let mut image = set.clone();
        self.system.transition(location, transition).jump.branches[branch].update.apply(&mut image);
        image
    }

    fn preimage(&self, location: LocationId, transition: u32, branch: usize, set: &Polyhedron) -> Option<Polyhedron> {
        self.system.transition(location, transition).jump.follow(branch, set, Direction::Backward)
    }

    fn relaxed(&self, location: LocationId, mut set: Polyhedron, kept: Kept) -> Polyhedron {
        let needs = self.system.needs(location, &self.needs);
        let Needs(mut needs) = if kept.is_two_sided { needs.two_sided() } else { needs };
        needs[self.clock()] = u8::from(kept.earliest_time) * Needs::UPPER + u8::from(kept.latest_time) * Needs::LOWER;
        set.forget(&(0..needs.len()).filter(|real| needs[*real] == Needs::NONE).collect::<Vec<_>>());
        for (real, need) in needs.iter().enumerate().filter(|(_, need)| matches!(**need, Needs::UPPER | Needs::LOWER)) {
            set.add_ray(real, *need == Needs::UPPER);
        }
        set
    }

    fn in_time(&self) -> Option<&Conjunction> {
        self.in_time.as_ref()
    }

    fn moments(&self, set: &Polyhedron) -> [Option<Rational>; 2] {
        let time = Linear::variable(self.clock());
        [set.minimum(&time), set.maximum(&time)].map(|bound| Some(bound?.value))
    }

    fn after(&self, doublings: u32) -> Conjunction {
        let least = Linear::constant(Rational::from_integer((num_bigint::BigInt::one() << doublings) - 1));
        vec![Constraint::new(Linear::variable(self.clock()).minus(&least), Relation::AtLeast)]
    }

    fn at_time_zero(&self, set: &Polyhedron) -> Option<Polyhedron> {
        set.meet(&[Constraint::new(Linear::variable(self.clock()), Relation::Equal)])
    }

    fn at_any_time(&self, set: &Polyhedron) -> Polyhedron {
        let mut set = set.clone();
        set.forget(&[self.clock()]);
        set
    }
}

impl Convex for Polyhedron {
    type Condition = Conjunction;
    type Flow = Arc<Flow>;
    type Key = Boxed;

    const COST: u64 = 10;

    fn meet(&self, condition: &Conjunction) -> Option<Self> {
        Polyhedron::meet(self, condition)
    }

    fn satisfies(&self, condition: &Conjunction) -> bool {
        condition.iter().all(|constraint| self.entails(constraint))
    }

    fn condition(&self) -> Conjunction {
        self.constraints()
    }

    fn condition_within(&self, context: &Self) -> Conjunction {
        self.constraints().into_iter().filter(|constraint| !context.entails(constraint)).collect()
    }

    fn includes(&self, other: &Self) -> bool {
        self.contains(other)
    }

    fn difference(&self, other: &Self) -> Vec<Self> {
        if self.intersects(other) { Polyhedron::difference(self, other) } else { vec![self.clone()] }
    }

    fn around(mut self, other: Self) -> Self {
        self.hull(&other);
        self
    }

    fn elapse(&self, flow: &Arc<Flow>, direction: Direction) -> impl Iterator<Item = Self> {
        let (later, now) = Polyhedron::elapse(self, flow.rates(direction));
        now.into_iter().chain([later])
    }

    fn elapse_positive(&self, flow: &Arc<Flow>, direction: Direction) -> Option<Self> {
        Some(Polyhedron::elapse_positive(self, flow.rates(direction)))
    }

    fn widened(&self, old: Option<&Self>, universe: &Self) -> Self {
        let signs = (0..self.dimension()).map(|real| Constraint::new(Linear::variable(real), Relation::AtLeast));
        let mut wide = universe.clone();
        wide.add_constraints(&widen(old.unwrap_or(universe), self, signs));
        wide
    }

    fn key(&self) -> Boxed {
        Boxed::new(self.clone())
    }

    fn covers(key: &Boxed, other: &Boxed) -> bool {
        key.contains(other).holds()
    }

    fn union(key: &Boxed, other: &Boxed) -> Option<Self> {
        key.bounding_box()
            .may_intersect(other.bounding_box())
            .then(|| key.polyhedron().convex_union(other.polyhedron()))?
    }
}
