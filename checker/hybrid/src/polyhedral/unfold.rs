//! All the values of a rounding at once, where it matters in which states its jump is enabled.

use surely_budget::meter;
use surely_linear::{Conjunction, Constraint, Linear, Relation};
use surely_model::Rational;
use surely_polyhedra::Polyhedron;
use surely_system::{Fault, LocationId, Offers, Sample, Transition};

use super::readings::{MAX_VALUES, too_many_values};
use super::system::System;

/// On a side where a rounded form has no bound, as a clock has none below, it is followed this far past 0.
const REACH: i64 = 1_000;

pub(crate) struct Unfolded<T> {
    pub found: Vec<T>,
    /// Where a rounding was not followed. A run that gets there ends with this error.
    pub beyond: Vec<Fault>,
}

impl System<'_> {
    /// The same as `enabled`, also for an offer that awaits a rounding.
    pub(crate) fn where_enabled(&self, id: LocationId, offer: &Transition) -> Unfolded<Polyhedron> {
        if offer.jump.awaited().is_none() {
            return Unfolded { found: self.enabled(offer), beyond: Vec::new() };
        }
        let anywhere: Vec<Polyhedron> = self.within_invariant(id, self.universe()).collect();
        let Unfolded { found, beyond } = self.unfold(id, &self.resume(id, offer, &Sample::Blind), &anywhere);
        let mut sets = Vec::<Polyhedron>::new();
        for mut set in found.iter().flat_map(|offer| self.enabled(offer)) {
            // Neighbouring values mostly join, which keeps the sets few.
            while let Some(union) = sets.last().and_then(|last| last.convex_union(&set)) {
                meter::spend(10);
                (set, _) = (union, sets.pop());
            }
            sets.push(set);
        }
        Unfolded { found: sets, beyond }
    }

    /// The offers, also those that fail, with each rounding replaced by its values in `sets`.
    pub(crate) fn unfold(&self, id: LocationId, offers: &Offers, sets: &[Polyhedron]) -> Unfolded<Transition> {
        let mut all = Unfolded { found: [&offers.transitions[..], &offers.failures].concat(), beyond: Vec::new() };
        for reading in &offers.readings {
            let (guard, Some((rounding, _))) = (&reading.jump.guard, reading.jump.awaited()) else { continue };
            let form = rounding.form();
            let give_up = |outside: &[Constraint], all: &mut Unfolded<_>| {
                all.beyond.extend(too_many_values(&reading.jump, [guard, outside].concat()));
            };
            for set in sets.iter().filter_map(|set| set.meet(guard)) {
                let window = if rounding.is_sign { Vec::new() } else { window(&set, &form) };
                window.iter().for_each(|side| give_up(&side.complement(), &mut all));
                let Some(set) = set.meet(&window) else { continue };
                let Some(floors) = rounding.values(set.minimum(&form), set.maximum(&form), MAX_VALUES) else {
                    give_up(&[], &mut all);
                    continue;
                };
                for floor in floors {
                    meter::spend(2);
                    let resumed = self.resume(id, reading, &Sample::Floor(floor));
                    let Unfolded { found, beyond } = self.unfold(id, &resumed, std::slice::from_ref(&set));
                    all.found.extend(found);
                    all.beyond.extend(beyond);
                }
            }
        }
        all
    }
}

/// A bound for each side on which the set gives the form none.
fn window(set: &Polyhedron, form: &Linear) -> Conjunction {
    let open = [form.clone(), form.negated()].into_iter().filter(|form| set.minimum(form).is_none());
    let bound = |form: Linear| {
        let start = set.maximum(&form).map(|most| most.value).unwrap_or_default().min(Rational::default());
        Constraint::new(form.minus(&Linear::constant(start - Rational::from_integer(REACH.into()))), Relation::AtLeast)
    };
    open.map(bound).collect()
}
