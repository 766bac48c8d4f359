//! The chance that bounds miss, worked out exactly from the binomial distribution.

use crate::bounds::{Hits, hoeffding_paths};

const DELTA: f64 = 0.05;

/// The chance that the bounds miss `p` at one of the sizes for which they are given.
fn chance_of_a_miss(p: f64, bounds: &[Option<Vec<(f64, f64)>>]) -> f64 {
    let mut safe = vec![1.0];
    for by_hits in bounds {
        let (before, after) = ([&[0.0], &safe[..]].concat(), [&safe[..], &[0.0]].concat());
        safe = before.iter().zip(after).map(|(fewer, same)| fewer * p + same * (1.0 - p)).collect();
        for (chance, (low, high)) in safe.iter_mut().zip(by_hits.iter().flatten()) {
            *chance *= f64::from((*low..=*high).contains(&p));
        }
    }
    1.0 - safe.iter().sum::<f64>()
}

fn table(paths: u64, interval: fn(Hits, f64) -> (f64, f64)) -> Vec<(f64, f64)> {
    (0..=paths).map(|hits| interval(Hits { least: hits, most: hits, paths }, DELTA)).collect()
}

fn worst(bounds: &[Option<Vec<(f64, f64)>>]) -> f64 {
    let chances = [0.0, 1e-4, 0.003, 0.02, 0.11, 0.3, 0.5, 0.77, 0.999, 1.0];
    chances.map(|p| chance_of_a_miss(p, bounds)).into_iter().fold(0.0, f64::max)
}

#[test]
fn only_the_bounds_for_any_time_survive_a_look_after_each_path() {
    let every = |interval| (1..=200).map(|paths| Some(table(paths, interval))).collect::<Vec<_>>();
    assert!((DELTA / 5.0..=DELTA).contains(&worst(&every(Hits::at_any_time))));
    assert!(worst(&every(Hits::at_a_fixed_size)) > DELTA);
}

#[test]
fn the_bounds_for_a_fixed_size_hold_and_waste_little() {
    for paths in [40, 333, 900] {
        let last: Vec<_> = (1..=paths).map(|at| (at == paths).then(|| table(paths, Hits::at_a_fixed_size))).collect();
        assert!((DELTA / 2.0..=DELTA).contains(&worst(&last)), "{paths}");
    }
}

#[test]
fn the_last_look_of_a_test_is_within_epsilon() {
    for (epsilon, delta) in [(0.01, 0.01), (0.01, 1e-12), (0.1, 0.1), (1e-4, 0.05)] {
        let paths = hoeffding_paths(epsilon, delta).ceil() as u64;
        for hits in (0..=20).map(|part| paths * part / 20) {
            let (low, high) = Hits { least: hits, most: hits, paths }.at_a_fixed_size(delta / 2.0);
            let share = hits as f64 / paths as f64;
            assert!(share - epsilon <= low && high <= share + epsilon, "{epsilon} {delta} {hits}: {low} {high}");
        }
    }
}
