//! `max probability(eventually P)`: an upper and a lower bound, tightened until they meet.
//!
//! The forward zone graph, read as a Markov decision process, bounds the probability from above (Kwiatkowska, Norman,
//! Segala and Sproston, "Automatic Verification of Real-Time Systems with Discrete Probability Distributions"). `cells`
//! refines it until the moves of the best scheduler can really be made, which bounds the probability from below.

mod cells;
mod explore;
mod process;
mod zones;

use std::cmp::Ordering;
use std::collections::BTreeMap;
use surely_engine::Coverage;
use surely_engine::Refusal;
use surely_equations::Scalar;
use surely_model::Value;

use num_traits::{One, ToPrimitive, Zero};
use surely_budget::meter;
use surely_engine::{Answer, Estimate, Finding, Progress};
use surely_linear::{Constraint, Linear, Relation};
use surely_model::{
    Comparison, Expr, ExprKind, Measure, Operator, Optimum, PathKind, Rational, Type, VarId, Window, WindowEnd,
};
use surely_numbers::Interval;
use surely_system::Needs;

use self::cells::Cells;
use self::explore::{Explorer, Target};
use self::zones::Zones;
use crate::job::Job;
use crate::path::Link;
use crate::polyhedral::{States, System, with_clock};
use crate::safety::Question;
use crate::synthesis::errors_of;
use crate::technique::Techniques;
use crate::verdict::{Decision, Verdict};

const DEFAULT_EPSILON: f64 = 1e-6;
const FIRST_ROUND: u64 = 10_000;
/// The further work for a comparison that bounds which have met do not settle.
const LAST_EFFORT: u64 = 500_000;

type Threshold = (Comparison, Rational);

struct Estimation<'a> {
    job: Job<'a>,
    target: &'a Target<'a>,
    threshold: Option<Threshold>,
    low: Rational,
    high: Rational,
    /// The work that had been done before.
    start: u64,
    /// Set when the bounds first meet.
    gives_up_at: Option<u64>,
    has_no_error: bool,
    stats: BTreeMap<&'static str, u64>,
}

/// Why the estimation ends.
enum End {
    Bounded,
    Error(Box<Decision>),
}

impl Job<'_> {
    pub(crate) fn probability(&self, query: &Expr) -> Answer {
        let Some((goal, deadline, threshold)) = parts_of(query) else {
            return Answer::unknown(Refusal::unsupported(
                "in a hybrid model the path must be `eventually P` or `eventually P within T`, for a state predicate P",
            ));
        };
        if let Some(error) = self.bad_start() {
            return error;
        }
        let Some(WindowEnd { at, strict }) = deadline else { return self.estimate(goal, &[], threshold) };
        let (count, span) = (self.system.network().variables.len(), at.span);
        let network = with_clock(self.system.network(), span);
        let system = System::new(&network, self.system.is_affine, Techniques::new(self.settings).factoring);
        let (comparison, relation) =
            if *strict { (Comparison::Lt, Relation::Above) } else { (Comparison::Le, Relation::AtLeast) };
        let clock = Expr::new(ExprKind::Var(VarId(count as u32)), Type::Real, span);
        let goal = Expr::and(vec![Expr::compare(comparison, clock, at.clone(), span), goal.clone()], goal.span);
        let Some(limit) = at.as_const() else {
            return Answer::unknown(Refusal::unsupported("the time bound must be a constant"));
        };
        let left = Linear::constant(limit.to_rational()).minus(&Linear::variable(system.dimension() - 1));
        let mut answer =
            Job { system: &system, ..*self }.estimate(&goal, &[Constraint::new(left, relation)], threshold);
        if let Some(trace) = &mut answer.trace {
            trace.initial.truncate(count);
            trace.steps.iter_mut().for_each(|step| step.state.truncate(count));
        }
        answer
    }

    fn estimate(&self, goal: &Expr, in_time: &[Constraint], threshold: Option<Threshold>) -> Answer {
        let system = self.system;
        let mut kept = system.needs_of(States::Where(goal));
        in_time.iter().flat_map(|limit| limit.form().variables()).for_each(|clock| kept.0[clock] = Needs::UPPER);
        if !Techniques::new(self.settings).dead_variables {
            kept.0.fill(Needs::BOTH);
        }
        let mut estimation = Estimation {
            job: *self,
            target: &Target { system, goal, in_time, kept },
            threshold,
            low: Rational::zero(),
            high: Rational::one(),
            start: meter::spent(),
            gives_up_at: None,
            has_no_error: false,
            stats: BTreeMap::new(),
        };
        let finding = match self.budget.run(|| estimation.run()) {
            Ok(Err(End::Error(decision))) => {
                return decision.into_error(system, self.budget, "predicate");
            }
            Ok(_) => estimation.finding(),
            Err(stop) if estimation.threshold.is_some() => Finding::Unknown(Refusal::stopped(
                stop,
                "with the threshold still between the bounds; allow more time, or try a smaller instance",
            )),
            Err(stop) => Finding::Unknown(Refusal::stopped(
                stop,
                "before the bounds met; allow more time or a larger `epsilon`, or try a smaller instance",
            )),
        };
        Answer { estimate: Some(estimation.estimate()), stats: estimation.stats, ..Answer::new(finding) }
    }
}

