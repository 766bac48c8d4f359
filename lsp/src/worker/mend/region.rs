//! All values that mend a safety check of a hybrid `.sure` model, by reading the constant as a parameter.

use surely_checker::Session;
use surely_engine::{Budget, ParameterSet, Timelock};
use surely_model::{Check, Expected, Expr, Property};

use super::judge::Judge;
use super::{Mend, precisions, replaced, rounded, unit};

/// A check that expects to be violated rules nothing out.
fn bad_states(check: &Check) -> Option<Expr> {
    check
        .property
        .bad_states()
        .filter(|_| check.expectation.as_ref().is_none_or(|it| matches!(it.answer, Expected::Holds)))
}

impl Judge<'_> {
    /// The values with which the check holds, and the safety checks among `others` too, and time goes on.
    ///
    /// None if the search is stopped, if the constant cannot be a parameter, as one that sets a size or a rate, and if
    /// it moves a horizon or time may stop within the region.
    pub(super) fn region(&self, others: &[usize], budget: &Budget) -> Option<ParameterSet> {
        let Mend { check, name, declaration, is_first, is_last, .. } = self.mend;
        let (before, after) = (if *is_first { "" } else { ";" }, if *is_last { "" } else { " const " });
        let parameter = format!("{before}param {name} in {};{after}", self.mend.searched_text());
        let mut model = replaced(self.input, *declaration, &parameter).read().ok()?;
        let own = model.checks.get(*check)?;
        let (network, mut bad) = (own.network, vec![bad_states(own)?]);
        bad.extend(others.iter().filter_map(|other| bad_states(model.checks.get(*other)?)));
        model.checks[*check].property = Property::Synthesize { bad: Expr::or(bad, own.span) };
        let mut session = Session::for_checks(&model, [*check]);
        if session.horizons(network, budget) != self.horizons {
            return None;
        }
        let outcome = self.answer(&mut session, &model, *check, budget);
        let region = outcome.region().filter(|region| region.undecided.is_none())?;
        match outcome.timelock? {
            Timelock::Absent => {}
            Timelock::OnlyWhereUnsafe => _ = self.stops_time(),
            Timelock::Unsettled | Timelock::Found => return None,
        }
        Some(region.safe.clone())
    }
}

impl Mend {
    /// The nearest round value on each side that `is_good`. None in a region that depends on other parameters.
    pub(super) fn nearest_in(&self, region: &ParameterSet, is_good: impl Fn(f64) -> bool) -> Vec<f64> {
        let sides = [1.0, -1.0].into_iter();
        let mut values: Vec<f64> = sides.filter_map(|side| self.nearest_on(side, region, &is_good)).collect();
        values.sort_by(|a, b| (a - self.present).abs().total_cmp(&(b - self.present).abs()));
        values
    }

    /// Floating point only suggests a value here: each is checked exactly before it is offered.
    fn nearest_on(&self, side: f64, region: &ParameterSet, is_good: impl Fn(f64) -> bool) -> Option<f64> {
        let present = self.present;
        let beyond = region.spans(&self.name)?.into_iter().filter_map(|(low, high)| match side > 0.0 {
            true => (high > present).then_some((low.max(present), high)),
            false => (low < present).then_some((low, high.min(present))),
        });
        let (low, high) = beyond.reduce(|all, next| (all.0.min(next.0), all.1.max(next.1)))?;
        let border = if side > 0.0 { low } else { high };
        precisions(present)
            .flat_map(|decimals| [border, border + side * unit(decimals)].map(|value| rounded(value, decimals)))
            .filter(|value| (low..=high).contains(value))
            .find(|value| is_good(*value))
    }
}
