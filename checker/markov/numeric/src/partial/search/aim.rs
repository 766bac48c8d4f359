//! The questions that a search takes: getting to a goal with no bound on the path.

use surely_markov::Chain;
use surely_model::{Comparison, Expr, ExprKind, Horizon, Measure, Operator, Optimum, RewardSource};

use crate::build::{Until, is_plain, operators};
use crate::clauses;
use crate::kind::Kind;
use crate::partial::relaxation::Relaxation;

/// The probability of `left until right`, or the least expected cost until `right`.
pub(in crate::partial) struct Aim<'p> {
    pub(super) expr: &'p Expr,
    pub(super) threshold: Option<&'p (Comparison, Expr)>,
    /// Conjunctions of predicates, each with the truth that it must have.
    pub(super) left: Vec<(&'p Expr, bool)>,
    pub(super) right: Vec<(&'p Expr, bool)>,
    /// The question is for the probability of the opposite.
    pub(super) negated: bool,
    pub(super) cost: Option<RewardSource>,
    /// Otherwise the scheduler shuns it.
    pub(super) seeks_goal: bool,
}

impl<'p> Aim<'p> {
    pub(in crate::partial) fn of(chain: &Chain, kind: Kind, expr: &'p Expr) -> Option<Self> {
        let ExprKind::Operator(Operator::Measure { measure, optimum, threshold }) = &*expr.kind else { return None };
        let (threshold, is_least) = (threshold.as_ref(), kind.has_choices() && *optimum == Some(Optimum::Min));
        let aim = match measure {
            Measure::Probability(path) if !clauses::applies(chain, path) => {
                let Until { left, right, negated, .. } =
                    Until::of(path).filter(|until| until.window.from.is_none() && until.window.to.is_none())?;
                let seeks_goal = !kind.has_choices() || is_least == negated;
                Self { expr, threshold, left, right, negated, cost: None, seeks_goal }
            }
            Measure::Expected(source, Horizon::Until(goal)) if is_least && chain.number_of(*source).is_none() => {
                let (left, right) = (Vec::new(), vec![(goal, true)]);
                Self { expr, threshold, left, right, negated: false, cost: Some(*source), seeks_goal: true }
            }
            _ => return None,
        };
        let is_plain = aim.predicates().all(|predicate| is_plain(chain, predicate))
            && threshold.is_none_or(|(_, bound)| operators(bound).is_empty());
        (is_plain && !chain.network().has_intervals()).then_some(aim)
    }

    fn predicates(&self) -> impl Iterator<Item = &'p Expr> {
        self.left.iter().chain(&self.right).map(|(predicate, _)| *predicate)
    }

    pub(super) fn relaxation(&self, chain: &Chain) -> Option<Relaxation> {
        let items = match self.cost {
            Some(RewardSource::Declared(id)) => &chain.network().rewards[id.index()].items[..],
            Some(RewardSource::Steps | RewardSource::Time) | None => &[],
        };
        let earnings = items.iter().flat_map(|item| [&item.guard, &item.value]);
        Relaxation::new(chain, &self.right, &self.predicates().chain(earnings).collect::<Vec<_>>())
    }
}
