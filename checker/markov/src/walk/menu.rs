//! Ready-made distributions over what happens next.
//!
//! States in which the same conditions hold, and which agree on the variables that the enabled weights read, offer the
//! same branches with the same weights. A cache of fixed size keeps one menu for each such class. A menu depends on its
//! class alone, so what is in the cache never changes a path.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::alias;
use super::random::Random;
use crate::conditions::PER_WORD;
use crate::moves::{Moves, ones};
use crate::plan::BranchPlan;
use crate::{Chain, Fault};

/// A state with more outcomes picks each automaton's part separately.
const MAX_SLOTS: f64 = 256.0;
/// An outcome this likely is tried first, where the processor predicts it.
const LIKELY: f64 = 0.85;
/// The cache has one place in `Menus::hints` for this many of its bytes.
const BYTES_PER_HINT: usize = 1 << 10;

/// Most states fit in two words, whose changes a slot holds itself.
pub(super) type Pair = [u64; 2];

pub(super) type MenuId = u32;
/// The menu that fits no state.
pub(super) const NO_MENU: MenuId = 0;

#[derive(Clone, Copy, Default)]
pub(super) struct Menu {
    /// The first word of the conditions.
    conditions: u64,
    /// The bits of a narrow state that the weights read, and their values.
    reads: Pair,
    read: Pair,
    /// A random word below this picks the first slot.
    likely: u64,
    first_slot: u32,
    /// 0 if the outcomes are too many to list, or none.
    pub(super) slots: u32,
    /// The inverse of the total weight.
    pub(super) mean_stay: f64,
    /// A situation of the monitor that these conditions leave as it is.
    pub(super) quiet: u64,
    /// The last narrow state that it was found to fit.
    seen_in: Pair,
    family: u32,
    /// That of its family.
    key: u32,
    /// Where `Menus::words` has all words of `read`.
    all_read: u32,
    pub(super) deadlock: bool,
}

/// One outcome, and one column of its menu's alias table.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Slot {
    pub(super) keep: Pair,
    pub(super) add: Pair,
    /// The blocks of conditions that it may change.
    pub(super) dirty: u64,
    threshold: u64,
    alias: u32,
    /// The menu that came after it the last time.
    pub(super) next: MenuId,
    first_branch: u32,
    branches: u16,
    pub(super) work: Work,
}

/// The most that one of a slot's branches needs.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Work {
    /// `keep` and `add` are all that it does to a narrow state.
    #[default]
    Patch,
    Compute,
    /// It has a loose assignment.
    Draw,
}

impl Work {
    fn of(branch: &BranchPlan) -> Self {
        match (branch.loose.is_empty(), branch.computed.is_empty()) {
            (true, true) => Self::Patch,
            (true, false) => Self::Compute,
            (false, _) => Self::Draw,
        }
    }
}

/// The menus that have the same conditions.
struct Family {
    /// Where `Menus::words` has the conditions, and after them the bits of a state that the weights read.
    key: usize,
    /// The one menu of a family whose weights read nothing.
    only: MenuId,
}

#[derive(Default)]
pub(super) struct Menus {
    pub(super) menus: Vec<Menu>,
    pub(super) slots: Vec<Slot>,
    branches: Vec<u32>,
    families: Vec<Family>,
    by_conditions: FxHashMap<Box<[u64]>, u32>,
    by_reads: HashTable<(u64, MenuId)>,
    /// A quick way past the two tables: by the hash of some conditions a menu that may have them, and by the hash of those
    /// with what the weights read a menu that may fit. Its length is a power of two.
    hints: Vec<MenuId>,
    words: Vec<u64>,
    max_bytes: usize,
    /// For the menu in the making: each slot's weight, and the branches so far.
    weights: Vec<f64>,
    team: Vec<u32>,
}

impl Menus {
    pub(super) fn new(max_bytes: usize) -> Self {
        let mut menus = Self {
            max_bytes,
            hints: vec![NO_MENU; (max_bytes / BYTES_PER_HINT).next_power_of_two()],
            ..Self::default()
        };
        menus.clear();
        menus
    }

    /// Makes every `MenuId` and slot meaningless.
    pub(super) fn clear(&mut self) {
        self.menus.clear();
        self.menus.push(Menu { conditions: u64::MAX, ..Menu::default() });
        self.slots.clear();
        self.branches.clear();
        self.families.clear();
        self.by_conditions.clear();
        self.by_reads.clear();
        self.hints.fill(NO_MENU);
        self.words.clear();
    }

    pub(super) fn is_full(&self) -> bool {
        // The words count twice for their copies in the hash tables.
        let lists = size_of_val(&self.menus[..]) + size_of_val(&self.slots[..]) + size_of_val(&self.branches[..]);
        lists + 2 * size_of_val(&self.words[..]) > self.max_bytes
    }

