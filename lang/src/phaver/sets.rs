//! Sets of states as a script builds them. Nothing is computed here.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use surely_model::{Diagnostic, Expr, MAX_EXPR_DEPTH, NetworkId, Set, SetId, SetKind, Span};

use super::Reader;
use super::system::{Restriction, System};
use crate::constraint::{Grammar, Kind, Parsed};

/// `PATTERN & FORMULA`.
pub(super) struct Clause {
    pub pattern: String,
    /// The pattern's.
    pub span: Span,
    pub formula: Expr,
}

/// A literal gets its network only when it is used, so that it can share the network of the set it meets.
#[derive(Clone)]
pub(super) enum States {
    Literal(Rc<Literal>),
    Computed(SetId),
}

pub(super) struct Literal {
    pub system: Rc<System>,
    pub clauses: Vec<Clause>,
    pub formula: Expr,
}

#[derive(Default)]
pub(super) struct Sets {
    list: Vec<Set>,
    depths: Vec<usize>,
    /// Each keeps its literal alive, so that the literal's address stays its own.
    placed: FxHashMap<(*const Literal, NetworkId), (SetId, Rc<Literal>)>,
}

impl Sets {
    pub(super) fn get(&self, id: SetId) -> &Set {
        &self.list[id.0 as usize]
    }

    pub(super) fn into_list(self) -> Vec<Set> {
        self.list
    }
}

