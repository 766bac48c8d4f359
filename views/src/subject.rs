//! What the views are about.

use maud::{Markup, html};
use surely_checker::Outcome;
use surely_engine::{EndTrace, Survey, Trace};
use surely_lang::Source;
use surely_model::{Check, Model, Network, NetworkId};

use crate::controls::{Form, select};

/// A model, and what is known about it.
pub struct Subject<'a> {
    pub sources: &'a [Source],
    pub model: &'a Model,
    /// One for each of the model's checks.
    pub checks: Vec<Checked<'a>>,
    pub surveys: Vec<(NetworkId, &'a Survey)>,
}

pub struct Checked<'a> {
    /// Its name, made unique.
    pub id: &'a str,
    pub check: &'a Check,
    /// With none, it has not been checked since its meaning last changed.
    pub outcome: Option<&'a Outcome>,
    /// An answer is on its way.
    pub running: bool,
    /// Its run has yet to get its turn.
    pub waiting: bool,
}

impl<'a> Subject<'a> {
    /// The check that the form names, if it is eligible, or else the best one.
    pub fn chosen(&self, form: &Form, eligible: impl Fn(&Checked) -> bool) -> Option<&Checked<'a>> {
        let named = |checked: &Checked| form.get("check") == Some(checked.id);
        let violated = |checked: &Checked| checked.outcome.is_some_and(crate::results::is_violation);
        self.checks
            .iter()
            .filter(|checked| eligible(checked))
            .min_by_key(|checked| (!named(checked), !violated(checked)))
    }

    pub(crate) fn check_picker(&self, chosen: &Checked, eligible: impl Fn(&Checked) -> bool) -> Markup {
        let ids = self.checks.iter().filter(|checked| eligible(checked)).map(|checked| (checked.id, checked.id));
        select("check", "Check", ids, chosen.id)
    }

    /// The network that the form names, or that its check is about. A PHAVer program has several.
    pub fn network(&self, form: &Form) -> Option<(NetworkId, &'a Network)> {
        let last = (self.model.networks.len() as u32).checked_sub(1)?;
        let named = form.number("network").filter(|number| *number <= last).map(NetworkId);
        let id = named.or_else(|| Some(self.chosen(form, |_| true)?.check.network)).unwrap_or(NetworkId(last));
        Some((id, self.model.networks.get(id.index())?))
    }

    pub(crate) fn network_picker(&self, chosen: NetworkId) -> Markup {
        let names = self.model.networks.iter().enumerate().map(|(id, network)| (id.to_string(), network.name.as_str()));
        html! { @if self.model.networks.len() > 1 { (select("network", "System", names, &chosen.0.to_string())) } }
    }

    pub(crate) fn survey(&self, network: NetworkId) -> Option<&'a Survey> {
        self.surveys.iter().find(|(id, _)| *id == network).map(|(_, survey)| *survey)
    }
}

impl<'a> Checked<'a> {
    pub fn trace(&self) -> Option<&'a Trace> {
        self.outcome?.trace.as_ref()
    }

    /// Its own, or one to an end of its range.
    pub fn has_traces(&self) -> bool {
        self.outcome.is_some_and(Outcome::has_traces)
    }

    /// The run to the end of its range that the form names. A check with no trace of its own has the last by default.
    pub(crate) fn end(&self, form: &Form) -> Option<&'a EndTrace> {
        let ends = &self.outcome?.ends;
        let named = ends.iter().find(|end| form.get("end") == Some(end.side.name()));
        named.or(ends.last().filter(|_| self.trace().is_none()))
    }

    /// The one that the trace view shows.
    pub fn chosen_trace(&self, form: &Form) -> Option<&'a Trace> {
        self.end(form).map(|end| &end.trace).or(self.trace())
    }
}
