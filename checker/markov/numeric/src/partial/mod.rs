//! Answers from a part of the states, for a model with too many or with no end of them.
//!
//! The part grows in rounds. For a goal with no bound on the path, a `search` follows the scheduler that its bounds
//! prefer. Otherwise it grows where paths are most likely to leave it, which `guide` guesses. Its edge is made absorbing.
//! That changes only the paths that get there, so the value is off by at most their probability, times the most that a
//! path can be worth. `enclose` has those bounds, which do not depend on the guess.

mod best_paths;
mod enclose;
mod exploration;
mod guide;
mod relaxation;
mod search;
mod trend;

use surely_engine::{Answer, Cause, Finding, Refusal, Stop, Task};
use surely_markov::Chain;

use self::exploration::{Exploration, Share, Whole};
use self::guide::Span;
use crate::build::{MemoryLimit, STATES_TO_TELL_A_COUNTER, Space};
use crate::error::{Error, Result, TooLarge};
use crate::kind::Kind;
use crate::reduction::Quotient;
use crate::solve::{is_demanded, is_on};
use crate::verdict::{has_good_digits, stopped, width};

const PARTS: &str = "parts";
/// About so many entries of the whole build are one unit of work.
const ENTRIES_PER_UNIT: u64 = 25;
/// For each unit that the whole build is expected to take, what a part gets at least, while its gap is narrowing, and
/// while that is closing. In a chain it must hold nearly all the mass, which it seldom does. With choices it need not.
const SHARES: [[f64; 3]; 2] = [[1.0 / 96.0, 1.0 / 24.0, 1.0], [1.0 / 32.0, 1.0 / 4.0, 2.0]];
/// Less work would not repay its start.
const LEAST_TURN: u64 = 400;
/// The work that a part gets once the whole build has not fitted, if a counter runs away and if none does.
const LAST_TURNS: [u64; 2] = [10_000_000, 200_000];
/// A model with fewer states and entries is quick to build whole, which finds any error in it.
const QUICK_STATES: usize = 200_000;
const QUICK_ENTRIES: usize = 1 << 24;

/// Shares the work between the whole build and a part.
pub(crate) struct Shortcut<'t> {
    task: Task<'t>,
    exploration: Option<Exploration<'t>>,
    /// The work of the whole build so far.
    built: u64,
    work: u64,
    /// The part's answer, while the whole build may soon find an error.
    held: Option<Answer>,
}

impl<'t> Shortcut<'t> {
    pub(crate) fn new(chain: &Chain, kind: Kind, task: Task<'t>, quotient: Quotient) -> Self {
        let needs_all = task.settings.wants_policy || task.settings.options.fair == Some(true);
        let is_wanted = is_on(task.settings, PARTS) && !(needs_all && kind.has_choices());
        let exploration = is_wanted.then(|| Exploration::of(chain, kind, task, quotient)).flatten();
        Self { task, exploration, built: 0, work: 0, held: None }
    }

    /// Begins again, on other representatives.
    pub(crate) fn restart(&mut self, chain: &Chain, space: &Space) {
        *self = Self::new(chain, space.kind, self.task, space.needs.quotient.clone());
    }

    /// If the settings demand it, the part has all the work that it can use before the whole build has any.
    pub(crate) fn go_first(&mut self, chain: &Chain, memory: MemoryLimit) -> Result<Option<Answer>> {
        let Some(exploration) = self.exploration.as_mut().filter(|_| is_demanded(self.task.settings, PARTS)) else {
            return Ok(None);
        };
        let share = Share { least: u64::MAX, while_narrowing: 0, while_closing: 0, whole: Whole::MayFit };
        exploration.go_on(chain, self.task, share, memory.bytes / 2)
    }

    /// What the part holds.
    pub(crate) fn bytes(&self) -> usize {
        self.exploration.as_ref().map_or(0, Exploration::bytes)
    }

    /// Frees the memory of the part, and keeps its bounds. Gives the answer that has waited for the whole build.
    pub(crate) fn end(&mut self) -> Option<Answer> {
        self.exploration.iter_mut().for_each(Exploration::end);
        self.held.take()
    }

