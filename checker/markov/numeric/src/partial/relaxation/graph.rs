//! The and-or graph of a network. Whatever it cannot follow counts as possible.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use surely_engine::meter;
use surely_markov::Chain;
use surely_model::{Expr, ExprKind, Network, VarId};

pub(super) type Node = u32;

pub(super) const ALWAYS: Node = 0;
pub(super) const NEVER: Node = 1;
/// A variable with more values is not followed, and nor is a comparison of two with more pairs of them.
pub(super) const MOST_VALUES: u64 = 1024;

#[derive(Default)]
pub(super) struct Graph {
    pub inputs: Vec<Vec<Node>>,
    pub outputs: Vec<Vec<Node>>,
    /// How many of its inputs a node needs: one, or all.
    pub needed: Vec<i32>,
    /// It takes a transition.
    pub is_step: Vec<bool>,
    pub goal: Node,
    pub edges: Vec<Reads>,
    /// For each variable, whether it is live wherever the edges are.
    pub is_observed: Vec<bool>,
    /// For each variable that is followed, its least value and the node of that. The others come next.
    least_values: Vec<Option<(i64, Node)>>,
}

/// What an edge depends on.
pub(super) struct Reads {
    /// It needs all the conjuncts.
    pub guard: Node,
    pub conjuncts: Vec<(Node, Vec<VarId>)>,
    pub reads: Vec<VarId>,
}

impl Graph {
    pub(super) fn new(chain: &Chain, goal: &[(&Expr, bool)], observed: &[&Expr]) -> Option<Self> {
        let network = chain.network();
        let (graph, conditions, joins) = Default::default();
        let mut builder = Builder { chain, graph, conditions, joins, state: vec![0; chain.layout().words()] };
        builder.add_values();
        let goal = goal.iter().map(|&(predicate, truth)| builder.condition(predicate, truth)).collect();
        builder.graph.goal = builder.all(goal);
        builder.add_edges()?;

        let mut graph = builder.graph;
        graph.is_observed = vec![false; network.variables.len()];
        let modes = network.automata.iter().map(|automaton| automaton.mode_variable);
        for id in observed.iter().flat_map(|expr| reads(network, expr)).chain(modes) {
            graph.is_observed[id.index()] = true;
        }
        graph.outputs = vec![Vec::new(); graph.inputs.len()];
        for (inputs, node) in graph.inputs.iter_mut().zip(0..) {
            inputs.sort_unstable();
            inputs.dedup();
            inputs.iter().for_each(|&input| graph.outputs[input as usize].push(node));
        }
        Some(graph)
    }

    pub(super) fn follows(&self, id: VarId) -> bool {
        self.least_values[id.index()].is_some()
    }

    /// The value must lie in the variable's range.
    #[inline]
    pub(super) fn value(&self, id: VarId, value: i64) -> Option<Node> {
        self.least_values[id.index()].map(|(least, node)| node + (value - least) as Node)
    }
}

/// The variables that its value depends on, in order.
pub(super) fn reads(network: &Network, expr: &Expr) -> Vec<VarId> {
    let (mut found, mut reads_all) = (Vec::new(), false);
    expr.walk(|part| {
        meter::spend_words(8, 0);
        match *part.kind {
            ExprKind::Var(id) => found.push(id),
            ExprKind::Deadlock | ExprKind::Initial => reads_all = true,
            _ => {}
        }
    });
    if reads_all {
        return network.variable_ids().collect();
    }
    found.sort_unstable();
    found.dedup();
    found
}

pub(super) struct Builder<'a> {
    pub chain: &'a Chain<'a>,
    pub graph: Graph,
    /// By the key of an expression, and its truth.
    pub conditions: FxHashMap<(usize, bool), Node>,
    /// By the inputs, how many of them are needed, and whether it is a step.
    joins: FxHashMap<(Vec<Node>, i32, bool), Node>,
    /// In which expressions are tried.
    pub state: Vec<u64>,
}

impl Builder<'_> {
    fn node(&mut self, inputs: Vec<Node>, needed: i32, is_step: bool) -> Node {
        meter::spend_words(128 + inputs.len(), 0);
        self.graph.inputs.push(inputs);
        self.graph.needed.push(needed);
        self.graph.is_step.push(is_step);
        self.graph.inputs.len() as Node - 1
    }

    pub(super) fn join(&mut self, mut inputs: Vec<Node>, needs_all: bool, is_step: bool) -> Node {
        let (neutral, deciding) = if needs_all { (ALWAYS, NEVER) } else { (NEVER, ALWAYS) };
        inputs.retain(|&input| input != neutral);
        inputs.sort_unstable();
        inputs.dedup();
        match inputs[..] {
            _ if inputs.contains(&deciding) => return deciding,
            [] if is_step => inputs.push(neutral),
            [] => return neutral,
            [only] if !is_step => return only,
            _ => {}
        }
        let needed = if needs_all { inputs.len() as i32 } else { 1 };
        let key = (inputs, needed, is_step);
        let node = self.joins.get(&key).copied().unwrap_or_else(|| self.node(key.0.clone(), needed, is_step));
        self.joins.insert(key, node);
        node
    }

    pub(super) fn all(&mut self, inputs: Vec<Node>) -> Node {
        self.join(inputs, true, false)
    }

    pub(super) fn any(&mut self, inputs: Vec<Node>) -> Node {
        self.join(inputs, false, false)
    }

    fn add_values(&mut self) {
        for _ in [ALWAYS, NEVER] {
            self.node(Vec::new(), 1, false);
        }
        for id in self.chain.network().variable_ids() {
            let range = self.chain.network().discrete_range(id);
            let range = range.filter(|&(low, high)| high.abs_diff(low) < MOST_VALUES && high.abs_diff(0) < 1 << 52);
            self.graph.least_values.push(range.map(|(low, _)| (low, self.graph.inputs.len() as Node)));
            for _ in range.into_iter().flat_map(|(low, high)| low..=high) {
                self.node(Vec::new(), 1, false);
            }
        }
    }

    /// None if the variable is not followed.
    pub(super) fn range(&self, id: VarId) -> Option<RangeInclusive<i64>> {
        self.graph.least_values[id.index()].and(self.chain.network().discrete_range(id)).map(|(low, high)| low..=high)
    }
}
