//! What each name stands for, and the index that records it.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use surely_model::{ActionId, Diagnostic, Expr, ExprKind, Fix, Span, Value, VarId};

use super::Reader;
use super::memo::Memo;
use super::sets::States;
use super::system::{Role, Roles, System};
use crate::constraint::{Cursor, Grammar, Kind, Operand, Parsed};
use crate::fold::Linear;
use crate::suggest::did_you_mean;
use crate::{Reference, Symbol, SymbolId, SymbolIndex, SymbolKind};

/// What a script's name holds.
#[derive(Clone)]
pub(super) enum Object {
    System(Rc<System>),
    Set(States),
    /// Its definition has a mistake, so its uses are not judged.
    Broken,
}

/// Automata share variables and labels by name, so each name has one number and one symbol in the whole program.
#[derive(Default)]
pub(super) struct Names<'t> {
    pub index: SymbolIndex,
    /// By `VarId`. An automaton's symbol stands for its mode variable.
    pub variables: Vec<SymbolId>,
    pub variable_ids: FxHashMap<&'t str, VarId>,
    /// By `ActionId`.
    pub labels: Vec<SymbolId>,
    pub label_ids: FxHashMap<String, ActionId>,
    pub constants: FxHashMap<&'t str, (Value, SymbolId)>,
    pub objects: FxHashMap<&'t str, (Object, SymbolId)>,
    /// Those already reported.
    pub unknown_objects: FxHashSet<&'t str>,
    pub full_index: bool,
    used: Vec<bool>,
}

/// What a prime means in the formula being read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Primes {
    #[default]
    Forbidden,
    Derivative,
    Next,
}

/// The variables that the formula being read may use.
#[derive(Default)]
pub(super) struct Scope<'t> {
    pub roles: Rc<Roles>,
    pub primes: Primes,
    /// With none, only constants may be used.
    pub owner: Option<String>,
    /// Where the automaton being read can take one more declaration.
    pub header: Option<Span>,
    pub reported: FxHashSet<&'t str>,
    /// Those of the automaton being read, for each meaning of a prime.
    pub comparisons: [Memo<'t, Operand>; 3],
}

impl Names<'_> {
    pub(super) fn new(full_index: bool) -> Self {
        Self { full_index, ..Self::default() }
    }

    pub(super) fn declare(&mut self, name: &str, kind: SymbolKind, span: Span, detail: String) -> SymbolId {
        self.used.push(false);
        self.index.symbols.push(Symbol {
            name: name.to_owned(),
            kind,
            span,
            extent: span,
            parent: None,
            template: None,
            scope: None,
            detail,
            value: None,
            parameters: Vec::new(),
            doc: None,
        });
        SymbolId(self.used.len() as u32 - 1)
    }

    pub(super) fn symbol(&self, id: SymbolId) -> &Symbol {
        &self.index.symbols[id.0 as usize]
    }

    pub(super) fn symbol_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.index.symbols[id.0 as usize]
    }

    pub(super) fn variable(&self, id: VarId) -> &Symbol {
        self.symbol(self.variables[id.index()])
    }

    pub(super) fn label(&self, id: ActionId) -> &Symbol {
        self.symbol(self.labels[id.index()])
    }

    pub(super) fn add_variable(&mut self, symbol: SymbolId) -> VarId {
        self.variables.push(symbol);
        VarId(self.variables.len() as u32 - 1)
    }

    pub(super) fn declare_label(&mut self, name: &str, span: Span) -> ActionId {
        if let Some(&id) = self.label_ids.get(name) {
            self.mention(self.labels[id.index()], span, false);
            return id;
        }
        let id = ActionId(self.labels.len() as u32);
        let symbol = self.declare(name, SymbolKind::Action, span, format!("synclabs: {name}"));
        self.labels.push(symbol);
        self.label_ids.insert(name.to_owned(), id);
        id
    }

    /// Records a name that is written again, without counting it as a use.
    pub(super) fn mention(&mut self, symbol: SymbolId, span: Span, writes: bool) {
        if self.full_index {
            self.index.references.push(Reference { symbol, span, writes });
        }
    }

    pub(super) fn refer(&mut self, symbol: SymbolId, span: Span, writes: bool) {
        self.used[symbol.0 as usize] = true;
        self.mention(symbol, span, writes);
    }
}

