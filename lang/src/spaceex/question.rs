//! What a configuration asks: whether its forbidden states are reached or, if it has none, how far its variables go.

use rustc_hash::FxHashSet;
use surely_model::{Diagnostic, Expr, ExprKind, Property, Span, Type, VarId};

use super::config::Config;
use super::formula::Scope;
use crate::constraint::Cursor;

/// SpaceEx's name for the time axis of a plot, which is no variable of the model.
const PLOT_TIME: &str = "SPACETIME_TIME";

pub(super) struct Question {
    pub name: String,
    pub property: Property,
    /// Where the verdict stands.
    pub span: Span,
}

pub(super) fn questions<'t>(config: &'t Config, scope: Scope<'_>, cursor: &mut Cursor<'t>) -> Vec<Question> {
    let Some(forbidden) = config.forbidden.as_ref().filter(|text| !text.is_blank()) else {
        return ranges(config, scope, cursor);
    };
    let never = |bad| Question { name: "forbidden".into(), property: Property::Never(bad), span: config.question };
    scope.formula(forbidden, cursor).map(never).into_iter().collect()
}

/// Each range stands where its variable is named: in `output-variables`, or else in its declaration.
fn ranges(config: &Config, scope: Scope<'_>, cursor: &mut Cursor<'_>) -> Vec<Question> {
    let named: Vec<_> = config.outputs.iter().filter(|name| name.text != PLOT_TIME).collect();
    let mut outputs: Vec<(VarId, Span)> = if named.is_empty() {
        let reals = (0..).map(VarId).zip(scope.variables).filter(|(_, variable)| variable.domain.is_continuous());
        reals.map(|(id, variable)| (id, variable.span)).collect()
    } else {
        named.iter().filter_map(|name| Some((scope.variable(name, cursor)?, name.span))).collect()
    };
    if named.is_empty() && outputs.is_empty() {
        let message = "nothing is forbidden and the system has no variable, so there is nothing to check";
        cursor.report(Diagnostic::warning("nothing-forbidden", config.question, message));
    }
    let mut seen = FxHashSet::default();
    outputs.retain(|(id, _)| seen.insert(*id));
    let range = |(id, span): (VarId, Span)| Question {
        name: format!("range({})", scope.variables[id.index()].name),
        property: Property::Range {
            value: Expr::new(ExprKind::Var(id), Type::Real, span),
            when: Expr::truth(true, span),
        },
        span,
    };
    outputs.into_iter().map(range).collect()
}
