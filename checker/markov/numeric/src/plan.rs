//! Brings every measure into one form, which the solvers in doubles and in rationals both read.

use num_traits::{Signed, ToPrimitive};
use surely_model::{
    Expr, Horizon, Measure, ModelKind, Optimum, Path, PathKind, Rational, RewardSource, Window, WindowEnd,
};

use crate::build::{Space, Until};
use crate::evaluate::Evaluator;
use crate::halt::Work;
use crate::matrix::Matrix;
use crate::product::Product;

/// Each state starts with a value. Each stage then replaces it by what is expected after running for a while, so the
/// first stage is the last part of a path.
pub(crate) struct Plan {
    /// The states are those of the product, if there is one.
    pub product: Option<Product>,
    pub optimum: Optimum,
    pub is_probability: bool,
    pub start: Start,
    pub stages: Vec<Stage>,
}

#[derive(Clone, Copy)]
pub(crate) enum Start {
    Truth(bool),
    StateRewards(RewardSource),
}

pub(crate) struct Stage {
    /// The states where a path ends, with the value 1 for true and 0 for false.
    pub pins: Vec<Option<bool>>,
    pub earning: Earning,
    pub run: Run,
}

pub(crate) enum Earning {
    Nothing,
    Reward(RewardSource),
    TimeIn(Vec<bool>),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Run {
    /// In all stages but the first, a pin is ignored in the state after the last step.
    Steps(u64),
    Time(f64),
    /// Only as the first stage.
    Forever(Stay),
}

/// The value of a path that never meets a pin.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stay {
    Truth(bool),
    Infinite,
    /// All that it earns.
    Total,
    /// What it earns in a unit of time, in the long run.
    Gain,
}

impl Plan {
    pub(crate) fn matrix<'a>(&'a self, space: &'a Space) -> &'a Matrix {
        self.product.as_ref().map_or(&space.rows.matrix, |product| &product.matrix)
    }

    /// No value exceeds this.
    pub(crate) fn cap(&self) -> f64 {
        if self.is_probability { 1.0 } else { f64::INFINITY }
    }
}

