//! Follows the forests from one state, to a run that stops or goes on for ever.

use num_traits::{One, Zero};
use surely_budget::meter;
use surely_engine::{Event, Step, Trace};
use surely_model::Rational;
use surely_polyhedra::Polyhedron;
use surely_system::{Direction, LocationId};

use super::arena::Arena;
use super::closing::Closer;
use super::endless::{Endless, idle_rates};
use super::forest::{Forest, Onward};
use crate::graph::Arrow;
use crate::path::{Leg, trace_along};

/// A walk whose numbers get longer is converging or exploding, and will not repeat.
const MAX_BITS: u64 = 128;

pub(super) type Point = Vec<Rational>;

/// A run in the model with the clock.
pub(super) struct Walk<'a> {
    pub arena: &'a Arena<'a>,
    pub start: LocationId,
    pub legs: Vec<Leg<'a>>,
    /// Before each leg, and after the last.
    pub points: Vec<Point>,
    /// When the latest lap began.
    lap_start: Rational,
}

impl<'a> Walk<'a> {
    /// `point` is a state of the model.
    pub(super) fn new(arena: &'a Arena<'a>, location: LocationId, mut point: Point) -> Self {
        point.push(Rational::zero());
        let start = arena.timed.locate(arena.model.values(location));
        Self { arena, start, legs: Vec::new(), points: vec![point], lap_start: Rational::zero() }
    }

    /// The last state, with the time since the start of its lap.
    fn here(&self) -> Point {
        let mut point = self.points[self.legs.len()].clone();
        point[self.arena.clock()] -= &self.lap_start;
        point
    }

    /// Takes the leg into one of these nodes, and gives that one.
    fn take<'s>(
        &mut self,
        leg: Leg<'a>,
        place: usize,
        nodes: impl IntoIterator<Item = (usize, &'s Polyhedron)>,
    ) -> Option<usize> {
        let images = leg.follow(self.arena.timed, &Polyhedron::from_point(&self.here()), Direction::Forward);
        let (node, mut point) = nodes.into_iter().find_map(|(node, set)| {
            meter::spend(3);
            Some((node, images.iter().find_map(|image| set.meet(&image.constraints())?.point())?))
        })?;
        let rooms = &self.arena.places[place].stay.rooms;
        let room = rooms.iter().find(|room| room.iter().all(|bound| bound.holds_at(&point)))?;
        point[self.arena.clock()] += &self.lap_start;
        self.legs.extend([leg, Leg::Within(room)]);
        self.points.extend([point.clone(), point]);
        Some(node)
    }

    /// Jumps into the forest, and starts a lap there.
    pub(super) fn enter(&mut self, arrow: Arrow, place: usize, forest: &Forest) -> Option<usize> {
        self.lap_start = self.points[self.legs.len()][self.arena.clock()].clone();
        self.take(Leg::Jump(arrow), place, forest.at(place))
    }

    /// The node that has the last state, as the start of a lap.
    pub(super) fn find(&mut self, place: usize, forest: &Forest) -> Option<usize> {
        self.lap_start = self.points[self.legs.len()][self.arena.clock()].clone();
        let here = self.here();
        forest.at(place).find(|(_, set)| set.contains_point(&here)).map(|(node, _)| node)
    }

    /// The last state is in this node of the main forest. None if the walk gets stuck, or finds no loop in so many laps.
    pub(super) fn finish(mut self, endless: &Endless, mut node: usize, laps: usize) -> Option<Trace> {
        let (arena, mut forest, mut closer) = (self.arena, &endless.forest, None);
        loop {
            let (place, into) = (forest.nodes[node].place, |next: usize| [(next, forest.nodes[next].set.polyhedron())]);
            let stay = &arena.places[place].stay;
            node = match forest.nodes[node].onward {
                Onward::Delay(_, next) if into(next)[0].1.contains_point(&self.here()) => next,
                Onward::Delay(passage, next) => {
                    self.take(Leg::Passage(stay.flow.as_ref()?, &stay.passages[passage]), place, into(next))?
                }
                Onward::Jump(link, next) => {
                    self.take(Leg::Jump(link.arrow), link.target, into(next))?;
                    if let Some(lasso) = closer.as_mut().and_then(|it: &mut Closer| it.close_early(&self, link.target))
                    {
                        return Some(lasso);
                    }
                    next
                }
                Onward::Stop => return self.trace(),
                Onward::Idle(passage) => return self.idle(place, passage),
                Onward::Cycle(number) => {
                    forest = &endless.cycles[number].laps;
                    closer.insert(Closer::new(arena, &endless.cycles[number].links)).close(&self, place);
                    self.find(place, forest)?
                }
                Onward::Lap(link) => {
                    let (next, closer) = (self.enter(link.arrow, link.target, forest)?, closer.as_mut()?);
                    if let Some(lasso) = closer.close(&self, link.target) {
                        return Some(lasso);
                    }
                    let is_short = |value: &Rational| value.numer().bits().max(value.denom().bits()) <= MAX_BITS;
                    Some(next).filter(|_| closer.laps() < laps && self.here().iter().all(is_short))?
                }
            };
        }
    }

    pub(super) fn trace(&self) -> Option<Trace> {
        trace_along(self.arena.timed, self.start, &self.legs, &self.points)
    }

    fn idle(&self, place: usize, passage: usize) -> Option<Trace> {
        let (place, mut trace) = (&self.arena.places[place], self.trace()?);
        let rates = idle_rates(&place.stay.flow.as_ref()?.derivatives, &place.stay.passages[passage])?.point()?;
        let later: Point = self.points[self.legs.len()].iter().zip(rates).map(|(now, rate)| now + rate).collect();
        trace.loops_to = Some(trace.steps.len());
        trace
            .steps
            .push(Step { event: Event::Delay(Rational::one()), state: self.arena.timed.state(place.timed, &later) });
        Some(trace)
    }
}
