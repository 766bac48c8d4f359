//! A probability is precise relative to the nearer of 0 and 1. Solvers are precise near 0, so near 1 they are asked for
//! the probability of the opposite.

use surely_model::Comparison;

use crate::bounds::Bounds;
use crate::evaluate::Evaluator;
use crate::halt::{Halt, Work};
use crate::number::Number;
use crate::plan::{Plan, Run, Start};

/// At first, the second side gets this many times the sweeps of the first. A complement of 1e-400 would take forty.
const SWEEPS_FOR_SECOND_SIDE: u64 = 3;
/// So many entries of a matrix are swept in no time that anyone would notice.
const CASUAL_ENTRIES: u64 = 1 << 25;
/// With so few states, a settled threshold is still shown with the digits of its value.
const FEW_STATES: usize = 256;

/// The values of a plan in each state.
pub(crate) struct Sides {
    pub bounds: Vec<Bounds>,
    /// One minus each value, if that was solved for.
    pub complements: Option<Vec<Bounds>>,
}

/// When the side of a probability that was not solved first gets its own solve, if it needs one.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SecondSide {
    /// An operator that is read in all states nearly always has one in which it is near 1, and that seldom matters.
    AtStartOnly,
    /// As before, and some operator has gone without, or with less than it needed.
    Skipped,
    Everywhere,
}

impl Evaluator<'_> {
    /// The plan is the same afterwards.
    pub(crate) fn solve_sides(
        &mut self,
        plan: &mut Plan,
        wanted: usize,
        threshold: Option<&(Comparison, Number)>,
    ) -> Work<Sides> {
        if !plan.is_probability {
            return Ok(Sides { bounds: self.solve(plan, plan.stages.len(), wanted)?, complements: None });
        }
        // That something lasts for a while is mostly likely, and then one solve is enough.
        let opposite_first =
            matches!((plan.start, plan.stages[0].run), (Start::Truth(true), Run::Steps(_) | Run::Time(_)));
        let before = *self.effort.sweeps.get_mut();
        let mut first = self.solve_side(plan, opposite_first, wanted)?;
        let settles = |(comparison, bound): &(Comparison, Number)| {
            let mut values = first[..wanted].iter().map(|it| if opposite_first { it.complement() } else { *it });
            values.all(|value| Number::from(value).compare(*comparison, bound).is_ok())
        };
        let is_enough = first.len() > FEW_STATES && threshold.is_some_and(settles);
        let mut second = None;
        if !is_enough && self.wants_second_side(&first[..wanted]) {
            second = self.solve_second_side(plan, !opposite_first, wanted, before)?;
        }
        for (first, second) in first[..wanted].iter_mut().zip(second.iter_mut().flatten()) {
            (*first, *second) = (first.meet(second.complement()), second.meet(first.complement()));
        }
        if !opposite_first {
            return Ok(Sides { bounds: first, complements: second });
        }
        let bounds = second.unwrap_or_else(|| first.iter().map(|bounds| bounds.complement()).collect());
        Ok(Sides { bounds, complements: Some(first) })
    }

    /// The first side began after so many sweeps.
    fn solve_second_side(
        &mut self,
        plan: &mut Plan,
        opposite: bool,
        wanted: usize,
        before: u64,
    ) -> Work<Option<Vec<Bounds>>> {
        let (now, entries) = (*self.effort.sweeps.get_mut(), plan.matrix(self.space).targets.len() as u64);
        let limit = now + (SWEEPS_FOR_SECOND_SIDE * (now - before)).max(CASUAL_ENTRIES / (entries + 32));
        self.effort.sweep_limit = (self.second_side != SecondSide::Everywhere).then_some(limit);
        let solved = self.solve_side(plan, opposite, wanted);
        if self.effort.sweep_limit.take().is_some() && *self.effort.sweeps.get_mut() > limit {
            self.second_side = SecondSide::Skipped;
        }
        match solved {
            Err(Halt::Stopped(_)) => Ok(None),
            solved => solved.map(Some),
        }
    }

    fn solve_side(&self, plan: &mut Plan, opposite: bool, wanted: usize) -> Work<Vec<Bounds>> {
        if !opposite {
            return self.solve(plan, plan.stages.len(), wanted);
        }
        plan.negate();
        let solved = self.solve(plan, plan.stages.len(), wanted);
        plan.negate();
        solved
    }

    fn wants_second_side(&mut self, first: &[Bounds]) -> bool {
        if !first.iter().any(|bounds| bounds.low > 0.5 && bounds.complement().spread() > self.epsilon) {
            return false;
        }
        let is_wanted = first.len() == self.space.initial_count || self.second_side == SecondSide::Everywhere;
        if !is_wanted {
            self.second_side = SecondSide::Skipped;
        }
        is_wanted
    }
}
