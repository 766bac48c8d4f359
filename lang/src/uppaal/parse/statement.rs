//! The bodies of functions.

use surely_model::Diagnostic;

use super::{Parsed, Parser};
use crate::uppaal::lexer::Kind;
use crate::uppaal::syntax::{Expr, Statement};

impl Parser<'_, '_> {
    pub(super) fn block(&mut self) -> Parsed<Vec<Statement>> {
        self.scoped(|parser| {
            let (start, mut statements) = (parser.at, Vec::new());
            parser.expect("{")?;
            while !parser.eat("}") {
                if parser.is_at_end() {
                    return Err(
                        Diagnostic::error("syntax", parser.tokens[start].span, "this `{` is never closed").into()
                    );
                }
                let declares = parser.is_at_type() || parser.is_at("typedef");
                statements.push(if declares {
                    Statement::Declare(parser.local_declaration()?)
                } else {
                    parser.statement()?
                });
            }
            parser.names.note_node(parser.since(start));
            Ok(statements)
        })
    }

    fn statement(&mut self) -> Parsed<Statement> {
        self.nested(|parser| {
            let first = parser.peek();
            if parser.is_at("{") {
                parser.block().map(Statement::Block)
            } else if parser.eat("if") {
                let (test, then) = (parser.test()?, parser.statement()?);
                let otherwise = parser.eat("else").then(|| parser.statement()).transpose()?;
                Ok(Statement::If(test, Box::new(then), otherwise.map(Box::new)))
            } else if matches!(first.text, "for" | "while" | "do") {
                parser.scoped(Self::repetition)
            } else if parser.eat("return") {
                Ok(Statement::Return(parser.up_to(";")?, first.span))
            } else if parser.is_at_free("break") || parser.is_at_free("continue") {
                parser.bump();
                if parser.loops == 0 {
                    return Err(Diagnostic::error("syntax", first.span, "this is not inside a loop").into());
                }
                parser.expect(";").map(|()| if first.text == "break" { Statement::Break } else { Statement::Continue })
            } else if parser.is_at_free("assert") {
                parser.bump();
                let claim = parser.expression()?;
                parser.expect(";").map(|()| Statement::Assert(claim))
            } else if parser.is_at_free("switch") {
                Err(super::unsupported(first.span, "UPPAAL has no `switch`: use `if`"))
            } else {
                Ok(parser.up_to(";")?.map_or(Statement::Block(Vec::new()), Statement::Do))
            }
        })
    }

    fn test(&mut self) -> Parsed<Expr> {
        self.expect("(")?;
        let test = self.sequence()?;
        self.expect(")").map(|()| test)
    }

    /// The expressions before a sign, if there are any.
    fn up_to(&mut self, sign: &str) -> Parsed<Option<Expr>> {
        let found = (!self.is_at(sign)).then(|| self.sequence()).transpose()?;
        self.expect(sign).map(|()| found)
    }

    fn loop_body(&mut self) -> Parsed<Box<Statement>> {
        self.loops += 1;
        let body = self.statement();
        self.loops -= 1;
        body.map(Box::new)
    }

    fn repetition(&mut self) -> Parsed<Statement> {
        let keyword = self.bump();
        let span = keyword.span;
        if keyword.text == "do" {
            let body = self.loop_body()?;
            self.expect("while")?;
            let test = Some(self.test()?);
            return self.expect(";").map(|()| Statement::Loop {
                start: None,
                test,
                step: None,
                tests_first: false,
                body,
                span,
            });
        }
        let (start, test, step) = if keyword.text == "while" {
            (None, Some(self.test()?), None)
        } else {
            self.expect("(")?;
            if self.peek().kind == Kind::Word && self.ahead(1).text == ":" {
                let binder = self.binder()?;
                self.expect(")")?;
                return Ok(Statement::Each(binder, self.loop_body()?, span));
            }
            (self.up_to(";")?, self.up_to(";")?, self.up_to(")")?)
        };
        Ok(Statement::Loop { start, test, step, tests_first: true, body: self.loop_body()?, span })
    }
}
