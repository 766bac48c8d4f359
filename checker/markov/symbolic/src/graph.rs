//! The reachable states, and those from which the goal has the probability 0 or 1.
//!
//! A search applies one relation after another to all that is new so far, which takes fewer rounds than breadth first.

use surely_engine::meter;

use crate::Census;
use crate::diagram::Diagram;
use crate::system::System;

pub(crate) struct Graph<'m, 'd> {
    pub system: &'m System<'m, 'd>,
    pub reached: Diagram<'d>,
    /// The reached states in which a path goes on.
    pub open: Diagram<'d>,
    pub goal: Diagram<'d>,
}

impl<'m, 'd> Graph<'m, 'd> {
    /// Goes on from the open states only. None if it meets one that is `barred`.
    pub(crate) fn explore(system: &'m System<'m, 'd>, barred: &Diagram<'d>) -> Option<Self> {
        let System { moves, initial, open, goal, .. } = system;
        let (mut reached, mut new) = (initial.clone(), initial.clone());
        let (start, mut next_count) = (meter::spent(), 0);
        while !new.is_zero() {
            if !new.times(barred).is_zero() {
                return None;
            }
            let mut sources = new.times(open);
            new = initial.factory.truth(false);
            for relation in &moves.relations {
                let found = relation.successors(&sources).without(&reached);
                (sources, new) = (sources.or(&found.times(open)), new.or(&found));
            }
            reached = reached.or(&new);
            if meter::spent() - start >= next_count || new.is_zero() {
                initial.factory.allow_for(reached.count());
                next_count = (meter::spent() - start) / 4 * 5;
            }
        }
        Some(Self { system, open: reached.times(open), goal: reached.times(goal), reached })
    }

    pub(crate) fn census(&self) -> Census {
        Census { states: self.reached.count(), deadlocks: self.open.times(&self.system.moves.deadlock.value).count() }
    }

    /// The states in which the probability of the goal is 0, and those in which it is 1, under the scheduler that seeks
    /// it or the one that avoids it.
    pub(crate) fn settled(&self, seeks_goal: bool) -> (Diagram<'d>, Diagram<'d>) {
        let steps: Vec<_> = self.system.moves.relations.iter().map(|relation| (relation, self.open.clone())).collect();
        let is_avoided = self.system.moves.has_choices && !seeks_goal;
        let possible = if is_avoided { self.unavoidable() } else { leading_to(&self.goal, &steps) };
        let never = self.reached.without(&possible);
        let surely = match self.system.moves.has_choices && seeks_goal {
            true => self.winning(possible),
            false => self.reached.without(&leading_to(&never, &steps)),
        };
        (never, surely)
    }

    /// The states from which each scheduler may get to the goal.
    fn unavoidable(&self) -> Diagram<'d> {
        let (mut all, mut new) = (self.goal.clone(), self.goal.clone());
        while !new.is_zero() {
            new = self.system.predecessors(&new, &self.open).without(&all);
            for choice in &self.system.moves.all {
                let offering = new.times(&choice.enabled);
                new = new.without(&offering.without(&choice.relation.predecessors(&all, &offering)));
            }
            all = all.or(&new);
        }
        all
    }

    /// The greatest part of the `hopeful` states from which choices that stay within it lead to the goal.
    fn winning(&self, mut hopeful: Diagram<'d>) -> Diagram<'d> {
        let mut earlier = self.reached.clone();
        while hopeful != earlier {
            let (open, outside) = (hopeful.times(&self.open), self.reached.without(&hopeful));
            let relations = self.system.moves.all.iter().map(|choice| &choice.relation);
            let safe: Vec<_> = relations.map(|it| (it, open.without(&it.predecessors(&outside, &open)))).collect();
            earlier = std::mem::replace(&mut hopeful, leading_to(&self.goal, &safe));
        }
        hopeful
    }
}

/// The states with a path to the `targets`. Each relation may be taken from the states that come with it.
fn leading_to<'d>(targets: &Diagram<'d>, steps: &[(&Diagram<'d>, Diagram<'d>)]) -> Diagram<'d> {
    let (mut all, mut new) = (targets.clone(), targets.clone());
    while !new.is_zero() {
        let mut targets = std::mem::replace(&mut new, all.factory.truth(false));
        for (relation, sources) in steps {
            let found = relation.predecessors(&targets, sources).without(&all);
            (targets, new) = (targets.or(&found), new.or(&found));
        }
        all = all.or(&new);
    }
    all
}
