//! A backward search in an arena. Each set remembers the step that leads from it towards a root.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use surely_budget::meter;
use surely_polyhedra::{Boxed, Polyhedron};
use surely_system::Direction;

use super::arena::{Arena, Link};
use crate::polyhedral::Image;

/// How a run goes on from a set.
#[derive(Clone, Copy)]
pub(super) enum Onward {
    /// By this passage of the place, into that node.
    Delay(usize, usize),
    Jump(Link, usize),
    /// It stays in this passage for ever.
    Idle(usize),
    Stop,
    /// It enters the forest of this cycle.
    Cycle(usize),
    /// It ends a lap of its cycle, and starts the next in the same forest.
    Lap(Link),
}

pub(super) struct Node {
    pub place: usize,
    pub set: Boxed,
    pub onward: Onward,
    /// The jumps from here to its root.
    depth: u32,
    /// A later set holds it.
    is_outgrown: bool,
}

#[derive(Default)]
pub(super) struct Forest {
    pub nodes: Vec<Node>,
    /// By place, those that are not outgrown.
    members: FxHashMap<usize, Vec<usize>>,
    waiting: VecDeque<usize>,
}

impl Forest {
    pub(super) fn at(&self, place: usize) -> impl Iterator<Item = (usize, &Polyhedron)> {
        self.members.get(&place).into_iter().flatten().map(|node| (*node, self.nodes[*node].set.polyhedron()))
    }

    pub(super) fn plant(&mut self, arena: &Arena, place: usize, set: &Polyhedron, onward: Onward) {
        self.grow(arena, place, set, onward, 0);
    }

    /// Adds the set and all that delays lead into it from.
    fn grow(&mut self, arena: &Arena, place: usize, set: &Polyhedron, onward: Onward, depth: u32) {
        let (stay, fences) = (&arena.places[place].stay, &arena.places[place].fences);
        let mut open = VecDeque::from([(set.clone(), onward)]);
        while let Some((set, onward)) = open.pop_front() {
            meter::spend(fences.len() as u64);
            for set in fences.iter().filter_map(|fence| set.meet(fence)).map(Boxed::new) {
                let Some(node) = self.insert(Node { place, set, onward, depth, is_outgrown: false }) else { continue };
                for (number, passage) in stay.passages.iter().enumerate() {
                    let is_repeat = matches!(onward, Onward::Delay(last, _) if last == number);
                    if !is_repeat {
                        let earlier = stay.earlier(passage, self.nodes[node].set.polyhedron());
                        open.extend(earlier.into_iter().map(|set| (set, Onward::Delay(number, node))));
                    }
                }
            }
        }
    }

    /// None if the set is not new.
    fn insert(&mut self, new: Node) -> Option<usize> {
        let (nodes, members) = (&mut self.nodes, self.members.entry(new.place).or_default());
        meter::spend(2 + members.len() as u64 / 4);
        let known = members.iter().map(|node| &nodes[*node].set);
        let near: Vec<&Boxed> = known.filter(|set| set.bounding_box().may_intersect(new.set.bounding_box())).collect();
        if near.iter().any(|set| set.contains(&new.set).holds())
            || near.len() > 1 && new.set.polyhedron().is_covered_by(near.iter().map(|set| set.polyhedron()))
        {
            return None;
        }
        members.retain(|node| {
            nodes[*node].is_outgrown = new.set.contains(&nodes[*node].set).holds();
            !nodes[*node].is_outgrown
        });
        members.push(nodes.len());
        self.waiting.push_back(nodes.len());
        nodes.push(new);
        Some(nodes.len() - 1)
    }

    /// Goes back over `links`, at most so many from a root. Gives whether that has found all.
    pub(super) fn spread(&mut self, arena: &Arena, links: &[Link], most: u32) -> bool {
        let mut entering = FxHashMap::<usize, Vec<Link>>::default();
        links.iter().for_each(|link| entering.entry(link.target).or_default().push(*link));
        let mut is_whole = true;
        while let Some(node) = self.waiting.pop_front() {
            let Node { place, depth, is_outgrown, .. } = self.nodes[node];
            if is_outgrown || depth >= most {
                is_whole &= is_outgrown;
                continue;
            }
            for link in entering.get(&place).into_iter().flatten() {
                if let Some(set) = before(arena, link, self.nodes[node].set.polyhedron()) {
                    self.grow(arena, link.source, &set, Onward::Jump(*link, node), depth + 1);
                }
            }
        }
        is_whole
    }
}

pub(super) fn before(arena: &Arena, link: &Link, set: &Polyhedron) -> Option<Polyhedron> {
    meter::spend(3);
    arena.jump(link.arrow).follow(link.arrow.branch as usize, set, Direction::Backward)
}
