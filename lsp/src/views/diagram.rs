//! The diagram of a model.

use surely_views::Form;
use tower_lsp::jsonrpc::Result;

use super::{Drawing, Scene, WAITS_FOR_MENDING};

pub(super) async fn draw(scene: &Scene, form: Form) -> Result<Drawing> {
    if scene.shown.model().is_none() {
        return Ok(Drawing::withheld(WAITS_FOR_MENDING));
    }
    Ok(Drawing::of(scene.with(move |subject| subject.diagram_view(&form)).await?))
}
