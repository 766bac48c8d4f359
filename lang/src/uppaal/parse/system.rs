//! A whole model, and its system definition.

use surely_model::{Diagnostic, Span};

use super::template::template;
use super::{Names, Parsed, Parser};
use crate::uppaal::document::Document;
use crate::uppaal::syntax::{Blueprint, Body, Listed, Syntax};
use crate::{SymbolId, SymbolKind};

pub(crate) fn model(document: &Document, names: &mut Names) -> Syntax {
    let mut syntax = Syntax::default();
    for text in &document.declarations {
        Parser::new(text, names).each(|parser| parser.declaration(&mut syntax.declarations));
    }
    syntax.blueprints.extend(document.templates.iter().map(|each| template(each, names)));
    for name in &document.charts {
        let symbol = names.declare(&name.text, SymbolKind::Automaton, name.span, format!("chart {}", name.text));
        syntax.blueprints.insert(symbol, Blueprint { parameters: Vec::new(), body: Body::Chart });
    }
    for text in &document.system {
        Parser::new(text, names).each(|parser| parser.system_item(&mut syntax));
    }
    if syntax.system.is_empty() && !names.has_errors() {
        let span = document.system.last().map_or(document.root, |text| text.span);
        let missing = Diagnostic::error("no-model", span, "the model has no system line");
        names.report(missing.with_help("list its processes in `<system>`, as in `system P, Q;`"));
    }
    syntax
}

impl Parser<'_, '_> {
    fn system_item(&mut self, syntax: &mut Syntax) -> Parsed<()> {
        if self.is_at("system") {
            self.system_line(syntax)
        } else if self.is_at_run(&["progress", "{"]) || self.is_at_run(&["gantt", "{"]) {
            // These steer UPPAAL's search and its simulator, and change no answer.
            self.skip_declaration();
            Ok(())
        } else if !self.is_at_type() && matches!(self.ahead(1).text, "=" | ":=" | "(") {
            self.instantiation(syntax)
        } else {
            self.declaration(&mut syntax.declarations)
        }
    }

    fn blueprint(&mut self) -> Parsed<(SymbolId, Span)> {
        let name = self.name()?;
        let symbol = self.names.find(name.text).ok_or_else(|| self.names.unknown(name.text, name.span))?;
        self.names.refer(symbol, name.span);
        if self.names.symbol(symbol).kind != SymbolKind::Automaton {
            return Err(Diagnostic::error("type", name.span, format!("`{}` is not a template", name.text)).into());
        }
        Ok((symbol, name.span))
    }

    fn instantiation(&mut self, syntax: &mut Syntax) -> Parsed<()> {
        let (start, name) = (self.at, self.name()?);
        let parts = self.scoped(|parser| {
            let parameters = if parser.is_at("(") { parser.bracketed(Self::parameter)? } else { Vec::new() };
            if !parser.eat(":=") {
                parser.expect("=")?;
            }
            let call = parser.at;
            let ((of, _), arguments) = (parser.blueprint()?, parser.bracketed(Self::expression)?);
            Ok((parameters, of, arguments, parser.since(call)))
        });
        let symbol = self.declare(name, SymbolKind::Automaton, start, self.brief(start));
        let (parameters, of, arguments, span) = parts?;
        self.describe_parameters(symbol, &parameters);
        self.names.symbol_mut(symbol).template = self.names.symbol(of).template.or(Some(of));
        syntax.blueprints.insert(symbol, Blueprint { parameters, body: Body::Instance { of, arguments, span } });
        self.expect(";")
    }

    fn system_line(&mut self, syntax: &mut Syntax) -> Parsed<()> {
        let keyword = self.bump();
        if !syntax.system.is_empty() {
            return Err(Diagnostic::error("syntax", keyword.span, "a model has one system line").into());
        }
        let mut level = 0;
        loop {
            let (blueprint, span) = self.blueprint()?;
            syntax.system.push(Listed { blueprint, level, span });
            if self.eat("<") {
                level += 1;
            } else if !self.eat(",") {
                return self.expect(";");
            }
        }
    }
}
