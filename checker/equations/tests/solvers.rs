//! The solvers on seeded random matrices, against plain value iteration and against each other.
#![allow(clippy::unwrap_used)]

use num_traits::ToPrimitive;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use surely_budget::{Budget, Stop, meter};
use surely_equations::policy_iteration::{Bellman, Evaluation};
use surely_equations::{
    Environment, Matrix, Objective, Optimum, Problem, Scalar, SweepCounter, Termination, WorkLimit, bounded, inductive,
    unbounded,
};
use surely_numbers::{Interval, ROUNDING, Rational};

const STATES: usize = 9;
const GOAL: usize = STATES - 1;
const TRAP: usize = STATES - 2;

/// With its exact weights. Many rows have one entry, so end components are common.
fn random_mdp(seed: u64) -> (Matrix, Vec<Rational>) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let (mut matrix, mut weights) = (Matrix { error: ROUNDING, ..Matrix::new(true) }, Vec::new());
    for state in 0..STATES {
        for _ in 0..random.random_range(1..=3) {
            let mut shares: Vec<i32> = (0..random.random_range(1..=2)).map(|_| random.random_range(1..5)).collect();
            let mut targets: Vec<usize> =
                shares.iter().map(|_| if state < TRAP { random.random_range(0..STATES) } else { state }).collect();
            // Sure ways to the goal would make most values 1.
            if state < TRAP && targets.contains(&GOAL) {
                shares.push(1);
                targets.push(TRAP);
            }
            let total: i32 = shares.iter().sum();
            for (share, target) in shares.into_iter().zip(targets) {
                matrix.push(target as u32, f64::from(share) / f64::from(total));
                weights.push(Rational::new(share.into(), total.into()));
            }
            matrix.end_row();
        }
        matrix.end_state();
    }
    (matrix, weights)
}

fn by_value_iteration(matrix: &Matrix) -> Vec<f64> {
    let mut values: Vec<f64> = (0..STATES).map(|state| f64::from(state == GOAL)).collect();
    for state in (0..TRAP).cycle().take(2_000 * TRAP) {
        let mean = |row| matrix.entries(row).map(|(target, weight)| weight * values[target]).sum();
        values[state] = matrix.rows(state).map(mean).fold(0.0, f64::max);
    }
    values
}

/// The greatest probabilities of reaching the goal, and a policy that attains them.
fn by_policies<T: Scalar>(matrix: &Matrix, weights: &[T]) -> (Vec<T>, Vec<usize>) {
    let open: Vec<u32> = (0..GOAL as u32).collect();
    let mut policy: Vec<usize> = (0..STATES).map(|state| matrix.rows(state).start).collect();
    let mut values = vec![Some(T::one()); STATES];
    let bellman = Bellman { matrix, weights, rewards: &[], optimum: Optimum::Max };
    bellman.iterate_policies(&open, &mut policy, &mut values, Evaluation::Topological, &mut WorkLimit::none()).unwrap();
    (values.into_iter().flatten().collect(), policy)
}

fn problem<'a>(
    matrix: &'a Matrix,
    terminals: &'a [Option<bool>],
    budget: &'a Budget,
    sweeps: &'a SweepCounter,
) -> Problem<'a> {
    let environment = Environment { budget, bytes: 1 << 30, threads: 1, eliminates: true, squares: false };
    let (rewards, optimum) = (Vec::new().into(), Optimum::Max);
    Problem { matrix, exit_rates: &[], terminals, rewards, optimum, cap: 1.0, epsilon: 1e-6, environment, sweeps }
}

#[track_caller]
fn assert_encloses(Interval { low, high }: Interval, value: &Rational, width: f64) {
    let around = Interval::around(value);
    assert!(low <= around.low && around.high <= high && high - low <= width, "{value} in [{low}, {high}]");
}

#[test]
fn policy_iteration_finds_the_least_fixpoint() {
    let mut fractions = 0;
    for (matrix, weights) in (0..60).map(random_mdp) {
        let (exact, guesses) = (by_policies(&matrix, &weights).0, by_policies(&matrix, &matrix.weights).0);
        for (state, expected) in by_value_iteration(&matrix).into_iter().enumerate() {
            assert!((exact[state].to_f64().unwrap() - expected).abs() < 1e-9, "{matrix:?}");
            assert!((guesses[state] - expected).abs() < 1e-9, "{matrix:?}");
        }
        fractions += usize::from(!exact[0].is_integer());
    }
    assert!(fractions > 30, "{fractions}");
}

