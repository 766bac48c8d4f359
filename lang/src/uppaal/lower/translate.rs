//! Code as an expression of the model. A part becomes a program where C's arithmetic is not that of the whole numbers,
//! or where it needs a call or a check of its range.

use std::sync::Arc;

use surely_model::{
    Comparison, Expr, ExprKind, Function, Operation, Program, Routine, Span, Statement, Trap, Type, Value, VarId,
};

use super::expression::misfit;
use super::{CELLS_PER_STEP, Lowered, Lowering, fail};
use crate::uppaal::code::{Access, Base, Code, Footprint, Kind, Sort, Subscript, safe_bounds};
use crate::uppaal::syntax::Junction;

/// A program finds an element of a larger array.
pub(super) const MAX_SELECTED: usize = 1_024;
/// This many rounds of a loop that is run here count as one step of the expansion.
const ROUNDS_PER_STEP: usize = 4;

fn negation(operand: Expr, span: Span) -> Expr {
    match operand.as_const() {
        Some(value) => Expr::constant(value.negated(), span),
        None => Expr::new(ExprKind::Neg(operand.clone()), operand.ty, span),
    }
}

fn summands(sum: Expr) -> Vec<Expr> {
    match &*sum.kind {
        ExprKind::Sum(terms) => terms.clone(),
        ExprKind::Const(Value::Int(0)) => Vec::new(),
        _ => vec![sum],
    }
}

fn routine(code: &Code, locals: u32) -> Routine {
    Routine { name: String::new(), locals, body: vec![Statement::Return(code.term())], span: code.span }
}

