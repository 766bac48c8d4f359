//! Sound numerical solution of Markov models.
//!
//! The `solver` keeps the states, and a `pursuit` takes a check through these steps. `build` finds the states, and `plan`
//! brings each measure into one form. `solve` encloses its values and `exact` finds them in rationals, both with
//! `surely_equations`. `evaluate` does that for each operator of an expression, and `verdict` makes an answer of the results.

mod build;
mod clauses;
mod complement;
mod conditional;
mod derivative;
mod engine;
mod error;
mod evaluate;
mod exact;
mod explain;
mod filter;
mod independence;
mod kind;
mod ltl;
mod partial;
mod plan;
mod policy;
mod product;
mod pursuit;
mod quantile;
mod range;
mod reduction;
mod robust;
mod signed;
mod solve;
mod solver;
mod survey;
mod symbolic;
mod tables;
mod tradeoff;
mod verdict;
mod zeno;

pub use engine::PROFILE;
pub use error::TooLarge;
pub use solver::Solver;
