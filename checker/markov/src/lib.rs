//! The compiled next-state function and path monitors of a Markov model.
//!
//! From the bottom up: `interpret` says what a model means, and `compile` makes machine code that agrees with it.
//! `plan` and `conditions` hold the edges and their guards in tables, which a `Chain` owns. `moves` finds what a state
//! can do. On that, `expand` lists all successors, and `walk` follows one random path with a `monitor`.

mod analysis;
mod ceilings;
mod chain;
mod choices;
mod compile;
mod conditions;
mod earnings;
mod enclose;
mod expand;
mod fault;
mod formula;
mod initial;
mod interpret;
mod layout;
mod liveness;
mod memo;
mod monitor;
mod moves;
mod plan;
mod running_error;
mod scalar;
#[cfg(test)]
mod tests;
mod update;
mod walk;

pub use chain::Chain;
pub use expand::{Choice, Expander, IntervalLister, Successors, UncertainChoice};
pub use fault::{Fault, TOTAL_RATES, past_total_rates};
pub use formula::{Formula, Rewards, raised};
pub use interpret::{Ends, Operators, Outcome, Transition};
pub use layout::Layout;
pub use liveness::DeadVariables;
pub use monitor::{Acceptance, Automaton, Fragment, Marks, Monitor, MonitorState, Unsupported};
pub use running_error::IRRATIONAL_ERROR;
pub use scalar::Scalar;
pub use walk::{Experiment, Halt, PathId, Verdict, Walk, Walker};
