//! One check over many settings of the constants.

mod plot;
mod scales;
pub(crate) mod spreadsheet;

use maud::{Markup, html};
use serde::{Deserialize, Serialize};
use surely_checker::Outcome;

pub(crate) use self::plot::plot;
use crate::chart::Room;
use crate::controls::{Form, button, notice, placeholder, prose, select, text_field};
use crate::results;

const MOST_ROWS: usize = 1_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Experiment {
    pub check: String,
    /// The names of the constants that are set.
    pub constants: Vec<String>,
    pub rows: Vec<Row>,
    pub stage: Stage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    /// Other work has the machine.
    Waiting,
    Running,
    Ended,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    /// One for each constant.
    pub values: Vec<String>,
    /// With none, it has not been checked. The error says why it could not be.
    pub outcome: Option<Result<Outcome, String>>,
}

/// `problem` is what the user should know first, such as a mistake in the values. A model whose constants have no
/// values yet has no `checks` either.
pub fn experiment_view(
    form: &Form,
    checks: &[String],
    experiment: Option<&Experiment>,
    problem: Option<&str>,
) -> String {
    let running = experiment.is_some_and(|experiment| experiment.stage != Stage::Ended);
    let options = checks.iter().map(|id| (id, id.as_str()));
    let body = html! {
        .toolbar {
            @if !checks.is_empty() { (select("check", "Check", options, form.get("check").unwrap_or_default())) }
            (text_field("values", "Values", form.get("values").unwrap_or_default(), "N=2:10, P=0.1:0.1:0.9", "run"))
        }
        .toolbar {
            (button("run", "Run", !running))
            (button("cancel", "Cancel", running))
            (button("export", "Export CSV", experiment.is_some()))
        }
        @if let Some(problem) = problem { (notice(problem)) }
        @match experiment {
            Some(experiment) => (experiment.outcomes(form.room(), Some(form))),
            None => (placeholder("Give values to one constant or more: a range such as N=2:10, one with a step such as \
                P=0.1:0.1:0.9, or a list such as K=1,4,16.")),
        }
    };
    body.into_string()
}

impl Experiment {
    /// With no form, it offers nothing that needs a server.
    pub(crate) fn outcomes(&self, room: Room, form: Option<&Form>) -> Markup {
        let answered = || self.rows.iter().filter_map(|row| Some((&row.values, row.outcome.as_ref()?)));
        let (done, total) = (answered().count(), self.rows.len());
        html! {
            header .toolbar role="status" {
                h2 { (self.check) }
                @if self.stage != Stage::Ended { progress max=(total) value=(done) {} }
                span .hint {
                    (done) " of " (total) " settings"
                    @if self.stage == Stage::Waiting { ", waiting for another run" }
                    @if self.stage == Stage::Ended && done < total { ", cancelled" }
                }
            }
            (plot(self, room, form))
            @if done > MOST_ROWS { (notice(&format!("Showing {MOST_ROWS} of {done} rows. The CSV file has them all."))) }
            .sheet .scroll {
                table {
                    thead { tr { @for name in &self.constants { th { (name) } } th { "Verdict" } th { "Answer" } } }
                    tbody {
                        @for (values, outcome) in answered().take(MOST_ROWS) {
                            tr {
                                @for value in values { td { (value) } }
                                @match outcome {
                                    Ok(outcome) => { td { (results::badge(outcome)) } td .prose { (results::detail(outcome)) } }
                                    Err(reason) => { td { span .badge .error { "error" } } td .prose { (prose(reason)) } }
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}
