//! Finds the transitions that may fire from a zone: which edges go together, and which of them outrank others.

use std::ops::Range;

use surely_dbm::{Constraint, Zone};
use surely_engine::meter;
use surely_model::{ActionId, Synchrony, Trigger};

use super::effects::{Kind, Mover, Transition, Transitions, append};
use super::evaluate::{Ahead, Evaluator, Extent, Halt};
use super::frame::{Frame, Piece, conjunction};
use super::knowledge::Knowledge;
use crate::automata::edge::Edge;
use crate::automata::{Mode, Timed};
use crate::unfit::{Fit, NOT_EXACT, require};

const MAX_TRANSITIONS: usize = 1_000_000;

/// An edge whose guard may hold, with one convex piece of that.
#[derive(Clone)]
struct Offer {
    edge: u32,
    automaton: u32,
    guard: Range<usize>,
    priority: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    /// What can fire, and the errors.
    Firing,
    /// What stops time, whatever the priorities.
    Urgency,
}

/// The states that the transitions are wanted for.
#[derive(Clone, Copy)]
struct View<'v> {
    frame: &'v Frame,
    zone: &'v Zone,
    scope: Scope,
    is_committed: bool,
}

pub(crate) struct Composer<'t> {
    /// It holds the location.
    pub evaluator: Evaluator<'t>,
    after: Evaluator<'t>,
    pub found: Transitions,
    constraints: Vec<Constraint>,
    emitting: Vec<(ActionId, Offer)>,
    /// By action, in the order of the automata.
    waiting: Vec<Vec<Offer>>,
    /// The actions that some edge offers to lead, and a flag for each action.
    active: Vec<ActionId>,
    is_active: Vec<bool>,
    team: Vec<Mover>,
    guard: Piece,
    scratch: Vec<i32>,
    has_urgent_edges: bool,
}

impl<'t> Composer<'t> {
    pub(crate) fn new(timed: &'t Timed<'t>, knowledge: &Knowledge) -> Self {
        let (found, constraints, emitting, active, team, guard, scratch) = Default::default();
        let actions = timed.network.actions.len();
        Self {
            evaluator: Evaluator::new(timed, knowledge),
            after: Evaluator::new(timed, knowledge),
            found,
            constraints,
            emitting,
            waiting: vec![Vec::new(); actions],
            active,
            is_active: vec![false; actions],
            team,
            guard,
            scratch,
            has_urgent_edges: timed.edges.iter().any(|edge| edge.is_urgent),
        }
    }

    pub(crate) fn teach(&self, knowledge: &mut Knowledge) {
        knowledge.merge(&self.evaluator.knowledge);
        knowledge.merge(&self.after.knowledge);
    }

