//! The coefficients of the exponential in Chebyshev's polynomials, as the chances of a walk that makes a Poisson number
//! of fair steps.

use surely_numbers::ROUNDING;

/// With a smaller mean, the recurrence would overflow.
pub(super) const LEAST_JUMPS: f64 = 16.0;

/// For each distance from the start, with both sides taken together.
pub(super) struct Walk {
    /// Of being there at the end.
    pub chances: Vec<f64>,
    /// That are expected to be spent there.
    pub times: Vec<f64>,
    /// Relative, of each of those and of its term in a sum over all distances.
    pub error: f64,
}

impl Walk {
    /// The chances are Bessel functions, `exp(-mean) I(k, mean)`. Their recurrence only adds on the way inwards. Starting
    /// it with a 0 puts each off by at most the chance at that distance, which Bernstein's inequality keeps below 1e-100.
    pub(super) fn new(mean: f64) -> Self {
        let last = 154 + (21.5 * mean.sqrt()) as usize;
        let mut chances = vec![0.0; last + 2];
        chances[last] = 1e-200;
        for distance in (1..=last).rev() {
            chances[distance - 1] = 2.0 * distance as f64 / mean * chances[distance] + chances[distance + 1];
        }
        chances[1..].iter_mut().for_each(|chance| *chance *= 2.0);
        let total: f64 = chances.iter().sum();
        chances.iter_mut().for_each(|chance| *chance /= total);
        // By Tanaka's formula, the time at a place is twice the mean of how far the walk ends beyond it.
        let (mut times, mut beyond) = (vec![0.0; last + 2], 0.0);
        for distance in (0..=last).rev() {
            beyond += chances[distance + 1];
            times[distance] = times[distance + 1] + beyond;
        }
        times[1..].iter_mut().for_each(|time| *time *= 2.0);
        Self { chances, times, error: (12 * last) as f64 * ROUNDING }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected squares of the distance at the end, and over time, are `mean` and its integral.
    #[test]
    fn the_moments_are_those_of_a_walk() {
        for mean in [LEAST_JUMPS, 333.0, 1e7] {
            let Walk { chances, times, error } = Walk::new(mean);
            let squares = |weights: &[f64]| weights.iter().zip(0..).map(|(it, at)| it * f64::from(at).powi(2)).sum();
            let moments: [f64; 3] = [squares(&chances), times.iter().sum(), squares(&times)];
            for (found, expected) in moments.into_iter().zip([mean, mean, mean * mean / 2.0]) {
                assert!((found / expected - 1.0).abs() <= error, "{found} for {expected}");
            }
        }
    }
}
