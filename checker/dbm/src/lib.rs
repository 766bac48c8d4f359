//! Zones: sets of clock values that are bounded by constraints `x - y < c` and `x - y <= c`.
//!
//! A zone is a matrix with the tightest bound on each difference (Dill, "Timing Assumptions and Verification of
//! Finite-State Concurrent Systems"). Clock 0 is always 0, and no clock is negative. It knows no automata.
//!
//! The loops over rows are written on lanes of eight numbers, and compiled once more for AVX2, which is chosen at run time.

mod antichain;
mod bound;
mod federation;
mod footprint;
mod rows;
mod zone;

pub use antichain::Antichain;
pub use bound::{Bound, Constraint, MAX_CONSTANT};
pub use federation::Federation;
pub use footprint::{Footprint, Limits, NO_LIMIT};
pub use zone::{Ceilings, Origin, Zone};
