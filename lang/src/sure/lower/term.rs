//! An expression of the model, with what lowering must know of it without walking it again.

use std::rc::Rc;
use std::sync::Arc;

use surely_model::{Diagnostic, Expr, ExprKind, Span, Type, Value};

use super::members::Coding;

#[derive(Clone)]
pub(super) struct Term {
    pub(super) expr: Expr,
    pub(super) coding: Coding,
    pub(super) traits: Traits,
    /// The error that evaluating it is certain to end in. It is kept as it stands in `expr`, because a run may never
    /// evaluate it.
    pub(super) fault: Option<Rc<Diagnostic>>,
    /// Its nodes, with shared ones counted at each use.
    pub(super) size: usize,
    pub(super) depth: usize,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Traits {
    /// It mentions a real, a parameter or a derivative.
    pub(super) continuous: bool,
    /// It is a number that varies with one of those even within one of its cases.
    pub(super) varying: bool,
    pub(super) derivative: bool,
    pub(super) deadlock: bool,
    /// Evaluating it may end in an error.
    pub(super) fallible: bool,
}

impl Term {
    pub(super) fn leaf(expr: Expr, traits: Traits) -> Self {
        Self { expr, coding: Coding::Plain, traits, fault: None, size: 1, depth: 1 }
    }

    pub(super) fn constant(value: Value, span: Span) -> Self {
        Self::leaf(Expr::constant(value, span), Traits::default())
    }

    pub(super) fn truth(truth: bool, span: Span) -> Self {
        Self::constant(Value::Bool(truth), span)
    }

    /// A node over `operands`, of which the first `strict` are always evaluated.
    pub(super) fn node(
        operands: Vec<Self>,
        strict: usize,
        ty: Type,
        span: Span,
        make: impl FnOnce(Vec<Expr>) -> ExprKind,
    ) -> Self {
        let (mut traits, mut size, mut depth) = (Traits::default(), 1_usize, 0);
        for operand in &operands {
            traits.continuous |= operand.traits.continuous;
            traits.varying |= operand.traits.varying && ty != Type::Bool;
            traits.derivative |= operand.traits.derivative;
            traits.deadlock |= operand.traits.deadlock;
            traits.fallible |= operand.traits.fallible;
            size = size.saturating_add(operand.size);
            depth = depth.max(operand.depth);
        }
        let fault = operands.iter().take(strict).find_map(|operand| operand.fault.clone());
        let kind = make(operands.into_iter().map(|operand| operand.expr).collect());
        Self { expr: Expr::new(kind, ty, span), coding: Coding::Plain, traits, fault, size, depth: depth + 1 }
    }

    /// A node with a fixed number of operands.
    pub(super) fn fixed<const N: usize>(
        operands: [Self; N],
        strict: usize,
        ty: Type,
        span: Span,
        make: impl FnOnce([Expr; N]) -> ExprKind,
    ) -> Self {
        let exprs = operands.each_ref().map(|operand| operand.expr.clone());
        Self::node(operands.into(), strict, ty, span, |_| make(exprs))
    }

    /// An associative node. An operand of the same kind gives its own operands, unless it is shared.
    pub(super) fn flat(
        operands: Vec<Self>,
        strict: usize,
        ty: Type,
        span: Span,
        make: fn(Vec<Expr>) -> ExprKind,
    ) -> Self {
        let kind = std::mem::discriminant(&make(Vec::new()));
        Self::node(operands, strict, ty, span, |operands| {
            let mut flat = Vec::with_capacity(operands.len());
            for mut operand in operands {
                match Arc::get_mut(&mut operand.kind).filter(|inner| std::mem::discriminant(&**inner) == kind) {
                    Some(
                        ExprKind::And(inner) | ExprKind::Or(inner) | ExprKind::Sum(inner) | ExprKind::Product(inner),
                    ) => {
                        flat.append(inner);
                    }
                    _ => flat.push(operand),
                }
            }
            make(flat)
        })
    }

    pub(super) fn at(mut self, span: Span) -> Self {
        self.expr.span = span;
        self
    }

    pub(super) fn coded(self, coding: Coding) -> Self {
        Self { coding, ..self }
    }

    pub(super) fn fallible(mut self, fault: Option<Diagnostic>) -> Self {
        self.traits.fallible = true;
        self.fault = self.fault.or(fault.map(Rc::new));
        self
    }

    pub(super) fn value(&self) -> Option<&Value> {
        self.expr.as_const()
    }

    pub(super) fn is_plain(&self) -> bool {
        self.coding == Coding::Plain
    }

    pub(super) fn not(self, span: Span) -> Self {
        match self.value() {
            Some(value) => Self::truth(!value.is_true(), span),
            None => Self::fixed([self], 1, Type::Bool, span, |[operand]| ExprKind::Not(operand)),
        }
    }

    pub(super) fn negated(self, span: Span) -> Self {
        let ty = self.expr.ty;
        match self.value() {
            Some(value) => Self::constant(value.negated(), span),
            None => Self::fixed([self], 1, ty, span, |[operand]| ExprKind::Neg(operand)),
        }
    }
}

/// The type of a number or a bool that is any of these.
pub(super) fn widest<'t>(terms: impl IntoIterator<Item = &'t Term>) -> Type {
    terms.into_iter().fold(Type::Int, |widest, term| if widest == Type::Int { term.expr.ty } else { widest })
}

/// The operands of an `and` or an `or`, gathered from the left for as long as the outcome is open.
pub(super) struct Junction {
    /// The value of an operand that settles the outcome: false for `and`.
    settling: bool,
    operands: Vec<Term>,
    is_settled: bool,
}

impl Junction {
    pub(super) fn all() -> Self {
        Self { settling: false, operands: Vec::new(), is_settled: false }
    }

    pub(super) fn any() -> Self {
        Self { settling: true, ..Self::all() }
    }

    /// Gives whether the next operand is still needed.
    pub(super) fn push(&mut self, mut operand: Term) -> bool {
        match operand.value() {
            Some(value) if value.is_true() != self.settling => return true,
            Some(_) => self.is_settled = true,
            // An item of an empty array has no type of its own.
            None => operand.expr.ty = Type::Bool,
        }
        self.operands.push(operand);
        !self.is_settled
    }

    pub(super) fn finish(mut self, span: Span) -> Term {
        // An operand that may fail, or that has no place where the whole is used, must not vanish.
        let must_stay = |Term { traits, .. }: &Term| traits.fallible || traits.derivative || traits.deadlock;
        if self.is_settled && !self.operands.iter().any(must_stay) {
            return Term::truth(self.settling, span);
        }
        if self.operands.len() <= 1 {
            return self.operands.pop().unwrap_or_else(|| Term::truth(!self.settling, span));
        }
        Term::flat(self.operands, 1, Type::Bool, span, if self.settling { ExprKind::Or } else { ExprKind::And })
    }
}
