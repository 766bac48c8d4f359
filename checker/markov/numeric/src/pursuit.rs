//! Takes one check from its first states to its answer. The whole build goes on until it ends, or another method is first.

use surely_engine::{Answer, Task, meter};
use surely_markov::Chain;
use surely_model::{Expr, Property};

use crate::build::{MemoryLimit, Needs, STATES_TO_TELL_A_COUNTER, Space, WORDS_PER_STATE, is_plain};
use crate::error::{Error, Result, in_state};
use crate::evaluate::Evaluator;
use crate::ltl::fairness;
use crate::partial::Shortcut;
use crate::reduction::{Quotient, Reducer};
use crate::solve::{environment, is_on};
use crate::symbolic::Symbolic;
use crate::{independence, policy, verdict};

/// A space with fewer states is built as it is.
pub(crate) const SMALL: usize = 1 << 12;
/// Where the model's own states are known not to fit, so many are built to see whether a quotient might.
const STATES_TO_TRY_QUOTIENTS: usize = 1 << 16;

pub(crate) struct Pursuit<'a> {
    pub chain: &'a Chain<'a>,
    /// Those of the checks that share builds.
    pub properties: &'a [Property],
    pub task: Task<'a>,
    pub memory: MemoryLimit,
    /// The model's own states are known not to fit.
    pub is_too_large: bool,
}

impl Pursuit<'_> {
    pub(crate) fn answer(&self, space: &mut Space, shortcut: &mut Shortcut) -> Result<Answer> {
        let task = self.task;
        verdict::refuse_form(&task.check.property)?;
        crate::robust::refuse_unsupported(self.chain.network(), &task.check.property)?;
        let answered = task.budget.run(|| self.build_and_solve(space, shortcut));
        let answer = answered.unwrap_or_else(|stop| Ok(Answer::unknown(space.stopped_by(stop))))?;
        Ok(shortcut.improve(answer, space))
    }

    fn build_and_solve(&self, space: &mut Space, shortcut: &mut Shortcut) -> Result<Answer> {
        let Self { chain, task, memory, .. } = *self;
        let Task { check, settings, budget, .. } = task;
        meter::checkpoint();
        if let Some(answer) = Symbolic::new(chain, space.kind, task).before_the_build(space, memory)? {
            return Ok(answer);
        }
        if let Some(sought) = sought(chain, &check.property) {
            return self.search(space, sought);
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
        if let Some(answer) = self.complete(space, shortcut)? {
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
    fn complete(&self, space: &mut Space, shortcut: &mut Shortcut) -> Result<Option<Answer>> {
        let Self { chain, task, memory, .. } = *self;
        let (mut reducer, mut enough) = (Reducer::new(chain, task), SMALL);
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
            if self.reduce(space, &mut reducer) {
                shortcut.restart(chain, space);
            } else if let Some(answer) = shortcut.take_turn(chain, space, memory)? {
                return Ok(Some(answer));
            } else if let Some(answer) = symbolic.take_turn(space, memory) {
                return Ok(Some(answer));
            } else if self.is_too_large && space.needs.quotient.is_trivial() && space.len() >= STATES_TO_TRY_QUOTIENTS {
                return Err(Error::TooLarge);
            }
            enough = SMALL.max(2 * space.len());
        }
    }

    /// Starts the space anew if some quotient is much smaller, for all the checks that it serves.
    fn reduce(&self, space: &mut Space, reducer: &mut Reducer) -> bool {
        let Self { chain, task, .. } = *self;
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
    fn search(&self, space: &mut Space, (predicate, truth): (&Expr, bool)) -> Result<Answer> {
        let Self { chain, task, memory, .. } = *self;
        let verdict = |is_found| verdict::reachability(&task.check.property, is_found);
        let mut symbolic = Symbolic::new(chain, space.kind, task);
        let (formula, mut expander) = (chain.formula(predicate), chain.expander());
        let (mut searched, mut grown, mut reducer) = (0, Ok(()), Reducer::new(chain, task));
        loop {
            // No trace leads to the states of a start that was stopped halfway.
            let found = if space.initial_count == 0 { 0 } else { space.len() };
            for state in searched..found {
                meter::spend_words(WORDS_PER_STATE, 0);
                if expander.truth(&formula, space.state(state)).map_err(in_state(state))? == truth {
                    return Ok(Answer { trace: space.trace_to(chain, state), ..verdict(true) });
                }
            }
            searched = found;
            match grown {
                // What keeps numbers from being sound does not touch the graph.
                Err(Error::Refused(_)) => return Ok(verdict(false)),
                _ if space.complete => return Ok(verdict(false)),
                earlier => earlier?,
            }
            if self.reduce(space, &mut reducer) {
                searched = 0;
            } else if let Some(answer) = symbolic.take_turn(space, memory) {
                return Ok(answer);
            }
            let enough = searched + searched / 4 + 64;
            grown = space.grow(chain, enough, memory, task.settings.thread_count(), task.budget);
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
