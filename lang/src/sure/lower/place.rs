//! Names with their indices and arguments.

use std::rc::Rc;

use surely_model::{ActionId, AutomatonId, Diagnostic, Expr, ExprKind, ModeId, Span, Type, Value};

use super::admit::not_whole;
use super::{Lowered, Lowering, Reported};
use crate::fold::{Coding, Extent, Term, Traits};
use crate::sure::names::{DEADLOCK, OBSERVATIONS, TIMELOCK, function};
use crate::sure::syntax::tree::{self, Form, Name, Place, Segment};
use crate::{SymbolId, SymbolKind};

/// What a declaration stands for: one thing, or a row of them for each index.
#[derive(Clone)]
pub(super) enum Grid {
    Value(Term),
    Action(ActionId),
    Instance(AutomatonId),
    Row { first: i64, items: Rc<[Grid]> },
}

impl Grid {
    /// How many it takes to name one item.
    pub(super) fn indices(&self) -> usize {
        match self {
            Self::Row { items, .. } => 1 + items.first().map_or(0, Self::indices),
            _ => 0,
        }
    }

    pub(super) fn terms(&self) -> Vec<&Term> {
        match self {
            Self::Value(term) => vec![term],
            Self::Row { items, .. } => items.iter().flat_map(Self::terms).collect(),
            Self::Action(_) | Self::Instance(_) => Vec::new(),
        }
    }

    pub(super) fn actions(&self) -> Vec<ActionId> {
        match self {
            Self::Action(action) => vec![*action],
            Self::Row { items, .. } => items.iter().flat_map(Self::actions).collect(),
            Self::Value(_) | Self::Instance(_) => Vec::new(),
        }
    }
}

/// Tells the arguments of a definition apart, so that uses with equal ones share their expansion.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Argument {
    Constant(Value, Coding),
    Node(usize, Coding),
}

type Visit<'v, L> = &'v mut dyn FnMut(&mut L, &Grid) -> Lowered;

