//! The mean time until a stable condition holds in a ctmc: the integral of the probability `R(t)` that it does not yet.
//!
//! `R` falls, so its integral up to a horizon `H` lies between `H * R(H)` and `H`. Where that is too rough, `quadrature`
//! encloses it. What comes after is `R(H)` times the mean time that is left then, which has two bounds:
//!
//! - The condition holds at the latest when each group has settled in its last class. That takes no longer than the sum
//!   of the greatest mean times to do so.
//! - In a series system, the hazard is the sum of those of the groups. If a group's hazard at `H` lies within some bounds
//!   from each of its states, it stays within them for ever, as later it is a mean of those. The bounds close in as fast
//!   as repairs are made, however rare failures are.

use surely_engine::meter;
use surely_equations::{Objective, Problem, bounded};
use surely_numbers::Interval;

use super::diagram::{FALSE, TRUE};
use super::marginals::{AT_LAST, GroupSolver, Moment};
use super::quadrature::{Quadrature, Uniformised};
use super::structure::{Level, Structure, combinations};
use crate::plan::{Duration, Plan, Reward, Stage};

/// The work that it may take, which is some seconds' at most and less than that of the plain build.
const WORK: std::ops::RangeInclusive<f64> = 2e4..=1e7;
const WORK_PER_PLAIN_STATE: f64 = 0.125;
/// Each horizon that is tried is so many times the last.
const GROWTH: f64 = 4.0;
/// The times to settle are needed only roughly.
const ROUGH: f64 = 0.01;

/// What is known of the time after a horizon.
#[derive(Clone, Copy)]
pub(super) struct Tail {
    pub horizon: f64,
    /// The mean time that is left, at any moment from then on at which the condition is false.
    pub left: Interval,
    /// The integral of `R` from then on is at most this.
    pub most: f64,
}

pub(super) fn lifetime(solver: &mut GroupSolver, structure: &Structure) -> Option<Interval> {
    let mut at_start = structure.root();
    while at_start != TRUE && at_start != FALSE {
        at_start = structure.diagram.children(at_start)[0];
    }
    if at_start == TRUE {
        return Some(Interval::ZERO);
    }
    match survival(solver, structure, AT_LAST)? {
        Interval::ZERO => {}
        never => return (never.low > 0.0).then_some(Interval::INFINITE),
    }
    if let [level] = &structure.levels[..] {
        return Some(times_to_settle(solver, level)?[0]);
    }
    let work = (combinations(solver.groups) * WORK_PER_PLAIN_STATE).clamp(*WORK.start(), *WORK.end());
    meter::limited(work as u64, || finite_lifetime(solver, structure))?
}

fn survival(solver: &mut GroupSolver, structure: &Structure, moment: Moment) -> Option<Interval> {
    Some(structure.probability(&solver.marginals(structure, moment)?, false).bounds)
}

