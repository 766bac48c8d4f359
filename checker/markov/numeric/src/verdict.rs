//! Turns the values on a complete state space into an answer, with more effort each time that they settle too little.

use surely_engine::arithmetic::Number;
use surely_engine::{Answer, Estimate, Finding, Refusal, Stop, meter};
use surely_model::{Arithmetic, Expr, ExprKind, Measure, Operator, Property, Reduction, Type};
use surely_numbers::{Interval, LARGEST};

use crate::build::Space;
use crate::complement::Complements;
use crate::error::{Error, Result};
use crate::evaluate::Evaluator;
use crate::exact;
use crate::explain::explain;
use crate::range;
use crate::solve::PlanSolver;
use crate::tables::Table;

pub(crate) const TIGHT: f64 = 1e-11;
pub(crate) const ROUNDING_LIMITED: &str = "Rounding keeps the bounds wider than was asked.";
const NOT_NARROWED: &str = "the bounds could not be narrowed, and the value could not be found in exact rationals";
/// A solve that is stopped has a value if its bounds are this close, relative to it.
const GOOD_DIGITS: f64 = 1e-3;

/// The attempts at an answer, each made only if those before it settle too little.
#[derive(Clone, Copy, PartialEq)]
enum Round {
    First,
    /// Nested probabilities are made precise near 1 too.
    Complements,
    Tight,
    Exact,
}

pub(crate) enum Attempt {
    /// It is as good as was asked.
    Final(Answer),
    TooWide(Answer),
}

pub(crate) fn width(answer: &Answer) -> f64 {
    answer.estimate.as_ref().map_or(f64::INFINITY, |estimate| {
        let (low, high) = estimate.complement.unwrap_or((estimate.low, estimate.high));
        high - low
    })
}

/// Lists the forms that `attempt` takes.
pub(crate) fn refuse_form(property: &Property) -> Result<()> {
    use Property::{Always, Never, Range, Reachable, Value};
    if let Never(_) | Always(_) | Reachable(_) | Range { .. } | Value(_) = property {
        Ok(())
    } else {
        Err(unknown_form())
    }
}

fn unknown_form() -> Error {
    Error::Unsupported("solving has no method for a question of this form".into())
}

pub(crate) fn undecided() -> Answer {
    Answer::unknown(Refusal::inconclusive(
        "the bounds are too wide to settle this, and it could not be solved in exact rationals",
    ))
}

/// Whether an answer that is wider than was asked is still a value.
pub(crate) fn has_good_digits(answer: &Answer) -> bool {
    let is_close = |&Estimate { low, high, .. }: &Estimate| Interval { low, high }.relative_width() <= GOOD_DIGITS;
    matches!(answer.finding, Finding::Number) && answer.estimate.as_ref().is_some_and(is_close)
}

/// What a stop leaves of the best answer so far.
pub(crate) fn stopped(mut so_far: Answer, stop: Stop, space: &Space) -> Answer {
    if so_far.estimate.is_none() {
        return Answer::unknown(space.stopped_by(stop));
    }
    if has_good_digits(&so_far) {
        so_far.caveats.push(format!("stopped early: {stop}"));
    } else {
        so_far.end_bounds = None;
        so_far.finding = Finding::Unknown(match space.complete {
            true => Refusal::stopped(stop, "while the bounds were being tightened"),
            false => space.stopped_by(stop),
        });
    }
    so_far
}

/// The answer to a question about reachability, given the first state that is sought.
pub(crate) fn reachability(property: &Property, found: bool) -> Answer {
    Answer::new(if found == matches!(property, Property::Reachable(_)) { Finding::Holds } else { Finding::Violated })
}

/// With `shows_fractions`, a small model is solved in rationals although its bounds would do.
pub(crate) fn answer(evaluator: &mut Evaluator, property: &Property, shows_fractions: bool) -> Result<Answer> {
    let PlanSolver { space, environment, .. } = evaluator.solver;
    let mut best = undecided();
    match environment.budget.run(|| improve(evaluator, property, shows_fractions, &mut best)) {
        Ok(Ok(())) => Ok(best),
        Ok(Err(Error::OutOfMemory)) => Ok(stopped(best, Stop::Memory, space)),
        Ok(Err(error)) => Err(error),
        Err(stop) => Ok(stopped(best, stop, space)),
    }
}

