//! XML within limits, with spans into the text as written.

use std::ops::Range;

use logos::Logos;
use roxmltree::{Document, Error, Node};
use surely_model::{Diagnostic, FileId, Span};

use crate::limits::MAX_NESTING;
use crate::{Token, TokenClass};

const MAX_ATTRIBUTES: usize = 500;

/// A piece of a file, such as a name or a formula, with entities replaced.
#[derive(Clone, Debug)]
pub(crate) struct Text {
    pub text: String,
    pub span: Span,
    /// Offsets in `text` with their offsets in the file, wherever the two drift apart.
    pub anchors: Vec<(usize, usize)>,
}

impl Text {
    pub(crate) fn verbatim(text: &str, span: Span) -> Self {
        Self { text: text.to_owned(), span, anchors: vec![(0, span.start as usize)] }
    }

    /// Some content of any text, which need not be well-formed. An entity that is not known stays as it is.
    pub(crate) fn decoded(written: &str, bytes: Range<usize>) -> Self {
        let mut decoded = Self::verbatim("", Span::new(FileId::default(), bytes.clone()));
        decoded.append(written, bytes);
        decoded
    }

    fn append(&mut self, written: &str, bytes: Range<usize>) {
        let (mut at, mut in_cdata) = (bytes.start, false);
        while at < bytes.end {
            let rest = &written[at..bytes.end];
            let (mark, special) = if in_cdata { ("]]>", &[']'][..]) } else { ("<![CDATA[", &['<', '&'][..]) };
            self.anchors.push((self.text.len(), at));
            if rest.starts_with(mark) {
                (at, in_cdata) = (at + mark.len(), !in_cdata);
            } else if let Some((letter, width)) = entity(rest).filter(|_| !in_cdata) {
                self.text.push(letter);
                at += width;
            } else {
                let plain = rest.match_indices(special).map(|found| found.0).find(|end| *end > 0).unwrap_or(rest.len());
                self.text.push_str(&rest[..plain]);
                at += plain;
            }
        }
        self.anchors.push((self.text.len(), at));
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    /// Where some bytes of `text` are in the file.
    pub(crate) fn locate(&self, bytes: Range<usize>) -> Span {
        // Where markup such as `]]>` lies between two letters, a start is behind it and an end before it.
        let in_file = |offset: usize, anchor: usize| {
            self.anchors.get(anchor).map_or(self.span.start as usize, |(decoded, raw)| raw + offset - decoded)
        };
        let last_at = |offset| self.anchors.partition_point(|anchor| anchor.0 <= offset).saturating_sub(1);
        let first_at = self.anchors.partition_point(|anchor| anchor.0 < bytes.end).min(last_at(bytes.end));
        let start = in_file(bytes.start, last_at(bytes.start));
        Span::new(self.span.file, start..in_file(bytes.end, first_at).max(start))
    }
}

/// The letter that an entity at the start of a text stands for, and the entity's length.
fn entity(text: &str) -> Option<(char, usize)> {
    let rest = text.strip_prefix('&')?;
    let name = &rest[..rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'#').count()];
    let numbered = |digits, radix| char::from_u32(u32::from_str_radix(digits, radix).ok()?);
    let letter = match name {
        "lt" => '<',
        "gt" => '>',
        "amp" => '&',
        "apos" => '\'',
        "quot" => '"',
        _ => name.strip_prefix("#x").map_or_else(|| numbered(name.strip_prefix('#')?, 10), |hex| numbered(hex, 16))?,
    };
    rest[name.len()..].starts_with(';').then_some((letter, name.len() + 2))
}

pub(crate) fn is_xml(text: &str) -> bool {
    text.trim_start().starts_with('<')
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Piece {
    Comment,
    Content,
    Open,
    Close,
}

#[derive(Logos, Clone, Copy, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n]+")]
enum InTag {
    #[regex(r#""[^"<]*"|'[^'<]*'"#)]
    Quoted,
    #[regex(r#"[^ \t\r\n"'<>/=]+"#)]
    Word,
    #[regex("</?|=")]
    Sign,
    #[regex("/?>")]
    End,
}

/// Cuts any text into tags and what lies between them.
pub(crate) fn pieces(text: &str) -> impl Iterator<Item = (Piece, Range<usize>)> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = &text[start..];
        let between = |opening: &str, closing: &str| {
            let inner = rest.strip_prefix(opening)?;
            Some(inner.find(closing).map_or(rest.len(), |at| opening.len() + at + closing.len()))
        };
        let (piece, length) = if let Some(length) = between("<!--", "-->").or_else(|| between("<?", "?>")) {
            (Piece::Comment, length)
        } else if let Some(length) = between("<![CDATA[", "]]>") {
            (Piece::Content, length)
        } else if rest.starts_with('<') {
            let end = InTag::lexer(rest).spanned().find(|(kind, _)| *kind == Ok(InTag::End));
            (if rest.starts_with("</") { Piece::Close } else { Piece::Open }, end.map_or(rest.len(), |end| end.1.end))
        } else {
            (Piece::Content, rest.find('<').unwrap_or(rest.len()))
        };
        start += length;
        (length > 0).then_some((piece, start - length..start))
    })
}

