//! Skips the rest of a long horizon once the rewards of all states grow alike.
//!
//! A step is monotone, and adding a constant to all values commutes with it. So if some steps have raised each value by
//! an amount between `a` and `b`, so will the same number of steps again, for ever. These are the bounds of relative value
//! iteration, taken over a stride of many steps so that a periodic model has them too.

use surely_numbers::Interval;

use crate::problem::Problem;

/// A multiple of each period up to 10.
const STRIDE: u64 = 2520;
/// The share of the allowed width that skipping may use.
const SHARE_OF_EPSILON: f64 = 0.01;

pub(super) struct Growth {
    epsilon: f64,
    /// The values one stride ago.
    earlier: Vec<Interval>,
}

impl Growth {
    /// None if some state keeps its value, or if doubles cannot count the steps.
    pub(super) fn new(problem: &Problem, count: u64) -> Option<Self> {
        let grows =
            !problem.rewards.is_empty() && problem.cap.is_infinite() && problem.terminals.iter().all(Option::is_none);
        (grows && count < 1 << f64::MANTISSA_DIGITS).then(|| Self { epsilon: problem.epsilon, earlier: Vec::new() })
    }

    /// It needs two strides, and often more.
    pub(super) fn may_skip_most_of(count: u64) -> bool {
        count > 8 * STRIDE
    }

    /// To be called after each step, with the values of states that have no other successors. If the first `wanted` of
    /// them would be tight, it replaces all by those after the steps that are left, and says so.
    #[inline]
    pub(super) fn skips(&mut self, steps_left: u64, values: &mut [Interval], wanted: usize) -> bool {
        steps_left.is_multiple_of(STRIDE) && self.extrapolate(steps_left / STRIDE, values, wanted)
    }

    fn extrapolate(&mut self, strides: u64, values: &mut [Interval], wanted: usize) -> bool {
        let earlier = std::mem::replace(&mut self.earlier, values.to_vec());
        let Some(rise) = values.iter().zip(earlier).map(|(now, then)| *now + -then).reduce(Interval::hull) else {
            return false;
        };
        let total = rise * Interval::point(strides as f64);
        let last = |now: Interval| (now + total).max(Interval::ZERO);
        let is_tight = values[..wanted].iter().all(|now| {
            let last = last(*now);
            last.high.is_finite() && last.width() <= SHARE_OF_EPSILON * self.epsilon * last.low
        });
        if is_tight {
            values.iter_mut().for_each(|value| *value = last(*value));
        }
        is_tight
    }
}
