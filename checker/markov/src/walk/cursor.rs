//! One state of a path, and the step to the next.

use surely_engine::{Event, Step};
use surely_model::ActionId;

use super::Experiment;
use super::menu::{Menu, MenuId, Menus, NO_MENU, Pair, Work};
use super::random::Random;
use crate::Fault;
use crate::moves::{Moves, Offer};

/// Whether a state that has looped this often in a row is tested for whether it can do anything else.
#[inline(always)]
pub(super) fn is_suspicious(loops: u64, menu: &Menu) -> bool {
    loops == 16 || loops == 1 && menu.slots == 1
}

/// A packed state, of two words or more.
pub(super) trait Words: AsRef<[u64]> + AsMut<[u64]> + Send {
    fn zeros(words: usize) -> Self;
}

impl Words for Pair {
    fn zeros(_: usize) -> Self {
        [0; 2]
    }
}

impl Words for Box<[u64]> {
    fn zeros(words: usize) -> Self {
        vec![0; words].into()
    }
}

pub(super) struct Cursor<'a, S> {
    pub(super) experiment: &'a Experiment<'a>,
    pub(super) state: S,
    /// Room for a second state.
    pub(super) before: S,
    pub(super) random: Random,
    pub(super) moves: Moves<'a>,
    /// With some, each step is added to it.
    pub(super) log: Option<Vec<Step>>,
    /// The bits of the guards and atoms that hold.
    pub(super) conditions: Box<[u64]>,
    pub(super) menus: Menus,
    pub(super) menu: MenuId,
    first_menu: MenuId,
    /// The branches of a step that was not on a menu.
    unlisted: Vec<u32>,
    claimed: Vec<Offer>,
    /// How many steps in a row have left the state as it was.
    pub(super) loops: u64,
}

impl<'a, S: Words> Cursor<'a, S> {
    pub(super) fn new(experiment: &'a Experiment<'a>, cache_bytes: usize) -> Self {
        let words = experiment.chain.layout.words();
        Self {
            experiment,
            state: S::zeros(words),
            before: S::zeros(words),
            random: Random::for_path(0, 0),
            moves: Moves::new(experiment.chain),
            log: None,
            conditions: vec![0; experiment.conditions.blocks.len()].into(),
            menus: Menus::new(cache_bytes),
            menu: NO_MENU,
            first_menu: NO_MENU,
            unlisted: Vec::new(),
            claimed: Vec::new(),
            loops: 0,
        }
    }

