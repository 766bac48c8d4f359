//! The states of each group, and runs of the whole network in which one group moves at a time.

use surely_engine::{Answer, Task, Trace};
use surely_equations::graph::{Predecessors, Route, shortest_route};
use surely_markov::Chain;
use surely_model::Network;

use super::partition::Partition;
use crate::build::{MemoryLimit, Needs, STATES_TO_TELL_A_COUNTER, Space};
use crate::error::Error;

/// A group with so many states is built only if the check reads it.
const MANY_STATES: usize = 4 * STATES_TO_TELL_A_COUNTER;
/// With fewer combinations of the other groups, the plain build is not much larger than that of one large group.
const LEAST_GAIN: usize = 16;

pub(super) struct Group<'n> {
    pub chain: Chain<'n>,
    pub space: Space,
    pub is_read: bool,
}

pub(super) enum Unbuilt {
    /// The group with this number has an error in this state.
    Faulty(usize, usize),
    Unfit,
}

impl<'n> Group<'n> {
    pub(super) fn new(partition: &Partition, network: &'n Network, needs: impl Fn(&Chain) -> Needs) -> Self {
        let chain = Chain::new(network);
        Self { space: Space::new(&chain, partition.kind, needs(&chain)), chain, is_read: false }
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
pub(super) fn build(groups: &mut [Group], task: Task, memory: MemoryLimit) -> Result<(), Unbuilt> {
    let mut bytes = memory.bytes / 2;
    let mut grow = |number: usize, Group { chain, space, .. }: &mut Group, enough: usize| {
        let memory = MemoryLimit { bytes: bytes + space.bytes(), extrapolates: true };
        let grown = space.grow(chain, enough, memory, task.settings.thread_count(), task.budget);
        bytes = memory.bytes.saturating_sub(space.bytes());
        match grown {
            Ok(()) => Ok(()),
            Err(Error::Fault(_, Some(state))) => Err(Unbuilt::Faulty(number, state)),
            Err(_) => Err(Unbuilt::Unfit),
        }
    };
    for (number, group) in groups.iter_mut().enumerate() {
        grow(number, group, STATES_TO_TELL_A_COUNTER)?;
        if !group.space.complete && !group.space.has_runaway_counter(&group.chain) {
            grow(number, group, MANY_STATES)?;
        }
    }
    let largest = (0..groups.len()).filter(|&at| groups[at].is_read).max_by_key(|&at| groups[at].space.len());
    let others = (0..groups.len()).filter(|&at| Some(at) != largest);
    let gain = others.map(|at| groups[at].space.len()).fold(1, usize::saturating_mul);
    for (number, group) in groups.iter_mut().enumerate() {
        while group.is_read && !group.space.complete {
            if gain < LEAST_GAIN || group.space.has_runaway_counter(&group.chain) {
                return Err(Unbuilt::Unfit);
            }
            let enough = 2 * group.space.len();
            grow(number, group, enough)?;
        }
    }
    // In lockstep, one group that cannot move stops all.
    let keeps_moving = |Group { space, .. }: &Group| space.complete && space.rows.deadlocks == 0;
    groups.iter().all(|group| group.space.kind.has_rates() || keeps_moving(group)).then_some(()).ok_or(Unbuilt::Unfit)
}

/// The states of a whole ctmc in which each of these groups in turn follows its route.
pub(super) fn interleaved(partition: &Partition, groups: &[Group], routes: &[(usize, Route)]) -> Vec<Vec<u64>> {
    let (mut states, mut state) = (vec![partition.start.clone()], partition.start.clone());
    for (number, route) in routes {
        let Group { chain, space, .. } = &groups[*number];
        for &(_, to) in &route.steps {
            for (own, &id) in chain.network().variable_ids().zip(&partition.members[*number].variables) {
                partition.chain.layout().set(&mut state, id, chain.layout().get(space.state(to), own));
            }
            states.push(state.clone());
        }
    }
    states
}

pub(super) fn trace_through(chain: &Chain, states: &[Vec<u64>]) -> Option<Trace> {
    let steps = states.windows(2).map(|pair| chain.step(&pair[0], &pair[1], None));
    Some(Trace::new(chain.unpack(states.first()?), steps.collect::<Option<_>>()?))
}

/// The error in a state of a group, as the plain build would report it. None unless that is sure to get there.
pub(super) fn fault(partition: &Partition, groups: &[Group], at: (usize, usize), task: Task) -> Option<Answer> {
    let (chain, (number, faulty)) = (partition.chain, at);
    let route = groups[number].route(|_| true, |state| state == faulty).filter(|_| partition.kind.has_rates())?;
    let states = interleaved(partition, groups, &[(number, route)]);
    let is_expanded = |state: &Vec<u64>| {
        Needs::of(chain, &task.check.property).reaches.iter().any(|reach| {
            let mut stops = reach.stops.iter();
            stops.all(|(stop, truth)| chain.evaluate(stop, state, None).is_ok_and(|found| found.is_true() != *truth))
        })
    };
    let fault = chain.transitions(states.last()?).err().filter(|_| states.iter().all(is_expanded))?;
    Some(Answer::fault(*fault, Some(trace_through(chain, &states)?)))
}
