//! The nodes of the edges, and the values that their firings may give.

use rustc_hash::FxHashMap;
use surely_engine::meter;
use surely_model::{Assignment, Automaton, Edge, Expr, NewValue, Synchrony, Target, Trigger, VarId};

use super::graph::{ALWAYS, Builder, Node, Reads, reads};

const MOST_NODES: usize = 1 << 17;

impl Builder<'_> {
    /// None if the graph grows too large.
    pub(super) fn add_edges(&mut self) -> Option<()> {
        let network = self.chain.network();
        let mut guards: FxHashMap<_, Vec<Node>> = FxHashMap::default();
        for (id, automaton) in network.automaton_ids().zip(&network.automata) {
            for edge in &automaton.edges {
                let reads = self.reads_of(automaton, edge);
                guards.entry((edge.trigger.action(), id)).or_default().push(reads.guard);
                self.graph.edges.push(reads);
                (self.graph.inputs.len() <= MOST_NODES).then_some(())?;
            }
        }
        let edges = network.automata.iter().flat_map(|it| it.edges.iter().map(move |edge| (it.mode_variable, edge)));
        let mut actions = FxHashMap::default();
        for (position, (mode, edge)) in edges.enumerate() {
            let partners = match edge.trigger {
                Trigger::On(action) if network.actions[action.index()].synchrony == Synchrony::Joint => {
                    *actions.entry(action).or_insert_with(|| {
                        let on_it = |&id| guards.get(&(Some(action), id)).cloned().unwrap_or_default();
                        let each = network.participants(edge).iter().map(|id| self.any(on_it(id))).collect();
                        self.all(each)
                    })
                }
                Trigger::On(_) | Trigger::Emit(_) | Trigger::Alone => ALWAYS,
            };
            let enabled = self.all(vec![self.graph.edges[position].guard, partners]);
            let firing = self.join(vec![enabled], true, true);
            for branch in &edge.branches {
                branch.target.into_iter().for_each(|target| self.give(mode, Some(target.0.into()), firing));
                branch.assignments.iter().for_each(|assignment| self.assign(edge, assignment, enabled, firing));
                (self.graph.inputs.len() <= MOST_NODES).then_some(())?;
            }
        }
        Some(())
    }

    fn reads_of(&mut self, automaton: &Automaton, edge: &Edge) -> Reads {
        let (network, mode) = (self.chain.network(), automaton.mode_variable);
        let in_source = edge.source.and_then(|source| self.graph.value(mode, source.0.into()));
        let mut conjuncts: Vec<_> = in_source.map(|node| (node, vec![mode])).into_iter().collect();
        conjuncts.extend(edge.guard.conjuncts().into_iter().map(|it| (self.condition(it, true), reads(network, it))));
        let mut reads: Vec<VarId> = edge.expressions().flat_map(|expr| reads(network, expr)).collect();
        reads.sort_unstable();
        reads.dedup();
        Reads { guard: self.all(conjuncts.iter().map(|(node, _)| *node).collect()), conjuncts, reads }
    }

    /// Once the `cause` is reached, the variable may have this value or, with none, any. One outside its range is a
    /// fault, and leads to no state.
    fn give(&mut self, id: VarId, value: Option<i64>, cause: Node) {
        let Some(range) = self.range(id) else { return };
        let values = value.map_or(range.clone(), |value| value.max(*range.start())..=value.min(*range.end()));
        for value in values {
            meter::spend_words(8, 0);
            if let Some(node) = self.graph.value(id, value) {
                self.graph.inputs[node as usize].push(cause);
            }
        }
    }

    fn whole_value(&self, expr: &Expr) -> Option<i64> {
        self.evaluate(expr).filter(|value| value.fract() == 0.0).map(|value| value as i64)
    }

    fn assign(&mut self, edge: &Edge, assignment: &Assignment, enabled: Node, firing: Node) {
        let network = self.chain.network();
        if let (&Target::Var(id), NewValue::Exactly(value)) = (&assignment.target, &assignment.value) {
            match reads(network, value)[..] {
                _ if self.range(id).is_none() => return,
                [] => return self.give(id, self.whole_value(value), firing),
                [source] if let Some(range) = self.range(source) => {
                    let guards = edge.guard.conjuncts().into_iter().filter(|it| reads(network, it) == [source]);
                    for old in guards.fold(range.collect(), |values, it| self.fitting((it, true), source, values)) {
                        self.chain.layout().set(&mut self.state, source, old);
                        let needs = self.graph.value(source, old).into_iter().chain([enabled]).collect();
                        match self.whole_value(value) {
                            Some(new) => {
                                let step = self.join(needs, true, true);
                                self.give(id, Some(new), step);
                            }
                            None => return self.give(id, None, firing),
                        }
                    }
                    return;
                }
                _ => {}
            }
        }
        assignment.target.variables().into_iter().for_each(|id| self.give(id, None, firing));
    }
}
