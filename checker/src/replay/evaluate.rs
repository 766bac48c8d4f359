//! The value of an expression at a moment of a run.

use std::cell::RefCell;
use std::cmp::Ordering;

use rustc_hash::{FxHashMap, FxHashSet};
use surely_model::{Arithmetic, Comparison, Expr, ExprKind, Function, Network, Type, Value, VarId};

use super::number::Number;
use super::{Checked, Mismatch};

/// What evaluation finds out on the side.
#[derive(Default)]
pub(super) struct Observed {
    /// How long every comparison that was made keeps its result. With none, for ever.
    pub steady_for: Option<Value>,
    pub derivatives_read: FxHashSet<VarId>,
}

pub(super) struct Moment<'a> {
    pub network: &'a Network,
    pub state: &'a [Number],
    /// What a primed name stands for: the derivatives in a flow, and the next state in a relation.
    pub primed: &'a [Number],
    pub observed: &'a RefCell<Observed>,
    /// Definitions share their nodes, and may use each other many times over.
    shared: RefCell<FxHashMap<usize, Number>>,
}

impl<'a> Moment<'a> {
    pub(super) fn new(network: &'a Network, state: &'a [Number], observed: &'a RefCell<Observed>) -> Self {
        Self { network, state, primed: &[], observed, shared: RefCell::default() }
    }

    pub(super) fn in_state<'b>(&'b self, state: &'b [Number]) -> Moment<'b> {
        Moment::new(self.network, state, self.observed)
    }

    pub(super) fn with_primed<'b>(&'b self, primed: &'b [Number]) -> Moment<'b> {
        Moment { primed, ..self.in_state(self.state) }
    }

    pub(super) fn truth(&self, expr: &Expr) -> Checked<bool> {
        Ok(self.value(expr)?.fixed().is_some_and(Value::is_true))
    }

    pub(super) fn all<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Checked<bool> {
        Ok(!self.any_is(false, exprs)?)
    }

    fn any_is<'e>(&self, wanted: bool, exprs: impl IntoIterator<Item = &'e Expr>) -> Checked<bool> {
        for expr in exprs {
            if self.truth(expr)? == wanted {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn compare(&self, left: &Number, comparison: Comparison, right: &Number) -> bool {
        let (order, meeting) = left.order(right);
        if let Some(meeting) = meeting {
            let steady_for = &mut self.observed.borrow_mut().steady_for;
            if steady_for.as_ref().is_none_or(|known| meeting.compare(known) == Ordering::Less) {
                *steady_for = Some(meeting);
            }
        }
        order.map_or(comparison == Comparison::Ne, |order| comparison.accepts(order))
    }

    pub(super) fn select<'t, T>(&self, index: &Expr, first: i64, items: &'t [T]) -> Checked<&'t T> {
        let index = self.value(index)?.fixed().and_then(Value::to_int);
        let position = index.and_then(|index| usize::try_from(index.checked_sub(first)?).ok());
        position
            .and_then(|position| items.get(position))
            .ok_or_else(|| Mismatch::undefined("an index is out of bounds"))
    }

    pub(super) fn value(&self, expr: &Expr) -> Checked<Number> {
        let is_shared = std::sync::Arc::strong_count(&expr.kind) > 1;
        let known = is_shared.then(|| self.shared.borrow().get(&expr.key()).cloned()).flatten();
        let value = match known {
            Some(value) => value,
            None => self.compute(expr)?,
        };
        if is_shared {
            self.shared.borrow_mut().insert(expr.key(), value.clone());
        }
        Ok(if self.is_double(expr) { Number::Double(value.to_f64()) } else { value })
    }

    fn is_double(&self, expr: &Expr) -> bool {
        expr.ty == Type::Real && self.network.arithmetic == Arithmetic::Double
    }

    fn compute(&self, expr: &Expr) -> Checked<Number> {
        let truth = |truth| Number::from(Value::Bool(truth));
        let nonlinear = || Mismatch::undefined("an expression is not linear");
        Ok(match &*expr.kind {
            ExprKind::Const(value) => value.clone().into(),
            ExprKind::Var(id) => self.state[id.index()].clone(),
            ExprKind::Derivative(id) | ExprKind::Next(id) => {
                self.observed.borrow_mut().derivatives_read.insert(*id);
                self.primed.get(id.index()).cloned().ok_or_else(|| Mismatch::undefined("a prime is out of place"))?
            }
            ExprKind::Deadlock => truth(self.is_deadlocked()?),
            ExprKind::Initial => truth(self.is_initial()?),
            ExprKind::Not(operand) => truth(!self.truth(operand)?),
            ExprKind::And(operands) => truth(self.all(operands)?),
            ExprKind::Or(operands) => truth(self.any_is(true, operands)?),
            ExprKind::If(test, then, otherwise) => self.value(if self.truth(test)? { then } else { otherwise })?,
            ExprKind::Compare(comparison, left, right) => {
                truth(self.compare(&self.value(left)?, *comparison, &self.value(right)?))
            }
            ExprKind::Neg(operand) => self.value(operand)?.negated(),
            ExprKind::Sum(terms) => {
                terms.iter().try_fold(Number::int(0), |sum, term| Checked::Ok(sum.plus(&self.value(term)?)))?
            }
            ExprKind::Product(factors) => factors.iter().try_fold(Number::int(1), |product, factor| {
                product.times(&self.value(factor)?).ok_or_else(nonlinear)
            })?,
            ExprKind::Divide(left, right) if self.is_double(expr) => {
                Number::Double(self.value(left)?.to_f64() / self.value(right)?.to_f64())
            }
            ExprKind::Divide(left, right) => {
                let inverse = Value::Int(1).over(self.value(right)?.fixed().ok_or_else(nonlinear)?)?;
                self.value(left)?.times(&inverse.into()).ok_or_else(nonlinear)?
            }
            ExprKind::Call(function, arguments) => {
                let arguments: Vec<_> =
                    arguments.iter().map(|argument| self.value(argument)).collect::<Checked<_>>()?;
                self.call(*function, &arguments, self.is_double(expr))?
            }
            ExprKind::Select { index, first, items } => self.value(self.select(index, *first, items)?)?,
            ExprKind::Operator(_) => return Err(Mismatch::undefined("an operator has no value on a single run")),
        })
    }

    fn call(&self, function: Function, arguments: &[Number], gives_double: bool) -> Checked<Number> {
        let extreme = |better, candidates: &[Number]| {
            let pick =
                |best: Number, next: &Number| if self.compare(next, better, &best) { next.clone() } else { best };
            candidates.iter().fold(arguments[0].clone(), pick)
        };
        let double = |position: usize| arguments[position].to_f64();
        Ok(match function {
            Function::Min => extreme(Comparison::Lt, arguments),
            Function::Max => extreme(Comparison::Gt, arguments),
            Function::Abs => extreme(Comparison::Gt, &[arguments[0].negated()]),
            Function::Pow if gives_double => Number::Double(double(0).powf(double(1))),
            Function::Log if gives_double => Number::Double(double(0).ln() / double(1).ln()),
            Function::Round if matches!(arguments[0], Number::Double(_)) => {
                self.call(Function::Floor, &[Number::Double(double(0) + 0.5)], gives_double)?
            }
            _ => {
                let exact = |argument: &Number| match argument {
                    Number::Double(number) => surely_model::Rational::from_float(*number).map(Value::from),
                    _ => argument.fixed().cloned(),
                };
                let arguments: Option<Vec<_>> = arguments.iter().map(exact).collect();
                Value::call(function, &arguments.ok_or_else(|| Mismatch::undefined("a function has no value"))?)?.into()
            }
        })
    }
}
