//! Sets of variables, as runs, so that an array costs no more than one variable.

use std::collections::BTreeMap;
use std::ops::Range;

use surely_model::VarId;

/// The end of each run by its start. No two runs touch.
#[derive(Default)]
pub(crate) struct Cells(BTreeMap<u32, u32>);

impl Cells {
    pub(crate) fn insert(&mut self, mut run: Range<u32>) {
        while let Some((&start, &end)) = self.0.range(..=run.end).next_back().filter(|(_, end)| **end >= run.start) {
            self.0.remove(&start);
            run = run.start.min(start)..run.end.max(end);
        }
        self.0.extend((!run.is_empty()).then_some((run.start, run.end)));
    }

    /// Gives the number of runs.
    pub(crate) fn add(&mut self, other: &Self) -> usize {
        other.runs().for_each(|run| self.insert(run));
        other.0.len()
    }

    pub(crate) fn runs(&self) -> impl Iterator<Item = Range<u32>> {
        self.0.iter().map(|(start, end)| *start..*end)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = VarId> {
        self.runs().flatten().map(VarId)
    }

    pub(crate) fn len(&self) -> usize {
        self.runs().map(|run| run.len()).sum()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn meets(&self, other: &Self) -> bool {
        self.runs().any(|run| other.0.range(..run.end).next_back().is_some_and(|(_, end)| *end > run.start))
    }
}
