use std::ops::Range;

use logos::Logos;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Phaver,
    SpaceEx,
}

/// Signs that are pasted from a paper, such as `≤` and `−`, count as their plain forms.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\x0B\x0C\u{A0}\u{2002}-\u{200B}\u{202F}\u{FEFF}]+")]
#[logos(subpattern letter = r"[A-Za-z_$?\u{C0}-\u{D6}\u{D8}-\u{F6}\u{F8}-\u{24F}\u{370}-\u{4FF}]")]
pub(crate) enum Kind {
    #[regex(r"(?&letter)((?&letter)|[0-9~])*")]
    Name,
    #[regex(r"([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")]
    Number,
    #[token("\"")]
    String,
    #[regex(r"//|--|/\*")]
    Comment,
    #[regex("['’′‘´]")]
    Prime,
    #[token("+")]
    Plus,
    #[regex("[-−–]")]
    Minus,
    #[regex("[*×·]")]
    Star,
    #[token("/")]
    Slash,
    #[token("^")]
    Caret,
    #[token("<")]
    Less,
    #[regex("<=|≤")]
    LessEqual,
    #[token("==")]
    EqualEqual,
    #[regex("!=|≠")]
    NotEqual,
    #[regex(">=|≥")]
    GreaterEqual,
    #[token(">")]
    Greater,
    #[token("=")]
    Equal,
    #[token(":=")]
    Define,
    #[regex("&&?|∧")]
    And,
    #[regex(r"\|\|?|∨")]
    Or,
    #[regex("[!¬]")]
    Not,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token(";")]
    Semicolon,
    #[token(".")]
    Dot,
    UnclosedString,
    UnclosedComment,
    Invalid,
    End,
}

impl Kind {
    /// The plain form of a sign.
    pub(crate) fn spelling(self) -> Option<&'static str> {
        Some(match self {
            Self::Prime => "'",
            Self::Minus => "-",
            Self::Star => "*",
            Self::LessEqual => "<=",
            Self::EqualEqual => "==",
            Self::NotEqual => "!=",
            Self::GreaterEqual => ">=",
            Self::Equal => "=",
            Self::And => "&",
            Self::Or => "|",
            Self::Not => "!",
            Self::OpenParen => "(",
            Self::CloseParen => ")",
            Self::OpenBrace => "{",
            Self::CloseBrace => "}",
            Self::Comma => ",",
            Self::Colon => ":",
            Self::Semicolon => ";",
            Self::Dot => ".",
            _ => return None,
        })
    }
}

/// Whether PHAVer forbids the word as a name.
pub(crate) fn is_reserved(word: &str) -> bool {
    matches!(
        word,
        "automaton"
            | "contr_var"
            | "state_var"
            | "input_var"
            | "parameter"
            | "synclabs"
            | "loc"
            | "while"
            | "when"
            | "initially"
            | "true"
            | "false"
            | "ASAP"
            | "echo"
            | "who"
            | "get_parameters"
    )
}

/// The first token or comment from the offset `from` on.
pub(crate) fn next_token(text: &str, from: usize, dialect: Dialect) -> (Kind, Range<usize>) {
    let mut lexer = Kind::lexer(&text[from..]);
    let Some(kind) = lexer.next() else { return (Kind::End, text.len()..text.len()) };
    let start = from + lexer.span().start;
    let rest = &text[start..];
    let line = || &rest[..rest.find(['\n', '\r']).unwrap_or(rest.len())];
    let (kind, length) = match (kind, dialect) {
        (Ok(Kind::Comment), Dialect::SpaceEx) => (if rest.starts_with('-') { Kind::Minus } else { Kind::Slash }, 1),
        (Ok(Kind::Comment), _) if rest.starts_with("/*") => {
            rest[2..].find("*/").map_or((Kind::UnclosedComment, rest.len()), |inner| (Kind::Comment, inner + 4))
        }
        (Ok(Kind::Comment), _) => (Kind::Comment, line().len()),
        (Ok(Kind::String), Dialect::Phaver) => match line().rfind('"') {
            Some(last @ 1..) => (Kind::String, last + 1),
            _ => (Kind::UnclosedString, line().len()),
        },
        (Ok(kind), _) => (kind, lexer.span().len()),
        (Err(()), _) => (Kind::Invalid, rest.chars().next().map_or(0, char::len_utf8)),
    };
    (kind, start..start + length)
}
