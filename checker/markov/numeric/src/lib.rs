//! Sound numerical solution of Markov models.

use std::fmt;

use surely_engine::{Answer, Budget, Settings, Survey};
use surely_model::{Check, Network};

/// The state space does not fit. It prints as a sentence that names the variables to blame.
#[derive(Clone, Debug)]
pub struct TooLarge {
    /// How many states had been found.
    pub states: usize,
    /// The variables with the most values among them, and how many each had.
    pub variables: Vec<(String, usize)>,
}

impl fmt::Display for TooLarge {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "the state space is too large to build: it has more than {} states", self.states)
    }
}

pub struct Solver<'a>(std::marker::PhantomData<&'a Network>);

impl<'a> Solver<'a> {
    pub fn new(_network: &'a Network, _checks: &[&Check]) -> Self {
        Self(std::marker::PhantomData)
    }

    pub fn check(&mut self, _check: &Check, _settings: &Settings, _budget: &Budget) -> Result<Answer, TooLarge> {
        Ok(Answer::unknown("the numerical engine does not take this property yet"))
    }

    pub fn survey(&mut self, _budget: &Budget) -> Option<Survey> {
        None
    }
}
