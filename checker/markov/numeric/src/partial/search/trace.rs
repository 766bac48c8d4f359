//! A run of the model that illustrates the answer of a search.

use std::ops::ControlFlow;

use surely_engine::{Answer, Finding, Trace};
use surely_equations::graph::Route;
use surely_markov::Chain;

use super::{Search, Status};
use crate::build::Snapshot;
use crate::explain::explain;
use crate::ltl::end_of;
use crate::solve::PlanSolver;
use crate::tables::Solution;

impl Search<'_> {
    /// Adds a run under the scheduler that assures the value, if it ends where the path formula is settled.
    pub(super) fn illustrate(
        &self,
        solver: &PlanSolver,
        snapshot: &Snapshot,
        solution: &Solution,
        answer: &mut Answer,
    ) {
        let (space, is_violated) = (&snapshot.space, matches!(answer.finding, Finding::Violated));
        let shown = (space.initial_count == 1).then(|| explain(solver, solution, 0, is_violated)).flatten();
        if let Some((witness, note)) = shown
            && let end = snapshot.numbers[end_of(&witness.route)]
            && matches!(self.known[end as usize].status, Status::Goal | Status::Lost)
            && let Some(trace) =
                self.past_links(solver.chain, snapshot, &witness.route).or_else(|| witness.trace(solver.chain, space))
        {
            answer.trace = Some(trace);
            answer.notes.push(note.into());
            answer.optimal_run = (space.kind.has_choices() && !is_violated).then(|| note.into());
        }
    }

    /// Dead variables change no outcome's position, so the run takes the outcomes at the positions of the route.
    fn past_links(&self, chain: &Chain, snapshot: &Snapshot, route: &Route) -> Option<Trace> {
        let space = Some(&snapshot.space).filter(|space| space.needs.quotient.keeps_positions())?;
        let (matrix, mut from) = (&space.rows.matrix, route.start);
        let mut state = Vec::new();
        // All initial states have the one representative.
        let first = |start: &[u64]| {
            state = start.to_vec();
            ControlFlow::Break(())
        };
        chain.initial_states(first).ok()?;
        let (initial, mut steps) = (chain.unpack(&state), Vec::new());
        for &(row, to) in &route.steps {
            if !self.known[snapshot.numbers[from] as usize].is_link {
                let earlier = matrix.span(row).start - matrix.span(matrix.rows(from).start).start;
                let position = earlier + matrix.entries(row).position(|(target, _)| target == to)?;
                let mut outcomes = chain.transitions(&state).ok()?.into_iter().flat_map(|it| it.outcomes);
                let next = outcomes.nth(position)?.state;
                steps.push(chain.step(&state, &next, space.choice_of(from, row))?);
                state = next;
            }
            from = to;
        }
        Some(Trace::new(initial, steps))
    }
}
