//! Names for the parts of pictures that a step can light: `data-part` on a part, `data-lit` on a step.

use surely_model::{AutomatonId, EdgeId, Span};

/// Tells a box from the others of its automaton, by the values of the variables that say where the automaton is.
pub(crate) fn key(values: &[i64]) -> String {
    values.iter().map(i64::to_string).collect::<Vec<_>>().join(".")
}

pub(crate) fn mode(automaton: AutomatonId, values: &[i64]) -> String {
    format!("m{}@{}", automaton.0, key(values))
}

/// An edge is drawn once for each box that it leaves, or else once with no values.
pub(crate) fn edge(automaton: AutomatonId, edge: EdgeId, source: &[i64]) -> String {
    format!("e{}.{}@{}", automaton.0, edge.0, key(source))
}

pub(crate) fn branch(automaton: AutomatonId, edge: EdgeId, branch: usize, source: &[i64]) -> String {
    format!("e{}.{}.{branch}@{}", automaton.0, edge.0, key(source))
}

/// The place of the check tells apart the traces of one model.
pub(crate) fn step(check: Span, step: usize) -> String {
    format!("s{}.{}.{step}", check.file.0, check.start)
}
