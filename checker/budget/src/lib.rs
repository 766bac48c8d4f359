//! Counts work, stops it, and shares the cores between strategies.
//!
//! There is one way to stop. A watcher calls [`Budget::stop`]. Work that runs under [`Budget::run`] calls
//! [`meter::spend`] now and then, and unwinds from there to its `run`. So no algorithm takes a budget or returns a
//! `Result` just to be stopped.

mod budget;
pub mod float;
pub mod meter;
pub mod portfolio;
mod signal;
mod turns;

pub use budget::{Budget, Progress};
pub use signal::Stop;
pub use turns::lock;
