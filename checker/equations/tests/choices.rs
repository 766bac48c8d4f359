//! Policy iteration on seeded mdps that are large enough for it, against plain value iteration and closed forms.
#![allow(clippy::unwrap_used)]

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use surely_equations::{Environment, Matrix, Objective, Optimum, Problem, SweepCounter, Termination, unbounded};
use surely_numbers::{Interval, ROUNDING};

struct Mdp {
    matrix: Matrix,
    rewards: Vec<f64>,
    terminals: Vec<Option<bool>>,
}

impl Mdp {
    /// A row is its reward, and its targets with their weights.
    fn new(count: usize, mut rows: impl FnMut(usize) -> Vec<(f64, Vec<(usize, f64)>)>) -> Self {
        let (mut matrix, mut rewards) = (Matrix { error: 2.0 * ROUNDING, ..Matrix::new(true) }, Vec::new());
        for state in 0..count {
            for (reward, entries) in rows(state) {
                entries.into_iter().for_each(|(target, weight)| matrix.push(target as u32, weight));
                matrix.end_row();
                rewards.push(reward);
            }
            matrix.end_state();
        }
        Self { matrix, rewards, terminals: vec![None; count] }
    }

    /// A ring on which each row may go one step on, and else goes somewhere near. So every policy gets everywhere.
    fn ring(seed: u64, count: usize) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        Self::new(count, |state| {
            let rows = 0..random.random_range(1..=3);
            let row = |_| {
                let mut near = || (state + count + random.random_range(0..8) - 3) % count;
                let entries = vec![((state + 1) % count, 0.25), (near(), 0.5), (near(), 0.25)];
                (f64::from(random.random_range(u8::from(seed.is_multiple_of(2))..5)), entries)
            };
            rows.map(row).collect()
        })
    }

    /// The bounds, and the sweeps that they took.
    fn solve(&self, objective: Objective, optimum: Optimum, eliminates: bool) -> (Vec<Interval>, u64) {
        self.solve_within(1e-6, objective, optimum, eliminates)
    }

    fn solve_within(
        &self,
        epsilon: f64,
        objective: Objective,
        optimum: Optimum,
        eliminates: bool,
    ) -> (Vec<Interval>, u64) {
        let (budget, mut sweeps): (_, SweepCounter) = Default::default();
        sweeps.limit = Some(100_000);
        let is_probability = matches!(objective, Objective::Probability(_));
        let problem = Problem {
            matrix: &self.matrix,
            exit_rates: &[],
            terminals: &self.terminals,
            rewards: if is_probability { &[][..] } else { &self.rewards }.into(),
            optimum,
            cap: if is_probability { 1.0 } else { f64::INFINITY },
            epsilon,
            environment: Environment { budget: &budget, bytes: 1 << 30, threads: 1, eliminates, squares: false },
            sweeps: &sweeps,
        };
        let mut values = vec![Interval::ZERO; self.terminals.len()];
        problem.fix_terminals(&mut values);
        assert_eq!(budget.run(|| unbounded::solve(&problem, objective, &mut values)), Ok(Ok(Termination::Finished)));
        (values, sweeps.count())
    }

    /// The best value of a state one step before `values`.
    fn step(&self, state: usize, values: &[f64], optimum: Optimum, earns: bool) -> f64 {
        let value = |row: usize| {
            let reward = if earns { self.rewards[row] } else { 0.0 };
            self.matrix.entries(row).fold(reward, |sum, (target, weight)| sum + weight * values[target])
        };
        self.matrix.rows(state).map(value).reduce(if optimum == Optimum::Max { f64::max } else { f64::min }).unwrap()
    }

    fn by_value_iteration(&self, optimum: Optimum, earns: bool) -> Vec<f64> {
        let mut values: Vec<f64> = self.terminals.iter().map(|it| f64::from(*it == Some(true))).collect();
        let mut has_moved = true;
        while std::mem::take(&mut has_moved) {
            for state in (0..values.len()).rev().filter(|&state| self.terminals[state].is_none()) {
                let new = self.step(state, &values, optimum, earns);
                has_moved |= new > std::mem::replace(&mut values[state], new) * (1.0 + 1e-14);
            }
        }
        values
    }

    /// With the sweeps that it took to get seven digits.
    fn by_relative_value_iteration(&self, optimum: Optimum) -> (f64, u64) {
        let (mut values, mut sweeps) = (vec![0.0; self.terminals.len()], 0);
        loop {
            let rise = |state| self.step(state, &values, optimum, true) - values[state];
            let rises: Vec<f64> = (0..values.len()).map(rise).collect();
            let range = rises.iter().map(|&rise| Interval::point(rise)).reduce(Interval::hull).unwrap();
            if range.relative_width() < 1e-10 {
                return (range.middle(), sweeps);
            }
            sweeps += u64::from(range.relative_width() > 1e-7);
            values.iter_mut().zip(rises).for_each(|(value, rise)| *value += 0.8 * (rise - range.low));
        }
    }
}

