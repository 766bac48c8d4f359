//! Encloses the integral over time of a mean `f(t) = p * exp(Q * t) * v`, where `Q` is the generator of all groups
//! together.
//!
//! The Gauss–Legendre rule with 8 points on a panel of length `h` is off by `h^17 * 8!^4 / (17 * 16!^3)` times the 16th
//! derivative somewhere in it. A row of `Q` adds up to at most `2 * S` in size, where `S` is the sum of the fastest
//! rates of the groups that can still move, and `S` never grows along a path. So from any moment on, that derivative is
//! at most the mean of `(2 * S)^16` then, times the greatest size in `v`. States from which `v` is 0 for ever need not
//! count.

use surely_engine::meter;
use surely_numbers::{Interval, TINY};

use super::group::Group;
use super::structure::{Marginals, Structure, combinations};
use super::uniformised::Uniformised;

/// The points in the first half of a panel of length 1, each with its weight. They are good to `DIGITS`.
const RULE: [(f64, f64); 4] = [
    (0.019855071751231884, 0.05061426814518813),
    (0.10166676129318664, 0.11119051722668724),
    (0.2372337950418355, 0.15685332293894363),
    (0.4082826787521751, 0.181341891689181),
];
const DIGITS: Interval = Interval::new(1.0 - 2.0 * f64::EPSILON, 1.0 + 2.0 * f64::EPSILON);
const ORDER: usize = 16;
/// Both are a little more than they stand for: `8!^4 / (17 * 16!^3)`, and `16!`.
const ERROR_FACTOR: f64 = 1.7e-23;
const FACTORIAL: f64 = 2.1e13;
/// No group makes more jumps than this in a panel, on average.
const MOST_JUMPS: f64 = 64.0;
/// The work that an integral may take, which is some seconds' at most and less than that of the plain build.
const WORK: std::ops::RangeInclusive<f64> = 2e4..=1e7;
const WORK_PER_PLAIN_STATE: f64 = 0.125;

/// None if it takes more work than an integral may.
pub(super) fn within_reach<T>(groups: &[Group], work: impl FnOnce() -> Option<T>) -> Option<T> {
    meter::limited((combinations(groups) * WORK_PER_PLAIN_STATE).clamp(*WORK.start(), *WORK.end()) as u64, work)?
}

/// It goes forwards in time, panel by panel.
pub(super) struct Quadrature<'a> {
    structure: &'a Structure,
    /// What `f` adds for each root that has the `truth`. The roots exclude each other.
    values: Vec<Interval>,
    truth: bool,
    /// For each level that has no like before it.
    chains: Vec<Option<Uniformised>>,
    /// The length of the last panel, and for each chain its jumps in the gaps up to the middle one.
    jumps: (Interval, Vec<Vec<Vec<Interval>>>),
    marginals: Marginals,
    buffers: [Vec<Interval>; 2],
}

/// From now on, the 16th derivative is at most `norm^16 * size`.
#[derive(Clone, Copy)]
pub(super) struct Steepness {
    norm: f64,
    size: f64,
}

fn to_the_order(base: Interval) -> Interval {
    (0..ORDER.ilog2()).fold(base, |power, _| power * power)
}

impl<'a> Quadrature<'a> {
    pub(super) fn new(structure: &'a Structure, groups: &[Group], truth: bool) -> Self {
        let levels = structure.levels.iter().enumerate();
        Self {
            structure,
            values: structure.roots.iter().map(|(value, _)| Interval::around(&value.to_rational())).collect(),
            truth,
            chains: levels.map(|(at, it)| (it.like == at).then(|| Uniformised::new(&groups[it.group], it))).collect(),
            jumps: Default::default(),
            marginals: structure.levels.iter().map(|level| vec![Interval::ZERO; level.class_count]).collect(),
            buffers: Default::default(),
        }
    }

    pub(super) fn chain(&self, level: usize) -> &Uniformised {
        self.chains[self.structure.levels[level].like].as_ref().expect("the first of its like has a chain")
    }

    /// Makes a level and its likes fail at a rate within these bounds from now on.
    pub(super) fn lump(&mut self, level: usize, hazard: Interval) {
        self.chains[level] = Some(self.chain(level).lumped(hazard));
        self.jumps = Default::default();
    }

    pub(super) fn fastest_rate(&self) -> f64 {
        self.chains.iter().flatten().map(|chain| chain.rate).fold(0.0, f64::max)
    }

