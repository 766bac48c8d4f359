//! Turns the values on a complete state space into an answer, with more effort each time that they settle too little.

use surely_engine::{Answer, End, Estimate, Finding, Interval, Stop};
use surely_model::{Diagnostic, Expr, ExprKind, Operator, Property, Reduction, Type};

use crate::bounds::{Bounds, LARGEST};
use crate::evaluate::{Evaluator, Table};
use crate::halt::{Halt, Work};
use crate::number::Number;
use crate::sides::SecondSide;

/// Enough to solve a model of a few dozen states exactly, in no time that anyone would notice.
const CASUAL_EXACT_WORK: u64 = 5_000;
pub(crate) const FULL_EXACT_WORK: u64 = 30_000_000;
const TIGHT: f64 = 1e-11;
/// A solve that is stopped has a value if its bounds are this close, relative to it.
const GOOD_DIGITS: f64 = 1e-3;

/// The attempts at an answer, each made only if those before it settle too little.
#[derive(Clone, Copy, PartialEq)]
enum Round {
    First,
    /// Nested probabilities are made precise near 1 too.
    BothSides,
    Tight,
    Exact,
}

fn width(answer: &Answer) -> f64 {
    answer.estimate.as_ref().map_or(f64::INFINITY, |estimate| {
        let (low, high) = estimate.complement.unwrap_or((estimate.low, estimate.high));
        high - low
    })
}

/// What a stop leaves of the best answer so far.
fn stopped(mut so_far: Answer, stop: Stop) -> Work<Answer> {
    let Estimate { low, high, .. } = *so_far.estimate.as_ref().ok_or(stop)?;
    if matches!(so_far.finding, Finding::Number) && (Bounds { low, high }).spread() <= GOOD_DIGITS {
        so_far.caveats.push(format!("stopped early: {stop}"));
    } else {
        so_far.finding = Finding::Unknown(format!("{stop} while the bounds were being tightened"));
    }
    Ok(so_far)
}

/// The answer to a question about reachability, given the first state that is sought.
pub(crate) fn reachability(property: &Property, found: bool) -> Answer {
    Answer::new(if found == matches!(property, Property::Reachable(_)) { Finding::Holds } else { Finding::Violated })
}

fn range(least: &Number, greatest: &Number) -> Option<Answer> {
    let end = |number: &Number| match number.rational() {
        Some(at) => Some(Some(End { at, open: false })),
        None => number.bounds.is_point().then_some(None),
    };
    Some(Answer::new(Finding::Range(Some(Interval { low: end(least)?, high: end(greatest)? }))))
        .filter(|_| !least.bounds.is_infinite())
}

