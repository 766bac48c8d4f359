//! Typed expressions of one process, with all that is constant folded. An operation that is certain to fail stays as it
//! is, since a run may never come to it.

mod access;
mod bounds;
mod cells;
mod footprint;
mod term;

use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;

use surely_model::{Comparison, Operation, Routine, Span};

pub(super) use self::access::{Access, Base, Subscript};
pub(super) use self::bounds::{Bounds, safe_bounds};
pub(super) use self::cells::Cells;
pub(super) use self::footprint::Footprint;
use super::syntax::Junction;
use super::types::Ty;

const ANY: Bounds = (i32::MIN, i32::MAX);

#[derive(Clone)]
pub(crate) struct Code(Rc<Node>);

pub(crate) struct Node {
    pub kind: Kind,
    pub sort: Sort,
    /// Of its value, if it has one and is an integer.
    pub bounds: Bounds,
    pub span: Span,
    /// It may store to a variable or a local.
    pub stores: bool,
    pub may_fail: bool,
    /// Both count through calls.
    pub depth: usize,
    pub size: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sort {
    Int,
    /// 0 or 1.
    Truth,
    /// A number that depends on a clock.
    Time,
    /// A truth that no program can compute: it depends on a clock, on a rate or on `deadlock`.
    Constraint,
    /// It depends on a double.
    Ignored,
    Void,
}

pub(crate) enum Kind {
    Int(i32),
    Load(Box<Access>),
    Store(Box<Access>, Code),
    Update {
        place: Box<Access>,
        operation: Operation,
        operand: Code,
        gives_old_value: bool,
    },
    Copy {
        to: Box<Access>,
        from: Box<Access>,
    },
    Address(Box<Access>),
    Within(Code, Bounds),
    Binary(Operation, Code, Code),
    Not(Code),
    Junction(Junction, Vec<Code>),
    If(Code, Code, Code),
    Call(Rc<Callable>, Vec<Code>),
    Sequence(Vec<Code>),
    /// `x' == rate`
    Rate(Box<Access>, Code),
    Deadlock,
}

/// A function as its callers see it.
pub(crate) struct Callable {
    pub routine: Arc<Routine>,
    pub footprint: Footprint,
    pub depth: usize,
    pub size: usize,
}

impl Kind {
    /// With the indices of its places.
    pub(super) fn for_each_operand(&self, mut visit: impl FnMut(&Code)) {
        match self {
            Self::Int(_) | Self::Deadlock => {}
            Self::Load(place) | Self::Address(place) => place.indices().for_each(visit),
            Self::Store(place, operand) | Self::Update { place, operand, .. } | Self::Rate(place, operand) => {
                place.indices().chain([operand]).for_each(visit);
            }
            Self::Copy { to, from } => to.indices().chain(from.indices()).for_each(visit),
            Self::Within(operand, _) | Self::Not(operand) => visit(operand),
            Self::Binary(_, left, right) => [left, right].into_iter().for_each(visit),
            Self::If(test, then, otherwise) => [test, then, otherwise].into_iter().for_each(visit),
            Self::Junction(_, operands) | Self::Call(_, operands) | Self::Sequence(operands) => {
                operands.iter().for_each(visit);
            }
        }
    }
}

impl Deref for Code {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}

impl Sort {
    pub(super) fn of(ty: &Ty) -> Self {
        match ty {
            Ty::Int(..) => Self::Int,
            Ty::Bool => Self::Truth,
            Ty::Clock => Self::Time,
            Ty::Ignored => Self::Ignored,
            Ty::Channel { .. } | Ty::Void | Ty::Array(_) | Ty::Record(_) => Self::Void,
        }
    }

    pub(super) fn is_integer(self) -> bool {
        matches!(self, Self::Int | Self::Truth)
    }

