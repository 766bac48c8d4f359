//! The monitor as it follows one path, with the clock for its outermost bounds.

use super::cursor::{Cursor, Words};
use super::{Experiment, Halt};
use crate::monitor::Clock;
use crate::{Monitor, MonitorState};

/// About what the monitor needs for one unit of its size.
const BYTES_PER_ENTRY: usize = 256;

pub(super) struct Watch<'a> {
    pub(super) experiment: &'a Experiment<'a>,
    /// The monitor's state, and how many of `boundaries` have passed. While this is a menu's `quiet` and the time stays
    /// below `next_boundary`, the monitor need not read the state.
    pub(super) situation: u64,
    pub(super) next_boundary: f64,
    monitor: Monitor,
    state: MonitorState,
    /// The times at which a window opens or closes, in order, and then infinity.
    boundaries: Vec<f64>,
    max_size: usize,
}

impl<'a> Watch<'a> {
    pub(super) fn new(experiment: &'a Experiment<'a>, cache_bytes: usize) -> Self {
        let monitor = experiment.monitor.clone();
        let ends =
            monitor.windows().iter().flat_map(|window| [(window.from > 0.0).then_some(window.from), Some(window.to)]);
        let mut boundaries: Vec<_> = ends.flatten().chain([f64::INFINITY]).collect();
        boundaries.sort_by(f64::total_cmp);
        let (state, max_size) = (monitor.start(), monitor.size() + cache_bytes / BYTES_PER_ENTRY);
        Self { experiment, situation: 0, next_boundary: 0.0, monitor, state, boundaries, max_size }
    }

    pub(super) fn begin(&mut self) {
        self.state = self.monitor.start();
        (self.situation, self.next_boundary) = (u64::from(self.state.0) << 32, self.boundaries[0]);
    }

    /// Reads the state at hand, which is entered and left at these times.
    #[inline(never)]
    pub(super) fn read<S: Words>(
        &mut self,
        cursor: &mut Cursor<S>,
        enter: f64,
        leave: f64,
    ) -> Result<Option<bool>, Halt> {
        if self.monitor.size() > self.max_size {
            self.state = self.monitor.forget(&self.experiment.monitor, self.state);
            cursor.forget_quiet();
        }
        if cursor.menu().deadlock {
            return self.settle(cursor, enter).map(Some);
        }
        let before = self.state;
        self.state = self.monitor.step_at(before, cursor.letter()?, self.clock(enter, leave))?;
        let passed = self.boundaries.partition_point(|&boundary| boundary < enter);
        // If this stay reaches the boundary, so does the next, which is therefore read too.
        self.next_boundary = self.boundaries[passed];
        self.situation = u64::from(self.state.0) << 32 | passed as u64;
        if self.state == before && leave < self.next_boundary {
            cursor.menu().quiet = self.situation;
        }
        Ok(self.state.verdict())
    }

    /// The verdict if the path stays in the state at hand from this time on.
    pub(super) fn settle<S: Words>(&mut self, cursor: &mut Cursor<S>, enter: f64) -> Result<bool, Halt> {
        let clock = self.clock(enter, f64::INFINITY);
        Ok(self.monitor.settle(self.state, cursor.letter()?, clock))
    }

    fn clock(&self, enter: f64, leave: f64) -> Clock {
        let mut clock = Clock::default();
        for (index, window) in self.monitor.windows().iter().enumerate() {
            let open = enter >= window.from;
            clock.open |= u64::from(open) << index;
            clock.opening |= u64::from(self.experiment.timed && !open && leave > window.from) << index;
            clock.closing |= u64::from(leave > window.to) << index;
        }
        clock
    }
}
