//! Ties each instance to its template, and its arguments to what the parameters take.

use super::{Resolver, Space};
use crate::SymbolId;
use crate::sure::syntax::tree::*;

impl<'a> Resolver<'a, '_> {
    /// Comes before all other uses, since `A.x` may stand before `A`.
    pub(super) fn find_templates(&mut self) {
        for id in self.names.ids() {
            let Some(Form::Instance(name, _)) = self.names.form(id) else { continue };
            self.look_up(name, None, Space::Template);
            self.names.index.symbols[id.0 as usize].template = name.symbol.get();
        }
    }

    pub(super) fn arguments(&mut self, template: &Name<'_>, arguments: &'a [Expr<'a>]) {
        let parameters = match template.symbol.get().and_then(|template| self.names.form(template)) {
            Some(Form::Template(parameters)) if parameters.len() == arguments.len() => &parameters[..],
            _ => &[],
        };
        for (position, argument) in arguments.iter().enumerate() {
            let taken = match parameters.get(position).map(|parameter| &parameter.form) {
                Some(Form::Takes(taken, _)) => *taken,
                // The one error is about the template, or the number of arguments.
                _ if argument.as_segment().is_some_and(|it| self.action_named(it.name.text).is_some()) => Taken::Action,
                _ => Taken::Value,
            };
            match (taken, argument.as_segment(), &*argument.kind) {
                (Taken::Action, Some(action), _) => self.action(action),
                (Taken::Variable, _, ExprKind::Place(place)) => self.place(place, true),
                _ => self.expr(argument),
            }
        }
    }

    /// Where an automaton is due, the name of the template at hand stands for the instance itself.
    pub(super) fn automaton_or_value(&self, name: &str) -> Option<SymbolId> {
        let value = self.value(name);
        let is_hidden = value.is_some_and(|value| self.names.symbol(value).scope.is_some());
        let template = self.names.find(None, Space::Template, name);
        template.filter(|_| template == self.automaton && !is_hidden).or(value)
    }

    /// The left side of `in`.
    pub(super) fn subject(&mut self, subject: &'a Expr<'a>) {
        match subject.as_name().and_then(|name| Some((name, self.automaton_or_value(name.text)?))) {
            Some((name, symbol)) => self.refer(name, symbol, false),
            None => self.expr(subject),
        }
    }

    /// A parameter of the template at hand hides an action of the top level.
    pub(super) fn action_named(&self, name: &str) -> Option<SymbolId> {
        self.nearest(Space::Action, name)
    }

    /// What declares the members and modes of the automaton with this name. None if its template is unknown.
    pub(super) fn body_named(&self, name: &Name<'_>) -> Option<SymbolId> {
        self.known_body(name.symbol.get()?)
    }

    pub(super) fn known_body(&self, automaton: SymbolId) -> Option<SymbolId> {
        match self.names.form(automaton)? {
            Form::Automaton | Form::Template(_) => Some(automaton),
            _ => self.names.symbol(automaton).template,
        }
    }
}
