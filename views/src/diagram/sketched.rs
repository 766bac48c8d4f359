//! Draws an automaton in the layout that its file gives.

use std::collections::{BTreeMap, BTreeSet};

use dagre::Point;
use maud::{Markup, html};
use surely_engine::Survey;
use surely_lang::{Caption, Position, Sketch, Spot, Stroke};
use surely_model::{AutomatonId, Edge, EdgeId, ModeId, Network, Span, Value};

use super::draw::{DOT_RADIUS, LETTER_WIDTH, LINE_HEIGHT, PADDING, arrow, part};
use super::graph::Item;
use super::label::Line;
use super::written::lines;
use crate::chart::picture;
use crate::parts;
use crate::places::Places;
use crate::words::shorten;

const RADIUS: f64 = 12.0;
/// Less than in a computed layout, so that an arrow stays beside the labels that were put there for it.
const CORNER: f64 = 12.0;
const LONGEST_LINE: usize = 120;
const MOST_LINES: usize = 40;
/// Of locations and transitions together.
const MOST_SHAPES: usize = 2_000;
/// In pixels, from the origin.
const FARTHEST: u32 = 50_000;

fn point((x, y): Position) -> Point {
    Point { x: x.into(), y: y.into() }
}

fn shown(caption: &Caption) -> impl Iterator<Item = Line> {
    lines(caption).take(MOST_LINES).map(|line| Line::new(line.role, shorten(&line.text, LONGEST_LINE)))
}

fn captions(sketch: &Sketch) -> impl Iterator<Item = &Caption> {
    let of_spots = sketch.spots.iter().flat_map(|spot| &spot.captions);
    of_spots.chain(sketch.strokes.iter().flat_map(|stroke| &stroke.captions))
}

/// Generated files often give no positions, or none for their labels.
pub(super) fn has_layout(sketch: &Sketch) -> bool {
    let is_near = |at: Option<Position>| at.is_some_and(|(x, y)| x.unsigned_abs().max(y.unsigned_abs()) <= FARTHEST);
    let centres: BTreeSet<_> = sketch.spots.iter().map(|spot| spot.centre).collect();
    let bends = sketch.strokes.iter().flat_map(|stroke| &stroke.bends).copied().map(Some);
    let labels = captions(sketch).filter(|caption| caption.kind != surely_lang::CaptionKind::Remark);
    sketch.spots.len() + sketch.strokes.len() <= MOST_SHAPES
        && centres.len() == sketch.spots.len()
        && centres.into_iter().chain(bends).chain(labels.map(|label| label.top_left)).all(is_near)
}

struct Picture<'a> {
    network: &'a Network,
    id: AutomatonId,
    sketch: &'a Sketch,
    survey: Option<&'a Survey>,
    places: &'a Places<'a>,
}

/// The sketch has a layout.
pub(super) fn draw(
    network: &Network,
    id: AutomatonId,
    sketch: &Sketch,
    survey: Option<&Survey>,
    places: &Places,
) -> Markup {
    let (drawn, automaton) = (Picture { network, id, sketch, survey, places }, network.automaton(id));
    let mut edges = BTreeMap::<Span, Vec<_>>::new();
    for (id, edge) in (0..).map(EdgeId).zip(&automaton.edges) {
        let spans: BTreeSet<_> = edge.branches.iter().map(|branch| branch.span).chain([edge.span]).collect();
        spans.into_iter().for_each(|span| edges.entry(span).or_default().push((id, edge)));
    }
    let fired = survey.map(|survey| survey.edges.iter().filter(|it| it.0 == id).map(|it| it.1).collect());
    let (corner, far) = drawn.corners();
    let content = html! {
        g .sketch transform=(format!("translate({} {})", -corner.x, -corner.y)) {
            @for stroke in &sketch.strokes {
                (drawn.stroke(stroke, edges.get(&stroke.span).map_or(&[], Vec::as_slice), fired.as_ref()))
            }
            @for (position, spot) in (0..).zip(&sketch.spots) { (drawn.spot(ModeId(position), spot)) }
        }
    };
    picture("automaton", (far.x - corner.x) as u32, (far.y - corner.y) as u32, &automaton.name, content)
}

fn placed(captions: &[Caption]) -> impl Iterator<Item = (&Caption, Point)> {
    let is_near = |(x, y): &Position| x.unsigned_abs().max(y.unsigned_abs()) <= FARTHEST;
    captions.iter().filter_map(move |caption| Some((caption, point(caption.top_left.filter(is_near)?))))
}

fn labels(captions: &[Caption]) -> Markup {
    html! {
        @for (caption, at) in placed(captions) {
            @for (row, line) in shown(caption).enumerate() {
                text class=(line.role) x=(at.x) y=(at.y + row as f64 * LINE_HEIGHT + 12.0) { (line.text) }
            }
        }
    }
}

