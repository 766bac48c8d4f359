//! The line between a running engine and whoever watches it.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::meter::{self, Scope};
use crate::signal::{Signal, Stop};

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

/// An engine runs under this and reports to it. A watcher on another thread keeps the clock and the memory limit.
/// Clones share their state.
#[derive(Clone, Debug, Default)]
pub struct Budget {
    signal: Arc<Signal>,
    progress: Arc<Mutex<Option<Progress>>>,
    /// The part of the work that it is for, as progress names it.
    part: Option<Arc<Part>>,
    memory_bytes: Option<usize>,
    /// The limit that the watcher keeps when the user has set none.
    default_memory_bytes: Option<fn() -> usize>,
}

#[derive(Debug)]
struct Part {
    name: String,
    /// Of the whole, done before it.
    fraction: Option<f64>,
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
        Self { signal: Arc::new(self.signal.child()), ..self.clone() }
    }

    /// A child for a part of the work, which begins now. What it reports follows its name, and bounds on the part do
    /// not pass for bounds on the whole.
    pub fn for_part(&self, name: String, fraction: Option<f64>) -> Self {
        self.report(Progress { message: name.clone(), fraction, bounds: None });
        let part = match self.part.as_deref() {
            Some(outer) => Part { name: format!("{}, {name}", outer.name), fraction: outer.fraction },
            None => Part { name, fraction },
        };
        Self { part: Some(Arc::new(part)), ..self.child() }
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

    /// Does `work` on this thread until it is stopped. What it was changing then is left half done.
    pub fn run<T>(&self, work: impl FnOnce() -> T) -> Result<T, Stop> {
        meter::within(Scope::Signal(self.signal.clone()), work).ok_or_else(|| self.stopped().unwrap_or(Stop::Cancelled))
    }

    pub fn stopped(&self) -> Option<Stop> {
        self.signal.cause()
    }

    /// The first cause stays.
    pub fn stop(&self, cause: Stop) {
        self.signal.raise(cause);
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

    pub fn report(&self, mut progress: Progress) {
        if let Some(Part { name, fraction }) = self.part.as_deref() {
            progress = Progress { message: format!("{name}: {}", progress.message), fraction: *fraction, bounds: None };
        }
        *self.progress.lock().unwrap_or_else(PoisonError::into_inner) = Some(progress);
    }

    pub fn progress(&self) -> Option<Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
