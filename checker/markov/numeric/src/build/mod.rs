//! The reachable states and their transitions, found breadth first.
//!
//! A state is expanded only if some check may look past it, which `needs` says. Any other is made absorbing: the checks
//! are settled there, or it lies beyond their bounds on the steps, so its successors change no value. A space grows by
//! whole batches, so one that was stopped can be resumed.

mod batch;
mod blocks;
mod frontier;
mod induced;
mod needs;
mod pool;
mod rounding;
mod store;
mod traces;

use std::ops::ControlFlow;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use surely_engine::{Budget, Progress, Refusal, Stop, meter};
use surely_markov::Chain;
use surely_model::RewardSource;
use surely_numbers::{LEAST_PROBABILITY, ROUNDING};

use self::batch::CompiledNeeds;
pub(crate) use self::batch::Rows;
pub(crate) use self::frontier::{Part, Snapshot, Visitor};
pub(crate) use self::needs::{Needs, Until, is_plain, operators, reads_only_initial};
use self::pool::WorkerPool;
use self::rounding::Roundings;
use self::store::Store;
pub(crate) use self::traces::trace_through;
use crate::error::{Error, Result, TooLarge, in_state};
use crate::kind::Kind;

/// A batch has about this many entries: enough to repay handing it to another thread.
const BATCH_ENTRIES: usize = 1 << 11;
/// Smaller spaces are built by one thread.
const ENTRIES_BEFORE_HELPERS: usize = 1 << 15;
/// States and entries have 32-bit numbers.
const MAX_ENTRIES: usize = 1 << 31;
/// The least rate of a transition, and the inverse of the greatest of a state. A product that underflowed is below it.
const LEAST_RATE: f64 = 1e-307;
/// What solving needs besides the matrix and a copy of its largest component.
const SOLVER_BYTES_PER_STATE: usize = 64;
/// A variable with a smaller range is not taken for a counter with no end.
const COUNTER_RANGE: u64 = 100_000;
/// With fewer, it is too early to ask whether one runs away.
pub(crate) const STATES_TO_TELL_A_COUNTER: usize = 1 << 13;
/// What the meter counts for numbering a state, or for reading a formula in it.
pub(crate) const WORDS_PER_STATE: usize = 16;

/// When to give up on a space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct MemoryLimit {
    pub bytes: usize,
    /// Also as soon as its growth shows that it will not fit.
    pub extrapolates: bool,
}

pub(crate) struct Space {
    pub kind: Kind,
    pub needs: Needs,
    compiled: Arc<CompiledNeeds>,
    store: Store,
    pub rows: Rows,
    /// The first states are the initial ones.
    pub initial_count: usize,
    /// For each number of steps, how many states have been found that are at most so far from the start.
    levels: Vec<usize>,
    pub complete: bool,
    /// Its paths can be made into runs of the model.
    has_runs: bool,
    /// Empty, unless a scheduler has induced this space.
    picks: induced::Picks,
}

