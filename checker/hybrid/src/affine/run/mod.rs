//! Looks for a run of the true dynamics into a goal.
//!
//! Floating point and chance suggest each step. A step counts only if it is possible from every state of a small
//! polyhedron around the run, and it ends in another such polyhedron. So a true run exists, though it is never written down.

mod choice;
mod delay;
mod scan;
mod solution;

use std::rc::Rc;

use num_traits::Zero;
use rand::Rng;
use rand::seq::{IndexedRandom, IteratorRandom, SliceRandom};
use rustc_hash::FxHashMap;
use surely_budget::meter;
use surely_engine::{Event, Step, Trace};
use surely_linear::{Conjunction, Constraint, Linear};
use surely_model::{Diagnostic, Rational};
use surely_numbers::Interval;
use surely_polyhedra::Polyhedron;
use surely_system::{Direction, LocationId};

use self::choice::{Chooser, round_point};
use self::delay::{Until, enclose};
use self::scan::{Plane, Stop};
use self::solution::Solution;
use super::dynamics::{Dynamics, Problem};
use super::forms::round_between;
use super::refine::Suspects;
use crate::polyhedral::Image;

/// How many suggestions may fail their validation in one step, for a goal and again for a jump.
const MAX_TRIES: usize = 3;
const MAX_SOLUTIONS: usize = 64;

#[derive(Clone)]
pub(crate) struct Run {
    pub trace: Trace,
    pub fault: Option<Box<Diagnostic>>,
    /// How far the numbers of the trace may be from those of the true run.
    pub error: f64,
}

/// Where a run has got to.
#[derive(Clone)]
struct Position {
    location: LocationId,
    /// Holds the true state.
    set: Polyhedron,
    /// A point of `set`, for the trace.
    shown: Vec<Rational>,
    /// What led here from the last position that was kept.
    steps: Vec<Step>,
    error: f64,
}

/// A flow, and what it must keep to.
struct Trajectory {
    solution: Rc<Solution>,
    limits: Conjunction,
    is_choice: bool,
}

/// Where one branch of a transition is enabled.
struct Exit {
    /// With none, it stands for the many values of a rounding.
    transition: Option<u32>,
    branch: u32,
    planes: Vec<Plane>,
}

/// The conditions of a location, in floating point.
struct Conditions {
    goals: Vec<Vec<Plane>>,
    exits: Vec<Exit>,
}

pub(super) struct Falsifier<'s, 'a> {
    problem: &'s Problem<'a>,
    chooser: Chooser,
    conditions: FxHashMap<LocationId, Rc<Conditions>>,
    solutions: FxHashMap<Vec<Linear>, Rc<Solution>>,
    /// The most steps of the next walks.
    reach: usize,
}

fn satisfies(set: &Polyhedron, constraints: &[Constraint]) -> bool {
    constraints.iter().all(|constraint| set.entails(constraint))
}

fn seem_met(planes: &[Plane], stop: &Stop) -> bool {
    planes.iter().all(|plane| plane.seems_met(stop))
}

impl<'s, 'a> Falsifier<'s, 'a> {
    pub(super) fn new(problem: &'s Problem<'a>) -> Self {
        Self {
            problem,
            chooser: Chooser::new(),
            conditions: FxHashMap::default(),
            solutions: FxHashMap::default(),
            reach: 4,
        }
    }

    /// Takes random walks for about `work`, mostly through the suspect states.
    pub(super) fn seek(&mut self, suspects: &Suspects, work: u64) -> Option<Run> {
        let end = meter::spent().saturating_add(work);
        let initial: Vec<_> =
            self.problem.start.iter().flat_map(|(id, sets)| sets.iter().map(move |set| (*id, set))).collect();
        self.reach += 1 + self.reach / 4;
        while meter::spent() < end {
            let &(location, whole) = initial.choose(&mut self.chooser.0)?;
            let hint = suspects
                .starts
                .choose(&mut self.chooser.0)
                .filter(|hint| hint.0 == location && self.chooser.0.random_ratio(3, 4));
            let set = hint.and_then(|hint| whole.meet(&hint.1.constraints())).unwrap_or_else(|| whole.clone());
            let shown = self.chooser.narrow(set, |_| true).point()?;
            let start =
                Position { location, set: Polyhedron::from_point(&shown), shown, steps: Vec::new(), error: 0.0 };
            if let Some(run) = self.walk(start, suspects) {
                return Some(run);
            }
        }
        None
    }

