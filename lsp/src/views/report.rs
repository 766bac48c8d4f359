//! The report of a model, for a client to save or for the user's browser.

use std::io::{self, Write};
use std::time::Duration;

use surely_views::{Chapter, Form, Report};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{MessageType, ShowDocumentParams, Url};

use super::Download;
use crate::commands::Target;
use crate::server::{Server, refusal};

const POLL: Duration = Duration::from_millis(50);

impl Server {
    /// First runs the checks that have no verdict yet.
    pub(crate) async fn report(&self, Target { uri, check, .. }: Target) -> Result<Download> {
        let id = self.scene(&uri, check.as_deref()).await?.shown.group;
        self.update(|workspace| {
            let preferences = workspace.preferences;
            workspace.groups.get_mut(&id).into_iter().for_each(|group| group.check_what_changed(self, preferences));
        });
        let scene = loop {
            match self.scene(&uri, check.as_deref()).await? {
                busy if busy.is_busy() => tokio::time::sleep(POLL).await,
                scene => break scene,
            }
        };
        let projected = self.project(&scene, Form::default()).await?;
        let constants = scene.shown.constants.clone();
        let text = scene.with(move |subject| {
            let reach = projected.as_deref().and_then(|it| Some((&it.question, it.answer.as_ref().ok()?)));
            let mut report = Report::default();
            report.add(&Chapter { subject, constants: &constants, problems: &[], reach, experiments: &[] });
            report.page()
        });
        Ok(Download { name: scene.name_with("html"), text: text.await? })
    }

    /// Has the client open the report in a browser or, where it cannot be asked to, names the file.
    pub(crate) fn open_report(&self, target: Target) {
        let server = self.clone();
        tokio::spawn(async move {
            if let Err(error) = server.write_and_show(target).await {
                server.tell(MessageType::ERROR, error.message.into_owned());
            }
        });
    }

    async fn write_and_show(&self, target: Target) -> Result<()> {
        let Download { text, .. } = self.report(target).await?;
        let written =
            tempfile::Builder::new().prefix("surely-report-").suffix(".html").tempfile().and_then(|mut file| {
                file.write_all(text.as_bytes())?;
                io::Result::Ok(file.into_temp_path())
            });
        let path = written.map_err(|error| refusal(format!("The report cannot be written: {error}")))?;
        let (uri, message) = (Url::from_file_path(&path), format!("The report is in {}", path.display()));
        self.workspace().scratch.push(path);
        let opened = match uri {
            Ok(uri) if self.declared().shows_documents => {
                let params = ShowDocumentParams { uri, external: Some(true), take_focus: None, selection: None };
                self.client.show_document(params).await.unwrap_or_default()
            }
            _ => false,
        };
        if !opened {
            self.tell(MessageType::INFO, message);
        }
        Ok(())
    }
}
