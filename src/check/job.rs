//! Reads one group of files with one setting of the constants, and answers its checks.

use std::io;
use std::path::Path;
use std::sync::Arc;

use surely_checker::shard::Shard;
use surely_checker::{Limits, Outcome, Session, Verdict};
use surely_engine::{Budget, Settings};
use surely_lang::{Reading, Request};
use surely_model::{Check, Diagnostic, Model, Options};
use surely_project::{Group, Setting, undeclared_constant};

use super::certificate::Certificate;
use super::plan::Plan;
use super::runner::Runner;
use super::script::Outputs;
use super::{Event, Message};
use crate::texts::Texts;

pub(super) struct Job {
    pub group: Arc<Group>,
    pub texts: Arc<Texts>,
    pub constants: Setting,
}

/// What a job has read.
pub(crate) struct Input {
    pub texts: Arc<Texts>,
    /// It has no networks and no checks if the text has errors.
    pub model: Model,
    pub constants: Setting,
    /// The constants that a sweep varies.
    pub varied: Setting,
}

impl Job {
    pub(super) fn run(&self, plan: &Plan, send: &impl Fn(Message)) {
        let say = |event| send(Message::Event(event));
        let request = Request { sources: &self.texts.sources, constants: &self.constants, full_index: false };
        let Reading { model, mut diagnostics, index } = surely_lang::read(request);
        let must_exist = if self.group.configured { &self.constants } else { &self.named_on_command_line(plan) };
        let is_sound = model.is_some();
        diagnostics.extend(model.iter().flat_map(surely_checker::lints));
        let varied = plan.sweep.varied();
        let input = Arc::new(Input {
            texts: self.texts.clone(),
            model: model.unwrap_or_default(),
            constants: self.constants.clone(),
            varied: self.constants.iter().filter(|(name, _)| varied.contains(&name.as_str())).cloned().collect(),
        });
        let is_missing_value = diagnostics.iter().any(|diagnostic| diagnostic.message.contains("--const"));
        say(Event::Diagnostics(input.clone(), diagnostics));
        // After other errors, the declaration may be among what could not be read.
        if let Some(problem) = undeclared_constant(must_exist, &index).filter(|_| is_sound || is_missing_value) {
            return say(Event::Problem(problem));
        }
        match select(&input.model.checks, &plan.arguments.properties) {
            _ if !is_sound => {}
            Ok(checks) => self.answer(&input, checks, plan, send),
            Err(problem) => say(Event::Problem(problem)),
        }
    }

    fn named_on_command_line(&self, plan: &Plan) -> Setting {
        self.constants.iter().filter(|(name, _)| plan.sweep.names().any(|own| own == name)).cloned().collect()
    }

    fn answer(&self, input: &Arc<Input>, checks: Vec<usize>, plan: &Plan, send: &impl Fn(Message)) {
        let mut bench = Bench { input, job: self, plan, send, runner: Runner::new(input.clone(), checks.clone()) };
        if let Some(shard) = plan.arguments.shard {
            return checks.into_iter().for_each(|position| bench.sample(position, shard));
        }
        let (mut outputs, mut certificate) = (Outputs::new(input, plan), Certificate::new(plan));
        for position in checks {
            let check = &input.model.checks[position];
            let outcome = bench.run(&check.name, &check.options, move |session, settings, budget| {
                session.check(position, settings, budget)
            });
            let outcome = outcome.unwrap_or_else(Outcome::unknown);
            // After the query, so that a set that it has decided is printed at no cost.
            outputs.deliver(&mut bench, Some(check.span));
            bench.report(outcome.warnings.iter().chain(&outcome.error).cloned());
            let is_proved = matches!(outcome.verdict, Verdict::Holds | Verdict::Value) && outcome.steps.is_empty();
            bench.say(Event::Answered(input.clone(), position, Box::new(outcome)));
            if let Some(certificate) = &mut certificate {
                certificate.add(&mut bench, position, is_proved);
            }
        }
        outputs.deliver(&mut bench, None);
        let dead_parts = bench.run("the modes", &Options::default(), |session, _, budget| session.dead_parts(budget));
        bench.report(dead_parts.unwrap_or_default());
        if let Some(Err(problem)) = certificate.map(|certificate| certificate.write(&bench)) {
            bench.say(Event::Problem(problem));
        }
    }
}

/// A job while its engines run.
pub(super) struct Bench<'a> {
    pub input: &'a Arc<Input>,
    job: &'a Job,
    plan: &'a Plan<'a>,
    send: &'a dyn Fn(Message),
    runner: Runner,
}

impl Bench<'_> {
    /// Does `work` within the limits that the flags, `options` and the project set. The error says why it gave nothing.
    pub(super) fn run<T: Send + 'static>(
        &mut self,
        title: &str,
        options: &Options,
        work: impl FnOnce(&mut Session, &Settings, &Budget) -> T + Send + 'static,
    ) -> Result<T, String> {
        let options = self.plan.settings.options.or(options).or(&self.job.group.options);
        let limits = Limits { seconds: options.timeout, megabytes: self.plan.arguments.memory.map(usize::from) };
        let settings = Settings { options, ..self.plan.settings.clone() };
        let report = |progress| (self.send)(Message::Progress(title.to_owned(), progress));
        self.runner.run(limits, report, move |session, budget| work(session, &settings, budget))
    }

    fn sample(&mut self, position: usize, shard: Shard) {
        let (input, check) = (self.input.clone(), &self.input.model.checks[position]);
        let sampled = self.run(&check.name, &check.options, move |_, settings, budget| {
            crate::shard::sample(&input.model, position, settings, budget, shard)
        });
        self.say(match sampled.flatten() {
            Ok(sampled) => Event::Sampled(self.input.clone(), Box::new(sampled)),
            Err(reason) => Event::Problem(format!("`{}`: {reason}", check.name)),
        });
    }

    pub(super) fn say(&self, event: Event) {
        (self.send)(Message::Event(event));
    }

    pub(super) fn report(&self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        self.say(Event::Diagnostics(self.input.clone(), diagnostics.into_iter().collect()));
    }

    /// Writes a file, unless it is one of those being checked.
    pub(super) fn write(&self, path: &Path, text: &str) -> io::Result<()> {
        let mut sources = self.job.group.files.iter().filter_map(|file| file.canonicalize().ok());
        if path.canonicalize().is_ok_and(|path| sources.any(|source| source == path)) {
            return Err(io::Error::other("it is one of the files being checked"));
        }
        surely_project::write_whole(path, text.as_bytes())
    }
}

/// The positions of the wanted checks, in source order. A name comes before an index.
fn select(checks: &[Check], wanted: &[String]) -> Result<Vec<usize>, String> {
    let mut is_selected = vec![wanted.is_empty(); checks.len()];
    for wish in wanted {
        // An index comes first, since a PRISM property with no name, such as `7`, goes by its text.
        let positions: Vec<usize> = match wish.parse::<usize>() {
            Ok(index) if (1..=checks.len()).contains(&index) => vec![index - 1],
            _ => (0..checks.len()).filter(|position| checks[*position].name == *wish).collect(),
        };
        if positions.is_empty() {
            let listed: Vec<_> =
                (1..).zip(checks).take(20).map(|(index, check)| format!("\n  {index}. {}", check.name)).collect();
            let others = if checks.is_empty() {
                "the model has none".into()
            } else {
                format!("the model has{}", listed.concat())
            };
            return Err(format!("there is no check `{wish}`; {others}"));
        }
        positions.into_iter().for_each(|position| is_selected[position] = true);
    }
    Ok((0..checks.len()).filter(|position| is_selected[*position]).collect())
}
