//! A question on the side, asked with a bounded effort under constant or affine flows.

use surely_engine::{Answer, Budget, Finding, Settings};

use crate::affine;
use crate::path::Path;
use crate::safety::{Decision, Question, Verdict, decide};
use crate::system::{States, System};

/// So many routes share the work.
const ROUTES: u64 = 3;

pub(crate) enum Probe {
    Met(Witness),
    NeverMet,
    Open,
}

/// Shows that some run gets to the states in question.
#[derive(Clone)]
pub(crate) enum Witness {
    Path(Path),
    /// Under affine flows: a trace, and a note on its rounding.
    Run(Box<Answer>),
}

impl Witness {
    /// `Violated` with a trace, or `Unknown` if there is no time to build one.
    pub(crate) fn answer(&self, system: &System, budget: &Budget) -> Answer {
        match self {
            Self::Run(answer) => answer.as_ref().clone(),
            Self::Path(path) => Decision { verdict: Verdict::Reached(path.clone()), route: None, stats: [].into() }
                .into_answer(system, budget, Finding::Violated, Finding::Holds),
        }
    }
}

/// It takes the usual routes on one thread, so the result depends on no switch and no machine. With affine flows,
/// `start` must be the initial states.
pub(crate) fn probe(system: &System, start: States, target: States, work: u64, budget: &Budget) -> Probe {
    if system.is_affine {
        let answer = affine::decide(system, target, work, budget, [Finding::Violated, Finding::Holds]);
        return match answer.finding {
            Finding::Violated => Probe::Met(Witness::Run(Box::new(answer))),
            Finding::Holds => Probe::NeverMet,
            _ => Probe::Open,
        };
    }
    let settings = Settings { threads: Some(1), ..Settings::default() };
    match decide(system, Question { limit: work / ROUTES, ..Question::new(start, target) }, &settings, budget).verdict {
        Verdict::Reached(path) => Probe::Met(Witness::Path(path)),
        Verdict::Unreachable(_) => Probe::NeverMet,
        Verdict::Fault(..) | Verdict::Unknown(_) => Probe::Open,
    }
}
