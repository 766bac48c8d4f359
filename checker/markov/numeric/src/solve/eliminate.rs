//! Solves a chain's equations by taking out one state after another, cheapest first, without ever subtracting.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use num_traits::Zero;
use surely_engine::Budget;
use surely_model::Rational;

use super::wide::Wide;
use crate::halt::Work;
use crate::matrix::Matrix;

/// More fill-in than this is not worth its memory.
const MAX_FILL: usize = 1 << 23;

/// What elimination may still spend.
pub(super) struct Allowance {
    pub work: u64,
    /// The terms that may be added to one set of equations.
    fill: usize,
}

impl Allowance {
    /// With none, the equations of this matrix alone would take more than `bytes`.
    pub(super) fn new<T: Field>(matrix: &Matrix, work: u64, bytes: usize) -> Option<Self> {
        let fill = (bytes / T::BYTES_PER_TERM).checked_sub(matrix.targets.len() + 5 * matrix.state_count())?;
        Some(Self { work, fill: fill.min(MAX_FILL) })
    }
}

pub(super) trait Field: Clone + Zero {
    /// With the slack of the vectors that hold it.
    const BYTES_PER_TERM: usize;

    fn times(&self, other: &Self) -> Self;
    fn inverse(&self) -> Option<Self>;
    fn add(&mut self, other: &Self);
    /// The work of an operation on this number.
    fn cost(&self) -> u64;
}

impl Field for Wide {
    const BYTES_PER_TERM: usize = 56;

    #[inline]
    fn times(&self, other: &Self) -> Self {
        *self * *other
    }

    fn inverse(&self) -> Option<Self> {
        (!self.is_zero()).then(|| self.recip())
    }

    #[inline]
    fn add(&mut self, other: &Self) {
        *self = *self + *other;
    }

    fn cost(&self) -> u64 {
        1
    }
}

impl Field for Rational {
    const BYTES_PER_TERM: usize = 400;

    fn times(&self, other: &Self) -> Self {
        self * other
    }

    fn inverse(&self) -> Option<Self> {
        (!self.is_zero()).then(|| self.recip())
    }

    fn add(&mut self, other: &Self) {
        *self += other;
    }

    fn cost(&self) -> u64 {
        let words = (self.numer().bits() + self.denom().bits()) / 64;
        1 + 4 * words + words * words / 8
    }
}

/// A state's value times the sum of `exit` and its weights is the sum of a constant and its terms. The equation is
/// solved for each of the constants.
pub(super) struct Equation<T, const N: usize> {
    pub terms: Vec<(u32, T)>,
    pub exit: T,
    pub constants: [T; N],
}

struct Elimination<T, const N: usize> {
    equations: Vec<Equation<T, N>>,
    /// The equations that have a term in each state. Those that have been taken out are not removed.
    users: Vec<Vec<u32>>,
    user_counts: Vec<usize>,
    taken_out: Vec<bool>,
    /// The position of each state's term in the equation at hand, counted from 1.
    positions: Vec<u32>,
    fill: usize,
}

/// Gives none if the allowance runs out, or if some states never exit.
pub(super) fn eliminate<T: Field, const N: usize>(
    equations: Vec<Equation<T, N>>,
    allowance: &mut Allowance,
    budget: &Budget,
) -> Work<Option<Vec<[T; N]>>> {
    let count = equations.len();
    let mut elimination = Elimination {
        equations,
        users: vec![Vec::new(); count],
        user_counts: vec![0; count],
        taken_out: vec![false; count],
        positions: vec![0; count],
        fill: 0,
    };
    let solved = elimination.solve(allowance, budget);
    budget.poll()?;
    Ok(solved)
}

