//! `leadsto` with no time limit: whether a run gets to a cause from which it can avoid the effect for ever.

use std::cell::Cell;

use surely_budget::meter;
use surely_engine::{Answer, Finding, Refusal, Trace};
use surely_linear::Conjunction;
use surely_model::{Expr, ExprKind, Occurrence, Response, Runs, Span};
use surely_polyhedra::Polyhedron;
use surely_system::{Direction, LocationId};

use super::Allowance;
use super::arena::Arena;
use super::cover::{Cover, Exploration};
use super::endless::Endless;
use super::witness::Walk;
use crate::graph::Arrow;
use crate::job::Job;
use crate::path::{Link, Path, Visit};
use crate::polyhedral::{Image, StateSet, States, System, subtract, with_clock};
use crate::safety::Question;
use crate::synthesis::errors_of;
use crate::technique::Techniques;
use crate::verdict::{Decision, Verdict};

/// A walk may take so many laps for each round that a fixpoint may.
const LAPS_PER_ROUND: usize = 100;
const NO_LASSO: &str = "some run avoids the effect for ever, but none was found that repeats itself, so none can be \
                        shown; a time limit, as in `within 100`, gives a trace";
const CREEPS: &str = "time may pass for ever at rates that come ever nearer to a strict bound; \
                      write that bound with `<=` or `>=`, or add a time limit, as in `within 100`";

/// The search for a run that never has the effect.
pub(super) struct Inquiry<'a> {
    job: Job<'a>,
    response: &'a Response,
    /// Whether one that ends in a deadlock counts.
    counts_stops: bool,
    timed: &'a System<'a>,
    exploration: Exploration<'a>,
    errors: &'a Expr,
    /// There is such a run, though none can be shown.
    pub lacks_lasso: Cell<bool>,
}

/// Where a wait can begin.
struct Cause {
    location: LocationId,
    /// With none, it begins in the states of `pieces`.
    firing: Option<Arrow>,
    pieces: Vec<Conjunction>,
    place: usize,
}

/// Holds nowhere, and is an error wherever the cause or the effect is.
fn errors_in(response: &Response, span: Span) -> Expr {
    let sides = response.expressions().filter(|side| !matches!(*side.kind, ExprKind::Initial));
    Expr::or(sides.map(errors_of).collect(), span)
}

/// The deadlocks from which no delay leads to the effect.
pub(super) fn dead_ends(system: &System, id: LocationId, effect: &Occurrence) -> Vec<Polyhedron> {
    let deadlocks = system.deadlocks(id).to_vec();
    let Some(effect) = effect.state().filter(|_| !deadlocks.is_empty()) else { return deadlocks };
    let answered = system.clip(id, &system.section(States::Where(effect), id).pieces);
    subtract(deadlocks, &system.stay(id, &[Conjunction::new()]).before(answered))
}

impl Job<'_> {
    pub(crate) fn leads_to(&self, response: &Response) -> Answer {
        self.bad_start().unwrap_or_else(|| {
            self.inquire(response, true, |inquiry| {
                let mut allowances = std::iter::successors(Some(Allowance::FIRST), |last| Some(last.next()));
                let answer = self.budget.run(|| allowances.find_map(|allowance| inquiry.attempt(allowance)));
                answer.ok().flatten().unwrap_or_else(|| Answer::unknown(inquiry.unfinished()))
            })
        })
    }

    pub(super) fn inquire(
        &self,
        response: &Response,
        counts_stops: bool,
        ask: impl FnOnce(&mut Inquiry) -> Answer,
    ) -> Answer {
        let (network, errors) =
            (with_clock(self.system.network(), self.check.span), errors_in(response, self.check.span));
        let timed = System::new(&network, false, Techniques::new(self.settings).factoring);
        let exploration = Exploration::new(*self, &errors);
        let mut inquiry = Inquiry {
            job: *self,
            response,
            counts_stops,
            timed: &timed,
            exploration,
            errors: &errors,
            lacks_lasso: Cell::default(),
        };
        let mut answer = ask(&mut inquiry);
        if answer.stats.is_empty() {
            answer.stats = inquiry.exploration.search.tally().to_stats();
        }
        answer
    }
}

