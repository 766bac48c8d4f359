//! The plain build as a rival of the groups, which are not always less work.
//!
//! It stops at a goal that reads several groups, where each group alone must go on. It also solves once, where a group
//! is solved for each of its classes. So it grows with their work, and wins if it is complete first.

use surely_engine::Task;
use surely_markov::Chain;

use super::group::Group;
use super::structure::combinations;
use crate::build::{MemoryLimit, Needs, Space};

/// The groups may build or solve so many states for each of the plain space.
const LEAD: usize = 2;
/// It takes at most one in so many bytes.
const MEMORY_DIVISOR: usize = 8;

pub(super) struct Rival<'a> {
    pub space: &'a mut Space,
    chain: &'a Chain<'a>,
    task: Task<'a>,
    /// With none, it is out of the race.
    memory: Option<MemoryLimit>,
    /// It may have fewer states than the groups have combinations.
    stops_early: bool,
}

impl<'a> Rival<'a> {
    /// If it `takes_part`, its share is taken out of the `spare` memory.
    pub(super) fn new(
        chain: &'a Chain<'a>,
        space: &'a mut Space,
        task: Task<'a>,
        takes_part: bool,
        spare: &mut MemoryLimit,
    ) -> Self {
        let share = if takes_part { spare.bytes / MEMORY_DIVISOR } else { 0 };
        spare.bytes -= share;
        let memory = takes_part.then(|| MemoryLimit { bytes: space.bytes() + share, extrapolates: false });
        Self { stops_early: !space.needs.covers(&Needs::everything()), space, chain, task, memory }
    }

    pub(super) fn beats_building(&mut self, states: usize) -> bool {
        self.stops_early && self.has_fewer_than(states / LEAD)
    }

    pub(super) fn beats_solving(&mut self, states: usize, groups: &[Group]) -> bool {
        (self.stops_early || combinations(groups) < (states / LEAD) as f64) && self.has_fewer_than(states / LEAD)
    }

    fn has_fewer_than(&mut self, states: usize) -> bool {
        let Task { settings, budget, .. } = self.task;
        // The plain way meets the same error again, if it comes to that.
        self.memory.take_if(|it| self.space.grow(self.chain, states, *it, settings.thread_count(), budget).is_err());
        self.space.complete
    }
}
