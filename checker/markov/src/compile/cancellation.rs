//! Follows the loss of each real number as the interpreter does, and bails out where a sum may need mending.

use surely_jit::{Binary, Reg, Unary};
use surely_model::{Expr, ExprKind};

use super::lower::Lowering;
use super::numbers::Number;
use crate::analysis::depends_on_state;
use crate::interpret::MAX_LOSS;
use crate::running_error::Doubles;

impl Lowering<'_> {
    /// As `Evaluator::value`.
    pub(super) fn value(&mut self, expr: &Expr) -> Option<Number> {
        if self.interpreter.is_irrational(expr) {
            return Some(Number::Double(self.approximate(expr)?.value));
        }
        Some(self.value_and_loss(expr)?.0)
    }

    /// The value, and a loss that is at least the interpreter's.
    pub(super) fn value_and_loss(&mut self, expr: &Expr) -> Option<(Number, Reg)> {
        let (zero, one) = (self.code.double(0.0), self.code.double(1.0));
        if !self.is_double(expr) {
            return Some((self.rounded(expr)?, one));
        }
        let is_sum = matches!(*expr.kind, ExprKind::Sum(_));
        if is_sum
            && !depends_on_state(expr)
            && let Ok((value, loss)) = self.interpreter.in_edge(&[]).value_and_loss(expr)
        {
            return Some((Number::Double(self.code.double(value.to_f64())), self.code.double(loss)));
        }
        let (mut worst_loss, mut terms) = (one, zero);
        let value = self.apply(expr, &mut |this, operand| {
            let (value, loss) = this.value_and_loss(operand)?;
            if is_sum {
                let size = this.size(value);
                let term = this.code.binary(Binary::Multiply, size, loss);
                terms = this.code.binary(Binary::Add, terms, term);
            } else {
                worst_loss = this.code.binary(Binary::Max, worst_loss, loss);
            }
            Some(value)
        })?;
        let value = Number::Double(self.code.as_double(value));
        if !is_sum {
            return Some((value, worst_loss));
        }
        let size = self.size(value);
        let allowed = self.code.with_double(Binary::Multiply, size, MAX_LOSS);
        let is_sound = self.code.binary(Binary::LessOrEqual, terms, allowed);
        let cancels = self.code.not(is_sound);
        self.code.bail_if(cancels);
        let divisor = self.code.with_double(Binary::Max, size, f64::MIN_POSITIVE);
        Some((value, self.code.binary(Binary::Divide, terms, divisor)))
    }

    fn size(&mut self, number: Number) -> Reg {
        let double = self.code.as_double(number);
        self.code.unary(Unary::Abs, double)
    }
}