/// The goal, the deadline and the threshold.
fn parts_of(query: &Expr) -> Option<(&Expr, Option<&WindowEnd>, Option<Threshold>)> {
    let ExprKind::Operator(Operator::Measure { measure, optimum: Some(Optimum::Max), threshold }) = &*query.kind else {
        return None;
    };
    let Measure::Probability(path) = measure else { return None };
    let PathKind::Eventually(operand, Window { from: None, to }) = &*path.kind else { return None };
    let PathKind::State(goal) = &*operand.kind else { return None };
    let threshold = match threshold {
        Some((comparison, bound)) => Some((*comparison, bound.as_const()?.to_rational())),
        None => None,
    };
    Some((goal, to.as_ref(), threshold))
}

impl<'a> Estimation<'a> {
    /// Works in ever longer rounds. A graph that is not whole yet is closed for an upper bound. Its coarse zones may
    /// lure the best policy for ever, so the graph without them gets a turn too, and so does the safety checker.
    fn run(&mut self) -> Result<(), End> {
        let (mut explorer, mut whole, mut round) = (Explorer::new(self.target), None, FIRST_ROUND);
        // Graphs grow as fast as the rounds, so one that was left after its first round would get only a few cuts.
        let mut unfinished = Vec::new();
        loop {
            if !explorer.advance(round) {
                let share = round / unfinished.len().max(1) as u64;
                for cells in std::mem::take(&mut unfinished) {
                    unfinished.extend(self.tightened(cells, share)?);
                }
                for (zones, is_hopeful) in
                    [(explorer.clone().close(round / 2), true), (explorer.clone().into_zones(), false)]
                {
                    if let Some(cells) = self.cells(zones, is_hopeful, round)? {
                        unfinished.extend(self.tightened(cells, round / 2)?);
                    }
                }
            } else if whole.is_none() {
                unfinished.clear();
                whole = self.cells(explorer.clone().into_zones(), true, round)?;
            }
            if let Some(cells) = &mut whole {
                self.tighten(cells, round.saturating_mul(4))?;
            }
            if self.low.is_zero() {
                self.seek_one_run(round / 4)?;
            }
            self.record(Rational::zero(), Rational::one())?;
            round = round.saturating_mul(3);
        }
    }

