//! Keeps the state space of one network between its checks, and makes an answer of what each `pursuit` ends in.

use rustc_hash::FxHashSet;
use surely_engine::{Answer, Budget, Refusal, Stop, Survey, Task};
use surely_markov::Chain;
use surely_model::{Check, Network, Property, Span};

use crate::build::{MemoryLimit, Needs, Space};
use crate::error::{Error, Result, TooLarge};
use crate::kind::Kind;
use crate::partial::Shortcut;
use crate::pursuit::{Pursuit, sought};
use crate::reduction::Reducer;
use crate::survey;
use crate::symbolic::Symbolic;

/// The most that a space takes when another engine can take over and no limit is given. More would take minutes to fill.
const MODEST_BYTES: usize = 1 << 30;
/// What the rest of the process takes: its code, the model, and the compiler.
const OTHER_BYTES: usize = 40 << 20;

/// The part of a limit on the whole process that is left for a space.
fn usable(limit: usize) -> usize {
    limit - OTHER_BYTES.min(limit / 4 * 3)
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
        let pursuit =
            Pursuit { chain: &self.chain, properties: &self.properties, task, memory, is_too_large: known.is_some() };
        let mut result = pursuit.answer(&mut space, &mut shortcut);
        let is_refused = matches!(result, Err(Error::Refused(_))) && !space.complete;
        if (is_refused || matches!(result, Err(Error::Fault(..) | Error::TooLarge))) && !needs.covers(&space.needs) {
            // The trouble may lie in states that only the other checks need.
            self.shared.take_if(|_| !space.complete);
            space = Space::new(&self.chain, kind, Needs { quotient: space.needs.quotient.clone(), ..needs });
            result = pursuit.answer(&mut space, &mut shortcut);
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
            answer.stats.entry("deadlocks").or_insert(space.rows.deadlocks as u64);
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
}
