//! Lists the locations that edges lead to, and turns their linear constraints into bounds on clocks.

use std::rc::Rc;
use std::sync::Arc;

use num_traits::{One, Signed, ToPrimitive};
use rustc_hash::FxHashMap;
use surely_budget::meter;
use surely_dbm::{Bound, Constraint, MAX_CONSTANT, Origin, Zone};
use surely_linear::{self as linear, Conjunction, Linear, Relation};
use surely_model::Rational;
use surely_polyhedra::Polyhedron;
use surely_system::{Jump, LocationId, Update};

use super::{Edge, Effect, Guard, Room, Timed, limits};
use crate::polyhedral::Flow;
use crate::probability::domain::{Convex, Domain, Passage, Passing, Terrain, View};
use crate::probability::linear::Hybrid;

/// With more, polyhedra do better: they fall into blocks.
const MAX_CLOCKS: usize = 30;

enum Misfit {
    /// A constant needs a unit that is so many times finer.
    Finer(i32),
    NotTimed,
}

type Fit<T> = Result<T, Misfit>;

struct Compiler<'a> {
    model: &'a Hybrid<'a>,
    scale: i32,
    universe: Zone,
    tests: FxHashMap<linear::Constraint, Guard>,
    effects: FxHashMap<*const Jump, Rc<Effect>>,
    plain_flows: Vec<*const Flow>,
}

impl Timed {
    /// None unless all reals are clocks, which start at single values, are only set to constants, and are only compared
    /// with moderate constants and with each other.
    pub(in crate::probability) fn of(model: &Hybrid) -> Option<Self> {
        let mut scale = Some(1).filter(|_| model.system.dimension() <= MAX_CLOCKS)?;
        loop {
            let (universe, (tests, effects, plain_flows)) =
                (Zone::universe(model.system.dimension() + 1), Default::default());
            match (Compiler { model, scale, universe, tests, effects, plain_flows }).run() {
                Ok(timed) => return Some(timed),
                Err(Misfit::Finer(factor)) => scale = scale.checked_mul(factor)?,
                Err(Misfit::NotTimed) => return None,
            }
        }
    }
}

