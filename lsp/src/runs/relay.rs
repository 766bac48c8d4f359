//! The task that stands between a run and its worker.

use std::sync::Arc;

use tokio::sync::{Mutex, mpsc};

use crate::server::{Server, blocking};
use crate::snapshot::Snapshot;
use crate::verdicts::Learned;
use crate::worker::{Failure, Job, Order, Report, Ticket, Worker};
use crate::workspace::Group;

pub(super) struct Relay {
    pub(super) server: Server,
    pub(super) origin: Arc<Snapshot>,
    pub(super) run: Ticket,
}

impl Relay {
    /// Ends when the run is dropped, which closes `orders`.
    pub(super) async fn run(self, job: Job, mut orders: mpsc::UnboundedReceiver<Order>, turn: Arc<Mutex<()>>) {
        let _turn = turn.lock().await;
        if orders.is_closed() {
            return;
        }
        let mut worker = match Worker::start(job) {
            Ok(worker) => worker,
            Err(failure) => return self.note(|group| group.note_failure(&self.server, &failure)),
        };
        loop {
            tokio::select! {
                biased;
                order = orders.recv() => match order {
                    Some(order) => worker.order(&order),
                    None => break,
                },
                report = worker.next() => self.pass_on(report).await,
            }
        }
        worker.end().await;
    }

    async fn pass_on(&self, report: Report) {
        match report {
            Report::Progress { ticket, progress } => self.note(|group| group.note_progress(ticket, progress)),
            Report::Answered { ticket, outcome, ending } => {
                self.note(|group| group.note_answer(ticket, *outcome, ending));
            }
            Report::Surveyed(surveys) => {
                let origin = self.origin.clone();
                let learned = blocking(|| Arc::new(Learned::new(origin, surveys))).await.ok();
                self.note(|group| {
                    (group.record.learned, group.changed) = (learned, true);
                    group.runs.run.iter_mut().for_each(|run| run.surveying = false);
                });
            }
            Report::Ended(ended) => {
                let failure = ended.err().unwrap_or_else(|| Failure::crash("the checker ended too early"));
                self.note(|group| group.note_failure(&self.server, &failure));
            }
            Report::Alive | Report::Item(_) => {}
        }
    }

    /// Changes the group, unless another run has taken this one's place.
    fn note(&self, change: impl FnOnce(&mut Group)) {
        self.server.update(|workspace| {
            let is_ours = |group: &&mut Group| group.runs.run.as_ref().is_some_and(|run| run.id == self.run);
            if let Some(group) = workspace.groups.get_mut(&self.origin.group).filter(is_ours) {
                change(group);
                group.end_run_if_done();
            }
        });
    }
}