impl Reader<'_> {
    pub(super) fn clauses(&mut self, clauses: &mut Vec<Clause>) -> Parsed<()> {
        loop {
            let (pattern, span) = self.cursor.name("a location or a pattern")?;
            let formula = if self.cursor.eat(Kind::And) {
                self.formula()
            } else if matches!(self.cursor.kind, Kind::Comma | Kind::Semicolon | Kind::CloseBrace) {
                let behind = self.cursor.behind();
                self.cursor.report(self.cursor.unexpected("`&` and a formula").with_fix(
                    "Add `& true`",
                    behind,
                    " & true",
                ));
                Ok(Expr::truth(true, span))
            } else {
                let unexpected =
                    self.cursor.unexpected("`&`").with_help("states begin with a location, or `$` for any");
                return Err(self.cursor.fail(unexpected.with_fix(
                    "Add `$ &`",
                    Span { end: span.start, ..span },
                    "$ & ",
                )));
            };
            let known = formula.as_ref().map_or_else(|_| Expr::truth(true, span), Expr::clone);
            clauses.push(Clause { pattern: pattern.to_owned(), span, formula: known });
            formula?;
            self.cursor.node(span);
            if !self.cursor.eat(Kind::Comma) {
                return Ok(());
            }
        }
    }

    pub(super) fn add_set(&mut self, kind: SetKind, network: NetworkId, variables: Arc<[String]>) -> Parsed<SetId> {
        let operands = match &kind {
            SetKind::Formula(_) => Vec::new(),
            SetKind::Reachable { from, within } => [&from[..], within].concat(),
            SetKind::Intersection(left, right) | SetKind::Difference(left, right) => vec![*left, *right],
            SetKind::Projection(set)
            | SetKind::Renaming(set)
            | SetKind::LocationUnion(set)
            | SetKind::LocationIntersection(set) => vec![*set],
        };
        let depth = operands.iter().map(|operand| self.sets.depths[operand.0 as usize] + 1).max().unwrap_or(0);
        if depth > MAX_EXPR_DEPTH {
            let message = format!("this set is made in more than the limit of {MAX_EXPR_DEPTH} steps");
            return Err(self.cursor.fail(Diagnostic::error("limit", self.cursor.behind(), message)));
        }
        self.sets.depths.push(depth);
        self.sets.list.push(Set { kind, network, variables });
        Ok(SetId(self.sets.list.len() as u32 - 1))
    }

    /// A set with the locations and variables of `like`.
    pub(super) fn derive(&mut self, kind: SetKind, like: SetId) -> Parsed<SetId> {
        let like = self.sets.get(like);
        self.add_set(kind, like.network, like.variables.clone())
    }

    fn variable_names(&self, system: &System) -> Arc<[String]> {
        system.roles.keys().map(|id| self.names.variable(*id).name.clone()).collect()
    }

    fn formula_set(&mut self, formula: &Expr, network: NetworkId, owner: &System) -> Parsed<SetId> {
        let formula = self.networks.translate(network, formula);
        self.add_set(SetKind::Formula(formula), network, self.variable_names(owner))
    }

    /// The literal's formula for the locations of `system`, which must have its variables. Against other automata than
    /// its own, its patterns are matched again.
    fn formula_for(&mut self, literal: &Literal, system: &System) -> Parsed<Option<Expr>> {
        if literal.system.has_locations_of(system) {
            return Ok(Some(literal.formula.clone()));
        }
        let fits = literal.system.roles.keys().all(|variable| system.roles.contains_key(variable));
        fits.then(|| self.union(&literal.clauses, system, Diagnostic::warning)).transpose()
    }

    /// The set as a part of the script, in the network `host` if it is a literal that can be read there.
    pub(super) fn place(&mut self, states: &States, host: Option<NetworkId>) -> Parsed<SetId> {
        let literal = match states {
            States::Computed(id) => return Ok(*id),
            States::Literal(literal) => literal,
        };
        let network = host.map_or_else(|| self.network(&literal.system), Ok)?;
        let key = (Rc::as_ptr(literal), network);
        if let Some((id, _)) = self.sets.placed.get(&key) {
            return Ok(*id);
        }
        let system = self.networks.system(network).clone();
        let Some(formula) = self.formula_for(literal, &system)? else { return self.place(states, None) };
        let id = self.formula_set(&formula, network, &literal.system)?;
        self.sets.placed.insert(key, (id, literal.clone()));
        Ok(id)
    }

    fn combine(&mut self, kind: fn(SetId, SetId) -> SetKind, left: SetId, right: &States) -> Parsed<SetId> {
        let network = self.sets.get(left).network;
        let right = self.place(right, Some(network))?;
        let [own, other] = [left, right].map(|id| self.sets.get(id).variables.clone());
        let variables = if own == other {
            own
        } else {
            let known: rustc_hash::FxHashSet<_> = own.iter().collect();
            own.iter().chain(other.iter().filter(|name| !known.contains(name))).cloned().collect()
        };
        self.add_set(kind(left, right), network, variables)
    }

    pub(super) fn intersection(&mut self, left: &States, right: &States) -> Parsed<SetId> {
        let (left, right) = if matches!(right, States::Computed(_)) && matches!(left, States::Literal(_)) {
            (right, left)
        } else {
            (left, right)
        };
        let left = self.place(left, None)?;
        self.combine(SetKind::Intersection, left, right)
    }

    pub(super) fn difference(&mut self, left: &States, right: &States) -> Parsed<SetId> {
        let host = match (left, right) {
            (States::Literal(literal), States::Computed(id)) => Some(self.sets.get(*id).network)
                .filter(|network| self.networks.system(*network).has_locations_of(&literal.system)),
            _ => None,
        };
        let left = self.place(left, host)?;
        self.combine(SetKind::Difference, left, right)
    }

    pub(super) fn reachable(&mut self, system: &Rc<System>) -> Parsed<SetId> {
        let network = self.network(system)?;
        let kind = SetKind::Reachable { from: system.initial.sets.clone(), within: system.invariant.sets.clone() };
        self.add_set(kind, network, self.variable_names(system))
    }

    /// The set as a start or an invariant for `system`.
    pub(super) fn restriction(&mut self, states: &States, system: &Rc<System>) -> Parsed<Restriction> {
        if let States::Literal(literal) = states
            && let Some(formula) = self.formula_for(literal, system)?
        {
            return Ok(Restriction { formulas: vec![formula], sets: Vec::new() });
        }
        let everything = self.restricted(&Restriction::default(), system)?;
        Ok(Restriction { formulas: Vec::new(), sets: vec![self.combine(SetKind::Intersection, everything, states)?] })
    }

    /// The states of `system` that a restriction allows.
    pub(super) fn restricted(&mut self, restriction: &Restriction, system: &Rc<System>) -> Parsed<SetId> {
        let network = self.network(system)?;
        let mut set = self.formula_set(&Expr::and(restriction.formulas.clone(), system.span), network, system)?;
        for other in &restriction.sets {
            set = self.combine(SetKind::Intersection, set, &States::Computed(*other))?;
        }
        Ok(set)
    }
}
