//! The language server.

use std::process::ExitCode;

/// Speaks the Language Server Protocol on standard input and output.
pub fn serve() -> ExitCode {
    ExitCode::FAILURE
}

/// Does one job for the server that started this process.
pub fn work() -> ExitCode {
    ExitCode::FAILURE
}