    pub(super) fn is_condition(self) -> bool {
        matches!(self, Self::Truth | Self::Constraint)
    }
}

impl Code {
    pub(super) fn new(kind: Kind, sort: Sort, bounds: Bounds, span: Span) -> Self {
        let (mut stores, mut may_fail) = match &kind {
            Kind::Store(..) | Kind::Update { .. } | Kind::Copy { .. } => (true, true),
            Kind::Call(callee, _) => (callee.footprint.stores(), true),
            Kind::Within(..) => (false, true),
            Kind::Load(place) | Kind::Address(place) | Kind::Rate(place, _) => (false, place.may_miss()),
            Kind::Binary(operation, left, right) => {
                (false, sort == Sort::Int && safe_bounds(*operation, left.bounds, right.bounds).is_none())
            }
            _ => (false, false),
        };
        let (mut depth, mut size) =
            if let Kind::Call(callee, _) = &kind { (callee.depth, callee.size) } else { (0, 0) };
        kind.for_each_operand(|operand| {
            (stores, may_fail) = (stores || operand.stores, may_fail || operand.may_fail);
            (depth, size) = (depth.max(operand.depth), size.saturating_add(operand.size));
        });
        Self(Rc::new(Node {
            kind,
            sort,
            bounds,
            span,
            stores,
            may_fail,
            depth: depth + 1,
            size: size.saturating_add(1),
        }))
    }

    pub(super) fn constant(value: i32, sort: Sort, span: Span) -> Self {
        Self::new(Kind::Int(value), sort, (value, value), span)
    }

    pub(super) fn int(value: i32, span: Span) -> Self {
        Self::constant(value, Sort::Int, span)
    }

    pub(super) fn truth(truth: bool, span: Span) -> Self {
        Self::constant(truth.into(), Sort::Truth, span)
    }

    pub(super) fn value(&self) -> Option<i32> {
        if let Kind::Int(value) = self.kind { Some(value) } else { None }
    }

    /// Whether evaluating it matters even where its value does not.
    pub(super) fn has_effect(&self) -> bool {
        self.stores || self.may_fail
    }

    /// Of a place that is no array and no record.
    pub(super) fn load(place: Access) -> Self {
        let (sort, span) = (Sort::of(&place.ty), place.span);
        let bounds = match (&place.base, place.ty.range()) {
            _ if sort == Sort::Ignored => return Self::sequence(place.indices().cloned().collect(), sort, span),
            (Base::Table(table), _) if place.subscripts.is_empty() => {
                return Self::constant(table.cells[place.offset as usize], sort, span);
            }
            (Base::Table(table), Some((low, high))) => (low.max(table.bounds.0), high.min(table.bounds.1)),
            // A local starts at 0, and a reference may stand for a variable of another range.
            (Base::Locals | Base::Referred(_), _) if sort == Sort::Int => ANY,
            (_, range) => range.unwrap_or(ANY),
        };
        Self::new(Kind::Load(Box::new(place)), sort, bounds, span)
    }

    pub(super) fn store(place: Access, value: Self, span: Span) -> Self {
        let value = match place.ty {
            Ty::Bool => value.as_truth(),
            // The state has its own check, which names the variable.
            _ if matches!(place.base, Base::Variables) => value,
            _ => value.converted(&place.ty),
        };
        let (sort, bounds) = (value.sort, value.bounds);
        Self::new(Kind::Store(Box::new(place), value), sort, bounds, span)
    }

    pub(super) fn copy(to: Access, from: Access, span: Span) -> Self {
        Self::new(Kind::Copy { to: Box::new(to), from: Box::new(from) }, Sort::Void, ANY, span)
    }

    pub(super) fn address(place: Access) -> Self {
        let span = place.span;
        Self::new(Kind::Address(Box::new(place)), Sort::Int, ANY, span)
    }

    /// An integer as a value of this type, and an error outside its range.
    pub(super) fn converted(self, ty: &Ty) -> Self {
        match *ty {
            Ty::Bool => self.as_truth(),
            Ty::Int(low, high) => self.within((low, high)),
            _ => self,
        }
    }

    pub(super) fn within(self, (low, high): Bounds) -> Self {
        let ((least, greatest), span) = (self.bounds, self.span);
        if low <= least && greatest <= high {
            return self;
        }
        let bounds = (least.clamp(low, high), greatest.clamp(low, high));
        Self::new(Kind::Within(self, (low, high)), Sort::Int, bounds, span)
    }

