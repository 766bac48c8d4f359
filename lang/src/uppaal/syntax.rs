//! The tree of a model and its queries. A name in it is the symbol that it stands for.

use surely_model::{Diagnostic, ModeId, Operation, Optimum, Span};

use crate::SymbolId;

#[derive(Default)]
pub(crate) struct Syntax {
    /// The global ones, and then those of the system definition.
    pub declarations: Vec<Declaration>,
    pub blueprints: rustc_hash::FxHashMap<SymbolId, Blueprint>,
    pub system: Vec<Listed>,
}

/// What processes are made from.
pub(crate) struct Blueprint {
    pub parameters: Vec<Variable>,
    pub body: Body,
}

pub(crate) enum Body {
    Template(Template),
    /// `Q(int i) = P(i, 2);`
    Instance {
        of: SymbolId,
        arguments: Vec<Expr>,
        span: Span,
    },
    Chart,
}

/// An entry of the system line.
pub(crate) struct Listed {
    pub blueprint: SymbolId,
    pub level: u32,
    pub span: Span,
}

pub(crate) struct Template {
    pub declarations: Vec<Declaration>,
    pub locations: Vec<Location>,
    pub initial: Option<ModeId>,
    pub edges: Vec<Edge>,
}

pub(crate) struct Location {
    pub symbol: SymbolId,
    pub invariant: Option<Expr>,
    pub urgent: bool,
    pub committed: bool,
}

/// A transition, or one into a branchpoint together with one out of it.
pub(crate) struct Edge {
    pub source: ModeId,
    pub target: ModeId,
    pub select: Vec<Binder>,
    pub guard: Option<Expr>,
    pub synchronisation: Option<Synchronisation>,
    pub updates: Vec<Expr>,
    /// If not, all selected values share one update.
    pub updates_read_select: bool,
    pub span: Span,
    /// Of the transition that arrives at the target.
    pub arrival: Span,
}

pub(crate) struct Synchronisation {
    pub channel: Expr,
    pub sends: bool,
}

pub(crate) struct Binder {
    pub symbol: SymbolId,
    pub ty: Type,
}

pub(crate) enum Declaration {
    Variables(Type, Vec<Declarator>),
    Types(Type, Vec<Declarator>),
    Function(Function),
    /// Each channel or array of channels with its level, where none stands for `default`.
    Priorities(Vec<(Option<Expr>, u32)>, Span),
    /// A function from a library.
    External(SymbolId),
}

pub(crate) struct Declarator {
    pub symbol: SymbolId,
    pub sizes: Vec<Size>,
    pub initial: Option<Initialiser>,
}

/// A parameter.
pub(crate) struct Variable {
    pub ty: Type,
    pub is_reference: bool,
    pub declarator: Declarator,
}

pub(crate) enum Size {
    Count(Expr),
    Of(Type),
}

pub(crate) enum Initialiser {
    Value(Expr),
    List(Vec<Initialiser>, Span),
}

pub(crate) struct Type {
    pub kind: TypeKind,
    pub is_const: bool,
    pub span: Span,
}

pub(crate) enum TypeKind {
    Int,
    Range(Expr, Expr),
    /// Such as `uint8_t`.
    Sized(i32, i32),
    Scalar(Expr),
    Bool,
    Clock,
    Channel {
        urgent: bool,
        broadcast: bool,
    },
    /// A `double`, a `hybrid clock` or a `string`.
    Ignored,
    Void,
    Record(Vec<(Type, Vec<Declarator>)>),
    Named(SymbolId),
}

pub(crate) struct Function {
    pub symbol: SymbolId,
    pub result: Type,
    pub parameters: Vec<Variable>,
    pub body: Vec<Statement>,
}

pub(crate) enum Statement {
    Declare(Declaration),
    Do(Expr),
    Block(Vec<Statement>),
    If(Expr, Box<Statement>, Option<Box<Statement>>),
    Loop {
        start: Option<Expr>,
        test: Option<Expr>,
        step: Option<Expr>,
        tests_first: bool,
        body: Box<Statement>,
        span: Span,
    },
    Each(Binder, Box<Statement>, Span),
    Break,
    Continue,
    Return(Option<Expr>, Span),
    Assert(Expr),
}

pub(crate) struct Expr {
    pub kind: Box<ExprKind>,
    pub span: Span,
    pub depth: usize,
}

pub(crate) enum ExprKind {
    Int(i32),
    Bool(bool),
    /// A number with a fraction, a string, or a built-in function of doubles with its arguments.
    Ignored(Vec<Expr>),
    Name(SymbolId),
    Deadlock,
    Index(Expr, Expr),
    Member(Expr, String, Span),
    Call(Expr, Vec<Expr>),
    Abs(Expr),
    /// `x'`
    Rate(Expr),
    Not(Expr),
    Binary(Operation, Expr, Expr),
    Power(Expr, Expr),
    Junction(Junction, Vec<Expr>),
    If(Expr, Expr, Expr),
    Assign {
        target: Expr,
        operation: Option<Operation>,
        value: Expr,
        gives_old_value: bool,
    },
    /// With no junction, a `sum`.
    Quantified(Option<Junction>, Box<Binder>, Expr),
    Sequence(Vec<Expr>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Junction {
    All,
    Any,
}

pub(crate) struct Query {
    pub name: String,
    pub span: Span,
    pub question: Result<Question, Box<Diagnostic>>,
}

pub(crate) enum Question {
    Invariantly(Expr),
    Possibly(Expr),
    Eventually(Expr),
    PotentiallyAlways(Expr),
    LeadsTo(Expr, Expr),
    /// Each value comes with the name of its own check.
    Extrema {
        optimum: Optimum,
        when: Option<Expr>,
        values: Vec<(String, Expr)>,
    },
}
