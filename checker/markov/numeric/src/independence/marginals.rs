//! The probabilities of the classes of each group at one moment, from the solvers of the plain way.

use surely_engine::meter;
use surely_equations::graph::Predecessors;
use surely_equations::{Environment, Objective};
use surely_numbers::Interval;

use super::group::Group;
use super::structure::{Level, Marginals, Structure};
use crate::plan::{Duration, Plan, Reward, Stage};
use crate::solve::PlanSolver;

#[derive(Clone, Copy)]
pub(super) enum Moment {
    LongRun,
    /// The groups run freely for the time `before`. Then they run for the time `during`, but stay in their absorbing
    /// classes. Only for a stable condition may that have no end.
    After {
        before: Option<Duration>,
        during: Duration,
    },
}

pub(super) const AT_LAST: Moment =
    Moment::After { before: None, during: Duration::Unbounded(Objective::Probability(false)) };

/// Solves plans on single groups. It gives none where a solver meets one of its limits.
pub(super) struct GroupSolver<'a> {
    pub groups: &'a [Group<'a>],
    pub environment: Environment<'a>,
    /// The relative width that all groups together may add.
    pub epsilon: f64,
    pub sweeps: u64,
}

impl Level {
    /// The states from which the group never leaves its class.
    ///
    /// For a stable condition, each closed component consists of those: it implies itself around any cycle of classes,
    /// so no node tells them apart, and they are one.
    pub(super) fn settled(&self, group: &Group) -> Vec<bool> {
        let matrix = &group.space.rows.matrix;
        let leaves = |state: usize| {
            let differs = |&to: &u32| self.classes[to as usize] != self.classes[state];
            !self.absorbs(state) && matrix.successors(state).iter().any(differs)
        };
        let mut may_leave: Vec<bool> = (0..self.classes.len()).map(leaves).collect();
        Predecessors::new(matrix).attract(&mut may_leave, |_, state| !self.absorbs(state));
        may_leave.into_iter().map(|may| !may).collect()
    }
}

impl GroupSolver<'_> {
    /// Lends the solver of one of the `count` groups that share the width.
    pub(super) fn with<T>(&mut self, group: usize, count: usize, work: impl FnOnce(&mut PlanSolver) -> T) -> T {
        let Group { chain, space, .. } = &self.groups[group];
        let mut solver = PlanSolver::new(chain, space, self.environment, self.epsilon / count as f64);
        let result = work(&mut solver);
        self.sweeps += solver.sweeps.count();
        // The solver may have caught a stop.
        meter::checkpoint();
        result
    }

    /// Works to another width for a while.
    pub(super) fn roughly<T>(&mut self, epsilon: f64, work: impl FnOnce(&mut Self) -> T) -> T {
        let usual = std::mem::replace(&mut self.epsilon, epsilon);
        let result = work(self);
        self.epsilon = usual;
        result
    }

    /// Bounds at a time that hold from each state of a ctmc, and so at each later time.
    pub(super) fn marginals_from_anywhere(&mut self, structure: &Structure, time: f64) -> Option<Marginals> {
        let moment = Moment::After { before: None, during: Duration::Time(time) };
        for_each_level(structure, |level| {
            self.with(level.group, structure.levels.len(), |solver| {
                let hull = |class: u32| {
                    let mut plan = Plan::new(solver.space, None, true);
                    plan.stages = stages(level, class, moment, &[]);
                    solver.solve(&plan, plan.stages.len(), level.classes.len()).ok()?.into_iter().reduce(Interval::hull)
                };
                (0..level.class_count as u32).map(hull).collect()
            })
        })
    }

    pub(super) fn marginals(&mut self, structure: &Structure, moment: Moment) -> Option<Marginals> {
        for_each_level(structure, |level| self.marginal(level, structure.levels.len(), moment))
    }

    fn marginal(&mut self, level: &Level, count: usize, moment: Moment) -> Option<Vec<Interval>> {
        let group = &self.groups[level.group];
        let settled = match moment {
            Moment::After { during: Duration::Unbounded(_), .. } => level.settled(group),
            _ => Vec::new(),
        };
        self.with(level.group, count, |solver| {
            let mut solve = |class: u32| {
                let mut plan = Plan::new(solver.space, None, true);
                plan.stages = stages(level, class, moment, &settled);
                Some(solver.solve(&plan, plan.stages.len(), 1).ok()?[0].capped(1.0))
            };
            let mut chances = (1..level.class_count as u32).map(&mut solve).collect::<Option<Vec<_>>>()?;
            // The first class is mostly the likeliest, and then it is what the others leave.
            let others = chances.iter().fold(Interval::ZERO, |sum, &next| sum + next).capped(1.0);
            let first = if others.high <= 0.5 { others.complement() } else { solve(0)?.meet(others.complement()) };
            chances.insert(0, first);
            Some(chances)
        })
    }
}

/// Like levels are solved once.
pub(super) fn for_each_level<T: Clone>(
    structure: &Structure,
    mut solve: impl FnMut(&Level) -> Option<T>,
) -> Option<Vec<T>> {
    let mut all: Vec<T> = Vec::new();
    for level in &structure.levels {
        all.push(all.get(level.like).cloned().or_else(|| solve(level))?);
    }
    Some(all)
}

/// Those of a plan for the probability of one class.
fn stages(level: &Level, class: u32, moment: Moment, settled: &[bool]) -> Vec<Stage> {
    let is_in = |state: usize| level.classes[state] == class;
    let stage = |ends: &dyn Fn(usize) -> bool, duration| Stage {
        terminals: (0..level.classes.len()).map(|state| ends(state).then(|| is_in(state))).collect(),
        earning: Reward::Nothing,
        duration,
    };
    let Moment::After { before, during } = moment else {
        let earning = Reward::TimeIn((0..level.classes.len()).map(is_in).collect());
        return vec![Stage { earning, ..stage(&|_| false, Duration::Unbounded(Objective::LongRunAverage)) }];
    };
    let mut stages = match during {
        Duration::Unbounded(_) => {
            vec![stage(&|state| settled[state], Duration::Unbounded(Objective::Probability(false)))]
        }
        _ if level.absorbing == Some(class) => vec![stage(&is_in, during)],
        _ if during.is_instant() => vec![stage(&|_| true, Duration::Steps(0))],
        _ => vec![stage(&|_| true, Duration::Steps(0)), stage(&|state| level.absorbs(state), during)],
    };
    stages.extend(before.map(|before| stage(&|_| false, before)));
    stages
}

impl Duration {
    pub(super) fn is_instant(self) -> bool {
        self == Self::Steps(0) || self == Self::Time(0.0)
    }
}
