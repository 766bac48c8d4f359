//! Reads one group of files with one setting of the constants, and answers its checks.

use std::sync::Arc;

use surely_checker::{Limits, Outcome};
use surely_engine::Settings;
use surely_lang::{Reading, Request};
use surely_model::{Check, Model};
use surely_project::{Group, Setting, undeclared_constant};

use super::plan::Plan;
use super::runner::Runner;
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
        let mut runner = Runner::new(input.clone(), checks.clone());
        for position in checks {
            let check = &input.model.checks[position];
            let options = plan.settings.options.or(&check.options).or(&self.group.options);
            let limits = Limits { seconds: options.timeout, megabytes: plan.arguments.memory.map(usize::from) };
            let settings = Settings { options, ..plan.settings.clone() };
            let outcome = runner.run(
                limits,
                |progress| send(Message::Progress(check.name.clone(), progress)),
                move |session, budget| session.check(position, &settings, budget),
            );
            let outcome = outcome.unwrap_or_else(Outcome::unknown);
            let diagnostics = outcome.warnings.iter().chain(&outcome.error).cloned().collect();
            send(Message::Event(Event::Diagnostics(input.clone(), diagnostics)));
            send(Message::Event(Event::Answered(input.clone(), position, Box::new(outcome))));
        }
    }
}

/// The positions of the wanted checks, in source order. A name comes before an index.
fn select(checks: &[Check], wanted: &[String]) -> Result<Vec<usize>, String> {
    let mut is_selected = vec![wanted.is_empty(); checks.len()];
    for wish in wanted {
        let mut positions: Vec<usize> = (0..checks.len()).filter(|position| checks[*position].name == *wish).collect();
        if positions.is_empty() {
            positions.extend(
                wish.parse::<usize>().ok().filter(|index| (1..=checks.len()).contains(index)).map(|index| index - 1),
            );
        }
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
