//! The loop in which nearly all steps are taken: those that need only the menus and code that is already compiled.
//!
//! It draws the same random numbers as `Cursor::pick` and `Cursor::step`, to which it leaves any other step.

use super::cursor::{Cursor, Words, is_suspicious};
use super::menu::{Menus, NO_MENU, Slot, Work};
use super::watch::Watch;
use crate::conditions::Block;
use crate::plan::Plan;

/// How far a path has come, and when it enters and leaves the state at hand.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub(super) steps: u64,
    pub(super) enter: f64,
    pub(super) leave: f64,
}

/// What is left to do of the last step.
pub(super) enum Rest {
    /// The time of leaving the new state has been drawn too.
    Nothing,
    /// To pick among outcomes that are not listed, and to take the step.
    Pick,
    /// To take the step of this slot.
    Step(usize),
    /// To work out the stale blocks of conditions, and the menu, of the state that the slot has led to.
    Arrival { slot: usize, stale: u64 },
}

impl<S: Words> Cursor<'_, S> {
    /// Takes one step, and more until the monitor has to read a state or the path has `pause` steps.
    #[inline(always)]
    pub(super) fn rush(&mut self, now: &mut Moment, pause: u64, watch: &Watch) -> Rest {
        match (self.experiment.timed, self.conditions.len() == 1) {
            (true, true) => self.rush_as::<true, true>(now, pause, watch),
            (true, false) => self.rush_as::<true, false>(now, pause, watch),
            (false, true) => self.rush_as::<false, true>(now, pause, watch),
            (false, false) => self.rush_as::<false, false>(now, pause, watch),
        }
    }

    #[inline(never)]
    fn rush_as<const TIMED: bool, const ONE_BLOCK: bool>(
        &mut self,
        now: &mut Moment,
        pause: u64,
        watch: &Watch,
    ) -> Rest {
        let Self { experiment, state, before, random, conditions, menus, .. } = self;
        let (plan, blocks) = (&experiment.chain.plan, &experiment.conditions.blocks[..]);
        let (blocks, conditions) =
            if ONE_BLOCK { (&blocks[..1], &mut conditions[..1]) } else { (blocks, &mut conditions[..]) };
        let (mut here, mut there, mut are_swapped) = (&mut *state, &mut *before, false);
        let (Moment { mut steps, mut leave, .. }, mut id, mut loops) = (*now, self.menu, self.loops);
        // The blocks of conditions that are out of date.
        let mut stale = 0;
        let mut enter;
        let rest = loop {
            (steps, enter) = (steps + 1, leave);
            let Some(position) = menus.pick(id, random) else { break Rest::Pick };
            let slot = &menus.slots[position];
            if slot.work == Work::Draw {
                break Rest::Step(position);
            }
            let Some(moved) = fire(slot, menus, plan, here.as_ref(), there.as_mut()) else {
                break Rest::Step(position);
            };
            if moved {
                (here, there, are_swapped, loops) = (there, here, !are_swapped, 0);
                (id, stale) = (slot.next, stale | slot.dirty);
                // Several blocks cost more than a look at the state that the menu had the last time.
                if ONE_BLOCK || !menus.was_seen_in(id, here.as_ref()) {
                    stale = if ONE_BLOCK { 1 } else { stale };
                    if !refresh(blocks, stale, here.as_ref(), conditions) {
                        break Rest::Arrival { slot: position, stale };
                    }
                    if !menus.fits(id, conditions, here.as_ref()) {
                        id = menus.recall(conditions, here.as_ref());
                        if id == NO_MENU {
                            break Rest::Arrival { slot: position, stale: 0 };
                        }
                        menus.slots[position].next = id;
                    }
                    if !ONE_BLOCK {
                        menus.see_in(id, here.as_ref());
                    }
                    stale = 0;
                }
            } else if is_suspicious(loops + 1, &menus.menus[id as usize]) {
                break Rest::Step(position);
            } else {
                loops += 1;
            }
            let menu = &menus.menus[id as usize];
            leave += if TIMED { random.exponential() * menu.mean_stay } else { 1.0 };
            if leave >= watch.next_boundary || menu.quiet != watch.situation || steps == pause {
                break Rest::Nothing;
            }
        };
        if are_swapped {
            std::mem::swap(state, before);
        }
        if stale != 0 && !matches!(rest, Rest::Arrival { .. }) {
            menus.restore(id, conditions);
        }
        (*now, self.menu, self.loops) = (Moment { steps, enter, leave }, id, loops);
        rest
    }
}

/// Tells if `next` differs from `state`. With none, the interpreter is needed.
#[inline(always)]
fn fire(slot: &Slot, menus: &Menus, plan: &Plan, state: &[u64], next: &mut [u64]) -> Option<bool> {
    let is_narrow = state.len() == 2;
    if is_narrow {
        next[0] = (state[0] & slot.keep[0]).wrapping_add(slot.add[0]);
        next[1] = (state[1] & slot.keep[1]).wrapping_add(slot.add[1]);
    } else {
        next.copy_from_slice(state);
    }
    if !is_narrow || slot.work == Work::Compute {
        for &branch in menus.branches(slot) {
            let branch = &plan.branches[branch as usize];
            if !is_narrow {
                branch.patches.iter().for_each(|patch| patch.apply(next));
            }
            if !branch.computed.is_empty() {
                branch.kernel.run_if_compiled(state, next)?;
            }
        }
    }
    Some(state.iter().zip(next).any(|(old, new)| old != new))
}

/// False if the interpreter is needed.
#[inline(always)]
fn refresh(blocks: &[Block], stale: u64, state: &[u64], conditions: &mut [u64]) -> bool {
    for (index, (block, bits)) in blocks.iter().zip(conditions).enumerate() {
        if stale >> (index % 64) & 1 == 1 {
            let Some(fresh) = block.kernel.run_if_compiled(state, &mut []) else { return false };
            *bits = fresh;
        }
    }
    true
}
