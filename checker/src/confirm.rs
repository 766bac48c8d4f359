//! No trace reaches the user before it has been replayed, and no verdict stands on one that fails.

use surely_engine::{Answer, Finding, State};
use surely_model::{Check, Expr, ExprKind, Model, Network, NetworkId, Property, Script, SetId, SetKind, Span};

use crate::replay::{Mismatch, has_affine_flows, replay, truth_in};

/// Withdraws what a faulty trace would show. Gives the part of the property that a sound one breaks.
pub(crate) fn confirm(answer: &mut Answer, model: &Model, check: &Check) -> Option<Span> {
    let network = &model.networks[check.network.index()];
    // The values of such a run are rounded, and its engine has enclosed the true ones.
    if has_affine_flows(network) {
        return None;
    }
    let target = match (&check.property, &answer.finding) {
        (Property::Never(bad), Finding::Violated) | (Property::Reachable(bad), Finding::Holds) => Some((bad, true)),
        (Property::Always(good), Finding::Violated) => Some((good, false)),
        _ => None,
    };
    let mismatch = match &answer.trace {
        None if target.is_some() => Some("there is none".into()),
        None => None,
        Some(trace) => match replay(network, trace) {
            Err(Mismatch { undefined: true, .. }) if matches!(answer.finding, Finding::Fault(_)) => None,
            Err(mismatch) => Some(mismatch.reason),
            Ok(()) => {
                let last = trace.last_state();
                let misses = match (&check.property, target) {
                    (_, Some((predicate, wanted))) => truth_in(network, predicate, last) == Some(!wanted),
                    (Property::Query(query), _) if matches!(answer.finding, Finding::Truth(_)) => {
                        excludes(&model.script, query.set, check.network, network, last)
                    }
                    _ => false,
                };
                misses.then(|| "it does not end in the states in question".into())
            }
        },
    };
    let Some(mismatch) = mismatch else {
        let (predicate, truth) = target.filter(|_| matches!(answer.finding, Finding::Violated))?;
        let part = culprit(network, predicate, truth, answer.trace.as_ref()?.last_state());
        return (part.span != predicate.span).then_some(part.span);
    };
    let confession = format!("the engine's trace does not replay ({mismatch}); this is a bug in surely");
    answer.trace = None;
    if target.is_some() || matches!(answer.finding, Finding::Fault(_) | Finding::Truth(_)) {
        answer.finding = Finding::Unknown(confession);
    } else {
        answer.notes.push(format!("No example is shown: {confession}."));
    }
    None
}

/// Whether the formulas that a script's set is cut from show that the state lies outside it.
fn excludes(script: &Script, set: SetId, id: NetworkId, network: &Network, state: &State) -> bool {
    let formula_is = |set, truth| match script.set(set) {
        surely_model::Set { kind: SetKind::Formula(formula), network: own, .. } if *own == id => {
            truth_in(network, formula, state) == Some(truth)
        }
        _ => false,
    };
    match script.set(set).kind {
        SetKind::Intersection(left, right) => {
            [left, right].into_iter().any(|set| excludes(script, set, id, network, state))
        }
        SetKind::Difference(whole, hole) => excludes(script, whole, id, network, state) || formula_is(hole, true),
        _ => formula_is(set, false),
    }
}

/// The smallest part that alone gives `predicate` this truth.
fn culprit<'a>(network: &Network, predicate: &'a Expr, truth: bool, state: &State) -> &'a Expr {
    let deciding = |parts: &'a [Expr]| parts.iter().find(|part| truth_in(network, part, state) == Some(truth));
    let part = match &*predicate.kind {
        ExprKind::And(parts) if !truth => deciding(parts),
        ExprKind::Or(parts) if truth => deciding(parts),
        // An implication fails in its conclusion.
        ExprKind::Or(parts) if let [premise, conclusion] = parts.as_slice() => {
            matches!(*premise.kind, ExprKind::Not(_)).then_some(conclusion)
        }
        _ => None,
    };
    part.map_or(predicate, |part| culprit(network, part, truth, state))
}
