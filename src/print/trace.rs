//! A trace at the terminal.

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use surely_checker::narrate::{Bystanders, Fold, folds, narrate, readable};
use surely_checker::{Outcome, TraceStep};
use surely_engine::Trace;
use surely_model::{Check, Span, Value};

use super::{FAINT, printable};
use crate::check::Input;
use crate::texts::Place;

/// Of a longer trace, the start and the end are shown.
const MOST_LINES: usize = 60;
const WIDEST_EVENT: usize = 44;
const MOST_BYSTANDERS: usize = 8;

enum Line {
    Step(usize),
    Fold(Fold),
    Cut(usize),
}

impl Line {
    fn step(&self) -> Option<usize> {
        if let Self::Step(number) = self { Some(*number) } else { None }
    }
}

pub(super) fn write_trace(out: &mut impl Write, input: &Input, check: &Check, outcome: &Outcome) -> io::Result<()> {
    let Some(trace) = &outcome.trace else { return Ok(()) };
    let network = &input.model.networks[check.network.index()];
    write_steps(out, input, trace, &outcome.steps)?;
    if let Some(wait) = &outcome.wait {
        writeln!(out, "    {}", wait.explanation())?;
    }
    if let Some(text) = surely_views::failing_text(|span| input.texts.text(span), network, check, outcome) {
        writeln!(out, "    In the last state, the check fails on `{}`.", printable(&text))?;
    }
    let idle = Bystanders::of(network, check, outcome).automata;
    let names: Vec<_> = idle.iter().take(MOST_BYSTANDERS).map(|id| network.automaton(*id).name.as_str()).collect();
    let more = if idle.len() > names.len() { format!(" and {} more", idle.len() - names.len()) } else { String::new() };
    if !names.is_empty() {
        writeln!(out, "    {}{more} had no part in this.", printable(&names.join(", ")))?;
    }
    Ok(())
}

pub(super) fn write_ends(out: &mut impl Write, input: &Input, check: &Check, outcome: &Outcome) -> io::Result<()> {
    outcome.ends.iter().try_for_each(|end| {
        writeln!(out, "    This run {}:", outcome.describe_end(end))?;
        write_steps(out, input, &end.trace, &narrate(&input.model.networks[check.network.index()], &end.trace))
    })
}

fn write_steps(out: &mut impl Write, input: &Input, trace: &Trace, steps: &[TraceStep]) -> io::Result<()> {
    let lines = lines(trace, steps.len());
    let shown = || lines.iter().filter_map(Line::step);
    let event_width =
        shown().map(|number| steps[number].event.chars().count()).filter(|width| *width <= WIDEST_EVENT).max();
    let number_width = steps.len().to_string().len().max("step".len());

    let times: Vec<_> = trace.times().collect();
    let time = |number: usize| times.get(number).map(readable).unwrap_or_default();
    let time_width = shown().map(|number| time(number).chars().count()).fold("time".len(), usize::max);
    let is_timed = times.last().is_some_and(Value::is_true);
    let margin = |number: &str, time: &str| match is_timed {
        true => format!("  {FAINT}{number:>number_width$}  {time:>time_width$}{FAINT:#}"),
        false => format!("  {FAINT}{number:>number_width$}{FAINT:#}"),
    };
    if is_timed {
        writeln!(out, "{}", margin("step", "time"))?;
    }
    for line in &lines {
        match line {
            Line::Fold(fold) => writeln!(out, "{}  {FAINT}… {fold}{FAINT:#}", margin("", ""))?,
            Line::Cut(count) => {
                writeln!(out, "{}  {FAINT}… {count} steps, which --format json lists{FAINT:#}", margin("", ""))?
            }
            Line::Step(number) => {
                let (step, width) = (&steps[*number], event_width.unwrap_or(0));
                let text = format!("{:width$}  {}", step.event, step.changes.join(", "));
                let label = if *number < times.len() { number.to_string() } else { String::new() };
                let margin = margin(&label, &time(*number));
                writeln!(out, "{margin}  {}{}", printable(text.trim_end()), place(input, &step.edges))?;
            }
        }
    }
    Ok(())
}

fn lines(trace: &Trace, total: usize) -> Vec<Line> {
    let (mut lines, mut next) = (Vec::new(), 0);
    for fold in folds(trace) {
        let Range { start, end } = fold.steps;
        lines.extend((next..start).map(Line::Step).chain([Line::Fold(fold)]));
        next = end;
    }
    lines.extend((next..total).map(Line::Step));
    if lines.len() > MOST_LINES {
        let (start, mut end) = (MOST_LINES / 3, lines.len() - MOST_LINES * 2 / 3);
        // A fold makes no sense without a step before it.
        end += usize::from(lines[end].step().is_none());
        let count = lines.drain(start..end).map(|line| if let Line::Fold(fold) = line { fold.steps.len() } else { 1 });
        let cut = Line::Cut(count.sum());
        lines.insert(start, cut);
    }
    lines
}

fn place(input: &Input, edges: &[Span]) -> String {
    let line = |edge: &Span| {
        let Place { file, line, .. } = input.texts.start(*edge);
        let name = Path::new(file).file_name().filter(|_| edge.file.0 > 0);
        name.map_or(line.to_string(), |name| format!("{}:{line}", name.display()))
    };
    let lines: Vec<_> = edges.iter().map(line).collect();
    match lines.as_slice() {
        [] => String::new(),
        [only] => format!("  {FAINT}(line {only}){FAINT:#}"),
        several => format!("  {FAINT}(lines {}){FAINT:#}", several.join(", ")),
    }
}