#[test]
fn inductive_bounds_are_tight_for_good_guesses_and_sound_for_any() {
    let goal: Vec<bool> = (0..STATES).map(|state| state == GOAL).collect();
    for (matrix, weights) in (0..100).map(random_mdp) {
        let (exact, (guesses, policy)) = (by_policies(&matrix, &weights).0, by_policies(&matrix, &matrix.weights));
        let mut chain = Matrix::new(false);
        for row in policy {
            matrix.entries(row).for_each(|(target, weight)| chain.push(target as u32, weight));
            chain.end_row();
        }
        let bounds = |guesses: &[f64]| {
            let lows = inductive::lower_bounds(&chain, &goal, guesses);
            lows.zip(inductive::upper_bounds(&matrix, &goal, guesses))
        };
        let poor = [0.0, 1.0, f64::NAN].map(|guess| bounds(&[guess; STATES]));
        let all = poor.into_iter().flatten().map(|bounds| (bounds, 1.0)).chain([(bounds(&guesses).unwrap(), 1e-9)]);
        for ((lows, highs), width) in all {
            (0..STATES)
                .for_each(|state| assert_encloses(Interval::new(lows[state], highs[state]), &exact[state], width));
        }
    }
}

#[test]
fn bounds_in_doubles_contain_the_exact_values() {
    let terminals: Vec<_> = (0..STATES).map(|state| (state == GOAL).then_some(true)).collect();
    let (budget, sweeps) = Default::default();
    for (matrix, weights) in (0..100).map(random_mdp) {
        let (problem, mut values) = (problem(&matrix, &terminals, &budget, &sweeps), [Interval::ONE; STATES]);
        let ended = budget.run(|| unbounded::solve(&problem, Objective::Probability(false), &mut values));
        assert_eq!(ended, Ok(Ok(Termination::Finished)));
        values
            .iter()
            .zip(by_policies(&matrix, &weights).0)
            .for_each(|(bounds, exact)| assert_encloses(*bounds, &exact, 1e-6));
    }
}

#[test]
fn policy_iteration_counts_the_same_work_each_time_and_ends_at_a_limit() {
    let all = || {
        for (matrix, weights) in (0..30).map(random_mdp) {
            by_policies(&matrix, &weights);
        }
    };
    let [first, second] = [(); 2].map(|()| {
        let start = meter::spent();
        meter::limited(u64::MAX, all).unwrap();
        meter::spent() - start
    });
    assert!(first == second && first > 300, "{first} {second}");
    assert_eq!(meter::limited(first / 3, all), None);
}

/// The first state is left at the rate 1, beside two that swap 10,000 times as often, so the chain mixes slowly.
#[test]
fn an_interrupted_solver_says_so_and_keeps_sound_bounds() {
    let mut matrix = Matrix::new(false);
    for target in [1, 2, 1] {
        matrix.push(target, 1.0);
        matrix.end_row();
    }
    let (stopped, running) = (Budget::default(), Budget::default());
    stopped.stop(Stop::Time);
    let (unlimited, mut limited) = (SweepCounter::default(), SweepCounter::default());
    limited.limit = Some(100);
    for (budget, sweeps, expected) in [
        (&running, &limited, Termination::Interrupted),
        (&stopped, &unlimited, Termination::Interrupted),
        (&running, &unlimited, Termination::Finished),
    ] {
        let problem = Problem { exit_rates: &[1.0, 1e4, 1e4], ..problem(&matrix, &[None; 3], budget, sweeps) };
        let mut values = vec![Interval::ONE, Interval::point(0.5), Interval::point(0.5)];
        assert_eq!(budget.run(|| bounded::transient(&problem, 1.0, &mut values, 3)), Ok(Ok(expected)));
        assert!((values[0].low..values[0].high).contains(&(0.5 + 0.5 * (-1_f64).exp())), "{values:?}");
        assert_eq!(values[0].width() < 1e-6, expected == Termination::Finished);
    }
}
