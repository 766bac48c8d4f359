//! The sliced form of a matrix whose states may have several rows, for steps of backward induction.
//!
//! A step keeps the values 0 and 1 exact: it rounds no other value to either.

use std::ops::Range;

use multiversion::multiversion;
use surely_budget::meter;
use surely_numbers::{ROUNDING, TINY};

use super::{Column, LANES, Lanes, Sliced, Slicer};
use crate::problem::{Optimum, Problem};

pub(crate) const ALMOST_ONE: f64 = 1.0 - ROUNDING;
/// The most entries that the slices may have, as a multiple of the matrix's.
const MOST_PADDING: usize = 2;
const BYTES_PER_ENTRY: usize = 16;

/// One choice of each state of a slice. A state that has run out of them repeats one.
struct Choice {
    column_count: u32,
    /// A position in the palette.
    rewards: u32,
}

#[derive(Default)]
struct Window {
    /// For each slice.
    choice_counts: Vec<u32>,
    choices: Vec<Choice>,
    columns: Vec<Column>,
    /// It and the windows of its successors lie among these.
    reads: Range<usize>,
}

pub(crate) struct SlicedChoices {
    windows: Vec<Window>,
    palette: Vec<Lanes>,
    /// Of each state in a vector, which is within its own window.
    places: Vec<u32>,
    optimum: Optimum,
    is_probability: bool,
}

impl SlicedChoices {
    /// Terminal states keep their values. Gives none if it does not fit, or if the states are too unlike.
    pub(crate) fn new(problem: &Problem) -> Option<Self> {
        let (matrix, count) = (problem.matrix, problem.terminals.len());
        if BYTES_PER_ENTRY * (MOST_PADDING * matrix.targets.len() + 2 * count) > problem.environment.bytes {
            return None;
        }
        let rows_of = |state: usize| if problem.terminals[state].is_some() { 0..0 } else { matrix.rows(state) };
        let (mut states, mut places): (Vec<u32>, _) = ((0..count as u32).collect(), vec![0; count]);
        for window in states.chunks_mut(Sliced::WINDOW) {
            window.sort_by_cached_key(|&it| (rows_of(it as usize).len(), matrix.successors(it as usize).len()));
        }
        states.iter().zip(0..).for_each(|(&state, place)| places[state as usize] = place);

        let (mut slicer, mut windows, mut orders) = (Slicer::default(), Vec::new(), <[Vec<usize>; LANES]>::default());
        let mut columns_left = MOST_PADDING * matrix.targets.len() / LANES + Sliced::WINDOW;
        for states in states.chunks(Sliced::WINDOW) {
            let mut window = Window::default();
            for slice in states.chunks(LANES) {
                for (order, &state) in orders.iter_mut().zip(slice) {
                    order.clear();
                    order.extend(rows_of(state as usize));
                    order.sort_by_key(|&row| std::cmp::Reverse(matrix.span(row).len()));
                }
                let choice_count = orders[..slice.len()].iter().fold(1, |most, order| order.len().max(most));
                for choice in 0..choice_count {
                    let mut rewards = [0.0; LANES];
                    for (lane, &state) in slice.iter().enumerate() {
                        let Some(&row) = orders[lane].get(choice).or(orders[lane].last()) else {
                            slicer.rows[lane].push((places[state as usize], 1.0));
                            continue;
                        };
                        slicer.rows[lane].extend(matrix.entries(row).map(|(target, weight)| (places[target], weight)));
                        rewards[lane] = problem.reward(row);
                    }
                    let column_count = slicer.slice_into(&mut window.columns);
                    columns_left = columns_left.checked_sub(column_count as usize)?;
                    window.choices.push(Choice { column_count, rewards: slicer.share(rewards) });
                }
                window.choice_counts.push(choice_count as u32);
            }
            let read = window.columns.iter().flat_map(|column| column.targets).map(|it| it as usize / Sliced::WINDOW);
            let own = windows.len()..windows.len() + 1;
            window.reads = read.fold(own, |reads, read| reads.start.min(read)..reads.end.max(read + 1));
            meter::spend_words(4 * LANES * window.columns.len(), 0);
            window.columns.shrink_to_fit();
            windows.push(window);
        }
        let (optimum, is_probability) = (problem.optimum, problem.cap == 1.0);
        Some(Self { windows, palette: slicer.palette, places, optimum, is_probability })
    }

    pub(crate) fn place(&self, state: usize) -> usize {
        self.places[state] as usize
    }

    /// The value of each state in its place, and zeros to fill the last slice.
    pub(crate) fn vector(&self, value: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut vector = vec![0.0; self.places.len().next_multiple_of(LANES)];
        self.places.iter().enumerate().for_each(|(state, &place)| vector[place as usize] = value(state));
        vector
    }

    /// The windows on which the step of one depends.
    pub(crate) fn reads(&self, window: usize) -> Range<usize> {
        self.windows[window].reads.clone()
    }

    pub(crate) fn entries(&self, window: usize) -> usize {
        LANES * self.windows[window].columns.len()
    }

    /// Sets one `window` of a vector to the values one step before `values`.
    pub(crate) fn step(&self, window: usize, values: &[f64], part: &mut [f64]) {
        let window = &self.windows[window];
        match (self.optimum, self.is_probability) {
            (Optimum::Max, true) => step::<true, true>(self, window, values, part),
            (Optimum::Max, false) => step::<true, false>(self, window, values, part),
            (Optimum::Min, true) => step::<false, true>(self, window, values, part),
            (Optimum::Min, false) => step::<false, false>(self, window, values, part),
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn step<const MAXIMISES: bool, const IS_PROBABILITY: bool>(
    matrix: &SlicedChoices,
    window: &Window,
    values: &[f64],
    part: &mut [f64],
) {
    assert!(values.len() >= matrix.places.len());
    let (mut choices, mut columns, palette) = (&window.choices[..], &window.columns[..], &matrix.palette[..]);
    let lesser = |one: f64, other: f64| if other < one { other } else { one };
    let greater = |one: f64, other: f64| if other > one { other } else { one };
    for (&count, results) in window.choice_counts.iter().zip(part.as_chunks_mut::<LANES>().0) {
        let (mut best, slice) =
            ([if MAXIMISES { 0.0 } else { f64::INFINITY }; LANES], choices.split_at(count as usize));
        choices = slice.1;
        for choice in slice.0 {
            let (mut sums, mut least) = (palette[choice.rewards as usize].0, [1.0; LANES]);
            let row;
            (row, columns) = columns.split_at(choice.column_count as usize);
            for Column { targets, weights } in row {
                let weights = &palette[*weights as usize].0;
                // SAFETY: Each target is the place of a state, and `values` has that many.
                let read = targets.map(|target| unsafe { *values.get_unchecked(target as usize) });
                sums = std::array::from_fn(|lane| sums[lane] + weights[lane] * read[lane]);
                least = std::array::from_fn(|lane| lesser(least[lane], read[lane]));
            }
            if IS_PROBABILITY {
                // A mean is no less than the least, so this changes only a mean of ones by more than its rounding.
                sums = std::array::from_fn(|lane| greater(lesser(sums[lane], ALMOST_ONE), least[lane]));
            }
            let better =
                |lane: usize| if MAXIMISES { greater(best[lane], sums[lane]) } else { lesser(best[lane], sums[lane]) };
            best = std::array::from_fn(better);
        }
        *results = best.map(|value| if value > 0.0 { greater(value, TINY) } else { 0.0 });
    }
}
