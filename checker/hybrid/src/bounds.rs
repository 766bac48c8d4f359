//! The least and greatest value of a linear form over many polyhedra.

use std::cmp::Ordering;

use surely_budget::meter;
use surely_engine::{End, Interval};
use surely_linear::{Bound, Linear};
use surely_polyhedra::Polyhedron;

/// Empty at first.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Bounds(pub Option<Interval>);

impl Bounds {
    /// `set` is not empty.
    pub(crate) fn include(&mut self, set: &Polyhedron, form: &Linear) {
        self.extend(&Self::of(set, form));
    }

    /// `set` is not empty.
    pub(crate) fn of(set: &Polyhedron, form: &Linear) -> Interval {
        meter::spend(2);
        let end = |bound: Bound| End { at: bound.value, open: !bound.attained };
        Interval { low: set.minimum(form).map(end), high: set.maximum(form).map(end) }
    }

    pub(crate) fn extend(&mut self, more: &Interval) {
        let known = self.0.get_or_insert_with(|| more.clone());
        for (own, other, outwards) in
            [(&mut known.low, &more.low, Ordering::Less), (&mut known.high, &more.high, Ordering::Greater)]
        {
            match (own.as_mut(), other) {
                (Some(own), Some(other)) if other.at == own.at => own.open &= other.open,
                (Some(own), Some(other)) if other.at.cmp(&own.at) == outwards => *own = other.clone(),
                (Some(_), None) => *own = None,
                _ => {}
            }
        }
    }
}
