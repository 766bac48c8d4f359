//! Works through parts in their order on several threads, where each part waits for those before it that it reads.
//!
//! Each part sees what it would see on one thread, so threads change no digit. A long wait means that some thread has no
//! core. Each further part might then wait as long, so one thread does the rest.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use crate::environment::Environment;

/// More would only wait for each other.
const MOST_THREADS: usize = 4;
/// About a tenth of a millisecond.
const LONG_WAIT: usize = 1 << 12;

#[derive(Default)]
struct Relay {
    /// How many parts have passed the baton on.
    passed: AtomicUsize,
    is_crowded: AtomicBool,
}

/// A part's place in the order.
pub(super) struct Baton<'a> {
    relay: &'a Relay,
    position: usize,
}

impl Baton<'_> {
    /// Until all parts before this one have passed it on, but for the last so many.
    #[inline]
    pub(super) fn wait_for_all_but(&self, last: usize) {
        let mut spins = 0;
        while self.relay.passed.load(Ordering::Acquire) < self.position.saturating_sub(last) {
            spins += 1;
            if spins < LONG_WAIT {
                std::hint::spin_loop();
            } else {
                self.relay.is_crowded.store(true, Ordering::Relaxed);
                std::thread::yield_now();
            }
        }
    }

    /// Lets later parts read what this one has written.
    #[inline]
    pub(super) fn pass_on(self) {}
}

/// So a part that panics holds up no other.
impl Drop for Baton<'_> {
    #[inline]
    fn drop(&mut self) {
        self.wait_for_all_but(0);
        self.relay.passed.store(self.position + 1, Ordering::Release);
    }
}

/// The results, in the order of the `parts`. It takes as many threads as so many `entries` repay.
pub(super) fn relay<P: Send, T: Send + Default + Clone>(
    environment: Environment,
    entries: usize,
    parts: impl ExactSizeIterator<Item = P> + Send,
    work: impl Fn(P, Baton) -> T + Sync,
) -> Vec<T> {
    let (relay, mut results) = (Relay::default(), vec![T::default(); parts.len()]);
    let queue = Mutex::new(parts.zip(&mut results).enumerate());
    let threads = environment.threads.clamp(1, MOST_THREADS);
    Environment { threads, ..environment }.in_parts(&mut [(); MOST_THREADS][..threads], entries, |thread, _| {
        let next = || (thread == 0 || !relay.is_crowded.load(Ordering::Relaxed)).then(|| queue.lock().ok()?.next())?;
        for (position, (part, result)) in std::iter::from_fn(next) {
            *result = work(part, Baton { relay: &relay, position });
        }
    });
    drop(queue);
    results
}
