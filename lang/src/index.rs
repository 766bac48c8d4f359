//! The names in a text and its shape, the same for every language. Editor features read only this.

use std::ops::Range;

use surely_model::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SymbolId(pub u32);

#[derive(Debug, Default)]
pub struct SymbolIndex {
    /// One for each declaration as written: a family or an array is one symbol.
    pub symbols: Vec<Symbol>,
    /// Every use of a name as written, once, in any order. The declaration is not one.
    pub references: Vec<Reference>,
    /// The spans of blocks, statements and subexpressions, in any order, for folding and selection.
    pub nodes: Vec<Span>,
    /// Whether one entry of a table can be given a value, as `T[2]`.
    pub takes_entries: bool,
}

#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    pub kind: SymbolKind,
    /// The name in the declaration, without quotes. Variables, modes, automata and actions of the model that come
    /// from this declaration have the same span.
    pub span: Span,
    /// The whole declaration.
    pub extent: Span,
    /// The automaton that it belongs to, or whatever declares a bound name.
    pub parent: Option<SymbolId>,
    /// For an automaton, the template that declares its modes and variables, if it does not do so itself.
    pub template: Option<SymbolId>,
    /// Where its bare name can be used. With none, everywhere.
    pub scope: Option<Span>,
    /// A one-line declaration in the file's language, as in `var lock: 0..3`.
    pub detail: String,
    /// A constant's value.
    pub value: Option<String>,
    /// The parameters of a definition or a template, or the indices of a family or an array.
    pub parameters: Vec<String>,
    pub doc: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SymbolKind {
    Constant,
    Parameter,
    Variable,
    Real,
    EnumMember,
    /// An index of a family, loop or binder, or a parameter of a definition or a template.
    Bound,
    /// A `def` or a PRISM formula.
    Definition,
    /// A PRISM label.
    Label,
    Action,
    Automaton,
    Template,
    Type,
    Mode,
    Reward,
    Check,
    /// A set of states in a PHAVer script.
    Set,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    pub symbol: SymbolId,
    /// The name alone, without quotes or a prime.
    pub span: Span,
    pub writes: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub class: TokenClass,
    pub range: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenClass {
    /// A reserved word. A word that is a keyword only in some places is a `Name`.
    Keyword,
    Name,
    Number,
    String,
    Comment,
    Punctuation,
    Invalid,
}
