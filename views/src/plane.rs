//! Sets of states or of parameter values, on the plane of two variables.

use std::cmp::Reverse;

use maud::{Markup, html};
use surely_engine::{Layer, Projection};

use crate::chart::{Axis, Chart, Point, legend, picture, tint};
use crate::controls::notice;
use crate::words::shorten;

const MOST_POLYGONS: usize = 5_000;
const MOST_IN_LEGEND: usize = 20;

type Corners = Vec<[f64; 2]>;

/// A state of a trace, to draw on top.
pub(crate) struct Waypoint {
    pub(crate) at: Point,
    /// The points that lead here, if the way is not straight.
    pub(crate) way: Vec<Point>,
    /// Whether it was reached in no time.
    pub(crate) jumped: bool,
    pub(crate) part: String,
}

/// The reachable states that are drawn in one colour.
pub(crate) struct Shade<'a> {
    pub(crate) name: &'a str,
    pub(crate) tint: usize,
    pub(crate) polygons: Vec<&'a Corners>,
}

/// The reachable states by mode, over the bad region and under a trace.
pub(crate) fn reachable(projection: &Projection, shades: &[Shade], trace: &[Waypoint], width: u32) -> Markup {
    let chart = chart(projection, trace, width);
    let bad =
        || projection.layers.iter().filter(|layer| layer.bad).flat_map(|layer| &layer.polygons).take(MOST_POLYGONS);
    let total: usize = shades.iter().map(|shade| shade.polygons.len()).sum();
    let share = if total > MOST_POLYGONS { (MOST_POLYGONS / shades.len()).max(1) } else { total };
    // Small areas go on top, where they can be seen and pointed at.
    let mut stacked: Vec<_> = shades.iter().collect();
    stacked.sort_by_cached_key(|shade| Reverse(largest(&chart, &shade.polygons)));
    let content = html! {
        (chart.axes())
        (area(&chart, "bad region", "area forbidden bad", bad()))
        @for shade in stacked {
            (area(&chart, shade.name, &format!("area {}", tint(shade.tint)), shade.polygons.iter().copied().take(share)))
        }
        (area(&chart, "bad region", "border bad", bad()))
        (run(&chart, trace))
    };
    let entries = (shades.iter().take(MOST_IN_LEGEND).map(|shade| (tint(shade.tint), shade.name)))
        .chain(bad().next().map(|_| ("bad".to_owned(), "bad region")))
        .chain(trace.first().map(|_| ("run".to_owned(), "trace")));
    html! {
        figure .stack {
            (picture("plane", chart.width, chart.height, "The reachable states", content))
            (legend(entries))
            @if shades.len() > 1 { p .hint { "Modes may overlap. Point at a name to see its states alone." } }
            @if shades.len() > MOST_IN_LEGEND {
                p .hint { (shades.len() - MOST_IN_LEGEND) " more modes are drawn. Point at an area to see its name." }
            }
            @if total > MOST_POLYGONS { (notice(&format!("Only a part of the {total} polygons is drawn."))) }
            @if !projection.exact {
                (notice("This is not the exact set: the search over-approximated it, or was stopped early."))
            }
        }
    }
}

/// The area of the largest polygon, in thousandths of the picture's.
fn largest(chart: &Chart, polygons: &[&Corners]) -> u32 {
    let whole = (chart.x.range.end - chart.x.range.start) * (chart.y.range.end - chart.y.range.start);
    let doubled = |corners: &Corners| {
        let sides = corners.iter().zip(corners.iter().cycle().skip(1));
        sides.map(|([x, y], [next_x, next_y])| x * next_y - next_x * y).sum::<f64>().abs()
    };
    polygons.iter().map(|corners| (500.0 * doubled(corners) / whole) as u32).max().unwrap_or(0)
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
        @for layer in layers() { (area(&chart, &layer.name, &format!("area {}", class(layer)), &layer.polygons)) }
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
    Chart { width, height: (width * 5 / 6).clamp(280, 560), x, y }
}

fn area<'a>(chart: &Chart, name: &str, class: &str, polygons: impl IntoIterator<Item = &'a Corners>) -> Markup {
    let polygons = polygons.into_iter().map(|corners| corners.iter().map(|&[x, y]| (x, y)).collect());
    html! { g class={ "marks " (class) } data-name=(name) { title { (name) } (chart.polygons(polygons)) } }
}

fn run(chart: &Chart, trace: &[Waypoint]) -> Markup {
    let segments = |jumped: bool| {
        let pairs = trace.windows(2).filter(move |pair| pair[1].jumped == jumped);
        html! { @for pair in pairs { (chart.line([&[pair[0].at][..], &pair[1].way[..], &[pair[1].at][..]].concat())) } }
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
