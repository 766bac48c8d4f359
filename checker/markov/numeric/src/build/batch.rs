//! The rows of some states, before their successors have numbers.

use surely_equations::Matrix;
use surely_markov::{Chain, Expander, Fault, Formula, Rewards, Successors};
use surely_model::Earned;

use super::needs::Needs;
use crate::kind::Kind;
use crate::reduction::Quotient;

/// A batch ends early once its successors take this many words.
const MAX_FOUND_WORDS: usize = 1 << 20;

/// `Needs`, ready to run.
pub(super) struct CompiledNeeds {
    kind: Kind,
    words: usize,
    reaches: Vec<(Vec<(Formula, bool)>, u64)>,
    /// Each with whether it has state rewards, and transition rewards.
    rewards: Vec<(Rewards, bool, bool)>,
    quotient: Quotient,
}

/// What is known of the states that have been expanded.
pub(crate) struct Rows {
    /// The probabilities of the next state, with entries in the order of the model's outcomes.
    pub matrix: Matrix,
    /// For each state of a model with rates. It is infinite in an immediate state, which takes no time.
    pub exit_rates: Vec<f64>,
    /// For each reward of the needs, what each row earns on average from arriving in its state until it has fired.
    pub rewards: Vec<Vec<f64>>,
    /// For each state. One whose successors no check needs has a loop in their place.
    pub expanded: Vec<bool>,
    pub deadlocks: usize,
}

impl CompiledNeeds {
    pub(super) fn new(chain: &Chain, kind: Kind, needs: &Needs) -> Self {
        let compile = |stops: &[(_, bool)]| stops.iter().map(|(stop, truth)| (chain.formula(stop), *truth)).collect();
        let rewards = needs.rewards.iter().map(|source| chain.rewards(*source)).map(|rewards| {
            let (in_states, on_firing) = (rewards.has_state_rewards(), rewards.has_transition_rewards());
            (rewards, in_states, on_firing)
        });
        Self {
            kind,
            words: chain.layout().words(),
            reaches: needs.reaches.iter().map(|reach| (compile(&reach.stops), reach.depth)).collect(),
            rewards: rewards.collect(),
            quotient: needs.quotient.clone(),
        }
    }

    pub(super) fn batch(&self) -> Box<Batch> {
        Box::new(Batch { states: Vec::new(), depth: 0, rows: self.rows(), found: Vec::new(), fault: None })
    }

    pub(super) fn rows(&self) -> Rows {
        let (matrix, rewards) = (Matrix::new(self.kind.has_choices()), vec![Vec::new(); self.rewards.len()]);
        Rows { matrix, exit_rates: Vec::new(), rewards, expanded: Vec::new(), deadlocks: 0 }
    }
}

impl Rows {
    fn clear(&mut self) {
        self.matrix.clear();
        self.exit_rates.clear();
        self.rewards.iter_mut().for_each(Vec::clear);
        self.expanded.clear();
        self.deadlocks = 0;
    }

    /// Leaves the targets to the caller.
    pub(super) fn append(&mut self, other: &Self) {
        self.matrix.append_weights(&other.matrix);
        self.exit_rates.extend_from_slice(&other.exit_rates);
        // A state with a fault may have left rewards behind, but no rows.
        for (ours, theirs) in self.rewards.iter_mut().zip(&other.rewards) {
            ours.extend_from_slice(&theirs[..other.matrix.row_count()]);
        }
        self.expanded.extend_from_slice(&other.expanded);
        self.deadlocks += other.deadlocks;
    }
}

/// Consecutive states at one distance from the start and, once a worker has had them, the rows of the first of them.
pub(super) struct Batch {
    pub states: Vec<u64>,
    pub depth: usize,
    pub rows: Rows,
    /// The targets of the rows, as packed states.
    pub found: Vec<u64>,
    /// In the first state that has no rows.
    pub fault: Option<Fault>,
}

/// Not a number if the quotient has lost digits to underflow.
fn per_visit(reward_rate: f64, exit_rate: f64) -> f64 {
    let earned = reward_rate / exit_rate;
    if reward_rate > 0.0 && earned < f64::MIN_POSITIVE { f64::NAN } else { earned }
}

