//! Finds, decodes and configures the files that make up one check.

mod config;
mod discovery;
mod files;
mod finder;
mod group;
mod guard;
mod importers;
mod neighbours;
mod pairing;
mod sweep;
mod text;

pub use config::{CONFIG_NAME, CONFIG_SCHEMA, Mistake, config_above, constants_of_entry, inspect, store};
pub use discovery::{Discovery, walk};
pub use files::{extensions, language, language_on_disk, role};
pub use finder::{Finder, fits_several};
pub use group::{Group, settable_names, table_name, undeclared_constant};
pub use guard::{Destination, Guard, Product, refuse_model_name};
pub use importers::{Importers, importable, is_part};
pub use neighbours::Neighbours;
pub use sweep::{Setting, Sweep};
pub use text::{load, rewrite};
