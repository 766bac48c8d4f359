//! Monte-Carlo estimates with a guaranteed error.
//!
//! `question` says what is asked, `workers` follow paths and a `tally` counts them. `estimate` turns a tally into
//! bounds, by the inequalities in `bounds`. Each `method` decides how far its `sample` grows, and `conclude` words the
//! answer.

mod bounds;
mod conclude;
mod engine;
mod estimate;
mod interruption;
mod method;
mod question;
mod sample;
mod schedule;
mod shard;
mod sum;
mod tally;
#[cfg(test)]
mod tests;
mod workers;

pub use engine::{PROFILE, check};
pub use estimate::confidence;
pub use question::{DEFAULT_DELTA, DEFAULT_EPSILON};
pub use shard::{Part, Shard, merge, run_shard};
