//! Runs the checks of many models, one model after another.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use surely_model::Options;
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{MessageType, ProgressToken, Url};

use super::Indicator;
use crate::server::{Server, blocking};
use crate::task::OwnedTask;
use crate::verdicts::{State, Status};
use crate::workspace::{Group, Key, Plan, Workspace};

/// The next model starts when the last is done or has had this long, so that a slow one holds no quick one back.
const HEAD_START: Duration = Duration::from_secs(2);

/// Dropping it starts no further model.
pub(crate) struct Batch {
    token: ProgressToken,
    task: OwnedTask,
}

/// The argument of `surely.runAll`.
#[derive(Default, Deserialize)]
pub(crate) struct Selection {
    /// With none, all models.
    uris: Option<Vec<Url>>,
}

#[derive(Default)]
struct Tally {
    answered: usize,
    violated: usize,
    unanswered: usize,
    broken_models: usize,
}

impl Workspace {
    pub(crate) fn stop_all(&mut self) {
        self.batches.clear();
        self.groups.values_mut().for_each(|group| group.stop(None));
    }

    pub(crate) fn cancel_progress(&mut self, token: &ProgressToken) {
        if self.batches.iter().any(|batch| batch.token == *token) {
            self.stop_all();
        }
        self.groups.values_mut().for_each(|group| group.cancel_progress(token));
    }
}

impl Server {
    /// Returns when all have been checked, or the batch was stopped.
    pub(crate) async fn run_all(&self, Selection { uris }: Selection) -> Result<()> {
        let indicator = Indicator::new(self, "Checking all models".into());
        let (server, token, (done, ended)) = (self.clone(), indicator.token.clone(), oneshot::channel::<()>());
        let task = OwnedTask::spawn(async move {
            let finder = server.clone();
            let models = blocking(move || finder.models_to_run(uris)).await.unwrap_or_default();
            server.run_each(models, &indicator).await;
            drop(done);
        });
        self.update(|workspace| {
            workspace.batches.retain(|batch| !batch.task.is_finished());
            workspace.batches.push(Batch { token, task });
        });
        let _ = ended.await;
        Ok(())
    }

    /// A model that is awake has its plans already.
    fn models_to_run(&self, uris: Option<Vec<Url>>) -> BTreeMap<Key, Vec<Plan>> {
        // No client tells of every change on disk.
        self.note_changes_on_disk(&[]);
        let mut models = self.models_on_disk();
        self.update(Workspace::regroup);
        let wanted: Option<Vec<Key>> = uris.map(|uris| uris.iter().map(Key::new).collect());
        for group in self.workspace().groups.values().filter(|group| group.is_attended || wanted.is_some()) {
            models.entry(group.plan().model().clone()).or_default();
        }
        match wanted {
            Some(wanted) => wanted.iter().filter_map(|model| models.remove_entry(model)).collect(),
            None => models,
        }
    }

    async fn run_each(&self, models: BTreeMap<Key, Vec<Plan>>, indicator: &Indicator) {
        let (total, mut running) = (models.len(), JoinSet::new());
        for (position, (model, plans)) in models.into_iter().enumerate() {
            indicator.show(format!("{} ({} of {total})", model.name(), position + 1), position as f64 / total as f64);
            let (server, (done, ended)) = (self.clone(), oneshot::channel::<()>());
            running.spawn(async move {
                let tally = server.run_model(&model, plans).await;
                drop(done);
                tally
            });
            let _ = tokio::time::timeout(HEAD_START, ended).await;
        }
        let tallies = running.join_all().await;
        let sum = |field: fn(&Tally) -> usize| tallies.iter().map(field).sum::<usize>();
        let summary = format!(
            "Models: {total}, with errors: {}. Checks that hold or have a value: {}, violated: {}, unanswered: {}.",
            sum(|tally| tally.broken_models),
            sum(|tally| tally.answered),
            sum(|tally| tally.violated),
            sum(|tally| tally.unanswered),
        );
        indicator.show(summary.clone(), 1.0);
        // Any other client has no list of the checks.
        if !self.declared().check_states {
            self.tell(MessageType::INFO, summary);
        }
    }

    async fn run_model(&self, model: &Key, plans: Vec<Plan>) -> Tally {
        if plans.iter().any(|plan| plan.obstacle().is_some()) {
            return Tally { broken_models: 1, ..Tally::default() };
        }
        let ids = self.update(|workspace| workspace.wake_planned(model, plans));
        self.compare_with_disk(ids.clone()).await;
        self.prepare(&ids).await;
        self.update(|workspace| {
            for group in workspace.groups.values_mut().filter(|group| ids.contains(&group.id)) {
                let all = group.record.entries.iter().filter_map(|entry| Some((entry.check?, Options::default())));
                group.check(self, workspace.preferences, all.collect());
            }
        });
        self.answered(&ids).await;
        let mut tally = Tally::default();
        ids.iter().for_each(|id| _ = self.with_group(*id, |group| tally.add(group)));
        tally
    }
}

impl Tally {
    fn add(&mut self, group: &Group) {
        let Some(shown) = &group.shown else { return };
        self.broken_models |= usize::from(shown.model().is_none());
        for status in group.record.entries.iter().map(|entry| Status::new(entry, shown)) {
            match status.state {
                State::Holds | State::Value if status.is_fresh(status.state) && !status.partial => self.answered += 1,
                State::Violated if status.is_fresh(status.state) => self.violated += 1,
                _ => self.unanswered += 1,
            }
        }
    }
}
