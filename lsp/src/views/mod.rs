//! The views of a client that can show HTML, and the report for any client. `surely_views` draws them.

mod actions;
mod diagram;
mod experiment;
mod export;
mod reach;
mod report;
mod results;
mod scene;
mod simulator;
mod task;
mod turn;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use actions::actions;
use scene::Scene;
use serde::{Deserialize, Serialize};
use surely_views::Form;
pub(crate) use task::ViewTask;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::Url;
use tower_lsp::lsp_types::notification::Notification;

use crate::commands::Target;
use crate::server::{Server, blocking};

const WAITS_FOR_MENDING: &str = "The model has errors. This view waits for them to be mended.";

/// What the open views keep between requests. A client has at most one view of each kind.
#[derive(Default)]
pub(crate) struct Views {
    projected: Option<Arc<reach::Projected>>,
    run: Option<Arc<simulator::Run>>,
    trial: Option<Arc<experiment::Trial>>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum View {
    Trace,
    Diagram,
    Reach,
    Results,
    Simulator,
    Experiment,
}

/// Asks the client to open a view.
#[derive(Serialize, Deserialize)]
struct ShowView {
    view: View,
    uri: Url,
    fields: BTreeMap<String, String>,
}

impl Notification for ShowView {
    type Params = Self;
    const METHOD: &'static str = "surely/showView";
}

/// Tells the client to ask for a view again. The client sends the same when it closes one.
#[derive(Serialize, Deserialize)]
pub(crate) struct Named {
    view: View,
}

impl Notification for Named {
    type Params = Self;
    const METHOD: &'static str = "surely/viewChanged";
}

#[derive(Deserialize)]
pub(crate) struct ViewRequest {
    view: View,
    uri: Url,
    #[serde(flatten)]
    form: Form,
}

#[derive(Default, Serialize)]
pub(crate) struct Drawing {
    title: String,
    /// The documents that places in `body` refer to, the model first.
    files: Vec<Url>,
    /// With none, what is on screen stays, dimmed.
    body: Option<String>,
    warning: Option<String>,
    download: Option<Download>,
    open: Option<ShowView>,
}

#[derive(Serialize)]
pub(crate) struct Download {
    name: String,
    text: String,
}

impl Drawing {
    fn of(body: String) -> Self {
        Self { body: Some(body), ..Self::default() }
    }

    fn withheld(warning: impl Into<String>) -> Self {
        Self { warning: Some(warning.into()), ..Self::default() }
    }
}

impl View {
    fn title(self) -> &'static str {
        match self {
            Self::Trace => "Trace",
            Self::Diagram => "Diagram",
            Self::Reach => "Reachable Set",
            Self::Results => "Results",
            Self::Simulator => "Simulator",
            Self::Experiment => "Experiment",
        }
    }
}

impl Server {
    pub(crate) async fn empty_page(&self) -> Result<String> {
        Ok(surely_views::empty_page())
    }

    pub(crate) async fn draw_view(&self, ViewRequest { view, uri, form }: ViewRequest) -> Result<Drawing> {
        let scene = self
            .scene(&uri, |scene| match form.get("check") {
                Some(id) => scene.shown.check(id).is_some(),
                None => matches!(view, View::Trace) && scene.has_trace(),
            })
            .await?;
        let mut drawing = match view {
            View::Experiment => self.experiment_view(&scene, form).await?,
            View::Results => {
                let scenes = self.scenes(&self.groups_of_model(&uri).await).await?;
                blocking(move || results::draw(&scenes, &form)).await?.unwrap_or(Drawing::withheld(WAITS_FOR_MENDING))
            }
            View::Diagram => diagram::draw(&scene, form).await?,
            _ if scene.shown.model().is_none() => Drawing::withheld(WAITS_FOR_MENDING),
            View::Trace => trace_view(&scene, uri, form).await?,
            View::Reach => self.reach_view(&scene, form).await?,
            View::Simulator => self.simulator_view(&scene, form).await?,
        };
        if drawing.files.is_empty() {
            drawing.files = scene.shown.files.iter().map(|file| file.uri.clone()).collect();
        }
        Ok(Drawing { title: format!("{}: {}", view.title(), scene.shown.files[0].name()), ..drawing })
    }

    pub(crate) async fn close_view(&self, Named { view }: Named) {
        match view {
            View::Reach => self.views().projected = None,
            View::Simulator => self.views().run = None,
            View::Experiment => self.views().trial = None,
            View::Trace | View::Diagram | View::Results => {}
        }
    }

    pub(crate) async fn show_view(&self, view: View, Target { uri, check, constant }: Target) {
        let fields = [("check", check), ("constant", constant)];
        let fields = fields.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect();
        self.client.send_notification::<ShowView>(ShowView { view, uri, fields }).await;
    }
}

async fn trace_view(scene: &Scene, uri: Url, form: Form) -> Result<Drawing> {
    if scene.trace_is_outdated(form.get("check")) {
        return Ok(Drawing::withheld("The model has changed since this trace was found. Save it to check again."));
    }
    let simulate = form.press.as_deref() == Some("simulate");
    let start = [("check", "check"), ("from", "step")].into_iter();
    let fields = start.filter_map(|(name, own)| Some((name.to_owned(), form.get(own)?.to_owned()))).collect();
    let open = simulate.then_some(ShowView { view: View::Simulator, uri, fields });
    Ok(Drawing { open, ..Drawing::of(scene.with(move |subject| subject.trace_view(&form)).await?) })
}
