//! The words of UPPAAL's declarations, labels and queries.

use std::ops::Range;

use logos::{Lexer, Logos};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\f]+|\\[ \t\r]*\n")]
pub(super) enum Kind {
    #[regex("[A-Za-z_][A-Za-z0-9_$#]*")]
    Word,
    #[regex("[0-9]+")]
    Whole,
    #[regex(r"[0-9]+(\.[0-9]+([eE][+-]?[0-9]+)?|[eE][+-]?[0-9]+)")]
    Fraction,
    #[regex(r#""[^"\n]*""#)]
    Quoted,
    #[regex(r"[-+*/%&|^<>=!:]=?|<<=?|>>=?|<\?|>\?|&&|\|\||\+\+|--|-->|->|\*\*|[?,;.'(){}\[\]]")]
    Sign,
    #[token("//", line_comment)]
    #[token("/*", block_comment)]
    Comment,
    /// It ends a query in a `.q` file, and is a blank elsewhere.
    #[token("\n")]
    LineEnd,
    Invalid,
    End,
}

fn line_comment(lexer: &mut Lexer<'_, Kind>) {
    let rest = lexer.remainder();
    lexer.bump(rest.find(['\r', '\n']).unwrap_or(rest.len()));
}

fn block_comment(lexer: &mut Lexer<'_, Kind>) -> bool {
    let end = lexer.remainder().find("*/");
    lexer.bump(end.map_or(lexer.remainder().len(), |end| end + 2));
    end.is_some()
}

/// Other words are keywords only where no declared name could stand, so that old models may use them as names.
pub(super) fn is_reserved(word: &str) -> bool {
    const RESERVED: [&str; 28] = [
        "and",
        "bool",
        "broadcast",
        "chan",
        "clock",
        "const",
        "deadlock",
        "do",
        "double",
        "else",
        "exists",
        "false",
        "for",
        "forall",
        "if",
        "imply",
        "int",
        "meta",
        "not",
        "or",
        "return",
        "struct",
        "system",
        "true",
        "typedef",
        "urgent",
        "void",
        "while",
    ];
    RESERVED.contains(&word)
}

pub(super) fn lex(text: &str) -> impl Iterator<Item = (Kind, Range<usize>)> {
    Kind::lexer(text).spanned().map(|(kind, range)| (kind.unwrap_or(Kind::Invalid), range))
}
