//! A run from left to right: a lane for each variable with named values, and a plot for each number.

use std::collections::BTreeMap;

use maud::{Markup, html};
use surely_checker::Ending;
use surely_engine::Event;
use surely_model::{Domain, VarId};

use super::{Row, Run};
use crate::chart::{Axis, Chart, LEFT_MARGIN, Point, Ticks, picture, tint};
use crate::controls::notice;
use crate::words::shorten;

const MOST_LANES: usize = 24;
const MOST_PLOTS: usize = 16;
const LANE_HEIGHT: u32 = 22;
/// The plots share this height, within the limits for one.
const PLOTS_HEIGHT: u32 = 200;
const PLOT_HEIGHTS: (u32, u32) = (56, 100);
const WAIT_HEIGHT: u32 = 40;
const AXIS_HEIGHT: u32 = 46;
/// About, in the page's font.
const LETTER_WIDTH: u32 = 7;
const LONGEST_CAPTION: usize = 16;
/// A narrower timeline has each caption above its lane or plot, on a line of this height.
const ROOM_FOR_CAPTIONS: u32 = 420;
const CAPTION_HEIGHT: u32 = 15;
/// In pixels. A shorter stay is drawn as a mark of this width.
const THINNEST: i32 = 3;
/// The share of the axis past the last step, where the last state shows.
const TAIL: f64 = 0.09;

pub(super) struct Timeline<'a> {
    run: &'a Run<'a>,
    lanes: Vec<VarId>,
    plots: Vec<VarId>,
    left_out: usize,
    /// Of each step on the axis.
    positions: Vec<f64>,
    axis: Axis,
    width: u32,
    /// How far the charts are moved to the right, to make room for captions.
    indent: u32,
}

impl<'a> Timeline<'a> {
    /// A run that takes no time is drawn by step in any case.
    pub(super) fn new(run: &'a Run<'a>, by_step: bool, width: u32) -> Self {
        let domain = |variable: VarId| &run.network.variable(variable).domain;
        let mut variables = run.variables.clone();
        variables.retain(|&variable| match domain(variable) {
            Domain::Mode(_) | Domain::Real { .. } => true,
            _ => run.changes(variable),
        });
        variables.sort_by_key(|&variable| (!run.changes(variable), run.is_bystanding(variable)));
        let total = variables.len();
        let (mut plots, mut lanes): (Vec<_>, Vec<_>) = variables
            .into_iter()
            .partition(|&variable| matches!(domain(variable), Domain::Real { .. } | Domain::Int { .. }));
        plots.truncate(MOST_PLOTS);
        lanes.truncate(MOST_LANES);
        plots.sort_by_key(|&variable| (!domain(variable).is_continuous(), variable));
        lanes.sort_by_key(|&variable| (!matches!(domain(variable), Domain::Mode(_)), variable));

        let times: Vec<f64> = run.moments.iter().map(|moment| moment.time.to_f64()).collect();
        let timed = !by_step && times.first() < times.last() && times.iter().all(|time| time.is_finite());
        let positions = if timed { times } else { run.moments.iter().map(|moment| moment.number as f64).collect() };
        let (first, last) = (positions[0], positions[positions.len() - 1]);
        let tail = ((last - first) * TAIL).max(if timed { 0.0 } else { 1.0 });
        let axis =
            Axis { ticks: if timed { Ticks::Any } else { Ticks::Whole }, ..Axis::around([first, last + tail], 0.0) };

        let letters =
            |variable: &VarId| run.network.variable(*variable).name.chars().count().min(LONGEST_CAPTION) as u32;
        let gutter = (plots.iter().map(|plot| letters(plot) * LETTER_WIDTH + 40))
            .chain(lanes.iter().map(|lane| letters(lane) * LETTER_WIDTH + 8));
        let indent = gutter.max().filter(|_| width >= ROOM_FOR_CAPTIONS).unwrap_or(0).saturating_sub(LEFT_MARGIN);
        Self { run, left_out: total - lanes.len() - plots.len(), lanes, plots, positions, axis, width, indent }
    }

    /// Where each step stands in the picture, and then the end of the axis.
    fn columns(&self) -> Vec<i32> {
        let points = self.positions.iter().chain([&self.axis.range.end]).map(|&position| (position, 0.0));
        self.ruler().pixels(points).into_iter().map(|(x, _)| x + self.indent as i32).collect()
    }

    /// Each lane and plot is a picture of its own, so that the others close up when it is hidden.
    pub(super) fn draw(&self) -> Markup {
        let (columns, first) = (self.columns(), self.run.moments[0].number);
        let steps = self.run.rows.iter().filter_map(|row| match row {
            Row::Step { number, .. } => Some((*number, columns[number - first])),
            Row::Fold(_) => None,
        });
        let ruler = html! { g transform={ "translate(" (self.indent) " -6)" } { (self.ruler().axes()) } };
        html! {
            .timeline data-columns=(serde_json::json!(steps.collect::<BTreeMap<_, _>>())) {
                @if let Some(wait) = self.wait(&columns) { (picture("wait", self.width, WAIT_HEIGHT, "The wait for the effect", wait)) }
                @for &variable in &self.lanes { (self.strip("lane", variable, LANE_HEIGHT, self.lane(variable, &columns))) }
                @for &variable in &self.plots { (self.strip("plot", variable, self.plot_height(), self.plot(variable))) }
                (picture("ruler", self.width, AXIS_HEIGHT - 6, "The run from left to right", ruler))
                @if self.left_out > 0 { (notice(&format!("No room to draw {} more variables.", self.left_out))) }
            }
        }
    }

