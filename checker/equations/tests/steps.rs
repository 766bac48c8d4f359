//! Many steps in seeded random mdps, against one step after another on the bounds.
#![allow(clippy::unwrap_used)]

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use surely_budget::Budget;
use surely_equations::{Environment, Matrix, Optimum, Problem, SweepCounter, bounded};
use surely_numbers::{Interval, ROUNDING};

const STATES: usize = 3_001;
const STEPS: u64 = 70;

/// The states lead to some near them, mostly further on, so many are sure to meet a terminal state, or too far from one.
fn corridor(random: &mut Xoshiro256PlusPlus) -> Matrix {
    let mut matrix = Matrix { error: ROUNDING, ..Matrix::new(true) };
    for state in 0..STATES {
        for _ in 0..random.random_range(1..=3) {
            let rare = if state % 900 < 300 { 1e-30 } else { 1.0 };
            let shares = [3.0, rare, 7.0 * rare];
            let shares = &shares[..random.random_range(1..=3)];
            for share in shares {
                let target = (state + random.random_range(0..30)).saturating_sub(state / 100 % 2 * 8).min(STATES - 1);
                matrix.push(target as u32, share / shares.iter().sum::<f64>());
            }
            matrix.end_row();
        }
        matrix.end_state();
    }
    matrix
}

#[test]
fn many_steps_agree_with_single_ones_and_keep_0_and_1_exact() {
    let (budget, sweeps) = (Budget::default(), SweepCounter::default());
    let (mut differing, mut zeros, mut ones) = (0, 0, 0);
    for seed in 0..4 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (matrix, earns) = (corridor(&mut random), seed >= 2);
        let terminal = |state| match state {
            200..260 | 2_900.. => Some(!earns),
            _ => (state == 150 || state == 2_800).then_some(false),
        };
        let terminals: Vec<_> = (0..STATES).map(terminal).collect();
        let reward = |_| if random.random_range(0..9) == 0 { random.random() } else { 0.0 };
        let mut problem = Problem {
            matrix: &matrix,
            exit_rates: &[],
            terminals: &terminals,
            rewards: (0..if earns { matrix.row_count() } else { 0 }).map(reward).collect(),
            optimum: if seed % 2 == 0 { Optimum::Max } else { Optimum::Min },
            cap: if earns { f64::INFINITY } else { 1.0 },
            epsilon: 1e-6,
            environment: Environment { budget: &budget, bytes: 1 << 30, threads: 1, eliminates: false, squares: false },
            sweeps: &sweeps,
        };
        let (mut single, mut next) = (vec![Interval::ZERO; STATES], vec![Interval::ZERO; STATES]);
        for _ in 0..STEPS {
            bounded::step(&problem, &single, &mut next, 0..STATES);
            std::mem::swap(&mut single, &mut next);
        }
        let mut all = Vec::new();
        for (wanted, threads) in [(STATES, 1), (40, 1), (1_500, 2)] {
            let mut many = vec![Interval::ZERO; STATES];
            problem.environment.threads = threads;
            budget.run(|| bounded::steps(&problem, STEPS, &mut many, wanted)).unwrap().unwrap();
            for (many, single) in many[..wanted].iter().zip(&single) {
                let overlap = many.low <= single.high && single.low <= many.high;
                assert!(overlap && many.relative_width() < 1e-11, "{many:?} and {single:?}");
                assert!(many == single || !(many.is_point() || single.is_point()), "{many:?} and {single:?}");
            }
            all = if wanted == STATES { many } else { all };
        }
        differing += all.iter().zip(&single).filter(|(many, single)| many != single).count();
        zeros += all.iter().filter(|it| **it == Interval::ZERO).count();
        ones += all.iter().filter(|it| **it == Interval::ONE).count();
    }
    assert!(differing > 2_000 && zeros > 1_000 && ones > 400, "{differing} {zeros} {ones}");
}
