//! The methods that the server has beyond those of the library, and its start.

use std::process::ExitCode;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use surely_model::STACK_BYTES;
use surely_transport::{Backend, Call, Service};
use tower_lsp::jsonrpc::{Error, Result};

use crate::server::Server;

const CANCEL_PROGRESS: &str = "window/workDoneProgress/cancel";
const FOCUS: &str = "surely/focus";
const PAGE: &str = "surely/page";
const VIEW: &str = "surely/view";
const DISCOVER: &str = "surely/discover";
const REPORT: &str = "surely/report";
const VET_EXPORT: &str = "surely/vetExport";

/// Speaks the Language Server Protocol on standard input and output.
pub fn serve() -> ExitCode {
    let extensions = &[
        (CANCEL_PROGRESS, Call::Notification),
        (FOCUS, Call::Notification),
        (PAGE, Call::RequestWithoutParams),
        (VIEW, Call::Request),
        (DISCOVER, Call::RequestWithoutParams),
        (REPORT, Call::Request),
        (VET_EXPORT, Call::Request),
    ];
    surely_transport::serve(Service {
        start: |client| Arc::new(Server::new(client)),
        extensions,
        stack_bytes: STACK_BYTES,
    })
}

#[tower_lsp::async_trait]
impl Backend for Server {
    async fn extension(&self, method: &str, params: Value) -> Result<Value> {
        Ok(match method {
            CANCEL_PROGRESS => json!(self.cancel_progress(read_params(params)?).await),
            FOCUS => json!(self.focus(read_params(params)?).await),
            PAGE => json!(self.empty_page().await?),
            VIEW => json!(self.draw_view(read_params(params)?).await?),
            DISCOVER => json!(self.discover().await),
            REPORT => json!(self.report(read_params(params)?).await?),
            VET_EXPORT => json!(self.vet_export(read_params(params)?).await?),
            _ => return Err(Error::method_not_found()),
        })
    }
}

pub(crate) fn read_params<T: DeserializeOwned>(params: Value) -> Result<T> {
    serde_json::from_value(params).map_err(|error| Error::invalid_params(error.to_string()))
}
