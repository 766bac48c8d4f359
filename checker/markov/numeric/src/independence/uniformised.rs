//! Follows the probability mass of one group through time, in many short steps.

use surely_engine::meter;
use surely_numbers::{Interval, ROUNDING};

use super::group::Group;
use super::structure::Level;

/// The mass that a step may drop, which is added to each upper bound.
const DROPPED: f64 = 1e-40;

/// The chain of a level with its absorbing class, which jumps at one rate from each state.
pub(super) struct Uniformised {
    pub rate: f64,
    /// From where, to where, and how likely.
    entries: Vec<(u32, u32, Interval)>,
    /// That of a product with a vector.
    error: f64,
    /// For each state, its class and whether it can be left.
    states: Vec<(u32, bool)>,
    mass: Vec<Interval>,
}

fn sum_of(parts: impl Iterator<Item = Interval>) -> Interval {
    let (sum, count) = parts.fold((Interval::ZERO, 4), |(sum, count), part| (sum.add_nearest(part), count + 1));
    sum.widened(f64::from(count) * ROUNDING).capped(1.0)
}

impl Uniformised {
    /// At the start.
    pub(super) fn new(group: &Group, level: &Level) -> Self {
        let (matrix, exit_rates) = (&group.space.rows.matrix, &group.space.rows.exit_rates);
        let mut rates = Vec::new();
        for state in (0..exit_rates.len()).filter(|&state| !level.absorbs(state)) {
            for (to, weight) in matrix.entries(state).filter(|&(to, _)| to != state) {
                let rate = Interval::point(weight * exit_rates[state]).widened(matrix.row_error());
                rates.push((state as u32, to as u32, rate));
            }
        }
        let mut mass = vec![Interval::ZERO; exit_rates.len()];
        mass[0] = Interval::ONE;
        Self::of_rates(rates, &level.classes, mass)
    }

    fn of_rates(mut entries: Vec<(u32, u32, Interval)>, classes: &[u32], mass: Vec<Interval>) -> Self {
        let mut leaving = vec![Interval::ZERO; mass.len()];
        entries.iter().for_each(|&(from, _, rate)| leaving[from as usize] = leaving[from as usize] + rate);
        let rate = leaving.iter().map(|rate| rate.high).fold(f64::MIN_POSITIVE, f64::max);
        let share = |it: Interval| Interval::new(it.low / rate, it.high / rate).widened(4.0 * ROUNDING).capped(1.0);
        entries.iter_mut().for_each(|entry| entry.2 = share(entry.2));
        entries.extend(leaving.iter().zip(0..).map(|(&leaving, state)| (state, state, share(leaving).complement())));
        let mut arriving = vec![0_u32; mass.len()];
        entries.iter().for_each(|entry| arriving[entry.1 as usize] += 1);
        let error = f64::from(arriving.into_iter().max().unwrap_or(0) + 4) * ROUNDING;
        let states = classes.iter().zip(leaving).map(|(&class, leaving)| (class, leaving.high > 0.0)).collect();
        Self { rate, entries, error, states, mass }
    }

    /// For a level with two classes, of which the second absorbs: one state for each, with this rate between them.
    pub(super) fn lumped(&self, hazard: Interval) -> Self {
        Self::of_rates(vec![(0, 1, hazard)], &[0, 1], vec![self.mass_in(0), self.mass_in(1)])
    }

    pub(super) fn state_count(&self) -> usize {
        self.states.len()
    }

    pub(super) fn mass_in(&self, class: u32) -> Interval {
        sum_of(self.states.iter().zip(&self.mass).filter(|(state, _)| state.0 == class).map(|(_, mass)| *mass))
    }

    /// That of the states that can be left. It never grows.
    pub(super) fn moving_mass(&self) -> Interval {
        sum_of(self.states.iter().zip(&self.mass).filter(|(state, _)| state.1).map(|(_, mass)| *mass))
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

    /// The Poisson probabilities of the numbers of jumps in a time. Those that are left out add up to at most
    /// `DROPPED`.
    pub(super) fn jumps_in(&self, time: Interval) -> Vec<Interval> {
        let mean = Interval::point(self.rate) * time;
        let (none, mut power, mut chances) = ((-mean).exp(), Interval::ONE, Vec::new());
        while power.high > DROPPED {
            chances.push((none * power).max(Interval::ZERO));
            power = power * mean * Interval::point((chances.len() as f64).recip()).widened_by_ulps(1);
        }
        meter::spend_words(32 * chances.len(), 0);
        chances
    }

    pub(super) fn advance(&mut self, jumps: &[Interval], [term, next]: &mut [Vec<Interval>; 2]) {
        let times = |one: Interval, other: Interval| Interval::new(one.low * other.low, one.high * other.high);
        term.clear();
        term.extend_from_slice(&self.mass);
        next.clear();
        next.resize(term.len(), Interval::ZERO);
        // This also covers all that underflows.
        self.mass.fill(Interval::new(0.0, 2.0 * DROPPED));
        for (count, &chance) in jumps.iter().enumerate() {
            if count > 0 {
                for &(from, to, weight) in &self.entries {
                    next[to as usize] = next[to as usize].add_nearest(times(term[from as usize], weight));
                }
                term.iter_mut().zip(&mut *next).for_each(|(it, next)| *it = std::mem::take(next).widened(self.error));
            }
            self.mass.iter_mut().zip(&*term).for_each(|(sum, &term)| *sum = sum.add_nearest(times(term, chance)));
        }
        self.mass.iter_mut().for_each(|sum| *sum = sum.widened((jumps.len() + 4) as f64 * ROUNDING).capped(1.0));
        meter::spend_words(3 * jumps.len() * self.entries.len(), 0);
    }
}
