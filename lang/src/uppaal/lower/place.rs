//! Names, elements and fields, and what is stored to them.

use surely_model::{Diagnostic, Operation, Span};

use super::expression::{choose, integer, misfit};
use super::{Binding, Failure, Lowered, Lowering, Operand, fail};
use crate::suggest::did_you_mean;
use crate::uppaal::code::{Access, Base, Code, Kind, Sort};
use crate::uppaal::syntax::{Expr, ExprKind};
use crate::uppaal::types::Ty;

impl Binding<'_> {
    pub(super) fn operand(self, span: Span) -> Lowered<Operand> {
        match self {
            Self::Operand(Operand::Place(place)) => Ok(Operand::Place(Access { span, ..place })),
            Self::Operand(Operand::Value(code)) => {
                Ok(Operand::Value(code.value().map(|value| Code::constant(value, code.sort, span)).unwrap_or(code)))
            }
            Self::Type(_) => fail("type", span, "this is a type, and has no value"),
            Self::Function(_) | Self::Refused(_) => fail("type", span, "this is a function: call it with `(...)`"),
        }
    }
}

impl Operand {
    pub(super) fn span(&self) -> Span {
        match self {
            Self::Value(code) => code.span,
            Self::Place(place) => place.span,
        }
    }

    pub(super) fn value(self) -> Lowered<Code> {
        match self {
            Self::Value(code) => Ok(code),
            Self::Place(place) if Sort::of(&place.ty) != Sort::Void => Ok(Code::load(place)),
            Self::Place(_) => self.mismatch("a single value"),
        }
    }

    pub(super) fn mismatch<T>(&self, wanted: &str) -> Lowered<T> {
        let found = match self {
            Self::Value(_) => "a value".to_owned(),
            Self::Place(place) => place.ty.describe(),
        };
        fail("type", self.span(), format!("expected {wanted}, but this is {found}"))
    }

    pub(super) fn place_of(self, ty: &Ty) -> Lowered<Access> {
        match self {
            Self::Place(place) if place.ty.fits(ty) => Ok(place),
            _ if ty.range().is_some() => self.mismatch(&format!("a variable that is {}", ty.describe())),
            _ => self.mismatch(&ty.describe()),
        }
    }

    pub(super) fn writable(self) -> Lowered<Access> {
        match self {
            Self::Place(place) if !place.is_const => Ok(place),
            _ => fail("type", self.span(), "this is constant, or is no variable, so it cannot be changed"),
        }
    }
}

