//! The quantities that can be found from the groups apart, and how each is.

use num_traits::Signed;
use surely_engine::arithmetic::Number;
use surely_markov::Chain;
use surely_model::{
    Comparison, Expr, ExprKind, Horizon, Measure, Operator, Property, Rational, Reward, RewardId, RewardSource, Window,
    WindowEnd,
};

use super::group::Group;
use super::lifetime::lifetime;
use super::marginals::{GroupSolver, Moment};
use super::partition::{Partition, reads_only_variables};
use super::rewards::Split;
use super::structure::Structure;
use crate::build::{Needs, Until, is_plain, reads_only_initial};
use crate::error::Error;
use crate::plan::{Phases, Planner};

/// A measure that is read in the initial state.
pub(super) struct Question<'a> {
    pub expr: &'a Expr,
    pub threshold: Option<&'a (Comparison, Expr)>,
    form: Form<'a>,
}

enum Form<'a> {
    LongRun(&'a Expr),
    /// That the goal is met within the window or, if `negated`, that it is not.
    Eventually {
        goal: Expr,
        window: &'a Window,
        negated: bool,
    },
    TimeUntil(&'a Expr),
    /// With the number of its shares among the rewards of the groups.
    Reward(Split<'a>, RewardId),
}

/// A question, once the states of the groups are known.
pub(super) enum Method {
    /// The probability that a condition has a truth.
    Probability(Structure, Moment, bool),
    Lifetime(Structure),
    /// A quantity of each of these groups, and the means of some numbers, each with a factor.
    Sum(Expr, Vec<usize>, Vec<(Rational, Structure, Moment)>),
}

/// The measures in an expression. None if it has another operator.
fn add_measures<'a>(expr: &'a Expr, found: &mut Vec<&'a Expr>) -> Option<()> {
    let mut parts = Vec::new();
    expr.walk(|part| parts.push(part));
    parts.into_iter().try_for_each(|part| match &*part.kind {
        ExprKind::Operator(Operator::Measure { threshold, .. }) => {
            found.push(part);
            threshold.iter().all(|(_, bound)| reads_only_variables(bound)).then_some(())
        }
        ExprKind::Operator(Operator::Filter { reduction, value, states }) if reads_only_initial(*reduction, states) => {
            add_measures(value, found)
        }
        ExprKind::Operator(_) => None,
        _ => Some(()),
    })
}

impl<'a> Question<'a> {
    /// None if there is none, or one of another form.
    pub(super) fn all_in(partition: &Partition<'a>, property: &'a Property) -> Option<Vec<Self>> {
        let (Property::Value(expr), mut measures) = (property, Vec::new()) else { return None };
        add_measures(expr, &mut measures)?;
        let questions = measures.into_iter().zip(0..).map(|(expr, number)| Self::of(partition, expr, RewardId(number)));
        questions.collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
    }

    fn of(partition: &Partition<'a>, expr: &'a Expr, reward: RewardId) -> Option<Self> {
        let ExprKind::Operator(operator @ Operator::Measure { measure, threshold, .. }) = &*expr.kind else {
            return None;
        };
        let form = match measure {
            Measure::LongRun(states) => Form::LongRun(states),
            Measure::Probability(path) => {
                let Until { left, right, window, negated } = Until::of(path)?;
                let is_void = |&(kept, truth): &(&Expr, bool)| kept.as_const().is_some_and(|it| it.is_true() == truth);
                let ([(goal, truth)], true) = (&right[..], left.iter().all(is_void)) else { return None };
                Form::Eventually { goal: if *truth { (*goal).clone() } else { goal.negated() }, window, negated }
            }
            Measure::Expected(RewardSource::Time, Horizon::Until(goal)) if partition.kind.has_rates() => {
                Form::TimeUntil(goal)
            }
            Measure::Expected(source, horizon) => Form::Reward(Split::of(partition, *source, horizon)?, reward),
            Measure::Conditional(..) | Measure::Robust(..) => return None,
        };
        let question = Self { expr, threshold: threshold.as_ref(), form };
        let is_fit = operator.operands().into_iter().all(reads_only_variables)
            && question.joint_parts().into_iter().all(|part| is_plain(partition.chain, part));
        is_fit.then_some(question)
    }

    /// What becomes a diagram.
    fn joint_parts(&self) -> Vec<&Expr> {
        match &self.form {
            Form::LongRun(condition) | Form::TimeUntil(condition) => vec![condition],
            Form::Eventually { goal, .. } => vec![goal],
            Form::Reward(split, _) => split.joint.iter().map(|(_, number)| number).collect(),
        }
    }

    /// Each at least once.
    pub(super) fn groups_read(&self, partition: &Partition) -> Vec<usize> {
        let places = self.joint_parts().into_iter().flat_map(Expr::variables).map(|id| partition.places[id.index()]);
        let mut groups: Vec<usize> = places.flatten().map(|(group, _)| group).collect();
        if let Form::Reward(split, _) = &self.form {
            groups.extend(split.earners());
        }
        groups
    }

    /// The reward that it adds to the network of a group. It may have no item.
    pub(super) fn reward_in(&self, group: usize) -> Reward {
        match &self.form {
            Form::Reward(split, _) => split.share(group),
            _ => Reward { name: String::new(), is_declared: true, items: Vec::new(), span: self.expr.span },
        }
    }

    /// The predicates of single groups that end a path, with their groups.
    pub(super) fn stops(&self, partition: &Partition) -> Vec<(usize, Expr)> {
        let mut stops = Vec::new();
        match &self.form {
            Form::Eventually { goal, window: Window { from: None, .. }, .. } => {
                partition.sufficient_parts(goal, true, &mut stops);
            }
            Form::TimeUntil(goal) => partition.sufficient_parts(goal, true, &mut stops),
            _ => {}
        }
        stops.into_iter().map(|(group, stop)| (group, partition.localised(&stop))).collect()
    }

    /// What it needs of the network of a group, given its `stops`.
    pub(super) fn needs(&self, chain: &Chain, group: usize, stops: &[(usize, Expr)]) -> Needs {
        let own = stops.iter().filter(|stop| stop.0 == group).map(|stop| stop.1.clone()).collect();
        let mut needs = Needs::of(chain, &Property::Never(Expr::or(own, self.expr.span)));
        if let Form::Reward(split, reward) = &self.form {
            needs.merge(&Needs::of(chain, &Property::Value(split.quantity(*reward, self.expr.span))));
        }
        needs
    }

    pub(super) fn method(&self, partition: &Partition, groups: &[Group], bytes: usize) -> Option<Method> {
        let condition = |expr| Structure::of_condition(partition, groups, expr, bytes);
        let stable = |mut structure: Structure| structure.make_stable(groups).map(|()| structure);
        // The mean of a product over time is the product of the means only where each factor converges.
        let converging = |structure: Structure| {
            let converges = |group: usize| partition.kind.has_rates() || groups[group].is_aperiodic();
            structure.levels.iter().all(|level| converges(level.group)).then_some(structure)
        };
        Some(match &self.form {
            Form::LongRun(states) => Method::Probability(converging(condition(states)?)?, Moment::LongRun, true),
            Form::Eventually { goal, window, negated } => match moment(&groups[0], window)? {
                moment @ Moment::After { during, .. } if during.is_instant() => {
                    Method::Probability(condition(goal)?, moment, !negated)
                }
                moment => Method::Probability(stable(condition(goal)?)?, moment, !negated),
            },
            Form::TimeUntil(goal) => Method::Lifetime(stable(condition(goal)?)?),
            Form::Reward(split, reward) => {
                let joint = |(factor, number): &(Rational, Expr)| {
                    let structure = Structure::of_number(partition, groups, number, bytes)?;
                    let is_negative =
                        structure.roots.iter().any(|(value, _)| (value.to_rational() * factor).is_negative());
                    (split.may_be_negative() || !is_negative).then_some(())?;
                    let Horizon::Instant(at) = split.horizon else {
                        return Some((factor.clone(), converging(structure)?, Moment::LongRun));
                    };
                    let end = Some(WindowEnd { at: at.clone(), strict: false });
                    Some((factor.clone(), structure, moment(&groups[0], &Window { from: end.clone(), to: end })?))
                };
                let joint = split.joint.iter().map(joint).collect::<Option<_>>()?;
                Method::Sum(split.quantity(*reward, self.expr.span), split.earners().collect(), joint)
            }
        })
    }
}

/// The end of a window that is not empty. Any group will do.
fn moment(Group { chain, space, .. }: &Group, window: &Window) -> Option<Moment> {
    let planner = Planner { chain, space, bytes: 0, labelling: &mut |_: &Expr| Err(Error::Undecided) };
    let Phases::Open { before, during } = planner.phases(window, false).ok()? else { return None };
    Some(Moment::After { before, during })
}

impl Method {
    pub(super) fn solve(&self, solver: &mut GroupSolver) -> Option<Number> {
        match self {
            Self::Probability(structure, moment, truth) => {
                Some(structure.probability(&solver.marginals(structure, *moment)?, *truth))
            }
            Self::Lifetime(structure) => lifetime(solver, structure).map(Number::from),
            Self::Sum(quantity, earners, joint) => {
                let own = solver.total(earners.iter().copied(), quantity)?;
                joint.iter().try_fold(own, |sum, (factor, structure, moment)| {
                    let mean = structure.mean(&solver.marginals(structure, *moment)?);
                    Some(if mean.is_zero() { sum } else { sum.plus(&mean.times(&factor.clone().into())) })
                })
            }
        }
    }
}
