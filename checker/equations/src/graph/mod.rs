//! What can be told from the transitions alone, whatever their probabilities.

mod components;
mod end_components;
mod predecessors;
mod route;

pub(crate) use components::for_each_component_from_first;
pub use components::{for_each_component, try_for_each_component};
pub use end_components::{closed, end_components};
pub use predecessors::Predecessors;
pub use route::{Route, shortest_route};
