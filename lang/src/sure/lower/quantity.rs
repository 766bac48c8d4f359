//! Quantities: the operators of a check, as terms that take part in arithmetic.

use std::mem::{discriminant, take};

use rustc_hash::FxHashMap;
use surely_model::{
    Comparison, Diagnostic, Earned, Expr, ExprKind, Horizon, Measure, Operator, Property, Reduction, Reward, RewardId,
    RewardItem, RewardSource, Span, Type, Value,
};

use super::admit::{Reach, Use};
use super::{Lowered, Lowering, PART_COST, Reported};
use crate::fold::{Extent, Term, Traits};
use crate::sure::syntax::token::lex;
use crate::sure::syntax::tree::{self, Quantity};

/// How many rewards from one place are searched for one that is the same.
const MAX_COMPARED: usize = 64;

/// What is kept of the expressions inside quantities.
#[derive(Default)]
pub(super) struct Operands {
    /// The greatest depth that one has reached, counted from the statement.
    deepest: usize,
    /// The rewards that stand for numbers, by where the number is written.
    rewards: FxHashMap<Span, Vec<RewardId>>,
}

impl Operands {
    pub(super) fn add(&mut self, operand: &Term, depth: usize) {
        self.deepest = self.deepest.max(depth + operand.extent.depth);
    }
}

impl<'a> Lowering<'a, '_> {
    pub(super) fn quantity(&mut self, quantity: &'a Quantity<'a>, span: Span) -> Lowered {
        let (deepest, size, premise) = (take(&mut self.operands.deepest), self.size, self.void_premise.take());
        let operator = self.operator(quantity, span);
        // Its operands count where it is used, which may be more than once.
        let extent = Extent { depth: self.operands.deepest.saturating_sub(self.depth) + 2, size: self.size - size + 1 };
        (self.operands.deepest, self.size, self.void_premise) = (deepest, size, premise);
        let (operator, ty) = operator?;
        let searches = matches!(operator, Operator::Extreme { .. });
        let traits = Traits { observes: true, measures: true, searches, ..Traits::default() };
        Ok(Term::leaf(Expr::new(ExprKind::Operator(operator), ty, span), traits).with_extent(extent))
    }

    fn operator(&mut self, quantity: &'a Quantity<'a>, span: Span) -> Lowered<(Operator, Type)> {
        Ok(match quantity {
            Quantity::Measure { optimum, measure } => {
                let (measure, optimum) = (self.measure(measure)?, optimum.map(|(optimum, _)| optimum));
                (Operator::Measure { measure, optimum, threshold: None }, Type::Real)
            }
            Quantity::Delay(response) => (Operator::Delay(self.response(response)?), Type::Real),
            Quantity::Runs { all: true, path } => (Operator::ForAll(self.path(path)?), Type::Bool),
            Quantity::Runs { all: false, path } => (Operator::Exists(self.path(path)?), Type::Bool),
            Quantity::Filter { reduction, states, value } => {
                let states = states.as_ref().map_or_else(|| Ok(Expr::truth(true, span)), |it| self.predicate(it))?;
                let value = self.expr(value, Use::Property, Reach::Guarded)?;
                let ty = match reduction {
                    Reduction::ForAll | Reduction::Exists => Type::Bool,
                    Reduction::Count => Type::Int,
                    Reduction::Avg => Type::Real,
                    _ => value.ty,
                };
                (Operator::Filter { reduction: *reduction, value, states }, ty)
            }
            Quantity::Extreme { optimum, constant, range, property, property_span } => {
                let (low, high) = (self.whole(&range.low)?, self.whole(&range.high)?);
                if high < low {
                    return self.fail(Diagnostic::error(
                        "empty-range",
                        range.span(),
                        format!("{low}..{high} is empty"),
                    ));
                }
                let holds = Box::new(self.property(property, *property_span)?);
                if !has_verdict(&holds) {
                    let error = Diagnostic::error("type", *property_span, "this must hold or be violated");
                    return self.fail(error.with_help("compare it with a bound, as in `longrun(full) < 0.001`"));
                }
                constant.symbol.get().ok_or(Reported)?;
                let constant = constant.text.into();
                (Operator::Extreme { optimum: *optimum, constant, low, high, holds, span }, Type::Int)
            }
        })
    }

    fn measure(&mut self, measure: &'a tree::Measure<'a>) -> Lowered<Measure> {
        let (of, horizon) = match measure {
            tree::Measure::Probability(path) => return self.path(path).map(Measure::Probability),
            tree::Measure::Mean(of, horizon) => (of, horizon),
        };
        if of.faulty.get() {
            return Err(Reported);
        }
        let source = match of.as_name().map(|name| (name.symbol.get(), name.text)) {
            Some((Some(symbol), _)) if self.rewards.contains_key(&symbol) => {
                RewardSource::Declared(self.rewards[&symbol])
            }
            Some((None, "steps")) => RewardSource::Steps,
            Some((None, "time")) => RewardSource::Time,
            Some((Some(symbol), _)) if matches!(self.names.form(symbol), Some(tree::Form::Reward)) => {
                return self.fail(Diagnostic::error("misplaced", of.span, "a quantity belongs in a check"));
            }
            _ => match self.term(of)? {
                condition if condition.expr.ty == Type::Bool => {
                    return self.admit(condition, Use::Property, Reach::Certain).map(Measure::LongRun);
                }
                number => RewardSource::Declared(self.reward_of(number, of.span)?),
            },
        };
        let horizon = match horizon {
            tree::Horizon::Until(goal) => Horizon::Until(self.predicate(goal)?),
            tree::Horizon::Along(path) => Horizon::UntilPath(self.path(path)?),
            tree::Horizon::Within(time) => Horizon::Within(self.time_bound(time)?),
            tree::Horizon::At(time) => Horizon::Instant(self.time_bound(time)?),
            tree::Horizon::Total => Horizon::Total,
            tree::Horizon::LongRun => Horizon::LongRun,
        };
        Ok(Measure::Expected(source, horizon))
    }

    /// The reward that earns this number in each state. The members of a family of checks share it if they can.
    fn reward_of(&mut self, number: Term, span: Span) -> Lowered<RewardId> {
        if number.traits.observes {
            let message = "this is taken as a reward, so it can hold no quantity, `deadlock` or `initial`";
            return self.fail(Diagnostic::error("misplaced", span, message));
        }
        let value = self.admit(number, Use::Weight("a reward"), Reach::Certain)?;
        let (known, rewards) = (self.operands.rewards.entry(span).or_default(), &mut self.network.rewards);
        let is_same = |id: &&RewardId| are_same(&rewards[id.index()].items[0].value, &value);
        if let Some(id) = known.iter().rev().take(MAX_COMPARED).find(is_same) {
            return Ok(*id);
        }
        let id = RewardId(rewards.len() as u32);
        known.push(id);
        let items = vec![RewardItem { earned: Earned::InState, guard: Expr::truth(true, span), value, span }];
        let name = compact(&self.texts[span]);
        rewards.push(Reward { name, is_declared: false, items, span });
        self.grow(PART_COST, span).map(|()| id)
    }

    /// A measure that is compared with a constant takes it as its threshold, which an engine can settle sooner.
    pub(super) fn threshold(&mut self, comparison: Comparison, left: &Term, right: &Term, span: Span) -> Option<Term> {
        let (measured, comparison, bound) =
            if right.value().is_some() { (left, comparison, right) } else { (right, comparison.mirrored(), left) };
        let (ExprKind::Operator(Operator::Measure { measure, optimum, threshold: None }), Some(value)) =
            (&*measured.expr.kind, bound.value())
        else {
            return None;
        };
        let is_outside = value.compare(&Value::Int(0)).is_lt() || value.compare(&Value::Int(1)).is_gt();
        if is_outside && matches!(measure, Measure::Probability(_) | Measure::LongRun(_)) {
            let message = format!("a probability lies between 0 and 1, so comparing it with {value} says nothing");
            self.report.add(Diagnostic::warning("out-of-range", bound.expr.span, message));
        }
        let threshold = Some((comparison, bound.expr.clone()));
        let operator = Operator::Measure { measure: measure.clone(), optimum: *optimum, threshold };
        let compared = Expr::new(ExprKind::Operator(operator), Type::Bool, span);
        Some(Term::leaf(compared, measured.traits).with_extent(measured.extent))
    }
}

