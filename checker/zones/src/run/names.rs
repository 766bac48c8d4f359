//! Undoes the renamings that a symmetry has made along a way.

use surely_dbm::Constraint;

use super::path::Leg;
use crate::semantics::compose::{Composer, Scope};
use crate::semantics::effects::{Kind, Transition, origin};
use crate::semantics::frame::Frame;
use crate::semantics::survey::Rules;
use crate::semantics::symmetry::Renaming;
use crate::unfit::{Fit, NO_RUN};

pub(super) struct Names<'t> {
    rules: &'t Rules<'t>,
    /// For each clock of the search, its name in the model.
    clocks: Vec<u16>,
    /// All swaps so far.
    word: Vec<u32>,
    composer: Composer<'t>,
}

impl<'t> Names<'t> {
    pub(super) fn new(rules: &'t Rules<'t>) -> Self {
        let clocks = (0..rules.timed.clocks.dimension() as u16).collect();
        Self { rules, clocks, word: Vec::new(), composer: Composer::new(rules.timed, &rules.knowledge) }
    }

    pub(super) fn rename(&self, piece: &mut [Constraint]) {
        piece
            .iter_mut()
            .for_each(|constraint| *constraint = constraint.renamed(|clock| self.clocks[usize::from(clock)]));
    }

    /// `renaming` came between the leg's transition and its delay.
    pub(super) fn restore(&mut self, mut leg: Leg, renaming: &Renaming, before: Option<&Leg>) -> Fit<Leg> {
        let Some(symmetry) = &self.rules.symmetry else { return Ok(leg) };
        let was_renamed = !self.word.is_empty();
        self.rename(&mut leg.guard);
        leg.resets.iter_mut().for_each(|reset| reset.clock = self.clocks[usize::from(reset.clock)]);
        self.clocks =
            (0..self.clocks.len() as u16).map(|clock| self.clocks[usize::from(renaming.source(clock))]).collect();
        self.word.extend(&renaming.word);
        self.rename(&mut leg.entry);
        self.rename(&mut leg.exit);
        leg.paused.iter_mut().for_each(|clock| *clock = self.clocks[usize::from(*clock)]);
        symmetry.restore(&mut leg.values, &self.word);
        match before {
            Some(before) if was_renamed && leg.kind == Kind::Jump => self.find_edges(leg, &before.values),
            _ => Ok(leg),
        }
    }

    /// The swaps do not say which edges are twins. So this takes the transition that does the same.
    fn find_edges(&mut self, mut leg: Leg, before: &[i32]) -> Fit<Leg> {
        let clocks = 0..self.rules.timed.clocks.count();
        let frame = Frame::of(&Vec::from_iter(clocks.clone()));
        let guarded = frame.part(&frame.universe(), &leg.guard).ok_or(NO_RUN)?;
        self.composer.evaluator.state.set(before);
        self.composer.compose(&frame, &guarded, Scope::Firing)?;
        let all = &self.composer.found;
        let does_the_same = |it: &&Transition| {
            let mut after = before.to_vec();
            all.write_to(it, &mut after);
            let resets_alike = |clock| origin(clock, all.resets(it)) == origin(clock, &leg.resets);
            it.kind == Kind::Jump && after == leg.values && clocks.clone().all(resets_alike)
        };
        let misses =
            |it: &&Transition| frame.all(all.guard(it)).filter(|constraint| !guarded.entails(*constraint)).count();
        let twin = all.all.iter().filter(does_the_same).min_by_key(misses).ok_or(NO_RUN)?;
        leg.guard.extend(all.guard(twin));
        Ok(Leg { action: twin.action, firings: all.firings(self.rules.timed, twin), ..leg })
    }
}