#[track_caller]
fn assert_encloses(bounds: Interval, value: f64) {
    let near = Interval::point(value).widened(2e-10);
    assert!(
        bounds.low <= near.high && near.low <= bounds.high && bounds.relative_width() <= 1e-6,
        "{value} {bounds:?}"
    );
}

#[test]
fn probabilities_and_costs_agree_with_value_iteration() {
    for seed in 0..4 {
        let mut mdp = Mdp::ring(seed, 24);
        for (objective, earns) in [(Objective::Probability(false), false), (Objective::ReachabilityReward, true)] {
            (mdp.terminals[0], mdp.terminals[12]) = (Some(false), Some(!earns));
            for optimum in [Optimum::Min, Optimum::Max] {
                let expected = mdp.by_value_iteration(optimum, earns);
                for eliminates in [false, true] {
                    let (bounds, sweeps) = mdp.solve(objective, optimum, eliminates);
                    bounds.iter().zip(&expected).for_each(|(bounds, value)| assert_encloses(*bounds, *value));
                    assert!(!eliminates || sweeps < 128, "{seed} {objective:?} {optimum:?}: {sweeps}");
                }
            }
        }
    }
}

/// Going back is cheap, so values from 0 would take a million sweeps to show that it leads nowhere.
#[test]
fn a_least_cost_is_not_misled_by_cheap_cycles() {
    const LENGTH: usize = 1000;
    let mut mdp = Mdp::new(LENGTH + 1, |state| {
        vec![(0.001, vec![(state.saturating_sub(1), 1.0)]), (1.0, vec![(LENGTH.min(state + 1), 0.5), (state, 0.5)])]
    });
    mdp.terminals[LENGTH] = Some(false);
    let (bounds, sweeps) = mdp.solve(Objective::ReachabilityReward, Optimum::Min, false);
    (0..LENGTH).for_each(|state| assert_encloses(bounds[state], 2.0 * (LENGTH - state) as f64));
    assert!(sweeps < 20, "{sweeps}");
}

/// Each fair step keeps the expected position, whichever way it goes.
#[test]
fn a_fair_walk_on_a_square_ends_on_a_side_in_proportion() {
    const SIDE: usize = 41;
    let mut mdp = Mdp::new(SIDE * SIDE, |state| {
        let (x, y) = (state / SIDE, state % SIDE);
        let row = |across: f64| {
            let places =
                [(x.saturating_sub(1), y), ((x + 1) % SIDE, y), (x, (y + 1) % SIDE), (x, (y + SIDE - 1) % SIDE)];
            (
                0.0,
                places
                    .map(|(x, y)| x * SIDE + y)
                    .into_iter()
                    .zip([across, across, 0.5 - across, 0.5 - across])
                    .collect(),
            )
        };
        vec![row(0.25), row(0.125)]
    });
    mdp.terminals[..SIDE].fill(Some(false));
    mdp.terminals[SIDE * (SIDE - 1)..].fill(Some(true));
    for optimum in [Optimum::Min, Optimum::Max] {
        let (bounds, _) = mdp.solve(Objective::Probability(false), optimum, false);
        (0..SIDE * SIDE).for_each(|state| assert_encloses(bounds[state], (state / SIDE) as f64 / (SIDE - 1) as f64));
    }
}

#[test]
fn gains_agree_with_relative_value_iteration_in_fewer_sweeps() {
    let (mut guessed, mut plain) = (0, 0);
    for mdp in (0..3).map(|seed| Mdp::ring(seed, 70)) {
        for optimum in [Optimum::Min, Optimum::Max] {
            let (expected, sweeps) = mdp.by_relative_value_iteration(optimum);
            let (bounds, taken) = mdp.solve(Objective::LongRunAverage, optimum, false);
            assert_encloses(bounds[0], expected);
            (guessed, plain) = (guessed + taken, plain + sweeps);
        }
    }
    assert!(3 * guessed < plain, "{guessed} {plain}");
}

