//! Graph algorithms and sound solvers on any sparse matrix. It knows no model and no property.
//!
//! | Module | Gives |
//! | --- | --- |
//! | [`graph`] | Components, end components, attractors and shortest paths. |
//! | [`unbounded`] | Bounds on probabilities, expected rewards and long-run averages. |
//! | [`bounded`] | The same within a number of steps or a stretch of time. |
//! | [`policy_iteration`] | An optimal policy and its values: exact in rationals, or a guess in doubles. |
//! | [`inductive`] | Bounds that confirm such a guess. |
//! | [`weighted`] | The best weighted sum of several quantities, with a scheduler that nearly attains it. |
//! | [`robust`] | Bounds and exact values where the probabilities are known only within intervals. |
//!
//! All count their work on the meter, so a stop unwinds them. A solver that has sound bounds by then catches the stop,
//! and ends with [`Termination::Interrupted`].

pub mod bounded;
mod busiest;
mod elimination;
mod environment;
mod field;
mod folding;
pub mod graph;
pub mod inductive;
mod matrix;
mod outcome;
pub mod policy_iteration;
mod prefetch;
mod problem;
pub mod robust;
mod team;
mod twofold;
pub mod unbounded;
pub mod weighted;

pub use elimination::WorkLimit;
pub use environment::{Environment, SweepCounter};
pub use field::{Field, Scalar};
pub use folding::route_to_zeno;
pub use matrix::Matrix;
pub use outcome::{Limit, Termination, Unsolved};
pub use problem::{Objective, Optimum, Problem, truth_value};
