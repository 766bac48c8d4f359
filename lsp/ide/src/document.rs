//! One version of one file's text, and positions in it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use line_index::{LineIndex, TextSize, WideEncoding, WideLineCol};
use lsp_types::{Position, TextDocumentContentChangeEvent, Url};
use surely_lang::{Language, Source, Token, TokenClass, without_lone_returns};

const BYTE_ORDER_MARK: char = '\u{feff}';

#[derive(Debug)]
pub struct Document {
    pub uri: Url,
    pub language: Language,
    /// None for a file that is not open in the editor.
    pub version: Option<i32>,
    text: String,
    lines: OnceLock<LineIndex>,
    tokens: OnceLock<Vec<Token>>,
}

impl Document {
    pub fn new(uri: Url, language: Language, version: Option<i32>, text: String) -> Self {
        Self { uri, language, version, text, lines: OnceLock::new(), tokens: OnceLock::new() }
    }

    /// The next version. Each change refers to the text that the one before it left.
    pub fn edited(&self, version: i32, changes: Vec<TextDocumentContentChangeEvent>) -> Self {
        let mut text = self.text.clone();
        // Editors send the changes of a formatter or of many cursors from the end backwards, so one index of the
        // lines serves until a change reaches into the part that has been changed.
        let mut reindexed: Option<Self> = None;
        let mut intact_to = Position::new(u32::MAX, u32::MAX);
        for change in changes {
            let Some(range) = change.range else {
                (text, intact_to) = (change.text, Position::default());
                continue;
            };
            let first = range.start.min(range.end);
            if range.start.max(range.end) >= intact_to {
                reindexed = Some(Self::new(self.uri.clone(), self.language, None, text.clone()));
            }
            let basis = reindexed.as_ref().unwrap_or(self);
            let bytes = basis.bytes(range);
            // A change at the start of a line may join a CR before it with an LF of its own.
            let after_return = basis.text[..bytes.start].ends_with('\r');
            intact_to = if after_return { Position::default() } else { first.min(basis.position(bytes.start)) };
            text.replace_range(bytes, &change.text);
        }
        Self::new(self.uri.clone(), self.language, Some(version), text)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// What a reader gets: a byte order mark becomes blanks, so that offsets stay the same.
    fn readable(&self) -> Cow<'_, str> {
        let text = without_lone_returns(&self.text);
        let Some(rest) = text.strip_prefix(BYTE_ORDER_MARK) else { return text };
        // XML allows no blank before its declaration.
        let (first, rest) = rest.strip_prefix("<?xml").map_or(("", rest), |rest| ("<?xml", rest));
        format!("{first}{:1$}{rest}", "", BYTE_ORDER_MARK.len_utf8()).into()
    }

    pub fn source(&self) -> Source {
        Source { name: self.name(), language: self.language, text: self.readable().into_owned() }
    }

    /// The file's name without its folder.
    pub fn name(&self) -> String {
        let path = self.uri.to_file_path().ok().filter(|_| self.uri.scheme() == "file");
        match path.as_deref().and_then(|path| path.file_name()) {
            Some(name) => name.to_string_lossy().into_owned(),
            None => self.uri.path().to_owned(),
        }
    }

    pub fn tokens(&self) -> &[Token] {
        self.tokens.get_or_init(|| surely_lang::tokens(self.language, &self.readable()))
    }

    /// The token that holds the byte at `offset` or, with none, the one that ends there.
    pub(crate) fn token_at(&self, offset: usize) -> Option<&Token> {
        let tokens = self.tokens();
        let started = tokens.partition_point(|token| token.range.start <= offset);
        let mut touching = tokens[..started].iter().rev().take(2).filter(|token| offset <= token.range.end);
        let nearest = touching.next();
        let word_before = touching.next().filter(|_| nearest.is_some_and(|it| it.class == TokenClass::Punctuation));
        word_before.filter(|token| token.class != TokenClass::Punctuation).or(nearest)
    }

    pub fn slice(&self, bytes: Range<usize>) -> &str {
        self.text.get(bytes).unwrap_or_default()
    }

    fn lines(&self) -> &LineIndex {
        self.lines.get_or_init(|| LineIndex::new(&without_lone_returns(&self.text)))
    }

    /// The bytes of a line, without its line break.
    pub fn line(&self, line: u32) -> Option<Range<usize>> {
        let bytes: Range<usize> = self.lines().line(line)?.into();
        Some(bytes.start..bytes.start + self.slice(bytes).trim_end_matches(['\r', '\n']).len())
    }

