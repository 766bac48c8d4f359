//! Runs a `Program`.

use crate::{Diagnostic, Network, Operation, Place, Program, Root, Routine, Span, Statement, Term, VarId};

/// The most rounds of all loops together, in one run of a program.
pub const MAX_ROUNDS: u32 = 10_000_000;

/// The variables of a network, as a program sees them.
pub trait Memory {
    fn load(&self, variable: VarId) -> i32;

    /// False if the value is outside the variable's range.
    fn store(&mut self, variable: VarId, value: i32) -> bool;
}

/// Enough for a program that stores to no variable.
impl<Load: Fn(VarId) -> i32> Memory for Load {
    fn load(&self, variable: VarId) -> i32 {
        self(variable)
    }

    fn store(&mut self, _: VarId, _: i32) -> bool {
        false
    }
}

/// Why a program has no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trap {
    pub kind: TrapKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TrapKind {
    Index { index: i32, first: i32, count: u32 },
    Variable { variable: VarId, value: i32 },
    Range { value: i32, low: i32, high: i32 },
    DivisionByZero,
    Overflow,
    Endless,
}

impl Trap {
    pub fn diagnostic(&self, network: &Network) -> Diagnostic {
        let (code, message) = match self.kind {
            TrapKind::Index { index, first, count } => {
                let last = i64::from(first) + i64::from(count) - 1;
                ("index-out-of-bounds", format!("the index {index} is outside {first}..{last}"))
            }
            TrapKind::Variable { variable, value } => {
                let name = &network.variable(variable).name;
                let range = network.discrete_range(variable);
                let why =
                    range.map_or("and no clock is negative".into(), |(low, high)| format!("outside {low}..{high}"));
                ("out-of-range", format!("`{name}` would become {value}, {why}"))
            }
            TrapKind::Range { value, low, high } => {
                ("out-of-range", format!("the value {value} is outside {low}..{high}"))
            }
            TrapKind::DivisionByZero => ("division-by-zero", "this divides by zero".into()),
            TrapKind::Overflow => ("overflow", "the result does not fit in 32 bits".into()),
            TrapKind::Endless => ("limit", format!("this loop has not ended after {MAX_ROUNDS} rounds")),
        };
        Diagnostic::error(code, self.span, message)
    }
}

impl Program {
    /// `locals` is only room, which a caller may keep from run to run. After a trap, earlier stores stand.
    pub fn run(&self, memory: &mut impl Memory, locals: &mut Vec<i32>) -> Result<i32, Box<Trap>> {
        self.run_counting(memory, locals).0
    }

    /// Also gives the rounds of all loops together.
    pub fn run_counting(&self, memory: &mut impl Memory, locals: &mut Vec<i32>) -> (Result<i32, Box<Trap>>, u32) {
        locals.clear();
        let mut machine = Machine { memory, locals, frame: 0, rounds: 0 };
        (machine.enter(&self.routine, 0), machine.rounds)
    }
}

impl Operation {
    #[inline]
    pub fn apply(self, left: i32, right: i32) -> Result<i32, TrapKind> {
        let shift = || u32::try_from(right).ok().filter(|bits| *bits < i32::BITS);
        let result = match self {
            Self::Quotient | Self::Remainder if right == 0 => return Err(TrapKind::DivisionByZero),
            Self::Add => left.checked_add(right),
            Self::Subtract => left.checked_sub(right),
            Self::Multiply => left.checked_mul(right),
            Self::Quotient => left.checked_div(right),
            Self::Remainder => left.checked_rem(right),
            Self::Min => Some(left.min(right)),
            Self::Max => Some(left.max(right)),
            Self::BitAnd => Some(left & right),
            Self::BitOr => Some(left | right),
            Self::BitXor => Some(left ^ right),
            // Bits may leave at the top, as masks such as `1 << 31` need.
            Self::ShiftLeft => shift().map(|bits| left << bits),
            Self::ShiftRight => shift().map(|bits| left >> bits),
            Self::Compare(comparison) => Some(comparison.accepts(left.cmp(&right)).into()),
        };
        result.ok_or(TrapKind::Overflow)
    }
}

type Outcome<T> = Result<T, Box<Trap>>;

#[cold]
fn trap(kind: TrapKind, span: Span) -> Box<Trap> {
    Box::new(Trap { kind, span })
}

fn within(value: i32, (low, high): (i32, i32), span: Span) -> Outcome<i32> {
    if (low..=high).contains(&value) { Ok(value) } else { Err(trap(TrapKind::Range { value, low, high }, span)) }
}

#[derive(Clone, Copy)]
enum Cell<'p> {
    Variable(u32),
    /// Counted from the first local of the outermost routine.
    Local(u32),
    Table(&'p [i32], u32),
}

impl Cell<'_> {
    fn plus(self, cells: u32) -> Self {
        match self {
            Self::Variable(at) => Self::Variable(at + cells),
            Self::Local(at) => Self::Local(at + cells),
            Self::Table(table, at) => Self::Table(table, at + cells),
        }
    }
}

enum Flow {
    Next,
    Break,
    Continue,
    Return(i32),
}

struct Machine<'m, M> {
    memory: &'m mut M,
    locals: &'m mut Vec<i32>,
    /// Where the locals of the running routine begin.
    frame: u32,
    rounds: u32,
}

