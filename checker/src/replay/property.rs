//! What a property reads in a state.

use surely_model::{
    Expr, ExprKind, Horizon, Measure, Operator, Path, PathKind, Property, RewardId, RewardSource, Window,
};

#[derive(Default)]
pub(super) struct Readings<'a> {
    /// Those inside an operator are listed on their own, since they are read in other states than the operator is.
    pub expressions: Vec<&'a Expr>,
    pub rewards: Vec<RewardId>,
}

impl<'a> Readings<'a> {
    pub(super) fn of(property: &'a Property) -> Self {
        let mut readings = Self::default();
        match property {
            Property::Never(expr)
            | Property::Always(expr)
            | Property::Reachable(expr)
            | Property::Synthesize { bad: expr }
            | Property::Value(expr) => readings.add(expr),
            Property::Range { value, when } => [value, when].into_iter().for_each(|expr| readings.add(expr)),
            Property::Query(_) | Property::Invalid(_) => {}
        }
        readings
    }

    fn add(&mut self, expr: &'a Expr) {
        self.expressions.push(expr);
        expr.walk(|part| match &*part.kind {
            ExprKind::Operator(Operator::Measure { measure, threshold, .. }) => {
                self.add_measure(measure);
                threshold.iter().for_each(|(_, threshold)| self.add(threshold));
            }
            ExprKind::Operator(Operator::Exists(path) | Operator::ForAll(path)) => self.add_path(path),
            ExprKind::Operator(Operator::Filter { value, states, .. }) => {
                [value, states].into_iter().for_each(|expr| self.add(expr));
            }
            _ => {}
        });
    }

    fn add_measure(&mut self, measure: &'a Measure) {
        if let Measure::Expected(RewardSource::Declared(id), _) = measure {
            self.rewards.push(*id);
        }
        match measure {
            Measure::Probability(path) | Measure::Expected(_, Horizon::UntilPath(path)) => self.add_path(path),
            Measure::LongRun(expr)
            | Measure::Expected(_, Horizon::Until(expr) | Horizon::Within(expr) | Horizon::Instant(expr)) => {
                self.add(expr)
            }
            Measure::Expected(_, Horizon::Total | Horizon::LongRun) => {}
        }
    }

    fn add_path(&mut self, path: &'a Path) {
        match &*path.kind {
            PathKind::State(expr) => self.add(expr),
            PathKind::Not(inner) | PathKind::Next(inner) => self.add_path(inner),
            PathKind::And(parts) | PathKind::Or(parts) => parts.iter().for_each(|part| self.add_path(part)),
            PathKind::Eventually(inner, window) | PathKind::Always(inner, window) => {
                self.add_path(inner);
                self.add_window(window);
            }
            PathKind::Until(left, right, window)
            | PathKind::WeakUntil(left, right, window)
            | PathKind::Release(left, right, window) => {
                [left, right].into_iter().for_each(|side| self.add_path(side));
                self.add_window(window);
            }
        }
    }

    fn add_window(&mut self, window: &'a Window) {
        window.from.iter().chain(&window.to).for_each(|end| self.add(&end.at));
    }
}
