//! The processes of the system line, and their priorities.

use surely_model::{
    Automaton, AutomatonId, Comparison, Diagnostic, Domain, Levels, Mode, ModeId, Operation, Span, Value, Variable,
};

use super::call::expect_arguments;
use super::declaration::STEPS_PER_ITEM;
use super::function::Frame;
use super::{Binding, Lowered, Lowering, Operand, fail};
use crate::SymbolId;
use crate::uppaal::code::{Access, Base, Code, Sort};
use crate::uppaal::syntax::{self, Body, Declaration, Expr, ExprKind, Listed, Template, TypeKind};
use crate::uppaal::types::Ty;

/// What queries can name in an automaton.
pub(super) struct Process<'s> {
    template: &'s Template,
    members: Vec<(SymbolId, Option<Binding<'s>>)>,
}

/// Of channels.
pub(super) struct Priorities {
    /// Ranges of actions, each with its level.
    listed: Vec<(std::ops::Range<usize>, u32)>,
    default: u32,
}

fn declared(declaration: &Declaration) -> Vec<SymbolId> {
    match declaration {
        Declaration::Variables(_, each) | Declaration::Types(_, each) => each.iter().map(|it| it.symbol).collect(),
        Declaration::Function(syntax::Function { symbol, .. }) | Declaration::External(symbol) => vec![*symbol],
        Declaration::Priorities(..) => Vec::new(),
    }
}

impl<'s> Lowering<'s> {
    pub(crate) fn system(&mut self) {
        self.declarations(&self.syntax.declarations);
        let mut levels = Vec::new();
        for listed in &self.syntax.system {
            let result = self.processes(listed, &mut Vec::new());
            self.or_report(result);
            levels.resize(self.network.automata.len(), listed.level);
        }
        if self.has_errors() {
            return;
        }
        let settled = self.settle_updates();
        self.or_report(settled);
        if self.priorities.is_some() || levels.iter().any(|level| *level > 0) {
            let Priorities { listed, default } =
                self.priorities.take().unwrap_or(Priorities { listed: Vec::new(), default: 0 });
            let mut actions = vec![default; self.network.actions.len()];
            listed.into_iter().for_each(|(channels, level)| actions[channels].fill(level));
            self.network.levels = Some(Levels { actions, alone: default, automata: levels });
        }
    }

    pub(super) fn channel_priorities(&mut self, channels: &'s [(Option<Expr>, u32)], span: Span) -> Lowered<()> {
        if self.priorities.is_some() || !self.prefix.is_empty() {
            return fail(
                "misplaced",
                span,
                "a model has one list of priorities for channels, among its global declarations",
            );
        }
        let mut priorities = Priorities { listed: Vec::new(), default: 0 };
        for (channel, level) in channels {
            match channel.as_ref().map(|channel| self.operand(channel)).transpose()? {
                None => priorities.default = *level,
                Some(Operand::Place(place @ Access { base: Base::Channels, .. })) => {
                    let Access { offset, ty, .. } = self.fixed(place)?;
                    self.charge(ty.cells() as usize, span)?;
                    priorities.listed.push((offset as usize..(offset + ty.cells()) as usize, *level));
                }
                Some(other) => return other.mismatch("a channel"),
            }
        }
        self.priorities = Some(priorities);
        Ok(())
    }

    /// The place that constant indices name.
    fn fixed(&mut self, mut place: Access) -> Lowered<Access> {
        for subscript in std::mem::take(&mut place.subscripts) {
            let last = subscript.first + (subscript.count - 1) as i32;
            let index = self.evaluate(&subscript.index.clone().within((subscript.first, last)), true)?;
            place.offset += subscript.offset_of(index);
        }
        Ok(place)
    }

