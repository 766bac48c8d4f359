//! How far the variables with too many values for the graph are from what the goal asks of them. It is only a guess.

use surely_markov::Chain;
use surely_model::{Comparison, Expr, ExprKind, VarId};

use super::graph::Graph;

pub(super) enum Shortfall {
    /// The variable is to lie between the two.
    Outside(VarId, i64, i64),
    Sum(Vec<Self>),
    Least(Vec<Self>),
}

impl Shortfall {
    /// That of a conjunction of predicates, each with the truth that it must have.
    pub(super) fn of_all(graph: &Graph, goal: &[(&Expr, bool)]) -> Self {
        // Shared parts would be counted again and again.
        let mut parts_left = 1 << 10;
        Self::Sum(
            goal.iter().filter_map(|&(predicate, truth)| Self::of(graph, predicate, truth, &mut parts_left)).collect(),
        )
    }

    fn of(graph: &Graph, expr: &Expr, truth: bool, parts_left: &mut usize) -> Option<Self> {
        *parts_left = parts_left.checked_sub(1)?;
        match &*expr.kind {
            ExprKind::Not(operand) => Self::of(graph, operand, !truth, parts_left),
            kind @ (ExprKind::And(operands) | ExprKind::Or(operands)) => {
                let parts: Vec<_> = operands.iter().filter_map(|it| Self::of(graph, it, truth, parts_left)).collect();
                let needs_all = matches!(kind, ExprKind::And(_)) == truth;
                (!parts.is_empty()).then_some(if needs_all { Self::Sum(parts) } else { Self::Least(parts) })
            }
            ExprKind::Compare(comparison, left, right) => {
                let comparison = if truth { *comparison } else { comparison.negated() };
                let (id, comparison, bound) = match (&*left.kind, &*right.kind) {
                    (&ExprKind::Var(id), ExprKind::Const(bound)) => (id, comparison, bound.to_int()?),
                    (ExprKind::Const(bound), &ExprKind::Var(id)) => (id, comparison.mirrored(), bound.to_int()?),
                    _ => return None,
                };
                let (low, high) = match comparison {
                    Comparison::Lt => (i64::MIN, bound.saturating_sub(1)),
                    Comparison::Le => (i64::MIN, bound),
                    Comparison::Eq => (bound, bound),
                    Comparison::Ne => return None,
                    Comparison::Ge => (bound, i64::MAX),
                    Comparison::Gt => (bound.saturating_add(1), i64::MAX),
                };
                (!graph.follows(id)).then_some(Self::Outside(id, low, high))
            }
            _ => None,
        }
    }

    pub(super) fn steps(&self, chain: &Chain, state: &[u64]) -> u64 {
        match self {
            &Self::Outside(id, low, high) => {
                let value = chain.layout().get(state, id);
                value.abs_diff(value.clamp(low, high))
            }
            Self::Sum(parts) => parts.iter().map(|part| part.steps(chain, state)).fold(0, u64::saturating_add),
            Self::Least(parts) => parts.iter().map(|part| part.steps(chain, state)).min().unwrap_or(0),
        }
    }
}
