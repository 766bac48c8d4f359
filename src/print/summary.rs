//! The count at the end of a run.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use surely_checker::Verdict;
use surely_model::Diagnostic;

use super::{printable, title};
use crate::check::Event;

#[derive(Default)]
pub(super) struct Summary {
    /// By the title of each group of files.
    groups: BTreeMap<String, Part>,
    models: BTreeSet<String>,
    problems: BTreeSet<String>,
}

#[derive(Default)]
struct Part {
    verdicts: Vec<Verdict>,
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
                self.groups.entry(title(input)).or_default().verdicts.push(outcome.verdict());
            }
            Event::Printed(_) | Event::Sampled(..) => {}
        }
    }

    pub(super) fn checks(&self) -> usize {
        self.groups.values().map(|part| part.verdicts.len()).sum()
    }

    /// As in `3 checks: 2 hold, 1 violated`.
    pub(super) fn of_checks(&self) -> String {
        let all: Vec<Verdict> = self.groups.values().flat_map(|part| part.verdicts.iter().copied()).collect();
        format!("{}{}{}", counted(all.len(), "check"), if all.is_empty() { "" } else { ": " }, tally(&all))
    }

    /// Names what needs a look, since the results above may be many.
    pub(super) fn write_for_folders(&self, out: &mut impl Write) -> io::Result<()> {
        if self.models.is_empty() {
            return Ok(());
        }
        writeln!(out)?;
        for (title, Part { verdicts, is_unread, asks_nothing }) in &self.groups {
            let mut bad = verdicts.clone();
            bad.retain(|verdict| !matches!(verdict, Verdict::Holds | Verdict::Value));
            if *is_unread {
                writeln!(out, "{}: not checked, because of errors", printable(title))?;
            } else if *asks_nothing {
                writeln!(out, "{}: no checks", printable(title))?;
            }
            if !bad.is_empty() {
                writeln!(out, "{}: {}", printable(title), tally(&bad))?;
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

fn tally(verdicts: &[Verdict]) -> String {
    let words = [
        (Verdict::Holds, "holds", "hold"),
        (Verdict::Value, "value", "values"),
        (Verdict::Violated, "violated", "violated"),
        (Verdict::Unknown, "unknown", "unknown"),
        (Verdict::Error, "error", "errors"),
    ];
    let counts = words.iter().filter_map(|(verdict, one, many)| {
        let count = verdicts.iter().filter(|it| *it == verdict).count();
        (count > 0).then(|| format!("{count} {}", if count == 1 { one } else { many }))
    });
    counts.collect::<Vec<_>>().join(", ")
}
