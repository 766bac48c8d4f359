//! Keeps the state space of one network, and answers its checks.

use rustc_hash::FxHashSet;
use surely_engine::{Answer, Budget, Refusal, Stop, Survey, Task, meter};
use surely_markov::Chain;
use surely_model::{Check, Expr, Network, Property, Span};

use crate::build::{MemoryLimit, Needs, STATES_TO_TELL_A_COUNTER, Space, WORDS_PER_STATE, is_plain};
use crate::error::{Error, Result, TooLarge, in_state};
use crate::evaluate::Evaluator;
use crate::kind::Kind;
use crate::ltl::fairness;
use crate::partial::Shortcut;
use crate::reduction::{Quotient, Reducer};
use crate::solve::{environment, is_on};
use crate::symbolic::Symbolic;
use crate::{independence, policy, survey, verdict};

/// The most that a space takes when another engine can take over and no limit is given. More would take minutes to fill.
const MODEST_BYTES: usize = 1 << 30;
/// What the rest of the process takes: its code, the model, and the compiler.
const OTHER_BYTES: usize = 40 << 20;

/// A space with fewer states is built as it is.
pub(crate) const SMALL: usize = 1 << 12;

/// The part of a limit on the whole process that is left for a space.
fn usable(limit: usize) -> usize {
    limit - OTHER_BYTES.min(limit / 4 * 3)
}

/// What a build may take.
#[derive(Clone, Copy)]
struct Room {
    memory: MemoryLimit,
    /// The model's own states are known not to fit.
    is_too_small: bool,
}

/// Answers the checks of one Markov model.
pub struct Solver<'a> {
    chain: Chain<'a>,
    /// Those of the checks that share builds.
    properties: Vec<Property>,
    /// What all the checks need, until a build for them all has failed.
    shared: Option<Needs>,
    space: Option<Space>,
    /// The builds that did not fit.
    too_large: Vec<(Needs, MemoryLimit, TooLarge)>,
}

impl<'a> Solver<'a> {
    /// The `checks` will share one build of the state space.
    pub fn new(network: &'a Network, checks: &[&Check]) -> Self {
        let (chain, mut shared) = (Chain::new(network), Needs::default());
        checks.iter().for_each(|check| shared.merge(&Needs::of(&chain, &check.property)));
        let properties = checks.iter().map(|check| check.property.clone()).collect();
        Self { chain, properties, shared: Some(shared), space: None, too_large: Vec::new() }
    }

