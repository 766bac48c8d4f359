//! The properties that decision diagrams answer.

use surely_markov::Chain;
use surely_model::{Expr, ExprKind, Horizon, Measure, Operator, Optimum, Property, Reduction};
use surely_symbolic::Question;

use crate::build::{Until, is_plain};
use crate::pursuit::sought;

/// The states that a property seeks, or the one measure that it reads in the initial states, if nothing else in it depends on the state.
pub(super) fn of<'p>(chain: &Chain, property: &'p Property) -> Option<Question<'p>> {
    if let Some(states) = sought(chain, property) {
        return Some(Question { kept: Vec::new(), goal: vec![states], reward: None, optimum: Optimum::Max });
    }
    let Property::Value(expr) = property else { return None };
    let mut measures = Vec::new();
    find_measures(expr, &mut measures)?;
    let [(measure, optimum)] = measures[..] else { return None };
    let optimum = optimum.unwrap_or(Optimum::Max);
    let question = match measure {
        Measure::Probability(path) => {
            let Until { left, right, window, negated } = Until::of(path)?;
            let optimum = if (optimum == Optimum::Max) != negated { Optimum::Max } else { Optimum::Min };
            let is_unbounded = window.from.is_none() && window.to.is_none();
            is_unbounded.then_some(Question { kept: left, goal: right, reward: None, optimum })?
        }
        Measure::Expected(source, Horizon::Until(goal)) => {
            Question { kept: Vec::new(), goal: vec![(goal, true)], reward: Some(*source), optimum }
        }
        _ => return None,
    };
    let is_about_states = question.kept.iter().chain(&question.goal).all(|(predicate, _)| is_plain(chain, predicate));
    is_about_states.then_some(question)
}

/// None if anything else tells states apart, or counts them.
fn find_measures<'p>(expr: &'p Expr, found: &mut Vec<(&'p Measure, Option<Optimum>)>) -> Option<()> {
    use Reduction::{Exists, ForAll, Max, Min, Range};
    let mut parts = Vec::new();
    expr.walk(|part| parts.push(&*part.kind));
    parts.into_iter().try_for_each(|part| match part {
        ExprKind::Operator(Operator::Measure { measure, optimum, threshold }) => {
            found.push((measure, *optimum));
            threshold.iter().try_for_each(|(_, threshold)| find_measures(threshold, found))
        }
        ExprKind::Operator(Operator::Filter { reduction: Min | Max | Range | ForAll | Exists, value, states })
            if matches!(*states.kind, ExprKind::Initial) =>
        {
            find_measures(value, found)
        }
        ExprKind::Const(_)
        | ExprKind::Not(_)
        | ExprKind::And(_)
        | ExprKind::Or(_)
        | ExprKind::If(..)
        | ExprKind::Compare(..)
        | ExprKind::Neg(_)
        | ExprKind::Sum(_)
        | ExprKind::Product(_)
        | ExprKind::Divide(..)
        | ExprKind::Call(..) => Some(()),
        _ => None,
    })
}
