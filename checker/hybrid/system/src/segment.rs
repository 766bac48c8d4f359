//! The states along one straight delay, to which a composition can be confined.
//!
//! A broadcast to listeners with guards on clocks has exponentially many cases. On a line, only a few of them occur.

use std::cmp::Ordering;

use surely_budget::meter;
use surely_linear::Relation;
use surely_model::Value;

use crate::form::{Atom, Form};

/// The points `start + time * rates`, for the times from 0 to `length`.
pub struct Segment {
    pub start: Vec<Value>,
    pub rates: Vec<Value>,
    /// With none, it does not end.
    pub length: Option<Value>,
}

/// Some times, by the first and the last. An end is a time, or the instants just before or after it.
#[derive(Clone)]
struct Window {
    first: (Value, Ordering),
    last: Option<(Value, Ordering)>,
}

fn order(left: &(Value, Ordering), right: &(Value, Ordering)) -> Ordering {
    left.0.compare(&right.0).then(left.1.cmp(&right.1))
}

impl Window {
    fn meet(&self, other: &Self) -> Option<Self> {
        let first = std::cmp::max_by(&self.first, &other.first, |left, right| order(left, right));
        let last = self.last.iter().chain(&other.last).min_by(|left, right| order(left, right));
        last.is_none_or(|last| order(first, last).is_le()).then(|| Self { first: first.clone(), last: last.cloned() })
    }
}

impl Segment {
    fn whole(&self) -> Window {
        Window { first: (Value::Int(0), Ordering::Equal), last: self.length.clone().map(|it| (it, Ordering::Equal)) }
    }

    /// When the atom holds.
    fn window(&self, Atom { form, relation }: &Atom) -> Option<Window> {
        let sum = |values: &[Value]| {
            form.terms.iter().fold(Value::Int(0), |sum, (real, factor)| sum.plus(&factor.times(&values[*real])))
        };
        let (value, slope) = (sum(&self.start).plus(&form.constant), sum(&self.rates));
        let Ok(zero) = value.negated().over(&slope) else {
            let constant = Atom { form: Form::constant(value), relation: *relation };
            return (constant.truth() == Some(true)).then(|| self.whole());
        };
        let trend = slope.compare(&Value::Int(0));
        let end = (zero, if *relation == Relation::Above { trend } else { Ordering::Equal });
        Some(match (relation, trend) {
            (Relation::Equal, _) => Window { first: end.clone(), last: Some(end) },
            (_, Ordering::Greater) => Window { first: end, last: None },
            _ => Window { last: Some(end), ..self.whole() },
        })
    }

    /// The ways to pick one guard from each list, such that all hold together somewhere on the segment.
    pub(crate) fn picks<'a>(&self, lists: impl Iterator<Item = Vec<Vec<&'a Atom>>>) -> Vec<Vec<usize>> {
        let mut ways = vec![(self.whole(), Vec::new())];
        for guards in lists {
            meter::spend((guards.len() * ways.len()) as u64);
            let window =
                |atoms: Vec<&Atom>| atoms.into_iter().try_fold(self.whole(), |all, atom| all.meet(&self.window(atom)?));
            let windows: Vec<_> = guards.into_iter().map(window).collect();
            let pairs = ways.iter().flat_map(|way| windows.iter().enumerate().map(move |option| (way, option)));
            ways = pairs
                .filter_map(|((so_far, picks), (pick, own))| {
                    Some((so_far.meet(own.as_ref()?)?, [&picks[..], &[pick]].concat()))
                })
                .collect();
            if ways.is_empty() {
                break;
            }
        }
        ways.into_iter().map(|(_, picks)| picks).collect()
    }
}
