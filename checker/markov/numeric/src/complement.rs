//! A probability is precise relative to the nearer of 0 and 1. Solvers are precise near 0, so near 1 they are asked for
//! the probability of the opposite too.

use surely_engine::arithmetic::Number;
use surely_model::Comparison;
use surely_numbers::Interval;

use crate::error::{Error, Result};
use crate::plan::{Duration, Plan, Start};
use crate::solve::PlanSolver;

/// At first, the second solve gets this many times the sweeps of the first. A complement of 1e-400 would take forty.
const SWEEPS_FOR_SECOND_SOLVE: u64 = 3;
/// So many entries of a matrix are swept in no time that anyone would notice.
const CASUAL_ENTRIES: u64 = 1 << 25;
/// With so few states, a settled threshold is still shown with the digits of its value.
const FEW_STATES: usize = 256;

/// The values of a plan in each state.
pub(crate) struct Solved {
    pub bounds: Vec<Interval>,
    /// One minus each value, if that was solved for.
    pub complements: Option<Vec<Interval>>,
}

/// Which probabilities near 1 get a second solve, for their complement.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Complements {
    /// An operator that is read in all states nearly always has one in which it is near 1, and that seldom matters.
    AtStartOnly,
    /// As before, and some operator has gone without, or with less than it needed.
    Skipped,
    Everywhere,
}

/// The plan is the same afterwards.
pub(crate) fn solve_with_complement(
    solver: &mut PlanSolver,
    complements: &mut Complements,
    plan: &mut Plan,
    wanted: usize,
    threshold: Option<&(Comparison, Number)>,
) -> Result<Solved> {
    if !plan.is_probability {
        return Ok(Solved { bounds: solver.solve(plan, plan.stages.len(), wanted)?, complements: None });
    }
    // That something lasts for a while is mostly likely, and then one solve is enough.
    let opposite_first =
        matches!((&plan.start, plan.stages[0].duration), (Start::Truth(true), Duration::Steps(_) | Duration::Time(_)));
    let before = solver.sweeps.count();
    let mut first = negated_if(opposite_first, plan, |plan| solver.solve(plan, plan.stages.len(), wanted))?;
    let settles = |(comparison, bound): &(Comparison, Number)| {
        let mut values = first[..wanted].iter().map(|it| if opposite_first { it.complement() } else { *it });
        values.all(|value| Number::from(value).compare(*comparison, bound).is_some())
    };
    let is_enough = first.len() > FEW_STATES && threshold.is_some_and(settles);
    let mut second = None;
    if !is_enough && wants_second_solve(solver, complements, &first[..wanted]) {
        second = negated_if(!opposite_first, plan, |plan| solve_second(solver, complements, plan, wanted, before))?;
    }
    for (first, second) in first[..wanted].iter_mut().zip(second.iter_mut().flatten()) {
        (*first, *second) = (first.meet(second.complement()), second.meet(first.complement()));
    }
    if !opposite_first {
        return Ok(Solved { bounds: first, complements: second });
    }
    let bounds = second.unwrap_or_else(|| first.iter().map(|bounds| bounds.complement()).collect());
    Ok(Solved { bounds, complements: Some(first) })
}

/// A stop that `work` does not catch leaves the plan negated, so it must take the plan with it.
fn negated_if<T>(is_negated: bool, plan: &mut Plan, work: impl FnOnce(&Plan) -> T) -> T {
    if !is_negated {
        return work(plan);
    }
    plan.negate();
    let result = work(plan);
    plan.negate();
    result
}

fn wants_second_solve(solver: &PlanSolver, complements: &mut Complements, first: &[Interval]) -> bool {
    if !first.iter().any(|bounds| bounds.low > 0.5 && bounds.complement().relative_width() > solver.epsilon) {
        return false;
    }
    let is_wanted = first.len() == solver.space.initial_count || *complements == Complements::Everywhere;
    if !is_wanted {
        *complements = Complements::Skipped;
    }
    is_wanted
}

/// The first solve began after so many sweeps. Its bounds stand alone if a stop or a limit ends this one.
fn solve_second(
    solver: &mut PlanSolver,
    complements: &mut Complements,
    plan: &Plan,
    wanted: usize,
    before: u64,
) -> Result<Option<Vec<Interval>>> {
    let (now, entries) = (solver.sweeps.count(), plan.matrix(solver.space).targets.len() as u64);
    let limit = now + (SWEEPS_FOR_SECOND_SOLVE * (now - before)).max(CASUAL_ENTRIES / (entries + 32));
    solver.sweeps.limit = (*complements != Complements::Everywhere).then_some(limit);
    let budget = solver.environment.budget;
    let solved = budget.run(|| solver.solve(plan, plan.stages.len(), wanted));
    if solver.sweeps.limit.take().is_some() && solver.sweeps.count() > limit {
        *complements = Complements::Skipped;
    }
    match solved {
        Err(_) | Ok(Err(Error::Undecided | Error::OutOfMemory)) => Ok(None),
        Ok(solved) => solved.map(Some),
    }
}
