//! Which edges a state outranks.

use surely_model::{AutomatonId, Comparison, Edge, Trigger};

use super::Checked;
use super::enabled::{Team, combinations};
use super::evaluate::Moment;
use super::number::Number;

impl<'a> Moment<'a> {
    /// Whether an edge of its automaton with a greater priority could fire, if no edge had a priority. None if that rests
    /// on a choice of values, or on something that has no value.
    pub(super) fn is_outranked(&self, automaton: AutomatonId, edge: &Edge) -> Checked<Option<bool>> {
        let edges = &self.network.automaton(automaton).edges;
        let mut verdict = Some(false);
        if edges.iter().all(|edge| edge.priority.is_none()) {
            return Ok(verdict);
        }
        let priority = |edge: &Edge| edge.priority.as_ref().map_or(Ok(Number::int(0)), |it| self.value(it));
        let own = priority(edge)?;
        for rival in self.leaving(automaton) {
            if !self.truth(&rival.guard)? || !self.compare(&priority(rival)?, Comparison::Gt, &own) {
                continue;
            }
            match self.could_fire(automaton, rival).unwrap_or(None) {
                Some(true) => return Ok(Some(true)),
                Some(false) => {}
                None => verdict = None,
            }
        }
        Ok(verdict)
    }

    /// The enabled edges, but those that are known to be outranked.
    pub(super) fn edges_that_may_fire(&self, automaton: AutomatonId, trigger: Trigger) -> Checked<Team<'a>> {
        let mut found = Team::new();
        for (_, edge) in self.enabled_edges(automaton, trigger)? {
            found.extend((self.is_outranked(automaton, edge)? != Some(true)).then_some((automaton, edge)));
        }
        Ok(found)
    }

    fn could_fire(&self, automaton: AutomatonId, edge: &'a Edge) -> Checked<Option<bool>> {
        let offers = |owner, trigger: Trigger| match owner == automaton {
            true if trigger == edge.trigger && self.is_enabled(owner, edge)? => Ok(vec![(owner, edge)]),
            false if trigger != Trigger::Alone && trigger.action() == edge.trigger.action() => {
                self.enabled_edges(owner, trigger)
            }
            _ => Ok(Team::new()),
        };
        let mut ways = self.parties(offers)?;
        ways.retain(|parties| parties.iter().any(|party| party[0].0 == automaton));
        if !self.network.kind.has_flows() {
            return Ok(Some(!ways.is_empty()));
        }
        let mut verdict = Some(false);
        for team in ways.into_iter().flat_map(combinations) {
            match self.branches_lead_somewhere(&team)? {
                Some(true) => return Ok(Some(true)),
                Some(false) => {}
                None => verdict = None,
            }
        }
        Ok(verdict)
    }
}
