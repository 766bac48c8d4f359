//! The steps of a run, one in each row.

use maud::{Markup, html};
use surely_engine::{Event, Firing};
use surely_model::{Domain, Network, Span, Value, VarId};

use super::{Moment, Run};
use crate::controls::notice;
use crate::diagram::Control;
use crate::parts;
use crate::places::Places;
use crate::words::{exactly, rounded, shorten};

const MOST_COLUMNS: usize = 48;

/// `columns` are the places of the steps in the timeline.
pub(super) fn table(run: &Run, places: &Places, columns: &[i32]) -> Markup {
    let network = run.network;
    let mut variables: Vec<_> = run.variables.iter().map(|&variable| (variable, run.changes(variable))).collect();
    variables.sort_by_key(|(_, changes)| !changes);
    variables.truncate(MOST_COLUMNS);
    variables.sort();
    let controls: Vec<VarId> = network.automata.iter().filter_map(Control::of).map(Control::variable).collect();
    let timed = run.moments.iter().any(|moment| moment.time.is_true());
    html! {
        .steps .scroll {
            table {
                thead { tr {
                    th { "Step" }
                    @if timed { th { "Time" } }
                    th { "Event" }
                    @for (variable, changes) in &variables { th .fixed[!changes] { (network.variable(*variable).name) } }
                } }
                tbody data-keys="reveal" {
                    @for (row, (moment, column)) in run.moments.iter().zip(columns).enumerate() {
                        tr data-item data-step=(moment.number) data-x=(column) data-start[row + 1 == run.moments.len()]
                            data-lit=(lit(run, moment, &controls)) data-at=(places.at(spans(network, moment))) {
                            td .hint { (moment.number) }
                            @if timed { td { (number(&moment.time)) } }
                            td { (describe(network, moment.event)) }
                            @for &(variable, changes) in &variables { (cell(network, moment, variable, changes)) }
                        }
                    }
                }
            }
            @if variables.len() < run.variables.len() {
                (notice(&format!("Showing {} of {} variables.", variables.len(), run.variables.len())))
            }
        }
    }
}

fn cell(network: &Network, moment: &Moment, variable: VarId, ever_changes: bool) -> Markup {
    let value = &moment.state[variable.index()];
    let shown = match network.variable(variable).domain {
        Domain::Mode(_) | Domain::Enum(_) => html! { (network.show(variable, value)) },
        _ => number(value),
    };
    match moment.before.map(|before| before[variable.index()] != *value) {
        Some(true) => html! { td { mark { (shown) } } },
        changed => html! { td .same[changed.is_some()] .fixed[!ever_changes] { span { (shown) } } },
    }
}

/// A long fraction is rounded, with the exact value as its tooltip.
fn number(value: &Value) -> Markup {
    let exact = exactly(value);
    html! {
        @if exact.len() > 11 {
            span title=(shorten(&exact, 400)) { "≈" (rounded(value.to_f64(), 6)) }
        } @else {
            (exact)
        }
    }
}

fn firings(event: Option<&Event>) -> &[Firing] {
    match event {
        Some(Event::Jump { firings, .. }) => firings,
        _ => &[],
    }
}

pub(crate) fn describe(network: &Network, event: Option<&Event>) -> Markup {
    let name = |firing: &Firing| {
        let automaton = network.automaton(firing.automaton);
        let target =
            automaton.edges[firing.edge.index()].branches.get(firing.branch as usize).and_then(|branch| branch.target);
        match target.map(|mode| automaton.modes[mode.index()].name.as_str()) {
            Some(mode) if !mode.is_empty() => format!("{} → {mode}", automaton.name),
            _ => automaton.name.clone(),
        }
    };
    html! {
        @match event {
            None => span .hint { "start" },
            Some(Event::Delay(delay)) => span .hint { "wait " (number(&delay.clone().into())) },
            Some(Event::Jump { firings, .. }) if firings.is_empty() => span .hint { "deadlock" },
            Some(Event::Jump { action, firings }) => {
                @if let Some(action) = action { b { (network.actions[action.index()].name) } ": " }
                @let names = firings.iter().map(name).collect::<Vec<_>>().join(", ");
                span title=[Some(&names).filter(|names| names.len() > 48)] { (shorten(&names, 48)) }
            }
        }
    }
}

pub(crate) fn edges(network: &Network, event: &Event) -> Vec<Span> {
    firings(Some(event))
        .iter()
        .map(|firing| network.automaton(firing.automaton).edges[firing.edge.index()].span)
        .collect()
}

/// The edges that fire or else the modes in which time passes.
fn spans(network: &Network, moment: &Moment) -> Vec<Span> {
    if let Some(jump @ Event::Jump { .. }) = moment.event {
        return edges(network, jump);
    }
    let modes = network
        .automata
        .iter()
        .filter_map(|automaton| automaton.modes.get(moment.state[automaton.mode_variable.index()].to_int()? as usize));
    modes.filter(|mode| !mode.name.is_empty()).map(|mode| mode.span).take(MOST_COLUMNS).collect()
}

fn lit(run: &Run, moment: &Moment, controls: &[VarId]) -> String {
    let boxes =
        controls.iter().filter_map(|&variable| Some(parts::value(variable, moment.state[variable.index()].to_int()?)));
    let arrows = firings(moment.event).iter().flat_map(|firing| {
        [parts::edge(firing.automaton, firing.edge), parts::branch(firing.automaton, firing.edge, firing.branch)]
    });
    boxes.chain(arrows).chain([parts::step(run.origin, moment.number)]).collect::<Vec<_>>().join(" ")
}
