//! Which edges and transitions a state outranks.

use surely_model::{AutomatonId, Comparison, Edge, Trigger};

use super::Checked;
use super::enabled::{Team, is_any};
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

    fn could_fire(&self, automaton: AutomatonId, edge: &'a Edge) -> Checked<Option<bool>> {
        let mut ways = self.parties(|owner, other| {
            let is_partner = edge.trigger != Trigger::Alone && other.trigger.action() == edge.trigger.action();
            let takes_part = if owner == automaton { std::ptr::eq(other, edge) } else { is_partner };
            Ok(takes_part && self.is_enabled(owner, other)?)
        })?;
        ways.retain(|parties| parties.iter().any(|party| party[0].0 == automaton));
        if !self.network.kind.has_flows() {
            return Ok(Some(!ways.is_empty()));
        }
        is_any(ways.iter().map(|parties| self.some_team_leads_somewhere(parties)))
    }

    /// Whether a transition of a greater level than that of `team` is known to be enabled.
    pub(super) fn is_below_a_level(&self, team: &Team<'a>) -> bool {
        let Some(levels) = &self.network.levels else { return false };
        let level = |team: &Team| levels.of(team[0].1.trigger.action(), team.iter().map(|(automaton, _)| *automaton));
        let own = level(team);
        let ways = self.parties(|automaton, edge| {
            Ok(levels.of(edge.trigger.action(), []).0 >= own.0 && self.is_enabled(automaton, edge)?)
        });
        ways.unwrap_or_default().iter().any(|parties| {
            level(&parties.iter().map(|party| party[0]).collect()) > own
                && matches!(self.some_team_leads_somewhere(parties), Ok(Some(true)))
        })
    }
}