/// Each state can be kept for ever, so most policies have many recurrent classes.
#[test]
fn the_best_gain_is_that_of_the_best_place_to_stay() {
    for (count, moving, eliminates) in [(1200, 0.25, false), (50, 2_f64.powi(-30), true)] {
        let stay = |state: usize| 1.0 + ((state * 37 + 5) % count) as f64 / 32.0;
        let mdp = Mdp::new(count, |state| {
            let on = [(1, 2.0 * moving), (30, moving), (0, 1.0 - 3.0 * moving)];
            let on = on.map(|(step, weight)| ((state + step) % count, weight));
            vec![(stay(state), vec![(state, 1.0)]), (1.5, on.to_vec())]
        });
        for (optimum, gain) in [(Optimum::Min, 1.0), (Optimum::Max, 1.0 + (count - 1) as f64 / 32.0)] {
            let (bounds, sweeps) = mdp.solve(Objective::LongRunAverage, optimum, eliminates);
            assert_encloses(bounds[0], gain);
            assert!(sweeps < 5_000, "{sweeps}");
        }
    }
}

/// A part wears in rare steps. Serving it costs 1, and its failure at the last step costs `FAILURE`.
#[test]
fn a_stiff_mdp_gets_its_gain() {
    const FAILURE: f64 = 3.0;
    for (stages, wear) in [(5, 1e-12), (200, 1e-9)] {
        let mdp = Mdp::new(stages + 1, |state| match state {
            0 => vec![(0.0, vec![(1, wear), (0, 1.0 - wear)])],
            _ if state == stages => vec![(FAILURE, vec![(0, 1.0)])],
            _ => vec![(0.0, vec![(state + 1, wear), (state, 1.0 - wear)]), (1.0, vec![(0, 1.0)])],
        });
        let gain = |cost: f64, stages: usize| cost / (stages as f64 / wear + 1.0);
        for (optimum, gain) in [(Optimum::Min, gain(1.0, stages - 1)), (Optimum::Max, gain(1.0, 1))] {
            let (bounds, sweeps) = mdp.solve(Objective::LongRunAverage, optimum, true);
            assert_encloses(bounds[0], gain);
            assert!(sweeps < 2_000, "{sweeps}");
        }
    }
}

/// The bias of a queue grows with the square of its length, so it has fewer digits to spare than its differences.
#[test]
fn sweeps_end_where_the_values_run_out_of_digits() {
    const LENGTH: usize = 300;
    let mdp = Mdp::new(LENGTH + 1, |state| {
        let row = |up: f64| (state as f64, vec![(LENGTH.min(state + 1), up), (state.saturating_sub(1), 1.0 - up)]);
        vec![row(0.1), row(0.2)]
    });
    for eliminates in [false, true] {
        let (bounds, sweeps) = mdp.solve_within(1e-13, Objective::LongRunAverage, Optimum::Min, eliminates);
        assert_encloses(bounds[0], 0.125);
        assert!(sweeps < 5_000, "{sweeps}");
    }
}

#[test]
fn sweeps_end_where_a_stiff_mdp_cannot_get_the_digits_that_are_asked() {
    const RARE: f64 = 1e-9;
    let mdp = Mdp::new(3, |state| match state {
        0 => [RARE, 2.0 * RARE].map(|rare| (1.0, vec![(1, rare), (0, 1.0 - rare)])).to_vec(),
        1 => vec![(0.0, vec![(2, RARE), (1, 1.0 - RARE)])],
        _ => vec![(0.0, vec![(0, 1.0)])],
    });
    let (bounds, _) = mdp.solve_within(1e-13, Objective::LongRunAverage, Optimum::Max, true);
    assert_encloses(bounds[0], 1.0 / (2.0 + RARE));
}

/// To search the row for each of its targets would take the square of its length.
#[test]
fn a_least_cost_may_have_a_long_row() {
    const LENGTH: usize = 1 << 15;
    let mut mdp = Mdp::new(LENGTH + 2, |state| match state {
        0 => vec![(1.0, (2..LENGTH + 2).map(|target| (target, 1.0 / LENGTH as f64)).collect())],
        _ => [1.0, 2.0].map(|cost| (cost, vec![(0, 0.5), (1, 0.5)])).to_vec(),
    });
    mdp.terminals[1] = Some(false);
    assert_encloses(mdp.solve(Objective::ReachabilityReward, Optimum::Min, false).0[0], 4.0);
}
