//! Finds, decodes and configures the files that make up one check.

mod config;
mod files;
mod group;
mod sweep;
mod text;

pub use files::{EXTENSIONS, language};
pub use group::{Group, groups, groups_named, undeclared_constant};
pub use sweep::{Setting, Sweep};
pub use text::{load, rewrite, write_whole};
