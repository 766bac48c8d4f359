//! Proves that a value has no bound, from a cycle that can be repeated for ever with a shift.
//!
//! Let a cycle lead from the set `A` to the set `B`. If `B` contains `A + d`, and shifting by `d` keeps every step of the
//! cycle legal, then `A + k d` is reachable for every `k`.

use surely_budget::meter;
use surely_linear::{Conjunction, Constraint, Linear, Relation};
use surely_polyhedra::Polyhedron;
use surely_system::Update;

use crate::path::{Link, Visit};
use crate::polyhedral::{System, Time};

/// The constraint on a shift that keeps `constraint` true.
pub(crate) fn kept_by_shift(constraint: &Constraint) -> Constraint {
    Constraint::new(constraint.form().slope(), constraint.closure().relation())
}

/// The shifts `d` for which `cycle`, which leads from `before` to `after`, can be repeated.
pub(crate) fn shifts(system: &System, before: &Polyhedron, cycle: &[Visit], after: &Polyhedron) -> Option<Polyhedron> {
    let mut conditions = Conjunction::new();
    for constraint in after.constraints() {
        let form = constraint.form();
        let least = before.minimum(form)?;
        if constraint.relation() == Relation::Equal && before.maximum(form)?.value != least.value {
            return None;
        }
        let relation = if least.attained { constraint.relation() } else { constraint.closure().relation() };
        conditions.push(Constraint::new(Linear::new(form.terms(), least.value), relation));
    }
    let mut shifts = system.universe().meet(&conditions)?;
    for visit in cycle {
        meter::spend(20);
        let mut conditions: Conjunction =
            system.invariant(visit.location)[visit.piece as usize].iter().map(kept_by_shift).collect();
        match (visit.link, system.time(visit.location)) {
            (Link::Jump(arrow), _) => {
                let jump = &system.transition(arrow.source, arrow.transition).jump;
                conditions.extend(jump.guard.iter().map(kept_by_shift));
                conditions.extend(commuting(&jump.branches[arrow.branch as usize].update, system.dimension()));
            }
            (Link::Passage(index), Time::Piecewise(_, passages)) => {
                conditions.extend(passages[index as usize].ends.iter().flatten().map(kept_by_shift));
            }
            _ => return None,
        }
        shifts = shifts.meet(&conditions)?;
    }
    Some(shifts)
}

/// The conditions under which the update, applied to shifted values, gives shifted results.
pub(crate) fn commuting(update: &Update, dimension: usize) -> Conjunction {
    match update {
        Update::Assign(assignments) => {
            let unchanged = |(real, form): &(usize, Linear)| form.slope().minus(&Linear::variable(*real));
            assignments.iter().map(|assignment| Constraint::new(unchanged(assignment), Relation::Equal)).collect()
        }
        Update::Relate { written, relation } => {
            let real = |variable: usize| variable.checked_sub(dimension).map_or(variable, |position| written[position]);
            relation.iter().map(|constraint| kept_by_shift(constraint).renamed(real)).collect()
        }
    }
}
