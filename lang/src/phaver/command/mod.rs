//! The statements of a script.

mod on_automata;
mod on_sets;

use std::rc::Rc;

use surely_model::{Content, Diagnostic, Output, Span, Value};

use super::Reader;
use super::names::{Object, Scope};
use super::options::{OPTIONS, is_option};
use super::sets::States;
use super::system::System;
use crate::constraint::{Failed, Grammar, Kind, Parsed, constant_value};
use crate::suggest::did_you_mean;
use crate::{SymbolId, SymbolKind};

/// `receiver.method`, with the cursor at its arguments.
struct Call<'t> {
    receiver: &'t str,
    method: &'t str,
    method_span: Span,
    /// The start of the statement.
    first: Span,
    is_assigned: bool,
}

/// What a command gives back.
enum Effect {
    Nothing,
    Value(States),
    /// The receiver's new content.
    Update(Object),
}

impl<'t> Reader<'t> {
    pub(super) fn statements(&mut self) {
        while self.cursor.kind != Kind::End {
            if self.cursor.word() == "automaton" {
                self.automaton();
                continue;
            }
            let first = self.cursor.span();
            self.scope = Scope::default();
            if self.statement().and_then(|()| self.cursor.terminator(Kind::Semicolon)).is_err() {
                self.skip_statement(first);
            }
            self.cursor.node(first);
        }
    }

    pub(super) fn at_statement(&self) -> bool {
        matches!(self.cursor.word(), "automaton" | "echo" | "who" | "get_parameters")
            || (self.cursor.kind == Kind::Name && matches!(self.cursor.peek(), Kind::Equal | Kind::Define | Kind::Dot))
    }

    fn skip_statement(&mut self, first: Span) {
        // After a broken start, `;` may well end a line of an automaton, and each would be another error.
        let is_lost = self.cursor.span() == first;
        while self.cursor.kind != Kind::End && (is_lost || !self.cursor.eat(Kind::Semicolon)) {
            let may_start = self.cursor.starts_line() || self.cursor.word() == "automaton";
            if self.cursor.span() != first && may_start && self.at_statement() {
                return;
            }
            self.skip_token();
        }
    }

    fn statement(&mut self) -> Parsed<()> {
        let (word, first) = (self.cursor.word(), self.cursor.span());
        if self.cursor.eat_word("echo") {
            let text = self.string()?;
            self.output(Content::Text(text.to_owned()), None, first);
            return Ok(());
        }
        if self.cursor.eat_word("who") {
            self.output(Content::Text(self.inventory()), None, first);
            return Ok(());
        }
        if self.cursor.eat_word("get_parameters") {
            return self.get_parameters(first);
        }
        match self.cursor.peek() {
            Kind::Define if self.cursor.at_name() => self.constant(),
            Kind::Equal if is_option(word) => self.option(),
            Kind::Equal if self.cursor.at_name() => self.assignment(),
            Kind::Dot if self.cursor.at_name() => self.call(first, false).map(drop),
            _ => {
                let unexpected = self.cursor.unexpected("an automaton, a definition or a command");
                Err(self.cursor.fail(did_you_mean(unexpected, word, ["automaton", "echo", "get_parameters"])))
            }
        }
    }

    fn output(&mut self, content: Content, file: Option<&str>, first: Span) {
        self.outputs.push(Output { content, file: file.map(str::to_owned), span: first.to(self.cursor.behind()) });
    }

