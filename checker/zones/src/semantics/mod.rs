//! What timed automata do to zones.
//!
//! A *location* is one value for each mode and discrete variable. `evaluate` turns conditions into constraints there,
//! `compose` finds its transitions, and `survey` its *shape*: the clocks that `needs` says are alive, how `time` passes,
//! and where the goal is. `step` takes a zone along a transition.

pub(crate) mod compose;
pub(crate) mod effects;
pub(crate) mod evaluate;
pub(crate) mod frame;
pub(crate) mod knowledge;
pub(crate) mod needs;
pub(crate) mod start;
pub(crate) mod step;
pub(crate) mod survey;
pub(crate) mod symmetry;
pub(crate) mod time;
