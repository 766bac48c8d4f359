//! `floor` and `ceil` of reals, which have one case for each whole number.
//!
//! A rounded form is at first an unknown of its own. Comparing it with a constant, as `min`, `max` and the test of a
//! range do, is one linear condition on the reals. Any other use needs its value, so the evaluation *awaits* the
//! rounding: it ends there as it would at an error, and is repeated for each value that a set of states can give.

use surely_linear::{Bound, Relation};
use surely_model::{Function, Rational, Span, Value};

use crate::form::{Atom, Form};
use crate::linearize::{Failure, Linearizer, nonlinear};

/// What an evaluation knows of the roundings.
#[derive(Clone, Debug, Default)]
pub(crate) struct Samples {
    /// Forms on the reals, each with its floor.
    pub known: Vec<(Form, Value)>,
    /// Whether to leave out the assignments that round a real and cannot keep their edge from firing.
    pub are_blind: bool,
}

#[derive(Default)]
pub(crate) struct Roundings {
    pub samples: Samples,
    /// With `n` reals, variable `2 n + k` is the floor of the form at `k`.
    unknown: Vec<(Form, Span)>,
}

/// The floors of the numbers between two bounds. None if they are more than `most`.
pub fn floors(least: Option<Bound>, greatest: Option<Bound>, most: u64) -> Option<impl Iterator<Item = Value>> {
    let (first, greatest) = (Value::from(least?.value.floor()), greatest?);
    let end = if greatest.attained {
        greatest.value.floor() + Rational::from_integer(1.into())
    } else {
        greatest.value.ceil()
    };
    let count = Value::from(end).minus(&first).to_int().filter(|count| count.unsigned_abs() <= most)?;
    Some((0..count).map(move |step| first.plus(&Value::Int(step))))
}

/// Where the floor of `form` is `floor`.
pub(crate) fn has_floor(form: &Form, floor: &Value) -> [Atom; 2] {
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
        if let Some((_, floor)) = samples.known.iter().find(|(known, _)| known == form) {
            return Some(Form::constant(floor.clone()));
        }
        let position = unknown.iter().position(|(other, _)| other == form).unwrap_or_else(|| {
            unknown.push((form.clone(), span));
            unknown.len() - 1
        });
        Some(Form::variable(2 * self.space.dimension() + position))
    }

    /// One of the roundings that `form` has as unknowns.
    #[inline]
    pub(crate) fn rounding_in(&self, form: &Form) -> Option<(Form, Span)> {
        let unknown = &self.roundings.as_ref()?.unknown;
        form.terms.iter().find_map(|term| unknown.get(term.0.checked_sub(2 * self.space.dimension())?)).cloned()
    }

    pub(crate) fn await_rounding(&mut self, region: Vec<Atom>, (form, span): (Form, Span)) {
        self.failures.push(Failure { region, diagnostic: *nonlinear(span), awaits: Some(form) });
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
                (Some((form, _)), [(_, factor)]) => {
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
