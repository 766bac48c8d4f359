//! `automaton NAME … end`.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use surely_model::{ActionId, Comparison, Diagnostic, Expr, ExprKind, Mode, ModeId, Span, Type, VarId};

use super::Reader;
use super::names::{Object, Scope};
use super::sets::Clause;
use super::system::{Part, Restriction, Role, System};
use crate::constraint::{Kind, Parsed, constant_value, is_reserved};
use crate::suggest::did_you_mean;
use crate::{SymbolId, SymbolKind};

mod location;

const MEMBERS: [&str; 9] =
    ["contr_var", "state_var", "input_var", "parameter", "synclabs", "loc", "when", "initially", "end"];

/// An automaton whose `end` is still to come.
struct Draft<'t> {
    symbol: SymbolId,
    part: Part,
    mode_ids: FxHashMap<&'t str, ModeId>,
    /// The location that edges now leave, with its symbol.
    current: Option<(ModeId, SymbolId)>,
    /// Each `goto`, with the positions of its transitions.
    targets: Vec<(&'t str, Span, std::ops::Range<usize>)>,
    initially: Option<Vec<Clause>>,
    memos: location::Memos<'t>,
}

impl<'t> Reader<'t> {
    pub(super) fn automaton(&mut self) {
        let (doc, errors) = (self.doc(), self.cursor.errors);
        let first = self.cursor.advance();
        let (name, span) = self.cursor.name("the automaton's name").unwrap_or(("", first));
        let symbol = self.names.declare(name, SymbolKind::Automaton, span, format!("automaton {name}"));
        let part = Part {
            mode_variable: self.names.add_variable(symbol),
            roles: Rc::default(),
            labels: BTreeMap::new(),
            fired: BTreeSet::new(),
            modes: Vec::new(),
            mode_symbols: FxHashMap::default(),
            transitions: Vec::new(),
            fixed: Vec::new(),
        };
        let mut draft = Draft {
            symbol,
            part,
            mode_ids: FxHashMap::default(),
            current: None,
            targets: Vec::new(),
            initially: None,
            memos: location::Memos::default(),
        };
        self.scope = Scope { owner: Some(name.to_owned()), header: Some(self.cursor.behind()), ..Scope::default() };
        self.members(&mut draft, span);

        let extent = self.cursor.node(first);
        let declared = self.names.symbol_mut(symbol);
        (declared.extent, declared.doc) = (extent, doc);
        for mode in draft.part.mode_symbols.values() {
            self.names.symbol_mut(*mode).scope = Some(extent);
        }
        self.resolve_targets(&mut draft);
        draft.part.roles = std::mem::take(&mut self.scope).roles;
        let is_sound = self.cursor.errors == errors;
        if is_sound {
            self.warn_of_free_derivatives(&draft.part);
        }
        let system = Rc::new(self.complete(draft, name, span, is_sound));
        self.last_system = Some(system.clone());
        self.names.objects.insert(name, (Object::System(system), symbol));
    }

    fn members(&mut self, draft: &mut Draft<'t>, name: Span) {
        let mut recovering = false;
        while !self.at_end_of_automaton() {
            if self.cursor.word() == "end" && (!recovering || self.cursor.starts_line()) {
                self.cursor.advance();
                return;
            }
            let outcome = match self.cursor.word() {
                "contr_var" | "state_var" => self.variables(draft, Role::Controlled),
                "input_var" => self.variables(draft, Role::Input),
                "parameter" => self.variables(draft, Role::Parameter),
                "synclabs" => self.synclabs(draft),
                "loc" => self.location(draft),
                "when" => self.edge(draft),
                "initially" => self.initially(draft),
                "goto" if recovering => {
                    self.cursor.advance();
                    if self.cursor.at_name() {
                        draft.targets.push((self.cursor.word(), self.cursor.advance(), 0..0));
                    }
                    continue;
                }
                _ if recovering => {
                    self.skip_token();
                    continue;
                }
                word => {
                    let unexpected = self.cursor.unexpected("a declaration, `loc`, `when`, `initially` or `end`");
                    Err(self.cursor.fail(did_you_mean(unexpected, word, MEMBERS)))
                }
            };
            recovering = outcome.is_err();
        }
        if !recovering {
            let span = self.cursor.behind();
            let missing =
                Diagnostic::error("syntax", span, "expected `end`").with_label(name, "this automaton is still open");
            self.cursor.report(missing.with_fix("Add `end`", span, format!("{}end", self.line_break())));
        }
    }

    /// Whether what follows can only stand outside an automaton.
    fn at_end_of_automaton(&self) -> bool {
        match self.cursor.word() {
            "" | "automaton" | "echo" => true,
            word if word == "end" || is_reserved(word) || !self.cursor.starts_line() => false,
            word => !self.names.variable_ids.contains_key(word) && self.at_statement(),
        }
    }

    fn declaration_start(&mut self) -> (&'t str, Span, Option<String>) {
        let start = (self.cursor.word(), self.cursor.span(), self.doc());
        self.cursor.advance();
        self.colon();
        start
    }

