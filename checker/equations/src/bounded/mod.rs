//! Paths with a bound in steps or in time.

mod backwards;
mod chebyshev;
mod decay;
mod forwards;
mod growth;
mod many_steps;
mod poisson;
mod scheduled;
mod sliced;
mod spending;
mod squaring;
mod steps;
mod transient;
mod uniformisation;

pub use sliced::Sliced;
pub use spending::spending;
pub(crate) use steps::steps_by;
pub use steps::{step, steps};
pub use transient::transient;
