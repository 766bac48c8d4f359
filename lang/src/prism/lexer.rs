//! PRISM's tokens, and the characters that a word processor puts in their place.

use logos::Logos;

use crate::{Token, TokenClass};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\f\u{A0}\u{2002}-\u{200B}\u{202F}\u{FEFF}]+")]
pub(super) enum Tok {
    #[regex(r"//[^\r\n]*", allow_greedy = true)]
    Comment,
    /// A comment of another language.
    #[regex(r"#[^\r\n]*", allow_greedy = true)]
    HashComment,
    #[token("/*", skip_block_comment)]
    BlockComment,
    #[regex(r"[A-Za-z_À-ÖØ-öø-ɏΑ-ω][A-Za-z0-9_À-ÖØ-öø-ɏΑ-ω]*")]
    Name,
    #[regex(r"([0-9]+(\.[0-9]+)?|\.[0-9]+)([eE][+-]?[0-9]+)?")]
    Number,
    #[regex(r#"["“”][^"“”\r\n]*["“”]"#)]
    Quoted,
    #[regex(r"['′’]")]
    Prime,
    #[regex(r"->|→")]
    Arrow,
    #[regex(r"<=|≤")]
    Le,
    #[regex(r">=|≥")]
    Ge,
    #[regex(r"!=|≠")]
    Ne,
    #[regex(r"[-−–]")]
    Minus,
    #[regex(r"[*×]")]
    Star,
    /// Any other operator or bracket. Its text tells which.
    #[regex(r"<=>|=>|=<|==|:=|<>|&&|\|\|\||\|\||\.\.|[<>=!&|+/^?:;,(){}\[\]]")]
    Sign,
    Keyword,
    Invalid,
    End,
}

fn skip_block_comment(lexer: &mut logos::Lexer<'_, Tok>) {
    let rest = lexer.remainder();
    lexer.bump(rest.find("*/").map_or(rest.len(), |end| end + 2));
}

impl Tok {
    /// How PRISM spells a token that also has pasted forms.
    pub(super) fn spelling(self) -> Option<&'static str> {
        Some(match self {
            Self::Prime => "'",
            Self::Arrow => "->",
            Self::Le => "<=",
            Self::Ge => ">=",
            Self::Ne => "!=",
            Self::Minus => "-",
            Self::Star => "*",
            _ => return None,
        })
    }
}

#[rustfmt::skip]
fn is_reserved(word: &str) -> bool {
    matches!(
        word,
        "A" | "C" | "E" | "F" | "G" | "I" | "P" | "Pmax" | "Pmin" | "R" | "Rmax" | "Rmin" | "S" | "U" | "W" | "X"
            | "bool" | "const" | "ctmc" | "double" | "dtmc" | "endinit" | "endinvariant" | "endmodule" | "endrewards"
            | "endsystem" | "false" | "filter" | "formula" | "func" | "global" | "init" | "int" | "label"
            | "max" | "mdp" | "min" | "module" | "nondeterministic" | "prob" | "probabilistic" | "rate" | "rewards"
            | "stochastic" | "system" | "true"
    )
}

pub(super) fn lex(text: &str) -> impl Iterator<Item = (Tok, std::ops::Range<usize>)> {
    Tok::lexer(text).spanned().map(|(token, range)| match token {
        Ok(Tok::Name) if is_reserved(&text[range.clone()]) => (Tok::Keyword, range),
        token => (token.unwrap_or(Tok::Invalid), range),
    })
}

pub(crate) fn tokens(text: &str) -> Vec<Token> {
    let class = |token| match token {
        Tok::Comment | Tok::HashComment | Tok::BlockComment => TokenClass::Comment,
        Tok::Name => TokenClass::Name,
        Tok::Keyword => TokenClass::Keyword,
        Tok::Number => TokenClass::Number,
        Tok::Quoted => TokenClass::String,
        Tok::Invalid => TokenClass::Invalid,
        _ => TokenClass::Punctuation,
    };
    lex(text).map(|(token, range)| Token { class: class(token), range }).collect()
}