    /// One for each choice of the free parameters that follow those with `values`.
    fn processes(&mut self, listed: &Listed, values: &mut Vec<i32>) -> Lowered<()> {
        self.frame = Frame::default();
        let Some(parameter) = self.syntax.blueprints[&listed.blueprint].parameters.get(values.len()) else {
            return self.process(listed, values);
        };
        let (ty, symbol) = (self.parameter_type(parameter)?, parameter.declarator.symbol);
        let is_free = !parameter.is_reference && !matches!(parameter.ty.kind, TypeKind::Int);
        let Some((low, high)) = ty.range().filter(|_| is_free) else {
            let (name, template) = (self.name(symbol), self.name(listed.blueprint));
            let message = format!("`{name}` needs an argument, since it is no bounded integer that is passed by value");
            let open = Diagnostic::error("arity", listed.span, message).with_label(self.span(symbol), "declared here");
            return Err(open.with_help(format!("write `Name = {template}(...);`, and list that name")).into());
        };
        self.charge(high.abs_diff(low) as usize + values.len(), listed.span)?;
        for value in low..=high {
            self.bind(symbol, Operand::Value(Code::constant(value, Sort::of(&ty), listed.span)));
            values.push(value);
            self.processes(listed, values)?;
            values.pop();
        }
        Ok(())
    }

    fn process(&mut self, listed: &Listed, values: &[i32]) -> Lowered<()> {
        let name = self.process_name(listed.blueprint, values);
        if self.listed.insert((listed.blueprint, values.to_vec()), self.processes.len()).is_some() {
            return fail("duplicate-name", listed.span, format!("`{name}` is listed twice"));
        }
        self.prefix = format!("{name}.");
        let id = AutomatonId(self.network.automata.len() as u32);
        let (span, domain) = (self.span(listed.blueprint), Domain::Mode(id));
        let mode_variable = self.add_variable(Variable { name: name.clone(), domain, initial: None, span });

        let mut arguments: Vec<_> = values.iter().map(|value| Operand::Value(Code::int(*value, listed.span))).collect();
        let (mut symbol, mut call) = (listed.blueprint, listed.span);
        let (parameters, template) = loop {
            let syntax::Blueprint { parameters, body } = &self.syntax.blueprints[&symbol];
            if matches!(body, Body::Chart) {
                return fail("unsupported", listed.span, "a live sequence chart is not supported");
            }
            expect_arguments(self.name(symbol), parameters.len(), arguments.len(), call)?;
            self.charge(STEPS_PER_ITEM, listed.span)?;
            parameters.iter().zip(arguments).try_for_each(|(parameter, argument)| self.pass(parameter, argument))?;
            match body {
                Body::Template(template) => break (parameters, template),
                Body::Instance { of, arguments: written, span } => {
                    arguments = written.iter().map(|argument| self.operand(argument)).collect::<Lowered<_>>()?;
                    (symbol, call) = (*of, *span);
                }
                Body::Chart => unreachable!("it is refused above"),
            }
        };
        let Some(initial) = template.initial else {
            return fail("no-start", self.span(symbol), format!("`{}` has no initial location", self.name(symbol)));
        };
        self.network.variables[mode_variable.index()].initial = Some(Value::Int(initial.0.into()));

        self.declarations(&template.declarations);
        let modes = template.locations.iter().map(|location| self.mode(location)).collect::<Lowered<_>>()?;
        self.network.automata.push(Automaton { name, mode_variable, modes, edges: Vec::new(), span });
        for edge in &template.edges {
            self.charge(1, edge.span)?;
            let result = self.edges(edge);
            self.or_report(result);
        }
        let symbols = parameters.iter().map(|parameter| parameter.declarator.symbol);
        let symbols = symbols.chain(template.declarations.iter().flat_map(declared));
        let members = symbols.map(|symbol| (symbol, self.bindings[symbol.0 as usize].clone())).collect();
        self.processes.push(Process { template, members });
        Ok(())
    }

    fn process_name(&self, blueprint: SymbolId, values: &[i32]) -> String {
        let (name, values): (_, Vec<_>) = (self.name(blueprint), values.iter().map(i32::to_string).collect());
        if values.is_empty() { name.to_owned() } else { format!("{name}({})", values.join(",")) }
    }

