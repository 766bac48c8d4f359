//! Makes a symbol for each declaration, and checks that each statement stands where it may.

use surely_model::{Diagnostic, Span};

use super::{Facts, Resolver, Space};
use crate::sure::one_line;
use crate::sure::syntax::tree::*;
use crate::{Symbol, SymbolId, SymbolKind};

const DETAIL_CHARS: usize = 160;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    File,
    Automaton,
    /// In a mode or a loop.
    Inner,
    /// In a block whose head is already reported.
    Unknown,
}

impl Space {
    fn of(kind: SymbolKind) -> Self {
        match kind {
            SymbolKind::Mode => Self::Mode,
            SymbolKind::Action => Self::Action,
            SymbolKind::Reward => Self::Reward,
            SymbolKind::Check => Self::Check,
            SymbolKind::Template => Self::Template,
            SymbolKind::Type => Self::Type,
            _ => Self::Value,
        }
    }
}

impl<'a> Resolver<'a, '_> {
    pub(super) fn declare_all(&mut self, items: &'a [Item<'a>]) {
        self.declare_items(items, Level::File);
    }

    /// A misplaced declaration still counts, so that its uses give no further errors.
    fn declare_items(&mut self, items: &'a [Item<'a>], level: Level) {
        let mut modes = 0;
        for item in items {
            let complaint = misplacement(item, level);
            if let Some(message) = complaint.filter(|_| self.trusts_blocks) {
                self.report.add(Diagnostic::error("misplaced", item.head, message));
            }
            let outer = self.automaton;
            let mut inside = if complaint.is_some() || level == Level::Unknown { Level::Unknown } else { Level::Inner };
            match &item.kind {
                ItemKind::Declarations(declarations) => {
                    for declaration in declarations {
                        let symbol = self.declaration(item, declaration);
                        if matches!(declaration.form, Form::Automaton | Form::Template(_)) {
                            (self.automaton, inside) = (Some(symbol), Level::Automaton);
                        }
                        if let Form::Template(parameters) = &declaration.form {
                            parameters.iter().for_each(|parameter| self.parameter(parameter, symbol));
                        }
                    }
                }
                ItemKind::Mode { name, initial, .. } => {
                    let symbol = self.declare_in(item, name, SymbolKind::Mode, self.automaton);
                    let facts = &mut self.names.facts[symbol.0 as usize];
                    (facts.position, facts.is_used) = (modes, initial.is_some());
                    modes += 1;
                }
                ItemKind::Check(check) => {
                    if let Some(name) = &check.name {
                        let id = self.declare_in(item, name, SymbolKind::Check, None);
                        self.names.index.symbols[id.0 as usize].parameters = self.indices(&check.indices);
                    }
                }
                ItemKind::Broken(rest) => {
                    inside = Level::Unknown;
                    self.doubt(rest);
                }
                _ => {}
            }
            self.declare_items(&item.body, inside);
            self.automaton = outer;
        }
    }

    fn doubt(&mut self, broken: &'a Expr<'a>) {
        if let ExprKind::Broken(loose) = &*broken.kind {
            self.doubtful.extend(loose.iter().map(|loose| loose.name.text));
        }
    }

    fn declaration(&mut self, item: &'a Item<'a>, declaration: &'a Declaration<'a>) -> SymbolId {
        let kind = declaration.form.symbol_kind();
        let is_global = {
            use SymbolKind::{Action, Automaton, Parameter, Reward, Template};
            matches!(kind, Parameter | Action | Reward | Automaton | Template)
        };
        let id = self.declare_in(item, &declaration.name, kind, self.automaton.filter(|_| !is_global));
        self.names.facts[id.0 as usize].declaration = Some(declaration);

        let shown = |span| one_line(&self.texts[span], DETAIL_CHARS);
        let parameters = match &declaration.form {
            Form::Def(parameters, _) => parameters.iter().map(|parameter| parameter.text.to_owned()).collect(),
            Form::Template(parameters) => parameters.iter().map(|parameter| shown(parameter.span)).collect(),
            _ => self.indices(&declaration.indices),
        };
        let symbol = &mut self.names.index.symbols[id.0 as usize];
        symbol.parameters = parameters;
        if let [first, _, ..] = item.declarations() {
            let keyword = shown(Span { end: first.span.start, ..item.head });
            symbol.detail = format!("{} {}", keyword.trim_end(), shown(declaration.span));
        }
        if let Form::Broken { rest, .. } = &declaration.form {
            self.doubt(rest);
        }
        if let Form::Var(Domain::Enum(members), _) | Form::Type(Domain::Enum(members)) | Form::Broken { members, .. } =
            &declaration.form
        {
            self.members(members, id);
        }
        id
    }

    fn indices(&self, binders: &[Binder<'_>]) -> Vec<String> {
        let index = |binder: &Binder<'_>| {
            let span = binder.name.as_ref().map_or(binder.range.span(), |name| name.span.to(binder.range.span()));
            one_line(&self.texts[span], DETAIL_CHARS)
        };
        binders.iter().map(index).collect()
    }

    fn parameter(&mut self, parameter: &'a Declaration<'a>, template: SymbolId) {
        let (kind, scope) = (parameter.form.symbol_kind(), self.names.symbol(template).extent);
        let id = self.add_symbol(&parameter.name, kind, parameter.span, Some(template), Some(scope));
        self.names.index.symbols[id.0 as usize].detail = one_line(&self.texts[parameter.span], DETAIL_CHARS);
        let facts = Facts { declaration: Some(parameter), owner: Some(template), ..Facts::default() };
        self.names.facts[id.0 as usize] = facts;
        self.enter(&parameter.name, id, Space::of(kind), Some(template));
    }

    fn members(&mut self, members: &'a [Name<'a>], variable: SymbolId) {
        let mut seen = rustc_hash::FxHashMap::default();
        for member in members {
            let known = self.names.global(member.text);
            if let Some(first) = seen.insert(member.text, member.span) {
                self.report.add(duplicate(member, first));
            } else if let Some(known) = known.filter(|known| self.names.symbol(*known).kind == SymbolKind::EnumMember) {
                self.refer(member, known, false);
            } else {
                let id = self.add_symbol(member, SymbolKind::EnumMember, member.span, Some(variable), None);
                self.names.index.symbols[id.0 as usize].detail = self.names.symbol(variable).detail.clone();
                self.names.facts[id.0 as usize].position = self.names.members.len() as u32;
                self.names.members.push(id);
                self.enter(member, id, Space::Value, None);
            }
        }
    }

    fn declare_in(
        &mut self,
        item: &'a Item<'a>,
        name: &'a Name<'a>,
        kind: SymbolKind,
        owner: Option<SymbolId>,
    ) -> SymbolId {
        let scope = owner.map(|owner| self.names.symbol(owner).extent);
        let id = self.add_symbol(name, kind, item.span, owner, scope);
        let doc = self.doc_before(item.span);
        let symbol = &mut self.names.index.symbols[id.0 as usize];
        (symbol.detail, symbol.doc) = (one_line(&self.texts[item.head], DETAIL_CHARS), doc);
        self.names.facts[id.0 as usize] = Facts { item: Some(item), owner, ..Facts::default() };
        self.enter(name, id, Space::of(kind), owner);
        id
    }

    fn enter(&mut self, name: &'a Name<'a>, id: SymbolId, space: Space, owner: Option<SymbolId>) {
        let first = *self.names.scopes.entry((owner, space, name.text)).or_insert(id);
        if first != id {
            self.report.add(duplicate(name, self.names.symbol(first).span));
        }
    }

    pub(super) fn add_symbol(
        &mut self,
        name: &Name<'_>,
        kind: SymbolKind,
        extent: Span,
        parent: Option<SymbolId>,
        scope: Option<Span>,
    ) -> SymbolId {
        let id = SymbolId(self.names.facts.len() as u32);
        name.symbol.set(Some(id));
        self.names.facts.push(Facts::default());
        self.names.index.symbols.push(Symbol {
            name: name.text.to_owned(),
            kind,
            span: name.span,
            extent,
            parent,
            template: None,
            scope,
            detail: String::new(),
            value: None,
            parameters: Vec::new(),
            doc: None,
        });
        id
    }

    /// The `///` lines just before a statement.
    fn doc_before(&self, statement: Span) -> Option<String> {
        let file = self.files.iter().rfind(|file| file.id == statement.file)?;
        let comments = &file.lexed.comments;
        let before = &comments[..comments.partition_point(|comment| comment.span.start < statement.start)];
        let mut next = statement.start as usize;
        let mut lines = Vec::new();
        for comment in before.iter().rev() {
            let is_adjacent = file.text[comment.span.end as usize..next].trim_end().is_empty();
            let line = comment.text.strip_prefix("///").filter(|line| is_adjacent && !line.starts_with('/'));
            let Some(line) = line else { break };
            lines.push(line.strip_prefix(' ').unwrap_or(line).trim_end());
            next = comment.span.start as usize;
        }
        lines.reverse();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

pub(super) fn duplicate(name: &Name<'_>, first: Span) -> Diagnostic {
    Diagnostic::error("duplicate", name.span, format!("`{}` is declared twice", name.text))
        .with_label(first, "first declared here")
}

fn misplacement(item: &Item<'_>, level: Level) -> Option<&'static str> {
    let (fits, message) = match &item.kind {
        _ if level == Level::Unknown => return None,
        ItemKind::Model(_) => (level == Level::File, "the `model` statement comes first in the file"),
        ItemKind::Import => (level == Level::File, "an import belongs at the top level, outside any automaton"),
        ItemKind::Check(_) => (level == Level::File, "a check belongs at the top level, outside any automaton"),
        ItemKind::Assume(_) => (level == Level::File, "an assumption belongs at the top level, outside any automaton"),
        ItemKind::Declarations(declarations) => match declarations.first()?.form {
            Form::Broken { .. } => return None,
            Form::Param(_)
            | Form::Action { .. }
            | Form::Reward
            | Form::Automaton
            | Form::Instance(..)
            | Form::Template(_) => (level == Level::File, "this is declared at the top level, outside any automaton"),
            _ => (level != Level::Inner, "this is declared at the top level or directly in an automaton"),
        },
        ItemKind::Mode { .. } => (level == Level::Automaton, "a mode belongs directly in an automaton"),
        ItemKind::For(_) | ItemKind::Invariant(_) | ItemKind::Flow(_) | ItemKind::Edge(_) => {
            (level != Level::File, "this statement belongs in an automaton")
        }
        ItemKind::Branch(..) | ItemKind::Earning { .. } | ItemKind::Broken(_) => return None,
    };
    (!fits).then_some(message)
}
