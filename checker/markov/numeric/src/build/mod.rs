//! The reachable states and their transitions, found breadth first.

mod batch;
mod needs;
mod rounding;
mod store;

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;
use surely_engine::{Budget, Progress, Trace};
use surely_markov::{Chain, NoStart, Successors};
use surely_model::RewardSource;

pub(crate) use self::batch::Rows;
use self::batch::{Recipe, Worker};
pub(crate) use self::needs::{Needs, Until, operators, reads_only_initial};
use self::rounding::Roundings;
use self::store::Store;
use crate::bounds::{LEAST_PROBABILITY, ROUNDING};
use crate::graph::{Route, shortest_route};
use crate::halt::{Halt, TooLarge, Work, in_state};

/// Successors are looked up this many at a time: enough to overlap cache misses, and few enough to stay in the cache.
const BATCH_WORDS: usize = 1 << 10;
/// States and entries have 32-bit numbers.
const MAX_ENTRIES: usize = 1 << 31;
/// What solving needs besides the matrix and a copy of its largest component.
const SOLVER_BYTES_PER_STATE: usize = 64;

/// When to give up on a space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Room {
    pub bytes: usize,
    /// Also as soon as its growth shows that it will not fit.
    pub impatient: bool,
}

pub(crate) struct Space {
    pub needs: Needs,
    recipe: Recipe,
    store: Store,
    pub rows: Rows,
    /// The first states are the initial ones.
    pub initial_count: usize,
    depth: u64,
    /// The number of states at most `depth` steps from the start.
    level_end: usize,
    pub complete: bool,
}

impl Space {
    pub(crate) fn new(chain: &Chain, needs: Needs) -> Self {
        let (recipe, store) = (Recipe::new(chain, &needs), Store::new(chain.layout().words()));
        Self { needs, rows: recipe.rows(), recipe, store, initial_count: 0, depth: 0, level_end: 0, complete: false }
    }

    pub(crate) fn len(&self) -> usize {
        self.store.len()
    }

    #[inline]
    pub(crate) fn state(&self, number: usize) -> &[u64] {
        self.store.get(number)
    }

    pub(crate) fn rewards(&self, source: RewardSource) -> &[f64] {
        self.needs.rewards.iter().position(|known| *known == source).map_or(&[], |at| &self.rows.rewards[at])
    }

    fn bytes(&self) -> usize {
        let per_row = 8 * self.rows.rewards.len() * self.rows.matrix.row_count() + 8 * self.rows.exit_rates.len();
        self.store.bytes() + 2 * self.rows.matrix.bytes() + per_row + SOLVER_BYTES_PER_STATE * self.len()
    }

    fn check_room(&self, room: Room) -> Work<()> {
        let (bytes, waiting) = (self.bytes(), self.len() - self.rows.expanded.len());
        // While most states are still waiting, the space at least doubles with each level, and seldom stops at once.
        let explodes = room.impatient && self.depth > 1 && bytes > room.bytes / 8 && 3 * waiting > 2 * self.len();
        if bytes > room.bytes || explodes || self.rows.matrix.targets.len() > MAX_ENTRIES {
            Err(Halt::TooLarge)
        } else {
            Ok(())
        }
    }

