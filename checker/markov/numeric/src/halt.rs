//! Why the work on a check ended without its result.

use std::fmt;

use surely_engine::Stop;
use surely_markov::{Fault, Unsupported};

#[derive(Clone, Debug)]
pub(crate) enum Halt {
    Stopped(Stop),
    /// With the state in which it was met.
    Fault(Fault, Option<usize>),
    Refused(String),
    /// The property has a shape that only sampling may take.
    Unsupported(String),
    /// The bounds settle too little, and more effort may help.
    Undecided,
    TooLarge,
}

pub(crate) type Work<T> = Result<T, Halt>;

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault, None)
    }
}

impl From<Unsupported> for Halt {
    fn from(unsupported: Unsupported) -> Self {
        match unsupported {
            Unsupported::Shape(reason) => Self::Unsupported(reason),
            Unsupported::Fault(fault) => fault.into(),
        }
    }
}

pub(crate) fn in_state(state: usize) -> impl FnOnce(Fault) -> Halt {
    move |fault| Halt::Fault(fault, Some(state))
}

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
        write!(out, "the state space is too large for the memory allowed: it has at least {} states", self.states)?;
        for (position, (name, values)) in self.variables.iter().enumerate() {
            let lead = if position == 0 { ", which differ most in" } else { "," };
            write!(out, "{lead} `{name}` ({values} values)")?;
        }
        Ok(())
    }
}
