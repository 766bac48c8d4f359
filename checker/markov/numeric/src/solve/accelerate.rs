//! Anderson's acceleration: guesses the limit of an iteration from its last few steps. A guess proves nothing, so
//! nothing here needs to be exact.

use std::collections::VecDeque;

use crate::bounds::{Bounds, TINY};

const MAX_HISTORY: usize = 6;
/// The history gets shorter for systems so large that it would take more than this.
const HISTORY_BYTES: usize = 64 << 20;

struct Step {
    result: Vec<Bounds>,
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
    origin: Vec<Bounds>,
    /// For each state, the inverse of its value when the history began.
    scales: Vec<f64>,
    least_move: f64,
    last_move: f64,
    /// Steps since `least_move` fell.
    fruitless: u32,
    /// Steps to sit out, now and after the next failure.
    pause: u32,
    next_pause: u32,
}

impl Accelerator {
    pub(super) fn new(states: usize) -> Self {
        Self {
            capacity: (HISTORY_BYTES / (24 * states)).clamp(2, MAX_HISTORY),
            history: VecDeque::new(),
            spare: Vec::new(),
            origin: Vec::new(),
            scales: Vec::new(),
            least_move: f64::INFINITY,
            last_move: f64::INFINITY,
            fruitless: 0,
            pause: 0,
            next_pause: 1,
        }
    }

    pub(super) fn forget(&mut self) {
        self.spare.extend(self.history.drain(..));
        self.origin.clear();
        (self.least_move, self.last_move, self.fruitless) = (f64::INFINITY, f64::INFINITY, 0);
    }

    /// Whether the values move by much less than this relative distance.
    pub(super) fn is_near(&self, distance: f64) -> bool {
        self.last_move < distance
    }

    pub(super) fn extrapolate(&mut self, values: &mut [Bounds]) {
        if self.pause > 0 {
            self.pause -= 1;
            return;
        }
        if !self.origin.is_empty() {
            self.record(values);
        }
        if self.origin.is_empty() {
            self.scales.clear();
            self.scales.extend(values.iter().map(|value| if value.high > TINY { 1.0 / value.high } else { 0.0 }));
        } else if let Some(shares) = self.shares() {
            self.origin.copy_from_slice(values);
            for (step, &share) in self.history.iter().zip(&shares).skip(1) {
                for ((value, earlier), latest) in values.iter_mut().zip(&step.result).zip(&self.origin) {
                    *value = *value + (*earlier + *latest * -1.0) * share;
                }
            }
            for (value, latest) in values.iter_mut().zip(&self.origin) {
                *value = if value.low >= latest.low / 8.0 && value.high >= latest.high / 8.0 {
                    *value
                } else {
                    *latest * 0.125
                };
            }
        }
        self.origin.clear();
        if self.pause == 0 {
            self.origin.extend_from_slice(values);
        }
    }

    /// Adds the step that ended in `values`, or forgets all if the history no longer helps.
    fn record(&mut self, values: &[Bounds]) {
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
        self.last_move = (step.products[0] / values.len() as f64).sqrt() / 1e6;
        self.history.push_front(step);
        self.fruitless = if self.last_move < 0.99 * self.least_move { 0 } else { self.fruitless + 1 };
        self.least_move = self.least_move.min(self.last_move);
        if self.fruitless > 2 * MAX_HISTORY as u32 {
            (self.pause, self.next_pause) = (self.next_pause, self.next_pause.saturating_mul(2));
        }
        if stale || self.pause > 0 {
            self.forget();
        }
    }

    /// The mixture of the steps, with shares that sum to 1, that moves least.
    fn shares(&self) -> Option<[f64; MAX_HISTORY]> {
        let count = self.history.len();
        let mut rows = [[1.0; MAX_HISTORY + 1]; MAX_HISTORY];
        for (later, step) in self.history.iter().enumerate() {
            for earlier in later..count {
                (rows[later][earlier], rows[earlier][later]) =
                    (step.products[earlier - later], step.products[earlier - later]);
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
