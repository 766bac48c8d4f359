//! Reads the flows of a mode as bounds on single rates.

use surely_model::{Comparison, Expr, ExprKind, Mode, Network, Type, VarId};

use crate::unfit::{Fit, Unfit};

pub(super) const OTHER_FLOW: Unfit = Unfit("a real is not a clock, nor one that only pauses or drifts");
const MAX_BOUNDS: usize = 100_000;

/// `derivative comparison rate`, where the discrete conditions hold.
pub(super) struct RateBound<'n> {
    pub conditions: Vec<Expr>,
    pub variable: VarId,
    pub comparison: Comparison,
    pub rate: &'n Expr,
}

pub(super) fn rate_bounds<'n>(network: &'n Network, mode: &'n Mode) -> Fit<Vec<RateBound<'n>>> {
    let mut reader = Reader { network, conditions: Vec::new(), bounds: Vec::new() };
    mode.flows.iter().try_for_each(|flow| reader.flow(flow))?;
    Ok(reader.bounds)
}

struct Reader<'n> {
    network: &'n Network,
    conditions: Vec<Expr>,
    bounds: Vec<RateBound<'n>>,
}

impl<'n> Reader<'n> {
    fn is_discrete(&self, expr: &Expr) -> bool {
        expr.derivatives().is_empty() && !self.network.reads_reals(expr)
    }

    fn under(&mut self, condition: Expr, read: impl FnOnce(&mut Self) -> Fit<()>) -> Fit<()> {
        if !self.is_discrete(&condition) || self.bounds.len() > MAX_BOUNDS {
            return Err(OTHER_FLOW);
        }
        self.conditions.push(condition);
        read(self).inspect(|()| _ = self.conditions.pop())
    }

    fn flow(&mut self, flow: &'n Expr) -> Fit<()> {
        match &*flow.kind {
            ExprKind::Const(truth) if truth.is_true() => Ok(()),
            ExprKind::And(parts) => parts.iter().try_for_each(|part| self.flow(part)),
            ExprKind::Or(parts) if let [excuses @ .., last] = parts.as_slice() => {
                self.under(Expr::or(excuses.to_vec(), flow.span).negated(), |this| this.flow(last))
            }
            ExprKind::If(test, then, otherwise) => {
                self.under(test.clone(), |this| this.flow(then))?;
                self.under(test.negated(), |this| this.flow(otherwise))
            }
            ExprKind::Compare(comparison, left, right) if self.is_discrete(right) => {
                self.bound(left, *comparison, right)
            }
            ExprKind::Compare(comparison, left, right) if self.is_discrete(left) => {
                self.bound(right, comparison.mirrored(), left)
            }
            _ => Err(OTHER_FLOW),
        }
    }

    fn bound(&mut self, derivative: &Expr, comparison: Comparison, rate: &'n Expr) -> Fit<()> {
        match &*derivative.kind {
            ExprKind::Derivative(variable) => {
                self.bounds.push(RateBound {
                    conditions: self.conditions.clone(),
                    variable: *variable,
                    comparison,
                    rate,
                });
                Ok(())
            }
            ExprKind::Select { index, first, items } => items.iter().enumerate().try_for_each(|(chosen, item)| {
                // As a selection, so that an index outside the items stays an error.
                let items = (0..items.len()).map(|at| Expr::truth(at == chosen, index.span)).collect();
                let is_chosen =
                    Expr::new(ExprKind::Select { index: index.clone(), first: *first, items }, Type::Bool, index.span);
                self.under(is_chosen, |this| this.bound(item, comparison, rate))
            }),
            _ => Err(OTHER_FLOW),
        }
    }
}
