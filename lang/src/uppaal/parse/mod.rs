//! Texts to a tree. As in C, a name is declared before its use and the grammar depends on which names are types, so
//! names are resolved here.

mod declaration;
mod expression;
mod names;
mod query;
mod statement;
mod system;
mod template;

use std::ops::Range;

use surely_model::{Diagnostic, Span};

pub(super) use self::names::Names;
pub(super) use self::query::{formula, query_file};
pub(super) use self::system::model;
use super::lexer::{Kind, is_reserved, lex};
use crate::limits::{MAX_NESTING, MAX_TOKENS, too_many_tokens};
use crate::xml::Text;

type Parsed<T> = Result<T, Box<Diagnostic>>;

#[derive(Clone, Copy)]
struct Token<'t> {
    kind: Kind,
    text: &'t str,
    span: Span,
    /// In the decoded text.
    start: usize,
}

struct Parser<'t, 'n> {
    /// The last is `Kind::End`.
    tokens: Vec<Token<'t>>,
    at: usize,
    nesting: usize,
    /// The loops around the statement at hand.
    loops: usize,
    names: &'n mut Names,
}

/// All but the comments.
fn tokens<'t>(text: &'t Text, names: &mut Names) -> Vec<Token<'t>> {
    let token = |(kind, range): (Kind, Range<usize>)| Token {
        kind,
        text: &text.text[range.clone()],
        start: range.start,
        span: text.locate(range),
    };
    let room = MAX_TOKENS.saturating_sub(names.tokens_read);
    let mut all = lex(&text.text).filter(|(kind, _)| *kind != Kind::Comment).map(token);
    let tokens: Vec<_> = all.by_ref().take(room).collect();
    names.tokens_read += tokens.len();
    match all.next() {
        None => return tokens,
        Some(beyond) if room > 0 || !names.has_errors() => names.report(too_many_tokens(beyond.span)),
        Some(_) => {}
    }
    Vec::new()
}

fn unsupported(span: Span, message: impl Into<String>) -> Box<Diagnostic> {
    Diagnostic::error("unsupported", span, message).into()
}

fn too_deep(span: Span) -> Box<Diagnostic> {
    Diagnostic::error("limit", span, format!("this is nested past the limit of {MAX_NESTING} levels")).into()
}

impl<'t, 'n> Parser<'t, 'n> {
    fn new(text: &'t Text, names: &'n mut Names) -> Self {
        Self::over(tokens(text, names), names)
    }

    fn over(mut tokens: Vec<Token<'t>>, names: &'n mut Names) -> Self {
        tokens.retain(|token| token.kind != Kind::LineEnd);
        let span = tokens.last().map(|last| Span { start: last.span.end, ..last.span }).unwrap_or_default();
        tokens.push(Token { kind: Kind::End, text: "", span, start: usize::MAX });
        Self { tokens, at: 0, nesting: 0, loops: 0, names }
    }

    /// Reads all of a label. One that is empty or wrong gives nothing.
    fn whole<T>(text: Option<&'t Text>, names: &'n mut Names, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Option<T> {
        let mut parser = Some(Self::new(text?, names)).filter(|parser| !parser.is_at_end())?;
        let result = rule(&mut parser).and_then(|found| parser.expect_end().map(|()| found));
        result.map_err(|mistake| parser.names.report(*mistake)).ok()
    }

    fn ahead(&self, distance: usize) -> Token<'t> {
        self.tokens[(self.at + distance).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> Token<'t> {
        self.ahead(0)
    }

    fn is_at(&self, text: &str) -> bool {
        self.peek().text == text
    }

    fn is_at_run(&self, run: &[&str]) -> bool {
        run.iter().enumerate().all(|(distance, text)| self.ahead(distance).text == *text)
    }

    fn is_at_end(&self) -> bool {
        self.peek().kind == Kind::End
    }

    /// At a word that is a keyword unless the model declares it.
    fn is_at_free(&self, word: &str) -> bool {
        self.is_at(word) && self.names.find(word).is_none()
    }

    fn bump(&mut self) -> Token<'t> {
        let token = self.peek();
        self.at += usize::from(!self.is_at_end());
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        self.eat_run(&[text])
    }

    fn eat_run(&mut self, run: &[&str]) -> bool {
        let found = self.is_at_run(run);
        self.at += if found { run.len() } else { 0 };
        found
    }

    fn expected(&self, what: &str) -> Box<Diagnostic> {
        let found = self.peek();
        let message = match found.kind {
            Kind::End => format!("expected {what}, but the text ends here"),
            Kind::Invalid if found.text.starts_with("/*") => "this comment is never closed".to_owned(),
            _ => format!("expected {what}, but found `{}`", found.text.chars().take(40).collect::<String>()),
        };
        Diagnostic::error("syntax", found.span, message).into()
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn expect_end(&self) -> Parsed<()> {
        if self.is_at_end() { Ok(()) } else { Err(self.expected("nothing more")) }
    }

    fn name(&mut self) -> Parsed<Token<'t>> {
        let is_name = self.peek().kind == Kind::Word && !is_reserved(self.peek().text);
        if is_name { Ok(self.bump()) } else { Err(self.expected("a name")) }
    }

    /// From the token at `start` to the last that was read.
    fn since(&self, start: usize) -> Span {
        self.tokens[start].span.to(self.tokens[self.at.saturating_sub(1).max(start)].span)
    }

    /// These tokens on one line.
    fn written(&self, tokens: Range<usize>) -> String {
        let (mut line, mut end) = (String::new(), None);
        for token in &self.tokens[tokens] {
            line.extend(end.is_some_and(|end| end != token.start).then_some(' '));
            line.push_str(token.text);
            end = Some(token.start + token.text.len());
        }
        line
    }

    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == MAX_NESTING {
            return Err(too_deep(self.peek().span));
        }
        self.nesting += 1;
        let result = rule(self);
        self.nesting -= 1;
        result
    }

    fn scoped<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let (start, depth) = (self.at, self.names.depth());
        self.names.open();
        let result = rule(self);
        self.names.close(depth, self.since(start));
        result
    }

    /// One or more, with commas between them.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number, in round brackets.
    fn bracketed<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect("(")?;
        let items = if self.is_at(")") { Vec::new() } else { self.list(item)? };
        self.expect(")").map(|()| items)
    }

    /// Applies the rule until the text ends. After a mistake it goes on behind that declaration.
    fn each(&mut self, mut rule: impl FnMut(&mut Self) -> Parsed<()>) {
        while !self.is_at_end() {
            let start = self.at;
            if let Err(mistake) = rule(self) {
                self.names.report(*mistake);
                let reached = std::mem::replace(&mut self.at, start);
                self.skip_declaration();
                while self.at < reached {
                    self.skip_declaration();
                }
            }
        }
    }

    /// Goes past the next `;` outside braces, or past the end of a function or a block.
    fn skip_declaration(&mut self) {
        let (mut depth, mut previous, mut ends_at_brace) = (0_usize, "", false);
        while !self.is_at_end() {
            let text = self.bump().text;
            match text {
                "{" if depth == 0 => (depth, ends_at_brace) = (1, !matches!(previous, "=" | ":=" | "struct")),
                "{" => depth += 1,
                "}" if depth == 1 && ends_at_brace => return,
                "}" => depth = depth.saturating_sub(1),
                ";" if depth == 0 => return,
                _ => {}
            }
            previous = text;
        }
    }
}
