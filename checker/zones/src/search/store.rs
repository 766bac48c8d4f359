//! The locations that a search has met, with their shapes and the footprints of their zones. Threads share it.

use std::hash::BuildHasher;
use std::sync::{Mutex, MutexGuard};

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};
use surely_dbm::Antichain;
use surely_engine::lock;

use super::lookout::NodeId;
use crate::semantics::survey::Shape;

/// Each has a lock of its own, and a table that is small to grow.
const SHARDS: usize = 256;

pub(crate) struct Location {
    pub shape: u32,
    pub is_reached: bool,
    pub zones: Antichain,
}

#[derive(Default)]
pub(crate) struct Shard {
    table: HashTable<u32>,
    keys: Vec<u64>,
    pub locations: Vec<Location>,
    /// By location and footprint, the zones that only their equal may stand in for.
    pub exact: FxHashMap<(usize, Box<[u64]>), NodeId>,
}

pub(crate) struct Store {
    shards: Vec<Mutex<Shard>>,
    shapes: boxcar::Vec<Shape>,
    /// With their digests.
    shape_numbers: Mutex<HashTable<(u32, u32)>>,
}

#[inline]
fn hash(key: &[u64]) -> u64 {
    FxBuildHasher.hash_one(key)
}

impl Store {
    pub(crate) fn new() -> Self {
        let (shapes, shape_numbers) = Default::default();
        Self { shards: (0..SHARDS).map(|_| Mutex::default()).collect(), shapes, shape_numbers }
    }

    #[inline]
    pub(crate) fn shape(&self, number: u32) -> &Shape {
        &self.shapes[number as usize]
    }

    pub(crate) fn intern(&self, shape: &Shape) -> u32 {
        let (digest, mut numbers) = (FxBuildHasher.hash_one(shape) as u32, lock(&self.shape_numbers));
        let spread = |digest: u32| u64::from(digest) * 0x1_0000_0001;
        let entry = numbers.entry(spread(digest), |it| it.1 == digest && self.shape(it.0) == shape, |it| spread(it.1));
        entry.or_insert_with(|| (self.shapes.push(shape.clone()) as u32, digest)).get().0
    }

    /// The shard of a location, locked, and its position there if it has one.
    #[inline]
    pub(crate) fn find(&self, key: &[u64]) -> (MutexGuard<'_, Shard>, Option<usize>) {
        let hash = hash(key);
        let shard = lock(&self.shards[(hash >> 32) as usize % SHARDS]);
        let is_it = |at: &u32| shard.keys[*at as usize * key.len()..].iter().zip(key).all(|(own, other)| own == other);
        let position = shard.table.find(hash, is_it).map(|at| *at as usize);
        (shard, position)
    }

    pub(crate) fn locations(&self) -> usize {
        self.shards.iter().map(|shard| lock(shard).locations.len()).sum()
    }

    /// Each location that a zone lies in, with its packed values.
    pub(crate) fn for_each_reached(&self, mut visit: impl FnMut(&[u64], &Shape)) {
        for shard in self.shards.iter().map(lock).filter(|shard| !shard.keys.is_empty()) {
            let keys = shard.keys.chunks(shard.keys.len() / shard.locations.len());
            let reached = keys.zip(&shard.locations).filter(|(_, location)| location.is_reached);
            reached.for_each(|(key, location)| visit(key, self.shape(location.shape)));
        }
    }
}

impl Shard {
    pub(crate) fn add(&mut self, key: &[u64], shape: u32) -> usize {
        let Self { table, keys, locations, .. } = self;
        keys.extend_from_slice(key);
        table.insert_unique(hash(key), locations.len() as u32, |at| {
            hash(&keys[*at as usize * key.len()..][..key.len()])
        });
        locations.push(Location { shape, is_reached: false, zones: Antichain::default() });
        locations.len() - 1
    }
}
