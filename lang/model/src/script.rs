//! What a PHAVer program computes, as sets of states that are evaluated only when a question needs them.

use std::sync::Arc;

use crate::{Expr, NetworkId, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SetId(pub u32);

#[derive(Clone, Debug, Default)]
pub struct Script {
    /// Each set is made from earlier ones, in chains of at most `MAX_EXPR_DEPTH`.
    pub sets: Vec<Set>,
    /// In source order.
    pub outputs: Vec<Output>,
}

#[derive(Clone, Debug)]
pub struct Set {
    pub kind: SetKind,
    /// Its locations are those of this network.
    pub network: NetworkId,
    /// The reals that it speaks of. Sets pair their reals by name, and leave free those that they lack.
    pub variables: Arc<[String]>,
}

/// An operation on two sets gives locations of the first. Locations pair automaton by automaton when both networks
/// have the same automata, and by their joined names otherwise.
#[derive(Clone, Debug)]
pub enum SetKind {
    Formula(Expr),
    /// What the network reaches from those of its initial states that lie in all of `from`, with each of `within` as
    /// one more invariant.
    Reachable {
        from: Vec<SetId>,
        within: Vec<SetId>,
    },
    Intersection(SetId, SetId),
    Difference(SetId, SetId),
    /// Forgets the reals that `Set::variables` leaves out.
    Projection(SetId),
    /// Gives the reals the names of `Set::variables`, position by position.
    Renaming(SetId),
    /// In every location, the points that the set has in some location.
    LocationUnion(SetId),
    /// In every location, the points that the set has in each location where it has any.
    LocationIntersection(SetId),
}

/// Each of the three queries asks whether some set is empty.
#[derive(Clone, Copy, Debug)]
pub struct Query {
    pub set: SetId,
    pub answer_if_empty: bool,
}

/// What a command prints, or writes to a file.
#[derive(Clone, Debug)]
pub struct Output {
    pub content: Content,
    /// The path as the script gives it.
    pub file: Option<String>,
    /// The command.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Content {
    Text(String),
    Set(SetId, SetFormat),
    /// Whether the reachable part of a target, which is this set, has a state.
    Reachability(SetId),
    Automata(NetworkId),
    /// The locations and edges, for Graphviz.
    Graph(NetworkId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetFormat {
    /// As a script would write it.
    Formula,
    /// Rows of floating-point coefficients.
    Constraints,
    /// Rows of floating-point coordinates.
    Vertices,
}

impl Script {
    pub fn set(&self, id: SetId) -> &Set {
        &self.sets[id.0 as usize]
    }
}
