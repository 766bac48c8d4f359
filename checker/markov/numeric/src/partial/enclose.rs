//! Bounds on a property from a part of the states.
//!
//! Under any scheduler, the paths that never get to an open state have the same probability and worth in the part as in
//! the model. The others may be worth anything that the ranges of the variables allow.

use surely_engine::arithmetic::Number;
use surely_engine::{Answer, Estimate, Finding, Task};
use surely_markov::Chain;
use surely_model::{
    Comparison, Expr, ExprKind, Horizon, Measure, Operator, Optimum, Path, PathKind, Window, WindowEnd,
};
use surely_numbers::Interval;

use crate::build::{Snapshot, Until, operators, reads_only_initial};
use crate::clauses::last_end;
use crate::error::{Error, Result};
use crate::evaluate::Evaluator;
use crate::plan::Planner;
use crate::solve::{PlanSolver, environment};
use crate::tables::Table;
use crate::verdict::{self, Attempt};

/// The probability of the edge is needed only roughly.
const ESCAPE_EPSILON: f64 = 0.01;
/// Allows for the rounding of a constant bound on time.
const ABOUT_ONE: Interval = Interval::new(1.0 - 1e-9, 1.0 + 1e-9);

/// A measure that is read in the initial states.
pub(super) struct Quantity<'p> {
    expr: &'p Expr,
    threshold: Option<&'p (Comparison, Expr)>,
    /// The time or the step after which a path no longer matters.
    pub end: Option<&'p Expr>,
    /// What a path may be worth.
    worth: Interval,
    /// What a path may be worth in the model, less what it is worth in the part.
    difference: Interval,
}

/// The operators that are read in the initial states. None if a filter reads other states.
pub(super) fn operators_at_start(expr: &Expr) -> Option<Vec<&Expr>> {
    let (mut parts, mut all) = (Vec::new(), Vec::new());
    expr.walk(|part| parts.extend(matches!(*part.kind, ExprKind::Operator(_)).then_some(part)));
    for part in parts {
        match &*part.kind {
            ExprKind::Operator(Operator::Filter { reduction, value, states }) => {
                all.extend(operators_at_start(value).filter(|_| reads_only_initial(*reduction, states))?);
            }
            _ => all.push(part),
        }
    }
    Some(all).filter(|all| !all.is_empty())
}

impl<'p> Quantity<'p> {
    pub(super) fn of(chain: &Chain, expr: &'p Expr) -> Option<Self> {
        let ExprKind::Operator(operator @ Operator::Measure { measure, threshold, .. }) = &*expr.kind else {
            return None;
        };
        if operator.operands().into_iter().any(|operand| !operators(operand).is_empty()) {
            return None;
        }
        let either_way = |worth: Interval| worth + -worth;
        let (end, worth, difference) = match measure {
            Measure::Probability(path) => {
                let (worth, until) = (Interval::new(0.0, 1.0), Until::of(path));
                let difference = match &until {
                    // A path that waits at the edge is not yet settled, and counts as one that never is.
                    Some(until) if until.window.from.is_none() => [worth, -worth][usize::from(until.negated)],
                    _ => either_way(worth),
                };
                let end = until.and_then(|until| until.window.to.as_ref()).map(|end| &end.at);
                (end.or_else(|| last_end(chain, path)), worth, difference)
            }
            Measure::Expected(source, Horizon::Instant(end)) => {
                let worth = chain.earned_at_an_instant(*source);
                (Some(end), worth, either_way(worth))
            }
            Measure::Expected(source, Horizon::Within(end)) => {
                let length = Interval::point(chain.constant(end).ok()?.to_f64()) * ABOUT_ONE;
                let worth = (chain.earned_in_a_unit_of_time(*source) * length).hull(Interval::ZERO);
                (Some(end), worth, worth)
            }
            _ => return None,
        };
        difference.width().is_finite().then_some(Self { expr, threshold: threshold.as_ref(), end, worth, difference })
    }
}

pub(super) enum Enclosure {
    Final(Answer),
    /// The edge has at most the probability `escape`, and one of `needed` would do.
    TooWide {
        answer: Answer,
        escape: f64,
        needed: f64,
    },
}

