//! The least and the greatest value of a number, and the longest wait for an effect.
//!
//! A search tells the values of a clock apart only up to a limit. An end that it finds within that limit is exact. Else it
//! starts again with a greater one, and beside that it asks whether the clock grows without bound.
//!
//! Where clocks pause or drift, the zones give outer bounds. An end stands if it is closed and a run is found to attain it.

use std::sync::Mutex;

use num_traits::Signed;
use surely_dbm::{Bound, Constraint, MAX_CONSTANT, NO_LIMIT};
use surely_engine::arithmetic::Number;
use surely_engine::{Answer, End, EndTrace, EndTraces, Finding, Interval, Side, Trace, lock, meter};
use surely_model::{Expr, Rational, Response, Runs, Value};

use super::{Job, Witness};
use crate::automata::Timed;
use crate::automata::condition::moderate;
use crate::automata::observer::{Ends, Measure, Question};
use crate::automata::term::Valuation;
use crate::run::{Nearness, Path};
use crate::search::exhaustive::Search;
use crate::search::inquiry::{Ending, Inquiry, Tally};
use crate::search::lookout::{Lookout, NodeId, Sight, Sighting};
use crate::semantics::frame::Piece;
use crate::semantics::needs::Need;
use crate::unfit::{Fit, NO_RUN, NOT_EXACT, TOO_LARGE, Unfit};

/// A run comes within this share of a unit to an open end, and goes so many times the limit towards an infinite one.
const CLOSENESS: i64 = 100;
/// The question whether a clock grows gets this much work, and as much as the searches so far.
const LEAST_WORK: u64 = 10_000;
/// Inexact zones cannot tell that, and follow a clock up to so many times the greatest constant.
const FARTHEST: i64 = 64;

/// The furthest that a search has got on one side.
#[derive(Clone)]
struct Record {
    /// Outwards, so the low end is negated. None if it is infinite.
    reach: Option<(i64, bool)>,
    node: NodeId,
    piece: Piece,
}

struct Records<'t> {
    timed: &'t Timed<'t>,
    measure: &'t Measure,
    /// The search ends at a value of the clock above this.
    limit: Option<i32>,
    /// The low side first. An error if the number has no value somewhere.
    best: Mutex<Fit<[Option<Record>; 2]>>,
}

impl Lookout for Records<'_> {
    fn sees(&self, node: NodeId, Sighting { sight, piece, zone, frame, values }: Sighting) -> bool {
        let mut best = lock(&self.best);
        let (Sight::Goal, Ok(records)) = (sight, &mut *best) else { return true };
        let reaches = match frame.position(self.measure.clock).filter(|clock| *clock != 0) {
            Some(clock) => [zone.bound(0, clock), zone.bound(clock, 0)]
                .map(|bound: Bound| bound.is_finite().then(|| (bound.constant().into(), !bound.is_strict()))),
            None => {
                let mut state = Valuation::default();
                state.set(values);
                let value =
                    self.timed.terms.value(self.measure.rest.above, &mut state).ok().filter(|it| *it != i64::MIN);
                let Some(value) = value else {
                    *best = Err(Unfit("the number cannot be evaluated in some state"));
                    return true;
                };
                [Some((-value, true)), Some((value, true))]
            }
        };
        for (record, reach) in records.iter_mut().zip(reaches) {
            let is_further = |old: &Record| old.reach.is_some_and(|old| reach.is_none_or(|new| new > old));
            if record.as_ref().is_none_or(is_further) {
                *record = Some(Record { reach, node, piece: piece.clone() });
            }
        }
        self.limit.is_some_and(|limit| reaches[1].is_none_or(|(reach, _)| reach > limit.into()))
    }

    fn forget(&self) {
        *lock(&self.best) = Ok([None, None]);
    }
}

/// One end of what a clock or a discrete number can be, with a run to it or towards it.
#[derive(Clone)]
struct Extreme {
    reach: Option<(i64, bool)>,
    trace: Option<Trace>,
}

enum Extremes {
    /// No state qualifies.
    Empty,
    /// The low one first. One that was not wanted need not be right.
    Found([Extreme; 2]),
    /// A run meets an error, or stops while it waits.
    Cut(Witness),
}

