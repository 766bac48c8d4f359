//! The least and the greatest value in some states, as an answer.

use num_traits::Signed;
use surely_engine::arithmetic::Number;
use surely_engine::{Answer, End, Finding};
use surely_model::Rational;

/// None unless both ends are exact.
pub(crate) fn exact(least: &Number, greatest: &Number) -> Option<Answer> {
    let end = |number: &Number| match number.rational() {
        Some(at) => Some(Some(End { at, open: false })),
        None => number.is_infinite().then_some(None),
    };
    Some(Answer::new(Finding::Range(Some(surely_engine::Interval { low: end(least)?, high: end(greatest)? }))))
        .filter(|_| !least.bounds.is_infinite() && !greatest.negated().bounds.is_infinite())
}

/// A range that contains the true one. It has an estimate, and bounds on each end.
pub(crate) fn enclosing(least: &Number, greatest: &Number) -> Answer {
    let estimate = Some(least.up_to(greatest).estimate());
    if least.is_infinite() && least.bounds == greatest.bounds {
        return Answer { estimate, ..Answer::new(Finding::Number) };
    }
    let low = below(least).map(|at| End { at, open: false });
    let high = below(&greatest.negated()).map(|at| End { at: -at, open: false });
    let note = format!(
        "The ends are not exact: the least value is {}, and the greatest {}.",
        in_words(least),
        in_words(greatest)
    );
    let range = Finding::Range(Some(surely_engine::Interval { low, high }));
    let end_bounds = Some(Box::new([least.estimate(), greatest.estimate()]));
    Answer { estimate, end_bounds, notes: vec![note], ..Answer::new(range) }
}

/// The number itself, or a lower bound. None for minus infinity.
fn below(number: &Number) -> Option<Rational> {
    number.rational().or_else(|| Rational::from_float(number.bounds.low))
}

/// A short fraction, or as many digits as both bounds have in common.
pub(crate) fn in_words(number: &Number) -> String {
    const SHORT_BITS: u64 = 20;
    let (low, high) = (number.bounds.low, number.bounds.high);
    let is_short = |exact: &Rational| exact.numer().abs().bits().max(exact.denom().bits()) <= SHORT_BITS;
    if let Some(exact) = number.rational().filter(is_short) {
        return exact.to_string();
    }
    let rounded = |end: f64, digits: usize| format!("{end:.*e}", digits - 1).parse().unwrap_or(end);
    let agreed = (1..=7).rev().find(|&digits| rounded(low, digits) == rounded(high, digits));
    match agreed.map(|digits| rounded(low, digits)) {
        Some(1.0) if let Some(rest) = number.complement() => format!("1 - {:.2e}", rest.middle()),
        Some(infinite) if infinite.is_infinite() => infinite.to_string(),
        Some(usual) if (1e-4..1e7).contains(&usual.abs()) => format!("about {usual}"),
        Some(other) => format!("about {other:e}"),
        None => format!("between {low:e} and {high:e}"),
    }
}
