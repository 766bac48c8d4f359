//! An experiment that runs or has run. It belongs to its group, so it goes on when its view or its model is closed.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use surely_project::{Setting, Sweep, undeclared_constant};
use surely_views::{Experiment, Row, Stage};
use tokio::sync::Notify;
use tower_lsp::lsp_types::ProgressToken;

use super::{Named, Scene, View};
use crate::cache::{Digest, digest};
use crate::machine::{Lease, Purpose};
use crate::runs::Indicator;
use crate::server::{Server, blocking};
use crate::snapshot::Snapshot;
use crate::task::OwnedTask;
use crate::verdicts::WAITING;
use crate::worker::{Job, Report, Swept, Task};

/// The least time between two drawings of a running experiment.
const REDRAW: Duration = Duration::from_millis(200);
/// The same for writing it to the cache, where a reload of the window finds it.
const STORE: Duration = Duration::from_secs(2);

/// Dropping it ends its worker.
pub(super) struct Trial {
    shared: Arc<Shared>,
    pub(super) token: Option<ProgressToken>,
    task: Option<OwnedTask>,
}

struct Shared {
    results: Mutex<Results>,
    is_cancelled: Notify,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Results {
    pub(super) experiment: Experiment,
    pub(super) failure: Option<String>,
    sweep: String,
    /// What its check meant.
    meaning: Digest,
}

/// The task that takes in a trial's answers.
struct Collector {
    server: Server,
    shared: Arc<Shared>,
    subject: Option<Digest>,
    indicator: Indicator,
    /// For each setting of the job, its row.
    rows: Vec<usize>,
}

impl Shared {
    fn new(results: Results) -> Arc<Self> {
        Arc::new(Self { results: Mutex::new(results), is_cancelled: Notify::new() })
    }

    fn results(&self) -> MutexGuard<'_, Results> {
        self.results.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Trial {
    pub(super) fn results(&self) -> MutexGuard<'_, Results> {
        self.shared.results()
    }

    pub(super) fn is_busy(&self) -> bool {
        self.task.as_ref().is_some_and(|task| !task.is_finished())
    }

    /// The answers so far stay.
    pub(super) fn cancel(&self) {
        self.results().experiment.stage = Stage::Ended;
        self.shared.is_cancelled.notify_one();
    }
}

impl Results {
    /// Its check and its values.
    pub(super) fn question(&self) -> (String, String) {
        (self.experiment.check.clone(), self.sweep.clone())
    }

    pub(super) fn are_outdated(&self, shown: &Snapshot) -> bool {
        (0..shown.check_ids.len().max(1)).all(|check| meaning(shown, check) != self.meaning)
    }
}

/// A text with open constants is no model, so there each character counts.
fn meaning(shown: &Snapshot, check: usize) -> Digest {
    shown.meaning().and_then(|meaning| meaning.of_check(check)).unwrap_or_else(|| {
        let settings = format!("{:?} {:?}", shown.constants, shown.plan.options);
        digest(shown.files.iter().map(|file| file.text()).chain([&*settings]).map(str::as_bytes))
    })
}

impl Server {
    /// That of this session or else of an earlier one. It blocks.
    pub(super) fn last_trial(&self, scene: &Scene) -> Option<Arc<Trial>> {
        let id = scene.shown.group;
        self.with_group(id, |group| group.views.trial.clone())?.or_else(|| {
            let mut results: Results = self.cache().get(scene.subject_in_cache("experiment")?)?;
            results.experiment.stage = Stage::Ended;
            let trial = Arc::new(Trial { shared: Shared::new(results), token: None, task: None });
            self.with_group(id, |group| group.views.trial.get_or_insert(trial).clone())
        })
    }

