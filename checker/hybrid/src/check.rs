//! `never`, `always` and `reachable`.

use surely_engine::{Answer, Budget, Finding, Settings};
use surely_model::{Check, Diagnostic, Domain, Expr};
use surely_polyhedra::Polyhedron;

use crate::pace;
use crate::safety::{Decision, Question, Verdict, decide};
use crate::system::{Direction, StateSet, States, System, subtract};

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

    /// The error of a network that has no initial state, or whose initial condition cannot be evaluated.
    pub(crate) fn bad_start(&self) -> Option<Answer> {
        let system = self.system;
        let mut has_state = false;
        for id in system.locations_of(States::Initial) {
            let section = system.section(States::Initial, id);
            if let Some(fault) = section.faults.iter().find(|fault| system.universe().meet(&fault.region).is_some()) {
                return Some(Answer::fault(fault.diagnostic.as_ref().clone(), None));
            }
            has_state = has_state || !system.clip(id, &section.pieces).is_empty();
        }
        let diagnostic = Diagnostic::error("no-initial-state", self.check.span, "the model has no initial state")
            .with_help("the initial values must satisfy the invariants of the initial modes");
        (!has_state).then(|| Answer::fault(diagnostic, None))
    }

    pub(crate) fn never(&self, bad: &Expr) -> Answer {
        self.bad_start().unwrap_or_else(|| {
            let decision = self.decide(Question::new(States::Initial, States::Where(bad)));
            decision.into_answer(self.system, self.budget, Finding::Violated, Finding::Holds)
        })
    }

    pub(crate) fn always(&self, claim: &Expr) -> Answer {
        let mut answer = self.never(&claim.negated());
        if matches!(answer.finding, Finding::Holds) {
            answer.warnings.extend(pace::run(self.budget, || self.idle_premise(claim)).ok().flatten());
        }
        answer
    }

    /// Tries one value of the parameters at a time. Each run that it finds settles all values that can follow its path.
    pub(crate) fn reachable(&self, target: &Expr) -> Answer {
        if let Some(error) = self.bad_start() {
            return error;
        }
        let system = self.system;
        let is_parameter = |real: &usize| system.network().variable(system.space.reals[*real]).domain == Domain::Parameter;
        let (parameters, others): (Vec<usize>, Vec<usize>) = (0..system.dimension()).partition(is_parameter);
        let values_of = |mut set: Polyhedron| {
            set.forget(&others);
            set
        };
        let initial = system.list(States::Initial);
        let declared = initial.keys().flat_map(|id| system.section(States::Initial, *id).pieces);
        let mut open: Vec<Polyhedron> = declared.filter_map(|piece| system.universe().meet(&piece)).map(values_of).collect();
        let mut witness = None;
        while let Some(point) = open.last().and_then(Polyhedron::point) {
            let fixed = values_of(Polyhedron::from_point(&point)).constraints();
            let narrowed = |sets: &Vec<Polyhedron>| sets.iter().filter_map(|set| set.meet(&fixed)).collect();
            let start: StateSet = initial.iter().map(|(id, sets)| (*id, narrowed(sets))).collect();
            let decision = self.decide(Question::new(States::Listed(&start), States::Where(target)));
            let Verdict::Reached(path) = &decision.verdict else {
                let mut answer = decision.into_answer(system, self.budget, Finding::Holds, Finding::Violated);
                if matches!(answer.finding, Finding::Violated) && !parameters.is_empty() {
                    answer.notes.insert(0, format!("It is not reached with {}.", system.space.show(parameters.iter().copied(), &point)));
                }
                return answer;
            };
            let mut general = path.clone();
            general.ends[0].clear();
            let sources = if parameters.is_empty() { vec![system.universe().clone()] } else { general.image(system, Direction::Backward) };
            let starts = initial.get(&path.visits[0].location).into_iter().flatten().map(Polyhedron::constraints);
            let settled = starts.flat_map(|start| sources.iter().filter_map(move |source| source.meet(&start)));
            open = subtract(open, &settled.map(values_of).collect::<Vec<_>>());
            witness.get_or_insert(decision);
        }
        match witness {
            Some(decision) => decision.into_answer(system, self.budget, Finding::Holds, Finding::Violated),
            None => Answer::unknown("the parameters have no value"),
        }
    }
}
