//! A trace at the terminal.

use std::io::{self, Write};

use surely_checker::Outcome;
use surely_model::Span;

use super::{FAINT, printable};
use crate::check::Input;

/// Of a longer trace, the start and the end are shown.
const MOST_STEPS: usize = 60;
const WIDEST_EVENT: usize = 44;

pub(super) fn write_trace(out: &mut impl Write, input: &Input, outcome: &Outcome) -> io::Result<()> {
    let steps = &outcome.steps;
    let hidden = if steps.len() > MOST_STEPS { MOST_STEPS / 3..steps.len() - MOST_STEPS * 2 / 3 } else { 0..0 };
    let shown = || steps.iter().enumerate().filter(|(number, _)| !hidden.contains(number));
    let width =
        shown().map(|(_, step)| step.event.chars().count()).filter(|width| *width <= WIDEST_EVENT).max().unwrap_or(0);
    for (number, step) in shown() {
        if number == hidden.end && !hidden.is_empty() {
            writeln!(out, "       {FAINT}… {} steps, which --format json lists{FAINT:#}", hidden.len())?;
        }
        let line = format!("{:width$}  {}", step.event, step.changes.join(", "));
        let lines: Vec<_> = step.edges.iter().map(|edge: &Span| input.texts.start(*edge).line.to_string()).collect();
        let place = match lines.as_slice() {
            [] => String::new(),
            [only] => format!("  {FAINT}(line {only}){FAINT:#}"),
            several => format!("  {FAINT}(lines {}){FAINT:#}", several.join(", ")),
        };
        writeln!(out, "  {FAINT}{number:>4}{FAINT:#}  {}{place}", printable(line.trim_end()))?;
    }
    Ok(())
}