impl Evaluator<'_> {
    pub(crate) fn answer(&mut self, property: &Property) -> Work<Answer> {
        let (asked, casual) = (self.epsilon, if self.means.shows_fractions { CASUAL_EXACT_WORK } else { 0 });
        let mut so_far =
            Answer::unknown("the bounds are too wide to settle this, and it could not be solved in exact rationals");
        for round in [Round::First, Round::BothSides, Round::Tight, Round::Exact] {
            (self.epsilon, self.exact_work) = match round {
                Round::First => (asked, casual),
                Round::BothSides if self.second_side == SecondSide::Skipped => (asked, 0),
                Round::Tight if !*self.effort.is_rounding_bound.get_mut() => (TIGHT.min(asked / 100.0), 0),
                Round::Exact if self.may_be_exact => (asked, FULL_EXACT_WORK),
                _ => continue,
            };
            if round != Round::First {
                self.second_side = SecondSide::Everywhere;
            }
            self.tables.clear();
            self.notes.clear();
            match self.attempt(property, asked) {
                Ok((mut answer, true)) => {
                    answer.notes.append(&mut self.notes);
                    return Ok(answer);
                }
                Ok((answer, false)) if width(&answer) <= width(&so_far) => so_far = answer,
                Ok(_) | Err(Halt::Undecided) => {}
                Err(Halt::Stopped(stop)) => return stopped(so_far, stop),
                Err(halt) => return Err(halt),
            }
            if let Err(stop) = self.budget.poll() {
                return stopped(so_far, stop);
            }
        }
        if matches!(so_far.finding, Finding::Number) {
            so_far.notes.push("Rounding keeps the bounds wider than was asked.".into());
        }
        Ok(so_far)
    }

    /// Gives an answer, and whether it is as good as was `asked`.
    fn attempt(&mut self, property: &Property, asked: f64) -> Work<(Answer, bool)> {
        match property {
            Property::Never(states) | Property::Reachable(states) | Property::Always(states) => {
                self.prepare(states, self.space.len())?;
                let all: Vec<usize> = (0..self.space.len()).collect();
                let found = self.find(states, !matches!(property, Property::Always(_)), &all)?;
                let trace = found.and_then(|state| self.space.trace_to(self.chain, state));
                Ok((Answer { trace, ..reachability(property, found.is_some()) }, true))
            }
            Property::Range { value, when } => {
                let states = self.select(value, when)?;
                if states.is_empty() {
                    return Ok((Answer::new(Finding::Range(None)), true));
                }
                let (least, greatest) = self.extremes(value, &states)?;
                Ok((range(&least, &greatest).ok_or(Halt::Undecided)?, true))
            }
            Property::Value(expr) => {
                self.prepare(expr, self.space.initial_count)?;
                let starts: Vec<usize> = (0..self.space.initial_count).collect();
                if expr.ty == Type::Bool {
                    self.truth_at_start(expr, &starts)
                } else {
                    self.number_at_start(expr, &starts, asked)
                }
            }
            Property::Invalid(mistake) => Ok((Answer::fault(Diagnostic::clone(mistake), None), true)),
            Property::Synthesize { .. } | Property::Query(_) => {
                Err(Halt::Refused("this question is for hybrid models".into()))
            }
        }
    }

    fn truth_at_start(&mut self, expr: &Expr, starts: &[usize]) -> Work<(Answer, bool)> {
        let (mut answer, failing) = match self.find(expr, false, starts) {
            Ok(failing) => (Answer::new(if failing.is_some() { Finding::Violated } else { Finding::Holds }), failing),
            Err(Halt::Undecided) => (
                Answer::unknown(
                    "the threshold lies within the bounds, and the value could not be found in exact rationals",
                ),
                None,
            ),
            Err(halt) => return Err(halt),
        };
        let is_settled = !matches!(answer.finding, Finding::Unknown(_));
        if let Some(Table::Measure(solution)) = self.tables.get(&expr.key()) {
            answer.estimate =
                failing.or((starts.len() == 1).then_some(0)).map(|state| solution.number(state).estimate());
        }
        if is_settled {
            self.illustrate(&mut answer, expr, failing)?;
        }
        Ok((answer, is_settled))
    }

    fn number_at_start(&mut self, expr: &Expr, starts: &[usize], asked: f64) -> Work<(Answer, bool)> {
        let (least, greatest) = match self.tables.get(&expr.key()) {
            Some(Table::Range(least, greatest)) => (least.clone(), greatest.clone()),
            _ => self.extremes(expr, starts)?,
        };
        let whole = least.up_to(&greatest);
        let Bounds { low, high } = whole.bounds;
        let is_tight = |number: &Number| number.spread() <= asked || number.rational().is_some();
        let is_precise = is_tight(&least) && is_tight(&greatest);
        let is_next_to_one = whole.complement().is_some_and(|complement| complement.high <= asked.powi(3));
        let is_good = is_precise || is_next_to_one;
        let is_same = least.rational().is_some() && least.rational() == greatest.rational();
        let mut answer = Answer::new(Finding::Number);
        answer.estimate = Some(if is_same { least.estimate() } else { whole.estimate() });
        if least.bounds.high < greatest.bounds.low {
            if let Some(answer) = range(&least, &greatest) {
                return Ok((answer, true));
            }
            answer
                .notes
                .push("The value differs between the states in question, and the bounds span all of them.".into());
        }
        if is_next_to_one && !is_precise && self.second_side == SecondSide::Skipped {
            answer.notes.push("The digits after so many nines take long; ask for the opposite to get them.".into());
        }
        if (high - low) == f64::INFINITY && low.max(-high) > LARGEST / 2.0 {
            answer.finding = Finding::Unknown("the value is past the range of doubles; use a larger unit".into());
        } else if !is_good && whole.bounds.spread() > 0.01 && high - low > asked * asked {
            answer.finding = Finding::Unknown(
                "the bounds could not be narrowed, and the value could not be found in exact rationals".into(),
            );
        }
        self.illustrate(&mut answer, expr, None)?;
        Ok((answer, is_good))
    }

    /// Adds a trace, where one tells something. `failing` is an initial state in which the property is false.
    fn illustrate(&mut self, answer: &mut Answer, expr: &Expr, failing: Option<usize>) -> Work<()> {
        let (chain, space) = (self.chain, self.space);
        let shown = match (&*expr.kind, self.tables.get(&expr.key())) {
            (_, Some(Table::Measure(solution))) => {
                let infinite = (0..space.initial_count).find(|&state| solution.bounds[state].is_infinite());
                let explained = self.explain(solution, failing.or(infinite).unwrap_or(0), failing.is_some());
                explained.map(|(route, note)| (space.trace(chain, &route), note))
            }
            (ExprKind::Operator(operator), Some(Table::Truths(_, Some(route))))
                if failing.is_some() == matches!(operator, Operator::ForAll(_)) =>
            {
                Some((space.trace(chain, route), "The trace is a shortest run that settles the path formula."))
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
                    _ => self.select(value, states)?,
                };
                let found = self.find(value, sought, &chosen)?;
                found.map(|state| (space.trace_to(chain, state), "The trace ends in a state that settles the filter."))
            }
            _ => None,
        };
        if let Some((Some(trace), note)) = shown {
            answer.trace = Some(trace);
            answer.notes.push(note.into());
        }
        Ok(())
    }
}
