//! Turns a path through representatives into a run of the model, in the user's own variables.
//!
//! The run has a twin: its state, renamed as the representative is. So the twin differs from the representative only in dead
//! variables, and the two have the same transitions in the same order. The transitions of the run are images of the twin's.
//! Nothing here needs the same variables to be found dead in like automata.

use std::ops::ControlFlow;

use rustc_hash::FxHashMap;
use surely_engine::{Event, Firing, Step, Trace, meter};
use surely_markov::{Chain, Outcome, Transition};
use surely_model::{ActionId, Span};

use super::Quotient;

/// A lasso goes round until the run itself repeats, for at most so many steps.
const MOST_STEPS: usize = 100_000;
/// What the meter counts for a step of a lasso.
const UNITS_PER_STEP: u64 = 20;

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
        let (initial, twin) = (chain.unpack(&state), self.renamed_like(&state, &state));
        let mut run = Run { chain, quotient: self, state, twin, representative: start, steps: Vec::new() };
        let (stem, cycle) = hops.split_at(loops_to.unwrap_or(hops.len()));
        stem.iter().try_for_each(|hop| run.follow(*hop))?;
        let mut rounds = FxHashMap::default();
        while !cycle.is_empty() {
            if let Some(earlier) = rounds.insert(run.state.clone(), run.steps.len()) {
                loops_to = Some(earlier);
                break;
            }
            (run.steps.len() < MOST_STEPS.max(hops.len())).then_some(())?;
            meter::spend(UNITS_PER_STEP * cycle.len() as u64);
            cycle.iter().try_for_each(|hop| run.follow(*hop))?;
        }
        Some((Trace { loops_to, ..Trace::new(initial, run.steps) }, run.state))
    }

    fn image(&self, state: &[u64]) -> Vec<u64> {
        let mut state = state.to_vec();
        self.represent(&mut state);
        state
    }

    /// The one that stands for its orbit, with no variable reset.
    fn orbit(&self, state: &[u64]) -> Vec<u64> {
        Self { dead: None, ..self.clone() }.image(state)
    }

    /// The `state` under the renaming that takes the `guide` to its representative.
    fn renamed_like(&self, state: &[u64], guide: &[u64]) -> Vec<u64> {
        let (mut state, guide) = (state.to_vec(), Self { symmetry: None, ..self.clone() }.image(guide));
        if let Some(symmetry) = &self.symmetry {
            symmetry.carry(guide, &mut state);
        }
        state
    }
}

impl<'a> Run<'a> {
    fn follow(&mut self, (choice, next): Hop<'a>) -> Option<()> {
        let (chain, quotient) = (self.chain, self.quotient);
        let transitions = chain.transitions(self.representative).ok()?;
        let mut allowed = transitions.iter().enumerate().filter(|(at, _)| choice.is_none_or(|choice| choice == *at));
        let leads_on = |outcome: &Outcome| quotient.image(&outcome.state) == next;
        let (at, taken) = allowed.find_map(|(at, it)| Some((at, it.outcomes.iter().position(leads_on)?)))?;
        let twins = chain.transitions(&self.twin).ok()?;
        let reached = twins.get(at)?.outcomes.get(taken)?;
        let (action, outcome) = match self.state == self.twin {
            true => (twins[at].action, reached.clone()),
            false => self.counterpart(&twins[at], reached)?,
        };
        let event = Event::Jump { action, firings: outcome.firings };
        self.steps.push(Step { event, state: chain.unpack(&outcome.state) });
        self.twin = quotient.renamed_like(&reached.state, &transitions[at].outcomes[taken].state);
        (self.state, self.representative) = (outcome.state, next);
        Some(())
    }

    /// The outcome of the run that is most like one of the twin: by where its transition leads, and by the text of its branches.
    fn counterpart(&self, original: &Transition, reached: &Outcome) -> Option<(Option<ActionId>, Outcome)> {
        let (network, quotient) = (self.chain.network(), self.quotient);
        let targets = |transition: &Transition| {
            let weighed = transition.outcomes.iter().map(|it| (quotient.orbit(&it.state), it.exact_weight.clone()));
            let mut targets: Vec<_> = weighed.collect();
            targets.sort();
            targets
        };
        let text = |outcome: &Outcome| -> Vec<(Span, u32)> {
            let edge = |it: &Firing| &network.automaton(it.automaton).edges[it.edge.index()];
            outcome.firings.iter().map(|it| (edge(it).span, it.branch)).collect()
        };
        let (its_targets, its_text, its_orbit) = (targets(original), text(reached), quotient.orbit(&reached.state));
        let transitions = self.chain.transitions(&self.state).ok()?;
        let fitting = transitions.iter().filter_map(|transition| {
            let outcomes = transition.outcomes.iter().filter(|it| quotient.orbit(&it.state) == its_orbit);
            Some((transition, outcomes.min_by_key(|it| text(it) != its_text)?))
        });
        let best = fitting.min_by_key(|(transition, it)| (targets(transition) != its_targets, text(it) != its_text));
        best.map(|(transition, outcome)| (transition.action, outcome.clone()))
    }
}
