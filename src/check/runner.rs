//! Runs the engines on a thread of their own, so that one that crashes or ignores its limits costs one check.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use surely_checker::{Limits, Session, Watch};
use surely_engine::{Budget, Progress, Stop};
use surely_model::STACK_BYTES;

use super::{INTERRUPTED, Input};

/// Quicker work shows no progress.
const PATIENCE: Duration = Duration::from_millis(400);
pub(super) const MEMORY_FLAG: &str = "`--memory MB`";

type Work = Box<dyn FnOnce(&mut Session) + Send>;

pub(crate) struct Runner {
    input: Arc<Input>,
    checks: Vec<usize>,
    /// Without it, the next work gets a new thread and a new session.
    thread: Option<(Sender<Work>, JoinHandle<()>)>,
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
        let (works, thread) = self.thread.take().map_or_else(|| self.start(), Ok)?;
        let mut watch = Watch::new(limits);
        let (budget, (sender, result)) = (watch.budget.clone(), mpsc::channel());
        let _ = works.send(Box::new(move |session| drop(sender.send(work(session, &budget)))));
        loop {
            match result.recv_timeout(Watch::TICK) {
                Ok(product) => {
                    if watch.budget.stopped() == Some(Stop::Memory) {
                        // The next check must not be stopped for the memory of this one's session.
                        drop(works);
                        let _ = thread.join();
                    } else {
                        self.thread = Some((works, thread));
                    }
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
                let advice = if cause == Stop::Memory { limits.advice(MEMORY_FLAG) } else { String::new() };
                return Err(format!("{cause}, and the engine was in the middle of a long step{advice}"));
            }
            if watch.started.elapsed() >= PATIENCE {
                report(watch.budget.progress().unwrap_or_default());
            }
        }
    }

    fn start(&self) -> Result<(Sender<Work>, JoinHandle<()>), String> {
        let (input, checks) = (self.input.clone(), self.checks.clone());
        let (sender, works) = mpsc::channel::<Work>();
        let serve = move || {
            let mut session = Session::for_checks(&input.model, checks)
                .rereading(&input.constants, |constants| input.texts.reread(constants));
            works.into_iter().for_each(|work| work(&mut session));
        };
        let started = thread::Builder::new().stack_size(STACK_BYTES).spawn(serve);
        started.map(|thread| (sender, thread)).map_err(|error| format!("cannot start a thread: {error}"))
    }
}
