//! The mean time until a stable condition holds in a ctmc: the integral of the probability `R(t)` that it does not yet.
//!
//! `R` falls, so its integral up to a horizon `H` lies between `H * R(H)` and `H`. Where that is too rough,
//! `quadrature` encloses it. What comes after is `R(H)` times the mean time that is left then, which has two bounds:
//!
//! - The condition holds at the latest when each group has settled in its last class. That takes no longer than the sum
//!   of the greatest mean times to do so.
//! - In a series system, the hazard is the sum of those of the groups. If a group's hazard at `H` lies within some
//!   bounds from each of its states, it stays within them for ever, as later it is a mean of those. The bounds close in
//!   as fast as repairs are made, however rare failures are.
//!
//! The survival of a group in series is a factor of `R`. Once its hazard is known, the quadrature follows just that.
//! The integrals for the two ends of the hazard enclose the true one.

use surely_equations::Objective::ReachabilityReward;
use surely_equations::{Problem, bounded};
use surely_numbers::Interval;

use super::diagram::{FALSE, TRUE};
use super::marginals::{AT_LAST, GroupSolver, Moment, for_each_level};
use super::quadrature::{Quadrature, within_reach};
use super::structure::{Level, Structure};
use super::uniformised::Uniformised;
use crate::plan::{Duration, Plan, Reward, Stage};

/// Each horizon that is tried is so many times the last.
const GROWTH: f64 = 4.0;
/// The times to settle are needed only roughly.
const ROUGH: f64 = 0.01;

/// What is known of the time after a horizon.
struct Tail {
    horizon: f64,
    /// The mean time that is left, at any moment from then on at which the condition is false.
    left: Interval,
    /// The integral of `R` from then on is at most this.
    most: f64,
}

/// From a time on, the hazard of a level lies within these bounds.
type Hazard = Option<(f64, Interval)>;

pub(super) fn lifetime(solver: &mut GroupSolver, structure: &Structure) -> Option<Interval> {
    let mut at_start = structure.root();
    while at_start != TRUE && at_start != FALSE {
        at_start = structure.diagram.children(at_start)[0];
    }
    if at_start == TRUE {
        return Some(Interval::ZERO);
    }
    match solver.roughly(ROUGH, |solver| survival(solver, structure, AT_LAST))? {
        Interval::ZERO => {}
        never => return (never.low > 0.0).then_some(Interval::INFINITE),
    }
    if let [level] = &structure.levels[..] {
        return Some(times_to_settle(solver, level)?[0]);
    }
    let (groups, epsilon) = (solver.groups, solver.epsilon);
    let found = solver.roughly(epsilon / 4.0, |solver| within_reach(groups, || finite(solver, structure, epsilon)));
    found.filter(|bounds| bounds.high.is_finite())
}

fn survival(solver: &mut GroupSolver, structure: &Structure, moment: Moment) -> Option<Interval> {
    Some(structure.probability(&solver.marginals(structure, moment)?, false).bounds)
}

/// With the condition false at the start, its other class is the absorbing one.
fn is_in_series(level: &Level) -> bool {
    level.class_count == 2 && level.absorbing.is_some()
}

