//! A model as one term, in which equal parts are one node.
//!
//! Equal terms mean the same, errors included. Operands whose order has no meaning are sorted, so a renaming is a
//! symmetry if it maps the term to itself.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use surely_model::{ActionId, Function, VarId};

/// What a symmetry renames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Point {
    Variable(VarId),
    /// Of a scalarset: a variable whose values are only names.
    Value(VarId, i64),
    Action(ActionId),
}

/// The number of a node. It is above those of its operands.
pub(super) type Term = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Label {
    Point(Point),
    /// Numbered as they are met.
    Constant(usize),
    Absent,
    Deadlock,
    /// Its operand is computed in doubles.
    Double,
    /// A scalarset, and the values of which it has one.
    Among,
    Not,
    And,
    Equal,
    Less,
    AtMost,
    If,
    Neg,
    Sum,
    /// A sum of doubles of which only the exact value matters.
    Amount,
    Product,
    Divide,
    Call(Function),
    CallOnDoubles(Function),
    Select(i64),
    /// A scalarset, and each of its values with what holds then.
    Cases,
    Any,
    Uniform,
    Assignment,
    Branch,
    Edge {
        emits: bool,
        weights_are_rates: bool,
    },
    /// On an action, the automaton's edges are looked at first.
    Leads,
    /// An item of the reward with this position among those that are observed.
    Earns(usize),
    EarnsOnFiring(usize),
    Group,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub label: Label,
    pub is_ordered: bool,
    pub operands: SmallVec<[Term; 4]>,
}

impl Node {
    pub(super) fn ordered(label: Label, operands: impl IntoIterator<Item = Term>) -> Self {
        Self { label, is_ordered: true, operands: operands.into_iter().collect() }
    }

    /// An operand counts as often as it is given.
    pub(super) fn unordered(label: Label, operands: impl IntoIterator<Item = Term>) -> Self {
        let mut node = Self { is_ordered: false, ..Self::ordered(label, operands) };
        node.operands.sort_unstable();
        node
    }

    fn renamed(&self, images: &[Term]) -> Self {
        let operands = self.operands.iter().map(|&operand| images[operand as usize]);
        if self.is_ordered { Self::ordered(self.label, operands) } else { Self::unordered(self.label, operands) }
    }
}

#[derive(Default)]
pub(super) struct Terms {
    nodes: Vec<Node>,
    numbers: FxHashMap<Node, Term>,
    /// Nodes and operands.
    pub size: usize,
}

impl Terms {
    pub(super) fn add(&mut self, node: Node) -> Term {
        *self.numbers.entry(node).or_insert_with_key(|node| {
            self.size += 1 + node.operands.len();
            self.nodes.push(node.clone());
            self.nodes.len() as Term - 1
        })
    }

    pub(super) fn node(&self, term: Term) -> &Node {
        &self.nodes[term as usize]
    }

    pub(super) fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The parts of one term, which comes last.
    pub(super) fn below(&self, root: Term) -> Self {
        let mut is_part = vec![false; root as usize + 1];
        is_part[root as usize] = true;
        for term in (0..is_part.len()).rev() {
            if is_part[term] {
                self.nodes[term].operands.iter().for_each(|&operand| is_part[operand as usize] = true);
            }
        }
        let (mut parts, mut images) = (Self::default(), Vec::with_capacity(is_part.len()));
        for (node, is_part) in self.nodes.iter().zip(is_part) {
            images.push(if is_part { parts.add(node.renamed(&images)) } else { 0 });
        }
        parts
    }

    /// Whether a permutation of the points maps the last term to itself. All others must be parts of it.
    pub(super) fn are_kept_by(&self, image: impl Fn(Point) -> Point) -> bool {
        let mut images = Vec::with_capacity(self.nodes.len());
        for (term, node) in (0..).zip(&self.nodes) {
            let found = match node.label {
                Label::Point(point) => self.numbers.get(&Node::ordered(Label::Point(image(point)), [])),
                _ if node.operands.iter().all(|&operand| images[operand as usize] == operand) => Some(&term),
                _ => self.numbers.get(&node.renamed(&images)),
            };
            let Some(&found) = found else { return false };
            images.push(found);
        }
        images.last().is_some_and(|&root| root as usize + 1 == images.len())
    }
}