    fn start(&mut self, chain: &Chain, room: Room, budget: &Budget) -> Work<()> {
        let (mut numbers, mut fits) = (Vec::new(), Ok(()));
        let listed = chain.initial_states(budget, |state| {
            numbers.clear();
            self.store.number_all(state, &mut numbers);
            fits = self.check_room(room);
            if fits.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        listed.map_err(|reason| match reason {
            NoStart::Fault(fault) => Halt::from(fault),
            NoStart::Stopped(stop) => stop.into(),
        })?;
        fits?;
        (self.initial_count, self.level_end) = (self.len(), self.len());
        Ok(())
    }

    /// Goes on until the space is complete or has `enough` states. It can be resumed after any halt.
    pub(crate) fn grow(&mut self, chain: &Chain, enough: usize, room: Room, budget: &Budget) -> Work<()> {
        if self.initial_count == 0 {
            self.start(chain, room, budget)?;
        }
        let mut worker = Worker { recipe: &self.recipe, expander: chain.expander(), successors: Successors::default() };
        let (mut found, mut next_look) = (Vec::new(), 0);
        while self.rows.expanded.len() < self.len() {
            if self.rows.matrix.targets.len() >= next_look {
                next_look = self.rows.matrix.targets.len() + (1 << 14);
                budget.poll()?;
                self.check_room(room)?;
                let message = format!("{} states, depth {}", self.len(), self.depth);
                budget.report(Progress { message, ..Progress::default() });
            }
            if self.len() >= enough {
                return Ok(());
            }
            if self.rows.expanded.len() == self.level_end {
                (self.depth, self.level_end) = (self.depth + 1, self.len());
            }
            let mut expanded = Ok(());
            for number in self.rows.expanded.len()..self.level_end {
                expanded = worker
                    .expand(self.store.get(number), self.depth, &mut self.rows, &mut found)
                    .map_err(in_state(number));
                if expanded.is_err() || found.len() >= BATCH_WORDS {
                    break;
                }
            }
            self.store.number_all(&found, &mut self.rows.matrix.targets);
            found.clear();
            if expanded.is_err() {
                let rows = self.rows.matrix.row_count();
                self.rows.rewards.iter_mut().for_each(|earned| earned.truncate(rows));
            }
            expanded?;
        }
        if self.complete { Ok(()) } else { self.finish(chain, budget) }
    }

    fn finish(&mut self, chain: &Chain, budget: &Budget) -> Work<()> {
        let matrix = &mut self.rows.matrix;
        if !matrix.weights.iter().fold(true, |fine, &weight| fine & (weight >= LEAST_PROBABILITY)) {
            return Err(Halt::Refused(format!(
                "a transition has a probability below {LEAST_PROBABILITY:e}, the limit of the numerical engine"
            )));
        }
        let mut roundings = Roundings { chain, states: &self.store.states, budget, witnesses: Default::default() };
        // A weight, and a sum of them, are divided by a sum of them.
        let quotient = 2.0 * roundings.of_weights()? + (2 * matrix.longest_row + 4) as f64 * ROUNDING;
        matrix.error = quotient + roundings.of_rewards()?;
        if matrix.error > 1e-4 {
            return Err(Halt::Refused(
                "a probability, rate or reward loses nearly all its digits to a subtraction".into(),
            ));
        }
        // Products of two errors are far below a thousandth of one.
        matrix.error *= 1.001;
        self.store.seal();
        self.complete = true;
        Ok(())
    }

    /// Names the variables that take the most values in a sample of the states.
    pub(crate) fn too_large(&self, chain: &Chain) -> TooLarge {
        let sample = (0..self.len()).step_by(1 + self.len() / 50_000);
        let network = chain.network();
        let values = |id| {
            let seen: FxHashSet<i64> = sample.clone().map(|state| chain.layout().get(self.state(state), id)).collect();
            // A counter has more values than the sample has states.
            let span =
                seen.iter().max().zip(seen.iter().min()).map_or(0, |(high, low)| high.abs_diff(*low) as usize + 1);
            if 2 * seen.len() > sample.len() { span.min(self.len()) } else { seen.len() }
        };
        let mut variables: Vec<_> =
            network.variable_ids().map(|id| (network.variable(id).name.clone(), values(id))).collect();
        variables.retain(|(_, values)| *values > 1);
        variables.sort_by_key(|(_, values)| std::cmp::Reverse(*values));
        variables.truncate(5);
        TooLarge { states: self.len(), variables }
    }

    pub(crate) fn trace_to(&self, chain: &Chain, goal: usize) -> Option<Trace> {
        let route =
            shortest_route(&self.rows.matrix, self.len(), 0..self.initial_count, |_, _| true, |state| state == goal)?;
        self.trace(chain, &route)
    }

    pub(crate) fn trace(&self, chain: &Chain, route: &Route) -> Option<Trace> {
        let (matrix, mut from) = (&self.rows.matrix, route.start);
        let steps = route.steps.iter().map(|&(row, to)| {
            let choice = matrix.has_choices().then(|| row - matrix.rows(from).start);
            chain.step(self.state(std::mem::replace(&mut from, to)), self.state(to), choice)
        });
        Some(Trace { initial: chain.unpack(self.state(route.start)), steps: steps.collect::<Option<_>>()? })
    }
}
