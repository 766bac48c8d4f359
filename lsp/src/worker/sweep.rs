//! Answers one check for many settings of the constants, on all cores.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::thread;

use serde::{Deserialize, Serialize};
use serde_json::json;
use surely_checker::{Outcome, Watch};
use surely_engine::EndTraces;
use surely_model::{Check, STACK_BYTES};
use surely_project::Setting;

use super::runner::{caught, report, spawn};
use super::{Failure, Input, Limits, MEMORY_SETTING, Report};

/// The item that is reported for each setting.
#[derive(Serialize, Deserialize)]
pub(crate) struct Swept {
    pub(crate) setting: usize,
    /// The error is one in the text, with these values.
    pub(crate) outcome: Result<Outcome, String>,
}

/// The time limit is for each setting.
pub(super) fn sweep(
    mut input: Input,
    check: (usize, Option<&str>),
    settings: Vec<Setting>,
    limits: Limits,
) -> Result<(), Failure> {
    let threads = input.settings.thread_count();
    let lanes = threads.min(settings.len()).max(1);
    input.settings.threads = Some(threads / lanes);
    input.settings.end_traces = EndTraces::Omitted;
    let waiting = Mutex::new(settings.into_iter().enumerate());
    let next = || waiting.lock().unwrap_or_else(PoisonError::into_inner).next();
    let lane = || {
        while let Some((setting, constants)) = next() {
            let outcome = answer(Input { constants, ..input.clone() }, check, limits);
            report(&Report::Item(json!(Swept { setting, outcome })));
        }
    };
    let start = || thread::Builder::new().stack_size(STACK_BYTES);
    thread::scope(|scope| (0..lanes).try_for_each(|_| start().spawn_scoped(scope, lane).map(drop)))
        .map_err(|error| Failure::crash(format!("the checker cannot start a thread: {error}")))
}

fn answer(input: Input, (check, name): (usize, Option<&str>), limits: Limits) -> Result<Outcome, String> {
    let model = input.read()?;
    let found = name.map_or(Some(check), |name| Check::find(&model.checks, name, check));
    let check = found.ok_or("with these values there is no such check")?;
    let mut settings = input.settings.clone();
    settings.options = model.checks.get(check).ok_or("the check is gone")?.options.or(&settings.options);
    let mut watch = Limits { seconds: settings.options.timeout.unwrap_or(limits.seconds), ..limits }.watch();
    let (budget, (sender, answered)) = (watch.budget.clone(), mpsc::channel());
    spawn(move || _ = sender.send(caught(|| input.session(&model, [check]).check(check, &settings, &budget))));
    let mut outcome = loop {
        match answered.recv_timeout(Watch::TICK) {
            Ok(Ok(outcome)) => break outcome.without_traces(),
            Ok(Err(failure)) => return Err(failure.reason),
            Err(RecvTimeoutError::Disconnected) => return Err("the checker crashed".into()),
            Err(RecvTimeoutError::Timeout) => {
                if let Some(cause) = watch.overdue() {
                    break Outcome::unknown(cause.into());
                }
            }
        }
    };
    limits.of_checker().explain(&mut outcome, watch.budget.stopped(), MEMORY_SETTING);
    Ok(outcome)
}
