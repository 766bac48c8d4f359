//! What a solver may use besides time.

use std::thread::{Builder, scope};

use surely_engine::Settings;

/// Starting a thread costs about as much as a sweep over a third of this many entries.
const ENTRIES_PER_THREAD: usize = 1 << 17;

#[derive(Clone, Copy)]
pub(crate) struct Means {
    /// The memory that the state space leaves free.
    pub bytes: usize,
    pub threads: usize,
    pub eliminates: bool,
    pub squares: bool,
    /// Whether a small model is solved in rationals although its bounds would do.
    pub shows_fractions: bool,
}

impl Means {
    pub(crate) fn new(settings: &Settings, bytes: usize) -> Self {
        let is_on = |technique: &str| settings.techniques.get(technique) != Some(&false);
        Self {
            bytes,
            threads: settings.thread_count(),
            eliminates: is_on("elimination"),
            squares: is_on("squaring"),
            shows_fractions: is_on("fractions"),
        }
    }

    /// Calls `fill` on parts of `items`, each with its offset, on as many threads as the `entries` behind them repay.
    pub(crate) fn in_parts<T: Send>(self, items: &mut [T], entries: usize, fill: impl Fn(usize, &mut [T]) + Sync) {
        let threads = self.threads.min(entries / ENTRIES_PER_THREAD);
        if threads < 2 {
            return fill(0, items);
        }
        // Many parts, so that a thread that starts late, or never, delays nobody.
        let size = items.len().div_ceil(8 * threads).max(1);
        let parts = std::sync::Mutex::new(items.chunks_mut(size).enumerate());
        let work = || std::iter::from_fn(|| parts.lock().ok()?.next()).for_each(|(at, part)| fill(at * size, part));
        scope(|scope| {
            (1..threads).for_each(|_| drop(Builder::new().spawn_scoped(scope, work)));
            work();
        });
    }
}
