//! `never`, `always`, `reachable`, and a response within a time.

use surely_engine::{Answer, Finding};
use surely_model::{Expr, ExprKind, Response};

use super::{Job, Witness};
use crate::automata::Timed;
use crate::automata::observer::Question;
use crate::search::inquiry::{Ending, Inquiry, Tally};
use crate::search::lookout::{FirstSight, Sight};
use crate::unfit::{Fit, require};

impl Job<'_> {
    /// Whether a state is reached in which the predicate has this truth.
    pub(crate) fn reach(
        &self,
        predicate: &Expr,
        truth: bool,
        [reached, missed]: [Finding; 2],
        tally: &mut Tally,
    ) -> Fit<Answer> {
        let timed = Timed::new(self.network, &Question::Reach(predicate, truth))?;
        let mut inquiry = match self.inquiry(&timed, tally)? {
            Ok(inquiry) => inquiry,
            Err(fault) => return Ok(fault.answer(reached)),
        };
        let asks_timelock = timed.observer.asks_timelock();
        if asks_timelock && inquiry.timelocks.is_empty() && truth && matches!(*predicate.kind, ExprKind::Timelock) {
            return Ok(Answer::new(missed));
        }
        inquiry.symmetric = (!asks_timelock).then(|| predicate.clone());
        Ok(self.first_sight(&mut inquiry, tally)?.map_or(Answer::new(missed), |witness| witness.answer(reached)))
    }

    pub(crate) fn is_in_time(&self, response: &Response, within: &Expr, tally: &mut Tally) -> Fit<Answer> {
        let timed = Timed::new(self.network, &Question::Late(response, within))?;
        let late = self.first_sight(&mut Inquiry::new(&timed, self.task, self.composition), tally)?;
        Ok(late.map_or(Answer::new(Finding::Holds), |witness| witness.answer(Finding::Violated)))
    }

    /// Whether a run gets to the predicate, with no trace. None if an error comes first.
    pub(crate) fn meets(&self, predicate: &Expr) -> Fit<Option<bool>> {
        let timed = Timed::new(self.network, &Question::Reach(predicate, true))?;
        require(!timed.observer.asks_timelock(), "it mentions `timelock`")?;
        let mut inquiry = Inquiry::new(&timed, self.task, self.composition);
        inquiry.symmetric = Some(predicate.clone());
        inquiry.search(&FirstSight, &mut Tally::default(), |_, _, ending| match ending {
            Ending::Hit(hit) => Ok((hit.sight == Sight::Goal && timed.clocks.are_steady()).then_some(true)),
            Ending::Complete | Ending::Enough => Ok(Some(false)),
        })
    }

    pub(super) fn first_sight(&self, inquiry: &mut Inquiry, tally: &mut Tally) -> Fit<Option<Witness>> {
        inquiry.search(&FirstSight, tally, |_, rules, ending| match ending {
            Ending::Hit(hit) => self.witness(rules, &hit).map(Some),
            Ending::Complete | Ending::Enough => Ok(None),
        })
    }
}
