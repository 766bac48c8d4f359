//! A concrete run, as an engine finds it and the interpreter replays it.

use surely_model::{ActionId, AutomatonId, EdgeId, Rational, Value};

/// One value for each variable of the network.
pub type State = Vec<Value>;

#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    pub initial: State,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub event: Event,
    /// The state after the event.
    pub state: State,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// A positive time along one straight segment or, in a ctmc, the stay in a state.
    Delay(Rational),
    /// With no firing, a deadlocked Markov model stays where it is.
    Jump { action: Option<ActionId>, firings: Vec<Firing> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Firing {
    pub automaton: AutomatonId,
    pub edge: EdgeId,
    pub branch: u32,
}

impl Trace {
    pub fn last_state(&self) -> &State {
        self.steps.last().map_or(&self.initial, |step| &step.state)
    }
}