pub(super) fn enclose(
    chain: &Chain,
    task: Task,
    bytes: usize,
    snapshot: &Snapshot,
    quantities: &[Quantity],
) -> Result<Enclosure> {
    let (space, environment) = (&snapshot.space, environment(task, bytes));
    let mut evaluator = Evaluator::asked(chain, space, environment, task.settings);
    let asked = evaluator.solver.epsilon;
    evaluator.solver.epsilon = asked / (2 * quantities.len()) as f64;
    let (mut escape, mut needed) = (0.0_f64, 1.0_f64);
    for quantity in quantities {
        let escapes = escapes(&mut PlanSolver::new(chain, space, environment, ESCAPE_EPSILON), snapshot, quantity)?;
        evaluator.prepare(quantity.expr, space.initial_count)?;
        let mut numbers = Vec::new();
        for (state, edge) in escapes.into_iter().enumerate() {
            let inside = evaluator.tables.compared(quantity.expr, state).ok_or(Error::Undecided)?;
            let size = inside.complement().unwrap_or(inside.bounds).size();
            escape = escape.max(edge);
            // A value of 0 tells nothing about the size of the true one.
            needed =
                needed.min(if size > 0.0 { asked * size / (4.0 * quantity.difference.width()) } else { edge / 1e6 });
            let mut number = inside.plus(&Number::from(quantity.difference).times(&Interval::new(0.0, edge).into()));
            number.bounds = number.bounds.meet(quantity.worth);
            numbers.push(if edge == 0.0 { inside } else { number });
        }
        let threshold = quantity.threshold.map(|threshold| evaluator.threshold(threshold)).transpose()?;
        evaluator.tables.insert(quantity.expr, Table::Numbers(numbers, threshold));
    }
    let (answer, is_final) = conclude(&mut evaluator, task, snapshot, asked, escape > 0.0)?;
    Ok(if is_final { Enclosure::Final(answer) } else { Enclosure::TooWide { answer, escape, needed } })
}

/// The answer from the quantities in the tables, and whether it is as good as was asked.
pub(super) fn conclude(
    evaluator: &mut Evaluator,
    task: Task,
    snapshot: &Snapshot,
    asked: f64,
    has_edge: bool,
) -> Result<(Answer, bool)> {
    let (mut answer, is_final) = match verdict::attempt(evaluator, &task.check.property, asked) {
        Ok(Attempt::Final(answer)) => (answer, true),
        Ok(Attempt::TooWide(answer)) => {
            // No relative width is within reach of a value that cancels to 0.
            let cancels = |it: &Estimate| it.low < 0.0 && it.high > 0.0 && it.high - it.low <= asked.powf(1.5);
            let is_final = matches!(answer.finding, Finding::Number) && answer.estimate.as_ref().is_some_and(cancels);
            (answer, is_final)
        }
        Err(Error::Undecided) => (verdict::undecided(), false),
        Err(error) => return Err(error),
    };
    if has_edge {
        let states = snapshot.visited;
        answer.notes.push(format!(
            "Only the {states} likeliest states were built. The bounds allow for all others, but an error in those goes unseen."
        ));
    }
    answer.stats.insert("states", snapshot.visited as u64);
    answer.stats.insert("unexplored", (snapshot.space.len() - snapshot.visited) as u64);
    answer.stats.insert("transitions", snapshot.space.rows.matrix.targets.len() as u64);
    answer.stats.insert("iterations", evaluator.solver.sweeps.count());
    Ok((answer, is_final))
}

/// For each initial state, at least the greatest probability of getting to an open state while it matters.
fn escapes(solver: &mut PlanSolver, snapshot: &Snapshot, quantity: &Quantity) -> Result<Vec<f64>> {
    let (space, span) = (&snapshot.space, quantity.expr.span);
    let path = |kind| Path { kind: Box::new(kind), span };
    let to = quantity.end.map(|at| WindowEnd { at: at.clone(), strict: false });
    // Any predicate will do, since the labelling decides.
    let leaving = path(PathKind::Eventually(path(PathKind::State(quantity.expr.clone())), Window { from: None, to }));
    let labelling = &mut |_: &Expr| Ok((0..space.len()).map(|state| state >= snapshot.visited).collect());
    let mut planner = Planner { chain: solver.chain, space, bytes: solver.environment.bytes, labelling };
    let plan = planner.plan(&Measure::Probability(leaving), Some(Optimum::Max), None, space.initial_count)?;
    let bounds = solver.solve(&plan, plan.stages.len(), space.initial_count)?;
    Ok(bounds[..space.initial_count].iter().map(|bounds| bounds.high).collect())
}
