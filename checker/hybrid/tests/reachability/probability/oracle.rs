//! A naive solver for the finite decision processes that the random tests build. It shares no code with the checker.

use std::collections::HashMap;
use std::hash::Hash;

pub(super) struct Choice<S> {
    pub outcomes: Vec<(f64, S)>,
    pub reward: f64,
    /// Time diverges on a run with infinitely many of these.
    pub ticks: bool,
}

/// The first state is the start. A goal has no choices.
pub(super) struct Process {
    choices: Vec<Vec<Choice<usize>>>,
    is_goal: Vec<bool>,
}

fn fixpoint(mut set: Vec<bool>, step: impl Fn(&[bool], usize) -> bool) -> Vec<bool> {
    loop {
        let mut has_changed = false;
        for state in (0..set.len()).rev() {
            let new = step(&set, state);
            has_changed |= std::mem::replace(&mut set[state], new) != new;
        }
        if !has_changed {
            return set;
        }
    }
}

impl Process {
    pub(super) fn new<S: Copy + Eq + Hash>(
        start: S,
        is_goal: impl Fn(S) -> bool,
        choices: impl Fn(S) -> Vec<Choice<S>>,
    ) -> Self {
        let (mut states, mut numbers, mut all) = (vec![start], HashMap::from([(start, 0)]), Vec::new());
        while let Some(&state) = states.get(all.len()) {
            let mut number = |state| {
                *numbers.entry(state).or_insert_with(|| {
                    states.push(state);
                    states.len() - 1
                })
            };
            let own =
                choices(state).into_iter().filter(|_| !is_goal(state)).map(|Choice { outcomes, reward, ticks }| {
                    Choice {
                        outcomes: outcomes.into_iter().map(|(weight, to)| (weight, number(to))).collect(),
                        reward,
                        ticks,
                    }
                });
            all.push(own.collect());
        }
        Self { choices: all, is_goal: states.into_iter().map(is_goal).collect() }
    }

    /// The states from which a scheduler is sure to get to a `base` state or to take a choice that `counts` again and again.
    fn surely(&self, base: &[bool], counts: impl Fn(&Choice<usize>) -> bool) -> Vec<bool> {
        let mut kept = vec![true; base.len()];
        loop {
            let next = fixpoint(base.to_vec(), |near, state| {
                let mut safe = self.choices[state].iter().filter(|it| it.outcomes.iter().all(|(_, to)| kept[*to]));
                base[state] || kept[state] && safe.any(|it| counts(it) || it.outcomes.iter().any(|(_, to)| near[*to]))
            });
            if std::mem::replace(&mut kept, next) == kept {
                return kept;
            }
        }
    }

    fn iterate(&self, mut values: Vec<f64>, best: fn(f64, f64) -> f64, earns: bool) -> f64 {
        loop {
            let mut change = 0.0;
            for (state, choices) in self.choices.iter().enumerate().rev() {
                let mean = |choice: &Choice<usize>| {
                    let reward = if earns { choice.reward } else { 0.0 };
                    choice.outcomes.iter().fold(reward, |sum, (weight, to)| sum + weight * values[*to])
                };
                let new = choices.iter().map(mean).fold(values[state], best);
                if new.is_finite() && values[state].is_finite() {
                    change += (new - std::mem::replace(&mut values[state], new)).abs();
                }
            }
            if change < 1e-11 {
                return values[0];
            }
        }
    }

    fn greatest_chance(&self, of: &[bool]) -> f64 {
        self.iterate(of.iter().map(|it| f64::from(*it)).collect(), f64::max, false)
    }

    pub(super) fn max_probability(&self) -> f64 {
        self.greatest_chance(&self.is_goal)
    }

    /// A run misses the goal if that gets out of reach, or time diverges.
    fn greatest_chance_to_miss(&self) -> f64 {
        let reaches = fixpoint(self.is_goal.clone(), |set, state| {
            set[state] || self.choices[state].iter().flat_map(|it| &it.outcomes).any(|(_, to)| set[*to])
        });
        self.greatest_chance(&self.surely(&reaches.iter().map(|it| !it).collect::<Vec<_>>(), |choice| choice.ticks))
    }

    pub(super) fn min_probability(&self) -> f64 {
        1.0 - self.greatest_chance_to_miss()
    }

    /// From above, so that a loop that earns nothing is no way out.
    pub(super) fn min_reward(&self) -> f64 {
        let is_sure = self.surely(&self.is_goal, |_| false);
        let start = |state: usize| match (self.is_goal[state], is_sure[state]) {
            (true, _) => 0.0,
            (_, true) => 1e6,
            _ => f64::INFINITY,
        };
        self.iterate((0..is_sure.len()).map(start).collect(), f64::min, true)
    }

    /// Only delays may earn.
    pub(super) fn max_reward(&self) -> f64 {
        if self.greatest_chance_to_miss() > 0.0 {
            f64::INFINITY
        } else {
            self.iterate(vec![0.0; self.is_goal.len()], f64::max, true)
        }
    }
}