impl Job<'_> {
    /// An end that is not among the `sides` need not be right.
    pub(crate) fn range(&self, value: &Expr, when: &Expr, sides: &[Side], tally: &mut Tally) -> Fit<Answer> {
        let timed = Timed::new(self.network, &Question::Values { value, when })?;
        let measure = measure_of(&timed)?;
        let inquiry = match self.inquiry(&timed, tally)? {
            Ok(inquiry) => inquiry,
            Err(fault) => return Ok(fault.answer(Finding::Violated)),
        };
        let is_mirrored = measure.speed.is_negative();
        let position = |side: Side| usize::from((side == Side::High) != is_mirrored);
        let wanted = [0, 1].map(|at| sides.iter().any(|side| position(*side) == at));
        let has_traces = self.task.settings.end_traces != EndTraces::Omitted || !timed.clocks.are_steady();
        let extremes =
            match self.extremes(inquiry, wanted, has_traces, tally, |tally| self.grows(value, when, tally))? {
                Extremes::Empty => return Ok(Answer::new(Finding::Range(None))),
                Extremes::Cut(fault) => return Ok(fault.answer(Finding::Violated)),
                Extremes::Found(extremes) => extremes,
            };
        let rest = |above: i64| Rational::new(above.into(), measure.rest.below.into());
        let offset = rest(timed.terms.constant(measure.rest.above).unwrap_or_default());
        let end = |side: Side| {
            let (reach, is_closed) = extremes[position(side)].reach?;
            let reach = if position(side) == 0 { -reach } else { reach };
            let at = if measure.clock == 0 { rest(reach) } else { timed.time(reach) * &measure.speed + &offset };
            Some(End { at, open: !is_closed })
        };
        let end_trace = |side: &Side| {
            let trace = extremes[position(*side)].trace.clone()?;
            let value = match usize::from(measure.clock).checked_sub(1).map(|at| timed.clocks.variables[at]) {
                None => end(*side)?.at,
                Some(clock) => {
                    let age = trace.last_state()[clock.index()].to_rational() / timed.clocks.rates(measure.clock).0;
                    age * &measure.speed + &offset
                }
            };
            Some(EndTrace { side: *side, trace, value: Some(Value::from(value)) })
        };
        let range = Interval { low: end(Side::Low), high: end(Side::High) };
        Ok(Answer { ends: sides.iter().filter_map(end_trace).collect(), ..Answer::new(Finding::Range(Some(range))) })
    }

    pub(crate) fn delay(&self, response: &Response, tally: &mut Tally) -> Fit<Answer> {
        let (timed, mut endless) = (Timed::new(self.network, &Question::Waits(response))?, None);
        let (inquiry, response) =
            (Inquiry::new(&timed, self.task, self.composition), Response { runs: Runs::Divergent, ..response.clone() });
        let grows = |tally: &mut Tally| {
            endless = self.endless_wait(&response, Ends::BeforeHorizon, tally)?;
            Ok(Ok(endless.is_some()))
        };
        let number = |number: Number, answer: Answer| match answer.finding {
            Finding::Number => Answer { estimate: Some(number.estimate()), ..answer },
            _ => answer,
        };
        let witness = match self.extremes(inquiry, [false, true], true, tally, grows)? {
            Extremes::Empty => return Ok(number(Rational::default().into(), Answer::new(Finding::Number))),
            Extremes::Found([_, Extreme { reach: Some((longest, _)), trace }]) => {
                return Ok(number(timed.time(longest).into(), Answer { trace, ..Answer::new(Finding::Number) }));
            }
            Extremes::Found(_) if endless.is_none() => self.endless_wait(&response, Ends::BeforeHorizon, tally)?,
            Extremes::Found(_) => endless,
            Extremes::Cut(witness) => Some(witness),
        };
        Ok(number(f64::INFINITY.into(), witness.ok_or(NO_RUN)?.answer(Finding::Number)))
    }

    fn extremes(
        &self,
        mut inquiry: Inquiry,
        wanted: [bool; 2],
        has_traces: bool,
        tally: &mut Tally,
        mut grows: impl FnMut(&mut Tally) -> Fit<Result<bool, Witness>>,
    ) -> Fit<Extremes> {
        let (timed, start) = (inquiry.timed, meter::spent());
        let measure = measure_of(timed)?;
        let first = inquiry.knowledge.greatest_constant(timed).max(1);
        let mut limits = wanted.map(|is_wanted| (is_wanted && measure.clock != 0).then_some(first));
        let (mut unbounded, mut is_bounded): (Option<Extreme>, _) = (None, false);
        loop {
            let [upper, lower] = limits.map(|limit| limit.unwrap_or(NO_LIMIT));
            inquiry.extra = Vec::from_iter((measure.clock != 0).then_some(Need { clock: measure.clock, lower, upper }));
            let records = Records { timed, measure, limit: limits[1], best: Mutex::new(Ok([None, None])) };
            let (found, is_complete) = inquiry.search(&records, tally, |search, rules, ending| match ending {
                Ending::Hit(hit) if hit.sight != Sight::Goal => Ok((Extremes::Cut(self.witness(rules, &hit)?), true)),
                ending => Ok((
                    records.conclude(search, wanted.map(|it| it && has_traces), matches!(ending, Ending::Complete))?,
                    matches!(ending, Ending::Complete),
                )),
            })?;
            let Extremes::Found([low, high]) = found else { return Ok(found) };
            let least = low.reach.map_or(0, |(reach, _)| -reach);
            if is_complete && limits[0].is_none_or(|limit| least <= limit.into()) {
                return Ok(Extremes::Found([low, unbounded.unwrap_or(high)]));
            }
            if is_complete {
                limits[0] = Some(moderate(least)?);
                continue;
            }
            let work = meter::spent() - start + LEAST_WORK;
            let has_no_bound = match high.reach {
                None => Some(true),
                Some(_) if is_bounded => None,
                Some((reach, _)) if !timed.clocks.are_steady() && reach <= FARTHEST * i64::from(first) => None,
                Some(_) => match meter::limited(work, || grows(tally)).transpose()? {
                    Some(Err(fault)) => return Ok(Extremes::Cut(fault)),
                    known => known.and_then(Result::ok),
                },
            };
            is_bounded |= has_no_bound == Some(false);
            limits[1] = match high.reach.filter(|_| has_no_bound != Some(true)) {
                Some((reach, _)) if reach <= MAX_CONSTANT.into() => Some((4 * reach).min(MAX_CONSTANT.into()) as i32),
                Some(_) => return Err(TOO_LARGE),
                None if !wanted[0] => return Ok(Extremes::Found([low, Extreme { reach: None, ..high }])),
                None => {
                    unbounded = Some(Extreme { reach: None, ..high });
                    None
                }
            };
        }
    }
}

