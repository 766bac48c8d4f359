//! The footprints of one location, of which none lies below another.

use multiversion::multiversion;

use crate::footprint::{Footprint, Word};

/// Each entry is a header with its number and digests, and then its cells.
#[derive(Default)]
pub struct Antichain(Vec<Word>);

impl Antichain {
    /// The number of an entry that matches all of `new`. With none, the entries that `new` matches are dropped, and their
    /// numbers added to `dropped`.
    #[inline]
    pub fn find_or_make_room(&mut self, new: &Footprint, dropped: &mut Vec<u32>) -> Option<u32> {
        match new.is_narrow {
            true => scan::<i16, 8>(&mut self.0, new, dropped),
            false => scan::<i32, 4>(&mut self.0, new, dropped),
        }
    }

    pub fn push(&mut self, new: &Footprint, number: u32) {
        let size = 1 + new.words.len();
        if self.0.capacity() - self.0.len() < size {
            // Most locations have one zone, so there is no room to spare at first.
            self.0.reserve_exact(size * (1 + self.0.len() / size / 4));
        }
        self.0.push([u64::from(number) | u64::from(new.sum as u32) << 32, new.signs]);
        self.0.extend_from_slice(&new.words);
    }

    /// The entries, if each is as large as `like`.
    #[inline]
    pub fn count(&self, like: &Footprint) -> usize {
        self.0.len() / (1 + like.words.len())
    }
}

#[inline(always)]
fn is_below<Cell: bytemuck::Pod + Ord, const CELLS: usize>(small: &[Word], large: &[Word]) -> bool {
    let [small, large] = [small, large].map(|words| bytemuck::cast_slice::<_, Cell>(words).as_chunks::<CELLS>().0);
    small.iter().zip(large).all(|(small, large)| (0..CELLS).fold(true, |all, at| all & (small[at] <= large[at])))
}

/// One pass will do: in an antichain, what lies above one entry lies below none. The latest entries are the likeliest.
#[multiversion(targets("x86_64+avx2"))]
fn scan<Cell: bytemuck::Pod + Ord, const CELLS: usize>(
    entries: &mut Vec<Word>,
    new: &Footprint,
    dropped: &mut Vec<u32>,
) -> Option<u32> {
    let size = 1 + new.words.len();
    let mut end = entries.len();
    while let Some(start) = end.checked_sub(size) {
        let [head, signs] = entries[start];
        let (number, sum) = (head as u32, (head >> 32) as i32);
        let (may_cover, may_be_covered) = (new.signs & !signs == 0, signs & !new.signs == 0);
        if may_cover && sum >= new.sum && is_below::<Cell, CELLS>(&new.words, &entries[start + 1..end]) {
            return Some(number);
        }
        if may_be_covered && sum <= new.sum && is_below::<Cell, CELLS>(&entries[start + 1..end], &new.words) {
            dropped.push(number);
            let last = entries.len() - size;
            entries.copy_within(last.., start);
            entries.truncate(last);
        }
        end = start;
    }
    None
}
