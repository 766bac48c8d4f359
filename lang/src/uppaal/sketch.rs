//! The layout of the templates, and their labels as they are written.

use roxmltree::Node;
use rustc_hash::FxHashMap;
use surely_model::{FileId, Span};

use crate::xml::{self, children};
use crate::{Caption, CaptionKind, Position, Sketch, Spot, Stroke};

pub(super) fn sketches(text: &str, file: FileId) -> Vec<Sketch> {
    let Some(Ok(tree)) = xml::is_xml(text).then(|| xml::parse(text, file)) else { return Vec::new() };
    children(tree.root_element(), "template").map(|template| sketch(template, file)).collect()
}

fn sketch(template: Node<'_, '_>, file: FileId) -> Sketch {
    let extent = |node: Node<'_, '_>| Span::new(file, node.range());
    let places = || children(template, "location").chain(children(template, "branchpoint"));
    let ids: FxHashMap<_, _> = places().map(|place| place.attribute("id")).zip(0..).collect();
    let spot = |place| Spot { centre: position(place), captions: captions(place, file), extent: extent(place) };
    let stroke = |transition| {
        let end = |name| ids.get(&children(transition, name).next()?.attribute("ref")).copied();
        Some(Stroke {
            from: end("source")?,
            to: end("target")?,
            bends: children(transition, "nail").filter_map(position).collect(),
            captions: captions(transition, file),
            span: extent(transition),
        })
    };
    let strokes = children(template, "transition").filter_map(stroke).collect();
    Sketch { extent: extent(template), spots: places().map(spot).collect(), strokes }
}

fn position(node: Node<'_, '_>) -> Option<Position> {
    let coordinate = |name| node.attribute(name)?.trim().parse().ok();
    coordinate("x").zip(coordinate("y"))
}

fn captions(owner: Node<'_, '_>, file: FileId) -> Vec<Caption> {
    let caption = |node: Node<'_, '_>| {
        let kind = match (node.tag_name().name(), node.attribute("kind")) {
            ("name", _) => CaptionKind::Name,
            ("label", Some("select")) => CaptionKind::Selection,
            ("label", Some("guard" | "invariant")) => CaptionKind::Condition,
            ("label", Some("synchronisation")) => CaptionKind::Action,
            ("label", Some("assignment")) => CaptionKind::Update,
            ("label", Some("comments" | "exponentialrate" | "probability")) => CaptionKind::Remark,
            _ => return None,
        };
        let text = xml::content(node, file).text.trim().to_owned();
        (!text.is_empty()).then(|| Caption { kind, text, top_left: position(node) })
    };
    let mut captions: Vec<_> = owner.children().filter_map(caption).collect();
    captions.sort_by_key(|caption| caption.kind);
    captions
}
