//! Grows a part of the states in rounds, until its bounds will do.

use surely_engine::{Answer, Finding, Progress, Task, meter};
use surely_markov::Chain;
use surely_model::Property;

use super::PARTS;
use super::enclose::{Enclosure, Quantity, enclose, operators_at_start};
use super::guide::{Growth, Guide, LEAST_ESCAPE, LEAST_STATES, Span};
use super::search::{self, Aim, Search};
use super::trend::Trend;
use crate::build::{MemoryLimit, Needs, Part};
use crate::error::{Error, Result};
use crate::evaluate::DEFAULT_EPSILON;
use crate::kind::Kind;
use crate::reduction::Quotient;
use crate::solve::{is_demanded, is_on};
use crate::verdict::{has_good_digits, width};

/// The most that a part grows by in a round, so that a stop finds bounds.
const MOST_GROWTH: usize = 8;
/// At first, the states are visited that are this likely.
const FIRST_THRESHOLD: f64 = 1e-9;
/// A round may take so many times all the work that is allowed, since it would have to start anew: beside a whole build
/// that may end, and otherwise.
const OVERRUNS: [u64; 2] = [2, 4];
/// Gaps tend to close ever faster, so a forecast may be so many times the work that is allowed.
const PATIENCE: f64 = 32.0;
/// A part whose end is in sight may have so many times its share to get there.
const LAST_STRETCH: u64 = 4;

/// What all the work on a part may come to.
#[derive(Clone, Copy)]
pub(super) struct Share {
    pub least: u64,
    pub while_narrowing: u64,
    /// While the trend says that the gap will soon be closed.
    pub while_closing: u64,
    pub whole: Whole,
}

/// How the whole build stands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Whole {
    MayFit,
    RunsAway,
    TooLarge,
}

enum Method<'p> {
    Search(Box<Search<'p>>),
    Mass(Vec<Quantity<'p>>),
}

pub(super) struct Exploration<'p> {
    method: Method<'p>,
    pub span: Span,
    needs: Needs,
    kind: Kind,
    part: Option<Part>,
    /// That of the `Guide`.
    threshold: f64,
    /// The part has grown, and a stop came before its bounds.
    unjudged: Option<Growth>,
    /// How many states had been visited when the last round ended.
    judged: usize,
    /// Nothing more is to be gained.
    is_over: bool,
    spent: u64,
    trend: Trend,
    /// The gap of the last round, and one that would do.
    gaps: (f64, f64),
    /// Sound, and too wide.
    pub best: Option<Answer>,
    /// That will do, unless the whole build can tell whether the value is 1.
    is_nearly_one: bool,
}

impl<'p> Exploration<'p> {
    /// None if a part of the states tells nothing about the property.
    pub(super) fn of(chain: &Chain, kind: Kind, task: Task<'p>, quotient: Quotient) -> Option<Self> {
        let property @ Property::Value(expr) = &task.check.property else { return None };
        let operators = operators_at_start(expr)?;
        let (method, span) = if let [only] = operators[..]
            && let Some(aim) = Aim::of(chain, kind, only)
        {
            let least = if is_demanded(task.settings, PARTS) { 1 } else { LEAST_STATES };
            let merges = is_on(task.settings, "dead-variables");
            (Method::Search(Box::new(Search::new(chain, aim, least, merges))), Span::Unbounded)
        } else {
            let quantities: Vec<_> = operators.into_iter().map(|it| Quantity::of(chain, it)).collect::<Option<_>>()?;
            let span = Span::of(chain, kind, quantities.iter().map(|quantity| quantity.end));
            (Method::Mass(quantities), span)
        };
        Some(Self {
            method,
            span,
            needs: Needs { quotient, ..Needs::of(chain, property) },
            kind,
            part: None,
            threshold: FIRST_THRESHOLD,
            unjudged: None,
            judged: 0,
            is_over: false,
            spent: 0,
            trend: Trend::default(),
            gaps: (1.0, 0.0),
            best: None,
            is_nearly_one: false,
        })
    }

    pub(super) fn bytes(&self) -> usize {
        let per_state = if matches!(self.method, Method::Search(_)) { search::BYTES_PER_STATE } else { 0 };
        self.part.as_ref().map_or(0, |part| part.bytes() + per_state * part.len())
    }

    /// Frees the memory, and keeps the bounds.
    pub(super) fn end(&mut self) {
        (self.part, self.is_over) = (None, true);
        if let Method::Search(search) = &mut self.method {
            search.end();
        }
    }

    /// Goes on until it has had its share. Gives the answer if it is as good as was asked.
    pub(super) fn go_on(&mut self, chain: &Chain, task: Task, share: Share, bytes: usize) -> Result<Option<Answer>> {
        while !self.is_over
            && let work = self.allowance(task, share)
            && self.spent < work
        {
            // A stop costs the work of one round, but none of its states.
            let before = meter::spent();
            let overrun = OVERRUNS[usize::from(share.whole != Whole::MayFit)];
            let found = meter::limited(work.saturating_mul(overrun), || self.round(chain, task, bytes));
            self.spent += meter::spent() - before;
            match found {
                None | Some(Err(Error::TooLarge | Error::OutOfMemory)) => break,
                // The whole build says why, if it meets the same trouble.
                Some(Err(
                    Error::Refused(_) | Error::Unsupported(_) | Error::Undecided | Error::Fault(..) | Error::Zeno(_),
                )) => self.end(),
                Some(Ok(Some(answer))) if may_be_one(&answer) => {
                    (self.best, self.is_nearly_one) = (Some(answer), true);
                    self.end();
                }
                Some(Ok(Some(answer))) => return Ok(Some(answer)),
                Some(Ok(None)) => self.trend.record(self.spent, self.gaps.0),
            }
            if self.bytes() >= bytes {
                break;
            }
        }
        Ok(self.best.take_if(|_| self.is_nearly_one && share.whole != Whole::MayFit))
    }

