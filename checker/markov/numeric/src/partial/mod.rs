//! Answers from a part of the states, for a model with too many or with no end of them.
//!
//! The part grows where paths are most likely to leave it, which `guide` guesses. Its edge is made absorbing. That
//! changes only the paths that get there, so the value is off by at most their probability, times the most that a path can
//! be worth. `enclose` has those bounds, which do not depend on the guess.

mod enclose;
mod exploration;
mod guide;

use surely_engine::{Answer, Cause, Finding, Refusal, Stop, Task};
use surely_markov::Chain;

use self::exploration::Exploration;
use self::guide::Span;
use crate::build::{MemoryLimit, STATES_TO_TELL_A_COUNTER, Space};
use crate::error::{Result, TooLarge};
use crate::kind::Kind;
use crate::reduction::Quotient;
use crate::solve::is_on;
use crate::verdict::{has_good_digits, stopped, width};

/// The whole build has so many states when the part gets its first turn, if a counter runs away and if none does.
const FIRST_TURNS: [usize; 2] = [STATES_TO_TELL_A_COUNTER, 1 << 20];
/// About so many entries of the whole build are one unit of work.
const ENTRIES_PER_UNIT: u64 = 25;
/// The work that a part gets once the whole build has not fitted, if a counter runs away and if none does.
const LAST_TURNS: [u64; 2] = [10_000_000, 200_000];

/// Shares the work between the whole build and a part.
pub(crate) struct Shortcut<'t> {
    task: Task<'t>,
    exploration: Option<Exploration<'t>>,
    work: u64,
}

impl<'t> Shortcut<'t> {
    pub(crate) fn new(chain: &Chain, kind: Kind, task: Task<'t>, quotient: Quotient) -> Self {
        let needs_all = task.settings.wants_policy || task.settings.options.fair == Some(true);
        let is_wanted = is_on(task.settings, "parts") && !(needs_all && kind.has_choices());
        Self {
            task,
            exploration: is_wanted.then(|| Exploration::of(chain, kind, &task.check.property, quotient)).flatten(),
            work: 0,
        }
    }

    /// Begins again, on other representatives.
    pub(crate) fn restart(&mut self, chain: &Chain, space: &Space) {
        *self = Self::new(chain, space.kind, self.task, space.needs.quotient.clone());
    }

    pub(crate) fn bytes(&self) -> usize {
        self.exploration.as_ref().map_or(0, Exploration::bytes)
    }

    /// Call it each time that the unfinished `space` has doubled.
    pub(crate) fn take_turn(&mut self, chain: &Chain, space: &Space, memory: MemoryLimit) -> Result<Option<Answer>> {
        let Some(exploration) = self.exploration.as_mut().filter(|_| space.len() >= FIRST_TURNS[0]) else {
            return Ok(None);
        };
        let built = space.rows.matrix.targets.len() as u64 / ENTRIES_PER_UNIT;
        self.work = match (space.has_runaway_counter(chain), exploration.span) {
            (true, Span::Time(_)) => 256 * built,
            (true, Span::Steps(_) | Span::Unbounded) => 2 * built,
            (false, _) if space.len() >= FIRST_TURNS[1] => built / 64,
            (false, _) => 0,
        };
        let bytes = memory.bytes.saturating_sub(space.bytes()).min(memory.bytes / 4);
        exploration.go_on(chain, self.task, self.work, bytes)
    }

    /// Frees the memory, and keeps the bounds.
    pub(crate) fn end(&mut self) {
        self.exploration.iter_mut().for_each(Exploration::end);
    }

    /// Gives the bounds of the part to an answer that a stop has left with none as close.
    pub(crate) fn improve(&mut self, answer: Answer, space: &Space) -> Answer {
        let Finding::Unknown(Refusal { cause: Cause::Stopped(stop), .. }) = answer.finding else { return answer };
        let best = self.exploration.as_mut().and_then(|exploration| exploration.best.take());
        best.filter(|best| width(best) < width(&answer)).map_or(answer, |best| stopped(best, stop, space))
    }

    /// Gives the part a last turn, in half the memory: not all that the whole build has freed goes back to the system.
    pub(crate) fn in_place_of_all(
        self,
        chain: &Chain,
        too_large: TooLarge,
        memory: MemoryLimit,
    ) -> Result<Answer, TooLarge> {
        let Self { task, exploration: Some(mut exploration), work } = self else { return Err(too_large) };
        let work = match (too_large.has_runaway_counter, exploration.span) {
            (true, Span::Time(_)) if !task.has_fallback => u64::MAX,
            (runs_away, _) => 2 * work + LAST_TURNS[usize::from(!runs_away)],
        };
        let stop = match task.budget.run(|| exploration.go_on(chain, task, work, memory.bytes / 2)) {
            Ok(Ok(Some(answer))) => return Ok(answer),
            Ok(_) => Stop::Memory,
            Err(stop) => stop,
        };
        match exploration.best {
            Some(mut best) if has_good_digits(&best) => {
                best.caveats.push(format!("stopped early: {stop}"));
                Ok(best)
            }
            best => Err(TooLarge { bounds: best.and_then(|best| best.estimate).map(Box::new), ..too_large }),
        }
    }
}
