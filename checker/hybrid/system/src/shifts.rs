//! The directions in which a state can be moved without any guard, invariant or target noticing.
//!
//! Where a model only compares differences, as of the positions of cars or the times of departures, the moved state
//! has the same runs, moved alike. Adding those states changes no verdict, and ends a search that would drift for ever.
//! Each comparison and assignment is one linear equation on the shift, and Gaussian elimination keeps a basis of the
//! solutions.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use surely_budget::meter;
use surely_model::{Assignment, Domain, Expr, ExprKind, NewValue, Target, Value};

use crate::form::Form;
use crate::space::{Slot, Space};

/// The basis is dense, so its cost grows with the cube of this.
const MAX_REALS: usize = 256;

/// A basis of the shifts that nothing has ruled out yet.
#[derive(Clone)]
pub(crate) struct Shifts(Vec<Vec<Value>>);

struct Observer<'a> {
    space: &'a Space<'a>,
    shifts: Shifts,
    /// For each shared expression, how its value changes with a shift.
    slopes: FxHashMap<usize, Form>,
}

impl Shifts {
    pub(crate) fn of(space: &Space) -> Self {
        let (network, dimension) = (space.network, space.dimension());
        let can_move =
            |real: &usize| dimension <= MAX_REALS && network.variable(space.reals[*real]).domain != Domain::Parameter;
        let axis = |real| (0..dimension).map(|other| Value::Int((other == real).into())).collect();
        let mut observer = Observer::new(space, Self((0..dimension).filter(can_move).map(axis).collect()));
        for automaton in &network.automata {
            let statements = automaton.modes.iter().flat_map(|mode| mode.invariants.iter().chain(&mode.flows));
            statements.for_each(|statement| observer.keep(statement));
            meter::spend(automaton.edges.len() as u64 / 32);
            for edge in &automaton.edges {
                observer.keep(&edge.guard);
                for branch in &edge.branches {
                    let formula = branch.relation.as_ref().map(|relation| &relation.formula);
                    branch.weight.iter().chain(formula).for_each(|expr| observer.keep(expr));
                    branch.assignments.iter().for_each(|assignment| observer.assign(&assignment.target, assignment));
                    for written in branch.program.iter().flat_map(|program| &program.writes) {
                        if let Slot::Real(real) = space.slot(*written) {
                            observer.shifts.level(&Form::variable(real));
                        }
                    }
                }
            }
        }
        observer.shifts
    }

    pub(crate) fn keeping(&self, space: &Space, observed: &[&Expr]) -> Vec<Vec<Value>> {
        let mut observer = Observer::new(space, self.clone());
        observed.iter().for_each(|expr| observer.keep(expr));
        observer.shifts.0
    }

    /// Keeps the shifts along which `slope` is level.
    fn level(&mut self, slope: &Form) {
        let rise = |shift: &[Value]| {
            slope.terms.iter().fold(Value::Int(0), |sum, (real, factor)| sum.plus(&factor.times(&shift[*real])))
        };
        let Some(position) = self.0.iter().position(|shift| rise(shift).is_true()) else { return };
        meter::spend(self.0.len() as u64 / 4);
        let pivot = self.0.swap_remove(position);
        for shift in &mut self.0 {
            if let Some(ratio) = rise(shift).over(&rise(&pivot)).ok().filter(Value::is_true) {
                shift.iter_mut().zip(&pivot).for_each(|(own, other)| *own = own.minus(&ratio.times(other)));
            }
        }
    }
}

impl<'a> Observer<'a> {
    fn new(space: &'a Space<'a>, shifts: Shifts) -> Self {
        Self { space, shifts, slopes: FxHashMap::default() }
    }

    /// No shift may change the value of `expr`.
    fn keep(&mut self, expr: &Expr) {
        if !self.shifts.0.is_empty() {
            let mut slope = Form::constant(Value::Int(0));
            self.add_slope(expr, &Value::Int(1), &mut slope);
            self.shifts.level(&slope);
        }
    }

    /// The value must move as the variable does.
    fn assign(&mut self, target: &Target, assignment: &Assignment) {
        let variable = match target {
            Target::Var(variable) => *variable,
            Target::Select { index, items, .. } => {
                self.keep(index);
                return items.iter().for_each(|item| self.assign(item, assignment));
            }
        };
        let values = match &assignment.value {
            NewValue::Exactly(value) => [value, value],
            NewValue::Any(low, high) | NewValue::Uniform(low, high) => [low, high],
        };
        for value in values {
            let mut slope = match self.space.slot(variable) {
                Slot::Real(real) => Form::variable(real),
                Slot::Discrete(_) => Form::constant(Value::Int(0)),
            };
            self.add_slope(value, &Value::Int(-1), &mut slope);
            self.shifts.level(&slope);
        }
    }

    fn add_slope(&mut self, expr: &Expr, factor: &Value, sum: &mut Form) {
        match &*expr.kind {
            ExprKind::Const(_) | ExprKind::Derivative(_) => {}
            ExprKind::Var(variable) | ExprKind::Next(variable) => {
                if let Slot::Real(real) = self.space.slot(*variable) {
                    sum.terms.push((real, factor.clone()));
                }
            }
            _ if Arc::strong_count(&expr.kind) == 1 => self.add_operands(expr, factor, sum),
            _ => {
                if !self.slopes.contains_key(&expr.key()) {
                    let mut slope = Form::constant(Value::Int(0));
                    self.add_operands(expr, &Value::Int(1), &mut slope);
                    slope.normalize();
                    self.slopes.insert(expr.key(), slope);
                }
                sum.terms.extend(self.slopes[&expr.key()].terms.iter().map(|(real, own)| (*real, own.times(factor))));
            }
        }
    }

    /// Only sums and multiples may move. All else is kept still, by keeping its operands so.
    fn add_operands(&mut self, expr: &Expr, factor: &Value, sum: &mut Form) {
        match &*expr.kind {
            _ if let Some((operands, factor)) = expr.summands(factor) => {
                operands.iter().for_each(|operand| self.add_slope(operand, &factor, sum));
            }
            ExprKind::Compare(_, left, right) => {
                let mut slope = Form::constant(Value::Int(0));
                self.add_slope(left, &Value::Int(1), &mut slope);
                self.add_slope(right, &Value::Int(-1), &mut slope);
                self.shifts.level(&slope);
            }
            _ => expr.for_each_operand(|operand| self.keep(operand)),
        }
    }
}