    fn walk(&mut self, mut here: Position, suspects: &Suspects) -> Option<Run> {
        let mut trace = Trace::new(self.problem.system.state(here.location, &here.shown), Vec::new());
        // Half of the walks keep one way of steering, since an extreme is often reached by pushing all along.
        let (is_steady, mut shares) = (self.chooser.0.random::<bool>(), Vec::new());
        let length = self.reach >> self.chooser.0.random_range(0..3);
        for _ in 0..=length {
            if shares.is_empty() || !is_steady {
                shares = here.shown.iter().map(|_| self.chooser.share()).collect();
            }
            here = self.step(&here, &shares, suspects)?;
            trace.steps.append(&mut here.steps);
            let dynamics = self.problem.dynamics(here.location);
            if let Some(goal) = dynamics.goals.iter().find(|goal| satisfies(&here.set, &goal.region)) {
                return Some(Run { trace, fault: goal.fault.clone(), error: here.error });
            }
        }
        None
    }

    /// A delay into a goal if there is one, and otherwise a delay and a jump, or a delay after which to steer anew.
    fn step(&mut self, here: &Position, shares: &[Rational], suspects: &Suspects) -> Option<Position> {
        let (dynamics, conditions) = (self.problem.dynamics(here.location), self.conditions(here.location));
        let dimension = here.shown.len();
        let hint = |exit: &Exit| suspects.departures.get(&(here.location, exit.transition?, exit.branch));
        let is_guided = self.chooser.0.random_ratio(3, 4);
        let hints: Vec<_> = conditions
            .exits
            .iter()
            .map(|exit| hint(exit).filter(|_| is_guided).map(|set| Plane::all(&set.constraints(), dimension)))
            .collect();
        let exits = conditions.exits.iter().map(|exit| &exit.planes);
        let marks: Vec<&Plane> = conditions.goals.iter().chain(exits).chain(hints.iter().flatten()).flatten().collect();
        let trajectory = self.trajectory(here, &dynamics, shares);
        let stops = self.stops(here, trajectory.as_ref(), &marks);
        let wait = |(stop, until): &(Stop, Option<Until>)| match trajectory.as_ref().zip(until.as_ref()) {
            Some((trajectory, until)) => wait(self.problem, here, trajectory, until),
            None => (stop.time == 0.0).then(|| here.clone()),
        };

        let arrivals =
            stops.iter().filter(|stop| conditions.goals.iter().any(|goal| seem_met(goal, &stop.0))).take(MAX_TRIES);
        let is_goal = |there: &Position| dynamics.goals.iter().any(|goal| satisfies(&there.set, &goal.region));
        if let Some(there) = arrivals.filter_map(wait).find(is_goal) {
            return Some(there);
        }
        let mut options = Vec::new();
        for stop in &stops {
            meter::spend(1 + marks.len() as u64 / 16);
            for (exit, hint) in conditions.exits.iter().zip(&hints).filter(|(exit, _)| seem_met(&exit.planes, &stop.0))
            {
                options.push((hint.as_ref().is_some_and(|hint| seem_met(hint, &stop.0)), stop, Some(exit)));
            }
        }
        if (dynamics.free.len() > 1 || trajectory.as_ref().is_some_and(|trajectory| trajectory.is_choice))
            && (options.is_empty() || self.chooser.0.random_ratio(1, 4))
        {
            let stop = if self.chooser.0.random() { stops.last() } else { stops.choose(&mut self.chooser.0) };
            options.extend(stop.map(|stop| (true, stop, None)));
        }
        options.shuffle(&mut self.chooser.0);
        options.sort_by_key(|(is_suspect, ..)| !is_suspect);
        options.into_iter().take(MAX_TRIES).find_map(|(_, stop, exit)| match exit {
            Some(exit) => jump(self.problem, wait(stop)?, exit, &mut self.chooser),
            None => wait(stop),
        })
    }

