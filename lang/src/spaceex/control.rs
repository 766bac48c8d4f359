//! Warns of assignments that another instance overrules, because it controls the variable and keeps it.

use rustc_hash::FxHashSet;
use surely_model::{AutomatonId, Comparison, Diagnostic, Edge, ExprKind, Network, Relation, VarId};

use crate::constraint::Cursor;

pub(super) fn warn_of_held_variables(network: &Network, cursor: &mut Cursor<'_>) {
    let jumps = || {
        let edges = network.automaton_ids().flat_map(|id| network.automaton(id).edges.iter().map(move |it| (id, it)));
        edges.filter_map(|(id, edge)| Some((id, edge, edge.branches[0].relation.as_ref()?)))
    };
    let released: FxHashSet<_> = jumps()
        .flat_map(|(id, edge, relation)| {
            relation.releases.iter().map(move |variable| (id, edge.trigger.action(), *variable))
        })
        .collect();
    for (id, edge, relation) in jumps() {
        let held = assigned(relation).into_iter().find_map(|variable| {
            let releases = |other| released.contains(&(other, edge.trigger.action(), variable));
            Some((variable, holder(network, id, edge, variable, releases)?))
        });
        let Some((variable, Holder { automaton, moves })) = held else { continue };
        let (variable, holder) = (network.variable(variable), network.automaton(automaton));
        let (part, help) = if moves {
            ("it takes part in this step, and does not assign it", "`controlled=\"false\"` where it is only read")
        } else {
            ("it takes no part in this step", "`controlled=\"true\"` where it is assigned")
        };
        let message = format!("this cannot change `{}`, which `{}` controls and keeps", variable.name, holder.name);
        let warning = Diagnostic::warning("shared-control", relation.formula.span, message);
        cursor.report(warning.with_label(holder.span, part).with_help(format!("declare the param {help}")));
    }
}

/// The variables `x` for which the relation has an `x' == e`.
fn assigned(relation: &Relation) -> Vec<VarId> {
    let mut variables = Vec::new();
    relation.formula.for_each_operand(|part| {
        if let ExprKind::Compare(Comparison::Eq, left, _) = &*part.kind
            && let ExprKind::Next(variable) = *left.kind
        {
            variables.push(variable);
        }
    });
    variables
}

struct Holder {
    automaton: AutomatonId,
    moves: bool,
}

/// A controller that keeps `variable` whenever `writer` fires `edge`.
fn holder(
    network: &Network,
    writer: AutomatonId,
    edge: &Edge,
    variable: VarId,
    can_release: impl Fn(AutomatonId) -> bool,
) -> Option<Holder> {
    let alone = [writer];
    let movers = edge.trigger.action().map_or(&alone[..], |action| &network.actions[action.index()].participants);
    let controllers = network.variable(variable).domain.controllers();
    let mut moving = controllers.iter().copied().filter(|controller| movers.contains(controller)).peekable();
    if moving.peek().is_none() {
        return Some(Holder { automaton: *controllers.first()?, moves: false });
    }
    moving.find(|other| *other != writer && !can_release(*other)).map(|automaton| Holder { automaton, moves: true })
}
