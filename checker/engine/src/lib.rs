//! What every engine is given and gives back: settings, a budget and an answer.

mod answer;
mod budget;
pub mod float;
mod premise;
mod settings;
mod survey;
mod trace;

pub use answer::*;
pub use budget::*;
pub use premise::*;
pub use settings::*;
pub use survey::*;
pub use trace::*;
