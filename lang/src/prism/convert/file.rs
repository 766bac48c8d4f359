//! Writes the declarations in the order in which the original has them.

use std::collections::BTreeSet;

use surely_model::{Diagnostic, FileId, Span, Value};

use super::comments::{block_end, module_head, rewards_head};
use super::expression::{Level, Phrase, Scope};
use super::original::Original;
use super::page::Page;
use super::spelling::{Spelling, Template};
use super::{Omissions, Plan, noun};
use crate::prism::syntax::{Kind, Node, Role, Values};
use crate::prism::typed::Lowered;

pub(super) struct Writer<'a, 'o> {
    pub plan: &'a Plan<'a>,
    pub original: &'a Original<'a>,
    pub omissions: &'o mut Omissions,
    pub spelling: Spelling<'a>,
    pub page: Page<'a>,
    warnings: Vec<Diagnostic>,
}

/// What stands at the top level of the original, by its position among its like.
#[derive(Clone, Copy)]
enum Item {
    Definition(usize),
    Global(usize),
    Module(usize),
    Rewards(usize),
    Init(usize),
    /// Only its comments are written.
    Gone,
}

impl<'a, 'o> Writer<'a, 'o> {
    pub(super) fn new(plan: &'a Plan<'a>, omissions: &'o mut Omissions) -> Self {
        let (spelling, page) = (plan.spelling(omissions), Page::new(&plan.comments));
        Self { plan, original: plan.original, omissions, spelling, page, warnings: Vec::new() }
    }

