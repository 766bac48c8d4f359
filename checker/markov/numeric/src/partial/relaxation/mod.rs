//! What could happen from a state if a variable kept all the values that it has ever had: the delete relaxation of
//! planning.
//!
//! Values, conditions and edges are the nodes of an and-or graph. If some run from the state gives a variable a value,
//! meets a condition or fires an edge, then that node is reached. Three things follow from the nodes that are reached:
//!
//! - If the goal is not among them, no run gets to it.
//! - Otherwise the steps that support it are a guess at its distance.
//! - A variable is dead if no edge that is reached reads it, and each other edge has a conjunct that is not reached and
//!   reads only live variables. Two states that differ only in dead variables then enable the same edges, and so do
//!   their successors, for ever.

mod conditions;
mod edges;
mod graph;
mod shortfall;

use surely_engine::meter;
use surely_markov::Chain;
use surely_model::{Expr, VarId};

use self::graph::{ALWAYS, Graph, Node};
use self::shortfall::Shortfall;

/// The supporter of a value that the state has already.
const NONE: Node = Node::MAX;

pub(super) struct Relaxation {
    graph: Graph,
    shortfall: Shortfall,
    /// For each node, how many more inputs it waits for. It is reached at 0 and below.
    missing: Vec<i32>,
    /// The input that came last before a node was reached.
    supporters: Vec<Node>,
    pending: Vec<Node>,
    next_steps: Vec<Node>,
    is_live: Vec<bool>,
}

impl Relaxation {
    /// The `goal` is a conjunction of predicates with their truths, and what is `observed` stays live. None if the graph
    /// would be too large.
    pub(super) fn new(chain: &Chain, goal: &[(&Expr, bool)], observed: &[&Expr]) -> Option<Self> {
        let graph = Graph::new(chain, goal, observed)?;
        let (missing, supporters) = (graph.needed.clone(), vec![NONE; graph.needed.len()]);
        let (pending, next_steps, is_live) = Default::default();
        Some(Self {
            shortfall: Shortfall::of_all(&graph, goal),
            graph,
            missing,
            supporters,
            pending,
            next_steps,
            is_live,
        })
    }

    /// A guess at the number of steps to the goal. With none, it is certain that no run gets there.
    pub(super) fn distance(&mut self, chain: &Chain, state: &[u64]) -> Option<u64> {
        self.spread(chain, state, Some(self.graph.goal));
        let Self { graph, shortfall, missing, supporters, pending, .. } = self;
        if missing[graph.goal as usize] > 0 {
            return None;
        }
        pending.clear();
        pending.push(graph.goal);
        let mut steps = 0_u64;
        while let Some(node) = pending.pop() {
            let node = node as usize;
            let supporter = std::mem::replace(&mut supporters[node], NONE);
            if supporter != NONE {
                steps += u64::from(graph.is_step[node]);
                if graph.needed[node] > 1 { pending.extend(&graph.inputs[node]) } else { pending.push(supporter) }
            }
        }
        Some(steps.saturating_add(shortfall.steps(chain, state)))
    }

    /// Gives each dead variable its least value, and tells whether that changed the state.
    pub(super) fn reset_dead_variables(&mut self, chain: &Chain, state: &mut [u64]) -> bool {
        self.spread(chain, state, None);
        let Self { graph, missing, is_live, .. } = self;
        meter::spend_words(8 * graph.edges.len(), 0);
        let is_reached = |node: Node| missing[node as usize] <= 0;
        let keep = |is_live: &mut [bool], ids: &[VarId]| ids.iter().for_each(|id| is_live[id.index()] = true);
        is_live.clone_from(&graph.is_observed);
        graph.edges.iter().filter(|edge| is_reached(edge.guard)).for_each(|edge| keep(is_live, &edge.reads));
        for edge in graph.edges.iter().filter(|edge| !is_reached(edge.guard)) {
            let obstacles = edge.conjuncts.iter().filter(|(node, _)| !is_reached(*node)).map(|(_, reads)| reads);
            let cheapest = obstacles.min_by_key(|reads| reads.iter().filter(|id| !is_live[id.index()]).count());
            keep(is_live, cheapest.unwrap_or(&edge.reads));
        }
        let mut is_changed = false;
        for id in chain.network().variable_ids().filter(|id| !is_live[id.index()]) {
            let (least, _) = chain.network().discrete_range(id).unwrap_or_default();
            is_changed |= chain.layout().get(state, id) != least;
            chain.layout().set(state, id, least);
        }
        is_changed
    }

    /// Reaches nodes in the order of the steps that they take, until there are no more or the `last` is among them.
    fn spread(&mut self, chain: &Chain, state: &[u64], last: Option<Node>) {
        let Self { graph, missing, supporters, pending, next_steps, .. } = self;
        missing.copy_from_slice(&graph.needed);
        next_steps.clear();
        pending.clear();
        pending.push(ALWAYS);
        pending.extend(chain.network().variable_ids().filter_map(|id| graph.value(id, chain.layout().get(state, id))));
        for &node in pending.iter() {
            (missing[node as usize], supporters[node as usize]) = (0, NONE);
        }
        let mut work = missing.len() / 8;
        while !pending.is_empty() && last.is_none_or(|last| missing[last as usize] > 0) {
            while let Some(node) = pending.pop() {
                let outputs = &graph.outputs[node as usize];
                work += 2 + outputs.len();
                for &output in outputs {
                    missing[output as usize] -= 1;
                    if missing[output as usize] == 0 {
                        supporters[output as usize] = node;
                        if graph.is_step[output as usize] { next_steps.push(output) } else { pending.push(output) }
                    }
                }
            }
            std::mem::swap(pending, next_steps);
        }
        meter::spend_words(work, 0);
    }
}
