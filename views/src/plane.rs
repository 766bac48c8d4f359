//! Sets of states or of parameter values, on the plane of two variables.

use maud::{Markup, html};
use surely_engine::{Layer, Projection};

use crate::chart::{Axis, Chart, Point, legend, picture, tint};
use crate::controls::notice;
use crate::words::shorten;

const MOST_POLYGONS: usize = 5_000;
const MOST_IN_LEGEND: usize = 20;

/// A state of a trace, to draw on top.
pub(crate) struct Waypoint {
    pub(crate) at: Point,
    /// Whether it was reached in no time.
    pub(crate) jumped: bool,
    pub(crate) part: String,
}

/// The reachable states by mode, over the bad region and under a trace.
pub(crate) fn reachable(projection: &Projection, trace: &[Waypoint], width: u32) -> Markup {
    let chart = chart(projection, trace, width);
    let (bad, reached): (Vec<_>, Vec<_>) = projection.layers.iter().partition(|layer| layer.bad);
    let total: usize = reached.iter().map(|layer| layer.polygons.len()).sum();
    let share = if total > MOST_POLYGONS { (MOST_POLYGONS / reached.len()).max(1) } else { total };
    let content = html! {
        (chart.axes())
        @for layer in &bad {
            (area(&chart, layer, "area forbidden bad", MOST_POLYGONS))
            (area(&chart, layer, "border bad", MOST_POLYGONS))
        }
        @for (index, layer) in reached.iter().enumerate().take(MOST_POLYGONS) {
            (area(&chart, layer, &format!("area {}", tint(index)), share))
        }
        (run(&chart, trace))
    };
    let names: Vec<_> = reached.iter().take(MOST_IN_LEGEND).map(|layer| name(layer)).collect();
    let entries = (names.iter().enumerate().map(|(index, name)| (tint(index), name.as_str())))
        .chain(bad.iter().any(|layer| !layer.polygons.is_empty()).then(|| ("bad".to_owned(), "bad region")))
        .chain(trace.first().map(|_| ("run".to_owned(), "trace")));
    html! {
        figure .stack {
            (picture("plane", chart.width, chart.height, "The reachable states", content))
            (legend(entries))
            @if reached.len() > names.len() {
                p .hint { (reached.len() - names.len()) " more modes are drawn. Point at an area to see its name." }
            }
            @if total > MOST_POLYGONS { (notice(&format!("Only a part of the {total} polygons is drawn."))) }
            @if !projection.exact {
                (notice("This is not the exact set: the search over-approximated it, or was stopped early."))
            }
        }
    }
}

/// The safe, unsafe and undecided values of two parameters.
pub(crate) fn region(projection: &Projection, width: u32) -> Markup {
    let chart = chart(projection, &[], width.min(560));
    let class = |layer: &Layer| match layer.name.as_str() {
        "safe" => "safe",
        "undecided" => "undecided",
        _ => "bad",
    };
    let layers = || projection.layers.iter().filter(|layer| !layer.polygons.is_empty());
    let content = html! {
        (chart.axes())
        @for layer in layers() { (area(&chart, layer, &format!("area {}", class(layer)), MOST_POLYGONS)) }
    };
    html! {
        figure .stack {
            (picture("plane", chart.width, chart.height, "The safe values of the parameters", content))
            (legend(layers().map(|layer| (class(layer).to_owned(), layer.name.as_str()))))
        }
    }
}

fn chart(projection: &Projection, trace: &[Waypoint], width: u32) -> Chart {
    let axis = |index: usize, coordinate: fn(&Waypoint) -> f64| {
        let values = projection.window[index].into_iter().chain(trace.iter().map(coordinate));
        Axis::around(values, 0.0).titled(&shorten(&projection.axes[index], 48))
    };
    let (x, y) = (axis(0, |waypoint| waypoint.at.0), axis(1, |waypoint| waypoint.at.1));
    Chart { width, height: (width * 3 / 4).clamp(280, 520), x, y }
}

fn name(layer: &Layer) -> String {
    if layer.name.is_empty() { "reachable".to_owned() } else { shorten(&layer.name, 60) }
}

fn area(chart: &Chart, layer: &Layer, class: &str, most: usize) -> Markup {
    let polygons = layer.polygons.iter().take(most).map(|corners| corners.iter().map(|&[x, y]| (x, y)).collect());
    html! { g class={ "marks " (class) } { title { (layer.name) } (chart.polygons(polygons)) } }
}

fn run(chart: &Chart, trace: &[Waypoint]) -> Markup {
    let segments = |jumped| {
        let pairs = trace.windows(2).filter(move |pair| pair[1].jumped == jumped && pair[0].at != pair[1].at);
        chart.polygons(pairs.map(|pair| vec![pair[0].at, pair[1].at]))
    };
    html! {
        g .marks .run .jumps { (segments(true)) }
        g .marks .run {
            (segments(false))
            @for (waypoint, (x, y)) in trace.iter().zip(chart.pixels(trace.iter().map(|waypoint| waypoint.at))) {
                circle cx=(x) cy=(y) r="2.5" data-part=(waypoint.part) {}
            }
        }
    }
}
