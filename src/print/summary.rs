//! The count at the end of a run.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use surely_checker::Tally;
use surely_model::Diagnostic;

use super::{printable, title};
use crate::check::Event;

#[derive(Default)]
pub(super) struct Summary {
    /// By the title of each group of files.
    groups: BTreeMap<String, Part>,
    all: Tally,
    models: BTreeSet<String>,
    problems: BTreeSet<String>,
}

#[derive(Default)]
struct Part {
    tally: Tally,
    is_unread: bool,
    asks_nothing: bool,
}

impl Summary {
    pub(super) fn take(&mut self, event: &Event) {
        match event {
            Event::Problem(problem) => _ = self.problems.insert(problem.clone()),
            Event::Diagnostics(input, all) => {
                self.models.insert(input.texts.sources[0].name.clone());
                if input.model.networks.is_empty() && all.iter().any(Diagnostic::is_error) {
                    self.groups.entry(title(input)).or_default().is_unread = true;
                } else if input.model.checks.is_empty() {
                    self.groups.entry(title(input)).or_default().asks_nothing = true;
                }
            }
            Event::Answered(input, _, outcome) => {
                self.groups.entry(title(input)).or_default().tally.add(outcome);
                self.all.add(outcome);
            }
            Event::Printed(_) | Event::Sampled(..) => {}
        }
    }

    pub(super) fn checks(&self) -> usize {
        self.all.total()
    }

    /// As in `3 checks: 2 hold, 1 violated`.
    pub(super) fn of_checks(&self) -> String {
        format!("{}{}{}", counted(self.checks(), "check"), if self.checks() == 0 { "" } else { ": " }, self.all)
    }

    /// Names what needs a look, since the results above may be many.
    pub(super) fn write_for_folders(&self, out: &mut impl Write) -> io::Result<()> {
        if self.models.is_empty() {
            return Ok(());
        }
        writeln!(out)?;
        for (title, Part { tally, is_unread, asks_nothing }) in &self.groups {
            let bad = tally.failures();
            if *is_unread {
                writeln!(out, "{}: not checked, because of errors", printable(title))?;
            } else if *asks_nothing {
                writeln!(out, "{}: no checks", printable(title))?;
            }
            if bad.total() > 0 {
                writeln!(out, "{}: {bad}", printable(title))?;
            }
        }
        let unread = self.groups.values().filter(|part| part.is_unread).count();
        write!(out, "{}, {}", counted(self.models.len(), "model"), self.of_checks())?;
        if unread > 0 {
            write!(out, "; {unread} not checked")?;
        }
        if !self.problems.is_empty() {
            write!(out, "; {}", counted(self.problems.len(), "other error"))?;
        }
        writeln!(out)
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
