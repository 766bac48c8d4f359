//! Types, constants, variables and channels.

use surely_model::{Action, DefaultRate, Diagnostic, Domain, Frame, Span, Synchrony, Value, VarId, Variable};

use super::expression::integer;
use super::{Binding, Lowered, Lowering, Operand, fail};
use crate::limits::{MAX_EXPANSION, MAX_NESTING};
use crate::uppaal::code::{Access, Base, Code, Sort};
use crate::uppaal::syntax::{Declaration, Declarator, Expr, Initialiser, Size, Type, TypeKind};
use crate::uppaal::types::{Field, Ty};
use crate::{SymbolId, SymbolKind};

/// What a variable, a channel or an edge counts for in the expansion, since it takes more room than a node.
pub(super) const STEPS_PER_ITEM: usize = 5;

impl<'s> Lowering<'s> {
    pub(super) fn ty(&mut self, ty: &'s Type) -> Lowered<Ty> {
        match self.possibly_empty(ty)? {
            Ty::Int(low, high) if low > high => {
                fail("empty-range", ty.span, format!("there is no number from {low} to {high}"))
            }
            inhabited => Ok(inhabited),
        }
    }

    /// An empty range may be named and gone through, as that of the faulty nodes where there are none.
    pub(super) fn possibly_empty(&mut self, ty: &'s Type) -> Lowered<Ty> {
        Ok(match &ty.kind {
            TypeKind::Int if ty.is_const => Ty::WIDE,
            TypeKind::Int => Ty::INT,
            TypeKind::Sized(low, high) => Ty::Int(*low, *high),
            TypeKind::Range(low, high) => Ty::Int(self.constant(low)?, self.constant(high)?),
            TypeKind::Scalar(count) => Ty::Int(0, self.count(count)? - 1),
            TypeKind::Bool => Ty::Bool,
            TypeKind::Clock => Ty::Clock,
            &TypeKind::Channel { urgent, broadcast } => Ty::Channel { urgent, broadcast },
            TypeKind::Ignored => Ty::Ignored,
            TypeKind::Void => Ty::Void,
            TypeKind::Record(groups) => self.record(groups, ty.span)?,
            TypeKind::Named(symbol) => match self.binding(*symbol, ty.span)? {
                Binding::Type(named) => named,
                _ => return fail("type", ty.span, "this is not a type"),
            },
        })
    }

    fn count(&mut self, expr: &'s Expr) -> Lowered<i32> {
        match self.constant(expr)? {
            count @ 1.. => Ok(count),
            count => fail("empty-range", expr.span, format!("a size must be at least 1, and this is {count}")),
        }
    }

    fn record(&mut self, groups: &'s [(Type, Vec<Declarator>)], span: Span) -> Lowered<Ty> {
        let mut fields: Vec<Field> = Vec::new();
        for (ty, declarators) in groups {
            let base = self.ty(ty)?;
            for declarator in declarators {
                let (symbol, ty) = (declarator.symbol, self.sized(&base, declarator)?);
                self.charge(ty.size().parts + fields.len(), span)?;
                let (name, at) = (self.name(symbol).to_owned(), self.span(symbol));
                if ty.has_channels() {
                    return fail("unsupported", at, "a channel in a struct is not supported");
                }
                if fields.iter().any(|field| field.name == name) {
                    return fail("duplicate-name", at, format!("`{name}` is declared twice"));
                }
                fields.push(Field { name, symbol, ty, offset: 0 });
            }
        }
        within_limits(Ty::record(fields), span)
    }

    pub(super) fn span(&self, symbol: SymbolId) -> Span {
        self.names.symbol(symbol).span
    }

    /// The type of one name of a declaration.
    pub(super) fn sized(&mut self, base: &Ty, declarator: &'s Declarator) -> Lowered<Ty> {
        let span = self.span(declarator.symbol);
        if matches!(base, Ty::Void) {
            return fail("type", span, "only a function can be `void`");
        }
        declarator.sizes.iter().rev().try_fold(base.clone(), |element, size| {
            let (first, last) = match size {
                Size::Count(count) => (0, self.count(count)? - 1),
                Size::Of(ty) => match self.ty(ty)?.range() {
                    Some(range) => range,
                    None => return fail("type", ty.span, "an index must be a range of integers or a scalar set"),
                },
            };
            within_limits(Ty::array(element, first, last.abs_diff(first).saturating_add(1)), span)
        })
    }

    pub(super) fn constant(&mut self, expr: &'s Expr) -> Lowered<i32> {
        let code = self.integer(expr)?;
        self.evaluate(&code, true)
    }

    /// The value at the start.
    pub(super) fn evaluate(&mut self, code: &Code, must_be_constant: bool) -> Lowered<i32> {
        if let Some(value) = code.value() {
            return Ok(value);
        }
        let footprint = self.footprint(code)?;
        if footprint.stores() || must_be_constant && (!footprint.reads.is_empty() || self.reads_locals(code)) {
            return fail("not-constant", code.span, "this must be constant, but it depends on a variable");
        }
        self.run(code)?.map_err(|trap| trap.diagnostic(&self.network).into())
    }