impl Space {
    pub(crate) fn new(chain: &Chain, kind: Kind, needs: Needs) -> Self {
        let (compiled, store) = (Arc::new(CompiledNeeds::new(chain, kind, &needs)), Store::new(chain.layout().words()));
        Self {
            kind,
            needs,
            rows: compiled.rows(),
            compiled,
            store,
            initial_count: 0,
            levels: Vec::new(),
            complete: false,
            has_runs: true,
            picks: Default::default(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.store.len()
    }

    #[inline]
    pub(crate) fn state(&self, number: usize) -> &[u64] {
        self.store.get(number)
    }

    /// Whether it is a state of a Markov automaton that takes no time.
    #[inline]
    pub(crate) fn is_immediate(&self, state: usize) -> bool {
        self.rows.exit_rates.get(state) == Some(&f64::INFINITY)
    }

    /// The position among the model's choices of a row of a state. With none, the row holds them all.
    pub(crate) fn choice_of(&self, state: usize, row: usize) -> Option<usize> {
        let is_chosen = self.kind.has_choices() && (!self.kind.has_rates() || self.is_immediate(state));
        is_chosen.then(|| row - self.rows.matrix.rows(state).start)
    }

    pub(crate) fn rewards(&self, source: RewardSource) -> &[f64] {
        self.needs.rewards.iter().position(|known| *known == source).map_or(&[], |at| &self.rows.rewards[at])
    }

    /// With what solving it needs at least.
    pub(crate) fn bytes(&self) -> usize {
        let per_row = 8 * self.rows.rewards.len() * self.rows.matrix.row_count() + 8 * self.rows.exit_rates.len();
        self.store.bytes()
            + 8 * self.levels.len()
            + 2 * self.rows.matrix.bytes()
            + per_row
            + SOLVER_BYTES_PER_STATE * self.len()
    }

    fn check_memory(&self, memory: MemoryLimit) -> Result<()> {
        let (bytes, waiting) = (self.bytes(), self.len() - self.rows.expanded.len());
        // While most states are still waiting, the space at least doubles with each level, and seldom stops at once.
        let explodes =
            memory.extrapolates && self.levels.len() > 3 && bytes > memory.bytes / 8 && 3 * waiting > 2 * self.len();
        if bytes > memory.bytes || explodes || self.rows.matrix.targets.len() > MAX_ENTRIES {
            Err(Error::TooLarge)
        } else {
            Ok(())
        }
    }

    fn start(&mut self, chain: &Chain, memory: MemoryLimit) -> Result<()> {
        let (mut numbers, mut found, mut fits) = (Vec::new(), Vec::new(), Ok(()));
        let visit = |state: &[u64]| {
            numbers.clear();
            state.clone_into(&mut found);
            self.needs.quotient.represent(&mut found);
            self.store.number_all(&found, &mut numbers);
            fits = self.check_memory(memory);
            if fits.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        chain.initial_states(visit)?;
        fits?;
        (self.initial_count, self.levels) = (self.len(), vec![self.len()]);
        Ok(())
    }

    /// Goes on until the space is complete or has `enough` states. It must run under the `budget`, and can be resumed
    /// after an error or a stop.
    pub(crate) fn grow(
        &mut self,
        chain: &Chain,
        enough: usize,
        memory: MemoryLimit,
        threads: usize,
        budget: &Budget,
    ) -> Result<()> {
        if self.initial_count == 0 {
            self.start(chain, memory)?;
        }
        let (compiled, mut next_look, mut counted) = (Arc::clone(&self.compiled), 0, self.rows.matrix.targets.len());
        while self.rows.expanded.len() < self.len() && self.len() < enough {
            std::thread::scope(|scope| {
                let mut pool = WorkerPool::new(chain, &compiled);
                self.expand(&mut pool, enough, |space, pool| {
                    let entries = space.rows.matrix.targets.len();
                    if entries >= next_look {
                        next_look = entries + (1 << 14);
                        pool.add_helpers(scope, if entries < ENTRIES_BEFORE_HELPERS { 1 } else { threads });
                        let message = format!("{} states, depth {}", space.len(), space.levels.len() - 1);
                        budget.report(Progress { message, ..Progress::default() });
                        space.check_memory(memory)?;
                    }
                    // Between batches the space is whole, so a stop may leave here.
                    meter::spend_words(WORDS_PER_STATE * (1 + entries - std::mem::replace(&mut counted, entries)), 0);
                    Ok(())
                })
            })?;
        }
        if self.complete || self.rows.expanded.len() < self.len() { Ok(()) } else { self.finish(chain) }
    }

    /// Also ends after a batch that was cut short, since those behind it no longer fit on.
    fn expand<'a>(
        &mut self,
        pool: &mut WorkerPool<'a>,
        enough: usize,
        mut look: impl FnMut(&Self, &mut WorkerPool<'a>) -> Result<()>,
    ) -> Result<()> {
        let (words, mut given) = (self.state(0).len(), self.rows.expanded.len());
        let (mut depth, mut size, mut spare) = (self.levels.partition_point(|&end| end <= given), 1, Vec::new());
        while self.len() < enough {
            look(self, pool)?;
            while given < self.len() && pool.wants_work() {
                depth += usize::from(given == self.levels[depth]);
                let (mut batch, end) =
                    (spare.pop().unwrap_or_else(|| self.compiled.batch()), self.levels[depth].min(given + size));
                batch.states.clear();
                batch.states.extend_from_slice(&self.store.states[given * words..end * words]);
                (batch.depth, given) = (depth, end);
                pool.give(batch, self.len() - given > size / 4);
            }
            let Some(mut batch) = pool.take() else { break };
            self.rows.append(&batch.rows);
            self.store.number_all(&batch.found, &mut self.rows.matrix.targets);
            self.levels.resize(batch.depth + 2, 0);
            self.levels[batch.depth + 1] = self.len();
            if let Some(fault) = batch.fault.take() {
                return Err(in_state(self.rows.expanded.len())(fault));
            }
            if batch.rows.expanded.len() * words < batch.states.len() {
                break;
            }
            size = (BATCH_ENTRIES * batch.states.len() / batch.found.len()).clamp(1, 2 * size);
            spare.push(batch);
        }
        Ok(())
    }

    fn finish(&mut self, chain: &Chain) -> Result<()> {
        let matrix = &mut self.rows.matrix;
        if !matrix.weights.iter().fold(true, |fine, &weight| fine & (weight >= LEAST_PROBABILITY)) {
            return Err(Error::Refused(format!(
                "a transition has a probability below {LEAST_PROBABILITY:e}, the limit of the numerical engine"
            )));
        }
        let is_in_range = |(state, &total): (usize, &f64)| {
            // Rates whose sum has overflowed left no probabilities, so an infinite one is that of an immediate state.
            (total <= LEAST_RATE.recip() || total == f64::INFINITY)
                && (total * LEAST_PROBABILITY >= LEAST_RATE
                    || matrix.entries(matrix.rows(state).start).all(|(_, share)| share * total >= LEAST_RATE))
        };
        if !self.rows.exit_rates.iter().enumerate().all(is_in_range) {
            return Err(Error::Refused(format!(
                "a rate is past the limits of {LEAST_RATE:e} and {:.0e}; use another unit of time",
                LEAST_RATE.recip()
            )));
        }
        if !self.rows.rewards.iter().flatten().all(|reward| reward.is_finite()) {
            return Err(Error::Refused(
                "what one visit to a state earns is past the range of doubles; use another unit".into(),
            ));
        }
        let (witnesses, measurements) = Default::default();
        let mut roundings = Roundings { chain, states: &self.store.states, witnesses, measurements };
        // A weight, and a sum of them, are divided by a sum of them.
        let quotient = 2.0 * roundings.of_weights() + (2 * matrix.longest_row + 4) as f64 * ROUNDING;
        matrix.error = quotient + roundings.of_rewards(quotient);
        if matrix.error > 1e-4 {
            return Err(Error::Refused(
                "a probability, rate or reward loses nearly all its digits to a subtraction".into(),
            ));
        }
        // Products of two errors are far below a thousandth of one.
        matrix.error *= 1.001;
        self.store.seal();
        self.complete = true;
        Ok(())
    }

    /// The reason why there is no answer.
    pub(crate) fn stopped_by(&self, stop: Stop) -> Refusal {
        let stage = if self.complete { "while solving" } else { "after finding" };
        Refusal::stopped(stop, format!("{stage} {} states; allow more, or make the model smaller", self.len()))
    }

    /// Whether some variable keeps taking new values as the space grows, and is far from filling a wide range.
    pub(crate) fn has_runaway_counter(&self, chain: &Chain) -> bool {
        let extent = |id, end: usize| {
            let values = (0..end).step_by(1 + end / 4096).map(|state| chain.layout().get(self.state(state), id));
            values.clone().max().zip(values.min()).map_or(0, |(high, low)| high.abs_diff(low))
        };
        chain.network().variable_ids().any(|id| {
            let range = chain.network().discrete_range(id).map_or(0, |(low, high)| high.abs_diff(low));
            range >= COUNTER_RANGE && (extent(id, self.len() / 4) + 1..range / 2).contains(&extent(id, self.len()))
        })
    }

    /// Whether some variable is as far from its start, in this state, as only a counter with no useful limit gets.
    pub(crate) fn has_counted_far(&self, chain: &Chain, state: usize) -> bool {
        let value = |state, id| chain.layout().get(self.state(state), id);
        chain.network().variable_ids().any(|id| value(state, id).abs_diff(value(0, id)) > COUNTER_RANGE / 10 * 9)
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
        TooLarge { states: self.len(), variables, has_runaway_counter: self.has_runaway_counter(chain), bounds: None }
    }
}