    fn colon(&mut self) {
        if !self.cursor.eat(Kind::Colon) {
            let span = self.cursor.behind();
            self.cursor.report(Diagnostic::error("syntax", span, "expected `:`").with_fix("Add `:`", span, ":"));
        }
    }

    fn variables(&mut self, draft: &mut Draft<'t>, role: Role) -> Parsed<()> {
        let (keyword, first, doc) = self.declaration_start();
        (draft.memos, self.scope.comparisons) = Default::default();
        while self.cursor.kind != Kind::Semicolon {
            let doc = self.doc().or_else(|| doc.clone());
            let (name, span) = self.cursor.name("a variable's name")?;
            let (id, is_home) = self.declare_variable(name, span, role);
            if is_home {
                let symbol = self.names.symbol_mut(self.names.variables[id.index()]);
                symbol.kind = if role == Role::Parameter { SymbolKind::Parameter } else { SymbolKind::Real };
                (symbol.span, symbol.extent, symbol.parent) = (span, span, Some(draft.symbol));
                (symbol.detail, symbol.doc) = (format!("{keyword}: {name}"), doc);
            }
            if role == Role::Parameter {
                draft.part.fixed.extend(self.fixed_value(name, id, span));
            }
            if !self.cursor.eat(Kind::Comma) {
                break;
            }
        }
        self.cursor.terminator(Kind::Semicolon)?;
        self.cursor.node(first);
        Ok(())
    }

    /// Also tells whether this is the declaration that editors should jump to: the first that is not an input's.
    fn declare_variable(&mut self, name: &'t str, span: Span, role: Role) -> (VarId, bool) {
        if let Some((_, constant)) = self.names.constants.get(name) {
            let warning =
                Diagnostic::warning("hidden-variable", span, format!("the constant `{name}` hides this variable"));
            self.cursor.report(warning.with_label(self.names.symbol(*constant).span, "defined here"));
        }
        let known = self.names.variable_ids.get(name).copied();
        let id = known.unwrap_or_else(|| {
            let symbol = self.names.declare(name, SymbolKind::Real, span, String::new());
            self.names.add_variable(symbol)
        });
        self.names.variable_ids.insert(name, id);
        let earlier = self.names.variable(id);
        let is_home = known.is_none() || (role != Role::Input && earlier.detail.starts_with("input_var"));
        let earlier = earlier.span;
        if known.is_some() {
            self.names.mention(self.names.variables[id.index()], if is_home { earlier } else { span }, false);
        }
        if Rc::make_mut(&mut self.scope.roles).insert(id, role).is_some_and(|before| before != role) {
            let clash = Diagnostic::error("duplicate-name", span, format!("`{name}` has two roles in this automaton"));
            self.cursor.report(clash.with_label(earlier, "also declared here"));
        }
        (id, is_home)
    }

    fn fixed_value(&mut self, name: &str, id: VarId, span: Span) -> Option<Expr> {
        let (_, text) = self.overrides.iter().rfind(|given| given.0 == name)?;
        let value = constant_value(name, text, span).map_err(|refusal| self.cursor.report(*refusal)).ok()?;
        let parameter = Expr::new(ExprKind::Var(id), Type::Real, span);
        Some(Expr::compare(Comparison::Eq, parameter, Expr::constant(value, span), span))
    }

    fn synclabs(&mut self, draft: &mut Draft<'t>) -> Parsed<()> {
        let (_, first, doc) = self.declaration_start();
        if self.cursor.kind != Kind::Semicolon {
            self.labels(&mut |reader, name, span| {
                if name != "TAU" {
                    let id = reader.names.declare_label(name, span);
                    draft.part.labels.entry(id).or_insert(span);
                    let symbol = reader.names.symbol_mut(reader.names.labels[id.index()]);
                    if symbol.span == span {
                        (symbol.parent, symbol.doc) = (Some(draft.symbol), doc.clone());
                    }
                }
            })?;
        }
        self.cursor.terminator(Kind::Semicolon)?;
        self.cursor.node(first);
        Ok(())
    }

    /// `a, p{b, c}`, which stands for `a`, `pb` and `pc`.
    fn labels(&mut self, each: &mut dyn FnMut(&mut Self, &str, Span)) -> Parsed<()> {
        self.prefixed_labels("", each)
    }

    fn prefixed_labels(&mut self, prefix: &str, each: &mut dyn FnMut(&mut Self, &str, Span)) -> Parsed<()> {
        loop {
            let (name, span) = self.cursor.name("a label")?;
            if self.cursor.kind == Kind::OpenBrace && prefix.is_empty() {
                let opening = self.cursor.advance();
                self.prefixed_labels(name, each)?;
                self.cursor.close(Kind::CloseBrace, opening)?;
            } else if prefix.is_empty() {
                each(self, name, span);
            } else {
                each(self, &format!("{prefix}{name}"), span);
            }
            if !self.cursor.eat(Kind::Comma) {
                return Ok(());
            }
        }
    }

