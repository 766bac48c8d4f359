//! The types of names, with their indices and arguments.

use surely_model::{Diagnostic, Function, ModelKind};

use super::{Checker, Type};
use crate::sure::between;
use crate::sure::names::{DEADLOCK, function};
use crate::sure::report::cycle;
use crate::sure::syntax::tree::*;
use crate::{SymbolId, SymbolKind};

pub(super) type Checked<T = Type> = Result<T, Box<Diagnostic>>;

impl<'a> Checker<'a, '_> {
    pub(super) fn place(&mut self, place: &'a Place<'a>) -> Checked {
        let segment = &place.item;
        let name = &segment.name;
        if let Some(owner) = &place.owner {
            self.instance(owner)?;
        }
        self.numbers(&segment.indices);
        let Some(symbol) = name.symbol.get() else { return self.built_in(place) };
        let form = self.names.facts(symbol).declaration.map(|declaration| &declaration.form);
        let ty = match (form, &segment.arguments) {
            (Some(Form::Broken { .. }), _) => Type::Unknown,
            (Some(Form::Def(parameters, body)), _) => return self.call(segment, symbol, parameters, body),
            (Some(Form::Automaton), _) => return Err(self.not_a_value(name).into()),
            (_, Some(_)) => {
                let message = format!("`{}` is {}, and takes no arguments", name.text, self.names.role(symbol));
                let error = self.names.misuse("arity", name, message);
                let error = error.with_help("an index goes in square brackets, and a product needs its `*`");
                let is_array = matches!(self.type_of(symbol, name)?, Type::Table(..));
                return Err(if is_array { self.with_other_brackets(error, segment) } else { error }.into());
            }
            (_, None) => self.type_of(symbol, name)?,
        };
        let (needed, element) = match &ty {
            Type::Unknown => return Ok(ty),
            Type::Table(indices, element) => (*indices, Type::clone(element)),
            _ => (0, ty),
        };
        let is_constant = self.names.symbol(symbol).kind == SymbolKind::Constant;
        match needed.checked_sub(segment.indices.len()) {
            Some(left) if left == 0 || is_constant => Ok(element.table_of(left)),
            _ => Err(self.wrong_indices(segment, needed).into()),
        }
    }

    fn wrong_indices(&self, segment: &Segment<'_>, needed: usize) -> Diagnostic {
        let takes = match needed {
            0 => "no index".into(),
            1 => "1 index".into(),
            _ => format!("{needed} indices"),
        };
        let given = segment.indices.len();
        let but = if given == 0 { "none".into() } else { given.to_string() };
        self.names.misuse("arity", &segment.name, format!("`{}` takes {takes}, but has {but} here", segment.name.text))
    }

    /// An automaton or an action, with as many indices as its declaration.
    pub(super) fn indexed(&mut self, segment: &'a Segment<'a>) -> Checked<()> {
        self.numbers(&segment.indices);
        let Some(declaration) = segment.name.symbol.get().and_then(|symbol| self.names.facts(symbol).declaration)
        else {
            return Ok(());
        };
        let is_broken = matches!(declaration.form, Form::Broken { .. })
            || declaration.indices.iter().any(|index| matches!(*index.range.low.kind, ExprKind::Broken(_)));
        if !is_broken && (segment.indices.len() != declaration.indices.len() || segment.arguments.is_some()) {
            let error = self.wrong_indices(segment, declaration.indices.len());
            let fits = segment.arguments.as_ref().is_some_and(|given| given.len() == declaration.indices.len());
            return Err(if fits { self.with_other_brackets(error, segment) } else { error }.into());
        }
        Ok(())
    }

    fn instance(&mut self, segment: &'a Segment<'a>) -> Checked<()> {
        let name = &segment.name;
        if let Some(symbol) =
            name.symbol.get().filter(|symbol| self.names.symbol(*symbol).kind != SymbolKind::Automaton)
        {
            let message = format!("`{}` is {}, not an automaton", name.text, self.names.role(symbol));
            return Err(self.names.misuse("type", name, message).into());
        }
        self.indexed(segment)
    }

    pub(super) fn not_a_value(&self, automaton: &Name<'_>) -> Diagnostic {
        let name = automaton.text;
        let error = self.names.misuse("type", automaton, format!("`{name}` is an automaton, not a value"));
        error.with_help(format!("test its mode with `{name} in some_mode`, or read a variable with `{name}.x`"))
    }

    pub(super) fn in_mode(&mut self, subject: &'a Expr<'a>, mode: &Name<'_>) -> Checked {
        let checked = match subject.as_segment() {
            Some(segment) => self.instance(segment),
            None => Err(Diagnostic::error("type", subject.span, "only an automaton can be `in` a mode").into()),
        };
        checked.map(|()| Type::Bool).map_err(|error| {
            if error.code != "type" {
                return error;
            }
            let keyword = between(subject.span, mode.span);
            error.with_help("compare a value with `==`").with_fix("Change to `==`", keyword, " == ").into()
        })
    }

    pub(super) fn derivative(&mut self, place: &'a Place<'a>) -> Checked {
        let name = &place.item.name;
        let ty = self.place(place)?;
        match name.symbol.get() {
            Some(symbol) if self.names.symbol(symbol).kind != SymbolKind::Real && !self.is_broken(symbol) => {
                let message =
                    format!("`{}` is {}, and only a real has a derivative", name.text, self.names.role(symbol));
                Err(self.names.misuse("type", name, message).into())
            }
            None if ty != Type::Unknown => {
                Err(Diagnostic::error("type", place.span(), "only a real has a derivative").into())
            }
            _ => Ok(ty),
        }
    }

    pub(super) fn is_broken(&self, symbol: SymbolId) -> bool {
        self.names.facts(symbol).declaration.is_some_and(|declaration| matches!(declaration.form, Form::Broken { .. }))
    }

    fn built_in(&mut self, place: &'a Place<'a>) -> Checked {
        let Segment { name, indices, arguments, span } = &place.item;
        let function = function(name.text).filter(|_| place.owner.is_none());
        if let (Some(function), Some(arguments)) = (function, arguments) {
            let (fits, takes) = match function {
                Function::Min | Function::Max => (!arguments.is_empty(), "1 argument or more"),
                Function::Pow | Function::Mod => (arguments.len() == 2, "2 arguments"),
                _ => (arguments.len() == 1, "1 argument"),
            };
            if !fits || !indices.is_empty() {
                let message = format!("`{}` takes {takes}, but has {} here", name.text, arguments.len());
                return Err(Diagnostic::error("arity", *span, message).into());
            }
            return Ok(self.numbers(arguments));
        }
        if name.text != DEADLOCK || place.owner.is_some() {
            return Ok(Type::Unknown);
        }
        if !indices.is_empty() || arguments.is_some() {
            return Err(Diagnostic::error("arity", *span, "`deadlock` takes no index and no arguments").into());
        }
        if self.names.kind.is_some_and(ModelKind::has_flows) {
            return Err(Diagnostic::error("model-kind", *span, "`deadlock` has no meaning in a hybrid model").into());
        }
        Ok(Type::Bool)
    }

    /// The type of anything but a definition. That of an array is a table.
    pub(super) fn type_of(&mut self, symbol: SymbolId, used: &Name<'_>) -> Checked {
        let slot = symbol.0 as usize;
        if let Some(known) = &self.known[slot] {
            return Ok(known.clone());
        }
        let Some(declaration) = self.names.facts(symbol).declaration else {
            return Ok(match self.names.symbol(symbol).kind {
                SymbolKind::EnumMember => Type::Members([symbol].into()),
                // An index of a family, reached before the head of the family.
                _ => Type::Number,
            });
        };
        let element = match &declaration.form {
            Form::Const(value) => {
                let call = self.call.take();
                let ty = self.opened(symbol, used, value);
                self.call = call;
                ty?
            }
            Form::Param(_) | Form::Real { .. } | Form::Var(Domain::Range(_), _) => Type::Number,
            Form::Var(Domain::Bool, _) => Type::Bool,
            Form::Var(Domain::Enum(members), _) => {
                let mut members: Vec<_> = members.iter().filter_map(|member| member.symbol.get()).collect();
                members.sort();
                Type::Members(members.into())
            }
            _ => Type::Unknown,
        };
        let ty = self.overridden(symbol, element.table_of(declaration.indices.len()));
        self.known[slot] = Some(ty.clone());
        Ok(ty)
    }

    /// The type of a constant or a parameter, given that a value from outside may take the place of its own.
    fn overridden(&mut self, symbol: SymbolId, written: Type) -> Type {
        let Some(given) = self.given.get(&symbol) else { return written };
        match Type::of_given(given).filter(|given| given.join(&written).is_some()) {
            Some(given) => given,
            None => {
                let declared = self.names.symbol(symbol);
                let message = format!("the value given for `{}` must be {}", declared.name, self.describe(&written));
                self.report.add(Diagnostic::error("bad-override", declared.span, message));
                Type::Unknown
            }
        }
    }

    /// The type of the value of a constant or a definition, which must not need itself.
    fn opened(&mut self, symbol: SymbolId, used: &Name<'_>, value: &'a Expr<'a>) -> Checked {
        if std::mem::replace(&mut self.is_open[symbol.0 as usize], true) {
            return Err(cycle(used.text, used.span, self.names.symbol(symbol).span).into());
        }
        let ty = self.infer(value);
        self.is_open[symbol.0 as usize] = false;
        Ok(ty)
    }

    fn call(
        &mut self,
        segment: &'a Segment<'a>,
        symbol: SymbolId,
        parameters: &[Name<'_>],
        body: &'a Expr<'a>,
    ) -> Checked {
        let name = &segment.name;
        let arguments = segment.arguments.as_deref().unwrap_or_default();
        if arguments.len() != parameters.len() || !segment.indices.is_empty() {
            let plural = if parameters.len() == 1 { "" } else { "s" };
            let (takes, has) = (parameters.len(), arguments.len());
            let message = format!("`{}` takes {takes} argument{plural}, but has {has} here", name.text);
            let error = self.names.misuse("arity", name, message);
            if segment.indices.is_empty() {
                return Err(error.into());
            }
            return Err(self.with_other_brackets(error.with_help("arguments go in round brackets"), segment).into());
        }
        let types: Vec<_> = arguments.iter().map(|argument| self.scalar(argument)).collect();
        self.as_written(symbol, name, parameters, body)?;
        let outer = self.call;
        self.call = outer.or(Some(segment.span));
        let result = self.result(symbol, name, parameters, body, types);
        self.call = outer;
        result
    }

    /// Checks a definition with nothing known of its arguments, so that its own mistakes are not blamed on a use.
    pub(super) fn as_written(
        &mut self,
        symbol: SymbolId,
        used: &Name<'_>,
        parameters: &[Name<'_>],
        body: &'a Expr<'a>,
    ) -> Checked {
        let call = self.call.take();
        let result = self.result(symbol, used, parameters, body, vec![Type::Unknown; parameters.len()]);
        self.call = call;
        result
    }

    fn result(
        &mut self,
        symbol: SymbolId,
        used: &Name<'_>,
        parameters: &[Name<'_>],
        body: &'a Expr<'a>,
        types: Vec<Type>,
    ) -> Checked {
        let key = (symbol, types);
        let is_open = self.is_open[symbol.0 as usize];
        if let Some(result) = self.results.get(&key).filter(|_| !is_open) {
            return Ok(result.clone());
        }
        for (parameter, ty) in parameters.iter().filter_map(|parameter| parameter.symbol.get()).zip(&key.1) {
            if !is_open {
                self.known[parameter.0 as usize] = Some(ty.clone());
            }
        }
        let mut result = self.opened(symbol, used, body)?;
        if matches!(result, Type::Table(..)) {
            result = self.whole_table(body);
        }
        self.work += 8;
        self.results.insert(key, result.clone());
        Ok(result)
    }

    fn scalar(&mut self, expr: &'a Expr<'a>) -> Type {
        match self.infer(expr) {
            Type::Table(..) => self.whole_table(expr),
            ty => ty,
        }
    }

    fn whole_table(&mut self, expr: &Expr<'_>) -> Type {
        let error = Diagnostic::error("type", expr.span, "only a constant can be a whole table");
        self.fail(expr, error.with_help("choose an item with an index, as in `T[0]`"))
    }
}
