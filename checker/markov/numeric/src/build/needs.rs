//! How much of the state space a check looks at.

use surely_markov::Chain;
use surely_model::{
    Criterion, Expr, ExprKind, Horizon, Measure, Operator, Path, PathKind, Property, Reduction, RewardSource, Type,
    Window,
};

use crate::clauses::{Shape, only_clause};
use crate::reduction::Quotient;

/// A state's successors are needed if it is within some `Reach`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Needs {
    pub reaches: Vec<Reach>,
    pub rewards: Vec<RewardSource>,
    /// Which states stand for which. It takes no part in `covers` and `merge`.
    pub quotient: Quotient,
}

/// The states less than `depth` steps from the start in which no predicate of `stops` has the truth given.
#[derive(Clone, Debug)]
pub(crate) struct Reach {
    pub stops: Vec<(Expr, bool)>,
    pub depth: u64,
}

impl Reach {
    const ALL: Self = Self { stops: Vec::new(), depth: u64::MAX };

    fn covers(&self, other: &Self) -> bool {
        let shared =
            |(stop, truth): &(Expr, bool)| other.stops.iter().any(|its| its.0.key() == stop.key() && its.1 == *truth);
        self.depth >= other.depth && self.stops.iter().all(shared)
    }
}

pub(crate) fn operators(expr: &Expr) -> Vec<&Operator> {
    let mut found = Vec::new();
    expr.walk(|part| {
        if let ExprKind::Operator(operator) = &*part.kind {
            found.push(operator);
        }
    });
    found
}

/// Whether one state gives it its value, with no need for bounds.
pub(crate) fn is_plain(chain: &Chain, expr: &Expr) -> bool {
    operators(expr).is_empty() && !chain.has_irrational_part(expr)
}

/// A filter over the initial states, whose own value does not depend on the state.
pub(crate) fn reads_only_initial(reduction: Reduction, states: &Expr) -> bool {
    matches!(*states.kind, ExprKind::Initial)
        && !matches!(reduction, Reduction::ArgMin | Reduction::ArgMax | Reduction::Print | Reduction::PrintAll)
}

impl Needs {
    pub(crate) fn everything() -> Self {
        Self { reaches: vec![Reach::ALL], ..Self::default() }
    }

    pub(crate) fn of(chain: &Chain, property: &Property) -> Self {
        let mut needs = Self::default();
        match property {
            Property::Never(states) | Property::Reachable(states) | Property::Always(states) => {
                let stop = (states.clone(), !matches!(property, Property::Always(_)));
                needs.add(Reach { stops: vec![stop], ..Reach::ALL });
                needs.anywhere(states);
            }
            Property::Value(expr) => needs.at_start(chain, expr),
            _ => property.expressions().into_iter().for_each(|expr| {
                needs.add(Reach::ALL);
                needs.anywhere(expr);
            }),
        }
        needs.reaches.iter_mut().for_each(|reach| reach.stops.retain(|(stop, _)| is_plain(chain, stop)));
        // A number that was not declared as a reward is read once the states are there.
        needs.rewards.retain(|source| chain.number_of(*source).is_none());
        needs
    }

    pub(crate) fn covers(&self, other: &Self) -> bool {
        other.reaches.iter().all(|reach| self.reaches.iter().any(|ours| ours.covers(reach)))
            && other.rewards.iter().all(|source| self.rewards.contains(source))
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        other.reaches.iter().for_each(|reach| self.add(reach.clone()));
        other.rewards.iter().for_each(|source| self.add_reward(*source));
    }

    fn add(&mut self, mut reach: Reach) {
        reach.stops.retain(|(stop, _)| operators(stop).is_empty());
        if !self.reaches.iter().any(|ours| ours.covers(&reach)) {
            self.reaches.retain(|ours| !reach.covers(ours));
            self.reaches.push(reach);
        }
    }

    fn add_reward(&mut self, source: RewardSource) {
        if !self.rewards.contains(&source) {
            self.rewards.push(source);
        }
    }

    fn add_rewards_of(&mut self, measure: &Measure) {
        match measure {
            Measure::Probability(_) | Measure::LongRun(_) | Measure::Expected(_, Horizon::Instant(_)) => {}
            Measure::Expected(source, _) => self.add_reward(*source),
            Measure::Conditional(measure, _) | Measure::Robust(_, measure) => self.add_rewards_of(measure),
        }
    }

    fn inside(&mut self, operator: &Operator) {
        match operator {
            Operator::Measure { measure, .. } => self.add_rewards_of(measure),
            Operator::Tradeoff(criteria) => criteria.iter().for_each(|it| self.add_rewards_of(&it.measure)),
            _ => {}
        }
        operator.operands().into_iter().for_each(|operand| self.anywhere(operand));
    }