    /// None while it is not known whether an error that the graph touches is real.
    fn cells(&mut self, zones: Zones<'a>, is_hopeful: bool, limit: u64) -> Result<Option<Cells<'a>>, End> {
        if zones.touches_error && !self.has_no_error {
            match self.decide(&errors_of(self.target.goal), limit)? {
                Verdict::Unreachable(_) => self.has_no_error = true,
                _ => return Ok(None),
            }
        }
        Ok(Some(Cells::new(zones, is_hopeful)))
    }

    fn decide(&self, goal: &Expr, limit: u64) -> Result<Verdict, End> {
        let decision = self.job.decide(Question { limit, ..Question::new(States::Initial, States::Where(goal)) });
        if matches!(decision.verdict, Verdict::Fault(..)) {
            Err(End::Error(Box::new(decision)))
        } else {
            Ok(decision.verdict)
        }
    }

    /// A scheduler can follow any one run for as long as chance agrees.
    fn seek_one_run(&mut self, limit: u64) -> Result<(), End> {
        match self.decide(self.target.goal, limit)? {
            Verdict::Unreachable(_) => self.record(Rational::zero(), Rational::zero()),
            Verdict::Reached(path) => {
                let chances = path.visits.iter().filter_map(|visit| {
                    let Link::Jump(arrow) = visit.link else { return None };
                    let jump = &self.job.system.transition(arrow.source, arrow.transition).jump;
                    Some(jump.branches[arrow.branch as usize].probability.to_rational())
                });
                self.record(chances.product(), Rational::one())
            }
            Verdict::Fault(..) | Verdict::Unknown(_) => Ok(()),
        }
    }

    /// None if the cells have given all that they can.
    fn tightened(&mut self, mut cells: Cells<'a>, units: u64) -> Result<Option<Cells<'a>>, End> {
        Ok(self.tighten(&mut cells, units)?.then_some(cells))
    }

    /// Refines by floats. When they see nothing left to do it turns to fractions, unless those grow too long. True if
    /// the work ran out first.
    fn tighten(&mut self, cells: &mut Cells, units: u64) -> Result<bool, End> {
        let (end, mut were_close) = (meter::spent().saturating_add(units), false);
        let mut next_report = meter::spent() + FIRST_ROUND;
        loop {
            *self.stats.entry("refinements").or_default() += 1;
            for (name, count) in [("zones", cells.zones().list.len()), ("states", cells.len())] {
                let most = self.stats.entry(name).or_default();
                *most = (*most).max(count as u64);
            }
            let values = cells.solve::<f64>();
            let [low, high] = cells.bounds(&values);
            let are_close = high.min(Interval::around(&self.high).high) - low <= self.tolerance(low) / 2.0;
            let may_end = are_close && !std::mem::replace(&mut were_close, are_close);
            let is_due = may_end || meter::spent() >= next_report.min(end);
            if !is_due && cells.refine(&values) {
                continue;
            }
            let [low, high] =
                cells.confirmed_bounds(&values).map(|bound| Rational::from_float(bound).unwrap_or_default());
            let limit = FIRST_ROUND + (meter::spent() - self.start) / 8;
            let exact = (may_end || !is_due).then(|| meter::limited(limit, || cells.solve::<Rational>())).flatten();
            let [low, high] = exact.as_ref().map_or([low, high], |exact| cells.bounds(exact));
            self.record(low, high)?;
            let is_refined = match &exact {
                Some(exact) => cells.refine(exact),
                None => is_due && cells.refine(&values),
            };
            if !is_refined || meter::spent() >= end {
                return Ok(is_refined);
            }
            next_report = meter::spent() + (meter::spent() - self.start) / 8;
        }
    }

    /// Takes in new bounds, and ends the estimation if they answer the question.
    fn record(&mut self, low: Rational, high: Rational) -> Result<(), End> {
        if low.exceeds(&self.low) {
            self.low = low;
        }
        if self.high.exceeds(&high) {
            self.high = high;
        }
        let Estimate { low, high, .. } = self.estimate();
        let message = format!("{} sets of states", self.stats.get("states").unwrap_or(&0));
        self.job.budget.report(Progress { message, bounds: Some((low, high)), ..Progress::default() });
        let gives_up = self.have_met() && {
            let effort = if self.threshold.is_some() { LAST_EFFORT.max(meter::spent() - self.start) } else { 0 };
            meter::spent() >= *self.gives_up_at.get_or_insert(meter::spent() + effort)
        };
        if gives_up || self.comparison().is_some() { Err(End::Bounded) } else { Ok(()) }
    }

    fn tolerance(&self, low: f64) -> f64 {
        let options = &self.job.settings.options;
        options.epsilon.unwrap_or(DEFAULT_EPSILON) * if options.relative == Some(false) { 1.0 } else { low }
    }

    fn have_met(&self) -> bool {
        let tolerance = Rational::from_float(self.tolerance(Interval::around(&self.low).low)).unwrap_or_default();
        !self.high.exceeds(&(&self.low + tolerance))
    }

    /// The result of the comparison, if it is the same for all values between the bounds.
    fn comparison(&self) -> Option<bool> {
        let (comparison, threshold) = self.threshold.as_ref()?;
        let possible = self.low.cmp(threshold)..=self.high.cmp(threshold);
        let orders =
            [Ordering::Less, Ordering::Equal, Ordering::Greater].into_iter().filter(|order| possible.contains(order));
        let mut results = orders.map(|order| comparison.accepts(order));
        let first = results.next()?;
        results.all(|result| result == first).then_some(first)
    }

    fn finding(&self) -> Finding {
        match (&self.threshold, self.comparison()) {
            (None, _) => Finding::Number,
            (_, Some(true)) => Finding::Holds,
            (_, Some(false)) => Finding::Violated,
            (_, None) => Finding::Unknown(Refusal::inconclusive(
                "the threshold is too close to the probability; move it a little",
            )),
        }
    }

    fn estimate(&self) -> Estimate {
        let (low, high) = (Interval::around(&self.low).low, Interval::around(&self.high).high);
        let exact = (!self.high.exceeds(&self.low)).then(|| self.low.clone());
        let value = exact.as_ref().and_then(Rational::to_f64).unwrap_or(low.midpoint(high));
        Estimate { value, low, high, complement: None, coverage: Coverage::Certain, exact: exact.map(Value::from) }
    }
}
