//! A model as it is on show, with what is known of it.

use std::path::Path;
use std::sync::Arc;

use surely_views::{Checked, Subject};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::Url;

use crate::server::{Server, blocking, refusal};
use crate::snapshot::Snapshot;
use crate::verdicts::{Entry, Record};

#[derive(Clone)]
pub(super) struct Scene {
    pub(super) shown: Arc<Snapshot>,
    record: Arc<Record>,
}

impl Server {
    /// A file may be in several groups. The one that has the check comes first.
    pub(super) async fn scene(&self, uri: &Url, check: Option<&str>) -> Result<Scene> {
        let ids = self.settled(uri).await;
        let scenes = ids.into_iter().filter_map(|id| {
            self.with_group(id, |group| {
                Some(Scene { shown: group.shown.clone()?, record: group.record.clone().into() })
            })?
        });
        let found = scenes.min_by_key(|scene| check.and_then(|id| scene.shown.check(id)).is_none());
        let scene = found.ok_or_else(|| refusal("The model is not open."))?;
        // This takes time on a large file, and makes later comparisons with other texts quick.
        blocking(move || {
            scene.shown.meaning();
            scene
        })
        .await
    }
}

impl Scene {
    /// Works on the model, off the handlers' task. Only verdicts about its present meaning are in the subject.
    pub(super) async fn with<T: Send + 'static>(&self, work: impl FnOnce(Subject) -> T + Send + 'static) -> Result<T> {
        let Self { shown, record } = self.clone();
        let done = blocking(move || {
            let model = shown.model()?;
            let sources: Vec<_> = shown.files.iter().map(|file| file.source()).collect();
            let checks = record.entries.iter().zip(&model.checks).map(|(entry, check)| {
                let running = entry.awaited.is_some();
                let outcome = entry.fresh(&shown).filter(|_| !running).map(|verdict| &*verdict.outcome);
                Checked { id: &entry.id, check, outcome, running }
            });
            let learned = record.learned.iter().filter(|learned| learned.origin.same_model(&shown));
            let surveys = learned.flat_map(|it| &it.surveys).filter_map(|(id, survey)| Some((*id, survey.as_ref()?)));
            Some(work(Subject { sources: &sources, model, checks: checks.collect(), surveys: surveys.collect() }))
        });
        done.await?.ok_or_else(|| refusal("The model has errors."))
    }

    /// Whether the check, or with none every check, has only a trace of an earlier text.
    pub(super) fn trace_is_outdated(&self, check: Option<&str>) -> bool {
        let traced = |entry: &&Entry| {
            check.is_none_or(|id| id == entry.id) && entry.verdict.as_ref().is_some_and(|verdict| verdict.has_trace())
        };
        let mut meant = self.record.entries.iter().filter(traced).peekable();
        meant.peek().is_some() && meant.all(|entry| entry.fresh(&self.shown).is_none())
    }

    pub(super) fn is_busy(&self) -> bool {
        self.record.entries.iter().any(|entry| entry.awaited.is_some())
    }

    /// The model's file name, with another extension.
    pub(super) fn name_with(&self, extension: &str) -> String {
        Path::new(&self.shown.files[0].name()).with_extension(extension).display().to_string()
    }
}
