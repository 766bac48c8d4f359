//! Runs of the model along the paths of a space.

use surely_engine::{Answer, Trace};
use surely_equations::graph::{Route, shortest_route};
use surely_markov::{Chain, Fault};

use super::Space;

impl Space {
    fn route_to(&self, goal: usize) -> Option<Route> {
        shortest_route(&self.rows.matrix, self.len(), 0..self.initial_count, |_, _| true, |state| state == goal)
    }

    pub(crate) fn trace_to(&self, chain: &Chain, goal: usize) -> Option<Trace> {
        self.trace(chain, &self.route_to(goal)?, None)
    }

    /// For a lasso, `loops_to` is as for a `Trace`.
    pub(crate) fn trace(&self, chain: &Chain, route: &Route, loops_to: Option<usize>) -> Option<Trace> {
        self.run(chain, route, loops_to).map(|(trace, _)| trace)
    }

    /// The error for a fault in a state, with a trace to it.
    pub(crate) fn fault_in(&self, chain: &Chain, fault: Fault, state: Option<usize>) -> Answer {
        let Some((trace, end)) = state.and_then(|state| self.run(chain, &self.route_to(state)?, None)) else {
            return Answer::fault(*fault, None);
        };
        // The fault of a representative names its variables, and not those of the run.
        let is_elsewhere = state.is_some_and(|state| self.state(state) != end);
        let own = is_elsewhere.then(|| chain.transitions(&end).err()).flatten();
        Answer::fault(*own.unwrap_or(fault), Some(trace))
    }

    /// With its last state.
    fn run(&self, chain: &Chain, route: &Route, loops_to: Option<usize>) -> Option<(Trace, Vec<u64>)> {
        if !self.has_runs {
            return None;
        }
        let mut from = route.start;
        let hop = |&(row, to): &(usize, usize)| (self.choice_of(std::mem::replace(&mut from, to), row), self.state(to));
        let (mut state, hops): (_, Vec<_>) = (self.state(route.start), route.steps.iter().map(hop).collect());
        if !self.needs.quotient.is_trivial() {
            return self.needs.quotient.lift(chain, state, &hops, loops_to);
        }
        let initial = chain.unpack(state);
        let steps = hops.into_iter().map(|(choice, to)| chain.step(std::mem::replace(&mut state, to), to, choice));
        let trace = Trace::new(initial, steps.collect::<Option<_>>()?);
        Some((Trace { loops_to, ..trace }, state.to_vec()))
    }
}

/// The run through these states of the model, by the first transition that fits each step.
pub(crate) fn trace_through(chain: &Chain, states: &[Vec<u64>]) -> Option<Trace> {
    let steps = states.array_windows().map(|[from, to]| chain.step(from, to, None));
    Some(Trace::new(chain.unpack(states.first()?), steps.collect::<Option<_>>()?))
}
