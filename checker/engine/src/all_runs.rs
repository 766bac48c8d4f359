//! Which answers depend on how runs end.

use surely_model::{Check, Comparison, ExprKind, Measure, Operator, Optimum, PathKind, Property};

use crate::{Answer, Finding, mentions_stops, response_of};

/// Whether the answer could change if runs went on for longer.
pub fn speaks_of_all_runs(check: &Check, answer: &Answer) -> bool {
    let comparison = threshold_comparison(&check.property);
    match answer.finding {
        // The run of a finite delay only shows that it is no less.
        Finding::Number if response_of(&check.property).is_some() => {
            answer.estimate.as_ref().is_some_and(|delay| delay.high.is_finite())
        }
        _ if answer.trace.is_some() => false,
        Finding::Holds => !matches!(comparison, Some(Comparison::Ge | Comparison::Gt)),
        Finding::Violated => !matches!(comparison, Some(Comparison::Le | Comparison::Lt)),
        Finding::Truth(_) | Finding::Number | Finding::Range(_) | Finding::Front(_) => true,
        // Synthesis takes the values that get stuck out of its region.
        Finding::Region(_) | Finding::Unknown(_) | Finding::Fault(_) => false,
    }
}

/// Whether a check stands in a model that gets stuck: the user has said so, or the check itself asks about that.
pub fn accepts_timelock(check: &Check, allow_timelock: Option<bool>) -> bool {
    allow_timelock == Some(true) || mentions_stops(&check.property)
}

/// The quantity that is the whole property.
pub fn measure_of(property: &Property) -> Option<&Operator> {
    let Property::Value(query) = property else { return None };
    if let ExprKind::Operator(operator @ Operator::Measure { .. }) = &*query.kind { Some(operator) } else { None }
}

/// Of a greatest probability, which longer runs can only raise.
fn threshold_comparison(property: &Property) -> Option<Comparison> {
    let Operator::Measure { measure: Measure::Probability(path), optimum, threshold } = measure_of(property)? else {
        return None;
    };
    let can_only_rise = *optimum == Some(Optimum::Max) && !matches!(*path.kind, PathKind::Always(..));
    threshold.as_ref().filter(|_| can_only_rise).map(|(comparison, _)| *comparison)
}
