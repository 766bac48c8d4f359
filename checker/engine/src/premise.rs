//! The warning about a check that holds only vacuously.

use surely_model::{Diagnostic, Expr, ExprKind};

/// For an `always claim` that holds, if the claim is `A implies B` and the engine shows that `A` is never met.
pub fn idle_premise(claim: &Expr, is_never_met: impl FnOnce(&Expr) -> bool) -> Option<Diagnostic> {
    let ExprKind::Or(operands) = &*claim.kind else { return None };
    let ExprKind::Not(premise) = &*operands.first()?.kind else { return None };
    let message = "the premise is never met, so the check holds whatever follows it";
    is_never_met(premise).then(|| Diagnostic::warning("vacuous", premise.span, message))
}
