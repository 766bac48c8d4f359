//! Whether a run can wait for an effect for ever.
//!
//! It does if it stops, if it idles, or if it goes round a cycle of watched zones. A cycle is sought in up to three graphs,
//! each larger than the one before. With none in the first, where a zone gives way to one that simulates it, there is no
//! such run. In the second, an endless run follows each cycle (Li, "Checking Timed Büchi Automata Emptiness Using
//! LU-Abstractions"). In the third, a jump may also note that a unit of time has passed, and time grows without bound
//! along a cycle with such a jump (Tripakis, Yovine and Bouajjani, "Checking Timed Büchi Automata Emptiness Efficiently").

use surely_engine::{Answer, Finding, meter};
use surely_model::{Expr, Response, Runs};

use super::cycles::Cycles;
use super::{Job, Witness};
use crate::automata::Timed;
use crate::automata::observer::{Ends, Question};
use crate::run::{Path, lasso};
use crate::search::exhaustive::Search;
use crate::search::inquiry::{Ending, Inquiry, Tally};
use crate::search::lookout::{Graph, Link};
use crate::semantics::effects::Kind;
use crate::semantics::needs::Need;
use crate::unfit::{Fit, NO_RUN};

/// Where a Zeno run is a violation too, one that takes time is still worth this much work, and so many times that so far.
const LEAST_WORK: u64 = 100_000;
const EFFORT: u64 = 8;

impl Job<'_> {
    pub(crate) fn is_answered(&self, response: &Response, tally: &mut Tally) -> Fit<Answer> {
        let endless = self.endless_wait(response, Ends::All, tally)?;
        Ok(endless.map_or(Answer::new(Finding::Holds), |witness| witness.answer(Finding::Violated)))
    }

    pub(super) fn endless_wait(&self, response: &Response, ends: Ends, tally: &mut Tally) -> Fit<Option<Witness>> {
        let (timed, start) = (Timed::new(self.network, &Question::Endless(response, ends))?, meter::spent());
        let mut inquiry = Inquiry::new(&timed, self.task, self.composition);
        let mut stage = |graph, needed, shows: bool| {
            inquiry.extra = ticking(&timed, needed);
            let cycles = Cycles::new(graph, needed, false);
            inquiry.search(&cycles, tally, |search, rules, ending| {
                Ok(match (ending, cycles.found()) {
                    (Ending::Hit(hit), _) => Some(Some(self.witness(rules, &hit)?)),
                    (_, Some(cycle)) if shows => Some(Some(Witness::Run(around(search, &cycle)?))),
                    (_, Some(_)) => None,
                    (_, None) => Some(None),
                })
            })
        };
        if let Some(settled) = stage(Graph::Covering, Kind::Jump, false)? {
            return Ok(settled);
        }
        match (stage(Graph::Exact, Kind::Jump, response.runs == Runs::Maximal)?, response.runs) {
            (Some(Some(Witness::Run(any))), Runs::Maximal) if any.loops_to.is_some() => {
                let work = (meter::spent() - start).saturating_mul(EFFORT) + LEAST_WORK;
                let divergent = meter::limited(work, || stage(Graph::Exact, Kind::Tick, true).ok()?.flatten());
                Ok(Some(divergent.flatten().unwrap_or(Witness::Run(any))))
            }
            (Some(settled), _) => Ok(settled),
            (None, _) => Ok(stage(Graph::Exact, Kind::Tick, true)?.flatten()),
        }
    }

    /// Whether the clock in `value` can be made as large as one likes where `when` holds.
    pub(super) fn grows(&self, value: &Expr, when: &Expr, tally: &mut Tally) -> Fit<Result<bool, Witness>> {
        let timed = Timed::new(self.network, &Question::Growth { value, when })?;
        let mut inquiry = match self.inquiry(&timed, tally)? {
            Ok(inquiry) => inquiry,
            Err(fault) => return Ok(Err(fault)),
        };
        for (graph, needed) in [(Graph::Covering, Kind::Jump), (Graph::Exact, Kind::Tick)] {
            inquiry.extra = ticking(&timed, needed);
            let found = inquiry.search(&Cycles::new(graph, needed, true), tally, |_, rules, ending| match ending {
                Ending::Hit(hit) => self.witness(rules, &hit).map(Err),
                Ending::Enough => Ok(Ok(true)),
                Ending::Complete => Ok(Ok(false)),
            })?;
            if !matches!(found, Ok(true)) {
                return Ok(found);
            }
        }
        Ok(Ok(true))
    }
}

fn ticking(timed: &Timed, needed: Kind) -> Vec<Need> {
    Vec::from_iter((needed == Kind::Tick).then(|| Need { lower: 1, ..Need::alive(timed.clocks.ticking()) }))
}

fn around(search: &Search, cycle: &[Link]) -> Fit<surely_engine::Trace> {
    let (rules, mut turn) = (search.rules, Path::default());
    for link in cycle {
        let vias = [search.vias(link.from), vec![link.via.ok_or(NO_RUN)?.0]].concat();
        turn.legs.extend(Path::along(rules, &vias, &[])?.legs.pop());
    }
    let stem = Path::along(rules, &search.vias(cycle[0].from), &[])?;
    lasso::repeating(rules.timed, &stem, &turn, 2 * rules.knowledge.greatest_constant(rules.timed))
}
