//! `--format csv`: one line for each check and setting, as an experiment exports it.

use std::collections::BTreeSet;
use std::io::{self, Write};

use surely_checker::Outcome;
use surely_model::Check;
use surely_views::Spreadsheet;

use super::Printer;
use super::complaints::Complaints;
use crate::check::{Event, Input};

#[derive(Default)]
pub(super) struct Csv {
    is_for_folders: bool,
    complaints: Complaints,
    /// The columns are known only at the end.
    lines: Vec<Line>,
}

struct Line {
    model: String,
    companions: String,
    constants: Vec<(String, String)>,
    varied: Vec<String>,
    check: String,
    has_expectation: bool,
    outcome: Result<Outcome, String>,
}

impl Csv {
    pub(super) fn new(is_for_folders: bool) -> Self {
        Self { is_for_folders, ..Self::default() }
    }

    fn add(&mut self, input: &Input, check: Option<&Check>, outcome: Result<Outcome, String>) {
        let companions: Vec<&str> = input.texts.sources[1..].iter().map(|source| source.name.as_str()).collect();
        self.lines.push(Line {
            companions: companions.join(" "),
            model: input.texts.sources[0].name.clone(),
            constants: input.constants.clone(),
            varied: input.varied.iter().map(|(name, _)| name.clone()).collect(),
            check: check.map(|check| check.name.clone()).unwrap_or_default(),
            has_expectation: check.is_some_and(|check| check.expectation.is_some()),
            outcome,
        });
    }

    /// The constants that a sweep varies, and those in which two entries of one model differ.
    fn columns(&self) -> Vec<&str> {
        let mut columns = Vec::new();
        for lines in self.lines.chunk_by(|a, b| a.model == b.model) {
            let names: BTreeSet<&String> =
                lines.iter().flat_map(|line| &line.constants).map(|(name, _)| name).collect();
            let differs = |name: &&String| lines.iter().any(|line| line.value_of(name) != lines[0].value_of(name));
            let differing: BTreeSet<&String> = names.into_iter().filter(differs).collect();
            for line in lines {
                let given = line.constants.iter().map(|(name, _)| name);
                for name in line.varied.iter().chain(given.filter(|name| differing.contains(name))) {
                    if !columns.contains(&name.as_str()) {
                        columns.push(name.as_str());
                    }
                }
            }
        }
        columns
    }
}

impl Line {
    fn value_of(&self, constant: &str) -> &str {
        self.constants.iter().find(|(name, _)| name == constant).map_or("", |(_, value)| value)
    }
}

impl Printer for Csv {
    fn take(&mut self, event: &Event) -> io::Result<()> {
        self.complaints.take(event);
        match event {
            Event::Diagnostics(input, all) if input.model.networks.is_empty() => {
                if let Some(error) = all.iter().find(|diagnostic| diagnostic.is_error()) {
                    self.add(input, None, Err(error.message.clone()));
                }
            }
            Event::Answered(input, check, outcome) => {
                self.add(input, Some(&input.model.checks[*check]), Ok(Outcome::clone(outcome).without_traces()));
            }
            Event::Problem(_) | Event::Diagnostics(..) | Event::Printed(_) | Event::Sampled(..) => {}
        }
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        let columns = self.columns();
        let has_several =
            self.lines.windows(2).any(|it| it[0].model == it[1].model && it[0].companions != it[1].companions);
        let files = self.is_for_folders.then_some("model").into_iter().chain(has_several.then_some("companion"));
        let mut sheet =
            Spreadsheet::new(files.chain(columns.clone()), self.lines.iter().any(|line| line.has_expectation))?;
        for line in &self.lines {
            let model = self.is_for_folders.then_some(line.model.as_str());
            let files = model.into_iter().chain(has_several.then_some(line.companions.as_str()));
            let values = columns.iter().map(|constant| line.value_of(constant));
            sheet.add(files.chain(values), &line.check, line.has_expectation, &line.outcome)?;
        }
        io::stdout().write_all(sheet.text()?.as_bytes())
    }
}
