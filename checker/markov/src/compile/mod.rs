//! The parts of a model as machine code.
//!
//! Compiled code never explains a fault and never rounds what the interpreter keeps exact. It bails out instead, and
//! the caller asks the interpreter, so the two give the same bits and the moment of compiling changes no result.

mod builder;
mod cancellation;
mod conditions;
mod irrational;
mod kernel;
mod lower;
mod numbers;
mod parts;

pub(crate) use conditions::conditions;
pub(crate) use kernel::Kernel;
pub(crate) use parts::{assignments, formula, reward, weights, write};
