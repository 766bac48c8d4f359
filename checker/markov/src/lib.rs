//! The compiled next-state function and path monitors of a Markov model.
#![allow(dead_code)]

mod enclose;
mod evaluate;
mod expand;
mod fault;
mod initial;
mod layout;
mod monitor;
mod reference;
mod scalar;

use std::sync::OnceLock;

use surely_engine::State;
use surely_model::{Expr, Network};

pub use evaluate::Operators;
pub use expand::{Choice, Expander, Formula, Rewards, Successors};
pub use fault::Fault;
pub use initial::NoStart;
pub use layout::Layout;
pub use monitor::{Fragment, Monitor, MonitorState, Unsupported};
pub use reference::{Outcome, Transition};
pub use scalar::Scalar;

/// A dtmc, ctmc or mdp, ready to run. Threads share it, and each part is compiled once it has been used often enough.
pub struct Chain<'a> {
    network: &'a Network,
    layout: Layout,
    initial_condition: OnceLock<Expr>,
}

impl<'a> Chain<'a> {
    pub fn new(network: &'a Network) -> Self {
        Self { network, layout: Layout::new(network), initial_condition: OnceLock::new() }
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

    fn initial_condition(&self) -> &Expr {
        self.initial_condition.get_or_init(|| initial::initial_condition(self.network))
    }
}
