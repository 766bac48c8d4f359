//! What a method found out about reaching some states, and the answer that it makes.

use std::collections::BTreeMap;

use surely_budget::meter;
use surely_engine::{Answer, Budget, Finding, Refusal};
use surely_model::Diagnostic;
use surely_system::Swap;

use crate::path::Path;
use crate::polyhedral::{StateSet, System};
use crate::search::{Hit, Search};

/// More sets would take memory from the search for timelocks, while they wait to be measured.
const MAX_ENCLOSING_SETS: u64 = 20_000;

/// Holds the start, is closed under delays and jumps, and misses the target and every fault. It is meant together
/// with the model's invariants, and has no state in a location that it does not list.
pub(crate) enum Invariant {
    Inside(StateSet),
    /// In each listed location, all but these states.
    Outside(StateSet),
}

/// The sets of a forward proof. They hold each reachable state or, with swaps, a twin of it.
pub(crate) struct Enclosure {
    pub sets: StateSet,
    /// Each of their states agrees with such a one on all the comparisons of the target.
    pub is_exact: bool,
    pub swaps: Vec<Swap>,
}

impl Enclosure {
    /// An over-approximation, if `count` sets are few enough to keep. No stop comes between a proof and its verdict.
    pub(crate) fn of(count: u64, sets: impl FnOnce() -> StateSet) -> Option<Self> {
        (count <= MAX_ENCLOSING_SETS).then(|| Self { sets: meter::overtime(sets), is_exact: false, swaps: Vec::new() })
    }
}

/// Shows that some run gets to the states in question.
pub(crate) trait Evidence {
    /// The finding with a trace, or `Unknown` if there is no time to build one.
    fn answer(&self, system: &System, budget: &Budget, finding: Finding) -> Answer;
}

/// Some run follows the path.
impl Evidence for Path {
    fn answer(&self, system: &System, budget: &Budget, finding: Finding) -> Answer {
        match budget.run(|| self.trace(system)) {
            Ok(Some(trace)) => Answer { trace: Some(trace), ..Answer::new(finding) },
            Ok(None) => Answer::unknown(Refusal::inconclusive(
                "no run follows the path that the search found; this is a bug in surely",
            )),
            Err(stop) => Answer::unknown(Refusal::stopped(stop, "while a trace was being built")),
        }
    }
}

pub(crate) enum Verdict<E = Path> {
    /// With the proof, if the question needs it.
    Unreachable(Option<Invariant>),
    Reached(E),
    /// A run leads into an error.
    Fault(E, Box<Diagnostic>),
    Unknown(Refusal),
}

impl<E> Verdict<E> {
    /// For a run into the target or, if there is one, the fault.
    pub(crate) fn at(evidence: E, fault: Option<Box<Diagnostic>>) -> Self {
        match fault {
            Some(diagnostic) => Self::Fault(evidence, diagnostic),
            None => Self::Reached(evidence),
        }
    }
}

pub(crate) struct Decision<E = Path> {
    pub verdict: Verdict<E>,
    /// A sentence on how the verdict was found.
    pub note: Option<String>,
    pub stats: BTreeMap<&'static str, u64>,
    /// If the question wants it, and the proof has one.
    pub enclosure: Option<Enclosure>,
}

impl Decision {
    /// For the hit of an exact search with no symmetry.
    pub(crate) fn at(search: &Search, hit: Hit) -> Self {
        let verdict = Verdict::at(search.path(&hit), hit.goal.fault);
        Self { verdict, note: None, stats: search.tally().to_stats(), enclosure: None }
    }
}

impl<E: Evidence> Decision<E> {
    pub(crate) fn map<F>(self, wrap: impl FnOnce(E) -> F) -> Decision<F> {
        let verdict = match self.verdict {
            Verdict::Unreachable(invariant) => Verdict::Unreachable(invariant),
            Verdict::Reached(evidence) => Verdict::Reached(wrap(evidence)),
            Verdict::Fault(evidence, diagnostic) => Verdict::Fault(wrap(evidence), diagnostic),
            Verdict::Unknown(refusal) => Verdict::Unknown(refusal),
        };
        Decision { verdict, note: self.note, stats: self.stats, enclosure: self.enclosure }
    }

    /// An answer with the trace, the note and the counters.
    pub(crate) fn into_answer(
        self,
        system: &System,
        budget: &Budget,
        reached: Finding,
        unreachable: Finding,
    ) -> Answer {
        let mut answer = match self.verdict {
            Verdict::Unreachable(_) => Answer::new(unreachable),
            Verdict::Reached(evidence) => evidence.answer(system, budget, reached),
            Verdict::Fault(evidence, diagnostic) => evidence.answer(system, budget, Finding::Fault(diagnostic)),
            Verdict::Unknown(refusal) => Answer::unknown(refusal),
        };
        answer.notes.extend(self.note);
        Answer { stats: self.stats, ..answer }
    }

    /// For a search whose only goals are the errors of the model, and those of its `subject`.
    pub(crate) fn into_error(self, system: &System, budget: &Budget, subject: &str) -> Answer {
        let unknown =
            || Finding::Unknown(Refusal::inconclusive(format!("the {subject} has no single meaning in some state")));
        self.into_answer(system, budget, unknown(), unknown())
    }
}
