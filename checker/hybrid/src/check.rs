//! `never`, `always` and `reachable`.

use surely_engine::{Answer, Budget, Finding, Settings};
use surely_model::{Check, Expr};
use surely_polyhedra::Polyhedron;

use crate::parameters::Parameters;
use crate::safety::{Decision, Question, Verdict, decide};
use crate::start;
use crate::system::{States, System, subtract};

/// One check, with all that is needed to answer it.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub system: &'a System<'a>,
    pub check: &'a Check,
    pub settings: &'a Settings,
    pub budget: &'a Budget,
}

impl Job<'_> {
    pub(crate) fn decide(&self, question: Question) -> Decision {
        decide(self.system, question, self.settings, self.budget)
    }

    /// The error of a network with no start, or with a declared one that is not real.
    pub(crate) fn bad_start(&self) -> Option<Answer> {
        let false_start = || start::false_starts(self.system).into_iter().next().map(|start| start.error);
        start::no_start(self.system, self.check.span).or_else(false_start).map(|error| Answer::fault(error, None))
    }

    pub(crate) fn never(&self, bad: &Expr) -> Answer {
        self.bad_start().unwrap_or_else(|| {
            let decision = self.decide(Question::new(States::Initial, States::Where(bad)));
            decision.into_answer(self.system, self.budget, Finding::Violated, Finding::Holds)
        })
    }

    /// Tries one value of the parameters at a time. Each run that it finds settles all values that can follow its path.
    pub(crate) fn reachable(&self, target: &Expr) -> Answer {
        if let Some(error) = self.bad_start() {
            return error;
        }
        let system = self.system;
        let parameters = Parameters::new(system);
        let mut open = parameters.declared();
        let mut witness = None;
        while let Some(point) = open.last().and_then(Polyhedron::point) {
            let start = parameters.start(&[parameters.values_in(Polyhedron::from_point(&point))]);
            let decision = self.decide(Question::new(States::Listed(&start), States::Where(target)));
            let Verdict::Reached(path) = &decision.verdict else {
                let mut answer = decision.into_answer(system, self.budget, Finding::Holds, Finding::Violated);
                if matches!(answer.finding, Finding::Violated) && !parameters.reals.is_empty() {
                    answer.notes.insert(
                        0,
                        format!(
                            "It is not reached with {}.",
                            system.space.show(parameters.reals.iter().copied(), &point)
                        ),
                    );
                }
                return answer;
            };
            open = subtract(open, &parameters.following(path));
            witness.get_or_insert(decision);
        }
        match witness {
            Some(decision) => decision.into_answer(system, self.budget, Finding::Holds, Finding::Violated),
            None => Answer::unknown("the parameters have no value"),
        }
    }
}
