//! `surely.toml` in the editor: its own text, and the choices that the user makes elsewhere and that it stores.

mod choices;
mod completion;
mod constants;
mod document;

pub(crate) use choices::{remedies, remedy};
pub(crate) use constants::{OPEN_CONSTANT, lacks_only_values, open_constants, with_example_values};
pub(crate) use document::{CONFIGURATION, OpenConfig, is_config, marks_of_config_above};
