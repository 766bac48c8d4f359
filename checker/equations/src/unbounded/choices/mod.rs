//! Guesses the limits of the two copies in `value_iteration`, for a system with choices.
//!
//! The copy on the scheduler's side needs the best policy. The other is bounded by any, so it takes the same. A guess
//! proves nothing: it is only where the sweeps of the copies go on.

mod cycle;
mod evaluation;
mod search;
mod start;

use surely_numbers::{Interval, TINY};

use self::evaluation::Evaluation;
use self::search::Search;
use super::system::System;
use crate::outcome::Limit;
use crate::problem::{Optimum, Problem};

/// Some systems need no more than so many sweeps.
const SWEEPS_BEFORE: u64 = 3;
/// A system with fewer states is swept so many times first, since a sweep costs little beside the setting up.
const FEW: usize = 16;
/// With more states, the searches of a guess miss the cache, and take as long as so many sweeps and much memory.
const MANY: usize = 1 << 22;
const SWEEPS_BEFORE_MANY: u64 = 40;
/// A guess costs little more with a smaller margin, and a second guess is seldom needed then.
const MARGIN_SHARE: f64 = 1.0 / 16.0;
/// After a guess that fails, elimination gets its turn first.
const SWEEPS_BEFORE_RETRY: u64 = 1 << 11;

pub(super) struct Guesser<'a> {
    problem: &'a Problem<'a>,
    system: &'a System,
    least_margin: f64,
    /// The sweep before which it guesses next.
    due: u64,
    has_tried: bool,
    /// That of the last guess, if that succeeded.
    margin: Option<f64>,
}

/// One of the two copies: each update is multiplied by `1 + stretch`.
#[derive(Clone, Copy)]
struct Side<'a> {
    system: &'a System,
    stretch: f64,
}

impl<'a> Guesser<'a> {
    pub(super) fn new(problem: &'a Problem<'a>, system: &'a System, least_margin: f64) -> Self {
        let due = match system.matrix.has_choices() {
            false => u64::MAX,
            true if system.matrix.state_count() < FEW => FEW as u64,
            true if is_least_cost(problem) => 0,
            true if system.matrix.state_count() > MANY => SWEEPS_BEFORE_MANY,
            true => SWEEPS_BEFORE,
        };
        Self { problem, system, least_margin, due, has_tried: false, margin: None }
    }

    /// To be called before each sweep. Tells whether it has changed the `values`, and maybe the `margin`.
    #[inline]
    pub(super) fn guess_if_due(&mut self, sweeps: u64, margin: &mut f64, values: &mut [Interval]) -> bool {
        if self.margin.take_if(|last| *last != *margin).is_some() {
            self.due = sweeps + 2;
        }
        if sweeps != self.due || !Evaluation::fits(self.system, self.problem.environment.bytes) {
            return false;
        }
        let tried = if self.has_tried { *margin } else { (*margin * MARGIN_SHARE).max(self.least_margin) };
        // After a stop the sweeps decide how to end.
        let copies = self.problem.environment.interruptible(|| self.guess(tried, values)).flatten();
        (self.due, self.has_tried) = ((8 * sweeps).max(SWEEPS_BEFORE_RETRY), true);
        let Some(copies) = copies else { return false };
        values.copy_from_slice(&copies);
        (*margin, self.margin) = (tried, Some(tried));
        true
    }

    fn guess(&self, margin: f64, start: &[Interval]) -> Result<Option<Vec<Interval>>, Limit> {
        let side = Side { system: self.system, stretch: self.problem.optimum.sign() * margin };
        let mut search = Search::new(self.problem, side, start);
        if !self.has_tried && is_least_cost(self.problem) {
            search.start_from_exits()?;
        }
        if search.run()? { search.copies() } else { Ok(None) }
    }
}

fn is_least_cost(problem: &Problem) -> bool {
    problem.optimum == Optimum::Min && problem.cap > 1.0
}

impl Side<'_> {
    #[inline(always)]
    fn end(self, value: Interval) -> f64 {
        if self.stretch < 0.0 { value.low } else { value.high }
    }
}

/// Keeps the greatest change relative to the size of the value.
#[inline(always)]
fn note_move(moved: &mut f64, old: f64, new: f64) {
    let change = (new - old).abs();
    if change > *moved * (new + TINY) {
        *moved = change / (new + TINY);
    }
}