    fn edge_label(&mut self, part: &mut Part, name: &str, span: Span) -> Option<ActionId> {
        if name == "TAU" {
            return None;
        }
        let known = self.names.label_ids.get(name).copied();
        if let Some(id) = known {
            self.names.refer(self.names.labels[id.index()], span, false);
            if part.labels.contains_key(&id) {
                part.fired.insert(id);
                return known;
            }
        }
        let declared = part.labels.keys().map(|id| self.names.label(*id).name.as_str());
        let unknown = Diagnostic::error("unknown-name", span, format!("this automaton declares no label `{name}`"));
        let mut unknown = did_you_mean(unknown, name, declared.chain(["TAU"]));
        unknown.fixes.extend(self.declaration_fix("synclabs", name));
        self.cursor.report(unknown);
        None
    }

    fn initially(&mut self, draft: &mut Draft<'t>) -> Parsed<()> {
        let first = self.cursor.advance();
        self.cursor.eat(Kind::Colon);
        self.clauses(draft.initially.get_or_insert_default())?;
        self.cursor.terminator(Kind::Semicolon)?;
        self.cursor.node(first);
        Ok(())
    }

    fn resolve_targets(&mut self, draft: &mut Draft<'t>) {
        let declared = draft.part.modes.len();
        for (name, span, transitions) in std::mem::take(&mut draft.targets) {
            if self.names.full_index
                && let Some(symbol) = draft.part.mode_symbols.get(name)
            {
                self.names.refer(*symbol, span, false);
            }
            let modes = &mut draft.part.modes;
            let target = *draft.mode_ids.entry(name).or_insert_with(|| {
                self.warn_of_undeclared(name, span, &modes[..declared], draft.current.map(|current| current.1));
                modes.push(Mode {
                    name: name.to_owned(),
                    urgent: false,
                    invariants: Vec::new(),
                    flows: Vec::new(),
                    span,
                    committed: false,
                });
                ModeId(modes.len() as u32 - 1)
            });
            draft.part.transitions[transitions].iter_mut().for_each(|transition| transition.target = target);
        }
    }

    fn warn_of_undeclared(&mut self, name: &str, span: Span, declared: &[Mode], last: Option<SymbolId>) {
        let message = format!("no `loc` declares `{name}`, so it has no invariant and every derivative is free there");
        let mut warning = Diagnostic::warning("undeclared-location", span, message);
        if !self.cursor.is_crowded() {
            warning = did_you_mean(warning, name, declared.iter().map(|mode| mode.name.as_str()));
            if let Some(extent) = last.map(|last| self.names.symbol(last).extent) {
                let text = format!("{}  loc {name}: while true wait {{ true }};", self.line_break());
                warning = warning.with_fix(format!("Declare `{name}`"), Span { start: extent.end, ..extent }, text);
            }
        }
        self.cursor.report(warning);
    }

    /// A derivative that one location forgets is free there, which is seldom meant.
    fn warn_of_free_derivatives(&mut self, part: &Part) {
        let controlled = |variable: &VarId| part.roles.get(variable) == Some(&Role::Controlled);
        let mut bounded_in: BTreeMap<VarId, Span> = BTreeMap::new();
        let mut timed = Vec::new();
        for mode in part.modes.iter().filter(|mode| !mode.flows.is_empty()) {
            let (mut mentioned, mut stops_time) = (FxHashSet::default(), false);
            mode.flows[0].walk(|expr| match &*expr.kind {
                ExprKind::Derivative(variable) if controlled(variable) => drop(mentioned.insert(*variable)),
                ExprKind::Const(value) if expr.ty == Type::Bool => stops_time |= !value.is_true(),
                _ => {}
            });
            mentioned.iter().for_each(|variable| _ = bounded_in.entry(*variable).or_insert(mode.span));
            timed.extend((!stops_time).then_some((mode, mentioned)));
        }
        for (mode, mentioned) in timed {
            if let Some((variable, other)) = bounded_in.iter().find(|(variable, _)| !mentioned.contains(variable)) {
                let name = &self.names.variable(*variable).name;
                let message = format!("`{name}'` is not mentioned in `{}`, so `{name}` moves freely there", mode.name);
                let warning =
                    Diagnostic::warning("missing-flow", mode.span, message).with_label(*other, "it has a flow here");
                self.cursor.report(warning.with_help(format!("add `{name}' == 0` to hold it still")));
            }
        }
    }

    fn complete(&mut self, draft: Draft<'t>, name: &str, span: Span, is_sound: bool) -> System {
        let mut system = System {
            name: name.to_owned(),
            span,
            roles: draft.part.roles.clone(),
            initial: Restriction { formulas: draft.part.fixed.clone(), sets: Vec::new() },
            parts: vec![Rc::new(draft.part)],
            invariant: Restriction::default(),
        };
        match draft.initially {
            Some(clauses) => {
                self.index_patterns(&clauses, &system);
                let initial = self.union(&clauses, &system, Diagnostic::error);
                system.initial.formulas.extend(initial);
            }
            None if is_sound => {
                let missing = Diagnostic::error("missing-initial", span, format!("`{name}` has no `initially`"));
                self.cursor.report(missing.with_help("add `initially: LOCATION & FORMULA;` before `end`"));
            }
            None => {}
        }
        system
    }
}
