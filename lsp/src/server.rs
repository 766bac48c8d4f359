//! The server's state, and the tasks that keep it in step with the text.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use serde_json::{Value, json};
use surely_model::FileId;
use tokio::sync::watch;
use tower_lsp::lsp_types::notification::{DidChangeWatchedFiles, Notification};
use tower_lsp::lsp_types::{
    ConfigurationItem, InitializeParams, MessageType, Registration, TextDocumentIdentifier, TextDocumentPositionParams,
    Url, WorkDoneProgressCancelParams,
};
use tower_lsp::{Client, jsonrpc};

use crate::cache::Cache;
use crate::catalogue::Catalogue;
use crate::machine::Machine;
use crate::search::Shelf;
use crate::settings::{Declared, Preferences, SECTION};
use crate::snapshot::Snapshot;
use crate::verdicts::{Learned, recall};
use crate::workspace::{Group, GroupId, Key, Workspace};

pub(crate) const REQUEST_FAILED: i64 = -32803;

#[derive(Clone)]
pub(crate) struct Server {
    pub(crate) client: Client,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    declared: OnceLock<Declared>,
    workspace: Mutex<Workspace>,
    updates: watch::Sender<()>,
    shelf: Mutex<Shelf>,
    cache: Cache,
    catalogue: Catalogue,
    machine: Machine,
}

impl Server {
    pub(crate) fn new(client: Client) -> Self {
        Self { client, shared: Arc::default() }
    }

    pub(crate) fn declared(&self) -> Declared {
        self.shared.declared.get().copied().unwrap_or_default()
    }

    /// To be held only briefly.
    pub(crate) fn workspace(&self) -> MutexGuard<'_, Workspace> {
        self.shared.workspace.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn shelf(&self) -> MutexGuard<'_, Shelf> {
        self.shared.shelf.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn cache(&self) -> &Cache {
        &self.shared.cache
    }

    pub(crate) fn catalogue(&self) -> &Catalogue {
        &self.shared.catalogue
    }

    pub(crate) fn machine(&self) -> &Machine {
        &self.shared.machine
    }

    pub(crate) async fn focus(&self, TextDocumentIdentifier { uri }: TextDocumentIdentifier) {
        self.machine().focus(&uri);
        self.update(|workspace| workspace.visit(&uri));
    }

    pub(crate) fn introduce(&self, params: &InitializeParams) {
        self.shared.declared.get_or_init(|| Declared::new(&params.capabilities));
        self.workspace().folders = match &params.workspace_folders {
            Some(folders) => folders.iter().map(|folder| folder.uri.clone()).collect(),
            None => params.root_uri.iter().cloned().collect(),
        };
        self.configure(params.initialization_options.as_ref().unwrap_or(&Value::Null));
        tokio::spawn(crate::screen::keep_current(self.clone()));
    }

    pub(crate) fn begin(&self) {
        self.fetch_configuration();
        if self.declared().watches_files {
            // VS Code's patterns have no braces within braces, and tell the cases apart.
            let extensions = surely_project::extensions().join(",");
            let patterns =
                ["**/surely.toml".to_owned(), format!("**/*.{{{extensions},{}}}", extensions.to_uppercase())];
            let method = DidChangeWatchedFiles::METHOD.to_owned();
            let register_options =
                Some(json!({ "watchers": patterns.map(|pattern| json!({ "globPattern": pattern })) }));
            let registration = Registration { id: method.clone(), method, register_options };
            let client = self.client.clone();
            tokio::spawn(async move { client.register_capability(vec![registration]).await });
        }
    }

    pub(crate) fn configure(&self, settings: &Value) {
        match Preferences::parse(settings) {
            Some(Ok(preferences)) => self.workspace().preferences = preferences,
            Some(Err(reason)) => self.tell(MessageType::ERROR, format!("surely cannot use its settings: {reason}")),
            None => {}
        }
    }

    pub(crate) fn fetch_configuration(&self) {
        if self.declared().configuration {
            let server = self.clone();
            tokio::spawn(async move {
                let item = ConfigurationItem { scope_uri: None, section: Some(SECTION.into()) };
                let sections = server.client.configuration(vec![item]).await.unwrap_or_default();
                sections.iter().for_each(|settings| server.configure(settings));
            });
        }
    }

    pub(crate) fn tell(&self, kind: MessageType, message: String) {
        let client = self.client.clone();
        tokio::spawn(async move { client.show_message(kind, message).await });
    }

    /// Changes the workspace, and then has whatever changed read again and shown.
    pub(crate) fn update<T>(&self, change: impl FnOnce(&mut Workspace) -> T) -> T {
        let mut workspace = self.workspace();
        let result = change(&mut workspace);
        for (&id, group) in &mut workspace.groups {
            if group.needs_follower() {
                tokio::spawn(self.clone().follow(id));
            }
        }
        self.shared.updates.send_replace(());
        result
    }

    pub(crate) fn update_group<T>(&self, id: GroupId, change: impl FnOnce(&mut Group) -> T) -> Option<T> {
        self.update(|workspace| workspace.groups.get_mut(&id).map(change))
    }

    pub(crate) fn updates(&self) -> watch::Receiver<()> {
        self.shared.updates.subscribe()
    }

    /// Ends when no check of the groups waits for an answer.
    pub(crate) async fn answered(&self, ids: &[GroupId]) {
        let mut updates = self.updates();
        let waits = |group: &mut Group| group.record.entries.iter().any(|entry| entry.awaited.is_some());
        while ids.iter().any(|id| self.with_group(*id, waits) == Some(true)) {
            let _ = updates.changed().await;
        }
    }