    pub(super) fn template_of(&self, module: usize) -> Option<&Template<'a>> {
        self.spelling.templates.get(&self.plan.families.of_module[module])
    }

    fn items(&self) -> Vec<(Span, Item)> {
        let syntax = self.original.syntax;
        let mut items = Vec::new();
        items.extend(syntax.definitions.iter().enumerate().map(|(at, it)| (it.span, Item::Definition(at))));
        items.extend(syntax.globals.iter().enumerate().map(|(at, it)| (it.span, Item::Global(at))));
        items.extend(syntax.modules.iter().enumerate().map(|(at, it)| (module_head(it), Item::Module(at))));
        items.extend(syntax.rewards.iter().enumerate().map(|(at, it)| (it.span, Item::Rewards(at))));
        items.extend(syntax.inits.iter().enumerate().map(|(at, it)| (it.span, Item::Init(at))));
        let ends = (0..self.original.sources.len() as u32).map(|file| self.original.file_end(FileId(file)));
        items.extend(syntax.systems.iter().map(|block| block.span).chain(ends).map(|span| (span, Item::Gone)));
        items.sort_by_key(|(span, _)| *span);
        items
    }

    /// Also gives warnings. A definition with no counterpart joins the omissions, and all that uses it follows.
    pub(super) fn file(mut self) -> Lowered<(Page<'a>, Vec<Diagnostic>)> {
        let syntax = self.original.syntax;
        let statements = self.definitions();
        let header = format!("model {};", self.original.network.kind.name());
        match syntax.kinds.first() {
            Some((_, span)) => self.page.statement(*span, &header),
            None => self.page.addition(Span::default(), &header),
        }
        self.page.blank_line();
        let mut file = FileId(0);
        for (span, item) in self.items() {
            if std::mem::replace(&mut file, span.file) != span.file {
                self.page.blank_line();
            }
            match item {
                Item::Definition(position) => self.definition(position, &statements[position]),
                Item::Global(position) => self.variable(position, Scope::default())?,
                Item::Module(module) => {
                    if module == 0 {
                        self.actions(span);
                    }
                    self.module(module)?;
                }
                Item::Rewards(position) => self.rewards(position)?,
                Item::Init(position) => self.assumption(&syntax.inits[position])?,
                Item::Gone => self.page.comments_of(span),
            }
        }
        self.page.remaining_comments();
        Ok((self.page, self.warnings))
    }

    /// The statements for each definition. One may use a later one, so a new omission makes all be tried again.
    fn definitions(&mut self) -> Vec<Vec<String>> {
        loop {
            let known = self.omissions.left_out.len();
            let statements = (0..self.original.syntax.definitions.len()).map(|position| {
                if self.omissions.left_out.contains_key(&position) {
                    return Vec::new();
                }
                self.statements(position).unwrap_or_else(|refusal| {
                    self.omissions.left_out.insert(position, *refusal);
                    Vec::new()
                })
            });
            let statements = statements.collect();
            if self.omissions.left_out.len() == known {
                return statements;
            }
        }
    }

    fn statements(&self, position: usize) -> Lowered<Vec<String>> {
        let (definition, name) = (&self.original.syntax.definitions[position], &self.spelling.definitions[position]);
        let is_moved = self.omissions.unused.contains(&definition.span)
            && self.plan.families.list.iter().any(|it| it.is_template && it.formulas.contains(&position));
        if is_moved || self.plan.modes.constants.contains(&position) {
            return Ok(Vec::new());
        }
        if let Some(value) = self.original.given(position) {
            return Ok(vec![format!("const {name} = {};", Phrase::of_value(&value).text)]);
        }
        let Some(body) = &definition.body else { return Ok(Vec::new()) };
        let keyword = if matches!(definition.role, Role::Constant(_)) { "const" } else { "def" };
        let mut statements = Vec::new();
        if !name.is_empty() {
            statements.push(format!("{keyword} {name} = {};", self.expression(body, Scope::default())?.text));
        }
        if definition.role == Role::Property {
            let property = self.property(body, Some(name.as_str()).filter(|name| !name.is_empty()))?;
            statements.push(match self.spelling.checks[position].as_str() {
                "" => format!("check {property};"),
                title => format!("check {title}: {property};"),
            });
        }
        Ok(statements)
    }

    fn definition(&mut self, position: usize, statements: &[String]) {
        let definition = &self.original.syntax.definitions[position];
        if let Some(cause) = self.omissions.left_out.get(&position) {
            let reason = format!("This {} is not converted: {}.", noun(definition.role), cause.message);
            return self.page.remark(definition.span, &[reason, self.original.names.one_line(definition.span)]);
        }
        statements.iter().for_each(|statement| self.page.statement(definition.span, statement));
        let (old, new) = (definition.name, &self.spelling.definitions[position]);
        if matches!(definition.role, Role::Constant(_)) && !statements.is_empty() && old.text != new {
            let message = format!("`.sure` has its own use for `{}`, so this constant is now `{new}`", old.text);
            self.warnings.push(Diagnostic::warning("renamed", old.span, message));
        }
    }

    pub(super) fn variable(&mut self, variable: usize, scope: Scope) -> Lowered<()> {
        let declared = self.original.names.variables[variable].syntax;
        let end = |node| Ok::<_, Box<_>>(self.expression(node, scope)?.at(Level::Sum));
        let (values, least) = match &declared.values {
            Values::Range(low, high) => (format!("{}..{}", end(low)?, end(high)?), end(low)?),
            Values::Clock => {
                self.page.statement(declared.span, &format!("clock {};", self.spelling.variables[variable]));
                return Ok(());
            }
            Values::Bool => ("bool".into(), "false".into()),
            Values::Int | Values::Broken => (format!("{}..{}", i32::MIN, i32::MAX), "0".into()),
        };
        let start = match &declared.initial {
            Some(initial) => self.expression(initial, scope)?.text,
            None if self.original.has_one_start() => least,
            None => "any".into(),
        };
        self.page.statement(declared.span, &format!("var {}: {values} = {start};", self.spelling.variables[variable]));
        Ok(())
    }

    fn actions(&mut self, origin: Span) {
        let list = &self.plan.actions.list;
        let templates = self.plan.families.list.iter().filter(|family| family.is_template);
        let passed = templates.flat_map(|family| &family.actions).flat_map(|(_, actions)| actions.iter().copied());
        let needed = (0..list.len()).filter(|action| list[*action].is_needed);
        let declared: BTreeSet<_> = needed.chain(passed).map(|action| (list[action].span, action)).collect();
        let names: Vec<_> = declared.iter().map(|(_, action)| self.spelling.actions[*action].as_str()).collect();
        if !names.is_empty() {
            self.page.blank_line();
            self.page.addition(origin, &format!("action {};", names.join(", ")));
            self.page.blank_line();
        }
    }

    fn assumption(&mut self, states: &'a Node<'a>) -> Lowered<()> {
        self.page.blank_line();
        if matches!(states.kind, Kind::Literal(Value::Bool(true), _)) {
            self.page.comments_of(states.span);
        } else {
            let condition = self.expression(states, Scope::default())?.text;
            self.page.statement(states.span, &format!("assume {condition};"));
        }
        self.page.blank_line();
        Ok(())
    }

    fn rewards(&mut self, position: usize) -> Lowered<()> {
        let rewards = &self.original.syntax.rewards[position];
        self.page.blank_line();
        self.page.statement(rewards_head(rewards), &format!("reward {} {{", self.spelling.rewards[position]));
        self.page.enter();
        for item in &rewards.items {
            let guard = self.expression(&item.guard, Scope::default())?.at(Level::Implies);
            let value = self.expression(&item.value, Scope::default())?.text;
            let Some(action) = item.action else {
                self.page.statement(item.span, &format!("when {guard}: {value};"));
                continue;
            };
            let condition = if guard == "true" { String::new() } else { format!(" when {guard}") };
            let actions = self.plan.actions.of_reward(action.map(|action| action.text));
            for action in actions {
                self.page.statement(item.span, &format!("on {}{condition}: {value};", self.spelling.actions[*action]));
            }
            if actions.is_empty() {
                let remark = format!("No transition earns this: {}", self.original.names.one_line(item.span));
                self.page.remark(item.span, &[remark]);
            }
        }
        self.page.close(Some(block_end(rewards.span)));
        self.page.blank_line();
        Ok(())
    }
}
