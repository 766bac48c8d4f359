//! A guess at how far a location is from the goal: the steps that each automaton has to go, as if it were alone.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use surely_engine::meter;
use surely_model::{Branch, Comparison, Domain};

use crate::automata::Timed;
use crate::automata::condition::Condition;
use crate::automata::term::{Term, TermId, Valuation};

/// Of a mode that cannot be reached. No single comparison counts for more.
const FAR: u32 = 1_000;

pub(crate) struct Distances<'t> {
    timed: &'t Timed<'t>,
    /// Squares make those go first that have furthest to go.
    pub is_squared: bool,
    /// By mode variable and mode, the steps to it from each mode.
    steps: FxHashMap<(u32, i32), Vec<u32>>,
}

impl<'t> Distances<'t> {
    pub(crate) fn new(timed: &'t Timed<'t>) -> Self {
        Self { timed, is_squared: false, steps: FxHashMap::default() }
    }

    /// Clocks do not count.
    pub(crate) fn of(&mut self, goal: &Condition, state: &mut Valuation) -> f32 {
        match goal {
            Condition::Test(test) => {
                meter::spend_words(2 * self.timed.terms.cost(*test) as usize, 0);
                self.of_term(*test, true, state)
            }
            Condition::All(parts) => parts.iter().map(|part| self.of(part, state)).sum(),
            Condition::Any(parts) => parts.iter().map(|part| self.of(part, state)).fold(FAR.pow(2) as f32, f32::min),
            Condition::Fixed(_) | Condition::Site(_) | Condition::Deadlock(_) | Condition::Timelock(_) => 0.0,
        }
    }

    fn of_term(&mut self, id: TermId, truth: bool, state: &mut Valuation) -> f32 {
        let terms = &self.timed.terms;
        let steps = match &terms[id] {
            Term::Not(inner) => return self.of_term(*inner, !truth, state),
            Term::And(parts) | Term::Or(parts) => {
                let distances = parts.iter().map(|part| self.of_term(*part, truth, state));
                let needs_all = matches!(terms[id], Term::And(_)) == truth;
                return if needs_all { distances.sum() } else { distances.fold(FAR.pow(2) as f32, f32::min) };
            }
            _ if terms.holds(id, state).is_ok_and(|found| found == truth) => return 0.0,
            Term::Int(_) => FAR,
            Term::Is(variable, value) if truth => self.steps_to(*variable, *value, state.values()[*variable as usize]),
            Term::Compare(comparison, left, right) => {
                let sides = terms.value(*left, state).and_then(|left| Ok((left, terms.value(*right, state)?)));
                let gap = sides.map_or(0, |(left, right)| left.abs_diff(right).min(FAR.into()) as u32);
                let wanted = if truth { *comparison } else { comparison.negated() };
                gap + u32::from(matches!(wanted, Comparison::Lt | Comparison::Gt | Comparison::Ne))
            }
            _ => 1,
        };
        (if self.is_squared { steps * steps } else { steps }) as f32
    }

    fn steps_to(&mut self, variable: u32, goal: i32, current: i32) -> u32 {
        let network = self.timed.network;
        let Domain::Mode(automaton) = network.variables[variable as usize].domain else {
            return goal.abs_diff(current).min(FAR);
        };
        let search = || {
            let automaton = network.automaton(automaton);
            let (mut steps, mut pending) = (vec![FAR; automaton.modes.len()], VecDeque::from([(goal as usize, 0)]));
            while let Some((mode, count)) = pending.pop_front() {
                if steps.get(mode).is_some_and(|known| count < *known) {
                    meter::spend_words(4 * automaton.edges.len(), 0);
                    steps[mode] = count;
                    let leads_here = |branch: &Branch| branch.target.is_some_and(|it| it.index() == mode);
                    for edge in automaton.edges.iter().filter(|edge| edge.branches.iter().any(leads_here)) {
                        let sources = edge.source.map_or(0..steps.len(), |it| it.index()..it.index() + 1);
                        pending.extend(sources.map(|source| (source, count + 1)));
                    }
                }
            }
            steps
        };
        self.steps.entry((variable, goal)).or_insert_with(search)[current as usize]
    }
}