impl Compiler<'_> {
    fn run(mut self) -> Fit<Timed> {
        let starts = self.model.starts().into_iter().map(|(location, set)| Ok((location, self.point(&set)?)));
        let starts: Vec<_> = starts.collect::<Fit<_>>()?;
        let in_time = self.model.in_time().map(|limit| self.guard(limit)).transpose()?;
        let (mut rooms, mut waiting): (Vec<Option<Room>>, Vec<_>) =
            (Vec::new(), starts.iter().map(|it| it.0).collect());
        while let Some(location) = waiting.pop() {
            rooms.resize_with(rooms.len().max(location.index() + 1), || None);
            if rooms[location.index()].is_none() {
                let room = self.room(location)?;
                waiting.extend(room.edges.iter().flat_map(|edge| &edge.targets));
                rooms[location.index()] = Some(room);
            }
        }
        limits::propagate(&mut rooms, self.universe.dimension());
        Ok(Timed { rooms, starts, scale: self.scale, universe: self.universe, in_time })
    }

    fn room(&mut self, location: LocationId) -> Fit<Room> {
        meter::spend(4);
        let (model, system) = (self.model, self.model.system);
        let terrains = [self.terrain(location, View::Whole)?, self.terrain(location, View::Play)?];
        let Terrain { pieces, goal, .. } = &terrains[View::Whole as usize];
        let mut edges = Vec::new();
        if !goal.iter().any(Vec::is_empty) {
            require(system.offers(location).readings.is_empty())?;
            let allowed: Vec<_> = pieces.iter().filter_map(|piece| self.universe.meet(piece)).collect();
            for (number, transition) in (0..).zip(system.fixed_transitions(location)) {
                let effect = self.effect(location, number, &transition.jump)?;
                let may_fire = allowed.iter().any(|piece| Convex::meets(piece, &effect.guard));
                edges.push(Edge { effect, targets: if may_fire { transition.targets[..].into() } else { [].into() } });
            }
        }
        let urgent: Vec<_> = system.urgent_states(location).iter().map(Polyhedron::constraints).collect();
        let (urgent, ends) = (self.guards(&urgent)?, self.guards(&model.ends_in(location))?);
        Ok(Room { terrains, edges, urgent, ends, limits: Vec::new() })
    }

    fn terrain(&mut self, location: LocationId, view: View) -> Fit<Terrain<Zone>> {
        let Terrain { pieces, time, goal, faults } = self.model.terrain(location, view);
        let time = match time {
            Passing::Stands => Passing::Stands,
            Passing::Convex(flow) => Passing::Convex(self.flow(flow)?),
            Passing::Piecewise(flow, passages) => {
                self.flow(flow)?;
                let passage = |Passage { ends: [from, to], pieces }: &Passage<Polyhedron>| {
                    Ok(Passage { ends: [self.guard(from)?, self.guard(to)?], pieces: *pieces })
                };
                Passing::Piecewise((), passages.iter().map(passage).collect::<Fit<_>>()?)
            }
        };
        Ok(Terrain { pieces: self.guards(pieces)?, time, goal: self.guards(goal)?, faults: self.guards(faults)? })
    }

    fn flow(&mut self, flow: &Arc<Flow>) -> Fit<()> {
        if !self.plain_flows.contains(&Arc::as_ptr(flow)) {
            let is_one = |real| Linear::variable(real).minus(&Linear::constant(Rational::one()));
            let mut rates =
                (0..flow.derivatives.dimension()).map(|it| linear::Constraint::new(is_one(it), Relation::Equal));
            require(rates.all(|rate| flow.derivatives.entails(&rate)))?;
            self.plain_flows.push(Arc::as_ptr(flow));
        }
        Ok(())
    }

    fn effect(&mut self, location: LocationId, number: u32, jump: &Arc<Jump>) -> Fit<Rc<Effect>> {
        if let Some(known) = self.effects.get(&Arc::as_ptr(jump)) {
            return Ok(known.clone());
        }
        meter::spend(jump.branches.len() as u64);
        let origins = jump.branches.iter().map(|branch| self.origins(&branch.update)).collect::<Fit<_>>()?;
        let effect = Effect { guard: self.guard(&jump.guard)?, weights: self.model.weights(location, number), origins };
        Ok(self.effects.entry(Arc::as_ptr(jump)).or_insert(Rc::new(effect)).clone())
    }

    fn origins(&self, update: &Update) -> Fit<Vec<Origin>> {
        let Update::Assign(assignments) = update else { return Err(Misfit::NotTimed) };
        let mut origins: Vec<_> =
            (0..self.universe.dimension() as u16).map(|clock| Origin { clock, offset: 0 }).collect();
        for (real, value) in assignments.iter().filter(|(real, value)| *value != Linear::variable(*real)) {
            require(value.is_constant() && !value.offset().is_negative())?;
            origins[real + 1] = Origin { clock: 0, offset: self.whole(value.offset())? };
        }
        Ok(origins)
    }

    fn point(&self, set: &Polyhedron) -> Fit<Vec<i32>> {
        let point = set.point().ok_or(Misfit::NotTimed)?;
        require(Polyhedron::from_point(&point).contains(set) && !point.iter().any(Signed::is_negative))?;
        [Ok(0)].into_iter().chain(point.into_iter().map(|value| self.whole(value))).collect()
    }

    fn guards(&mut self, union: &[Conjunction]) -> Fit<Vec<Guard>> {
        union.iter().map(|piece| self.guard(piece)).collect()
    }

    fn guard(&mut self, constraints: &Conjunction) -> Fit<Guard> {
        let mut guard = Guard::new();
        for constraint in constraints {
            if !self.tests.contains_key(constraint) {
                let halves = constraint.halves().iter().map(|half| self.test(half)).collect::<Fit<Guard>>()?;
                self.tests
                    .insert(constraint.clone(), halves.into_iter().filter(|it| it.truth() != Some(true)).collect());
            }
            guard.extend(&self.tests[constraint]);
        }
        Ok(guard)
    }

    /// Of an inequality.
    fn test(&self, constraint: &linear::Constraint) -> Fit<Constraint> {
        let (mut sides, mut size) = ([0; 2], None);
        for (real, factor) in constraint.form().terms() {
            let side = &mut sides[usize::from(factor.is_positive())];
            require(*side == 0 && *size.get_or_insert(factor.abs()) == factor.abs())?;
            *side = real as u16 + 1;
        }
        let constant = self.whole(constraint.form().offset() / size.unwrap_or_else(Rational::one))?;
        let bound = Bound::new(constant, constraint.relation() == Relation::Above);
        Ok(Constraint { plus: sides[0], minus: sides[1], bound })
    }

    fn whole(&self, number: Rational) -> Fit<i32> {
        let scaled = number * Rational::from_integer(self.scale.into());
        if !scaled.is_integer() {
            return Err(scaled.denom().to_i32().map_or(Misfit::NotTimed, Misfit::Finer));
        }
        scaled.numer().to_i32().filter(|it| (-MAX_CONSTANT..=MAX_CONSTANT).contains(it)).ok_or(Misfit::NotTimed)
    }
}

fn require(holds: bool) -> Fit<()> {
    if holds { Ok(()) } else { Err(Misfit::NotTimed) }
}
