//! Which properties ask about progress.

use surely_model::{Expr, ExprKind, Operator, Property, Response};

/// Whether it mentions `deadlock` or `timelock`, also inside a quantity.
pub fn observes_progress(expr: &Expr) -> bool {
    let mut found = false;
    expr.walk(|part| match &*part.kind {
        ExprKind::Deadlock | ExprKind::Timelock => found = true,
        ExprKind::Operator(operator) => found = found || operator.operands().into_iter().any(observes_progress),
        _ => {}
    });
    found
}

/// Such a check stands in a model that gets stuck.
pub fn mentions_stops(property: &Property) -> bool {
    property.expressions().into_iter().any(observes_progress)
}

/// That of a `leadsto`, of its synthesis, or of a `delay` that stands alone.
pub fn response_of(property: &Property) -> Option<&Response> {
    match property {
        Property::LeadsTo { response, .. } | Property::SynthesizeResponse { response, .. } => Some(response),
        Property::Value(quantity) if let ExprKind::Operator(Operator::Delay(response)) = &*quantity.kind => {
            Some(response)
        }
        _ => None,
    }
}
