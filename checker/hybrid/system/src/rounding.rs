//! `floor` and `ceil` of reals, which have one case for each whole number.
//!
//! A rounded form is at first an unknown of its own. Comparing it with a constant, as `min`, `max` and the test of a
//! range do, is one linear condition on the reals. Any other use needs its value, so the evaluation *awaits* the
//! rounding: it ends there as it would at an error, and is repeated for each value that a set of states can give.
//!
//! An edge that compares many reals has too many cases as well. There each comparison awaits the sign of its form.

use surely_linear::{Bound, Linear, Relation};
use surely_model::{Function, Span, Value};

use crate::form::{Atom, Form};
use crate::linearize::{Failure, Linearizer, nonlinear};

/// What an evaluation knows of the roundings.
#[derive(Clone, Debug, Default)]
pub(crate) struct Samples {
    pub known: Vec<(Rounding, Value)>,
    /// Whether to leave out the assignments that cannot keep their edge from firing.
    pub are_blind: bool,
    pub awaits_signs: bool,
}

/// The floor of a form on the reals.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rounding {
    form: Form,
    /// If so, it is -1 for all negative values and 0 for the others.
    pub is_sign: bool,
}

#[derive(Default)]
pub(crate) struct Roundings {
    pub samples: Samples,
    /// With `n` reals, variable `2 n + k` is the rounding at `k`.
    unknown: Vec<(Rounding, Span)>,
}

impl Rounding {
    pub fn form(&self) -> Linear {
        self.form.to_linear()
    }

    /// Its values where the form lies between two bounds. None if they are more than `most`.
    pub fn values(
        &self,
        least: Option<Bound>,
        greatest: Option<Bound>,
        most: u64,
    ) -> Option<impl Iterator<Item = Value> + use<>> {
        let first = least.map(|least| Value::from(least.value.floor()));
        let last = greatest.map(|greatest| match greatest.attained {
            true => Value::from(greatest.value.floor()),
            false => Value::from(greatest.value.ceil()).minus(&Value::Int(1)),
        });
        let sign = |end: Option<Value>, open| {
            Value::Int(end.map_or(open, |end| -i64::from(end.compare(&Value::Int(0)).is_lt())))
        };
        let (first, last) = if self.is_sign { (sign(first, -1), sign(last, 0)) } else { (first?, last?) };
        let steps = last.minus(&first).to_int().filter(|steps| steps.unsigned_abs() < most)?;
        Some((0..=steps).map(move |step| first.plus(&Value::Int(step))))
    }

    /// Where it has the value.
    pub(crate) fn region(&self, value: &Value) -> Vec<Atom> {
        match (self.is_sign, value) {
            (false, _) => has_floor(&self.form, value).into(),
            (true, Value::Int(0)) => vec![at_least(&self.form, value)],
            (true, _) => vec![below(&self.form, &Value::Int(0))],
        }
    }
}

fn has_floor(form: &Form, floor: &Value) -> [Atom; 2] {
    [at_least(form, floor), below(form, &floor.plus(&Value::Int(1)))]
}

fn at_least(form: &Form, bound: &Value) -> Atom {
    Atom::at_least(form.clone(), &Form::constant(bound.clone()))
}

fn below(form: &Form, bound: &Value) -> Atom {
    Atom { form: Form::constant(bound.clone()).minus(form), relation: Relation::Above }
}

impl Roundings {
    pub(crate) fn with(samples: Samples) -> Self {
        Self { samples, unknown: Vec::new() }
    }
}

