//! Bounds the memory that closed models take.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::{Key, Workspace};

/// Of the closed and idle models, the latest stay awake whatever their size, since a view may be asking for them.
const ALWAYS_AWAKE: usize = 2;
const MOST_AWAKE: usize = 16;
/// Of their texts. What is read from a text takes many times its size.
const MOST_BYTES: usize = 4 << 20;

#[derive(Default)]
struct Usage {
    is_needed: bool,
    last_used: u64,
    bytes: usize,
}

impl Workspace {
    pub(super) fn let_idle_models_sleep(&mut self) {
        let mut models: BTreeMap<&Key, Usage> = BTreeMap::new();
        for group in self.groups.values() {
            let usage = models.entry(group.plan().model()).or_default();
            usage.is_needed |= group.is_attended || group.is_busy() || group.changed;
            usage.last_used = usage.last_used.max(group.last_used);
            usage.bytes += group.shown.iter().flat_map(|it| &it.files).map(|file| file.text().len()).sum::<usize>();
        }
        let mut idle: Vec<_> = models.into_iter().filter(|(_, usage)| !usage.is_needed).collect();
        idle.sort_by_key(|(_, usage)| Reverse(usage.last_used));
        let mut bytes = 0;
        let fitting = idle.iter().take(MOST_AWAKE).take_while(|(_, usage)| {
            bytes += usage.bytes;
            bytes <= MOST_BYTES
        });
        let awake = fitting.count().max(ALWAYS_AWAKE);
        let asleep: BTreeSet<Key> = idle.into_iter().skip(awake).map(|(model, _)| model.clone()).collect();
        self.groups.retain(|_, group| !asleep.contains(group.plan().model()));
    }
}
