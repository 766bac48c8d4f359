//! Looks for a deep state by single runs over zones, each in a style of its own.
//!
//! No one style suits all models, so each run draws how far it trusts the distance to the goal, and which edges and
//! automata it favours (Holzmann, Joshi and Groce, "Swarm Verification Techniques"). It shuns the locations that it has
//! visited, and never goes back. What it finds is real, and that it finds nothing proves nothing.

use rand::{Rng, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};
use rustc_hash::FxHashMap;
use surely_engine::meter;

use super::distance::Distances;
use super::lookout::{Hit, Sight, look};
use crate::automata::observer::Cause;
use crate::automata::term::Valuation;
use crate::semantics::effects::Kind;
use crate::semantics::frame::Piece;
use crate::semantics::step::{Stepper, Via};
use crate::semantics::survey::{Entry, Rules};
use crate::unfit::Fit;

/// A run may take this many steps for each automaton without getting nearer, times a number that is sometimes large.
const PATIENCE: usize = 8;
/// No trace is longer.
const MAX_STEPS: usize = 100_000;

/// How much each part of a transition's score counts. The lowest score wins.
#[derive(Default)]
struct Style {
    is_guided: bool,
    chance: f32,
    /// A liking for each edge, which the instances of a template share, and one for each automaton.
    edges: f32,
    automata: f32,
    likings: u64,
}

struct Candidate {
    transition: usize,
    score: f32,
    /// Of its target.
    distance: f32,
    digest: u64,
}

pub(crate) struct Walker<'t> {
    pub stepper: Stepper<'t>,
    distances: Distances<'t>,
    random: Xoshiro256PlusPlus,
    pub runs: u64,
    style: Style,
    vias: Vec<Via>,
    /// Of the location that it is in.
    digest: u64,
    visits: FxHashMap<u64, u32>,
    /// The least distance in this run, and the steps that are left to lower it.
    nearest: f32,
    patience: usize,
    steps_left: usize,
    scratch: Valuation,
}

/// The digest of a location is the sum of these, so a transition changes it by what it writes.
fn digest(variable: usize, value: i32) -> u64 {
    SplitMix64::seed_from_u64((variable as u64) << 32 | u64::from(value as u32)).random()
}

impl<'t> Walker<'t> {
    pub(crate) fn new(rules: &'t Rules<'t>, seed: u64) -> Self {
        let (style, vias, visits, scratch) = Default::default();
        let (stepper, distances) = (Stepper::new(rules), Distances::new(rules.timed));
        let random = Xoshiro256PlusPlus::seed_from_u64(seed);
        Self {
            stepper,
            distances,
            random,
            runs: 0,
            style,
            vias,
            digest: 0,
            visits,
            nearest: 0.0,
            patience: 0,
            steps_left: 0,
            scratch,
        }
    }

    /// Goes on for about so much work.
    pub(crate) fn advance(&mut self, work: u64) -> Fit<Option<Hit>> {
        let end = meter::spent() + work;
        while meter::spent() < end {
            if self.steps_left == 0 || self.vias.len() >= MAX_STEPS {
                self.restart()?;
            }
            self.steps_left -= 1;
            if let Some((sight, piece)) = self.step()? {
                return Ok(Some(Hit { sight, vias: self.vias.clone(), piece }));
            }
        }
        Ok(None)
    }

    fn restart(&mut self) -> Fit<()> {
        self.runs += 1;
        let mut pick = |options: &[f32]| options[self.random.random_range(0..options.len())];
        let (is_guided, chance, edges, automata) = match self.runs {
            1 | 2 => (true, 0.1, 0.0, 0.0),
            runs if runs.is_multiple_of(4) => (false, 1.0, pick(&[0.0, 1.0, 8.0]), pick(&[0.0, 0.0, 1.0, 4.0])),
            _ => (true, pick(&[0.1, 0.1, 1.0, 3.0]), pick(&[0.0, 2.0, 16.0]), pick(&[0.0, 0.0, 0.5])),
        };
        self.style = Style { is_guided, chance, edges, automata, likings: self.random.random() };
        self.distances.is_squared = if self.runs <= 2 { self.runs == 2 } else { self.random.random() };
        let length = 1 << (self.runs / 4 + 1).trailing_zeros().min(12);
        self.patience = PATIENCE * self.stepper.rules.timed.automata.len().max(PATIENCE) * length;
        (self.nearest, self.steps_left) = (f32::MAX, self.patience);
        self.vias.clear();
        self.visits.clear();
        self.stepper.load_start()
    }

