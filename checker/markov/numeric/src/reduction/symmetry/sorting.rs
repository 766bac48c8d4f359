//! Sorts the blocks of a family within packed states.
//!
//! The key of a block is its slots in a row: the bits of each variable, and for a value of a scalarset one bit that says
//! whether the variable has it. So the order depends on what the blocks hold, and not on where they lie.

use surely_markov::Chain;

use super::field::Field;
use super::term::Point;

/// Slots that lie side by side in each block.
#[derive(Debug)]
struct Column {
    /// The word of the key, and the bit at which they start in it.
    plane: usize,
    offset: u32,
    source: Source,
}

#[derive(Debug)]
enum Source {
    /// For each block.
    Fields(Vec<Field>),
    /// A scalarset, and the code that names each block.
    Names(Field, Vec<u64>),
}

#[derive(Debug)]
pub(super) struct Sorting {
    blocks: usize,
    /// The words of a key.
    planes: usize,
    columns: Vec<Column>,
    /// Where a block is one bit, the bits of the last 0, 1, 2, ... blocks, as states in a row. Otherwise empty.
    fillings: Vec<u64>,
}

impl Source {
    fn of(chain: &Chain, slot: &[Point]) -> Self {
        let (mut fields, mut codes) = (Vec::new(), Vec::new());
        for &point in slot {
            match point {
                Point::Variable(id) => fields.push(Field::of(chain, id)),
                Point::Value(id, value) => codes.push(Field::code(chain, id, value)),
                Point::Action(_) => {}
            }
        }
        if let Point::Value(id, _) = slot[0] { Self::Names(Field::of(chain, id), codes) } else { Self::Fields(fields) }
    }

    fn bits(&self) -> u32 {
        if let Self::Fields(fields) = self { fields[0].bits } else { 1 }
    }

    /// Takes in the next slot, if it follows at once in each block.
    fn absorb(&mut self, next: &Self) -> bool {
        let (Self::Fields(ours), Self::Fields(theirs)) = (self, next) else { return false };
        let follows =
            |(ours, theirs): (&Field, &Field)| ours.word == theirs.word && ours.shift + ours.bits == theirs.shift;
        let is_adjacent = ours.iter().zip(theirs).all(follows);
        if is_adjacent {
            ours.iter_mut().zip(theirs).for_each(|(ours, theirs)| ours.bits += theirs.bits);
        }
        is_adjacent
    }
}

impl Column {
    /// Adds its bits to the word of each key.
    #[inline(always)]
    fn read(&self, state: &[u64], keys: &mut [u64]) {
        let count = keys.len();
        match &self.source {
            Source::Fields(fields) => {
                let ones = fields[0].ones();
                for (key, field) in keys.iter_mut().zip(&fields[..count]) {
                    *key |= (state[field.word] >> field.shift & ones) << self.offset;
                }
            }
            Source::Names(field, codes) => {
                let held = field.get(state);
                keys.iter_mut()
                    .zip(&codes[..count])
                    .for_each(|(key, &it)| *key |= u64::from(it == held) << self.offset);
            }
        }
    }

    #[inline(always)]
    fn write(&self, state: &mut [u64], keys: &[u64]) {
        match &self.source {
            Source::Fields(fields) => {
                let ones = fields[0].ones();
                for (key, field) in keys.iter().zip(&fields[..keys.len()]) {
                    let word = &mut state[field.word];
                    *word = *word & !(ones << field.shift) | (key >> self.offset & ones) << field.shift;
                }
            }
            Source::Names(field, codes) => {
                if let Some(named) = keys.iter().position(|key| key >> self.offset & 1 == 1) {
                    field.set(state, codes[named]);
                }
            }
        }
    }
}

impl Sorting {
    pub(super) fn new(chain: &Chain, blocks: &[Vec<Point>]) -> Self {
        let (mut columns, mut plane, mut used) = (Vec::<Column>::new(), 0, 0);
        for slot in 0..blocks[0].len() {
            if matches!((blocks[0][slot], blocks[1][slot]), (Point::Value(one, _), Point::Value(other, _)) if one != other)
            {
                // Their variables are slots too.
                continue;
            }
            let source = Source::of(chain, &blocks.iter().map(|block| block[slot]).collect::<Vec<_>>());
            if used + source.bits() > u64::BITS {
                (plane, used) = (plane + 1, 0);
            }
            let offset = used;
            used += source.bits();
            if !columns.last_mut().is_some_and(|last| last.plane == plane && last.source.absorb(&source)) {
                columns.push(Column { plane, offset, source });
            }
        }
        let mut fillings = Vec::new();
        if let ([Column { source: Source::Fields(fields), .. }], 1) = (&columns[..], used) {
            let mut filling = vec![0; chain.layout().words()];
            fillings.extend(&filling);
            for field in fields.iter().rev() {
                field.set(&mut filling, 1);
                fillings.extend(&filling);
            }
        }
        Self { blocks: blocks.len(), planes: plane + 1, columns, fillings }
    }

