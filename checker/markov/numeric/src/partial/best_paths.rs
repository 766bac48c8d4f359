//! Takes states in the order of the likeliest path to each, as Dijkstra's algorithm does. No bound rests on it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use surely_engine::meter;

/// What the meter counts for a state's way through the heap.
pub(super) const WORDS_PER_PUSH: usize = 48;

#[derive(Default)]
pub(super) struct BestPaths {
    /// Among equals, the state that was offered first comes first.
    heap: BinaryHeap<(i64, Reverse<u32>, u32)>,
    /// That of the best path so far. It is infinite once the state has been taken.
    weights: Vec<f64>,
    offers: u32,
}

impl BestPaths {
    pub(super) fn from_first(count: usize) -> Self {
        let mut paths = Self::default();
        (0..count).for_each(|state| paths.offer(state, 1.0, 0));
        paths
    }

    /// The state waits as if its path had a weight that is halved so many times.
    #[inline]
    pub(super) fn offer(&mut self, state: usize, weight: f64, halvings: u16) {
        if state >= self.weights.len() {
            self.weights.resize(2 * state + 1, 0.0);
        }
        let weight = weight.max(f64::MIN_POSITIVE);
        if weight > self.weights[state] {
            meter::spend_words(WORDS_PER_PUSH, 0);
            (self.weights[state], self.offers) = (weight, self.offers.wrapping_add(1));
            // The bits of a double are nearly its logarithm. Without the last, the order of the factors does not count.
            let rank = (weight.to_bits() >> 32) as i64 - (i64::from(halvings) << 20);
            self.heap.push((rank, Reverse(self.offers), state as u32));
        }
    }

    pub(super) fn is_taken(&self, state: usize) -> bool {
        self.weights.get(state) == Some(&f64::INFINITY)
    }

    /// The next state, with the weight of its path.
    pub(super) fn take(&mut self) -> Option<(usize, f64)> {
        loop {
            let state = self.heap.pop()?.2 as usize;
            if !self.is_taken(state) {
                return Some((state, std::mem::replace(&mut self.weights[state], f64::INFINITY)));
            }
        }
    }
}
