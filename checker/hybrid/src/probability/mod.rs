//! The least and the greatest probability and expected reward of a hybrid model, between bounds that hold the true value.
//!
//! The forward zone graph, read as a Markov decision process, bounds a greatest probability from above (Kwiatkowska,
//! Norman, Segala and Sproston, "Automatic Verification of Real-Time Systems with Discrete Probability Distributions").
//! `cells` refines it until the moves of the best scheduler can really be made, which bounds the probability from below.
//! `havens` turns a least probability into a greatest one. The zones are difference-bound matrices if the model is
//! `timed`, and polyhedra if it is only `linear`. `expected` has the methods for rewards.

mod bounds;
mod cells;
mod domain;
mod estimation;
mod expected;
mod explore;
mod havens;
mod linear;
mod loops;
mod process;
mod query;
mod stuck;
mod timed;
mod zones;

use surely_budget::meter;
use surely_engine::{Answer, Refusal};
use surely_model::{Expr, Strictness};

use self::bounds::{Bounds, End};
use self::estimation::Estimation;
use self::linear::Hybrid;
use self::query::{Quantity, Query};
use self::timed::Timed;
use crate::job::Job;
use crate::polyhedral::{States, System, with_clock};
use crate::technique::Techniques;
use crate::timelock::{Ends, Fate, fate};

/// The work that first goes into listing the locations of a timed automaton.
const FIRST_LISTING: u64 = 1_000_000;
/// That for a proof that time can always go on, which spares a search for traps that may not end.
const DIVERGENCE_WORK: u64 = 300_000;

impl Job<'_> {
    pub(crate) fn probability(&self, query: &Expr) -> Answer {
        let query = match Query::of(query) {
            Ok(query) => query,
            Err(refusal) => return Answer::unknown(refusal),
        };
        if let Some(error) = self.bad_start() {
            return error;
        }
        let (network, techniques) =
            (with_clock(self.system.network(), query.goal.span), Techniques::new(self.settings));
        let system = System::new(&network, self.system.is_affine, techniques.factoring);
        let model = Hybrid::new(&system, &query, techniques.dead_variables);
        let counts_misses = query.evades() || matches!(query.quantity, Quantity::Expected(_));
        if counts_misses && model.ends.has_strict_horizon() {
            return Answer::unknown(Refusal::unsupported(
                "no run gets to a strict horizon, so none would count; write the bound on time with `<=`",
            ));
        }
        let bounds = Bounds::new(*self, &query);
        let mut estimation = Estimation { job: *self, query: &query, model: &model, bounds, has_no_error: false };
        let end = self.budget.run(|| estimation.run(techniques).err().unwrap_or(End::Bounded));
        estimation.bounds.into_answer(end)
    }
}

impl Estimation<'_> {
    /// The clocks may keep runs from most of the locations that edges lead to. So listing those takes turns with
    /// polyhedra, which need only the ones that are reached.
    fn run(&mut self, techniques: Techniques) -> Result<(), End> {
        let efforts = std::iter::successors(Some(FIRST_LISTING), |effort| effort.checked_mul(4));
        for effort in efforts.take_while(|_| techniques.clocks) {
            match (meter::limited(effort, || Timed::of(self.model)), self.query.quantity) {
                (Some(Some(timed)), Quantity::Expected(source)) => return self.expected_by_corners(&timed, source),
                (Some(Some(timed)), _) => return self.probability(&timed, true),
                (Some(None), _) => break,
                // Polyhedra may end with bounds that corner points would improve.
                (None, _) => match meter::limited(effort / 4, || self.by_polyhedra()) {
                    None | Some(Err(End::Refused(_))) => {}
                    Some(end) => return end,
                },
            }
        }
        self.by_polyhedra()
    }

    /// Whether it is shown, with this much work, that the scheduler of an expected reward misses the goal now and then.
    fn may_miss_the_goal(&self, work: u64) -> Result<bool, End> {
        let query = self.query.missing();
        let model = Hybrid::new(self.model.system, &query, true);
        let quiet = Job { budget: &self.job.budget.for_part("the chance of the goal".into(), None), ..self.job };
        let mut inner =
            Estimation { job: quiet, query: &query, model: &model, bounds: Bounds::new(quiet, &query), ..*self };
        match meter::limited(work, || inner.by_polyhedra()) {
            Some(Err(failure @ End::Failed(_))) => Err(failure),
            _ => Ok(inner.bounds.comparison() == Some(true)),
        }
    }

    fn by_polyhedra(&mut self) -> Result<(), End> {
        if let Quantity::Expected(source) = self.query.quantity {
            return self.expected_by_durations(source);
        }
        let Job { system, budget, .. } = self.job;
        let diverges = || {
            let ends = Ends::of(system);
            // That proof stops at a horizon, where a run may yet be forced into a trap.
            !ends.has_horizon()
                && matches!(fate(system, States::Initial, &ends, DIVERGENCE_WORK, budget), Fate::Diverges)
        };
        let is_strict = matches!(system.network().strictness, Strictness::Strict { .. });
        self.probability(self.model, !(self.query.evades() && is_strict && diverges()))
    }
}
