//! Answers from decision diagrams, for a regular model with too many states to list.
//!
//! `surely_symbolic` finds the states that a question cannot tell apart. One of each block is then expanded and solved like
//! any other space, so the bounds, the fractions and the thresholds are those of the usual methods. Each turn starts anew,
//! and holds no memory afterwards.

mod question;

use surely_engine::{Answer, Finding, Task, meter};
use surely_markov::Chain;
use surely_model::{Expr, Property};
use surely_symbolic::{Census, Failure, Limits, Outcome, Question, Quotient};

use crate::build::{MemoryLimit, Needs, Space, trace_through};
use crate::error::{Result, TooLarge};
use crate::evaluate::Evaluator;
use crate::kind::Kind;
use crate::solve::{environment, is_demanded, is_on};
use crate::verdict;

const SWITCH: &str = "symbolic";
/// The whole build has so many states at the first turn.
const FIRST_TURN: usize = 1 << 21;
/// A turn has a unit of work for so many words of the successors that the whole build has numbered.
const WORDS_PER_UNIT: u64 = 1_000;
/// A turn is so many times longer if it finds very many states: if the build is reduced, and if it needs them all.
const STRETCHES: [u64; 2] = [8, 64];
/// Very many are more than fit or, if the build needs them all, so many times what it has.
const FAR_AHEAD: usize = 16;
/// About the least that a build takes for a state, and the most states that it can number.
const BYTES_PER_STATE: usize = 128;
const MAX_STATES: usize = 1 << 31;
/// Listing the initial states may take this much work before the first turn, which gets a share of it.
const LISTING_WORK: u64 = 1 << 18;
const LISTING_PER_UNIT: u64 = 8;
/// The work once the whole build has not fitted, if another engine can take over and if none can.
const LAST_TURNS: [u64; 2] = [4_000_000, 30_000_000];
/// A build that has filled little memory has taken little time, and so does the last turn then.
const BYTES_PER_LAST_UNIT: u64 = 100;

pub(crate) struct Symbolic<'t> {
    chain: &'t Chain<'t>,
    kind: Kind,
    task: Task<'t>,
    /// None if the method does not apply, or more work would not help.
    question: Option<Question<'t>>,
    /// How many states the whole build has at the next turn.
    next_turn: usize,
}

impl<'t> Symbolic<'t> {
    pub(crate) fn new(chain: &'t Chain<'t>, kind: Kind, task: Task<'t>) -> Self {
        let is_about_schedulers = task.settings.wants_policy || task.settings.options.fair == Some(true);
        let is_wanted = is_on(task.settings, SWITCH) && !(is_about_schedulers && kind.has_choices());
        let question = question::of(chain, &task.check.property).filter(|_| is_wanted && surely_symbolic::takes(chain));
        Self { chain, kind, task, question, next_turn: FIRST_TURN }
    }

    /// Takes turns with the listing of the initial states while that lasts. If the settings name it, it takes them all.
    pub(crate) fn before_the_build(&mut self, space: &mut Space, memory: MemoryLimit) -> Result<Option<Answer>> {
        let (chain, task, mut work) = (self.chain, self.task, LISTING_WORK);
        let goes_first = is_demanded(task.settings, SWITCH);
        while self.question.is_some() {
            if goes_first {
                self.question.take_if(|_| work > LISTING_PER_UNIT * LAST_TURNS[1]);
            } else if let Some(listed) = meter::limited(work, || space.grow(chain, 0, memory, 1, task.budget)) {
                // Any other trouble is met again by the build.
                return if space.initial_count == 0 { listed.map(|()| None) } else { Ok(None) };
            }
            if let Some(answer) = self.beside(space, work / LISTING_PER_UNIT, memory) {
                return Ok(Some(answer));
            }
            work = work.saturating_mul(2);
        }
        Ok(None)
    }

    /// It passes unless the whole build has nearly doubled since the last one.
    pub(crate) fn take_turn(&mut self, space: &Space, memory: MemoryLimit) -> Option<Answer> {
        if space.len() < self.next_turn {
            return None;
        }
        self.next_turn = space.len() / 4 * 7;
        let words = space.rows.matrix.targets.len() * self.chain.layout().words();
        self.beside(space, words as u64 / WORDS_PER_UNIT, memory)
    }

    /// Gives it a last turn unless another method has `answered` in full. That has half the memory: not all that the whole
    /// build has freed goes back to the system.
    pub(crate) fn in_place_of_all(
        mut self,
        answered: Result<Answer, TooLarge>,
        memory: MemoryLimit,
    ) -> Result<Answer, TooLarge> {
        if answered.as_ref().is_ok_and(|answer| answer.caveats.is_empty()) {
            return answered;
        }
        let work = LAST_TURNS[usize::from(!self.task.has_fallback)].min(memory.bytes as u64 / BYTES_PER_LAST_UNIT);
        let (limits, budget) =
            (Limits { work, most_work: work, many_states: 0.0, bytes: memory.bytes / 2 }, self.task.budget);
        let ours = budget.run(|| self.attempt(limits)).ok().flatten();
        ours.filter(|ours| is_no_worse(ours, &answered)).map_or(answered, Ok)
    }

