//! Whether a loop of clocks returns to the region in which it started.
//!
//! States of one region can take the same steps, with other delays (Alur and Dill, "A Theory of Timed Automata"). So such
//! a loop goes on for ever, though no state need come twice. Time can then grow without bound if each clock is reset in
//! it, or is past all its constants. Only the comparisons that the replay of the loop has made count, which gives the
//! coarsest regions that will do.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use num_traits::{One, Signed, Zero};
use surely_engine::Event;
use surely_model::{Domain, Expr, ExprKind, NewValue, Rational, Type, Value, VarId};

use super::branches;
use super::endless::Loop;
use super::evaluate::Moment;
use super::number::Number;

#[derive(Default)]
struct Constants {
    /// Those that each clock is compared with.
    bounds: BTreeMap<VarId, BTreeSet<Rational>>,
    /// The first clock minus the second is compared with the number.
    differences: BTreeSet<(VarId, VarId, Rational)>,
    resets: BTreeMap<VarId, BTreeSet<Rational>>,
}

impl Loop<'_> {
    /// None if it does not. Otherwise, whether each clock is reset or past its constants.
    pub(super) fn returns_to_region(&self, tests: Vec<(Expr, Vec<Number>)>) -> Option<bool> {
        let mut constants = Constants { resets: self.resets()?, ..Constants::default() };
        tests.into_iter().try_for_each(|(test, state)| self.add_constant(&test, state, &mut constants))?;
        let Constants { mut bounds, differences, resets } = constants;
        for (first, second, constant) in &differences {
            for (clock, other) in [(first, second), (second, first)] {
                let starts = resets.get(other).into_iter().flatten().map(Signed::abs).chain([Rational::zero()]);
                bounds.entry(*clock).or_default().extend(starts.map(|start| start + constant.abs()));
            }
        }
        let all = bounds.values().chain(resets.values()).flatten();
        let scale = all.fold(Rational::one(), |scale, constant| &scale * (constant * &scale).denom());
        let region = |state: &[Number]| {
            let value = |clock: &VarId| state[clock.index()].fixed().map(Value::to_rational).unwrap_or_default();
            let near = bounds.iter().filter(|(clock, own)| own.last().is_some_and(|most| value(clock) <= *most));
            let near: Vec<_> = near.map(|(clock, _)| (*clock, value(clock) * &scale)).collect();
            let part = |value: &Rational| value - value.floor();
            let rank = |own: &Rational| near.iter().filter(|(_, other)| part(other) < part(own)).count();
            let cells: Vec<_> =
                near.iter().map(|(clock, at)| (*clock, at.floor(), at.is_integer(), rank(at))).collect();
            let sides: Vec<_> =
                differences.iter().map(|(x, y, constant)| (value(x) - value(y)).cmp(constant)).collect();
            (cells, sides)
        };
        let first = region(&self.states[0]);
        (first == region(self.states.last()?)).then(|| first.0.iter().all(|(clock, ..)| resets.contains_key(clock)))
    }

    fn is_clock(&self, id: &VarId) -> bool {
        matches!(self.network.variable(*id).domain, Domain::Real { .. })
    }

    fn clocks_in(&self, expr: &Expr) -> Vec<VarId> {
        expr.variables().into_iter().filter(|id| self.is_clock(id)).collect()
    }

    /// None unless each real has the rate 1 in the loop, and gets only constant values.
    fn resets(&self) -> Option<BTreeMap<VarId, BTreeSet<Rational>>> {
        let is_plain = branches(self.network).all(|branch| {
            let mut of_clocks =
                branch.assignments.iter().filter(|it| it.target.variables().iter().any(|id| self.is_clock(id)));
            branch.relation.is_none()
                && of_clocks.all(|assignment| {
                    let (NewValue::Exactly(low @ high) | NewValue::Any(low, high) | NewValue::Uniform(low, high)) =
                        &assignment.value;
                    self.clocks_in(low).is_empty() && self.clocks_in(high).is_empty()
                })
        });
        let mut resets = BTreeMap::<_, BTreeSet<_>>::new();
        for (step, ends) in self.steps.iter().zip(self.states.windows(2)) {
            for clock in self.network.variable_ids().filter(|id| self.is_clock(id)) {
                let [before, after] = [0, 1].map(|end| ends[end][clock.index()].fixed().map(Value::to_rational));
                match (&step.event, before?, after?) {
                    (Event::Delay(delay), before, after) if &after - &before != *delay => return None,
                    (Event::Jump { .. }, before, after) if before != after => {
                        _ = resets.entry(clock).or_default().insert(after)
                    }
                    _ => {}
                }
            }
        }
        is_plain.then_some(resets)
    }

    /// None if the test reads clocks, and is no bound on one or on a difference of two.
    fn add_constant(&self, test: &Expr, mut state: Vec<Number>, constants: &mut Constants) -> Option<()> {
        let clocks = self.clocks_in(test);
        let (left, right) = match &*test.kind {
            _ if clocks.is_empty() => return Some(()),
            ExprKind::Compare(_, left, _) if left.ty == Type::Bool => return Some(()),
            ExprKind::Compare(_, left, right) => (left, right),
            _ => return None,
        };
        let mut is_linear = true;
        for side in [left, right] {
            side.walk(|part| is_linear &= part.ty != Type::Bool || self.clocks_in(part).is_empty());
        }
        let mut excess_with = |one: Option<VarId>| {
            clocks.iter().for_each(|clock| state[clock.index()] = Number::int((one == Some(*clock)).into()));
            let observed = RefCell::default();
            let moment = Moment::new(self.network, &state, &observed);
            Some(moment.value(left).ok()?.fixed()?.minus(moment.value(right).ok()?.fixed()?).to_rational())
        };
        let offset = excess_with(None).filter(|_| is_linear)?;
        let factors = clocks.iter().map(|clock| Some((*clock, excess_with(Some(*clock))? - &offset)));
        let mut factors: Vec<_> = factors.collect::<Option<_>>()?;
        factors.retain(|(_, factor)| !factor.is_zero());
        match &factors[..] {
            [] => {}
            [(clock, factor)] => _ = constants.bounds.entry(*clock).or_default().insert(-offset / factor),
            [(first, factor), (second, other)] if *factor == -other => {
                constants.differences.insert((*first, *second, -offset / factor));
            }
            _ => return None,
        }
        Some(())
    }
}