    /// Those of a template or of the whole model.
    pub(super) fn declarations(&mut self, declarations: &'s [Declaration]) {
        for declaration in declarations {
            self.frame = super::Frame::default();
            let result = match declaration {
                Declaration::Variables(ty, declarators) => self.ty(ty).map(|base| {
                    for declarator in declarators {
                        let result = self.variable(&base, ty.is_const, declarator);
                        self.or_report(result);
                    }
                }),
                Declaration::Types(ty, declarators) => self.typedef(ty, declarators),
                Declaration::Function(function) => self.function(function),
                Declaration::Priorities(channels, span) => self.channel_priorities(channels, *span),
                Declaration::External(symbol) => {
                    let refusal =
                        Diagnostic::error("unsupported", self.span(*symbol), "an external function is not supported");
                    self.bindings[symbol.0 as usize] = Some(Binding::Refused(refusal.into()));
                    Ok(())
                }
            };
            self.or_report(result);
        }
    }

    pub(super) fn typedef(&mut self, ty: &'s Type, declarators: &'s [Declarator]) -> Lowered<()> {
        let has_array = declarators.iter().any(|declarator| !declarator.sizes.is_empty());
        let base = if has_array { self.ty(ty)? } else { self.possibly_empty(ty)? };
        for declarator in declarators {
            self.bindings[declarator.symbol.0 as usize] = Some(Binding::Type(self.sized(&base, declarator)?));
        }
        Ok(())
    }

    fn variable(&mut self, base: &Ty, is_const: bool, declarator: &'s Declarator) -> Lowered<()> {
        let (symbol, ty) = (declarator.symbol, self.sized(base, declarator)?);
        let span = self.span(symbol);
        self.charge(ty.size().parts, span)?;
        let cells = match (self.given_value(symbol, &ty)?, &declarator.initial) {
            (Some(given), _) => vec![given.converted(&ty)],
            (None, Some(initial)) => self.initial_cells(initial, &ty)?,
            (None, None) if is_const => {
                return fail("open-constant", span, format!("`{}` has no value", self.name(symbol)));
            }
            (None, None) => self.default_cells(symbol, &ty),
        };
        let values = cells.iter().map(|cell| self.evaluate(cell, is_const)).collect::<Lowered<Vec<_>>>()?;
        if let (true, [value], None) = (is_const && ty.range().is_some(), &values[..], self.names.symbol(symbol).parent)
        {
            let shown = if matches!(ty, Ty::Bool) { (*value != 0).to_string() } else { value.to_string() };
            self.names.symbol_mut(symbol).value = Some(shown);
        }
        self.define(symbol, ty, values, is_const)
    }

    /// UPPAAL accepts a range without 0 and no initialiser, and does not document where such a variable starts.
    fn default_cells(&mut self, symbol: SymbolId, ty: &Ty) -> Vec<Code> {
        let start = |cell: &Ty| cell.range().filter(|(low, high)| *low > 0 || *high < 0).map_or(0, |(low, _)| low);
        let (starts, span): (Vec<_>, _) = (ty.cell_types().iter().map(start).collect(), self.span(symbol));
        if let Some(low) = starts.iter().find(|start| **start != 0) {
            let message =
                format!("0 is outside the range of `{}`, so it is taken to start at {low}", self.name(symbol));
            self.names
                .report(Diagnostic::warning("no-initial-value", span, message).with_help("give it an initial value"));
        }
        starts.into_iter().map(|start| Code::int(start, span)).collect()
    }

    /// From outside the text. A name stands for what is declared globally or, failing that, in any template.
    fn given_value(&self, symbol: SymbolId, ty: &Ty) -> Lowered<Option<Code>> {
        let declared = self.names.symbol(symbol);
        let (name, span) = (&declared.name, declared.span);
        let given = self.given.iter().rfind(|(given, _)| given == name);
        let Some((_, text)) = given.filter(|_| self.names.find(name).is_none_or(|global| global == symbol)) else {
            return Ok(None);
        };
        if declared.kind != SymbolKind::Constant || ty.range().is_none() {
            return fail(
                "bad-override",
                span,
                format!("`{name}` is no constant integer or bool, so it cannot be given a value"),
            );
        }
        match text.trim().parse().or_else(|_| text.trim().parse::<bool>().map(i32::from)) {
            Ok(value) => Ok(Some(Code::int(value, span))),
            Err(_) => {
                fail("bad-override", span, format!("`{text}`, the value given for `{name}`, is no integer or bool"))
            }
        }
    }

