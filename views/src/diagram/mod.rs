//! The automata as state diagrams.

mod control;
mod draw;
mod formula;
mod graph;

pub(crate) use control::{Control, conjuncts};
use maud::{Markup, html};
use surely_engine::Survey;
use surely_model::{AutomatonId, Network};

use crate::controls::{Form, notice, placeholder, select, toggle};
use crate::places::Places;
use crate::subject::Subject;
use crate::words::counted;

const MOST_AUTOMATA: usize = 12;

impl Subject<'_> {
    pub fn diagram_view(&self, form: &Form) -> String {
        diagrams(self, &Places::new(self.sources), Some(form)).into_string()
    }
}

/// With no form, it offers nothing that needs a server.
pub(crate) fn diagrams(subject: &Subject, places: &Places, form: Option<&Form>) -> Markup {
    let found = subject.network(form.unwrap_or(&Form::default())).filter(|(_, network)| !network.automata.is_empty());
    let Some((network_id, network)) = found else { return placeholder("This model has no automaton yet.") };
    let survey = subject.survey(network_id);
    let names = || network.automata.iter().map(|automaton| (automaton.name.as_str(), automaton.name.as_str()));
    let wanted = form.and_then(|form| form.get("automaton"));
    let only = network.automaton_ids().find(|id| Some(network.automaton(*id).name.as_str()) == wanted);
    let shown: Vec<_> = only.map_or_else(|| network.automaton_ids().take(MOST_AUTOMATA).collect(), |id| vec![id]);
    html! {
        .toolbar {
            @if form.is_some() { (subject.network_picker(network_id)) }
            @if form.is_some() && network.automata.len() > 1 {
                (select("automaton", "Automaton", [("", "All")].into_iter().chain(names()), wanted.unwrap_or_default()))
            }
            (toggle("fit", "Fit to width", true))
            @if survey.is_some() { span .hint .about-dashes { "Dashed parts are never reached." } }
        }
        @if only.is_none() && network.automata.len() > shown.len() {
            (notice(&format!("Showing {} of {} automata.", shown.len(), network.automata.len())))
        }
        .diagrams data-keys="jump" { @for id in shown { (figure(network, id, survey, places, form)) } }
    }
}

fn figure(network: &Network, id: AutomatonId, survey: Option<&Survey>, places: &Places, form: Option<&Form>) -> Markup {
    let automaton = network.automaton(id);
    let centre_field = format!("centre-{}", id.0);
    let centre = form.and_then(|form| form.number(&centre_field));
    let graph = graph::build(network, id, survey, centre);
    html! {
        figure {
            figcaption role="link" data-item data-at=(places.at([automaton.span])) { (automaton.name) }
            @if graph.boxes_drawn < graph.all_boxes.len() {
                (notice(&format!("Showing {} of {} modes.", graph.boxes_drawn, graph.all_boxes.len())))
                @if form.is_some() {
                    @let modes = graph.all_boxes.iter().map(|(value, name)| (value.to_string(), name.as_str()));
                    @let modes = [(String::new(), "the initial mode")].into_iter().chain(modes);
                    (select(&centre_field, "Start from", modes, &centre.map(|centre| centre.to_string()).unwrap_or_default()))
                }
            } @else if graph.edges_left_out > 0 {
                (notice(&format!("No room for {}.", counted(graph.edges_left_out, "more edge"))))
            }
            @if !graph.nodes.is_empty() { .scroll { (draw::draw(&graph, &automaton.name, places)) } }
            @for edge in &graph.loose {
                p .edge .loose .unreached[edge.unreached] role="link" data-item data-part=(edge.part) data-at=(places.at([edge.span])) {
                    @for line in &edge.lines { span class=(line.role) { (line.text) } " " }
                }
            }
        }
    }
}