    fn string(&mut self) -> Parsed<&'t str> {
        let quoted = self.cursor.word();
        if self.cursor.eat(Kind::String) {
            Ok(&quoted[1..quoted.len() - 1])
        } else {
            Err(self.cursor.expected("a string"))
        }
    }

    /// What `who` prints.
    fn inventory(&self) -> String {
        let constants = self.names.constants.iter().map(|(name, (value, _))| format!("constant {name} = {value}"));
        let objects = self.names.objects.iter().map(|(name, (object, _))| match object {
            Object::System(_) => format!("automaton {name}"),
            _ => format!("set {name}"),
        });
        let mut lines: Vec<_> = constants.chain(objects).collect();
        lines.sort_unstable();
        lines.join("\n")
    }

    /// The statement so far, on one line and cut short.
    fn excerpt(&self, first: Span) -> String {
        let words = self.cursor.text[first.to(self.cursor.behind()).range()].split_whitespace();
        let line = words.take(60).collect::<Vec<_>>().join(" ");
        if line.len() > 120 { format!("{}…", &line[..line.floor_char_boundary(120)]) } else { line }
    }

    fn describe(&mut self, symbol: SymbolId, first: Span, doc: Option<String>) {
        let (detail, extent) = (self.excerpt(first), first.to(self.cursor.behind()));
        let symbol = self.names.symbol_mut(symbol);
        (symbol.detail, symbol.extent, symbol.doc) = (detail, extent, doc);
    }

    fn constant(&mut self) -> Parsed<()> {
        let doc = self.doc();
        let (name, span) = (self.cursor.word(), self.cursor.advance());
        self.cursor.advance();
        let errors = self.cursor.errors;
        let written = self.term();
        let given = self.overrides.iter().rfind(|given| given.0 == name).and_then(|(_, text)| {
            constant_value(name, text, span).map_err(|refusal| self.cursor.report(*refusal)).ok()
        });
        let value =
            given.or(written.as_ref().ok().map(|term| term.constant.clone())).filter(|_| self.cursor.errors == errors);
        let symbol = self.names.declare(name, SymbolKind::Constant, span, String::new());
        self.describe(symbol, span, doc);
        self.names.symbol_mut(symbol).value = value.as_ref().map(Value::to_string);
        self.names.constants.insert(name, (value.unwrap_or(Value::Int(1)), symbol));
        written.map(drop)
    }

    fn assignment(&mut self) -> Parsed<()> {
        let doc = self.doc();
        let (name, span) = (self.cursor.word(), self.cursor.advance());
        let sign = self.cursor.advance();
        if matches!(self.cursor.word(), "true" | "false")
            || matches!(self.cursor.kind, Kind::Number | Kind::Minus | Kind::OpenParen)
        {
            let mut refusal = did_you_mean(
                Diagnostic::error("unknown-name", span, format!("unknown option `{name}`")),
                name,
                OPTIONS,
            );
            if refusal.fixes.is_empty() && self.cursor.kind != Kind::Name {
                refusal = refusal.with_help("a constant is defined with `:=`").with_fix("Change to `:=`", sign, ":=");
                let symbol = self.names.declare(name, SymbolKind::Constant, span, String::new());
                self.names.constants.insert(name, (Value::Int(1), symbol));
            }
            return Err(self.cursor.fail(refusal));
        }
        let value =
            if self.cursor.peek() == Kind::Dot { self.call(span, true) } else { self.copy_or_composition(name, span) };
        let object = value.as_ref().map_or(Object::Broken, Object::clone);
        let kind = if matches!(object, Object::System(_)) { SymbolKind::Automaton } else { SymbolKind::Set };
        let earlier = self.names.objects.get(name).map(|earlier| earlier.1);
        let symbol = if let Some(symbol) = earlier.filter(|symbol| self.names.symbol(*symbol).kind == kind) {
            self.names.mention(symbol, span, true);
            symbol
        } else {
            let symbol = self.names.declare(name, kind, span, String::new());
            self.describe(symbol, span, doc);
            symbol
        };
        self.names.objects.insert(name, (object, symbol));
        value.map(drop)
    }

    fn copy_or_composition(&mut self, name: &str, span: Span) -> Parsed<Object> {
        if self.cursor.peek() != Kind::And {
            return self.object(false);
        }
        let mut system = System { name: name.to_owned(), span, ..System::clone(&*self.system()?) };
        while self.cursor.eat(Kind::And) {
            let place = self.cursor.span();
            let other = self.system()?;
            self.compose(&mut system, &other, place)?;
        }
        self.warn_of_blocked_labels(&system);
        let system = Rc::new(system);
        self.last_system = Some(system.clone());
        Ok(Object::System(system))
    }

    /// Never gives `Object::Broken`.
    fn object(&mut self, writes: bool) -> Parsed<Object> {
        let (name, span) = self.cursor.name("an automaton or a set")?;
        let Some((object, symbol)) = self.names.objects.get(name).cloned() else {
            if !self.names.unknown_objects.insert(name) {
                return Err(Failed);
            }
            let unknown = Diagnostic::error("unknown-name", span, format!("no automaton or set is named `{name}`"));
            return Err(self.cursor.fail(did_you_mean(unknown, name, self.names.objects.keys().copied())));
        };
        self.names.refer(symbol, span, writes);
        if matches!(object, Object::Broken) { Err(Failed) } else { Ok(object) }
    }

    fn system(&mut self) -> Parsed<Rc<System>> {
        let (name, span) = (self.cursor.word(), self.cursor.span());
        let Object::System(system) = self.object(false)? else {
            return Err(self.cursor.fail(Diagnostic::error(
                "type",
                span,
                format!("`{name}` is a set, not an automaton"),
            )));
        };
        Ok(system)
    }

    fn set(&mut self) -> Parsed<States> {
        let (name, span) = (self.cursor.word(), self.cursor.span());
        let Object::Set(set) = self.object(false)? else {
            return Err(self.cursor.fail(Diagnostic::error(
                "type",
                span,
                format!("`{name}` is an automaton, not a set"),
            )));
        };
        Ok(set)
    }

    fn arguments<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let opening = self.cursor.span();
        self.cursor.expect(Kind::OpenParen)?;
        let value = rule(self)?;
        self.cursor.close(Kind::CloseParen, opening)?;
        Ok(value)
    }

    /// Gives the command's value if it is assigned, and otherwise its receiver.
    fn call(&mut self, first: Span, is_assigned: bool) -> Parsed<Object> {
        let receiver = self.cursor.word();
        let object = self.object(false)?;
        self.cursor.advance();
        let (method, method_span) = (self.cursor.word(), self.cursor.span());
        if self.cursor.kind != Kind::OpenBrace {
            if self.cursor.starts_line() && self.at_statement() {
                return Err(self.cursor.fail(Diagnostic::error("syntax", self.cursor.behind(), "expected a command")));
            }
            self.cursor.name("a command")?;
        }
        let call = Call { receiver, method, method_span, first, is_assigned };
        let effect = match &object {
            Object::System(system) => self.on_automaton(system, &call)?,
            Object::Set(set) => self.on_set(set, &call)?,
            Object::Broken => return Err(Failed),
        };
        match effect {
            Effect::Value(set) => return Ok(Object::Set(set)),
            _ if is_assigned => {
                return Err(self.cursor.fail(Diagnostic::error(
                    "type",
                    method_span,
                    format!("`{method}` gives no set"),
                )));
            }
            Effect::Update(new) => _ = self.names.objects.entry(receiver).and_modify(|entry| entry.0 = new),
            Effect::Nothing => {}
        }
        Ok(object)
    }

    fn unknown_command(&mut self, call: &Call<'_>, what: &str, commands: &[&str]) -> Failed {
        let message = format!("`{}` is {what}, which has no command `{}`", call.receiver, call.method);
        let unknown = Diagnostic::error("unknown-command", call.method_span, message);
        self.cursor.fail(did_you_mean(unknown, call.method, commands.iter().copied()))
    }
}
