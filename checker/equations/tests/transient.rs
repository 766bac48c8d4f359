//! Time bounds of thousands of jumps on seeded random chains, against plain uniformisation and closed forms.
#![allow(clippy::unwrap_used)]

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use surely_budget::Budget;
use surely_equations::{Environment, Matrix, Optimum, Problem, SweepCounter, Termination, bounded};
use surely_numbers::{Interval, ROUNDING};

const EPSILON: f64 = 1e-6;

/// The first state is the start. A state with no rates is terminal, and true if its value is 1.
#[derive(Clone)]
struct Question {
    rates: Vec<Vec<(usize, f64)>>,
    /// At the end or, if they accumulate, for each unit of time.
    values: Vec<f64>,
    accumulates: bool,
    time: f64,
    /// How far above each value its upper bound lies, as a share of it.
    doubt: f64,
    threads: usize,
    most_sweeps: Option<u64>,
}

impl Question {
    fn new(rates: Vec<Vec<(usize, f64)>>, values: Vec<f64>, time: f64) -> Self {
        Self { rates, values, accumulates: false, time, doubt: 0.0, threads: 1, most_sweeps: None }
    }

    fn exit_rates(&self) -> Vec<f64> {
        self.rates.iter().map(|row| row.iter().map(|it| it.1).sum()).collect()
    }

    fn jumps(&self) -> f64 {
        self.time * self.exit_rates().into_iter().fold(0.0, f64::max)
    }

    /// With the number of sweeps.
    fn solve(&self, wanted: usize) -> (Vec<Interval>, Termination, f64) {
        let (mut matrix, mut exit_rates) = (Matrix { error: 8.0 * ROUNDING, ..Matrix::new(false) }, self.exit_rates());
        let mut terminals = vec![None; exit_rates.len()];
        for (state, row) in self.rates.iter().enumerate() {
            row.iter().for_each(|&(target, rate)| matrix.push(target as u32, rate / exit_rates[state]));
            if row.is_empty() {
                matrix.push(state as u32, 1.0);
                (exit_rates[state], terminals[state]) = (1.0, Some(self.values[state] == 1.0));
            }
            matrix.end_row();
        }
        let (budget, mut sweeps) = (Budget::default(), SweepCounter::default());
        sweeps.limit = self.most_sweeps;
        let earned = self.values.iter().zip(&exit_rates).map(|(value, rate)| value / rate).filter(|_| self.accumulates);
        let threads = self.threads;
        let problem = Problem {
            matrix: &matrix,
            exit_rates: &exit_rates,
            terminals: &terminals,
            rewards: earned.collect(),
            optimum: Optimum::Max,
            cap: if self.accumulates { f64::INFINITY } else { 1.0 },
            epsilon: EPSILON,
            environment: Environment { budget: &budget, bytes: 1 << 30, threads, eliminates: false, squares: false },
            sweeps: &sweeps,
        };
        let mut values = self.values.iter().map(|&it| Interval::new(it, (it * (1.0 + self.doubt)).min(1.0))).collect();
        let termination = budget.run(|| bounded::transient(&problem, self.time, &mut values, wanted)).unwrap().unwrap();
        values.truncate(wanted);
        (values, termination, sweeps.count() as f64)
    }

    /// Sums the series of the exponential over short stretches, and is good to about eleven digits.
    fn by_series(&self) -> Vec<f64> {
        let (exit_rates, stretches) = (self.exit_rates(), (self.jumps() / 400.0).ceil());
        let (rate, mean) = (self.jumps() / self.time, self.jumps() / stretches);
        let mut chances = vec![(-mean).exp()];
        (1..600).for_each(|jumps| chances.push(chances[jumps - 1] * mean / jumps as f64));
        let (mut values, mut earned) = (self.values.clone(), vec![0.0; exit_rates.len()]);
        for _ in 0..stretches as usize {
            let mut term = std::mem::replace(&mut values, vec![0.0; exit_rates.len()]);
            for (jumps, chance) in chances.iter().enumerate() {
                let (time, old) = (chances[jumps + 1..].iter().sum::<f64>() / rate, term.clone());
                for (state, row) in self.rates.iter().enumerate() {
                    values[state] += chance * old[state];
                    earned[state] += time * old[state];
                    let moved: f64 = row.iter().map(|&(target, rate)| rate * old[target]).sum();
                    term[state] = (moved + (rate - exit_rates[state]).max(0.0) * old[state]) / rate;
                }
            }
        }
        if self.accumulates { earned } else { values }
    }

