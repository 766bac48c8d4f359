//! A matrix in a form for thousands of products with it.
//!
//! Rows of about one length stand side by side in slices of eight, so a column of a slice is one operation on vectors,
//! and no sum waits for another. Each row is still summed in its own order, so the instruction set changes no digit. A
//! model has few distinct rates, so most columns share their weights with others, which leaves 4.5 bytes for an entry.
//!
//! The products are compiled for AVX2 at most. With AVX-512 the compiler picks gathers that are slower than plain loads.

mod chain;
mod choices;

use rustc_hash::FxHashMap;

pub use self::chain::Sliced;
pub(super) use self::choices::{ALMOST_ONE, SlicedChoices};

const LANES: usize = 8;
/// Weights are shared among so many recent columns at most, which keeps their table small.
const MOST_SHARED: usize = 100_000;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes([f64; LANES]);

struct Column {
    targets: [u32; LANES],
    /// A position in the palette.
    weights: u32,
}

/// Lays rows side by side.
#[derive(Default)]
struct Slicer {
    palette: Vec<Lanes>,
    shared: FxHashMap<[u64; LANES], u32>,
    rows: [Vec<(u32, f64)>; LANES],
}

impl Slicer {
    /// Gives the position in the palette.
    fn share(&mut self, weights: [f64; LANES]) -> u32 {
        let (key, position) = (weights.map(f64::to_bits), self.palette.len() as u32);
        self.shared.get(&key).copied().unwrap_or_else(|| {
            if self.shared.len() == MOST_SHARED {
                self.shared.clear();
            }
            self.shared.insert(key, position);
            self.palette.push(Lanes(weights));
            position
        })
    }

    /// Moves the `rows` into `columns`, and gives their number. A short row is filled with its first target, or with the
    /// first place of all, at no weight.
    fn slice_into(&mut self, columns: &mut Vec<Column>) -> u32 {
        let count = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        let fillers = self.rows.each_ref().map(|row| (row.first().map_or(0, |entry| entry.0), 0.0));
        for at in 0..count {
            let entries: [_; LANES] = std::array::from_fn(|lane| *self.rows[lane].get(at).unwrap_or(&fillers[lane]));
            columns.push(Column { targets: entries.map(|it| it.0), weights: self.share(entries.map(|it| it.1)) });
        }
        self.rows.iter_mut().for_each(Vec::clear);
        count as u32
    }
}