impl<T: Field, const N: usize> Elimination<T, N> {
    fn solve(&mut self, Allowance { work, fill }: &mut Allowance, budget: &Budget) -> Option<Vec<[T; N]>> {
        let count = self.equations.len();
        for state in 0..count {
            let terms = std::mem::take(&mut self.equations[state].terms);
            self.add_terms(state, terms.into_iter());
        }
        self.fill = 0;
        let mut queue: BinaryHeap<_> = (0..count).map(|state| Reverse((self.price(state), state))).collect();
        let mut order = Vec::with_capacity(count);
        while let Some(Reverse((price, state))) = queue.pop() {
            if self.price(state) > price {
                queue.push(Reverse((self.price(state), state)));
                continue;
            }
            // Prices seldom fall, so this foresees that the work will run out.
            if budget.poll().is_err() || self.fill > *fill || (price * queue.len() / 4) as u64 > *work {
                return None;
            }
            self.take_out(state, work)?;
            order.push(state);
        }
        let mut values: Vec<[T; N]> = self.equations.iter().map(|equation| equation.constants.clone()).collect();
        for &state in order.iter().rev() {
            for (target, weight) in &self.equations[state].terms {
                let [sums, known] = values.get_disjoint_mut([state, *target as usize]).ok()?;
                for (sum, value) in sums.iter_mut().zip(known) {
                    let share = weight.times(value);
                    *work = work.checked_sub(share.cost())?;
                    Field::add(sum, &share);
                }
            }
        }
        Some(values)
    }

    fn price(&self, state: usize) -> usize {
        self.user_counts[state] * self.equations[state].terms.len()
    }

    /// A term in the equation's own state would stand on both sides, so it is dropped.
    fn add_terms(&mut self, state: usize, added: impl Iterator<Item = (u32, T)>) {
        let terms = &mut self.equations[state].terms;
        terms.iter().zip(1..).for_each(|((target, _), position)| self.positions[*target as usize] = position);
        for (target, weight) in added {
            match self.positions[target as usize] {
                _ if target as usize == state => {}
                0 => {
                    terms.push((target, weight));
                    self.positions[target as usize] = terms.len() as u32;
                    self.users[target as usize].push(state as u32);
                    self.user_counts[target as usize] += 1;
                    self.fill += 1;
                }
                position => Field::add(&mut terms[position as usize - 1].1, &weight),
            }
        }
        terms.iter().for_each(|(target, _)| self.positions[*target as usize] = 0);
    }

    fn take_out(&mut self, state: usize, work: &mut u64) -> Option<()> {
        let Equation { terms, exit, constants } = &mut self.equations[state];
        let mut total = exit.clone();
        terms.iter().for_each(|(_, weight)| Field::add(&mut total, weight));
        let scale = total.inverse()?;
        for number in terms.iter_mut().map(|(_, weight)| weight).chain([&mut *exit]).chain(&mut *constants) {
            *number = number.times(&scale);
        }
        let (terms, exit, constants) = (std::mem::take(terms), exit.clone(), constants.clone());
        let cost: u64 =
            terms.iter().map(|(_, weight)| weight).chain([&exit, &scale]).chain(&constants).map(Field::cost).sum();
        *work = work.checked_sub(cost)?;
        self.taken_out[state] = true;
        terms.iter().for_each(|(target, _)| self.user_counts[*target as usize] -= 1);
        for user in std::mem::take(&mut self.users[state]).into_iter().map(|user| user as usize) {
            if self.taken_out[user] {
                continue;
            }
            let equation = &mut self.equations[user];
            let position = equation.terms.iter().position(|(target, _)| *target as usize == state)?;
            let (_, share) = equation.terms.swap_remove(position);
            *work = work.checked_sub(cost + equation.terms.len() as u64 / 4)?;
            for (sum, number) in [&mut equation.exit]
                .into_iter()
                .chain(&mut equation.constants)
                .zip([&exit].into_iter().chain(&constants))
            {
                Field::add(sum, &number.times(&share));
            }
            self.add_terms(user, terms.iter().map(|(target, weight)| (*target, weight.times(&share))));
        }
        self.equations[state].terms = terms;
        Some(())
    }
}
