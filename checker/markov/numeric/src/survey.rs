//! The values, modes and edges that a complete state space has.

use rustc_hash::FxHashSet;
use surely_engine::{ModeSurvey, Survey, VariableRange, meter};
use surely_markov::{Chain, Formula, Successors};
use surely_model::{AutomatonId, Domain, Edge, EdgeId, ModeId, Span, VarId};

use crate::build::Space;

type Ranges = Vec<(i64, i64)>;

pub(crate) fn survey(chain: &Chain, space: &Space) -> Option<Survey> {
    let (network, layout) = (chain.network(), chain.layout());
    let variables: Vec<VarId> =
        network.variable_ids().filter(|&id| !matches!(network.variable(id).domain, Domain::Mode(_))).collect();
    let mut whole = Ranges::new();
    let mut by_mode: Vec<Vec<Option<Ranges>>> =
        network.automata.iter().map(|automaton| vec![None; automaton.modes.len()]).collect();
    let mut values = Vec::new();
    for state in (0..space.len()).map(|state| space.state(state)) {
        meter::spend(1);
        values.clear();
        values.extend(variables.iter().map(|&id| layout.get(state, id)));
        let widen = |ranges: &mut Ranges| {
            ranges.resize(values.len(), (i64::MAX, i64::MIN));
            ranges
                .iter_mut()
                .zip(&values)
                .for_each(|(range, &value)| *range = (range.0.min(value), range.1.max(value)));
        };
        widen(&mut whole);
        for (automaton, modes) in network.automata.iter().zip(&mut by_mode).filter(|(_, modes)| modes.len() > 1) {
            widen(modes[layout.get(state, automaton.mode_variable) as usize].get_or_insert_default());
        }
    }
    let shown = |ranges: &Ranges| {
        variables
            .iter()
            .zip(ranges)
            .map(|(&variable, (low, high))| VariableRange { variable, range: format!("[{low}, {high}]") })
            .collect()
    };
    let mut modes = Vec::new();
    for (automaton, reached) in network.automaton_ids().zip(&by_mode) {
        for (mode, ranges) in (0..).map(ModeId).zip(reached) {
            let ranges = if reached.len() == 1 { Some(&whole) } else { ranges.as_ref() };
            modes.extend(ranges.map(|ranges| ModeSurvey { automaton, mode, ranges: shown(ranges) }));
        }
    }
    Some(Survey { exact: true, ranges: shown(&whole), modes, edges: fired_edges(chain, space)?, warnings: Vec::new() })
}

/// Takes from `modes` those that some instance is in, in the states from the `first` on.
pub(crate) fn cross_off_modes(chain: &Chain, space: &Space, first: usize, modes: &mut FxHashSet<Span>) {
    for automaton in &chain.network().automata {
        let mut sought: Vec<bool> = automaton.modes.iter().map(|mode| modes.contains(&mode.span)).collect();
        let (mut count, mut states) = (sought.iter().filter(|is_sought| **is_sought).count(), first..space.len());
        while let Some(state) = states.next().filter(|_| count > 0) {
            meter::spend_words(1, 0);
            let mode = chain.layout().get(space.state(state), automaton.mode_variable) as usize;
            if std::mem::take(&mut sought[mode]) {
                modes.remove(&automaton.modes[mode].span);
                count -= 1;
            }
        }
    }
}

/// Only the interpreter tells which edges fire, so it is asked just where one that has not fired yet might.
fn fired_edges(chain: &Chain, space: &Space) -> Option<Vec<(AutomatonId, EdgeId)>> {
    let network = chain.network();
    let mut waiting: Vec<((AutomatonId, EdgeId), &Edge, Formula)> = Vec::new();
    for automaton in network.automaton_ids() {
        let edges = (0..).map(EdgeId).zip(&network.automaton(automaton).edges);
        waiting.extend(edges.map(|(id, edge)| ((automaton, id), edge, chain.formula(&edge.guard))));
    }
    let (mut fired, mut expander, mut successors) = (FxHashSet::default(), chain.expander(), Successors::default());
    for state in (0..space.len()).map(|state| space.state(state)) {
        meter::spend(1);
        if waiting.is_empty() {
            break;
        }
        expander.expand(state, &mut successors).ok()?;
        let might_fire = waiting.iter().any(|((automaton, _), edge, guard)| {
            let mode = chain.layout().get(state, network.automaton(*automaton).mode_variable);
            edge.source.is_none_or(|source| i64::from(source.0) == mode)
                && successors.choices.iter().any(|choice| choice.action == edge.trigger.action())
                && expander.truth(guard, state).unwrap_or(true)
        });
        if might_fire {
            let outcomes = chain.transitions(state).ok()?.into_iter().flat_map(|transition| transition.outcomes);
            fired.extend(outcomes.flat_map(|outcome| outcome.firings).map(|firing| (firing.automaton, firing.edge)));
            waiting.retain(|(edge, ..)| !fired.contains(edge));
        }
    }
    let mut edges: Vec<_> = fired.into_iter().collect();
    edges.sort_unstable();
    Some(edges)
}
