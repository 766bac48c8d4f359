//! What the checker has said about a model, each thing tied to the text that it was said of.

mod expect;
mod learned;
mod meaning;
mod record;
mod statement;
mod status;
mod stored;
mod verdict;

pub(crate) use learned::Learned;
pub(crate) use meaning::Meaning;
pub(crate) use record::{Awaited, Entry, Record};
pub(crate) use statement::Statement;
pub(crate) use status::{State, Status, WAITING, describe_progress};
pub(crate) use stored::recall;
pub(crate) use verdict::Verdict;
