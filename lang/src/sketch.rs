//! Automata as their author drew and labelled them, for languages whose files hold a picture.

use surely_model::Span;

/// In pixels, with the second growing downwards.
pub type Position = (i32, i32);

/// Of a template. It is the picture of each automaton whose modes are declared within `extent`.
#[derive(Debug)]
pub struct Sketch {
    pub extent: Span,
    /// The modes in their order, and then the points at which edges fork.
    pub spots: Vec<Spot>,
    pub strokes: Vec<Stroke>,
}

#[derive(Debug)]
pub struct Spot {
    pub centre: Option<Position>,
    pub captions: Vec<Caption>,
    pub extent: Span,
}

/// A transition as it is written. It stands for each edge and each branch that has its `span`.
#[derive(Debug)]
pub struct Stroke {
    /// Positions in `Sketch::spots`.
    pub from: usize,
    pub to: usize,
    pub bends: Vec<Position>,
    pub captions: Vec<Caption>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Caption {
    pub kind: CaptionKind,
    /// It may have several lines.
    pub text: String,
    pub top_left: Option<Position>,
}

/// In the order in which they are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CaptionKind {
    Name,
    Selection,
    /// A guard or an invariant.
    Condition,
    Action,
    Update,
    Remark,
}
