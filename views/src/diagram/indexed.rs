//! An edge `on go[e]` whose index depends on the state. The model has one edge for each action, with one more conjunct in
//! its guard, and the diagram shows them as they were written.

use surely_model::{ActionId, Automaton, Comparison, Domain, Expr, ExprKind};

use super::machine::Move;
use crate::formula::Scope;

/// As in `go[head]`. None unless the last conjunct of the move's guard is the one that picks its action.
pub(super) fn written_action(scope: Scope, automaton: &Automaton, next: &Move) -> Option<String> {
    let (action, test) = (next.edge.trigger.action()?, next.guard.last()?);
    let ExprKind::Compare(Comparison::Eq, subject, value) = &*test.kind else { return None };
    let neighbours = [next.id.index() + 1, next.id.index().wrapping_sub(1)].into_iter();
    let mut siblings = neighbours.filter_map(|position| automaton.edges.get(position));
    let sibling = siblings.find(|it| it.span == next.edge.span && it.trigger != next.edge.trigger)?;
    // No comparison that was written has the place of its own constant.
    (value.span == test.span).then_some(())?;
    match *subject.kind {
        ExprKind::Var(variable) if !matches!(scope.network.variable(variable).domain, Domain::Mode(_)) => {
            with_index(&name(scope, action)?, &name(scope, sibling.trigger.action()?)?, &scope.expression(subject))
        }
        ExprKind::Select { .. } => selected(scope, subject),
        _ => None,
    }
}

fn name(scope: Scope, action: ActionId) -> Option<String> {
    Some(scope.network.actions.get(action.index())?.name.clone())
}

/// The name for a selection among the numbers of actions.
fn selected(scope: Scope, choice: &Expr) -> Option<String> {
    match &*choice.kind {
        ExprKind::Const(number) => name(scope, ActionId(number.to_int()?.try_into().ok()?)),
        ExprKind::Select { index, items, .. } => {
            with_index(&selected(scope, items.first()?)?, &selected(scope, items.get(1)?)?, &scope.expression(index))
        }
        _ => None,
    }
}

/// Puts `index` for the subscript in which two names differ.
fn with_index(one: &str, other: &str, index: &str) -> Option<String> {
    let ((offset, _), _) = one.char_indices().zip(other.chars()).find(|((_, own), other)| own != other)?;
    let in_subscript = |letter: char| letter.is_ascii_digit() || letter == '-';
    let (before, after) =
        (one[..offset].trim_end_matches(in_subscript), one[offset..].trim_start_matches(in_subscript));
    before.contains('[').then(|| format!("{before}{index}{after}"))
}