    /// Reads a group's text until it has caught up. Versions that were neither saved nor the newest are passed over.
    async fn follow(self, id: GroupId) {
        while let Some(mut step) = self.with_group(id, |group| group.next_step()).flatten() {
            let (revision, compared, saved) = (step.revision.clone(), step.compared, step.saved);
            let (server, known) = (self.clone(), step.known.take());
            let read = move || {
                let snapshot = revision.snapshot();
                if compared {
                    snapshot.meaning();
                }
                let recalled = known.map(|known| recall(server.cache(), snapshot, &known)).unwrap_or_default();
                (saved && revision.differs_from_disk(), recalled)
            };
            let (is_outdated, recalled) = tokio::task::spawn_blocking(read).await.unwrap_or_default();
            self.update(|workspace| {
                if is_outdated {
                    return workspace
                        .reread(id)
                        .into_iter()
                        .for_each(|group| group.saved = Some(group.current.clone()));
                }
                let preferences = workspace.preferences;
                if let Some(part) = workspace.show(id, &step.revision) {
                    tokio::spawn(self.clone().wake_importers(part));
                }
                let Some(group) = workspace.groups.get_mut(&id) else { return };
                group.adopt(recalled);
                if step.saved {
                    group.check_what_changed(&self, preferences);
                }
            });
        }
    }

    pub(crate) fn with_group<T>(&self, id: GroupId, act: impl FnOnce(&mut Group) -> T) -> Option<T> {
        self.workspace().groups.get_mut(&id).map(act)
    }

    /// The groups of a file, once each shows the file's present text or a later one.
    pub(crate) async fn settled(&self, uri: &Url) -> Vec<GroupId> {
        let ids = self.workspace().ids_of(uri);
        self.caught_up(&ids).await;
        ids
    }

    /// Ends when each of the groups shows its present text or a later one.
    pub(crate) async fn caught_up(&self, ids: &[GroupId]) {
        let waits: Vec<_> = ids.iter().filter_map(|id| self.with_group(*id, |group| group.caught_up())).collect();
        for wait in waits {
            wait.await;
        }
    }

    /// The same, and works out what they mean. That takes time on a large file, so it is done before the workspace is
    /// locked to compare them.
    pub(crate) async fn prepare(&self, ids: &[GroupId]) {
        self.caught_up(ids).await;
        let shown: Vec<_> = ids.iter().filter_map(|id| self.with_group(*id, |group| group.shown.clone())?).collect();
        let _ = blocking(move || shown.iter().for_each(|shown| _ = shown.meaning())).await;
    }

    /// All groups of the model that a file is or belongs to, as the disk now has their closed files.
    pub(crate) async fn groups_of_model(&self, uri: &Url) -> Vec<GroupId> {
        let ids = self.update(|workspace| {
            workspace.wake(uri);
            workspace.ids_of_models(uri)
        });
        self.compare_with_disk(ids.clone()).await;
        ids
    }

    /// Has those of the groups read again whose closed files have changed. A client need not tell of that, and a
    /// file's time and size need not show it.
    pub(crate) async fn compare_with_disk(&self, ids: Vec<GroupId>) {
        let current = |id| Some((id, self.with_group(id, |group| group.current.clone())?));
        let mut revisions: Vec<_> = ids.into_iter().filter_map(current).collect();
        let outdated = blocking(move || {
            revisions.retain(|(_, revision)| revision.differs_from_disk());
            revisions
        });
        for (id, _) in outdated.await.unwrap_or_default() {
            self.update(|workspace| _ = workspace.reread(id));
        }
    }

    /// Asks the first group of a file, as it is now typed. A file that is not open is in none.
    pub(crate) async fn about<T: Send + 'static>(
        &self,
        uri: &Url,
        question: impl Fn(&Snapshot, FileId) -> Option<T> + Send + 'static,
    ) -> jsonrpc::Result<Option<T>> {
        let revisions: Vec<_> = self.workspace().groups_of(uri).iter().map(|group| group.current.clone()).collect();
        let key = Key::new(uri);
        blocking(move || {
            let mut snapshots = revisions.iter().map(|revision| revision.snapshot());
            let (snapshot, file) = snapshots.find_map(|snapshot| Some((snapshot, snapshot.position(&key)?)))?;
            question(snapshot, file)
        })
        .await
    }

    pub(crate) async fn at<T: Send + 'static>(
        &self,
        place: TextDocumentPositionParams,
        question: impl Fn(&Snapshot, surely_model::Span) -> Option<T> + Send + 'static,
    ) -> jsonrpc::Result<Option<T>> {
        let position = place.position;
        self.machine().touch(&place.text_document.uri);
        self.about(&place.text_document.uri, move |snapshot, file| question(snapshot, snapshot.point(file, position)))
            .await
    }

    /// What the checker found out about this model, unless its meaning has changed since.
    pub(crate) fn learned(&self, snapshot: &Snapshot) -> Option<Arc<Learned>> {
        let learned = self.with_group(snapshot.group, |group| group.record.learned.clone())??;
        Some(learned).filter(|learned| learned.origin.same_model(snapshot))
    }

    pub(crate) async fn cancel_progress(&self, params: WorkDoneProgressCancelParams) {
        self.update(|workspace| workspace.cancel_progress(&params.token));
    }
}

/// Runs work off the handlers' task. A panic in it fails the one request.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> jsonrpc::Result<T> {
    let failed = |error| jsonrpc::Error {
        message: io::Error::from(error).to_string().into(),
        ..jsonrpc::Error::internal_error()
    };
    tokio::task::spawn_blocking(work).await.map_err(failed)
}

/// The protocol's error for a well-formed request that cannot be met.
pub(crate) fn refusal(reason: impl Into<String>) -> jsonrpc::Error {
    jsonrpc::Error { code: REQUEST_FAILED.into(), message: reason.into().into(), data: None }
}
