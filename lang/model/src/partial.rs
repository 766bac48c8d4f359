//! Evaluates a predicate while only some discrete variables have a value.

use rustc_hash::FxHashMap;

use crate::{Expr, ExprKind, VarId};

impl Expr {
    /// A bool is 0 or 1. None where the value may depend on the rest.
    pub fn value_given(&self, known: impl Fn(VarId) -> Option<i64>) -> Option<i64> {
        Partial { known, seen: FxHashMap::default() }.value(self)
    }
}

struct Partial<Known> {
    known: Known,
    seen: FxHashMap<usize, Option<i64>>,
}

impl<Known: Fn(VarId) -> Option<i64>> Partial<Known> {
    fn value(&mut self, expr: &Expr) -> Option<i64> {
        match &*expr.kind {
            ExprKind::Const(value) => value.to_int(),
            ExprKind::Var(variable) => (self.known)(*variable),
            ExprKind::Not(operand) => Some(1 - self.value(operand)?),
            ExprKind::And(operands) => self.junction(operands, 0),
            ExprKind::Or(operands) => self.junction(operands, 1),
            ExprKind::Compare(comparison, left, right) => {
                Some(comparison.accepts(self.value(left)?.cmp(&self.value(right)?)).into())
            }
            ExprKind::If(test, then, otherwise) => {
                let branch = if self.value(test)? == 0 { otherwise } else { then };
                self.value(branch)
            }
            ExprKind::Sum(terms) => terms.iter().try_fold(0_i64, |sum, term| sum.checked_add(self.value(term)?)),
            ExprKind::Select { index, first, items } => {
                if let Some(known) = self.seen.get(&expr.key()) {
                    return *known;
                }
                let value = match self.value(index) {
                    Some(index) => self.value(items.get(usize::try_from(index.checked_sub(*first)?).ok()?)?),
                    None => {
                        let common = self.value(items.first()?);
                        common.filter(|_| items.iter().all(|item| self.value(item) == common))
                    }
                };
                *self.seen.entry(expr.key()).or_insert(value)
            }
            _ => None,
        }
    }

    fn junction(&mut self, operands: &[Expr], decisive: i64) -> Option<i64> {
        let mut result = Some(1 - decisive);
        for operand in operands {
            match self.value(operand) {
                Some(value) if value == decisive => return Some(decisive),
                Some(_) => {}
                None => result = None,
            }
        }
        result
    }
}
