//! `--report`: gathers what the jobs find, and writes it as one page with pictures.

use std::sync::Arc;

use surely_checker::{Limits, Outcome};
use surely_views::{Checked, Experiment, Form, Report, Row, Stage, Subject};

use crate::arguments::CheckArguments;
use crate::check::{Event, Input, Runner};

/// For each picture that needs a search of its own.
const PICTURE_SECONDS: f64 = 10.0;

#[derive(Default)]
pub(crate) struct Findings {
    jobs: Vec<Job>,
    problems: Vec<String>,
}

/// One group of files with one setting of the constants.
struct Job {
    input: Arc<Input>,
    errors: Vec<String>,
    outcomes: Vec<Option<Outcome>>,
}

impl Findings {
    pub(crate) fn take(&mut self, event: &Event) {
        match event {
            Event::Problem(problem) if !self.problems.contains(problem) => self.problems.push(problem.clone()),
            Event::Diagnostics(input, diagnostics) if input.model.networks.is_empty() => {
                let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
                let placed =
                    errors.map(|error| format!("line {}: {}", input.texts.start(error.span).line, error.message));
                self.job(input).errors.extend(placed);
            }
            Event::Diagnostics(input, _) => _ = self.job(input),
            Event::Answered(input, check, outcome) => {
                let mut outcome = Outcome { steps: Vec::new(), ..Outcome::clone(outcome) };
                // A sweep shows no traces.
                outcome.trace.take_if(|_| !input.varied.is_empty());
                self.job(input).outcomes[*check] = Some(outcome);
            }
            Event::Problem(_) | Event::Printed(_) | Event::Sampled(..) => {}
        }
    }

    /// Events come job by job.
    fn job(&mut self, input: &Arc<Input>) -> &mut Job {
        if !self.jobs.last().is_some_and(|job| Arc::ptr_eq(&job.input, input)) {
            self.jobs.push(Job {
                input: input.clone(),
                errors: Vec::new(),
                outcomes: vec![None; input.model.checks.len()],
            });
        }
        let last = self.jobs.len() - 1;
        &mut self.jobs[last]
    }

    /// With no file read, there is nothing to show.
    pub(crate) fn page(&self, arguments: &CheckArguments) -> Option<String> {
        let seconds = arguments.options().timeout.unwrap_or(PICTURE_SECONDS).min(PICTURE_SECONDS);
        let limits = Limits { seconds: Some(seconds), megabytes: arguments.memory.map(usize::from) };
        let mut report = Report::default();
        for group in self.jobs.chunk_by(|a, b| Arc::ptr_eq(&a.input.texts, &b.input.texts)) {
            self.add(group, limits, &mut report);
        }
        (!self.jobs.is_empty()).then(|| report.page())
    }

    fn add(&self, group: &[Job], limits: Limits, report: &mut Report) {
        let Job { input, errors, outcomes } = group.iter().find(|job| job.errors.is_empty()).unwrap_or(&group[0]);
        let is_sweep = !input.varied.is_empty();
        let checks = input.model.checks.iter().zip(outcomes).filter(|_| !is_sweep);
        let checks = checks.map(|(check, outcome)| Checked {
            id: &check.name,
            check,
            outcome: outcome.as_ref(),
            running: false,
            waiting: false,
        });
        let subject = Subject {
            sources: &input.texts.sources,
            model: &input.model,
            checks: checks.collect(),
            surveys: Vec::new(),
        };

        // What one setting reaches says nothing of the others.
        let mut runner = Runner::new(input.clone(), Vec::new());
        let network = subject.network(&Form::default()).filter(|_| !is_sweep).map(|(id, _)| id);
        let survey =
            network.and_then(|id| runner.run(limits, drop, move |session, budget| session.survey(id, budget)).ok()?);
        let question = subject.reach_question(&Form::default()).filter(|_| !is_sweep);
        let projection = question.clone().and_then(|question| {
            let input = input.clone();
            runner.run(limits, drop, move |_, budget| question.answer(&input.model, budget)).ok()?.ok()
        });

        let fixed: Vec<_> =
            input.constants.iter().filter(|constant| !input.varied.contains(constant)).cloned().collect();
        let asked = (0..outcomes.len()).filter(|check| is_sweep && outcomes[*check].is_some());
        let experiments: Vec<_> = asked.map(|check| experiment(group, input, check)).collect();
        report.add(&surely_views::Chapter {
            subject: Subject { surveys: network.zip(survey.as_ref()).into_iter().collect(), ..subject },
            constants: &fixed,
            problems: &[&self.problems[..], errors].concat(),
            reach: question.as_ref().zip(projection.as_ref()),
            experiments: &experiments,
        });
    }
}

fn experiment(group: &[Job], input: &Input, check: usize) -> Experiment {
    let row = |job: &Job| Row {
        values: job.input.varied.iter().map(|(_, value)| value.clone()).collect(),
        outcome: job.errors.first().cloned().map(Err).or_else(|| job.outcomes.get(check)?.clone().map(Ok)),
    };
    Experiment {
        check: input.model.checks[check].name.clone(),
        constants: input.varied.iter().map(|(name, _)| name.clone()).collect(),
        rows: group.iter().map(row).collect(),
        stage: Stage::Ended,
    }
}
