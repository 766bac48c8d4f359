//! Bounds on an expression over a box of states.

use rustc_hash::FxHashMap;
use surely_model::{Comparison, Expr, ExprKind, Function, Type};

use crate::Chain;
use crate::analysis::depends_on_state;
use crate::scalar::{WHOLE_DOUBLES, nearest_double};

/// Contains every value that an expression has where it has one. A bool counts as 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Enclosure {
    pub(crate) low: f64,
    pub(crate) high: f64,
}

impl Enclosure {
    const ALL: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };

    fn point(at: f64) -> Self {
        Self { low: at, high: at }
    }

    fn truth(surely: bool, possibly: bool) -> Self {
        Self { low: f64::from(u8::from(surely)), high: f64::from(u8::from(possibly)) }
    }

    pub(crate) fn is_false(self) -> bool {
        self.high == 0.0
    }

    fn is_true(self) -> bool {
        self.low == 1.0
    }

    fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// For an operation that is monotonic in each operand.
    fn corners(self, other: Self, operation: fn(f64, f64) -> f64) -> Self {
        let corners = [self.low, self.high].map(|left| [other.low, other.high].map(|right| operation(left, right)));
        let corners = corners.into_iter().flatten().map(|at| if at.is_nan() { Self::ALL } else { Self::point(at) });
        corners.reduce(Self::hull).unwrap_or(Self::ALL)
    }

    /// Allows for the rounding of one operation.
    fn outward(self, ty: Type) -> Self {
        if ty != Type::Real && self.low.abs().max(self.high.abs()) < WHOLE_DOUBLES as f64 {
            return self;
        }
        Self { low: self.low.next_down(), high: self.high.next_up() }
    }

    fn compare(self, comparison: Comparison, other: Self) -> Self {
        let same = self.low == self.high && self == other;
        let apart = self.high < other.low || other.high < self.low;
        match comparison {
            Comparison::Lt => Self::truth(self.high < other.low, self.low < other.high),
            Comparison::Le => Self::truth(self.high <= other.low, self.low <= other.high),
            Comparison::Eq => Self::truth(same, !apart),
            Comparison::Ne => Self::truth(apart, !same),
            Comparison::Ge => other.compare(Comparison::Le, self),
            Comparison::Gt => other.compare(Comparison::Lt, self),
        }
    }
}

struct Encloser<'a> {
    chain: &'a Chain<'a>,
    ranges: &'a [(i64, i64)],
    known: FxHashMap<usize, Enclosure>,
}

impl Chain<'_> {
    /// `ranges` has the least and greatest value of each variable.
    pub(crate) fn enclose(&self, expr: &Expr, ranges: &[(i64, i64)]) -> Enclosure {
        Encloser { chain: self, ranges, known: FxHashMap::default() }.of(expr)
    }
}

impl Encloser<'_> {
    fn of(&mut self, expr: &Expr) -> Enclosure {
        if let Some(&known) = self.known.get(&expr.key()) {
            return known;
        }
        let enclosure = self.compute(expr);
        if std::sync::Arc::strong_count(&expr.kind) > 1 {
            self.known.insert(expr.key(), enclosure);
        }
        enclosure
    }

    fn compute(&mut self, expr: &Expr) -> Enclosure {
        let ty = expr.ty;
        match &*expr.kind {
            ExprKind::Const(value) if value.to_int().is_some() => {
                Enclosure::point(nearest_double(value)).outward(Type::Int)
            }
            ExprKind::Const(value) => Enclosure::point(nearest_double(value)).outward(Type::Real),
            ExprKind::Var(id) => {
                let (low, high) = self.ranges[id.index()];
                Enclosure { low: low as f64, high: high as f64 }.outward(Type::Int)
            }
            ExprKind::Not(operand) => {
                let operand = self.of(operand);
                Enclosure::truth(operand.is_false(), !operand.is_true())
            }
            ExprKind::And(operands) => self.fold(operands, 1.0, f64::min, Type::Bool),
            ExprKind::Or(operands) => self.fold(operands, 0.0, f64::max, Type::Bool),
            ExprKind::If(condition, then, otherwise) => match self.of(condition) {
                condition if condition.is_true() => self.of(then),
                condition if condition.is_false() => self.of(otherwise),
                _ => self.of(then).hull(self.of(otherwise)),
            },
            ExprKind::Compare(comparison, left, right) => self.of(left).compare(*comparison, self.of(right)),
            ExprKind::Neg(operand) => self.of(operand).corners(Enclosure::point(-1.0), |a, b| a * b),
            ExprKind::Sum(operands) => self.fold(operands, 0.0, |a, b| a + b, ty),
            ExprKind::Product(operands) => self.fold(operands, 1.0, |a, b| a * b, ty),
            ExprKind::Divide(left, right) => match self.of(right) {
                right if right.low <= 0.0 && right.high >= 0.0 => Enclosure::ALL,
                right => self.of(left).corners(right, |a, b| a / b).outward(Type::Real),
            },
            ExprKind::Call(function, arguments) => self.call(*function, arguments, expr),
            ExprKind::Select { index, first, items } => {
                let index = self.of(index);
                let may_be = |at: i128| (index.low..=index.high).contains(&(at as f64));
                let items = items.iter().zip(i128::from(*first)..).filter(|&(_, at)| may_be(at));
                items.map(|(item, _)| self.of(item)).reduce(Enclosure::hull).unwrap_or(anything(ty))
            }
            _ => anything(ty),
        }
    }

    fn fold(&mut self, operands: &[Expr], neutral: f64, operation: fn(f64, f64) -> f64, ty: Type) -> Enclosure {
        let each = operands.iter().map(|operand| self.of(operand));
        each.reduce(|so_far, next| so_far.corners(next, operation).outward(ty)).unwrap_or(Enclosure::point(neutral))
    }

    fn call(&mut self, function: Function, arguments: &[Expr], call: &Expr) -> Enclosure {
        let first = self.of(&arguments[0]);
        let rounded = |round: fn(f64) -> f64| Enclosure { low: round(first.low), high: round(first.high) };
        match function {
            Function::Min => self.fold(arguments, 0.0, f64::min, Type::Int),
            Function::Max => self.fold(arguments, 0.0, f64::max, Type::Int),
            Function::Abs => Enclosure { low: first.low.max(-first.high).max(0.0), high: first.high.max(-first.low) },
            Function::Floor => rounded(f64::floor),
            Function::Ceil => rounded(f64::ceil),
            Function::Round => Enclosure { low: first.low.floor(), high: first.high.ceil() },
            Function::Mod => {
                let modulus = self.of(&arguments[1]);
                Enclosure { low: 0.0, high: modulus.high.max(-modulus.low) }
            }
            Function::Pow | Function::Log if !depends_on_state(call) => match self.chain.constant(call) {
                Ok(value) if !value.to_f64().is_nan() => Enclosure::point(value.to_f64()).outward(call.ty),
                _ => Enclosure::ALL,
            },
            Function::Pow if first.low >= 0.0 => {
                // `powf` may be wrong in its last place.
                first.corners(self.of(&arguments[1]), f64::powf).outward(Type::Real).outward(Type::Real)
            }
            Function::Pow | Function::Log => Enclosure::ALL,
        }
    }
}

fn anything(ty: Type) -> Enclosure {
    if ty == Type::Bool { Enclosure::truth(false, true) } else { Enclosure::ALL }
}