impl Picture<'_> {
    fn centre(&self, spot: usize) -> Point {
        point(self.sketch.spots[spot].centre.unwrap_or_default())
    }

    fn radius(&self, spot: usize) -> f64 {
        if spot < self.network.automaton(self.id).modes.len() { RADIUS } else { DOT_RADIUS }
    }

    /// The top left and the bottom right of all that is drawn.
    fn corners(&self) -> (Point, Point) {
        let Sketch { spots, strokes, .. } = self.sketch;
        let mut points: Vec<_> = strokes.iter().flat_map(|stroke| self.route(stroke)).collect();
        for centre in (0..spots.len()).map(|spot| self.centre(spot)) {
            points.extend([-RADIUS, RADIUS].map(|reach| Point { x: centre.x + reach, y: centre.y + reach }));
        }
        let owners = spots.iter().map(|spot| &spot.captions).chain(strokes.iter().map(|stroke| &stroke.captions));
        for (caption, at) in owners.flat_map(|captions| placed(captions)) {
            let letters = shown(caption).map(|line| line.text.chars().count()).max().unwrap_or(0);
            let (width, height) = (letters as f64 * LETTER_WIDTH, shown(caption).count() as f64 * LINE_HEIGHT);
            points.extend([Point { x: at.x + width, y: at.y + height }, at]);
        }
        let corner = |pick: fn(f64, f64) -> f64, margin: f64| {
            let along = |axis: fn(&Point) -> f64| points.iter().map(axis).reduce(pick).unwrap_or(0.0).round() + margin;
            Point { x: along(|point| point.x), y: along(|point| point.y) }
        };
        (corner(f64::min, -PADDING), corner(f64::max, PADDING))
    }

    /// From rim to rim. A loop with too few bends to be seen gets some.
    fn route(&self, stroke: &Stroke) -> Vec<Point> {
        let (from, to) = (self.centre(stroke.from), self.centre(stroke.to));
        let mut points: Vec<_> = stroke.bends.iter().copied().map(point).collect();
        if stroke.from == stroke.to && points.is_empty() {
            points.extend([-RADIUS, RADIUS].map(|side| Point { x: from.x + side, y: from.y - 3.0 * RADIUS }));
        }
        let rim = |centre: &Point, towards: &Point, radius: f64| {
            let share = radius / (towards.x - centre.x).hypot(towards.y - centre.y).max(radius);
            Point { x: centre.x + (towards.x - centre.x) * share, y: centre.y + (towards.y - centre.y) * share }
        };
        let first = rim(&from, points.first().unwrap_or(&to), self.radius(stroke.from));
        let last = rim(&to, points.last().unwrap_or(&from), self.radius(stroke.to));
        points.insert(0, first);
        points.push(last);
        points
    }

    fn stroke(&self, stroke: &Stroke, edges: &[(EdgeId, &Edge)], fired: Option<&BTreeSet<EdgeId>>) -> Markup {
        let name =
            |(id, edge): &(EdgeId, &Edge)| parts::edge(self.id, *id, edge.source.map(|it| it.0.into()).as_slice());
        let item = Item {
            lines: stroke.captions.iter().flat_map(shown).collect(),
            parts: edges.iter().map(name).collect(),
            spans: vec![stroke.span],
            unreached: fired.is_some_and(|fired| !edges.iter().any(|(id, _)| fired.contains(id))),
        };
        part("edge", &item, self.places, html! { (arrow(&self.route(stroke), CORNER)) (labels(&stroke.captions)) })
    }

    fn spot(&self, id: ModeId, spot: &Spot) -> Markup {
        let (automaton, Point { x, y }) = (self.network.automaton(self.id), self.centre(id.index()));
        let Some(mode) = automaton.modes.get(id.index()) else {
            return html! { circle .fork cx=(x) cy=(y) r=(DOT_RADIUS) {} };
        };
        let is_initial = self.network.variable(automaton.mode_variable).initial == Some(Value::Int(id.0.into()));
        let mark = if mode.committed { Some(("C", "committed")) } else { mode.urgent.then_some(("U", "urgent")) };
        let others = spot.captions.iter().flat_map(shown).filter(|line| line.role != "name");
        let head = [Some(Line::new("name", &mode.name)), mark.map(|(_, word)| Line::new("action", word))];
        let is_missed = |survey: &Survey| survey.modes.iter().all(|seen| (seen.automaton, seen.mode) != (self.id, id));
        let item = Item {
            lines: head.into_iter().flatten().chain(others).collect(),
            parts: vec![parts::mode(self.id, &[id.0.into()])],
            spans: vec![spot.extent],
            unreached: self.survey.is_some_and(is_missed),
        };
        let disc = |radius: f64| {
            html! {
                rect x=(x - radius) y=(y - radius) width=(2.0 * radius) height=(2.0 * radius) rx=(radius) {}
            }
        };
        let shape = html! {
            (disc(RADIUS))
            @if is_initial { (disc(RADIUS - 3.0)) }
            (labels(&spot.captions))
            @if let Some((letter, _)) = mark { text .mark x=(x) y=(y + 4.0) { (letter) } }
        };
        part("mode", &item, self.places, shape)
    }
}