fn measure_of<'t>(timed: &'t Timed) -> Fit<&'t Measure> {
    timed.observer.measure.as_ref().ok_or(Unfit("the question has no number"))
}

impl Records<'_> {
    fn conclude(&self, search: &Search, has_trace: [bool; 2], is_complete: bool) -> Fit<Extremes> {
        let [Some(low), Some(high)] = lock(&self.best).clone()? else { return Ok(Extremes::Empty) };
        let extreme = |Record { reach, node, piece }: Record, side: usize| {
            let [plus, minus] = if side == 0 { [self.measure.clock, 0] } else { [0, self.measure.clock] };
            if !self.timed.clocks.are_steady() {
                return self.attained(search, Record { reach, node, piece }, side, has_trace[side] && is_complete);
            }
            let (parts, whole) = match reach {
                Some((reach, true)) => (-reach, 1),
                Some((reach, false)) => (1 - reach * CLOSENESS, CLOSENESS),
                None => (-CLOSENESS * i64::from(self.limit.unwrap_or(1)), 1),
            };
            let nearness = (self.measure.clock != 0).then_some(Nearness { plus, minus, parts, whole });
            let trace = || Path::along(search.rules, &search.vias(node), &piece)?.trace(self.timed, nearness);
            Ok(Extreme { reach, trace: has_trace[side].then(trace).transpose()? })
        };
        Ok(Extremes::Found([extreme(low, 0)?, extreme(high, 1)?]))
    }

    /// For clocks that pause or drift.
    fn attained(
        &self,
        search: &Search,
        Record { reach, node, mut piece }: Record,
        side: usize,
        is_final: bool,
    ) -> Fit<Extreme> {
        let clock = self.measure.clock;
        match reach {
            None if is_final || self.limit.is_some() && side == 1 => return Err(NOT_EXACT),
            _ if !is_final => return Ok(Extreme { reach, trace: None }),
            Some((_, true)) if clock == 0 => {}
            Some((reach, true)) if side == 0 => piece.push(Constraint::at_most(clock, moderate(-reach)?)),
            Some((reach, true)) => piece.push(Constraint::at_least(clock, moderate(reach)?)),
            _ => return Err(NOT_EXACT),
        }
        let trace = Path::along(search.rules, &search.vias(node), &piece)?.trace(self.timed, None)?;
        Ok(Extreme { reach, trace: Some(trace) })
    }
}
