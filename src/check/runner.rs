//! Runs the engines on a thread of their own, so that one that crashes or ignores its limits costs one check.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use surely_checker::{Limits, Session, Watch};
use surely_engine::{Budget, Progress, Stop};
use surely_model::STACK_BYTES;

use super::{INTERRUPTED, Input};

/// Quicker work shows no progress.
const PATIENCE: Duration = Duration::from_millis(400);

type Work = Box<dyn FnOnce(&mut Session) + Send>;

pub(crate) struct Runner {
    input: Arc<Input>,
    checks: Vec<usize>,
    /// Without it, the next work gets a new thread and a new session.
    thread: Option<Sender<Work>>,
}

impl Runner {
    pub(crate) fn new(input: Arc<Input>, checks: Vec<usize>) -> Self {
        Self { input, checks, thread: None }
    }

    /// The error says why the work gave nothing.
    pub(crate) fn run<T: Send + 'static>(
        &mut self,
        limits: Limits,
        report: impl Fn(Progress),
        work: impl FnOnce(&mut Session, &Budget) -> T + Send + 'static,
    ) -> Result<T, String> {
        if INTERRUPTED.load(Ordering::Relaxed) {
            return Err("cancelled before it began".into());
        }
        let thread = self.thread.take().map_or_else(|| self.start(), Ok)?;
        let mut watch = Watch::new(limits);
        let (budget, (sender, result)) = (watch.budget.clone(), mpsc::channel());
        let _ = thread.send(Box::new(move |session| drop(sender.send(work(session, &budget)))));
        loop {
            match result.recv_timeout(Watch::TICK) {
                Ok(product) => {
                    // Letting go of a session frees its memory for the next check.
                    self.thread = (watch.budget.poll() != Err(Stop::Memory)).then_some(thread);
                    return Ok(product);
                }
                Err(RecvTimeoutError::Disconnected) => {
                    return Err("the checker crashed; this is a bug in surely".into());
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
            if INTERRUPTED.load(Ordering::Relaxed) {
                watch.budget.stop(Stop::Cancelled);
            }
            if let Some(cause) = watch.overdue() {
                return Err(format!("{cause}, and the engine was in the middle of a long step"));
            }
            if watch.started.elapsed() >= PATIENCE {
                report(watch.budget.progress().unwrap_or_default());
            }
        }
    }

    fn start(&self) -> Result<Sender<Work>, String> {
        let (input, checks) = (self.input.clone(), self.checks.clone());
        let (sender, works) = mpsc::channel::<Work>();
        let serve = move || {
            let mut session = Session::for_checks(&input.model, checks);
            works.into_iter().for_each(|work| work(&mut session));
        };
        let started = thread::Builder::new().stack_size(STACK_BYTES).spawn(serve);
        started.map(|_| sender).map_err(|error| format!("cannot start a thread: {error}"))
    }
}
