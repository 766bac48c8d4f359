//! Functions, as routines.
//!
//! The first locals are the arguments: the value of an integer or a bool that is passed by value, and the address of
//! anything else. A function that returns an array or a struct gets one more address, to which it copies its result.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use surely_model::{Comparison, Diagnostic, Operation, Routine, Span, Statement as Step, Term};

use super::expression::integer;
use super::{Binding, Failure, Lowered, Lowering, Operand, fail};
use crate::uppaal::code::{Access, Base, Callable, Code, Footprint, Kind, Sort};
use crate::uppaal::syntax::{self, Binder, Declaration, Declarator, Expr, Initialiser, Statement};
use crate::uppaal::types::Ty;

/// A larger function is called, and never written out at the call.
const MAX_INLINED_SIZE: usize = 100;

pub(super) struct Function<'s> {
    pub syntax: &'s syntax::Function,
    pub parameters: Vec<Ty>,
    pub result: Ty,
    pub callable: Rc<Callable>,
    /// It is small, and its body is expressions and then perhaps a `return`, with no local and no changed parameter.
    pub is_plain: bool,
    /// No call of it has been seen to loop without end.
    pub is_foldable: Cell<bool>,
}

/// The function, label or query at hand.
#[derive(Default)]
pub(super) struct Frame {
    pub locals: u32,
    pub is_invariant: bool,
    pub is_query: bool,
    is_function: bool,
    /// Where a function leaves its result, or only its type if that is a single value.
    result: Option<Access>,
    footprint: Footprint,
    size: usize,
    depth: usize,
    /// The statements around the one at hand.
    nesting: usize,
}

impl Frame {
    pub(super) fn invariant() -> Self {
        Self { is_invariant: true, ..Self::default() }
    }

    pub(super) fn query() -> Self {
        Self { is_query: true, ..Self::default() }
    }
}

/// A loop whose test is always true is taken not to end.
fn may_reach_end(steps: &[Step]) -> bool {
    steps.iter().all(|step| match step {
        Step::Return(_) | Step::Loop { test: Term::Int(1), .. } => false,
        Step::If(_, then, otherwise) => may_reach_end(then) || may_reach_end(otherwise),
        _ => true,
    })
}

/// Stores 0 to each cell.
fn cleared(place: Access, span: Span) -> Code {
    let zeros = Access::table(vec![0; place.ty.cells() as usize], place.ty.clone(), span);
    Code::copy(place, zeros, span)
}

impl<'s> Lowering<'s> {
    pub(super) fn function(&mut self, function: &'s syntax::Function) -> Lowered<()> {
        self.frame.is_function = true;
        let binding = match self.routine(function) {
            Ok(function) => Binding::Function(Rc::new(function)),
            Err(Failure(Some(refusal))) if refusal.code == "unsupported" => Binding::Refused(refusal.into()),
            Err(failure) => return Err(failure),
        };
        self.bindings[function.symbol.0 as usize] = Some(binding);
        Ok(())
    }

    /// Whether it depends on the arguments or locals of the function at hand.
    pub(super) fn reads_locals(&self, code: &Code) -> bool {
        let mut found =
            matches!(&code.kind, Kind::Load(place) | Kind::Address(place) if matches!(place.base, Base::Locals));
        code.kind.for_each_operand(|operand| found = found || self.reads_locals(operand));
        found && self.frame.is_function
    }