/// Goes through the rounds. `best` is a sound answer at all times.
fn improve(evaluator: &mut Evaluator, property: &Property, shows_fractions: bool, best: &mut Answer) -> Result<()> {
    let asked = evaluator.solver.epsilon;
    for round in [Round::First, Round::Complements, Round::Tight, Round::Exact] {
        (evaluator.solver.epsilon, evaluator.exact_work) = match round {
            Round::First => (asked, if shows_fractions { exact::CASUAL_WORK } else { 0 }),
            Round::Complements if evaluator.complements == Complements::Skipped => (asked, 0),
            Round::Tight if !evaluator.solver.is_rounding_limited => (TIGHT.min(asked / 100.0), 0),
            Round::Exact if evaluator.may_be_exact => (asked, exact::FULL_WORK),
            _ => continue,
        };
        if round != Round::First {
            evaluator.complements = Complements::Everywhere;
        }
        evaluator.tables.clear();
        evaluator.notes.clear();
        match attempt(evaluator, property, asked) {
            Ok(Attempt::Final(answer)) => {
                *best = answer;
                best.notes.append(&mut evaluator.notes);
                return Ok(());
            }
            Ok(Attempt::TooWide(answer)) if width(&answer) <= width(best) => {
                *best = answer;
                best.notes.append(&mut evaluator.notes);
            }
            Ok(Attempt::TooWide(_)) | Err(Error::Undecided) => {}
            Err(error) => return Err(error),
        }
        // A solver may have caught a stop, and then it is not rounding that keeps the bounds wide.
        meter::checkpoint();
    }
    let may_be_zero = best.estimate.as_ref().is_some_and(|estimate| estimate.low < 0.0 && estimate.high > 0.0);
    if matches!(best.finding, Finding::Number) && !may_be_zero {
        best.notes.push(ROUNDING_LIMITED.into());
    }
    Ok(())
}

pub(crate) fn attempt(evaluator: &mut Evaluator, property: &Property, asked: f64) -> Result<Attempt> {
    let PlanSolver { chain, space, .. } = evaluator.solver;
    match property {
        Property::Never(states) | Property::Reachable(states) | Property::Always(states) => {
            evaluator.prepare(states, space.len())?;
            let all: Vec<usize> = (0..space.len()).collect();
            let found = evaluator.tables.find(states, !matches!(property, Property::Always(_)), &all)?;
            let trace = found.and_then(|state| space.trace_to(chain, state));
            let notes = found.and_then(|state| quantity_in(evaluator, states, state)).into_iter().collect();
            Ok(Attempt::Final(Answer { trace, notes, ..reachability(property, found.is_some()) }))
        }
        Property::Range { value, when } => {
            let states = evaluator.select(value, when)?;
            if states.is_empty() {
                return Ok(Attempt::Final(Answer::new(Finding::Range(None))));
            }
            let (least, greatest) = evaluator.tables.extremes(value, &states)?;
            Ok(spread(&least, &greatest, asked))
        }
        Property::Value(expr) => {
            evaluator.prepare(expr, space.initial_count)?;
            let starts: Vec<usize> = (0..space.initial_count).collect();
            if let Some(Table::Tradeoff(solved)) = evaluator.tables.get(expr)
                && let Some(answer) = solved.answer(&evaluator.solver)
            {
                Ok(Attempt::Final(answer))
            } else if expr.ty == Type::Bool {
                truth_at_start(evaluator, expr, &starts)
            } else {
                number_at_start(evaluator, expr, &starts, asked)
            }
        }
        _ => Err(unknown_form()),
    }
}

