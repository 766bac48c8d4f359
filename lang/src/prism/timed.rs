//! What only a `pta` has: clocks, invariants, and the exact numbers of a hybrid model.

use surely_model::{
    Arithmetic, Branch, DefaultRate, Diagnostic, Domain, Expr, ExprKind, Frame, Operator, PathKind, Property, Span,
    Type, Value, Variable, Window,
};

use super::lower::Lowering;
use super::syntax::{self, Name, Node, Values};
use super::typed::Lowered;

/// A constant with more nodes stays as it is written.
const MAX_FOLDED_NODES: usize = 10_000;

impl<'a> Lowering<'a> {
    pub(super) fn is_timed(&self) -> bool {
        self.kind.has_flows()
    }

    fn expect_timed(&self, what: &str, span: Span) -> Lowered<()> {
        let Some((kind, keyword)) = self.syntax.kinds.first().filter(|_| !self.is_timed()) else { return Ok(()) };
        let error =
            Diagnostic::error("needs-pta", span, format!("{what} belongs in a `pta`, not in this {}", kind.name()));
        Err(error.with_fix("Make the model a `pta`", *keyword, "pta").into())
    }

    pub(super) fn clock(&self, name: Name<'a>, written: &syntax::Variable<'a>) -> Lowered<Variable> {
        self.expect_timed("a clock", written.span)?;
        if let Some(start) = &written.initial {
            return Err(Diagnostic::error("bad-initial", start.span, "a clock always starts at 0").into());
        }
        let domain = Domain::Real { default_rate: DefaultRate::One, frame: Frame::Assigned };
        Ok(Variable { name: name.text.to_owned(), domain, initial: Some(Value::Int(0)), span: name.span })
    }

    /// One for each conjunct, so that an error can point at the one that stops time.
    pub(super) fn invariants(&mut self, module: usize) -> Vec<Expr> {
        self.enter(Some(module));
        let Some(written) = self.names.bodies[module].and_then(|body| body.invariant.as_ref()) else {
            return Vec::new();
        };
        let placed = self.expect_timed("an invariant", written.span);
        self.or_report(placed);
        written.conjuncts().into_iter().filter_map(|part| self.in_model(part, Type::Bool)).collect()
    }

    /// Reports a clock in a place where PRISM allows none.
    pub(super) fn forbid_clocks(&mut self, expr: &Expr, what: &str) {
        let variables = if self.is_timed() { expr.variables() } else { Vec::new() };
        let mut declared = variables.into_iter().filter_map(|id| self.names.variables.get(id.index()));
        if let Some(clock) = declared.find(|it| matches!(it.syntax.values, Values::Clock)) {
            let message = format!("{what} cannot depend on the clock `{}`", clock.name.text);
            let help = "a clock is compared in guards, invariants and properties";
            self.report(Diagnostic::error("misplaced-clock", expr.span, message).with_help(help));
        }
    }

    pub(super) fn forbid_several_starts(&mut self, states: &Node<'a>) {
        if self.is_timed() {
            let error =
                Diagnostic::error("bad-initial", states.span, "a `pta` has one initial state, and no `init` block");
            self.report(error.with_help("give each variable its own initial value"));
        }
    }

    /// In a `pta`, a constant as one number.
    pub(super) fn folded(&self, expr: Expr) -> Expr {
        let value = self.is_timed().then(|| exact_value(&expr, &mut MAX_FOLDED_NODES.clone())).flatten();
        value.map_or_else(|| expr.clone(), |value| Expr::new(ExprKind::Const(value), expr.ty, expr.span))
    }

    /// In a `pta`, constant probabilities that miss 1 by no more than PRISM allows are divided by their sum.
    pub(super) fn rescale(&self, branches: &mut [Branch]) {
        let weight = |branch: &Branch| self.folded(branch.weight.clone()?).as_const().cloned();
        let Some(weights) = branches.iter().map(weight).collect::<Option<Vec<_>>>().filter(|_| self.is_timed()) else {
            return;
        };
        let total = weights.iter().fold(Value::Int(0), |sum, weight| sum.plus(weight));
        if total.compare(&Value::Int(1)).is_ne() && (total.to_f64() - 1.0).abs() <= Arithmetic::SUM_TOLERANCE {
            for weight in branches.iter_mut().filter_map(|branch| branch.weight.as_mut()) {
                let quotient = ExprKind::Divide(weight.clone(), Expr::constant(total.clone(), weight.span));
                *weight = Expr::new(quotient, Type::Real, weight.span);
            }
        }
    }

    /// In a `pta`, `A [ G p ]` and `E [ F p ]` are the safety checks of a hybrid model.
    pub(super) fn property(&self, expr: Expr) -> Property {
        let condition = |path: &surely_model::Path| match &*path.kind {
            PathKind::State(condition) if self.is_timed() && !has_operator(condition) => Some(condition.clone()),
            _ => None,
        };
        let safety = match &*expr.kind {
            ExprKind::Operator(Operator::ForAll(path))
                if let PathKind::Always(kept, Window { from: None, to: None }) = &*path.kind =>
            {
                condition(kept).map(Property::Always)
            }
            ExprKind::Operator(Operator::Exists(path))
                if let PathKind::Eventually(goal, Window { from: None, to: None }) = &*path.kind =>
            {
                condition(goal).map(Property::Reachable)
            }
            _ => None,
        };
        safety.unwrap_or(Property::Value(expr))
    }
}

fn has_operator(expr: &Expr) -> bool {
    let mut found = false;
    expr.walk(|part| found |= matches!(*part.kind, ExprKind::Operator(_)));
    found
}

fn exact_value(expr: &Expr, nodes_left: &mut usize) -> Option<Value> {
    *nodes_left = nodes_left.checked_sub(1)?;
    let mut values =
        |operands: &[Expr]| operands.iter().map(|it| exact_value(it, nodes_left)).collect::<Option<Vec<_>>>();
    let small = |value: Value| (!crate::fold::is_too_large(&value)).then_some(value);
    match &*expr.kind {
        ExprKind::Const(value) => Some(value.clone()),
        ExprKind::Neg(operand) => Some(exact_value(operand, nodes_left)?.negated()),
        ExprKind::Sum(operands) => values(operands)?.iter().try_fold(Value::Int(0), |sum, it| small(sum.plus(it))),
        ExprKind::Product(operands) => values(operands)?.iter().try_fold(Value::Int(1), |all, it| small(all.times(it))),
        ExprKind::Divide(above, below) => {
            small(exact_value(above, nodes_left)?.over(&exact_value(below, nodes_left)?).ok()?)
        }
        ExprKind::Call(function, arguments) => small(Value::call(*function, &values(arguments)?).ok()?),
        _ => None,
    }
}
