//! Carries out a plan, with bounds in doubles or exactly in rationals.

mod accelerate;
mod component;
mod direct;
mod eliminate;
mod exact;
mod forever;
mod forwards;
mod gain;
mod iterate;
mod packed;
mod poisson;
mod squaring;
mod steps;
mod system;
mod transient;
mod wide;

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use surely_engine::{Budget, Stop};
use surely_model::{Earned, Optimum};

pub(crate) use self::exact::Exact;
use crate::bounds::{Bounds, LARGEST};
use crate::evaluate::Evaluator;
use crate::graph::Predecessors;
use crate::halt::{Halt, Work, in_state};
use crate::matrix::Matrix;
use crate::means::Means;
use crate::plan::{Earning, Plan, Run, Stage, Start};

/// One stage of a plan, in doubles.
pub(crate) struct Task<'a> {
    pub matrix: &'a Matrix,
    /// Empty unless the model is a ctmc.
    exit_rates: &'a [f64],
    pub pins: &'a [Option<bool>],
    /// For each row, or empty.
    rewards: Cow<'a, [f64]>,
    pub optimum: Optimum,
    cap: f64,
    /// The relative width that the stage may add to the bounds.
    epsilon: f64,
    means: Means,
    pub budget: &'a Budget,
    effort: &'a Effort,
}

/// What the solvers have done for a check.
#[derive(Default)]
pub(crate) struct Effort {
    pub sweeps: AtomicU64,
    /// Some bounds are wider than was asked for their rounding alone, so asking for more would not help.
    pub is_rounding_bound: AtomicBool,
    /// Past so many sweeps, solvers end as they do at a time limit.
    pub sweep_limit: Option<u64>,
}

pub(crate) fn truth_value(truth: bool) -> Bounds {
    if truth { Bounds::ONE } else { Bounds::ZERO }
}

/// The value of a state from which no path ends with one above 0, or else none with one below 1.
fn point(may_be_positive: bool, may_be_uncertain: bool) -> Option<Bounds> {
    (!may_be_positive || !may_be_uncertain).then(|| truth_value(may_be_positive))
}

impl Task<'_> {
    #[inline]
    fn reward(&self, row: usize) -> f64 {
        self.rewards.get(row).copied().unwrap_or(0.0)
    }

    /// The mean length of a stay.
    fn time_in(&self, state: usize) -> f64 {
        self.exit_rates.get(state).map_or(1.0, |rate| 1.0 / rate)
    }

    /// The states of a chain that can only reach `values` of 0, or only of 1.
    fn lasting_points(&self, values: &[Bounds]) -> Vec<Option<Bounds>> {
        let predecessors = Predecessors::new(self.matrix);
        let [positive, uncertain] = [Bounds::ZERO, Bounds::point(self.cap)].map(|point| {
            let mut set: Vec<bool> = values.iter().map(|value| *value != point).collect();
            predecessors.attract(&mut set, |_, state| self.pins[state].is_none());
            set
        });
        positive.into_iter().zip(uncertain).map(|(positive, uncertain)| point(positive, uncertain)).collect()
    }

    /// Refuses rewards that may add up to an overflow, which would pass for an infinite value.
    fn refuse_overflow(most: f64) -> Work<()> {
        if most <= LARGEST {
            return Ok(());
        }
        Err(Halt::Refused(format!("a path may earn more than the limit of {LARGEST:e}; use a larger unit")))
    }

    fn count_sweep(&self) -> Work<()> {
        let sweeps = self.effort.sweeps.fetch_add(1, Ordering::Relaxed);
        if self.effort.sweep_limit.is_some_and(|limit| sweeps >= limit) {
            return Err(Stop::Time.into());
        }
        Ok(self.budget.poll()?)
    }

    pub(crate) fn pin(&self, values: &mut [Bounds]) {
        for (value, pin) in values.iter_mut().zip(self.pins) {
            *value = pin.map_or(*value, truth_value);
        }
    }

    /// Whether the bounds leave it possible that a row is the best of its state, on paths with no bound.
    pub(crate) fn may_be_best(&self, row: usize, state: usize, values: &[Bounds]) -> bool {
        let value = || self.row_value(row, values);
        match self.optimum {
            _ if self.matrix.rows(state).len() == 1 => true,
            Optimum::Max => value().high >= values[state].low,
            Optimum::Min => value().low <= values[state].high,
        }
    }

    /// The value of taking a row once, and then having `values`.
    #[inline]
    pub(crate) fn row_value(&self, row: usize, values: &[Bounds]) -> Bounds {
        self.matrix.product(row, Bounds::point(self.reward(row)), values).widened(self.matrix.row_error())
    }
}

impl Evaluator<'_> {
    pub(crate) fn task<'t>(&'t self, plan: &'t Plan, stage: &'t Stage) -> Task<'t> {
        let (space, base) = (self.space, &self.space.rows.matrix);
        let mut task = Task {
            matrix: plan.matrix(space),
            exit_rates: &space.rows.exit_rates,
            pins: &stage.pins,
            rewards: Cow::Borrowed(&[]),
            optimum: plan.optimum,
            cap: plan.cap(),
            epsilon: self.epsilon / plan.stages.len() as f64,
            means: self.means,
            budget: self.budget,
            effort: &self.effort,
        };
        task.rewards = match (&stage.earning, &plan.product) {
            (Earning::Nothing, _) => Cow::Borrowed(&[]),
            (Earning::Reward(source), None) => space.rewards(*source).into(),
            (Earning::Reward(source), Some(product)) => product.lift(base, space.rewards(*source)).into(),
            (Earning::TimeIn(states), _) => {
                let earned = |state: usize| if states[state] { task.time_in(state) } else { 0.0 };
                (0..states.len()).flat_map(|state| base.rows(state).map(move |_| earned(state))).collect()
            }
        };
        task
    }

    pub(crate) fn start_values(&self, plan: &Plan) -> Work<Vec<Bounds>> {
        let matrix = plan.matrix(self.space);
        let source = match plan.start {
            Start::Truth(truth) => return Ok(vec![truth_value(truth); matrix.state_count()]),
            Start::StateRewards(source) => source,
        };
        let (rewards, mut expander) = (self.chain.rewards(source), self.chain.expander());
        let value = |state| {
            self.budget.poll()?;
            let reward =
                expander.reward(&rewards, Earned::InState, self.space.state(state)).map_err(in_state(state))?;
            Task::refuse_overflow(reward)?;
            Ok(Bounds::point(reward).widened(matrix.row_error()))
        };
        (0..self.space.len()).map(value).collect()
    }

    /// Bounds for each state after the first `stages`. Only those of the first `wanted` states need be tight.
    pub(crate) fn solve(&self, plan: &Plan, stages: usize, wanted: usize) -> Work<Vec<Bounds>> {
        let mut values = self.start_values(plan)?;
        for (position, stage) in plan.stages[..stages].iter().enumerate() {
            let task = self.task(plan, stage);
            if position == 0 || matches!(stage.run, Run::Time(_)) {
                task.pin(&mut values);
            }
            let wanted = if position + 1 == stages { wanted } else { values.len() };
            match stage.run {
                Run::Steps(count) => task.steps(count, &mut values, wanted)?,
                Run::Time(time) => task.transient(time, &mut values, wanted)?,
                Run::Forever(stay) => task.forever(stay, &mut values)?,
            }
        }
        Ok(values)
    }
}
