//! A finite decision process with rewards, and its value.

use std::borrow::Cow;
use std::rc::Rc;

use num_traits::{One, ToPrimitive, Zero};
use surely_budget::meter;
use surely_equations::graph::{Predecessors, end_components};
use surely_equations::policy_iteration::{Bellman, Evaluation, proper_policy};
use surely_equations::{Environment, Matrix, Objective, Problem, SweepCounter, WorkLimit, unbounded};
use surely_model::{Optimum, Rational, Value};
use surely_numbers::{Interval, LEAST_PROBABILITY, ROUNDING};

use crate::job::Job;
use crate::probability::process::Weight;

pub(super) const GOAL: u32 = 0;
/// Where time passes for ever outside the goal.
pub(super) const MISSED: u32 = 1;
pub(super) const START: u32 = 2;

/// The work for a fraction, and the most entries for which it is tried.
const EXACT_WORK: u64 = 500_000;
const MAX_EXACT_ENTRIES: usize = 200_000;
const SOLVER_BYTES: usize = 1 << 30;

/// What many rows have in common.
#[derive(Clone, Copy)]
pub(super) struct ActionId(u32);

struct Action {
    weights: Rc<[Weight]>,
    reward: Rational,
    rounded_reward: f64,
    takes_time: bool,
}

/// Its states are added in the order of their numbers, from `START`.
pub(super) struct Process {
    matrix: Matrix,
    actions: Vec<Action>,
    /// For each row, its action and how many times that is taken in a row.
    rows: Vec<(ActionId, u32)>,
    certainty: Rc<[Weight]>,
}

impl Process {
    /// It takes no time and earns nothing.
    pub(super) const SKIP: ActionId = ActionId(0);

    pub(super) fn new() -> Self {
        let certainty = Rc::from([Weight::from(&Value::Int(1))]);
        let mut this = Self { matrix: Matrix::new(true), actions: Vec::new(), rows: Vec::new(), certainty };
        this.matrix.error = 4.0 * ROUNDING;
        for (state, takes_time) in [(GOAL, false), (MISSED, true)] {
            let action = this.action(None, Rational::zero(), takes_time);
            this.add_row(action, 1, [state]);
            this.end_state();
        }
        this
    }

    pub(super) fn len(&self) -> usize {
        self.matrix.state_count()
    }

    /// With no weights, it has one outcome.
    pub(super) fn action(&mut self, weights: Option<Rc<[Weight]>>, reward: Rational, takes_time: bool) -> ActionId {
        let (weights, rounded_reward) =
            (weights.unwrap_or_else(|| self.certainty.clone()), reward.to_f64().unwrap_or(f64::NAN));
        self.actions.push(Action { weights, reward, rounded_reward, takes_time });
        ActionId(self.actions.len() as u32 - 1)
    }

    pub(super) fn add_row(&mut self, action: ActionId, times: u32, targets: impl IntoIterator<Item = u32>) {
        for (target, weight) in targets.into_iter().zip(self.actions[action.0 as usize].weights.iter()) {
            self.matrix.push(target, weight.rounded);
        }
        self.matrix.end_row();
        self.rows.push((action, times));
    }

    /// A state with no row misses the goal.
    pub(super) fn end_state(&mut self) {
        if self.matrix.first_row.last() == Some(&(self.rows.len() as u32)) {
            self.add_row(Self::SKIP, 1, [MISSED]);
        }
        self.matrix.end_state();
    }

    fn row(&self, row: usize) -> (&Action, u32) {
        (&self.actions[self.rows[row].0.0 as usize], self.rows[row].1)
    }

    /// Whether a scheduler can get to where the goal is out of reach, or where it can spend time or earn without end. To
    /// stay in any other end component is no choice of one that lets time pass.
    fn may_never_end(&self) -> bool {
        let (matrix, predecessors) = (&self.matrix, Predecessors::new(&self.matrix));
        let mut reaches: Vec<_> = (0..self.len()).map(|state| state == GOAL as usize).collect();
        predecessors.attract(&mut reaches, |_, _| true);
        let mut is_inner = vec![true; matrix.row_count()];
        end_components(matrix, &mut is_inner);
        let counts = |row: usize| is_inner[row] && (self.row(row).0.takes_time || !self.row(row).0.reward.is_zero());
        let mut is_endless: Vec<_> = (0..self.len()).map(|it| !reaches[it] || matrix.rows(it).any(counts)).collect();
        predecessors.attract(&mut is_endless, |_, _| true);
        is_endless[START as usize]
    }