    pub(super) fn begin(&mut self, start: &[u64], random: Random) -> Result<(), Fault> {
        self.state.as_mut().iter_mut().zip(start).for_each(|(word, start)| *word = *start);
        (self.random, self.loops) = (random, 0);
        self.update_conditions(u64::MAX)?;
        self.menu = self.first_menu;
        if !self.menus.fits(self.menu, &self.conditions, self.state.as_ref()) {
            self.find_menu(None)?;
            self.first_menu = self.menu;
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn menu(&mut self) -> &mut Menu {
        &mut self.menus.menus[self.menu as usize]
    }

    /// Each menu stops claiming that it leaves the monitor as it is.
    pub(super) fn forget_quiet(&mut self) {
        self.menus.menus.iter_mut().for_each(|menu| menu.quiet = u64::MAX);
    }

    /// The truth of the monitor's atoms.
    pub(super) fn letter(&mut self) -> Result<u64, Fault> {
        let Experiment { conditions, atoms_mention_deadlock, .. } = self.experiment;
        if *atoms_mention_deadlock && self.menu().deadlock {
            return self.experiment.letter(self.state.as_ref(), true);
        }
        let last = self.conditions.len() - 1;
        Ok(self.conditions[last] >> conditions.blocks[last].guards)
    }

    /// Picks what happens in a state that is not deadlocked: a slot or, with none, the branches in `unlisted`.
    #[inline(always)]
    pub(super) fn pick(&mut self) -> Result<Option<usize>, Fault> {
        let position = self.menus.pick(self.menu, &mut self.random);
        if position.is_none() {
            self.pick_unlisted()?;
        }
        Ok(position)
    }

    pub(super) fn action(&self, picked: Option<usize>) -> Option<ActionId> {
        self.experiment.chain.action_of(branches(&self.menus, &self.unlisted, picked))
    }

    /// Takes the step, and tells if that has shown the state to be absorbing. After a fault, `state` has it.
    #[inline(always)]
    pub(super) fn step(&mut self, picked: Option<usize>) -> Result<bool, Fault> {
        let slot = picked.map(|position| &self.menus.slots[position]);
        let (dirty, next) = slot.map_or((u64::MAX, NO_MENU), |slot| (slot.dirty, slot.next));
        let moved = match (slot, self.state.as_mut()) {
            (Some(slot), [low, high]) if slot.work == Work::Patch && self.log.is_none() => {
                let before = (*low, *high);
                *low = (*low & slot.keep[0]).wrapping_add(slot.add[0]);
                *high = (*high & slot.keep[1]).wrapping_add(slot.add[1]);
                (*low, *high) != before
            }
            _ => self.fire(picked)?,
        };
        if !moved {
            self.loops += 1;
            return Ok(is_suspicious(self.loops, self.menu()) && self.is_absorbing()?);
        }
        (self.loops, self.menu) = (0, next);
        self.arrive(picked, dirty).map(|()| false)
    }

    /// Brings the conditions and the menu up to date with the state that `cause` has led to.
    #[inline(always)]
    pub(super) fn arrive(&mut self, cause: Option<usize>, dirty: u64) -> Result<(), Fault> {
        self.update_conditions(dirty)?;
        if self.menus.fits(self.menu, &self.conditions, self.state.as_ref()) { Ok(()) } else { self.find_menu(cause) }
    }

    #[inline(always)]
    fn update_conditions(&mut self, dirty: u64) -> Result<(), Fault> {
        let Experiment { chain, conditions, .. } = self.experiment;
        if let ([bits], [block]) = (&mut self.conditions[..], &conditions.blocks[..]) {
            *bits = block.evaluate(chain, self.state.as_ref())?;
            return Ok(());
        }
        for (index, (bits, block)) in self.conditions.iter_mut().zip(&conditions.blocks).enumerate() {
            if dirty >> (index % 64) & 1 == 1 {
                *bits = block.evaluate(chain, self.state.as_ref())?;
            }
        }
        Ok(())
    }

    /// Replaces `menu`, which does not fit, and tells the slot that led here.
    #[inline(never)]
    fn find_menu(&mut self, mut cause: Option<usize>) -> Result<(), Fault> {
        if self.menus.is_full() {
            self.menus.clear();
            (self.menu, self.first_menu, cause) = (NO_MENU, NO_MENU, None);
        }
        let (state, dirty) = (self.state.as_ref(), &self.experiment.dirty);
        self.menu = self.menus.find(self.menu, &self.conditions, state, &mut self.moves, dirty)?;
        self.menus.remember(self.menu, &self.conditions, state);
        if let Some(position) = cause {
            self.menus.slots[position].next = self.menu;
        }
        Ok(())
    }

    /// Tells if the state has changed.
    #[inline(never)]
    fn fire(&mut self, picked: Option<usize>) -> Result<bool, Fault> {
        self.before.as_mut().copy_from_slice(self.state.as_ref());
        let chain = self.experiment.chain;
        let branches = branches(&self.menus, &self.unlisted, picked);
        let plans = branches.iter().map(|&branch| &chain.plan.branches[branch as usize]);
        let (before, state) = (self.before.as_ref(), self.state.as_mut());
        self.claimed.clear();
        let applied = plans.clone().try_for_each(|plan| {
            chain.apply(plan, before, state)?;
            for loose in plan.loose.clone() {
                let offer = chain.offer(loose, before)?;
                chain.claim(offer, &mut self.claimed)?;
                chain.layout.set(state, offer.variable, self.random.between(offer.low, offer.high));
            }
            Ok(())
        });
        if applied.is_err() {
            state.copy_from_slice(before);
        } else if let Some(log) = &mut self.log {
            let event = Event::Jump { action: chain.action_of(branches), firings: plans.map(|it| it.firing).collect() };
            log.push(Step { event, state: chain.unpack(state) });
        }
        applied.map(|()| state.iter().zip(before).any(|(now, before)| now != before))
    }

    #[inline(never)]
    pub(super) fn pick_unlisted(&mut self) -> Result<(), Fault> {
        self.moves.find(self.state.as_ref(), &self.conditions)?;
        let moves = &self.moves;
        let way = self.random.pick(moves.ways.iter().map(|way| (way, moves.weight(way))));
        let parties = way.map_or(0..0, |way| way.parties.clone());
        self.unlisted.clear();
        self.unlisted.extend(parties.filter_map(|party| Some(self.random.pick(moves.party_branches(party))? as u32)));
        Ok(())
    }

    /// Whether the state is its own only successor. Fills `moves`.
    #[cold]
    pub(super) fn is_absorbing(&mut self) -> Result<bool, Fault> {
        let (chain, state) = (self.experiment.chain, self.state.as_ref());
        self.moves.find(state, &self.conditions)?;
        let next = self.before.as_mut();
        for party in self.moves.ways.iter().flat_map(|way| way.parties.clone()) {
            for plan in self.moves.party_branches(party).map(|(branch, _)| &chain.plan.branches[branch]) {
                next.copy_from_slice(state);
                chain.apply(plan, state, next)?;
                let mut stays = next == state;
                for loose in plan.loose.clone() {
                    let Offer { variable, low, high, .. } = chain.offer(loose, state)?;
                    stays &= low == high && low == chain.layout.get(state, variable);
                }
                if !stays {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}

#[inline(always)]
fn branches<'a>(menus: &'a Menus, unlisted: &'a [u32], picked: Option<usize>) -> &'a [u32] {
    picked.map_or(unlisted, |position| menus.branches(&menus.slots[position]))
}
