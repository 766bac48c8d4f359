//! The node of a condition, which is reached once some values that have been reached may give it its truth.

use std::ops::RangeInclusive;

use surely_engine::meter;
use surely_model::{Expr, ExprKind, Type, VarId};

use super::graph::{ALWAYS, Builder, MOST_VALUES, NEVER, Node, reads};

impl Builder<'_> {
    /// A bool is 0 or 1. None after a fault.
    pub(super) fn evaluate(&self, expr: &Expr) -> Option<f64> {
        meter::spend_words(64, 0);
        let value = self.chain.evaluate(expr, &self.state, None).ok()?;
        Some(if expr.ty == Type::Bool { f64::from(value.is_true()) } else { value.to_f64() })
    }

    fn may_be(&self, expr: &Expr, truth: bool) -> bool {
        self.evaluate(expr).is_none_or(|value| value == f64::from(truth))
    }

    /// The `values` of a variable with which a condition may have its truth, while the others stay as they are.
    pub(super) fn fitting(&mut self, (expr, truth): (&Expr, bool), id: VarId, mut values: Vec<i64>) -> Vec<i64> {
        // Most conditions are of this form, and a location has many values.
        if let ExprKind::Compare(comparison, left, right) = &*expr.kind
            && matches!(*left.kind, ExprKind::Var(_))
            && left.ty == Type::Int
            && right.ty == Type::Int
            && let Some(constant) = right.as_const().and_then(|constant| constant.to_int())
        {
            values.retain(|value| comparison.accepts(value.cmp(&constant)) == truth);
            return values;
        }
        values.retain(|&value| {
            self.chain.layout().set(&mut self.state, id, value);
            self.may_be(expr, truth)
        });
        values
    }

    fn on_one_variable(&mut self, condition: (&Expr, bool), id: VarId, range: RangeInclusive<i64>) -> Node {
        let values = self.fitting(condition, id, range.clone().collect());
        if values.len() == range.count() {
            return ALWAYS;
        }
        self.any(values.into_iter().filter_map(|value| self.graph.value(id, value)).collect())
    }

    pub(super) fn condition(&mut self, expr: &Expr, truth: bool) -> Node {
        if let Some(&known) = self.conditions.get(&(expr.key(), truth)) {
            return known;
        }
        let variables = reads(self.chain.network(), expr);
        let ranges: Option<Vec<_>> = variables.iter().map(|&id| Some((id, self.range(id)?))).collect();
        let node = match (&*expr.kind, ranges.as_deref()) {
            (_, Some([])) => [NEVER, ALWAYS][usize::from(self.may_be(expr, truth))],
            (_, Some([(id, range)])) => self.on_one_variable((expr, truth), *id, range.clone()),
            (ExprKind::Not(operand), _) => self.condition(operand, !truth),
            (kind @ (ExprKind::And(operands) | ExprKind::Or(operands)), _) => {
                let operands = operands.iter().map(|operand| self.condition(operand, truth)).collect();
                self.join(operands, matches!(kind, ExprKind::And(_)) == truth, false)
            }
            (ExprKind::If(test, then, otherwise), _) => {
                let cases = [(true, then), (false, otherwise)].map(|(outcome, branch)| {
                    let both = vec![self.condition(test, outcome), self.condition(branch, truth)];
                    self.all(both)
                });
                self.any(cases.into())
            }
            (_, Some([(first, values), (second, range)]))
                if values.clone().count() * range.clone().count() <= MOST_VALUES as usize =>
            {
                let mut cases = Vec::new();
                for value in values.clone() {
                    self.chain.layout().set(&mut self.state, *first, value);
                    let rest = self.on_one_variable((expr, truth), *second, range.clone());
                    cases.push(self.all(self.graph.value(*first, value).into_iter().chain([rest]).collect()));
                }
                self.any(cases)
            }
            _ => ALWAYS,
        };
        self.conditions.insert((expr.key(), truth), node);
        node
    }
}
