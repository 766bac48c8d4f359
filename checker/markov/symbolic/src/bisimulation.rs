//! Parts the reachable states into blocks that no scheduler and no path can tell apart.
//!
//! The *signature* of a state is what it earns and, for each choice, the exact weight with which it enters each block.
//! At the end, all states of a block have one signature, and so one value, except in the two blocks whose value the graph
//! has settled. A state that leads to no cycle gets its block once, after its successors. The others start in one block,
//! and are parted by their signatures until that parts no more.

use rustc_hash::FxHashMap;

use crate::diagram::Diagram;
use crate::graph::Graph;
use crate::moves::Moves;
use crate::system::System;
use crate::table::Node;

/// The blocks that the graph has settled.
pub(crate) const WON: u32 = 0;
pub(crate) const LOST: u32 = 1;
/// In a row, what firing earns stands in the place of this block.
const EARNED: u32 = u32::MAX;

pub(crate) struct Partition<'d> {
    /// For each reachable state, the row with a 1 for its block.
    pub blocks: Diagram<'d>,
    pub count: u32,
}

impl<'d> Partition<'d> {
    /// Each state that is neither `won` nor `lost` must be open, and have a move.
    pub(crate) fn coarsest(graph: &Graph<'_, 'd>, won: &Diagram<'d>, lost: &Diagram<'d>) -> Self {
        let mut partition = Self { blocks: in_block(won, WON).plus(&in_block(lost, LOST)), count: LOST + 1 };
        let mut layer = won.or(lost);
        let mut rest = graph.reached.without(&layer);
        while !layer.is_zero() {
            let candidates = graph.system.predecessors(&layer, &rest);
            layer = candidates.without(&graph.system.predecessors(&rest, &candidates));
            partition = partition.extended(graph.system, &layer, &partition.blocks);
            rest = rest.without(&layer);
        }
        let mut current =
            Self { blocks: partition.blocks.plus(&in_block(&rest, partition.count)), count: partition.count + 1 };
        loop {
            // Each partition refines the one before it, so it is the same if it has no more blocks.
            let finer = partition.extended(graph.system, &rest, &current.blocks);
            if finer.count <= current.count {
                return finer;
            }
            current = finer;
        }
    }

    /// With a block for each signature that further `states` have, when their successors are in these `blocks`.
    fn extended(&self, system: &System<'_, 'd>, states: &Diagram<'d>, blocks: &Diagram<'d>) -> Self {
        let Moves { has_choices, all, .. } = &system.moves;
        let earned = states.factory.constant(|leaves| leaves.block(EARNED));
        let mut signatures = states.factory.truth(false);
        for fired in all {
            let rows = fired.weights.expectation(blocks, states).plus(&fired.earned.times(states).times(&earned));
            signatures = if *has_choices { signatures.union(&rows) } else { signatures.plus(&rows) };
        }
        let mut numbers = FxHashMap::default();
        let further = signatures.combine(&system.earned.times(states), |leaves, signature, reward| {
            if signature == Node::ZERO {
                return Node::ZERO;
            }
            let next = self.count + numbers.len() as u32;
            leaves.block(*numbers.entry((signature, reward)).or_insert(next))
        });
        Self { blocks: self.blocks.plus(&further), count: self.count + numbers.len() as u32 }
    }
}

pub(crate) fn in_block<'d>(states: &Diagram<'d>, block: u32) -> Diagram<'d> {
    states.times(&states.factory.constant(|leaves| leaves.block(block)))
}
