//! Which edges and transitions a state enables.

use surely_model::{
    ActionId, AutomatonId, Branch, Comparison, Edge, Expr, ExprKind, NewValue, Target, Trigger, Value, VarId,
};

use super::evaluate::Moment;
use super::number::Number;
use super::{Cause, Checked, Mismatch};

/// The edges of one transition.
pub(super) type Team<'a> = Vec<(AutomatonId, &'a Edge)>;

/// Every way to take one item from each list.
pub(super) fn combinations<T: Clone>(lists: impl IntoIterator<Item = Vec<T>>) -> Vec<Vec<T>> {
    lists.into_iter().fold(vec![Vec::new()], |so_far, list| {
        let extended = |start: &Vec<T>| {
            list.iter().map(|item| [&start[..], std::slice::from_ref(item)].concat()).collect::<Vec<_>>()
        };
        so_far.iter().flat_map(extended).collect()
    })
}

impl<'a> Moment<'a> {
    pub(super) fn is_positive(&self, weight: Option<&Expr>) -> Checked<bool> {
        weight.map_or(Ok(true), |weight| Ok(self.compare(&self.value(weight)?, Comparison::Gt, &Number::int(0))))
    }

    pub(super) fn is_enabled(&self, automaton: AutomatonId, edge: &Edge) -> Checked<bool> {
        if edge.source.is_some_and(|source| source != self.mode_of(automaton)) {
            return Ok(false);
        }
        if !self.truth(&edge.guard)? || !self.is_positive(edge.rate.as_ref())? {
            return Ok(false);
        }
        for branch in &edge.branches {
            if self.is_positive(branch.weight.as_ref())? && self.has_empty_range(branch)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn enabled_edges(&self, automaton: AutomatonId, trigger: Trigger) -> Checked<Team<'a>> {
        let mut enabled = Vec::new();
        for edge in self.network.automaton(automaton).edges.iter().filter(|edge| edge.trigger == trigger) {
            if self.is_enabled(automaton, edge)? {
                enabled.push((automaton, edge));
            }
        }
        Ok(enabled)
    }

    /// Each way to move, as lists of edges from each of which one fires. `offers` gives the edges that an automaton
    /// has for a trigger.
    pub(super) fn parties(
        &self,
        offers: impl Fn(AutomatonId, Trigger) -> Checked<Team<'a>>,
    ) -> Checked<Vec<Vec<Team<'a>>>> {
        let mut ways = Vec::new();
        for automaton in self.network.automaton_ids() {
            ways.push(vec![offers(automaton, Trigger::Alone)?]);
        }
        for (id, action) in (0..).map(ActionId).zip(&self.network.actions) {
            let listening = action.participants.iter().map(|automaton| offers(*automaton, Trigger::On(id)));
            let listening: Vec<Team> = listening.collect::<Checked<_>>()?;
            if !action.is_broadcast() {
                ways.push(listening);
                continue;
            }
            for sender in self.network.automaton_ids() {
                let others = listening.iter().filter(|edges| edges.first().is_some_and(|(own, _)| *own != sender));
                ways.push([offers(sender, Trigger::Emit(id))?].into_iter().chain(others.cloned()).collect());
            }
        }
        ways.retain(|parties| !parties.is_empty() && parties.iter().all(|party| !party.is_empty()));
        Ok(ways)
    }

    /// The transitions whose guards hold.
    fn teams(&self) -> Checked<Vec<Team<'a>>> {
        let ways = self.parties(|automaton, trigger| self.enabled_edges(automaton, trigger))?;
        Ok(ways.into_iter().flat_map(combinations).collect())
    }

    pub(super) fn is_deadlocked(&self) -> Checked<bool> {
        let ways = self.parties(|automaton, trigger| self.edges_that_may_fire(automaton, trigger))?;
        for team in ways.into_iter().flat_map(combinations) {
            if self.branches_lead_somewhere(&team)? == Some(true) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A transition counts where one successor can be written down that shows it enabled.
    pub(super) fn enables_urgent_transition(&self) -> Checked<bool> {
        for team in self.teams()? {
            if team.iter().any(|(_, edge)| edge.urgent) && self.branches_lead_somewhere(&team)? == Some(true) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether there is a branch, and each has a successor. None if a branch leaves a choice, and the first try fails.
    pub(super) fn branches_lead_somewhere(&self, team: &Team<'a>) -> Checked<Option<bool>> {
        let mut lists = Vec::new();
        for (automaton, edge) in team {
            let mut possible = Vec::new();
            for branch in &edge.branches {
                if self.is_positive(branch.weight.as_ref())? {
                    possible.push((*automaton, branch));
                }
            }
            lists.push(possible);
        }
        let mut verdict = Some(lists.iter().all(|list| !list.is_empty()));
        if !self.network.kind.has_flows() {
            // Nothing joins the branches of a Markov model, so they need not be multiplied out.
            return Ok(verdict);
        }
        for branches in combinations(lists) {
            let next = self.likely_successor(&branches)?;
            let flaw = match self.flaw_of_effects(&branches, &next) {
                Err(Mismatch { cause: Cause::UndefinedRestriction, .. }) => None,
                checked => checked?,
            };
            if flaw.is_some() {
                let chooses = |branch: &Branch| {
                    branch.relation.is_some()
                        || branch.assignments.iter().any(|it| !matches!(it.value, NewValue::Exactly(_)))
                };
                if !branches.iter().any(|(_, branch)| chooses(branch)) {
                    return Ok(Some(false));
                }
                verdict = None;
            }
        }
        Ok(verdict)
    }

    fn has_empty_range(&self, branch: &Branch) -> Checked<bool> {
        for assignment in &branch.assignments {
            if let NewValue::Any(low, high) = &assignment.value
                && self.compare(&self.value(low)?, Comparison::Gt, &self.value(high)?)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Takes the low end of each range, and from a relation each `x' == e`.
    fn likely_successor(&self, branches: &[(AutomatonId, &Branch)]) -> Checked<Vec<Number>> {
        let mut next = self.state.to_vec();
        for (automaton, branch) in branches {
            if let Some(target) = branch.target {
                next[self.network.automaton(*automaton).mode_variable.index()] = Value::Int(target.0.into()).into();
            }
            for assignment in &branch.assignments {
                let (NewValue::Exactly(value) | NewValue::Any(value, _) | NewValue::Uniform(value, _)) =
                    &assignment.value;
                next[self.written(&assignment.target)?.index()] = self.value(value)?;
            }
            let Some(relation) = &branch.relation else { continue };
            relation.formula.walk(|part| {
                if let ExprKind::Compare(Comparison::Eq, left, right) = &*part.kind
                    && let (ExprKind::Next(id), Ok(value)) = (&*left.kind, self.value(right))
                {
                    next[id.index()] = value;
                }
            });
        }
        Ok(next)
    }

    pub(super) fn written(&self, target: &Target) -> Checked<VarId> {
        match target {
            Target::Var(id) => Ok(*id),
            Target::Select { index, first, items } => self.written(self.select(index, *first, items)?),
        }
    }
}
