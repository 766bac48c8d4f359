//! Queries. A mistake in one costs only that query.

use surely_model::{Diagnostic, Optimum};

use super::{Names, Parsed, Parser, tokens, unsupported};
use crate::uppaal::lexer::Kind;
use crate::uppaal::syntax::{Query, Question};
use crate::xml::Text;

/// The text of a `<formula>`, which is one query however many lines it has.
pub(crate) fn formula(text: &Text, names: &mut Names) -> Option<Query> {
    Parser::new(text, names).query()
}

/// Each line is a query.
pub(crate) fn query_file(text: &Text, names: &mut Names) -> Vec<Query> {
    let tokens = tokens(text, names);
    let lines = tokens.split(|token| token.kind == Kind::LineEnd).filter(|line| !line.is_empty());
    lines.filter_map(|line| Parser::over(line.to_vec(), names).query()).collect()
}

impl Parser<'_, '_> {
    fn query(mut self) -> Option<Query> {
        let last = self.tokens.len().checked_sub(2)?;
        let (name, span) = (self.written(0..last + 1), self.tokens[0].span.to(self.tokens[last].span));
        let earlier = self.names.diagnostics.len();
        let question = self.refuse_other_kinds().and_then(|()| self.question());
        let question = question.and_then(|question| self.expect_end().map(|()| question));
        let own = self.names.diagnostics.split_off(earlier);
        let (errors, warnings): (Vec<_>, Vec<_>) = own.into_iter().partition(Diagnostic::is_error);
        self.names.diagnostics.extend(warnings);
        self.names.note_node(span);
        Some(Query { name, span, question: errors.into_iter().next().map_or(question, |first| Err(first.into())) })
    }

    fn refuse_other_kinds(&self) -> Parsed<()> {
        let is_leads_to = self.tokens.iter().any(|token| token.text == "-->");
        for (position, token) in self.tokens.iter().enumerate() {
            let is_declared = self.names.find(token.text).is_some();
            let is_member = position > 0 && self.tokens[position - 1].text == ".";
            let opens = position == 0 && !(is_declared && is_leads_to);
            let is_bracketed = self.ahead(1).text == "[" && self.ahead(2).text != "]";
            let what = match token.text {
                "Pr" | "simulate" | "Pmax" if opens => "is a statistical query",
                "E" if opens && is_bracketed => "with a bound is a statistical query",
                "A" if opens && is_bracketed => "with `U` or `W` is a game query",
                "minE" | "maxE" | "minPr" | "maxPr" if opens => "is a learning query",
                "strategy" | "saveStrategy" | "loadStrategy" if opens => "is a query about strategies",
                "sat" if opens => "is a scenario query",
                "bounds" if opens => "lists intervals",
                "control" | "control_t" if !is_declared && !is_member => "is a game query",
                "under" if !is_declared && !is_member => "asks about a strategy",
                _ => continue,
            };
            let refusal = unsupported(token.span, format!("`{}` {what}, which is not supported", token.text));
            return Err(refusal.with_help("surely answers `A[]`, `E<>`, `A<>`, `E[]`, `-->`, `sup` and `inf`").into());
        }
        Ok(())
    }

    fn question(&mut self) -> Parsed<Question> {
        if self.eat_run(&["A", "[", "]"]) {
            self.expression().map(Question::Invariantly)
        } else if self.eat_run(&["E", "<", ">"]) {
            self.expression().map(Question::Possibly)
        } else if self.eat_run(&["A", "<", ">"]) {
            self.expression().map(Question::Eventually)
        } else if self.eat_run(&["E", "[", "]"]) {
            self.expression().map(Question::PotentiallyAlways)
        } else if matches!((self.peek().text, self.ahead(1).text), ("sup" | "inf", ":" | "{")) {
            self.extrema()
        } else if self.tokens.iter().any(|token| token.text == "-->") {
            let cause = self.expression()?;
            self.expect("-->")?;
            Ok(Question::LeadsTo(cause, self.expression()?))
        } else {
            Err(self.expected("`A[]`, `E<>`, `A<>`, `E[]`, `sup`, `inf` or a query with `-->`"))
        }
    }

    fn extrema(&mut self) -> Parsed<Question> {
        let optimum = if self.bump().text == "sup" { Optimum::Max } else { Optimum::Min };
        let mut when = None;
        if self.eat("{") {
            when = Some(self.expression()?);
            self.expect("}")?;
        }
        self.expect(":")?;
        let head = self.brief(0);
        let values = self.list(|parser| {
            let (start, value) = (parser.at, parser.expression()?);
            Ok((format!("{head} {}", parser.written(start..parser.at)), value))
        })?;
        Ok(Question::Extrema { optimum, when, values })
    }
}
