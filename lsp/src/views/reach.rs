//! The projection of the reachable states, kept for as long as it answers the question.

use std::sync::Arc;

use surely_engine::Projection;
use surely_views::{Form, Question};
use tower_lsp::jsonrpc;

use super::{Drawing, Scene, ViewTask};
use crate::server::Server;
use crate::snapshot::Snapshot;

pub(super) struct Projected {
    origin: Arc<Snapshot>,
    pub(super) question: Question,
    pub(super) answer: Result<Projection, String>,
}

impl Projected {
    fn answers(&self, question: &Question, shown: &Snapshot) -> bool {
        self.question == *question
            && self.origin.same_model(shown)
            && question.check.is_none_or(|check| self.origin.same_check(check, shown, check))
    }
}

impl Server {
    pub(super) async fn reach_view(&self, scene: &Scene, form: Form) -> jsonrpc::Result<Drawing> {
        let projected = self.project(scene, form.clone()).await?;
        self.with_group(scene.shown.group, |group| group.views.projected = projected.clone());
        let body = scene
            .with(move |subject| subject.reach_view(&form, projected.as_deref().map(|it| (&it.question, &it.answer))));
        Ok(Drawing::of(body.await?))
    }

    /// None for a model that has no such picture.
    pub(super) async fn project(&self, scene: &Scene, form: Form) -> jsonrpc::Result<Option<Arc<Projected>>> {
        let Some(question) = scene.with(move |subject| subject.reach_question(&form)).await? else { return Ok(None) };
        let known = self.with_group(scene.shown.group, |group| group.views.projected.clone()).flatten();
        let known = known.filter(|known| known.answers(&question, &scene.shown));
        if known.is_some() {
            return Ok(known);
        }
        let answer = self.delegate(&scene.shown, ViewTask::Project(question.clone())).await;
        Ok(Some(Arc::new(Projected { origin: scene.shown.clone(), question, answer })))
    }
}
