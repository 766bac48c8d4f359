//! What a check can see of a state.

use surely_model::{
    Expr, ExprKind, Horizon, Measure, Operator, Path, PathKind, Property, Reduction, RewardId, RewardSource,
};

use crate::build::{operators, reads_only_initial};

/// Bisimilar states that agree on all this give a check the same answer.
#[derive(Clone, Debug, Default)]
pub(crate) struct Observed {
    /// They have no operator, and do not ask whether a state is initial.
    pub expressions: Vec<Expr>,
    pub rewards: Vec<RewardId>,
}

impl Observed {
    /// None if the property can tell more, as by counting states.
    pub(crate) fn by(property: &Property) -> Option<Self> {
        use Property::{Always, Never, Range, Reachable, Value};
        let mut observed = Self::default();
        matches!(property, Never(_) | Always(_) | Reachable(_) | Range { .. } | Value(_)).then_some(())?;
        property.expressions().into_iter().try_for_each(|expr| observed.add(expr))?;
        Some(observed)
    }

    fn add(&mut self, expr: &Expr) -> Option<()> {
        if let ExprKind::Operator(operator) = &*expr.kind {
            return self.add_operator(operator);
        }
        if operators(expr).is_empty() {
            let mut asks_for_start = false;
            expr.walk(|part| asks_for_start |= matches!(*part.kind, ExprKind::Initial));
            self.expressions.extend(expr.as_const().is_none().then(|| expr.clone()));
            return (!asks_for_start).then_some(());
        }
        let mut operands = Vec::new();
        expr.for_each_operand(|operand| operands.push(operand));
        operands.into_iter().try_for_each(|operand| self.add(operand))
    }

    fn add_operator(&mut self, operator: &Operator) -> Option<()> {
        use Reduction::{Exists, ForAll, Max, Min, Range};
        match operator {
            Operator::Measure { measure, .. } => self.add_rewards_of(measure)?,
            Operator::Exists(path) | Operator::ForAll(path) => self.add_rewards_in(path),
            Operator::Quantile { reward, .. } => self.add_reward(*reward),
            Operator::Filter { reduction: reduction @ (Min | Max | Range | ForAll | Exists), value, states } => {
                if reads_only_initial(*reduction, states) {
                    return self.add(value);
                }
            }
            _ => return None,
        }
        operator.operands().into_iter().try_for_each(|operand| self.add(operand))
    }

    fn add_reward(&mut self, source: RewardSource) {
        if let RewardSource::Declared(id) = source
            && !self.rewards.contains(&id)
        {
            self.rewards.push(id);
        }
    }

    fn add_rewards_of(&mut self, measure: &Measure) -> Option<()> {
        match measure {
            Measure::Probability(path) => self.add_rewards_in(path),
            Measure::LongRun(_) => {}
            Measure::Expected(source, horizon) => {
                self.add_reward(*source);
                if let Horizon::UntilPath(path) = horizon {
                    self.add_rewards_in(path);
                }
            }
            Measure::Conditional(measure, condition) => {
                self.add_rewards_of(measure)?;
                self.add_rewards_in(condition);
            }
            Measure::Robust(..) => return None,
        }
        Some(())
    }

    fn add_rewards_in(&mut self, path: &Path) {
        use PathKind::*;
        match &*path.kind {
            State(_) => {}
            Not(inner) | Next(inner) | Eventually(inner, _) | Always(inner, _) => self.add_rewards_in(inner),
            And(parts) | Or(parts) => parts.iter().for_each(|part| self.add_rewards_in(part)),
            Until(left, right, _) | WeakUntil(left, right, _) | Release(left, right, _) => {
                [left, right].into_iter().for_each(|side| self.add_rewards_in(side));
            }
            RewardUntil(left, right, windows) => {
                [left, right].into_iter().for_each(|side| self.add_rewards_in(side));
                windows.iter().for_each(|(source, _)| self.add_reward(*source));
            }
        }
    }
}
