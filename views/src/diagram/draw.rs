//! Lays a graph out with dagre, and writes it as SVG.

use std::fmt::Write;

use dagre::graph::GraphOptions;
use dagre::layout::types::LabelPos;
use dagre::{EdgeLabel, GraphLabel, LayoutOptions, NodeLabel, Point};
use maud::{Markup, html};

use super::graph::{Graph, Item, Node};
use super::label::Line;
use crate::chart::picture;
use crate::places::Places;
use crate::words::shorten;

/// Of the diagram's monospaced font, in pixels.
pub(super) const LETTER_WIDTH: f64 = 6.7;
pub(super) const LINE_HEIGHT: f64 = 14.0;
pub(super) const PADDING: f64 = 8.0;
pub(super) const DOT_RADIUS: f64 = 4.0;
/// How far from a corner an arrow begins to turn.
const CORNER: f64 = 36.0;
const LETTERS_IN_A_LINE: usize = 32;
/// A line may be longer by so many letters, to keep a clause whole.
const SLACK: usize = 8;
const LINES_IN_A_LABEL: usize = 12;

/// A label, wrapped and cut to size.
struct Block(Vec<Line>);

impl Block {
    fn new(item: &Item) -> Self {
        let mut lines: Vec<Line> = item.lines.iter().flat_map(wrapped).collect();
        if lines.len() > LINES_IN_A_LABEL {
            lines.truncate(LINES_IN_A_LABEL - 1);
            lines.push(Line::new("flow", "…"));
        }
        Self(lines)
    }

    fn width(&self) -> f64 {
        self.0.iter().map(|line| spelt(line).chars().count()).max().unwrap_or(0) as f64 * LETTER_WIDTH
    }

    fn height(&self) -> f64 {
        self.0.len() as f64 * LINE_HEIGHT
    }

    fn draw(&self, centre: f64, top: f64) -> Markup {
        html! {
            @for (row, line) in self.0.iter().enumerate() {
                text class=(line.role) x=(centre.round()) y=((top + row as f64 * LINE_HEIGHT + 11.0).round()) {
                    @if let Some(lead) = &line.lead { tspan .weight { (lead) } " " }
                    (line.text)
                }
            }
        }
    }
}

fn spelt(line: &Line) -> String {
    line.lead.as_ref().map_or_else(|| line.text.clone(), |lead| format!("{lead} {}", line.text))
}

/// Breaks a line after commas and before `and` and `or`, and where that is not enough, between any words.
fn wrapped(line: &Line) -> Vec<Line> {
    let length = |text: &str| text.chars().count();
    if let Some(lead) = line.lead.as_ref().filter(|lead| 2 * length(lead) > LETTERS_IN_A_LINE) {
        return [Line::new("weight", lead), Line::new(line.role, &line.text)].iter().flat_map(wrapped).collect();
    }
    let clauses = line.text.replace(" and ", "\nand ").replace(" or ", "\nor ").replace(", ", ",\n");
    let pieces = clauses.lines().flat_map(|clause| match length(clause) > LETTERS_IN_A_LINE + SLACK {
        true => clause.split(' ').collect(),
        false => vec![clause],
    });
    let mut rows: Vec<Line> = Vec::new();
    for piece in pieces {
        match rows.last_mut() {
            Some(row) if length(&spelt(row)) + length(piece) < LETTERS_IN_A_LINE => row.text += &format!(" {piece}"),
            last => {
                let lead = line.lead.clone().filter(|_| last.is_none());
                rows.push(Line { lead, ..Line::new(line.role, shorten(piece, LETTERS_IN_A_LINE + SLACK)) });
            }
        }
    }
    rows
}

pub(super) fn draw(graph: &Graph, name: &str, places: &Places) -> Markup {
    let layout = lay_out(graph);
    let (width, height) = layout.graph_label::<GraphLabel>().map_or((0.0, 0.0), |whole| (whole.width, whole.height));
    let content = html! {
        @for (index, node) in graph.nodes.iter().enumerate() {
            @if let Some(placed) = layout.node(&index.to_string()) { (draw_node(node, placed, places)) }
            @for (name, arrow) in graph.arrows.iter().enumerate().filter(|(_, arrow)| arrow.from == index) {
                @if let Some(placed) = layout.edge(&index.to_string(), &arrow.to.to_string(), Some(&name.to_string())) {
                    (draw_arrow(&arrow.item, placed, places))
                }
            }
        }
    };
    picture("automaton", width.ceil() as u32, height.ceil() as u32, name, content)
}

