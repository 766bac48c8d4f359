//! The nodes of all diagrams, in a manager of OxiDD.
//!
//! Its own operations can neither count their work nor be stopped, and know no distributions as values. So it keeps the
//! nodes unique and collects them, and `kernel` has the operations. The table owns a reference to each node that it has
//! handed out, until `keep_only`.

use std::sync::{Mutex, PoisonError};
use std::thread::Builder;

use oxidd_core::util::{Own, Ref};
use oxidd_core::{HasLevel, InnerNode, LevelView, Manager, ManagerRef};

/// In the manager, in its unique table and in ours.
pub(crate) const BYTES_PER_NODE: usize = 40;
/// The stack of a manager's worker, unless `OXIDD_STACK_SIZE` sets another. It is reserved and never touched.
const WORKER_STACK_BYTES: usize = 1 << 30;
/// What the allocator reserves for two new threads, and the cache of operations.
const SPARE_BYTES: usize = 1 << 28;

/// A leaf, by its number among the `Leaves`, or an inner node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Node(pub u32);

impl Node {
    pub(crate) const ZERO: Self = Self(0);
    pub(crate) const ONE: Self = Self(1);
    const INNER: u32 = 1 << 31;

    #[inline]
    pub(crate) fn is_leaf(self) -> bool {
        self.0 < Self::INNER
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        (self.0 & !Self::INNER) as usize
    }
}

/// A test of the bit at a level. A leaf tests the level `u32::MAX`, and is both its branches.
#[derive(Clone, Copy)]
pub(crate) struct Test {
    pub level: u32,
    /// For 0 and for 1.
    pub branches: [Node; 2],
}

impl Test {
    /// What is left of its `node` for each value of the bit at a level that is not below it.
    #[inline]
    pub(crate) fn at(self, level: u32, node: Node) -> [Node; 2] {
        if self.level == level { self.branches } else { [node; 2] }
    }
}

pub(crate) trait Table {
    /// The branches must differ. None if the table is full.
    fn insert(&mut self, test: Test) -> Option<Node>;
    fn test(&self, node: Node) -> Test;
    fn len(&self) -> usize;
    /// Frees all nodes that are not below one of these.
    fn keep_only(&mut self, is_root: &dyn Fn(Node) -> bool);
}

/// Lends out a table with room for about so many inner nodes and leaves. None if the system refuses that.
pub(crate) fn with_table<T>(
    levels: u32,
    nodes: usize,
    leaves: usize,
    work: impl FnOnce(&mut dyn Table) -> T,
) -> Option<T> {
    /// Two checks must not count on the same room.
    static STARTING: Mutex<()> = Mutex::new(());
    let starting = STARTING.lock().unwrap_or_else(PoisonError::into_inner);
    let manager = has_room_for(nodes).then(|| oxidd::mtbdd::new_manager::<u32>(nodes, leaves, 1, 1))?;
    drop(starting);
    manager.with_manager_exclusive(|manager| {
        manager.add_vars(levels);
        Some(work(&mut Managed { manager: &*manager, inner: Vec::new(), leaves: Vec::new(), first_id: None, len: 0 }))
    })
}

/// A new manager aborts or panics if it is refused its addresses or its two threads, as under `ulimit -v`. So this asks
/// for them all at once, and gives them back.
fn has_room_for(nodes: usize) -> bool {
    let mut reserved = Vec::<u8>::new();
    if reserved.try_reserve_exact(nodes.saturating_mul(BYTES_PER_NODE).saturating_add(SPARE_BYTES)).is_err() {
        return false;
    }
    let stack = std::env::var("OXIDD_STACK_SIZE").ok().and_then(|bytes| bytes.parse().ok());
    let start_collector = || Builder::new().spawn(|| ()).is_ok_and(|thread| thread.join().is_ok());
    let worker = Builder::new().stack_size(stack.unwrap_or(WORKER_STACK_BYTES)).spawn(start_collector);
    let have_started = worker.is_ok_and(|thread| thread.join().unwrap_or(false));
    // The compiler would drop an allocation that nothing uses.
    std::hint::black_box(reserved);
    have_started
}

