//! The automata that cannot change places, because their programs run in the order of their numbers.

use std::collections::{BTreeMap, BTreeSet};

use surely_budget::meter;
use surely_model::{ActionId, AutomatonId, Expr, Network, Synchrony, Trigger, VarId};

/// Those that take part in an action together, with programs of which one stores to what another uses.
pub(super) fn in_fixed_order(network: &Network) -> BTreeSet<AutomatonId> {
    let mut uses = BTreeMap::<(ActionId, VarId), (BTreeSet<AutomatonId>, bool)>::new();
    for (id, automaton) in network.automaton_ids().zip(&network.automata) {
        for edge in &automaton.edges {
            let Trigger::On(action) = edge.trigger else { continue };
            let is_alone = network.actions[action.index()].synchrony == Synchrony::Binary;
            for program in edge.branches.iter().flat_map(|branch| &branch.program).filter(|_| !is_alone) {
                meter::spend((program.reads.len() + program.writes.len()) as u64 / 4);
                let reads = program.reads.iter().flat_map(Expr::variables).map(|variable| (variable, false));
                for (variable, stores) in reads.chain(program.writes.iter().map(|variable| (*variable, true))) {
                    let (users, is_stored) = uses.entry((action, variable)).or_default();
                    users.insert(id);
                    *is_stored |= stores;
                }
            }
        }
    }
    uses.into_values().filter(|(users, is_stored)| *is_stored && users.len() > 1).flat_map(|(users, _)| users).collect()
}
