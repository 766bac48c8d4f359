//! A part of the state space that grows wherever its owner says, and not breadth first.

use std::sync::Arc;

use surely_engine::meter;
use surely_markov::{Chain, Fault};

use super::batch::{Batch, CompiledNeeds, Rows, Worker};
use super::store::Store;
use super::{MemoryLimit, Needs, SOLVER_BYTES_PER_STATE, Space, WORDS_PER_STATE};
use crate::error::Result;
use crate::kind::Kind;

/// The place of a state that has been found, and not yet visited.
const OPEN: u32 = u32::MAX;

pub(crate) struct Part {
    kind: Kind,
    needs: Needs,
    compiled: Arc<CompiledNeeds>,
    /// It numbers the states as they are found, and the targets of the rows are those numbers.
    store: Store,
    initial_count: usize,
    /// In the order of the visits.
    rows: Rows,
    /// For each state, the position of its visit.
    places: Vec<u32>,
}

/// A part as a space of its own. The states that were visited come first, and the open ones after them have loops.
pub(crate) struct Snapshot {
    pub space: Space,
    pub visited: usize,
    /// For each state of the space, its number in the part.
    pub numbers: Vec<u32>,
}

/// What it takes to visit states.
pub(crate) struct Visitor<'a> {
    worker: Worker<'a>,
    batch: Option<Box<Batch>>,
}

impl Part {
    /// It has the initial states, all open. Visit them first, and in their order.
    pub(crate) fn new(chain: &Chain, kind: Kind, needs: Needs, memory: MemoryLimit) -> Result<Self> {
        let mut start = Space::new(chain, kind, needs);
        start.start(chain, memory)?;
        let Space { needs, compiled, store, rows, initial_count, .. } = start;
        Ok(Self { kind, needs, compiled, store, initial_count, rows, places: vec![OPEN; initial_count] })
    }

    pub(crate) fn initial_count(&self) -> usize {
        self.initial_count
    }

    pub(crate) fn visited(&self) -> usize {
        self.rows.expanded.len()
    }

    pub(crate) fn is_open(&self, state: u32) -> bool {
        self.places[state as usize] == OPEN
    }

    #[inline]
    pub(crate) fn state(&self, state: usize) -> &[u64] {
        self.store.get(state)
    }

    /// How many states have been found.
    pub(crate) fn len(&self) -> usize {
        self.places.len()
    }

    /// The rows so far, and which of their states this one is. None if it is open.
    #[inline]
    pub(crate) fn rows_of(&self, state: usize) -> Option<(&Rows, usize)> {
        Some(self.places[state]).filter(|&place| place != OPEN).map(|place| (&self.rows, place as usize))
    }

    /// With a snapshot, and what solving that needs.
    pub(crate) fn bytes(&self) -> usize {
        2 * self.store.bytes() + 4 * self.rows.matrix.bytes() + 2 * SOLVER_BYTES_PER_STATE * self.store.len()
    }

    /// Calls `work` with a visitor for this part.
    pub(crate) fn visiting<T>(&mut self, chain: &Chain, work: impl FnOnce(&mut Self, &mut Visitor) -> T) -> T {
        let compiled = Arc::clone(&self.compiled);
        work(self, &mut Visitor { worker: Worker::new(chain, &compiled), batch: None })
    }

    /// Gives an open state its rows.
    pub(crate) fn visit(&mut self, visitor: &mut Visitor, state: u32) -> Result<(), Fault> {
        let mut batch = visitor.batch.take().unwrap_or_else(|| self.compiled.batch());
        batch.states.clear();
        batch.states.extend_from_slice(self.store.get(state as usize));
        let batch = visitor.batch.insert(visitor.worker.expand(batch));
        batch.fault.take().map_or(Ok(()), Err)?;
        meter::spend_words(4 * WORDS_PER_STATE * (4 + batch.found.len()), 0);
        self.places[state as usize] = self.visited() as u32;
        self.rows.append(&batch.rows);
        self.store.number_all(&batch.found, &mut self.rows.matrix.targets);
        self.places.resize(self.store.len(), OPEN);
        Ok(())
    }

    /// Gives an open state one step that earns nothing, to a state with the same future. No bound on the path may count it.
    pub(crate) fn link(&mut self, state: u32, same: &[u64]) {
        self.places[state as usize] = self.visited() as u32;
        let Rows { matrix, exit_rates, rewards, expanded, .. } = &mut self.rows;
        self.store.number_all(same, &mut matrix.targets);
        matrix.weights.push(1.0);
        matrix.end_row();
        matrix.end_state();
        exit_rates.extend(self.kind.has_rates().then_some(1.0));
        rewards.iter_mut().for_each(|rewards| rewards.push(0.0));
        expanded.push(true);
        self.places.resize(self.store.len(), OPEN);
    }

    pub(crate) fn snapshot(&self, chain: &Chain) -> Snapshot {
        meter::spend_words(4 * (self.rows.matrix.targets.len() + WORDS_PER_STATE * self.places.len()), 0);
        let (visited, mut places) = (self.visited(), self.places.clone());
        places.iter_mut().filter(|place| **place == OPEN).zip(visited as u32..).for_each(|(place, own)| *place = own);
        let mut numbers = vec![0; places.len()];
        places.iter().zip(0..).for_each(|(&place, number)| numbers[place as usize] = number);

        let mut store = Store::new(chain.layout().words());
        numbers.iter().for_each(|&number| store.states.extend_from_slice(self.store.get(number as usize)));
        let (mut rows, mut worker) = (self.compiled.rows(), Worker::new(chain, &self.compiled));
        rows.append(&self.rows);
        rows.matrix.targets.extend(self.rows.matrix.targets.iter().map(|&target| places[target as usize]));
        // No check needs a state at this depth, so it gets a loop.
        let mut batch = Box::new(Batch { depth: usize::MAX, ..*self.compiled.batch() });
        for open in visited..numbers.len() {
            batch.states.clear();
            batch.states.extend_from_slice(store.get(open));
            batch = worker.expand(batch);
            rows.append(&batch.rows);
            rows.matrix.targets.push(open as u32);
        }
        let space = Space {
            picks: Default::default(),
            kind: self.kind,
            needs: self.needs.clone(),
            compiled: Arc::clone(&self.compiled),
            store,
            rows,
            initial_count: self.initial_count,
            levels: Vec::new(),
            complete: false,
            has_runs: true,
        };
        Snapshot { space, visited, numbers }
    }
}

impl Snapshot {
    /// Readies the space for the solvers.
    pub(crate) fn finish(&mut self, chain: &Chain) -> Result<()> {
        self.space.finish(chain)
    }
}
