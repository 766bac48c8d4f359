use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use surely_model::Options;

/// How to run one check. An option that is not set takes the engine's default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub options: Options,
    /// With none, all cores.
    pub threads: Option<usize>,
    /// Techniques that are forced on or off, by name. They change the speed and never the verdict.
    pub techniques: BTreeMap<String, bool>,
}

impl Settings {
    pub fn thread_count(&self) -> usize {
        self.threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
    }
}
