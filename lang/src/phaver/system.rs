//! Automata and their compositions, with variables and labels numbered across the whole program.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use surely_model::{ActionId, Diagnostic, Expr, ExprKind, Mode, ModeId, Relation, SetId, Span, Type, VarId};

use super::Reader;
use crate::SymbolId;
use crate::constraint::Parsed;
use crate::limits::MAX_NESTING;

/// In a composition, the greater role of a variable wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Input,
    Controlled,
    Parameter,
}

pub(super) type Roles = BTreeMap<VarId, Role>;

/// One automaton as written.
#[derive(Clone)]
pub(super) struct Part {
    pub mode_variable: VarId,
    pub roles: Rc<Roles>,
    /// Each with the place of its declaration.
    pub labels: BTreeMap<ActionId, Span>,
    /// The labels that some edge carries.
    pub fired: BTreeSet<ActionId>,
    pub modes: Vec<Mode>,
    /// The first declaration of each location that has one.
    pub mode_symbols: FxHashMap<String, SymbolId>,
    pub transitions: Vec<Transition>,
    /// The values that the caller gives to parameters, as equations.
    pub fixed: Vec<Expr>,
}

#[derive(Clone)]
pub(super) struct Transition {
    pub source: ModeId,
    pub target: ModeId,
    pub label: Option<ActionId>,
    pub guard: Expr,
    pub relation: Option<Relation>,
    pub urgent: bool,
    pub span: Span,
}

/// What a script calls an automaton: a list of parts. Their product is never built.
#[derive(Clone)]
pub(super) struct System {
    pub name: String,
    pub span: Span,
    pub parts: Vec<Rc<Part>>,
    pub roles: Rc<Roles>,
    pub initial: Restriction,
    /// What `invariant_assign` added.
    pub invariant: Restriction,
}

/// The states that satisfy all the formulas and lie in all the sets.
#[derive(Clone, Default)]
pub(super) struct Restriction {
    pub formulas: Vec<Expr>,
    pub sets: Vec<SetId>,
}

impl Restriction {
    pub(super) fn add(&mut self, other: &Self) {
        self.formulas.extend_from_slice(&other.formulas);
        self.sets.extend_from_slice(&other.sets);
    }
}

impl System {
    /// Whether the two differ at most in the order of their automata, and in what commands did to them.
    pub(super) fn has_locations_of(&self, other: &Self) -> bool {
        let modes = |system: &Self| system.parts.iter().map(|part| part.mode_variable).collect::<BTreeSet<_>>();
        modes(self) == modes(other)
    }

    /// With another start, in which the parameters keep the values that the caller gave them.
    pub(super) fn starting_in(&self, mut initial: Restriction) -> Self {
        initial.formulas.splice(..0, self.parts.iter().flat_map(|part| part.fixed.iter().cloned()));
        Self { initial, ..self.clone() }
    }

    /// The states that the invariants allow.
    pub(super) fn invariants(&self, span: Span) -> Restriction {
        let mut all = self.invariant.clone();
        all.formulas.extend(self.parts.iter().map(|part| {
            let index = Expr::new(ExprKind::Var(part.mode_variable), Type::Int, span);
            let items = part.modes.iter().map(|mode| Expr::and(mode.invariants.clone(), mode.span)).collect();
            Expr::new(ExprKind::Select { index, first: 0, items }, Type::Bool, span)
        }));
        all
    }
}

impl Reader<'_> {
    /// Adds the automata of `other`, which is named at `span`.
    pub(super) fn compose(&mut self, system: &mut System, other: &System, span: Span) -> Parsed<()> {
        if system.parts.len() + other.parts.len() > MAX_NESTING {
            let message = format!("this composition is past the limit of {MAX_NESTING} automata");
            return Err(self.cursor.fail(Diagnostic::error("limit", span, message)));
        }
        for part in &other.parts {
            if system.parts.iter().any(|present| present.mode_variable == part.mode_variable) {
                let name = &self.names.variable(part.mode_variable).name;
                let message = format!("composing `{name}` with itself is not supported");
                return Err(self.cursor.fail(Diagnostic::error("unsupported", span, message)));
            }
            system.parts.push(part.clone());
        }
        let roles = Rc::make_mut(&mut system.roles);
        for (variable, role) in other.roles.iter() {
            roles.entry(*variable).and_modify(|present| *present = (*present).max(*role)).or_insert(*role);
        }
        system.initial.add(&other.initial);
        system.invariant.add(&other.invariant);
        Ok(())
    }

    pub(super) fn warn_of_blocked_labels(&mut self, system: &System) {
        // An edge with a mistake is missing from its automaton.
        if self.cursor.errors > 0 {
            return;
        }
        let mut users = FxHashMap::default();
        for part in &system.parts {
            users.extend(part.fired.iter().map(|label| (*label, (part.mode_variable, part.labels[label]))));
        }
        for part in &system.parts {
            for (label, span) in part.labels.iter().filter(|(label, _)| !part.fired.contains(label)) {
                let Some((user, declaration)) = users.get(label) else { continue };
                let (blocker, user) = (&self.names.variable(part.mode_variable).name, &self.names.variable(*user).name);
                let label = &self.names.label(*label).name;
                let message = format!("`{label}` can never fire: `{blocker}` declares it and has no edge on it");
                let warning = Diagnostic::warning("never-synchronises", *span, message);
                self.cursor.report(warning.with_label(*declaration, format!("the edges of `{user}` wait for it")));
            }
        }
    }
}