fn finite_lifetime(solver: &mut GroupSolver, structure: &Structure) -> Option<Interval> {
    let (levels, epsilon) = (&structure.levels, solver.epsilon);
    let chains: Vec<_> = levels.iter().map(|level| Uniformised::new(&solver.groups[level.group], level)).collect();
    solver.epsilon = ROUGH;
    let longest = sum_over(levels, |_, level| {
        Some(times_to_settle(solver, level)?.into_iter().fold(Interval::ZERO, Interval::hull))
    });
    solver.epsilon = epsilon / 4.0;
    let found = longest.and_then(|longest| {
        let is_series = levels.iter().all(|level| level.class_count == 2 && level.absorbing.is_some());
        let quadrature = Quadrature::new(structure, &chains);
        let (mut horizon, mut least) = (chains.iter().map(|chain| chain.rate).fold(0.0, f64::max).recip(), 0.0_f64);
        while horizon.is_normal() {
            let alive = survival(solver, structure, Moment::After { before: None, during: Duration::Time(horizon) })?;
            let mut left = Interval::new(0.0, longest.high);
            if is_series {
                let hazard = sum_over(levels, |at, level| hazard(solver, (level, levels.len()), &chains[at], horizon))?;
                left = left.meet(Interval::new(hazard.high.recip().next_down(), hazard.low.recip().next_up()));
            }
            let (head, rest) = (Interval::point(horizon) * Interval::new(alive.low, 1.0), alive * left);
            least = least.max((head + rest).low);
            let is_negligible = |part: Interval| part.width() <= epsilon * least;
            if is_negligible(rest) && is_negligible(head) {
                return Some(head + rest);
            }
            if is_negligible(rest) {
                return quadrature.integral(Tail { horizon, left, most: rest.high }, least, epsilon);
            }
            // Without bounds on the hazard, all of the lifetime must be followed.
            let followed = if is_series { head.low } else { least.max(head.low) };
            if !is_negligible(head) && quadrature.work(followed, epsilon) > meter::allowance() as f64 {
                return None;
            }
            horizon *= GROWTH;
        }
        None
    });
    solver.epsilon = epsilon;
    found.filter(|bounds| bounds.high.is_finite())
}

/// Like levels are asked once.
fn sum_over(levels: &[Level], mut term: impl FnMut(usize, &Level) -> Option<Interval>) -> Option<Interval> {
    let mut terms: Vec<Interval> = Vec::new();
    for (position, level) in levels.iter().enumerate() {
        terms.push(terms.get(level.like).copied().or_else(|| term(position, level))?);
    }
    Some(terms.into_iter().fold(Interval::ZERO, |sum, term| sum + term)).filter(|sum| sum.high.is_finite())
}

/// From each state.
fn times_to_settle(solver: &mut GroupSolver, level: &Level) -> Option<Vec<Interval>> {
    let settled = level.settled(&solver.groups[level.group]);
    let stage = Stage {
        terminals: settled.iter().map(|&is_settled| is_settled.then_some(false)).collect(),
        earning: Reward::TimeIn(settled.iter().map(|is_settled| !is_settled).collect()),
        duration: Duration::Unbounded(Objective::ReachabilityReward),
    };
    solver.with(level.group, 1, |solver| {
        let mut plan = Plan::new(solver.space, None, false);
        plan.stages.push(stage);
        solver.solve(&plan, 1, settled.len()).ok()
    })
}

/// The hull over the starts of the rate at which one of `count` groups is absorbed at a time, given that it is not yet.
fn hazard(
    solver: &mut GroupSolver,
    (level, count): (&Level, usize),
    chain: &Uniformised,
    time: f64,
) -> Option<Interval> {
    let states = 0..level.classes.len();
    let terminals: Vec<_> = states.clone().map(|state| level.absorbs(state).then_some(false)).collect();
    let alive = states.clone().map(|state| if level.absorbs(state) { Interval::ZERO } else { Interval::ONE }).collect();
    let [density, alive] = solver.with(level.group, count, |solver| {
        let rows = &solver.space.rows;
        let problem = Problem { exit_rates: &rows.exit_rates, ..solver.reachability(&rows.matrix, &terminals) };
        [chain.chances_of_absorption(level), alive].map(|mut values: Vec<Interval>| {
            bounded::transient(&problem, time, &mut values, terminals.len()).ok().map(|_| values)
        })
    });
    let (density, alive) = density.zip(alive)?;
    let ratio = |state: usize| match (density[state], alive[state]) {
        (Interval::ZERO, _) => Interval::ZERO,
        (above, below) => Interval::new(above.low / below.high, above.high / below.low).widened_by_ulps(1),
    };
    let hull = states.filter(|&state| !level.absorbs(state)).map(ratio).reduce(Interval::hull)?;
    let hazard = Interval::new(hull.low.max(0.0), hull.high.min(1.0)) * Interval::point(chain.rate);
    Some(hazard.max(Interval::ZERO))
}
