//! The contract between the checker and its engines: what one can answer, what it is given, and what it gives back.

mod all_runs;
mod answer;
pub mod arithmetic;
mod contract;
mod estimate;
mod extremum;
mod features;
mod horizons;
mod margin;
mod policy;
mod premise;
mod progress;
mod range;
mod refusal;
mod region;
mod settings;
mod survey;
mod trace;

pub use all_runs::*;
pub use answer::*;
pub use contract::*;
pub use estimate::*;
pub use features::*;
pub use horizons::Horizons;
pub use margin::*;
pub use policy::*;
pub use premise::*;
pub use progress::{mentions_stops, observes_progress, response_of};
pub use range::*;
pub use refusal::*;
pub use region::*;
pub use settings::*;
pub use surely_budget::{Budget, Progress, Stop, float, lock, meter, portfolio};
pub use survey::*;
pub use trace::*;
