//! Random chains that are made to have a known solution. Their weights are quotients of integers.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use surely_budget::Budget;
use surely_numbers::{Interval, ROUNDING, Rational};

use super::{Chain, Linear};
use crate::unbounded::system::{Place, System};
use crate::unbounded::{bias, residual, solve};
use crate::{Environment, Matrix, Objective, Optimum, Problem, SweepCounter, Termination};

const LEVELS: usize = 24;
const WIDTH: usize = 140;
const STATES: usize = LEVELS * WIDTH;

#[derive(Default)]
struct Setting {
    budget: Budget,
    sweeps: SweepCounter,
}

impl Setting {
    fn problem<'a>(&'a self, matrix: &'a Matrix, rewards: Vec<f64>) -> Problem<'a> {
        let environment =
            Environment { budget: &self.budget, bytes: 1 << 30, threads: 1, eliminates: true, squares: false };
        let (terminals, optimum, cap, sweeps) = (&[None; STATES], Optimum::Max, f64::INFINITY, &self.sweeps);
        let rewards = rewards.into();
        Problem { matrix, exit_rates: &[], terminals, rewards, optimum, cap, epsilon: 1e-6, environment, sweeps }
    }
}

fn matrix_of(rows: &[Vec<(usize, u64)>]) -> Matrix {
    let mut matrix = Matrix { error: 2.0 * ROUNDING, ..Matrix::new(false) };
    for row in rows {
        row.iter().for_each(|&(target, share)| matrix.push(target as u32, share as f64 / total(row) as f64));
        matrix.end_row();
    }
    matrix
}

fn total(row: &[(usize, u64)]) -> u64 {
    row.iter().map(|(_, share)| share).sum()
}

/// A sum of flows along cycles, so each state is visited as often as there is flow through it. It is not reversible,
/// and has loops and some long rows.
fn circulation(random: &mut impl Rng) -> Vec<Vec<(usize, u64)>> {
    let mut rows: Vec<_> = (0..STATES).map(|state| vec![((state + 1) % STATES, 1)]).collect();
    for cycle in 0..STATES {
        let (flow, reach) = (random.random_range(1..30), if cycle % 8 == 0 { STATES } else { 200 });
        let first = if cycle % 64 == 0 { 7 } else { cycle };
        let mut states: Vec<_> = (0..cycle % 4).map(|_| (first + random.random_range(0..reach)) % STATES).collect();
        states.push(first);
        states.iter().zip(states.iter().cycle().skip(1)).for_each(|(&from, &to)| rows[from].push((to, flow)));
    }
    rows
}

/// Each state leads to the level below with `odds` times the probability of the level above, and else along its own.
fn ladder(random: &mut impl Rng, odds: u64) -> Vec<Vec<(usize, u64)>> {
    let mut row = |level: usize| {
        let share = random.random_range(1..9);
        let moves = [(level.saturating_sub(1), odds * share), ((level + 1).min(LEVELS - 1), share), (level, 3)];
        moves.map(|(level, share)| (level * WIDTH + random.random_range(0..WIDTH), share)).to_vec()
    };
    (0..STATES).map(|state| row(state / WIDTH)).collect()
}

/// Of the levels between the first and the last, which have the values `ends`.
fn inner_system(problem: &Problem, ends: [Interval; 2]) -> System {
    let states: Vec<u32> = (WIDTH as u32..(STATES - WIDTH) as u32).collect();
    let place = |state: usize| match state / WIDTH {
        0 => Place::Outside(ends[0]),
        level if level == LEVELS - 1 => Place::Outside(ends[1]),
        _ => Place::Inside((state - WIDTH) as u32),
    };
    System::extract(problem, &states, |state| problem.reward(state), place)
}

fn by_residuals(problem: &Problem, system: &System, epsilon: f64) -> Vec<Interval> {
    let guess = vec![0.0; system.matrix.state_count()];
    problem.environment.budget.run(|| residual::solve(problem, system, guess, epsilon)).unwrap().unwrap().unwrap()
}

fn ratio(above: u128, below: u128) -> Rational {
    Rational::new(above.into(), below.into())
}

