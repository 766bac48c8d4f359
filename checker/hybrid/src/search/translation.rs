//! Closes a set under the shifts that nothing can see, so that a search does not drift along them for ever.

use surely_model::{Expr, Value};
use surely_polyhedra::{Polyhedron, Rates};

use crate::polyhedral::{System, mentions_timelock};

#[derive(Clone)]
pub(crate) struct Translations(Vec<Rates>);

impl Translations {
    /// Those that change neither the runs nor the values of `observed`. None if there are none.
    pub(crate) fn keeping(system: &System, observed: &[&Expr]) -> Option<Self> {
        let line = |shift: &Vec<Value>| {
            Rates::new(&Polyhedron::from_point(&shift.iter().map(Value::to_rational).collect::<Vec<_>>()))
        };
        // The timelocks are known only among the reachable states.
        if observed.iter().any(|expr| mentions_timelock(expr)) {
            return None;
        }
        let lines: Vec<Rates> = system.shifts(observed).iter().map(line).collect();
        (!lines.is_empty()).then_some(Self(lines))
    }

    pub(super) fn count(&self) -> usize {
        self.0.len()
    }

    /// Adds the shifted states. Every set that is reached from the result has them too.
    pub(super) fn apply(&self, set: Polyhedron) -> Polyhedron {
        self.0.iter().fold(set, |set, line| set.elapse(line).0.elapse(&line.reversed()).0)
    }
}