    pub fn check(&mut self, task: Task) -> Result<Answer, TooLarge> {
        let Task { check, budget, has_fallback, .. } = task;
        let kind = self.chain.network().kind;
        let Some(kind) = Kind::of(kind) else {
            return Ok(Answer::unknown(Refusal::unsupported(format!(
                "the engine `numeric` does not take `{}` models",
                kind.name()
            ))));
        };
        let quotient = Reducer::new(&self.chain, task).demanded(&self.chain);
        let needs = Needs { quotient, ..Needs::of(&self.chain, &check.property) };
        let wanted = if has_fallback { MODEST_BYTES + OTHER_BYTES } else { usize::MAX };
        let memory = MemoryLimit { bytes: usable(budget.memory_bytes_or(wanted)), extrapolates: has_fallback };
        let known = self.too_large.iter().find(|(failed, then, _)| *then == memory && needs.covers(failed));
        let known = known.filter(|_| sought(&self.chain, &check.property).is_none()).map(|known| known.2.clone());
        self.space.take_if(|space| !space.needs.quotient.serves(&self.chain, &check.property, task.settings));
        let mut space = self.space_for(kind, &needs);
        let mut shortcut = Shortcut::new(&self.chain, kind, task, space.needs.quotient.clone());
        let room = Room { memory, is_too_small: known.is_some() };
        let mut result = self.answer(&mut space, task, room, &mut shortcut);
        let is_refused = matches!(result, Err(Error::Refused(_))) && !space.complete;
        if (is_refused || matches!(result, Err(Error::Fault(..) | Error::TooLarge))) && !needs.covers(&space.needs) {
            // The trouble may lie in states that only the other checks need.
            self.shared.take_if(|_| !space.complete);
            space = Space::new(&self.chain, kind, Needs { quotient: space.needs.quotient.clone(), ..needs });
            result = self.answer(&mut space, task, room, &mut shortcut);
        }
        let mut answer = match result {
            Ok(answer) => answer,
            Err(Error::TooLarge) => {
                let is_plain = space.needs.quotient.is_trivial();
                let too_large = known.filter(|_| is_plain).unwrap_or_else(|| space.too_large(&self.chain));
                let failed = (is_plain && !space.complete).then(|| (space.needs.clone(), memory, too_large.clone()));
                self.too_large.extend(failed);
                drop(space);
                let answered = shortcut.in_place_of_all(&self.chain, too_large, memory);
                return Symbolic::new(&self.chain, kind, task).in_place_of_all(answered, memory);
            }
            Err(Error::Fault(fault, state)) => space.fault_in(&self.chain, fault, state),
            Err(Error::OutOfMemory) => Answer::unknown(space.stopped_by(Stop::Memory)),
            Err(Error::Zeno(state)) => crate::zeno::answer(&self.chain, &space, state),
            Err(Error::Unsupported(reason)) => Answer::unknown(Refusal::unsupported(reason)),
            Err(Error::Refused(reason)) => Answer::unknown(Refusal::inconclusive(reason)),
            Err(Error::Undecided) => Answer::unknown(Refusal::inconclusive("the bounds are too wide to settle this")),
        };
        answer.stats.entry("states").or_insert(space.len() as u64);
        answer.stats.entry("transitions").or_insert(space.rows.matrix.targets.len() as u64);
        answer.stats.extend(space.needs.quotient.stats());
        if space.rows.deadlocks > 0 {
            answer.stats.insert("deadlocks", space.rows.deadlocks as u64);
        }
        self.space = Some(space);
        Ok(answer)
    }

    /// A question on the side. It does not cost the checks a space of representatives that only they can use.
    pub fn check_aside(&mut self, task: Task) -> Result<Answer, TooLarge> {
        let kept = self.space.take_if(|it| !it.needs.quotient.serves(&self.chain, &task.check.property, task.settings));
        let answer = self.check(task);
        self.space = kept.or(self.space.take());
        answer
    }

    /// With none, the model has a fault or too many states, or the budget ran out.
    pub fn survey(&mut self, budget: &Budget) -> Option<Survey> {
        let memory = MemoryLimit {
            bytes: usable(budget.memory_bytes_or(MODEST_BYTES)).min(MODEST_BYTES / 4),
            extrapolates: true,
        };
        self.space.take_if(|space| !space.needs.quotient.is_trivial());
        let mut space = self.space_for(Kind::of(self.chain.network().kind)?, &Needs::everything());
        let survey = || {
            space.grow(&self.chain, usize::MAX, memory, 1, budget).ok()?;
            survey::survey(&self.chain, self.space.insert(space))
        };
        budget.run(survey).ok()?
    }

    /// Those of the `modes` that no run reaches. With none, the states have a fault or do not fit the budget.
    pub(crate) fn unreached_modes(&mut self, modes: &FxHashSet<Span>, budget: &Budget) -> Option<FxHashSet<Span>> {
        let reduced = self.space.take_if(|space| !space.needs.quotient.is_trivial());
        let (chain, kind) = (&self.chain, Kind::of(self.chain.network().kind)?);
        let memory = MemoryLimit { bytes: usable(budget.memory_bytes_or(usize::MAX)), extrapolates: false };
        let (known, mut left) = (&mut self.space, modes.clone());
        let search = || {
            // The states that the checks have found mostly have every mode.
            known.iter().for_each(|space| survey::cross_off_modes(chain, space, 0, &mut left));
            let is_whole = |space: &Space| space.needs.covers(&Needs::everything());
            if left.is_empty() || known.as_ref().is_some_and(|space| is_whole(space) && space.complete) {
                return Some(left);
            }
            if known.as_ref().is_some_and(|space| space.bytes() > memory.bytes) {
                return None;
            }
            let mut space = Space::new(chain, kind, Needs::everything());
            while !left.is_empty() && !space.complete {
                let seen = space.len();
                let grown = space.grow(chain, seen + seen / 4 + 64, memory, 1, budget);
                survey::cross_off_modes(chain, &space, seen, &mut left);
                match grown {
                    Ok(()) => {}
                    // What keeps numbers from being sound does not touch the graph.
                    Err(Error::Refused(_)) => break,
                    Err(_) => return None,
                }
            }
            Some(left)
        };
        let left = budget.run(search);
        self.space = self.space.take().or(reduced);
        left.ok()?
    }

