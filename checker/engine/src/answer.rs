//! What an engine found out about one check.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use surely_model::{Diagnostic, Rational};

use crate::Trace;

#[derive(Clone, Debug)]
pub struct Answer {
    pub finding: Finding,
    /// The number that was asked for or compared. An `Unknown` carries the bounds so far.
    pub estimate: Option<Estimate>,
    /// For `Never`, `Always` and `Reachable` it ends in the state in question, and for a `Fault` in the state whose
    /// evaluation fails. Otherwise it is an example that a note explains.
    pub trace: Option<Trace>,
    /// What limits the answer, as phrases that follow it in the summary: "up to time 6".
    pub caveats: Vec<String>,
    /// Sentences for the user, such as which route was taken.
    pub notes: Vec<String>,
    pub warnings: Vec<Diagnostic>,
    /// Counters for `stats`, named in snake case: `states`, `iterations`, `samples`, `steps` and others.
    pub stats: BTreeMap<&'static str, u64>,
}

#[derive(Clone, Debug)]
pub enum Finding {
    Holds,
    Violated,
    /// The answer to a script's query, which is neither good nor bad news.
    Truth(bool),
    /// See `Answer::estimate`.
    Number,
    /// With none, no reachable state qualifies.
    Range(Option<Interval>),
    Region(Region),
    /// Why, how far the search got, and what to try.
    Unknown(String),
    /// An error that only a run shows.
    Fault(Box<Diagnostic>),
}

/// Bounds that contain the true value, for certain or with `confidence`.
#[derive(Clone, Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
    /// For a probability near 1, bounds on one minus it. They keep digits that doubles near 1 do not have.
    pub complement: Option<(f64, f64)>,
    pub confidence: Option<f64>,
    pub exact: Option<Rational>,
}

/// A missing end is infinite.
#[derive(Clone, Debug, PartialEq)]
pub struct Interval {
    pub low: Option<End>,
    pub high: Option<End>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct End {
    pub at: Rational,
    pub open: bool,
}

/// Parameter values, as `.sure` predicates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Region {
    /// Proved safe.
    pub safe: String,
    /// Proved unsafe.
    pub violating: String,
    /// What a search that was stopped early left open.
    pub undecided: Option<String>,
    /// The three parts on the plane of the parameters, when there are two.
    pub plot: Option<crate::Projection>,
}

impl Answer {
    pub fn new(finding: Finding) -> Self {
        let (caveats, notes, warnings, stats) = Default::default();
        Self { finding, estimate: None, trace: None, caveats, notes, warnings, stats }
    }

    pub fn unknown(reason: impl Into<String>) -> Self {
        Self::new(Finding::Unknown(reason.into()))
    }

    pub fn fault(diagnostic: Diagnostic, trace: Option<Trace>) -> Self {
        Self { trace, ..Self::new(Finding::Fault(Box::new(diagnostic))) }
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.low {
            Some(End { at, open }) => write!(out, "{}{at}, ", if *open { '(' } else { '[' })?,
            None => write!(out, "(-inf, ")?,
        }
        match &self.high {
            Some(End { at, open }) => write!(out, "{at}{}", if *open { ')' } else { ']' }),
            None => write!(out, "inf)"),
        }
    }
}
