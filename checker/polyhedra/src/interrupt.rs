//! Leaving an operation that takes too long, without making every operation fallible.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};

/// What the operations on this thread have cost.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// Roughly the words handled since the last report. The same operations always count the same.
    pub work: u64,
    /// The memory that the running operation holds.
    pub bytes: usize,
}

const WORK_BETWEEN_POLLS: usize = 20_000;

type Watcher = Box<dyn FnMut(Effort) -> bool>;

thread_local! {
    static WORK: Cell<usize> = const { Cell::new(0) };
    static WATCHERS: RefCell<Vec<Watcher>> = const { RefCell::new(Vec::new()) };
}

/// Unwinds to the watcher at this depth.
struct Interrupted(usize);

/// Runs `work`, or gives it up as soon as `stop` says so. Operations on this thread ask `stop` at short intervals, so it
/// must not use polyhedra itself. A polyhedron that was being changed at that moment is left meaningless.
pub fn interruptible<T>(stop: impl FnMut(Effort) -> bool + 'static, work: impl FnOnce() -> T) -> Option<T> {
    let depth = WATCHERS.with_borrow_mut(|watchers| {
        watchers.push(Box::new(stop));
        watchers.len() - 1
    });
    if depth == 0 {
        WORK.set(0);
    }
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    WATCHERS.with_borrow_mut(|watchers| watchers.truncate(depth));
    match result {
        Ok(value) => Some(value),
        Err(payload) if payload.downcast_ref().is_some_and(|Interrupted(target)| *target == depth) => None,
        Err(payload) => panic::resume_unwind(payload),
    }
}

#[inline]
pub(crate) fn charge(work: usize, bytes: usize) {
    let total = WORK.get().saturating_add(work);
    WORK.set(total);
    if total >= WORK_BETWEEN_POLLS {
        poll(bytes);
    }
}

#[cold]
fn poll(bytes: usize) {
    let effort = Effort { work: WORK.replace(0) as u64, bytes };
    if let Some(depth) = WATCHERS.with_borrow_mut(|watchers| watchers.iter_mut().position(|stop| stop(effort))) {
        panic::resume_unwind(Box::new(Interrupted(depth)));
    }
}
