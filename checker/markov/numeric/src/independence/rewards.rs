//! Splits a reward into what each group earns alone. Expectation is linear, so those parts add up.

use surely_engine::arithmetic::Number;
use surely_model::{
    Earned, Expr, ExprKind, Horizon, Measure, Operator, Rational, Reward, RewardId, RewardItem, RewardSource, Span,
    Type, Value,
};

use super::marginals::GroupSolver;
use super::partition::{Partition, Scope, reads_only_variables};
use super::translate::may_overflow;
use crate::evaluate::Evaluator;
use crate::solve::PlanSolver;

pub(super) struct Split<'a> {
    whole: &'a Reward,
    pub horizon: &'a Horizon,
    /// The items of each group.
    own: Vec<Vec<RewardItem>>,
    /// What is earned in a state and reads several groups: numbers or conditions, each with a factor.
    pub joint: Vec<(Rational, Expr)>,
}

impl<'a> Split<'a> {
    pub(super) fn of(partition: &Partition<'a>, source: RewardSource, horizon: &'a Horizon) -> Option<Self> {
        let RewardSource::Declared(id) = source else { return None };
        let whole = &partition.chain.network().rewards[id.index()];
        (whole.is_declared || partition.chain.number_of(source).is_some()).then_some(())?;
        let mut split = Self { whole, horizon, own: vec![Vec::new(); partition.members.len()], joint: Vec::new() };
        for item in &whole.items {
            (reads_only_variables(&item.guard) && reads_only_variables(&item.value)).then_some(())?;
            split.add(partition, item, &item.value, &Value::Int(1))?;
        }
        let is_taken = match horizon {
            Horizon::LongRun | Horizon::Instant(_) => true,
            Horizon::Within(_) => partition.kind.has_rates() || split.joint.is_empty(),
            Horizon::Total => whole.is_declared && split.joint.is_empty(),
            Horizon::Until(_) | Horizon::UntilPath(_) => false,
        };
        is_taken.then_some(split)
    }

    /// Adds `factor` times a `term` of an item's value.
    fn add(&mut self, partition: &Partition, item: &RewardItem, term: &Expr, factor: &Value) -> Option<()> {
        let (chain, is_apart) = (partition.chain, partition.kind.has_rates());
        let occasion = match item.earned {
            Earned::OnFiring(Some(action)) if is_apart => Scope::Group(*partition.of_actions.get(&action)?),
            Earned::OnBranch(automaton, edge, _) => Scope::Group(*partition.of_edges.get(&(automaton, edge))?),
            Earned::InState | Earned::OnFiring(None) => Scope::Constant,
            Earned::OnFiring(Some(action)) => {
                let (automaton, edge) = partition.members[0].edges[0];
                let trigger = chain.network().automaton(automaton).edges[edge.index()].trigger;
                (trigger.action() == Some(action)).then_some(Scope::Constant)?
            }
        };
        let scaled = || {
            let product = ExprKind::Product(vec![Expr::constant(factor.clone(), term.span), term.clone()]);
            let value = if *factor == Value::Int(1) { term.clone() } else { Expr::new(product, Type::Real, term.span) };
            RewardItem { value, ..item.clone() }
        };
        let of_term = partition.scope(term);
        match (occasion.with(partition.scope(&item.guard)).with(of_term), item.earned) {
            // Any group may fire with no action.
            (Scope::Constant, Earned::OnFiring(None)) => self.own.iter_mut().for_each(|items| items.push(scaled())),
            (_, Earned::OnFiring(None)) => return None,
            (Scope::Constant, _) => self.own[0].push(scaled()),
            (Scope::Group(group), _) => self.own[group].push(scaled()),
            (Scope::Several, _)
                if let Some((terms, factor)) = term.summands(factor).filter(|_| of_term == Scope::Several) =>
            {
                (!may_overflow(chain, term)).then_some(())?;
                terms.iter().try_for_each(|term| self.add(partition, item, term, &factor))?;
            }
            (Scope::Several, Earned::InState) if of_term == Scope::Constant => {
                let value = chain.evaluate_exactly(term, &partition.start)?;
                self.joint.push((value * factor.to_rational(), item.guard.clone()));
            }
            (Scope::Several, Earned::InState) if !chain.has_irrational_part(term) => {
                let earned = ExprKind::If(item.guard.clone(), term.clone(), Expr::int(0, term.span));
                self.joint.push((factor.to_rational(), Expr::new(earned, term.ty, term.span)));
            }
            (Scope::Several, _) => return None,
        }
        Some(())
    }

    /// A declared reward that is negative somewhere is an error.
    pub(super) fn may_be_negative(&self) -> bool {
        !self.whole.is_declared
    }

    pub(super) fn earners(&self) -> impl Iterator<Item = usize> {
        (0..self.own.len()).filter(|&group| !self.own[group].is_empty())
    }

    /// What a group earns, in the terms of the whole network.
    pub(super) fn share(&self, group: usize) -> Reward {
        let mut items = self.own[group].clone();
        if !self.whole.is_declared && items.len() > 1 {
            // A number is one item.
            let terms = items.iter().map(|item| item.value.clone()).collect();
            items.truncate(1);
            items[0].value = Expr::new(ExprKind::Sum(terms), Type::Real, items[0].value.span);
        }
        Reward { items, name: self.whole.name.clone(), ..*self.whole }
    }

    /// The quantity in the network of a group, in which its share is this reward.
    pub(super) fn quantity(&self, reward: RewardId, span: Span) -> Expr {
        quantity(Measure::Expected(RewardSource::Declared(reward), self.horizon.clone()), span)
    }
}

pub(super) fn quantity(measure: Measure, span: Span) -> Expr {
    Expr::new(ExprKind::Operator(Operator::Measure { measure, optimum: None, threshold: None }), Type::Real, span)
}

impl GroupSolver<'_> {
    /// The sum of a quantity over some groups.
    pub(super) fn total(&mut self, earners: impl Iterator<Item = usize>, quantity: &Expr) -> Option<Number> {
        let mut sum = Number::from(0.0);
        for group in earners {
            let earned = self.with(group, 1, |lent| {
                let mut evaluator =
                    Evaluator::new(PlanSolver::new(lent.chain, lent.space, lent.environment, lent.epsilon));
                let earned = evaluator.prepare(quantity, 1).and_then(|_| evaluator.tables.value(quantity, 0));
                lent.sweeps = evaluator.solver.sweeps;
                earned
            });
            sum = sum.plus(&earned.ok()?);
        }
        Some(sum)
    }
}
