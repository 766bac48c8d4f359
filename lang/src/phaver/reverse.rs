//! `A.reverse`: time and edges run backwards.

use std::rc::Rc;

use surely_model::{Comparison, Diagnostic, Expr, ExprKind, Relation, Span};

use super::Reader;
use super::network::Rewriter;
use super::system::{Part, System, Transition};
use crate::constraint::Parsed;

/// A reversed guard speaks of new values, so it joins the jump, which is convex: one edge for each of its cases.
const MAX_GUARD_CASES: usize = 4096;

impl Reader<'_> {
    pub(super) fn reverse(&mut self, system: &mut System, span: Span) -> Parsed<()> {
        for part in &mut system.parts {
            *part = Rc::new(reversed(part, span).map_err(|refusal| self.cursor.fail(*refusal))?);
        }
        Ok(())
    }
}

fn reversed(part: &Part, span: Span) -> Result<Part, Box<Diagnostic>> {
    let mut backwards = Rewriter::new(|leaf: &Expr| match &*leaf.kind {
        ExprKind::Derivative(_) => ExprKind::Neg(leaf.clone()),
        other => other.clone(),
    });
    let mut swapped = Rewriter::new(|leaf: &Expr| match *leaf.kind {
        ExprKind::Var(id) if part.roles.get(&id) != Some(&super::system::Role::Parameter) => ExprKind::Next(id),
        ExprKind::Next(id) => ExprKind::Var(id),
        ref other => other.clone(),
    });
    let mut result = Part { transitions: Vec::new(), ..part.clone() };
    for (mode, original) in result.modes.iter_mut().zip(&part.modes) {
        mode.flows = original.flows.iter().map(|flow| backwards.rewrite(flow)).collect();
    }
    for transition in &part.transitions {
        let refusal =
            |code, message: String| Diagnostic::error(code, span, message).with_label(transition.span, "this edge");
        if transition.urgent {
            return Err(refusal("unsupported", "`reverse` is not supported with an `ASAP` edge".into()).into());
        }
        let too_many =
            || refusal("limit", format!("a guard has more than the limit of {MAX_GUARD_CASES} cases to reverse"));
        for mut conjuncts in cases(&swapped.rewrite(&transition.guard), true).ok_or_else(too_many)? {
            conjuncts.extend(transition.relation.iter().map(|relation| swapped.rewrite(&relation.formula)));
            let releases = transition.relation.iter().flat_map(|relation| relation.releases.clone()).collect();
            result.transitions.push(Transition {
                source: transition.target,
                target: transition.source,
                guard: Expr::truth(true, transition.guard.span),
                relation: Some(Relation { formula: Expr::and(conjuncts, transition.span), releases }),
                ..*transition
            });
        }
    }
    Ok(result)
}

/// Conjunctions of comparisons whose union is where `formula` has the value `wanted`.
fn cases(formula: &Expr, wanted: bool) -> Option<Vec<Vec<Expr>>> {
    let found = match (&*formula.kind, wanted) {
        (ExprKind::Not(operand), _) => cases(operand, !wanted)?,
        (ExprKind::Or(operands), true) | (ExprKind::And(operands), false) => {
            operands.iter().map(|operand| cases(operand, wanted)).collect::<Option<Vec<_>>>()?.concat()
        }
        (ExprKind::And(operands), true) | (ExprKind::Or(operands), false) => {
            operands.iter().try_fold(vec![Vec::new()], |mut so_far, operand| match &cases(operand, wanted)?[..] {
                [only] => {
                    so_far.iter_mut().for_each(|case| case.extend_from_slice(only));
                    Some(so_far)
                }
                more => (so_far.len() * more.len() <= MAX_GUARD_CASES).then(|| {
                    so_far.iter().flat_map(|left| more.iter().map(|right| [&left[..], right].concat())).collect()
                }),
            })?
        }
        (ExprKind::Compare(sign, left, right), _) => {
            let signs = match if wanted { *sign } else { sign.negated() } {
                Comparison::Ne => vec![Comparison::Lt, Comparison::Gt],
                sign => vec![sign],
            };
            signs.into_iter().map(|sign| vec![Expr::compare(sign, left.clone(), right.clone(), formula.span)]).collect()
        }
        _ => vec![Vec::new(); usize::from(formula.as_const().is_some_and(|value| value.is_true() == wanted))],
    };
    (found.len() <= MAX_GUARD_CASES).then_some(found)
}
