//! The search for a value of a constant that mends a violated check, and the offer of its edit.

use std::sync::Arc;

use surely_engine::Progress;
use surely_model::Span;
use tokio::task::AbortHandle;
use tower_lsp::lsp_types::{MessageActionItem, MessageType, ProgressToken};

use super::Indicator;
use crate::machine::Purpose;
use crate::server::Server;
use crate::snapshot::Snapshot;
use crate::verdicts::{WAITING, describe_progress};
use crate::worker::{Job, Mend, Mending, Task};

/// At most one search of a model is alive.
#[derive(Default)]
pub(crate) struct Mender {
    search: Option<Search>,
    pub(crate) found: Option<Arc<Found>>,
}

struct Search {
    origin: Arc<Snapshot>,
    token: ProgressToken,
    task: AbortHandle,
}

pub(crate) struct Found {
    origin: Arc<Snapshot>,
    pub(crate) mend: Mend,
    mending: Mending,
}

/// An edit that mends a check.
pub(crate) struct Offer {
    pub(crate) title: String,
    pub(crate) edit: (Span, String),
    pub(crate) check: Span,
}

impl Drop for Search {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Mender {
    pub(crate) fn start(&mut self, server: &Server, origin: Arc<Snapshot>, mend: Mend, job: impl FnOnce(Task) -> Job) {
        let indicator = Indicator::new(server, format!("Finding values of {}", mend.name));
        let token = indicator.token.clone();
        let task = tokio::spawn(search(server.clone(), origin.clone(), job(Task::Mend(mend.clone())), mend, indicator));
        self.search = Some(Search { origin, token, task: task.abort_handle() });
    }

    pub(super) fn stop(&mut self) {
        self.search = None;
    }

    pub(super) fn stop_unless_about(&mut self, shown: &Snapshot) {
        self.search.take_if(|search| !search.origin.same_model(shown));
    }

    pub(super) fn shows(&self, token: &ProgressToken) -> bool {
        self.search.as_ref().is_some_and(|search| search.token == *token)
    }
}

async fn search(server: Server, origin: Arc<Snapshot>, job: Job, mend: Mend, indicator: Indicator) {
    let show = |progress: Option<&Progress>| indicator.show(progress.map_or(WAITING.into(), describe_progress), 0.0);
    let mending = server.machine().perform(&origin.plan, Purpose::Answers, job, show).await;
    indicator.show("done".into(), 1.0);
    match mending {
        Ok(mending) => {
            let found = Arc::new(Found { origin, mend, mending });
            server.with_group(found.origin.group, |group| group.runs.mender.found = Some(found.clone()));
            // In a task of its own, as a request to the client must never be aborted.
            tokio::spawn(propose(server, found));
        }
        Err(reason) => server.tell(MessageType::WARNING, format!("No values of `{}` were found: {reason}", mend.name)),
    }
}

async fn propose(server: Server, found: Arc<Found>) {
    let offers = found.offers(&found.origin);
    if offers.is_empty() {
        return server.tell(MessageType::INFO, found.summary());
    }
    let point_to_action = || server.tell(MessageType::INFO, found.summary() + " A code action there makes the edit.");
    if !server.declared().applies_edits {
        return point_to_action();
    }
    let choices =
        offers.into_iter().map(|offer| MessageActionItem { title: offer.title, properties: Default::default() });
    let asked = server.client.show_message_request(MessageType::INFO, found.summary(), Some(choices.collect())).await;
    // Helix refuses every question.
    let Ok(choice) = asked else { return point_to_action() };
    let Some(choice) = choice else { return };
    // The user may have typed on in the meantime, or changed a closed file.
    server.compare_with_disk(vec![found.origin.group]).await;
    server.caught_up(&[found.origin.group]).await;
    let Some(shown) = server.with_group(found.origin.group, |group| group.shown.clone()).flatten() else { return };
    match found.offers(&shown).into_iter().find(|offer| offer.title == choice.title) {
        Some(Offer { edit, .. }) => {
            let edit = server.declared().abilities.workspace_edit(shown.text_edits(&[edit]));
            let _ = server.client.apply_edit(edit).await;
        }
        None => server.tell(MessageType::WARNING, "The model has changed since the value was found.".into()),
    }
}

impl Found {
    fn summary(&self) -> String {
        self.mend.summary(&self.origin.check_ids, &self.mending)
    }

    /// None once the model or the check has changed.
    pub(crate) fn offers(&self, shown: &Snapshot) -> Vec<Offer> {
        let place = || {
            let twin = self.origin.twin(self.mend.check, shown)?;
            Some((&shown.model()?.checks[twin], self.origin.meaning()?.carry(self.mend.value, shown.meaning()?, None)?))
        };
        let Some((check, span)) = place() else { return Vec::new() };
        let offers = self.mending.remedies.iter().map(|remedy| Offer {
            title: self.mend.title(&self.origin.check_ids, &check.name, remedy),
            check: check.span,
            edit: (span, remedy.value.to_string()),
        });
        offers.collect()
    }
}
