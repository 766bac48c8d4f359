//! Axes and marks, drawn by plotters. Each layer is an SVG element of its own, so that the stylesheet can colour it.

use std::ops::Range;

use maud::{Markup, PreEscaped, html};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use crate::words::rounded;

/// The stylesheet has a class `tint-N` for each.
const TINTS: usize = 10;
pub(crate) const LEFT_MARGIN: u32 = 64;
const RIGHT_MARGIN: u32 = 16;
/// Beyond this, the width of an axis could overflow.
const LARGEST: f64 = 1e300;

type Plot<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;
pub(crate) type Point = (f64, f64);

pub(crate) fn tint(index: usize) -> String {
    format!("tint-{}", index % TINTS)
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ticks {
    Any,
    Whole,
    /// The coordinates are logarithms to the base 10.
    Powers,
    Hidden,
}

#[derive(Clone)]
pub(crate) struct Axis {
    pub(crate) range: Range<f64>,
    pub(crate) ticks: Ticks,
    pub(crate) title: String,
}

impl Axis {
    /// Covers the finite values, with a share of their extent to spare on each side.
    pub(crate) fn around(values: impl IntoIterator<Item = f64>, spare: f64) -> Self {
        let finite = values.into_iter().filter(|value| value.abs() < LARGEST);
        let (low, high) = finite.fold((LARGEST, -LARGEST), |(low, high), value| (value.min(low), value.max(high)));
        let range = if low > high {
            0.0..1.0
        } else if high - low <= (high.abs() * 1e-9).max(1e-14) {
            let room = (high.abs() * 1e-3).max(1.0);
            low - room..high + room
        } else {
            low - (high - low) * spare..high + (high - low) * spare
        };
        Self { range, ticks: Ticks::Any, title: String::new() }
    }

    pub(crate) fn titled(self, title: &str) -> Self {
        Self { title: title.to_owned(), ..self }
    }

    fn tick_count(&self, room: u32) -> usize {
        let most = room.max(3) as usize;
        match self.ticks {
            Ticks::Hidden => 0,
            Ticks::Any => most,
            Ticks::Whole | Ticks::Powers => most.min((self.range.end - self.range.start + 1.0) as usize).max(2),
        }
    }

    fn label(&self, tick: f64) -> String {
        let extent = self.range.end - self.range.start;
        match self.ticks {
            Ticks::Whole | Ticks::Powers if (tick - tick.round()).abs() > 1e-6 => String::new(),
            Ticks::Powers => rounded(10f64.powf(tick.round()), 1),
            // Adding up steps leaves a residue where zero should be.
            _ if tick.abs() < extent * 1e-9 => "0".to_owned(),
            _ => rounded(tick, 10),
        }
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
                .x_labels(self.x.tick_count(self.width / 70))
                .y_labels(self.y.tick_count(self.height / 36 + 3))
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
        let along = |value: f64, range: &Range<f64>, from: i32, to: i32| {
            f64::from(from) + f64::from(to - from) * (value - range.start) / (range.end - range.start)
        };
        let placed: Vec<_> = (points.into_iter().filter(|(x, y)| x.abs() < LARGEST && y.abs() < LARGEST))
            .map(|(x, y)| format!("{:.1},{:.1}", along(x, across, left, right), along(y, up, bottom, top)))
            .collect();
        html! { polyline fill="none" points=(placed.join(" ")) {} }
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
            .build_cartesian_2d(self.x.range.clone(), self.y.range.clone())
            .and_then(|mut plot| draw(&mut plot));
        drop(area);
        match drawn {
            // Plotters escapes the text that it writes.
            Ok(()) => PreEscaped(svg),
            Err(error) => html! { text y="16" { (error) } },
        }
    }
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
