//! The initial condition: the intervals of declarations, and `assume`.

use surely_model::{Comparison, Diagnostic, StartInterval, Value};

use super::admit::{Reach, Use};
use super::{Lowered, Lowering};
use crate::fold::Term;
use crate::sure::syntax::tree::{Interval, Item, ItemKind};

impl<'a> Lowering<'a, '_> {
    pub(super) fn starts_within(&mut self, variable: &Term, interval: &'a Interval<'a>) -> Lowered<()> {
        let (low, high) = (self.term(&interval.low)?, self.term(&interval.high)?);
        if let (Some(low), Some(high)) = (low.value(), high.value())
            && low.compare(high).is_gt()
        {
            return self.fail(Diagnostic::error("empty-range", interval.span(), format!("[{low}, {high}] is empty")));
        }
        let is_empty = self.compare(Comparison::Gt, low.clone(), high.clone(), interval.span())?;
        let first = self.initial.len();
        for (comparison, end) in [(Comparison::Ge, low), (Comparison::Le, high)] {
            let bound = self.compare(comparison, variable.clone(), end, variable.expr.span.to(interval.span()))?;
            self.holds_initially(bound)?;
        }
        if is_empty.value().is_none() {
            self.start_intervals.push(StartInterval { conjuncts: first..self.initial.len(), is_empty: is_empty.expr });
        }
        Ok(())
    }

    pub(super) fn holds_initially(&mut self, condition: Term) -> Lowered<()> {
        if condition.value() != Some(&Value::Bool(true)) {
            let condition = self.admit(condition, Use::Model, Reach::Certain)?;
            self.initial.push(condition);
        }
        Ok(())
    }

    pub(super) fn assumptions(&mut self, items: &'a [Item<'a>]) {
        for item in items {
            let ItemKind::Assume(written) = &item.kind else { continue };
            self.attempt(item.head, |this| {
                let condition = this.term(written)?;
                if condition.value() == Some(&Value::Bool(false)) {
                    let message = "this assumption is false, so the model has no initial state";
                    return this.fail(Diagnostic::error("no-initial-state", written.span, message));
                }
                this.holds_initially(condition)
            });
        }
    }
}