struct Managed<'m, M: Manager> {
    manager: &'m M,
    inner: Vec<Option<Own<M::Edge>>>,
    leaves: Vec<Option<Own<M::Edge>>>,
    /// A new manager numbers its inner nodes upwards from this.
    first_id: Option<usize>,
    len: usize,
}

impl<M: Manager<Terminal = u32>> Managed<'_, M> {
    #[inline]
    fn edge(&mut self, node: Node) -> Option<Own<M::Edge>> {
        if !node.is_leaf() {
            return Some(self.manager.clone_edge(self.inner[node.index()].as_ref()?.borrowed()));
        }
        let slot = slot(&mut self.leaves, node.index());
        if slot.is_none() {
            *slot = self.manager.get_terminal(node.0).ok();
        }
        Some(self.manager.clone_edge(slot.as_ref()?.borrowed()))
    }

    #[inline]
    fn node(&self, edge: Ref<'_, M::Edge>) -> Node {
        match self.manager.get_node(edge) {
            oxidd_core::Node::Inner(_) => Node(Node::INNER | (edge.node_id() - self.first_id.unwrap_or(0)) as u32),
            oxidd_core::Node::Terminal(leaf) => Node(*std::borrow::Borrow::<u32>::borrow(&leaf)),
        }
    }

    #[inline]
    fn adopt(&mut self, edge: Own<M::Edge>) -> Node {
        self.first_id.get_or_insert(edge.node_id());
        let node = self.node(edge.borrowed());
        match slot(&mut self.inner, node.index()).replace(edge) {
            Some(known) => self.manager.drop_edge(known),
            None => self.len += 1,
        }
        node
    }
}

#[inline]
fn slot<T>(slots: &mut Vec<Option<T>>, index: usize) -> &mut Option<T> {
    if index >= slots.len() {
        slots.resize_with(index + 1, || None);
    }
    &mut slots[index]
}

impl<M: Manager<Terminal = u32, InnerNode: HasLevel>> Table for Managed<'_, M> {
    fn insert(&mut self, Test { level, branches: [low, high] }: Test) -> Option<Node> {
        let low = self.edge(low)?;
        let Some(high) = self.edge(high) else {
            self.manager.drop_edge(low);
            return None;
        };
        let edge = self.manager.level(level).get_or_insert(M::InnerNode::new(level, [high, low])).ok()?;
        Some(self.adopt(edge))
    }

    fn test(&self, node: Node) -> Test {
        if node.is_leaf() {
            return Test { level: u32::MAX, branches: [node; 2] };
        }
        let edge = self.inner[node.index()].as_ref().expect("a node is held while a diagram has it");
        let inner = self.manager.get_node(edge.borrowed()).unwrap_inner();
        Test { level: inner.level(), branches: [self.node(inner.child(1)), self.node(inner.child(0))] }
    }

    fn len(&self) -> usize {
        self.len
    }

    fn keep_only(&mut self, is_root: &dyn Fn(Node) -> bool) {
        let manager = self.manager;
        for (slot, index) in self.inner.iter_mut().zip(0..) {
            if let Some(edge) = slot.take_if(|_| !is_root(Node(Node::INNER | index))) {
                manager.drop_edge(edge);
                self.len -= 1;
            }
        }
        manager.gc();
        for level in manager.levels() {
            for edge in level.iter() {
                self.adopt(manager.clone_edge(edge));
            }
        }
    }
}

impl<M: Manager> Drop for Managed<'_, M> {
    fn drop(&mut self) {
        self.inner.drain(..).chain(self.leaves.drain(..)).flatten().for_each(|edge| self.manager.drop_edge(edge));
    }
}
