//! Picks an engine, keeps the budget, replays traces and returns an outcome.

mod confirm;
mod dead_modes;
mod digits;
mod lints;
mod markov;
mod narrate;
mod outcome;
mod replay;
mod session;
pub mod shard;
mod simulator;
mod watch;

pub use digits::between;
pub use lints::lints;
pub use narrate::TraceStep;
pub use outcome::{Outcome, Verdict};
pub use session::Session;
pub use simulator::Simulator;
pub use surely_hybrid::{TECHNIQUES, is_safety_check};
pub use watch::{Limits, Watch};
