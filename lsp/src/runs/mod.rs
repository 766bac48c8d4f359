//! The runs of one model. At most one is alive: a new one starts only when the last one's worker is gone.

mod batch;
mod indicator;
mod mend;
mod relay;
mod typing;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use surely_checker::Outcome;
use surely_engine::{Progress, Stop};
use surely_model::{Options, Property};
use tokio::sync::mpsc;
use tower_lsp::lsp_types::{MessageType, ProgressToken};

use crate::server::Server;
use crate::settings::Preferences;
use crate::snapshot::Snapshot;
use crate::task::OwnedTask;
use crate::verdicts::{Awaited, Entry, Learned, Verdict, WAITING, describe_progress};
use crate::worker::{Ending, Failure, Limits, Order, Task, Ticket};
use crate::workspace::Group;
pub(crate) use batch::{Batch, Selection};
pub(crate) use indicator::Indicator;
pub(crate) use mend::{Found, Mender};

#[derive(Default)]
pub(crate) struct Runs {
    run: Option<Run>,
    /// Held for as long as a run's worker lives.
    turn: Arc<tokio::sync::Mutex<()>>,
    pub(crate) mender: Mender,
    /// Waits for a pause in typing, and then runs the quick checks.
    pub(crate) typing: Option<OwnedTask>,
}

impl Runs {
    pub(crate) fn is_busy(&self) -> bool {
        self.run.is_some()
    }
}

/// Dropping it ends its worker.
struct Run {
    id: Ticket,
    origin: Arc<Snapshot>,
    limits: Limits,
    orders: mpsc::UnboundedSender<Order>,
    open: BTreeMap<Ticket, Assignment>,
    answered: usize,
    surveying: bool,
    indicator: Option<Indicator>,
}

struct Assignment {
    /// Among the checks of the run's origin.
    check: usize,
    options: Options,
    stopping: bool,
}

