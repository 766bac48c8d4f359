//! A space with one state for each block of a bisimulation.

use surely_engine::meter;
use surely_markov::Chain;
use surely_symbolic::Quotient;

use super::batch::Worker;
use super::{MemoryLimit, Space, WORDS_PER_STATE};

/// Finding the block of a state costs so many times as much as numbering it.
const COST_OF_A_BLOCK: usize = 16;

impl Space {
    /// Completes a new space. None if it does not fit, or has trouble of any other kind.
    pub(crate) fn of_blocks(mut self, chain: &Chain, quotient: &Quotient, memory: MemoryLimit) -> Option<Self> {
        quotient.initial_states().for_each(|state| self.store.number_all(state, &mut Vec::new()));
        (self.initial_count, self.levels, self.has_runs) = (self.len(), vec![self.len()], false);
        let (compiled, words) = (self.compiled.clone(), chain.layout().words());
        let (mut worker, mut batch) = (Worker::new(chain, &compiled), compiled.batch());
        while self.rows.expanded.len() < self.len() {
            self.state(self.rows.expanded.len()).clone_into(&mut batch.states);
            batch = Some(worker.expand(batch)).filter(|batch| batch.fault.is_none())?;
            for successor in batch.found.chunks_exact_mut(words) {
                successor.copy_from_slice(quotient.representative(successor)?);
                meter::spend_words(COST_OF_A_BLOCK * WORDS_PER_STATE, 0);
            }
            self.rows.append(&batch.rows);
            self.store.number_all(&batch.found, &mut self.rows.matrix.targets);
            self.check_memory(memory).ok()?;
        }
        self.finish(chain).ok()?;
        Some(self)
    }
}