impl Evaluator<'_> {
    pub(crate) fn plan(&mut self, measure: &Measure, optimum: Option<Optimum>, wanted: usize) -> Work<Plan> {
        let mut plan = Plan {
            product: None,
            optimum: optimum.filter(|_| self.space.rows.matrix.has_choices()).unwrap_or(Optimum::Max),
            is_probability: !matches!(measure, Measure::Expected(..)),
            start: Start::Truth(false),
            stages: Vec::new(),
        };
        let mut pins = vec![None; self.space.len()];
        let (earning, run) = match measure {
            Measure::Probability(path) => return self.plan_path(path, wanted, plan),
            Measure::LongRun(states) => (Earning::TimeIn(self.truths(states)?), Run::Forever(Stay::Gain)),
            Measure::Expected(source, Horizon::Instant(at)) => {
                plan.start = Start::StateRewards(*source);
                (Earning::Nothing, self.duration(at)?)
            }
            Measure::Expected(source, Horizon::Within(end)) => (Earning::Reward(*source), self.duration(end)?),
            Measure::Expected(source, Horizon::Total) => (Earning::Reward(*source), Run::Forever(Stay::Total)),
            Measure::Expected(source, Horizon::LongRun) => (Earning::Reward(*source), Run::Forever(Stay::Gain)),
            Measure::Expected(source, Horizon::Until(goal)) => {
                pins = self.truths(goal)?.into_iter().map(|reached| reached.then_some(false)).collect();
                (Earning::Reward(*source), Run::Forever(Stay::Infinite))
            }
            Measure::Expected(source, Horizon::UntilPath(path)) => {
                let product = plan.product.insert(self.product(path, wanted)?);
                pins = (0..product.pairs.len())
                    .map(|pair| (product.verdict(pair) == Some(true)).then_some(false))
                    .collect();
                (Earning::Reward(*source), Run::Forever(Stay::Infinite))
            }
        };
        plan.stages.push(Stage { pins, earning, run });
        Ok(plan)
    }

    fn plan_path(&mut self, path: &Path, wanted: usize, mut plan: Plan) -> Work<Plan> {
        let stage = |pins, run| Stage { pins, earning: Earning::Nothing, run };
        if let PathKind::Next(operand) = &*path.kind
            && let PathKind::State(predicate) = &*operand.kind
        {
            let pins = self.truths(predicate)?.into_iter().map(Some).collect();
            plan.stages = vec![stage(pins, Run::Steps(0)), stage(vec![None; self.space.len()], Run::Steps(1))];
            return Ok(plan);
        }
        let Some(Until { left, right, window, negated }) = Until::of(path) else {
            let product = plan.product.insert(self.product(path, wanted)?);
            let pins = (0..product.pairs.len()).map(|pair| product.verdict(pair)).collect();
            plan.stages = vec![stage(pins, Run::Forever(Stay::Truth(product.by_default)))];
            return Ok(plan);
        };
        plan.start = Start::Truth(negated);
        let (left, right) = (self.all_of(&left)?, self.all_of(&right)?);
        let failed = |holds: &bool| (!holds).then_some(negated);
        let Some((before, during)) = self.phases(window, negated)? else {
            plan.stages = vec![stage(vec![None; left.len()], Run::Steps(0))];
            return Ok(plan);
        };
        let pins = left.iter().zip(right).map(|(left, right)| if right { Some(!negated) } else { failed(left) });
        plan.stages.push(stage(pins.collect(), during));
        plan.stages.extend(before.map(|before| stage(left.iter().map(failed).collect(), before)));
        Ok(plan)
    }

    fn all_of(&mut self, conjuncts: &[(&Expr, bool)]) -> Work<Vec<bool>> {
        let mut all = vec![true; self.space.len()];
        for (predicate, wanted) in conjuncts {
            all.iter_mut().zip(self.truths(predicate)?).for_each(|(all, truth)| *all &= truth == *wanted);
        }
        Ok(all)
    }

    fn is_timed(&self) -> bool {
        self.chain.network().kind == ModelKind::Ctmc
    }

    /// The difference of two constants, rounded once, and never to 0.
    fn between(&self, from: Option<&Expr>, to: &Expr) -> Work<f64> {
        let rough = self.chain.constant(to)?.to_f64()
            - from.map_or(Ok(0.0), |from| self.chain.constant(from).map(|at| at.to_f64()))?;
        let exact = |expr| self.chain.evaluate_exactly(expr, &[]);
        let exact = exact(to).zip(from.map_or(Some(Default::default()), exact)).map(|(to, from)| to - from);
        let keeping_sign = |exact: Rational| match exact.to_f64()? {
            0.0 => Some(f64::MIN_POSITIVE * exact.signum().to_f64()?),
            nearest => Some(nearest),
        };
        Ok(exact.and_then(keeping_sign).unwrap_or(rough))
    }

    fn duration(&self, end: &Expr) -> Work<Run> {
        let end = self.between(None, end)?;
        Ok(if self.is_timed() { Run::Time(end) } else { Run::Steps(end as u64) })
    }

    /// The runs before and during a window. With none, it is empty.
    fn phases(&self, window: &Window, by_default: bool) -> Work<Option<(Option<Run>, Run)>> {
        let forever = Run::Forever(Stay::Truth(by_default));
        let at = |end: &Option<WindowEnd>| {
            end.as_ref().map(|end| self.between(None, &end.at).map(|at| (at, end.strict))).transpose()
        };
        let (from, to) = (at(&window.from)?, at(&window.to)?);
        if self.is_timed() {
            let start = window.from.as_ref().map(|from| &from.at);
            let length = window.to.as_ref().map(|to| self.between(start, &to.at)).transpose()?;
            let strict = [from, to].iter().flatten().any(|(_, strict)| *strict);
            let before = from.filter(|&(at, strict)| at > 0.0 || strict).map(|(at, _)| Run::Time(at));
            let is_empty = length.is_some_and(|length| length < 0.0 || (length == 0.0 && strict));
            return Ok((!is_empty).then_some((before, length.map_or(forever, Run::Time))));
        }
        let from = from.map_or(0.0, |(at, strict)| if strict { at.floor() + 1.0 } else { at.ceil() });
        let to = to.map(|(at, strict)| if strict { at.ceil() - 1.0 } else { at.floor() });
        let before = (from > 0.0).then_some(Run::Steps(from as u64));
        Ok(to.is_none_or(|to| from <= to).then_some((before, to.map_or(forever, |to| Run::Steps((to - from) as u64)))))
    }
}
