//! Bounds on an expression over a box of states.

use rustc_hash::FxHashMap;
use surely_model::{Comparison, Expr, ExprKind, Function, Type};
use surely_numbers::Interval;

use crate::Chain;
use crate::analysis::depends_on_state;
use crate::scalar::{WHOLE_DOUBLES, nearest_double};

/// Bounds on a bool, which counts as 0 or 1.
fn truth(surely: bool, possibly: bool) -> Interval {
    Interval::new(f64::from(u8::from(surely)), f64::from(u8::from(possibly)))
}

fn is_false(condition: Interval) -> bool {
    condition.high == 0.0
}

fn is_true(condition: Interval) -> bool {
    condition.low == 1.0
}

/// Allows for the rounding of one operation, which whole numbers of modest size do not have.
fn outward(result: Interval, ty: Type) -> Interval {
    if ty != Type::Real && result.size() < WHOLE_DOUBLES as f64 { result } else { result.widened_by_ulps(1) }
}

fn quotient(above: Interval, below: Interval) -> Interval {
    if below.low <= 0.0 && below.high >= 0.0 {
        return Interval::EVERYTHING;
    }
    outward(above.corners_nearest(below, |a, b| a / b), Type::Real)
}

fn compare(left: Interval, comparison: Comparison, right: Interval) -> Interval {
    let same = left.is_point() && left == right;
    let apart = left.high < right.low || right.high < left.low;
    match comparison {
        Comparison::Lt => truth(left.high < right.low, left.low < right.high),
        Comparison::Le => truth(left.high <= right.low, left.low <= right.high),
        Comparison::Eq => truth(same, !apart),
        Comparison::Ne => truth(apart, !same),
        Comparison::Ge => compare(right, Comparison::Le, left),
        Comparison::Gt => compare(right, Comparison::Lt, left),
    }
}

struct Encloser<'a> {
    chain: &'a Chain<'a>,
    ranges: &'a [(i64, i64)],
    known: FxHashMap<usize, Interval>,
}

impl Chain<'_> {
    /// Contains every value that an expression has where it has one. A bool counts as 0 or 1. `ranges` has the least
    /// and greatest value of each variable.
    pub(crate) fn enclose(&self, expr: &Expr, ranges: &[(i64, i64)]) -> Interval {
        Encloser { chain: self, ranges, known: FxHashMap::default() }.of(expr)
    }
}

impl Encloser<'_> {
    fn of(&mut self, expr: &Expr) -> Interval {
        if let Some(&known) = self.known.get(&expr.key()) {
            return known;
        }
        let enclosure = self.compute(expr);
        if std::sync::Arc::strong_count(&expr.kind) > 1 {
            self.known.insert(expr.key(), enclosure);
        }
        enclosure
    }

    fn compute(&mut self, expr: &Expr) -> Interval {
        let ty = expr.ty;
        match &*expr.kind {
            ExprKind::Const(value) if value.to_int().is_some() => {
                outward(Interval::point(nearest_double(value)), Type::Int)
            }
            ExprKind::Const(value) => outward(Interval::point(nearest_double(value)), Type::Real),
            ExprKind::Var(id) => {
                let (low, high) = self.ranges[id.index()];
                outward(Interval::new(low as f64, high as f64), Type::Int)
            }
            ExprKind::Not(operand) => {
                let operand = self.of(operand);
                truth(is_false(operand), !is_true(operand))
            }
            ExprKind::And(operands) => self.fold(operands, 1.0, f64::min, Type::Bool),
            ExprKind::Or(operands) => self.fold(operands, 0.0, f64::max, Type::Bool),
            ExprKind::If(condition, then, otherwise) => match self.of(condition) {
                condition if is_true(condition) => self.of(then),
                condition if is_false(condition) => self.of(otherwise),
                _ => self.of(then).hull(self.of(otherwise)),
            },
            ExprKind::Compare(comparison, left, right) => compare(self.of(left), *comparison, self.of(right)),
            ExprKind::Neg(operand) => self.of(operand).corners_nearest(Interval::point(-1.0), |a, b| a * b),
            ExprKind::Sum(operands) => self.fold(operands, 0.0, |a, b| a + b, ty),
            ExprKind::Product(operands) => self.fold(operands, 1.0, |a, b| a * b, ty),
            ExprKind::Divide(left, right) => quotient(self.of(left), self.of(right)),
            ExprKind::Call(function, arguments) => self.call(*function, arguments, expr),
            ExprKind::Select { index, first, items } => {
                let index = self.of(index);
                let may_be = |at: i128| (index.low..=index.high).contains(&(at as f64));
                let items = items.iter().zip(i128::from(*first)..).filter(|&(_, at)| may_be(at));
                items.map(|(item, _)| self.of(item)).reduce(Interval::hull).unwrap_or(anything(ty))
            }
            _ => anything(ty),
        }
    }

    fn fold(&mut self, operands: &[Expr], neutral: f64, operation: fn(f64, f64) -> f64, ty: Type) -> Interval {
        let each = operands.iter().map(|operand| self.of(operand));
        each.reduce(|so_far, next| outward(so_far.corners_nearest(next, operation), ty))
            .unwrap_or(Interval::point(neutral))
    }

    fn call(&mut self, function: Function, arguments: &[Expr], call: &Expr) -> Interval {
        let first = self.of(&arguments[0]);
        let rounded = |round: fn(f64) -> f64| Interval { low: round(first.low), high: round(first.high) };
        match function {
            Function::Min => self.fold(arguments, 0.0, f64::min, Type::Int),
            Function::Max => self.fold(arguments, 0.0, f64::max, Type::Int),
            Function::Abs => Interval { low: first.low.max(-first.high).max(0.0), high: first.high.max(-first.low) },
            Function::Floor => rounded(f64::floor),
            Function::Ceil => rounded(f64::ceil),
            Function::Round => Interval { low: first.low.floor(), high: first.high.ceil() },
            Function::Mod => {
                let modulus = self.of(&arguments[1]);
                let is_whole = arguments.iter().all(|argument| argument.ty == Type::Int);
                let size = modulus.high.max(-modulus.low);
                let is_below = is_whole && (1.0..WHOLE_DOUBLES as f64).contains(&size);
                Interval { low: 0.0, high: if is_below { size - 1.0 } else { size } }
            }
            Function::Pow | Function::Log if !depends_on_state(call) => match self.chain.constant(call) {
                Ok(value) if !value.to_f64().is_nan() => outward(Interval::point(value.to_f64()), call.ty),
                _ => Interval::EVERYTHING,
            },
            Function::Pow if first.low >= 0.0 => {
                // `powf` may be wrong in its last place.
                first.corners_nearest(self.of(&arguments[1]), f64::powf).widened_by_ulps(2)
            }
            Function::Pow => Interval::EVERYTHING,
            Function::Exp => first.exp(),
            Function::Ln => first.ln(),
            Function::Log => quotient(first.ln(), self.of(&arguments[1]).ln()),
            Function::Sqrt => first.sqrt(),
        }
    }
}

fn anything(ty: Type) -> Interval {
    if ty == Type::Bool { truth(false, true) } else { Interval::EVERYTHING }
}
