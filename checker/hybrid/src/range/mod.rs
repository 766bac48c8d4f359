//! `range`: the least and greatest reachable value of an expression. An extremum is one of the two.
//!
//! An exact forward search gives values that are reached. Between its rounds, cycles that shift the value are followed to
//! infinity, and the safety checker is asked whether any value lies beyond those found. So the range is exact also where
//! the forward search has no end.

mod ends;

use surely_budget::meter;
use surely_engine::{Answer, End, Finding, Side};
use surely_linear::{Constraint, Relation};
use surely_model::{Comparison, Expr, Optimum};

use self::ends::{Extremes, Place};
use crate::bounds::Bounds;
use crate::job::Job;
use crate::lasso::kept_by_shift;
use crate::path::Path;
use crate::polyhedral::States;
use crate::safety::Question;
use crate::search::{Hit, Plan, Search, Status, Translations};
use crate::technique::Techniques;
use crate::verdict::{Decision, Verdict};

const FIRST_ROUND: u64 = 10_000;

struct Measurement<'a> {
    job: Job<'a>,
    value: &'a Expr,
    when: &'a Expr,
    /// The ends that must be right.
    sides: &'a [Side],
    plan: Plan<'a>,
    search: Search<'a>,
    cursor: usize,
    found: Bounds,
    extremes: Extremes,
}

/// No state satisfies it, but it fails wherever the value does.
fn probe(value: &Expr) -> Expr {
    Expr::compare(Comparison::Lt, value.clone(), value.clone(), value.span)
}

impl Job<'_> {
    pub(crate) fn range(&self, value: &Expr, when: &Expr) -> Answer {
        self.measure(value, when, &Side::BOTH)
    }

    pub(crate) fn extremum(&self, optimum: Optimum, value: &Expr, when: &Expr) -> Answer {
        self.measure(value, when, &[optimum.into()]).into_extremum(optimum.into())
    }

    /// Searches forwards in ever longer rounds. Between them, it tries to prove that no value lies past those found.
    fn measure(&self, value: &Expr, when: &Expr, sides: &[Side]) -> Answer {
        if let Some(error) = self.bad_start() {
            return error;
        }
        let techniques = Techniques::new(self.settings);
        let probe = Expr::and(vec![when.clone(), probe(value)], value.span);
        let goal = States::Where(&probe);
        let kept = techniques.dead_variables.then(|| self.system.needs_of(goal));
        let translations = techniques.translation.then(|| Translations::keeping(self.system, &[value, when])).flatten();
        let plan = Plan { goal: Some(goal), seeks_faults: true, kept, translations, ..Plan::exact(techniques) };
        let search = Search::new(self.system, plan.clone());
        let (found, extremes, before) = (Bounds::default(), Extremes::default(), meter::spent());
        let mut measurement = Measurement { job: *self, value, when, sides, plan, search, cursor: 0, found, extremes };
        let outcome = self.budget.run(|| measurement.run());
        let Measurement { search, found, extremes, .. } = measurement;
        let stats = search.tally().to_stats();
        match outcome {
            Ok(None) => {
                let own_work = meter::spent() - before;
                let ends = found.0.as_ref().map(|range| extremes.traces(*self, &search, range, sides, own_work));
                Answer { stats, ends: ends.unwrap_or_default(), ..Answer::new(Finding::Range(found.0)) }
            }
            Ok(Some(error)) => Decision::at(&search, error).into_error(self.system, self.budget, "value"),
            Err(stop) => {
                let so_far = found.0.map(|interval| format!("The values found so far span {interval}."));
                Answer { stats, notes: so_far.into_iter().collect(), ..Answer::unknown(search.unfinished(Some(stop))) }
            }
        }
    }
}

impl Measurement<'_> {
    /// Ends when the values found are all, or at an error of the model.
    fn run(&mut self) -> Option<Hit> {
        if let Status::Hit(error) = self.search.start_from(States::Initial) {
            return Some(error);
        }
        let mut round = FIRST_ROUND;
        loop {
            match self.advance(round) {
                Status::Open => {}
                Status::Complete => return None,
                Status::Hit(error) => return Some(error),
            }
            meter::limited(round / 4, || self.accelerate());
            let beyond = self.beyond();
            let question = Question { limit: round / 4, ..Question::new(States::Initial, States::Where(&beyond)) };
            match self.job.decide(question).verdict {
                Verdict::Unreachable(_) => return None,
                Verdict::Reached(path) if self.has_starved(&path) => {
                    self.plan.techniques.filtering = false;
                    self.search = Search::new(self.job.system, self.plan.clone());
                    (self.cursor, self.found, self.extremes) = Default::default();
                    return self.run();
                }
                _ => {}
            }
            round = round.saturating_mul(3);
        }
    }

    /// A waiting set that a larger one replaces in every round is never expanded. Then the search is far deeper than
    /// the way to a value that it has missed.
    fn has_starved(&self, missed: &Path) -> bool {
        self.plan.techniques.filtering && self.search.counters().depth > 4 * missed.visits.len() as u64 + 20
    }

    fn advance(&mut self, units: u64) -> Status {
        let (system, end) = (self.job.system, meter::spent().saturating_add(units));
        loop {
            for (node, id, set) in self.search.numbered_news(&mut self.cursor) {
                for piece in system.section(States::Where(self.when), id).pieces {
                    let Some(set) = set.polyhedron().meet(&piece) else { continue };
                    for (condition, form) in system.forms(self.value, id) {
                        let Some(part) = set.meet(&condition) else { continue };
                        let values = Bounds::of(&part, &form);
                        let place = || Place { node, region: [&piece[..], &condition].concat(), form: form.clone() };
                        self.extremes.include(&values, self.found.0.as_ref(), place);
                        self.found.extend(&values);
                    }
                }
            }
            self.search.report(self.job.budget);
            if meter::spent() >= end {
                return Status::Open;
            }
            if let ended @ (Status::Complete | Status::Hit(_)) = self.search.step() {
                return ended;
            }
        }
    }

    /// Drops each bound that a cycle can push the value past.
    fn accelerate(&mut self) {
        let system = self.job.system;
        for (id, set, shifts) in self.search.lassos() {
            let (pieces, forms) = (system.section(States::Where(self.when), id).pieces, system.forms(self.value, id));
            for (piece, (condition, form)) in
                pieces.iter().flat_map(|piece| forms.iter().map(move |form| (piece, form)))
            {
                let region = [piece.as_slice(), condition].concat();
                let staying = shifts.meet(&region.iter().map(kept_by_shift).collect::<Vec<_>>());
                let (Some(shifts), Some(_), Some(found)) = (staying, set.meet(&region), &mut self.found.0) else {
                    continue;
                };
                for (end, change) in [(&mut found.high, form.slope()), (&mut found.low, form.slope().negated())] {
                    end.take_if(|_| shifts.admits(&Constraint::new(change, Relation::Above)));
                }
            }
        }
    }

    /// The states whose value has not been seen, or is an error.
    fn beyond(&self) -> Expr {
        let Some(found) = &self.found.0 else { return self.when.clone() };
        let span = self.value.span;
        let past = |side: &Side| {
            let End { at, open } = found.end(*side)?;
            let above = if *open { Comparison::Ge } else { Comparison::Gt };
            let comparison = if *side == Side::High { above } else { above.mirrored() };
            Some(Expr::compare(comparison, self.value.clone(), Expr::constant(at.clone().into(), span), span))
        };
        let news = self.sides.iter().filter_map(past).chain([probe(self.value)]);
        Expr::and(vec![self.when.clone(), Expr::or(news.collect(), span)], span)
    }
}
