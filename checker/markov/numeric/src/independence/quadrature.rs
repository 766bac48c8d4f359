//! Encloses the integral of the probability `R(t)` that a stable condition is still false.
//!
//! `R(t)` is the mass of `p * exp(Q * t)`, where `Q` is the generator on the states in which the condition is false. No row
//! of it adds up to more than `2 * L` in size, where `L` is the sum of the groups' fastest rates. So the eighth derivative
//! of `R` is at most `(2 * L)^8 * R(t)` in size. That bounds the error of the closed Newton–Cotes rule on seven points with
//! the spacing `h`, which is `9 / 1400 * h^9` times that derivative somewhere between them.

use surely_engine::meter;
use surely_numbers::{Interval, ROUNDING};

use super::group::Group;
use super::lifetime::Tail;
use super::structure::{Level, Marginals, Structure};

/// Those of the rule, in 140ths of the spacing.
const WEIGHTS: [f64; 7] = [41.0, 216.0, 27.0, 272.0, 27.0, 216.0, 41.0];
const ONE_IN_140: Interval = Interval::new((1.0_f64 / 140.0).next_down(), (1.0_f64 / 140.0).next_up());
/// A little more than 9/1400.
const ERROR_FACTOR: f64 = 0.0065;
/// The most that `2 * L * h` grows to as `R` fades.
const LONGEST_STRIDE: f64 = 4.0;
/// The mass that a step may drop, which is added to each upper bound.
const DROPPED: f64 = 1e-22;
/// About what the meter counts as a unit.
const WORDS_PER_UNIT: f64 = 400.0;
/// About so many jumps are followed in each step.
const USUAL_JUMPS: usize = 8;

/// The chain of a level with its absorbing class, which jumps at one rate from each state.
pub(super) struct Uniformised {
    pub rate: f64,
    /// From where, to where, and how likely.
    entries: Vec<(u32, u32, Interval)>,
    /// That of a product with a vector.
    error: f64,
}

impl Uniformised {
    pub(super) fn new(group: &Group, level: &Level) -> Self {
        let (matrix, exit_rates) = (&group.space.rows.matrix, &group.space.rows.exit_rates);
        let (mut entries, mut leaving) = (Vec::new(), vec![Interval::ZERO; exit_rates.len()]);
        for state in (0..exit_rates.len()).filter(|&state| !level.absorbs(state)) {
            for (to, weight) in matrix.entries(state).filter(|&(to, _)| to != state) {
                let rate = Interval::point(weight * exit_rates[state]).widened(matrix.row_error());
                leaving[state] = leaving[state] + rate;
                entries.push((state as u32, to as u32, rate));
            }
        }
        let rate = leaving.iter().map(|rate| rate.high).fold(f64::MIN_POSITIVE, f64::max);
        let share = |it: Interval| Interval::new(it.low / rate, it.high / rate).widened(4.0 * ROUNDING).capped(1.0);
        entries.iter_mut().for_each(|entry| entry.2 = share(entry.2));
        entries.extend(leaving.iter().zip(0..).map(|(&leaving, state)| (state, state, share(leaving).complement())));
        let mut arriving = vec![0_u32; exit_rates.len()];
        entries.iter().for_each(|entry| arriving[entry.1 as usize] += 1);
        Self { rate, entries, error: f64::from(arriving.into_iter().max().unwrap_or(0) + 4) * ROUNDING }
    }

    /// For each state, that its next jump is into the absorbing class from outside.
    pub(super) fn chances_of_absorption(&self, level: &Level) -> Vec<Interval> {
        let mut chances = vec![Interval::ZERO; level.classes.len()];
        for &(from, to, chance) in &self.entries {
            if level.absorbs(to as usize) && !level.absorbs(from as usize) {
                chances[from as usize] = (chances[from as usize] + chance).capped(1.0);
            }
        }
        chances
    }

    /// The Poisson probabilities of the numbers of jumps in a time. Those that are left out add up to at most `DROPPED`.
    fn jumps_in(&self, time: f64) -> Vec<Interval> {
        let mean = Interval::point(self.rate) * Interval::point(time);
        let (none, mut power, mut chances) = ((-mean).exp(), Interval::ONE, Vec::new());
        while power.high > DROPPED {
            chances.push((none * power).max(Interval::ZERO));
            power = power * mean * Interval::point((chances.len() as f64).recip()).widened_by_ulps(1);
        }
        chances
    }