impl<'a> Lowering<'a, '_> {
    /// The value at a place or, for a real, its derivative.
    pub(super) fn place(&mut self, place: &'a Place<'a>, derivative: bool) -> Lowered {
        let (segment, span) = (&place.item, place.span());
        let Some(symbol) = segment.name.symbol.get() else { return self.built_in(place) };
        let operands = self.terms(segment.arguments.as_ref().unwrap_or(&segment.indices))?;
        let term = match &place.owner {
            None => self.named(symbol, segment, &operands, self.holder(symbol), derivative)?,
            Some(owner) => self.in_instances(owner, span, &mut |this, instance| {
                this.named(symbol, segment, &operands, Some(instance), derivative)
            })?,
        };
        Ok(term.at(span))
    }

    pub(super) fn terms(&mut self, exprs: &'a [tree::Expr<'a>]) -> Lowered<Vec<Term>> {
        exprs.iter().map(|expr| self.term(expr)).collect()
    }

    fn built_in(&mut self, place: &'a Place<'a>) -> Lowered {
        let segment = &place.item;
        match function(segment.name.text) {
            _ if place.owner.is_some() => Err(Reported),
            Some(function) if segment.arguments.is_some() => self.call(function, segment),
            None if OBSERVATIONS.contains(&segment.name.text) => {
                let kind = match segment.name.text {
                    DEADLOCK => ExprKind::Deadlock,
                    TIMELOCK => ExprKind::Timelock,
                    _ => ExprKind::Initial,
                };
                Ok(Term::leaf(
                    Expr::new(kind, Type::Bool, segment.span),
                    Traits { observes: true, ..Traits::default() },
                ))
            }
            _ => Err(Reported),
        }
    }

    fn named(
        &mut self,
        symbol: SymbolId,
        segment: &'a Segment<'a>,
        operands: &[Term],
        instance: Option<AutomatonId>,
        derivative: bool,
    ) -> Lowered {
        let facts = self.names.facts(symbol);
        match facts.declaration.map(|declaration| &declaration.form) {
            Some(Form::Def(parameters, body)) => self.expand(symbol, instance, parameters, body, operands),
            Some(_) => {
                let grid = self.grid(&segment.name, instance)?;
                self.select(&grid, operands, &segment.name, segment.span, &mut |_, leaf| match leaf {
                    Grid::Value(term) if derivative => derivative_of(term, segment.span),
                    Grid::Value(term) => Ok(term.clone().at(segment.span)),
                    _ => Err(Reported),
                })
            }
            None if self.names.symbol(symbol).kind == SymbolKind::EnumMember => Ok(self.member(symbol, segment.span)),
            None => {
                self.frame.bound.iter().rfind(|bound| bound.0 == symbol).map(|bound| bound.1.clone()).ok_or(Reported)
            }
        }
    }

    pub(super) fn member(&self, symbol: SymbolId, span: Span) -> Term {
        Term::constant(Value::Int(self.names.facts(symbol).position.into()), span).coded(Coding::Member)
    }

    pub(super) fn expand(
        &mut self,
        symbol: SymbolId,
        instance: Option<AutomatonId>,
        parameters: &[Name<'_>],
        body: &'a tree::Expr<'a>,
        arguments: &[Term],
    ) -> Lowered {
        let identify = |argument: &Term| match argument.value() {
            Some(value) => Argument::Constant(value.clone(), argument.coding),
            None => Argument::Node(argument.expr.key(), argument.coding),
        };
        let key = (symbol, instance, arguments.iter().map(identify).collect());
        if let Some((known, _)) = self.expansions.get(&key) {
            return known.clone().ok_or(Reported);
        }
        let mut frame = self.frame_of(instance);
        frame.bound.extend(parameters.iter().filter_map(|name| name.symbol.get()).zip(arguments.iter().cloned()));
        self.spend(super::PART_COST + frame.bound.len(), body.span)?;
        let term = self.within(frame, |this| this.term(body));
        self.expansions.insert(key, (term.as_ref().ok().cloned(), arguments.to_vec()));
        term
    }

    /// What `visit` gives for the instance that the segment names, which may depend on the state.
    fn in_instances(
        &mut self,
        segment: &'a Segment<'a>,
        span: Span,
        visit: &mut dyn FnMut(&mut Self, AutomatonId) -> Lowered,
    ) -> Lowered {
        let (grid, indices) = (self.grid(&segment.name, None)?, self.terms(&segment.indices)?);
        self.select(&grid, &indices, &segment.name, span, &mut |this, leaf| match leaf {
            Grid::Instance(instance) => visit(this, *instance),
            _ => Err(Reported),
        })
    }

    pub(super) fn in_mode(&mut self, automaton: &'a tree::Expr<'a>, mode: &Name<'_>, span: Span) -> Lowered {
        let mode = ModeId(self.names.facts(mode.symbol.get().ok_or(Reported)?).position);
        self.in_instances(automaton.as_segment().ok_or(Reported)?, span, &mut |this, instance| {
            let test = Expr::in_mode(this.instances[instance.index()].mode_variable, mode, span);
            Ok(Term::plain(test).with_extent(Extent { size: 3, depth: 2 }))
        })
    }

    pub(super) fn select(
        &mut self,
        grid: &Grid,
        indices: &[Term],
        name: &Name<'_>,
        span: Span,
        visit: Visit<'_, Self>,
    ) -> Lowered {
        let (Grid::Row { first, items }, Some((index, rest))) = (grid, indices.split_first()) else {
            return if indices.is_empty() { visit(self, grid) } else { Err(Reported) };
        };
        let fault = match index.value().map(|value| pick(*first, items, value, name, index.expr.span)) {
            Some(Ok(item)) => return self.select(item, rest, name, span, visit),
            Some(Err(fault)) => Some(self.in_context(self.with_declaration(*fault, name))),
            None if index.traits.continuous => return self.not_discrete("an index", index.expr.span),
            None if index.traits.irrational => return self.not_exact(index.expr.span),
            None => None,
        };
        self.spend(items.len(), span)?;
        let items = items.iter().map(|item| self.select(item, rest, name, span, visit));
        let mut items = items.collect::<Lowered<Vec<_>>>()?;
        let coding = self.unify(&mut items)?;
        Ok(index.clone().select(*first, items, span).coded(coding).fallible(fault))
    }

    fn with_declaration(&self, error: Diagnostic, name: &Name<'_>) -> Diagnostic {
        name.symbol
            .get()
            .into_iter()
            .fold(error, |error, id| error.with_label(self.names.symbol(id).span, "declared here"))
    }

    /// The part of a grid at constant indices.
    pub(super) fn part(
        &mut self,
        segment: &'a Segment<'a>,
        instance: Option<AutomatonId>,
    ) -> Lowered<Result<Grid, Diagnostic>> {
        let mut grid = self.grid(&segment.name, instance)?;
        for index in &segment.indices {
            let Grid::Row { first, items } = &grid else { return Err(Reported) };
            match pick(*first, items, &self.constant(index)?, &segment.name, index.span) {
                Ok(item) => grid = item.clone(),
                Err(error) => return Ok(Err(self.with_declaration(*error, &segment.name))),
            }
        }
        Ok(Ok(grid))
    }

    /// Whether all its indices are constant.
    pub(super) fn is_fixed(&mut self, segment: &'a Segment<'a>) -> Lowered<bool> {
        Ok(self.terms(&segment.indices)?.iter().all(|index| index.value().is_some()))
    }

    /// One end of a type that is a range.
    pub(super) fn end(&mut self, of: &Name<'_>, is_high: bool) -> Lowered {
        let symbol = of.symbol.get().ok_or(Reported)?;
        let Some(Form::Type(tree::Domain::Range(range))) = self.names.form(symbol) else { return Err(Reported) };
        let end = if is_high { &range.high } else { &range.low };
        let end = self.within(self.frame_of(self.holder(symbol)), |this| this.whole(end))?;
        Ok(Term::constant(Value::Int(end), of.span))
    }

    /// The one instance that a segment with constant indices names.
    pub(super) fn instance(&mut self, segment: &'a Segment<'a>) -> Lowered<AutomatonId> {
        match self.part(segment, None)? {
            Ok(Grid::Instance(instance)) => Ok(instance),
            Ok(_) => Err(Reported),
            Err(error) => self.fail(error),
        }
    }
}

