//! Keeps one piece of work within its limits, from another thread.

use std::time::{Duration, Instant};

use surely_engine::{Budget, Stop};

/// How long an engine may take to notice that it was stopped.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    pub seconds: Option<f64>,
    /// For the whole process.
    pub megabytes: Option<usize>,
}

impl Limits {
    pub fn bytes(self) -> Option<usize> {
        self.megabytes.map(|megabytes| megabytes.saturating_mul(1 << 20))
    }
}

#[derive(Debug)]
pub struct Watch {
    pub budget: Budget,
    pub started: Instant,
    limits: Limits,
    stopped: Option<Instant>,
}

impl Watch {
    /// How often to call `overdue`.
    pub const TICK: Duration = Duration::from_millis(10);

    pub fn new(limits: Limits) -> Self {
        Self { budget: Budget::new(limits.bytes()), started: Instant::now(), limits, stopped: None }
    }

    /// Stops the budget at a limit. Gives the cause once the work has ignored a stop for too long, or has gone on to
    /// twice its memory.
    pub fn overdue(&mut self) -> Option<Stop> {
        let resident = || memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem);
        let memory_share = self.limits.bytes().map_or(0.0, |limit| resident() as f64 / limit as f64);
        if memory_share > 1.0 {
            self.budget.stop(Stop::Memory);
        } else if self.limits.seconds.is_some_and(|limit| self.started.elapsed().as_secs_f64() >= limit) {
            self.budget.stop(Stop::Time);
        }
        let cause = self.budget.poll().err()?;
        let ignored_for = self.stopped.get_or_insert_with(Instant::now).elapsed();
        (ignored_for >= GRACE || memory_share > 2.0 && ignored_for >= Self::TICK).then_some(cause)
    }
}
