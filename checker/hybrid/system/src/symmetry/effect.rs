//! What a program does, as a table by the variables that it inspects.
//!
//! A queue of process numbers has too many contents to list. But the code that shifts it only copies its cells, and never
//! looks at them: it is *data independent* in Wolper's sense. So a row of the table may say that one cell gets the old
//! value of another, whatever that is.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use surely_budget::meter;
use surely_model::{Memory, Place, Program, Root, Routine, Statement, Term, VarId};

use crate::program::metered;
use crate::space::{Slot, Space};
use crate::valuations::{Ranges, Slots, Table};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Number(i32),
    /// What this slot held before the program.
    Old(usize),
}

/// What is stored in the end. None after a trap.
pub(super) type Effect = Option<BTreeMap<VarId, Content>>;

pub(super) fn effects(space: &Space, ranges: &Ranges, program: &Program) -> Option<Table<Effect>> {
    let mut inspection = Inspection::default();
    inspection.block(&program.routine.body);
    let run = |values: &[i64]| {
        let (stored, read, carried, loads) = Default::default();
        let mut tracer = Tracer { space, ranges, values, inspection: &inspection, stored, read, carried, loads };
        let outcome = program.run(&mut tracer, &mut Vec::new());
        (metered(outcome, tracer.loads.get()).ok().map(|_| tracer.stored), tracer.read.into_inner())
    };
    ranges.products(run).or_else(|| ranges.paths(run))
}

struct Tracer<'a> {
    space: &'a Space<'a>,
    ranges: &'a Ranges,
    values: &'a [i64],
    inspection: &'a Inspection,
    stored: BTreeMap<VarId, Content>,
    read: RefCell<Slots>,
    /// What was just loaded from a variable that is only copied. The very next step stores it.
    carried: Cell<Option<Content>>,
    loads: Cell<u64>,
}

impl Tracer<'_> {
    fn number(&self, content: Content) -> i32 {
        match content {
            Content::Number(number) => number,
            Content::Old(slot) => {
                let mut read = self.read.borrow_mut();
                if !read.contains(&slot) {
                    read.push(slot);
                }
                self.values[slot] as i32
            }
        }
    }
}

impl Memory for Tracer<'_> {
    fn load(&self, variable: VarId) -> i32 {
        self.loads.set(self.loads.get() + 1);
        let Slot::Discrete(slot) = self.space.slot(variable) else { return 0 };
        let content = self.stored.get(&variable).copied().unwrap_or(Content::Old(slot));
        if self.inspection.takes_addresses || self.inspection.inspected.contains(&variable) {
            return self.number(content);
        }
        self.carried.set(Some(content));
        0
    }

    fn store(&mut self, variable: VarId, value: i32) -> bool {
        let content = self.carried.take().unwrap_or(Content::Number(value));
        if let (Content::Old(slot), Some((least, most))) = (content, self.space.network.discrete_range(variable))
            && let (low, high) = self.ranges.0[slot]
            && least <= low
            && high <= most
        {
            self.stored.insert(variable, content);
            return true;
        }
        let number = self.number(content);
        self.stored.insert(variable, Content::Number(number));
        self.space.admits(variable, number)
    }
}

/// The variables that a program may load for more than a copy to another variable.
#[derive(Default)]
struct Inspection {
    inspected: FxHashSet<VarId>,
    /// Then any may be among them.
    takes_addresses: bool,
    routines: FxHashSet<*const Routine>,
}

fn is_variable(place: &Place) -> bool {
    matches!(place.root, Root::Variable(_))
}

impl Inspection {
    fn block(&mut self, statements: &[Statement]) {
        for statement in statements {
            match statement {
                Statement::Do(term) => self.for_effect(term),
                Statement::If(test, then, otherwise) => {
                    self.term(test);
                    [then, otherwise].into_iter().for_each(|side| self.block(side));
                }
                Statement::Loop { test, body, step, .. } => {
                    self.term(test);
                    self.block(body);
                    step.iter().for_each(|step| self.for_effect(step));
                }
                Statement::Break | Statement::Continue => {}
                Statement::Return(term) => self.term(term),
            }
        }
    }

    /// A term whose value is not used.
    fn for_effect(&mut self, term: &Term) {
        match term {
            Term::Store(to, value) if let (Term::Load(from), true) = (&**value, is_variable(to)) => {
                [to, from].into_iter().for_each(|place| self.subscripts(place));
            }
            Term::Sequence(terms) => terms.iter().for_each(|term| self.for_effect(term)),
            _ => self.term(term),
        }
    }

    fn term(&mut self, term: &Term) {
        match term {
            Term::Int(_) => {}
            Term::Load(place) => self.inspect(place, 1),
            Term::Store(place, value) => {
                self.subscripts(place);
                self.term(value);
            }
            Term::Update(update) => {
                self.inspect(&update.place, 1);
                self.term(&update.operand);
            }
            Term::Copy { to, from, cells } => {
                self.subscripts(to);
                self.inspect(from, if is_variable(to) { 0 } else { *cells });
            }
            Term::Address(place) => {
                self.takes_addresses |= is_variable(place);
                self.subscripts(place);
            }
            Term::Within { value, .. } => self.term(value),
            Term::Binary(_, operands, _) => operands.iter().for_each(|operand| self.term(operand)),
            Term::If(parts) => parts.iter().for_each(|part| self.term(part)),
            Term::Sequence(terms) => terms.iter().for_each(|term| self.term(term)),
            Term::Call(routine, arguments) => {
                arguments.iter().for_each(|argument| self.term(argument));
                if self.routines.insert(Arc::as_ptr(routine)) {
                    self.block(&routine.body);
                }
            }
        }
    }

    fn subscripts(&mut self, place: &Place) {
        place.subscripts.iter().for_each(|subscript| self.term(&subscript.index));
    }

    fn inspect(&mut self, place: &Place, cells: u32) {
        self.subscripts(place);
        let Root::Variable(root) = place.root else { return };
        let mut found: Vec<u32> = (0..cells).map(|cell| root.0 + place.offset + cell).collect();
        for subscript in &place.subscripts {
            found =
                (0..subscript.count).flat_map(|at| found.iter().map(move |it| it + at * subscript.stride)).collect();
        }
        meter::spend(found.len() as u64 / 16);
        self.inspected.extend(found.into_iter().map(VarId));
    }
}