    pub(super) fn initial_cells(&mut self, initial: &'s Initialiser, ty: &Ty) -> Lowered<Vec<Code>> {
        let (items, span, types): (_, _, Vec<_>) = match (initial, ty) {
            (Initialiser::Value(value), _) => {
                let value = self.operand(value)?;
                return self.cells_of(value, ty);
            }
            (Initialiser::List(items, span), Ty::Array(array)) => {
                (items, span, vec![&array.element; array.count as usize])
            }
            (Initialiser::List(items, span), Ty::Record(record)) => {
                (items, span, record.fields.iter().map(|field| &field.ty).collect())
            }
            (Initialiser::List(_, span), _) => {
                return fail("type", *span, format!("expected {}, but this is a list", ty.describe()));
            }
        };
        if items.len() != types.len() {
            return fail("arity", *span, format!("this needs {} values, but has {}", types.len(), items.len()));
        }
        let parts = items.iter().zip(types).map(|(item, ty)| self.initial_cells(item, ty));
        parts.collect::<Lowered<Vec<_>>>().map(|parts| parts.concat())
    }

    /// A value as one of this type, cell by cell.
    pub(super) fn cells_of(&mut self, value: Operand, ty: &Ty) -> Lowered<Vec<Code>> {
        match ty {
            Ty::Ignored => Ok(Vec::new()),
            Ty::Int(..) | Ty::Bool => Ok(vec![integer(value.value()?)?.converted(ty)]),
            Ty::Clock => match integer(value.value()?)? {
                zero if zero.value() == Some(0) => Ok(vec![zero]),
                other => fail("unsupported", other.span, "a clock that does not start at 0 is not supported"),
            },
            Ty::Channel { .. } | Ty::Void => fail("type", value.span(), "a channel has no value"),
            Ty::Array(_) | Ty::Record(_) => {
                let place = value.place_of(ty)?;
                self.expect_copyable(&place, ty)?;
                Ok(place.cells().zip(ty.cell_types()).map(|(cell, ty)| Code::load(cell).converted(&ty)).collect())
            }
        }
    }

    /// Binds a name to a constant, or to new variables or channels.
    pub(super) fn define(&mut self, symbol: SymbolId, ty: Ty, values: Vec<i32>, is_const: bool) -> Lowered<()> {
        let span = self.span(symbol);
        let operand = if ty.has_channels() || !is_const || ty.has_clocks() {
            Operand::Place(self.allocate(symbol, ty, &values)?)
        } else if ty.range().is_some() {
            Operand::Value(Code::constant(values[0], Sort::of(&ty), span))
        } else {
            Operand::Place(Access::table(values, ty, span))
        };
        self.bind(symbol, operand);
        Ok(())
    }

    fn allocate(&mut self, symbol: SymbolId, ty: Ty, values: &[i32]) -> Lowered<Access> {
        let (span, mut names) = (self.span(symbol), Vec::new());
        let name = format!("{}{}", self.prefix, self.name(symbol));
        self.charge(values.len() * (STEPS_PER_ITEM + (name.len() + ty.size().depth) / 16), span)?;
        ty.name_cells(name, &mut names);
        let (first_variable, first_action) = (self.network.variables.len() as u32, self.network.actions.len() as u32);
        for ((name, cell), value) in names.into_iter().zip(ty.cell_types()).zip(values) {
            let (domain, initial) = match cell {
                Ty::Channel { urgent, broadcast } => {
                    let synchrony = if broadcast { Synchrony::Broadcast } else { Synchrony::Binary };
                    self.network.actions.push(Action { urgent, ..Action::new(name, synchrony, span) });
                    continue;
                }
                Ty::Int(low, high) => (Domain::Int { low: low.into(), high: high.into() }, Value::Int((*value).into())),
                Ty::Bool => (Domain::Bool, Value::Bool(*value != 0)),
                _ => (Domain::Real { default_rate: DefaultRate::One, frame: Frame::Assigned }, Value::Int(0)),
            };
            self.add_variable(Variable { name, domain, initial: Some(initial), span });
        }
        let (base, first) =
            if ty.has_channels() { (Base::Channels, first_action) } else { (Base::Variables, first_variable) };
        Ok(Access::new(base, first, ty, span))
    }

    pub(super) fn add_variable(&mut self, variable: Variable) -> VarId {
        let id = VarId(self.network.variables.len() as u32);
        self.loads.push(surely_model::Expr::new(surely_model::ExprKind::Var(id), variable.domain.ty(), variable.span));
        self.network.variables.push(variable);
        id
    }
}

fn within_limits(ty: Ty, span: Span) -> Lowered<Ty> {
    match ty.size() {
        size if size.parts > MAX_EXPANSION => {
            fail("limit", span, format!("this is past the limit of {MAX_EXPANSION} parts"))
        }
        size if size.depth > MAX_NESTING => {
            fail("limit", span, format!("this is nested past the limit of {MAX_NESTING} levels"))
        }
        _ => Ok(ty),
    }
}
