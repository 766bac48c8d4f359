//! The one budget of threads and memory for all of a server's runs. No worker starts without a lease from here.

mod queue;

use std::sync::Arc;
use std::time::Duration;

pub(crate) use queue::Purpose;
use queue::{ClaimId, Queue, Standing};
use serde::de::DeserializeOwned;
use surely_engine::Progress;
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};
use tower_lsp::lsp_types::Url;

use crate::worker::{Failure, Job, Limits, Order, Report, Worker};
use crate::workspace::{Key, Plan};

/// How long a run is tried beside the one that holds the machine.
const TRY: Duration = Duration::from_secs(2);

#[derive(Clone, Default)]
pub(crate) struct Machine(watch::Sender<Queue>);

/// A run's place in the queue, from its first wait to the end of its last worker.
pub(crate) struct Claim {
    machine: Machine,
    id: ClaimId,
}

/// A worker, for as long as the queue lets it live. Dropping it ends the worker.
pub(crate) struct Lease {
    claim: Arc<Claim>,
    /// None once it has been ended.
    worker: Option<Worker>,
    limits: Limits,
    try_ends: Option<Instant>,
    runtime: Handle,
}

impl Machine {
    /// The user has done something in this file, so its runs go before those of other files.
    pub(crate) fn touch(&self, uri: &Url) {
        self.change(|queue| queue.touch(Key::new(uri)));
    }

    /// The user is in this file, so its runs go first even if others are saved later.
    pub(crate) fn focus(&self, uri: &Url) {
        self.change(|queue| queue.focus(Key::new(uri)));
    }

    pub(crate) fn claim(&self, plan: &Plan, purpose: Purpose, limits: Limits) -> Arc<Claim> {
        let mut id = 0;
        self.change(|queue| id = queue.join(plan.files.clone(), purpose, limits.megabytes));
        Arc::new(Claim { machine: self.clone(), id })
    }

    /// Does a job that gives one item, anew if it has had to make way. `show` gets none while the job waits.
    pub(crate) async fn perform<T: DeserializeOwned>(
        &self,
        plan: &Plan,
        purpose: Purpose,
        mut job: Job,
        show: impl Fn(Option<&Progress>),
    ) -> Result<T, String> {
        let claim = self.claim(plan, purpose, job.limits);
        loop {
            let mut lease = claim.lease(&mut job).await.map_err(|failure| failure.reason)?;
            while let Some(report) = lease.next().await {
                match report {
                    Report::Progress { progress, .. } => show(Some(&progress)),
                    Report::Item(item) => return serde_json::from_value(item).map_err(|error| error.to_string()),
                    Report::Ended(ended) => return Err(ended.err().map(|failure| failure.reason).unwrap_or_default()),
                    _ => {}
                }
            }
            lease.make_way().await;
            show(None);
        }
    }

    fn change(&self, change: impl FnOnce(&mut Queue)) {
        self.0.send_if_modified(|queue| {
            change(queue);
            queue.arrange()
        });
    }
}

impl Claim {
    pub(crate) fn set_purpose(&self, purpose: Purpose) {
        self.machine.change(|queue| queue.set_purpose(self.id, purpose));
    }

    /// Waits for a place, and starts the job there. Nothing is lost if the future is dropped.
    pub(crate) async fn lease(self: &Arc<Self>, job: &mut Job) -> Result<Lease, Failure> {
        let standing = loop {
            match self.standing_when(|standing| standing != Standing::Waiting).await {
                Standing::Leaving => self.machine.change(|queue| queue.vacate(self.id)),
                standing => break standing,
            }
        };
        let all_threads = job.input.settings.threads;
        job.input.settings.threads = if standing == Standing::Trying { Some(1) } else { all_threads };
        let worker = Worker::start(job);
        job.input.settings.threads = all_threads;
        Ok(Lease {
            claim: self.clone(),
            worker: Some(worker?),
            limits: job.limits,
            try_ends: (standing != Standing::Holding).then(|| Instant::now() + TRY),
            runtime: Handle::current(),
        })
    }

    async fn standing_when(&self, wanted: impl Fn(Standing) -> bool) -> Standing {
        let mut queue = self.machine.0.subscribe();
        let found = queue.wait_for(|queue| wanted(queue.standing(self.id))).await;
        found.map_or(Standing::Leaving, |queue| queue.standing(self.id))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.machine.change(|queue| queue.quit(self.id));
    }
}

impl Lease {
    pub(crate) fn order(&mut self, order: &Order) {
        self.worker.iter_mut().for_each(|worker| worker.order(order));
    }

    /// With none, the run must make way. No report is lost if the future is dropped.
    pub(crate) async fn next(&mut self) -> Option<Report> {
        let (Claim { machine, id }, worker) = (&*self.claim, self.worker.as_mut()?);
        loop {
            tokio::select! {
                biased;
                _ = self.claim.standing_when(|standing| standing == Standing::Leaving) => return None,
                () = sleep_until(self.try_ends.unwrap_or_else(Instant::now)), if self.try_ends.is_some() => {
                    self.try_ends = None;
                    machine.change(|queue| queue.end_try(*id));
                }
                report = worker.next() => match report {
                    Report::Resident { megabytes } => machine.change(|queue| queue.note_memory(*id, megabytes)),
                    report => return Some(self.limits.explained(report)),
                },
            }
        }
    }

    /// Ends the worker, and goes back to wait.
    pub(crate) async fn make_way(self) {
        let claim = self.claim.clone();
        self.end().await;
        claim.machine.change(|queue| queue.vacate(claim.id));
    }

    /// Returns when the process is gone.
    pub(crate) async fn end(mut self) {
        if let Some(worker) = self.worker.take() {
            worker.end().await;
        }
    }
}

impl Drop for Lease {
    /// The place stays taken until the process is gone.
    fn drop(&mut self) {
        if let Some(worker) = self.worker.take() {
            let claim = self.claim.clone();
            self.runtime.spawn(async move {
                worker.end().await;
                drop(claim);
            });
        }
    }
}
