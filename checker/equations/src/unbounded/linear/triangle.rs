//! One block of rows of a triangular matrix, laid out so that solving it mispredicts no branch.
//!
//! Most entries lead to blocks that were solved long before. Their rows can be taken in any order, so those of one length
//! stand together, and a thread can do them while another still works on the block before. Only the few entries that
//! lead to that block, or to the block itself, have to wait for their turn.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::relay::Baton;
use crate::prefetch::prefetch;

pub(super) const BLOCK: usize = 1 << 10;
/// A longer row is cut into pieces.
const LONGEST: usize = 8;
/// Groups are too short for the processor to notice that they are read in order. The next one mostly follows in memory.
const ENTRIES_AHEAD: usize = 256;

/// A block's part of a vector.
pub(super) type Part = [f64; BLOCK];

#[derive(Default)]
pub(super) struct Cell(AtomicU64);

impl Cell {
    #[inline(always)]
    pub(super) fn get(&self) -> f64 {
        f64::from_bits(self.0.load(Relaxed))
    }
}

/// A vector that threads write and read in the order that a `Baton` gives them. It is padded to whole blocks.
pub(super) struct Shared(Vec<Cell>);

impl Shared {
    pub(super) fn new(blocks: usize) -> Self {
        Self(std::iter::repeat_with(Cell::default).take(blocks * BLOCK).collect())
    }

    pub(super) fn block_count(&self) -> usize {
        self.0.len() / BLOCK
    }

    #[inline(always)]
    pub(super) fn part(&self, block: usize) -> &[Cell; BLOCK] {
        &self.0.as_chunks().0[block]
    }

    pub(super) fn get(&self, state: usize) -> f64 {
        self.0[state].get()
    }

    #[inline]
    pub(super) fn set(&self, block: usize, part: &Part) {
        self.part(block).iter().zip(part).for_each(|(cell, value)| cell.0.store(value.to_bits(), Relaxed));
    }
}

#[derive(Clone, Copy)]
struct Far {
    target: u32,
    weight: f32,
}

/// Its row and its target are positions in their blocks.
#[derive(Clone, Copy)]
struct Near {
    row: u16,
    target: u16,
    weight: f32,
}

/// Rows with equally many far entries.
#[derive(Clone, Default)]
struct Group {
    rows: Vec<u16>,
    entries: Vec<Far>,
}

#[derive(Clone, Default)]
pub(super) struct Triangle {
    /// By their length, from 1.
    groups: [Group; LONGEST],
    /// The entries that lead to the block that is solved just before.
    recent: Vec<Near>,
    /// Those within the block, in the order in which its rows are solved.
    own: Vec<Near>,
    /// The far entries of the row that is being added.
    open: Vec<Far>,
    /// How many blocks away the nearest far entry leads.
    gap: usize,
    /// No far entry has a greater target.
    last_target: usize,
}

impl Triangle {
    pub(super) fn clear(&mut self) {
        for group in &mut self.groups {
            group.rows.clear();
            group.entries.clear();
        }
        self.recent.clear();
        self.own.clear();
        (self.gap, self.last_target) = (usize::MAX, 0);
    }

    #[inline]
    pub(super) fn push(&mut self, state: usize, target: usize, weight: f32) {
        let near = Near { row: (state % BLOCK) as u16, target: (target % BLOCK) as u16, weight };
        match (state / BLOCK).abs_diff(target / BLOCK) {
            0 => self.own.push(near),
            1 => self.recent.push(near),
            gap => {
                self.open.push(Far { target: target as u32, weight });
                (self.gap, self.last_target) = (self.gap.min(gap), self.last_target.max(target));
            }
        }
    }

    #[inline]
    pub(super) fn end_row(&mut self, state: usize) {
        for piece in self.open.chunks(LONGEST) {
            let group = &mut self.groups[piece.len() - 1];
            group.rows.push((state % BLOCK) as u16);
            group.entries.extend_from_slice(piece);
        }
        self.open.clear();
    }

    /// For one that is solved from its last row to its first.
    pub(super) fn reverse(&mut self) {
        self.own.reverse();
    }

    /// The entries that no other thread can work beside.
    pub(super) fn near_count(&self) -> usize {
        self.recent.len() + self.own.len()
    }

    #[inline(never)]
    pub(super) fn solve(&self, part: &mut Part, values: &Shared, [block, before]: [usize; 2], baton: Baton) {
        baton.wait_for_all_but(self.gap - 1);
        assert!(self.last_target < values.0.len());
        macro_rules! unrolled {
            ($($length:literal)*) => {
                // SAFETY: No target is past `last_target`.
                unsafe { $(self.groups[$length - 1].add_to::<$length>(part, &values.0);)* }
            };
        }
        unrolled!(1 2 3 4 5 6 7 8);
        baton.wait_for_all_but(0);
        let (before, at) = (values.part(before), |position: u16| usize::from(position) % BLOCK);
        self.recent.iter().for_each(|it| part[at(it.row)] += f64::from(it.weight) * before[at(it.target)].get());
        self.own.iter().for_each(|it| part[at(it.row)] += f64::from(it.weight) * part[at(it.target)]);
        values.set(block, part);
        baton.pass_on();
    }
}

impl Group {
    /// # Safety
    /// Each target must have a value.
    #[inline(always)]
    unsafe fn add_to<const LENGTH: usize>(&self, part: &mut Part, values: &[Cell]) {
        // SAFETY: The caller sees to it.
        let term = |entry: &Far| f64::from(entry.weight) * unsafe { values.get_unchecked(entry.target as usize) }.get();
        for (&row, entries) in self.rows.iter().zip(self.entries.as_chunks::<LENGTH>().0) {
            prefetch(entries.as_ptr().wrapping_add(ENTRIES_AHEAD));
            let sum = &mut part[usize::from(row) % BLOCK];
            *sum = entries.iter().fold(*sum, |sum, entry| sum + term(entry));
        }
    }
}