    /// A position past the end of its line, or of the text, means that end.
    pub fn offset(&self, position: Position) -> usize {
        let Some(line) = self.line(position.line) else { return self.text.len() };
        let wide = WideLineCol { line: position.line, col: position.character.min(line.len() as u32) };
        let column = self.lines().to_utf8(WideEncoding::Utf16, wide).map_or(line.len(), |place| place.col as usize);
        self.text.floor_char_boundary(line.start + column.min(line.len()))
    }

    pub fn position(&self, offset: usize) -> Position {
        let mut offset = self.text.floor_char_boundary(offset);
        if self.text[..offset].ends_with('\r') && self.text[offset..].starts_with('\n') {
            offset -= 1;
        }
        let lines = self.lines();
        let place = lines.try_line_col(TextSize::new(offset as u32));
        let wide = place.and_then(|place| lines.to_wide(WideEncoding::Utf16, place));
        wide.map_or_else(Position::default, |wide| Position::new(wide.line, wide.col))
    }

    pub fn bytes(&self, range: lsp_types::Range) -> Range<usize> {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        start.min(end)..start.max(end)
    }

    pub fn range(&self, bytes: Range<usize>) -> lsp_types::Range {
        lsp_types::Range::new(self.position(bytes.start), self.position(bytes.end.max(bytes.start)))
    }
}

/// The one stretch outside which two texts agree. It splits no character and no CRLF.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

impl Difference {
    pub fn between(old: &str, new: &str) -> Self {
        let same = |pair: &(u8, u8)| pair.0 == pair.1;
        let mut start = old.floor_char_boundary(old.bytes().zip(new.bytes()).take_while(same).count());
        start -= usize::from(old[..start].ends_with('\r'));
        let tail = old[start..].bytes().rev().zip(new[start..].bytes().rev()).take_while(same).count();
        let mut end = old.ceil_char_boundary(old.len() - tail);
        end += usize::from(old[..end].ends_with('\r') && old[end..].starts_with('\n'));
        Self { old: start..end, new: start..new.len() - (old.len() - end) }
    }

    /// Where bytes of the old text are in the new one. An end inside the stretch moves to the stretch's edge.
    pub fn carry(&self, bytes: Range<usize>) -> Range<usize> {
        let shifted = |offset: usize| offset - self.old.end + self.new.end;
        let start = if bytes.start >= self.old.end { shifted(bytes.start) } else { bytes.start.min(self.old.start) };
        let end = if bytes.end <= self.old.start { bytes.end } else { shifted(bytes.end.max(self.old.end)) };
        start..end.max(start)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Walks the text as the protocol describes positions.
    fn naive_offset(text: &str, position: Position) -> usize {
        let (mut line, mut column) = (0, 0);
        for (at, character) in text.char_indices() {
            let ends_line = matches!(character, '\r' | '\n');
            column += character.len_utf16() as u32;
            if line == position.line && (ends_line || column > position.character) {
                return at;
            }
            if ends_line && !text[at..].starts_with("\r\n") {
                (line, column) = (line + 1, 0);
            }
        }
        text.len()
    }

    const TEXT: &str = "[ab\u{e9}\u{1F600}\r\n]{0,12}";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), cases: 2_000, failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_batch_of_edits_equals_the_edits_one_by_one(
            text in TEXT,
            edits in prop::collection::vec((0..4u32, 0..6u32, 0..4u32, 0..6u32, TEXT), 0..5),
        ) {
            let mut expected = text.clone();
            let mut changes = Vec::new();
            for (line, column, end_line, end_column, text) in edits {
                let range = lsp_types::Range::new(Position::new(line, column), Position::new(end_line, end_column));
                let (start, end) = (naive_offset(&expected, range.start), naive_offset(&expected, range.end));
                expected.replace_range(start.min(end)..start.max(end), &text);
                changes.push(TextDocumentContentChangeEvent { range: Some(range), range_length: None, text });
            }
            let document = Document::new(Url::parse("untitled:a").unwrap(), Language::Sure, Some(0), text);
            let edited = document.edited(1, changes);
            prop_assert_eq!(edited.text(), expected);
        }

        #[test]
        fn a_difference_turns_one_text_into_the_other(old in TEXT, new in TEXT) {
            let difference = Difference::between(&old, &new);
            let mut patched = old;
            patched.replace_range(difference.old, &new[difference.new]);
            prop_assert_eq!(patched, new);
        }
    }
}
