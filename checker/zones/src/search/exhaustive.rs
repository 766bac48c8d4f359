//! The search through all reachable zones, on one thread or several.
//!
//! **When the result is right.** No zone is ever widened, so with steady clocks each stored state is reachable. A zone is
//! dropped only for one of its location that simulates it, under limits that cover each comparison met. So once nothing
//! waits, each reachable state is simulated by a stored one, and what is sought is among the stored states or nowhere.
//!
//! It goes breadth first, but a zone that replaces an expanded one goes to the front, to catch up with the successors of
//! that (Herbreteau and Tran, "Improving Search Order for Reachability Testing in Timed Automata").

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use surely_dbm::Footprint;
use surely_engine::{lock, meter};

use super::lookout::{Graph, Hit, Link, Lookout, NodeId, Sight, look};
use super::store::{Shard, Store};
use crate::semantics::effects::Kind;
use crate::semantics::frame::{Frame, Piece};
use crate::semantics::step::{Stepper, Via};
use crate::semantics::survey::{Entry, Rules, Shape};
use crate::unfit::{Fit, TOO_LARGE, require};

const ROOT: NodeId = NodeId::MAX;
const WAITING: u8 = 0;
const EXPANDED: u8 = 1;
const REPLACED: u8 = 2;

struct Node {
    parent: NodeId,
    transition: u32,
    arrival: u16,
    status: AtomicU8,
}

struct Waiting {
    node: NodeId,
    shape: u32,
    /// The location, and then the zone.
    packed: Box<[u64]>,
}

pub(crate) struct Search<'t> {
    pub rules: &'t Rules<'t>,
    lookout: &'t dyn Lookout,
    graph: Graph,
    /// It lengthens the traces, so it is off at first.
    pub promotes: AtomicBool,
    pub store: Store,
    nodes: boxcar::Vec<Node>,
    waiting: Mutex<VecDeque<Waiting>>,
    pub hit: OnceLock<Hit>,
    /// One whose states can neither jump nor wait for ever.
    pub dead_end: OnceLock<NodeId>,
    pub expanded: AtomicU64,
    pub replaced: AtomicU64,
    /// About what the latest zone takes, as a footprint and while it waits.
    sizes: [AtomicU64; 2],
}

/// One thread's part in a search.
pub(crate) struct Worker<'s, 't> {
    search: &'s Search<'t>,
    pub stepper: Stepper<'t>,
    footprint: Footprint,
    dropped: Vec<NodeId>,
    packed: Vec<u64>,
    /// What is to wait, and whether at the front.
    fresh: Vec<(Waiting, bool)>,
    replaced: u64,
}

impl<'t> Search<'t> {
    pub(crate) fn new(rules: &'t Rules<'t>, lookout: &'t dyn Lookout) -> Self {
        let (promotes, nodes, waiting, hit, dead_end, expanded, replaced, sizes) = Default::default();
        let (store, graph) = (Store::new(), lookout.graph());
        Self { rules, lookout, graph, promotes, store, nodes, waiting, hit, dead_end, expanded, replaced, sizes }
    }

    pub(crate) fn worker(&self) -> Worker<'_, 't> {
        let (footprint, dropped, packed, fresh) = Default::default();
        Worker { search: self, stepper: Stepper::new(self.rules), footprint, dropped, packed, fresh, replaced: 0 }
    }

    pub(crate) fn nodes(&self) -> usize {
        self.nodes.count()
    }

    pub(crate) fn waiting(&self) -> usize {
        lock(&self.waiting).len()
    }

    /// A rough count of the memory that the zones take.
    pub(crate) fn bytes(&self) -> u64 {
        let kept = self.nodes() as u64 - self.replaced.load(Relaxed);
        kept * self.sizes[0].load(Relaxed) + self.waiting() as u64 * self.sizes[1].load(Relaxed)
    }

    /// The way from the start to a node.
    pub(crate) fn vias(&self, node: NodeId) -> Vec<Via> {
        let get = |id: NodeId| (id != ROOT).then(|| &self.nodes[id as usize]);
        let ancestors = std::iter::successors(get(node), |it| get(it.parent));
        let mut vias: Vec<Via> = ancestors.map(|it| Via { transition: it.transition, arrival: it.arrival }).collect();
        vias.reverse();
        vias
    }

    /// That of the latest node.
    pub(crate) fn depth(&self) -> usize {
        self.vias((self.nodes() as NodeId).wrapping_sub(1)).len().saturating_sub(1)
    }

    fn end_at(&self, parent: NodeId, via: Via, sight: Sight, piece: Piece) {
        let _ = self.hit.set(Hit { sight, vias: [self.vias(parent), vec![via]].concat(), piece });
    }
}

impl Worker<'_, '_> {
    pub(crate) fn seed(&mut self) -> Fit<()> {
        self.stepper.load_start()?;
        self.follow_all(ROOT)?;
        self.exchange(0, &mut Vec::new());
        Ok(())
    }

