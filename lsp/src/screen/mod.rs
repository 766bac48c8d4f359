//! The one owner of what the editor shows unasked. It knows what it sent last, and sends only what differs. Its work
//! for one change does not grow with the number of models that sleep.

mod picture;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use picture::Checks;
pub(crate) use picture::{FileMarks, Picture, Presence};
use tower_lsp::Client;
use tower_lsp::lsp_types::{Diagnostic, NumberOrString, Url};

use crate::server::Server;
use crate::settings::Declared;
use crate::workspace::{GroupId, Key};

/// Each answer has all checks of its model sent anew. So a model with many, as a large family gives, is shown less often.
const MANY_CHECKS: usize = 100;
const REST_PER_CHECK: Duration = Duration::from_micros(300);

pub(crate) enum News {
    /// A model as the catalogue has read it. With no pictures, it is gone.
    Listed(Key, Vec<Picture>),
    /// The mistakes of an open `surely.toml`. With none, it is closed.
    Config(Key, Option<FileMarks>),
}

#[derive(Default)]
struct Screen {
    awake: BTreeMap<GroupId, Picture>,
    /// By model. They count while it sleeps.
    listed: BTreeMap<Key, Vec<Picture>>,
    /// For each file, the listed models that have had marks in it.
    marked_by: BTreeMap<Key, BTreeSet<Key>>,
    configs: BTreeMap<Key, FileMarks>,
    published: BTreeMap<Key, FileMarks>,
    /// The models that the client has heard of.
    announced: BTreeMap<Key, Url>,
    changes: Changes,
}

#[derive(Default)]
struct Changes {
    files: BTreeSet<Key>,
    models: BTreeSet<Key>,
    /// What a hint or a lens says has changed.
    labels: bool,
    /// A mistake has come or gone in a model with companions, so that names in them may have changed their meaning.
    companions: bool,
}

pub(crate) async fn keep_current(server: Server) {
    let (declared, mut updates, mut screen) = (server.declared(), server.updates(), Screen::default());
    loop {
        screen.redraw(&server, &declared);
        let Changes { files, models, labels, companions } = std::mem::take(&mut screen.changes);
        for file in files {
            screen.publish(file, &server.client, &declared).await;
        }
        let busy = models.iter().flat_map(|model| screen.awake_of(model)).filter(|picture| picture.is_busy());
        let size: usize = busy.map(|picture| picture.checks.checks.len()).sum();
        for model in models.into_iter().filter(|_| declared.check_states) {
            screen.announce(model, &server.client).await;
        }
        // Nothing here waits for the client, and the library panics if a request to it is dropped.
        let client = || server.client.clone();
        if labels && declared.refreshes_hints {
            let client = client();
            tokio::spawn(async move { client.inlay_hint_refresh().await });
        }
        if labels && declared.refreshes_lenses {
            let client = client();
            tokio::spawn(async move { client.code_lens_refresh().await });
        }
        if companions && declared.refreshes_tokens {
            let client = client();
            tokio::spawn(async move { client.semantic_tokens_refresh().await });
        }
        if size > MANY_CHECKS {
            tokio::time::sleep(REST_PER_CHECK * size as u32).await;
        }
        let _ = updates.changed().await;
    }
}

impl Screen {
    fn redraw(&mut self, server: &Server, declared: &Declared) {
        let mut changed = Vec::new();
        let (gone, news): (Vec<_>, _) = {
            let mut workspace = server.workspace();
            // A group that is behind the text will soon be shown anew.
            for group in workspace.groups.values_mut().filter(|group| group.changed && group.is_current()) {
                group.changed = false;
                let presence = Presence { is_attended: group.is_attended, lacks_companion: group.lacks_companion };
                changed.extend(group.shown.clone().map(|shown| (shown, group.record.clone(), presence)));
            }
            let gone = self.awake.extract_if(.., |id, _| !workspace.groups.contains_key(id)).collect();
            (gone, std::mem::take(&mut workspace.news))
        };
        for (shown, record, presence) in changed {
            let picture = Picture::new(&shown, &record, presence, declared);
            let before = self.awake.remove(&shown.group);
            self.changes.labels |= presence.is_attended && before.as_ref().is_none_or(|it| !it.reads_like(&picture));
            self.changes.companions |= shown.files.len() > 1
                && before.as_ref().is_some_and(|before| before.checks.broken != picture.checks.broken);
            before.iter().chain([&picture]).for_each(|picture| self.touch(picture));
            self.awake.insert(shown.group, picture);
        }
        self.lay_to_rest(server, gone.into_iter().map(|(_, picture)| picture));
        for news in news {
            match news {
                News::Listed(model, pictures) => self.list(model, pictures),
                News::Config(file, marks) => {
                    self.configs.remove(&file);
                    self.configs.extend(marks.map(|marks| (file.clone(), marks)));
                    self.changes.files.insert(file);
                }
            }
        }
    }

