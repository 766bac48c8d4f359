//! Properties and their options.

use surely_model::{
    Check, Diagnostic, EngineChoice, Expr, ExprKind, Horizon, Measure, Operator, Options, Path, PathKind, Property,
    RewardSource, Span, Timing, Type, Value, Window, WindowEnd,
};

use super::expression::{Reach, Use, not_whole};
use super::{Lowered, Lowering, Reported};
use crate::suggest::did_you_mean;
use crate::sure::syntax::tree::{self, ExprKind as Written, Item, Name, Quantifier, Temporal};
use crate::sure::{listed, one_line};

const OPTIONS: [&str; 8] = ["engine", "epsilon", "delta", "depth", "seed", "relative", "timeout", "allow_timelock"];

impl<'a> Lowering<'a, '_> {
    pub(super) fn check(&mut self, item: &Item<'_>, check: &'a tree::Check<'a>) -> Lowered<Check> {
        let (property, options) = (self.property(&check.property, check.property_span), self.options(&check.options));
        let name = match &check.name {
            Some(name) => name.text.to_owned(),
            None => one_line(self.text, check.property_span, 400),
        };
        Ok(Check { options: options?, ..Check::plain(name, property?, item.span) })
    }

    fn predicate(&mut self, predicate: &'a tree::Expr<'a>) -> Lowered<Expr> {
        self.condition(predicate, Use::Property)
    }

    /// The predicate of a safety check, which asks nothing if it is the constant `safe`. That is meant in a claim on
    /// constants, but not where the constants cut a part off.
    fn claim(&mut self, written: &'a tree::Expr<'a>, safe: bool) -> Lowered<Expr> {
        self.void_premise = None;
        let predicate = self.predicate(written)?;
        let is_void = predicate.as_const().is_some_and(|value| value.is_true() == safe);
        if let Some(warning) = self.void_premise.take().filter(|_| is_void) {
            self.report.add(warning);
        }
        Ok(predicate)
    }

    fn property(&mut self, property: &'a tree::Property<'a>, span: Span) -> Lowered<Property> {
        Ok(match property {
            tree::Property::Never(bad) => Property::Never(self.claim(bad, false)?),
            tree::Property::Always(good) => Property::Always(self.claim(good, true)?),
            tree::Property::Reachable(goal) => Property::Reachable(self.predicate(goal)?),
            tree::Property::Range(value, when) => {
                let reach = if when.is_some() { Reach::Guarded } else { Reach::Certain };
                let when = when.as_ref().map_or_else(|| Ok(Expr::truth(true, span)), |when| self.predicate(when))?;
                Property::Range { value: self.expr(value, Use::Property, reach)?, when }
            }
            tree::Property::Synthesize { never, predicate } => {
                let predicate = self.claim(predicate, !*never)?;
                Property::Synthesize { bad: if *never { predicate } else { predicate.negated() } }
            }
            tree::Property::Measure { optimum, measure, threshold } => {
                let is_share = matches!(measure, tree::Measure::Probability(_) | tree::Measure::LongRun(_));
                let measure = self.measure(measure)?;
                let threshold = match threshold {
                    Some((comparison, bound)) => Some((*comparison, self.threshold(bound, is_share)?)),
                    None => None,
                };
                let ty = if threshold.is_some() { Type::Bool } else { Type::Real };
                let operator = Operator::Measure { measure, optimum: optimum.map(|(optimum, _)| optimum), threshold };
                Property::Value(Expr::new(ExprKind::Operator(operator), ty, span))
            }
            tree::Property::Broken(_) => return Err(Reported),
        })
    }

    fn threshold(&mut self, bound: &'a tree::Expr<'a>, is_share: bool) -> Lowered<Expr> {
        let value = self.constant(bound)?;
        if is_share && (value.compare(&Value::Int(0)).is_lt() || value.compare(&Value::Int(1)).is_gt()) {
            let message = format!("a probability lies between 0 and 1, so comparing it with {value} says nothing");
            self.report.add(Diagnostic::warning("out-of-range", bound.span, message));
        }
        Ok(Expr::constant(value, bound.span))
    }

    fn measure(&mut self, measure: &'a tree::Measure<'a>) -> Lowered<Measure> {
        Ok(match measure {
            tree::Measure::Probability(path) => Measure::Probability(self.path(path)?),
            tree::Measure::LongRun(predicate) => Measure::LongRun(self.predicate(predicate)?),
            tree::Measure::ExpectedUntil(reward, goal) => {
                Measure::Expected(self.reward(reward)?, Horizon::Until(self.predicate(goal)?))
            }
            tree::Measure::ExpectedWithin(reward, bound) => {
                Measure::Expected(self.reward(reward)?, Horizon::Within(self.time_bound(bound)?))
            }
        })
    }

    fn reward(&self, name: &Name<'_>) -> Lowered<RewardSource> {
        match (name.symbol.get(), name.text) {
            (Some(symbol), _) => self.rewards.get(&symbol).map(|id| RewardSource::Declared(*id)).ok_or(Reported),
            (None, "steps") => Ok(RewardSource::Steps),
            (None, "time") => Ok(RewardSource::Time),
            _ => Err(Reported),
        }
    }

    fn time_bound(&mut self, bound: &'a tree::Expr<'a>) -> Lowered<Expr> {
        let value = self.constant(bound)?;
        if value.compare(&Value::Int(0)).is_lt() {
            return self.fail(Diagnostic::error(
                "negative",
                bound.span,
                format!("a bound cannot be negative, and this is {value}"),
            ));
        }
        if self.network.kind.timing() == Timing::Steps && value.to_int().is_none() {
            return self.fail(not_whole(&value, bound.span).with_help("in a dtmc or an mdp, `within` counts steps"));
        }
        Ok(Expr::constant(value, bound.span))
    }

    fn path(&mut self, formula: &'a tree::Expr<'a>) -> Lowered<Path> {
        if formula.faulty.get() {
            return Err(Reported);
        }
        self.grow(1, formula.span)?;
        let kind = match &*formula.kind {
            _ if !is_temporal(formula) => PathKind::State(self.predicate(formula)?),
            Written::Paren(inner) => return self.path(inner),
            Written::Not(operand) => PathKind::Not(self.path(operand)?),
            Written::And(operands) => PathKind::And(self.paths(operands, false)?),
            Written::Or(operands) => PathKind::Or(self.paths(operands, true)?),
            Written::Implies(premise, conclusion) => {
                let premise = self.path(premise)?;
                let is_false = truth(&premise) == Some(false);
                let negation = Path { span: premise.span, kind: Box::new(PathKind::Not(premise)) };
                if is_false { *negation.kind } else { PathKind::Or(vec![negation, self.path(conclusion)?]) }
            }
            Written::Bind(quantifier, binders, body) => {
                let mut paths = Vec::new();
                self.each(binders, &mut |this| this.path(body).map(|path| paths.push(path)).map(|()| true))?;
                match quantifier {
                    _ if paths.is_empty() => {
                        PathKind::State(Expr::truth(*quantifier == Quantifier::Forall, formula.span))
                    }
                    Quantifier::Forall => PathKind::And(paths),
                    _ => PathKind::Or(paths),
                }
            }
            Written::Temporal { operator, operand, within } => {
                let end = within.as_ref().map(|bound| self.time_bound(bound)).transpose()?;
                let window = Window { from: None, to: end.map(|at| WindowEnd { at, strict: false }) };
                match operator {
                    Temporal::Next => PathKind::Next(self.path(operand)?),
                    Temporal::Eventually => PathKind::Eventually(self.path(operand)?, window),
                    Temporal::Always => PathKind::Always(self.path(operand)?, window),
                    Temporal::Until(left) => PathKind::Until(self.path(left)?, self.path(operand)?, window),
                }
            }
            _ => return Err(Reported),
        };
        Ok(Path { kind: Box::new(kind), span: formula.span })
    }

    /// The operands of an `and` or an `or`, up to a constant one that settles it.
    fn paths(&mut self, operands: &'a [tree::Expr<'a>], settling: bool) -> Lowered<Vec<Path>> {
        let mut paths = Vec::new();
        for operand in operands {
            paths.push(self.path(operand)?);
            if paths.last().and_then(truth) == Some(settling) {
                break;
            }
        }
        Ok(paths)
    }

    fn options(&mut self, written: &'a [(Name<'a>, tree::Expr<'a>)]) -> Lowered<Options> {
        let mut options = Options::default();
        let mut is_sound = true;
        let mut seen = rustc_hash::FxHashMap::default();
        for (name, value) in written {
            if let Some(first) = seen.insert(name.text, name.span) {
                let error = Diagnostic::error("duplicate", name.span, format!("`{}` is set twice", name.text));
                self.report.add(error.with_label(first, "first set here"));
            }
            match self.option(name, value) {
                Ok(option) => options = options.or(&option),
                Err(Reported) => is_sound = false,
            }
        }
        is_sound.then_some(options).ok_or(Reported)
    }

    fn option(&mut self, name: &Name<'_>, value: &'a tree::Expr<'a>) -> Lowered<Options> {
        let mut option = Options::default();
        match name.text {
            "engine" => option.engine = Some(self.engine(value)?),
            "epsilon" => option.epsilon = Some(self.constant(value)?.to_f64()),
            "delta" => option.delta = Some(self.constant(value)?.to_f64()),
            "timeout" => option.timeout = Some(self.constant(value)?.to_f64()),
            "depth" => option.depth = Some(self.natural(name, value)?),
            "seed" => option.seed = Some(self.natural(name, value)?),
            "relative" => option.relative = Some(self.constant(value)?.is_true()),
            "allow_timelock" => option.allow_timelock = Some(self.constant(value)?.is_true()),
            unknown => {
                let error = Diagnostic::error("bad-option", name.span, format!("there is no option `{unknown}`"));
                let error = error.with_help(format!("the options are {}", listed(&OPTIONS, "and")));
                return self.fail(did_you_mean(error, unknown, OPTIONS));
            }
        }
        option.validate().or_else(|message| self.fail(Diagnostic::error("bad-option", value.span, message)))?;
        Ok(option)
    }

    fn engine(&mut self, value: &tree::Expr<'_>) -> Lowered<EngineChoice> {
        let written = value.as_name().map_or("", |name| name.text);
        EngineChoice::named(written).map(Ok).unwrap_or_else(|| {
            let names = EngineChoice::NAMES.map(|(name, _)| name);
            let error = Diagnostic::error("bad-option", value.span, format!("`engine` is {}", listed(&names, "or")));
            self.fail(did_you_mean(error, written, names))
        })
    }

    fn natural(&mut self, name: &Name<'_>, value: &'a tree::Expr<'a>) -> Lowered<u64> {
        let number = self.constant(value)?.to_rational();
        let natural = number.is_integer().then(|| u64::try_from(number.numer()).ok()).flatten();
        natural.map(Ok).unwrap_or_else(|| {
            let message = format!("`{}` must be a whole number from 0 to {}", name.text, u64::MAX);
            self.fail(Diagnostic::error("bad-option", value.span, message))
        })
    }
}

fn truth(path: &Path) -> Option<bool> {
    match &*path.kind {
        PathKind::State(predicate) => predicate.as_const().map(Value::is_true),
        _ => None,
    }
}

fn is_temporal(formula: &tree::Expr<'_>) -> bool {
    match &*formula.kind {
        Written::Temporal { .. } => true,
        Written::Paren(inner)
        | Written::Not(inner)
        | Written::Bind(Quantifier::Forall | Quantifier::Exists, _, inner) => is_temporal(inner),
        Written::And(operands) | Written::Or(operands) => operands.iter().any(is_temporal),
        Written::Implies(premise, conclusion) => is_temporal(premise) || is_temporal(conclusion),
        _ => false,
    }
}
