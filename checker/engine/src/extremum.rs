//! An extremum as one end of a range.

use surely_model::Optimum;

use crate::answer::{Answer, Finding};
use crate::arithmetic::Number;
use crate::range::Side;

impl From<Optimum> for Side {
    fn from(optimum: Optimum) -> Self {
        match optimum {
            Optimum::Min => Self::Low,
            Optimum::Max => Self::High,
        }
    }
}

impl Answer {
    /// Turns a `Finding::Range`, of which only the end at `side` need be right, into the answer to a
    /// `Property::Extremum`. The run to that end stays in `ends`. An empty range and any other finding stay as they are.
    pub fn into_extremum(mut self, side: Side) -> Self {
        let Finding::Range(Some(mut range)) = self.finding else { return self };
        let (far_end, infinity) = match side {
            Side::Low => (&mut range.high, f64::NEG_INFINITY),
            Side::High => (&mut range.low, f64::INFINITY),
        };
        *far_end = None;
        let number = range.end(side).map_or_else(|| Number::from(infinity), |end| end.at.clone().into());
        self.ends.retain(|end| end.side == side);
        Self { finding: Finding::Number, estimate: Some(number.estimate()), compared: Some(range), ..self }
    }
}
