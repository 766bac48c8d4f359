//! The sliced form of a chain's matrix, with its diagonal apart.

use multiversion::multiversion;
use surely_budget::meter;

use super::{Column, LANES, Lanes, Slicer};
use crate::matrix::Matrix;

/// The place of a state that is left out.
const NOWHERE: u32 = u32::MAX;

/// Rows change places only within a window, so that they still read neighbouring values.
#[derive(Default)]
struct Window {
    /// For each slice.
    diagonals: Vec<Lanes>,
    column_counts: Vec<u32>,
    columns: Vec<Column>,
}

pub struct Sliced {
    windows: Vec<Window>,
    palette: Vec<Lanes>,
    /// The state at each place of a vector, and the reverse.
    states: Vec<u32>,
    places: Vec<u32>,
    entries: usize,
    leaks: bool,
}

impl Sliced {
    /// The number of rows in a window.
    pub const WINDOW: usize = 1 << 10;

    /// The matrix of `moves` with `stays` on its diagonal, in the rows and columns of some distinct `states`.
    pub fn new(moves: &Matrix, stays: &[f64], mut states: Vec<u32>) -> Self {
        let mut places = vec![NOWHERE; stays.len()];
        for window in states.chunks_mut(Self::WINDOW) {
            window.sort_by_key(|&state| moves.span(state as usize).len());
        }
        states.iter().zip(0..).for_each(|(&state, place)| places[state as usize] = place);
        let (mut slicer, mut windows, mut entries, mut leaks) = (Slicer::default(), Vec::new(), states.len(), false);
        for rows in states.chunks(Self::WINDOW) {
            let mut window = Window::default();
            for slice in rows.chunks(LANES) {
                let mut diagonal = [0.0; LANES];
                for ((&state, row), stay) in slice.iter().zip(&mut slicer.rows).zip(&mut diagonal) {
                    let placed = moves.entries(state as usize).map(|(target, weight)| (places[target], weight));
                    row.extend(placed.filter(|(place, _)| *place != NOWHERE));
                    *stay = stays[state as usize];
                    (entries, leaks) = (entries + row.len(), leaks || row.len() < moves.span(state as usize).len());
                }
                window.diagonals.push(Lanes(diagonal));
                window.column_counts.push(slicer.slice_into(&mut window.columns));
            }
            meter::spend_words(4 * LANES * window.columns.len(), 0);
            window.columns.shrink_to_fit();
            windows.push(window);
        }
        Self { windows, palette: slicer.palette, states, places, entries, leaks }
    }

    pub(crate) fn states(&self) -> &[u32] {
        &self.states
    }

    /// Of one of the `states`.
    pub(crate) fn place(&self, state: usize) -> usize {
        self.places[state] as usize
    }

    /// With those on the diagonal.
    pub fn entries(&self) -> usize {
        self.entries
    }

    /// Whether some move leads to a state that is left out.
    pub(crate) fn leaks(&self) -> bool {
        self.leaks
    }

    /// What a product reads of the matrix.
    pub fn bytes(&self) -> usize {
        let of_window = |it: &Window| size_of_val(&*it.columns) + size_of_val(&*it.diagonals) + 4 * it.diagonals.len();
        self.windows.iter().map(of_window).sum::<usize>() + size_of_val(&*self.palette)
    }

    /// The value of each state in its place, and zeros to fill the last slice.
    pub fn vector(&self, value: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut vector: Vec<f64> = self.states.iter().map(|&state| value(state as usize)).collect();
        vector.resize(self.states.len().next_multiple_of(LANES), 0.0);
        vector
    }

    /// Replaces each of one `window` of a vector by `update` of the product with `values`, and of itself.
    #[inline]
    pub fn multiply(&self, window: usize, values: &[f64], part: &mut [f64], update: impl Fn(f64, f64) -> f64) {
        multiply(self, window, values, part, update);
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn multiply<U: Fn(f64, f64) -> f64>(matrix: &Sliced, window: usize, values: &[f64], part: &mut [f64], update: U) {
    assert!(values.len() >= matrix.states.len());
    let (own, window) = (values[window * Sliced::WINDOW..].as_chunks::<LANES>().0, &matrix.windows[window]);
    let (mut columns, palette) = (&window.columns[..], &matrix.palette[..]);
    let slices = window.diagonals.iter().zip(&window.column_counts).zip(own);
    for (((diagonal, &count), own), results) in slices.zip(part.as_chunks_mut::<LANES>().0) {
        let mut sums: [f64; LANES] = std::array::from_fn(|lane| diagonal.0[lane] * own[lane]);
        let slice;
        (slice, columns) = columns.split_at(count as usize);
        for Column { targets, weights } in slice {
            let weights = &palette[*weights as usize].0;
            // SAFETY: Each target is the place of one of the states, and `values` has that many.
            let value = |lane: usize| unsafe { *values.get_unchecked(targets[lane] as usize) };
            sums = std::array::from_fn(|lane| sums[lane] + weights[lane] * value(lane));
        }
        *results = std::array::from_fn(|lane| update(sums[lane], results[lane]));
    }
}
