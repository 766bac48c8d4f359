//! Tightens an upper and a lower bound on a probability until they meet.

use num_traits::{One, Zero};
use surely_budget::meter;
use surely_engine::Refusal;
use surely_model::{Expr, Rational, Strictness};

use super::bounds::{Bounds, End};
use super::cells::Cells;
use super::domain::{Convex, Domain, Pace, Place, View};
use super::explore::{Explorer, Havens, Target};
use super::havens;
use super::linear::Hybrid;
use super::query::Query;
use super::zones::Zones;
use crate::job::Job;
use crate::path::Link;
use crate::polyhedral::States;
use crate::safety::Question;
use crate::synthesis::errors_of;
use crate::verdict::Verdict;

const FIRST_ROUND: u64 = 10_000;

pub(super) struct Estimation<'a> {
    /// On the model's own system.
    pub job: Job<'a>,
    pub query: &'a Query,
    pub model: &'a Hybrid<'a>,
    pub bounds: Bounds<'a>,
    pub has_no_error: bool,
}

pub(super) fn rounds() -> impl Iterator<Item = u64> {
    std::iter::successors(Some(FIRST_ROUND), |round| Some(round.saturating_mul(3)))
}

impl Estimation<'_> {
    /// Whether the model is a PRISM file, in which no run may get stuck.
    fn forbids_stops(&self) -> bool {
        let is_lenient = matches!(self.job.system.network().strictness, Strictness::Lenient);
        is_lenient && self.job.settings.options.allow_timelock != Some(true)
    }

    /// Those that some zone meets, if the question or the language cares for them.
    pub(super) fn traps<D: Domain>(&mut self, domain: &D, are_wanted: bool) -> Result<Vec<(Place, D::Set)>, End> {
        if !are_wanted && !self.forbids_stops() {
            return Ok(Vec::new());
        }
        let target = Target { domain, view: View::Whole, pace: Pace::Indifferent, havens: Havens::<D>::default() };
        let traps = self.survey(&target, havens::traps)?;
        let locations = traps.iter().map(|((location, _), _)| self.model.system.values(*location));
        match self.forbids_stops().then(|| self.job.gets_stuck(locations)).flatten() {
            Some(error) => Err(End::Failed(Box::new(error))),
            None => Ok(traps),
        }
    }

    /// Finds a fixpoint on a graph that is whole, by itself or once it has been closed.
    fn survey<D: Domain, T>(&mut self, target: &Target<D>, find: impl Fn(&Zones<D>) -> T) -> Result<T, End> {
        let mut explorer = Explorer::new(target);
        for round in rounds() {
            if explorer.advance(round.saturating_mul(1 + D::EAGERNESS)) && explorer.is_whole() {
                break;
            }
            let closed = explorer.closed(round);
            if let Some(found) = closed.is_whole().then(|| meter::limited(round, || find(&closed))).flatten() {
                return Ok(found);
            }
            self.is_free_of_errors(&closed, round)?;
        }
        Ok(find(&explorer.into_zones()))
    }

    fn target<'d, D: Domain>(&mut self, domain: &'d D, may_have_traps: bool) -> Result<Target<'d, D>, End> {
        let pace = match (&self.query.deadline, self.query.evades()) {
            (None, _) => Pace::Indifferent,
            (Some(_), false) => Pace::Hurry,
            (Some(_), true) => Pace::Linger,
        };
        let mut target = Target { domain, view: View::Play, pace, havens: Havens::<D>::default() };
        let traps = self.traps(domain, self.query.evades() && may_have_traps)?;
        if !self.query.evades() {
            return Ok(target);
        }
        for ((location, _), trap) in traps {
            for piece in 0..domain.terrain(location, View::Play).pieces.len() {
                target.havens.entry((location, piece)).or_default().push(trap.condition());
            }
        }
        if pace == Pace::Indifferent {
            for (place, set) in self.survey(&target, havens::lasting)? {
                target.havens.entry(place).or_default().push(set.condition());
            }
        }
        Ok(target)
    }

    /// Works in ever longer rounds. A graph that is not whole yet is closed for an upper bound. Its coarse zones may
    /// lure the best policy for ever, so the graph without them gets a turn too, and so does the safety checker.
    pub(super) fn probability<D: Domain>(&mut self, domain: &D, may_have_traps: bool) -> Result<(), End> {
        let target = self.target(domain, may_have_traps)?;
        let (mut explorer, mut rounds) = (Explorer::new(&target), rounds());
        let mut eager = (D::EAGERNESS > 0).then(|| Explorer::new(&target));
        // Graphs grow as fast as the rounds, so one that was left after its first round would get only a few cuts.
        let mut unfinished = Vec::new();
        for round in rounds.by_ref() {
            if let Some(whole) = eager.take_if(|eager| eager.advance(round.saturating_mul(D::EAGERNESS))) {
                explorer = whole;
            }
            if explorer.advance(round) {
                break;
            }
            let share = round / unfinished.len().max(1) as u64;
            for cells in std::mem::take(&mut unfinished) {
                unfinished.extend(self.tightened(cells, share)?);
            }
            // A coarse zone is always past the deadline, so it bounds nothing for a scheduler that lingers.
            let closed = (target.pace != Pace::Linger).then(|| (explorer.closed(round / 2), true));
            let is_only = closed.is_none();
            for (zones, is_hopeful) in closed.into_iter().chain([(explorer.zones(), is_only)]) {
                if self.is_free_of_errors(&zones, round)? {
                    unfinished.extend(self.tightened(Cells::new(zones, is_hopeful), round)?);
                }
            }
            self.seek_one_run(round / 4)?;
        }
        drop((unfinished, eager));
        let zones = explorer.into_zones();
        if zones.touches_error {
            self.expect_no_errors()?;
        }
        let mut cells = Cells::new(zones, true);
        for round in rounds {
            self.tighten(&mut cells, round.saturating_mul(4 + D::EAGERNESS))?;
            self.seek_one_run(round / 4)?;
        }
        Ok(())
    }

    /// False while it is not known whether an error that the graph touches is real.
    fn is_free_of_errors<D: Domain>(&mut self, zones: &Zones<D>, limit: u64) -> Result<bool, End> {
        Ok(!zones.touches_error || self.rule_out_errors(limit)?)
    }

    pub(super) fn expect_no_errors(&mut self) -> Result<(), End> {
        let doubt = || End::Refused(Refusal::inconclusive("it is not settled whether a run meets an error"));
        self.rule_out_errors(u64::MAX)?.then_some(()).ok_or_else(doubt)
    }

    pub(super) fn rule_out_errors(&mut self, limit: u64) -> Result<bool, End> {
        if !self.has_no_error {
            let verdict = self.decide(self.job, &errors_of(&self.query.settled()), limit)?;
            self.has_no_error = matches!(verdict, Verdict::Unreachable(_));
            meter::checkpoint();
        }
        Ok(self.has_no_error)
    }

    fn decide(&self, job: Job, goal: &Expr, limit: u64) -> Result<Verdict, End> {
        let decision = job.decide(Question { limit, ..Question::new(States::Initial, States::Where(goal)) });
        if !matches!(decision.verdict, Verdict::Fault(..)) {
            return Ok(decision.verdict);
        }
        let (mut answer, count) =
            (decision.into_error(job.system, job.budget, "predicate"), self.job.system.network().variables.len());
        if let Some(trace) = &mut answer.trace {
            trace.initial.truncate(count);
            trace.steps.iter_mut().for_each(|step| step.state.truncate(count));
        }
        Err(End::Failed(Box::new(answer)))
    }

    /// A scheduler can follow any one run for as long as chance agrees.
    fn seek_one_run(&mut self, limit: u64) -> Result<(), End> {
        let is_plain = !self.query.evades() && self.query.kept.as_const().is_some_and(|kept| kept.is_true());
        let (system, mut bounds) = (self.model.system, [Rational::zero(), Rational::one()]);
        if is_plain && self.bounds.chance().low <= 0.0 {
            match self.decide(Job { system, ..self.job }, &self.model.won, limit)? {
                Verdict::Unreachable(_) => bounds[1] = Rational::zero(),
                Verdict::Reached(path) => {
                    let chances = path.visits.iter().filter_map(|visit| {
                        let Link::Jump(arrow) = visit.link else { return None };
                        let jump = &system.transition(arrow.source, arrow.transition).jump;
                        Some(jump.branches[arrow.branch as usize].probability.to_rational())
                    });
                    bounds[0] = chances.product();
                }
                Verdict::Fault(..) | Verdict::Unknown(_) => {}
            }
        }
        let [low, high] = bounds;
        self.bounds.record_chance(low, high)
    }

    /// None if the cells have given all that they can.
    fn tightened<'d, D: Domain>(&mut self, mut cells: Cells<'d, D>, units: u64) -> Result<Option<Cells<'d, D>>, End> {
        Ok(self.tighten(&mut cells, units)?.then_some(cells))
    }

    /// Refines by floats. When they see nothing left to do it turns to fractions, unless those grow too long. True if
    /// the work ran out first.
    fn tighten<D: Domain>(&mut self, cells: &mut Cells<D>, units: u64) -> Result<bool, End> {
        let (end, mut were_close) = (meter::spent().saturating_add(units), false);
        let mut next_report = meter::spent() + FIRST_ROUND;
        loop {
            self.bounds.count("refinements");
            self.bounds.count_most("zones", cells.zones().list.len());
            self.bounds.count_most("states", cells.len());
            let values = cells.solve::<f64>();
            let [low, high] = cells.bounds(&values);
            let are_close = self.bounds.would_suffice(low, high);
            let may_end = are_close && !std::mem::replace(&mut were_close, are_close);
            let is_due = may_end || meter::spent() >= next_report.min(end);
            if !is_due && cells.refine(&values) {
                continue;
            }
            let [low, high] =
                cells.confirmed_bounds(&values).map(|bound| Rational::from_float(bound).unwrap_or_default());
            let limit = FIRST_ROUND + self.bounds.work() / 8;
            let exact = (may_end || !is_due).then(|| meter::limited(limit, || cells.solve::<Rational>())).flatten();
            let [low, high] = exact.as_ref().map_or([low, high], |exact| cells.bounds(exact));
            self.bounds.record_chance(low, high)?;
            let is_refined = match &exact {
                Some(exact) => cells.refine(exact),
                None => is_due && cells.refine(&values),
            };
            if !is_refined || meter::spent() >= end {
                return Ok(is_refined);
            }
            next_report = meter::spent() + self.bounds.work() / 8;
        }
    }
}
