//! A probability is precise relative to the nearer of 0 and 1. Solvers are precise near 0, so near 1 they are asked for
//! the probability of the opposite.

use crate::bounds::Bounds;
use crate::evaluate::Evaluator;
use crate::halt::{Halt, Work};
use crate::plan::{Plan, Run, Start};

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
    /// As before, and some operator has gone without.
    Skipped,
    Everywhere,
}

impl Evaluator<'_> {
    /// The plan is the same afterwards.
    pub(crate) fn solve_sides(&mut self, plan: &mut Plan, wanted: usize) -> Work<Sides> {
        if !plan.is_probability {
            return Ok(Sides { bounds: self.solve(plan, plan.stages.len(), wanted)?, complements: None });
        }
        // That something lasts for a while is mostly likely, and then one solve is enough.
        let opposite_first =
            matches!((plan.start, plan.stages[0].run), (Start::Truth(true), Run::Steps(_) | Run::Time(_)));
        let mut first = self.solve_side(plan, opposite_first, wanted)?;
        let mut second = None;
        if self.wants_second_side(&first[..wanted]) {
            second = match self.solve_side(plan, !opposite_first, wanted) {
                Err(Halt::Stopped(_)) => None,
                solved => Some(solved?),
            };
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
