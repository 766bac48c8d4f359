//! Renames each successor to a usual one among its symmetric twins.
//!
//! It sorts by neighbouring swaps: by the discrete values first, and then by the age of the clocks. Clocks that are reset
//! to 0 are in one order throughout a zone (Hendriks and others, "Adding Symmetry Reduction to Uppaal"). Where twins stay
//! apart, that costs time and nothing else.

use std::cmp::Ordering;

use surely_engine::meter;
use surely_system::Swap;

#[derive(Clone)]
pub(crate) struct Symmetry {
    pub swaps: Vec<Swap>,
    /// The variables that the swaps number.
    pub discretes: Vec<usize>,
}

/// The outcome of a sorting.
#[derive(Default)]
pub(crate) struct Renaming {
    /// For each clock from 1 on, the one that it was before, less 1.
    pub sources: Vec<usize>,
    /// The positions of the swaps, in the order in which they were made.
    pub word: Vec<u32>,
    values: Vec<i64>,
    ages: Vec<i64>,
    scratch: Vec<usize>,
}

impl Renaming {
    #[inline]
    pub(crate) fn source(&self, clock: u16) -> u16 {
        usize::from(clock).checked_sub(1).and_then(|real| self.sources.get(real)).map_or(clock, |real| *real as u16 + 1)
    }
}

impl Symmetry {
    pub(crate) fn sort(&self, values: &mut [i32], age: impl Fn(u16) -> i64, renaming: &mut Renaming) {
        let Renaming { sources, word, values: wide, ages, scratch } = renaming;
        let clocks = self.swaps[0].reals.len();
        sources.clear();
        sources.extend(0..clocks);
        word.clear();
        ages.clear();
        wide.clear();
        wide.extend(self.discretes.iter().map(|variable| i64::from(values[*variable])));
        loop {
            meter::spend_words(self.swaps.len() * (8 + clocks / 2), 0);
            let before = word.len();
            for (position, swap) in (0..).zip(&self.swaps) {
                let renamed = || swap.reals.iter().map(|real| sources[*real]);
                let order = swap.compare(wide).then_with(|| {
                    if ages.is_empty() {
                        ages.extend((1..=clocks as u16).map(&age));
                    }
                    renamed().map(|real| ages[real]).cmp(sources.iter().map(|real| ages[*real]))
                });
                if order == Ordering::Less {
                    swap.apply(wide);
                    scratch.clear();
                    scratch.extend(renamed());
                    std::mem::swap(sources, scratch);
                    word.push(position);
                }
            }
            if word.len() == before {
                break;
            }
        }
        self.discretes.iter().zip(wide).for_each(|(variable, value)| values[*variable] = *value as i32);
    }

    /// Undoes the swaps of `word`.
    pub(crate) fn restore(&self, values: &mut [i32], word: &[u32]) {
        meter::spend_words(10 * word.len(), 0);
        let mut wide: Vec<i64> = self.discretes.iter().map(|variable| values[*variable].into()).collect();
        word.iter().rev().for_each(|position| self.swaps[*position as usize].apply(&mut wide));
        self.discretes.iter().zip(wide).for_each(|(variable, value)| values[*variable] = value as i32);
    }
}
