//! Bit sets and matrices of them, for recording which rows saturate which.

use smallvec::{SmallVec, smallvec};

pub(crate) type BitSet = SmallVec<[u64; 4]>;

pub(crate) fn set_of(len: usize, mut member: impl FnMut(usize) -> bool) -> BitSet {
    let mut set: BitSet = smallvec![0; words_for(len)];
    for (index, word) in set.iter_mut().enumerate() {
        let members = (index * 64..len.min(index * 64 + 64)).map(|bit| u64::from(member(bit)) << (bit % 64));
        *word = members.fold(0, |word, bit| word | bit);
    }
    set
}

#[inline]
fn words_for(len: usize) -> usize {
    len.div_ceil(64).max(1)
}

#[inline]
pub(crate) fn has(set: &[u64], bit: usize) -> bool {
    set[bit / 64] >> (bit % 64) & 1 == 1
}

#[inline]
pub(crate) fn put(set: &mut [u64], bit: usize, member: bool) {
    let word = &mut set[bit / 64];
    *word = *word & !(1 << (bit % 64)) | u64::from(member) << (bit % 64);
}

#[inline]
pub(crate) fn overlap(left: &[u64], right: &[u64]) -> bool {
    left.iter().zip(right).any(|(left, right)| left & right != 0)
}

#[inline]
pub(crate) fn is_subset(left: &[u64], right: &[u64]) -> bool {
    left.iter().zip(right).all(|(left, right)| left & !right == 0)
}

#[inline]
pub(crate) fn unite(set: &mut [u64], other: &[u64]) {
    set.iter_mut().zip(other).for_each(|(word, other)| *word |= other);
}

#[inline]
pub(crate) fn members(set: &[u64]) -> impl Iterator<Item = usize> {
    let (mut index, mut word) = (0, set[0]);
    std::iter::from_fn(move || {
        while word == 0 {
            index += 1;
            word = *set.get(index)?;
        }
        let bit = word.trailing_zeros() as usize;
        word &= word - 1;
        Some(index * 64 + bit)
    })
}

/// Adds the members of `other`, each raised by `offset`.
#[inline]
pub(crate) fn unite_shifted(set: &mut [u64], other: &[u64], offset: usize) {
    for (index, &word) in other.iter().enumerate().filter(|(_, word)| **word != 0) {
        let shifted = u128::from(word) << (offset % 64);
        set[index + offset / 64] |= shifted as u64;
        if shifted >> 64 != 0 {
            set[index + offset / 64 + 1] |= (shifted >> 64) as u64;
        }
    }
}

/// Each row takes the fewest words that hold the columns, and the bits past them are clear.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct BitMatrix {
    columns: usize,
    len: usize,
    words: Vec<u64>,
}

impl BitMatrix {
    pub(crate) fn new(rows: usize, columns: usize) -> Self {
        Self { columns, len: rows, words: vec![0; rows * words_for(columns)] }
    }

