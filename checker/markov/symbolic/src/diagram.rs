//! Functions from states, or from pairs of them, to leaves. A set is one with the values 0 and 1.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use rustc_hash::FxHashMap;
use surely_engine::meter;

use crate::kernel::{Direction, Kernel, Operation};
use crate::leaves::Leaves;
use crate::table::{BYTES_PER_NODE, Node, Test, with_table};
use crate::{Failure, Limits};

/// A unit of work makes fewer nodes than this.
const NODES_PER_UNIT: u64 = 10;
const NODE_CAPACITY: [usize; 2] = [1 << 17, 1 << 30];
const LEAF_CAPACITY: [usize; 2] = [1 << 14, 1 << 22];

struct Store<'t> {
    kernel: RefCell<Kernel<'t>>,
    bits: u32,
    start: u64,
    limits: Limits,
}

/// A `Store` without the lifetime of its table, which each diagram would have to name.
trait Owner {
    fn with_kernel(&self, work: &mut dyn FnMut(&mut Kernel) -> Node) -> Node;
    fn bits(&self) -> u32;
    fn allow_for(&self, states: f64);
}

impl Owner for Store<'_> {
    fn with_kernel(&self, work: &mut dyn FnMut(&mut Kernel) -> Node) -> Node {
        work(&mut self.kernel.borrow_mut())
    }

    fn bits(&self) -> u32 {
        self.bits
    }

    fn allow_for(&self, states: f64) {
        if states >= self.limits.many_states {
            self.kernel.borrow_mut().end = self.start.saturating_add(self.limits.most_work);
        }
    }
}

/// Does the `work` on states of so many bits, unless it passes the limits.
pub(crate) fn with_diagrams<T>(
    bits: u32,
    limits: Limits,
    work: impl FnOnce(Factory) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let made = usize::try_from(limits.most_work.saturating_mul(NODES_PER_UNIT)).unwrap_or(usize::MAX);
    let nodes = made.min(limits.bytes / BYTES_PER_NODE).clamp(NODE_CAPACITY[0], NODE_CAPACITY[1]);
    let leaves = (nodes / 16).clamp(LEAF_CAPACITY[0], LEAF_CAPACITY[1]);
    // With room to spare, the manager's own collector never wakes.
    with_table(2 * bits, nodes + nodes / 4, leaves, |table| {
        let start = meter::spent();
        let kernel = RefCell::new(Kernel::new(table, start.saturating_add(limits.work), limits.bytes));
        let store = Store { kernel, bits, start, limits };
        catch_unwind(AssertUnwindSafe(|| work(Factory(&store))))
            .unwrap_or_else(|payload| Err(*payload.downcast::<Failure>().unwrap_or_else(|other| resume_unwind(other))))
    })
    .unwrap_or(Err(Failure::Memory))
}

/// Makes diagrams.
#[derive(Clone, Copy)]
pub(crate) struct Factory<'d>(&'d dyn Owner);

impl<'d> Factory<'d> {
    pub(crate) fn make(self, mut root: impl FnMut(&mut Kernel) -> Node) -> Diagram<'d> {
        let node = self.0.with_kernel(&mut |kernel| {
            kernel.collect_if_due();
            kernel.step();
            let node = root(kernel);
            *kernel.roots.entry(node).or_default() += 1;
            node
        });
        Diagram { factory: self, node }
    }

    pub(crate) fn truth(self, truth: bool) -> Diagram<'d> {
        self.constant(|_| Node(truth.into()))
    }

    pub(crate) fn constant(self, mut leaf: impl FnMut(&mut Leaves) -> Node) -> Diagram<'d> {
        self.make(|kernel| leaf(&mut kernel.leaves))
    }

    /// Allows the work that is worth spending on a model with at least so many states.
    pub(crate) fn allow_for(self, states: f64) {
        self.0.allow_for(states);
    }
}

pub(crate) struct Diagram<'d> {
    pub factory: Factory<'d>,
    node: Node,
}

impl Clone for Diagram<'_> {
    fn clone(&self) -> Self {
        self.factory.make(|_| self.node)
    }
}

impl Drop for Diagram<'_> {
    fn drop(&mut self) {
        self.factory.0.with_kernel(&mut |kernel| {
            match kernel.roots.get_mut(&self.node) {
                Some(count) if *count > 1 => *count -= 1,
                _ => drop(kernel.roots.remove(&self.node)),
            }
            self.node
        });
    }
}

impl PartialEq for Diagram<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.node == other.node
    }
}

