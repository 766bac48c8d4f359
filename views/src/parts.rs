//! Names for the parts of pictures that a step can light: `data-part` on a part, `data-lit` on a step.

use surely_model::{AutomatonId, EdgeId, Span, VarId};

pub(crate) fn value(variable: VarId, value: i64) -> String {
    format!("v{}.{value}", variable.0)
}

pub(crate) fn edge(automaton: AutomatonId, edge: EdgeId) -> String {
    format!("e{}.{}", automaton.0, edge.0)
}

pub(crate) fn branch(automaton: AutomatonId, edge: EdgeId, branch: u32) -> String {
    format!("e{}.{}.{branch}", automaton.0, edge.0)
}

/// The place of the check tells apart the traces of one model.
pub(crate) fn step(check: Span, step: usize) -> String {
    format!("s{}.{}.{step}", check.file.0, check.start)
}