    fn step(&mut self) -> Fit<Option<(Sight, Piece)>> {
        meter::spend(1);
        self.scratch.set(self.stepper.values());
        let mut candidates: Vec<Candidate> =
            (0..self.stepper.transitions().all.len()).map(|at| self.rate(at)).collect();
        while let Some((best, _)) =
            candidates.iter().enumerate().min_by(|left, right| left.1.score.total_cmp(&right.1.score))
        {
            meter::spend_words(candidates.len(), 0);
            let Candidate { transition, distance, digest, .. } = candidates.swap_remove(best);
            if !self.stepper.fire(transition) {
                continue;
            }
            let via = |arrival: usize| Via { transition: transition as u32, arrival: arrival as u16 };
            let shape =
                (self.stepper.fired().kind != Kind::Failure).then(|| self.stepper.survey().cloned()).transpose()?;
            let Some(shape) = shape.filter(|shape| shape.entry != Entry::Fails) else {
                self.vias.push(via(0));
                return Ok(Some((Sight::Failure, Piece::new())));
            };
            let count = self.stepper.arrive(&shape)?;
            if count == 0 {
                continue;
            }
            let arrival = self.random.random_range(0..count);
            let (key, zone) = (self.stepper.key.clone(), self.stepper.arrival(arrival).zone.clone());
            if !zone.is_moderate() {
                break;
            }
            self.vias.push(via(arrival));
            self.digest = digest;
            *self.visits.entry(digest).or_default() += 1;
            if distance < self.nearest {
                (self.nearest, self.steps_left) = (distance, self.patience);
            }
            let seen = look(&shape, &zone, &self.stepper.target, |_| true);
            return self.stepper.load(&key, &shape, &zone).map(|()| seen);
        }
        self.steps_left = 0;
        Ok(None)
    }

    fn rate(&mut self, position: usize) -> Candidate {
        let (timed, all, before) = (self.stepper.rules.timed, self.stepper.transitions(), self.stepper.values());
        let (transition, mut sum) = (&all.all[position], self.digest);
        meter::spend_words(30 + 6 * transition.writes.len(), 0);
        for (variable, value) in all.writes(transition).iter().map(|(variable, value)| (*variable as usize, *value)) {
            let old = std::mem::replace(&mut self.scratch.values_mut()[variable], value);
            sum = sum.wrapping_add(digest(variable, value)).wrapping_sub(digest(variable, old));
        }
        let goal = match &timed.observer.watch {
            _ if !self.style.is_guided => None,
            Some(_) if self.scratch.values()[timed.watching()] != 0 => None,
            Some(watch) if let Cause::State(cause) = &watch.cause => Some(cause),
            Some(_) => None,
            None => timed.observer.goal.as_ref(),
        };
        let distance = goal.map_or(0.0, |goal| self.distances.of(goal, &mut self.scratch));
        for (variable, _) in all.writes(transition) {
            self.scratch.values_mut()[*variable as usize] = before[*variable as usize];
        }
        let Style { chance, edges, automata, likings, .. } = self.style;
        let liking =
            |kind, number: u32| SplitMix64::seed_from_u64(likings ^ digest(kind, number as i32)).random::<f32>();
        let liked = all.movers(transition).first().map_or(0.0, |mover| {
            let edge = &timed.edges[mover.edge as usize];
            edges * liking(0, edge.id.0) + automata * liking(1, edge.automaton.0)
        });
        let visits = self.visits.get(&sum).copied().unwrap_or_default() as f32;
        let score = distance + liked + chance * self.random.random::<f32>() + visits * (2.0 + edges);
        let score = if transition.kind == Kind::Failure { f32::MIN } else { score };
        Candidate { transition: position, score, distance, digest: sum }
    }
}