    fn conditions(&mut self, id: LocationId) -> Rc<Conditions> {
        let (system, dynamics) = (self.problem.system, self.problem.dynamics(id));
        if self.conditions.get(&id).is_some_and(|known| known.goals.len() < dynamics.goals.len()) {
            self.conditions.remove(&id);
        }
        let conditions = self.conditions.entry(id).or_insert_with(|| {
            let planes = |constraints: &[Constraint]| Plane::all(constraints, system.dimension());
            let mut exits = Vec::new();
            let listed = system.all_exits(id).unwrap_or_else(|| {
                let guards = system.offers(id).readings.iter().map(|reading| &reading.jump.guard);
                exits.extend(guards.map(|guard| Exit { transition: None, branch: 0, planes: planes(guard) }));
                system.exits_from_any(id, &[])
            });
            for (transition, found) in listed.iter() {
                for enabled in system.enabled(found).iter().map(Polyhedron::constraints) {
                    exits.extend((0..found.targets.len() as u32).map(|branch| Exit {
                        transition: Some(transition),
                        branch,
                        planes: planes(&enabled),
                    }));
                }
            }
            Rc::new(Conditions { goals: dynamics.goals.iter().map(|goal| planes(&goal.region)).collect(), exits })
        });
        conditions.clone()
    }

    /// None if no time can pass here.
    fn trajectory(&mut self, here: &Position, dynamics: &Dynamics, shares: &[Rational]) -> Option<Trajectory> {
        dynamics.free.iter().find(|piece| satisfies(&here.set, piece))?;
        let rooms: Vec<_> =
            dynamics.free.iter().zip(&dynamics.rooms).filter(|(_, room)| satisfies(&here.set, room)).collect();
        let (piece, _) = rooms.choose(&mut self.chooser.0)?;
        let steering = self.chooser.steer(&dynamics.flow, &here.shown, shares)?;
        if !self.solutions.contains_key(&steering.rates) {
            if self.solutions.len() == MAX_SOLUTIONS {
                self.solutions.clear();
            }
            self.solutions.insert(steering.rates.clone(), Rc::new(Solution::new(steering.rates.clone())?));
        }
        let limits = [piece.as_slice(), &steering.conditions].concat();
        Some(Trajectory {
            solution: self.solutions.get(&steering.rates)?.clone(),
            limits,
            is_choice: steering.is_choice,
        })
    }

    /// The present instant, each crossing of a mark, and one instant between each two of these.
    fn stops(
        &mut self,
        here: &Position,
        trajectory: Option<&Trajectory>,
        marks: &[&Plane],
    ) -> Vec<(Stop, Option<Until>)> {
        let start: Vec<f64> = enclose(&here.set).into_iter().map(Interval::middle).collect();
        let mut stops = vec![(Stop { time: 0.0, state: start.clone(), zero: None }, None)];
        let Some(Trajectory { solution, limits, .. }) = trajectory else { return stops };
        let density = 8 << self.chooser.0.random_range(0..4_u32).pow(2).div_ceil(2);
        let scan = solution.scan(&start, &Plane::all(limits, here.shown.len()), marks, density);
        let mut between = |from: f64, to: f64| {
            let share =
                *[0.5, 0.5, 0.002, 0.998, self.chooser.0.random_range(0.01..0.99)].choose(&mut self.chooser.0)?;
            let margin = f64::min(share, 1.0 - share) / 2.0;
            let [low, high] =
                [share - margin, share + margin].map(|share| Rational::from_float(from + (to - from) * share));
            let time = round_between(&low?, &high?);
            (to > from * (1.0 + 1e-9))
                .then(|| (solution.estimate(&start, Interval::around(&time).middle()), Some(Until::Elapsed(time))))
        };
        let mut last = 0.0;
        for crossing in scan.crossings {
            stops.extend(between(std::mem::replace(&mut last, crossing.time), crossing.time));
            let until = crossing.zero.clone().map(|form| Until::Zero(form, crossing.time));
            stops.push((crossing, until));
        }
        if !scan.is_blocked {
            stops.extend(between(last, 2.0 * last + 2.0 / solution.norm.clamp(1e-9, 1.0)));
        }
        stops
    }
}