/// The name of the first element, in any text.
pub(crate) fn root_name(text: &str) -> Option<&str> {
    let tags = pieces(text).filter(|(piece, _)| *piece == Piece::Open).map(|(_, range)| &text[range]);
    tags.take(MAX_NESTING).find(|tag| !tag.starts_with("<!"))?[1..].split([' ', '\t', '\r', '\n', '/', '>']).next()
}

pub(crate) fn children<'a, 't>(node: Node<'a, 't>, name: &'static str) -> impl Iterator<Item = Node<'a, 't>> {
    node.children().filter(move |child| child.has_tag_name(name))
}

pub(crate) fn tokens(text: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    for (piece, range) in pieces(text) {
        let written = &text[range.clone()];
        match piece {
            Piece::Comment => tokens.push(Token { class: TokenClass::Comment, range }),
            Piece::Content if written.trim().is_empty() => {}
            Piece::Content => {
                let start = range.end - written.trim_start().len();
                tokens.push(Token { class: TokenClass::Name, range: start..start + written.trim().len() });
            }
            Piece::Open | Piece::Close => tokens.extend(tag_tokens(text, range)),
        }
    }
    tokens
}

pub(crate) fn tag_tokens(text: &str, tag: Range<usize>) -> impl Iterator<Item = Token> {
    let start = tag.start;
    InTag::lexer(&text[tag]).spanned().map(move |(kind, range)| {
        let class = match kind {
            Ok(InTag::Quoted) => TokenClass::String,
            Ok(InTag::Word) => TokenClass::Keyword,
            Ok(InTag::Sign | InTag::End) => TokenClass::Punctuation,
            Err(()) => TokenClass::Invalid,
        };
        Token { class, range: start + range.start..start + range.end }
    })
}

/// The XML parser recurses on elements and compares attributes in pairs, so both are bounded before it runs.
fn check_limits(text: &str, file: FileId) -> Result<(), Box<Diagnostic>> {
    let mut depth = 0_usize;
    for (piece, range) in pieces(text) {
        let tag = &text[range.clone()];
        let refuse = |message: String| {
            Err(Diagnostic::error("limit", Span::new(file, range.start..range.start + 1), message).into())
        };
        match piece {
            Piece::Open if tag.starts_with("<!") && (tag.contains('[') || tag.starts_with("<!ENTITY")) => {
                return refuse("declared XML entities are past the limit, which is none".into());
            }
            Piece::Open if tag.matches('=').count() > MAX_ATTRIBUTES => {
                return refuse(format!("this element is past the limit of {MAX_ATTRIBUTES} attributes"));
            }
            Piece::Open if depth == MAX_NESTING => {
                return refuse(format!("this is nested past the limit of {MAX_NESTING} levels"));
            }
            Piece::Open => depth += usize::from(!tag.ends_with("/>")),
            Piece::Close => depth = depth.saturating_sub(1),
            Piece::Comment | Piece::Content => {}
        }
    }
    Ok(())
}

pub(crate) fn parse(text: &str, file: FileId) -> Result<Document<'_>, Box<Diagnostic>> {
    check_limits(text, file)?;
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    Document::parse_with_options(text, options).map_err(|error| {
        let position = error.pos();
        let line: usize = text.split_inclusive('\n').take(position.row as usize - 1).map(str::len).sum();
        let column: usize = text[line..].chars().take(position.col as usize - 1).map(char::len_utf8).sum();
        let at = if matches!(error, Error::UnexpectedEndOfStream | Error::UnclosedRootNode) {
            text.len()
        } else {
            line + column
        };
        let cause = error.to_string().replace(&format!(" at {position}"), "");
        let refusal =
            Diagnostic::error("syntax", Span::new(file, at..at), format!("this is not well-formed XML: {cause}"));
        Box::new(match error {
            Error::InvalidName(_) | Error::MalformedEntityReference(_) => {
                refusal.with_help("in a formula, write `&lt;` for `<` and `&amp;` for `&`")
            }
            _ => refusal,
        })
    })
}

pub(crate) fn attribute(node: Node<'_, '_>, name: &str, file: FileId) -> Option<Text> {
    node.attribute_node(name).map(|found| Text::verbatim(found.value(), Span::new(file, found.range_value())))
}

/// The name in an element's opening tag.
pub(crate) fn tag(node: Node<'_, '_>, file: FileId) -> Span {
    let start = node.range().start + 1;
    let rest = &node.document().input_text()[start..];
    Span::new(file, start..start + rest.find([' ', '\t', '\r', '\n', '/', '>']).unwrap_or(0))
}

/// The text directly inside an element.
pub(crate) fn content(node: Node<'_, '_>, file: FileId) -> Text {
    let (written, mut content) = (node.document().input_text(), Text::verbatim("", tag(node, file)));
    for start in node.children().filter(Node::is_text).map(|child| child.range().start) {
        let last = pieces(&written[start..]).take_while(|(piece, _)| *piece == Piece::Content).last();
        content.append(written, start..start + last.map_or(0, |(_, range)| range.end));
    }
    if !content.is_blank() {
        let text = &content.text;
        content.span = content.locate(text.len() - text.trim_start().len()..text.trim_end().len());
    }
    content
}
