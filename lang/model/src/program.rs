//! Imperative code on 32-bit whole numbers, for languages with functions and loops.
//!
//! Types are gone: an array or a record is a run of cells, and a truth is 0 or 1. A cell is a variable of the network,
//! an entry of a constant table, or a local of the routine that is running. `execute` gives the meaning.

use std::sync::Arc;

use crate::{Comparison, Expr, Span, VarId};

/// A routine with no parameters, as an expression or an edge holds it.
#[derive(Debug)]
pub struct Program {
    pub routine: Routine,
    /// Each discrete variable that it may read, as an `ExprKind::Var`, also through calls and references.
    pub reads: Vec<Expr>,
    /// Each variable that it may store to. None, if it stands in an expression.
    pub writes: Vec<VarId>,
}

/// No routine calls itself, even through others.
#[derive(Debug)]
pub struct Routine {
    /// Empty for the code of an edge or an expression.
    pub name: String,
    /// The number of its locals. The arguments are the first, and the others start at 0.
    pub locals: u32,
    pub body: Vec<Statement>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Statement {
    Do(Term),
    If(Term, Vec<Statement>, Vec<Statement>),
    /// Runs `body` and then `step` for as long as `test` is not 0. `Continue` goes to `step`.
    Loop {
        test: Term,
        tests_first: bool,
        body: Vec<Statement>,
        step: Option<Term>,
        span: Span,
    },
    Break,
    Continue,
    /// A routine that ends without one gives 0.
    Return(Term),
}

/// Operands are evaluated from the left.
#[derive(Debug)]
pub enum Term {
    Int(i32),
    /// Never of a real.
    Load(Place),
    /// Gives the new value. A discrete variable must stay in its range, and a real, which is a clock, not below 0.
    Store(Place, Box<Term>),
    /// Stores `old operation operand`, and finds the place once.
    Update(Box<Update>),
    /// Stores each of so many cells in turn, and gives 0.
    Copy {
        to: Place,
        from: Place,
        cells: u32,
    },
    /// For a `Place::Referred`. Never of a table.
    Address(Place),
    /// An error unless the value lies between the ends, which are included. This keeps the range of a local.
    Within {
        value: Box<Term>,
        low: i32,
        high: i32,
        span: Span,
    },
    Binary(Operation, Box<[Term; 2]>, Span),
    /// Only the chosen side is evaluated, so it serves for `&&` and `||` too.
    If(Box<[Term; 3]>),
    Call(Arc<Routine>, Vec<Term>),
    /// Gives the last value, or 0.
    Sequence(Vec<Term>),
}

#[derive(Debug)]
pub struct Update {
    pub place: Place,
    pub operation: Operation,
    pub operand: Term,
    /// The ends between which the new value must lie.
    pub range: (i32, i32),
    /// As `i++` does.
    pub gives_old_value: bool,
}

/// As in C. A result beyond 32 bits, a divisor of 0 and a shift by less than 0 or more than 31 are errors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    /// Rounds towards 0.
    Quotient,
    /// Has the sign of the dividend.
    Remainder,
    Min,
    Max,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    Compare(Comparison),
}

/// The cell that lies `offset` and each subscript's share past the root.
#[derive(Debug)]
pub struct Place {
    pub root: Root,
    pub offset: u32,
    pub subscripts: Vec<Subscript>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Root {
    Variable(VarId),
    Local(u32),
    /// It is never stored to.
    Table(Arc<[i32]>),
    /// The cell whose `Term::Address` this local holds.
    Referred(u32),
}

/// Adds `(index - first) * stride`. An error unless that is one of `count` elements.
#[derive(Debug)]
pub struct Subscript {
    pub index: Term,
    pub first: i32,
    pub count: u32,
    pub stride: u32,
    pub span: Span,
}