fn lay_out(graph: &Graph) -> dagre::graph::Graph<NodeLabel, EdgeLabel> {
    let mut layout =
        dagre::graph::Graph::with_options(GraphOptions { directed: true, multigraph: true, compound: true });
    for (index, node) in graph.nodes.iter().enumerate() {
        let (width, height) = match node {
            Node::Fork(_) | Node::Start => (2.0 * DOT_RADIUS, 2.0 * DOT_RADIUS),
            Node::Box { item, inner } => {
                let blocks: Vec<_> = std::iter::once(item).chain(inner).map(Block::new).collect();
                let indent = if inner.is_empty() { 0.0 } else { 3.0 * PADDING };
                let width = blocks.iter().map(Block::width).fold(40.0, f64::max) + 3.0 * PADDING + indent;
                (width, blocks.iter().map(|block| block.height() + PADDING).sum::<f64>() + PADDING / 2.0)
            }
        };
        layout.set_node(index.to_string(), Some(NodeLabel { width, height, ..NodeLabel::default() }));
    }
    for (index, arrow) in graph.arrows.iter().enumerate() {
        let block = Block::new(&arrow.item);
        let label = EdgeLabel {
            width: block.width(),
            height: block.height(),
            labelpos: LabelPos::Center,
            ..EdgeLabel::default()
        };
        layout.set_edge(arrow.from.to_string(), arrow.to.to_string(), Some(label), Some(&index.to_string()));
    }
    let options = LayoutOptions {
        nodesep: 28.0,
        edgesep: 18.0,
        ranksep: 36.0,
        marginx: 12.0,
        marginy: 8.0,
        ..LayoutOptions::default()
    };
    dagre::layout(&mut layout, Some(options));
    layout
}

fn draw_node(node: &Node, placed: &NodeLabel, places: &Places) -> Markup {
    let (x, y) = (placed.x.unwrap_or(0.0).round(), placed.y.unwrap_or(0.0).round());
    match node {
        Node::Start => html! { circle .start cx=(x) cy=(y) r=(DOT_RADIUS) {} },
        Node::Fork(item) => part("edge", item, places, html! { circle .fork cx=(x) cy=(y) r=(DOT_RADIUS) {} }),
        Node::Box { item, inner } => {
            let (width, left, top) = (placed.width.round(), (x - placed.width / 2.0).round(), y - placed.height / 2.0);
            let block = Block::new(item);
            let shape = html! {
                rect x=(left) y=(top) width=(width) height=(placed.height) rx="8" {}
                (block.draw(x, top + 0.75 * PADDING))
            };
            let mut floor = top + block.height() + 1.25 * PADDING;
            let mut drawn = part("mode", item, places, shape);
            for edge in inner {
                let block = Block::new(edge);
                let row = html! {
                    line x1=(left) x2=(left + width) y1=(floor) y2=(floor) {}
                    text .flow x=(left + 1.25 * PADDING) y=(floor + 15.0) { "↳" }
                    (block.draw(x + PADDING / 2.0, floor + PADDING / 2.0))
                };
                drawn.0 += &part("edge inner", edge, places, row).0;
                floor += block.height() + PADDING;
            }
            drawn
        }
    }
}

/// `corner` is how far from a bend it begins to turn.
pub(super) fn arrow(points: &[Point], corner: f64) -> Markup {
    let [.., before, tip] = points else { return html! {} };
    let (angle, curve) = ((tip.y - before.y).atan2(tip.x - before.x).to_degrees(), curve(points, corner));
    html! {
        path .grip d=(curve) {}
        path .shaft d=(curve) {}
        path .head d="M0 0L-8 3.5V-3.5Z" transform=(format!("translate({:.1} {:.1}) rotate({angle:.0})", tip.x, tip.y)) {}
    }
}

fn draw_arrow(item: &Item, placed: &EdgeLabel, places: &Places) -> Markup {
    let block = Block::new(item);
    let shape = html! {
        (arrow(&placed.points, CORNER))
        @if let Some((x, y)) = placed.x.zip(placed.y).filter(|_| !block.0.is_empty()) {
            @let top = (y - block.height() / 2.0).round();
            rect x=((x - block.width() / 2.0 - 2.0).round()) y=(top) width=((block.width() + 4.0).round()) height=(block.height()) rx="3" {}
            (block.draw(x, top))
        }
    };
    if item.parts.is_empty() {
        html! { g .edge { (shape) } }
    } else {
        part("edge", item, places, shape)
    }
}

/// Follows the points with the corners rounded, but only so far that it still passes under its label.
fn curve(points: &[Point], reach: f64) -> String {
    let towards = |from: &Point, to: &Point| {
        let share = (reach / (to.x - from.x).hypot(to.y - from.y)).min(0.5);
        format!("{:.1} {:.1}", from.x + (to.x - from.x) * share, from.y + (to.y - from.y) * share)
    };
    let [first, .., last] = points else { return String::new() };
    let mut path = format!("M{:.1} {:.1}", first.x, first.y);
    for [before, corner, after] in points.array_windows() {
        let _ = write!(path, "L{}Q{:.1} {:.1} {}", towards(corner, before), corner.x, corner.y, towards(corner, after));
    }
    path + &format!("L{:.1} {:.1}", last.x, last.y)
}

pub(super) fn part(class: &str, item: &Item, places: &Places, shape: Markup) -> Markup {
    let mut words: Vec<String> = item.lines.iter().map(spelt).collect();
    words.extend(item.unreached.then(|| "(no run gets here)".to_owned()));
    html! {
        g class={ (class) @if item.unreached { " unreached" } } role="link" data-item data-part=(item.parts.join(" "))
            data-at=(places.at(item.spans.iter().copied())) {
            title { (words.join("\n")) }
            (shape)
        }
    }
}
