//! The bits of the variables. Each holds its distance from its least value, with the highest bit first.

use std::ops::Range;

use surely_model::{Network, VarId};

use crate::diagram::{Diagram, Factory};
use crate::leaves::Leaves;
use crate::table::Node;

/// Which of two states is read.
#[derive(Clone, Copy)]
pub(crate) enum Moment {
    Now,
    Next,
}

pub(crate) struct Encoding {
    /// For each variable, its bits, and its least and greatest value.
    fields: Vec<(Range<u32>, (i64, i64))>,
    /// For each bit, its variable and what it adds to it.
    pub bits: Vec<(VarId, i64)>,
}

impl Encoding {
    pub(crate) fn new(network: &Network, order: &[VarId]) -> Self {
        let (mut fields, mut bits) = (vec![(0..0, (0, 0)); order.len()], Vec::new());
        for &id in order {
            let (first, (low, high)) = (bits.len() as u32, network.discrete_range(id).unwrap_or_default());
            bits.extend((0..u64::BITS - high.abs_diff(low).leading_zeros()).rev().map(|bit| (id, 1 << bit)));
            fields[id.index()] = (first..bits.len() as u32, (low, high));
        }
        Self { fields, bits }
    }

    pub(crate) fn bit_count(&self) -> u32 {
        self.bits.len() as u32
    }

    pub(crate) fn range(&self, id: VarId) -> (i64, i64) {
        self.fields[id.index()].1
    }

    /// A function of a variable's value, which is none for bits that stand for no value.
    pub(crate) fn tabulate<'d>(
        &self,
        factory: Factory<'d>,
        (id, moment): (VarId, Moment),
        leaf: impl Fn(&mut Leaves, Option<i64>) -> Node,
    ) -> Diagram<'d> {
        let (bits, (low, high)) = &self.fields[id.index()];
        factory.make(|kernel| {
            let value = |distance: i64| low.checked_add(distance).filter(|value| value <= high);
            let mut nodes: Vec<Node> = (0..1 << bits.len()).map(|at| leaf(&mut kernel.leaves, value(at))).collect();
            for bit in bits.clone().rev() {
                let join = |pair: &[Node]| {
                    kernel.step();
                    kernel.node(2 * bit + moment as u32, [pair[0], pair[1]])
                };
                nodes = nodes.chunks(2).map(join).collect();
            }
            nodes[0]
        })
    }

    /// The set of the one state in which the variables have these values.
    pub(crate) fn only<'d>(&self, factory: Factory<'d>, value_of: impl Fn(VarId) -> i64) -> Diagram<'d> {
        factory.make(|kernel| {
            (0..self.bit_count()).rev().fold(Node::ONE, |rest, bit| {
                let (id, worth) = self.bits[bit as usize];
                let is_set = (value_of(id) - self.range(id).0) & worth != 0;
                kernel.node(2 * bit, if is_set { [Node::ZERO, rest] } else { [rest, Node::ZERO] })
            })
        })
    }

    /// The pairs of states that agree in some variables.
    pub(crate) fn unchanged<'d>(&self, factory: Factory<'d>, is_kept: impl Fn(VarId) -> bool) -> Diagram<'d> {
        factory.make(|kernel| {
            let kept = (0..self.bit_count()).rev().filter(|&bit| is_kept(self.bits[bit as usize].0));
            kept.fold(Node::ONE, |rest, bit| {
                kernel.step();
                let next = [[rest, Node::ZERO], [Node::ZERO, rest]].map(|branches| kernel.node(2 * bit + 1, branches));
                kernel.node(2 * bit, next)
            })
        })
    }

    /// The pairs in which a variable gets a value. It may be anything where that is out of its range.
    pub(crate) fn becomes<'d>(&self, id: VarId, value: &Diagram<'d>) -> Diagram<'d> {
        let (factory, (bits, (low, _))) = (value.factory, &self.fields[id.index()]);
        bits.clone().rev().fold(factory.truth(true), |rest, bit| {
            let worth = self.bits[bit as usize].1;
            let is_set =
                value.holds(|leaves, leaf| leaves.whole(leaf).is_some_and(|it| it.wrapping_sub(*low) & worth != 0));
            let next = factory.make(|kernel| kernel.node(2 * bit + 1, [Node::ZERO, Node::ONE]));
            rest.times(&is_set.combine(&next, |_, wanted, found| Node((wanted == found).into())))
        })
    }
}
