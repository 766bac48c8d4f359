//! The values at the leaves of diagrams. Equal values are one leaf, and all arithmetic is exact.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use surely_engine::meter;
use surely_model::Value;

use crate::table::Node;

/// What a leaf takes here and in the table, besides its items.
const BYTES_PER_LEAF: usize = 160;
const BYTES_PER_ITEM: usize = 8;
const WORDS_PER_LEAF: usize = 100;
const WORDS_PER_ITEM: usize = 20;
/// A sum or a product of fractions.
const WORDS_PER_FRACTION: usize = 400;

#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Leaf {
    /// Also a truth, as 0 or 1. `Node::ZERO` stands for nothing of any kind.
    Number(Value),
    /// An expression has no value.
    Fault,
    /// By its position among the terms of the `Encoder`.
    Term(usize),
    /// The operands of an operation so far.
    Operands(Vec<Node>),
    /// A positive number for each of some blocks, in their order.
    Row(Vec<(u32, Node)>),
    /// Two or more rows, in order.
    Choices(Vec<Node>),
}

#[derive(Default)]
pub(crate) struct Leaves {
    all: Vec<Rc<Leaf>>,
    nodes: FxHashMap<Rc<Leaf>, Node>,
    /// Sums and products of numbers, of which rows ask for the same few again and again.
    results: FxHashMap<(bool, Node, Node), Node>,
    pub bytes: usize,
}

impl Leaves {
    pub(crate) fn new() -> Self {
        let mut leaves = Self::default();
        let first = [0, 1].map(|number| leaves.number(Value::Int(number)));
        debug_assert_eq!(first, [Node::ZERO, Node::ONE]);
        leaves
    }

    pub(crate) fn get(&self, node: Node) -> &Leaf {
        &self.all[node.index()]
    }

    pub(crate) fn insert(&mut self, leaf: Leaf) -> Node {
        let items = match &leaf {
            Leaf::Number(Value::Ratio(long)) => 16 + (long.numer().bits() + long.denom().bits()) as usize / 8,
            Leaf::Number(_) | Leaf::Fault => 0,
            Leaf::Term(_) => 32,
            Leaf::Operands(items) | Leaf::Choices(items) => items.len(),
            Leaf::Row(entries) => entries.len(),
        };
        meter::spend_words(WORDS_PER_LEAF + WORDS_PER_ITEM * items, 0);
        if let Some(&known) = self.nodes.get(&leaf) {
            return known;
        }
        let (leaf, node) = (Rc::new(leaf), Node(self.all.len() as u32));
        self.bytes += BYTES_PER_LEAF + BYTES_PER_ITEM * items;
        self.all.push(Rc::clone(&leaf));
        self.nodes.insert(leaf, node);
        node
    }

    pub(crate) fn number(&mut self, value: Value) -> Node {
        self.insert(Leaf::Number(value.to_int().map_or(value, Value::Int)))
    }

    pub(crate) fn value(&self, node: Node) -> Option<&Value> {
        if let Leaf::Number(value) = self.get(node) { Some(value) } else { None }
    }

    pub(crate) fn whole(&self, node: Node) -> Option<i64> {
        self.value(node)?.to_int()
    }

    /// The row with all its weight in one block.
    pub(crate) fn block(&mut self, block: u32) -> Node {
        self.insert(Leaf::Row(vec![(block, Node::ONE)]))
    }

    /// The first block of a row.
    pub(crate) fn block_of(&self, node: Node) -> Option<u32> {
        if let Leaf::Row(entries) = self.get(node) { Some(entries[0].0) } else { None }
    }

    fn on_numbers(&mut self, is_sum: bool, left: Node, right: Node) -> Node {
        if let Some(&known) = self.results.get(&(is_sum, left, right)) {
            return known;
        }
        meter::spend_words(WORDS_PER_FRACTION, 0);
        let (a, b) = self.value(left).zip(self.value(right)).expect("only numbers and rows are computed with");
        let result = self.number(if is_sum { a.plus(b) } else { a.times(b) });
        self.bytes += 4 * BYTES_PER_ITEM;
        self.results.insert((is_sum, left, right), result);
        result
    }

    /// Of two numbers, or of two rows.
    pub(crate) fn sum(&mut self, left: Node, right: Node) -> Node {
        let (Leaf::Row(first), Leaf::Row(second)) = (self.get(left), self.get(right)) else {
            return self.on_numbers(true, left, right);
        };
        let mut entries = [&first[..], second].concat();
        entries.sort_by_key(|(block, _)| *block);
        entries.dedup_by(|later, earlier| {
            let is_same = later.0 == earlier.0;
            if is_same {
                earlier.1 = self.on_numbers(true, earlier.1, later.1);
            }
            is_same
        });
        self.insert(Leaf::Row(entries))
    }

    /// Of two numbers, or of a positive number and a row.
    pub(crate) fn product(&mut self, left: Node, right: Node) -> Node {
        let (factor, mut entries) = match (self.get(left), self.get(right)) {
            (Leaf::Row(entries), _) => (right, entries.clone()),
            (_, Leaf::Row(entries)) => (left, entries.clone()),
            _ => return self.on_numbers(false, left, right),
        };
        entries.iter_mut().for_each(|(_, weight)| *weight = self.on_numbers(false, factor, *weight));
        self.insert(Leaf::Row(entries))
    }

    /// The rows of both, which must differ.
    pub(crate) fn union(&mut self, left: Node, right: Node) -> Node {
        let rows = |node| if let Leaf::Choices(rows) = self.get(node) { rows.clone() } else { vec![node] };
        let mut all = [rows(left), rows(right)].concat();
        all.sort_unstable();
        all.dedup();
        self.insert(Leaf::Choices(all))
    }
}