impl Linearizer<'_> {
    /// None unless this rounds a form on the reals, within an assignment.
    pub(crate) fn round(&mut self, function: Function, form: &Form, span: Span) -> Option<Form> {
        if form.terms.is_empty() || self.rounding_in(form).is_some() {
            return None;
        }
        if function == Function::Ceil {
            return Some(self.round(Function::Floor, &form.clone().negated(), span)?.negated());
        }
        let Roundings { samples, unknown } = self.roundings.as_mut().filter(|_| function == Function::Floor)?;
        let rounding = Rounding { form: form.clone(), is_sign: false };
        if let Some((_, floor)) = samples.known.iter().find(|(known, _)| *known == rounding) {
            return Some(Form::constant(floor.clone()));
        }
        let position = unknown.iter().position(|(other, _)| *other == rounding).unwrap_or_else(|| {
            unknown.push((rounding, span));
            unknown.len() - 1
        });
        Some(Form::variable(2 * self.space.dimension() + position))
    }

    /// One of the roundings that `form` has as unknowns.
    #[inline]
    pub(crate) fn rounding_in(&self, form: &Form) -> Option<(Rounding, Span)> {
        let unknown = &self.roundings.as_ref()?.unknown;
        form.terms.iter().find_map(|term| unknown.get(term.0.checked_sub(2 * self.space.dimension())?)).cloned()
    }

    pub(crate) fn await_rounding(&mut self, region: Vec<Atom>, (rounding, span): (Rounding, Span)) {
        self.failures.push(Failure { region, diagnostic: *nonlinear(span), awaits: Some(rounding) });
    }

    pub(crate) fn awaits_signs(&self) -> bool {
        self.roundings.as_ref().is_some_and(|roundings| roundings.samples.awaits_signs)
    }

    /// Whether the signs that are known satisfy the condition. False if one is awaited.
    pub(crate) fn is_met_by_signs(&mut self, condition: &[Atom], span: Span) -> bool {
        let mut signs = condition.iter().flat_map(|Atom { form, relation }| match relation {
            Relation::AtLeast => vec![(form.clone(), 0)],
            Relation::Above => vec![(form.clone().negated(), -1)],
            Relation::Equal => vec![(form.clone(), 0), (form.clone().negated(), 0)],
        });
        signs.all(|(form, wanted)| {
            let rounding = Rounding { form, is_sign: true };
            let mut known = self.roundings.iter().flat_map(|roundings| &roundings.samples.known);
            let is_met = known.find(|(known, _)| *known == rounding).map(|(_, sign)| *sign == Value::Int(wanted));
            is_met.unwrap_or_else(|| {
                self.await_rounding(Vec::new(), (rounding, span));
                false
            })
        })
    }

    /// The condition on the reals alone. None if it is false, or awaits a rounding.
    #[inline]
    pub(crate) fn on_reals(&mut self, condition: Vec<Atom>) -> Option<Vec<Atom>> {
        if self.roundings.as_ref().is_none_or(|roundings| roundings.unknown.is_empty()) {
            return Some(condition);
        }
        let (mut plain, mut awaited) = (Vec::new(), None);
        for atom in condition {
            match (self.rounding_in(&atom.form), atom.form.terms.as_slice()) {
                (None, _) => plain.push(atom),
                (Some((Rounding { form, .. }, _)), [(_, factor)]) => {
                    plain.extend(bounds(&form, factor, &atom.form.constant, atom.relation)?);
                }
                (rounding, _) => awaited = awaited.or(rounding),
            }
        }
        let Some(rounding) = awaited else { return Some(plain) };
        self.await_rounding(plain, rounding);
        None
    }
}

/// Where `factor * floor(form) + constant` stands in `relation` to 0. None if it never does.
fn bounds(form: &Form, factor: &Value, constant: &Value, relation: Relation) -> Option<Vec<Atom>> {
    let root = constant.negated().over(factor).ok()?.to_rational();
    let (up, past) = (Value::from(root.ceil()), Value::from(root.floor()).plus(&Value::Int(1)));
    Some(match (relation, factor.compare(&Value::Int(0)).is_gt()) {
        (Relation::Equal, _) => root.is_integer().then(|| has_floor(form, &up))?.into(),
        (Relation::AtLeast, true) => vec![at_least(form, &up)],
        (Relation::Above, true) => vec![at_least(form, &past)],
        (Relation::AtLeast, false) => vec![below(form, &past)],
        (Relation::Above, false) => vec![below(form, &up)],
    })
}
