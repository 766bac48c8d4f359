//! The variable whose values are the boxes of an automaton's diagram.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use surely_model::{Assignment, Automaton, Branch, Comparison, Edge, Expr, ExprKind, NewValue, Target, Value, VarId};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Control {
    Modes(VarId),
    /// In place of modes, a variable that most edges test for one value and none sets to anything but a constant, as
    /// `s` in `[] s=0 -> (s'=1)`.
    Counter(VarId),
}

impl Control {
    pub(crate) fn of(automaton: &Automaton) -> Option<Self> {
        if automaton.modes.iter().any(|mode| !mode.name.is_empty()) {
            return Some(Self::Modes(automaton.mode_variable));
        }
        let mut tests = BTreeMap::<VarId, usize>::new();
        for (variable, _) in automaton.edges.iter().flat_map(|edge| conjuncts(&edge.guard)).filter_map(test) {
            *tests.entry(variable).or_default() += 1;
        }
        let mut only_constants = BTreeMap::<VarId, bool>::new();
        for assignment in automaton.edges.iter().flat_map(|edge| &edge.branches).flat_map(|branch| &branch.assignments)
        {
            match assignment.target {
                Target::Var(variable) => {
                    *only_constants.entry(variable).or_insert(true) &= setting(assignment).is_some()
                }
                Target::Select { .. } => return None,
            }
        }
        let (variable, count) = tests
            .into_iter()
            .filter(|(variable, _)| only_constants.get(variable) == Some(&true))
            .min_by_key(|(_, count)| Reverse(*count))?;
        (2 * count > automaton.edges.len()).then_some(Self::Counter(variable))
    }

    pub(crate) fn variable(self) -> VarId {
        let (Self::Modes(variable) | Self::Counter(variable)) = self;
        variable
    }

    /// The value that the edge leaves, if only one, and the rest of its guard.
    pub(super) fn source(self, edge: &Edge) -> (Option<i64>, Vec<&Expr>) {
        let mut guard = conjuncts(&edge.guard);
        let Self::Counter(variable) = self else { return (edge.source.map(|mode| mode.0.into()), guard) };
        let position = guard.iter().position(|conjunct| test(conjunct).is_some_and(|(tested, _)| tested == variable));
        (position.and_then(|position| test(guard.remove(position))).map(|(_, value)| value), guard)
    }

    /// The value that the branch sets, if any, and its other assignments.
    pub(super) fn target(self, branch: &Branch) -> (Option<i64>, Vec<&Assignment>) {
        let Self::Counter(variable) = self else {
            return (branch.target.map(|mode| mode.0.into()), branch.assignments.iter().collect());
        };
        let (own, others): (Vec<_>, _) = branch
            .assignments
            .iter()
            .partition(|assignment| matches!(assignment.target, Target::Var(set) if set == variable));
        (own.into_iter().find_map(setting), others)
    }
}

/// The operands of nested conjunctions, without those that are plainly true.
pub(crate) fn conjuncts(expr: &Expr) -> Vec<&Expr> {
    // Shared operands could unfold into far more than the text holds.
    const MOST_UNFOLDED: usize = 256;
    let (mut found, mut pending, mut unfolded) = (Vec::new(), vec![expr], 0);
    while let Some(expr) = pending.pop() {
        match &*expr.kind {
            ExprKind::And(operands) if unfolded < MOST_UNFOLDED => {
                unfolded += 1;
                pending.extend(operands.iter().rev());
            }
            ExprKind::Const(Value::Bool(true)) => {}
            _ => found.push(expr),
        }
    }
    found
}

fn test(conjunct: &Expr) -> Option<(VarId, i64)> {
    let ExprKind::Compare(Comparison::Eq, left, right) = &*conjunct.kind else { return None };
    match (&*left.kind, &*right.kind) {
        (ExprKind::Var(variable), ExprKind::Const(Value::Int(value))) if left.ty == surely_model::Type::Int => {
            Some((*variable, *value))
        }
        _ => None,
    }
}

fn setting(assignment: &Assignment) -> Option<i64> {
    match &assignment.value {
        NewValue::Exactly(value) => value.as_const()?.to_int(),
        NewValue::Any(..) | NewValue::Uniform(..) => None,
    }
}
