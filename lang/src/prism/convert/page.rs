//! The new text as it grows: statements with their comments, and where each came from.

use rustc_hash::FxHashSet;
use surely_model::Span;

use super::comments::{Beside, Comments};
use super::wrap::{self, INDENT, WIDTH};

pub(super) struct Page<'a> {
    comments: &'a Comments<'a>,
    text: String,
    /// The blocks that are open.
    depth: usize,
    /// Where each statement starts in `text`, and its anchor in the original.
    origins: Vec<(usize, Span)>,
    /// The anchors whose comments are written. A statement that is written twice has them once.
    served: FxHashSet<Span>,
}

impl<'a> Page<'a> {
    pub(super) fn new(comments: &'a Comments<'a>) -> Self {
        Self { comments, text: String::new(), depth: 0, origins: Vec::new(), served: FxHashSet::default() }
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    /// The place in the original that a place in the new text comes from.
    pub(super) fn origin(&self, span: Span) -> Span {
        let after = self.origins.partition_point(|(start, _)| *start <= span.start as usize);
        self.origins[..after].last().map(|(_, origin)| *origin).unwrap_or_default()
    }

    pub(super) fn line(&mut self, line: &str) {
        self.text.push_str(line);
        self.text.push('\n');
    }

    pub(super) fn blank_line(&mut self) {
        self.line("");
    }

    pub(super) fn fits(&self, line: &str) -> bool {
        self.depth * INDENT + line.chars().count() <= WIDTH
    }

    pub(super) fn has_comments(&self, anchor: Span) -> bool {
        let is_commented = |it: &Beside<'_>| it.trailing.is_some() || it.above.iter().any(|line| !line.is_empty());
        !self.served.contains(&anchor) && self.comments.beside(anchor).is_some_and(is_commented)
    }

    fn take(&mut self, anchor: Span) -> &'a Beside<'a> {
        const NOTHING: &Beside<'_> = &Beside { above: Vec::new(), trailing: None, below: Vec::new() };
        self.comments.beside(anchor).filter(|_| self.served.insert(anchor)).unwrap_or(NOTHING)
    }

    /// The comments of a statement that is gone.
    pub(super) fn comments_of(&mut self, anchor: Span) {
        let Beside { above, trailing, below } = self.take(anchor);
        let lines = || above.iter().chain(trailing).chain(below);
        if lines().any(|line| !line.is_empty()) {
            lines().for_each(|line| self.line(line));
        }
    }

    /// So that no comment is lost, whatever became of its statement.
    pub(super) fn remaining_comments(&mut self) {
        self.comments.anchors.iter().for_each(|anchor| self.comments_of(*anchor));
    }

    /// Comment lines in the place of a statement.
    pub(super) fn remark(&mut self, anchor: Span, lines: &[String]) {
        let Beside { above, trailing, below } = self.take(anchor);
        above.iter().chain(trailing).for_each(|line| self.line(line));
        lines.iter().for_each(|line| self.line(&format!("// {line}")));
        below.iter().for_each(|line| self.line(line));
    }

    pub(super) fn statement(&mut self, anchor: Span, statement: &str) {
        self.labelled(anchor, statement, None);
    }

    /// The label goes into the comment at the end of the line.
    pub(super) fn labelled(&mut self, anchor: Span, statement: &str, label: Option<&str>) {
        let Beside { above, trailing, below } = self.take(anchor);
        above.iter().for_each(|line| self.line(line));
        let trailing = match (label, trailing) {
            (Some(label), _) => Some(format!("// [{label}]{}", trailing.map_or("", |comment| &comment[2..]))),
            (None, comment) => comment.map(str::to_owned),
        };
        let mut lines = wrap::lines(statement, self.depth);
        if let Some(comment) = trailing {
            match &mut lines[..] {
                [only] if self.fits(&format!("{only} {comment}")) => *only = format!("{only} {comment}"),
                _ => self.line(&comment),
            }
        }
        self.origins.push((self.text.len(), anchor));
        lines.iter().map(String::as_str).chain(below.iter().copied()).for_each(|line| self.line(line));
    }

    /// A statement that the original does not have. An error in it is blamed on `origin`.
    pub(super) fn addition(&mut self, origin: Span, statement: &str) {
        self.origins.push((self.text.len(), origin));
        wrap::lines(statement, self.depth).iter().for_each(|line| self.line(line));
    }

    /// Follows a statement that ends in `{`.
    pub(super) fn enter(&mut self) {
        self.depth += 1;
    }

    pub(super) fn close(&mut self, anchor: Option<Span>) {
        let beside = anchor.map(|anchor| self.take(anchor));
        beside.iter().flat_map(|beside| &beside.above).for_each(|line| self.line(line));
        self.depth -= 1;
        self.line(format!("}} {}", beside.and_then(|beside| beside.trailing).unwrap_or_default()).trim_end());
    }
}
