//! All successors of a state.

use std::ops::Range;

use surely_model::{ActionId, Earned, Expr, ModelKind, Rational, RewardItem, RewardSource};

use crate::{Chain, Fault};

/// The choices of one state. Keep one and pass it to `Expander::expand` again and again.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Successors {
    /// Never empty. In a dtmc each is taken with the same probability, which the weights do not include.
    pub choices: Vec<Choice>,
    /// For each outcome, its probability within its choice or, in a ctmc, its rate. All are positive.
    pub weights: Vec<f64>,
    /// For each outcome, `Layout::words` words. Outcomes that lead to the same state are not merged.
    pub states: Vec<u64>,
    /// The only choice is then a loop of weight 1, which earns no transition reward.
    pub deadlock: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    pub action: Option<ActionId>,
    pub outcomes: Range<usize>,
}

/// One thread's way to the compiled code.
pub struct Expander<'a> {
    chain: &'a Chain<'a>,
}

/// An expression with no operator in it, compiled once it has been used often enough.
pub struct Formula(Expr);

/// A reward structure, compiled likewise.
pub struct Rewards(Vec<RewardItem>, f64, f64);

impl Chain<'_> {
    pub fn expander(&self) -> Expander<'_> {
        Expander { chain: self }
    }

    pub fn formula(&self, expr: &Expr) -> Formula {
        Formula(expr.clone())
    }

    pub fn rewards(&self, source: RewardSource) -> Rewards {
        match source {
            RewardSource::Declared(id) => Rewards(self.network.rewards[id.index()].items.clone(), 0.0, 0.0),
            RewardSource::Steps if self.network.kind == ModelKind::Ctmc => Rewards(Vec::new(), 0.0, 1.0),
            _ => Rewards(Vec::new(), 1.0, 0.0),
        }
    }

    /// `Expander::reward` with no rounding, if it is rational.
    pub fn exact_reward(&self, rewards: &Rewards, earned: Earned, state: &[u64]) -> Option<Rational> {
        let mut sum = Rational::from_float(if earned == Earned::InState { rewards.1 } else { rewards.2 })?;
        for item in rewards.0.iter().filter(|item| item.earned == earned) {
            if self.at(state).truth(&item.guard).ok()? {
                sum += self.evaluate_exactly(&item.value, state)?;
            }
        }
        Some(sum)
    }
}

impl Rewards {
    pub fn has_state_rewards(&self) -> bool {
        self.1 > 0.0 || self.0.iter().any(|item| item.earned == Earned::InState)
    }

    pub fn has_transition_rewards(&self) -> bool {
        self.2 > 0.0 || self.0.iter().any(|item| item.earned != Earned::InState)
    }
}

impl Expander<'_> {
    pub fn expand(&mut self, state: &[u64], out: &mut Successors) -> Result<(), Fault> {
        *out = Successors::default();
        for transition in self.chain.transitions(state)? {
            let start = out.weights.len();
            for outcome in transition.outcomes {
                out.deadlock = outcome.firings.is_empty();
                out.weights.push(outcome.weight);
                out.states.extend(outcome.state);
            }
            out.choices.push(Choice { action: transition.action, outcomes: start..out.weights.len() });
        }
        Ok(())
    }

    pub fn truth(&mut self, formula: &Formula, state: &[u64]) -> Result<bool, Fault> {
        Ok(self.chain.evaluate(&formula.0, state, None)?.is_true())
    }

    /// The nearest double, so an integer below 2^53 exactly.
    pub fn number(&mut self, formula: &Formula, state: &[u64]) -> Result<f64, Fault> {
        Ok(self.chain.evaluate(&formula.0, state, None)?.to_f64())
    }

    /// The sum of the items that match: finite and not negative.
    pub fn reward(&mut self, rewards: &Rewards, earned: Earned, state: &[u64]) -> Result<f64, Fault> {
        let mut sum = if earned == Earned::InState { rewards.1 } else { rewards.2 };
        for item in rewards.0.iter().filter(|item| item.earned == earned) {
            if self.chain.evaluate(&item.guard, state, None)?.is_true() {
                sum += self.chain.evaluate(&item.value, state, None)?.to_f64();
            }
        }
        Ok(sum)
    }
}
