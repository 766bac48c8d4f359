//! A model and a question about it, as diagrams.

use surely_markov::Layout;
use surely_model::Earned;

use crate::Question;
use crate::diagram::Diagram;
use crate::encoding::Encoding;
use crate::expression::Encoder;
use crate::moves::Moves;

pub(crate) struct System<'a, 'd> {
    pub layout: &'a Layout,
    pub encoding: &'a Encoding,
    pub initial: Diagram<'d>,
    pub moves: Moves<'d>,
    /// The states in which a path goes on.
    pub open: Diagram<'d>,
    pub goal: Diagram<'d>,
    /// What a state earns. Steps and time are left out, since states with the same rows earn the same of those.
    pub earned: Diagram<'d>,
    /// At least the states in which a plain build for the question finds an error.
    pub faults: Diagram<'d>,
}

impl<'a, 'd> System<'a, 'd> {
    /// None if the initial states or the moves cannot be encoded.
    pub(crate) fn new(mut encoder: Encoder<'a, 'd>, question: &Question) -> Option<Self> {
        let Encoder { chain, encoding, factory, .. } = encoder;
        let initial = encoder.initial_states()?;
        factory.allow_for(initial.count());
        let items = question.reward_items(chain.network());
        let moves = Moves::new(&mut encoder, items)?;
        encoder.deadlock = moves.deadlock.clone();
        let (kept, goal) = (encoder.all_of(&question.kept), encoder.all_of(&question.goal));
        let (open, earned) = (kept.value.without(&goal.value), encoder.reward(items, Earned::InState));
        // A number that was not declared as a reward is read in all states.
        let is_number = question.reward.is_some_and(|source| chain.number_of(source).is_some());
        let of_earned = if is_number { earned.fault } else { earned.fault.times(&open) };
        let faults = moves.faults.times(&open).or(&of_earned).or(&kept.fault).or(&goal.fault);
        Some(Self {
            layout: chain.layout(),
            encoding,
            initial,
            moves,
            open,
            goal: goal.value,
            earned: earned.value,
            faults,
        })
    }

    /// The states `within` a set that have a successor among some `states`.
    pub(crate) fn predecessors(&self, states: &Diagram<'d>, within: &Diagram<'d>) -> Diagram<'d> {
        let each = self.moves.relations.iter().map(|relation| relation.predecessors(states, within));
        each.fold(states.factory.truth(false), |all, some| all.or(&some))
    }
}