    /// Whether doubles hold its numbers with the accuracy that the solvers count on.
    fn suits_doubles(&self) -> bool {
        self.actions.iter().all(|action| {
            (action.reward.is_zero() || (1e-100..1e100).contains(&action.rounded_reward))
                && action.weights.iter().all(|weight| weight.rounded >= LEAST_PROBABILITY)
        })
    }

    /// A lower and an upper bound on the value of `START`. With none, a bound is infinite.
    pub(super) fn solve(&self, optimum: Optimum, job: Job, epsilon: f64) -> [Option<Rational>; 2] {
        let (optimum, objective) = match optimum {
            Optimum::Max if self.may_never_end() => return [None, None],
            Optimum::Max => (surely_equations::Optimum::Max, Objective::TotalReward),
            Optimum::Min => (surely_equations::Optimum::Min, Objective::ReachabilityReward),
        };
        let terminals: Vec<_> = (0..self.len()).map(|state| (state == GOAL as usize).then_some(false)).collect();
        let rewards =
            (0..self.rows.len()).map(|row| self.row(row)).map(|(it, times)| it.rounded_reward * f64::from(times));
        let (budget, threads) = (job.budget, job.settings.thread_count());
        let bytes = budget.memory_bytes_or(SOLVER_BYTES).saturating_sub(3 * self.matrix.bytes());
        let problem = Problem {
            matrix: &self.matrix,
            exit_rates: &[],
            terminals: &terminals,
            rewards: Cow::Owned(rewards.collect()),
            optimum,
            cap: f64::INFINITY,
            epsilon: epsilon / 4.0,
            environment: Environment { budget, bytes, threads, eliminates: true, squares: false },
            sweeps: &SweepCounter::default(),
        };
        let mut values = vec![Interval::NOT_NEGATIVE; self.len()];
        problem.fix_terminals(&mut values);
        if !self.suits_doubles() || unbounded::solve(&problem, objective, &mut values).is_err() {
            return [Some(Rational::zero()), None];
        }
        let value = values[START as usize];
        let is_worth_it = !value.is_point() && self.matrix.targets.len() <= MAX_EXACT_ENTRIES;
        let exact = || meter::limited(EXACT_WORK, || self.exactly(&problem, &values))?;
        match is_worth_it.then(|| budget.run(exact).ok()?).flatten() {
            Some(exact) => [Some(exact.clone()), Some(exact)],
            None => [value.low, value.high].map(Rational::from_float),
        }
    }

    /// By policy iteration, from a policy that the `bounds` suggest.
    fn exactly(&self, problem: &Problem, bounds: &[Interval]) -> Option<Rational> {
        let mut values: Vec<_> = bounds.iter().map(|bounds| (!bounds.is_infinite()).then(Rational::zero)).collect();
        let is_open: Vec<_> = bounds.iter().map(|bounds| !bounds.is_infinite() && bounds.high > 0.0).collect();
        let is_promising = |row, state| problem.may_be_best(row, state, bounds);
        let mut policy = proper_policy(&self.matrix, &is_open, &values, is_promising).ok()?;
        let rows = || (0..self.rows.len()).map(|row| self.row(row));
        meter::spend(self.matrix.targets.len() as u64 / 2);
        let weights: Vec<_> = rows().flat_map(|(action, _)| action.weights.iter().map(|it| it.exact.clone())).collect();
        let reward = |(action, times): (&Action, u32)| match times {
            _ if times.is_one() => action.reward.clone(),
            _ => &action.reward * Rational::from_integer(times.into()),
        };
        let rewards: Vec<_> = rows().map(reward).collect();
        let open: Vec<_> = (0..self.len() as u32).rev().filter(|state| is_open[*state as usize]).collect();
        Bellman { matrix: &self.matrix, weights: &weights, rewards: &rewards, optimum: problem.optimum }
            .iterate_policies(&open, &mut policy, &mut values, Evaluation::Topological, &mut WorkLimit::none())
            .ok()?;
        values.swap_remove(START as usize)
    }
}
