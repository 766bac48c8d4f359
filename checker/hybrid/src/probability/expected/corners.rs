//! A timed automaton as a finite decision process with the same expected rewards.
//!
//! Rewards grow linearly with time, so a best scheduler needs only the corners of the regions, or points as near to them as
//! it likes (Bouyer, Brinksma and Larsen, "Optimal Infinite Scheduling for Multi-Priced Timed Automata"; Jurdziński,
//! Kwiatkowska, Norman and Trivedi, "Concavely-Priced Probabilistic Timed Automata"). If no test is strict, the corners
//! themselves will do: these are digital clocks (Kwiatkowska, Norman, Parker and Sproston, "Performance Analysis of
//! Probabilistic Timed Automata using Digital Clocks"). A delay goes straight to the next constant unless a transition
//! on the way would keep a clock, so a long wait costs no more states than a short one.

use std::hash::BuildHasher;
use std::rc::Rc;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use surely_budget::meter;
use surely_dbm::NO_LIMIT;
use surely_engine::{Budget, Progress};
use surely_model::{Optimum, Rational};
use surely_system::LocationId;

use super::Rewards;
use super::point::{Grid, Point, advance, creep, is_thin};
use super::process::{ActionId, GOAL, MISSED, Process, START};
use crate::probability::bounds::End;
use crate::probability::timed::{Edge, Guard, Room, Timed};

const STATES_PER_REPORT: usize = 1 << 16;

pub(super) struct Corners<'a> {
    timed: &'a Timed,
    rewards: Rewards<'a>,
    grid: Grid,
    is_digital: bool,
    /// The states after `START`: the clocks of each, with its location in the place of clock 0.
    states: Vec<i64>,
    numbers: HashTable<u32>,
    sites: FxHashMap<LocationId, Rc<Site>>,
    process: Process,
    touches_error: bool,
}

/// What is known of a location in which a run has been.
struct Site {
    constants: Vec<Vec<i64>>,
    /// One step of the grid.
    wait: ActionId,
    /// For each edge, with a bit for each clock whose value matters after it.
    firings: Vec<(ActionId, u32)>,
    lets_time_pass: bool,
}

/// Whether whole steps see all that matters in the room. They would hop over a gap or an urgent state, and could not stop
/// just short of a goal.
fn is_closed(room: &Room, optimum: Optimum) -> bool {
    let is_discrete = |union: &[Guard]| union.iter().all(Vec::is_empty);
    room.tests().all(|test| !test.bound.is_strict())
        && room.whole().pieces.len() <= 1
        && is_discrete(&room.urgent)
        && (optimum == Optimum::Min || is_discrete(&room.whole().goal))
}

impl<'a> Corners<'a> {
    /// A trap need not have a point of the grid.
    pub(super) fn new(timed: &'a Timed, rewards: Rewards<'a>, optimum: Optimum, has_traps: bool) -> Self {
        let is_digital = !(has_traps && optimum == Optimum::Max) && timed.rooms().all(|room| is_closed(room, optimum));
        let (grid, process, (states, numbers, sites)) = (Grid::of(timed), Process::new(), Default::default());
        Self { timed, rewards, grid, is_digital, states, numbers, sites, process, touches_error: false }
    }

    /// Also tells whether a state has an error.
    pub(super) fn explore(mut self, budget: &Budget) -> Result<(Process, bool), End> {
        let width = usize::from(self.timed.time());
        for (location, values) in &self.timed.starts {
            let start = self.number(*location, values[..width].iter().map(|value| self.grid.value(*value)).collect());
            self.process.add_row(Process::SKIP, 1, [start]);
        }
        self.process.end_state();
        for next in 0.. {
            let Some(state) = self.states.get(next * width..(next + 1) * width) else { break };
            let mut point = Point::from_slice(state);
            self.expand(LocationId(std::mem::take(&mut point[0]) as u32), point)?;
            if next % STATES_PER_REPORT == STATES_PER_REPORT - 1 {
                budget.report(Progress { message: format!("{} states", next + 1), ..Progress::default() });
            }
        }
        Ok((self.process, self.touches_error))
    }

    fn is_in(&self, union: &[Guard], point: &[i64]) -> bool {
        union.iter().any(|guard| self.grid.satisfies(point, guard))
    }