pub(super) fn has_verdict(property: &Property) -> bool {
    match property {
        Property::Never(_) | Property::Always(_) | Property::Reachable(_) | Property::ComparedRange { .. } => true,
        Property::LeadsTo { .. } => true,
        Property::Value(value) => value.ty == Type::Bool,
        _ => false,
    }
}

/// The same in every layout, with a space only between two words.
fn compact(text: &str) -> String {
    let is_word = |text: &str| text.ends_with(|last: char| last.is_alphanumeric() || last == '_');
    lex(text).tokens.iter().fold(String::new(), |line, token| {
        let spelling = token.kind().spelling().unwrap_or(token.text);
        let space = if is_word(&line) && is_word(spelling) { " " } else { "" };
        line + space + spelling
    })
}

fn are_same(left: &Expr, right: &Expr) -> bool {
    let operands = |expr: &Expr| {
        let mut operands = Vec::new();
        expr.for_each_operand(|operand| operands.push(operand.clone()));
        operands
    };
    let is_same_node = match (&*left.kind, &*right.kind) {
        _ if left.key() == right.key() => return true,
        (ExprKind::Const(left), ExprKind::Const(right)) => left == right,
        (ExprKind::Var(left), ExprKind::Var(right)) => left == right,
        (ExprKind::Compare(left, ..), ExprKind::Compare(right, ..)) => left == right,
        (ExprKind::Call(left, _), ExprKind::Call(right, _)) => left == right,
        (ExprKind::Select { first: left, .. }, ExprKind::Select { first: right, .. }) => left == right,
        (left, right) => discriminant(left) == discriminant(right),
    };
    let (left, right) = (operands(left), operands(right));
    is_same_node && left.len() == right.len() && left.iter().zip(&right).all(|(left, right)| are_same(left, right))
}