    fn space_for(&mut self, kind: Kind, needs: &Needs) -> Space {
        if !needs.quotient.is_trivial() {
            self.space = None;
            return Space::new(&self.chain, kind, needs.clone());
        }
        self.space.take().filter(|space| space.needs.covers(needs)).unwrap_or_else(|| {
            let mut all = self.shared.clone().unwrap_or_default();
            all.merge(needs);
            Space::new(&self.chain, kind, all)
        })
    }

    fn answer(&self, space: &mut Space, task: Task, room: Room, shortcut: &mut Shortcut) -> Result<Answer> {
        verdict::refuse_form(&task.check.property)?;
        crate::robust::refuse_unsupported(self.chain.network(), &task.check.property)?;
        let answered = task.budget.run(|| self.build_and_solve(space, task, room, shortcut));
        let answer = answered.unwrap_or_else(|stop| Ok(Answer::unknown(space.stopped_by(stop))))?;
        Ok(shortcut.improve(answer, space))
    }

    fn build_and_solve(&self, space: &mut Space, task: Task, room: Room, shortcut: &mut Shortcut) -> Result<Answer> {
        let (Task { check, settings, budget, .. }, memory) = (task, room.memory);
        meter::checkpoint();
        let chain = &self.chain;
        if let Some(answer) = Symbolic::new(chain, space.kind, task).before_the_build(space, memory)? {
            return Ok(answer);
        }
        if let Some(sought) = sought(chain, &check.property) {
            return self.search(space, sought, task, memory);
        }
        if let Some(answer) = independence::answer(chain, space, task, memory)? {
            return Ok(answer);
        }
        let is_fair = settings.options.fair == Some(true) && space.kind.has_choices();
        let is_about_fair_schedulers = is_fair && fairness::applies_to(&check.property)?;
        if !Needs::of(chain, &check.property).covers(&space.needs) {
            // The states of the other checks may have no end, where this one needs few.
            space.grow(chain, STATES_TO_TELL_A_COUNTER, memory, settings.thread_count(), budget)?;
            if !space.complete && space.has_runaway_counter(chain) {
                return Err(Error::TooLarge);
            }
        }
        if let Some(answer) = self.complete(space, task, room, shortcut)? {
            return Ok(answer);
        }
        let environment = environment(task, memory.bytes.saturating_sub(space.bytes()));
        let mut evaluator = Evaluator::asked(chain, space, environment, settings);
        evaluator.is_fair = is_fair;
        let mut answer = verdict::answer(&mut evaluator, &check.property, is_on(settings, "fractions"))?;
        answer.caveats.extend(is_about_fair_schedulers.then(|| "over fair schedulers".into()));
        if settings.wants_policy {
            policy::add(&mut evaluator, task, &mut answer);
        }
        answer.stats.insert("iterations", evaluator.solver.sweeps.count());
        Ok(answer)
    }