fn pick<'g>(
    first: i64,
    items: &'g [Grid],
    index: &Value,
    name: &Name<'_>,
    span: Span,
) -> Result<&'g Grid, Box<Diagnostic>> {
    let number = index.to_int().ok_or_else(|| not_whole(index, span))?;
    let position = number.checked_sub(first).and_then(|position| usize::try_from(position).ok());
    position.and_then(|position| items.get(position)).ok_or_else(|| {
        let bounds = match items.len() as i64 {
            0 => "which is empty".into(),
            count => format!("whose indices are {first}..{}", first + (count - 1)),
        };
        Diagnostic::error("out-of-bounds", span, format!("index {number} is outside `{}`, {bounds}", name.text)).into()
    })
}

/// A parameter of a template may stand for one of several reals.
fn derivative_of(real: &Term, span: Span) -> Lowered {
    fn derived(real: &Expr, span: Span) -> Lowered<Expr> {
        let kind = match &*real.kind {
            ExprKind::Var(variable) => ExprKind::Derivative(*variable),
            ExprKind::Select { index, first, items } => {
                let items = items.iter().map(|item| derived(item, span)).collect::<Lowered<_>>()?;
                ExprKind::Select { index: index.clone(), first: *first, items }
            }
            _ => return Err(Reported),
        };
        Ok(Expr::new(kind, Type::Real, span))
    }
    let mut derivative = real.clone();
    (derivative.expr, derivative.traits.derivative) = (derived(&real.expr, span)?, true);
    Ok(derivative)
}