    pub(super) fn as_truth(&self) -> Self {
        if self.sort.is_condition() {
            return self.clone();
        }
        Self::binary(Operation::Compare(Comparison::Ne), self.clone(), Self::int(0, self.span), self.span)
    }

    pub(super) fn binary(operation: Operation, left: Self, right: Self, span: Span) -> Self {
        let sort = match (operation, left.sort.is_integer() && right.sort.is_integer()) {
            (Operation::Compare(_), true) => Sort::Truth,
            (Operation::Compare(_), false) => Sort::Constraint,
            (_, true) => Sort::Int,
            (_, false) => Sort::Time,
        };
        if let Some(Ok(value)) = left.value().zip(right.value()).map(|(left, right)| operation.apply(left, right)) {
            return Self::constant(value, sort, span);
        }
        let bounds = safe_bounds(operation, left.bounds, right.bounds).unwrap_or(ANY);
        Self::new(Kind::Binary(operation, left, right), sort, bounds, span)
    }

    /// Added in halves, so that it is not deep.
    pub(super) fn sum(terms: &[Self], span: Span) -> Self {
        match terms {
            [] => Self::int(0, span),
            [only] => only.clone(),
            _ => {
                let (left, right) = terms.split_at(terms.len() / 2);
                Self::binary(Operation::Add, Self::sum(left, span), Self::sum(right, span), span)
            }
        }
    }

    /// Of a condition, like `junction` and `choose`.
    pub(super) fn negated(self, span: Span) -> Self {
        let sort = self.sort;
        self.value()
            .map_or_else(|| Self::new(Kind::Not(self), sort, (0, 1), span), |value| Self::truth(value == 0, span))
    }

    pub(super) fn junction(junction: Junction, operands: Vec<Self>, span: Span) -> Self {
        let mut open = Vec::with_capacity(operands.len());
        for operand in operands {
            match &operand.kind {
                _ if operand.settles(junction) => {
                    if !open.iter().any(Self::has_effect) {
                        open.clear();
                    }
                    open.push(operand);
                    break;
                }
                Kind::Int(_) => {}
                Kind::Junction(inner, parts) if *inner == junction => open.extend(parts.iter().cloned()),
                _ => open.push(operand),
            }
        }
        if open.len() <= 1 {
            return open.pop().unwrap_or_else(|| Self::truth(junction == Junction::All, span));
        }
        let sort = if open.iter().all(|operand| operand.sort == Sort::Truth) { Sort::Truth } else { Sort::Constraint };
        Self::new(Kind::Junction(junction, open), sort, (0, 1), span)
    }

    /// Whether nothing after it is evaluated.
    pub(super) fn settles(&self, junction: Junction) -> bool {
        self.value() == Some((junction == Junction::Any).into())
    }

    pub(super) fn choose(self, then: Self, otherwise: Self, sort: Sort, span: Span) -> Self {
        let bounds = (then.bounds.0.min(otherwise.bounds.0), then.bounds.1.max(otherwise.bounds.1));
        match self.value() {
            Some(0) => otherwise,
            Some(_) => then,
            None => Self::new(Kind::If(self, then, otherwise), sort, bounds, span),
        }
    }

    /// The effects of the steps, with no value.
    pub(super) fn sequence(steps: Vec<Self>, sort: Sort, span: Span) -> Self {
        let mut kept = Vec::with_capacity(steps.len());
        for step in steps.into_iter().filter(Self::has_effect) {
            match (&step.kind, step.sort) {
                (Kind::Sequence(inner), _) => kept.extend(inner.iter().filter(|step| step.has_effect()).cloned()),
                (_, Sort::Time | Sort::Constraint) => {}
                _ => kept.push(step),
            }
        }
        Self::new(Kind::Sequence(kept), sort, ANY, span)
    }

    /// This value, after the effects of the steps.
    pub(super) fn after(self, steps: Vec<Self>) -> Self {
        let (sort, bounds, span) = (self.sort, self.bounds, self.span);
        let effects = Self::sequence(steps, Sort::Void, span);
        if effects.has_effect() { Self::new(Kind::Sequence(vec![effects, self]), sort, bounds, span) } else { self }
    }
}
