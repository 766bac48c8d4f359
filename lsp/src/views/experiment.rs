//! The view of an experiment: one check over many settings of the constants.

use surely_lang::{Symbol, SymbolKind};
use surely_project::Sweep;
use surely_views::Form;
use tower_lsp::jsonrpc;

use super::{Download, Drawing, Scene};
use crate::server::{Server, blocking};
use crate::snapshot::{Snapshot, check_ids, read_again};

impl Server {
    pub(super) async fn experiment_view(&self, scene: &Scene, mut form: Form) -> jsonrpc::Result<Drawing> {
        let (server, own) = (self.clone(), scene.clone());
        let mut trial = blocking(move || server.last_trial(&own)).await?;
        if !form.fields.contains_key("values") {
            // A view that is opened again shows what it showed.
            let last = trial.as_ref().filter(|_| form.fields.is_empty()).map(|trial| trial.results().question());
            let (check, values) = last.unzip();
            form.set("values", values.unwrap_or_else(|| suggestion(&scene.shown, form.get("constant"))));
            form.fields.extend(check.map(|check| ("check".to_owned(), check)));
        }
        if scene.shown.model().is_some() {
            let asked = form.clone();
            let best = scene.with(move |subject| subject.chosen(&asked, |_| true).map(|checked| checked.id.to_owned()));
            form.set("check", best.await?.unwrap_or_default());
        }
        let (server, scene) = (self.clone(), scene.clone());
        blocking(move || {
            let sweep = Sweep::parse(form.get("values").unwrap_or_default());
            let checks = checks(&scene.shown, sweep.as_ref().ok());
            let pressed = |button| form.press.as_deref() == Some(button);
            let begun =
                pressed("run").then(|| server.begin_trial(&scene, &sweep?, &checks.clone()?, form.get("check")));
            let refusal = match begun {
                Some(Err(reason)) => Some(format!("Nothing was run: {reason}.")),
                begun => {
                    trial = begun.and_then(Result::ok).or(trial.take());
                    None
                }
            };
            trial.iter().filter(|_| pressed("cancel")).for_each(|trial| trial.cancel());

            let results = trial.as_ref().map(|trial| trial.results());
            let experiment = results.as_ref().map(|results| &results.experiment);
            let outdated = results.as_ref().filter(|results| results.are_outdated(&scene.shown));
            let problem = (refusal.as_deref())
                .or_else(|| results.as_ref()?.failure.as_deref())
                .or(outdated.map(|_| "The model has changed since these results."));
            let text = experiment.filter(|_| pressed("export")).and_then(|experiment| experiment.csv().ok());
            let body = surely_views::experiment_view(&form, &checks.unwrap_or_default(), experiment, problem);
            Drawing { download: text.map(|text| Download { name: scene.name_with("csv"), text }), ..Drawing::of(body) }
        })
        .await
    }
}

/// A PRISM model may leave its constants open, and then has checks only once the sweep gives them values.
fn checks(shown: &Snapshot, sweep: Option<&Sweep>) -> Result<Vec<String>, String> {
    if shown.model().is_some() || !shown.check_ids.is_empty() {
        return Ok(shown.check_ids.clone());
    }
    let constants = sweep.and_then(|sweep| sweep.settings(&shown.constants).into_iter().next()).unwrap_or_default();
    let reading = read_again(shown, &constants);
    let error = reading.diagnostics.into_iter().find(|diagnostic| diagnostic.is_error());
    reading
        .model
        .map(|model| check_ids(&model, &shown.plan))
        .ok_or_else(|| error.map(|error| error.message).unwrap_or_default())
}

/// Values to start from: the sweep of `surely.toml`, or some for the constants that have none, and for the named one or
/// else the first.
fn suggestion(shown: &Snapshot, named: Option<&str>) -> String {
    if let Some(sweep) = shown.plan.sweep().filter(|it| named.is_none_or(|name| it.names().any(|own| own == name))) {
        return sweep.to_string();
    }
    let constants = || shown.symbols().map(|(_, symbol)| symbol).filter(|symbol| symbol.kind == SymbolKind::Constant);
    let is_open = |symbol: &Symbol| shown.lacks(&symbol.name);
    let mut chosen: Vec<_> = constants().filter(|symbol| is_open(symbol) || named == Some(&symbol.name)).collect();
    if chosen.is_empty() {
        chosen.extend(constants().next());
    }
    chosen.iter().map(|symbol| format!("{}={}", symbol.name, values_near(symbol))).collect::<Vec<_>>().join(", ")
}

fn values_near(constant: &Symbol) -> String {
    let value = constant.value.as_deref().and_then(|value| value.split(' ').next());
    match value.map(|value| (value, value.parse::<i32>().map(i64::from))) {
        Some((_, Ok(whole))) => format!("{}:{}", whole - i64::from(whole > 1), whole + 2),
        Some(("true" | "false", _)) => "false,true".into(),
        Some((other, _)) => other.into(),
        None => "1:3".into(),
    }
}
