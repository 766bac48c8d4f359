//! Bits of a packed state.

use surely_markov::Chain;
use surely_model::VarId;

/// Adjacent bits of one word.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Field {
    pub word: usize,
    pub shift: u32,
    pub bits: u32,
}

impl Field {
    /// Of a variable that has several values.
    pub(super) fn of(chain: &Chain, id: VarId) -> Self {
        let (low, high) = chain.network().discrete_range(id).unwrap_or_default();
        let mut state = vec![0; chain.layout().words()];
        chain.layout().set(&mut state, id, low + 1);
        let word = state.iter().position(|&word| word != 0).unwrap_or_default();
        Self { word, shift: state[word].trailing_zeros(), bits: u64::BITS - high.abs_diff(low).leading_zeros() }
    }

    /// What the field of a variable holds for this value.
    pub(super) fn code(chain: &Chain, id: VarId, value: i64) -> u64 {
        chain.network().discrete_range(id).map_or(0, |(low, _)| value.abs_diff(low))
    }

    /// Its greatest code.
    #[inline]
    pub(super) fn ones(self) -> u64 {
        u64::MAX >> (u64::BITS - self.bits)
    }

    #[inline]
    pub(super) fn get(self, state: &[u64]) -> u64 {
        state[self.word] >> self.shift & self.ones()
    }

    #[inline]
    pub(super) fn set(self, state: &mut [u64], code: u64) {
        state[self.word] = state[self.word] & !(self.ones() << self.shift) | code << self.shift;
    }
}
