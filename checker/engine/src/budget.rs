//! The line between a running engine and whoever watches it.

use std::fmt;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stop {
    Cancelled = 1,
    Time,
    Memory,
}

impl fmt::Display for Stop {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Cancelled => "cancelled",
            Self::Time => "the time limit was reached",
            Self::Memory => "the memory limit was reached",
        })
    }
}

/// How far an engine has got.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// As in "12,000 states, depth 14".
    pub message: String,
    /// From 0 to 1, where the engine knows it.
    pub fraction: Option<f64>,
    /// Bounds on the number that is asked for, sound if the run ended now.
    #[serde(with = "crate::float::bounds")]
    pub bounds: Option<(f64, f64)>,
}

/// An engine polls this and reports to it. A watcher on another thread keeps the clock and the memory limit, so
/// polling is one atomic load. Clones share their state.
#[derive(Clone, Debug, Default)]
pub struct Budget {
    stop: Arc<AtomicU8>,
    parent: Option<Arc<Budget>>,
    progress: Arc<Mutex<Option<Progress>>>,
    memory_bytes: Option<usize>,
    /// The limit that the watcher keeps when the user has set none.
    default_memory_bytes: Option<fn() -> usize>,
}

impl Budget {
    pub fn new(memory_bytes: Option<usize>) -> Self {
        Self { memory_bytes, ..Self::default() }
    }

    /// Finding out the default takes a moment, so it is left until someone asks.
    pub fn with_default_memory(self, bytes: fn() -> usize) -> Self {
        Self { default_memory_bytes: Some(bytes), ..self }
    }

    /// A budget that stops with this one, and can also be stopped alone.
    pub fn child(&self) -> Self {
        Self { stop: Arc::default(), parent: Some(Arc::new(self.clone())), ..self.clone() }
    }

    /// A child that asks an engine to plan for no more than `bytes`.
    pub fn with_memory(&self, bytes: usize) -> Self {
        Self { memory_bytes: Some(self.memory_bytes_or(bytes).min(bytes)), ..self.child() }
    }

    /// The user's limit on the process's memory or, with none, as much of `wanted` as the default limit allows. It is
    /// for an engine that wants to refuse a large allocation beforehand.
    pub fn memory_bytes_or(&self, wanted: usize) -> usize {
        self.memory_bytes.unwrap_or_else(|| self.default_memory_bytes.map_or(wanted, |bytes| wanted.min(bytes())))
    }

    #[inline]
    pub fn poll(&self) -> Result<(), Stop> {
        match self.stop.load(Ordering::Relaxed) {
            0 => self.parent.as_ref().map_or(Ok(()), |parent| parent.poll()),
            1 => Err(Stop::Cancelled),
            2 => Err(Stop::Time),
            _ => Err(Stop::Memory),
        }
    }

    /// The first cause stays.
    pub fn stop(&self, cause: Stop) {
        let _ = self.stop.compare_exchange(0, cause as u8, Ordering::Relaxed, Ordering::Relaxed);
    }

    /// Does the work, and stops this budget if that takes longer than `seconds`.
    pub fn stopping_after<T>(&self, seconds: Option<f64>, work: impl FnOnce() -> T) -> T {
        let Some(limit) = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()) else { return work() };
        std::thread::scope(|scope| {
            // Dropping the sender wakes the timer.
            let (_working, timer) = channel::<()>();
            scope.spawn(move || {
                if timer.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) {
                    self.stop(Stop::Time);
                }
            });
            work()
        })
    }

    pub fn report(&self, progress: Progress) {
        *self.progress.lock().unwrap_or_else(PoisonError::into_inner) = Some(progress);
    }

    pub fn progress(&self) -> Option<Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
