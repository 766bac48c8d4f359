//! Builds typed expressions by PRISM's rules, and folds those of type int and bool that are constant.

use surely_model::{Comparison, Diagnostic, Expr, ExprKind, MAX_EXPR_DEPTH, Span, Type, Value};

use crate::limits::MAX_EXPANSION;

/// An error with an empty code has been reported already.
pub(super) type Lowered<T> = Result<T, Box<Diagnostic>>;

pub(super) fn reported() -> Box<Diagnostic> {
    Box::new(Diagnostic::error("", Span::default(), ""))
}

pub(super) fn too_large(span: Span) -> Diagnostic {
    Diagnostic::error("limit", span, format!("this expands past the limit of {MAX_EXPANSION} nodes"))
}

pub(super) fn too_deep(span: Span) -> Diagnostic {
    let message = format!("with its definitions expanded, this is nested past the limit of {MAX_EXPR_DEPTH} levels");
    Diagnostic::error("limit", span, message)
}

#[derive(Clone)]
pub(super) struct Typed {
    pub expr: Expr,
    pub known: Known,
    pub extent: Extent,
}

#[derive(Clone, Copy)]
pub(super) enum Known {
    Varies,
    /// A double holds each bool and each int of 32 bits exactly.
    Value(f64),
    /// It is constant, and evaluating it is an error. Short-circuiting may still skip it.
    Fault(&'static str, Span),
}

/// What an expression comes to when it is written out.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    pub depth: usize,
    pub size: usize,
    /// It has a label or an operator, so it cannot be part of the model.
    pub observes: bool,
}

impl Extent {
    pub(super) fn above(parts: impl IntoIterator<Item = Self>, span: Span) -> Lowered<Self> {
        let whole = parts.into_iter().fold(Self { depth: 1, size: 1, observes: false }, |whole, part| Self {
            depth: whole.depth.max(part.depth + 1),
            size: whole.size.saturating_add(part.size),
            observes: whole.observes || part.observes,
        });
        if whole.depth > MAX_EXPR_DEPTH {
            return Err(too_deep(span).into());
        }
        if whole.size > MAX_EXPANSION { Err(too_large(span).into()) } else { Ok(whole) }
    }
}

pub(super) fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "a bool",
        Type::Int => "an int",
        Type::Real => "a double",
    }
}

impl Typed {
    pub(super) fn leaf(kind: ExprKind, ty: Type, span: Span) -> Self {
        let known = match &kind {
            ExprKind::Const(value) => Known::Value(value.to_f64()),
            _ => Known::Varies,
        };
        let observes = matches!(kind, ExprKind::Deadlock | ExprKind::Initial);
        Self { expr: Expr::new(kind, ty, span), known, extent: Extent { depth: 1, size: 1, observes } }
    }

    pub(super) fn literal(value: Value, ty: Type, span: Span) -> Lowered<Self> {
        if ty == Type::Int && value.to_int().is_none_or(|number| i32::try_from(number).is_err()) {
            let error = Diagnostic::error("overflow", span, "this int does not fit in 32 bits");
            return Err(error.with_help("a double is written with a point, as in `1.0e10`").into());
        }
        Ok(Self::leaf(ExprKind::Const(value), ty, span))
    }

    pub(super) fn truth(truth: bool, span: Span) -> Self {
        Self::leaf(ExprKind::Const(Value::Bool(truth)), Type::Bool, span)
    }

    /// A node whose value, when all operands are constant, is given by `evaluate`.
    pub(super) fn strict(
        operands: Vec<Self>,
        ty: Type,
        span: Span,
        evaluate: impl FnOnce(&[f64]) -> Result<f64, &'static str>,
        build: impl FnOnce(Vec<Expr>) -> ExprKind,
    ) -> Lowered<Self> {
        let values: Result<Vec<f64>, Known> = operands
            .iter()
            .map(|operand| if let Known::Value(value) = operand.known { Ok(value) } else { Err(operand.known) })
            .collect();
        let known = match values.map(|values| evaluate(&values)) {
            Ok(Ok(value)) if ty == Type::Int && !(f64::from(i32::MIN)..=f64::from(i32::MAX)).contains(&value) => {
                Known::Fault("the result does not fit in an int of 32 bits", span)
            }
            Ok(Ok(value)) if ty == Type::Int => return Self::literal(Value::Int(value as i64), ty, span),
            Ok(Ok(value)) if ty == Type::Bool => return Ok(Self::truth(value != 0.0, span)),
            Ok(Ok(value)) => Known::Value(value),
            Ok(Err(message)) => Known::Fault(message, span),
            Err(known) => known,
        };
        Self::unfolded(operands, ty, span, known, build)
    }

    fn unfolded(
        operands: Vec<Self>,
        ty: Type,
        span: Span,
        known: Known,
        build: impl FnOnce(Vec<Expr>) -> ExprKind,
    ) -> Lowered<Self> {
        let extent = Extent::above(operands.iter().map(|operand| operand.extent), span)?;
        let kind = build(operands.into_iter().map(|operand| operand.expr).collect());
        Ok(Self { expr: Expr::new(kind, ty, span), known, extent })
    }

