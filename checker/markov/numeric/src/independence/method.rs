//! How a question is answered, once the states of the groups are known.

use surely_engine::arithmetic::Number;
use surely_model::{Expr, Horizon, Rational, Window, WindowEnd};

use super::accumulation::accumulated;
use super::group::Group;
use super::lifetime::lifetime;
use super::marginals::{GroupSolver, Moment};
use super::structure::Structure;
use crate::error::Error;
use crate::plan::{Duration, Phases, Planner};

pub(super) enum Method {
    /// The probability that a condition has a truth.
    Probability(Structure, Moment, bool),
    Lifetime(Structure),
    /// A quantity of each of these groups, and what no group earns alone, with its factors.
    Sum(Expr, Vec<usize>, Vec<(Rational, Joint)>),
}

/// The measure of a number that reads several groups.
pub(super) enum Joint {
    Mean(Structure, Moment),
    Within(Structure, f64),
}

/// The mean of a product over time is the product of the means only where each factor converges.
pub(super) fn converges(structure: &Structure, groups: &[Group]) -> bool {
    let mut read = structure.levels.iter().map(|level| &groups[level.group]);
    read.all(|group| group.space.kind.has_rates() || group.is_aperiodic())
}

/// The end of a window that is not empty. Any group will do.
pub(super) fn moment(Group { chain, space, .. }: &Group, window: &Window) -> Option<Moment> {
    let planner = Planner { chain, space, bytes: 0, labelling: &mut |_: &Expr| Err(Error::Undecided) };
    let Phases::Open { before, during } = planner.phases(window, false).ok()? else { return None };
    Some(Moment::After { before, during })
}

impl Joint {
    pub(super) fn new(structure: Structure, horizon: &Horizon, groups: &[Group]) -> Option<Self> {
        let end = |at: &Expr| Some(WindowEnd { at: at.clone(), strict: false });
        match horizon {
            Horizon::LongRun => converges(&structure, groups).then_some(Self::Mean(structure, Moment::LongRun)),
            Horizon::Instant(at) => {
                Some(Self::Mean(structure, moment(&groups[0], &Window { from: end(at), to: end(at) })?))
            }
            Horizon::Within(at) => match moment(&groups[0], &Window { from: None, to: end(at) })? {
                Moment::After { during: Duration::Time(time), .. } => Some(Self::Within(structure, time)),
                _ => None,
            },
            Horizon::Total | Horizon::Until(_) | Horizon::UntilPath(_) => None,
        }
    }

    fn solve(&self, solver: &mut GroupSolver) -> Option<Number> {
        match self {
            Self::Mean(structure, moment) => Some(structure.mean(&solver.marginals(structure, *moment)?)),
            Self::Within(structure, time) => accumulated(solver, structure, *time).map(Number::from),
        }
    }
}

impl Method {
    /// Those of the groups that its diagrams read, counted once for each class that is solved.
    pub(super) fn states_to_solve(&self) -> usize {
        let of = |structure: &Structure| -> usize {
            let unlike = structure.levels.iter().enumerate().filter(|(at, level)| level.like == *at);
            unlike.map(|(_, level)| (level.class_count - 1) * level.classes.len()).sum()
        };
        match self {
            Self::Probability(structure, ..) | Self::Lifetime(structure) => of(structure),
            Self::Sum(.., joint) => joint.iter().map(|(_, Joint::Mean(it, _) | Joint::Within(it, _))| of(it)).sum(),
        }
    }

    pub(super) fn solve(&self, solver: &mut GroupSolver) -> Option<Number> {
        match self {
            Self::Probability(structure, moment, truth) => {
                Some(structure.probability(&solver.marginals(structure, *moment)?, *truth))
            }
            Self::Lifetime(structure) => lifetime(solver, structure).map(Number::from),
            Self::Sum(quantity, earners, joint) => {
                let own = solver.total(earners.iter().copied(), quantity)?;
                joint.iter().try_fold(own, |sum, (factor, joint)| {
                    let part = joint.solve(solver)?;
                    Some(if part.is_zero() { sum } else { sum.plus(&part.times(&factor.clone().into())) })
                })
            }
        }
    }
}