    /// Completes the space, unless another method gives the answer first. Those get a turn each time that it has doubled.
    fn complete(&self, space: &mut Space, task: Task, room: Room, shortcut: &mut Shortcut) -> Result<Option<Answer>> {
        let (chain, memory, mut enough) = (&self.chain, room.memory, SMALL);
        let mut reducer = Reducer::new(chain, task);
        if let Some(answer) = shortcut.go_first(chain, memory)? {
            return Ok(Some(answer));
        }
        let mut symbolic = Symbolic::new(chain, space.kind, task);
        loop {
            let rest = MemoryLimit { bytes: memory.bytes.saturating_sub(shortcut.bytes()), ..memory };
            if let Err(error) = space.grow(chain, enough, rest, task.settings.thread_count(), task.budget) {
                return shortcut.despite(error, chain, space).map(Some);
            }
            if space.complete {
                return Ok(shortcut.end());
            }
            if self.reduce(space, task, &mut reducer) {
                shortcut.restart(chain, space);
            } else if let Some(answer) = shortcut.take_turn(chain, space, memory)? {
                return Ok(Some(answer));
            } else if let Some(answer) = symbolic.take_turn(space, memory) {
                return Ok(Some(answer));
            } else if room.is_too_small && space.needs.quotient.is_trivial() && space.len() >= SMALL << 4 {
                return Err(Error::TooLarge);
            }
            enough = SMALL.max(2 * space.len());
        }
    }

    /// Starts the space anew if some quotient is much smaller, for all the checks that it serves.
    fn reduce(&self, space: &mut Space, task: Task, reducer: &mut Reducer) -> bool {
        let chain = &self.chain;
        let sharers = || {
            let all = self.properties.iter().map(|property| (property, Needs::of(chain, property)));
            all.filter(|(_, needs)| space.needs.covers(needs))
        };
        let is_shared = |it: &Quotient| sharers().all(|(property, _)| it.serves(chain, property, task.settings));
        let Some(quotient) = reducer.better(chain, space, is_shared) else { return false };
        let mut needs = Needs::of(chain, &task.check.property);
        let served = sharers().filter(|(property, _)| quotient.serves(chain, property, task.settings));
        served.for_each(|(_, theirs)| needs.merge(&theirs));
        *space = Space::new(chain, space.kind, Needs { quotient, ..needs });
        true
    }

    /// Looks for the first state in which a predicate has this truth. The space grows only as far as it must.
    fn search(
        &self,
        space: &mut Space,
        (predicate, truth): (&Expr, bool),
        task: Task,
        memory: MemoryLimit,
    ) -> Result<Answer> {
        let verdict = |is_found| verdict::reachability(&task.check.property, is_found);
        let mut symbolic = Symbolic::new(&self.chain, space.kind, task);
        let (formula, mut expander) = (self.chain.formula(predicate), self.chain.expander());
        let (mut searched, mut grown, mut reducer) = (0, Ok(()), Reducer::new(&self.chain, task));
        loop {
            // No trace leads to the states of a start that was stopped halfway.
            let found = if space.initial_count == 0 { 0 } else { space.len() };
            for state in searched..found {
                meter::spend_words(WORDS_PER_STATE, 0);
                if expander.truth(&formula, space.state(state)).map_err(in_state(state))? == truth {
                    return Ok(Answer { trace: space.trace_to(&self.chain, state), ..verdict(true) });
                }
            }
            searched = found;
            match grown {
                // What keeps numbers from being sound does not touch the graph.
                Err(Error::Refused(_)) => return Ok(verdict(false)),
                _ if space.complete => return Ok(verdict(false)),
                earlier => earlier?,
            }
            if self.reduce(space, task, &mut reducer) {
                searched = 0;
            } else if let Some(answer) = symbolic.take_turn(space, memory) {
                return Ok(answer);
            }
            let enough = searched + searched / 4 + 64;
            grown = space.grow(&self.chain, enough, memory, task.settings.thread_count(), task.budget);
        }
    }
}

/// The states that a question about reachability looks for, if they can be told without solving anything.
pub(crate) fn sought<'p>(chain: &Chain, property: &'p Property) -> Option<(&'p Expr, bool)> {
    let (predicate, truth) = match property {
        Property::Never(predicate) | Property::Reachable(predicate) => (predicate, true),
        Property::Always(predicate) => (predicate, false),
        _ => return None,
    };
    is_plain(chain, predicate).then_some((predicate, truth))
}
