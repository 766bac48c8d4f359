//! Turns a path through representatives into a run of the model, in the user's own variables.
//!
//! The run has a twin: the same state with its dead variables reset. The two have the same transitions in the same order.
//! The twin and the representative are images of each other under the symmetry, and so are their transitions.

use std::ops::ControlFlow;

use surely_engine::{Event, Step, Trace};
use surely_markov::{Chain, Transition};
use surely_model::Span;

use super::Quotient;

/// A lasso goes round until the run itself repeats, for at most so many steps.
const MOST_STEPS: usize = 100_000;

/// A step to a representative: by the given choice or, with none, by any.
type Hop<'s> = (Option<usize>, &'s [u64]);

struct Run<'a> {
    chain: &'a Chain<'a>,
    quotient: &'a Quotient,
    state: Vec<u64>,
    twin: Vec<u64>,
    representative: &'a [u64],
    steps: Vec<Step>,
}

impl Quotient {
    /// With the last state of the run. For a lasso, `loops_to` is as for a `Trace`.
    pub(crate) fn lift(
        &self,
        chain: &Chain,
        start: &[u64],
        hops: &[Hop],
        mut loops_to: Option<usize>,
    ) -> Option<(Trace, Vec<u64>)> {
        let mut first = None;
        let look = |state: &[u64]| {
            first = (self.image(state) == start).then(|| state.to_vec());
            if first.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        chain.initial_states(look).ok()?;
        let state = first?;
        let (initial, twin) = (chain.unpack(&state), self.without_dead(&state));
        let mut run = Run { chain, quotient: self, state, twin, representative: start, steps: Vec::new() };
        let (stem, cycle) = hops.split_at(loops_to.unwrap_or(hops.len()));
        stem.iter().try_for_each(|hop| run.follow(*hop))?;
        let mut rounds: Vec<Vec<u64>> = Vec::new();
        while !cycle.is_empty() {
            if let Some(round) = rounds.iter().position(|earlier| *earlier == run.state) {
                loops_to = Some(stem.len() + round * cycle.len());
                break;
            }
            (run.steps.len() < MOST_STEPS.max(hops.len())).then_some(())?;
            rounds.push(run.state.clone());
            cycle.iter().try_for_each(|hop| run.follow(*hop))?;
        }
        Some((Trace { loops_to, ..Trace::new(initial, run.steps) }, run.state))
    }

    fn image(&self, state: &[u64]) -> Vec<u64> {
        let mut state = state.to_vec();
        self.represent(&mut state);
        state
    }

    fn without_dead(&self, state: &[u64]) -> Vec<u64> {
        Self { symmetry: None, ..self.clone() }.image(state)
    }
}

impl<'a> Run<'a> {
    fn follow(&mut self, (choice, next): Hop<'a>) -> Option<()> {
        let transitions = self.chain.transitions(self.representative).ok()?;
        let allowed = transitions.iter().enumerate().filter(|(at, _)| choice.is_none_or(|choice| choice == *at));
        let (mut at, _) = allowed.into_iter().find(|(_, transition)| self.outcome_to(transition, next).is_some())?;
        let twins = self.chain.transitions(&self.twin).ok()?;
        if self.twin != self.representative {
            at = self.counterpart(&transitions[at], &twins, next)?;
        }
        let taken = self.outcome_to(&twins[at], next)?;
        let Transition { action, outcomes, .. } = self.chain.transitions(&self.state).ok()?.into_iter().nth(at)?;
        let outcome = outcomes.into_iter().nth(taken)?;
        let event = Event::Jump { action, firings: outcome.firings };
        self.steps.push(Step { event, state: self.chain.unpack(&outcome.state) });
        self.twin = self.quotient.without_dead(&twins[at].outcomes[taken].state);
        (self.state, self.representative) = (outcome.state, next);
        Some(())
    }

    fn outcome_to(&self, transition: &Transition, next: &[u64]) -> Option<usize> {
        transition.outcomes.iter().position(|outcome| self.quotient.image(&outcome.state) == next)
    }

    /// The transition of the twin that is most like the representative's: by where it leads, and by the text of its edges.
    fn counterpart(&self, original: &Transition, twins: &[Transition], next: &[u64]) -> Option<usize> {
        let targets = |transition: &Transition| {
            let weighed =
                transition.outcomes.iter().map(|it| (self.quotient.image(&it.state), it.exact_weight.clone()));
            let mut targets: Vec<_> = weighed.collect();
            targets.sort();
            targets
        };
        let text = |transition: &Transition| -> Vec<Span> {
            let firings = transition.outcomes.iter().take(1).flat_map(|outcome| &outcome.firings);
            firings.map(|it| self.chain.network().automaton(it.automaton).edges[it.edge.index()].span).collect()
        };
        let (its_targets, its_text) = (targets(original), text(original));
        let fitting = twins.iter().enumerate().filter(|(_, twin)| self.outcome_to(twin, next).is_some());
        fitting.min_by_key(|(_, twin)| (targets(twin) != its_targets, text(twin) != its_text)).map(|(at, _)| at)
    }
}
