//! The exit status.

use std::process::ExitCode;

use surely_checker::Verdict;

/// A later one outranks an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    Fine,
    Unknown,
    Violated,
    Error,
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Holds | Verdict::Value => Self::Fine,
            Verdict::Unknown => Self::Unknown,
            Verdict::Violated => Self::Violated,
            Verdict::Error => Self::Error,
        }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(match status {
            Status::Fine => 0,
            Status::Violated => 1,
            Status::Error => 2,
            Status::Unknown => 3,
        })
    }
}