impl Lowering<'_> {
    pub(super) fn program(&mut self, code: &Code, locals: u32, footprint: &Footprint) -> Lowered<Arc<Program>> {
        let (reads, writes) = (&footprint.reads.variables, &footprint.writes.variables);
        self.charge((reads.len() + writes.len() / CELLS_PER_STEP) / CELLS_PER_STEP, code.span)?;
        let reads = reads.iter().map(|variable| self.load(variable, code.span)).collect();
        Ok(Arc::new(Program { routine: routine(code, locals), reads, writes: writes.iter().collect() }))
    }

    /// In the initial state. It stores to no variable.
    pub(super) fn run(&mut self, code: &Code) -> Lowered<Result<i32, Box<Trap>>> {
        let program = Program { routine: routine(code, self.frame.locals), reads: Vec::new(), writes: Vec::new() };
        let mut memory =
            |variable| self.network.variable(variable).initial.as_ref().and_then(Value::to_int).unwrap_or(0) as i32;
        let (result, rounds) = program.run_counting(&mut memory, &mut Vec::new());
        self.charge(code.size + rounds as usize / ROUNDS_PER_STEP, code.span).map(|()| result)
    }

    fn load(&self, variable: VarId, span: Span) -> Expr {
        Expr { span, ..self.loads[variable.index()].clone() }
    }

    /// Of a guard, an invariant, a channel's index or a query.
    pub(super) fn expect_pure(&mut self, code: &Code) -> Lowered<()> {
        if code.stores && self.footprint(code)?.stores() {
            return fail("side-effect", code.span, "this changes a variable, which only an update may do");
        }
        if matches!(code.sort, Sort::Ignored | Sort::Void) { misfit(code) } else { Ok(()) }
    }

    pub(super) fn number(&mut self, code: &Code) -> Lowered<Expr> {
        if let Some(value) = code.value() {
            return Ok(Expr::int(value.into(), code.span));
        }
        let (expr, span) = (self.translate(code)?, code.span);
        let as_number = |truth| Expr::new(ExprKind::If(truth, Expr::int(1, span), Expr::int(0, span)), Type::Int, span);
        Ok(if code.sort.is_condition() { as_number(expr) } else { expr })
    }

    /// A bool if it is a condition, and otherwise a number.
    pub(super) fn translate(&mut self, code: &Code) -> Lowered<Expr> {
        let span = code.span;
        let ty = match code.sort {
            Sort::Truth | Sort::Constraint => Type::Bool,
            Sort::Time => Type::Real,
            Sort::Int | Sort::Ignored | Sort::Void => Type::Int,
        };
        let kind = match &code.kind {
            _ if code.stores && code.sort.is_integer() => self.computed(code)?,
            Kind::Int(value) if ty == Type::Bool => ExprKind::Const(Value::Bool(*value != 0)),
            Kind::Int(value) => ExprKind::Const(Value::Int((*value).into())),
            Kind::Load(place) if ty == Type::Real || place.reach() <= MAX_SELECTED => {
                return self.selection(place, |lowering, offset| match &place.base {
                    Base::Table(table) if ty == Type::Bool => Expr::truth(table.cells[offset as usize] != 0, span),
                    Base::Table(table) => Expr::int(table.cells[offset as usize].into(), span),
                    _ => lowering.load(VarId(offset), span),
                });
            }
            Kind::Rate(clock, rate) => {
                let derivative =
                    |_: &Self, offset| Expr::new(ExprKind::Derivative(VarId(offset)), Type::Real, clock.span);
                ExprKind::Compare(Comparison::Eq, self.selection(clock, derivative)?, self.number(rate)?)
            }
            Kind::Deadlock => ExprKind::Deadlock,
            Kind::Not(operand) => ExprKind::Not(self.translate(operand)?),
            Kind::Junction(junction, operands) => {
                let operands = operands.iter().map(|operand| self.translate(operand)).collect::<Lowered<_>>()?;
                if *junction == Junction::All { ExprKind::And(operands) } else { ExprKind::Or(operands) }
            }
            Kind::If(test, then, otherwise) => {
                let side = if ty == Type::Bool { Self::translate } else { Self::number };
                ExprKind::If(self.translate(test)?, side(self, then)?, side(self, otherwise)?)
            }
            Kind::Binary(operation, left, right) if code.sort != Sort::Int || is_exact(*operation, left, right) => {
                return self.arithmetic(*operation, [left, right], ty, span);
            }
            _ => self.computed(code)?,
        };
        Ok(Expr::new(kind, ty, span))
    }

    fn computed(&mut self, code: &Code) -> Lowered<ExprKind> {
        let footprint = self.footprint(code)?;
        self.program(code, self.frame.locals, &footprint).map(ExprKind::Computed)
    }

    fn arithmetic(&mut self, operation: Operation, operands: [&Code; 2], ty: Type, span: Span) -> Lowered<Expr> {
        let equates = matches!(operation, Operation::Compare(Comparison::Eq | Comparison::Ne));
        let of_truths = equates && operands.iter().all(|operand| operand.sort.is_condition());
        let [left, right] =
            operands.map(|operand| if of_truths { self.translate(operand) } else { self.number(operand) });
        let (left, right) = (left?, right?);
        let kind = match operation {
            Operation::Compare(comparison) => ExprKind::Compare(comparison, left, right),
            Operation::Add | Operation::Subtract => {
                let right = if operation == Operation::Add { right } else { negation(right, span) };
                match [summands(left), summands(right)].concat() {
                    terms if terms.len() == 1 => return Ok(Expr { span, ..terms[0].clone() }),
                    terms => ExprKind::Sum(terms),
                }
            }
            Operation::Multiply => ExprKind::Product(vec![left, right]),
            Operation::Min => ExprKind::Call(Function::Min, vec![left, right]),
            Operation::Max => ExprKind::Call(Function::Max, vec![left, right]),
            _ => ExprKind::Call(Function::Mod, vec![left, right]),
        };
        Ok(Expr::new(kind, ty, span))
    }

    fn selection(&mut self, place: &Access, cell: impl Fn(&Self, u32) -> Expr) -> Lowered<Expr> {
        let select = |index, first, items: Vec<Expr>| {
            let ty = items[0].ty;
            Expr::new(ExprKind::Select { index, first, items }, ty, place.span)
        };
        self.by_element(place, cell, select)
    }

    /// Goes through all that a place may stand for, with a level of `select` for each subscript.
    pub(super) fn by_element<T>(
        &mut self,
        place: &Access,
        cell: impl Fn(&Self, u32) -> T,
        select: impl Fn(Expr, i64, Vec<T>) -> T,
    ) -> Lowered<T> {
        fn level<T>(
            subscripts: &[(&Subscript, Expr)],
            offset: u32,
            cell: &impl Fn(u32) -> T,
            select: &impl Fn(Expr, i64, Vec<T>) -> T,
        ) -> T {
            let Some(((subscript, index), rest)) = subscripts.split_first() else { return cell(offset) };
            let items = (0..subscript.count).map(|at| level(rest, offset + at * subscript.stride, cell, select));
            select(index.clone(), subscript.first.into(), items.collect())
        }
        self.charge(place.reach(), place.span)?;
        let subscripts = place.subscripts.iter().map(|subscript| Ok((subscript, self.number(&subscript.index)?)));
        Ok(level(&subscripts.collect::<Lowered<Vec<_>>>()?, place.offset, &|offset| cell(self, offset), &select))
    }
}

/// Whether the model has an operation with the same result, on all values that these operands take.
fn is_exact(operation: Operation, left: &Code, right: &Code) -> bool {
    let is_shared = match operation {
        Operation::Add | Operation::Subtract | Operation::Multiply | Operation::Min | Operation::Max => true,
        Operation::Remainder => left.bounds.0 >= 0 && right.bounds.0 > 0,
        _ => false,
    };
    is_shared && safe_bounds(operation, left.bounds, right.bounds).is_some()
}
