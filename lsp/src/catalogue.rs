//! Every model of the workspace's folders, with its checks and the verdicts that the cache has for them. It runs nothing.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use surely_project::Finder;
use tokio::sync::Notify;
use tower_lsp::lsp_types::{FileChangeType, FileEvent, MessageType, Url};

use crate::screen::{News, Picture, Presence};
use crate::server::{Server, blocking};
use crate::verdicts::{Record, recall};
use crate::workspace::{Documents, Key, Plan, Revision, Text};

/// Files and folders. A workspace may be a whole home folder.
pub(crate) const MAX_ENTRIES: usize = 100_000;
/// A checkout changes many files, one after another.
const SETTLING: Duration = Duration::from_millis(300);
const MODELS_AT_ONCE: usize = 64;

#[derive(Default)]
pub(crate) struct Catalogue {
    is_wanted: AtomicBool,
    is_outdated: Notify,
    has_told_of_limit: AtomicBool,
}

/// What a model's listing was made from.
struct Basis {
    plans: Vec<Plan>,
    /// Its own and those that it imports.
    files: Vec<(Key, Text)>,
}

impl Server {
    /// From now on the client hears of every model, and not only of those that are awake. Asked again, it looks again.
    pub(crate) async fn discover(&self) {
        if self.catalogue().is_wanted.swap(true, Ordering::Relaxed) {
            self.note_changes_on_disk(&[]);
        } else {
            tokio::spawn(self.clone().keep_listed());
        }
    }

    /// With no events, anything may have changed.
    pub(crate) fn note_changes_on_disk(&self, events: &[FileEvent]) {
        // The text of an open model concerns only its own groups, which speak for it until it sleeps.
        let is_known = |event: &FileEvent| {
            let (key, workspace) = (Key::new(&event.uri), self.workspace());
            let is_own_model = |group: &crate::workspace::Group| {
                *group.plan().model() == key
                    && group.is_attended
                    && group.shown.as_ref().is_some_and(|it| !it.reading.is_part)
            };
            event.typ == FileChangeType::CHANGED && workspace.groups.values().any(is_own_model)
        };
        if events.is_empty() || !events.iter().all(is_known) {
            self.catalogue().is_outdated.notify_one();
        }
    }

    /// The plans of each model in the workspace's folders, as `surely check` finds them. It blocks.
    pub(crate) fn models_on_disk(&self) -> BTreeMap<Key, Vec<Plan>> {
        let folders: Vec<Url> = self.workspace().folders.clone();
        let (finder, mut plans) = (&mut Finder::default(), Vec::new());
        for folder in folders.iter().filter_map(|folder| Key::new(folder).path()) {
            let found = finder.discover(&folder, MAX_ENTRIES);
            plans.extend(found.groups.into_iter().map(Plan::of));
            for (path, problem) in found.problems {
                let Some(key) = Key::of_path(&path) else { continue };
                match surely_project::language_on_disk(&path) {
                    Some(language) => plans.extend(Plan::all_for(&key, language, finder)),
                    None => plans.push(Plan::of_obstacle(key, problem)),
                }
            }
            if found.is_cut && !self.catalogue().has_told_of_limit.swap(true, Ordering::Relaxed) {
                let message = format!("Models are missing: {} has more than {MAX_ENTRIES} files.", folder.display());
                self.tell(MessageType::WARNING, message);
            }
        }
        Plan::by_model(plans)
    }

    async fn keep_listed(self) {
        let mut listed = BTreeMap::new();
        loop {
            let server = self.clone();
            listed = blocking(move || server.list_anew(listed)).await.unwrap_or_default();
            self.catalogue().is_outdated.notified().await;
            tokio::time::sleep(SETTLING).await;
        }
    }

    /// Reads only the models whose files or plans have changed.
    fn list_anew(&self, mut old: BTreeMap<Key, Basis>) -> BTreeMap<Key, Basis> {
        let (mut listed, mut news) = (BTreeMap::new(), Vec::new());
        for (model, plans) in self.models_on_disk() {
            let on_disk = |key: &Key| Text::OnDisk(key.stamp());
            let is_current = |it: &Basis| it.plans == plans && it.files.iter().all(|(key, then)| on_disk(key) == *then);
            let basis = old.remove(&model).filter(is_current).unwrap_or_else(|| {
                let mut files =
                    plans.iter().flat_map(|plan| &plan.files).map(|key| (key.clone(), on_disk(key))).collect();
                news.push(News::Listed(
                    model.clone(),
                    plans.iter().map(|plan| self.picture(plan, &mut files)).collect(),
                ));
                Basis { plans, files }
            });
            listed.insert(model, basis);
            if news.len() >= MODELS_AT_ONCE {
                self.update(|workspace| workspace.news.append(&mut news));
            }
        }
        news.extend(old.into_keys().map(|model| News::Listed(model, Vec::new())));
        self.update(|workspace| workspace.news.append(&mut news));
        listed
    }

    /// Adds what it imports to `files`.
    fn picture(&self, plan: &Plan, files: &mut Vec<(Key, Text)>) -> Picture {
        if let Some(problem) = plan.obstacle() {
            return Picture::of_problem(plan, problem);
        }
        let revision = Revision::detached(plan.clone(), &Documents::new());
        let (snapshot, mut record) = (revision.snapshot(), Record::default());
        files.extend_from_slice(&snapshot.imports);
        record.follow(None, snapshot);
        record.adopt(recall(self.cache(), snapshot, &[]), snapshot);
        Picture::new(snapshot, &record, Presence::default(), &self.declared())
    }
}
