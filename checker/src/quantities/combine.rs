//! Computes an expression from the answers for its quantities, and asks again for closer ones while it must.
//!
//! Each sampled quantity of each round gets its own share of delta. By the union bound, all of their bounds hold at
//! once with the confidence that was asked for. That needs no independence, so they may all use the one seed.

use rustc_hash::FxHashMap;
use surely_engine::arithmetic::{NoValue, Number, compute};
use surely_engine::{Answer, Budget, Coverage, Estimate, Finding, Refusal, Settings};
use surely_model::{Arithmetic, Diagnostic, Expr, ExprKind, Options, Type};
use surely_sample::{DEFAULT_DELTA, DEFAULT_EPSILON, confidence};

use super::parts;

/// The share of delta of each round.
const ROUNDS: [f64; 3] = [0.5, 0.25, 0.25];
/// A sample is made at most this much finer than was asked, which takes the square of it in paths.
const MOST_REFINEMENT: f64 = 9.0;
/// What a round gains on the one before where bounds are certain, and how close they are at first.
const REFINEMENT_OF_BOUNDS: f64 = 1e3;
const USUAL_WIDTH: f64 = 1e-6;

/// Answers one quantity. An error ends the work.
pub(crate) type Ask<'a, E> = &'a mut dyn FnMut(&Expr, &Settings, &Budget) -> Result<Answer, E>;

pub(crate) fn combine<E>(
    expr: &Expr,
    arithmetic: Arithmetic,
    settings: &Settings,
    budget: &Budget,
    ask: Ask<E>,
) -> Result<Answer, E> {
    let (asked, count) = (&settings.options, parts(expr).len());
    let (answers, values, shown, spent) = (Vec::new(), FxHashMap::default(), None, Answer::new(Finding::Number));
    let mut round = Round { arithmetic, settings: settings.clone(), budget, count, ask, answers, values, shown, spent };
    let mut best: Option<Answer> = None;
    for share in ROUNDS {
        round.settings.options.delta = Some(asked.delta.unwrap_or(DEFAULT_DELTA) * share / count.max(1) as f64);
        let answer = round.answer(expr, asked)?;
        let finer = round.finer_epsilon(&answer, asked);
        // A round that was stopped may know less than the one before.
        let is_worse = matches!(answer.finding, Finding::Unknown(_)) && best.as_ref().is_some_and(is_number);
        best = if is_worse { best } else { Some(answer) };
        match finer.filter(|_| budget.stopped().is_none()) {
            Some(finer) => round.settings.options.epsilon = Some(finer),
            None => break,
        }
    }
    let mut answer = best.unwrap_or_else(|| Answer::unknown(Refusal::inconclusive("nothing was asked")));
    if is_number(&answer) && answer.estimate.as_ref().is_some_and(|estimate| shortfall(estimate, asked) > 1.0) {
        answer.notes.push("The arithmetic widens the bounds past `epsilon`; a smaller one narrows them.".into());
    }
    Ok(Answer { stats: round.spent.stats, ..answer })
}

fn is_number(answer: &Answer) -> bool {
    matches!(answer.finding, Finding::Number)
}

/// By what factor the bounds are wider than was asked. The error of a sample is absolute up to a value of 1.
fn shortfall(estimate: &Estimate, asked: &Options) -> f64 {
    let (width, size) = (estimate.high - estimate.low, estimate.value.abs());
    match estimate.coverage {
        _ if estimate.exact.is_some() || estimate.low == estimate.high => 0.0,
        Coverage::Certain => Number::from(estimate).relative_width() / asked.epsilon.unwrap_or(USUAL_WIDTH),
        Coverage::Confidence(_) | Coverage::Asymptotic(_) => {
            let unit = if asked.relative == Some(true) { size } else { size.max(1.0) };
            // The bounds of one sample are a little wider than its epsilon.
            width / 2.0 / (1.05 * asked.epsilon.unwrap_or(DEFAULT_EPSILON) * unit)
        }
    }
}

pub(super) fn is_sampled(answer: &Answer) -> bool {
    answer.estimate.as_ref().is_some_and(|estimate| estimate.coverage != Coverage::Certain)
}

/// Whether asking again could tell more.
fn is_approximate(answer: &Answer) -> bool {
    is_number(answer) && answer.estimate.as_ref().is_some_and(|it| it.exact.is_none() && it.low < it.high)
}