    /// For the start alone and for all states. Gives the most sweeps.
    #[track_caller]
    fn assert_tight_around(&self, expected: &[f64]) -> f64 {
        let sweeps = [1, expected.len()].map(|wanted| {
            let (bounds, termination, sweeps) = self.solve(wanted);
            assert_eq!(termination, Termination::Finished);
            assert_encloses(&bounds, expected, EPSILON + 1.01 * self.doubt);
            sweeps
        });
        sweeps[0].max(sweeps[1])
    }
}

#[track_caller]
fn assert_encloses(bounds: &[Interval], expected: &[f64], width: f64) {
    for (bounds, value) in bounds.iter().zip(expected) {
        let contains = bounds.low <= value * (1.0 + 1e-11) && value * (1.0 - 1e-11) <= bounds.high;
        assert!(contains && bounds.relative_width() <= width, "{value:e} in {bounds:?}");
    }
}

/// A ring with random short cuts. Its states swap quickly in pairs, or go round it quickly.
fn ring(random: &mut Xoshiro256PlusPlus, count: usize, swapping: f64, circling: f64) -> Vec<Vec<(usize, f64)>> {
    let mut row = |state: usize| {
        let far = (state + random.random_range(2..count - 1)) % count;
        let rates = [(state ^ 1, swapping), ((state + 1) % count, circling), (far, 1.0)];
        rates.map(|(target, rate)| (target, rate * random.random_range(0.5..1.0))).to_vec()
    };
    (0..count).map(&mut row).collect()
}

/// Adds a terminal state with that `value`, which two states lead to at that `rate`.
fn absorbed(mut rates: Vec<Vec<(usize, f64)>>, rate: f64, value: f64, time: f64) -> Question {
    let count = rates.len();
    [count / 3, count / 2].into_iter().for_each(|state| rates[state].push((count, rate)));
    rates.push(Vec::new());
    Question::new(rates, (0..=count).map(|state| if state == count { value } else { 1.0 - value }).collect(), time)
}

/// A value at the end, one that accumulates, and the probabilities of being absorbed and of lasting.
fn questions(seed: u64, count: usize, swapping: f64, circling: f64, time: f64) -> [Question; 4] {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let rates = ring(&mut random, count, swapping, circling);
    let at_end = Question::new(rates.clone(), (0..count).map(|_| random.random::<f64>().powi(4)).collect(), time);
    let [reached, lasting] = [1.0, 0.0].map(|value| absorbed(rates.clone(), 5.0, value, time));
    [Question { accumulates: true, ..at_end.clone() }, at_end, reached, lasting]
}

#[test]
fn a_stiff_chain_that_has_not_mixed_takes_far_fewer_sweeps_than_jumps() {
    for question in (0..2).flat_map(|seed| questions(seed, 60, 1500.0, 1.0, 3.0)) {
        let sweeps = question.assert_tight_around(&question.by_series());
        assert!(sweeps < question.jumps() / 3.0, "{sweeps} for {}", question.jumps());
    }
}

/// The polynomials grow most in such a chain.
#[test]
fn a_chain_that_goes_round_quickly_takes_hardly_more_sweeps_than_jumps() {
    for question in [(2, 1.0), (3, 800.0)].into_iter().flat_map(|it| questions(it.0, 120, it.1, 1000.0 - it.1, 2.5)) {
        let sweeps = question.assert_tight_around(&question.by_series());
        assert!(sweeps < question.jumps() + 1200.0, "{sweeps} for {}", question.jumps());
    }
}

#[test]
fn a_value_far_below_the_others_keeps_its_digits() {
    let mut rates = ring(&mut Xoshiro256PlusPlus::seed_from_u64(4), 60, 1500.0, 1.0);
    rates[30].push((60, 1e-25));
    rates.extend([vec![(61, 1.0)], Vec::new()]);
    let question = Question::new(rates, (0..62).map(|state| f64::from(state == 61)).collect(), 3.0);
    let expected = question.by_series();
    assert!(expected[0] < 1e-25 && expected[60] > 0.9);
    question.assert_tight_around(&expected);
}

#[test]
fn the_doubt_of_the_last_values_is_passed_on() {
    let [_, at_end, ..] = questions(5, 60, 1500.0, 1.0, 3.0);
    let lowest = at_end.by_series();
    for doubt in [1e-7, 1e-2] {
        let values = at_end.values.iter().map(|value| (value * (1.0 + doubt)).min(1.0)).collect();
        let (question, highest) = (Question { doubt, ..at_end.clone() }, Question { values, ..at_end.clone() });
        [&lowest, &highest.by_series()].into_iter().for_each(|expected| _ = question.assert_tight_around(expected));
    }
}

