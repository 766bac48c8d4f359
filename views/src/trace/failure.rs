//! The part of a check that the last state of its trace breaks.

use std::borrow::Cow;

use surely_checker::narrate::claim_of;
use surely_checker::{Outcome, culprit};
use surely_model::{Check, Expr, ExprKind, Network, Property, Span};

use crate::formula::Scope;

/// As the text has it, unless the text stands for many instances: then it is written out for the one that fails.
pub fn failing_text<'a>(
    text: impl Fn(Span) -> Cow<'a, str>,
    network: &Network,
    check: &Check,
    outcome: &Outcome,
) -> Option<String> {
    let (span, claim) = (outcome.failing?, claim_of(check)?);
    let truth = matches!(check.property, Property::Never(_));
    let part = culprit(network, claim, truth, outcome.trace.as_ref()?.last_state());
    let mut is_instance = false;
    claim.walk(|other| is_instance |= other.span == span && other.key() != part.key() && !is_within(other, part));
    part.walk(|inner| {
        if let ExprKind::Var(variable) = *inner.kind {
            let is_called_otherwise = !text(inner.span).starts_with(&network.variable(variable).name);
            is_instance |= span.covers(inner.span) && is_called_otherwise;
        }
    });
    Some(match is_instance {
        true => Scope::of_checks(network).expression(part),
        false => text(span).split_whitespace().collect::<Vec<_>>().join(" "),
    })
}

/// Some constructs, such as `A in a`, give their span to all their parts.
fn is_within(inner: &Expr, outer: &Expr) -> bool {
    let mut found = false;
    outer.walk(|part| found |= part.key() == inner.key());
    found
}
