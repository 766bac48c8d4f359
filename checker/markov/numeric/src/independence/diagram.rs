//! Reduced ordered decision diagrams, with one level for each group and one child for each class of its states.
//!
//! Equal functions have the same node, and a node has a greater number than its children.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use surely_engine::meter;

pub(super) type Node = u32;
pub(super) type Children = SmallVec<[Node; 4]>;

pub(super) const FALSE: Node = 0;
pub(super) const TRUE: Node = 1;
/// That of `FALSE` and `TRUE`.
pub(super) const LAST_LEVEL: usize = usize::MAX;
/// About what an entry of a table takes, with the room around it.
const ENTRY_BYTES: usize = 64;
/// What the meter counts for a look into a table.
const WORDS_PER_ENTRY: usize = 32;

pub(super) struct Diagram {
    nodes: Vec<(usize, Children)>,
    numbers: FxHashMap<(usize, Children), Node>,
    choices: FxHashMap<[Node; 3], Node>,
    /// An operation gives none once these are used up.
    spare_bytes: usize,
}

impl Diagram {
    pub(super) fn new(spare_bytes: usize) -> Self {
        let nodes = vec![(LAST_LEVEL, Children::new()); 2];
        Self { nodes, numbers: FxHashMap::default(), choices: FxHashMap::default(), spare_bytes }
    }

    #[inline]
    pub(super) fn level(&self, node: Node) -> usize {
        self.nodes[node as usize].0
    }

    #[inline]
    pub(super) fn children(&self, node: Node) -> &[Node] {
        &self.nodes[node as usize].1
    }

    /// All but `FALSE` and `TRUE`, children first.
    pub(super) fn inner_nodes(&self) -> std::ops::Range<Node> {
        2..self.nodes.len() as Node
    }

    /// Counts an entry of some table, with so many children.
    pub(super) fn pay(&mut self, children: usize) -> Option<()> {
        meter::spend_words(WORDS_PER_ENTRY + children, 0);
        self.spare_bytes = self.spare_bytes.checked_sub(ENTRY_BYTES + 8 * children)?;
        Some(())
    }

    /// The children must lie on later levels.
    pub(super) fn node(&mut self, level: usize, children: Children) -> Option<Node> {
        if children.iter().all(|child| *child == children[0]) {
            return Some(children[0]);
        }
        let (key, number) = ((level, children), self.nodes.len() as Node);
        if let Some(&known) = self.numbers.get(&key) {
            return Some(known);
        }
        self.pay(key.1.len())?;
        self.nodes.push(key.clone());
        self.numbers.insert(key, number);
        Some(number)
    }

    /// What is left of a node once a level that is not past its own has this class.
    fn given(&self, node: Node, level: usize, class: usize) -> Node {
        if self.level(node) == level { self.children(node)[class] } else { node }
    }

    /// The first level of some nodes, and its number of classes.
    fn top(&self, nodes: &[Node]) -> (usize, usize) {
        nodes.iter().map(|&node| (self.level(node), self.children(node).len())).min().unwrap_or((LAST_LEVEL, 0))
    }

    pub(super) fn if_then_else(&mut self, test: Node, then: Node, otherwise: Node) -> Option<Node> {
        let operands = [test, then, otherwise];
        match operands {
            [TRUE, result, _] | [FALSE, _, result] | [result, TRUE, FALSE] => return Some(result),
            _ if then == otherwise => return Some(then),
            _ if let Some(&known) = self.choices.get(&operands) => return Some(known),
            _ => {}
        }
        let (level, classes) = self.top(&operands);
        self.pay(classes)?;
        let child = |class| {
            let [test, then, otherwise] = operands.map(|node| self.given(node, level, class));
            self.if_then_else(test, then, otherwise)
        };
        let children = (0..classes).map(child).collect::<Option<_>>()?;
        let result = self.node(level, children)?;
        self.choices.insert(operands, result);
        Some(result)
    }

    pub(super) fn negation(&mut self, node: Node) -> Option<Node> {
        self.if_then_else(node, FALSE, TRUE)
    }

    pub(super) fn and(&mut self, one: Node, other: Node) -> Option<Node> {
        self.if_then_else(one, other, FALSE)
    }

    pub(super) fn or(&mut self, one: Node, other: Node) -> Option<Node> {
        self.if_then_else(one, TRUE, other)
    }

    /// Some only if `premise` implies `conclusion`. `shown` has the pairs for which that is known.
    pub(super) fn show_implication(&mut self, pair: [Node; 2], shown: &mut FxHashSet<[Node; 2]>) -> Option<()> {
        match pair {
            [FALSE, _] | [_, TRUE] => return Some(()),
            [premise, conclusion] if premise == conclusion || shown.contains(&pair) => return Some(()),
            [TRUE, _] | [_, FALSE] => return None,
            _ => {}
        }
        let (level, classes) = self.top(&pair);
        self.pay(classes)?;
        for class in 0..classes {
            self.show_implication(pair.map(|node| self.given(node, level, class)), shown)?;
        }
        shown.insert(pair);
        Some(())
    }

    /// The inner nodes below some roots, children first.
    pub(super) fn below(&self, roots: impl Iterator<Item = Node>) -> Vec<Node> {
        let mut is_below = vec![false; self.nodes.len()];
        roots.for_each(|root| is_below[root as usize] = true);
        for node in self.inner_nodes().rev() {
            if is_below[node as usize] {
                self.children(node).iter().for_each(|&child| is_below[child as usize] = true);
            }
        }
        self.inner_nodes().filter(|&node| is_below[node as usize]).collect()
    }
}