    fn beside(&mut self, space: &Space, work: u64, memory: MemoryLimit) -> Option<Answer> {
        let bytes = memory.bytes.saturating_sub(space.bytes()).min(memory.bytes / 4);
        let most_work = work.saturating_mul(STRETCHES[usize::from(space.needs.quotient.is_trivial())]);
        let far = if space.needs.quotient.is_trivial() { FAR_AHEAD * space.len().max(FIRST_TURN) } else { MAX_STATES };
        let many_states = (memory.bytes / BYTES_PER_STATE).min(far).min(MAX_STATES) as f64;
        self.attempt(Limits { work, most_work, many_states, bytes })
    }

    fn attempt(&mut self, limits: Limits) -> Option<Answer> {
        let (question, property) = (self.question.as_ref()?, &self.task.check.property);
        meter::checkpoint();
        let method =
            if matches!(property, Property::Value(_)) { surely_symbolic::lump } else { surely_symbolic::search };
        let mut answer = match method(self.chain, question, limits) {
            Ok(Outcome::Quotient(quotient)) => self.solve(&quotient, limits.bytes),
            Ok(Outcome::Unreachable(census)) => Some(counted(verdict::reachability(property, false), census)),
            Ok(Outcome::Reached(run)) => trace_through(self.chain, &run)
                .map(|trace| Answer { trace: Some(trace), ..verdict::reachability(property, true) }),
            Ok(Outcome::Suspect(run)) => self.error_at_the_end(question, &run),
            Err(Failure::Work | Failure::Memory) => return None,
            Err(Failure::Unsuited) => None,
        };
        self.question = None;
        answer.as_mut()?.stats.insert(SWITCH, 1);
        answer
    }

    /// None unless the interpreter finds one in the transitions. Any other is left to the whole build.
    fn error_at_the_end(&self, question: &Question, run: &[Vec<u64>]) -> Option<Answer> {
        let last = run.last()?;
        let all_hold = |predicates: &[(&Expr, bool)]| {
            let holds = |(predicate, truth): &(&Expr, bool)| {
                self.chain.evaluate(predicate, last, None).ok().map(|value| value.is_true() == *truth)
            };
            predicates.iter().try_fold(true, |all, predicate| Some(holds(predicate)? && all))
        };
        let is_open = all_hold(&question.kept)? && !all_hold(&question.goal)?;
        let fault = self.chain.transitions(last).err().filter(|_| is_open)?;
        Some(Answer::fault(*fault, Some(trace_through(self.chain, run)?)))
    }

    /// An error is left to the whole build, which has a trace to it.
    fn solve(&self, quotient: &Quotient, bytes: usize) -> Option<Answer> {
        let Self { chain, kind, task, .. } = *self;
        let (property, memory) = (&task.check.property, MemoryLimit { bytes, extrapolates: false });
        let space = Space::new(chain, kind, Needs::of(chain, property)).of_blocks(chain, quotient, memory)?;
        let environment = environment(task, bytes.saturating_sub(space.bytes()));
        let mut evaluator = Evaluator::asked(chain, &space, environment, task.settings);
        let mut answer = verdict::answer(&mut evaluator, property, is_on(task.settings, "fractions")).ok()?;
        answer.stats.insert("blocks", space.len() as u64);
        answer.stats.insert("transitions", space.rows.matrix.targets.len() as u64);
        answer.stats.insert("iterations", evaluator.solver.sweeps.count());
        Some(counted(answer, quotient.census))
    }
}

/// A stop while the blocks are solved must not cost the bounds that another method has found.
fn is_no_worse(ours: &Answer, theirs: &Result<Answer, TooLarge>) -> bool {
    let is_unknown = matches!(ours.finding, Finding::Unknown(_));
    match theirs {
        _ if !is_unknown && ours.caveats.is_empty() => true,
        Ok(theirs) => !is_unknown && verdict::width(ours) <= verdict::width(theirs),
        Err(TooLarge { bounds, .. }) => bounds.as_ref().is_none_or(|it| verdict::width(ours) <= it.high - it.low),
    }
}

fn counted(mut answer: Answer, Census { states, deadlocks }: Census) -> Answer {
    answer.stats.insert("states", states as u64);
    answer.stats.extend((deadlocks > 0.0).then_some(("deadlocks", deadlocks as u64)));
    answer
}