    #[inline(always)]
    pub(super) fn fits(&self, id: MenuId, conditions: &[u64], state: &[u64]) -> bool {
        let menu = &self.menus[id as usize];
        if menu.conditions != conditions[0] {
            return false;
        }
        if let &[low, high] = state {
            let differ = (low & menu.reads[0] ^ menu.read[0]) | (high & menu.reads[1] ^ menu.read[1]);
            return differ == 0 && (conditions.len() == 1 || self.has_conditions(menu, conditions));
        }
        self.has_conditions(menu, conditions)
            && (self.families[menu.family as usize].only == id || self.has_reads(menu, conditions.len(), state))
    }

    #[inline(always)]
    fn has_conditions(&self, menu: &Menu, conditions: &[u64]) -> bool {
        self.words[menu.key as usize..].iter().zip(conditions).all(|(known, word)| known == word)
    }

    /// Makes `conditions` those of the menu.
    pub(super) fn restore(&self, id: MenuId, conditions: &mut [u64]) {
        conditions.copy_from_slice(&self.words[self.menus[id as usize].key as usize..][..conditions.len()]);
    }

    #[inline(always)]
    pub(super) fn was_seen_in(&self, id: MenuId, state: &[u64]) -> bool {
        let [low, high] = self.menus[id as usize].seen_in;
        state.len() == 2 && id != NO_MENU && (state[0] ^ low) | (state[1] ^ high) == 0
    }

    #[inline(always)]
    pub(super) fn see_in(&mut self, id: MenuId, state: &[u64]) {
        self.menus[id as usize].seen_in = [state[0], state[1]];
    }

    /// The state's menu if the hints lead to it, or else `NO_MENU`.
    #[inline(always)]
    pub(super) fn recall(&self, conditions: &[u64], state: &[u64]) -> MenuId {
        let hash = mix(0, conditions);
        let id = self.hints[self.exact_hint(hash, self.hints[self.hint(hash)], state)];
        if self.fits(id, conditions, state) { id } else { NO_MENU }
    }

    pub(super) fn remember(&mut self, id: MenuId, conditions: &[u64], state: &[u64]) {
        let hash = mix(0, conditions);
        for place in [self.hint(hash), self.exact_hint(hash, id, state)] {
            self.hints[place] = id;
        }
    }

    #[inline(always)]
    fn hint(&self, hash: u64) -> usize {
        hash as usize & (self.hints.len() - 1)
    }

    /// `kin` has the conditions that `hash` stands for.
    #[inline(always)]
    fn exact_hint(&self, hash: u64, kin: MenuId, state: &[u64]) -> usize {
        let [low, high] = self.menus[kin as usize].reads;
        self.hint(mix(hash, &[state[0] & low, state[1] & high]))
    }

