//! Evaluates expressions with operators in them. Each operator is solved once, for all the states in which it is read.

use rustc_hash::FxHashMap;
use surely_engine::Budget;
use surely_markov::{Chain, Scalar};
use surely_model::{Comparison, Expr, ExprKind, Operator, Path, Rational, Type};

use crate::bounds::Bounds;
use crate::build::{Space, operators};
use crate::graph::{Predecessors, Route, shortest_route};
use crate::halt::{Halt, Work, in_state};
use crate::means::Means;
use crate::number::Number;
use crate::plan::Plan;
use crate::sides::{SecondSide, Sides};
use crate::solve::{Effort, Exact};
use crate::verdict::FULL_EXACT_WORK;

pub(crate) struct Evaluator<'a> {
    pub chain: &'a Chain<'a>,
    pub space: &'a Space,
    pub budget: &'a Budget,
    pub means: Means,
    pub epsilon: f64,
    /// What each operator may spend on an exact solution.
    pub exact_work: u64,
    /// Some operator was left with bounds that the most work allowed might turn into a fraction.
    pub may_be_exact: bool,
    pub second_side: SecondSide,
    pub effort: Effort,
    pub notes: Vec<String>,
    /// By the key of each part of an expression that has an operator in it.
    pub tables: FxHashMap<usize, Table>,
}

pub(crate) enum Table {
    /// It is computed from its operands. The expression keeps its key alive.
    Compound(#[expect(dead_code)] Expr),
    Measure(Box<Solution>),
    /// With a path that shows the truth of an `E`, or the falsity of an `A`.
    Truths(Vec<bool>, Option<Route>),
    Constant(Number),
    /// The least and the greatest.
    Range(Number, Number),
    Same(Expr),
}

pub(crate) struct Solution {
    pub plan: Plan,
    pub bounds: Vec<Bounds>,
    complements: Option<Vec<Bounds>>,
    exact: Option<Vec<Option<Rational>>>,
    pub threshold: Option<(Comparison, Number)>,
    /// How many of the first states have been solved.
    wanted: usize,
}

impl Solution {
    pub(crate) fn number(&self, state: usize) -> Number {
        let bounds = self.bounds[state];
        match self.exact.as_ref().and_then(|exact| exact[state].as_ref()) {
            _ if bounds.is_point() => bounds.into(),
            Some(exact) => exact.clone().into(),
            None if self.plan.is_probability && bounds.low >= 0.5 => {
                Number::near_one(bounds, self.complements.as_ref().map_or(bounds.complement(), |all| all[state]))
            }
            None => bounds.into(),
        }
    }

    fn meets(&self, state: usize, comparison: Comparison, threshold: &Number) -> Work<bool> {
        let bounds = self.bounds[state];
        if !bounds.is_point() && threshold.bounds == Bounds::ZERO {
            return Ok(comparison.accepts(std::cmp::Ordering::Greater));
        }
        if !bounds.is_point() && threshold.bounds == Bounds::point(self.plan.cap()) {
            return Ok(comparison.accepts(std::cmp::Ordering::Less));
        }
        Number::from(bounds)
            .compare(comparison, threshold)
            .or_else(|_| self.number(state).compare(comparison, threshold))
    }
}

impl Evaluator<'_> {
    /// A predicate's truth in every state.
    pub(crate) fn truths(&mut self, predicate: &Expr) -> Work<Vec<bool>> {
        let states = 0..self.space.len();
        if let Some(value) = predicate.as_const() {
            return Ok(vec![value.is_true(); states.len()]);
        }
        let mut truths = Vec::with_capacity(states.len());
        let compiled = (!self.prepare(predicate, states.len())?).then(|| self.chain.formula(predicate));
        let mut expander = self.chain.expander();
        for state in states {
            if state % 4096 == 0 {
                self.budget.poll()?;
            }
            truths.push(match &compiled {
                Some(formula) => expander.truth(formula, self.space.state(state)).map_err(in_state(state))?,
                None => self.value(predicate, state)?.is_true(),
            });
        }
        Ok(truths)
    }

    /// Solves the operators of an expression for the first `wanted` states, and tells whether it has any.
    pub(crate) fn prepare(&mut self, expr: &Expr, wanted: usize) -> Work<bool> {
        if operators(expr).is_empty() {
            return Ok(false);
        }
        let ExprKind::Operator(operator) = &*expr.kind else {
            let mut operands = Vec::new();
            expr.for_each_operand(|operand| operands.push(operand));
            operands.into_iter().try_for_each(|operand| self.prepare(operand, wanted).map(drop))?;
            self.tables.insert(expr.key(), Table::Compound(expr.clone()));
            return Ok(true);
        };
        let table = match (self.tables.get(&expr.key()), operator) {
            (Some(Table::Measure(solution)), _) if solution.wanted >= wanted => return Ok(true),
            (Some(Table::Truths(truths, _)), _) if truths.len() >= wanted => return Ok(true),
            (Some(Table::Constant(_) | Table::Range(..) | Table::Same(_)), _) => return Ok(true),
            (_, Operator::Measure { measure, optimum, threshold }) => {
                let mut plan = self.plan(measure, *optimum, wanted)?;
                let threshold = threshold
                    .as_ref()
                    .map(|(comparison, bound)| self.value(bound, 0).map(|bound| (*comparison, bound)));
                let threshold = threshold.transpose()?;
                let Sides { bounds, complements } = self.solve_sides(&mut plan, wanted, threshold.as_ref())?;
                // After a stop, the bounds so far are all that there will be.
                let is_open = self.budget.poll().is_ok() && bounds[..wanted].iter().any(|bounds| !bounds.is_point());
                self.may_be_exact |= is_open && Exact::is_feasible(self, &plan, FULL_EXACT_WORK);
                let exact = if is_open { Exact::solve(self, &plan, &bounds, self.exact_work)? } else { None };
                Table::Measure(Box::new(Solution { plan, bounds, complements, exact, threshold, wanted }))
            }
            (_, Operator::Exists(path)) => self.some_path(path, true, wanted)?,
            (_, Operator::ForAll(path)) => self.some_path(path, false, wanted)?,
            (_, Operator::Filter { reduction, value, states }) => self.filter(*reduction, value, states)?,
        };
        self.tables.insert(expr.key(), table);
        Ok(true)
    }

