//! Anderson's acceleration (Walker and Ni, "Anderson acceleration for fixed-point iterations").
//!
//! It guesses the limit of an iteration as the mixture of its last few steps that moves least, found by least squares.
//! A guess proves nothing, so nothing here needs to be exact.

use std::collections::VecDeque;

use surely_numbers::{Interval, TINY};

const MAX_HISTORY: usize = 6;
/// For a system whose history would take more than this, it is shorter, and begins only if plain iteration is slow.
const HISTORY_BYTES: usize = 64 << 20;
const BYTES_PER_STEP_AND_STATE: usize = 24;
/// How many chances to guess such a system lets pass.
const LARGE_DELAY: u32 = 16;

struct Step {
    result: Vec<Interval>,
    /// How far each value moved, relative to its size.
    moved: Vec<[f32; 2]>,
    /// The inner products of `moved` with those of the steps before, the latest first, after that with itself.
    products: [f64; MAX_HISTORY],
}

pub(super) struct Accelerator {
    capacity: usize,
    /// The latest first.
    history: VecDeque<Step>,
    spare: Vec<Step>,
    /// Where the current step began. Empty if that is not known.
    origin: Vec<Interval>,
    /// For each state, the inverse of its value when the history began.
    scales: Vec<f64>,
    /// What plain iteration from 0 had reached. Small values move little, so without this a guess may head for 0.
    floors: Vec<f32>,
    least_move: f64,
    /// Steps since `least_move` fell. After `patience` of them it sits out as many, and becomes twice as patient, so
    /// that plain iteration ends the work if nothing else does.
    fruitless: u32,
    patience: u32,
    pause: u32,
}

impl Accelerator {
    pub(super) fn new(states: usize, bytes: usize) -> Self {
        let fitting = |bytes: usize| bytes / (BYTES_PER_STEP_AND_STATE * states);
        Self {
            capacity: fitting(HISTORY_BYTES).clamp(3, MAX_HISTORY).min(fitting(bytes).saturating_sub(2)),
            history: VecDeque::new(),
            spare: Vec::new(),
            origin: Vec::new(),
            scales: Vec::new(),
            floors: Vec::new(),
            least_move: f64::INFINITY,
            fruitless: 0,
            patience: 16,
            pause: if fitting(HISTORY_BYTES) < 3 { LARGE_DELAY } else { 0 },
        }
    }

    /// For when the equations or the values have been changed.
    pub(super) fn restart(&mut self) {
        self.forget();
        (self.least_move, self.fruitless) = (f64::INFINITY, 0);
    }

    /// Gives back the memory of the history, for a method that reckons with the same free bytes.
    pub(super) fn release(&mut self) {
        (self.history, self.spare, self.origin, self.scales) = Default::default();
    }

    fn forget(&mut self) {
        self.spare.extend(self.history.drain(..));
        self.origin.clear();
    }

    /// Whether guessing is worth its cost, when the last sweep `moved` the values by this much of their size.
    fn pays(&mut self, values: &[Interval], moved: f64) -> bool {
        let progress = moved / self.least_move;
        if self.floors.is_empty() {
            self.least_move = moved;
            self.pause = self.pause.saturating_sub(1);
            if self.capacity < 2 || self.pause > 0 || moved > 0.1 || progress < 0.1 {
                return false;
            }
            self.floors.extend(values.iter().map(|value| ((value.low * 0.9) as f32).min(f32::MAX)));
        }
        (self.least_move, self.fruitless) =
            if progress < 0.9 { (moved, 0) } else { (self.least_move, self.fruitless + 1) };
        self.pause = self.pause.saturating_sub(1);
        if self.pause > 0 {
            self.fruitless = 0;
        } else if self.fruitless > self.patience {
            (self.pause, self.patience) = (self.patience, self.patience.saturating_mul(2));
            self.forget();
        }
        self.pause == 0
    }