impl<'s> Lowering<'s> {
    pub(super) fn no_member<'a>(
        &self,
        owner: &str,
        name: &str,
        span: Span,
        known: impl Iterator<Item = &'a str>,
    ) -> Failure {
        let unknown = Diagnostic::error("unknown-name", span, format!("{owner} has nothing named `{name}`"));
        did_you_mean(unknown, name, self.names.may_advise().then_some(known).into_iter().flatten()).into()
    }

    pub(super) fn element(&mut self, array: &'s Expr, index: &'s Expr, span: Span) -> Lowered<Operand> {
        let whole = self.operand(array)?;
        let Operand::Place(place @ Access { ty: Ty::Array(array), .. }) = &whole else {
            return whole.mismatch("an array");
        };
        Ok(Operand::Place(Access { span, ..place.clone().element(array, self.integer(index)?) }))
    }

    pub(super) fn member(&mut self, whole: &'s Expr, name: &str, span: Span) -> Lowered<Binding<'s>> {
        if let Some(process) = self.process_named(whole)? {
            return self.process_member(process, name, whole.span, span);
        }
        let whole = self.operand(whole)?;
        let Operand::Place(place @ Access { ty: Ty::Record(record), .. }) = &whole else {
            return whole.mismatch("a struct");
        };
        let known = record.fields.iter().map(|field| field.name.as_str());
        let field = record.fields.iter().find(|field| field.name == name);
        let field = field.ok_or_else(|| self.no_member("this struct", name, span, known))?;
        self.names.refer(field.symbol, span);
        Ok(Binding::Operand(Operand::Place(place.clone().part(field.offset, field.ty.clone()))))
    }

    pub(super) fn conditional(
        &mut self,
        test: &'s Expr,
        then: &'s Expr,
        other: &'s Expr,
        span: Span,
    ) -> Lowered<Operand> {
        let test = self.condition(test)?;
        if let Some(value) = test.value() {
            return self.operand(if value == 0 { other } else { then });
        }
        let code = match (self.operand(then)?, self.operand(other)?) {
            (Operand::Place(then), other) if then.ty.is_composite() => {
                let chosen = self.local(then.ty.clone(), span)?;
                let [then, other] = [Operand::Place(then), other].map(|side| self.assign(chosen.clone(), side, span));
                return Ok(Operand::Place(
                    Access { is_const: true, ..chosen }.after(choose(test, then?, other?, span)?),
                ));
            }
            (then, other) => choose(test, then.value()?, other.value()?, span)?,
        };
        self.within_limits(code).map(Operand::Value)
    }

    /// New cells in the routine at hand.
    pub(super) fn local(&mut self, ty: Ty, span: Span) -> Lowered<Access> {
        self.charge(ty.size().parts, span)?;
        self.frame.locals += ty.cells();
        Ok(Access::new(Base::Locals, self.frame.locals - ty.cells(), ty, span))
    }

    /// An integer that can be evaluated again after the steps, with no further effect.
    pub(super) fn computed_once(&mut self, code: Code, steps: &mut Vec<Code>) -> Lowered<Code> {
        if !code.stores {
            return self.charge(code.size, code.span).map(|()| code);
        }
        let kept = self.local(Ty::WIDE, code.span)?;
        steps.push(Code::store(kept.clone(), code, kept.span));
        Ok(Code::load(kept))
    }

    /// The same for a place.
    pub(super) fn found_once(&mut self, mut place: Access, steps: &mut Vec<Code>) -> Lowered<Access> {
        for subscript in &mut place.subscripts {
            subscript.index = self.computed_once(subscript.index.clone(), steps)?;
        }
        let size: usize = place.indices().map(|index| index.size).sum();
        self.charge(place.ty.size().parts.saturating_mul(size + 1), place.span).map(|()| place)
    }

    pub(super) fn expect_copyable(&mut self, place: &Access, ty: &Ty) -> Lowered<()> {
        self.charge(ty.size().parts / super::CELLS_PER_STEP, place.span)?;
        if ty.has_clocks() || ty.has_channels() {
            return fail("type", place.span, "clocks and channels cannot be copied or compared as a whole");
        }
        Operand::Place(place.clone()).place_of(ty).map(drop)
    }

    pub(super) fn assign(&mut self, target: Access, value: Operand, span: Span) -> Lowered<Code> {
        match &target.ty {
            Ty::Int(..) | Ty::Bool | Ty::Clock => Ok(Code::store(target, integer(value.value()?)?, span)),
            Ty::Ignored => {
                let steps = target.indices().cloned().chain([value.value()?]).filter(|step| step.stores);
                Ok(Code::sequence(steps.collect(), Sort::Ignored, span))
            }
            Ty::Array(_) | Ty::Record(_) => {
                let source = value.place_of(&target.ty)?;
                self.expect_copyable(&source, &target.ty).map(|()| Code::copy(target, source, span))
            }
            Ty::Channel { .. } | Ty::Void => fail("type", target.span, "a channel cannot be assigned"),
        }
    }

    pub(super) fn assignment(
        &mut self,
        target: &'s Expr,
        operation: Option<Operation>,
        value: &'s Expr,
        gives_old_value: bool,
        span: Span,
    ) -> Lowered<Code> {
        if let ExprKind::If(test, then, otherwise) = &*target.kind {
            let test = self.condition(test)?;
            let [then, otherwise] =
                [then, otherwise].map(|side| self.assignment(side, operation, value, gives_old_value, span));
            return choose(test, then?, otherwise?, span);
        }
        let (place, value) = (self.operand(target)?.writable()?, self.operand(value)?);
        match (operation, &place.ty) {
            (None, _) | (_, Ty::Ignored) => self.assign(place, value, span),
            (Some(operation), Ty::Bool) if !gives_old_value => {
                let mut steps = Vec::new();
                let place = self.found_once(place, &mut steps)?;
                let new = Code::binary(operation, Code::load(place.clone()), integer(value.value()?)?, span);
                Ok(Code::store(place, new, span).after(steps))
            }
            (Some(operation), Ty::Int(..) | Ty::Bool) => {
                let (operand, old) = (integer(value.value()?)?, Code::load(place.clone()));
                let update = Kind::Update { place: Box::new(place), operation, operand, gives_old_value };
                Ok(Code::new(update, old.sort, old.bounds, span))
            }
            (Some(_), _) => misfit(&Operand::Place(place).value()?),
        }
    }
}
