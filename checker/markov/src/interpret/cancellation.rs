//! Keeps a subtraction in doubles from deciding whether a probability, a rate or a reward is 0.
//!
//! In doubles `1 - 0.9 - 0.1` is a little below 0 and `1 - 0.7 - 0.3` a little above, which would be an error and a
//! transition that the text does not have. So each real number carries its *loss*: by what factor its relative error
//! may exceed that of a few roundings. Only a sum raises it, to its terms' sizes times their losses over its own size.
//! A sum that loses more than `MAX_LOSS` is computed again in rationals and rounded once. Every sum thus has the sign
//! of its exact value, and one that does not cancel keeps the bits that PRISM gives it.
//!
//! Comparisons and integers are left to the plain doubles, so guards and updates mean what they mean in PRISM.

use surely_model::{Expr, ExprKind, Value};

use super::expression::{Evaluator, Irrational};
use crate::fault::Fault;
use crate::scalar::{Scalar, nearest_double};

/// This leaves 23 of a double's 53 bits, which is room for millions of roundings before a sign is in doubt.
pub(crate) const MAX_LOSS: f64 = (1 << 30) as f64;

impl Evaluator<'_> {
    /// The value, with each real sum mended that cancels. A condition that guards a division sees the plain doubles, so
    /// those stand where the mended divisor is 0.
    pub(crate) fn value(&self, expr: &Expr) -> Result<Scalar, Fault> {
        if self.interpreter.is_irrational(expr) {
            return self.approximated(expr).map(Scalar::Double);
        }
        match self.value_and_loss(expr)?.0 {
            Scalar::Double(number) if !number.is_finite() => self.rounded(expr),
            value => Ok(value),
        }
    }

    /// The value, with each sum mended that cancels, and its loss.
    pub(crate) fn value_and_loss(&self, expr: &Expr) -> Result<(Scalar, f64), Fault> {
        if !self.is_double(expr) {
            return Ok((self.rounded(expr)?, 1.0));
        }
        let (mut worst_loss, mut terms) = (1.0_f64, 0.0);
        let value = self.apply(expr, &mut |operand| {
            let (value, loss) = self.value_and_loss(operand)?;
            worst_loss = worst_loss.max(loss);
            terms += value.to_f64().abs() * loss;
            Ok(value)
        })?;
        if !matches!(*expr.kind, ExprKind::Sum(_)) {
            return Ok((value, worst_loss));
        }
        let size = value.to_f64().abs();
        if terms > size * MAX_LOSS
            && let Some(exact) = self.unrounded(expr, Irrational::AsDouble)
        {
            return Ok((Scalar::Double(with_its_sign(&exact)), 1.0));
        }
        Ok((value, terms / size.max(f64::MIN_POSITIVE)))
    }
}

/// The nearest double that is 0 only if the number is.
fn with_its_sign(exact: &Value) -> f64 {
    match nearest_double(exact) {
        0.0 => f64::MIN_POSITIVE * f64::from(exact.compare(&Value::Int(0)) as i8),
        nearest => nearest,
    }
}
