//! Generated models repeat a few guards and blocks thousands of times, so each text is read once.

use std::ops::Range;

use rustc_hash::FxHashMap;
use surely_model::Span;

use super::Reader;
use crate::Reference;
use crate::constraint::Parsed;

/// How far ahead the end of a text is looked for.
const WINDOW_BYTES: usize = 4096;

pub(super) struct Memo<'t, T>(FxHashMap<&'t str, Entry<T>>);

struct Entry<T> {
    value: T,
    start: usize,
    /// Up to the end of its last token.
    length: usize,
    references: Range<usize>,
    nodes: Range<usize>,
}

impl<T> Default for Memo<'_, T> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<'t> Reader<'t> {
    /// Reads with `rule`, unless the same text was read before and was followed by `follower` too. The value keeps the
    /// spans of the first reading, so the span of this one comes with it.
    pub(super) fn remembered<T: Clone>(
        &mut self,
        memo: &mut Memo<'t, T>,
        follower: &str,
        rule: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<(T, Span)> {
        let (start, first) = (self.cursor.range.start, self.cursor.span());
        let rest = &self.cursor.text[start..];
        let window = &rest[..rest.floor_char_boundary(WINDOW_BYTES)];
        let initial = follower.chars().next().unwrap_or_default();
        let end = window.match_indices(initial).map(|found| found.0).find(|at| window[*at..].starts_with(follower));
        let text = end.map(|end| &window[..end]);
        if let Some(entry) = text.and_then(|text| memo.0.get(text)) {
            let shift = (start - entry.start) as u32;
            let moved = |span: Span| Span { start: span.start + shift, end: span.end + shift, ..span };
            let references = &mut self.names.index.references;
            for position in entry.references.clone() {
                references.push(Reference { span: moved(references[position].span), ..references[position] });
            }
            if let Some(nodes) = &mut self.cursor.nodes {
                for position in entry.nodes.clone() {
                    nodes.push(moved(nodes[position]));
                }
            }
            self.cursor.resume(start + entry.length);
            return Ok((entry.value.clone(), first.to(self.cursor.behind())));
        }
        let counts = |reader: &Self| {
            let cursor = &reader.cursor;
            let mistakes = cursor.errors + cursor.diagnostics.len();
            (reader.names.index.references.len(), cursor.nodes.as_ref().map_or(0, Vec::len), mistakes)
        };
        let before = counts(self);
        let value = rule(self)?;
        let after = counts(self);
        if let Some(text) = text.filter(|text| !text.is_empty() && self.cursor.range.start == start + text.len())
            && after.2 == before.2
        {
            let (length, references, nodes) = (self.cursor.previous_end - start, before.0..after.0, before.1..after.1);
            memo.0.insert(text, Entry { value: value.clone(), start, length, references, nodes });
        }
        Ok((value, first.to(self.cursor.behind())))
    }
}
