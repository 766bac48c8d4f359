//! Collects the links among the watched zones, and finds a cycle in them.

use std::collections::VecDeque;
use std::sync::Mutex;

use rustc_hash::FxHashMap;
use surely_engine::{lock, meter};
use surely_equations::graph::for_each_component;

use crate::search::lookout::{Graph, Link, Lookout, NodeId, Sight, Sighting};
use crate::semantics::effects::Kind;

#[derive(Default)]
struct Seen {
    links: Vec<Link>,
    goals: Vec<NodeId>,
    idle: Vec<NodeId>,
    /// Empty for a node that can idle.
    cycle: Option<Vec<Link>>,
}

pub(super) struct Cycles {
    graph: Graph,
    /// A cycle counts if it has a link of this kind.
    needed: Kind,
    /// It counts only if the goal can be reached from it. Idling then does not end the search. Without ticks it passes for a
    /// cycle, though the goal may be within reach of its early states only.
    needs_goal: bool,
    seen: Mutex<Seen>,
}

impl Cycles {
    pub(super) fn new(graph: Graph, needed: Kind, needs_goal: bool) -> Self {
        Self { graph, needed, needs_goal, seen: Mutex::default() }
    }

    /// It begins with the link that is needed.
    pub(super) fn found(&self) -> Option<Vec<Link>> {
        lock(&self.seen).cycle.take()
    }
}

impl Lookout for Cycles {
    fn sees(&self, node: NodeId, Sighting { sight, .. }: Sighting) -> bool {
        let mut seen = lock(&self.seen);
        (if sight == Sight::Goal { &mut seen.goals } else { &mut seen.idle }).push(node);
        !self.needs_goal
    }

    fn graph(&self) -> Graph {
        self.graph
    }

    fn link(&self, link: Link) {
        lock(&self.seen).links.push(link);
    }

    fn has_enough(&self, nodes: usize) -> bool {
        let Seen { links, goals, idle, cycle } = &mut *lock(&self.seen);
        meter::spend_words(40 * (links.len() + nodes), 0);
        links.sort_by_key(|link| link.from);
        let mut starts = vec![0; nodes + 1];
        links.iter().for_each(|link| starts[link.from as usize + 1] += 1);
        (0..nodes).for_each(|node| starts[node + 1] += starts[node]);
        let targets: Vec<NodeId> = links.iter().map(|link| link.to).collect();
        let successors = |node: usize| &targets[starts[node]..starts[node + 1]];
        let (mut components, mut count, mut leads_on) = (vec![0; nodes], 0_u32, vec![!self.needs_goal; nodes]);
        goals.iter().for_each(|goal| leads_on[*goal as usize] = true);
        for_each_component(nodes, successors, |members| {
            count += 1;
            let mut around = members.iter().flat_map(|node| successors(*node as usize).iter().chain([node]));
            let is_good = around.any(|node| leads_on[*node as usize]);
            members.iter().for_each(|node| (components[*node as usize], leads_on[*node as usize]) = (count, is_good));
        });
        let is_inner = |link: &&Link| components[link.from as usize] == components[link.to as usize];
        let counts =
            |link: &&Link| link.via.is_some_and(|(_, kind)| kind == self.needed) && leads_on[link.from as usize];
        let around = |first: &Link| {
            close(*first, |node| links[starts[node as usize]..starts[node as usize + 1]].iter().filter(is_inner))
        };
        let may_idle = !self.needs_goal || self.needed != Kind::Tick;
        let idles = || (may_idle && idle.iter().any(|node| leads_on[*node as usize])).then(Vec::new);
        *cycle = links.iter().filter(is_inner).find(counts).map(around).or_else(idles);
        cycle.is_some()
    }

    fn forget(&self) {
        *lock(&self.seen) = Seen::default();
    }
}

/// A shortest cycle that begins with `first`, which lies on one.
fn close<'l, Links: Iterator<Item = &'l Link>>(first: Link, links: impl Fn(NodeId) -> Links) -> Vec<Link> {
    let (mut reached_by, mut pending) = (FxHashMap::from_iter([(first.to, first)]), VecDeque::from([first.to]));
    while let Some(node) = pending.pop_front().filter(|_| !reached_by.contains_key(&first.from)) {
        for link in links(node) {
            reached_by.entry(link.to).or_insert_with(|| {
                pending.push_back(link.to);
                *link
            });
        }
    }
    let earlier = |link: &Link| (link.to != first.to).then(|| reached_by[&link.from]);
    let mut cycle: Vec<Link> = std::iter::successors(Some(reached_by[&first.from]), earlier).collect();
    cycle.reverse();
    cycle
}
