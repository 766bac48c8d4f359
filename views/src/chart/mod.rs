//! Axes and marks, drawn by plotters. Each layer is an SVG element of its own, so that the stylesheet can colour it.

mod axis;
mod room;

pub(crate) use axis::{Axis, Ticks};
use maud::{Markup, PreEscaped, html};
use plotters::prelude::*;
pub(crate) use room::Room;

/// The stylesheet has a class `tint-N` for each.
const TINTS: usize = 10;
pub(crate) const LEFT_MARGIN: u32 = 64;
const RIGHT_MARGIN: u32 = 16;

type Plot<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<Axis, Axis>>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;
pub(crate) type Point = (f64, f64);

pub(crate) fn tint(index: usize) -> String {
    format!("tint-{}", index % TINTS)
}

/// An edge of a chart.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Side {
    Left,
    Right,
    Bottom,
    Top,
}

impl Side {
    /// For the axis across and the one up, the side at its start and the side at its end.
    pub(crate) const OF_AXES: [[Self; 2]; 2] = [[Self::Left, Self::Right], [Self::Bottom, Self::Top]];

    /// An arrowhead with its tip at the pixel, for what goes on beyond this side.
    pub(crate) fn arrow(self, (x, y): (i32, i32), title: &str) -> Markup {
        let angle = match self {
            Self::Right => 0,
            Self::Bottom => 90,
            Self::Left => 180,
            Self::Top => 270,
        };
        html! { path .beyond d="M0 0L-10 5V-5Z" transform=(format!("translate({x} {y}) rotate({angle})")) { title { (title) } } }
    }
}

pub(crate) struct Chart {
    pub(crate) width: u32,
    pub(crate) height: u32,
    /// With no title it has no labels either, as in a stack of charts that share it.
    pub(crate) x: Axis,
    pub(crate) y: Axis,
}

impl Chart {
    pub(crate) fn axes(&self) -> Markup {
        let drawn = self.layer(|plot| {
            plot.configure_mesh()
                .max_light_lines(0)
                .set_all_tick_mark_size(3)
                .x_labels((self.width / 70).max(3) as usize)
                .y_labels((self.height / 36 + 3) as usize)
                .x_label_formatter(&|tick| self.x.label(*tick))
                .y_label_formatter(&|tick| self.y.label(*tick))
                .x_desc(&self.x.title)
                .y_desc(&self.y.title)
                .draw()
        });
        html! { g .axes { (drawn) } }
    }

    /// Plotters would round each point to a whole pixel, which makes a curve wobble.
    pub(crate) fn line(&self, points: impl IntoIterator<Item = Point>) -> Markup {
        let (across, up) = (&self.x.range, &self.y.range);
        let corners = self.pixels([(across.start, up.start), (across.end, up.end)]);
        let [(left, bottom), (right, top)] = corners[..] else { return html! {} };
        let along = |axis: &Axis, value, from: i32, to: i32| f64::from(from) + f64::from(to - from) * axis.share(value);
        let placed: Vec<Point> = (points.into_iter().filter(|(x, y)| self.x.holds(*x) && self.y.holds(*y)))
            .map(|(x, y)| (along(&self.x, x, left, right), along(&self.y, y, bottom, top)))
            .collect();
        let columns = placed.chunk_by(|one, next| one.0.round() == next.0.round());
        let written: Vec<_> = columns.flat_map(outline).map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
        html! { polyline fill="none" points=(written.join(" ")) {} }
    }

    /// A polygon with one corner is drawn as a dot, and one with two as a line.
    pub(crate) fn polygons(&self, polygons: impl IntoIterator<Item = Vec<Point>>) -> Markup {
        self.layer(|plot| {
            polygons.into_iter().try_for_each(|corners| match corners[..] {
                [] => Ok(()),
                [point] => plot.plotting_area().draw(&Circle::new(point, 3, BLACK.filled())),
                [_, _] => plot.plotting_area().draw(&PathElement::new(corners, BLACK)),
                _ => plot.plotting_area().draw(&Polygon::new(corners, BLACK)),
            })
        })
    }

    /// Each bar is a position, then its lower end, middle and upper end.
    pub(crate) fn error_bars(&self, bars: impl IntoIterator<Item = [f64; 4]>) -> Markup {
        let bars =
            bars.into_iter().map(|[x, low, middle, high]| ErrorBar::new_vertical(x, low, middle, high, BLACK, 8));
        self.layer(|plot| plot.draw_series(bars).map(drop))
    }

    /// Where points lie in the picture, for marks that respond to the user.
    pub(crate) fn pixels(&self, points: impl IntoIterator<Item = Point>) -> Vec<(i32, i32)> {
        let mut pixels = Vec::new();
        self.layer(|plot| {
            pixels.extend(points.into_iter().map(|point| plot.backend_coord(&point)));
            Ok(())
        });
        pixels
    }

    fn layer(&self, draw: impl FnOnce(&mut Plot) -> Drawn) -> Markup {
        let mut svg = String::new();
        let area = SVGBackend::with_string(&mut svg, (self.width, self.height)).into_drawing_area();
        let drawn = ChartBuilder::on(&area)
            .margin_top(6)
            .margin_bottom(4)
            .margin_right(RIGHT_MARGIN)
            .y_label_area_size(LEFT_MARGIN)
            .x_label_area_size(if self.x.title.is_empty() { 0 } else { 34 })
            .build_cartesian_2d(self.x.clone(), self.y.clone())
            .and_then(|mut plot| draw(&mut plot));
        drop(area);
        match drawn {
            // Plotters escapes the text that it writes.
            Ok(()) => PreEscaped(svg),
            Err(error) => html! { text y="16" { (error) } },
        }
    }
}

/// Of the points in one column of pixels, only the first, the last and the two extremes can be seen.
fn outline(column: &[Point]) -> Vec<Point> {
    let [first, _, _, _, .., last] = *column else { return column.to_vec() };
    let heights = || column.iter().map(|(_, y)| *y);
    vec![first, (first.0, heights().fold(first.1, f64::min)), (last.0, heights().fold(first.1, f64::max)), last]
}

/// An SVG picture that shrinks to fit the page.
pub(crate) fn picture(class: &str, width: u32, height: u32, description: &str, content: Markup) -> Markup {
    html! {
        svg class={ "picture " (class) } width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) }
            role="group" aria-label=(description) { (content) }
    }
}

pub(crate) fn legend<'a>(entries: impl IntoIterator<Item = (String, &'a str)>) -> Markup {
    html! { ul .legend { @for (class, name) in entries { li class=(class) tabindex="0" { (name) } } } }
}
