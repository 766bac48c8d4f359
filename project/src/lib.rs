//! Finds, decodes and configures the files that make up one check.

mod config;
mod files;
mod group;
mod guard;
mod pairing;
mod sweep;
mod text;

pub use files::{EXTENSIONS, language};
pub use group::{Finder, Group, undeclared_constant};
pub use guard::{Destination, Guard, Product, refuse_model_name};
pub use sweep::{Setting, Sweep};
pub use text::{load, rewrite};