struct Round<'a, E> {
    arithmetic: Arithmetic,
    /// For each quantity.
    settings: Settings,
    budget: &'a Budget,
    count: usize,
    ask: Ask<'a, E>,
    /// By the keys of the quantities, in the order in which they were needed.
    answers: Vec<(usize, Answer)>,
    /// By the keys of the parts of the expression, which may be shared many times over. None if it is undecided.
    values: FxHashMap<usize, Option<Number>>,
    /// The number of the latest comparison, which a verdict is shown with, and whether it is a difference of its sides.
    shown: Option<(Number, bool)>,
    /// Holds the counters of all rounds.
    spent: Answer,
}

impl<E> Round<'_, E> {
    fn answer(&mut self, expr: &Expr, asked: &Options) -> Result<Answer, E> {
        self.answers.retain(|(_, answer)| !is_approximate(answer));
        self.values.clear();
        let value = self.value(expr);
        let is_sampled = self.answers.iter().any(|(_, answer)| is_sampled(answer));
        let refusal = self.answers.iter().find_map(|(_, answer)| match &answer.finding {
            Finding::Unknown(refusal) => Some(refusal.clone()),
            _ => None,
        });
        let undecided =
            |reason: &str| Finding::Unknown(refusal.clone().unwrap_or_else(|| Refusal::inconclusive(reason)));
        let (finding, number) = match value {
            Err(NoValue::Operand(error)) => return Err(error),
            Err(NoValue::Undefined(fault)) if is_sampled || self.arithmetic == Arithmetic::Double => {
                (undecided(&fault.message), None)
            }
            Err(NoValue::Undefined(fault)) => (Finding::Fault(fault), None),
            Err(NoValue::Undecided) => {
                (undecided("the bounds on the quantities are too wide to settle this; try a smaller `epsilon`"), None)
            }
            Ok(truth) if expr.ty == Type::Bool => {
                (if truth.is_true() { Finding::Holds } else { Finding::Violated }, None)
            }
            Ok(number)
                if refusal.is_some() && !number.bounds.is_point()
                    || !number.bounds.width().is_finite() && !number.is_infinite() =>
            {
                (undecided("the bounds on the quantities leave the value unbounded"), Some(number))
            }
            Ok(number) => (Finding::Number, Some(number)),
        };
        let mut answer = self.with_remarks(finding);
        let number = number.or_else(|| self.compared(expr, &mut answer, is_sampled));
        let coverage = match is_sampled {
            true => Coverage::Confidence(confidence(asked.delta.unwrap_or(DEFAULT_DELTA))),
            false => Coverage::Certain,
        };
        answer.estimate = number.map(|number| {
            let estimate = Estimate { coverage, ..number.estimate() };
            if is_sampled { Estimate { exact: None, complement: None, ..estimate } } else { estimate }
        });
        Ok(answer)
    }

    /// The number that goes with a verdict. One that rests on a sample always has one, to carry its confidence.
    fn compared(&self, expr: &Expr, answer: &mut Answer, is_sampled: bool) -> Option<Number> {
        let (number, is_difference) = self.shown.clone().filter(|_| expr.ty == Type::Bool)?;
        let is_the_only = matches!(&*expr.kind, ExprKind::Compare(_, left, _) if left.ty != Type::Bool);
        let note = match (is_the_only, is_difference) {
            _ if matches!(answer.finding, Finding::Fault(_)) => return None,
            (true, false) => return Some(number),
            _ if !is_sampled => return None,
            (true, true) => "The number is the left side minus the right.",
            (false, true) => "The number is the left side minus the right, in the last comparison that was needed.",
            (false, false) => "The number is that of the last comparison that was needed.",
        };
        answer.notes.push(note.into());
        Some(number)
    }

    /// With all that the answers for the quantities say on the side. Their traces are left out.
    fn with_remarks(&self, finding: Finding) -> Answer {
        fn join<T: Clone + PartialEq>(all: &mut Vec<T>, more: &[T]) {
            more.iter().for_each(|item| all.extend((!all.contains(item)).then(|| item.clone())));
        }
        let mut whole = Answer::new(finding);
        for (_, part) in &self.answers {
            join(&mut whole.caveats, &part.caveats);
            join(&mut whole.warnings, &part.warnings);
            join(&mut whole.notes, if part.trace.is_none() { &part.notes } else { &[] });
            whole.timelock = whole.timelock.max(part.timelock);
        }
        whole
    }

    /// None if another round would not help.
    fn finer_epsilon(&self, answer: &Answer, asked: &Options) -> Option<f64> {
        let parts = || self.answers.iter().map(|(_, answer)| answer);
        let is_stuck = parts().any(|part| matches!(part.finding, Finding::Unknown(_))) || !parts().any(is_approximate);
        let shortfall = match (&answer.finding, &answer.estimate) {
            _ if is_stuck => return None,
            (Finding::Number, Some(estimate)) => Some(shortfall(estimate, asked)).filter(|factor| *factor > 1.0)?,
            (Finding::Unknown(_), _) => MOST_REFINEMENT.sqrt(),
            _ => return None,
        };
        let now = self.settings.options.epsilon;
        if !parts().any(is_sampled) {
            return Some(now.unwrap_or(USUAL_WIDTH) / REFINEMENT_OF_BOUNDS);
        }
        let (now, finest) =
            (now.unwrap_or(DEFAULT_EPSILON), asked.epsilon.unwrap_or(DEFAULT_EPSILON) / MOST_REFINEMENT);
        // With room to spare, so that one more round will do.
        Some((now / (1.2 * shortfall)).max(finest)).filter(|finer| *finer < now)
    }

    fn value(&mut self, expr: &Expr) -> Result<Number, NoValue<E>> {
        if let Some(known) = self.values.get(&expr.key()) {
            return known.clone().ok_or(NoValue::Undecided);
        }
        let value = match &*expr.kind {
            ExprKind::Operator(_) => self.quantity(expr),
            _ => compute(expr, self.arithmetic, &mut |operand| self.value(operand)),
        };
        if let ExprKind::Compare(_, left, right) = &*expr.kind
            && left.ty != Type::Bool
            && let [Some(Some(ours)), Some(Some(theirs))] = [left, right].map(|side| self.values.get(&side.key()))
        {
            self.shown = Some(match (parts(left).is_empty(), parts(right).is_empty()) {
                (_, true) => (ours.clone(), false),
                (true, false) => (theirs.clone(), false),
                (false, false) => (ours.plus(&theirs.negated()), true),
            });
        }
        if let Ok(_) | Err(NoValue::Undecided) = &value {
            self.values.insert(expr.key(), value.as_ref().ok().cloned());
        }
        value
    }

    fn quantity(&mut self, quantity: &Expr) -> Result<Number, NoValue<E>> {
        let position = self.answers.iter().position(|(key, _)| *key == quantity.key()).unwrap_or(self.answers.len());
        if position == self.answers.len() {
            let budget = self.budget.for_part(format!("quantity {} of {}", position + 1, self.count), None);
            let answer = (self.ask)(quantity, &self.settings, &budget).map_err(NoValue::Operand)?;
            count_in(&mut self.spent, &answer);
            self.answers.push((quantity.key(), answer));
        }
        let Answer { finding, estimate, .. } = &self.answers[position].1;
        // An interval that holds only in the limit settles nothing.
        let bounds = estimate.as_ref().filter(|it| !matches!(it.coverage, Coverage::Asymptotic(_))).map(Number::from);
        if quantity.ty == Type::Bool && estimate.is_some() {
            self.shown = bounds.clone().map(|number| (number, false));
        }
        match finding {
            Finding::Holds | Finding::Violated if bounds.is_some() == estimate.is_some() => {
                Ok(f64::from(matches!(finding, Finding::Holds)).into())
            }
            Finding::Range(None) => {
                let message = "no value qualifies, so there is no number to compute with";
                Err(NoValue::Undefined(Box::new(Diagnostic::error("arithmetic", quantity.span, message))))
            }
            Finding::Number | Finding::Unknown(_) if quantity.ty != Type::Bool => bounds.ok_or(NoValue::Undecided),
            _ => Err(NoValue::Undecided),
        }
    }
}

/// Adds up the work. Of a size, the greatest counts.
pub(super) fn count_in(total: &mut Answer, part: &Answer) {
    for (name, count) in &part.stats {
        let sum = total.stats.entry(name).or_default();
        *sum = if matches!(*name, "samples" | "steps" | "iterations") {
            sum.saturating_add(*count)
        } else {
            *count.max(sum)
        };
    }
}
