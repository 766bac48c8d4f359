//! A finite decision process whose moves change between solves, and its matrix for the solvers.

use std::rc::Rc;

use num_traits::Zero;
use surely_budget::meter;
use surely_equations::policy_iteration::{Bellman, Evaluation};
use surely_equations::{Matrix, Optimum, Scalar, WorkLimit, inductive};
use surely_model::{Rational, Value};

pub(super) type StateId = usize;

/// A double is only a guess until `lower_bound` or `upper_bound` has confirmed it.
pub(super) trait Number: Scalar {
    fn of(weight: &Weight) -> &Self;
}

impl Number for f64 {
    fn of(weight: &Weight) -> &Self {
        &weight.rounded
    }
}

impl Number for Rational {
    fn of(weight: &Weight) -> &Self {
        &weight.exact
    }
}

pub(super) struct Weight {
    pub exact: Rational,
    pub rounded: f64,
}

impl From<&Value> for Weight {
    fn from(probability: &Value) -> Self {
        Self { exact: probability.to_rational(), rounded: probability.to_f64() }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Move {
    pub to: StateId,
    /// For the caller: the solvers do not read it.
    pub label: usize,
}

/// With no move chosen, the run is lost.
#[derive(Default)]
pub(super) struct Choice {
    pub moves: Vec<Move>,
    pub chosen: Option<Move>,
}

pub(super) enum State {
    Won,
    Choice(Choice),
    /// Leads to the states that follow it, one for each weight.
    Chance(Rc<[Weight]>),
}

impl State {
    pub(super) fn as_choice(&mut self) -> Option<&mut Choice> {
        match self {
            Self::Choice(choice) => Some(choice),
            Self::Won | Self::Chance(_) => None,
        }
    }
}

/// It keeps its policy, so that solving it again after a small change is quick.
#[derive(Default)]
pub(super) struct Mdp {
    pub states: Vec<State>,
}

/// Which moves of a choice are followed.
#[derive(Clone, Copy, PartialEq)]
enum Moves {
    All,
    Chosen,
}

/// The part of a process that some roots reach. A choice has a row for each move and, if none is chosen, a last one
/// that leads to a further state, in which the run is lost.
struct Equations<N> {
    /// The state of the process behind each of the matrix but that last one. They come before their successors but
    /// for cycles, so a single root is the first.
    states: Vec<StateId>,
    matrix: Matrix,
    weights: Vec<N>,
    policy: Vec<usize>,
    is_won: Vec<bool>,
}

impl Mdp {
    fn successor(&self, state: StateId, index: usize, moves: Moves) -> Option<StateId> {
        match &self.states[state] {
            State::Won => None,
            State::Choice(choice) if moves == Moves::Chosen => {
                choice.chosen.filter(|_| index == 0).map(|chosen| chosen.to)
            }
            State::Choice(choice) => choice.moves.get(index).map(|next| next.to),
            State::Chance(weights) => (index < weights.len()).then_some(state + 1 + index),
        }
    }

    /// The states that `successor` leads to from the roots, each after its successors unless they form a cycle.
    fn postorder(&self, roots: &[StateId], successor: impl Fn(StateId, usize) -> Option<StateId>) -> Vec<StateId> {
        let (mut seen, mut order, mut stack) = (vec![false; self.states.len()], Vec::new(), Vec::new());
        let mut steps = 0;
        for &root in roots {
            if !std::mem::replace(&mut seen[root], true) {
                stack.push((root, 0));
            }
            while let Some((state, index)) = stack.pop() {
                steps += 1;
                let Some(next) = successor(state, index) else {
                    order.push(state);
                    continue;
                };
                stack.push((state, index + 1));
                if !std::mem::replace(&mut seen[next], true) {
                    stack.push((next, 0));
                }
            }
        }
        meter::spend(1 + steps / 100);
        order
    }

    /// The states that the policy reaches by way of those that `matter`, successors first.
    pub(super) fn played(&self, root: StateId, matter: impl Fn(StateId) -> bool) -> Vec<StateId> {
        self.postorder(&[root], |state, index| self.successor(state, index, Moves::Chosen).filter(|_| matter(state)))
    }

    fn equations<N: Number>(&self, roots: &[StateId], moves: Moves) -> Equations<N> {
        let mut states = self.postorder(roots, |state, index| self.successor(state, index, moves));
        states.reverse();
        let (mut places, lost) = (vec![0; self.states.len()], states.len() as u32);
        states.iter().zip(0..).for_each(|(&state, place)| places[state] = place);
        let (mut matrix, mut weights, mut policy) =
            (Matrix::new(true), Vec::new(), Vec::with_capacity(states.len() + 1));
        let entries = |&state: &StateId| match &self.states[state] {
            State::Won => 1,
            State::Choice(choice) => choice.moves.len() + 1,
            State::Chance(branches) => branches.len(),
        };
        let most = states.iter().map(entries).sum::<usize>() + 1;
        matrix.reserve(states.len() + 1, most, most);
        weights.reserve(most);
        let add_move = |matrix: &mut Matrix, weights: &mut Vec<N>, target| {
            matrix.push(target, 1.0);
            weights.push(N::one());
            matrix.end_row();
        };
        for &state in &states {
            let mut chosen_row = None;
            match &self.states[state] {
                State::Won => {}
                State::Choice(Choice { moves: all, chosen }) => {
                    for next in if moves == Moves::All { all.as_slice() } else { chosen.as_slice() } {
                        chosen_row = chosen_row.or((Some(*next) == *chosen).then(|| matrix.row_count()));
                        add_move(&mut matrix, &mut weights, places[next.to]);
                    }
                }
                State::Chance(branches) => {
                    chosen_row = Some(matrix.row_count());
                    for (weight, &target) in branches.iter().zip(&places[state + 1..]) {
                        if !weight.exact.is_zero() {
                            matrix.push(target, weight.rounded);
                            weights.push(N::of(weight).clone());
                        }
                    }
                    matrix.end_row();
                }
            }
            policy.push(chosen_row.unwrap_or(matrix.row_count()));
            if chosen_row.is_none() {
                add_move(&mut matrix, &mut weights, lost);
            }
            matrix.end_state();
        }
        policy.push(matrix.row_count());
        add_move(&mut matrix, &mut weights, lost);
        matrix.end_state();
        meter::spend_words(weights.len() * N::WORDS_PER_OPERATION.isqrt() * 2, 0);
        let is_won = states.iter().map(|&state| matches!(self.states[state], State::Won)).chain([false]).collect();
        Equations { states, matrix, weights, policy, is_won }
    }

    /// Finds the best policy, and the value of each state that the roots reach. The others get 0.
    pub(super) fn solve<N: Number>(&mut self, roots: &[StateId]) -> Vec<N> {
        let Equations { states, matrix, weights, mut policy, is_won } = self.equations(roots, Moves::All);
        let open: Vec<u32> = (0..states.len() as u32).rev().filter(|&state| !is_won[state as usize]).collect();
        let mut solved: Vec<_> = is_won.iter().map(|&is_won| Some(if is_won { N::one() } else { N::zero() })).collect();
        Bellman { matrix: &matrix, weights: &weights, rewards: &[], optimum: Optimum::Max }
            .iterate_policies(&open, &mut policy, &mut solved, Evaluation::Topological, &mut WorkLimit::none())
            .expect("probabilities are finite, and only the meter limits the work");
        let mut values = vec![N::zero(); self.states.len()];
        for (place, (state, value)) in states.into_iter().zip(solved).enumerate() {
            if let State::Choice(Choice { moves, chosen }) = &mut self.states[state] {
                *chosen = moves.get(policy[place] - matrix.rows(place).start).copied();
            }
            values[state] = value.unwrap_or_else(N::zero);
        }
        values
    }

    /// A double that the value of the root is certain to reach under the policy, from `guesses` at all values.
    pub(super) fn lower_bound(&self, root: StateId, guesses: &[f64]) -> Option<f64> {
        let chain = self.equations(&[root], Moves::Chosen);
        Some(inductive::lower_bounds(&chain.matrix, &chain.is_won, &chain.select(guesses))?[0])
    }

    /// A double that it is certain not to exceed under any.
    pub(super) fn upper_bound(&self, root: StateId, guesses: &[f64]) -> Option<f64> {
        let equations = self.equations(&[root], Moves::All);
        Some(inductive::upper_bounds(&equations.matrix, &equations.is_won, &equations.select(guesses))?[0])
    }
}

impl Equations<f64> {
    /// From a value for each state of the process to one for each of the matrix.
    fn select(&self, values: &[f64]) -> Vec<f64> {
        self.states.iter().map(|&state| values[state]).chain([0.0]).collect()
    }
}