#[track_caller]
fn assert_encloses(bounds: Interval, value: &Rational, width: f64) {
    let around = Interval::around(value);
    assert!(bounds.low <= around.low && around.high <= bounds.high, "{around:?} in {bounds:?}");
    assert!(bounds.relative_width() <= width, "{bounds:?}");
}

#[test]
fn the_gain_is_enclosed_at_any_width_and_after_any_number_of_sweeps() {
    for (seed, epsilon) in (0..).zip([0.3, 1e-3, 1e-6, 1e-8]) {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (rows, mut setting) = (circulation(&mut random), Setting::default());
        let matrix = matrix_of(&rows);
        let rewards: Vec<f64> = (0..STATES).map(|state| f64::from(state < 500 && random.random())).collect();
        let times: Vec<f64> = (0..STATES).map(|_| f64::from(1 << random.random_range(0..8))).collect();
        let mean = |of: &[f64]| rows.iter().zip(of).map(|(row, &it)| u128::from(total(row)) * it as u128).sum();
        let (exact, exit_rates) = (ratio(mean(&rewards), mean(&times)), times.iter().map(|it| it.recip()));
        let exit_rates: Vec<f64> = exit_rates.collect();
        // Every other seed takes the states in an order that is copied.
        let states: Vec<u32> = (0..STATES as u32).map(|at| at * (1 + seed as u32 % 2 * 10) % STATES as u32).collect();
        let mut places = vec![0; STATES];
        states.iter().zip(0..).for_each(|(&state, place)| places[state as usize] = place);
        for (limit, termination, width) in
            [(None, Termination::Finished, epsilon), (Some(3), Termination::Interrupted, 1.0)]
        {
            setting.sweeps = SweepCounter::default();
            setting.sweeps.limit = limit;
            let problem = Problem { exit_rates: &exit_rates, epsilon, ..setting.problem(&matrix, rewards.clone()) };
            let (gain, ended) = setting.budget.run(|| bias::gain(&problem, &states, &places)).unwrap().unwrap();
            assert_encloses(gain, &exact, width);
            assert_eq!(ended, termination);
        }
    }
}

/// A level is visited a ninth as often as the one below it.
#[test]
fn a_tiny_gain_keeps_its_digits() {
    let across = |state: usize, level: usize, by: usize| level * WIDTH + (state * by + 1) % WIDTH;
    let row = |state: usize| {
        let (below, above) = ((state / WIDTH).saturating_sub(1), (state / WIDTH + 1).min(LEVELS - 1));
        vec![(across(state, below, 3), 9), (across(state, above, 11), 1), (across(state, state / WIDTH, 1), 2)]
    };
    let (matrix, setting) = (matrix_of(&(0..STATES).map(row).collect::<Vec<_>>()), Setting::default());
    let problem = setting.problem(&matrix, (0..STATES).map(|state| f64::from(state >= STATES - WIDTH)).collect());
    let mut values = vec![Interval::ZERO; STATES];
    let ended = setting.budget.run(|| solve(&problem, Objective::LongRunAverage, &mut values));
    assert_eq!(ended, Ok(Ok(Termination::Finished)));
    assert_encloses(values[0], &ratio(8, 9_u128.pow(LEVELS as u32) - 1), 1e-6);
}

/// The gambler's ruin, down to probabilities of 1e-22. The value of the goal is known only within bounds.
#[test]
fn probabilities_are_enclosed_for_any_value_outside() {
    for (odds, epsilon) in [(2, 0.1), (2, 1e-9), (10, 1e-6)] {
        let rows = ladder(&mut Xoshiro256PlusPlus::seed_from_u64(odds), odds);
        let (matrix, setting, goal) = (matrix_of(&rows), Setting::default(), Interval::new(1.0 - 5e-7, 1.0));
        let problem = setting.problem(&matrix, Vec::new());
        let system = inner_system(&problem, [Interval::ZERO, goal]);
        let values = by_residuals(&problem, &system, epsilon);
        let worth = |level: usize| u128::from(odds).pow(level as u32) - 1;
        for (state, bounds) in values.into_iter().enumerate().step_by(13) {
            for end in [goal.low, goal.high].map(|end| Rational::from_float(end).unwrap()) {
                assert_encloses(bounds, &(ratio(worth(state / WIDTH + 1), worth(LEVELS - 1)) * end), 5.1e-7 + epsilon);
            }
        }
    }
}

