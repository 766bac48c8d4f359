//! The compiled next-state function and path monitors of a Markov model.

mod analysis;
mod cancellation;
mod compile;
mod conditions;
mod enclose;
mod evaluate;
mod expand;
mod fault;
mod formula;
mod initial;
mod layout;
mod monitor;
mod moves;
mod plan;
mod reference;
mod scalar;
#[cfg(test)]
mod tests;
mod walk;

use std::sync::OnceLock;

use surely_engine::State;
use surely_model::{Expr, Network};

use conditions::Conditions;
use plan::Plan;

pub use evaluate::Operators;
pub use expand::{Choice, Expander, Successors};
pub use fault::{Fault, TOTAL_RATES, past_total_rates};
pub use formula::{Formula, Rewards};
pub use initial::NoStart;
pub use layout::Layout;
pub use monitor::{Fragment, Monitor, MonitorState, Unsupported};
pub use reference::{Outcome, Transition};
pub use scalar::Scalar;
pub use walk::{Experiment, Halt, PathId, Walk, Walker};

/// A dtmc, ctmc or mdp, ready to run. Threads share it, and each part is compiled once it has been used often enough.
pub struct Chain<'a> {
    network: &'a Network,
    layout: Layout,
    plan: Plan<'a>,
    guards: OnceLock<Conditions>,
    initial_condition: OnceLock<Expr>,
    uses_before_compiling: u32,
}

impl<'a> Chain<'a> {
    pub fn new(network: &'a Network) -> Self {
        let mut chain = Self {
            network,
            layout: Layout::new(network),
            plan: Plan::default(),
            guards: OnceLock::new(),
            initial_condition: OnceLock::new(),
            uses_before_compiling: compile::USES_BEFORE_COMPILING,
        };
        chain.plan = Plan::new(&chain);
        chain
    }

    pub fn network(&self) -> &'a Network {
        self.network
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn unpack(&self, state: &[u64]) -> State {
        self.layout.unpack(self.network, state)
    }

    fn guards(&self) -> &Conditions {
        self.guards.get_or_init(|| Conditions::new(self, &[]))
    }

    fn initial_condition(&self) -> &Expr {
        self.initial_condition.get_or_init(|| initial::initial_condition(self.network))
    }
}
