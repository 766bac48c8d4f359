//! The PRISM text that is converted, and what its names stand for.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use surely_model::{Network, Span, Value};

use super::calculation::Calculation;
use crate::prism::lower::given_value;
use crate::prism::names::{Names, Space};
use crate::prism::syntax::{Module, Name, Node, Role, Syntax, Values, Variable};
use crate::{Request, Source};

/// The copied module whose renaming applies.
pub(super) type Renaming = Option<usize>;

pub(super) struct Original<'a> {
    pub syntax: &'a Syntax<'a>,
    pub names: &'a Names<'a>,
    pub network: &'a Network,
    pub sources: &'a [Source],
    constants: &'a [(String, String)],
    /// For each module, the position of its first variable. The others follow.
    first_variables: Vec<usize>,
    pub calculations: RefCell<FxHashMap<(usize, Renaming), Rc<Calculation>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    Variable(usize),
    /// With the renaming that reaches the names inside it.
    Definition(usize, Renaming),
    Unknown,
}

impl<'a> Original<'a> {
    pub(super) fn new(
        syntax: &'a Syntax<'a>,
        names: &'a Names<'a>,
        network: &'a Network,
        request: Request<'a>,
    ) -> Self {
        let first = |module| names.variables.partition_point(|variable| variable.owner < Some(module));
        let first_variables = (0..syntax.modules.len()).map(first).collect();
        let Request { sources, constants, .. } = request;
        Self { syntax, names, network, sources, constants, first_variables, calculations: RefCell::default() }
    }

    pub(super) fn renaming(&self, module: usize) -> Renaming {
        self.syntax.modules[module].base.map(|_| module)
    }

    /// The module itself, or the one whose text it copies.
    pub(super) fn body(&self, module: usize) -> &'a Module<'a> {
        self.names.bodies[module].unwrap_or(&self.syntax.modules[module])
    }

    /// The variable that a module declares in this place of its body.
    pub(super) fn variable_of(&self, module: usize, slot: usize) -> usize {
        self.first_variables[module] + slot
    }

    pub(super) fn meaning(&self, written: Name<'a>, renaming: Renaming) -> Meaning {
        let look_up = |name: Name<'a>| match self.names.get(Space::Value, name.text) {
            Some(entry) if entry.is_variable => Meaning::Variable(entry.position),
            Some(entry) => Meaning::Definition(entry.position, None),
            None => Meaning::Unknown,
        };
        match look_up(written) {
            Meaning::Definition(position, _) if self.is_formula(position) => Meaning::Definition(position, renaming),
            _ => look_up(self.names.renamed(renaming, written)),
        }
    }

    pub(super) fn is_formula(&self, position: usize) -> bool {
        self.syntax.definitions[position].role == Role::Formula
    }

    /// The label or the property of this name. `"init"` and `"deadlock"` have no definition.
    pub(super) fn quoted(&self, name: Name<'a>) -> Option<usize> {
        let entry = self.names.get(Space::Quoted, name.text).filter(|_| !matches!(name.text, "init" | "deadlock"));
        entry.map(|entry| entry.position)
    }

    /// The value that a constant gets from outside the text.
    pub(super) fn given(&self, position: usize) -> Option<Value> {
        let definition = &self.syntax.definitions[position];
        let Role::Constant(ty) = definition.role else { return None };
        let (_, text) = self.constants.iter().rfind(|(name, _)| name == definition.name.text)?;
        given_value(text, ty, definition.name).ok()?.value().cloned()
    }

    pub(super) fn has_one_start(&self) -> bool {
        self.syntax.inits.is_empty()
    }

    pub(super) fn text(&self, span: Span) -> &'a str {
        self.names.text(span)
    }
}

/// The ends of a variable's range, and its initial value.
pub(super) fn declared_values<'a>(variable: &'a Variable<'a>) -> impl Iterator<Item = &'a Node<'a>> {
    let ends = if let Values::Range(low, high) = &variable.values { Some([low, high]) } else { None };
    ends.into_iter().flatten().chain(&variable.initial)
}