impl Inquiry<'_> {
    pub(super) fn unfinished(&self) -> Refusal {
        match self.exploration.is_complete() {
            true => Refusal::unfinished(
                self.job.budget.stopped(),
                "while it was not settled which cycles can go on for ever; a time limit, as in `within 100`, needs no cycles",
            ),
            false => self.exploration.search.unfinished(self.job.budget.stopped()),
        }
    }

    /// None if it takes more.
    pub(super) fn attempt(&mut self, allowance: Allowance) -> Option<Answer> {
        if let Some(error) = self.exploration.advance(allowance.work) {
            return Some(error);
        }
        self.exploration.covers().iter().find_map(|cover| {
            let within =
                |runs| meter::limited(allowance.work.saturating_mul(6), || self.within(cover, runs, allowance))?;
            let answer = within(self.response.runs)?;
            // A run in which time grows makes the better case.
            let may_be_zeno = self.response.runs == Runs::Maximal && answer.trace.as_ref().is_some_and(has_cycle);
            let better = may_be_zeno.then(|| within(Runs::Divergent)).flatten();
            better.filter(|better| better.trace.as_ref().is_some_and(|it| it.loops_to.is_some())).or(Some(answer))
        })
    }

    fn within(&self, cover: &Cover, runs: Runs, allowance: Allowance) -> Option<Answer> {
        let (system, effect) = (self.job.system, &self.response.effect);
        let mut arena = Arena::new(system, self.timed, &cover.sets, effect);
        let causes = self.causes(&mut arena, &cover.sets)?;
        arena.spread()?;
        let stops = |place: usize| {
            let ends = self.counts_stops.then(|| dead_ends(system, arena.places[place].location, effect));
            ends.iter().flatten().map(Polyhedron::constraints).collect()
        };
        let endless = Endless::of(&arena, runs, stops, allowance);
        let mut doomed = StateSet::new();
        for cause in &causes {
            doomed.entry(cause.location).or_default().extend(cause.doomed(&arena, &endless));
        }
        doomed.retain(|_, sets| !sets.is_empty());
        let is_exact = endless.has_only && self.exploration.is_complete();
        let path = match self.reach(&doomed, allowance.work)? {
            Decision { verdict: Verdict::Reached(path), .. } => path,
            Decision { verdict: Verdict::Unreachable(_), .. } if !cover.is_whole || !endless.has_all => {
                return (endless.creeps && is_exact).then(|| Answer::unknown(Refusal::inconclusive(CREEPS)));
            }
            decision => return Some(decision.into_answer(system, self.job.budget, Finding::Violated, Finding::Holds)),
        };
        let stem = path.trace(system)?;
        let (location, point) = system.position(stem.last_state());
        let laps = allowance.rounds as usize * LAPS_PER_ROUND;
        let rest = causes.iter().filter(|cause| cause.location == location).find_map(|cause| {
            let mut walk = Walk::new(&arena, location, point.clone());
            let node = match cause.firing {
                Some(arrow) => walk.enter(arrow, cause.place, &endless.forest)?,
                None => walk.find(cause.place, &endless.forest)?,
            };
            walk.finish(&endless, node, laps)
        });
        match rest {
            Some(rest) => Some(Answer { trace: Some(joined(stem, rest)), ..Answer::new(Finding::Violated) }),
            None => {
                self.lacks_lasso.set(endless.has_only);
                endless.has_only.then(|| Answer::unknown(Refusal::inconclusive(NO_LASSO)))
            }
        }
    }

    /// None if a rounding has too many values.
    fn causes(&self, arena: &mut Arena, cover: &StateSet) -> Option<Vec<Cause>> {
        let (system, mut causes) = (self.job.system, Vec::new());
        for (&location, sets) in cover {
            let pieces = match self.response.cause.state() {
                Some(_) if self.is_from_start() => system.section(States::Initial, location).pieces,
                Some(cause) => system.section(States::Where(cause), location).pieces,
                None => {
                    let sets: Vec<_> =
                        sets.iter().filter_map(|set| self.timed.universe().meet(&set.constraints())).collect();
                    for (arrow, target) in arena.arrows(self.timed.locate(system.values(location)), &sets)? {
                        let place = self.response.cause.fires_on(arena.jump(arrow).action).then(|| arena.enter(target));
                        let pieces = vec![Conjunction::new()];
                        causes.extend(place.flatten().map(|place| Cause {
                            location,
                            firing: Some(arrow),
                            pieces,
                            place,
                        }));
                    }
                    continue;
                }
            };
            let place = (!pieces.is_empty()).then(|| arena.enter(location)).flatten();
            causes.extend(place.map(|place| Cause { location, firing: None, pieces, place }));
        }
        Some(causes)
    }

    fn is_from_start(&self) -> bool {
        self.response.cause.state().is_some_and(|cause| matches!(*cause.kind, ExprKind::Initial))
    }

    /// Whether a run gets to these causes or, failing that, to an error. None if that takes more.
    fn reach(&self, doomed: &StateSet, work: u64) -> Option<Decision> {
        let decided = |verdict| Decision { verdict, note: None, stats: Default::default(), enclosure: None };
        let way =
            if self.is_from_start() { start_in(self.job.system, doomed) } else { self.exploration.way_into(doomed) };
        if way.is_some() || self.exploration.is_complete() {
            return Some(decided(way.map_or(Verdict::Unreachable(None), Verdict::Reached)));
        }
        let ask = |target| {
            let decision = self.job.decide(Question { limit: work, ..Question::new(States::Initial, target) });
            (!matches!(decision.verdict, Verdict::Unknown(_))).then_some(decision)
        };
        if !self.is_from_start() && !doomed.is_empty() {
            let decision = ask(States::Listed(doomed))?;
            if !matches!(decision.verdict, Verdict::Unreachable(_)) {
                return Some(decision);
            }
        }
        ask(States::Where(self.errors))
    }
}

