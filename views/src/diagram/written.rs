//! Labels as their author wrote them, for an automaton whose file holds its picture.

use std::collections::BTreeMap;

use surely_lang::{Caption, CaptionKind, Sketch, Source};
use surely_model::{Automaton, Edge, FileId, ModeId, Span};

use super::label::Line;

pub(super) fn sketches(sources: &[Source]) -> Vec<Sketch> {
    let of_file = |(file, source): (_, &Source)| Some(source.language.descriptor().sketcher?(&source.text, file));
    (0..).map(FileId).zip(sources).filter_map(of_file).flatten().collect()
}

pub(super) fn sketch_of<'s>(sketches: &'s [Sketch], automaton: &Automaton) -> Option<&'s Sketch> {
    let mode = automaton.modes[0].span;
    let sketch =
        sketches.get(sketches.partition_point(|it| (it.extent.file, it.extent.end) <= (mode.file, mode.start)));
    sketch.filter(|sketch| sketch.extent.covers(mode) && sketch.spots.len() >= automaton.modes.len())
}

pub(super) fn lines(caption: &Caption) -> impl Iterator<Item = Line> {
    let role = match caption.kind {
        CaptionKind::Name => "name",
        CaptionKind::Selection => "weight",
        CaptionKind::Condition => "guard",
        CaptionKind::Action => "action",
        CaptionKind::Update => "effect",
        CaptionKind::Remark => "flow",
    };
    caption.text.lines().map(move |line| Line::new(role, line.trim()))
}

/// For a picture that is laid out anew.
pub(super) struct Written<'s> {
    sketch: &'s Sketch,
    strokes: BTreeMap<Span, &'s [Caption]>,
}

fn code(captions: &[Caption]) -> impl Iterator<Item = Line> {
    let is_code = |caption: &&Caption| !matches!(caption.kind, CaptionKind::Name | CaptionKind::Remark);
    captions.iter().filter(is_code).flat_map(lines)
}

impl<'s> Written<'s> {
    pub(super) fn new(sketch: &'s Sketch) -> Self {
        Self { sketch, strokes: sketch.strokes.iter().map(|stroke| (stroke.span, &stroke.captions[..])).collect() }
    }

    pub(super) fn of_mode(&self, mode: ModeId) -> impl Iterator<Item = Line> {
        code(&self.sketch.spots[mode.index()].captions)
    }

    pub(super) fn of_edge(&self, edge: &Edge) -> Vec<Line> {
        let branches = edge.branches.iter().map(|branch| branch.span).filter(|span| *span != edge.span);
        let spans = std::iter::once(edge.span).chain(branches);
        spans.filter_map(|span| self.strokes.get(&span)).flat_map(|captions| code(captions)).collect()
    }
}
