//! The task that stands between a run and its worker. A run that makes way for another gets a new worker later, which
//! takes up what the last one left unanswered.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::sync::{Mutex, mpsc};

use crate::machine::{Claim, Lease, Purpose};
use crate::server::{Server, blocking};
use crate::snapshot::Snapshot;
use crate::verdicts::Learned;
use crate::worker::{Failure, Job, Order, Report, Ticket};
use crate::workspace::Group;

type Orders = mpsc::UnboundedReceiver<Order>;

pub(super) struct Relay {
    pub(super) server: Server,
    pub(super) origin: Arc<Snapshot>,
    pub(super) run: Ticket,
    /// The orders that are neither answered nor stopped.
    pub(super) owed: BTreeMap<Ticket, Order>,
}

impl Relay {
    /// Ends when the run is dropped, which closes `orders`.
    pub(super) async fn run(mut self, mut job: Job, mut orders: Orders, turn: Arc<Mutex<()>>) {
        let _turn = turn.lock().await;
        if orders.is_closed() {
            return;
        }
        let claim = self.server.machine().claim(&self.origin.plan, Purpose::Answers, job.limits);
        while let Some(mut lease) = self.wait(&claim, &mut job, &mut orders).await {
            self.owed.values().for_each(|order| lease.order(order));
            loop {
                tokio::select! {
                    biased;
                    order = orders.recv() => match order {
                        Some(order) => {
                            lease.order(&order);
                            self.remember(order);
                        }
                        None => return lease.end().await,
                    },
                    report = lease.next() => match report {
                        Some(report) => self.pass_on(report).await,
                        None => break,
                    },
                }
                claim.set_purpose(self.purpose());
            }
            lease.make_way().await;
            self.note(Group::note_waiting);
        }
    }

    /// None if the run ends first.
    async fn wait(&mut self, claim: &Arc<Claim>, job: &mut Job, orders: &mut Orders) -> Option<Lease> {
        loop {
            tokio::select! {
                biased;
                order = orders.recv() => {
                    let order = order?;
                    if matches!(order, Order::Stop(_)) {
                        self.note(Group::note_waiting);
                    }
                    self.remember(order);
                    claim.set_purpose(self.purpose());
                }
                lease = claim.lease(job) => {
                    return lease.map_err(|failure| self.note(|group| group.note_failure(&self.server, &failure))).ok();
                }
            }
        }
    }

    fn remember(&mut self, order: Order) {
        match order {
            Order::Check { ticket, .. } | Order::Survey { ticket, .. } => self.owed.insert(ticket, order),
            Order::Stop(ticket) => self.owed.remove(&ticket),
        };
    }

    fn purpose(&self) -> Purpose {
        let only_surveys = self.owed.values().all(|order| matches!(order, Order::Survey { .. }));
        if only_surveys && !self.owed.is_empty() { Purpose::Survey } else { Purpose::Answers }
    }

    async fn pass_on(&mut self, report: Report) {
        match report {
            Report::Progress { ticket, progress } => self.note(|group| group.note_progress(ticket, progress)),
            Report::Answered { ticket, outcome, ending } => {
                self.owed.remove(&ticket);
                self.note(|group| {
                    group.note_answer(ticket, *outcome, ending).iter().for_each(|it| self.server.store(it))
                });
            }
            Report::Surveyed(surveys) => {
                self.owed.retain(|_, order| !matches!(order, Order::Survey { .. }));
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
            Report::Alive | Report::Resident { .. } | Report::Item(_) => {}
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
