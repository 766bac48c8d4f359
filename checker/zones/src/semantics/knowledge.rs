//! What is known of the constants that clocks are compared with.
//!
//! In `x <= timeout()`, the text gives no useful bound. So a search starts with none, and notes each value that it meets.
//! A search that has met nothing new has used limits that cover all of its comparisons, and only then does its end prove
//! anything. Otherwise it starts again with what it has learned. What it reaches is real in either case.

use surely_dbm::{Constraint, MAX_CONSTANT, NO_LIMIT};

use crate::automata::Timed;
use crate::automata::condition::Home;
use crate::unfit::{Fit, require};

/// Each may split every zone in two.
const MAX_DIAGONALS: usize = 512;
/// With larger constants, a chain of differences could overflow.
const MAX_CONSTANT_WITH_DIAGONALS: i32 = 1 << 20;

#[derive(Clone, PartialEq)]
pub(crate) struct Knowledge {
    /// For each site, the greatest magnitude of its constant.
    pub constants: Vec<i32>,
    /// The comparisons of two clocks, each in one of its two senses. Sorted.
    pub diagonals: Vec<Constraint>,
    /// A reset turns a difference into a comparison with this much more.
    pub largest_reset: i32,
    /// It matters also where a comparison is false, as it does for a deadlock or an urgent edge.
    pub is_two_sided: bool,
}

impl Knowledge {
    pub(crate) fn new(timed: &Timed) -> Self {
        let constant = |site: &crate::automata::condition::Site| match timed.terms.constant(site.constant) {
            Some(constant) if site.plus == 0 || site.minus == 0 => constant.abs() as i32,
            _ if matches!(site.home, Home::Start) => MAX_CONSTANT,
            _ => NO_LIMIT,
        };
        let constants = timed.sites.iter().map(constant).collect();
        Self { constants, diagonals: Vec::new(), largest_reset: 0, is_two_sided: timed.has_priorities }
    }

    pub(crate) fn note_diagonal(&mut self, diagonal: Constraint) {
        let diagonal = diagonal.min(diagonal.negated());
        if let Err(at) = self.diagonals.binary_search(&diagonal) {
            self.diagonals.insert(at, diagonal);
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.constants.iter_mut().zip(&other.constants).for_each(|(own, other)| *own = (*own).max(*other));
        other.diagonals.iter().for_each(|diagonal| self.note_diagonal(*diagonal));
        self.largest_reset = self.largest_reset.max(other.largest_reset);
        self.is_two_sided |= other.is_two_sided;
    }

    pub(crate) fn goes_beyond(&self, old: &Self) -> bool {
        let resets_matter = !self.diagonals.is_empty() && self.largest_reset > old.largest_reset;
        resets_matter
            || (&self.constants, &self.diagonals, self.is_two_sided)
                != (&old.constants, &old.diagonals, old.is_two_sided)
    }

    /// Doubles what has grown, so that a bound that keeps growing costs few searches.
    pub(crate) fn anticipate(&mut self, old: &Self) {
        let pairs =
            self.constants.iter_mut().zip(&old.constants).chain([(&mut self.largest_reset, &old.largest_reset)]);
        pairs.filter(|(own, old)| **own > **old).for_each(|(own, _)| *own = (*own * 2).min(MAX_CONSTANT));
    }

    pub(crate) fn check(&self, timed: &Timed) -> Fit<()> {
        require(self.diagonals.len() <= MAX_DIAGONALS, "it compares too many differences of clocks")?;
        let is_small = self.diagonals.is_empty() || self.greatest_constant(timed) <= MAX_CONSTANT_WITH_DIAGONALS;
        require(is_small, "it compares differences of clocks, and has large constants")
    }

    pub(crate) fn greatest_constant(&self, timed: &Timed) -> i32 {
        let is_kept = |site: &crate::automata::condition::Site| {
            !matches!(site.home, Home::Start) || site.minus == timed.clocks.waiting()
        };
        let constants = self.constants.iter().zip(&timed.sites).filter(|(_, site)| is_kept(site));
        constants.map(|(constant, _)| *constant).fold(self.largest_reset, i32::max)
    }
}
