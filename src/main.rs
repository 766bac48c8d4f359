//! The `surely` binary: arguments and terminal output.

mod arguments;
mod check;
mod convert;
mod fmt;
mod print;
mod report;
mod shard;
mod status;
mod texts;

use std::io::{self, Write};
use std::process::ExitCode;
use std::thread;

use clap::{CommandFactory, Parser};
use surely_model::STACK_BYTES;

use crate::arguments::{Arguments, Command};
use crate::status::Status;

fn main() -> ExitCode {
    match Arguments::parse().command {
        Command::Check(arguments) => on_large_stack(move || check::run(&arguments)),
        Command::Merge(arguments) => on_large_stack(move || shard::merge(&arguments)),
        Command::Fmt(arguments) => on_large_stack(move || Ok(fmt::run(&arguments))),
        Command::Convert(arguments) => on_large_stack(move || convert::run(&arguments)),
        Command::Lsp { .. } => surely_lsp::serve(),
        Command::Worker => surely_lsp::work(),
        Command::Completions { shell } => on_large_stack(move || {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "surely", &mut script);
            io::stdout().write_all(&script).map(|()| Status::Fine)
        }),
    }
}

/// An error of `work` is one of writing to standard output.
fn on_large_stack(work: impl FnOnce() -> io::Result<Status> + Send + 'static) -> ExitCode {
    let problem = match thread::Builder::new().stack_size(STACK_BYTES).spawn(work).map(thread::JoinHandle::join) {
        Ok(Ok(Ok(status))) => return status.into(),
        Ok(Ok(Err(error))) => format!("cannot write to standard output: {error}"),
        Ok(Err(_)) => "surely crashed; this is a bug".into(),
        Err(error) => format!("cannot start a thread: {error}"),
    };
    print::complain(&problem);
    Status::Error.into()
}
