//! Calls. A plain function is written out where that means the same, so that the engines see ordinary expressions and
//! assignments, and a call that depends on no variable is made here.

use std::rc::Rc;

use surely_model::{Diagnostic, Span, TrapKind};

use super::expression::integer;
use super::function::Function;
use super::{Binding, Lowered, Lowering, Operand, fail};
use crate::uppaal::code::{Access, Base, Code, Kind, Sort};
use crate::uppaal::syntax::{Expr, ExprKind, Statement, Variable};
use crate::uppaal::types::Ty;

/// A larger argument is not repeated at each use of its parameter.
const MAX_REPEATED_SIZE: usize = 4;

pub(super) fn expect_arguments(name: &str, wanted: usize, given: usize, span: Span) -> Lowered<()> {
    let plural = if wanted == 1 { "" } else { "s" };
    if wanted == given {
        Ok(())
    } else {
        fail("arity", span, format!("`{name}` takes {wanted} argument{plural}, but has {given}"))
    }
}

impl<'s> Lowering<'s> {
    pub(super) fn call(&mut self, callee: &'s Expr, arguments: &'s [Expr], span: Span) -> Lowered<Operand> {
        // These come first, since they may call into other processes than the callee's.
        let arguments = arguments.iter().map(|argument| self.operand(argument)).collect::<Lowered<Vec<_>>>()?;
        let binding = match &*callee.kind {
            ExprKind::Name(symbol) => Some(self.binding(*symbol, span)?),
            ExprKind::Member(process, name, at) => Some(self.member(process, name, *at)?),
            _ => None,
        };
        let function = match binding {
            Some(Binding::Function(function)) => function,
            Some(Binding::Refused(refusal)) => {
                return Err(Diagnostic::clone(&refusal).with_label(span, "called here").into());
            }
            _ => return fail("type", callee.span, "this is not a function"),
        };
        expect_arguments(self.name(function.syntax.symbol), function.parameters.len(), arguments.len(), span)?;
        let parameters = function.syntax.parameters.iter().zip(&function.parameters);
        let arguments =
            parameters.zip(arguments).map(|((parameter, ty), argument)| self.argument(parameter, ty, argument));
        let arguments = arguments.collect::<Lowered<Vec<_>>>()?;

        let is_stable = |argument: &Operand| match argument {
            Operand::Place(place) => place.subscripts.is_empty(),
            Operand::Value(code) if code.value().is_some() => true,
            Operand::Value(code) => {
                !code.has_effect() && code.size <= MAX_REPEATED_SIZE && !function.callable.footprint.stores()
            }
        };
        if function.is_plain && arguments.iter().all(is_stable) {
            return self
                .written_out(&function, arguments, span)
                .and_then(|code| self.within_limits(code))
                .map(Operand::Value);
        }
        self.called(&function, arguments, span)
    }

    /// A value for what is passed as one, and otherwise a place.
    fn argument(&mut self, parameter: &Variable, ty: &Ty, argument: Operand) -> Lowered<Operand> {
        let (span, is_place) = (argument.span(), matches!(&argument, Operand::Place(place) if place.ty.fits(ty)));
        self.charge(ty.size().parts / super::CELLS_PER_STEP, span)?;
        Ok(match ty {
            Ty::Ignored => {
                let effect = Some(argument.value()?).filter(|code| code.stores);
                Operand::Value(Code::sequence(effect.into_iter().collect(), Sort::Ignored, span))
            }
            _ if parameter.is_reference && !parameter.ty.is_const => {
                Operand::Place(Operand::Place(argument.place_of(ty)?).writable()?)
            }
            Ty::Int(..) | Ty::Bool if !(parameter.is_reference && is_place) => {
                Operand::Value(integer(argument.value()?)?.converted(ty))
            }
            _ => Operand::Place(argument.place_of(ty)?),
        })
    }

    fn written_out(&mut self, function: &Function<'s>, arguments: Vec<Operand>, span: Span) -> Lowered<Code> {
        for ((parameter, ty), argument) in function.syntax.parameters.iter().zip(&function.parameters).zip(arguments) {
            let ignored = || Operand::Place(Access::new(Base::Locals, 0, Ty::Ignored, span));
            self.bind(parameter.declarator.symbol, if matches!(ty, Ty::Ignored) { ignored() } else { argument });
        }
        let mut steps = Vec::new();
        for statement in &function.syntax.body {
            match statement {
                Statement::Return(value, at) => {
                    return Ok(self.result(value.as_ref(), &function.result, *at)?.after(steps));
                }
                Statement::Do(expr) => steps.push(self.effect(expr)?),
                _ => unreachable!("the function is plain"),
            }
        }
        Ok(Code::sequence(steps, Sort::Void, span))
    }

    fn called(&mut self, function: &Function<'s>, arguments: Vec<Operand>, span: Span) -> Lowered<Operand> {
        let mut passed = Vec::new();
        for ((parameter, ty), argument) in function.syntax.parameters.iter().zip(&function.parameters).zip(arguments) {
            passed.push(match argument {
                Operand::Value(code) if !parameter.is_reference || code.sort == Sort::Ignored => code,
                Operand::Place(place) if !matches!(place.base, Base::Table(_)) => Code::address(place),
                // It has no address of its own.
                constant => {
                    let copy = self.local(ty.clone(), constant.span())?;
                    Code::address(copy.clone().after(self.assign(copy, constant, span)?))
                }
            });
        }
        let result = function.result.is_composite().then(|| self.local(function.result.clone(), span)).transpose()?;
        passed.extend(result.clone().map(Code::address));

        let (callable, sort) = (Rc::clone(&function.callable), Sort::of(&function.result));
        let is_constant = function.is_foldable.get()
            && passed.iter().all(|argument| argument.value().is_some())
            && callable.footprint.reads.is_empty()
            && !callable.footprint.stores();
        let bounds = function.result.range().unwrap_or_default();
        let call = self.within_limits(Code::new(Kind::Call(callable, passed), sort, bounds, span))?;
        Ok(match result {
            Some(result) => Operand::Place(Access { is_const: true, ..result }.after(call)),
            None if is_constant && sort.is_integer() => {
                match self.run(&call)? {
                    Ok(value) => Operand::Value(Code::constant(value, sort, span)),
                    // Each further try would take as long, and a run may never make the call.
                    Err(trap) => {
                        function.is_foldable.set(trap.kind != TrapKind::Endless);
                        Operand::Value(call)
                    }
                }
            }
            None => Operand::Value(call),
        })
    }
}
