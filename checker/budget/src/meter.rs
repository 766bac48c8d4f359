//! Counts the work of this thread, and unwinds it when it is to stop.
//!
//! Work is counted in units of about a microsecond. The count does not depend on the clock, so a run on one thread
//! always takes the same route.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex};

use crate::signal::Signal;
use crate::turns::{Seat, lock};

const UNITS_PER_CHECKPOINT: u64 = 100;
const WORDS_PER_UNIT: usize = 400;
/// Words are passed on in lots of this many, which keeps the count in inner loops to one addition.
const WORDS_PER_LOT: usize = 20_000;
/// An operation that holds much memory pays more for its work, and so falls behind leaner strategies.
const BYTES_PER_SURCHARGE: usize = 1 << 20;

thread_local! {
    static SPENT: Cell<u64> = const { Cell::new(0) };
    static WORDS: Cell<usize> = const { Cell::new(0) };
    static NEXT_CHECKPOINT: Cell<u64> = const { Cell::new(0) };
    static SCOPES: RefCell<Vec<Scope>> = const { RefCell::new(Vec::new()) };
    static SEAT: RefCell<Option<Seat>> = const { RefCell::new(None) };
    /// The work on shared data since this thread last gave way.
    static SHARED: Cell<u64> = const { Cell::new(0) };
    static LOCKS_HELD: Cell<u32> = const { Cell::new(0) };
}

/// What ends a piece of work early.
pub(crate) enum Scope {
    Signal(Arc<Signal>),
    Until(u64),
}

struct Stopped;

/// The work done on this thread, and by the portfolios that it ran.
#[inline]
pub fn spent() -> u64 {
    SPENT.get()
}

/// Counts work. May wait for this thread's turn, and unwinds if the work is to stop.
#[inline]
pub fn spend(units: u64) {
    SPENT.set(spent() + units);
    if spent() >= NEXT_CHECKPOINT.get() {
        checkpoint();
    }
}

/// The same for an operation that handles about so many machine words, and holds so many bytes meanwhile.
#[inline]
pub fn spend_words(words: usize, bytes: usize) {
    let total = WORDS.get().saturating_add(words);
    WORDS.set(total);
    if total >= WORDS_PER_LOT {
        pass_on_words(bytes);
    }
}

#[cold]
fn pass_on_words(bytes: usize) {
    spend((WORDS.replace(0) / WORDS_PER_UNIT * (1 + bytes / BYTES_PER_SURCHARGE)) as u64);
}

/// Unwinds now if the work is to stop. `spend` calls it often enough where work is counted.
#[cold]
pub fn checkpoint() {
    NEXT_CHECKPOINT.set(spent() + UNITS_PER_CHECKPOINT);
    if LOCKS_HELD.get() == 0 {
        with_seat(|seat| seat.give_way(spent(), || SHARED.take()));
    }
    let is_over = |scope: &Scope| match scope {
        Scope::Signal(signal) => signal.cause().is_some(),
        Scope::Until(end) => spent() > *end,
    };
    if SCOPES.with_borrow(|scopes| scopes.iter().any(is_over)) {
        resume_unwind(Box::new(Stopped));
    }
}

/// None if this scope, or one around it, ended the work.
pub(crate) fn within<T>(scope: Scope, work: impl FnOnce() -> T) -> Option<T> {
    SCOPES.with_borrow_mut(|scopes| {
        if scopes.is_empty() {
            WORDS.set(0);
        }
        scopes.push(scope);
    });
    let result = catch_unwind(AssertUnwindSafe(work));
    SCOPES.with_borrow_mut(Vec::pop);
    result.map(Some).unwrap_or_else(|payload| if payload.is::<Stopped>() { None } else { resume_unwind(payload) })
}

/// Does `work` unless it needs more than `units`.
pub fn limited<T>(units: u64, work: impl FnOnce() -> T) -> Option<T> {
    let result = within(Scope::Until(spent().saturating_add(units)), work);
    if result.is_none() {
        checkpoint();
    }
    result
}

/// The work that the limits around this point still allow.
pub fn allowance() -> u64 {
    let ends = |scopes: &Vec<Scope>| {
        scopes.iter().filter_map(|it| if let Scope::Until(end) = it { Some(*end) } else { None }).min()
    };
    SCOPES.with_borrow(ends).filter(|end| *end < u64::MAX).map_or(u64::MAX, |end| end.saturating_sub(spent()))
}

/// Does `work` even if the budget has run out, to report what was found.
pub fn overtime<T>(work: impl FnOnce() -> T) -> T {
    let scopes = SCOPES.replace(vec![Scope::Until(u64::MAX)]);
    let result = work();
    SCOPES.set(scopes);
    result
}

/// Works on shared data without giving up the turn, which the next strategy would spend waiting for the lock. A stop
/// may leave at any `spend`, so the data must only ever gain finished entries.
pub fn locked<D, T>(data: &Mutex<D>, work: impl FnOnce(&mut D) -> T) -> T {
    /// With the work that was done before.
    struct Held(u64);
    impl Drop for Held {
        #[inline]
        fn drop(&mut self) {
            LOCKS_HELD.set(LOCKS_HELD.get() - 1);
            if LOCKS_HELD.get() == 0 {
                SHARED.set(SHARED.get() + spent() - self.0);
            }
        }
    }
    LOCKS_HELD.set(LOCKS_HELD.get() + 1);
    let _held = Held(spent());
    work(&mut lock(data))
}

pub(crate) fn set_spent(units: u64) {
    SPENT.set(units);
}

/// Does nothing outside a portfolio.
pub(crate) fn with_seat(act: impl FnOnce(&mut Seat)) {
    SEAT.with_borrow_mut(|seat| seat.as_mut().map(act));
}

/// Does `work` in the turns of a seat, and frees its core afterwards, also after a panic.
pub(crate) fn seated(seat: Seat, work: impl FnOnce()) {
    struct Occupied;
    impl Drop for Occupied {
        fn drop(&mut self) {
            if let Some(seat) = SEAT.take() {
                seat.leave(spent());
            }
        }
    }
    NEXT_CHECKPOINT.set(spent());
    SHARED.set(0);
    SEAT.set(Some(seat));
    let _occupied = Occupied;
    work();
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Budget, Stop};

    fn forever() {
        loop {
            spend(1);
        }
    }

    #[test]
    fn a_limit_ends_only_the_work_within_it() {
        let start = spent();
        assert_eq!(limited(10_000, || (limited(1_000, forever), limited(1_000, || 7))), Some((None, Some(7))));
        assert!((1_000..=1_000 + UNITS_PER_CHECKPOINT).contains(&(spent() - start)));
    }

    #[test]
    fn a_stop_passes_through_limits_and_spares_the_parent() {
        let parent = Budget::default();
        let child = parent.child();
        let stopped = || {
            child.stop(Stop::Time);
            limited(u64::MAX, forever);
            unreachable!("the stop was taken for the limit");
        };
        assert_eq!(parent.run(|| child.run(stopped).err()), Ok(Some(Stop::Time)));
        assert_eq!(parent.stopped(), None);
    }

    #[test]
    fn overtime_outlasts_a_stop() {
        let (budget, mut is_done) = (Budget::default(), false);
        budget.stop(Stop::Memory);
        let report = || {
            overtime(checkpoint);
            is_done = true;
            checkpoint();
        };
        assert_eq!((budget.run(report), is_done), (Err(Stop::Memory), true));
    }
}