    /// A bar from the cause to the end of the run, and over it the loop.
    fn wait(&self, columns: &[i32]) -> Option<Markup> {
        let (wait, first, last) = (self.run.wait?, self.run.moments[0].number, self.run.moments.len() - 1);
        let column = |step: usize| Some(columns[Some(step.saturating_sub(first)).filter(|at| *at <= last)?]);
        let (start, end) = (column(wait.cause.unwrap_or(0))?, columns[last + usize::from(wait.is_endless())]);
        let stem = self.run.stem().and_then(column);
        Some(html! {
            line .waiting x1=(start) x2=(end) y1="30" y2="30" {}
            @if let Some(stem) = stem { path .again d={ "M" (columns[last].max(stem + 8)) " 30V18H" (stem) "V28m-4 -5l4 5l4 -5" } {} }
            @if wait.cause.is_some() { circle cx=(start) cy="30" r="4" { title { "the cause" } } }
            @if let Ending::Deadlock { .. } = wait.ending { rect x=(columns[last] - 1) y="22" width="3" height="16" {} }
            text x=(columns[last + 1]) y="12" text-anchor="end" { (wait.ending) }
        })
    }

    fn strip(&self, class: &str, variable: VarId, height: u32, drawing: Markup) -> Markup {
        let name = &self.run.network.variable(variable).name;
        let (above, baseline, longest) = match self.width < ROOM_FOR_CAPTIONS {
            true => (CAPTION_HEIGHT, CAPTION_HEIGHT - 3, (self.width / LETTER_WIDTH) as usize),
            false => (0, height / 2 + 4, LONGEST_CAPTION),
        };
        let content = html! {
            text .caption y=(baseline) { title { (name) } (shorten(name, longest)) }
            g transform={ "translate(0 " (above) ")" } { (drawing) }
            line .cursor y2=(above + height) {}
        };
        let class = if self.run.is_bystanding(variable) { format!("{class} bystander") } else { class.to_owned() };
        picture(&class, self.width, above + height, name, content)
    }

    fn plot_height(&self) -> u32 {
        (PLOTS_HEIGHT / self.plots.len().max(1) as u32).clamp(PLOT_HEIGHTS.0, PLOT_HEIGHTS.1)
    }

    fn ruler(&self) -> Chart {
        let x = self.axis.clone().titled(if self.axis.ticks == Ticks::Whole { "step" } else { "time" });
        let y = Axis { ticks: Ticks::Hidden, ..Axis::around([], 0.0) };
        Chart { width: self.width - self.indent, height: AXIS_HEIGHT, x, y }
    }

    fn lane(&self, variable: VarId, columns: &[i32]) -> Markup {
        let moments = &self.run.moments;
        let value = |step: usize| &moments[step].state[variable.index()];
        let starts: Vec<usize> =
            (0..moments.len()).filter(|&step| step == 0 || value(step) != value(step - 1)).collect();
        let ends = starts.iter().skip(1).copied().chain([moments.len()]);
        let mut stays: Vec<_> =
            starts.iter().zip(ends).map(|(&start, end)| (start, columns[end] - columns[start])).collect();
        // A stay of no time is a thin mark, on top of its neighbours. It hides any other at the same place.
        stays.sort_by_key(|(_, width)| *width < THINNEST);
        stays.dedup_by_key(|(start, width)| (*width < THINNEST, columns[*start] / THINNEST));
        html! {
            @for (start, width) in stays {
                @let name = self.run.network.show(variable, value(start));
                @let room = (width.max(0) as u32).saturating_sub(4) / (LETTER_WIDTH - 1);
                g class={ "stay " (tint(value(start).to_int().unwrap_or(0) as usize)) } {
                    title { (name) }
                    rect x=(columns[start] - i32::from(width < THINNEST)) y="2" width=(width.max(THINNEST)) height=(LANE_HEIGHT - 5) rx="2" {}
                    @if room >= 3 { text x=(columns[start] + 4) y="14.5" { (shorten(&name, room as usize)) } }
                }
            }
        }
    }

    fn plot(&self, variable: VarId) -> Markup {
        let mut points: Vec<Point> = Vec::new();
        for (moment, &position) in self.run.moments.iter().zip(&self.positions) {
            // Only a delay changes a value gradually.
            if let (Some(&(_, before)), Some(Event::Jump { .. })) = (points.last(), moment.event) {
                points.push((position, before));
            }
            if let Some(&(start, _)) = points.last() {
                let stride = (position - start) / (moment.way.len() + 1) as f64;
                let times = (1u32..).map(|piece| start + stride * f64::from(piece));
                points.extend(times.zip(moment.way.iter().map(|values| values[variable.index()])));
            }
            points.push((position, moment.state[variable.index()].to_f64()));
        }
        let continuous = self.run.network.variable(variable).domain.is_continuous();
        if let Some(&(_, last)) = points.last().filter(|_| !continuous) {
            points.push((self.axis.range.end, last));
        }
        let ticks = if continuous { Ticks::Any } else { Ticks::Whole };
        let y = Axis { ticks, ..Axis::around(points.iter().map(|(_, value)| *value), 0.08) };
        let chart = Chart { width: self.width - self.indent, height: self.plot_height(), x: self.axis.clone(), y };
        html! {
            g transform={ "translate(" (self.indent) ")" } {
                (chart.axes())
                g .marks .value { (chart.line(points)) }
            }
        }
    }
}
