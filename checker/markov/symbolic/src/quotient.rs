//! One state for each block, and the way from a state to its block.
//!
//! Expanding those states, with each successor replaced by that of its block, gives a model with the same values. The
//! state of `WON` is a goal. From that of `LOST`, the scheduler in question can keep a path within the block.

use surely_markov::Layout;
use surely_model::VarId;

use crate::Census;
use crate::bisimulation::{LOST, Partition, WON, in_block};
use crate::diagram::Diagram;
use crate::graph::Graph;
use crate::system::System;

/// A node of a diagram, apart from its table.
#[derive(Clone, Copy)]
enum Decision {
    Block(Option<u32>),
    /// Of a bit of the encoding, with the positions of its branches.
    Test(u32, [u32; 2]),
}

/// The root comes last, and branches before their tests.
fn decisions(blocks: &Diagram) -> Vec<Decision> {
    let all = std::cell::RefCell::new(Vec::new());
    let push = |decision| {
        all.borrow_mut().push(decision);
        all.borrow().len() as u32 - 1
    };
    blocks.fold(
        |leaves, leaf| push(Decision::Block(leaves.block_of(leaf))),
        |level, to| push(Decision::Test(level / 2, to)),
    );
    all.into_inner()
}

/// Visits one packed state of each block that a diagram has.
pub(crate) fn for_each_block(blocks: &Diagram, system: &System, mut visit: impl FnMut(u32, Vec<u64>)) {
    let System { encoding, layout, .. } = system;
    let decisions = decisions(blocks);
    let mut parents = vec![None; decisions.len()];
    for (position, decision) in decisions.iter().enumerate() {
        if let Decision::Test(bit, [low, high]) = *decision {
            (parents[low as usize], parents[high as usize]) = (Some((position, None)), Some((position, Some(bit))));
        }
    }
    for (mut position, decision) in decisions.iter().enumerate() {
        let Decision::Block(Some(block)) = *decision else { continue };
        // Each variable starts at its least value, and gains the bits that are set on the way.
        let mut state = vec![0; layout.words()];
        while let Some((parent, set)) = parents[position] {
            if let Some((id, worth)) = set.map(|bit| encoding.bits[bit as usize]) {
                let value = layout.get(&state, id) + worth;
                layout.set(&mut state, id, value);
            }
            position = parent;
        }
        visit(block, state);
    }
}

pub struct Quotient {
    pub census: Census,
    layout: Layout,
    /// For each bit of the encoding, its variable, the least value of that, and what the bit adds to it.
    bits: Vec<(VarId, i64, i64)>,
    decisions: Vec<Decision>,
    representatives: Vec<Vec<u64>>,
    initial: Vec<u32>,
}

impl Quotient {
    /// From the states that are `hopeless`, the scheduler in question gives the goal the probability 0.
    pub(crate) fn new<'d>(graph: &Graph<'_, 'd>, partition: &Partition<'d>, hopeless: &Diagram<'d>) -> Self {
        let system @ System { encoding, layout, .. } = graph.system;
        let (mut representatives, mut initial) = (vec![Vec::new(); partition.count as usize], Vec::new());
        for blocks in [&partition.blocks, &in_block(&graph.goal, WON), &in_block(hopeless, LOST)] {
            for_each_block(blocks, system, |block, state| representatives[block as usize] = state);
        }
        for_each_block(&partition.blocks.times(&system.initial), system, |block, _| initial.push(block));
        let bits = encoding.bits.iter().map(|&(id, worth)| (id, encoding.range(id).0, worth)).collect();
        let decisions = decisions(&partition.blocks);
        Self { census: graph.census(), layout: Layout::clone(layout), bits, decisions, representatives, initial }
    }

    /// The states of the blocks that hold an initial one.
    pub fn initial_states(&self) -> impl Iterator<Item = &[u64]> {
        self.initial.iter().map(|&block| &self.representatives[block as usize][..])
    }

    /// The state that stands for a packed state. None if that is not reachable.
    pub fn representative(&self, state: &[u64]) -> Option<&[u64]> {
        let mut decision = *self.decisions.last()?;
        loop {
            match decision {
                Decision::Block(block) => return Some(&self.representatives[block? as usize]),
                Decision::Test(bit, branches) => {
                    let (id, low, worth) = self.bits[bit as usize];
                    let is_set = (self.layout.get(state, id) - low) & worth != 0;
                    decision = self.decisions[branches[usize::from(is_set)] as usize];
                }
            }
        }
    }
}