impl Diagram<'_> {
    pub(crate) fn is_zero(&self) -> bool {
        self.node == Node::ZERO
    }

    fn apply(&self, operation: Operation, other: &Self) -> Self {
        self.factory.make(|kernel| kernel.apply(operation, self.node, other.node))
    }

    pub(crate) fn or(&self, other: &Self) -> Self {
        self.apply(Operation::Or, other)
    }

    /// On sets, their intersection.
    pub(crate) fn times(&self, other: &Self) -> Self {
        self.apply(Operation::Product, other)
    }

    pub(crate) fn plus(&self, other: &Self) -> Self {
        self.apply(Operation::Sum, other)
    }

    /// With 0 wherever the other is not 0.
    pub(crate) fn without(&self, other: &Self) -> Self {
        self.apply(Operation::Without, other)
    }

    /// The choices of both.
    pub(crate) fn union(&self, other: &Self) -> Self {
        self.apply(Operation::Union, other)
    }

    /// Where it is 0.
    pub(crate) fn complement(&self) -> Self {
        self.factory.truth(true).without(self)
    }

    /// Where it is not 0.
    pub(crate) fn support(&self) -> Self {
        self.holds(|_, leaf| leaf != Node::ZERO)
    }

    pub(crate) fn holds(&self, test: impl Fn(&Leaves, Node) -> bool) -> Self {
        self.map(|leaves, leaf| Node(test(leaves, leaf).into()))
    }

    pub(crate) fn map(&self, mut on_leaf: impl FnMut(&mut Leaves, Node) -> Node) -> Self {
        self.combine(&self.factory.truth(false), |leaves, leaf, _| on_leaf(leaves, leaf))
    }

    /// `on_leaves` may be asked the same more than once, and must touch no diagram.
    pub(crate) fn combine(&self, other: &Self, mut on_leaves: impl FnMut(&mut Leaves, Node, Node) -> Node) -> Self {
        self.factory.make(|kernel| {
            let number = kernel.fresh_number();
            kernel.combine(number, self.node, other.node, &mut on_leaves)
        })
    }

    fn relate(&self, direction: Direction, values: &Self, within: &Self) -> Self {
        let bits = self.factory.0.bits();
        self.factory.make(|kernel| kernel.relate(direction, [within.node, self.node, values.node], 0, bits))
    }

    /// Under this set of pairs.
    pub(crate) fn successors(&self, states: &Self) -> Self {
        self.relate(Direction::Successors, states, &self.factory.truth(true))
    }

    pub(crate) fn predecessors(&self, states: &Self, within: &Self) -> Self {
        self.relate(Direction::Predecessors, states, within)
    }

    /// For each state `within` a set, the sum over the next states of these weights times their `values`.
    pub(crate) fn expectation(&self, values: &Self, within: &Self) -> Self {
        self.relate(Direction::Expectation, values, within)
    }

    /// Computes a result for each node once, from that of a leaf or those of a test's branches. Gives that of the root.
    pub(crate) fn fold<T: Copy>(
        &self,
        mut of_leaf: impl FnMut(&Leaves, Node) -> T,
        mut of_test: impl FnMut(u32, [T; 2]) -> T,
    ) -> T {
        let (mut results, mut pending) = (FxHashMap::<Node, T>::default(), vec![self.node]);
        self.factory.0.with_kernel(&mut |kernel| {
            while let Some(&node) = pending.last() {
                kernel.step();
                let Test { level, branches } = kernel.table.test(node);
                let result = match branches.map(|branch| results.get(&branch).copied()) {
                    _ if node.is_leaf() => of_leaf(&kernel.leaves, node),
                    [Some(low), Some(high)] => of_test(level, [low, high]),
                    [low, _] => {
                        pending.push(branches[usize::from(low.is_some())]);
                        continue;
                    }
                };
                results.insert(node, result);
                pending.pop();
            }
            self.node
        });
        results[&self.node]
    }

    /// About how many states a set has.
    pub(crate) fn count(&self) -> f64 {
        let bits = self.factory.0.bits();
        // How many values of the bits from `first` on lead to 1, given that of the bits from `bit` on.
        let from = |first: u32, (bit, count): (u32, f64)| (first..bit).fold(count, |count, _| 2.0 * count);
        let of_test = |level: u32, [low, high]: [(u32, f64); 2]| {
            (level / 2, from(level / 2 + 1, low) + from(level / 2 + 1, high))
        };
        from(0, self.fold(|_, leaf| (bits, f64::from(leaf != Node::ZERO)), of_test))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BITS: u32 = 40;

    /// The set of one state.
    fn only(factory: Factory<'_>, state: u64) -> Diagram<'_> {
        let branches = |bit: u32, rest| if state >> bit & 1 == 1 { [Node::ZERO, rest] } else { [rest, Node::ZERO] };
        factory.make(|kernel| (0..BITS).rev().fold(Node::ONE, |rest, bit| kernel.node(2 * bit, branches(bit, rest))))
    }

    /// Makes about thirty nodes for each of 20,000 scattered states, and counts a union of some of them.
    fn count_one_in(step: u64, work: u64) -> Result<f64, Failure> {
        with_diagrams(BITS, Limits { work, most_work: work, many_states: 0.0, bytes: 2 << 20 }, |factory| {
            let state = |number: u64| only(factory, number.wrapping_mul(0x9e37_79b9_7f4a_7c15));
            let mut kept = factory.truth(false);
            for (number, made) in (0..20_000).map(|number| (number, state(number))) {
                if number % step == 0 {
                    kept = kept.or(&made);
                }
            }
            assert!((0..300).all(|number| state(number).without(&kept).is_zero() == (number % step == 0)));
            Ok(kept.count())
        })
    }

    #[test]
    fn only_what_is_held_takes_memory() {
        assert_eq!(count_one_in(100, u64::MAX), Ok(200.0));
        assert_eq!(count_one_in(1, u64::MAX), Err(Failure::Memory));
    }

    #[test]
    fn work_is_limited() {
        assert_eq!(count_one_in(100, 100), Err(Failure::Work));
    }
}
