//! The value of an expression at a moment of a run.

use std::cell::RefCell;
use std::cmp::Ordering;

use rustc_hash::{FxHashMap, FxHashSet};
use surely_model::{Arithmetic, ArithmeticError, Comparison, Expr, ExprKind, Function, Network, Type, Value, VarId};
use surely_numbers::Real;

use super::number::Number;
use super::{Checked, Mismatch};

/// What evaluation finds out on the side.
#[derive(Default)]
pub(super) struct Observed {
    /// How long every comparison that was made keeps its result. With none, for ever.
    pub steady_for: Option<Value>,
    pub derivatives_read: FxHashSet<VarId>,
    /// If they are wanted, the comparisons and calls that were made, each with its state.
    pub tests: Option<Vec<(Expr, Vec<Number>)>>,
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
        Ok(self.rounded(expr)?.fixed().is_some_and(Value::is_true))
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
        let index = self.rounded(index)?.fixed().and_then(Value::to_int);
        let position = index.and_then(|index| usize::try_from(index.checked_sub(first)?).ok());
        position
            .and_then(|position| items.get(position))
            .ok_or_else(|| Mismatch::undefined("an index is out of bounds"))
    }

    /// Where doubles cancel they may give a weight the wrong sign, so there the exact value counts.
    pub(super) fn value(&self, expr: &Expr) -> Checked<Number> {
        let rounded = self.rounded(expr)?;
        let exact = (self.is_double(expr) && self.cancels(expr)).then(|| self.exact(expr)).flatten();
        Ok(exact.map_or(rounded, Number::from))
    }

    /// Some sum in the expression is much smaller than one of its terms.
    fn cancels(&self, expr: &Expr) -> bool {
        let size = |part: &Expr| self.rounded(part).map_or(0.0, |number| number.to_f64().abs());
        let mut found = false;
        expr.walk(|part| {
            if let ExprKind::Sum(terms) = &*part.kind {
                let sum = size(part);
                found |= self.is_double(part) && terms.iter().any(|term| size(term) > 16.0 * sum);
            }
        });
        found
    }

    /// A real of a PRISM model in rationals. A logarithm or a root stands for its double.
    fn exact(&self, expr: &Expr) -> Option<Value> {
        let all = |operands: &[Expr]| operands.iter().map(|operand| self.exact(operand)).collect::<Option<Vec<_>>>();
        match &*expr.kind {
            _ if !self.is_double(expr) => self.rounded(expr).ok()?.fixed().cloned(),
            ExprKind::Const(value) => Some(value.clone()),
            ExprKind::If(test, then, otherwise) => self.exact(if self.truth(test).ok()? { then } else { otherwise }),
            ExprKind::Neg(operand) => Some(self.exact(operand)?.negated()),
            ExprKind::Sum(terms) => all(terms)?.into_iter().reduce(|sum, term| sum.plus(&term)),
            ExprKind::Product(factors) => all(factors)?.into_iter().reduce(|product, factor| product.times(&factor)),
            ExprKind::Divide(left, right) => self.exact(left)?.over(&self.exact(right)?).ok(),
            ExprKind::Call(function, arguments) => {
                let arguments = all(arguments)?;
                Value::call(*function, &arguments).ok().or_else(|| {
                    let arguments: Vec<_> = arguments.into_iter().map(Number::from).collect();
                    self.call(*function, &arguments, true).ok()?.to_exact()
                })
            }
            _ => None,
        }
    }

    /// The value that comparisons and integers see: in a PRISM model, each operation on reals rounds.
    fn rounded(&self, expr: &Expr) -> Checked<Number> {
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
        if let (ExprKind::Compare(..) | ExprKind::Call(..), Some(tests)) =
            (&*expr.kind, &mut self.observed.borrow_mut().tests)
        {
            tests.push((expr.clone(), self.state.to_vec()));
        }
        Ok(match &*expr.kind {
            ExprKind::Const(value) => value.clone().into(),
            ExprKind::Var(id) => self.state[id.index()].clone(),
            ExprKind::Derivative(id) | ExprKind::Next(id) => {
                self.observed.borrow_mut().derivatives_read.insert(*id);
                self.primed.get(id.index()).cloned().ok_or_else(|| Mismatch::undefined("a prime is out of place"))?
            }
            ExprKind::Deadlock if self.network.kind.has_flows() => truth(self.stays_deadlocked()?),
            ExprKind::Deadlock => truth(self.is_deadlocked()?),
            ExprKind::Initial => truth(self.is_initial()?),
            ExprKind::Not(operand) => truth(!self.truth(operand)?),
            ExprKind::And(operands) => truth(self.all(operands)?),
            ExprKind::Or(operands) => truth(self.any_is(true, operands)?),
            ExprKind::If(test, then, otherwise) => self.rounded(if self.truth(test)? { then } else { otherwise })?,
            ExprKind::Compare(comparison, left, right) => {
                truth(self.compare(&self.rounded(left)?, *comparison, &self.rounded(right)?))
            }
            ExprKind::Neg(operand) => self.rounded(operand)?.negated(),
            ExprKind::Sum(terms) => {
                terms.iter().try_fold(Number::int(0), |sum, term| Checked::Ok(sum.plus(&self.rounded(term)?)))?
            }
            ExprKind::Product(factors) => factors.iter().try_fold(Number::int(1), |product, factor| {
                product.times(&self.rounded(factor)?).ok_or_else(nonlinear)
            })?,
            ExprKind::Divide(left, right) if self.is_double(expr) => {
                Number::Double(self.rounded(left)?.to_f64() / self.rounded(right)?.to_f64())
            }
            ExprKind::Divide(left, right) => {
                let inverse = Value::Int(1).over(self.rounded(right)?.fixed().ok_or_else(nonlinear)?)?;
                self.rounded(left)?.times(&inverse.into()).ok_or_else(nonlinear)?
            }
            ExprKind::Call(function, arguments) => {
                let arguments: Vec<_> =
                    arguments.iter().map(|argument| self.rounded(argument)).collect::<Checked<_>>()?;
                self.call(*function, &arguments, self.is_double(expr))?
            }
            ExprKind::Select { index, first, items } => self.rounded(self.select(index, *first, items)?)?,
            ExprKind::Computed(program) if expr.ty == Type::Bool => truth(self.result_of(program)? != 0),
            ExprKind::Computed(program) => Number::int(self.result_of(program)?.into()),
            ExprKind::Operator(_) | ExprKind::Timelock => {
                return Err(Mismatch::undefined("this has no value on a single run"));
            }
        })
    }

    /// Of a number that is `at` now and may be moving. The comparisons note when it next changes.
    fn floor(&self, at: &Value, number: &Number) -> Checked<Number> {
        let now = Number::from(Value::call(Function::Floor, std::slice::from_ref(at))?);
        let is_below = |step| self.compare(number, Comparison::Lt, &now.plus(&Number::int(step)));
        let steps = [-1, 0, 1].map(is_below).into_iter().filter(|is_below| *is_below).count();
        Ok(now.plus(&Number::int(1 - steps as i64)))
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
            Function::Floor if let Number::Exact { at, .. } = &arguments[0] => self.floor(at, &arguments[0])?,
            Function::Ceil if let Number::Exact { at, .. } = &arguments[0] => {
                self.floor(&at.negated(), &arguments[0].negated())?.negated()
            }
            Function::Pow if gives_double => Number::Double(double(0).powf(double(1))),
            Function::Log if gives_double => {
                let is_base = double(1).ln().is_normal();
                Number::Double(if is_base { double(0).ln() / double(1).ln() } else { f64::NAN })
            }
            _ => {
                let arguments: Option<Vec<_>> = arguments.iter().map(Number::to_exact).collect();
                let arguments = arguments.ok_or_else(|| Mismatch::undefined("a function has no value"))?;
                match Value::call(function, &arguments) {
                    Err(ArithmeticError::Irrational) => {
                        closely(function, &arguments).ok_or(ArithmeticError::TooLarge)?
                    }
                    exact => exact?,
                }
                .into()
            }
        })
    }
}

/// A fraction that stands for an irrational value, to about a hundred digits.
fn closely(function: Function, arguments: &[Value]) -> Option<Value> {
    const BITS: u32 = 320;
    let real = |position: usize| Real::new(&arguments[position].to_rational(), BITS);
    let value = match function {
        Function::Exp => real(0).exp()?,
        Function::Ln => real(0).ln()?,
        Function::Log => real(0).ln()?.over(&real(1).ln()?)?,
        _ => real(0).sqrt()?,
    };
    value.low().map(Value::from)
}
