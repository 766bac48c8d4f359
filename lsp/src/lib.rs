//! The language server, and the worker process in which it runs checks.

mod actions;
mod cache;
mod catalogue;
mod commands;
mod configuration;
mod conversion;
mod extensions;
mod features;
mod handlers;
mod machine;
mod paths;
mod runs;
mod screen;
mod search;
mod server;
mod settings;
mod snapshot;
mod task;
mod verdicts;
mod views;
mod worker;
mod workspace;

pub use extensions::serve;
pub use worker::work;
