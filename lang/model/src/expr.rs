//! Typed expressions with names resolved and families, binders and definitions expanded.

use std::cmp::Ordering;
use std::slice;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{ModeId, Operator, Program, Span, Value, VarId};

/// Readers refuse deeper expressions, so a recursive walk is safe on a stack of `STACK_BYTES`.
pub const MAX_EXPR_DEPTH: usize = 2_000;
/// The stack of every thread that reads or walks a model.
pub const STACK_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    /// Always a whole number. Modes and the members of an enumeration count from 0.
    Int,
    Real,
}

/// Cheap to clone. Equal subexpressions often share their `kind`, so `key` serves to cache work on them.
#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: Arc<ExprKind>,
    pub ty: Type,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Const(Value),
    Var(VarId),
    /// `x'` in a flow.
    Derivative(VarId),
    /// `x'` in a jump relation: the value after the jump.
    Next(VarId),
    /// No transition is enabled. In a hybrid model, none can fire now or after any delay.
    Deadlock,
    /// No run from the state of a hybrid model lets time grow without bound.
    Timelock,
    /// The state is an initial one.
    Initial,
    Not(Expr),
    /// Evaluated from the left and only as far as needed, like `Or` and `If`. With no operand it is true.
    And(Vec<Expr>),
    Or(Vec<Expr>),
    If(Expr, Expr, Expr),
    /// On two numbers, or on two bools for `Eq` and `Ne`.
    Compare(Comparison, Expr, Expr),
    Neg(Expr),
    /// Added from the left. `a - b` is `Sum[a, Neg(b)]`, and `count` is a sum of `If`s.
    Sum(Vec<Expr>),
    Product(Vec<Expr>),
    Divide(Expr, Expr),
    Call(Function, Vec<Expr>),
    /// `items[index - first]`, and an error outside them. Only the chosen item is evaluated. Selections on mode
    /// variables nest into decision diagrams, so a walk over all items must visit a shared node once.
    Select {
        index: Expr,
        first: i64,
        items: Vec<Expr>,
    },
    /// What a program returns: a whole number or, for a bool, whether that is not 0. Its operands are all that it reads.
    Computed(Arc<Program>),
    /// Only in properties.
    Operator(Operator),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Comparison {
    Lt,
    Le,
    Eq,
    Ne,
    Ge,
    Gt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    Min,
    Max,
    Abs,
    Floor,
    Ceil,
    /// Halves round up.
    Round,
    Pow,
    /// Never negative.
    Mod,
    /// The base comes second.
    Log,
    Exp,
    /// The natural logarithm.
    Ln,
    Sqrt,
}

impl Comparison {
    /// Whether the comparison holds of two values that are ordered so.
    pub fn accepts(self, order: Ordering) -> bool {
        match self {
            Self::Lt => order.is_lt(),
            Self::Le => order.is_le(),
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Ge => order.is_ge(),
            Self::Gt => order.is_gt(),
        }
    }

    pub fn negated(self) -> Self {
        match self {
            Self::Lt => Self::Ge,
            Self::Le => Self::Gt,
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Ge => Self::Lt,
            Self::Gt => Self::Le,
        }
    }

    /// The one that says the same with its sides swapped.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Lt => Self::Gt,
            Self::Le => Self::Ge,
            Self::Ge => Self::Le,
            Self::Gt => Self::Lt,
            Self::Eq | Self::Ne => self,
        }
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Lt => "<",
            Self::Le => "<=",
            Self::Eq => "==",
            Self::Ne => "!=",
            Self::Ge => ">=",
            Self::Gt => ">",
        }
    }
}

impl Expr {
    pub fn new(kind: ExprKind, ty: Type, span: Span) -> Self {
        Self { kind: Arc::new(kind), ty, span }
    }

    pub fn constant(value: Value, span: Span) -> Self {
        let ty = match &value {
            Value::Bool(_) => Type::Bool,
            Value::Ratio(number) if !number.is_integer() => Type::Real,
            _ => Type::Int,
        };
        Self::new(ExprKind::Const(value), ty, span)
    }

    pub fn truth(truth: bool, span: Span) -> Self {
        Self::constant(Value::Bool(truth), span)
    }

    pub fn int(number: i64, span: Span) -> Self {
        Self::constant(Value::Int(number), span)
    }

    pub fn and(operands: Vec<Self>, span: Span) -> Self {
        Self::new(ExprKind::And(operands), Type::Bool, span)
    }

