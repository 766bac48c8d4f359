//! Threads that stay up between sweeps, since starting one takes as long as a sweep over 40,000 entries.
//!
//! The caller fixes the parts of a sweep, so which thread does a part changes no digit. It works on them too, and waits
//! only for parts that were begun, so a thread that gets no core delays nobody.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, RwLock, TryLockError};
use std::thread::{Builder, Thread, park, scope, yield_now};

use crate::environment::Environment;

/// With fewer, handing over the parts costs what a further thread saves.
const ENTRIES_PER_THREAD: usize = 1 << 14;
/// How often an idle thread offers its core before it sleeps. That outlasts the usual pause between two sweeps.
const YIELDS: usize = 500;

type Job<'a> = &'a (dyn Fn() + Sync);

#[derive(Default)]
struct Board {
    /// A helper holds the lock while it works on the job.
    job: RwLock<Option<Job<'static>>>,
    posted: AtomicUsize,
    is_closed: AtomicBool,
}

pub(crate) struct Team<'a> {
    board: &'a Board,
    helpers: Vec<Thread>,
}

impl Environment<'_> {
    /// Does `work` with as many threads as sweeps over so many `entries` repay.
    pub(crate) fn with_team<T>(self, entries: usize, work: impl FnOnce(&Team) -> T) -> T {
        let board = Board::default();
        scope(|scope| {
            let start = |_| Some(Builder::new().spawn_scoped(scope, || board.help()).ok()?.thread().clone());
            let helpers = (1..self.threads.min(entries / ENTRIES_PER_THREAD)).filter_map(start).collect();
            work(&Team { board: &board, helpers })
        })
    }
}

impl Team<'_> {
    /// Calls `work` on each part, in any order. It runs under no budget, so the caller counts the work.
    pub(crate) fn for_each<P>(&self, parts: impl DoubleEndedIterator<Item = P> + Send, work: impl Fn(P) + Sync) {
        if self.helpers.is_empty() {
            return parts.for_each(work);
        }
        // From opposite ends, so that two threads each find the parts of the last sweep in their own cache.
        let parts = Mutex::new(parts);
        let help = || std::iter::from_fn(|| parts.lock().ok()?.next_back()).for_each(&work);
        let _withdrawal = Withdrawal(self.board);
        // SAFETY: Only the lifetime changes. Helpers use the job only while they hold its lock, and `_withdrawal` takes
        // it off the board under that lock before `help` is dropped, also when unwinding.
        self.board.replace(Some(unsafe { std::mem::transmute::<Job<'_>, Job<'static>>(&help) }));
        self.board.posted.fetch_add(1, Ordering::Release);
        self.helpers.iter().for_each(Thread::unpark);
        std::iter::from_fn(|| parts.lock().ok()?.next()).for_each(&work);
    }
}

impl Drop for Team<'_> {
    fn drop(&mut self) {
        self.board.is_closed.store(true, Ordering::Release);
        self.helpers.iter().for_each(Thread::unpark);
    }
}

struct Withdrawal<'a>(&'a Board);

impl Drop for Withdrawal<'_> {
    fn drop(&mut self) {
        self.0.replace(None);
    }
}

impl Board {
    /// Waits for the helpers that work on the last job.
    fn replace(&self, job: Option<Job<'static>>) {
        for _ in 0..YIELDS {
            match self.job.try_write() {
                Ok(mut posted) => return *posted = job,
                Err(TryLockError::WouldBlock) => yield_now(),
                Err(TryLockError::Poisoned(_)) => break,
            }
        }
        *self.job.write().unwrap_or_else(|poisoned| poisoned.into_inner()) = job;
    }

    fn help(&self) {
        let (mut seen, mut idle) = (0, 0);
        while !self.is_closed.load(Ordering::Acquire) {
            let posted = self.posted.load(Ordering::Acquire);
            if posted != seen {
                (seen, idle) = (posted, 0);
                if let Ok(lock) = self.job.try_read() {
                    lock.iter().for_each(|job| job());
                }
            } else if idle < YIELDS {
                idle += 1;
                yield_now();
            } else {
                park();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use surely_budget::{Budget, Stop, meter};

    use super::*;

    #[test]
    fn each_part_is_done_once_and_a_stop_ends_the_team() {
        let (budget, both, mut counts) = (Budget::default(), Barrier::new(2), [0; 64]);
        let environment = Environment { budget: &budget, bytes: 0, threads: 3, eliminates: false, squares: false };
        let sweeps = |team: &Team| {
            // This ends only if another thread takes part.
            team.for_each(0..2, |_| _ = both.wait());
            (0..100).for_each(|_| team.for_each(counts.iter_mut(), |count| *count += 1));
            budget.stop(Stop::Time);
            meter::checkpoint();
        };
        assert_eq!(budget.run(|| environment.with_team(usize::MAX, sweeps)), Err(Stop::Time));
        assert_eq!(counts, [100; 64]);
    }
}