/// The value that the only quantity of a predicate has at the end of a trace.
fn quantity_in(evaluator: &Evaluator, predicate: &Expr, state: usize) -> Option<String> {
    let mut quantities = Vec::new();
    predicate.walk(|part| quantities.extend(matches!(*part.kind, ExprKind::Operator(_)).then_some(part)));
    let [quantity] = quantities[..] else { return None };
    let name = match &*quantity.kind {
        ExprKind::Operator(Operator::Measure { measure, .. })
            if matches!(measure.without_nature(), Measure::Probability(_)) =>
        {
            "probability"
        }
        ExprKind::Operator(Operator::Measure { .. }) => "quantity",
        _ => return None,
    };
    Some(format!("In the last state, the {name} is {}.", range::in_words(&evaluator.tables.compared(quantity, state)?)))
}

/// Whether its bounds are as close as was asked.
fn is_tight(number: &Number, asked: f64) -> bool {
    number.relative_width() <= asked || number.rational().is_some()
}

/// No relative width is within reach of a value that cancels to 0.
fn is_nearly_zero(number: &Number, asked: f64) -> bool {
    number.bounds.low < 0.0 && number.bounds.high > 0.0 && number.bounds.width() <= asked
}

/// The range of a value over some states.
fn spread(least: &Number, greatest: &Number, asked: f64) -> Attempt {
    if let Some(exact) = range::exact(least, greatest) {
        return Attempt::Final(exact);
    }
    let ends = [least, greatest];
    let answer = range::enclosing(least, greatest);
    if ends.iter().all(|end| is_tight(end, asked)) {
        return Attempt::Final(answer);
    }
    if ends.iter().all(|end| end.bounds.relative_width() <= 0.01 || is_nearly_zero(end, asked)) {
        return Attempt::TooWide(answer);
    }
    Attempt::TooWide(Answer { estimate: answer.estimate, ..Answer::unknown(Refusal::inconclusive(NOT_NARROWED)) })
}

fn truth_at_start(evaluator: &mut Evaluator, expr: &Expr, starts: &[usize]) -> Result<Attempt> {
    let (mut answer, failing) = match evaluator.tables.find(expr, false, starts) {
        Ok(failing) => (Answer::new(if failing.is_some() { Finding::Violated } else { Finding::Holds }), failing),
        Err(Error::Undecided) => (
            Answer::unknown(Refusal::inconclusive(
                "the threshold lies within the bounds, and the value could not be found in exact rationals",
            )),
            None,
        ),
        Err(error) => return Err(error),
    };
    let is_settled = !matches!(answer.finding, Finding::Unknown(_));
    let shown = failing.or((starts.len() == 1).then_some(0));
    answer.estimate = shown.and_then(|state| evaluator.tables.compared(expr, state)).map(|number| number.estimate());
    // With bounds this close to show, nobody will try a sample.
    if let (false, None, Some(state), ExprKind::Compare(_, left, right)) =
        (is_settled, &answer.estimate, shown, &*expr.kind)
        && let [Ok(left), Ok(right)] = [left, right].map(|side| evaluator.tables.value(side, state))
    {
        answer.estimate = Some(left.plus(&right.negated()).estimate());
        answer.notes.push("The number is the left side minus the right.".into());
    }
    if is_settled {
        illustrate(evaluator, &mut answer, expr, failing)?;
    }
    Ok(if is_settled { Attempt::Final(answer) } else { Attempt::TooWide(answer) })
}

