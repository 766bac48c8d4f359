//! The tokens of a whole file, as an editor sees them. What changes no answer counts as a comment, so that moving a
//! location keeps the verdicts.

use std::ops::Range;

use super::lexer::{Kind, is_reserved, lex};
use crate::xml::{self, Piece, Text};
use crate::{Token, TokenClass};

const LAYOUT_ATTRIBUTES: [&str; 3] = ["x", "y", "color"];
/// Nails, and the answers that UPPAAL saves beside a query.
const IDLE_ELEMENTS: [&str; 4] = ["nail", "result", "details", "samples"];

pub(super) fn tokens(text: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    if !xml::is_xml(text) {
        code(text, |bytes| bytes, &mut tokens);
        return tokens;
    }
    let (mut pieces, mut is_remark) = (xml::pieces(text).peekable(), false);
    while let Some((piece, mut range)) = pieces.next() {
        match piece {
            Piece::Comment => tokens.push(Token { class: TokenClass::Comment, range }),
            Piece::Open | Piece::Close => is_remark = tag(text, range, &mut tokens) && piece == Piece::Open,
            Piece::Content => {
                while let Some((_, more)) = pieces.next_if(|(piece, _)| *piece == Piece::Content) {
                    range.end = more.end;
                }
                let content = Text::decoded(text, range);
                if !is_remark {
                    code(&content.text, |bytes| content.locate(bytes).range(), &mut tokens);
                } else if !content.is_blank() {
                    tokens.push(Token { class: TokenClass::Comment, range: content.span.range() });
                }
            }
        }
    }
    tokens
}

fn code(text: &str, locate: impl Fn(Range<usize>) -> Range<usize>, tokens: &mut Vec<Token>) {
    for (kind, bytes) in lex(text) {
        let class = match kind {
            Kind::Word if is_reserved(&text[bytes.clone()]) => TokenClass::Keyword,
            Kind::Word => TokenClass::Name,
            Kind::Whole | Kind::Fraction => TokenClass::Number,
            Kind::Quoted => TokenClass::String,
            Kind::Sign => TokenClass::Punctuation,
            Kind::Comment => TokenClass::Comment,
            Kind::Invalid => TokenClass::Invalid,
            Kind::LineEnd | Kind::End => continue,
        };
        tokens.push(Token { class, range: locate(bytes) });
    }
}

/// Markup is punctuation, which editors colour as XML. A tag's name is one token with its `<`. Gives whether what
/// follows is a remark.
fn tag(text: &str, range: Range<usize>, tokens: &mut Vec<Token>) -> bool {
    let parts: Vec<_> = xml::tag_tokens(text, range.clone()).map(|token| token.range).collect();
    let word = |part: &Range<usize>| &text[part.clone()];
    let mut add = |class, range| tokens.push(Token { class, range });
    let [opening, name, rest @ ..] = &parts[..] else {
        add(TokenClass::Punctuation, range);
        return false;
    };
    let is_open = !text[range.clone()].ends_with("/>");
    if IDLE_ELEMENTS.contains(&word(name)) {
        add(TokenClass::Comment, range);
        return is_open;
    }
    add(TokenClass::Punctuation, opening.start..name.end);
    let (mut rest, mut is_remark) = (rest, word(name) == "comment");
    while let [first, others @ ..] = rest {
        rest = match others {
            [equals, value, later @ ..] if word(equals) == "=" => {
                is_remark |= word(first) == "kind" && word(value).trim_matches(['"', '\'']) == "comments";
                let is_layout = LAYOUT_ATTRIBUTES.contains(&word(first));
                add(if is_layout { TokenClass::Comment } else { TokenClass::Punctuation }, first.start..value.end);
                later
            }
            _ => {
                add(TokenClass::Punctuation, first.clone());
                others
            }
        };
    }
    is_remark && is_open
}