impl<'t> Grammar<'t> for Reader<'t> {
    fn cursor(&mut self) -> &mut Cursor<'t> {
        &mut self.cursor
    }

    fn comparison(&mut self, rule: fn(&mut Self) -> Parsed<Operand>) -> Parsed<Operand> {
        if self.scope.header.is_none() || self.cursor.kind == Kind::OpenParen {
            return rule(self);
        }
        let primes = self.scope.primes as usize;
        let mut memo = std::mem::take(&mut self.scope.comparisons[primes]);
        let read = self.remembered(&mut memo, "&", rule);
        self.scope.comparisons[primes] = memo;
        read.map(|(operand, span)| match operand {
            Operand::Formula(formula) => Operand::Formula(Expr { span, ..formula }),
            other => other,
        })
    }

    fn named(&mut self) -> Parsed<Operand> {
        let name = self.cursor.word();
        let variable = self.names.variable_ids.get(name).and_then(|id| Some((*id, *self.scope.roles.get(id)?)));
        let constant = self.names.constants.get(name).cloned();
        if variable.is_none() && constant.is_none() && matches!(name, "wait" | "sync" | "do" | "goto" | "end") {
            return Err(self.cursor.expected("a number, a name or `(`"));
        }
        let span = self.cursor.advance();
        let prime = (self.cursor.kind == Kind::Prime).then(|| self.cursor.advance());
        let whole = span.to(prime.unwrap_or(span));
        if let Some((value, symbol)) = constant.filter(|_| prime.is_none() || variable.is_none()) {
            self.names.refer(symbol, span, false);
            if prime.is_some() {
                let refusal =
                    Diagnostic::error("misplaced-prime", whole, format!("the constant `{name}` takes no prime"));
                self.cursor.report(refusal.with_label(self.names.symbol(symbol).span, "defined here"));
            }
            return Ok(Operand::Term(Linear::number(value, whole)));
        }
        let Some((id, role)) = variable else {
            if name == "not" {
                let refusal = Diagnostic::error("foreign-operator", span, "PHAVer writes `!`, not `not`");
                return Err(self.cursor.fail(refusal.with_fix("Change to `!`", span, "!")));
            }
            if self.cursor.kind == Kind::OpenParen {
                let message = format!("the function `{name}` is not supported: terms are linear");
                return Err(self.cursor.fail(Diagnostic::error("unsupported", span, message)));
            }
            self.unknown_variable(name, span);
            return Ok(Operand::Term(Linear::placeholder(span)));
        };
        self.names.refer(self.names.variables[id.index()], span, prime.is_some());
        let leaf = match (prime, self.scope.primes, role) {
            (None, ..) | (_, Primes::Next, Role::Parameter) => ExprKind::Var(id),
            (_, Primes::Derivative, Role::Parameter) => return Ok(Operand::Term(Linear::number(Value::Int(0), whole))),
            (_, Primes::Derivative, _) => ExprKind::Derivative(id),
            (_, Primes::Next, _) => ExprKind::Next(id),
            (Some(prime), Primes::Forbidden, _) => {
                let message = format!("`{name}'` has a meaning only in `wait` and `do`");
                self.cursor.report(Diagnostic::error("misplaced-prime", whole, message).with_fix(
                    "Remove the prime",
                    prime,
                    "",
                ));
                ExprKind::Var(id)
            }
        };
        Ok(Operand::Term(Linear::unknown(leaf, whole)))
    }
}

