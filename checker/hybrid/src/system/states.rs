//! Sets of states that a question names: the initial ones, a predicate, or polyhedra.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use surely_model::{Comparison, Expr, ExprKind, Value};
use surely_polyhedra::{Linear, Polyhedron, Relation};

use super::form::{Atom, Form, constraints};
use super::linearize::Linearizer;
use super::{Conjunction, Fault, LocationId, Slot, Space, System};
use crate::pace;

/// A union of polyhedra in each location.
pub(crate) type StateSet = BTreeMap<LocationId, Vec<Polyhedron>>;

/// Searches clip these by the invariants.
#[derive(Clone, Copy)]
pub(crate) enum States<'a> {
    Initial,
    Where(&'a Expr),
    Listed(&'a StateSet),
}

/// The part of a set of states that lies in one location.
#[derive(Clone, Default)]
pub(crate) struct Section {
    pub pieces: Vec<Conjunction>,
    /// Where the predicate is an error.
    pub faults: Vec<Fault>,
}

impl System<'_> {
    pub(crate) fn section(&self, states: States, id: LocationId) -> Section {
        match states {
            States::Initial => {
                let mut fixed = Conjunction::new();
                for variable in self.network().variable_ids() {
                    match (self.space.slot(variable), &self.network().variable(variable).initial) {
                        (Slot::Real(real), Some(value)) => {
                            let form = Form::variable(real).minus(&Form::constant(value.clone()));
                            fixed.push(Atom { form, relation: Relation::Equal }.to_constraint());
                        }
                        (Slot::Discrete(slot), Some(value)) if value.to_int() != Some(self.values(id)[slot]) => {
                            return Section::default();
                        }
                        _ => {}
                    }
                }
                let mut section = self.section(States::Where(&self.network().initial), id);
                section.pieces.iter_mut().for_each(|piece| piece.extend_from_slice(&fixed));
                section
            }
            States::Where(predicate) => {
                pace::spend(1);
                let mut linearizer = Linearizer::new(&self.space, self.values(id));
                let pieces = linearizer.cases(predicate, true).iter().map(|atoms| constraints(atoms)).collect();
                Section { pieces, faults: linearizer.failures.iter().map(Fault::from).collect() }
            }
            States::Listed(set) => {
                let pieces = set.get(&id).into_iter().flatten().map(Polyhedron::constraints).collect();
                Section { pieces, faults: Vec::new() }
            }
        }
    }

    /// The predicate that picks `states`, if one does.
    pub(crate) fn predicate(&self, states: States) -> Option<Expr> {
        let network = self.network();
        let span = network.initial.span;
        let fixed = network.variable_ids().zip(&network.variables).filter_map(|(id, variable)| {
            let (current, first) =
                (Expr::new(ExprKind::Var(id), variable.domain.ty(), span), variable.initial.clone()?);
            Some(Expr::compare(Comparison::Eq, current, Expr::constant(first, span), span))
        });
        match states {
            States::Initial => Some(Expr::and(fixed.chain([network.initial.clone()]).collect(), span)),
            States::Where(predicate) => Some(predicate.clone()),
            States::Listed(_) => None,
        }
    }

    /// The linear forms of a number in a location, each with its condition.
    pub(crate) fn forms(&self, number: &Expr, id: LocationId) -> Vec<(Conjunction, Linear)> {
        let pieces = Linearizer::new(&self.space, self.values(id)).pieces(number);
        pieces.iter().map(|(atoms, form)| (constraints(atoms), form.to_linear())).collect()
    }

    /// Every location in which `states` may have a state.
    pub(crate) fn locations_of(&self, states: States) -> Vec<LocationId> {
        let network = self.network();
        let (predicate, is_initial) = match states {
            States::Listed(set) => return set.keys().copied().collect(),
            States::Initial => (&network.initial, true),
            States::Where(predicate) => (predicate, false),
        };
        let fixed = |id| network.variable(id).initial.as_ref().and_then(Value::to_int).filter(|_| is_initial);
        let known = self.space.discretes.iter().copied().map(fixed).collect();
        let mut found = Vec::new();
        self.enumerate(predicate, &mut Partial { space: &self.space, known, seen: FxHashMap::default() }, &mut found);
        found
    }

    fn enumerate(&self, predicate: &Expr, partial: &mut Partial, found: &mut Vec<LocationId>) {
        pace::spend(1);
        partial.seen.clear();
        if partial.value(predicate) == Some(0) {
            return;
        }
        let Some(slot) = partial.known.iter().position(Option::is_none) else {
            return found.push(self.locate(&partial.known.iter().flatten().copied().collect::<Vec<_>>()));
        };
        let (low, high) = self.network().discrete_range(self.space.discretes[slot]).unwrap_or_default();
        for value in low..=high {
            partial.known[slot] = Some(value);
            self.enumerate(predicate, partial, found);
        }
        partial.known[slot] = None;
    }

    /// The states of `states` that satisfy the invariants.
    pub(crate) fn list(&self, states: States) -> StateSet {
        let sections =
            self.locations_of(states).into_iter().map(|id| (id, self.clip(id, &self.section(states, id).pieces)));
        sections.filter(|(_, sets)| !sets.is_empty()).collect()
    }

    /// The parts of `pieces` that satisfy the location's invariant.
    pub(crate) fn clip(&self, id: LocationId, pieces: &[Conjunction]) -> Vec<Polyhedron> {
        let pairs = pieces.iter().flat_map(|piece| self.invariant(id).iter().map(move |limit| [piece, limit]));
        pairs.filter_map(|[piece, limit]| self.universe().meet(piece)?.meet(limit)).collect()
    }
}

/// Evaluates a predicate while only some discrete variables have a value.
struct Partial<'a> {
    space: &'a Space<'a>,
    known: Vec<Option<i64>>,
    seen: FxHashMap<usize, Option<i64>>,
}

impl Partial<'_> {
    /// None where the value may depend on the rest.
    fn value(&mut self, expr: &Expr) -> Option<i64> {
        match &*expr.kind {
            ExprKind::Const(value) => value.to_int(),
            ExprKind::Var(variable) => match self.space.slot(*variable) {
                Slot::Discrete(slot) => self.known[slot],
                Slot::Real(_) => None,
            },
            ExprKind::Not(operand) => Some(1 - self.value(operand)?),
            ExprKind::And(operands) => self.junction(operands, 0),
            ExprKind::Or(operands) => self.junction(operands, 1),
            ExprKind::Compare(comparison, left, right) => {
                Some(comparison.accepts(self.value(left)?.cmp(&self.value(right)?)).into())
            }
            ExprKind::Select { index, first, items } => {
                if let Some(known) = self.seen.get(&expr.key()) {
                    return *known;
                }
                let value = match self.value(index) {
                    Some(index) => self.value(items.get(usize::try_from(index.checked_sub(*first)?).ok()?)?),
                    None => {
                        let common = self.value(items.first()?);
                        common.filter(|_| items.iter().all(|item| self.value(item) == common))
                    }
                };
                *self.seen.entry(expr.key()).or_insert(value)
            }
            _ => None,
        }
    }

    fn junction(&mut self, operands: &[Expr], decisive: i64) -> Option<i64> {
        let mut result = Some(1 - decisive);
        for operand in operands {
            match self.value(operand) {
                Some(value) if value == decisive => return Some(decisive),
                Some(_) => {}
                None => result = None,
            }
        }
        result
    }
}
