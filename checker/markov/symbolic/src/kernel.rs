//! The recursive operations on nodes, which count their work and unwind at a limit.
//!
//! Bit `k` of the state is tested at level `2k`, and the same bit of the next state at level `2k + 1`. Nodes are freed
//! only between operations, when all that are still wanted are `roots`.

use std::panic::resume_unwind;

use rustc_hash::FxHashMap;
use surely_engine::meter;

use crate::Failure;
use crate::leaves::Leaves;
use crate::table::{BYTES_PER_NODE, Node, Table, Test};

/// What the meter counts for a step that is not in the cache.
pub(crate) const WORDS_PER_STEP: usize = 50;
const STEPS_PER_LOOK: usize = 1 << 10;
const CACHE_ENTRIES: [usize; 2] = [1 << 12, 1 << 22];
const NODES_BEFORE_COLLECTING: usize = 1 << 22;

/// What is done to two diagrams, leaf by leaf.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Operation {
    /// On sets.
    Or,
    /// The first, where the second is 0.
    Without,
    Sum,
    /// With a set, it keeps the values within it.
    Product,
    /// Of the choices.
    Union,
}

/// How a relation is applied to a diagram.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Successors = 8,
    Predecessors,
    /// The sum over the next states of their weight times their value.
    Expectation,
}

pub(crate) type OnLeaves<'f> = &'f mut dyn FnMut(&mut Leaves, Node, Node) -> Node;

/// The number of an operation, and its operands.
type Key = (u32, [Node; 3]);
const VACANT: (Key, Node) = ((u32::MAX, [Node::ZERO; 3]), Node::ZERO);

pub(crate) struct Kernel<'t> {
    pub table: &'t mut dyn Table,
    pub leaves: Leaves,
    /// With how many diagrams each has.
    pub roots: FxHashMap<Node, u32>,
    /// The reading of the meter at which to give up.
    pub end: u64,
    bytes: usize,
    cache: Vec<(Key, Node)>,
    steps: usize,
    next_collection: usize,
    last_number: u32,
}

fn give_up(failure: Failure) -> ! {
    resume_unwind(Box::new(failure))
}

impl<'t> Kernel<'t> {
    pub(crate) fn new(table: &'t mut dyn Table, end: u64, bytes: usize) -> Self {
        Self {
            table,
            leaves: Leaves::new(),
            roots: FxHashMap::default(),
            end,
            bytes,
            cache: vec![VACANT; CACHE_ENTRIES[0]],
            steps: 0,
            next_collection: NODES_BEFORE_COLLECTING.min(bytes / BYTES_PER_NODE / 2),
            last_number: Direction::Expectation as u32,
        }
    }

    /// Only between operations.
    pub(crate) fn collect_if_due(&mut self) {
        if self.table.len() > self.next_collection {
            meter::spend_words(WORDS_PER_STEP / 2 * self.table.len(), 0);
            let roots = &self.roots;
            self.table.keep_only(&|node| roots.contains_key(&node));
            self.cache.fill(VACANT);
            self.next_collection = self.next_collection.max(2 * self.table.len());
        }
    }

    /// A number for an operation of the caller's.
    pub(crate) fn fresh_number(&mut self) -> u32 {
        self.last_number = self.last_number.checked_add(1).unwrap_or_else(|| give_up(Failure::Memory));
        self.last_number
    }

