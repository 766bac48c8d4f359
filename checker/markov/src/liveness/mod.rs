//! Variables whose value cannot matter: anywhere, or while a small variable such as a mode has some values.
//!
//! Take two states that differ only in a variable that is dead in them. They have the same transitions in the same order,
//! with the same weights, rewards and faults, and agree on all that is observed. Their successors differ only in dead
//! variables again. So setting a dead variable to its least value gives a bisimilar state. That holds in any state,
//! reachable or not, so one rule may be applied after another.

mod places;
mod safety;
mod uses;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use surely_model::{Expr, RewardId, VarId};

use self::places::Values;
use self::uses::{Move, Uses};
use crate::Chain;
use crate::layout::{Field, Layout};

#[derive(Debug)]
pub struct DeadVariables {
    /// For each word of a state, the bits of the variables that matter somewhere.
    kept: Vec<u64>,
    rules: Vec<Rule>,
}

#[derive(Debug)]
struct Rule {
    control: VarId,
    field: Field,
    /// For each value of the control, the bits of a state that are kept.
    kept: Vec<u64>,
}

/// The values of a control from which one of `read` can be reached, before the variable is written.
fn live_values(variable: VarId, mut live: Values, moves: &[Move]) -> Values {
    loop {
        let keeping = moves.iter().filter(|it| it.to & live != 0 && !it.overwritten.contains(&variable));
        match keeping.fold(live, |live, it| live | it.from) {
            more if more == live => return live,
            more => live = more,
        }
    }
}

impl Rule {
    fn new(layout: &Layout, control: VarId) -> Self {
        let field = layout.field(control);
        Self { control, field, kept: vec![u64::MAX; layout.words() << field.bits] }
    }
}

impl DeadVariables {
    /// The `observed` expressions have no operator, and do not ask whether a state is initial.
    pub fn find(chain: &Chain, observed: &[Expr], rewards: &[RewardId]) -> Option<Self> {
        let (layout, Uses { reads, moves, tests }) = (chain.layout(), Uses::find(chain, observed, rewards));
        let (mut kept, mut rules) = (vec![u64::MAX; layout.words()], BTreeMap::new());
        for variable in chain.network().variable_ids().filter(|id| layout.field(*id).bits > 0) {
            let field = layout.field(variable);
            let Some(first) = reads[variable.index()].first() else {
                kept[field.word] &= !field.mask();
                continue;
            };
            // Controls are ranked without regard to their order in the text, so that like automata are treated alike.
            for control in first.tested().filter(|control| tests[control.index()] > tests[variable.index()]) {
                let read =
                    reads[variable.index()].iter().try_fold(0, |read, place| Some(read | place.values(control)?));
                let Some(live) = read.map(|read| live_values(variable, read, &moves[control.index()])) else {
                    continue;
                };
                let Field { low, high, .. } = layout.field(control);
                for value in (0..=high.abs_diff(low) as usize).filter(|value| live >> value & 1 == 0) {
                    let rank = (Reverse(tests[control.index()]), control);
                    let rule = rules.entry(rank).or_insert_with(|| Rule::new(layout, control));
                    rule.kept[value * layout.words() + field.word] &= !field.mask();
                }
            }
        }
        let is_of_use = !rules.is_empty() || kept.iter().any(|bits| *bits != u64::MAX);
        is_of_use.then(|| Self { kept, rules: rules.into_values().collect() })
    }

    /// Whether all that is dead by this is dead by the `other` too.
    pub fn is_within(&self, other: &Self) -> bool {
        let keeps_all = |ours: &[u64], theirs: &[u64]| {
            let always = other.kept.iter().cycle();
            ours.iter().zip(theirs).zip(always).all(|((ours, theirs), always)| theirs & always & !ours == 0)
        };
        let is_covered = |rule: &Rule| match other.rules.iter().find(|theirs| theirs.control == rule.control) {
            Some(theirs) => keeps_all(&rule.kept, &theirs.kept),
            None => keeps_all(&rule.kept, &vec![u64::MAX; rule.kept.len()]),
        };
        keeps_all(&self.kept, &other.kept) && self.rules.iter().all(is_covered)
    }

    /// Gives the dead variables their least values, in packed states that follow one another.
    pub fn reset(&self, states: &mut [u64]) {
        // A constant width turns the loops over words into single operations.
        match self.kept.len() {
            1 => self.reset_with_width(1, states),
            2 => self.reset_with_width(2, states),
            words => self.reset_with_width(words, states),
        }
    }

    #[inline(always)]
    fn reset_with_width(&self, words: usize, states: &mut [u64]) {
        let keep = |state: &mut [u64], kept: &[u64]| (0..words).for_each(|word| state[word] &= kept[word]);
        states.chunks_exact_mut(words).for_each(|state| keep(state, &self.kept));
        for Rule { field, kept, .. } in &self.rules {
            let mask = field.mask();
            for state in states.chunks_exact_mut(words) {
                let value = ((state[field.word] & mask) >> field.shift) as usize;
                keep(state, &kept[value * words..][..words]);
            }
        }
    }
}
