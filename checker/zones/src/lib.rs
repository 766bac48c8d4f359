//! The engine that answers checks of timed automata with zones.
//!
//! From the bottom up:
//! - `automata` sees whether a network has only clocks, and compiles it with the question.
//! - `semantics` takes a zone along a transition, and `search` finds all that is reachable, or one deep state.
//! - `run` turns a way through zones into a run with exact delays.
//! - `questions` has a method for each form of property, and `engine` picks among them.
//!
//! Whatever it cannot do exactly is `Unfit`, and goes to the next engine.

mod automata;
mod engine;
mod questions;
mod run;
mod search;
mod semantics;
mod technique;
mod unfit;

pub use engine::PROFILE;