    pub(super) fn extrapolate(&mut self, values: &mut [Interval], moved: f64) {
        if !self.pays(values, moved) {
            return;
        }
        if !self.origin.is_empty() {
            self.record(values);
        }
        if self.origin.is_empty() {
            self.scales.clear();
            self.scales.extend(values.iter().map(|value| if value.high > TINY { 1.0 / value.high } else { 0.0 }));
        } else if let Some(shares) = self.shares() {
            let earlier: Vec<_> = self.history.iter().map(|step| &step.result[..]).zip(shares).skip(1).collect();
            for (state, (value, &floor)) in values.iter_mut().zip(&self.floors).enumerate() {
                let away = |sum: Interval, &(result, share): &(&[Interval], f64)| {
                    sum.add_nearest(result[state].add_nearest(value.scale_nearest(-1.0)).scale_nearest(share))
                };
                let guess = value.add_nearest(earlier.iter().fold(Interval::ZERO, away));
                let floor = f64::from(floor).max(value.low / 8.0);
                if guess.low >= floor && guess.high >= floor {
                    *value = guess;
                } else if value.low > floor {
                    *value = value.scale_nearest(floor / value.low);
                }
            }
        }
        self.origin.clear();
        self.origin.extend_from_slice(values);
    }

    /// Adds the step that ended in `values`, or forgets all if the values have outgrown their scales.
    fn record(&mut self, values: &[Interval]) {
        let recycled = if self.history.len() == self.capacity { self.history.pop_back() } else { self.spare.pop() };
        let mut step = recycled.unwrap_or(Step { result: Vec::new(), moved: Vec::new(), products: [0.0; MAX_HISTORY] });
        let mut stale = false;
        step.moved.clear();
        step.moved.extend(values.iter().zip(&self.origin).zip(&self.scales).map(|((value, origin), &scale)| {
            let size = value.high * scale;
            stale |= (value.high > TINY) & !(0.125..8.0).contains(&size);
            [((value.low - origin.low) * scale * 1e6) as f32, ((value.high - origin.high) * scale * 1e6) as f32]
        }));
        step.result.clear();
        step.result.extend_from_slice(values);
        step.products[0] = inner_product(&step.moved, &step.moved);
        for (product, earlier) in step.products[1..].iter_mut().zip(&self.history) {
            *product = inner_product(&step.moved, &earlier.moved);
        }
        self.history.push_front(step);
        if stale {
            self.forget();
        }
    }

    /// The mixture of the steps, with shares that sum to 1, that moves least.
    fn shares(&self) -> Option<[f64; MAX_HISTORY]> {
        let count = self.history.len();
        let mut rows = [[1.0; MAX_HISTORY + 1]; MAX_HISTORY];
        for (later, step) in self.history.iter().enumerate() {
            for (earlier, &product) in (later..count).zip(&step.products) {
                (rows[later][earlier], rows[earlier][later]) = (product, product);
            }
            rows[later][later] *= 1.0 + 1e-13;
        }
        for pivot in 0..count {
            let pivot_row = rows[pivot];
            for (_, row) in rows[..count].iter_mut().enumerate().filter(|(at, _)| *at != pivot) {
                let factor = row[pivot] / pivot_row[pivot];
                row.iter_mut().zip(pivot_row).for_each(|(entry, above)| *entry -= factor * above);
            }
        }
        let shares: [f64; MAX_HISTORY] =
            std::array::from_fn(|at| if at < count { rows[at][MAX_HISTORY] / rows[at][at] } else { 0.0 });
        let total: f64 = shares.iter().sum();
        Some(shares.map(|share| share / total))
            .filter(|shares| count > 1 && shares.iter().all(|share| share.abs() < 1e8))
    }
}

fn inner_product(left: &[[f32; 2]], right: &[[f32; 2]]) -> f64 {
    let ((left, left_rest), (right, right_rest)) =
        (left.as_flattened().as_chunks::<8>(), right.as_flattened().as_chunks::<8>());
    let mut sums = [0.0; 8];
    let mut add = |left: &[f32], right: &[f32]| {
        sums.iter_mut().zip(left.iter().zip(right)).for_each(|(sum, (a, b))| *sum += f64::from(*a) * f64::from(*b));
    };
    left.iter().zip(right).for_each(|(left, right)| add(left, right));
    add(left_rest, right_rest);
    sums.iter().sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_released_history_holds_no_memory_and_begins_again() {
        let (mut accelerator, mut values) = (Accelerator::new(2, usize::MAX), [Interval::ONE; 2]);
        for _ in 0..2 {
            for _ in 0..5 {
                values = values.map(|value| value.scale_nearest(0.99).add_nearest(Interval::point(0.02)));
                accelerator.extrapolate(&mut values, 0.01);
            }
            assert!(!accelerator.history.is_empty() && (values[0].low - 2.0).abs() < 1e-3, "{values:?}");
            accelerator.release();
            let Accelerator { history, spare, origin, scales, .. } = &accelerator;
            assert_eq!([history.capacity(), spare.capacity(), origin.capacity(), scales.capacity()], [0; 4]);
        }
    }
}