fn number_at_start(evaluator: &mut Evaluator, expr: &Expr, starts: &[usize], asked: f64) -> Result<Attempt> {
    let (least, greatest) = match evaluator.tables.get(expr) {
        Some(Table::Range(least, greatest)) => (least.clone(), greatest.clone()),
        _ => evaluator.tables.extremes(expr, starts)?,
    };
    let whole = least.up_to(&greatest);
    let Interval { low, high } = whole.bounds;
    let is_precise = is_tight(&least, asked) && is_tight(&greatest, asked);
    let is_next_to_one = whole.complement().is_some_and(|complement| complement.high <= asked.powi(3));
    let is_good = is_precise || is_next_to_one;
    let is_same = least.rational().is_some() && least.rational() == greatest.rational();
    let mut answer = Answer::new(Finding::Number);
    answer.estimate = Some(if is_same { least.estimate() } else { whole.estimate() });
    if least.bounds.high < greatest.bounds.low {
        if evaluator.solver.chain.network().arithmetic == Arithmetic::Exact {
            evaluator.notes.push("The value differs between the initial states, and this is its range.".into());
            return Ok(spread(&least, &greatest, asked));
        }
        if let Some(answer) = range::exact(&least, &greatest) {
            return Ok(Attempt::Final(answer));
        }
        answer.notes.push("The value differs between the states in question, and the bounds span all of them.".into());
    }
    if is_next_to_one && !is_precise && evaluator.complements == Complements::Skipped {
        answer.notes.push("The digits after so many nines take long; ask for the opposite to get them.".into());
    }
    if (high - low) == f64::INFINITY && low.max(-high) > LARGEST / 2.0 {
        answer.finding =
            Finding::Unknown(Refusal::inconclusive("the value is past the range of doubles; use a larger unit"));
    } else if !is_good && is_nearly_zero(&whole, asked) {
        answer.notes.push("The value may be 0: its parts cancel in all the digits that are known.".into());
    } else if !is_good && whole.bounds.relative_width() > 0.01 && high - low > asked * asked {
        answer.finding = Finding::Unknown(Refusal::inconclusive(NOT_NARROWED));
    }
    illustrate(evaluator, &mut answer, expr, None)?;
    Ok(if is_good { Attempt::Final(answer) } else { Attempt::TooWide(answer) })
}

/// Adds a trace, where one tells something. `failing` is an initial state in which the property is false.
fn illustrate(evaluator: &mut Evaluator, answer: &mut Answer, expr: &Expr, failing: Option<usize>) -> Result<()> {
    let PlanSolver { chain, space, .. } = evaluator.solver;
    let mut is_optimal_run = false;
    let shown = match (&*expr.kind, evaluator.tables.get(expr)) {
        (_, Some(Table::Measure(solution))) => {
            let infinite = (0..space.initial_count).find(|&state| solution.bounds[state].is_infinite());
            is_optimal_run = space.kind.has_choices() && failing.or(infinite).is_none();
            let explained = explain(&evaluator.solver, solution, failing.or(infinite).unwrap_or(0), failing.is_some());
            explained.map(|(witness, note)| (witness.trace(chain, space), note))
        }
        (ExprKind::Operator(operator), Some(Table::Truths(_, Some(witness))))
            if failing.is_some() == matches!(operator, Operator::ForAll(_)) =>
        {
            let note = match (witness.loops_to, failing) {
                (None, _) => "The trace is a shortest run that settles the path formula.",
                (Some(_), None) => "The trace is an endless run that satisfies the path formula.",
                (Some(_), Some(_)) => "The trace is an endless run that does not satisfy the path formula.",
            };
            Some((witness.trace(chain, space), note))
        }
        (
            ExprKind::Operator(Operator::Filter {
                reduction: reduction @ (Reduction::ForAll | Reduction::Exists),
                value,
                states,
            }),
            _,
        ) => {
            let sought = *reduction == Reduction::Exists;
            let chosen = match *states.kind {
                ExprKind::Initial => (0..space.initial_count).collect(),
                _ => evaluator.select(value, states)?,
            };
            let found = evaluator.tables.find(value, sought, &chosen)?;
            let note = match (chain.network().arithmetic, sought) {
                (Arithmetic::Exact, true) => "The trace ends in one of the states in which the condition holds.",
                (Arithmetic::Exact, false) => "The trace ends in one of the states in which the condition fails.",
                (Arithmetic::Double, _) => "The trace ends in a state that settles the filter.",
            };
            found.map(|state| (space.trace_to(chain, state), note))
        }
        _ => None,
    };
    if let Some((Some(trace), note)) = shown {
        answer.trace = Some(trace);
        answer.notes.push(note.into());
        answer.optimal_run = is_optimal_run.then(|| note.into());
    }
    Ok(())
}