    pub(super) fn sort(&self, states: &mut [u64], words: usize) {
        match self.blocks {
            _ if !self.fillings.is_empty() => self.count(states, words),
            _ if self.planes > 1 => self.sort_long_keys(states, words),
            2 => self.sort_few::<2>(states, words),
            3 => self.sort_few::<3>(states, words),
            4 => self.sort_few::<4>(states, words),
            5 => self.sort_few::<5>(states, words),
            6 => self.sort_few::<6>(states, words),
            7 => self.sort_few::<7>(states, words),
            8 => self.sort_few::<8>(states, words),
            _ => self.sort_with(states, words, &mut vec![0; self.blocks], <[u64]>::sort_unstable),
        }
    }

    fn count(&self, states: &mut [u64], words: usize) {
        let all = &self.fillings[self.blocks * words..];
        for state in states.chunks_exact_mut(words) {
            let count: u32 = state.iter().zip(all).map(|(word, all)| (word & all).count_ones()).sum();
            let filling = &self.fillings[count as usize * words..];
            state.iter_mut().zip(all).zip(filling).for_each(|((word, all), filling)| *word = *word & !all | filling);
        }
    }

    /// By a network of comparisons, which has no branch to guess.
    fn sort_few<const BLOCKS: usize>(&self, states: &mut [u64], words: usize) {
        self.sort_with(states, words, &mut [0; BLOCKS], |keys| {
            for round in 0..BLOCKS {
                for pair in 0..BLOCKS / 2 {
                    let at = 2 * pair + round % 2;
                    if at + 1 < BLOCKS {
                        (keys[at], keys[at + 1]) = (keys[at].min(keys[at + 1]), keys[at].max(keys[at + 1]));
                    }
                }
            }
        });
    }

    #[inline(always)]
    fn sort_with(&self, states: &mut [u64], words: usize, keys: &mut [u64], sort: impl Fn(&mut [u64])) {
        for state in states.chunks_exact_mut(words) {
            keys.fill(0);
            for column in &self.columns {
                column.read(state, keys);
            }
            sort(keys);
            for column in &self.columns {
                column.write(state, keys);
            }
        }
    }

    fn sort_long_keys(&self, states: &mut [u64], words: usize) {
        let (mut keys, mut sorted) = (vec![0; self.planes * self.blocks], vec![0; self.blocks]);
        let mut order: Vec<_> = (0..self.blocks).collect();
        for state in states.chunks_exact_mut(words) {
            self.read_keys(state, &mut keys);
            self.rank(&keys, &mut order);
            self.write_keys(state, &keys, &order, &mut sorted);
        }
    }

    /// Sorts one state, and moves the blocks of the `passenger` in the same way.
    pub(super) fn sort_along(&self, state: &mut [u64], passenger: &mut [u64]) {
        let (mut keys, mut sorted) = (vec![0; self.planes * self.blocks], vec![0; self.blocks]);
        let mut order: Vec<_> = (0..self.blocks).collect();
        self.read_keys(state, &mut keys);
        self.rank(&keys, &mut order);
        self.write_keys(state, &keys, &order, &mut sorted);
        self.read_keys(passenger, &mut keys);
        self.write_keys(passenger, &keys, &order, &mut sorted);
    }

    /// Plane after plane, each with a word for every block.
    fn read_keys(&self, state: &[u64], keys: &mut [u64]) {
        keys.fill(0);
        for column in &self.columns {
            column.read(state, &mut keys[column.plane * self.blocks..][..self.blocks]);
        }
    }

    fn rank(&self, keys: &[u64], order: &mut [usize]) {
        let key = |block: usize| keys[block..].iter().step_by(self.blocks);
        order.sort_unstable_by(|&one, &other| key(one).cmp(key(other)));
    }

    fn write_keys(&self, state: &mut [u64], keys: &[u64], order: &[usize], sorted: &mut [u64]) {
        for column in &self.columns {
            sorted.iter_mut().zip(order).for_each(|(key, block)| *key = keys[column.plane * self.blocks + block]);
            column.write(state, sorted);
        }
    }
}