impl<'t> Reader<'t> {
    fn unknown_variable(&mut self, name: &'t str, span: Span) {
        let elsewhere = self.names.variable_ids.get(name).map(|id| self.names.variables[id.index()]);
        if let Some(symbol) = elsewhere {
            self.names.refer(symbol, span, false);
        }
        if !self.scope.reported.insert(name) {
            self.cursor.errors += 1;
            return;
        }
        let error = |message| Diagnostic::error("unknown-name", span, message);
        let namesake = self.names.index.symbols.iter().rfind(|other| other.name == name);
        let mut diagnostic = match (namesake, &self.scope.owner) {
            (None, _) => error(format!("unknown name `{name}`")),
            (Some(other), owner) => error(match (other.kind, owner) {
                (SymbolKind::Mode, _) => format!("`{name}` is a location, not a variable"),
                (SymbolKind::Action, _) => format!("`{name}` is a label, not a variable"),
                (SymbolKind::Automaton, _) => format!("`{name}` is an automaton, not a variable"),
                (SymbolKind::Set, _) => format!("`{name}` is a set, not a variable"),
                (_, Some(owner)) => format!("`{owner}` does not declare the variable `{name}`"),
                (_, None) => format!("`{name}` is a variable, not a constant"),
            })
            .with_label(other.span, "declared here"),
        };
        let variables = self.scope.roles.keys().map(|id| self.names.variable(*id).name.as_str());
        diagnostic = did_you_mean(diagnostic, name, variables.chain(self.names.constants.keys().copied()));
        let keyword = if elsewhere.is_some() { "input_var" } else { "contr_var" };
        if elsewhere.is_some() || namesake.is_none() {
            diagnostic.fixes.extend(self.declaration_fix(keyword, name));
        }
        self.cursor.report(diagnostic);
    }

    pub(super) fn declaration_fix(&self, keyword: &str, name: &str) -> Option<Fix> {
        let edit = (self.scope.header?, format!("{}  {keyword}: {name};", self.line_break()));
        Some(Fix { title: format!("Declare `{name}` in `{keyword}`"), edits: vec![edit] })
    }

    pub(super) fn line_break(&self) -> &'static str {
        let first_line = self.cursor.text.split_inclusive('\n').next().unwrap_or_default();
        if first_line.ends_with("\r\n") { "\r\n" } else { "\n" }
    }

    /// The comment lines right above the token at the cursor.
    pub(super) fn doc(&self) -> Option<String> {
        if !self.names.full_index {
            return None;
        }
        let gap = self.cursor.gap();
        let own_lines = if self.cursor.previous_end == 0 { gap } else { gap.split_once('\n')?.1 };
        let above = own_lines.rsplit_once('\n')?.0.rsplit('\n').map_while(|line| {
            let line = line.trim();
            let block = || line.strip_prefix("/*")?.strip_suffix("*/");
            Some(line.strip_prefix("//").or(line.strip_prefix("--")).or_else(block)?.trim_start_matches('/').trim())
        });
        let mut lines: Vec<&str> = above.collect();
        lines.reverse();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    /// Steps over a token of a broken statement, and keeps its name in the index.
    pub(super) fn skip_token(&mut self) {
        let (name, span) = (self.cursor.word(), self.cursor.advance());
        let names = &self.names;
        let symbol = (names.constants.get(name).map(|constant| constant.1))
            .or_else(|| names.variable_ids.get(name).map(|id| names.variables[id.index()]))
            .or_else(|| names.objects.get(name).map(|object| object.1))
            .or_else(|| names.label_ids.get(name).map(|id| names.labels[id.index()]));
        if let Some(symbol) = symbol {
            self.names.refer(symbol, span, false);
        }
    }

    pub(super) fn warn_of_unused(&mut self) {
        for (symbol, used) in self.names.index.symbols.iter().zip(&self.names.used) {
            let what = match symbol.kind {
                _ if *used || symbol.name.starts_with('_') => continue,
                SymbolKind::Constant => "constant",
                SymbolKind::Parameter => "parameter",
                SymbolKind::Real => "variable",
                SymbolKind::Action => "label",
                _ => continue,
            };
            let message = format!("the {what} `{}` is never used", symbol.name);
            self.cursor.report(Diagnostic::warning("unused", symbol.span, message));
        }
    }
}