impl<M: Memory> Machine<'_, M> {
    /// The arguments lie from `frame` on.
    fn enter(&mut self, routine: &Routine, frame: usize) -> Outcome<i32> {
        let caller = std::mem::replace(&mut self.frame, frame as u32);
        self.locals.resize(frame + routine.locals as usize, 0);
        let flow = self.block(&routine.body)?;
        self.locals.truncate(frame);
        self.frame = caller;
        Ok(if let Flow::Return(value) = flow { value } else { 0 })
    }

    fn block(&mut self, statements: &[Statement]) -> Outcome<Flow> {
        for statement in statements {
            let flow = match statement {
                Statement::Do(term) => self.value(term).map(|_| Flow::Next)?,
                Statement::If(test, then, otherwise) => {
                    let side = if self.value(test)? == 0 { otherwise } else { then };
                    self.block(side)?
                }
                Statement::Loop { test, tests_first, body, step, span } => {
                    self.repeat(test, *tests_first, body, step.as_ref(), *span)?
                }
                Statement::Break => Flow::Break,
                Statement::Continue => Flow::Continue,
                Statement::Return(term) => Flow::Return(self.value(term)?),
            };
            if !matches!(flow, Flow::Next) {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    fn repeat(
        &mut self,
        test: &Term,
        mut tests: bool,
        body: &[Statement],
        step: Option<&Term>,
        span: Span,
    ) -> Outcome<Flow> {
        while !std::mem::replace(&mut tests, true) || self.value(test)? != 0 {
            self.rounds += 1;
            if self.rounds > MAX_ROUNDS {
                return Err(trap(TrapKind::Endless, span));
            }
            match self.block(body)? {
                Flow::Break => break,
                Flow::Return(value) => return Ok(Flow::Return(value)),
                Flow::Next | Flow::Continue => _ = step.map(|step| self.value(step)).transpose()?,
            }
        }
        Ok(Flow::Next)
    }

    fn value(&mut self, term: &Term) -> Outcome<i32> {
        match term {
            Term::Int(number) => Ok(*number),
            Term::Load(place) => self.cell(place).map(|cell| self.load(cell)),
            Term::Store(place, value) => {
                let (cell, value) = (self.cell(place)?, self.value(value)?);
                self.store(cell, value, place.span).map(|()| value)
            }
            Term::Update(update) => {
                let (cell, operand, span) =
                    (self.cell(&update.place)?, self.value(&update.operand)?, update.place.span);
                let old = self.load(cell);
                let new = update.operation.apply(old, operand).map_err(|kind| trap(kind, span))?;
                self.store(cell, new, span)?;
                within(new, update.range, span).map(|new| if update.gives_old_value { old } else { new })
            }
            Term::Copy { to, from, cells } => {
                let (target, source) = (self.cell(to)?, self.cell(from)?);
                (0..*cells).try_for_each(|at| self.store(target.plus(at), self.load(source.plus(at)), to.span))?;
                Ok(0)
            }
            Term::Address(place) => Ok(match self.cell(place)? {
                Cell::Variable(at) => at as i32,
                Cell::Local(at) => !(at as i32),
                Cell::Table(..) => unreachable!("a reader copies a table that is passed by reference"),
            }),
            Term::Within { value, low, high, span } => within(self.value(value)?, (*low, *high), *span),
            Term::Binary(operation, operands, span) => {
                let (left, right) = (self.value(&operands[0])?, self.value(&operands[1])?);
                operation.apply(left, right).map_err(|kind| trap(kind, *span))
            }
            Term::If(parts) => {
                let side = if self.value(&parts[0])? == 0 { 2 } else { 1 };
                self.value(&parts[side])
            }
            Term::Call(routine, arguments) => {
                let frame = self.locals.len();
                for argument in arguments {
                    let value = self.value(argument)?;
                    self.locals.push(value);
                }
                self.enter(routine, frame)
            }
            Term::Sequence(terms) => terms.iter().try_fold(0, |_, term| self.value(term)),
        }
    }

    fn cell<'p>(&mut self, place: &'p Place) -> Outcome<Cell<'p>> {
        let mut offset = place.offset;
        for subscript in &place.subscripts {
            let (index, first, count) = (self.value(&subscript.index)?, subscript.first, subscript.count);
            let position = u32::try_from(i64::from(index) - i64::from(first)).ok().filter(|at| *at < count);
            let position = position.ok_or_else(|| trap(TrapKind::Index { index, first, count }, subscript.span))?;
            offset += position * subscript.stride;
        }
        let root = match &place.root {
            Root::Variable(variable) => Cell::Variable(variable.0),
            Root::Local(local) => Cell::Local(self.frame + local),
            Root::Table(table) => Cell::Table(table, 0),
            Root::Referred(local) => match self.locals[(self.frame + local) as usize] {
                address @ 0.. => Cell::Variable(address as u32),
                address => Cell::Local(!address as u32),
            },
        };
        Ok(root.plus(offset))
    }

    fn load(&self, cell: Cell) -> i32 {
        match cell {
            Cell::Variable(at) => self.memory.load(VarId(at)),
            Cell::Local(at) => self.locals[at as usize],
            Cell::Table(table, at) => table[at as usize],
        }
    }

    fn store(&mut self, cell: Cell, value: i32, span: Span) -> Outcome<()> {
        match cell {
            Cell::Variable(at) if self.memory.store(VarId(at), value) => {}
            Cell::Variable(at) => return Err(trap(TrapKind::Variable { variable: VarId(at), value }, span)),
            Cell::Local(at) => self.locals[at as usize] = value,
            Cell::Table(..) => unreachable!("a reader refuses a store to a constant"),
        }
        Ok(())
    }
}