    pub(super) fn begin_trial(
        &self,
        scene: &Scene,
        sweep: &Sweep,
        checks: &[String],
        wanted: Option<&str>,
    ) -> Result<Arc<Trial>, String> {
        let shown = scene.shown.clone();
        let constants: Vec<String> = sweep.names().map(str::to_owned).collect();
        if constants.is_empty() {
            return Err("give values to a constant, as in N=2:10".into());
        }
        let own = sweep.settings(&[]);
        undeclared_constant(&own[0], &shown.reading.index).map_or(Ok(()), Err)?;
        let check = checks.iter().position(|id| Some(id.as_str()) == wanted).unwrap_or_default();
        let name = checks.get(check).ok_or("the model has no check")?.clone();
        let row =
            |setting: Setting| Row { values: setting.into_iter().map(|(_, value)| value).collect(), outcome: None };
        let rows: Vec<Row> = own.into_iter().map(row).collect();
        let indicator = Indicator::new(self, format!("Sweeping {name}"));
        let (token, positions) = (Some(indicator.token.clone()), (0..rows.len()).collect());
        let experiment = Experiment { check: name, constants, rows, stage: Stage::Waiting };
        let shared = Shared::new(Results {
            experiment,
            failure: None,
            sweep: sweep.to_string(),
            meaning: meaning(&shown, check),
        });
        let preferences = self.workspace().preferences;
        let job = shown.job(
            Task::Sweep {
                check,
                name: shown.listed_checks.get(check).map(|it| it.name.clone()),
                settings: sweep.settings(&shown.constants),
            },
            preferences,
        );
        self.machine().touch(&shown.files[0].uri);
        let subject = scene.subject_in_cache("experiment");
        let collector = Collector { server: self.clone(), shared: shared.clone(), subject, indicator, rows: positions };
        let trial = Arc::new(Trial { shared, token, task: Some(OwnedTask::spawn(collector.run(shown, job))) });
        self.with_group(scene.shown.group, |group| group.views.trial = Some(trial.clone()));
        Ok(trial)
    }
}

impl Collector {
    async fn run(mut self, origin: Arc<Snapshot>, job: Job) {
        let shared = self.shared.clone();
        let ended = tokio::select! {
            ended = self.collect(&origin, job) => ended,
            () = shared.is_cancelled.notified() => Ok(()),
        };
        shared.results().failure = ended.err().map(|reason| format!("The experiment ended early: {reason}."));
        // It is in the cache by the time that it shows as ended.
        self.store().await;
        self.enter(Stage::Ended).await;
    }

    async fn collect(&mut self, origin: &Snapshot, mut job: Job) -> Result<(), String> {
        let claim = self.server.machine().claim(&origin.plan, Purpose::Answers, job.limits);
        loop {
            let mut lease = claim.lease(&mut job).await.map_err(|failure| failure.reason)?;
            self.enter(Stage::Running).await;
            if let Some(ended) = self.fill_in(&mut lease).await {
                return ended;
            }
            lease.make_way().await;
            self.enter(Stage::Waiting).await;
            if let Task::Sweep { settings, .. } = &mut job.task {
                let known = &self.shared.results().experiment.rows;
                let left = std::mem::take(settings).into_iter().zip(std::mem::take(&mut self.rows));
                (*settings, self.rows) = left.filter(|(_, row)| known[*row].outcome.is_none()).unzip();
            }
        }
    }

    /// Takes in one worker's answers. None if it must make way before it has ended.
    async fn fill_in(&self, lease: &mut Lease) -> Option<Result<(), String>> {
        let (mut drawn, mut stored) = (Instant::now(), Instant::now());
        let (mut is_drawn, mut is_stored) = (true, true);
        loop {
            match tokio::time::timeout(REDRAW, lease.next()).await {
                Ok(Some(Report::Item(item))) => match serde_json::from_value(item) {
                    Ok(Swept { setting, outcome }) => {
                        self.shared.results().experiment.rows[self.rows[setting]].outcome = Some(outcome);
                        (is_drawn, is_stored) = (false, false);
                    }
                    Err(error) => return Some(Err(error.to_string())),
                },
                Ok(Some(Report::Ended(ended))) => return Some(ended.map_err(|failure| failure.reason)),
                Ok(None) => return None,
                Ok(Some(_)) | Err(_) => {}
            }
            if !is_drawn && drawn.elapsed() >= REDRAW {
                self.redraw().await;
                (drawn, is_drawn) = (Instant::now(), true);
            }
            if !is_stored && stored.elapsed() >= STORE {
                self.store().await;
                (stored, is_stored) = (Instant::now(), true);
            }
        }
    }

    async fn enter(&self, stage: Stage) {
        {
            let experiment = &mut self.shared.results().experiment;
            // A cancelled task may get this far before it notices.
            if experiment.stage != Stage::Ended {
                experiment.stage = stage;
            }
        }
        self.redraw().await;
    }

    async fn redraw(&self) {
        {
            let Experiment { rows, stage, .. } = &self.shared.results().experiment;
            let done = rows.iter().filter(|row| row.outcome.is_some()).count();
            let message = if *stage == Stage::Waiting { WAITING.into() } else { format!("{done} of {}", rows.len()) };
            self.indicator.show(message, done as f64 / rows.len() as f64);
        }
        self.server.client.send_notification::<Named>(Named { view: View::Experiment }).await;
    }

    async fn store(&self) {
        let (server, shared, subject) = (self.server.clone(), self.shared.clone(), self.subject);
        let store = move |subject| {
            let results = shared.results().clone();
            server.cache().put(subject, &results);
        };
        let _ = blocking(move || subject.map(store)).await;
    }
}