    /// Expands `batch` zones at a time, until it has done about so much work or finds none waiting.
    pub(crate) fn advance(&mut self, work: u64, batch: usize) -> Fit<()> {
        let (search, end, mut taken) = (self.search, meter::spent() + work, Vec::new());
        let mut expanded = 0;
        loop {
            let goes_on = meter::spent() < end && search.hit.get().is_none();
            self.exchange(if goes_on { batch } else { 0 }, &mut taken);
            if taken.is_empty() {
                for (size, words) in search.sizes.iter().zip([self.footprint.words().len(), self.packed.len()]) {
                    size.store(40 + 8 * words as u64, Relaxed);
                }
                search.expanded.fetch_add(expanded, Relaxed);
                search.replaced.fetch_add(std::mem::take(&mut self.replaced), Relaxed);
                return Ok(());
            }
            for Waiting { node, shape, packed } in taken.drain(..) {
                let status = &search.nodes[node as usize].status;
                if status.load(Relaxed) == WAITING {
                    status.store(EXPANDED, Relaxed);
                    expanded += 1;
                    let (shape, (key, zone)) =
                        (search.store.shape(shape), packed.split_at(search.rules.timed.packing.words));
                    self.stepper.load_packed(key, shape, zone)?;
                    if !self.follow_all(node)? && search.dead_end.get().is_none() && shape.bounds_time() {
                        let _ = search.dead_end.set(node);
                    }
                }
            }
        }
    }

    fn exchange(&mut self, count: usize, taken: &mut Vec<Waiting>) {
        let mut waiting = lock(&self.search.waiting);
        for (fresh, is_promoted) in self.fresh.drain(..) {
            if is_promoted { waiting.push_front(fresh) } else { waiting.push_back(fresh) }
        }
        taken.extend(std::iter::from_fn(|| waiting.pop_front()).take(count));
    }

    /// Whether the loaded zone has any successor.
    fn follow_all(&mut self, parent: NodeId) -> Fit<bool> {
        let (search, mut has_successor) = (self.search, false);
        for transition in 0..self.stepper.transitions().all.len() {
            if !self.stepper.fire(transition) {
                continue;
            }
            let via = |arrival: usize| Via { transition: transition as u32, arrival: arrival as u16 };
            if self.stepper.fired().kind == Kind::Failure {
                search.end_at(parent, via(0), Sight::Failure, Piece::new());
                return Ok(true);
            }
            let (mut shard, position) = search.store.find(&self.stepper.key);
            let position = match position {
                Some(position) => position,
                None => {
                    let shape = search.store.intern(self.stepper.survey()?);
                    shard.add(&self.stepper.key, shape)
                }
            };
            let shape = search.store.shape(shard.locations[position].shape);
            if shape.entry == Entry::Fails {
                search.end_at(parent, via(0), Sight::Failure, Piece::new());
                return Ok(true);
            }
            for arrival in 0..self.stepper.arrive(shape)? {
                has_successor = true;
                self.insert(&mut shard, position, shape, parent, via(arrival))?;
            }
        }
        Ok(has_successor)
    }

    #[inline]
    fn insert(&mut self, shard: &mut Shard, position: usize, shape: &Shape, parent: NodeId, via: Via) -> Fit<()> {
        let (search, stepper) = (self.search, &self.stepper);
        let zone = &stepper.arrival(via.arrival.into()).zone;
        match shape.details.as_ref().filter(|details| !details.diagonals.is_empty()) {
            None => self.footprint.take(zone, &shape.limits, []),
            Some(details) => {
                let frame = Frame::of(&shape.clocks);
                self.footprint.take(zone, &shape.limits, frame.all(&details.diagonals).map(|it| zone.entails(it)));
            }
        }
        let watching = search.rules.timed.watching();
        let graph = if stepper.target[watching] == 0 { Graph::None } else { search.graph };
        let location = &mut shard.locations[position];
        meter::spend_words(40 + zone.words() + 2 * location.zones.count(&self.footprint), 0);
        self.dropped.clear();
        let exact_key = (graph == Graph::Exact).then(|| (position, self.footprint.words().into()));
        let known = match &exact_key {
            Some(key) => shard.exact.get(key).copied(),
            None => location.zones.find_or_make_room(&self.footprint, &mut self.dropped),
        };
        let new = Node { parent, transition: via.transition, arrival: via.arrival, status: WAITING.into() };
        let node = known.unwrap_or_else(|| search.nodes.push(new) as NodeId);
        if graph != Graph::None {
            if parent != ROOT && stepper.values()[watching] != 0 {
                search.lookout.link(Link { from: parent, to: node, via: Some((via, stepper.fired().kind)) });
            }
            self.dropped.iter().for_each(|old| search.lookout.link(Link { from: *old, to: node, via: None }));
        }
        if known.is_some() {
            return Ok(());
        }
        require(node < ROOT - 1_000, "there are more zones than they can number")?;
        location.is_reached = true;
        match exact_key {
            Some(key) => _ = shard.exact.insert(key, node),
            None => location.zones.push(&self.footprint, node),
        }
        let replace = |old: &&NodeId| search.nodes[**old as usize].status.swap(REPLACED, Relaxed) == EXPANDED;
        let is_promoted = self.dropped.iter().filter(replace).count() > 0 && search.promotes.load(Relaxed);
        self.replaced += self.dropped.len() as u64;
        meter::spend_words(60 + zone.words(), 0);
        self.packed.clone_from(&stepper.key);
        if !zone.pack(&mut self.packed) {
            return Err(TOO_LARGE);
        }
        self.fresh.push((Waiting { node, shape: location.shape, packed: self.packed.as_slice().into() }, is_promoted));
        if let Some((sight, piece)) = look(shape, zone, &stepper.target, |seen| search.lookout.sees(node, seen)) {
            search.end_at(parent, via, sight, piece);
        }
        Ok(())
    }
}