    /// `f` now.
    pub(super) fn value(&mut self) -> Interval {
        for (at, chain) in self.chains.iter().enumerate() {
            let (earlier, own) = self.marginals.split_at_mut(at);
            match chain {
                Some(chain) => own[0].iter_mut().zip(0..).for_each(|(mass, class)| *mass = chain.mass_in(class)),
                None => own[0].copy_from_slice(&earlier[self.structure.levels[at].like]),
            }
        }
        let chances = self.structure.chances(&self.marginals, self.truth);
        let terms = self.structure.roots.iter().zip(&self.values).map(|(root, &it)| it * chances[root.1 as usize]);
        terms.fold(Interval::ZERO, |sum, term| sum + term)
    }

    /// The states that count have at most the mass `counting`.
    pub(super) fn steepness(&self, counting: f64) -> Steepness {
        let chains = || (0..self.chains.len()).map(|level| self.chain(level));
        let norm = chains().fold(Interval::ZERO, |sum, chain| sum + Interval::point(2.0 * chain.rate)).high;
        // The moments of `2 * S / norm`, each divided by its factorial. `FACTORIAL` has room for their rounding.
        let (mut moments, mut own) = ([0.0; ORDER + 1], [0.0; ORDER + 1]);
        moments[0] = 1.0;
        for chain in chains() {
            own[0] = chain.moving_mass().high;
            (1..=ORDER).for_each(|power| own[power] = own[power - 1] * (2.0 * chain.rate / norm) / power as f64);
            for power in (1..=ORDER).rev() {
                moments[power] += (1..=power).map(|mine| own[mine] * moments[power - mine]).sum::<f64>();
            }
        }
        meter::spend_words(ORDER * ORDER * self.chains.len(), 0);
        let greatest = self.values.iter().map(|value| value.size()).fold(0.0, f64::max);
        Steepness { norm, size: (greatest * counting.min(moments[ORDER] * FACTORIAL + TINY)).next_up() }
    }

    /// About the longest panel in which the rule is off by at most `error` for each unit of time.
    pub(super) fn longest_panel(&self, Steepness { norm, size }: Steepness, error: f64) -> f64 {
        let stride = (0..ORDER.ilog2()).fold(error / (ERROR_FACTOR * size), |root, _| root.sqrt());
        (stride / norm).min(MOST_JUMPS / self.fastest_rate())
    }

    /// The integral over the next panel, whose length lies within these bounds.
    pub(super) fn panel(&mut self, length: Interval, Steepness { norm, size }: Steepness) -> Interval {
        let points = RULE.map(|(at, _)| Interval::point(at) * DIGITS);
        if self.jumps.0 != length {
            let starts = [Interval::ZERO].into_iter().chain(points);
            let gaps = starts.zip(points.into_iter().chain([points[3].complement()])).map(|(from, to)| to + -from);
            let jumps = |chain: &Uniformised| gaps.clone().map(|gap| chain.jumps_in(gap * length)).collect();
            self.jumps = (length, self.chains.iter().flatten().map(jumps).collect());
        }
        let most = to_the_order(length * Interval::point(norm)) * Interval::point(size);
        let mut sum = Interval::new(-ERROR_FACTOR, ERROR_FACTOR) * most;
        for (gap, point) in [(0, 0), (1, 1), (2, 2), (3, 3), (4, 3), (3, 2), (2, 1), (1, 0)] {
            self.cross(gap);
            sum = sum + Interval::point(RULE[point].1) * DIGITS * self.value();
        }
        self.cross(0);
        sum * length
    }

    fn cross(&mut self, gap: usize) {
        for (chain, jumps) in self.chains.iter_mut().flatten().zip(&self.jumps.1) {
            chain.advance(&jumps[gap], &mut self.buffers);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rule_is_exact_below_its_order_and_off_by_its_factor_there() {
        let error = |power: i32| {
            let terms = RULE.iter().map(|(at, weight)| weight * (at.powi(power) + (1.0 - at).powi(power)));
            1.0 / f64::from(power + 1) - terms.sum::<f64>()
        };
        assert!((0..16).all(|power| error(power).abs() < 2.0 * f64::EPSILON));
        assert!((0.99..1.0).contains(&(error(16) / (ERROR_FACTOR * FACTORIAL))));
    }
}
