//! One method for each form of question.

mod cycles;
mod endless;
mod extremes;
mod reach;
mod timelock;

use surely_engine::{Answer, Finding, Task, Trace};
use surely_model::Network;
use surely_system::Composition;

use crate::automata::Timed;
use crate::run::{Path, lasso};
use crate::search::inquiry::{Inquiry, Tally};
use crate::search::lookout::{Hit, Sight};
use crate::semantics::survey::Rules;
use crate::unfit::{Fit, Unfit};

/// One check, with all that is needed to answer it.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub network: &'a Network,
    pub composition: &'a Composition<'a>,
    pub task: Task<'a>,
}

/// A run that settles a question.
pub(crate) enum Witness {
    Run(Trace),
    /// The answer for a run into an error.
    Fault(Box<Answer>),
}

impl Witness {
    fn answer(self, finding: Finding) -> Answer {
        match self {
            Self::Run(trace) => Answer { trace: Some(trace), ..Answer::new(finding) },
            Self::Fault(answer) => *answer,
        }
    }
}

impl<'a> Job<'a> {
    /// It knows the timelocks, if the question mentions them.
    fn inquiry<'t>(&self, timed: &'t Timed<'t>, tally: &mut Tally) -> Fit<Result<Inquiry<'t>, Witness>>
    where
        'a: 't,
    {
        let mut inquiry = Inquiry::new(timed, self.task, self.composition);
        if timed.observer.asks_timelock() {
            match self.timelocks(timed.scale, tally)? {
                Ok(timelocks) => inquiry.timelocks = timelocks,
                Err(fault) => return Ok(Err(fault)),
            }
        }
        Ok(Ok(inquiry))
    }

    fn witness(&self, rules: &Rules, hit: &Hit) -> Fit<Witness> {
        let (timed, path) = (rules.timed, Path::along(rules, &hit.vias, &hit.piece)?);
        match hit.sight {
            Sight::Goal => path.trace(timed, None).map(Witness::Run),
            Sight::End => path.up_to_the_wall().trace(timed, None).map(Witness::Run),
            Sight::Idle => lasso::idling(timed, &path).map(Witness::Run),
            Sight::Failure => self.fault(path.trace(timed, None)?),
        }
    }

    /// The composed system has the words for what goes wrong in the last state.
    fn fault(&self, trace: Trace) -> Fit<Witness> {
        let (location, point) = self.composition.position(trace.last_state());
        let offers = self.composition.offers(location);
        let plain = offers.faults.iter().map(|fault| (&fault.region, Some(&fault.diagnostic)));
        let ranked = offers.failures.iter().map(|failure| (&failure.jump.guard, failure.jump.failure.as_ref()));
        let error = plain.chain(ranked).find(|(region, _)| region.iter().all(|side| side.holds_at(&point)));
        let error =
            error.and_then(|(_, error)| error).ok_or(Unfit("something cannot be evaluated in their numbers"))?;
        Ok(Witness::Fault(Box::new(Answer::fault(error.as_ref().clone(), Some(trace)))))
    }
}
