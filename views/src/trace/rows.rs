//! Which steps of a run get a row, and on which page.

use std::ops::Range;

use surely_checker::narrate::{Fold, folds};
use surely_engine::Trace;

use super::STEPS_ON_A_PAGE;

pub(super) enum Row {
    Step {
        number: usize,
        /// It is hidden while cycles are folded.
        is_repeat: bool,
    },
    Fold(Fold),
}

/// They count from the end, where the state in question is. A run that fits on one has all its rows there, so that the
/// stylesheet alone can fold it. A longer one has no rows for the steps that are folded.
pub(super) struct Pages {
    folds: Vec<Fold>,
    /// Of the steps that have a row.
    numbers: Vec<usize>,
    total: usize,
}

impl Pages {
    pub(super) fn new(trace: &Trace, is_folded: bool) -> Self {
        let mut pages = Self { folds: folds(trace), numbers: Vec::new(), total: trace.steps.len() + 1 };
        let omits = is_folded && pages.total > STEPS_ON_A_PAGE;
        pages.numbers = (0..pages.total).filter(|number| !omits || !pages.is_repeat(*number)).collect();
        pages
    }

    pub(super) fn has_folds(&self) -> bool {
        !self.folds.is_empty()
    }

    pub(super) fn omits_steps(&self) -> bool {
        self.numbers.len() < self.total
    }

    /// For each page, as in `1 to 250`.
    pub(super) fn labels(&self) -> Vec<String> {
        let spans = (0..self.numbers.len().div_ceil(STEPS_ON_A_PAGE)).map(|page| self.span(page));
        spans.map(|span| format!("{} to {}", span.start, span.end - 1)).collect()
    }

    /// From the first step on the page to the last.
    pub(super) fn span(&self, page: usize) -> Range<usize> {
        let numbers = self.numbers_on(page);
        numbers[0]..numbers[numbers.len() - 1] + 1
    }

    pub(super) fn rows(&self, page: usize) -> Vec<Row> {
        let rows = self.numbers_on(page).iter().flat_map(|&number| {
            let ended = self.folds.binary_search_by_key(&number, |fold| fold.steps.end).ok();
            let fold = ended.map(|position| Row::Fold(self.folds[position].clone()));
            fold.into_iter().chain([Row::Step { number, is_repeat: self.is_repeat(number) }])
        });
        rows.collect()
    }

    fn numbers_on(&self, page: usize) -> &[usize] {
        self.numbers.rchunks(STEPS_ON_A_PAGE).nth(page).unwrap_or(&self.numbers)
    }

    fn is_repeat(&self, number: usize) -> bool {
        let next = self.folds.partition_point(|fold| fold.steps.end <= number);
        self.folds.get(next).is_some_and(|fold| fold.steps.contains(&number))
    }
}