    #[inline(always)]
    fn read<'a>(&'a self, family: u32, blocks: usize, state: &'a [u64]) -> impl Iterator<Item = u64> {
        self.words[self.families[family as usize].key + blocks..].iter().zip(state).map(|(reads, word)| reads & word)
    }

    #[inline(always)]
    fn has_reads(&self, menu: &Menu, blocks: usize, state: &[u64]) -> bool {
        self.read(menu.family, blocks, state)
            .zip(&self.words[menu.all_read as usize..])
            .all(|(word, &known)| word == known)
    }

    /// The state's menu, which is made if need be. `near` may have the same conditions.
    #[inline(always)]
    pub(super) fn find(
        &mut self,
        near: MenuId,
        conditions: &[u64],
        state: &[u64],
        moves: &mut Moves,
        dirty: &[u64],
    ) -> Result<MenuId, Fault> {
        let near = &self.menus[near as usize];
        let family = if near.conditions == conditions[0] && self.has_conditions(near, conditions) {
            near.family
        } else if let Some(&family) = self.by_conditions.get(conditions) {
            family
        } else {
            self.add_family(moves.chain, conditions, state.len())
        };
        if let only @ 1.. = self.families[family as usize].only {
            return Ok(only);
        }
        let read = self.read(family, conditions.len(), state);
        let hash = read.fold(u64::from(family), |hash, word| FxBuildHasher.hash_one((hash, word)));
        let is_it = |&(_, id): &(u64, MenuId)| {
            let menu = &self.menus[id as usize];
            menu.family == family && self.has_reads(menu, conditions.len(), state)
        };
        if let Some(&(_, id)) = self.by_reads.find(hash, is_it) {
            return Ok(id);
        }
        moves.find(state, conditions)?;
        self.add_menu(family, hash, conditions, state, moves, dirty)
    }

    #[cold]
    fn add_family(&mut self, chain: &Chain, conditions: &[u64], words: usize) -> u32 {
        let (family, key) = (self.families.len() as u32, self.words.len());
        self.words.extend(conditions);
        self.words.resize(key + conditions.len() + words, 0);
        for (edges, &bits) in chain.plan.edges.chunks(PER_WORD).zip(conditions) {
            for &variable in ones(bits).filter_map(|bit| edges.get(bit)).flat_map(|edge| &edge.weight_reads) {
                let field = chain.layout.field(variable);
                self.words[key + conditions.len() + field.word] |= field.mask();
            }
        }
        self.families.push(Family { key, only: NO_MENU });
        self.by_conditions.insert(conditions.into(), family);
        family
    }

    #[inline(never)]
    fn add_menu(
        &mut self,
        family: u32,
        hash: u64,
        conditions: &[u64],
        state: &[u64],
        moves: &Moves,
        dirty: &[u64],
    ) -> Result<MenuId, Fault> {
        let mean_stay = moves.total_weight()?.recip();
        let (id, all_read) = (self.menus.len() as MenuId, self.words.len());
        let reads = self.families[family as usize].key + conditions.len();
        for (position, word) in state.iter().enumerate() {
            self.words.push(word & self.words[reads + position]);
        }
        if self.words[reads..][..state.len()].iter().all(|&word| word == 0) {
            self.families[family as usize].only = id;
        } else {
            self.by_reads.insert_unique(hash, (hash, id), |entry| entry.0);
        }
        let first_slot = self.slots.len();
        self.weights.clear();
        let outcomes: f64 = moves.ways.iter().map(|way| moves.sum_over(way, |_| 1.0)).sum();
        if outcomes <= MAX_SLOTS && moves.ways.iter().all(|way| way.parties.len() <= usize::from(u16::MAX)) {
            let nothing = Slot { keep: [u64::MAX; 2], ..Slot::default() };
            moves.ways.iter().for_each(|way| self.list(way.parties.clone(), nothing, 1.0, moves, dirty));
        }
        let likely = self.arrange(first_slot);
        self.menus.push(Menu {
            conditions: conditions[0],
            reads: [self.words[reads], self.words[reads + 1]],
            read: [self.words[all_read], self.words[all_read + 1]],
            likely,
            first_slot: first_slot as u32,
            slots: (self.slots.len() - first_slot) as u32,
            mean_stay,
            quiet: u64::MAX,
            seen_in: [state[0], state[1]],
            family,
            key: self.families[family as usize].key as u32,
            all_read: all_read as u32,
            deadlock: moves.ways.is_empty(),
        });
        Ok(id)
    }

    /// Adds a slot for each way in which the remaining parties can complete `slot`.
    fn list(&mut self, mut parties: std::ops::Range<usize>, slot: Slot, weight: f64, moves: &Moves, dirty: &[u64]) {
        let Some(party) = parties.next() else {
            self.slots.push(Slot {
                first_branch: self.branches.len() as u32,
                branches: self.team.len() as u16,
                ..slot
            });
            self.branches.extend(&self.team);
            return self.weights.push(weight);
        };
        for (branch, own) in moves.party_branches(party) {
            let plan = &moves.chain.plan.branches[branch];
            let mut slot = Slot { dirty: slot.dirty | dirty[branch], work: slot.work.max(Work::of(plan)), ..slot };
            for patch in plan.patches.iter().filter(|patch| patch.word < 2) {
                slot.keep[patch.word] &= patch.keep;
                slot.add[patch.word] = slot.add[patch.word].wrapping_add(patch.add);
            }
            self.team.push(branch as u32);
            self.list(parties.clone(), slot, weight * own, moves, dirty);
            self.team.pop();
        }
    }

    /// Fills the alias table of the last slots, and returns `Menu::likely`.
    fn arrange(&mut self, first: usize) -> u64 {
        let (slots, weights) = (&mut self.slots[first..], &mut self.weights[..]);
        let total: f64 = weights.iter().sum();
        let mut likely = 0;
        if let Some(best) = weights.iter().position(|&weight| weight >= LIKELY * total) {
            slots.swap(0, best);
            weights.swap(0, best);
            likely = u64::MAX - alias::threshold(weights[1..].iter().sum::<f64>() / total);
            weights[0] = if weights.len() == 1 { 1.0 } else { 0.0 };
        }
        alias::fill(weights, |column, threshold, alias| {
            (slots[column].threshold, slots[column].alias) = (threshold, (first + alias) as u32);
        });
        likely
    }

    /// The position of a random slot, unless the menu lists none.
    #[inline(always)]
    pub(super) fn pick(&self, id: MenuId, random: &mut Random) -> Option<usize> {
        let menu = &self.menus[id as usize];
        let mut word = random.word();
        if word < menu.likely {
            return Some(menu.first_slot as usize);
        }
        if menu.slots == 0 {
            return None;
        }
        if menu.likely > 0 {
            std::hint::cold_path();
            word = random.word();
        }
        let scaled = u128::from(word) * u128::from(menu.slots);
        let column = menu.first_slot as usize + (scaled >> 64) as usize;
        let Slot { threshold, alias, .. } = self.slots[column];
        Some(std::hint::select_unpredictable((scaled as u64) < threshold, column, alias as usize))
    }

    #[inline(always)]
    pub(super) fn branches(&self, slot: &Slot) -> &[u32] {
        &self.branches[slot.first_branch as usize..][..slot.branches.into()]
    }
}

/// Folds the high half of each product into the low one, so that every bit of a word reaches the low bits of the hash.
#[inline(always)]
fn mix(hash: u64, words: &[u64]) -> u64 {
    words.iter().fold(hash, |hash, word| {
        let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    })
}
