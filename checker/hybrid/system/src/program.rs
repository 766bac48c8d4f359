//! Runs programs on the discrete variables of a location.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use surely_budget::meter;
use surely_model::{Diagnostic, Memory, Program, Root, Statement, Term, Trap, TrapKind, Type, Value, VarId};

use crate::linearize::Linearizer;
use crate::space::{Slot, Space};

const LOADS_PER_UNIT: u64 = 16;
/// What it takes to give up on a loop.
const ENDLESS_WORK: u64 = 200_000;

/// The clocks that programs have set, each with its last value.
pub(crate) type Resets = SmallVec<[(usize, i32); 2]>;

struct Variables<'a> {
    space: &'a Space<'a>,
    values: &'a mut [i64],
    resets: Resets,
    loads: Cell<u64>,
}

impl Memory for Variables<'_> {
    fn load(&self, variable: VarId) -> i32 {
        self.loads.set(self.loads.get() + 1);
        if let Slot::Discrete(slot) = self.space.slot(variable) { self.values[slot] as i32 } else { 0 }
    }

    fn store(&mut self, variable: VarId, value: i32) -> bool {
        match self.space.slot(variable) {
            Slot::Discrete(slot) => self.values[slot] = value.into(),
            Slot::Real(real) => {
                self.resets.retain(|(other, _)| *other != real);
                self.resets.push((real, value));
            }
        }
        self.space.admits(variable, value)
    }
}

/// Counts the work of a run that has made so many loads.
pub(crate) fn metered<T>(outcome: Result<T, Box<Trap>>, loads: u64) -> Result<T, Box<Trap>> {
    let is_endless = outcome.as_ref().is_err_and(|trap| trap.kind == TrapKind::Endless);
    meter::spend(1 + loads / LOADS_PER_UNIT + if is_endless { ENDLESS_WORK } else { 0 });
    outcome
}

/// Runs the programs of one transition in turn.
pub(crate) fn update<'p>(
    space: &Space,
    mut programs: impl Iterator<Item = &'p Program>,
    values: &mut [i64],
) -> Result<Resets, Box<Diagnostic>> {
    let (mut variables, mut locals) =
        (Variables { space, values, resets: Resets::new(), loads: Cell::new(0) }, Vec::new());
    let outcome = programs.try_for_each(|program| program.run(&mut variables, &mut locals).map(drop));
    metered(outcome, variables.loads.get()).map_err(|trap| trap.diagnostic(space.network))?;
    Ok(variables.resets)
}

impl Linearizer<'_> {
    /// None after an error.
    pub(crate) fn computed(&mut self, program: &Program, ty: Type) -> Option<Value> {
        let (space, values, loads) = (self.space, self.values, Cell::new(0));
        let reading = RefCell::new((&mut self.slots_read, FxHashSet::default()));
        let mut load = |variable| {
            let Slot::Discrete(slot) = space.slot(variable) else { return 0 };
            let (in_order, seen) = &mut *reading.borrow_mut();
            in_order.extend(seen.insert(slot).then_some(slot));
            loads.set(loads.get() + 1);
            values[slot] as i32
        };
        let outcome = program.run(&mut load, &mut Vec::new());
        drop(reading);
        match metered(outcome, loads.get()) {
            Ok(result) => Some(Value::Int(if ty == Type::Bool { (result != 0).into() } else { result.into() })),
            Err(trap) => {
                self.fail_with(&[], trap.diagnostic(space.network));
                None
            }
        }
    }
}

/// Some of the variables that each run of the program stores to: those of the plain stores with which it begins.
pub(crate) fn surely_written(program: &Program) -> Vec<VarId> {
    fn of_body(body: &[Statement], found: &mut Vec<VarId>, is_call: bool) {
        for statement in body {
            let Statement::Do(term) = statement else { return };
            of_term(term, found, is_call);
        }
    }
    fn of_term(term: &Term, found: &mut Vec<VarId>, is_call: bool) {
        match term {
            Term::Store(place, _) if place.subscripts.is_empty() => {
                found.extend(if let Root::Variable(first) = place.root {
                    Some(VarId(first.0 + place.offset))
                } else {
                    None
                });
            }
            Term::Sequence(terms) => terms.iter().for_each(|term| of_term(term, found, is_call)),
            // Calls within calls may be exponentially many.
            Term::Call(routine, _) if !is_call => of_body(&routine.body, found, true),
            _ => {}
        }
    }
    let mut found = Vec::new();
    of_body(&program.routine.body, &mut found, false);
    found
}
