//! Chooses the variables whose values are the boxes of an automaton that has no modes.
//!
//! On trial are each variable that it writes and tests, its flags together, and together those that most edges test
//! and all set to constants. The machine wins whose boxes most guards tell apart.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use surely_model::{Automaton, AutomatonId, Domain, Network, VarId};

use super::machine::{Machine, Move, changes, new_value};

/// Of the variables that are tested most.
const MOST_ON_TRIAL: usize = 8;
const MOST_JOINT_BOXES: usize = 16;
/// An edge may leave several boxes, but so many moves for each would only repeat the text.
const MOST_MOVES_FOR_AN_EDGE: usize = 3;
/// A variable that is computed may be a counter, which the machine would unroll. It may add this many moves to the
/// edges, or half as many as there are.
const FEW_MORE_MOVES: usize = 4;

pub(crate) struct Controls<'a> {
    network: &'a Network,
    /// The variables that several automata write.
    shared: BTreeSet<VarId>,
}

impl<'a> Controls<'a> {
    pub(crate) fn new(network: &'a Network) -> Self {
        let mut seen = BTreeSet::new();
        let shared = network.automata.iter().flat_map(written).filter(|variable| !seen.insert(*variable));
        Self { network, shared: shared.collect() }
    }

    /// Those whose values say which box of its diagram an automaton is in.
    pub(crate) fn variables(&self, id: AutomatonId) -> Vec<VarId> {
        self.machine(id).variables
    }

    pub(super) fn machine(&self, id: AutomatonId) -> Machine<'a> {
        let automaton = self.network.automaton(id);
        let modes = || Machine::of_modes(self.network, automaton);
        if automaton.modes.iter().any(|mode| !mode.name.is_empty()) {
            return modes();
        }
        let has_laws = automaton.modes.iter().any(|mode| !(mode.invariants.is_empty() && mode.flows.is_empty()));
        self.best(automaton).unwrap_or_else(|| if has_laws { modes() } else { Machine::of_edges(automaton) })
    }

    fn best(&self, automaton: &'a Automaton) -> Option<Machine<'a>> {
        let (own, edges) = (written(automaton), automaton.edges.len());
        let mut tests = BTreeMap::<VarId, usize>::new();
        for edge in &automaton.edges {
            for variable in BTreeSet::from_iter(edge.guard.variables()).intersection(&own) {
                *tests.entry(*variable).or_default() += 1;
            }
        }
        let tested = || tests.keys().copied().filter(|variable| self.network.discrete_range(*variable).is_some());
        let flags: Vec<_> =
            tested().filter(|variable| self.network.variable(*variable).domain == Domain::Bool).collect();
        let assignments = automaton.edges.iter().flat_map(|edge| &edge.branches).flat_map(changes);
        let computed =
            assignments.filter(|assignment| new_value(assignment).is_none_or(|new| new.as_const().is_none()));
        let computed: BTreeSet<_> = computed.flat_map(|assignment| assignment.target.variables()).collect();
        let states = tested().filter(|variable| 2 * tests[variable] > edges && !computed.contains(variable)).collect();
        let mut singles: Vec<_> = tested().map(|variable| vec![variable]).collect();
        singles.sort_by_key(|single| Reverse(tests[&single[0]]));
        singles.truncate(MOST_ON_TRIAL);

        let trials = singles.into_iter().chain([flags, states].into_iter().filter(|joint: &Vec<_>| joint.len() > 1));
        let machines = trials.filter_map(|variables| {
            let is_shared = variables.iter().any(|variable| self.shared.contains(variable));
            Machine::of_variables(self.network, automaton, variables, is_shared)
        });
        let is_telling = |machine: &Machine| {
            let is_one_bit = own.len() == 1 && machine.boxes.len() == 2;
            let most_moves = match machine.variables.iter().any(|variable| computed.contains(variable)) {
                true => edges + FEW_MORE_MOVES.max(edges / 2),
                false => edges * MOST_MOVES_FOR_AN_EDGE,
            };
            (3 * machine.guarded >= edges || is_one_bit)
                && machine.moves.iter().any(Move::leaves_its_box)
                && machine.moves.len() <= most_moves
                && (machine.variables.len() == 1 || machine.boxes.len() <= MOST_JOINT_BOXES)
        };
        machines.filter(is_telling).min_by_key(|machine| Reverse((machine.guarded, machine.boxes.len())))
    }
}

fn written(automaton: &Automaton) -> BTreeSet<VarId> {
    automaton.edges.iter().flat_map(|edge| automaton.written_by(edge)).collect()
}