/// A fair gambler changes levels as often as the product of the distances to the two ends.
#[test]
fn rewards_are_enclosed() {
    for (seed, epsilon) in (0..).zip([0.1, 1e-6, 1e-9]) {
        let rows = ladder(&mut Xoshiro256PlusPlus::seed_from_u64(seed), 1);
        let (matrix, setting) = (matrix_of(&rows), Setting::default());
        let changes = rows.iter().map(|row| total(&row[..2]) as f64 / total(row) as f64);
        let problem = setting.problem(&matrix, changes.collect());
        let system = inner_system(&problem, [Interval::ZERO; 2]);
        let values = by_residuals(&problem, &system, epsilon);
        for (state, bounds) in values.into_iter().enumerate().step_by(13) {
            let level = state / WIDTH + 1;
            assert_encloses(bounds, &ratio((level * (LEVELS - 1 - level)) as u128, 1), epsilon);
        }
    }
}

/// No path climbs past the middle level, so those below it never get to the goal.
#[test]
fn states_that_earn_nothing_have_the_value_0() {
    let mut rows = ladder(&mut Xoshiro256PlusPlus::seed_from_u64(0), 1);
    rows[LEVELS / 2 * WIDTH..][..WIDTH].iter_mut().for_each(|row| _ = row.remove(1));
    let (matrix, setting) = (matrix_of(&rows), Setting::default());
    let problem = setting.problem(&matrix, Vec::new());
    let system = inner_system(&problem, [Interval::ZERO, Interval::ONE]);
    let values = by_residuals(&problem, &system, 1e-6);
    for (state, bounds) in values.into_iter().enumerate().step_by(13) {
        let above = (state / WIDTH + 1).saturating_sub(LEVELS / 2);
        assert_encloses(bounds, &ratio(above as u128, (LEVELS / 2 - 1) as u128), 1e-6);
    }
}

/// All states are left alike and seldom, so a guess that is a thousand times too great has small residuals.
#[test]
fn a_guess_that_is_far_too_great_gives_no_wide_bounds() {
    let mut rows = circulation(&mut Xoshiro256PlusPlus::seed_from_u64(0));
    for (state, row) in rows.iter_mut().enumerate() {
        let sum = total(row);
        row.iter_mut().for_each(|(_, share)| *share *= 1_000_000_000);
        row.push((STATES, 1000 * sum));
        row.extend((state > 0).then_some((STATES + 1, sum)));
    }
    let (matrix, setting) = (matrix_of(&rows), Setting::default());
    let problem = setting.problem(&matrix, Vec::new());
    let place = |state: usize| match state.checked_sub(STATES) {
        None => Place::Inside(state as u32),
        Some(end) => Place::Outside(Interval::point(end as f64)),
    };
    let system = System::extract(&problem, &Vec::from_iter(0..STATES as u32), |_| 0.0, place);
    let widest = |start: f64| {
        let solved = setting.budget.run(|| residual::solve(&problem, &system, vec![start; STATES], 0.1));
        solved.unwrap().unwrap().map(|values| values.iter().map(|it| it.relative_width()).fold(0.0, f64::max))
    };
    assert!(widest(1e-3).is_some_and(|width| width <= 0.1));
    assert_eq!(widest(1.0).filter(|&width| width > 0.1), None);
}

#[test]
fn threads_change_no_digit() {
    let mut matrix = matrix_of(&circulation(&mut Xoshiro256PlusPlus::seed_from_u64(0)));
    matrix.weights.iter_mut().for_each(|weight| *weight *= 0.99);
    let [alone, shared] = [1, 3].map(|threads| {
        let (setting, mut values) = (Setting::default(), vec![0.0; STATES]);
        let mut problem = setting.problem(&matrix, Vec::new());
        problem.environment.threads = threads;
        let is_solved = setting.budget.run(|| {
            let mut linear = Linear::new(&problem, Chain::whole(&matrix), |_| 0.01).unwrap();
            linear.parallel_entries = usize::MAX;
            linear.solve(&|state| (state % 5) as f64, &mut values, 1e-9, 1000)
        });
        assert_eq!(is_solved, Ok(Ok(true)));
        values
    });
    assert_eq!(alone, shared);
}
