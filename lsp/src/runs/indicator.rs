//! The progress of a run, as the editor shows it.

use std::time::Duration;

use tokio::sync::watch;
use tower_lsp::lsp_types::notification::Progress;
use tower_lsp::lsp_types::request::WorkDoneProgressCreate;
use tower_lsp::lsp_types::{
    ProgressParams, ProgressParamsValue, ProgressToken, WorkDoneProgress, WorkDoneProgressBegin,
    WorkDoneProgressCreateParams, WorkDoneProgressEnd, WorkDoneProgressReport,
};

use crate::server::Server;
use crate::verdicts::WAITING;

/// A run that ends sooner would only make the indicator flash.
const DELAY: Duration = Duration::from_millis(200);

/// Dropping it ends the indicator with its last message.
pub(crate) struct Indicator {
    pub(crate) token: ProgressToken,
    status: watch::Sender<(String, u32)>,
}

impl Indicator {
    pub(crate) fn new(server: &Server, title: String) -> Self {
        let token = ProgressToken::String(format!("surely/{}", super::next_ticket()));
        let (sender, mut status) = watch::channel((WAITING.to_owned(), 0));
        let indicator = Self { token: token.clone(), status: sender };
        let (client, wanted) = (server.client.clone(), server.declared().progress);
        tokio::spawn(async move {
            tokio::time::sleep(DELAY).await;
            let create = WorkDoneProgressCreateParams { token: token.clone() };
            if !wanted || status.has_changed().is_err() {
                return;
            }
            if client.send_request::<WorkDoneProgressCreate>(create).await.is_err() {
                return;
            }
            let send = |step| {
                let params = ProgressParams { token: token.clone(), value: ProgressParamsValue::WorkDone(step) };
                client.send_notification::<Progress>(params)
            };
            let cancellable = Some(true);
            let (message, done) = status.borrow_and_update().clone();
            let begin = WorkDoneProgressBegin { title, cancellable, message: Some(message), percentage: Some(done) };
            send(WorkDoneProgress::Begin(begin)).await;
            while status.changed().await.is_ok() {
                let (message, done) = status.borrow_and_update().clone();
                let report = WorkDoneProgressReport { cancellable, message: Some(message), percentage: Some(done) };
                send(WorkDoneProgress::Report(report)).await;
            }
            let message = Some(status.borrow().0.clone());
            send(WorkDoneProgress::End(WorkDoneProgressEnd { message })).await;
        });
        indicator
    }

    /// The bar never moves back.
    pub(crate) fn show(&self, message: String, fraction: f64) {
        self.status.send_modify(|status| *status = (message, status.1.max((fraction.clamp(0.0, 1.0) * 100.0) as u32)));
    }
}
