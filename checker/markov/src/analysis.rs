//! What can be seen from the form of an expression.

use surely_model::{Comparison, Expr, ExprKind, Function, Network, Type, Value, VarId};

use crate::layout::Layout;

/// A variable, and the least and greatest value that it may have.
pub(crate) type Narrowing = (VarId, i64, i64);

pub(crate) fn mentions(expr: &Expr, wanted: fn(&ExprKind) -> bool) -> bool {
    let mut found = false;
    expr.walk(|part| found |= wanted(&part.kind));
    found
}

pub(crate) fn mentions_deadlock(expr: &Expr) -> bool {
    mentions(expr, |kind| matches!(kind, ExprKind::Deadlock))
}

/// Whether it calls a function whose value may be no fraction.
pub(crate) fn mentions_irrational(expr: &Expr) -> bool {
    use Function::{Exp, Ln, Log, Sqrt};
    expr.as_const().is_none() && mentions(expr, |kind| matches!(kind, ExprKind::Call(Exp | Ln | Log | Sqrt, _)))
}

/// About how many bits the numerator and the denominator of a rational number may have, before they are reduced. What
/// is picked from several numbers counts as small.
pub(crate) fn fraction_bits(layout: &Layout, expr: &Expr) -> (f64, f64) {
    let of = |operand| fraction_bits(layout, operand);
    match &*expr.kind {
        ExprKind::Const(Value::Ratio(number)) => (number.numer().bits() as f64, number.denom().bits() as f64),
        ExprKind::Const(whole) => (whole.to_f64().abs().max(1.0).log2(), 0.0),
        ExprKind::Var(id) => {
            let field = layout.field(*id);
            ((field.low.unsigned_abs().max(field.high.unsigned_abs()).max(1) as f64).log2(), 0.0)
        }
        ExprKind::Neg(operand) => of(operand),
        ExprKind::Sum(terms) => terms.iter().map(of).fold((0.0, 0.0), |(a, b), (c, d)| ((a + d).max(b + c), b + d)),
        ExprKind::Product(factors) => factors.iter().map(of).fold((0.0, 0.0), |(a, b), (c, d)| (a + c, b + d)),
        ExprKind::Divide(above, below) => {
            let ((a, b), (c, d)) = (of(above), of(below));
            (a + d, b + c)
        }
        ExprKind::Call(Function::Pow, arguments) => {
            let ((above, below), times) = (of(&arguments[0]), of(&arguments[1]).0.exp2());
            (above * times, below * times)
        }
        _ => (0.0, 0.0),
    }
}

pub(crate) fn depends_on_state(expr: &Expr) -> bool {
    use ExprKind::*;
    expr.as_const().is_none() && mentions(expr, |kind| matches!(kind, Var(_) | Deadlock | Initial | Operator(_)))
}

/// The variables that it reads, in order, leaving aside those that `deadlock` depends on.
pub(crate) fn variables_read(network: &Network, expr: &Expr) -> Vec<VarId> {
    let mut variables = Vec::new();
    expr.walk(|part| match *part.kind {
        ExprKind::Var(id) => variables.push(id),
        ExprKind::Initial => variables.extend(network.variable_ids()),
        _ => {}
    });
    variables.sort_unstable();
    variables.dedup();
    variables
}

/// The expression as a comparison of a variable with an integer, if it is one.
pub(crate) fn simple_test(expr: &Expr) -> Option<(VarId, Comparison, i64)> {
    match &*expr.kind {
        ExprKind::Var(id) if expr.ty == Type::Bool => Some((*id, Comparison::Eq, 1)),
        ExprKind::Not(operand) => match *operand.kind {
            ExprKind::Var(id) => Some((id, Comparison::Eq, 0)),
            _ => simple_test(operand).map(|(id, comparison, bound)| (id, comparison.negated(), bound)),
        },
        ExprKind::Compare(comparison, left, right) => match *left.kind {
            ExprKind::Var(id) => Some((id, *comparison, right.as_const()?.to_int()?)),
            _ => None,
        },
        _ => None,
    }
}

/// The constant that `expr` adds to the variable, if it does nothing else.
pub(crate) fn increment(expr: &Expr, variable: VarId) -> Option<i64> {
    let constant = |expr: &Expr| match &*expr.kind {
        ExprKind::Neg(operand) => operand.as_const()?.to_int()?.checked_neg(),
        _ => expr.as_const()?.to_int(),
    };
    let is_variable = |expr: &Expr| matches!(*expr.kind, ExprKind::Var(id) if id == variable);
    match &*expr.kind {
        ExprKind::Sum(terms)
            if let [left, right] = &terms[..]
                && is_variable(left) =>
        {
            constant(right)
        }
        _ => is_variable(expr).then_some(0),
    }
}

/// What holds of single variables wherever the guard does.
pub(crate) fn narrowings(guard: &Expr) -> Vec<Narrowing> {
    let narrowing = |(id, comparison, bound): (VarId, Comparison, i64)| match comparison {
        Comparison::Lt => Some((id, i64::MIN, bound.checked_sub(1)?)),
        Comparison::Le => Some((id, i64::MIN, bound)),
        Comparison::Eq => Some((id, bound, bound)),
        Comparison::Ne => None,
        Comparison::Ge => Some((id, bound, i64::MAX)),
        Comparison::Gt => Some((id, bound.checked_add(1)?, i64::MAX)),
    };
    guard.conjuncts().into_iter().filter_map(simple_test).filter_map(narrowing).collect()
}

/// The least and greatest value that a variable may still have.
pub(crate) fn narrowed(layout: &Layout, variable: VarId, narrowings: &[Narrowing]) -> (i64, i64) {
    let field = layout.field(variable);
    let own = narrowings.iter().filter(|narrowing| narrowing.0 == variable);
    own.fold((field.low, field.high), |(low, high), &(_, from, to)| (low.max(from), high.min(to)))
}