    /// A parameter that is passed by value and that nothing changes is as good as a constant.
    fn pass(&mut self, parameter: &'s syntax::Variable, argument: Operand) -> Lowered<()> {
        let (ty, symbol, is_const) =
            (self.parameter_type(parameter)?, parameter.declarator.symbol, parameter.ty.is_const);
        let is_variable = matches!(&argument, Operand::Place(place) if !matches!(place.base, Base::Table(_)));
        if parameter.is_reference && (is_variable || !is_const) {
            let place = self.fixed(argument.place_of(&ty)?)?;
            let place = if is_const { Access { is_const, ..place } } else { Operand::Place(place).writable()? };
            self.bind(symbol, Operand::Place(place));
            return Ok(());
        }
        let values =
            self.cells_of(argument, &ty)?.iter().map(|cell| self.evaluate(cell, true)).collect::<Lowered<_>>()?;
        self.define(symbol, ty, values, is_const || !self.names.is_written(symbol))
    }

    fn mode(&mut self, location: &'s syntax::Location) -> Lowered<Mode> {
        let (name, span) = (self.name(location.symbol).to_owned(), self.span(location.symbol));
        self.charge(STEPS_PER_ITEM + name.len() / 16, span)?;
        let invariant = location.invariant.as_ref().map(|invariant| self.invariant(invariant));
        let [invariants, flows] = invariant.and_then(|invariant| self.or_report(invariant)).unwrap_or_default();
        let (urgent, committed) = (location.urgent || location.committed, location.committed);
        Ok(Mode { name, urgent, committed, invariants, flows, span })
    }

    /// The position of `P` or `P(1)`, if the expression names a template.
    pub(super) fn process_named(&mut self, expr: &'s Expr) -> Lowered<Option<usize>> {
        let (head, arguments) = match &*expr.kind {
            ExprKind::Call(head, arguments) => (head, &arguments[..]),
            _ => (expr, &[][..]),
        };
        let ExprKind::Name(symbol) = *head.kind else { return Ok(None) };
        if !self.syntax.blueprints.contains_key(&symbol) {
            return Ok(None);
        }
        if !self.frame.is_query {
            return fail("misplaced", expr.span, "only a query can look into a process");
        }
        let values = arguments.iter().map(|argument| self.constant(argument)).collect::<Lowered<Vec<_>>>()?;
        match self.listed.get(&(symbol, values.clone())) {
            Some(position) => Ok(Some(*position)),
            None => fail(
                "unknown-name",
                expr.span,
                format!("the system has no process `{}`", self.process_name(symbol, &values)),
            ),
        }
    }

    /// It also enters the process, so that a function of it can be written out.
    pub(super) fn process_member(
        &mut self,
        position: usize,
        name: &str,
        owner: Span,
        span: Span,
    ) -> Lowered<Binding<'s>> {
        let (Process { template, members }, automaton) = (&self.processes[position], &self.network.automata[position]);
        let (work, mode_variable) = ((members.len() + automaton.modes.len()) / 16, automaton.mode_variable);
        let mode = automaton.modes.iter().position(|mode| mode.name == name).map(|mode| ModeId(mode as u32));
        let member = members.iter().map(|(symbol, _)| *symbol).find(|symbol| self.name(*symbol) == name);
        let Some(symbol) = mode.map(|mode| template.locations[mode.index()].symbol).or(member) else {
            let known = members
                .iter()
                .map(|(symbol, _)| self.name(*symbol))
                .chain(automaton.modes.iter().map(|mode| &*mode.name));
            return Err(self.no_member(&format!("`{}`", automaton.name), name, span, known));
        };
        self.names.refer(symbol, span);
        members.iter().for_each(|(symbol, binding)| self.bindings[symbol.0 as usize].clone_from(binding));
        self.charge(work, span)?;
        let Some(mode) = mode else { return self.binding(symbol, span) };
        let current = Code::load(Access::new(Base::Variables, mode_variable.0, Ty::INT, owner));
        let test =
            Code::binary(Operation::Compare(Comparison::Eq), current, Code::int(mode.0 as i32, span), owner.to(span));
        Ok(Binding::Operand(Operand::Value(test)))
    }
}
