//! The quantities that can be found from the groups apart, and what each needs of them.

use num_traits::Signed;
use surely_markov::Chain;
use surely_model::{
    Comparison, Expr, ExprKind, Horizon, Measure, Operator, Property, Rational, Reward, RewardId, RewardSource, Value,
    VarId, Window,
};

use super::group::Group;
use super::marginals::Moment;
use super::method::{Joint, Method, converges, moment};
use super::partition::{Partition, Scope, reads_only_variables};
use super::rewards::{Split, quantity};
use super::structure::Structure;
use crate::build::{Needs, Until, is_plain, reads_only_initial};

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

/// Sets of variables that must each share a group.
pub(super) type Ties = Vec<Vec<VarId>>;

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

    /// All that it reads of single groups, as quantities of their networks.
    pub(super) fn readings(&self, partition: &Partition) -> Vec<(usize, Expr)> {
        let reading = |(scope, atom): (Scope, &Expr)| {
            let Scope::Group(group) = scope else { return None };
            Some((group, quantity(Measure::LongRun(partition.localised(atom)), atom.span)))
        };
        let parts = self.joint_parts().into_iter().flat_map(|expr| partition.parts(expr));
        let mut readings: Vec<_> = parts.filter_map(reading).collect();
        if let Form::Reward(split, reward) = &self.form {
            readings.extend(split.earners().map(|group| (group, split.quantity(*reward, self.expr.span))));
        }
        readings
    }

    /// Those of its goal, if it has one.
    fn alternatives(&self, partition: &Partition) -> Vec<(Scope, Expr)> {
        let mut alternatives = Vec::new();
        match &self.form {
            Form::Eventually { goal, .. } => partition.alternatives(goal, true, &mut alternatives),
            Form::TimeUntil(goal) => partition.alternatives(goal, true, &mut alternatives),
            Form::LongRun(_) | Form::Reward(..) => {}
        }
        alternatives
    }

    /// A goal may cease to hold by the moves of some groups. It no longer does if each alternative that reads one of
    /// them has a group of its own, as for a block of parts that are repaired.
    fn ties(&self, partition: &Partition, unstable: &[usize]) -> Vec<Vec<VarId>> {
        let is_unstable = |id: &VarId| partition.places[id.index()].is_some_and(|(group, _)| unstable.contains(&group));
        let joint = self.alternatives(partition).into_iter().filter(|(scope, _)| *scope == Scope::Several);
        joint.map(|(_, it)| it.variables()).filter(|variables| variables.iter().any(is_unstable)).collect()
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
        let is_at_once = !matches!(self.form, Form::Eventually { window: Window { from: Some(_), .. }, .. });
        let stop = |(scope, stop): (Scope, Expr)| match scope {
            Scope::Group(group) if is_at_once => Some((group, partition.localised(&stop))),
            _ => None,
        };
        self.alternatives(partition).into_iter().filter_map(stop).collect()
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

    /// Where there is none, gives the ties of a partition in which there may be one.
    pub(super) fn method(&self, partition: &Partition, groups: &[Group], bytes: usize) -> Result<Method, Ties> {
        let condition = |expr| Structure::of_condition(partition, groups, expr, bytes);
        let stable = |goal| {
            let mut structure = condition(goal).ok_or_else(Ties::new)?;
            structure.make_stable(groups).map(|()| structure).map_err(|unstable| self.ties(partition, &unstable))
        };
        let method = match &self.form {
            Form::LongRun(states) => {
                let structure = condition(states).filter(|structure| converges(structure, groups));
                structure.map(|structure| Method::Probability(structure, Moment::LongRun, true))
            }
            Form::Eventually { goal, window, negated } => match moment(&groups[0], window) {
                Some(moment @ Moment::After { during, .. }) if during.is_instant() => {
                    condition(goal).map(|structure| Method::Probability(structure, moment, !negated))
                }
                Some(moment) => Some(Method::Probability(stable(goal)?, moment, !negated)),
                None => None,
            },
            Form::TimeUntil(goal) => Some(Method::Lifetime(stable(goal)?)),
            Form::Reward(split, reward) => {
                let joint = |(factor, number): &(Rational, Expr)| {
                    let structure = Structure::of_number(partition, groups, number, bytes)?;
                    let is_negative = |(value, _): &(Value, _)| (value.to_rational() * factor).is_negative();
                    (split.may_be_negative() || !structure.roots.iter().any(is_negative)).then_some(())?;
                    Some((factor.clone(), Joint::new(structure, split.horizon, groups)?))
                };
                let joint = split.joint.iter().map(joint).collect::<Option<_>>();
                let quantity = split.quantity(*reward, self.expr.span);
                joint.map(|joint| Method::Sum(quantity, split.earners().collect(), joint))
            }
        };
        method.ok_or_else(Ties::new)
    }
}
