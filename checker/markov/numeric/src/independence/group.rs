//! The states of each group, and runs of the whole network in which one group moves at a time.

use surely_engine::{Answer, Task};
use surely_equations::graph::{Predecessors, Route, shortest_route};
use surely_markov::Chain;
use surely_model::{Check, Expr, Network, Property};

use super::partition::Partition;
use super::rival::Rival;
use crate::build::{MemoryLimit, Needs, STATES_TO_TELL_A_COUNTER, Space, trace_through};
use crate::error::Error;
use crate::kind::Kind;
use crate::pursuit::SMALL;
use crate::reduction::Reducer;

/// A group with so many states is built only if the check reads it.
const MANY_STATES: usize = 4 * STATES_TO_TELL_A_COUNTER;
/// With fewer combinations of the other groups, the plain build is not much larger than that of one large group.
const LEAST_GAIN: usize = 16;

pub(super) struct Group<'n> {
    pub chain: Chain<'n>,
    pub space: Space,
    /// It has all that the check reads of this group, each as a quantity. A quotient of the space keeps those.
    readings: Check,
    is_read: bool,
}

pub(super) enum Unbuilt {
    /// The group with this number has an error in this state.
    Faulty(usize, usize),
    Unfit,
}

impl<'n> Group<'n> {
    pub(super) fn new(kind: Kind, network: &'n Network, readings: Vec<Expr>, needs: impl Fn(&Chain) -> Needs) -> Self {
        let (chain, span, is_read) = (Chain::new(network), network.initial.span, !readings.is_empty());
        let readings = Check::plain(String::new(), Property::Value(Expr::and(readings, span)), span);
        Self { space: Space::new(&chain, kind, needs(&chain)), chain, readings, is_read }
    }

    /// Goes on until the space is complete, has `enough` states, or seems to have no end. It fails once it
    /// `is_beaten` with its number of states.
    fn grow(
        &mut self,
        enough: usize,
        mut is_beaten: impl FnMut(usize) -> bool,
        task: Task,
        memory: MemoryLimit,
    ) -> Result<(), Error> {
        let Self { chain, space, readings, .. } = self;
        let mut reducer = Reducer::new(chain, Task { check: readings, ..task });
        while !space.complete && space.len() < enough {
            if space.len() >= STATES_TO_TELL_A_COUNTER && space.has_runaway_counter(chain) {
                break;
            }
            if is_beaten(space.len()) {
                return Err(Error::TooLarge);
            }
            space.grow(chain, SMALL.max(2 * space.len()), memory, task.settings.thread_count(), task.budget)?;
            if let Some(quotient) = reducer.better(chain, space, |_| true) {
                *space = Space::new(chain, space.kind, Needs { quotient, ..space.needs.clone() });
            }
        }
        Ok(())
    }

    /// Whether each closed component is known to have the period 1, since it has a loop.
    pub(super) fn is_aperiodic(&self) -> bool {
        let matrix = &self.space.rows.matrix;
        let has_loop = |state: usize| matrix.successors(state).contains(&(state as u32));
        let mut meets_loop: Vec<bool> = (0..self.space.len()).map(has_loop).collect();
        Predecessors::new(matrix).attract(&mut meets_loop, |_, _| true);
        meets_loop.into_iter().all(|meets| meets)
    }

    /// A shortest one from the start.
    pub(super) fn route(&self, may_leave: impl Fn(usize) -> bool, is_goal: impl Fn(usize) -> bool) -> Option<Route> {
        shortest_route(&self.space.rows.matrix, self.space.len(), 0..1, |_, state| may_leave(state), is_goal)
    }
}

/// Completes the spaces of the groups that are read, and of all that are small.
pub(super) fn build(groups: &mut [Group], plain: &mut Rival, task: Task, memory: MemoryLimit) -> Result<(), Unbuilt> {
    let (mut bytes, mut states) = (memory.bytes / 2, 0);
    let mut grow = |number: usize, group: &mut Group, enough: usize| {
        let memory = MemoryLimit { bytes: bytes + group.space.bytes(), extrapolates: true };
        let others = states - group.space.len();
        let grown = group.grow(enough, |own| plain.beats_building(others + own), task, memory);
        states = others + group.space.len();
        bytes = memory.bytes.saturating_sub(group.space.bytes());
        grown.map_err(|error| {
            if let Error::Fault(_, Some(state)) = error { Unbuilt::Faulty(number, state) } else { Unbuilt::Unfit }
        })
    };
    groups.iter_mut().enumerate().try_for_each(|(number, group)| grow(number, group, MANY_STATES))?;
    let largest = (0..groups.len()).filter(|&at| groups[at].is_read).max_by_key(|&at| groups[at].space.len());
    let others = (0..groups.len()).filter(|&at| Some(at) != largest);
    let gain = others.map(|at| groups[at].space.len()).fold(1, usize::saturating_mul);
    for (number, group) in groups.iter_mut().enumerate().filter(|(_, group)| group.is_read && !group.space.complete) {
        if gain >= LEAST_GAIN {
            grow(number, group, usize::MAX)?;
        }
        group.space.complete.then_some(()).ok_or(Unbuilt::Unfit)?;
    }
    // In lockstep, one group that cannot move stops all.
    let keeps_moving = |Group { space, .. }: &Group| space.complete && space.rows.deadlocks == 0;
    groups.iter().all(|group| group.space.kind.has_rates() || keeps_moving(group)).then_some(()).ok_or(Unbuilt::Unfit)
}

/// The states of a whole ctmc in which each of these groups in turn follows its route.
pub(super) fn interleaved(partition: &Partition, groups: &[Group], routes: &[(usize, Route)]) -> Option<Vec<Vec<u64>>> {
    let (mut states, mut state) = (vec![partition.start.clone()], partition.start.clone());
    for (number, route) in routes {
        let Group { chain, space, .. } = &groups[*number];
        for step in space.trace(chain, route, None)?.steps {
            for (value, &id) in step.state.iter().zip(&partition.members[*number].variables) {
                partition.chain.layout().set(&mut state, id, value.to_int()?);
            }
            states.push(state.clone());
        }
    }
    Some(states)
}

/// The error in a state of a group, as the plain build would report it. None unless that is sure to get there.
pub(super) fn fault(partition: &Partition, groups: &[Group], at: (usize, usize), task: Task) -> Option<Answer> {
    let (chain, (number, faulty)) = (partition.chain, at);
    let route = groups[number].route(|_| true, |state| state == faulty).filter(|_| partition.kind.has_rates())?;
    let states = interleaved(partition, groups, &[(number, route)])?;
    let needs = Needs::of(chain, &task.check.property);
    let is_expanded = |state: &Vec<u64>| {
        needs.reaches.iter().any(|reach| {
            let mut stops = reach.stops.iter();
            stops.all(|(stop, truth)| chain.evaluate(stop, state, None).is_ok_and(|found| found.is_true() != *truth))
        })
    };
    let fault = chain.transitions(states.last()?).err().filter(|_| states.iter().all(is_expanded))?;
    Some(Answer::fault(*fault, Some(trace_through(chain, &states)?)))
}
