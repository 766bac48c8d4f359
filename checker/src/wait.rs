//! What the trace of a `leadsto` shows: where its cause is, and how the wait for the effect goes on.

use std::fmt;

use serde::{Deserialize, Serialize};
use surely_model::Value;

use crate::narrate::{TraceStep, readable};

/// The replay finds it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wait {
    /// The number of the step that is the cause, or that leads to it. None if the cause is the start as such.
    pub cause: Option<usize>,
    pub ending: Ending,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    /// So much time passes with no effect.
    Lasts(Value),
    Deadlock {
        stops_time: bool,
    },
    Idling,
    /// In a Zeno loop, time stays bounded.
    Loop {
        from: usize,
        is_zeno: bool,
    },
}

/// What follows the last step.
impl fmt::Display for Ending {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Lasts(time) => write!(out, "has waited for {}", readable(time)),
            Self::Deadlock { .. } => write!(out, "stops here"),
            Self::Idling => write!(out, "waits for ever"),
            Self::Loop { from, .. } => write!(out, "repeats for ever from step {from}"),
        }
    }
}

impl Wait {
    pub fn is_endless(&self) -> bool {
        !matches!(self.ending, Ending::Lasts(_))
    }

    /// As in "a run that waits for ever". The trace has so many steps.
    pub(crate) fn run(&self, steps: usize) -> String {
        match &self.ending {
            Ending::Lasts(time) => format!("a run that waits for {}", readable(time)),
            Ending::Deadlock { stops_time } => {
                let place = if steps == 0 { "the start".into() } else { format!("step {steps}") };
                format!(
                    "a run that stops at {place}, in a deadlock{}",
                    if *stops_time { " where time stops" } else { "" }
                )
            }
            Ending::Loop { is_zeno: true, .. } => format!("a Zeno run that {}, in a bounded time", self.ending),
            Ending::Loop { .. } | Ending::Idling => format!("a run that {}", self.ending),
        }
    }

    /// A sentence to go with the trace.
    pub fn explanation(&self) -> String {
        let cause = self.cause.map(|step| format!("The cause is at step {step}. ")).unwrap_or_default();
        let rest = match &self.ending {
            Ending::Lasts(time) => format!("The effect does not come for a time of {}.", readable(time)),
            Ending::Deadlock { .. } => "No edge can fire after the last step, now or after any delay.".into(),
            Ending::Idling => "The last delay can go on for ever.".into(),
            Ending::Loop { from, .. } => format!("The steps after step {from} can be taken again and again."),
        };
        cause + &rest
    }

    /// `steps` tell a trace of this length.
    pub(crate) fn mark(&self, steps: &mut Vec<TraceStep>, length: usize) {
        steps.truncate(length + 1);
        if let Some(cause) = self.cause.and_then(|cause| steps.get_mut(cause)) {
            cause.event += " (the cause)";
        }
        let ending = || TraceStep { event: self.ending.to_string(), changes: Vec::new(), edges: Vec::new() };
        steps.extend(self.is_endless().then(ending));
    }
}
