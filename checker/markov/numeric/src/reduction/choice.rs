//! Tries quotients on the states that have been found, and tells when one is worth a new build.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashSet};
use surely_engine::{Task, meter};
use surely_markov::{Chain, DeadVariables};

use super::{DEAD_VARIABLES, Observed, Quotient, SYMMETRY, Symmetry, observed};
use crate::build::{Space, WORDS_PER_STATE};
use crate::pursuit::SMALL;
use crate::solve::{is_demanded, is_on};

/// The space grows so many times between two trials.
const GROWTH: usize = 4;
/// A trial counts about this many representatives, picked by their hash.
const COUNTED: usize = 1 << 13;
/// A trial looks at no more states than this, the latest.
const MOST_TRIED: usize = 1 << 19;
/// By what a reduction must divide the states: if all checks can share its build, and if some cannot.
const LEAST_GAINS: [f64; 2] = [1.2, 2.0];

/// For one check.
pub(crate) struct Reducer<'t> {
    task: Task<'t>,
    /// With none, there is nothing to try.
    observed: Option<Observed>,
    /// All that is known to serve the check. With none, it has not been sought.
    found: Option<Quotient>,
    next_trial: usize,
}

impl<'t> Reducer<'t> {
    pub(crate) fn new(chain: &Chain, task: Task<'t>) -> Self {
        Self { task, observed: observed(chain, &task.check.property, task.settings), found: None, next_trial: 0 }
    }

    /// What the settings ask for by name, whatever it gains.
    pub(crate) fn demanded(&self, chain: &Chain) -> Quotient {
        self.find(chain, |name| is_demanded(self.task.settings, name))
    }

    fn find(&self, chain: &Chain, is_wanted: impl Fn(&str) -> bool) -> Quotient {
        let wanted = |name| self.observed.as_ref().filter(|_| is_wanted(name));
        let symmetry = wanted(SYMMETRY).and_then(|observed| Symmetry::find(chain, observed));
        let kept = symmetry.as_ref().map_or(Vec::new(), |symmetry| symmetry.never_reset(chain.network()));
        let dead = wanted(DEAD_VARIABLES)
            .and_then(|it| DeadVariables::find(chain, &[&it.expressions[..], &kept].concat(), &it.rewards));
        Quotient { dead: dead.map(Arc::new), symmetry: symmetry.map(Arc::new) }
    }

    /// One that would leave far fewer states than the unfinished `space` has. `is_shared` tells whether one serves the other
    /// checks of that space.
    pub(crate) fn better(
        &mut self,
        chain: &Chain,
        space: &Space,
        is_shared: impl Fn(&Quotient) -> bool,
    ) -> Option<Quotient> {
        if space.complete || space.len() < SMALL.max(self.next_trial) {
            return None;
        }
        self.next_trial = GROWTH * space.len();
        let found = self.found.take().unwrap_or_else(|| self.find(chain, |name| is_on(self.task.settings, name)));
        let (found, current) = (&*self.found.insert(found), &space.needs.quotient);
        // What the space has from another check gives way to this one's own.
        let with_dead = Quotient { dead: found.dead.clone(), ..current.clone() };
        let with_symmetry = Quotient { symmetry: found.symmetry.clone(), ..current.clone() };
        let mut best: Option<(Quotient, f64)> = None;
        let mut tried = vec![current.clone(), Quotient::default()];
        for candidate in [with_symmetry, with_dead, found.clone()] {
            if tried.iter().any(|earlier| earlier.is(&candidate)) {
                continue;
            }
            tried.push(candidate.clone());
            let gain = gain(space, &candidate);
            let is_better = gain >= LEAST_GAINS[0] * best.as_ref().map_or(1.0, |(_, gain)| *gain);
            if is_better && (gain >= LEAST_GAINS[1] || is_shared(&candidate)) {
                best = Some((candidate, gain));
            }
        }
        best.map(|(quotient, _)| quotient).inspect(|_| self.next_trial = 0)
    }
}

impl Quotient {
    fn is(&self, other: &Self) -> bool {
        self.dead.as_ref().map(Arc::as_ptr) == other.dead.as_ref().map(Arc::as_ptr)
            && self.symmetry.as_ref().map(Arc::as_ptr) == other.symmetry.as_ref().map(Arc::as_ptr)
    }
}

/// How many of the latest states one representative stands for, on average.
fn gain(space: &Space, quotient: &Quotient) -> f64 {
    let (words, tried) = (space.state(0).len(), space.len().min(MOST_TRIED));
    meter::spend_words(WORDS_PER_STATE * tried, 0);
    let mut states: Vec<u64> = (space.len() - tried..space.len()).flat_map(|at| space.state(at)).copied().collect();
    quotient.represent(&mut states);
    let hashes: Vec<u64> = states.chunks_exact(words).map(|state| FxBuildHasher.hash_one(state)).collect();
    let mut share = tried.div_ceil(COUNTED) as u64;
    loop {
        let is_counted = |hash: &u64| hash.wrapping_mul(0x9E37_79B9_7F4A_7C15) <= u64::MAX / share;
        let counted: Vec<u64> = hashes.iter().copied().filter(is_counted).collect();
        match counted.iter().collect::<FxHashSet<_>>().len() {
            0 => share = share.div_ceil(2),
            distinct => return counted.len() as f64 / distinct as f64,
        }
    }
}
