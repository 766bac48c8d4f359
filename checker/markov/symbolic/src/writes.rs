//! What a branch does to the variables.

use std::collections::BTreeMap;

use surely_model::{Branch, NewValue, Target, Value, VarId};

use crate::diagram::Diagram;
use crate::encoding::Moment;
use crate::expression::Encoder;
use crate::leaves::Leaves;
use crate::table::Node;

pub(crate) struct Writes<'d> {
    /// For each variable, the states in which it is written, and there the probability of each next value.
    variables: BTreeMap<VarId, (Diagram<'d>, Diagram<'d>)>,
    /// The states in which taking the branch may be an error.
    pub faults: Diagram<'d>,
}

impl<'d> Writes<'d> {
    pub(crate) fn of(encoder: &mut Encoder<'_, 'd>, branch: &Branch, mode_variable: VarId) -> Self {
        let (factory, everywhere) = (encoder.factory, encoder.factory.truth(true));
        let mut writes = Self { variables: BTreeMap::new(), faults: factory.truth(false) };
        if let Some(mode) = branch.target {
            let value = factory.constant(|leaves| leaves.number(Value::Int(mode.0.into())));
            writes.add(mode_variable, &everywhere, &encoder.encoding.becomes(mode_variable, &value));
        }
        for assignment in &branch.assignments {
            writes.assign(encoder, &assignment.target, &assignment.value, &everywhere);
        }
        writes
    }

    fn assign(&mut self, encoder: &mut Encoder<'_, 'd>, target: &Target, value: &NewValue, states: &Diagram<'d>) {
        match target {
            Target::Select { index, first, items } => {
                let (picks, fault) = encoder.picks(index, *first, items.len());
                self.faults = self.faults.or(&fault.times(states));
                for (pick, item) in picks.iter().zip(items).filter(|(pick, _)| !pick.is_zero()) {
                    self.assign(encoder, item, value, &pick.times(states));
                }
            }
            &Target::Var(id) => {
                let (next, fault) = next_values(encoder, id, value);
                self.faults = self.faults.or(&fault.times(states));
                self.add(id, states, &next);
            }
        }
    }

    fn add(&mut self, id: VarId, states: &Diagram<'d>, next: &Diagram<'d>) {
        let nothing = || (states.factory.truth(false), states.factory.truth(false));
        let (written, values) = self.variables.entry(id).or_insert_with(nothing);
        self.faults = self.faults.or(&written.times(states));
        (*written, *values) = (written.or(states), values.plus(&next.times(states)));
    }

    /// The probability of the next values of the variables that are `owned`, among which are all that are written.
    pub(crate) fn relation(&self, encoder: &Encoder<'_, 'd>, is_owned: impl Fn(VarId) -> bool) -> Diagram<'d> {
        let Encoder { encoding, factory, .. } = *encoder;
        let rest = encoding.unchanged(factory, |id| is_owned(id) && !self.variables.contains_key(&id));
        self.variables.iter().fold(rest, |all, (&id, (written, values))| {
            all.times(&values.plus(&encoding.unchanged(factory, |other| other == id).without(written)))
        })
    }
}

/// The probability of each, and the states with a fault.
fn next_values<'d>(encoder: &mut Encoder<'_, 'd>, id: VarId, value: &NewValue) -> (Diagram<'d>, Diagram<'d>) {
    let (Encoder { encoding, factory, .. }, range) = (&*encoder, encoder.encoding.range(id));
    let (encoding, factory) = (*encoding, *factory);
    let (low, high) = match value {
        NewValue::Exactly(value) => {
            let value = encoder.whole(value, range);
            return (encoding.becomes(id, &value.value), value.fault);
        }
        NewValue::Uniform(low, high) => (encoder.whole(low, range), encoder.whole(high, range)),
        NewValue::Any(..) => return (factory.truth(false), factory.truth(true)),
    };
    let share = low.value.combine(&high.value, |leaves, low, high| {
        let ends = leaves.whole(low).zip(leaves.whole(high)).filter(|(low, high)| low <= high);
        let count = ends.and_then(|(low, high)| high.checked_sub(low)?.checked_add(1));
        count.and_then(|count| Value::Int(1).over(&Value::Int(count)).ok()).map_or(Node::ZERO, |it| leaves.number(it))
    });
    let is_value = encoding.tabulate(factory, (id, Moment::Next), |_, value| Node(value.is_some().into()));
    let next = encoding.tabulate(factory, (id, Moment::Next), |leaves, it| leaves.number(Value::Int(it.unwrap_or(0))));
    let is_ordered = |leaves: &mut Leaves, first, second| Node((leaves.whole(first) <= leaves.whole(second)).into());
    let between = low.value.combine(&next, is_ordered).times(&next.combine(&high.value, is_ordered));
    (between.times(&is_value).times(&share), low.fault.or(&high.fault).or(&share.complement()))
}
