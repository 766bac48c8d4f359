//! An expression of the model, with what a reader must know of it without walking it again.

use std::rc::Rc;
use std::sync::Arc;

use surely_model::{Diagnostic, Expr, ExprKind, Span, Type, Value};

#[derive(Clone)]
pub(crate) struct Term {
    pub expr: Expr,
    pub coding: Coding,
    pub traits: Traits,
    pub extent: Extent,
    /// The error that evaluating it is certain to end in. It is kept as it stands in `expr`, because a run may never
    /// evaluate it.
    pub fault: Option<Rc<Diagnostic>>,
    pub(super) unfolded: Unfolded,
}

/// What is known of the value of a term, beyond what its expression shows.
#[derive(Clone, Copy)]
pub(super) enum Unfolded {
    Open,
    /// A constant real, in `Arithmetic::Double`.
    Double(f64),
    /// A condition that never holds, though its operands are still evaluated.
    False,
}

/// What the number in a term means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Coding {
    Plain,
    /// A position among the members of all enumerations.
    Member,
    /// A position in the enumeration that the reader knows by this number.
    Listed(usize),
}

/// What a term has from any of its operands.
#[derive(Clone, Copy, Default)]
pub(crate) struct Traits {
    /// It mentions a real, a parameter or a derivative.
    pub continuous: bool,
    /// It is a number that varies with one of those even within one of its cases.
    pub varying: bool,
    pub derivative: bool,
    /// It has a part that belongs in a property, such as `deadlock` or a label.
    pub observes: bool,
    /// It has a quantity, such as a probability.
    pub measures: bool,
    /// It has a `least` or a `greatest`.
    pub searches: bool,
    /// It has a `floor` or a `ceil` of a real.
    pub rounds: bool,
    /// It is a number that may be no fraction, as a logarithm is.
    pub irrational: bool,
    /// Evaluating it in exact arithmetic may end in an error.
    pub fallible: bool,
}

/// What an expression comes to when it is written out, with shared nodes counted at each use.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extent {
    pub depth: usize,
    pub size: usize,
}

impl Extent {
    pub(crate) const LEAF: Self = Self { depth: 1, size: 1 };

    /// That of a node with one more operand.
    pub(crate) fn above(self, operand: Self) -> Self {
        Self { depth: self.depth.max(operand.depth + 1), size: self.size.saturating_add(operand.size) }
    }
}

/// An array or a vector.
pub(crate) trait Operands: AsRef<[Term]> + IntoIterator<Item = Term> {}

impl<Terms: AsRef<[Term]> + IntoIterator<Item = Term>> Operands for Terms {}

impl Term {
    pub(crate) fn leaf(expr: Expr, traits: Traits) -> Self {
        Self { expr, coding: Coding::Plain, traits, extent: Extent::LEAF, fault: None, unfolded: Unfolded::Open }
    }

    pub(crate) fn plain(expr: Expr) -> Self {
        Self::leaf(expr, Traits::default())
    }

    pub(crate) fn constant(value: Value, span: Span) -> Self {
        Self::plain(Expr::constant(value, span))
    }

    pub(crate) fn truth(truth: bool, span: Span) -> Self {
        Self::constant(Value::Bool(truth), span)
    }

    /// A constant of `Arithmetic::Double`, where a whole number may be a real.
    pub(crate) fn literal(value: Value, ty: Type, span: Span) -> Self {
        let double = value.to_f64();
        Self::plain(Expr::new(ExprKind::Const(value), ty, span)).with_double(double)
    }

    /// A node over `operands`, of which the first `strict` are always evaluated. Nothing is folded.
    pub(crate) fn node<Terms: Operands>(
        operands: Terms,
        strict: usize,
        ty: Type,
        span: Span,
        make: impl FnOnce(Terms) -> ExprKind,
    ) -> Self {
        let (mut traits, mut extent, mut fault) = (Traits::default(), Extent::LEAF, None);
        for (position, operand) in operands.as_ref().iter().enumerate() {
            traits.continuous |= operand.traits.continuous;
            traits.varying |= operand.traits.varying && ty != Type::Bool;
            traits.derivative |= operand.traits.derivative;
            traits.observes |= operand.traits.observes;
            traits.measures |= operand.traits.measures;
            traits.searches |= operand.traits.searches;
            traits.rounds |= operand.traits.rounds;
            traits.irrational |= operand.traits.irrational && ty != Type::Bool;
            traits.fallible |= operand.traits.fallible;
            extent = extent.above(operand.extent);
            if operand.fault.is_some() && fault.is_none() && position < strict {
                fault.clone_from(&operand.fault);
            }
        }
        let expr = Expr::new(make(operands), ty, span);
        Self { expr, coding: Coding::Plain, traits, extent, fault, unfolded: Unfolded::Open }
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
            for Self { expr: mut operand, .. } in operands {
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

    /// One of two terms, by this condition.
    pub(crate) fn choose(self, then: Self, otherwise: Self, span: Span) -> Self {
        if let Some(value) = self.value() {
            return if value.is_true() { then } else { otherwise };
        }
        let ty = widest([&then, &otherwise]);
        Self::node([self, then, otherwise], 1, ty, span, |[test, then, otherwise]| {
            ExprKind::If(test.expr, then.expr, otherwise.expr)
        })
    }

    /// The item at this index, where the first has the index `first`.
    pub(crate) fn select(self, first: i64, mut items: Vec<Self>, span: Span) -> Self {
        let ty = widest(&items);
        items.insert(0, self);
        Self::node(items, 1, ty, span, |operands| {
            let mut items = exprs(operands);
            ExprKind::Select { index: items.remove(0), first, items }
        })
    }

    pub(crate) fn at(mut self, span: Span) -> Self {
        self.expr.span = span;
        self
    }

    pub(crate) fn coded(self, coding: Coding) -> Self {
        Self { coding, ..self }
    }

    /// For a leaf that stands for more nodes than one.
    pub(crate) fn with_extent(self, extent: Extent) -> Self {
        Self { extent, ..self }
    }

    pub(crate) fn fallible(mut self, fault: Option<Diagnostic>) -> Self {
        self.traits.fallible = true;
        self.fault = self.fault.or(fault.map(Rc::new));
        self
    }

    pub(super) fn with_double(mut self, value: f64) -> Self {
        self.unfolded = Unfolded::Double(value);
        self
    }

    pub(crate) fn value(&self) -> Option<&Value> {
        self.expr.as_const()
    }

    /// Its value in `Arithmetic::Double`, if it is constant.
    pub(crate) fn as_double(&self) -> Option<f64> {
        match self.unfolded {
            Unfolded::Double(value) => Some(value),
            Unfolded::Open | Unfolded::False => self.value().map(Value::to_f64),
        }
    }

    /// Whether the constants alone make this condition false, as they do in `x=0 & N>2` for a small `N`.
    pub(crate) fn is_false(&self) -> bool {
        matches!(self.unfolded, Unfolded::False) || self.value().is_some_and(|value| !value.is_true())
    }

    pub(crate) fn is_plain(&self) -> bool {
        self.coding == Coding::Plain
    }
}

pub(super) fn exprs(terms: Vec<Term>) -> Vec<Expr> {
    terms.into_iter().map(|term| term.expr).collect()
}

/// The type of a number or a bool that is any of these.
pub(crate) fn widest<'t>(terms: impl IntoIterator<Item = &'t Term>) -> Type {
    terms.into_iter().fold(Type::Int, |widest, term| if widest == Type::Int { term.expr.ty } else { widest })
}