    pub fn or(operands: Vec<Self>, span: Span) -> Self {
        Self::new(ExprKind::Or(operands), Type::Bool, span)
    }

    pub fn compare(comparison: Comparison, left: Self, right: Self, span: Span) -> Self {
        Self::new(ExprKind::Compare(comparison, left, right), Type::Bool, span)
    }

    /// The automaton whose mode is kept in `variable` is in `mode`.
    pub fn in_mode(variable: VarId, mode: ModeId, span: Span) -> Self {
        let current = Self::new(ExprKind::Var(variable), Type::Int, span);
        Self::compare(Comparison::Eq, current, Self::int(mode.0.into(), span), span)
    }

    pub fn negated(&self) -> Self {
        Self::new(ExprKind::Not(self.clone()), Type::Bool, self.span)
    }

    pub fn as_const(&self) -> Option<&Value> {
        match &*self.kind {
            ExprKind::Const(value) => Some(value),
            _ => None,
        }
    }

    /// Identifies the shared node for as long as it lives.
    pub fn key(&self) -> usize {
        Arc::as_ptr(&self.kind).addr()
    }

    /// Calls `visit` on each direct operand. An `Operator` has none.
    pub fn for_each_operand<'a>(&'a self, mut visit: impl FnMut(&'a Self)) {
        use ExprKind::*;
        match &*self.kind {
            Const(_) | Var(_) | Derivative(_) | Next(_) | Deadlock | Timelock | Initial | Operator(_) => {}
            Computed(program) => program.reads.iter().for_each(visit),
            Not(operand) | Neg(operand) => visit(operand),
            And(operands) | Or(operands) | Sum(operands) | Product(operands) | Call(_, operands) => {
                operands.iter().for_each(visit);
            }
            If(condition, then, otherwise) => [condition, then, otherwise].into_iter().for_each(visit),
            Compare(_, left, right) | Divide(left, right) => [left, right].into_iter().for_each(visit),
            Select { index, items, .. } => std::iter::once(index).chain(items).for_each(visit),
        }
    }

    /// Calls `visit` on this expression and all below it, once for each shared node.
    pub fn walk<'a>(&'a self, mut visit: impl FnMut(&'a Self)) {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut pending = vec![self];
        while let Some(expr) = pending.pop() {
            if Arc::strong_count(&expr.kind) == 1 || seen.insert(expr.key()) {
                visit(expr);
                expr.for_each_operand(|operand| pending.push(operand));
            }
        }
    }

    /// Those that it reads as `Var`, each at least once.
    pub fn variables(&self) -> Vec<VarId> {
        let mut found = Vec::new();
        self.walk(|part| found.extend(if let ExprKind::Var(id) = *part.kind { Some(id) } else { None }));
        found
    }

    /// The reals whose derivative it mentions, each at least once.
    pub fn derivatives(&self) -> Vec<VarId> {
        let mut found = Vec::new();
        self.walk(|part| found.extend(if let ExprKind::Derivative(id) = *part.kind { Some(id) } else { None }));
        found
    }

    /// `factor` times a sum, a negation or a constant multiple, as operands with a factor that they share. None for any
    /// other expression. This is the one step by which linear forms are read off.
    #[inline]
    pub fn summands(&self, factor: &Value) -> Option<(&[Self], Value)> {
        match &*self.kind {
            ExprKind::Sum(terms) => Some((terms, factor.clone())),
            ExprKind::Neg(operand) => Some((slice::from_ref(operand), factor.negated())),
            ExprKind::Divide(above, below) => Some((slice::from_ref(above), factor.over(below.as_const()?).ok()?)),
            ExprKind::Product(factors) => {
                let mut varying = factors.iter().filter(|operand| operand.as_const().is_none());
                let only = varying.next().filter(|_| varying.next().is_none())?;
                let constants = factors.iter().filter_map(Self::as_const);
                Some((slice::from_ref(only), constants.fold(factor.clone(), |all, next| all.times(next))))
            }
            _ => None,
        }
    }

    /// The operands of nested conjunctions, in the order in which they are evaluated.
    pub fn conjuncts(&self) -> Vec<&Self> {
        let (mut parts, mut pending) = (Vec::new(), vec![self]);
        while let Some(next) = pending.pop() {
            match &*next.kind {
                ExprKind::And(operands) => pending.extend(operands.iter().rev()),
                _ => parts.push(next),
            }
        }
        parts
    }
}
