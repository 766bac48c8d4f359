//! What a search looks for, and what it watches on the way.
//!
//! To ask whether a cause is always followed by its effect, an observer may pick any one cause and watch from there. The
//! runs in which the effect comes are cut off at that point. So what is left of the watched states is the waiting.

use num_traits::{One, Zero};
use surely_model::{ActionId, Expr, ExprKind, Occurrence, Rational, Response, Value};

use super::condition::{Compiler, Condition, Site, all};
use super::term::{Fraction, Term};
use crate::unfit::{Fit, NOT_EXACT, Unfit, require};

#[derive(Clone, Copy)]
pub(crate) enum Question<'q> {
    /// The states in which the predicate has the truth.
    Reach(&'q Expr, bool),
    /// The values of a number where a predicate holds.
    Values { value: &'q Expr, when: &'q Expr },
    /// Whether the clock in that number has no bound.
    Growth { value: &'q Expr, when: &'q Expr },
    /// A run that waits for longer than this, or stops while it waits.
    Late(&'q Response, &'q Expr),
    /// How long runs wait, and whether one stops.
    Waits(&'q Response),
    /// A run that waits for ever, or stops while it waits.
    Endless(&'q Response, Ends),
    /// All states.
    Everything,
}

pub(crate) struct Observer {
    pub goal: Option<Condition>,
    pub watch: Option<Watch>,
    pub measure: Option<Measure>,
}

impl Observer {
    pub(crate) fn asks_timelock(&self) -> bool {
        self.goal.as_ref().is_some_and(|goal| goal.any_part(&|part| matches!(part, Condition::Timelock(_))))
    }
}

pub(crate) enum Cause {
    Start,
    State(Condition),
    Firing(Vec<ActionId>),
}

pub(crate) enum Effect {
    State { holds: Condition, lacks: Condition },
    Firing(Vec<ActionId>),
    Reset(u16),
}

pub(crate) struct Watch {
    pub cause: Cause,
    pub effect: Effect,
    /// Whether a clock runs from the cause on.
    pub is_timed: bool,
    /// Whether the states in which a run ends are sought, and whether those at a horizon are among them.
    pub ends: Ends,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ends {
    None,
    BeforeHorizon,
    All,
}

/// `speed` times the time on a clock, plus `rest`. With clock 0, it is discrete.
pub(crate) struct Measure {
    pub clock: u16,
    pub speed: Rational,
    pub rest: Fraction,
}

impl Compiler {
    pub(crate) fn observer(&mut self, question: &Question) -> Fit<Observer> {
        let (mut goal, mut watch, mut measure) = (None, None, None);
        match *question {
            Question::Reach(predicate, truth) => goal = Some(self.condition(predicate, truth)?),
            Question::Values { value, when } => {
                (goal, measure) = (Some(self.condition(when, true)?), Some(self.measure(value)?));
            }
            Question::Growth { value, when } => {
                let (cause, effect) = (Cause::State(all(Vec::new())), Effect::Reset(self.measure(value)?.clock));
                watch = Some(Watch { cause, effect, is_timed: false, ends: Ends::None });
                goal = Some(self.condition(when, true)?);
            }
            Question::Late(response, within) => {
                watch = Some(self.watch(response, true, Ends::BeforeHorizon)?);
                let is_time = within.as_const().is_some_and(|time| time.compare(&Value::Int(0)).is_ge());
                require(is_time, "the deadline is not a constant time")?;
                let constant = self.time(&[(within.clone(), -Rational::one())])?;
                // The limits of the observer's clocks do not come from the modes.
                let home = super::condition::Home::Start;
                let site = Site {
                    plus: 0,
                    minus: self.clocks.waiting(),
                    is_strict: true,
                    constant,
                    home,
                    is_two_sided: false,
                };
                goal = Some(self.site(site)?);
            }
            Question::Waits(response) => {
                (watch, goal) = (Some(self.watch(response, true, Ends::BeforeHorizon)?), Some(all(Vec::new())));
                let rest = Fraction { above: self.terms.add(Term::Int(0))?, below: 1 };
                measure = Some(Measure { clock: self.clocks.waiting(), speed: Rational::one(), rest });
            }
            Question::Endless(response, ends) => watch = Some(self.watch(response, false, ends)?),
            Question::Everything => {}
        }
        let needs_exact_sets = watch.is_some()
            || measure.as_ref().is_some_and(|it| self.clocks.drifts(it.clock))
            || goal.as_ref().is_some_and(Condition::looks_ahead);
        if needs_exact_sets && !self.clocks.are_steady() {
            return Err(NOT_EXACT);
        }
        Ok(Observer { goal, watch, measure })
    }

    fn watch(&mut self, response: &Response, is_timed: bool, ends: Ends) -> Fit<Watch> {
        let cause = match &response.cause {
            Occurrence::State(start) if matches!(*start.kind, ExprKind::Initial) => Cause::Start,
            Occurrence::State(predicate) => Cause::State(self.condition(predicate, true)?),
            Occurrence::Firing(actions, _) => Cause::Firing(actions.clone()),
        };
        let effect = match &response.effect {
            Occurrence::State(predicate) => {
                Effect::State { holds: self.condition(predicate, true)?, lacks: self.condition(predicate, false)? }
            }
            Occurrence::Firing(actions, _) => Effect::Firing(actions.clone()),
        };
        let mut asks_timelock = false;
        response.expressions().for_each(|it| it.walk(|part| asks_timelock |= matches!(*part.kind, ExprKind::Timelock)));
        require(!asks_timelock, "a cause or an effect mentions `timelock`")?;
        Ok(Watch { cause, effect, is_timed, ends })
    }

    fn measure(&mut self, value: &Expr) -> Fit<Measure> {
        let other = Unfit("the value is neither discrete, nor a clock and a constant");
        let cases = self.cases(value)?;
        let [(conditions, form)] = cases.as_slice() else { return Err(other) };
        let rest = self.sum(&form.rest)?;
        match form.clocks.as_slice() {
            [] if conditions.is_empty() => Ok(Measure { clock: 0, speed: Rational::zero(), rest }),
            [(clock, factor)] if conditions.is_empty() && self.terms.constant(rest.above).is_some() => {
                Ok(Measure { clock: *clock, speed: factor * self.clocks.rates(*clock).0, rest })
            }
            _ => Err(other),
        }
    }
}
