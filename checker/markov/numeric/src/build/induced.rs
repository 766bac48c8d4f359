//! A space whose states are those of another under a scheduler.

use std::sync::Arc;

use surely_equations::Matrix;
use surely_numbers::ROUNDING;

use super::Space;
use super::store::Store;
use crate::kind::Kind;

/// The choices of the model that make up each row, in its order.
#[derive(Default)]
pub(super) struct Picks {
    /// Where those of each state end.
    ends: Vec<u32>,
    choices: Vec<u32>,
}

impl Space {
    /// With no state yet. It has the same initial ones, and then a state may come more than once.
    pub(crate) fn for_induced(&self) -> Self {
        let kind = if self.kind.has_rates() { self.kind } else { Kind::Dtmc };
        let (mut rows, mut store) = (self.compiled.rows(), Store::new(self.state(0).len()));
        rows.matrix = Matrix { error: self.rows.matrix.error, ..Matrix::new(kind.has_choices()) };
        store.seal();
        Self {
            kind,
            needs: self.needs.clone(),
            compiled: Arc::clone(&self.compiled),
            store,
            rows,
            initial_count: self.initial_count,
            levels: Vec::new(),
            complete: true,
            has_runs: self.has_runs,
            picks: Picks::default(),
        }
    }

    /// Adds a `state` of the `original`, whose entries have been pushed, with the mean rewards of the rows that it `picks`.
    pub(crate) fn end_induced(&mut self, original: &Self, state: usize, picks: &[(u32, f64)]) {
        let (ours, theirs) = (&mut self.rows, &original.rows);
        self.store.states.extend_from_slice(original.state(state));
        ours.matrix.end_row();
        ours.matrix.end_state();
        if picks.len() > 1 {
            // The probabilities are rounded, and so are their products and the sums of those.
            let error = theirs.matrix.error + (2 * picks.len() + 4) as f64 * ROUNDING;
            ours.matrix.error = ours.matrix.error.max(error);
        }
        for (ours, theirs) in ours.rewards.iter_mut().zip(&theirs.rewards) {
            ours.push(picks.iter().fold(0.0, |sum, &(row, probability)| sum + probability * theirs[row as usize]));
        }
        ours.exit_rates.extend(theirs.exit_rates.get(state).map(|rate| if picks.is_empty() { 1.0 } else { *rate }));
        ours.expanded.push(!picks.is_empty());
        self.picks
            .choices
            .extend(picks.iter().filter_map(|&(row, _)| original.choice_of(state, row as usize)).map(|it| it as u32));
        self.picks.ends.push(self.picks.choices.len() as u32);
    }

    /// For whoever expands a state again: the choices whose outcomes its entries are, unless those of all are.
    pub(crate) fn picked(&self, state: usize) -> Option<&[u32]> {
        let Picks { ends, choices } = &self.picks;
        let (end, first) = (*ends.get(state)?, state.checked_sub(1).map_or(0, |before| ends[before]));
        (first < end).then(|| &choices[first as usize..end as usize])
    }

    /// Those of the items, one for each of the model's choices in a state, that its entries are made of.
    pub(crate) fn kept<'i, T>(&self, state: usize, all: &'i [T]) -> Vec<&'i T> {
        match self.picked(state) {
            Some(picked) => picked.iter().map(|&choice| &all[choice as usize]).collect(),
            None => all.iter().collect(),
        }
    }
}
