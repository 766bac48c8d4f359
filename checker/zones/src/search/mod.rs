//! The searches over zones.
//!
//! `exhaustive` finds all that is reachable, and keeps it in a `store`. Beside it, a `walk` looks for a deep state with the
//! help of a `distance`. An `inquiry` runs both, again if they learn of larger constants, and tells a `lookout` what they see.

pub(crate) mod distance;
pub(crate) mod exhaustive;
pub(crate) mod inquiry;
pub(crate) mod lookout;
pub(crate) mod store;
pub(crate) mod walk;
