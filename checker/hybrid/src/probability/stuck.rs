//! The states in which no transition can fire any more and time is bounded. In a PRISM file they are an error.

use surely_budget::meter;
use surely_engine::{Answer, Finding};
use surely_linear::Linear;
use surely_polyhedra::Polyhedron;
use surely_system::{Direction, LocationId};

use crate::job::Job;
use crate::polyhedral::{StateSet, States, System, Time, subtract};
use crate::safety::Question;
use crate::timelock::{Ends, explain};
use crate::verdict::Verdict;

impl Job<'_> {
    /// The error, if a run gets stuck in one of the locations, which are given by their discrete values.
    pub(super) fn gets_stuck<'v>(&self, locations: impl Iterator<Item = &'v [i64]>) -> Option<Answer> {
        let system = self.system;
        let mut stuck = StateSet::new();
        for id in locations.map(|values| system.locate(values)) {
            stuck.entry(id).or_insert_with(|| stuck_states(system, id));
        }
        stuck.retain(|_, sets| !sets.is_empty());
        if stuck.is_empty() {
            return None;
        }
        let decision = self.decide(Question::new(States::Initial, States::Listed(&stuck)));
        meter::checkpoint();
        if let Verdict::Unreachable(_) = decision.verdict {
            return None;
        }
        let is_reached = matches!(decision.verdict, Verdict::Reached(_));
        let mut answer = decision.into_error(system, self.budget, "model");
        if let Some(trace) = answer.trace.as_ref().filter(|_| is_reached) {
            answer.finding = Finding::Fault(Box::new(explain(system, &Ends::of(system), trace.last_state())));
        }
        Some(answer)
    }
}

/// Those in which no time passes or, under a strict bound, those from which time runs out.
fn stuck_states(system: &System, id: LocationId) -> Vec<Polyhedron> {
    let universe = system.universe();
    let mut busy: Vec<_> = system.fixed_transitions(id).iter().flat_map(|it| system.enabled(it)).collect();
    busy.extend(system.faults(id).iter().filter_map(|fault| universe.meet(&fault.region)));
    let idle = subtract(system.within_invariant(id, universe).collect(), &busy);
    match system.time(id) {
        Time::Stands | Time::Contradictory => idle,
        Time::Piecewise(flow, passages) => {
            let moving: Vec<_> =
                passages.iter().filter_map(|it| it.follow(universe, flow, Direction::Backward)).collect();
            subtract(idle, &moving)
        }
        Time::Convex(flow) => {
            let Some(whole) = system.within_invariant(id, universe).next() else { return Vec::new() };
            let earlier = |set: &Polyhedron| set.elapse_positive(flow.rates(Direction::Backward));
            let is_bounded = (0..system.dimension()).any(|real| whole.maximum(&Linear::variable(real)).is_some());
            let coming: Vec<_> =
                busy.iter().flat_map(|set| system.within_invariant(id, set)).map(|it| earlier(&it)).collect();
            let dead = if is_bounded { subtract(idle, &coming) } else { Vec::new() };
            let at_walls = subtract(dead.clone(), &[earlier(&whole)]);
            let doomed: Vec<_> = at_walls.iter().map(earlier).chain(at_walls.iter().cloned()).collect();
            subtract(dead, &doomed).into_iter().chain(at_walls).collect()
        }
    }
}
