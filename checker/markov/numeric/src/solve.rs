//! Carries out a plan with bounds in doubles.

use std::borrow::Cow;

use surely_engine::{Settings, Task, meter};
use surely_equations::{
    Environment, Limit, Matrix, Optimum, Problem, SweepCounter, Termination, bounded, truth_value, unbounded,
};
use surely_markov::Chain;
use surely_model::Earned;
use surely_numbers::Interval;

use crate::build::{Space, WORDS_PER_STATE};
use crate::error::{Result, in_state};
use crate::plan::{Duration, Plan, Reward, Stage, Start};
use crate::zeno;

pub(crate) fn is_on(settings: &Settings, technique: &str) -> bool {
    settings.techniques.get(technique) != Some(&false)
}

/// Whether the settings name it, so that it is applied however small the model is.
pub(crate) fn is_demanded(settings: &Settings, technique: &str) -> bool {
    settings.techniques.get(technique) == Some(&true)
}

/// With so many `bytes` to spare.
pub(crate) fn environment(Task { settings, budget, .. }: Task, bytes: usize) -> Environment {
    let (eliminates, squares) = (is_on(settings, "elimination"), is_on(settings, "squaring"));
    Environment { budget, bytes, threads: settings.thread_count(), eliminates, squares }
}

pub(crate) struct PlanSolver<'a> {
    pub chain: &'a Chain<'a>,
    pub space: &'a Space,
    pub environment: Environment<'a>,
    /// The relative width that all stages of a plan may add to the bounds.
    pub epsilon: f64,
    pub sweeps: SweepCounter,
    /// Some solve has ended with `Termination::RoundingLimited`.
    pub is_rounding_limited: bool,
}

impl<'a> PlanSolver<'a> {
    pub(crate) fn new(chain: &'a Chain<'a>, space: &'a Space, environment: Environment<'a>, epsilon: f64) -> Self {
        Self { chain, space, environment, epsilon, sweeps: SweepCounter::default(), is_rounding_limited: false }
    }

    /// The greatest probability of the terminal states that are true, on a matrix of the caller's.
    pub(crate) fn reachability<'t>(&'t self, matrix: &'t Matrix, terminals: &'t [Option<bool>]) -> Problem<'t> {
        let Self { environment, epsilon, ref sweeps, .. } = *self;
        let (rewards, optimum) = (Cow::Borrowed(&[][..]), Optimum::Max);
        Problem { matrix, exit_rates: &[], terminals, rewards, optimum, cap: 1.0, epsilon, environment, sweeps }
    }

    pub(crate) fn problem<'t>(&'t self, plan: &'t Plan, stage: &'t Stage) -> Problem<'t> {
        let (space, base) = (self.space, &self.space.rows.matrix);
        let mut problem = Problem {
            matrix: plan.matrix(space),
            exit_rates: &space.rows.exit_rates,
            terminals: &stage.terminals,
            rewards: Cow::Borrowed(&[]),
            optimum: plan.optimum,
            cap: plan.cap(),
            epsilon: self.epsilon / plan.stages.len() as f64,
            environment: self.environment,
            sweeps: &self.sweeps,
        };
        problem.rewards = match (&stage.earning, &plan.product) {
            (Reward::Nothing, _) => Cow::Borrowed(&[]),
            (Reward::Structure(source), None) => space.rewards(*source).into(),
            (Reward::Structure(source), Some(product)) => product.lift(base, space.rewards(*source)).into(),
            (Reward::Number(_, values), product) => {
                let time_in = |state: usize| space.rows.exit_rates.get(state).map_or(1.0, |rate| rate.recip());
                let earned = |state: usize| base.rows(state).map(move |_| values[state] * time_in(state));
                let rows: Vec<f64> = (0..values.len()).flat_map(earned).collect();
                product.as_ref().map(|product| product.lift(base, &rows)).unwrap_or(rows).into()
            }
            (Reward::TimeIn(states), _) => {
                let earned = |state: usize| if states[state] { problem.time_in(state) } else { 0.0 };
                (0..states.len()).flat_map(|state| base.rows(state).map(move |_| earned(state))).collect()
            }
        };
        problem
    }

    pub(crate) fn start_values(&self, plan: &Plan) -> Result<Vec<Interval>> {
        let matrix = plan.matrix(self.space);
        let source = match &plan.start {
            Start::Truth(truth) => return Ok(vec![truth_value(*truth); matrix.state_count()]),
            Start::StateRewards(source) => source,
        };
        let (rewards, mut expander) = (source.rewards(self.chain), self.chain.expander());
        let value = |state| {
            meter::spend_words(WORDS_PER_STATE, 0);
            if self.space.is_immediate(state) {
                return Ok(Interval::ZERO);
            }
            let reward =
                expander.reward(&rewards, Earned::InState, self.space.state(state)).map_err(in_state(state))?;
            Limit::check_reward(reward)?;
            Ok(Interval::point(reward).widened(matrix.row_error()))
        };
        (0..self.space.len()).map(value).collect()
    }

    /// Bounds for each state after the first `stages`. Only those of the first `wanted` states need be tight.
    pub(crate) fn solve(&mut self, plan: &Plan, stages: usize, wanted: usize) -> Result<Vec<Interval>> {
        let mut values = self.start_values(plan)?;
        for (position, stage) in plan.stages[..stages].iter().enumerate() {
            let problem = self.problem(plan, stage);
            if position == 0 || matches!(stage.duration, Duration::Time(_)) {
                problem.fix_terminals(&mut values);
            }
            let wanted = if position + 1 == stages { wanted } else { values.len() };
            zeno::refuse(self.space, &problem, stage.duration, wanted)?;
            let termination = match stage.duration {
                duration if let Some(nature) = &plan.nature => nature.solve(&problem, duration, &mut values, wanted)?,
                Duration::Steps(count) => bounded::steps(&problem, count, &mut values, wanted)?,
                Duration::Time(time) => bounded::transient(&problem, time, &mut values, wanted)?,
                Duration::Unbounded(objective) => unbounded::solve(&problem, objective, &mut values)?,
            };
            self.is_rounding_limited |= termination == Termination::RoundingLimited;
        }
        Ok(values)
    }
}
