//! The answers of an experiment over the constant that has the most values.

use std::collections::{BTreeSet, HashMap};

use maud::{Markup, html};
use surely_checker::Outcome;

use super::scales::{Scale, Switch};
use super::{Experiment, Row};
use crate::chart::{Axis, Chart, Room, Side, Ticks, legend, picture, tint};
use crate::controls::{Form, notice};
use crate::results;
use crate::words::shorten;

const MOST_SERIES: usize = 10;
const MOST_POINTS_IN_A_SERIES: usize = 300;

/// The rows that agree on all the other constants.
struct Series<'a> {
    name: String,
    points: Vec<(f64, &'a Row, &'a Outcome)>,
}

impl Series<'_> {
    /// Keeps one point of every `stride`, which is a violation if one of them is.
    fn thin(&mut self, stride: usize) {
        let kept =
            self.points.chunks(stride).map(|all| *all.iter().find(|it| results::is_violation(it.2)).unwrap_or(&all[0]));
        self.points = kept.collect();
    }

    fn on(&self, x: &Axis) -> Self {
        Self { name: self.name.clone(), points: self.points.iter().copied().filter(|it| x.holds(it.0)).collect() }
    }
}

pub(crate) fn plot(experiment: &Experiment, room: Room, form: Option<&Form>) -> Markup {
    let column = |constant: usize| experiment.rows.iter().map(move |row| row.values[constant].as_str());
    let distinct = |constant: usize| column(constant).collect::<BTreeSet<_>>().len();
    let numeric =
        (0..experiment.constants.len()).filter(|&constant| column(constant).all(|value| number(value).is_some()));
    let Some(across) = numeric.rev().max_by_key(|&constant| distinct(constant)) else { return html! {} };
    let others: Vec<_> =
        (0..experiment.constants.len()).filter(|&other| other != across && distinct(other) > 1).collect();

    let mut all = series(experiment, across, &others);
    let total = all.len();
    all.truncate(MOST_SERIES);
    let stride = all.iter().map(|series| series.points.len().div_ceil(MOST_POINTS_IN_A_SERIES)).fold(1, usize::max);
    all.iter_mut().for_each(|series| series.thin(stride));
    let positions = || column(across).filter_map(number);
    let outcomes = all.iter().flat_map(|series| &series.points).map(|(.., outcome)| *outcome);
    let answers: Vec<_> = outcomes.filter_map(Heights::of).flat_map(|heights| heights.dots).collect();
    let switches = [Switch::across(positions().collect(), form), Switch::up(&answers, form)];
    let pairs: Vec<_> = switches[0].scales.iter().flat_map(|x| switches[1].scales.iter().map(|y| [*x, *y])).collect();
    let setting = |pair: &[Scale; 2]| switches.iter().zip(pair).filter_map(|(it, scale)| it.setting(*scale)).collect();
    let settings: Vec<_> = pairs.iter().map(setting).map(|names: Vec<_>| names.join(" ")).collect();
    let draw = |width, setting: usize| {
        let [x_scale, y_scale] = pairs[setting];
        let mut x = x_scale.axis(positions(), 0.04).titled(&experiment.constants[across]);
        if x_scale == Scale::Linear && positions().all(|position| position.fract() == 0.0) {
            x.ticks = Ticks::Whole;
        }
        let is_cut = positions().any(|position| !x.holds(position));
        let all: Vec<_> = all.iter().map(|series| series.on(&x)).collect();
        html! {
            @if answers.is_empty() { (verdicts(&all, x, width)) } @else { (curves(&all, x, y_scale, &experiment.check, width)) }
            @if is_cut { (notice("This axis has no place for some of the settings.")) }
        }
    };
    html! {
        .toolbar .scales { @for switch in &switches { (switch.control(form)) } }
        figure .stack {
            (room.fill_for_each(&settings.iter().map(String::as_str).collect::<Vec<_>>(), draw))
            @if stride > 1 { (notice(&format!("Drawing one point in {stride}."))) }
            @if total > all.len() { (notice(&format!("Drawing {} of {total} series.", all.len()))) }
        }
    }
}