#[test]
fn a_chain_that_is_slowly_absorbed_ends_once_it_has_mixed() {
    for (seed, rate) in (6..).zip([1e-30, 1e-9, 1e-3, 0.3]) {
        let rates = ring(&mut Xoshiro256PlusPlus::seed_from_u64(seed), 10, 1.0, 1.0);
        let [reached, lasting] = [1.0, 0.0].map(|value| absorbed(rates.clone(), rate, value, 3000.0));
        for question in [Question { accumulates: true, ..lasting.clone() }, reached, lasting] {
            let sweeps = question.assert_tight_around(&question.by_series());
            assert!(sweeps < 1000.0, "{sweeps} for {}", question.jumps());
        }
    }
}

/// All states are absorbed at one rate but the first, which is left for the second at the rate 1.
#[test]
fn a_decay_over_ten_million_jumps_has_its_closed_form() {
    let (rate, time) = (1e-5_f64, 3e6);
    let mut rates = ring(&mut Xoshiro256PlusPlus::seed_from_u64(10), 10, 1.0, 1.0);
    rates.iter_mut().for_each(|row| *row = row.iter().map(|it| (it.0 + 1, it.1)).chain([(11, rate)]).collect());
    rates.insert(0, vec![(1, 1.0)]);
    rates.push(Vec::new());
    let question = Question::new(rates, (0..12).map(|state| f64::from(state < 11)).collect(), time);
    let lasting = (-rate * time).exp();
    assert!(question.assert_tight_around(&[lasting / (1.0 - rate), lasting]) < 2000.0);
}

/// A queue that is nearly always short wears out in two stages. Going backwards is tried first, and never mixes.
#[test]
fn following_the_mass_takes_over_where_it_is_cheaper() {
    let row = |state: usize| {
        let (up, down) =
            ((state % 200 < 199).then_some((state + 1, 1.0)), (!state.is_multiple_of(200)).then(|| (state - 1, 99.0)));
        up.into_iter().chain(down).chain((state % 200 == 1).then_some((state + 199, 0.1))).collect()
    };
    let rates = (0..400).map(row).chain([Vec::new()]).collect();
    let question = Question::new(rates, (0..=400).map(|state| f64::from(state == 400)).collect(), 100.0);
    let (bounds, _, sweeps) = question.solve(1);
    assert_encloses(&bounds, &question.by_series(), EPSILON);
    assert!(sweeps > 1.1 * question.jumps(), "{sweeps}");
}

/// Going forwards cannot end early, so it must not hold up going backwards.
#[test]
fn the_sweeps_of_a_chain_that_mixes_do_not_grow_with_the_time() {
    // The first two states swap, and no mass gets to the others.
    for (count, time) in [(2, 3e8), (5_000, 3e5)] {
        let rates = (0..count).map(|state| vec![if state == 0 { (1, 1.0) } else { (usize::from(state > 1), 3.0) }]);
        let question = Question::new(rates.collect(), (0..count).map(|state| f64::from(state == 1)).collect(), time);
        let (bounds, _, sweeps) = question.solve(1);
        assert_encloses(&bounds, &[0.25], EPSILON);
        assert!(sweeps < 1500.0, "{sweeps} for {}", question.jumps());
    }
    // Two states swap, and both are absorbed at one rate.
    let (rate, time) = (1e-7_f64, 3e8);
    let rates = vec![vec![(1, 1.0), (2, rate)], vec![(0, 3.0), (2, rate)], Vec::new()];
    let (bounds, _, sweeps) = Question::new(rates, vec![0.0, 0.0, 1.0], time).solve(1);
    assert_encloses(&bounds, &[-(-rate * time).exp_m1()], EPSILON);
    assert!(sweeps < 1500.0, "{sweeps}");
}

#[test]
fn the_bounds_hold_wherever_the_sweeps_are_cut_short() {
    for question in questions(11, 60, 1500.0, 1.0, 3.0) {
        let expected = question.by_series();
        for most in [0, 100, 300, 500] {
            let (bounds, termination, _) = Question { most_sweeps: Some(most), ..question.clone() }.solve(60);
            assert_eq!(termination, Termination::Interrupted);
            assert_encloses(&bounds, &expected, 1.0);
        }
    }
}

#[test]
fn the_threads_change_no_digit() {
    let [question, ..] = questions(12, 8400, 700.0, 1.0, 1.0);
    let (alone, together) = (question.solve(2), Question { threads: 2, ..question.clone() }.solve(2));
    assert!(alone == together && alone.2 < question.jumps(), "{alone:?} and {together:?}");
}