/// What one thread needs to expand states.
pub(super) struct Worker<'a> {
    compiled: &'a CompiledNeeds,
    expander: Expander<'a>,
    successors: Successors,
}

impl<'a> Worker<'a> {
    pub(super) fn new(chain: &'a Chain, compiled: &'a CompiledNeeds) -> Self {
        Self { compiled, expander: chain.expander(), successors: Successors::default() }
    }

    pub(super) fn expand(&mut self, mut batch: Box<Batch>) -> Box<Batch> {
        let Batch { states, depth, rows, found, fault } = &mut *batch;
        rows.clear();
        found.clear();
        for state in states.chunks_exact(self.compiled.words) {
            *fault = self.add_state(state, *depth as u64, rows, found).err();
            if fault.is_some() || found.len() > MAX_FOUND_WORDS {
                break;
            }
        }
        batch
    }

    fn add_state(&mut self, state: &[u64], depth: u64, rows: &mut Rows, found: &mut Vec<u64>) -> Result<(), Fault> {
        let Self { compiled, expander, successors } = self;
        // A predicate that fails here stops nothing. Its check meets the fault again.
        let needed = compiled.reaches.iter().any(|(stops, limit)| {
            depth < *limit
                && !stops.iter().any(|(stop, truth)| expander.truth(stop, state).is_ok_and(|found| found == *truth))
        });
        if !needed {
            found.extend_from_slice(&state[..compiled.words]);
            rows.matrix.weights.push(1.0);
            rows.matrix.end_row();
            rows.matrix.end_state();
            rows.exit_rates.extend(compiled.kind.has_rates().then_some(1.0));
            rows.rewards.iter_mut().for_each(|rewards| rewards.push(0.0));
            rows.expanded.push(false);
            return Ok(());
        }
        expander.expand(state, successors)?;
        let Successors { choices, weights, deadlock, races, .. } = &*successors;
        let total = if *races { weights.iter().sum() } else { choices.len() as f64 };
        for ((structure, in_states, on_firing), earned) in compiled.rewards.iter().zip(&mut rows.rewards) {
            let staying = if *in_states { expander.reward(structure, Earned::InState, state)? } else { 0.0 };
            let mut firing = 0.0;
            for choice in choices {
                let reward =
                    if *on_firing { expander.choice_reward(structure, state, successors, choice)? } else { 0.0 };
                match compiled.kind {
                    Kind::Mdp => earned.push(staying + reward),
                    Kind::Ma if !races => earned.push(reward),
                    Kind::Ctmc | Kind::Ma if reward > 0.0 => {
                        firing += reward * weights[choice.outcomes.clone()].iter().sum::<f64>()
                    }
                    Kind::Dtmc | Kind::Ctmc | Kind::Ma => firing += reward,
                }
            }
            match compiled.kind {
                Kind::Mdp => {}
                Kind::Ma if !races => {}
                Kind::Ctmc | Kind::Ma => earned.push(per_visit(staying + firing, total)),
                Kind::Dtmc => earned.push(staying + firing / total),
            }
        }
        let matrix = &mut rows.matrix;
        if *races {
            matrix.weights.extend(weights.iter().map(|rate| rate / total));
            rows.exit_rates.push(total);
        } else {
            rows.exit_rates.extend(compiled.kind.has_rates().then_some(f64::INFINITY));
            let share = if compiled.kind.has_choices() { 1.0 } else { total };
            for choice in choices {
                let weights = &weights[choice.outcomes.clone()];
                let scale = 1.0 / (share * weights.iter().sum::<f64>());
                matrix.weights.extend(weights.iter().map(|weight| weight * scale));
                if compiled.kind.has_choices() {
                    matrix.end_row();
                }
            }
        }
        if *races || !compiled.kind.has_choices() {
            matrix.end_row();
        }
        matrix.end_state();
        rows.deadlocks += usize::from(*deadlock);
        compiled.quotient.represent(&mut successors.states);
        found.extend_from_slice(&successors.states);
        rows.expanded.push(true);
        Ok(())
    }
}