    fn advance(&self, mass: &mut [Interval], jumps: &[Interval], [term, next]: &mut [Vec<Interval>; 2]) {
        let times = |one: Interval, other: Interval| Interval::new(one.low * other.low, one.high * other.high);
        term.clear();
        term.extend_from_slice(mass);
        // This also covers all that underflows.
        mass.fill(Interval::new(0.0, 2.0 * DROPPED));
        for (count, &chance) in jumps.iter().enumerate() {
            if count > 0 {
                next.clear();
                next.resize(term.len(), Interval::ZERO);
                for &(from, to, weight) in &self.entries {
                    next[to as usize] = next[to as usize].add_nearest(times(term[from as usize], weight));
                }
                term.iter_mut().zip(&*next).for_each(|(term, next)| *term = next.widened(self.error));
            }
            mass.iter_mut().zip(&*term).for_each(|(sum, &term)| *sum = sum.add_nearest(times(term, chance)));
        }
        mass.iter_mut().for_each(|sum| *sum = sum.widened((jumps.len() + 4) as f64 * ROUNDING).capped(1.0));
        meter::spend_words(2 * jumps.len() * self.entries.len(), 0);
    }
}

pub(super) struct Quadrature<'a> {
    structure: &'a Structure,
    /// For each level.
    chains: &'a [Uniformised],
    /// At least `2 * L`.
    norm: f64,
}

/// The `2 * L * h` at which the error of the rule is this share of the integral.
fn stride(share: f64) -> f64 {
    (6.0 * share / ERROR_FACTOR).sqrt().sqrt().sqrt()
}

impl<'a> Quadrature<'a> {
    pub(super) fn new(structure: &'a Structure, chains: &'a [Uniformised]) -> Self {
        let norm = chains.iter().fold(Interval::ZERO, |sum, chain| sum + Interval::point(2.0 * chain.rate)).high;
        Self { structure, chains, norm }
    }

    /// The levels that have no like before them.
    fn distinct(&self) -> impl Iterator<Item = usize> {
        (0..self.chains.len()).filter(|&at| self.structure.levels[at].like == at)
    }

    /// About what the meter counts for so long a time.
    pub(super) fn work(&self, time: f64, epsilon: f64) -> f64 {
        let entries: usize = self.distinct().map(|at| self.chains[at].entries.len()).sum();
        let words = 2 * USUAL_JUMPS * entries + 4 * self.structure.diagram.inner_nodes().len();
        time * self.norm / stride(epsilon / 4.0) * words as f64 / WORDS_PER_UNIT
    }

    /// Over all time, of which `least` is a lower bound.
    pub(super) fn integral(&self, tail: Tail, least: f64, epsilon: f64) -> Option<Interval> {
        let levels = &self.structure.levels;
        let mut masses: Vec<_> = levels.iter().map(|level| vec![Interval::ZERO; level.classes.len()]).collect();
        masses.iter_mut().for_each(|mass| mass[0] = Interval::ONE);
        let mut marginals: Marginals = levels.iter().map(|level| vec![Interval::ZERO; level.class_count]).collect();
        let (mut jumps, mut buffers) = (Vec::new(), [Vec::new(), Vec::new()]);
        let (mut time, mut sum, mut alive, mut spacing) = (Interval::ZERO, Interval::ZERO, Interval::ONE, 0.0);
        while time.low < tail.horizon {
            let rest = Interval::new(0.0, alive.high) * (Interval::point(tail.horizon) + -time);
            if rest.high + tail.most <= epsilon * sum.low {
                return Some(sum + Interval::new(0.0, rest.high) + Interval::new(0.0, tail.most));
            }
            // Where little is left, a greater share of it may be lost.
            let share = epsilon / 4.0 * (least.max(sum.low) / (tail.horizon * alive.high)).max(1.0);
            let allowed = stride(share).min(LONGEST_STRIDE) / self.norm;
            if allowed > 1.25 * spacing {
                spacing = allowed;
                jumps = self.distinct().map(|at| self.chains[at].jumps_in(spacing)).collect();
            }
            let step = Interval::point(Some(spacing).filter(|spacing| spacing.is_normal())?);
            let power = (0..3).fold(step * Interval::point(self.norm), |power, _| power * power);
            let error = Interval::new(-ERROR_FACTOR, ERROR_FACTOR) * power * alive;
            let mut weighted = Interval::point(WEIGHTS[0]) * alive;
            for &weight in &WEIGHTS[1..] {
                for (at, jumps) in self.distinct().zip(&jumps) {
                    self.chains[at].advance(&mut masses[at], jumps, &mut buffers);
                }
                alive = self.survival(&masses, &mut marginals);
                weighted = weighted + Interval::point(weight) * alive;
            }
            sum = sum + (weighted * ONE_IN_140 + error) * step;
            time = time + Interval::point(6.0) * step;
        }
        Some(sum + (alive * tail.left).meet(Interval::new(0.0, tail.most)))
    }

    fn survival(&self, masses: &[Vec<Interval>], marginals: &mut Marginals) -> Interval {
        for (level, marginal) in self.structure.levels.iter().zip(marginals.iter_mut()) {
            marginal.fill(Interval::ZERO);
            for (&class, &mass) in level.classes.iter().zip(&masses[level.like]) {
                marginal[class as usize] = marginal[class as usize].add_nearest(mass);
            }
            marginal.iter_mut().for_each(|sum| *sum = sum.widened((level.classes.len() + 4) as f64 * ROUNDING));
        }
        self.structure.chances(marginals, false)[self.structure.root() as usize]
    }
}
