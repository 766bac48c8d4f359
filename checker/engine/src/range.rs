//! Exact ranges.

use std::fmt;

use serde::{Deserialize, Serialize};
use surely_model::Rational;

use crate::trace::Trace;

/// A missing end is infinite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    pub low: Option<End>,
    pub high: Option<End>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct End {
    #[serde(with = "surely_model::fraction_text")]
    pub at: Rational,
    pub open: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Low,
    High,
}

/// A run to one end of a range or, if that is open or infinite, towards it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EndTrace {
    pub side: Side,
    pub trace: Trace,
    /// The value in its last state. None if that is infinite, as an expected reward may be.
    pub value: Option<surely_model::Value>,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Low, Self::High];

    pub fn name(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::High => "high",
        }
    }
}

impl Interval {
    pub fn end(&self, side: Side) -> Option<&End> {
        match side {
            Side::Low => self.low.as_ref(),
            Side::High => self.high.as_ref(),
        }
    }

    pub fn contains(&self, number: &Rational) -> bool {
        self.low.as_ref().is_none_or(|End { at, open }| if *open { at < number } else { at <= number })
            && self.high.as_ref().is_none_or(|End { at, open }| if *open { number < at } else { number <= at })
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
