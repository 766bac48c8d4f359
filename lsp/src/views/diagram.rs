//! The diagram of a model, which needs no values for its open constants.

use surely_model::Model;
use surely_views::{Form, Subject};
use tower_lsp::jsonrpc::Result;

use super::{Drawing, Scene};
use crate::server::blocking;

pub(super) async fn draw(scene: &Scene, form: Form) -> Result<Drawing> {
    if scene.shown.model().is_some() {
        return Ok(Drawing::of(scene.with(move |subject| subject.diagram_view(&form)).await?));
    }
    let (waiting, scene) = (scene.waiting(), scene.clone());
    let body = blocking(move || {
        let model = Model { networks: vec![scene.shown.reading.outline.clone()?], ..Model::default() };
        let subject = Subject { sources: &scene.sources(), model: &model, checks: Vec::new(), surveys: Vec::new() };
        Some(subject.diagram_view(&form))
    });
    Ok(body.await?.map_or(waiting, Drawing::of))
}
