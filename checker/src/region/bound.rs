//! A comparison of parameters, solved for one of them.

use std::fmt;

use num_traits::{One, Signed, Zero};
use surely_engine::Inequality;
use surely_linear::{Constraint, Linear, Relation, Simplex};
use surely_model::{Comparison, Rational};

use crate::decimal::{Length, length, neighbours, spelt};

/// `subject` compared with the sum of the `terms` and the `constant`. A parameter is its position in `names`.
#[derive(Clone, PartialEq)]
pub(super) struct Bound<'a> {
    names: &'a [&'a str],
    subject: usize,
    comparison: Comparison,
    terms: Vec<(usize, Rational)>,
    constant: Rational,
}

impl<'a> Bound<'a> {
    /// For the parameter that gives the shortest numbers, or else has the least factor, so that the two sides of a border
    /// read alike. `names` is sorted, and has all that are compared.
    pub(super) fn solved(inequality: &Inequality, names: &'a [&'a str]) -> Self {
        let position = |name: &str| names.partition_point(|other| *other < name);
        let left = inequality.left.iter().map(|(factor, name)| (position(name), factor.to_rational()));
        let right = inequality.right.iter().map(|(factor, name)| (position(name), -factor.to_rational()));
        let all: Vec<_> = left.chain(right).collect();
        let solved_for = |(subject, own): &(usize, Rational)| {
            let others = all.iter().filter(|(other, _)| other != subject);
            Self {
                names,
                subject: *subject,
                comparison: if own.is_negative() { inequality.comparison.mirrored() } else { inequality.comparison },
                terms: others.map(|(other, factor)| (*other, -factor / own)).collect(),
                constant: inequality.constant.to_rational() / own,
            }
        };
        let choices = all.iter().map(|term| (solved_for(term), term.1.abs()));
        let best = choices.min_by_key(|(bound, factor)| (bound.longest(), factor.clone()));
        best.expect("an inequality has a parameter").0
    }

    fn longest(&self) -> Option<Length> {
        self.terms.iter().map(|(_, factor)| factor).chain([&self.constant]).map(length).max()
    }

    /// None for `!=`, which is not convex.
    pub(super) fn constraint(&self) -> Option<Constraint> {
        let excess = Linear::variable(self.subject).minus(&Linear::new(self.terms.clone(), self.constant.clone()));
        Some(match self.comparison {
            Comparison::Lt => Constraint::new(excess.negated(), Relation::Above),
            Comparison::Le => Constraint::new(excess.negated(), Relation::AtLeast),
            Comparison::Eq => Constraint::new(excess, Relation::Equal),
            Comparison::Ge => Constraint::new(excess, Relation::AtLeast),
            Comparison::Gt => Constraint::new(excess, Relation::Above),
            Comparison::Ne => return None,
        })
    }

    /// A bound with short numbers that is as tight or tighter, over the ranges that the parameters have in `piece`.
    pub(super) fn rounded(&self, piece: &mut Simplex, digits: i32) -> Self {
        match self.comparison {
            Comparison::Gt | Comparison::Ge => self.clone().raised(piece, digits),
            Comparison::Lt | Comparison::Le => self.clone().negated().raised(piece, digits).negated(),
            Comparison::Eq | Comparison::Ne => self.clone(),
        }
    }

    fn negated(self) -> Self {
        let terms = self.terms.into_iter().map(|(parameter, factor)| (parameter, -factor)).collect();
        Self { terms, constant: -self.constant, ..self }
    }

    /// The constant makes up for what a rounded factor may take from the sum. Where that has no limit either way, the
    /// factor stays exact.
    fn raised(mut self, piece: &mut Simplex, digits: i32) -> Self {
        let rounded_up = |number: Rational| match length(&number) {
            Length::Long => neighbours(&number, digits)[1].clone(),
            _ => number,
        };
        for (parameter, factor) in self.terms.iter_mut().filter(|(_, factor)| length(factor) == Length::Long) {
            let choices = neighbours(factor, digits).into_iter().filter_map(|near| {
                let error = &*factor - &near;
                let loss = piece.maximum(&Linear::new([(*parameter, error.clone())], Rational::zero()))?.value;
                let constant = &self.constant + loss.max(Rational::zero());
                Some(((rounded_up(constant.clone()), error.abs()), near, constant))
            });
            if let Some((_, near, constant)) = choices.min() {
                (*factor, self.constant) = (near, constant);
            }
        }
        Self { constant: rounded_up(self.constant), ..self }
    }
}

impl fmt::Display for Bound<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let term = |(parameter, factor): &(usize, Rational)| match (factor.abs(), self.names[*parameter]) {
            (size, name) if size.is_one() => (factor.is_negative(), name.to_owned()),
            (size, name) => (factor.is_negative(), format!("{} * {name}", spelt(&size))),
        };
        let mut summands: Vec<_> = self.terms.iter().map(term).collect();
        if summands.is_empty() || !self.constant.is_zero() {
            summands.push((self.constant.is_negative(), spelt(&self.constant.abs())));
        }
        // As in `10 - b`.
        if let Some(first_added) = summands.iter().position(|(is_negative, _)| !is_negative) {
            summands[..=first_added].rotate_right(1);
        }
        write!(out, "{} {}", self.names[self.subject], self.comparison.symbol())?;
        summands.iter().enumerate().try_for_each(|(position, (is_negative, size))| match (position, is_negative) {
            (0, false) => write!(out, " {size}"),
            (0, true) => write!(out, " -{size}"),
            (_, false) => write!(out, " + {size}"),
            (_, true) => write!(out, " - {size}"),
        })
    }
}