/// The time in which a form that changes at a constant rate falls to zero from `point`.
fn time_to_zero(solution: &Solution, form: &Linear, point: &[Rational]) -> Option<Rational> {
    let rate = solution.derivative(form);
    (rate.is_constant() && !rate.offset().is_zero()).then(|| -form.value_at(point) / rate.offset())
}

fn wait(problem: &Problem, here: &Position, trajectory: &Trajectory, until: &Until) -> Option<Position> {
    let Trajectory { solution, limits, .. } = trajectory;
    let (exact, is_same_for_all) = match until {
        Until::Elapsed(time) => (Some(time.clone()), true),
        Until::Zero(form, _) => {
            (time_to_zero(solution, form, &here.shown), here.set.minimum(form) == here.set.maximum(form))
        }
    };
    let until = exact.clone().filter(|_| is_same_for_all).map_or_else(|| until.clone(), Until::Elapsed);
    let delay = solution.delay(&here.set, limits, &until)?;
    problem.system.invariant(here.location).iter().find(|piece| satisfies(&delay.end, piece))?;
    let time = exact.or_else(|| {
        Some(round_between(&Rational::from_float(delay.time.low)?, &Rational::from_float(delay.time.high)?))
    })?;
    // A straight segment is shown exactly, so that it can be replayed.
    let shown = match solution.rates.iter().all(Linear::is_constant) {
        true => here.shown.iter().zip(&solution.rates).map(|(value, rate)| value + rate.offset() * &time).collect(),
        false => round_point(&delay.end)?,
    };
    let there = Position { set: delay.end, shown, error: here.error.max(delay.time.width()), ..here.clone() };
    Some(there.reached_by(Event::Delay(time), problem))
}

fn jump(problem: &Problem, here: Position, exit: &Exit, chooser: &mut Chooser) -> Option<Position> {
    let system = problem.system;
    let (transition, branch) = match exit.transition {
        Some(number) => (system.transition(here.location, number), exit.branch as usize),
        None => {
            let exits = system.exits_from(here.location, &here.set);
            let open = exits.iter().filter(|(_, found)| satisfies(&here.set, &found.jump.guard));
            let (_, transition) = open.choose(&mut chooser.0)?;
            (transition, chooser.0.random_range(0..transition.targets.len()))
        }
    };
    let (jump, location) = (&transition.jump, transition.targets[branch]);
    let is_open_to_all = |ends: &Polyhedron| {
        meter::spend(20);
        jump.follow(branch, ends, Direction::Backward).is_some_and(|sources| sources.contains(&here.set))
    };
    let image = jump.follow(branch, &here.set, Direction::Forward)?;
    let set = system.within_invariant(location, &image).find(is_open_to_all)?;
    let own_image = jump.follow(branch, &Polyhedron::from_point(&here.shown), Direction::Forward)?;
    let is_choice = !Polyhedron::from_point(&own_image.point()?).contains(&own_image);
    let set = if is_choice { chooser.narrow(set, is_open_to_all) } else { set };
    let shown = round_point(&own_image.meet(&set.constraints())?)?;
    Some(Position { location, set, shown, ..here }.reached_by(transition.event(branch), problem))
}

impl Position {
    fn reached_by(mut self, event: Event, problem: &Problem) -> Self {
        self.error = enclose(&self.set).into_iter().map(Interval::width).fold(self.error, f64::max);
        self.steps.push(Step { event, state: problem.system.state(self.location, &self.shown) });
        self
    }
}