    fn allowance(&self, task: Task, share: Share) -> u64 {
        let ((gap, mut needed), asked) = (self.gaps, task.settings.options.epsilon.unwrap_or(DEFAULT_EPSILON));
        let estimate = self.best.as_ref().and_then(|best| best.estimate.as_ref());
        // While the value may be 0 or 1, no gap is known to be small enough.
        if estimate.is_none_or(|it| it.complement.map_or(it.low, |(low, _)| low) <= 0.0) {
            needed = 0.0;
        }
        // The digits after the nines may need far more states than the nines do, and nothing else will find them.
        if share.whole == Whole::TooLarge && estimate.is_some_and(|estimate| estimate.complement.is_some()) {
            if gap > asked / 2.0 {
                needed = needed.max(asked / 2.0);
            } else if self.best.as_ref().is_some_and(has_good_digits)
                && self.trend.forecast(needed.max(asked.powi(3))) > PATIENCE * self.spent as f64
            {
                return 0;
            }
        }
        let (forecast, closing) = (self.trend.forecast(needed), share.while_closing);
        let earned = [
            (self.trend.is_narrowing(), share.while_narrowing),
            (forecast <= PATIENCE * closing as f64, closing),
            (forecast <= (LAST_STRETCH * closing) as f64, LAST_STRETCH * closing),
        ];
        earned.into_iter().filter(|(is_earned, _)| *is_earned).fold(share.least, |most, (_, work)| most.max(work))
    }

    fn round(&mut self, chain: &Chain, task: Task, bytes: usize) -> Result<Option<Answer>> {
        let part = match &mut self.part {
            Some(part) => part,
            none => {
                let memory = MemoryLimit { bytes, extrapolates: false };
                none.insert(Part::new(chain, self.kind, self.needs.clone(), memory)?)
            }
        };
        let (threshold, most_states) = (self.threshold, MOST_GROWTH * part.visited().max(LEAST_STATES));
        let grown = part.visiting(chain, |part, visitor| match (self.unjudged, &mut self.method) {
            (Some(growth), _) => Ok(growth),
            (None, Method::Search(search)) => search.grow(chain, part, visitor, bytes).map(|()| Growth::UNMEASURED),
            (None, Method::Mass(_)) => Guide { part, visitor, threshold, most_states, bytes }.grow(self.span),
        });
        let Growth { guess, is_cut_short } = match grown {
            Ok(growth) => *self.unjudged.insert(growth),
            // The state may lie past a bound on the steps, where an error does not count.
            Err((fault, _)) if self.needs.reaches.iter().any(|reach| reach.depth < u64::MAX) => {
                return Err(fault.into());
            }
            Err((fault, state)) => {
                let snapshot = part.snapshot(chain);
                let place = snapshot.numbers.iter().position(|&number| number == state);
                // No run need lead to a state whose dead variables were reset.
                let answer = snapshot.space.fault_in(chain, fault.clone(), place);
                return if answer.trace.is_some() { Ok(Some(answer)) } else { Err(fault.into()) };
            }
        };
        let (visited, is_whole) = (part.visited(), part.visited() == part.len());
        task.budget.report(Progress { message: format!("{visited} of the likeliest states"), ..Progress::default() });
        if guess < 0.999 {
            let mut snapshot = part.snapshot(chain);
            snapshot.finish(chain)?;
            let spare = bytes.saturating_sub(part.bytes()).max(bytes / 8);
            let enclosure = match &mut self.method {
                Method::Search(search) => search.enclose(chain, task, spare, &snapshot)?,
                Method::Mass(quantities) => enclose(chain, task, spare, &snapshot, quantities)?,
            };
            match enclosure {
                Enclosure::Final(answer) => return Ok(Some(answer)),
                Enclosure::TooWide { answer, escape, needed } => {
                    self.best = self.best.take().filter(|best| width(best) < width(&answer)).or(Some(answer));
                    // A solver may have caught the end of the work, and then the part is not to blame.
                    meter::checkpoint();
                    self.gaps = (escape, needed);
                    self.is_over |= escape <= LEAST_ESCAPE;
                    if !is_cut_short {
                        self.threshold *= (needed / escape / 8.0).clamp(1e-15, 1e-2);
                        self.threshold = self.threshold.max(LEAST_ESCAPE * FIRST_THRESHOLD);
                    }
                }
            }
        }
        // With room and no new state, the gap that is left is the solvers' own.
        let is_stuck = std::mem::replace(&mut self.judged, visited) == visited && self.bytes() < bytes;
        (self.unjudged, self.is_over) = (None, self.is_over || is_whole || is_stuck);
        Ok(None)
    }
}

/// Whether it is a number whose bounds have so many nines that they will do, and yet leave open whether it is 1.
fn may_be_one(answer: &Answer) -> bool {
    let complement = answer.estimate.as_ref().and_then(|estimate| estimate.complement);
    matches!(answer.finding, Finding::Number) && complement.is_some_and(|(low, high)| low == 0.0 && high > 0.0)
}