    fn routine(&mut self, syntax: &'s syntax::Function) -> Lowered<Function<'s>> {
        let (span, result, count) =
            (self.span(syntax.symbol), self.ty(&syntax.result)?, syntax.parameters.len() as u32);
        self.charge(result.size().parts, span)?;
        if result.has_clocks() || result.has_channels() {
            return fail("type", syntax.result.span, "a function cannot return a clock or a channel");
        }
        self.frame.locals = count + u32::from(result.is_composite());
        self.frame.result = Some(Access::new(Base::Referred(count), 0, result.clone(), span));
        let (mut parameters, mut body) = (Vec::new(), Vec::new());
        for (position, parameter) in (0..).zip(&syntax.parameters) {
            parameters.push(self.function_parameter(position, parameter, &mut body)?);
        }
        self.statements(&syntax.body, &mut body)?;
        if result.cells() > 0 && !matches!(body.last(), Some(Step::Return(_))) {
            self.return_zero(span, &mut body)?;
        }

        let Frame { locals, footprint, size, depth, .. } = std::mem::take(&mut self.frame);
        let leading = match syntax.body.split_last() {
            Some((Statement::Return(..), leading)) => Some(leading),
            _ => matches!(result, Ty::Void).then_some(&syntax.body[..]),
        };
        let stays = |each: &syntax::Variable| each.is_reference || !self.names.is_written(each.declarator.symbol);
        let is_plain = size <= MAX_INLINED_SIZE
            && locals == count
            && leading.is_some_and(|leading| leading.iter().all(|statement| matches!(statement, Statement::Do(_))))
            && syntax.parameters.iter().all(stays);
        let routine = Arc::new(Routine { name: self.name(syntax.symbol).to_owned(), locals, body, span });
        let callable = Rc::new(Callable { routine, footprint, depth, size });
        Ok(Function { syntax, parameters, result, callable, is_plain, is_foldable: Cell::new(true) })
    }

    /// Ends a function that has a result and whose last statement is no `return`.
    fn return_zero(&mut self, span: Span, body: &mut Vec<Step>) -> Lowered<()> {
        if may_reach_end(body) {
            let message = "this function may end without a `return`, and is then taken to give 0";
            self.names.report(Diagnostic::warning("no-return", span, message).with_help("end it with a `return`"));
        }
        let result = self.frame.result.clone().ok_or(Failure(None))?;
        let zero = match result.ty.range() {
            Some(range) => Code::int(0, span).within(range).term(),
            None => self.emit(&cleared(result, span))?,
        };
        body.push(Step::Return(zero));
        Ok(())
    }

    fn function_parameter(
        &mut self,
        position: u32,
        parameter: &'s syntax::Variable,
        body: &mut Vec<Step>,
    ) -> Lowered<Ty> {
        let (ty, symbol) = (self.parameter_type(parameter)?, parameter.declarator.symbol);
        let span = self.span(symbol);
        if ty.has_channels() {
            return fail("unsupported", span, "a channel as a parameter of a function is not supported");
        }
        let referred = Access::new(Base::Referred(position), 0, ty.clone(), span);
        let place = if parameter.is_reference {
            referred
        } else if ty.is_composite() {
            let own = self.local(ty.clone(), span)?;
            self.perform(&Code::copy(own.clone(), referred, span), body)?;
            own
        } else {
            Access::new(Base::Locals, position, ty.clone(), span)
        };
        self.bind(symbol, Operand::Place(Access { is_const: parameter.ty.is_const, ..place }));
        Ok(ty)
    }

    pub(super) fn parameter_type(&mut self, parameter: &'s syntax::Variable) -> Lowered<Ty> {
        let (base, span) = (self.ty(&parameter.ty)?, self.span(parameter.declarator.symbol));
        let ty = self.sized(&base, &parameter.declarator)?;
        self.charge(ty.size().parts / super::CELLS_PER_STEP, span)?;
        if !parameter.is_reference && (ty.has_clocks() || ty.has_channels()) {
            return fail("type", span, "a clock or a channel is passed by reference: write `&` before its name");
        }
        Ok(ty)
    }

    fn emit(&mut self, code: &Code) -> Lowered<Term> {
        let mut footprint = std::mem::take(&mut self.frame.footprint);
        self.note_footprint(code, &mut footprint)?;
        self.frame.footprint = footprint;
        self.frame.size = self.frame.size.saturating_add(code.size);
        self.frame.depth = self.frame.depth.max(code.depth + self.frame.nesting);
        Ok(code.term())
    }

    fn perform(&mut self, code: &Code, steps: &mut Vec<Step>) -> Lowered<()> {
        match &code.kind {
            Kind::Sequence(parts) => parts.iter().try_for_each(|part| self.perform(part, steps))?,
            _ if code.has_effect() => steps.push(Step::Do(self.emit(code)?)),
            _ => {}
        }
        Ok(())
    }

    fn statements(&mut self, statements: &'s [Statement], steps: &mut Vec<Step>) -> Lowered<()> {
        statements.iter().try_for_each(|statement| self.statement(statement, steps))
    }

    fn inner(&mut self, statement: Option<&'s Statement>) -> Lowered<Vec<Step>> {
        let mut steps = Vec::new();
        self.frame.nesting += 1;
        statement.map(|statement| self.statement(statement, &mut steps)).transpose()?;
        self.frame.nesting -= 1;
        Ok(steps)
    }

    fn statement(&mut self, statement: &'s Statement, steps: &mut Vec<Step>) -> Lowered<()> {
        let step = match statement {
            Statement::Block(statements) => return self.statements(statements, steps),
            Statement::Do(expr) => return self.effect(expr).and_then(|effect| self.perform(&effect, steps)),
            Statement::Declare(Declaration::Variables(ty, declarators)) => {
                let base = self.ty(ty)?;
                return declarators.iter().try_for_each(|each| self.declare_local(&base, ty.is_const, each, steps));
            }
            Statement::Declare(Declaration::Types(ty, declarators)) => return self.typedef(ty, declarators),
            Statement::Declare(_) => unreachable!("a block declares only variables and types"),
            Statement::If(test, then, otherwise) => {
                let test = self.condition(test)?;
                let (then, otherwise) = (self.inner(Some(then))?, self.inner(otherwise.as_deref())?);
                if test.sort == Sort::Ignored && then.is_empty() && otherwise.is_empty() {
                    return self.perform(&test, steps);
                }
                Step::If(self.emit(&integer(test)?)?, then, otherwise)
            }
            Statement::Loop { start, test, step, tests_first, body, span } => {
                self.effects(start)?.iter().try_for_each(|start| self.perform(start, steps))?;
                let test = test.as_ref().map_or(Ok(Code::int(1, *span)), |test| self.integer(test))?;
                let step = self.effects(step)?.first().map(|step| self.emit(step)).transpose()?;
                let (test, body) = (self.emit(&test)?, self.inner(Some(body))?);
                Step::Loop { test, tests_first: *tests_first, body, step, span: *span }
            }
            Statement::Each(binder, body, span) => self.each(binder, body, *span, steps)?,
            Statement::Break => Step::Break,
            Statement::Continue => Step::Continue,
            Statement::Return(value, span) => {
                Step::Return(self.returned(value.as_ref(), *span).and_then(|it| self.emit(&it))?)
            }
            Statement::Assert(claim) => {
                return self.integer(claim).and_then(|claim| self.perform(&claim.as_truth().within((1, 1)), steps));
            }
        };
        steps.push(step);
        Ok(())
    }

    fn returned(&mut self, value: Option<&'s Expr>, span: Span) -> Lowered<Code> {
        let result = self.frame.result.clone().ok_or(Failure(None))?;
        match (value, &result.ty) {
            (Some(value), Ty::Array(_) | Ty::Record(_)) => {
                self.operand(value).and_then(|value| self.assign(result, value, span))
            }
            (_, ty) => self.result(value, ty, span),
        }
    }

    /// What a `return` gives, if that is a single value or nothing.
    pub(super) fn result(&mut self, value: Option<&'s Expr>, ty: &Ty, span: Span) -> Lowered<Code> {
        match (value, ty) {
            (_, Ty::Void | Ty::Ignored) => Ok(Code::sequence(self.effects(value)?, Sort::of(ty), span)),
            (Some(value), _) => Ok(self.integer(value)?.converted(ty)),
            (None, _) => fail("type", span, format!("this function must return {}", ty.describe())),
        }
    }

    fn each(&mut self, binder: &'s Binder, body: &'s Statement, span: Span, steps: &mut Vec<Step>) -> Lowered<Step> {
        let ((_, low, high), counter) = (self.domain(binder)?, self.local(Ty::WIDE, span)?);
        self.perform(&Code::store(counter.clone(), Code::int(low, span), span), steps)?;
        self.bind(binder.symbol, Operand::Place(counter.clone()));
        let with =
            |operation, number| Code::binary(operation, Code::load(counter.clone()), Code::int(number, span), span);
        let test = with(Operation::Compare(Comparison::Le), high).term();
        let step = Some(Code::store(counter.clone(), with(Operation::Add, 1), span).term());
        Ok(Step::Loop { test, tests_first: true, body: self.inner(Some(body))?, step, span })
    }

    fn declare_local(
        &mut self,
        base: &Ty,
        is_const: bool,
        declarator: &'s Declarator,
        steps: &mut Vec<Step>,
    ) -> Lowered<()> {
        let (ty, span) = (self.sized(base, declarator)?, self.span(declarator.symbol));
        let place = self.local(ty.clone(), span)?;
        if ty.has_clocks() || ty.has_channels() {
            return fail("type", span, "a function cannot declare a clock or a channel");
        }
        let stores = match &declarator.initial {
            Some(Initialiser::Value(value)) if ty.range().is_none() => {
                vec![self.operand(value).and_then(|value| self.assign(place.clone(), value, span))?]
            }
            Some(initial) => {
                let cells = self.initial_cells(initial, &ty)?;
                if let Some(values) = cells.iter().map(Code::value).collect::<Option<_>>().filter(|_| is_const) {
                    return self.define(declarator.symbol, ty, values, true);
                }
                place.cells().zip(cells).map(|(cell, value)| Code::store(cell, value, span)).collect()
            }
            // Outside a loop it is still 0.
            None if self.frame.nesting == 0 || ty.cells() == 0 => Vec::new(),
            None => vec![cleared(place.clone(), span)],
        };
        self.bind(declarator.symbol, Operand::Place(Access { is_const, ..place }));
        stores.iter().try_for_each(|store| self.perform(store, steps))
    }
}
