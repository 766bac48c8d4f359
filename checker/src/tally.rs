//! Many outcomes in one line.

use std::collections::BTreeMap;
use std::fmt;

use crate::narrate::rounded;
use crate::outcome::{Outcome, Verdict};

const MOST_NAMES: usize = 3;
const DIGITS: usize = 4;

/// In the order in which they are listed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Holds,
    Value,
    AsExpected,
    Violated,
    NotAsExpected,
    Unknown,
    Error,
}

/// It prints as in `2 hold, 1 violated`.
#[derive(Clone, Default)]
pub struct Tally(BTreeMap<Class, usize>);

impl Class {
    fn of(outcome: &Outcome) -> Self {
        match (outcome.is_as_expected(), outcome.verdict()) {
            (Some(true), _) => Self::AsExpected,
            (Some(false), _) => Self::NotAsExpected,
            (None, Verdict::Holds) => Self::Holds,
            (None, Verdict::Value) => Self::Value,
            (None, Verdict::Violated) => Self::Violated,
            (None, Verdict::Unknown) => Self::Unknown,
            (None, Verdict::Error) => Self::Error,
        }
    }

    fn fails(self) -> bool {
        self > Self::AsExpected
    }

    fn words(self, count: usize) -> &'static str {
        match (self, count) {
            (Self::Holds, 1) => "holds",
            (Self::Holds, _) => "hold",
            (Self::Value, 1) => "value",
            (Self::Value, _) => "values",
            (Self::AsExpected, _) => "as expected",
            (Self::Violated, _) => "violated",
            (Self::NotAsExpected, _) => "not as expected",
            (Self::Unknown, _) => "unknown",
            (Self::Error, 1) => "error",
            (Self::Error, _) => "errors",
        }
    }
}

impl Tally {
    pub fn add(&mut self, outcome: &Outcome) {
        *self.0.entry(Class::of(outcome)).or_default() += 1;
    }

    pub fn total(&self) -> usize {
        self.0.values().sum()
    }

    /// Those that keep a run from passing.
    pub fn failures(&self) -> Self {
        Self(self.0.iter().filter(|(class, _)| class.fails()).map(|(class, count)| (*class, *count)).collect())
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = self.0.iter().map(|(class, count)| format!("{count} {}", class.words(*count)));
        out.write_str(&counts.collect::<Vec<_>>().join(", "))
    }
}

/// As in `10 values, from 0.08242 to 0.1747` or `8 hold, 2 violated: safe[3], safe[7]`. Each outcome has its check's name.
pub fn summary_of_family(members: &[(&str, &Outcome)]) -> String {
    let mut tally = Tally::default();
    members.iter().for_each(|(_, outcome)| tally.add(outcome));
    let failing = members.iter().filter(|(_, outcome)| Class::of(outcome).fails()).map(|(name, _)| *name);
    let mut names: Vec<&str> = failing.take(MOST_NAMES + 1).collect();
    names.iter_mut().skip(MOST_NAMES).for_each(|name| *name = "…");
    let value = |outcome: &Outcome| outcome.value().filter(|_| outcome.verdict() == Verdict::Value);
    let values: Option<Vec<f64>> = members.iter().map(|(_, outcome)| value(outcome)).collect();
    match values.as_deref() {
        _ if !names.is_empty() => format!("{tally}: {}", names.join(", ")),
        Some(values @ [first, .., last]) => {
            let (least, most) =
                values.iter().fold((*first, *first), |(least, most), it| (least.min(*it), most.max(*it)));
            // Enough digits to tell the two apart, and a risk from none.
            let tells = |digits: &usize| {
                let [low, high] = [least, most].map(|number| rounded(number, *digits));
                (low != high || least == most) && (high != "1" || most == 1.0)
            };
            let digits = (DIGITS..=2 * DIGITS + 2).find(tells).unwrap_or(DIGITS);
            let show = |number: f64| rounded(number, digits);
            match values.is_sorted() || values.iter().rev().is_sorted() {
                true => format!("{tally}, from {} to {}", show(*first), show(*last)),
                false => format!("{tally}, between {} and {}", show(least), show(most)),
            }
        }
        _ => tally.to_string(),
    }
}
