//! Which expressions and assignments have no fault, whatever the variables hold.

use surely_model::{Expr, ExprKind, Function, Type, VarId};
use surely_numbers::Interval;

use crate::Chain;
use crate::analysis::{Narrowing, narrowed};

/// PRISM's integers end here.
const LARGEST: f64 = i32::MAX as f64;

pub(super) struct Safety<'a> {
    chain: &'a Chain<'a>,
    ranges: Vec<(i64, i64)>,
}

impl<'a> Safety<'a> {
    pub(super) fn new(chain: &'a Chain<'a>) -> Self {
        let ranges = chain.network().variable_ids().map(|id| narrowed(chain.layout(), id, &[])).collect();
        Self { chain, ranges }
    }

    /// Looks only at the states within the `narrowings`, unless there are none such.
    pub(super) fn within<T>(&mut self, narrowings: &[Narrowing], look: impl FnOnce(&Self) -> T) -> T {
        let layout = self.chain.layout();
        for &(id, ..) in narrowings {
            let (low, high) = narrowed(layout, id, narrowings);
            self.ranges[id.index()] = if low <= high { (low, high) } else { narrowed(layout, id, &[]) };
        }
        let found = look(self);
        narrowings.iter().for_each(|&(id, ..)| self.ranges[id.index()] = narrowed(layout, id, &[]));
        found
    }

    pub(super) fn bounds(&self, expr: &Expr) -> Interval {
        self.chain.enclose(expr, &self.ranges)
    }

    pub(super) fn has_value(&self, expr: &Expr) -> bool {
        let mut has_value = true;
        expr.walk(|part| has_value = has_value && self.follows_from_operands(part));
        has_value
    }

    pub(super) fn fits(&self, value: &Expr, variable: VarId) -> bool {
        let field = self.chain.layout().field(variable);
        value.ty != Type::Real && self.has_value(value) && self.lies_in(value, field.low as f64, field.high as f64)
    }

    fn lies_in(&self, expr: &Expr, low: f64, high: f64) -> bool {
        let bounds = self.bounds(expr);
        low.max(-LARGEST) <= bounds.low && bounds.high <= high.min(LARGEST)
    }

    fn follows_from_operands(&self, expr: &Expr) -> bool {
        use ExprKind::*;
        let size = |operand: &Expr| self.bounds(operand).size();
        match &*expr.kind {
            Const(_) | Var(_) | Deadlock | Not(_) | And(_) | Or(_) | If(..) | Compare(..) => true,
            Call(Function::Min | Function::Max, _) => true,
            Neg(operand) => size(operand) <= LARGEST,
            Sum(operands) | Call(Function::Abs | Function::Floor | Function::Ceil, operands) => {
                operands.iter().map(size).sum::<f64>() < LARGEST
            }
            Product(operands) => operands.iter().map(|operand| size(operand).max(1.0)).product::<f64>() <= LARGEST,
            Divide(_, below) => self.lies_in(below, LARGEST.recip(), LARGEST),
            Call(Function::Mod, operands) => {
                operands.iter().all(|operand| operand.ty == Type::Int) && self.lies_in(&operands[1], 1.0, LARGEST)
            }
            Select { index, first, items } => {
                index.ty == Type::Int && self.lies_in(index, *first as f64, *first as f64 + items.len() as f64 - 1.0)
            }
            _ => false,
        }
    }
}
