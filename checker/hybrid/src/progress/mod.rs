//! Questions of progress: `deadlock`, `timelock`, `leadsto`, its time limit, and `delay`.
//!
//! - A deadlock is a matter of one location, which `polyhedral::observed` knows.
//! - A time limit and a `delay` are safety and a range, in the network with a `monitor`. See `deadline`.
//! - `response` and `timelock` ask from which states a run can go on for ever. A forward search gives a `cover` of the
//!   reachable states, and `arena` its graph. `endless` finds those states in it by fixpoints, for which `forest` searches
//!   backwards. `witness` follows the forest to a run, and `closing` makes a lasso of that.

mod arena;
mod closing;
mod cover;
mod deadline;
mod endless;
mod forest;
mod monitor;
mod response;
mod timelock;
mod witness;

use surely_engine::{Answer, Refusal, mentions_stops, observes_progress};
use surely_model::Property;

use crate::job::Job;

/// What one attempt may cost. No fixpoint need be reached, so attempts grow until one settles the check.
#[derive(Clone, Copy)]
struct Allowance {
    work: u64,
    /// The most rounds of a fixpoint.
    rounds: u32,
}

impl Allowance {
    const FIRST: Self = Self { work: 100_000, rounds: 12 };

    fn next(self) -> Self {
        Self { work: self.work.saturating_mul(4), rounds: self.rounds.saturating_mul(2) }
    }
}

impl Job<'_> {
    /// Prepares what `deadlock` and `timelock` in the check need. Gives an answer if that settles it, or cannot be done.
    pub(crate) fn observe(&self) -> Option<Answer> {
        let property = &self.check.property;
        if !mentions_stops(property) {
            return None;
        }
        let refuse = |reason| Some(Answer::unknown(Refusal::unsupported(reason)));
        match property {
            Property::Range { value, .. } | Property::Extremum { value, .. } if observes_progress(value) => {
                refuse("in a range, `deadlock` and `timelock` can only stand after `when`")
            }
            Property::LeadsTo { within: Some(_), .. } | Property::SynthesizeResponse { .. } | Property::Value(_) => {
                refuse("`deadlock` and `timelock` cannot stand in a quantity, or in a `leadsto` with a time limit")
            }
            _ => self.find_timelocks(),
        }
    }
}
