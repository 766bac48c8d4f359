//! One automaton in a jump.

use surely_model::{AutomatonId, Edge};

use super::priority::is_outranked;
use super::term::{Moment, Smt, Symbols, all, any, not, whole};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Priorities {
    Heeded,
    Ignored,
}

/// The edges among which one automaton picks.
#[derive(Clone)]
pub(super) struct Mover<'a> {
    pub id: AutomatonId,
    pub edges: Vec<&'a Edge>,
    /// It hears a broadcast, and stays if it has no edge for it.
    pub is_optional: bool,
}

impl<'a> Mover<'a> {
    /// The position of the edge that it fires, or a negative number if it stays.
    pub(super) fn pick(&self) -> Smt {
        format!("pick{}", self.id.0)
    }

    /// Each edge, with the condition that it is the one that fires.
    pub(super) fn options(&self) -> impl Iterator<Item = (&'a Edge, Smt)> {
        (0..).zip(&self.edges).map(|(position, edge)| (*edge, format!("(= {} {})", self.pick(), whole(position))))
    }

    pub(super) fn moves(&self) -> Smt {
        if self.is_optional { format!("(>= {} 0.0)", self.pick()) } else { "true".into() }
    }

    /// For each edge, that it may fire as far as this automaton goes.
    pub(super) fn guards(
        &self,
        symbols: &Symbols<'_>,
        moment: Moment,
        priorities: Priorities,
    ) -> Result<Vec<Smt>, String> {
        let mode = symbols.network.automaton(self.id).mode_variable;
        let guard = |edge: &&Edge| {
            let source = edge.source.map(|source| symbols.has(mode, source.0.into(), moment));
            let outranked = (priorities == Priorities::Heeded).then(|| is_outranked(symbols, self.id, edge, moment));
            let is_free = outranked.transpose()?.map(|outranked| not(&outranked));
            let has_values = edge.has_values().map(|it| symbols.render(&it, moment)).transpose()?;
            Ok(all(source.into_iter().chain([symbols.render(&edge.guard, moment)?]).chain(has_values).chain(is_free)))
        };
        self.edges.iter().map(guard).collect()
    }

    pub(super) fn picks_an_enabled_edge(
        &self,
        symbols: &Symbols<'_>,
        moment: Moment,
        priorities: Priorities,
    ) -> Result<Smt, String> {
        let guards = self.guards(symbols, moment, priorities)?;
        let mut options: Vec<_> =
            self.options().zip(&guards).map(|((_, is_picked), guard)| all([is_picked, guard.clone()])).collect();
        options.extend(self.is_optional.then(|| all([not(&self.moves()), not(&any(guards))])));
        Ok(any(options))
    }
}
