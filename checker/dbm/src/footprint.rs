//! All that the future can tell of a zone, as a short row of small numbers.
//!
//! Let each clock be compared only with lower bounds up to `L` and upper bounds up to `U`. Then a point can do all that
//! another can if each of its clocks is the same, or smaller but above `L`, or larger while the other's is above `U`.
//! Herbreteau, Srivathsan and Walukiewicz ("Better Abstractions for Timed Automata") show that some point of `Z` has no
//! such match in `Z'` just if, for some clocks `x` and `y`,
//!
//! ```text
//! Z[0][x] >= (<=, -U[x])   and   Z'[y][x] < Z[y][x]   and   Z'[y][x] + (<, -L[y]) < Z[0][x]
//! ```
//!
//! For a given `Z`, that is `Z'[y][x] < F[y][x]` for a matrix `F`: its footprint. It is at most `Z` and grows with it, so
//! `Z'` matches all of `Z` just if its own footprint is nowhere smaller. The cells lie between `-U` and `L` however large
//! the zone's bounds grow, and a clock with no `L` has no row and one with no `U` no column. So a search keeps footprints
//! alone, and never has to widen a zone.

use multiversion::multiversion;

use crate::rows::{self, Lane, WIDTH};
use crate::zone::Zone;

/// The limit of a clock that is not compared on that side.
pub const NO_LIMIT: i32 = -1;
const NARROW_LIMIT: i32 = i16::MAX as i32 / 2 - 2;

/// Eight narrow cells, or four wide ones.
pub(crate) type Word = [u64; 2];

/// The greatest constants with which the clocks of a zone will be compared. Those of clock 0 are 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Limits {
    /// For each clock.
    pub lower: Vec<i32>,
    /// For the first clocks. The others have none.
    pub upper: Vec<i32>,
}

#[derive(Default)]
pub struct Footprint {
    pub(crate) words: Vec<Word>,
    pub(crate) is_narrow: bool,
    /// Two digests that grow with the cells: their sum, and a bit for the positive ones.
    pub(crate) sum: i32,
    pub(crate) signs: u64,
    cells: Vec<i32>,
    floors: Vec<Lane>,
}

impl Footprint {
    /// Footprints can be compared if they have the same limits, and the same number of `marks`, which must then agree.
    pub fn take(&mut self, zone: &Zone, limits: &Limits, marks: impl IntoIterator<Item = bool>) {
        thresholds(zone, limits, &mut self.floors, &mut self.cells);
        self.cells.extend(marks.into_iter().flat_map(|mark| [2 * i32::from(mark), 2 * i32::from(!mark)]));
        self.is_narrow = limits.lower.iter().chain(&limits.upper).all(|limit| *limit <= NARROW_LIMIT);
        self.cells.resize(self.cells.len().next_multiple_of(WIDTH), 0);
        (self.sum, self.signs) = digests(&self.cells, if self.is_narrow { 0 } else { 12 });
        self.words.clear();
        self.words.resize(self.cells.len() / if self.is_narrow { 8 } else { 4 }, [0; 2]);
        match self.is_narrow {
            true => rows::narrow(&self.cells, bytemuck::cast_slice_mut(&mut self.words)),
            false => bytemuck::cast_slice_mut(&mut self.words).copy_from_slice(&self.cells),
        }
    }

    /// Equal just if each of two zones matches all of the other.
    pub fn words(&self) -> &[u64] {
        self.words.as_flattened()
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn thresholds(zone: &Zone, limits: &Limits, floors: &mut Vec<Lane>, cells: &mut Vec<i32>) {
    /// Below every cell, also with a limit added.
    const UNSEEN: i32 = i32::MIN / 2;
    let columns = limits.upper.len();
    floors.clear();
    floors.resize(columns.div_ceil(WIDTH), [UNSEEN; WIDTH]);
    for ((floor, bound), upper) in
        floors.as_flattened_mut().iter_mut().zip(zone.cells.as_flattened()).zip(&limits.upper)
    {
        *floor = if *bound > -2 * upper { (bound + 1) & !1 } else { UNSEEN };
    }
    // Each row is written in whole lanes, and the next one overwrites what sticks out.
    cells.resize(limits.lower.len() * columns + WIDTH, 0);
    let mut filled = 0;
    for (clock, lower) in limits.lower.iter().enumerate().filter(|(_, lower)| **lower != NO_LIMIT) {
        let (row, out) = (&zone.cells[clock * zone.lanes..], cells[filled..].as_chunks_mut::<WIDTH>().0);
        for ((out, lane), floor) in out.iter_mut().zip(row).zip(floors.iter()) {
            let (lane, floor) = (*lane, *floor);
            let cells = rows::lane(|at| lane[at].min(floor[at].wrapping_add(2 * lower)));
            *out = rows::lane(|at| if floor[at] == UNSEEN { UNSEEN } else { cells[at] });
        }
        filled += columns;
    }
    cells.truncate(filled);
}

/// The sum is of the first cells alone, each without its last `shift` bits, so that it cannot overflow.
#[multiversion(targets("x86_64+avx2"))]
fn digests(cells: &[i32], shift: u32) -> (i32, u64) {
    let sum = cells.iter().take(1 << 15).map(|cell| (cell >> shift).max(i16::MIN.into())).fold(0, i32::wrapping_add);
    let mut signs = 0_u64;
    for lane in cells.as_chunks::<WIDTH>().0 {
        let bits = (0..WIDTH).fold(0, |bits, at| bits | u32::from(lane[at] > 1) << at);
        signs = signs.rotate_left(WIDTH as u32) | u64::from(bits);
    }
    (sum, signs)
}