fn next_ticket() -> Ticket {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

impl Group {
    /// What a save does: it runs the checks that neither have their answer nor are about to get it.
    pub(crate) fn check_what_changed(&mut self, server: &Server, preferences: Preferences) {
        let Some(shown) = self.shown.clone() else { return };
        self.runs.mender.stop_unless_about(&shown);
        if self.runs.run.as_ref().is_some_and(|run| !run.origin.same_model(&shown)) {
            self.end_run(&Failure::stop(Stop::Cancelled));
        }
        if let Some(run) = &mut self.runs.run {
            let wanted: BTreeSet<Ticket> = self.record.entries.iter().filter_map(Entry::ticket).collect();
            let orphans: Vec<Ticket> = run.open.keys().copied().filter(|ticket| !wanted.contains(ticket)).collect();
            orphans.into_iter().for_each(|ticket| run.stop(ticket));
        }
        let settled = |entry: &Entry| match self.assignment(entry) {
            Some((run, it)) => {
                !it.stopping && entry.check.is_some_and(|now| run.origin.same_check(it.check, &shown, now))
            }
            None => entry.fresh(&shown).is_some_and(|verdict| verdict.stands(preferences.limits())),
        };
        let unsettled = self.record.entries.iter().filter(|entry| !settled(entry)).filter_map(|entry| entry.check);
        let wanted = unsettled.map(|check| (check, Options::default())).collect();
        self.check(server, preferences, wanted);
    }

    fn assignment(&self, entry: &Entry) -> Option<(&Run, &Assignment)> {
        let run = self.runs.run.as_ref()?;
        Some((run, run.open.get(&entry.ticket()?)?))
    }

    /// Runs checks of the text on show, each with options that beat its own, and a survey if none is at hand.
    pub(crate) fn check(&mut self, server: &Server, preferences: Preferences, mut wanted: Vec<(usize, Options)>) {
        let Some(shown) = self.shown.clone() else { return };
        let Some(model) = shown.model() else { return };
        let limits = preferences.limits();
        let serves = |run: &Run| {
            run.limits == limits
                && run.origin.same_model(&shown)
                && wanted.iter().all(|(check, _)| shown.twin(*check, &run.origin).is_some())
        };
        if !self.runs.run.as_ref().is_some_and(serves) {
            // The next run takes over what this one still owes.
            let owed = self.record.entries.iter().filter_map(|entry| {
                let (_, assignment) = self.assignment(entry).filter(|(_, it)| !it.stopping)?;
                Some((entry.check?, assignment.options.clone()))
            });
            wanted.extend(owed.collect::<Vec<_>>());
            self.end_run(&Failure::stop(Stop::Cancelled));
        }
        wanted.retain(|(check, _)| !matches!(model.checks[*check].property, Property::Invalid(_)));
        wanted.sort_by_key(|(check, _)| *check);
        wanted.dedup_by_key(|(check, _)| *check);
        let surveyed = self.record.learned.as_ref().is_some_and(|learned| learned.origin.same_model(&shown));
        let networks = if surveyed || !self.is_attended { Vec::new() } else { Learned::subjects(&shown) };
        if wanted.is_empty() && networks.is_empty() {
            return;
        }

        let run = self.runs.run.get_or_insert_with(|| {
            let (orders, received) = mpsc::unbounded_channel();
            let id = next_ticket();
            let relay = relay::Relay { server: server.clone(), origin: shown.clone(), run: id, owed: BTreeMap::new() };
            tokio::spawn(relay.run(shown.job(Task::Checks, preferences), received, self.runs.turn.clone()));
            let origin = shown.clone();
            Run { id, origin, limits, orders, open: BTreeMap::new(), answered: 0, surveying: false, indicator: None }
        });
        for (check, options) in wanted {
            let entry = &mut self.record.entries[check];
            entry.ticket().into_iter().for_each(|earlier| run.stop(earlier));
            let Some(check) = shown.twin(check, &run.origin) else { continue };
            let ticket = next_ticket();
            entry.awaited = Some(Awaited { ticket, progress: None });
            run.open.insert(ticket, Assignment { check, options: options.clone(), stopping: false });
            run.indicator.get_or_insert_with(|| Indicator::new(server, format!("Checking {}", shown.files[0].name())));
            let _ = run.orders.send(Order::Check { ticket, check, options });
        }
        if !networks.is_empty() && !std::mem::replace(&mut run.surveying, true) {
            let _ = run.orders.send(Order::Survey { ticket: next_ticket(), networks });
        }
        self.changed = true;
    }

    /// Stops one check or family, or with none everything. Each then reports what it knows so far.
    pub(crate) fn stop(&mut self, id: Option<&str>) {
        if id.is_none() {
            self.runs.mender.stop();
            self.runs.typing = None;
            self.views.stop();
        }
        let Some(run) = &mut self.runs.run else { return };
        let tickets: Vec<Ticket> = match id {
            Some(id) => self.record.entries.iter().filter(|it| it.is_called(id)).filter_map(Entry::ticket).collect(),
            None => run.open.keys().copied().collect(),
        };
        tickets.into_iter().for_each(|ticket| run.stop(ticket));
        run.surveying &= id.is_some();
        self.end_run_if_done();
    }

    pub(crate) fn cancel_progress(&mut self, token: &ProgressToken) {
        if self.runs.mender.shows(token) {
            self.runs.mender.stop();
        }
        if self.views.shows(token) {
            self.views.stop();
        }
        if self.runs.run.iter().flat_map(|run| &run.indicator).any(|indicator| indicator.token == *token) {
            self.stop(None);
        }
    }

    fn note_progress(&mut self, ticket: Ticket, progress: Progress) {
        let (Some(run), Some(entry)) = (&self.runs.run, self.record.awaiting(ticket)) else { return };
        if let Some(indicator) = &run.indicator {
            let done = run.answered as f64 + progress.fraction.unwrap_or_default();
            let message = format!("{}: {}", entry.id, describe_progress(&progress));
            indicator.show(message, done / (run.answered + run.open.len()) as f64);
        }
        entry.awaited = Some(Awaited { ticket, progress: Some(progress) });
        self.changed = true;
    }

    /// The run has no worker, so its checks wait, and one that was to be stopped is.
    fn note_waiting(&mut self) {
        let Some(run) = &self.runs.run else { return };
        run.indicator.iter().for_each(|indicator| indicator.show(WAITING.into(), 0.0));
        for (ticket, stopping) in run.open.iter().map(|(ticket, it)| (*ticket, it.stopping)).collect::<Vec<_>>() {
            if stopping {
                let failure = Failure::stop(Stop::Cancelled);
                self.note_answer(ticket, failure.outcome(), failure.ending);
            } else if let Some(entry) = self.record.awaiting(ticket) {
                entry.awaited = Some(Awaited { ticket, progress: None });
            }
        }
        self.changed = true;
    }

    /// Gives the verdict, also if no check of the present text waits for it.
    fn note_answer(&mut self, ticket: Ticket, outcome: Outcome, ending: Ending) -> Option<Verdict> {
        let run = self.runs.run.as_mut()?;
        let Assignment { check, options, .. } = run.open.remove(&ticket)?;
        run.answered += 1;
        let (outcome, origin) = (outcome.into(), run.origin.clone());
        let verdict = Verdict { outcome, ending, origin, check, options, limits: run.limits };
        if let Some((entry, shown)) = self.record.awaiting(ticket).zip(self.shown.as_ref()) {
            if let Some(indicator) = &run.indicator {
                let done = run.answered as f64 / (run.answered + run.open.len()) as f64;
                indicator.show(format!("{}: {}", entry.id, verdict.outcome.summary()), done);
            }
            entry.awaited = None;
            // The cache may have answered the present text meanwhile.
            if entry.fresh(shown).is_none() || entry.check.is_some_and(|now| run.origin.same_check(check, shown, now)) {
                entry.settle(verdict.clone());
            }
            self.changed = true;
        }
        if run.open.is_empty() {
            run.indicator = None;
        }
        Some(verdict)
    }

    fn end_run_if_done(&mut self) {
        self.runs.run.take_if(|run| run.open.is_empty() && !run.surveying);
    }

    /// Ends the run, and gives each check that it still owes the reason. A run that a newer one replaces leaves the
    /// verdicts before it standing.
    fn end_run(&mut self, failure: &Failure) {
        let owed = self.runs.run.iter().flat_map(|run| &run.open).map(|(ticket, it)| (*ticket, it.stopping));
        for (ticket, stopping) in owed.collect::<Vec<_>>() {
            let superseded = !stopping && failure.ending == Ending::Stopped(Stop::Cancelled);
            if let Some(entry) = self.record.awaiting(ticket).filter(|entry| superseded && entry.verdict.is_some()) {
                entry.awaited = None;
            }
            let failure = if stopping { &Failure::stop(Stop::Cancelled) } else { failure };
            self.note_answer(ticket, failure.outcome(), failure.ending);
        }
        self.runs.run = None;
        self.changed = true;
    }

    fn note_failure(&mut self, server: &Server, failure: &Failure) {
        let unexpected = self.runs.run.as_ref().filter(|run| run.open.values().any(|it| !it.stopping));
        if let Some(run) = unexpected.filter(|_| failure.ending == Ending::Crashed) {
            server.tell(
                MessageType::ERROR,
                format!("Checking {} failed: {}", run.origin.files[0].name(), failure.reason),
            );
        }
        self.end_run(failure);
    }
}

impl Run {
    fn stop(&mut self, ticket: Ticket) {
        if let Some(assignment) = self.open.get_mut(&ticket) {
            assignment.stopping = true;
            let _ = self.orders.send(Order::Stop(ticket));
        }
    }
}
