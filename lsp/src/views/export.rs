//! Keeps a report or a table that the user saves from replacing a model.

use std::path::Path;

use surely_project::{Guard, Product, refuse_model_name};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::TextDocumentIdentifier;

use crate::server::{Server, blocking, refusal};
use crate::workspace::Key;

impl Server {
    /// Fails with the reason why nothing may be saved there.
    pub(crate) async fn vet_export(&self, TextDocumentIdentifier { uri }: TextDocumentIdentifier) -> Result<()> {
        let inputs: Vec<_> = self
            .workspace()
            .groups
            .values()
            .flat_map(|group| &group.current.plan.files)
            .filter_map(Key::path)
            .collect();
        let vetted = blocking(move || match Key::new(&uri).path() {
            Some(path) => Guard::new(inputs).claim(&path, Product::Export).map(drop),
            // It is on another machine, so only its name can be seen.
            None => refuse_model_name(Path::new(uri.path())),
        });
        vetted.await?.map_err(|error| refusal(error.to_string()))
    }
}
