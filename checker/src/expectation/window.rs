//! The numbers that meet an expectation.

use num_traits::{One, Signed, Zero};
use surely_engine::{End, Interval};
use surely_model::{Expectation, Expected, ExpectedEnd, Rational, Tolerance};

use super::{Fit, is_exact};
use crate::outcome::Outcome;

/// With no tolerance, an answer that is not exact may be off by one part in so many.
const USUAL_PARTS: i32 = 1_000_000;

pub(super) struct Window(pub Interval);

/// How far the tolerance lets an answer be from `number`. With none, it is 0.
pub(super) fn radius(expectation: &Expectation, number: &Rational) -> Rational {
    match &expectation.tolerance {
        Some(Tolerance::Absolute(radius)) => radius.to_rational(),
        Some(Tolerance::Relative(share)) => share.to_rational() * number.abs(),
        None => Rational::zero(),
    }
}

impl Window {
    /// None if no finite number is expected.
    pub(super) fn of(expectation: &Expectation, outcome: &Outcome) -> Option<Self> {
        let (Expected::Number(number), None, false) = (&expectation.answer, &expectation.tolerance, is_exact(outcome))
        else {
            return Self::stated(expectation);
        };
        // Near 1, the digits that matter are those of the risk.
        let number = number.to_rational();
        let rest = outcome.complement().map(|_| (Rational::one() - &number).abs());
        let size = rest.into_iter().fold(number.abs(), Rational::min);
        Some(Self::around(&number, &(size / Rational::from_integer(USUAL_PARTS.into()))))
    }

    /// By the text alone.
    pub(super) fn stated(expectation: &Expectation) -> Option<Self> {
        let end = |end: &ExpectedEnd, outwards: i32| {
            let at = end.at.to_rational();
            End { at: radius(expectation, &at) * Rational::from_integer(outwards.into()) + at, open: end.strict }
        };
        match &expectation.answer {
            Expected::Number(number) => {
                let number = number.to_rational();
                Some(Self::around(&number, &radius(expectation, &number)))
            }
            Expected::Range { low, high } => Some(Self(Interval {
                low: low.as_ref().map(|it| end(it, -1)),
                high: high.as_ref().map(|it| end(it, 1)),
            })),
            _ => None,
        }
    }

    fn around(number: &Rational, radius: &Rational) -> Self {
        let closed = |at| Some(End { at, open: false });
        Self(Interval { low: closed(number - radius), high: closed(number + radius) })
    }

    /// For an answer that is one of `values`, whose ends count as closed.
    pub(super) fn fit(&self, values: &Interval) -> Fit {
        let Self(window) = self;
        let holds =
            |end: &Option<End>, own: &Option<End>| end.as_ref().map_or(own.is_none(), |end| window.contains(&end.at));
        let is_below = |high: &Option<End>, low: &Option<End>| {
            high.as_ref()
                .zip(low.as_ref())
                .is_some_and(|(high, low)| high.at < low.at || high.at == low.at && (high.open || low.open))
        };
        if is_below(&values.high, &window.low) || is_below(&window.high, &values.low) {
            Fit::Missed
        } else if holds(&values.low, &window.low) && holds(&values.high, &window.high) {
            Fit::Met
        } else {
            Fit::Unsettled
        }
    }
}