fn number(text: &str) -> Option<f64> {
    let (numerator, denominator) = text.split_once('/').unwrap_or((text, "1"));
    Some(numerator.trim().parse::<f64>().ok()? / denominator.trim().parse::<f64>().ok()?)
        .filter(|number| number.is_finite())
}

fn series<'a>(experiment: &'a Experiment, across: usize, others: &[usize]) -> Vec<Series<'a>> {
    let (mut all, mut positions) = (Vec::<Series>::new(), HashMap::new());
    for row in &experiment.rows {
        let settings: Vec<_> =
            others.iter().map(|&other| format!("{} = {}", experiment.constants[other], row.values[other])).collect();
        let name = settings.join(", ");
        let position = *positions.entry(name.clone()).or_insert_with(|| {
            all.push(Series { name, points: Vec::new() });
            all.len() - 1
        });
        if let (Some(x), Some(Ok(outcome))) = (number(&row.values[across]), &row.outcome) {
            all[position].points.push((x, row, outcome));
        }
    }
    all.iter_mut().for_each(|series| series.points.sort_by(|left, right| left.0.total_cmp(&right.0)));
    all
}

/// Where an answer is drawn. Any of these may be infinite.
struct Heights {
    bounds: [f64; 2],
    /// Twice its value. A range, or the bounds of an unknown number, has two ends and no middle.
    dots: [f64; 2],
}

impl Heights {
    fn of(outcome: &Outcome) -> Option<Self> {
        let value = outcome.value().filter(|value| !value.is_nan());
        let bounds = outcome.bounds().or(value.zip(value)).filter(|(low, high)| low <= high)?.into();
        Some(Self { bounds, dots: value.map_or(bounds, |value| [value; 2]) })
    }

    /// The ends of the axis beyond which it lies, or its bounds are infinite.
    fn beyond(&self, y: &Axis) -> BTreeSet<Side> {
        let off =
            self.dots.iter().filter(|dot| !y.holds(**dot)).chain(self.bounds.iter().filter(|it| it.is_infinite()));
        off.map(|height| if *height > 0.0 { Side::Top } else { Side::Bottom }).collect()
    }
}

fn curves(all: &[Series], x: Axis, scale: Scale, check: &str, width: u32) -> Markup {
    let answers = || all.iter().flat_map(|series| &series.points).filter_map(|(.., outcome)| Heights::of(outcome));
    let every_height = || answers().flat_map(|heights| [heights.bounds, heights.dots]).flatten();
    let plain = scale.axis(every_height(), 0.06);
    let sides: BTreeSet<_> = answers().flat_map(|heights| heights.beyond(&plain)).collect();
    // Arrowheads need room of their own, or they would pass for the greatest value.
    let mut y = if sides.is_empty() { plain } else { scale.axis(every_height(), 0.16) }.titled(&shorten(check, 36));
    if !every_height().any(|height| y.holds(height)) {
        y.ticks = Ticks::Hidden;
    }
    let chart = Chart { width, height: 300, x, y };
    let content = html! {
        (chart.axes())
        @for (index, series) in all.iter().enumerate() { (curve(&chart, series, &tint(index))) }
    };
    let names =
        all.iter().enumerate().filter(|_| all.len() > 1).map(|(index, series)| (tint(index), series.name.as_str()));
    let mut outcomes = all.iter().flat_map(|series| &series.points).map(|(.., outcome)| *outcome);
    let violated = outcomes.find(|outcome| results::is_violation(outcome)).map(results::standing);
    html! {
        (picture("curves", chart.width, chart.height, "The answers, with their bounds", content))
        (legend(names.chain(violated.as_deref().map(|word| ("violated".to_owned(), word)))))
        @if sides.contains(&Side::Top) { p .hint { "▲ marks an answer or a bound that is infinite." } }
        @if sides.contains(&Side::Bottom) {
            p .hint { "▼ marks " @if scale == Scale::Log { "an answer of 0 or less." } @else { "minus infinity." } }
        }
    }
}

