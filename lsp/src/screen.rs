//! The one owner of what the editor shows unasked. It knows what it sent last, and sends only what differs.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use surely_model::Span;
use tower_lsp::lsp_types::notification::Notification;
use tower_lsp::lsp_types::{Diagnostic, DiagnosticSeverity, NumberOrString, Url};

use crate::server::Server;
use crate::settings::Declared;
use crate::snapshot::Snapshot;
use crate::verdicts::{Record, Status};
use crate::workspace::GroupId;

/// For one model. Editors slow down under more, and no one reads them.
const MAX_DIAGNOSTICS: usize = 1_000;

/// The notification that gives the state of every check of a model.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Checks {
    uri: Url,
    /// The text has errors, so nothing can be checked.
    broken: bool,
    checks: Vec<Status>,
}

impl Notification for Checks {
    type Params = Self;
    const METHOD: &'static str = "surely/checks";
}

impl Checks {
    /// A model may be read with one companion here and another there.
    fn of_model<'a>(uri: Url, pictures: impl Iterator<Item = &'a Picture>) -> Self {
        let parts: Vec<&Self> = pictures.map(|picture| &picture.checks).filter(|part| part.uri == uri).collect();
        let mut seen = BTreeSet::new();
        let checks = parts.iter().flat_map(|part| &part.checks).filter(|check| seen.insert((&check.uri, &check.id)));
        Self { uri, broken: parts.iter().any(|part| part.broken), checks: checks.cloned().collect() }
    }
}

type Marks = BTreeMap<Url, FileMarks>;
/// The version of a file, and its diagnostics.
type FileMarks = (Option<i32>, Vec<Diagnostic>);

struct Picture {
    marks: Marks,
    checks: Checks,
}

pub(crate) async fn keep_current(server: Server) {
    let declared = server.declared();
    let mut pictures: BTreeMap<GroupId, Picture> = BTreeMap::new();
    let mut published = Marks::new();
    loop {
        server.changed().await;
        let news = redraw(&server, &mut pictures, &declared);
        let marks = merged(pictures.values());
        for uri in published.keys().filter(|uri| !marks.contains_key(uri)) {
            server.client.publish_diagnostics(uri.clone(), Vec::new(), None).await;
        }
        for (uri, (version, diagnostics)) in marks.iter().filter(|(uri, now)| published.get(uri) != Some(now)) {
            let version = version.filter(|_| declared.diagnostic_versions);
            server.client.publish_diagnostics(uri.clone(), diagnostics.clone(), version).await;
        }
        published = marks;
        for uri in news.models.into_iter().filter(|_| declared.check_states) {
            server.client.send_notification::<Checks>(Checks::of_model(uri, pictures.values())).await;
        }
        // Nothing here waits for the client, and the library panics if a request to it is dropped.
        let client = || server.client.clone();
        if news.labels && declared.refreshes_hints {
            let client = client();
            tokio::spawn(async move { client.inlay_hint_refresh().await });
        }
        if news.labels && declared.refreshes_lenses {
            let client = client();
            tokio::spawn(async move { client.code_lens_refresh().await });
        }
        if news.companions && declared.refreshes_tokens {
            let client = client();
            tokio::spawn(async move { client.semantic_tokens_refresh().await });
        }
    }
}

#[derive(Default)]
struct News {
    /// Those whose text or checks have changed.
    models: BTreeSet<Url>,
    /// What a hint or a lens says has changed.
    labels: bool,
    /// A mistake has come or gone in a model with companions, so that names in them may have changed their meaning.
    companions: bool,
}

fn redraw(server: &Server, pictures: &mut BTreeMap<GroupId, Picture>, declared: &Declared) -> News {
    let mut news = News::default();
    let mut changed = Vec::new();
    {
        let mut workspace = server.workspace();
        for (_, gone) in pictures.extract_if(.., |id, _| !workspace.groups.contains_key(id)) {
            news.models.insert(gone.checks.uri);
        }
        // A group that is behind the text will soon be shown anew.
        for group in workspace.groups.values_mut().filter(|group| group.changed && group.is_current()) {
            group.changed = false;
            changed.extend(group.shown.clone().map(|shown| (shown, group.record.clone())));
        }
    }
    for (shown, record) in changed {
        let statuses = record.entries.iter().map(|entry| Status::new(entry, &shown)).collect();
        let checks = Checks { uri: shown.files[0].uri.clone(), broken: shown.model().is_none(), checks: statuses };
        let picture = Picture { marks: marks(&shown, &record, declared), checks: checks.clone() };
        if let Some(Picture { checks: before, .. }) = pictures.insert(shown.group, picture) {
            news.labels |= before.broken != checks.broken
                || !before.checks.iter().map(Status::label).eq(checks.checks.iter().map(Status::label));
            news.companions |= before.broken != checks.broken && shown.files.len() > 1;
            news.models.insert(before.uri);
        }
        news.models.insert(checks.uri);
    }
    news
}

fn marks(shown: &Snapshot, record: &Record, declared: &Declared) -> Marks {
    let abilities = &declared.abilities;
    let verdicts = record.entries.iter().flat_map(|entry| entry.diagnostics(shown, declared));
    let (errors, warnings) = shown.mistakes().partition::<Vec<_>, _>(|mistake| mistake.is_error());
    let mistakes =
        errors.into_iter().chain(warnings).map(|mistake| (mistake.span, shown.diagnostic(mistake, abilities)));
    let learned = record.learned.iter().filter(|learned| learned.origin.same_model(shown));
    let mut all = verdicts.chain(mistakes).chain(learned.flat_map(|learned| learned.diagnostics(shown, abilities)));

    let mut marks: Marks = shown.files.iter().map(|file| (file.uri.clone(), (file.version, Vec::new()))).collect();
    let mut kept: Vec<(Span, Diagnostic)> = all.by_ref().take(MAX_DIAGNOSTICS).collect();
    if let Some((span, _)) = all.next() {
        let notice = format!("only the first {MAX_DIAGNOSTICS} diagnostics of a model are shown");
        kept.push((span, shown.remark(span, DiagnosticSeverity::INFORMATION, "limit", notice)));
    }
    for (span, diagnostic) in kept {
        marks.entry(shown.file(span.file).uri.clone()).or_default().1.push(diagnostic);
    }
    marks
}

/// A file may belong to several groups, and several checks may give one warning.
fn merged<'a>(pictures: impl Iterator<Item = &'a Picture>) -> Marks {
    let mut by_file: BTreeMap<&Url, Vec<_>> = BTreeMap::new();
    for (uri, marks) in pictures.flat_map(|picture| &picture.marks) {
        by_file.entry(uri).or_default().push(marks);
    }
    let merge = |(uri, opinions): (&Url, Vec<&FileMarks>)| {
        let newest = opinions.iter().map(|(version, _)| *version).max().flatten();
        let current =
            opinions.iter().filter(|(version, _)| *version == newest).flat_map(|(_, diagnostics)| diagnostics);
        let mut all: Vec<&Diagnostic> = current.collect();
        all.sort_by_key(|it| (it.range.start, it.range.end, &it.message));
        let agreed = all.chunk_by(|a, b| a == b).filter(|same| same.len() >= opinions.len() || !says_needless(same[0]));
        (uri.clone(), (newest, agreed.map(|same| same[0].clone()).collect()))
    };
    by_file.into_iter().map(merge).collect()
}

/// What one group has no use for, another may need.
fn says_needless(diagnostic: &Diagnostic) -> bool {
    matches!(&diagnostic.code, Some(NumberOrString::String(code)) if code == "unreachable" || code.starts_with("unused"))
}
