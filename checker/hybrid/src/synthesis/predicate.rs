//! A union of polyhedra as a short predicate.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};
use surely_budget::meter;
use surely_engine::{Inequality, ParameterSet};
use surely_linear::{Conjunction, Constraint, Relation};
use surely_model::{Comparison, Rational};
use surely_polyhedra::Polyhedron;

use crate::polyhedral::subtract;

/// All of `common`, and all of one of the `alternatives`.
pub(super) struct Predicate {
    common: Conjunction,
    alternatives: Vec<Conjunction>,
}

/// The same points in fewer sets: those whose union is convex are joined.
pub(crate) fn coalesce(sets: Vec<Polyhedron>) -> Vec<Polyhedron> {
    let mut joined: Vec<Polyhedron> = Vec::new();
    for mut set in sets {
        meter::spend(5 * joined.len() as u64);
        while let Some((index, union)) =
            joined.iter().enumerate().rev().find_map(|(index, other)| Some((index, set.convex_union(other)?)))
        {
            joined.remove(index);
            set = union;
        }
        joined.push(set);
    }
    joined
}

/// Drops items, from the last to the first, for as long as the rest are `enough`.
fn thin<T>(items: &mut Vec<T>, enough: impl Fn(&[T], &T) -> bool) {
    for index in (0..items.len()).rev() {
        let item = items.remove(index);
        if !enough(items, &item) {
            items.insert(index, item);
        }
    }
}

impl Predicate {
    pub(super) fn plain(sets: &[Polyhedron]) -> Self {
        Self { common: Vec::new(), alternatives: sets.iter().map(Polyhedron::constraints).collect() }
    }

    /// No constraint and no alternative can be left out of it.
    pub(super) fn short(sets: &[Polyhedron]) -> Self {
        let sets = coalesce(sets.to_vec());
        let Some(hull) = Polyhedron::hull_of(sets.iter().cloned()) else { return Self::plain(&[]) };
        let dimension = hull.dimension();
        let outside = subtract(vec![Polyhedron::universe(dimension)], &sets);
        let is_inside = |common: &[Constraint], own: &[Constraint]| {
            meter::spend(outside.len() as u64);
            let constraints = [common, own].concat();
            outside.iter().all(|set| set.meet(&constraints).is_none())
        };
        let mut common = hull.constraints();
        if is_inside(&common, &[]) {
            return Self { common, alternatives: vec![Vec::new()] };
        }
        let Self { mut alternatives, .. } = Self::plain(&sets);
        // Any other facet of the hull only bridges a gap between two sets.
        common.retain(|facet| {
            facet.relation() == Relation::Equal || alternatives.iter().flatten().any(|own| own == facet)
        });
        alternatives.iter_mut().for_each(|own| thin(own, |rest, _| is_inside(&common, rest)));
        let set_of = |own: &Conjunction| Polyhedron::from_constraints(dimension, common.iter().chain(own));
        thin(&mut alternatives, |rest, own| set_of(own).is_covered_by(&rest.iter().map(set_of).collect::<Vec<_>>()));
        thin(&mut common, |rest, _| alternatives.iter().all(|own| is_inside(rest, own)));
        Self { common, alternatives }
    }

    pub(super) fn sets(&self, dimension: usize) -> Vec<Polyhedron> {
        self.alternatives
            .iter()
            .map(|own| Polyhedron::from_constraints(dimension, self.common.iter().chain(own)))
            .collect()
    }

    /// Comparisons of several parameters come first, and then the range of each.
    pub(super) fn named(&self, names: &[&str]) -> ParameterSet {
        let rank = |constraint: &Constraint| {
            let form = constraint.form();
            let is_upper = form.terms().next().is_some_and(|(_, coefficient)| coefficient.is_negative());
            (form.variables().count() == 1, form.variables().collect::<Vec<_>>(), is_upper)
        };
        let comparisons = |constraints: &[Constraint]| {
            let mut constraints = constraints.to_vec();
            constraints.sort_by_cached_key(rank);
            constraints.iter().map(|constraint| comparison(constraint, names)).collect::<Vec<_>>()
        };
        if let [only] = self.alternatives.as_slice() {
            let alternatives = vec![comparisons(&[&self.common[..], only].concat())];
            return ParameterSet { common: Vec::new(), alternatives };
        }
        let mut several: Vec<_> = self.alternatives.iter().map(|own| (own, comparisons(own))).collect();
        several.sort_by_cached_key(|(own, named)| {
            let point = Polyhedron::from_constraints(names.len(), self.common.iter().chain(*own)).point();
            (point, named.iter().map(Inequality::to_string).collect::<Vec<_>>())
        });
        let alternatives = several.into_iter().map(|(_, named)| named).collect();
        ParameterSet { common: comparisons(&self.common), alternatives }
    }
}

/// With positive whole factors on both sides, and a lone name on the left if there is one.
fn comparison(constraint: &Constraint, names: &[&str]) -> Inequality {
    let form = constraint.form();
    let divisor = Rational::from(form.terms().fold(BigInt::zero(), |divisor, term| divisor.gcd(term.1.numer())));
    let terms = form.terms().map(|(variable, coefficient)| (names[variable], coefficient / &divisor));
    let (mut left, mut right): (Vec<_>, Vec<_>) = terms.partition(|term| term.1.is_positive());
    let is_lone = |side: &[(&str, Rational)]| matches!(side, [(_, factor)] if factor.abs().is_one());
    let is_turned = left.is_empty() || is_lone(&right) && !is_lone(&left);
    let mut constant = -form.offset() / divisor;
    if is_turned {
        (left, right, constant) = (right, left, -constant);
    }
    let comparison = match (constraint.relation(), is_turned) {
        (Relation::Equal, _) => Comparison::Eq,
        (Relation::AtLeast, false) => Comparison::Ge,
        (Relation::AtLeast, true) => Comparison::Le,
        (Relation::Above, false) => Comparison::Gt,
        (Relation::Above, true) => Comparison::Lt,
    };
    let [left, right] =
        [left, right].map(|side| side.into_iter().map(|(name, factor)| (factor.abs().into(), name.into())).collect());
    Inequality { left, comparison, right, constant: constant.into() }
}