    fn number(&mut self, location: LocationId, mut point: Point) -> u32 {
        let room = self.timed.room(location);
        if self.is_in(&room.whole().goal, &point) {
            return GOAL;
        }
        self.grid.normalize(room, &mut point);
        point[0] = location.0.into();
        let (states, width) = (&mut self.states, point.len());
        let (hash, count) = (FxBuildHasher.hash_one(&point[..]), (states.len() / width) as u32);
        let state = |number: &u32| &states[*number as usize * width..][..width];
        let entry = self.numbers.entry(hash, |it| state(it) == &point[..], |it| FxBuildHasher.hash_one(state(it)));
        let number = *entry.or_insert(count).get();
        if number == count {
            states.extend(point);
        }
        START + 1 + number
    }

    fn site(&mut self, location: LocationId) -> Result<Rc<Site>, End> {
        if let Some(known) = self.sites.get(&location) {
            return Ok(known.clone());
        }
        let (timed, room) = (self.timed, self.timed.room(location));
        let step = Rational::new(self.grid.step.into(), timed.scale.into());
        let wait = self.process.action(None, self.rewards.per_time(location)? * step, true);
        let mut firings = Vec::new();
        for (number, Edge { effect, targets }) in (0..).zip(&room.edges) {
            let reward =
                if targets.is_empty() { Rational::default() } else { self.rewards.per_firing(location, number)? };
            let mut kept = 0;
            for (target, origins) in targets.iter().zip(&effect.origins) {
                let live = origins.iter().zip(&timed.room(*target).limits).filter(|(_, it)| **it != [NO_LIMIT; 2]);
                kept = live.fold(kept, |kept, (origin, _)| kept | 1 << origin.clock);
            }
            firings.push((self.process.action(Some(effect.weights.clone()), reward, false), kept));
        }
        let site =
            Site { constants: self.grid.constants(room), wait, firings, lets_time_pass: room.whole().lets_time_pass() };
        Ok(self.sites.entry(location).or_insert(Rc::new(site)).clone())
    }

    fn expand(&mut self, location: LocationId, point: Point) -> Result<(), End> {
        meter::spend(1);
        let (timed, room, site) = (self.timed, self.timed.room(location), self.site(location)?);
        self.touches_error |= self.is_in(&room.whole().faults, &point);
        if self.is_in(&room.ends, &point) {
            self.process.add_row(Process::SKIP, 1, [MISSED]);
        }
        let mut kept = 0;
        for (Edge { effect, targets }, (action, own)) in room.edges.iter().zip(&site.firings) {
            if targets.is_empty() || !self.grid.satisfies(&point, &effect.guard) {
                continue;
            }
            kept |= own;
            let mut outcomes = SmallVec::<[u32; 4]>::new();
            for (target, origins) in targets.iter().zip(&effect.origins) {
                let next = self.grid.reset(&point, origins);
                if self.is_in(&timed.room(*target).whole().pieces, &next) {
                    outcomes.push(self.number(*target, next));
                }
            }
            if outcomes.len() == targets.len() {
                self.process.add_row(*action, 1, outcomes);
            }
        }
        if site.lets_time_pass && !self.is_in(&room.urgent, &point) {
            self.delay(location, &site, point, kept);
        }
        self.process.end_state();
        Ok(())
    }

    /// `kept` has the clocks whose values matter after some transition whose guard holds.
    fn delay(&mut self, location: LocationId, site: &Site, mut point: Point, kept: u32) {
        let room = self.timed.room(location);
        let active = self.grid.active(room, &point);
        let may_skip = active.iter().all(|clock| kept & 1 << clock == 0);
        let steps = if may_skip { self.grid.free_steps(&site.constants, &active, &point) } else { 1 };
        let is_instant = !self.is_digital && creep(&mut point, &active);
        advance(&mut point, &active, if is_instant { 0 } else { steps });
        let is_barred = self.is_in(&room.urgent, &point) && !is_thin(&point, &active);
        if !is_barred && self.is_in(&room.whole().pieces, &point) {
            let (next, (action, times)) =
                (self.number(location, point), if is_instant { (Process::SKIP, 1) } else { (site.wait, steps) });
            self.process.add_row(action, times, [next]);
        }
    }
}
