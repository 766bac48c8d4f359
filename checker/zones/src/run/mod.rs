//! Turns a way through zones into a run with exact delays.
//!
//! `path` lists the constraints on the way, and `names` undoes the renamings of a symmetry. `schedule` solves them for
//! steady clocks and `program` for the others. `trace` writes the run down, and `lasso` closes one that goes on for ever.

pub(crate) mod lasso;
mod names;
mod path;
mod program;
mod schedule;
mod trace;

pub(crate) use path::Path;
pub(crate) use schedule::Nearness;
