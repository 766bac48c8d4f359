//! When a model ends on purpose.

use std::collections::BTreeMap;

use surely_model::Rational;

/// The part of a time that is not known: parameters, and clocks with no fixed start or rate, each with its factor.
type Form = BTreeMap<String, Rational>;

/// For each form, the least number that a horizon adds to it. Only times of one form can be compared.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Horizons(BTreeMap<Form, Rational>);

impl Horizons {
    pub fn add(&mut self, form: Form, time: Rational) {
        let least = self.0.entry(form).or_insert_with(|| time.clone());
        *least = time.min(least.clone());
    }

    /// The earliest of those that are a plain number.
    pub fn fixed(&self) -> Option<&Rational> {
        self.0.get(&Form::new())
    }

    pub fn may_come_before(&self, other: &Self) -> bool {
        self.0.iter().any(|(form, time)| other.0.get(form).is_none_or(|theirs| time < theirs))
    }
}