    #[inline]
    pub(crate) fn mode(&self, automaton: usize) -> &'t Mode {
        let automaton = &self.evaluator.timed.automata[automaton];
        &automaton.modes[self.evaluator.state.values()[automaton.variable] as usize]
    }

    #[inline]
    fn edge(&self, position: u32) -> &'t Edge {
        &self.evaluator.timed.edges[position as usize]
    }

    /// Fills `found`. A guard that is listed may still miss the zone, and a jump may end outside the invariants.
    pub(crate) fn compose(&mut self, frame: &Frame, zone: &Zone, scope: Scope) -> Fit<()> {
        let (timed, automata) = (self.evaluator.timed, 0..self.evaluator.timed.automata.len());
        let view = View { frame, zone, scope, is_committed: automata.clone().any(|it| self.mode(it).is_committed) };
        self.found.clear();
        self.constraints.clear();
        self.emitting.clear();
        for action in self.active.drain(..) {
            self.waiting[action.index()].clear();
            self.is_active[action.index()] = false;
        }
        let mut edges = 0;
        for automaton in automata.clone() {
            let mode = self.mode(automaton);
            edges += mode.leading.len() + mode.listening.len();
            for &position in &mode.leading {
                let edge = self.edge(position);
                let is_wanted = match edge.trigger.action() {
                    _ if scope == Scope::Firing => {
                        edge.trigger != Trigger::Alone || mode.is_committed || !view.is_committed
                    }
                    Some(action) => self.has_urgent_edges || timed.network.actions[action.index()].urgent,
                    None => edge.is_urgent,
                };
                if is_wanted {
                    self.consider(view, position, edge)?;
                }
            }
        }
        for automaton in automata {
            for &position in &self.mode(automaton).listening {
                let edge = self.edge(position);
                let is_called = edge.trigger.action().is_some_and(|action| self.is_active[action.index()]);
                if is_called || (edge.may_fail && scope == Scope::Firing) {
                    self.consider(view, position, edge)?;
                }
            }
        }
        meter::spend_words(20 + 3 * edges, 0);
        self.synchronise(view)?;
        if timed.has_priorities && scope == Scope::Firing { self.apply_priorities(view) } else { Ok(()) }
    }

    #[inline(always)]
    fn consider(&mut self, view: View, position: u32, edge: &Edge) -> Fit<()> {
        let start = self.constraints.len();
        let extent = self.evaluator.conjoin(&edge.guard, &mut self.constraints);
        let priority = match (&extent, edge.priority) {
            (Ok(Extent::Empty), _) => {
                self.constraints.truncate(start);
                return Ok(());
            }
            (Ok(_), Some(priority)) => self.evaluator.value(priority),
            _ => Ok(0),
        };
        match extent.and_then(|extent| Ok((extent, priority?))) {
            Ok((Extent::Other, priority)) => {
                for piece in self.evaluator.pieces(&edge.guard, &Ahead::default()).map_err(Halt::unfit)? {
                    let guard = append(&mut self.constraints, &piece);
                    self.offer(view, edge, Offer { edge: position, automaton: edge.automaton.0, guard, priority })?;
                }
                Ok(())
            }
            Ok((_, priority)) => {
                let guard = start..self.constraints.len();
                self.offer(view, edge, Offer { edge: position, automaton: edge.automaton.0, guard, priority })
            }
            Err(Halt::Unfit(unfit)) => Err(unfit),
            Err(Halt::Failed) => {
                if view.scope == Scope::Firing && (!view.is_committed || self.may_move_committed(edge)) {
                    self.found.add(Kind::Failure, &self.constraints[start..], &[], &[]);
                }
                Ok(())
            }
        }
    }

    /// Inside an atomic section, the guards of edges that cannot take part may well be meaningless.
    #[cold]
    fn may_move_committed(&self, edge: &Edge) -> bool {
        let modes = (0..self.evaluator.timed.automata.len()).map(|automaton| self.mode(automaton));
        let mut edges =
            modes.filter(|mode| mode.is_committed).flat_map(|mode| mode.leading.iter().chain(&mode.listening));
        edge.trigger == Trigger::Alone || edges.any(|other| self.edge(*other).trigger.action() == edge.trigger.action())
    }

    #[inline(always)]
    fn offer(&mut self, view: View, edge: &Edge, offer: Offer) -> Fit<()> {
        if !view.frame.all(&self.constraints[offer.guard.clone()]).all(|constraint| view.zone.meets(constraint)) {
            return Ok(());
        }
        let Some(action) = edge.trigger.action() else {
            return self.joined_by(&offer, |this| this.fire(view, None));
        };
        if !self.is_active[action.index()] {
            let is_joint = self.evaluator.timed.network.actions[action.index()].synchrony == Synchrony::Joint;
            if !is_joint && matches!(edge.trigger, Trigger::On(_)) {
                return Ok(());
            }
            self.is_active[action.index()] = true;
            self.active.push(action);
        }
        match edge.trigger {
            Trigger::Emit(_) => self.emitting.push((action, offer)),
            Trigger::On(_) | Trigger::Alone => self.waiting[action.index()].push(offer),
        }
        Ok(())
    }

    #[inline(always)]
    fn joined_by(&mut self, offer: &Offer, go_on: impl FnOnce(&mut Self) -> Fit<()>) -> Fit<()> {
        let length = self.guard.len();
        self.guard.extend_from_slice(&self.constraints[offer.guard.clone()]);
        self.team.push(Mover { edge: offer.edge, branch: 0, priority: offer.priority });
        let result = go_on(self);
        self.team.pop();
        self.guard.truncate(length);
        result
    }

    fn synchronise(&mut self, view: View) -> Fit<()> {
        let actions = &self.evaluator.timed.network.actions;
        for at in 0..self.emitting.len() {
            let (action, sender) = self.emitting[at].clone();
            let listeners = std::mem::take(&mut self.waiting[action.index()]);
            let result = self.joined_by(&sender, |this| match actions[action.index()].synchrony {
                Synchrony::Binary => (listeners.iter().filter(|listener| listener.automaton != sender.automaton))
                    .try_for_each(|listener| this.joined_by(listener, |this| this.fire(view, Some(action)))),
                Synchrony::Broadcast | Synchrony::Joint => {
                    this.gather(view, action, &listeners, Some(sender.automaton))
                }
            });
            self.waiting[action.index()] = listeners;
            result?;
        }
        for at in 0..self.active.len() {
            let (id, action) = (self.active[at], &actions[self.active[at].index()]);
            let offers = &mut self.waiting[id.index()];
            if action.synchrony == Synchrony::Joint
                && offers.chunk_by(|left, right| left.automaton == right.automaton).count() == action.participants.len()
            {
                let offers = std::mem::take(offers);
                let result = self.gather(view, id, &offers, None);
                self.waiting[id.index()] = offers;
                result?;
            }
        }
        Ok(())
    }

    /// Takes one offer of each automaton. In a broadcast, which has a sender, one stays where none of its guards holds.
    fn gather(&mut self, view: View, action: ActionId, offers: &[Offer], sender: Option<u32>) -> Fit<()> {
        let Some(first) = offers.first() else { return self.fire(view, Some(action)) };
        let (own, others) = offers.split_at(offers.iter().take_while(|it| it.automaton == first.automaton).count());
        if sender == Some(first.automaton) {
            return self.gather(view, action, others, sender);
        }
        let may_abstain = sender.is_some() && own.iter().all(|offer| !offer.guard.is_empty());
        if may_abstain {
            let Some(zone) = view.frame.part(view.zone, &self.guard) else { return Ok(()) };
            let guards: Vec<Piece> = own.iter().map(|offer| self.constraints[offer.guard.clone()].to_vec()).collect();
            for piece in self.outside(view.frame, zone, &guards)? {
                let added = append(&mut self.guard, &piece);
                let result = self.gather(view, action, others, sender);
                self.guard.truncate(added.start);
                result?;
            }
        }
        own.iter().try_for_each(|offer| self.joined_by(offer, |this| this.gather(view, action, others, sender)))
    }

    /// Where a drifting clock may meet a guard, it may miss it too. So a negation would lose runs.
    pub(crate) fn outside(&self, frame: &Frame, zone: Zone, holes: &[Piece]) -> Fit<Vec<Piece>> {
        match holes.iter().any(Piece::is_empty) {
            true => Ok(Vec::new()),
            false if !holes.is_empty() && self.evaluator.timed.clocks.may_drift() => Err(NOT_EXACT),
            false => frame.outside(zone, holes),
        }
    }

    fn fire(&mut self, view: View, action: Option<ActionId>) -> Fit<()> {
        let timed = self.evaluator.timed;
        let edges = || self.team.iter().map(|mover| self.edge(mover.edge));
        if view.scope == Scope::Urgency && action.is_some_and(|action| timed.network.actions[action.index()].urgent) {
            self.found.add(Kind::Failure, &[], &[], &[]);
            return Ok(());
        }
        let is_forbidden = view.is_committed && !edges().any(|edge| self.mode(edge.automaton.index()).is_committed);
        if is_forbidden || (view.scope == Scope::Urgency && !edges().any(|edge| edge.is_urgent)) {
            return Ok(());
        }
        meter::spend_words(15, 0);
        require(self.found.all.len() < MAX_TRANSITIONS, "a state has too many transitions")?;
        if edges().any(|edge| edge.branches.len() > 1) {
            return self.draw(action);
        }
        let jump = self.found.jump(&mut self.evaluator, action, &self.team, &mut self.scratch)?;
        let guard = append(&mut self.found.constraints, &self.guard);
        self.found.all.push(Transition { guard, ..jump });
        Ok(())
    }

    /// A transition with chance fires only where each of its outcomes satisfies the invariants.
    fn draw(&mut self, action: Option<ActionId>) -> Fit<()> {
        let (mut team, mut outcomes, mut guards) = (self.team.clone(), Vec::new(), vec![self.guard.clone()]);
        loop {
            require(outcomes.len() < MAX_TRANSITIONS, "a state has too many transitions")?;
            outcomes.push(self.found.jump(&mut self.evaluator, action, &team, &mut self.scratch)?);
            let is_last = |mover: &Mover| mover.branch as usize + 1 == self.edge(mover.edge).branches.len();
            let Some(next) = team.iter().position(|mover| !is_last(mover)) else { break };
            team[next].branch += 1;
            team[..next].iter_mut().for_each(|mover| mover.branch = 0);
        }
        if let Some(failure) = outcomes.iter().find(|outcome| outcome.kind == Kind::Failure) {
            outcomes = vec![failure.clone()];
        }
        for outcome in &outcomes {
            let permitted = self.found.permits(outcome, self.evaluator.state.values(), &mut self.after)?;
            guards = conjunction(&guards, &permitted)?;
            guards.iter_mut().for_each(|guard| {
                guard.sort_unstable();
                guard.dedup();
            });
        }
        for guard in guards {
            let guard = append(&mut self.found.constraints, &guard);
            self.found
                .all
                .extend(outcomes.iter().map(|outcome| Transition { guard: guard.clone(), ..outcome.clone() }));
        }
        Ok(())
    }

    /// Where one of those that were found could fire, with its target's invariants.
    pub(crate) fn enabled(&mut self, position: usize) -> Fit<Vec<Piece>> {
        let transition = &self.found.all[position];
        let permitted = self.found.permits(transition, self.evaluator.state.values(), &mut self.after)?;
        conjunction(&[self.found.guard(transition).to_vec()], &permitted)
    }

    fn outranks(&self, high: &Transition, low: &Transition) -> bool {
        let (own, other) = (self.found.movers(high), self.found.movers(low));
        let automaton = |mover: &Mover| self.edge(mover.edge).automaton;
        match &self.evaluator.timed.network.levels {
            _ if own.is_empty() || other.is_empty() => false,
            Some(levels) => {
                levels.of(high.action, own.iter().map(automaton)) > levels.of(low.action, other.iter().map(automaton))
            }
            None => own
                .iter()
                .any(|own| other.iter().any(|it| automaton(it) == automaton(own) && own.priority > it.priority)),
        }
    }

    fn apply_priorities(&mut self, view: View) -> Fit<()> {
        let count = self.found.all.len();
        meter::spend_words(4 * count * count, 0);
        let (mut enabled, mut kept): (Vec<Option<Vec<Piece>>>, _) = (vec![None; count], Vec::new());
        for position in 0..count {
            let (low, mut holes) = (self.found.all[position].clone(), Vec::new());
            for (high, known) in enabled.iter_mut().enumerate() {
                if self.outranks(&self.found.all[high], &low) {
                    let pieces = known.take().map_or_else(|| self.enabled(high), Ok)?;
                    holes.extend_from_slice(known.insert(pieces));
                }
            }
            let guard = self.found.guard(&low).to_vec();
            if holes.is_empty() {
                kept.push(low);
            } else if let Some(zone) = view.frame.part(view.zone, &guard) {
                for piece in self.outside(view.frame, zone, &holes)? {
                    let guard = append(&mut self.found.constraints, &[&guard[..], &piece].concat());
                    kept.push(Transition { guard, ..low.clone() });
                }
            }
        }
        self.found.all = kept;
        Ok(())
    }
}