    #[inline]
    fn slot(&mut self, (number, [first, second, third]): Key) -> &mut (Key, Node) {
        let pair = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
        let mixed = pair(first.0, second.0).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29) ^ pair(number, third.0);
        let position = (mixed.wrapping_mul(0xd6e8_feb8_6659_fd93) >> 40) as usize & (self.cache.len() - 1);
        &mut self.cache[position]
    }

    #[inline]
    fn cached(&mut self, key: Key, compute: impl FnOnce(&mut Self) -> Node) -> Node {
        let (known, result) = *self.slot(key);
        if known == key {
            return result;
        }
        self.step();
        let result = compute(self);
        *self.slot(key) = (key, result);
        result
    }

    #[inline]
    pub(crate) fn step(&mut self) {
        self.steps += 1;
        if self.steps.is_multiple_of(STEPS_PER_LOOK) {
            self.look();
        }
    }

    #[cold]
    fn look(&mut self) {
        meter::spend_words(WORDS_PER_STEP * STEPS_PER_LOOK, 0);
        let cache_bytes = size_of_val(&self.cache[..]);
        if meter::spent() > self.end {
            give_up(Failure::Work);
        }
        if BYTES_PER_NODE * self.table.len() + self.leaves.bytes + cache_bytes > self.bytes {
            give_up(Failure::Memory);
        }
        if self.steps > 8 * self.cache.len() && self.cache.len() < CACHE_ENTRIES[1] && cache_bytes < self.bytes / 16 {
            // An entry belongs at its old position in one of the halves.
            self.cache.extend_from_within(..);
        }
    }

    #[inline]
    pub(crate) fn node(&mut self, level: u32, branches: [Node; 2]) -> Node {
        if branches[0] == branches[1] {
            return branches[0];
        }
        self.table.insert(Test { level, branches }).unwrap_or_else(|| give_up(Failure::Memory))
    }

    /// The top level of two nodes, and what is left of each for 0 and for 1.
    #[inline]
    fn split(&self, left: Node, right: Node) -> (u32, [Node; 2], [Node; 2]) {
        let (first, second) = (self.table.test(left), self.table.test(right));
        let level = first.level.min(second.level);
        (level, first.at(level, left), second.at(level, right))
    }

    pub(crate) fn apply(&mut self, operation: Operation, left: Node, right: Node) -> Node {
        use Operation::{Or, Product, Sum, Union, Without};
        let (left, right) = if operation == Without { (left, right) } else { (left.min(right), left.max(right)) };
        match (operation, left) {
            (Product | Without, Node::ZERO) | (Or, Node::ONE) => return left,
            (Or | Sum | Union, Node::ZERO) | (Product, Node::ONE) => return right,
            (Or | Union, _) if left == right => return left,
            (Without, _) if right == Node::ZERO => return left,
            (Without, _) if right.is_leaf() || left == right => return Node::ZERO,
            _ => {}
        }
        self.cached((operation as u32, [left, right, Node::ZERO]), |this| match operation {
            Sum if right.is_leaf() => this.leaves.sum(left, right),
            Product if right.is_leaf() => this.leaves.product(left, right),
            Union if right.is_leaf() => this.leaves.union(left, right),
            _ => {
                let (level, left, right) = this.split(left, right);
                let branches = [this.apply(operation, left[0], right[0]), this.apply(operation, left[1], right[1])];
                this.node(level, branches)
            }
        })
    }

    /// `on_leaves` may be asked the same more than once.
    pub(crate) fn combine(&mut self, number: u32, left: Node, right: Node, on_leaves: OnLeaves) -> Node {
        self.cached((number, [left, right, Node::ZERO]), |this| {
            if left.is_leaf() && right.is_leaf() {
                return on_leaves(&mut this.leaves, left, right);
            }
            let (level, left, right) = this.split(left, right);
            let low = this.combine(number, left[0], right[0], on_leaves);
            let high = this.combine(number, left[1], right[1], on_leaves);
            this.node(level, [low, high])
        })
    }

    /// Applies a relation to `values`, for the states `within` a set. None of them tests a bit before `first_bit`, and
    /// there are so many `bits`.
    pub(crate) fn relate(&mut self, direction: Direction, operands: [Node; 3], first_bit: u32, bits: u32) -> Node {
        if operands.contains(&Node::ZERO) {
            return Node::ZERO;
        }
        let [within, relation, values] = operands;
        let tests = operands.map(|node| self.table.test(node));
        let bit = tests.iter().fold(bits, |bit, test| bit.min(test.level / 2));
        let result = self.cached((direction as u32, operands), |this| {
            if bit == bits {
                return this.apply(Operation::Product, relation, values);
            }
            let (within, values) = (tests[0].at(2 * bit, within), tests[2].at(2 * bit, values));
            let steps = tests[1].at(2 * bit, relation).map(|from| this.table.test(from).at(2 * bit + 1, from));
            let sum = if direction == Direction::Expectation { Operation::Sum } else { Operation::Or };
            let branches = [0, 1].map(|own| {
                let [low, high] = [0, 1].map(|other| {
                    let step = if direction == Direction::Successors { steps[other][own] } else { steps[own][other] };
                    this.relate(direction, [within[own], step, values[other]], bit + 1, bits)
                });
                this.apply(sum, low, high)
            });
            this.node(2 * bit, branches)
        });
        if direction != Direction::Expectation {
            return result;
        }
        // Both values of a bit that nothing tests add the same.
        (first_bit..bit).fold(result, |half, _| self.apply(Operation::Sum, half, half))
    }
}
