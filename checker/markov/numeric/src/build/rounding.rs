//! How far the doubles of a model's probabilities, rates and rewards are from the numbers that its text means.

use num_traits::{Signed, ToPrimitive};
use rustc_hash::{FxHashMap, FxHashSet};
use surely_engine::meter;
use surely_markov::{Chain, IRRATIONAL_ERROR};
use surely_model::{Arithmetic, Earned, Expr, ExprKind, Rational, Type, VarId};
use surely_numbers::ROUNDING;

use super::WORDS_PER_STATE;

/// An exact number may be rounded as a numerator, a denominator and a quotient.
const CONVERSION: f64 = 3.0 * ROUNDING;
/// Fewer do not repay the compiling of an expression's inputs.
const MANY_WITNESSES: usize = 512;

pub(super) struct Roundings<'a> {
    pub chain: &'a Chain<'a>,
    /// All states, packed.
    pub states: &'a [u64],
    /// For each set of variables, one state for each of their valuations.
    pub witnesses: FxHashMap<Vec<VarId>, Vec<&'a [u64]>>,
    /// By the key of an expression of the model, which many branches may share.
    pub measurements: FxHashMap<usize, f64>,
}

impl<'a> Roundings<'a> {
    /// The relative error of the weight of any outcome.
    pub(super) fn of_weights(&mut self) -> f64 {
        let mut total = 0.0;
        for automaton in &self.chain.network().automata {
            let mut worst = 0.0_f64;
            for edge in &automaton.edges {
                let rate = edge.rate.as_ref().map_or(0.0, |rate| self.of(rate));
                for branch in &edge.branches {
                    let weight = branch.weight.as_ref().map_or(0.0, |weight| self.of(weight));
                    // Each assignment may be a uniform one, which divides and multiplies.
                    let uniforms = if self.is_exact() { 2 * branch.assignments.len() } else { 0 };
                    worst = worst.max(rate + weight + (2 + uniforms) as f64 * ROUNDING);
                }
            }
            total += worst;
        }
        total
    }

    /// The relative error of any sum of reward items. That of a branch is weighed by a probability, which has its own.
    pub(super) fn of_rewards(&mut self, of_probability: f64) -> f64 {
        let mut worst = 0.0_f64;
        for reward in &self.chain.network().rewards {
            for item in &reward.items {
                let of_weighing = if matches!(item.earned, Earned::OnBranch(..)) { of_probability } else { 0.0 };
                worst = worst.max(self.of(&item.value) + of_weighing + reward.items.len() as f64 * ROUNDING);
            }
        }
        worst
    }

    fn is_exact(&self) -> bool {
        self.chain.network().arithmetic == Arithmetic::Exact
    }

    /// Products and quotients add their operands' errors. A sum can cancel, so it is compared with its exact value in
    /// every state.
    fn of(&mut self, expr: &Expr) -> f64 {
        match &*expr.kind {
            _ if self.chain.may_approximate(expr) => IRRATIONAL_ERROR,
            _ if self.is_exact() => CONVERSION,
            _ if expr.ty != Type::Real => 0.0,
            ExprKind::Const(_) => ROUNDING,
            ExprKind::If(_, then, otherwise) => self.of(then).max(self.of(otherwise)),
            ExprKind::Neg(operand) => self.of(operand),
            ExprKind::Divide(left, right) => self.of(left) + self.of(right) + 2.0 * ROUNDING,
            ExprKind::Product(factors) => factors.iter().map(|factor| self.of(factor) + ROUNDING).sum(),
            _ if let Some(known) = self.measurements.get(&expr.key()) => *known,
            _ => {
                let error = self.measured(expr);
                self.measurements.insert(expr.key(), error);
                error
            }
        }
    }

    fn measured(&mut self, expr: &Expr) -> f64 {
        let (chain, layout) = (self.chain, self.chain.layout());
        let mut variables = expr.variables();
        variables.sort_unstable();
        variables.dedup();
        let states = self.states.chunks_exact(layout.words());
        let witnesses = self.witnesses.entry(variables).or_insert_with_key(|variables| {
            let values = |&id: &VarId| {
                chain.network().discrete_range(id).map_or(1, |(low, high)| high.abs_diff(low) as usize + 1)
            };
            let valuations = variables.iter().map(values).fold(1, usize::saturating_mul);
            let mask = mask(chain, variables);
            let (mut seen, mut key, mut last) = (FxHashSet::default(), mask.clone(), None);
            let is_new = |&state: &&'a [u64]| {
                let differs =
                    |last: &[u64]| last.iter().zip(state).zip(&mask).any(|((a, b), mask)| (a ^ b) & mask != 0);
                last.replace(state).is_none_or(differs) && {
                    key.iter_mut().zip(state.iter().zip(&mask)).for_each(|(key, (word, mask))| *key = word & mask);
                    !seen.contains(&key) && seen.insert(key.clone())
                }
            };
            states.filter(is_new).take(valuations).collect()
        });
        let mut worst = 0.0_f64;
        for state in with_distinct_inputs(chain, expr, witnesses) {
            meter::spend(2);
            // Where the text has no value, or the double is 0 and the text's value is not, the double rules.
            let double = chain.evaluate(expr, state, None).ok().and_then(|value| Rational::from_float(value.to_f64()));
            if let Some((double, exact)) = double.zip(chain.evaluate_closely(expr, state))
                && (&double * &exact).is_positive()
            {
                let error = (&double - &exact).abs() / double.abs().min(exact.abs());
                worst = worst.max(error.to_f64().unwrap_or(1.0).next_up());
            }
        }
        worst
    }
}

/// One of the `states` for each combination of the conditions and whole numbers that a real reads. There may be far fewer
/// of those than valuations, and rationals are slow.
fn with_distinct_inputs<'s>(chain: &Chain, real: &Expr, states: &[&'s [u64]]) -> Vec<&'s [u64]> {
    if states.len() < MANY_WITNESSES {
        return states.to_vec();
    }
    let (mut inputs, mut pending, mut visited) = (Vec::new(), vec![real], FxHashSet::default());
    while let Some(part) = pending.pop() {
        if part.as_const().is_some() || !visited.insert(part.key()) {
            continue;
        }
        if part.ty == Type::Real && !matches!(*part.kind, ExprKind::Var(_)) {
            part.for_each_operand(|operand| pending.push(operand));
        } else {
            inputs.push(chain.formula(part));
        }
    }
    let (mut expander, mut seen, mut key) = (chain.expander(), FxHashSet::default(), Vec::new());
    let is_new = |state: &&[u64]| {
        meter::spend_words(WORDS_PER_STATE * inputs.len(), 0);
        key.clear();
        key.extend(inputs.iter().map(|input| expander.number(input, state).ok().map(f64::to_bits)));
        !seen.contains(&key) && seen.insert(key.clone())
    };
    states.iter().copied().filter(is_new).collect()
}

/// The bits of a packed state that hold these variables.
fn mask(chain: &Chain, variables: &[VarId]) -> Vec<u64> {
    let mut mask = vec![0; chain.layout().words()];
    for &id in variables {
        let (low, high) = chain.network().discrete_range(id).unwrap_or_default();
        for distance in (0..64).map(|bit| 1 << bit).take_while(|&distance| distance <= high.abs_diff(low)) {
            let mut state = vec![0; mask.len()];
            chain.layout().set(&mut state, id, low.wrapping_add_unsigned(distance));
            mask.iter_mut().zip(state).for_each(|(mask, word)| *mask |= word);
        }
    }
    mask
}