impl Cause {
    /// Its states in the model from which the effect can be avoided.
    fn doomed(&self, arena: &Arena, endless: &Endless) -> Vec<Polyhedron> {
        let reals: Vec<usize> = (0..arena.clock()).collect();
        let sets = endless.forest.at(self.place).filter_map(|(_, set)| match self.firing {
            Some(arrow) => arena.jump(arrow).follow(arrow.branch as usize, set, Direction::Backward),
            None => Some(set.clone()),
        });
        let within = |set: Polyhedron| self.pieces.iter().filter_map(move |piece| set.meet(piece));
        sets.flat_map(within).inspect(|_| meter::spend(3)).map(|set| set.project(&reals)).collect()
    }
}

/// The way of no length to one of these initial states.
fn start_in(system: &System, starts: &StateSet) -> Option<Path> {
    let (&location, sets) = starts.first_key_value()?;
    let point = sets.first()?.point()?;
    let piece = system.invariant(location).iter().position(|piece| piece.iter().all(|it| it.holds_at(&point)))? as u32;
    let state = Polyhedron::from_point(&point).constraints();
    let visits = vec![Visit { location, piece, link: Link::Start }];
    Some(Path { ends: [state.clone(), state], visits, found: Direction::Forward })
}

fn has_cycle(trace: &Trace) -> bool {
    trace.loops_to.is_some_and(|stem| trace.steps[stem..].iter().any(|step| !step.event.firings().is_empty()))
}

/// `rest` has the clock, and starts where `stem` ends.
fn joined(mut stem: Trace, rest: Trace) -> Trace {
    stem.loops_to = rest.loops_to.map(|steps| stem.steps.len() + steps);
    for mut step in rest.steps {
        step.state.pop();
        stem.steps.push(step);
    }
    stem
}
