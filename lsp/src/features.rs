//! Features that span every group of a file: a model may be read with one companion here and another there.

use surely_model::Span;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{Location, TextDocumentPositionParams, WorkspaceEdit};

use crate::server::{Server, refusal};
use crate::snapshot::Snapshot;

impl Server {
    pub(crate) async fn find_references(
        &self,
        place: TextDocumentPositionParams,
        declared: bool,
    ) -> Result<Vec<Location>> {
        let found = self.at_declaration(place, move |snapshot, at| snapshot.references(at, declared)).await?;
        let mut locations: Vec<Location> = found.into_iter().flatten().collect();
        locations.sort_by(|a, b| (&a.uri, a.range.start).cmp(&(&b.uri, b.range.start)));
        locations.dedup();
        Ok(locations)
    }

    pub(crate) async fn rename_everywhere(
        &self,
        place: TextDocumentPositionParams,
        name: String,
    ) -> Result<WorkspaceEdit> {
        let renamed = self.at_declaration(place, move |snapshot, at| {
            snapshot.refuse_configured(at)?;
            snapshot.rename(at, &name).map(|edits| (snapshot.clone(), edits))
        });
        let renamed = renamed.await?.into_iter().collect::<std::result::Result<Vec<_>, String>>().map_err(refusal)?;
        if renamed.is_empty() {
            return Err(refusal("there is no name here that can be renamed"));
        }
        let edits = renamed.iter().flat_map(|(snapshot, edits)| snapshot.text_edits(edits));
        Ok(self.declared().abilities.workspace_edit(edits))
    }

    /// Asks each group that has the declaration of the name at a place.
    async fn at_declaration<T: Send + 'static>(
        &self,
        place: TextDocumentPositionParams,
        question: impl Fn(&std::sync::Arc<Snapshot>, Span) -> T + Send + 'static,
    ) -> Result<Vec<T>> {
        let declaration = self.at(place, |snapshot, at| snapshot.definitions(at).into_iter().next()).await?;
        let Some(Location { uri, range }) = declaration else { return Ok(Vec::new()) };
        self.ask_all(&uri, usize::MAX, move |snapshot, file| question(snapshot, snapshot.span(file, range))).await
    }
}