fn curve(chart: &Chart, series: &Series, tint: &str) -> Markup {
    let y = &chart.y;
    let drawn: Vec<_> = series.points.iter().filter_map(|point| Some((point, Heights::of(point.2)?))).collect();
    let is_visible = |[_, low, _, high]: &[f64; 4]| (y.share(*high) - y.share(*low)) * f64::from(chart.height) > 1.0;
    let bars = drawn.iter().map(|((x, ..), Heights { bounds: [low, high], dots })| [*x, *low, dots[0], *high]);
    let ends = if drawn.iter().any(|(_, heights)| heights.dots[0] != heights.dots[1]) { 0..2 } else { 0..1 };
    let arrows: Vec<_> = drawn
        .iter()
        .flat_map(|(point, heights)| heights.beyond(y).into_iter().map(move |side| (point, side)))
        .collect();
    let tips = arrows.iter().map(|((x, ..), side)| (*x, if *side == Side::Top { y.range.end } else { y.range.start }));
    html! {
        g class={ "marks series bounds " (tint) } data-name=(series.name) { (chart.error_bars(bars.filter(is_visible))) }
        g class={ "marks series " (tint) } data-name=(series.name) {
            @for end in ends {
                @for stretch in drawn.split(|(_, heights)| !y.holds(heights.dots[end])).filter(|it| !it.is_empty()) {
                    @let points = || stretch.iter().map(|((x, ..), heights)| (*x, heights.dots[end]));
                    (chart.line(points()))
                    @for (((_, row, outcome), _), pixel) in stretch.iter().zip(chart.pixels(points())) { (dot(pixel, 3, row, outcome)) }
                }
            }
            @for (((_, row, outcome), side), tip) in arrows.iter().zip(chart.pixels(tips)) { (side.arrow(tip, &tooltip(row, outcome))) }
        }
    }
}

/// For a check with no number: a row of dots for each series, coloured by verdict.
fn verdicts(all: &[Series], x: Axis, width: u32) -> Markup {
    let y = Axis { ticks: Ticks::Hidden, ..Axis::around([-0.6, all.len() as f64 - 0.2], 0.0) };
    let chart = Chart { width, height: 50 + 42 * all.len() as u32, x, y };
    let content = html! {
        (chart.axes())
        @for (level, series) in (0..).map(f64::from).zip(all) {
            @for (x, y) in chart.pixels([(chart.x.range.start, level)]) { text x=(x + 6) y=(y - 12) { (series.name) } }
            @for ((_, row, outcome), pixel) in series.points.iter().zip(chart.pixels(series.points.iter().map(|it| (it.0, level)))) {
                g class={ "marks " (outcome.standing()) } { (dot(pixel, 6, row, outcome)) }
            }
        }
    };
    let entry = |outcome: &Outcome| (outcome.standing().to_string(), results::standing(outcome));
    let words: BTreeSet<_> = all.iter().flat_map(|series| &series.points).map(|(.., outcome)| entry(outcome)).collect();
    html! {
        (picture("curves", chart.width, chart.height, "The verdicts", content))
        (legend(words.iter().map(|(class, word)| (class.clone(), word.as_str()))))
    }
}

fn dot((x, y): (i32, i32), radius: u32, row: &Row, outcome: &Outcome) -> Markup {
    html! { circle .violated[results::is_violation(outcome)] cx=(x) cy=(y) r=(radius) { title { (tooltip(row, outcome)) } } }
}

fn tooltip(row: &Row, outcome: &Outcome) -> String {
    format!("{}: {}", row.values.join(", "), outcome.summary())
}