    /// `verdict` in the states with a path on which the formula has that verdict, and the opposite in the others.
    fn some_path(&mut self, path: &Path, verdict: bool, wanted: usize) -> Work<Table> {
        let product = self.product(path, wanted)?;
        let (matrix, count) = (&product.matrix, product.pairs.len());
        let reachable = verdict != product.by_default;
        let is_goal = |pair| product.verdict(pair) == Some(!product.by_default);
        let mut set: Vec<bool> = (0..count).map(is_goal).collect();
        // Either one path must get to the goal, or one must avoid it, which fails where all of them get there.
        let mut missing: Vec<usize> =
            (0..count).map(|pair| if reachable { 1 } else { matrix.successors(pair).len() }).collect();
        Predecessors::new(matrix).attract(&mut set, |_, pair| {
            missing[pair] -= 1;
            missing[pair] == 0
        });
        let is_witness = |pair| product.verdict(pair) == Some(verdict);
        let route = shortest_route(matrix, count, 0..self.space.initial_count, |_, _| true, is_witness);
        let truths = set[..wanted].iter().map(|&inside| (inside == reachable) == verdict).collect();
        Ok(Table::Truths(truths, route.map(|route| product.project(&self.space.rows.matrix, &route))))
    }

    /// The value of a prepared expression.
    pub(crate) fn value(&self, expr: &Expr, state: usize) -> Work<Number> {
        let of_truth = |truth: bool| Number::from(f64::from(truth));
        match self.tables.get(&expr.key()) {
            None => self.plain_value(expr, state),
            Some(Table::Compound(_)) => self.compound_value(expr, state),
            Some(Table::Measure(solution)) => match &solution.threshold {
                Some((comparison, threshold)) => solution.meets(state, *comparison, threshold).map(of_truth),
                None => Ok(solution.number(state)),
            },
            Some(Table::Truths(truths, _)) => Ok(of_truth(truths[state])),
            Some(Table::Constant(number)) => Ok(number.clone()),
            Some(Table::Range(..)) => {
                Err(Halt::Refused("a `range` filter gives no single number to compute with".into()))
            }
            Some(Table::Same(inner)) => self.value(inner, state),
        }
    }

    fn plain_value(&self, expr: &Expr, state: usize) -> Work<Number> {
        let packed = self.space.state(state);
        match self.chain.evaluate(expr, packed, None).map_err(in_state(state))? {
            Scalar::Exact(value) => Ok(match value.to_int().map(i32::try_from) {
                Some(Ok(small)) => f64::from(small).into(),
                _ => value.to_rational().into(),
            }),
            Scalar::Double(double) if double.is_nan() => Err(Halt::Refused("the value is not a number (NaN)".into())),
            Scalar::Double(double) => Ok(self.chain.evaluate_exactly(expr, packed).map_or(double.into(), Number::from)),
        }
    }

    fn compound_value(&self, expr: &Expr, state: usize) -> Work<Number> {
        let value = |operand| self.value(operand, state);
        let truth = match &*expr.kind {
            ExprKind::Not(operand) => !value(operand)?.is_true(),
            ExprKind::And(operands) => !self.any_is(false, operands, state)?,
            ExprKind::Or(operands) => self.any_is(true, operands, state)?,
            ExprKind::Compare(comparison, left, right) => value(left)?.compare(*comparison, &value(right)?)?,
            ExprKind::If(condition, then, otherwise) => {
                return value(if value(condition)?.is_true() { then } else { otherwise });
            }
            ExprKind::Neg(operand) => return Ok(value(operand)?.negated()),
            ExprKind::Sum(terms) => {
                return terms.iter().try_fold(0.0.into(), |sum: Number, term| Ok(sum.plus(&value(term)?)));
            }
            ExprKind::Product(factors) => {
                return factors
                    .iter()
                    .try_fold(1.0.into(), |product: Number, factor| Ok(product.times(&value(factor)?)));
            }
            ExprKind::Divide(left, right) => return value(left)?.over(&value(right)?),
            ExprKind::Call(function, arguments) => {
                let result = Number::call(*function, arguments.iter().map(value).collect::<Work<_>>()?)?;
                if expr.ty == Type::Int && !result.rational().is_some_and(|result| result.is_integer()) {
                    return Err(Halt::Fault(
                        Box::new(surely_model::Diagnostic::error(
                            "arithmetic",
                            expr.span,
                            "this must be a whole number, but it is not",
                        )),
                        Some(state),
                    ));
                }
                return Ok(result);
            }
            _ => return Err(Halt::Refused("an operator inside an index or a table is not supported".into())),
        };
        Ok(f64::from(truth).into())
    }

    /// An operand that is undecided does no harm if a later one decides.
    fn any_is(&self, wanted: bool, operands: &[Expr], state: usize) -> Work<bool> {
        let mut result = Ok(false);
        for operand in operands {
            match self.value(operand, state) {
                Ok(value) if value.is_true() == wanted => return Ok(true),
                Ok(_) => {}
                Err(Halt::Undecided) => result = Err(Halt::Undecided),
                Err(halt) => return result.and(Err(halt)),
            }
        }
        result
    }
}