    /// Gives the part its share of the work that the whole build has had. It is due each time that has doubled.
    pub(crate) fn take_turn(&mut self, chain: &Chain, space: &Space, memory: MemoryLimit) -> Result<Option<Answer>> {
        let may_be_quick = space.len() <= QUICK_STATES && space.rows.matrix.targets.len() <= QUICK_ENTRIES;
        if self.held.is_some() {
            return Ok(self.held.take_if(|_| !may_be_quick));
        }
        let Some(exploration) = self.exploration.as_mut().filter(|_| space.len() >= STATES_TO_TELL_A_COUNTER) else {
            return Ok(None);
        };
        self.built = space.rows.matrix.targets.len() as u64 / ENTRIES_PER_UNIT;
        // The more of its states are still waiting, the further the whole build is from its end.
        let waiting = 1.0 - space.rows.expanded.len() as f64 / space.len() as f64;
        let expected = self.built as f64 * (1.0 + 32.0 * waiting * waiting);
        let [least, while_narrowing, while_closing] =
            SHARES[usize::from(space.kind.has_choices())].map(|share| (share * expected) as u64);
        let whole = if space.has_runaway_counter(chain) { Whole::RunsAway } else { Whole::MayFit };
        self.work = match (whole, exploration.span) {
            (Whole::RunsAway, Span::Time(_)) => 256 * self.built,
            (Whole::RunsAway, Span::Steps(_) | Span::Unbounded) => 2 * self.built,
            _ if may_be_quick => return Ok(None),
            _ if least < LEAST_TURN => 0,
            _ => least,
        };
        let share = Share { least: self.work, while_narrowing, while_closing, whole };
        let bytes = memory.bytes.saturating_sub(space.bytes()).min(memory.bytes / 4);
        self.held = exploration.go_on(chain, self.task, share, bytes)?;
        if self.held.is_some() {
            exploration.end();
        }
        // With a bound on the path, a counter that runs away is taken to have no end.
        let waits = may_be_quick && matches!(exploration.span, Span::Unbounded);
        Ok(self.held.take_if(|answer| !waits || matches!(answer.finding, Finding::Fault(_))))
    }

    /// The answer that has waited, if the whole build has failed only on a limit: its own, or the far end of a counter.
    pub(crate) fn despite(&mut self, error: Error, chain: &Chain, space: &Space) -> Result<Answer> {
        let is_limit = match &error {
            Error::Fault(fault, Some(state)) => fault.code == "out-of-range" && space.has_counted_far(chain, *state),
            error => matches!(error, Error::Refused(_)),
        };
        self.held.take_if(|_| is_limit).ok_or(error)
    }

    /// Gives the bounds of the part to an answer that a stop has left with none as close.
    pub(crate) fn improve(&mut self, answer: Answer, space: &Space) -> Answer {
        let Finding::Unknown(Refusal { cause: Cause::Stopped(stop), .. }) = answer.finding else { return answer };
        if let Some(held) = self.held.take() {
            return held;
        }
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
        if let Some(held) = self.held {
            return Ok(held);
        }
        let Self { task, exploration: Some(mut exploration), built, work, .. } = self else { return Err(too_large) };
        // A build that is known not to fit is not made again.
        let built = built.max(too_large.states as u64 / ENTRIES_PER_UNIT);
        let least = match (too_large.has_runaway_counter, exploration.span) {
            (true, Span::Time(_)) if !task.has_fallback => u64::MAX,
            (false, _) if !task.has_fallback => 2 * work + built + LAST_TURNS[1],
            (runs_away, _) => 2 * work + LAST_TURNS[usize::from(!runs_away)],
        };
        let [while_narrowing, while_closing] =
            if task.has_fallback { [1, 4] } else { [4, 64] }.map(|share| share * built);
        let share = Share { least, while_narrowing, while_closing, whole: Whole::TooLarge };
        let stop = match task.budget.run(|| exploration.go_on(chain, task, share, memory.bytes / 2)) {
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
