//! By how much a safety check holds.

use serde::{Deserialize, Serialize};
use surely_model::Rational;

/// The check holds with all its comparisons of reals tightened by anything less than this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Margin {
    /// With anything more, it does not.
    Exactly(#[serde(with = "surely_model::fraction_text")] Rational),
    /// Positive.
    AtLeast(#[serde(with = "surely_model::fraction_text")] Rational),
    Unbounded,
}