fn finite(solver: &mut GroupSolver, structure: &Structure, epsilon: f64) -> Option<Interval> {
    let (levels, quadrature) = (&structure.levels, Quadrature::new(structure, solver.groups, false));
    let longest = solver.roughly(ROUGH, |solver| {
        for_each_level(structure, |level| times_to_settle(solver, level)?.into_iter().reduce(Interval::hull))
    })?;
    let longest = longest.into_iter().fold(Interval::ZERO, |sum, time| sum + time).high;
    let mut hazards: Vec<Hazard> = vec![None; levels.len()];
    let (mut horizon, mut least) = (GROWTH / quadrature.fastest_rate(), 0.0_f64);
    while horizon.is_normal() && longest.is_finite() {
        let alive = survival(solver, structure, Moment::After { before: None, during: Duration::Time(horizon) })?;
        let mut total = Interval::ZERO;
        for (at, level) in levels.iter().enumerate().filter(|(_, level)| is_in_series(level)) {
            if level.like == at && hazards[at].is_none_or(|(_, known)| known.relative_width() > epsilon) {
                hazards[at] = Some((horizon, hazard(solver, level, quadrature.chain(at), horizon)?));
            }
            total = total + hazards[level.like]?.1;
        }
        let shortest = if levels.iter().all(is_in_series) { total.high.recip().next_down() } else { 0.0 };
        let left = Interval::new(shortest, longest.min(total.low.abs().recip().next_up()));
        let (head, rest) = (Interval::point(horizon) * Interval::new(alive.low, 1.0), alive * left);
        least = least.max((head + rest).low);
        let is_negligible = |part: Interval| part.width() <= epsilon * least;
        if is_negligible(rest) && is_negligible(head) {
            return Some(head + rest);
        }
        if is_negligible(rest) {
            hazards.iter_mut().for_each(|it| _ = it.take_if(|(_, known)| known.relative_width() > epsilon));
            return integral(quadrature, hazards, Tail { horizon, left, most: rest.high }, (least, epsilon));
        }
        horizon *= GROWTH;
    }
    None
}

/// That of `R` over all time, of which `least` is a lower bound.
fn integral(
    mut quadrature: Quadrature,
    mut hazards: Vec<Hazard>,
    tail: Tail,
    (least, epsilon): (f64, f64),
) -> Option<Interval> {
    let (mut time, mut sum, mut alive, mut length) = (Interval::ZERO, Interval::ZERO, Interval::ONE, 0.0);
    while time.low < tail.horizon {
        let rest = Interval::new(0.0, alive.high) * (Interval::point(tail.horizon) + -time);
        if rest.high + tail.most <= epsilon * sum.low {
            return Some(sum + Interval::new(0.0, rest.high) + Interval::new(0.0, tail.most));
        }
        for (level, hazard) in hazards.iter_mut().enumerate() {
            let due = hazard.take_if(|(from, _)| *from <= time.low && quadrature.chain(level).state_count() > 2);
            due.into_iter().for_each(|(_, hazard)| quadrature.lump(level, hazard));
        }
        // Where little is left, a greater share of it may be lost.
        let steepness = quadrature.steepness(alive.high);
        let longest = quadrature.longest_panel(steepness, epsilon / 16.0 * alive.low.max(least / tail.horizon));
        if !(length..1.5 * length).contains(&longest) {
            length = Some(longest / 1.1).filter(|length| length.is_normal())?;
        }
        sum = sum + quadrature.panel(Interval::point(length), steepness);
        (time, alive) = (time + Interval::point(length), quadrature.value());
    }
    Some(sum + (alive * tail.left).meet(Interval::new(0.0, tail.most)))
}

/// From each state.
fn times_to_settle(solver: &mut GroupSolver, level: &Level) -> Option<Vec<Interval>> {
    let settled = level.settled(&solver.groups[level.group]);
    let stage = Stage {
        terminals: settled.iter().map(|&is_settled| is_settled.then_some(false)).collect(),
        earning: Reward::TimeIn(settled.iter().map(|is_settled| !is_settled).collect()),
        duration: Duration::Unbounded(ReachabilityReward),
    };
    solver.with(level.group, 1, |solver| {
        let mut plan = Plan::new(solver.space, None, false);
        plan.stages.push(stage);
        solver.solve(&plan, 1, settled.len()).ok()
    })
}

/// The hull over all starts of the rate at which a group is absorbed at a time, given that it is not yet.
fn hazard(solver: &mut GroupSolver, level: &Level, chain: &Uniformised, time: f64) -> Option<Interval> {
    let states = 0..level.classes.len();
    let terminals: Vec<_> = states.clone().map(|state| level.absorbs(state).then_some(false)).collect();
    let alive = states.clone().map(|state| if level.absorbs(state) { Interval::ZERO } else { Interval::ONE }).collect();
    let [density, alive] = solver.with(level.group, 1, |solver| {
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
