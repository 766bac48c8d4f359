//! Numbers packed states in the order in which they are first seen.

pub(super) struct Store {
    words: usize,
    pub states: Vec<u64>,
    /// Open addressing. A slot has the upper half of a state's hash above its number, counted from 1. A state's home is
    /// given by the top bits of its hash, so growing the table never looks at a state.
    slots: Vec<u64>,
    hashes: Vec<u64>,
}

/// States are looked up this many at a time: enough to overlap cache misses, and few enough to stay in the cache.
const CHUNK: usize = 512;
const NUMBER: u64 = u32::MAX as u64;

#[inline]
fn hash(state: &[u64]) -> u64 {
    let mix = |hash: u64, word: &u64| {
        let wide = u128::from(hash ^ word) * 0x9E37_79B9_7F4A_7C15;
        wide as u64 ^ (wide >> 64) as u64
    };
    state.iter().fold(0x2545_F491_4F6C_DD1D, mix).wrapping_mul(0xD6E8_FEB8_6659_FD93) & !NUMBER
}

impl Store {
    pub(super) fn new(words: usize) -> Self {
        Self { words, states: Vec::new(), slots: vec![0; 256], hashes: Vec::new() }
    }

    pub(super) fn len(&self) -> usize {
        self.states.len() / self.words
    }

    #[inline]
    pub(super) fn get(&self, number: usize) -> &[u64] {
        &self.states[number * self.words..][..self.words]
    }

    pub(super) fn bytes(&self) -> usize {
        8 * (self.states.len() + self.slots.len())
    }

    /// Frees the table. No state can be added afterwards.
    pub(super) fn seal(&mut self) {
        self.slots = Vec::new();
    }

    /// Appends the number of each of the `states` to `numbers`.
    pub(super) fn number_all(&mut self, states: &[u64], numbers: &mut Vec<u32>) {
        states.chunks(CHUNK * self.words).for_each(|states| self.number_chunk(states, numbers));
    }

    fn number_chunk(&mut self, states: &[u64], numbers: &mut Vec<u32>) {
        while 4 * (self.len() + states.len() / self.words) > 3 * self.slots.len() {
            self.grow();
        }
        // A constant width lets the compiler unroll the hash, the comparison and the copy.
        match self.words {
            1 => self.number_with_width(1, states, numbers),
            2 => self.number_with_width(2, states, numbers),
            3 => self.number_with_width(3, states, numbers),
            words => self.number_with_width(words, states, numbers),
        }
    }

    #[inline(always)]
    fn number_with_width(&mut self, words: usize, states: &[u64], numbers: &mut Vec<u32>) {
        let (shift, mask) = (64 - self.slots.len().trailing_zeros(), self.slots.len() - 1);
        self.hashes.clear();
        for state in states.chunks_exact(words) {
            self.hashes.push(hash(state));
        }
        // These loads do not wait for one another, so their cache misses overlap.
        std::hint::black_box(self.hashes.iter().fold(0, |seen, hash| seen | self.slots[(hash >> shift) as usize]));
        let mut count = self.states.len() / words;
        for (state, &hash) in states.chunks_exact(words).zip(&self.hashes) {
            let mut position = (hash >> shift) as usize;
            let number = loop {
                let slot = self.slots[position];
                if slot == 0 {
                    count += 1;
                    self.slots[position] = hash | count as u64;
                    self.states.extend_from_slice(state);
                    break count - 1;
                }
                let number = (slot & NUMBER) as usize - 1;
                if slot & !NUMBER == hash && self.states[number * words..][..words] == *state {
                    break number;
                }
                position = (position + 1) & mask;
            };
            numbers.push(number as u32);
        }
    }

    fn grow(&mut self) {
        let size = self.slots.len() * if self.slots.len() < 1 << 19 { 4 } else { 2 };
        let old = std::mem::replace(&mut self.slots, vec![0; size]);
        let shift = 64 - size.trailing_zeros();
        for slot in old.into_iter().filter(|&slot| slot != 0) {
            let mut position = (slot >> shift) as usize;
            while self.slots[position] != 0 {
                position = (position + 1) & (size - 1);
            }
            self.slots[position] = slot;
        }
    }
}
