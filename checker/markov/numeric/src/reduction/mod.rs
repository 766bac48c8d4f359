//! Builds one state for many that a check cannot tell apart.
//!
//! A `Quotient` maps each state that the build finds to a bisimilar one: it resets the dead variables, and then picks one of
//! the states that a `symmetry` exchanges. The rows of a state are still the model's own, entry for entry, so all that reads
//! a space reads a quotient too. `choice` decides when one pays, and `lifting` turns its paths into runs of the model.

mod choice;
mod lifting;
mod observed;
mod symmetry;

use std::sync::Arc;

use surely_engine::Settings;
use surely_markov::{Chain, DeadVariables};
use surely_model::Property;

pub(crate) use self::choice::Reducer;
pub(crate) use self::observed::Observed;
use self::symmetry::Symmetry;
use crate::solve::is_on;

const DEAD_VARIABLES: &str = "dead-variables";
const SYMMETRY: &str = "symmetry";

/// By default each state stands for itself.
#[derive(Clone, Debug, Default)]
pub(crate) struct Quotient {
    dead: Option<Arc<DeadVariables>>,
    symmetry: Option<Arc<Symmetry>>,
}

/// None if the check needs the model's own states.
fn observed(chain: &Chain, property: &Property, settings: &Settings) -> Option<Observed> {
    let network = chain.network();
    let is_about_schedulers = settings.wants_policy || settings.options.fair == Some(true);
    let needs_all = network.has_intervals() || (is_about_schedulers && network.kind.has_scheduler());
    Observed::by(property).filter(|_| !needs_all)
}

impl Quotient {
    pub(crate) fn is_trivial(&self) -> bool {
        self.dead.is_none() && self.symmetry.is_none()
    }

    /// Whether a state lists its outcomes in the order of the one that stands for it.
    pub(crate) fn keeps_positions(&self) -> bool {
        self.symmetry.is_none()
    }

    /// Replaces each of the packed states by the one that stands for it.
    #[inline]
    pub(crate) fn represent(&self, states: &mut [u64]) {
        self.dead.iter().for_each(|dead| dead.reset(states));
        self.symmetry.iter().for_each(|symmetry| symmetry.represent(states));
    }

    /// Whether it gives the property the answer that the model's own states do, and the settings allow it.
    pub(crate) fn serves(&self, chain: &Chain, property: &Property, settings: &Settings) -> bool {
        let keeps = |observed: Observed| {
            let is_dead = |ours: &Arc<DeadVariables>| {
                let theirs = DeadVariables::find(chain, &observed.expressions, &observed.rewards);
                is_on(settings, DEAD_VARIABLES) && theirs.is_some_and(|theirs| ours.is_within(&theirs))
            };
            let is_symmetric = |ours: &Arc<Symmetry>| is_on(settings, SYMMETRY) && ours.keeps(chain, &observed);
            self.dead.iter().all(is_dead) && self.symmetry.iter().all(is_symmetric)
        };
        self.is_trivial() || observed(chain, property, settings).is_some_and(keeps)
    }

    /// The counters in `stats` that say what it uses.
    pub(crate) fn stats(&self) -> impl Iterator<Item = (&'static str, u64)> + use<> {
        let used = [("dead_variables", self.dead.is_some()), ("symmetry", self.symmetry.is_some())];
        used.into_iter().filter_map(|(name, is_used)| is_used.then_some((name, 1)))
    }
}