    #[inline]
    fn stride(&self) -> usize {
        words_for(self.columns)
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(crate) fn columns(&self) -> usize {
        self.columns
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(self.words.as_slice())
    }

    #[inline]
    pub(crate) fn row(&self, index: usize) -> &[u64] {
        &self.words[index * self.stride()..][..self.stride()]
    }

    #[inline]
    pub(crate) fn row_mut(&mut self, index: usize) -> &mut [u64] {
        let stride = self.stride();
        &mut self.words[index * stride..][..stride]
    }

    #[inline]
    pub(crate) fn rows(&self) -> impl Iterator<Item = &[u64]> + Clone {
        self.words.chunks(self.stride())
    }

    #[inline]
    pub(crate) fn push_empty(&mut self) -> &mut [u64] {
        self.words.resize(self.words.len() + self.stride(), 0);
        self.len += 1;
        self.row_mut(self.len - 1)
    }

    #[inline]
    pub(crate) fn push_union(&mut self, left: usize, right: usize) {
        let stride = self.stride();
        for word in 0..stride {
            self.words.push(self.words[left * stride + word] | self.words[right * stride + word]);
        }
        self.len += 1;
    }

    /// Puts the last row in the place of this one.
    #[inline]
    pub(crate) fn swap_remove(&mut self, index: usize) {
        let stride = self.stride();
        self.len -= 1;
        for word in 0..stride {
            self.words[index * stride + word] = self.words[self.len * stride + word];
        }
        self.words.truncate(self.len * stride);
    }

    /// New columns are clear; those that go must be.
    fn resize(&mut self, columns: usize) {
        let (old, new) = (self.stride(), words_for(columns));
        if old != new {
            let mut words = vec![0; self.len * new];
            for (target, row) in words.chunks_mut(new).zip(self.rows()) {
                unite(target, row);
            }
            self.words = words;
        }
        self.columns = columns;
    }

    /// Appends a column with the bits of the given rows set.
    #[inline]
    pub(crate) fn push_column(&mut self, rows: &[usize]) {
        let column = self.columns;
        self.resize(column + 1);
        rows.iter().for_each(|&row| put(self.row_mut(row), column, true));
    }

    /// Puts the last column in the place of this one.
    pub(crate) fn swap_remove_column(&mut self, column: usize) {
        let (last, stride) = (self.columns - 1, self.stride());
        for row in self.words.chunks_mut(stride) {
            let moved = has(row, last);
            put(row, column, moved);
            put(row, last, false);
        }
        self.resize(last);
    }

    pub(crate) fn transposed(&self) -> Self {
        let mut transposed = Self::new(self.columns, self.len);
        let stride = transposed.stride();
        for (index, row) in self.rows().enumerate() {
            members(row).for_each(|column| transposed.words[column * stride + index / 64] |= 1 << (index % 64));
        }
        transposed
    }

    /// Whether some other column is set only in rows where this one is.
    pub(crate) fn has_column_within(&self, column: usize) -> bool {
        if self.stride() == 1 {
            let outside = self.words.iter().fold(0, |any, word| any | word & (word >> column & 1).wrapping_sub(1));
            return outside | 1 << column != u64::MAX >> (64 - self.columns);
        }
        let mut outside: BitSet = smallvec![0; self.stride()];
        self.rows().filter(|row| !has(row, column)).for_each(|row| unite(&mut outside, row));
        outside.iter().map(|word| word.count_ones() as usize).sum::<usize>() + 1 < self.columns
    }

    /// Finds the `candidates` whose union with row `index` has at most `limit` bits and holds no third row among the
    /// first `rows`. A row of `limit - 1` bits is taken to need no search for a third. Returns the work done.
    pub(crate) fn neighbours(&self, query: Neighbours<'_>, found: &mut SmallVec<[usize; 32]>) -> usize {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt") {
            // SAFETY: the processor has just been seen to have both features.
            return unsafe { self.neighbours_avx2(query, found) };
        }
        self.neighbours_by_stride(query, found)
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,popcnt")]
    fn neighbours_avx2(&self, query: Neighbours<'_>, found: &mut SmallVec<[usize; 32]>) -> usize {
        self.neighbours_by_stride(query, found)
    }

    /// Gives the compiler a constant stride to unroll.
    #[inline(always)]
    fn neighbours_by_stride(&self, query: Neighbours<'_>, found: &mut SmallVec<[usize; 32]>) -> usize {
        match self.stride() {
            1 => query.run(&self.words, &mut [0; 1], found),
            2 => query.run(&self.words, &mut [0; 2], found),
            stride => query.run(&self.words, &mut BitSet::from_elem(0, stride), found),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Neighbours<'a> {
    pub(crate) index: usize,
    pub(crate) candidates: &'a [usize],
    pub(crate) rows: usize,
    pub(crate) limit: usize,
}

impl Neighbours<'_> {
    #[inline(always)]
    fn run(self, words: &[u64], union: &mut [u64], found: &mut SmallVec<[usize; 32]>) -> usize {
        let stride = union.len();
        let count = |set: &[u64]| set.iter().map(|word| word.count_ones() as usize).sum::<usize>();
        let words = &words[..self.rows * stride];
        let own = &words[self.index * stride..][..stride];
        let simple = count(own) + 1 == self.limit;
        let mut work = self.candidates.len() * stride;
        'candidates: for &candidate in self.candidates {
            let other = &words[candidate * stride..][..stride];
            for word in 0..stride {
                union[word] = own[word] | other[word];
            }
            if count(union) > self.limit {
                continue;
            }
            if !simple && count(other) + 1 != self.limit {
                let mut inside = 0;
                for batch in words.chunks(32 * stride) {
                    for row in batch.chunks_exact(stride) {
                        inside += usize::from((0..stride).fold(0, |any, word| any | row[word] & !union[word]) == 0);
                    }
                    work += 8 * stride;
                    if inside > 2 {
                        continue 'candidates;
                    }
                }
            }
            found.push(candidate);
        }
        work
    }
}