    fn anywhere(&mut self, expr: &Expr) {
        for operator in operators(expr) {
            self.add(Reach::ALL);
            self.inside(operator);
        }
    }

    fn at_start(&mut self, chain: &Chain, expr: &Expr) {
        let steps = |bound: &Expr| match chain.constant(bound) {
            Ok(bound) if !chain.network().kind.has_rates() => bound.to_f64().ceil() as u64,
            _ => u64::MAX,
        };
        for operator in operators(expr) {
            let reach = match operator {
                // It asks about other models.
                Operator::Extreme { .. } => continue,
                Operator::Tradeoff(criteria) => {
                    for Criterion { measure, span, .. } in criteria {
                        let alone = Operator::Measure { measure: measure.clone(), optimum: None, threshold: None };
                        self.at_start(chain, &Expr::new(ExprKind::Operator(alone), Type::Real, *span));
                    }
                    self.inside(operator);
                    continue;
                }
                Operator::Derivative { of, .. } => {
                    chain.network().variation().into_iter().for_each(|_| self.at_start(chain, of));
                    continue;
                }
                Operator::Filter { reduction, value, states } if reads_only_initial(*reduction, states) => {
                    self.at_start(chain, value);
                    continue;
                }
                Operator::Measure { measure, .. } => match measure.without_nature() {
                    Measure::Expected(_, Horizon::Until(goal)) => {
                        Reach { stops: vec![(goal.clone(), true)], ..Reach::ALL }
                    }
                    Measure::Expected(_, Horizon::Within(end) | Horizon::Instant(end)) => {
                        Reach { depth: steps(end), ..Reach::ALL }
                    }
                    Measure::Probability(path)
                        if let Some(Shape { left: Some(left), right, windows }) = only_clause(path)
                            && Until::of(path).is_none() =>
                    {
                        let counts_at_once = windows.iter().all(|(_, window)| window.from.is_none());
                        Reach { stops: settling(&left, &right, counts_at_once), ..Reach::ALL }
                    }
                    Measure::Probability(path) => Until::of(path).map_or(Reach::ALL, |until| until.reach(steps)),
                    _ => Reach::ALL,
                },
                Operator::Exists(path) | Operator::ForAll(path) => {
                    Until::of(path).map_or(Reach::ALL, |until| until.reach(steps))
                }
                Operator::Quantile { kept, goal, .. } => {
                    Reach { stops: settling(&[(kept, true)], &[(goal, true)], true), ..Reach::ALL }
                }
                _ => Reach::ALL,
            };
            self.add(reach);
            self.inside(operator);
        }
    }
}

/// A path formula with one temporal operator, as `left until right` or its negation.
pub(crate) struct Until<'a> {
    /// A conjunction of predicates, each with the truth that it must have.
    pub left: Vec<(&'a Expr, bool)>,
    pub right: Vec<(&'a Expr, bool)>,
    pub window: &'a Window,
    pub negated: bool,
}

impl<'a> Until<'a> {
    pub(crate) fn of(path: &'a Path) -> Option<Self> {
        let is = |path: &'a Path, truth| match &*path.kind {
            PathKind::State(predicate) => Some((predicate, truth)),
            _ => None,
        };
        let (left, right, window, negated) = match &*path.kind {
            PathKind::Not(inner) => return Self::of(inner).map(|until| Self { negated: !until.negated, ..until }),
            PathKind::Eventually(goal, window) => (vec![], vec![is(goal, true)?], window, false),
            PathKind::Always(kept, window) => (vec![], vec![is(kept, false)?], window, true),
            PathKind::Until(kept, goal, window) => (vec![is(kept, true)?], vec![is(goal, true)?], window, false),
            PathKind::Release(end, kept, window) => (vec![is(end, false)?], vec![is(kept, false)?], window, true),
            PathKind::WeakUntil(kept, end, window) => {
                (vec![is(kept, true)?, is(end, false)?], vec![is(kept, false)?, is(end, false)?], window, true)
            }
            _ => return None,
        };
        Some(Self { left, right, window, negated })
    }

    fn reach(&self, steps: impl Fn(&Expr) -> u64) -> Reach {
        let stops = settling(&self.left, &self.right, self.window.from.is_none());
        Reach { stops, depth: self.window.to.as_ref().map_or(u64::MAX, |end| steps(&end.at)) }
    }
}

/// The predicates that settle `left until right`, each with the truth that does so.
fn settling(left: &[(&Expr, bool)], right: &[(&Expr, bool)], counts_at_once: bool) -> Vec<(Expr, bool)> {
    let mut stops: Vec<_> = left.iter().map(|&(predicate, truth)| (predicate.clone(), !truth)).collect();
    if let ([(goal, truth)], true) = (right, counts_at_once) {
        stops.push(((*goal).clone(), *truth));
    }
    stops
}
