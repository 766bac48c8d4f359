//! Results for a person at a terminal.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use surely_checker::{Outcome, Verdict};
use surely_model::Check;

use super::snippet::Rationed;
use super::trace::write_trace;
use super::{FAINT, Printer, Said, complain, printable, remark, setting};
use crate::check::{Event, Input};

const BOLD: Style = Style::new().bold();

#[derive(Default)]
pub(super) struct Human {
    said: Said,
    snippets: Rationed,
    verdicts: Vec<Verdict>,
    has_spoken: bool,
}

impl Printer for Human {
    fn take(&mut self, event: &Event) -> io::Result<()> {
        match event {
            Event::Problem(problem) if self.said.is_new_problem(problem) => complain(problem),
            Event::Problem(_) | Event::Sampled(..) => {}
            Event::Diagnostics(input, all) => {
                let new: Vec<_> = all.iter().filter(|it| self.said.is_new(input, it)).cloned().collect();
                if !input.varied.is_empty() && new.iter().any(|diagnostic| diagnostic.is_error()) {
                    remark(&format!("With {}:", setting(input)));
                }
                self.snippets.diagnostics(&input.texts, &new);
                self.has_spoken |= new.iter().any(|diagnostic| diagnostic.is_error());
                return Ok(());
            }
            Event::Answered(input, check, outcome) => {
                self.verdicts.push(outcome.verdict());
                let mut text = Vec::new();
                write_outcome(&mut text, input, &input.model.checks[*check], outcome)?;
                anstream::stdout().write_all(&text)?;
            }
            Event::Printed(text) => writeln!(io::stdout(), "{}", printable(text.trim_end_matches('\n')))?,
        }
        self.has_spoken = true;
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        let words = [
            (Verdict::Holds, "holds", "hold"),
            (Verdict::Value, "value", "values"),
            (Verdict::Violated, "violated", "violated"),
            (Verdict::Unknown, "unknown", "unknown"),
            (Verdict::Error, "error", "errors"),
        ];
        let tally = words.iter().filter_map(|(verdict, one, many)| {
            match self.verdicts.iter().filter(|it| *it == verdict).count() {
                0 => None,
                count => Some(format!("{count} {}", if count == 1 { one } else { many })),
            }
        });
        match self.verdicts.len() {
            0 if !self.has_spoken => writeln!(io::stdout(), "The model has no errors, and no checks."),
            0 | 1 => Ok(()),
            total => writeln!(io::stdout(), "\n{total} checks: {}", tally.collect::<Vec<_>>().join(", ")),
        }
    }
}

fn write_outcome(out: &mut impl Write, input: &Input, check: &Check, outcome: &Outcome) -> io::Result<()> {
    let (mark, color) = match outcome.verdict() {
        Verdict::Holds => ('✓', AnsiColor::Green),
        Verdict::Value => ('=', AnsiColor::Cyan),
        Verdict::Violated => ('✗', AnsiColor::Red),
        Verdict::Unknown => ('?', AnsiColor::Yellow),
        Verdict::Error => ('!', AnsiColor::Red),
    };
    let color = color.on_default();
    let is_swept = !input.varied.is_empty();
    let name = if is_swept { format!("{} [{}]", check.name, setting(input)) } else { check.name.clone() };
    let (name, summary) = (printable(&name), outcome.summary());
    let summary = printable(&summary);
    writeln!(
        out,
        "{color}{mark}{color:#} {BOLD}{name}{BOLD:#}: {color}{summary}{color:#}  {FAINT}({}){FAINT:#}",
        effort(outcome)
    )?;
    if is_swept {
        return Ok(());
    }
    for note in &outcome.notes {
        writeln!(out, "    {}", printable(note))?;
    }
    if let Some(front) = outcome.front() {
        front.points.iter().try_for_each(|point| writeln!(out, "    {}", printable(&front.show(point))))?;
    }
    write_trace(out, input, check, outcome)
}

fn effort(outcome: &Outcome) -> String {
    let size = [("samples", "path"), ("states", "state")].into_iter().find_map(|(stat, noun)| {
        let count = outcome.stats.get(stat).filter(|count| **count > 0)?;
        Some(format!("{} {noun}{}", indicatif::HumanCount(*count), if *count == 1 { "" } else { "s" }))
    });
    let parts = outcome.engine.clone().into_iter().chain(size).chain([format!("{:.2} s", outcome.seconds)]);
    parts.collect::<Vec<_>>().join(", ")
}