    pub(super) fn at(mut self, span: Span) -> Self {
        self.expr.span = span;
        self
    }

    /// The value of an expression that must be constant.
    pub(super) fn value(&self, what: &str) -> Lowered<f64> {
        match self.known {
            Known::Value(value) => Ok(value),
            Known::Fault(message, span) => Err(Diagnostic::error("arithmetic", span, message).into()),
            Known::Varies => {
                let message = format!("{what} must be constant, but this depends on the state");
                Err(Diagnostic::error("not-constant", self.expr.span, message).into())
            }
        }
    }

    /// `Type::Real` stands for any number.
    pub(super) fn expect(self, wanted: Type) -> Lowered<Self> {
        let found = self.expr.ty;
        if found == wanted || (wanted, found) == (Type::Real, Type::Int) {
            return Ok(self);
        }
        let expected = if wanted == Type::Real { "a number" } else { type_name(wanted) };
        let message = format!("expected {expected}, but this is {}", type_name(found));
        let error = Diagnostic::error("type-mismatch", self.expr.span, message);
        Err(Box::new(match (wanted, found) {
            (Type::Int, Type::Real) => {
                error.with_help("`/` always gives a double; `floor`, `ceil` and `round` give ints")
            }
            (_, Type::Bool) => error.with_help("`b ? 1 : 0` turns a bool into a number"),
            _ => error,
        }))
    }

    pub(super) fn widened(self, ty: Type) -> Lowered<Self> {
        let span = self.expr.span;
        match self.expr.as_const() {
            _ if self.expr.ty == ty => Ok(self),
            Some(value) => Self::literal(value.clone(), ty, span),
            None => Self::strict(vec![self], ty, span, |values| Ok(values[0]), ExprKind::Sum),
        }
    }

    pub(super) fn not(self, span: Span) -> Lowered<Self> {
        let negate = |values: &[f64]| Ok(1.0 - values[0]);
        Self::strict(vec![self.expect(Type::Bool)?], Type::Bool, span, negate, |of| ExprKind::Not(of[0].clone()))
    }

    /// A conjunction or, if `decisive` is true, a disjunction.
    pub(super) fn junction(decisive: bool, operands: Vec<Self>, span: Span) -> Lowered<Self> {
        let (mut kept, mut decided) = (Vec::new(), false);
        for operand in operands {
            let operand = operand.expect(Type::Bool)?;
            let truth = operand.expr.as_const().map(Value::is_true);
            if !decided && truth != Some(!decisive) {
                decided = truth.is_some();
                kept.push(operand);
            }
        }
        match kept.as_slice() {
            [] => Ok(Self::truth(!decisive, span)),
            [only] => Ok(only.clone()),
            [first, ..] => {
                let known = first.known;
                Self::unfolded(kept, Type::Bool, span, known, if decisive { ExprKind::Or } else { ExprKind::And })
            }
        }
    }

    pub(super) fn choose(self, then: Self, otherwise: Self, span: Span) -> Lowered<Self> {
        let condition = self.expect(Type::Bool)?;
        let (then, otherwise) = Self::alike(then, otherwise)?;
        let ty = if then.expr.ty == otherwise.expr.ty { then.expr.ty } else { Type::Real };
        match condition.known {
            Known::Value(truth) => if truth != 0.0 { then } else { otherwise }.widened(ty),
            known => Self::unfolded(vec![condition, then, otherwise], ty, span, known, |of| {
                ExprKind::If(of[0].clone(), of[1].clone(), of[2].clone())
            }),
        }
    }

    /// Two bools or two numbers.
    fn alike(left: Self, right: Self) -> Lowered<(Self, Self)> {
        let wanted = if left.expr.ty == Type::Bool { Type::Bool } else { Type::Real };
        let because = format!("this is {}", type_name(left.expr.ty));
        let right = right.expect(wanted).map_err(|error| error.with_label(left.expr.span, because))?;
        Ok((left, right))
    }

    pub(super) fn compare(self, comparison: Comparison, right: Self, span: Span) -> Lowered<Self> {
        let is_equality = matches!(comparison, Comparison::Eq | Comparison::Ne);
        let (left, right) = Self::alike(if is_equality { self } else { self.expect(Type::Real)? }, right)?;
        let holds = |values: &[f64]| {
            let order = values[0].partial_cmp(&values[1]);
            Ok(f64::from(order.map_or(comparison == Comparison::Ne, |order| comparison.accepts(order))))
        };
        let build = |of: Vec<Expr>| ExprKind::Compare(comparison, of[0].clone(), of[1].clone());
        Self::strict(vec![left, right], Type::Bool, span, holds, build)
    }
}

/// Checks that all operands are numbers, and gives the type that they have in common.
pub(super) fn numbers(operands: Vec<Typed>) -> Lowered<(Vec<Typed>, Type)> {
    let operands = operands.into_iter().map(|operand| operand.expect(Type::Real)).collect::<Lowered<Vec<_>>>()?;
    let ty = if operands.iter().all(|operand| operand.expr.ty == Type::Int) { Type::Int } else { Type::Real };
    Ok((operands, ty))
}