    /// A listed model that goes to sleep keeps its last pictures, which are newer than the catalogue's.
    fn lay_to_rest(&mut self, server: &Server, gone: impl Iterator<Item = Picture>) {
        let mut by_model: BTreeMap<Key, Vec<Picture>> = BTreeMap::new();
        for picture in gone {
            self.touch(&picture);
            self.changes.labels |= !picture.checks.files.is_empty();
            by_model.entry(picture.plan.model().clone()).or_default().push(picture);
        }
        for (model, pictures) in by_model {
            let plans = pictures.iter().map(|picture| &picture.plan);
            let is_listed = |listed: &Vec<Picture>| plans.clone().all(|plan| listed.iter().any(|it| it.plan == *plan));
            let is_closed = pictures.iter().all(|picture| picture.checks.files.is_empty());
            if is_closed && self.listed.get(&model).is_some_and(|it| it.len() == pictures.len() && is_listed(it)) {
                self.list(model, pictures);
            } else {
                server.note_changes_on_disk(&[]);
            }
        }
    }

    fn list(&mut self, model: Key, pictures: Vec<Picture>) {
        self.listed.remove(&model).iter().flatten().chain(&pictures).for_each(|picture| self.touch(picture));
        for file in pictures.iter().flat_map(|picture| picture.marks.keys()) {
            self.marked_by.entry(file.clone()).or_default().insert(model.clone());
        }
        if !pictures.is_empty() {
            self.listed.insert(model, pictures);
        }
    }

    /// The picture has come or gone, and so may have shown or hidden the listing of its model.
    fn touch(&mut self, picture: &Picture) {
        let model = picture.plan.model();
        let listed = self.listed.get(model).into_iter().flatten();
        self.changes.files.extend(listed.chain([picture]).flat_map(|picture| picture.marks.keys()).cloned());
        self.changes.models.insert(model.clone());
    }

    fn awake_of(&self, model: &Key) -> impl Iterator<Item = &Picture> {
        self.awake.values().filter(move |picture| picture.plan.model() == model)
    }

    fn asleep_of(&self, model: &Key) -> impl Iterator<Item = &Picture> {
        self.listed.get(model).filter(|_| self.awake_of(model).next().is_none()).into_iter().flatten()
    }

    async fn publish(&mut self, file: Key, client: &Client, declared: &Declared) {
        let asleep = self.marked_by.get(&file).into_iter().flatten().flat_map(|model| self.asleep_of(model));
        let is_imported = self.awake.values().any(|picture| !picture.is_part && picture.marks.contains_key(&file));
        let awake = self.awake.values().filter(|picture| !(picture.is_part && is_imported));
        let opinions = awake.chain(asleep).filter_map(|picture| picture.marks.get(&file));
        let (now, before) = (merged(opinions.chain(self.configs.get(&file)).collect()), self.published.remove(&file));
        if let Some(before) = before.as_ref().filter(|before| now.as_ref().is_none_or(|now| now.uri != before.uri)) {
            client.publish_diagnostics(before.uri.clone(), Vec::new(), None).await;
        }
        if let Some(FileMarks { uri, version, diagnostics }) = now.clone().filter(|_| now != before) {
            client.publish_diagnostics(uri, diagnostics, version.filter(|_| declared.diagnostic_versions)).await;
        }
        self.published.extend(now.map(|now| (file, now)));
    }

    async fn announce(&mut self, model: Key, client: &Client) {
        let known = self.announced.remove(&model);
        let pictures: Vec<&Picture> = self.awake_of(&model).chain(self.asleep_of(&model)).collect();
        let uri = pictures.first().map(|picture| picture.checks.uri.clone()).or(known.clone());
        let Some(checks) = uri.map(|uri| Checks::of_model(uri, &pictures)) else { return };
        let has_content = checks.broken || !checks.checks.is_empty() || !checks.files.is_empty();
        if has_content {
            self.announced.insert(model, checks.uri.clone());
        }
        if has_content || known.is_some() {
            client.send_notification::<Checks>(checks).await;
        }
    }
}

/// A file may belong to several groups, and several checks may give one warning.
fn merged(opinions: Vec<&FileMarks>) -> Option<FileMarks> {
    let newest = opinions.iter().max_by_key(|marks| marks.version)?;
    // An open file is in every group that is awake, in some version.
    let voters = opinions.iter().filter(|marks| marks.version.is_some() == newest.version.is_some()).count();
    let current = opinions.iter().filter(|marks| marks.version == newest.version).flat_map(|it| &it.diagnostics);
    let mut all: Vec<&Diagnostic> = current.collect();
    all.sort_by_key(|it| (it.range.start, it.range.end, &it.message));
    let agreed = all.chunk_by(|a, b| a == b).filter(|same| same.len() >= voters || !says_needless(same[0]));
    let diagnostics = agreed.map(|same| same[0].clone()).collect();
    Some(FileMarks { uri: newest.uri.clone(), version: newest.version, diagnostics })
}

/// What one group has no use for, another may need.
fn says_needless(diagnostic: &Diagnostic) -> bool {
    matches!(&diagnostic.code, Some(NumberOrString::String(code)) if code == "unreachable" || code.starts_with("unused"))
}
