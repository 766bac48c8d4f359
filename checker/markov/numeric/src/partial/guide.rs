//! A guess at which states paths get to, and where they leave a part of them. No bound rests on it.

use std::collections::BinaryHeap;

use surely_engine::meter;
use surely_markov::{Chain, Fault};
use surely_model::Expr;

use super::best_paths::BestPaths;
use crate::build::{Part, Visitor};
use crate::kind::Kind;

/// If even so unlikely an edge leaves the bounds too wide, a larger part is of no use.
pub(super) const LEAST_ESCAPE: f64 = 1e-90;
/// A mass is followed while it is this share of what it takes to visit a state.
const FOLLOWED_SHARE: f64 = 1e-3;
/// A longer horizon is guessed at as if it had no end.
const MAX_JUMPS: f64 = 1e5;
/// With fewer, the mass would leave a slow start all at once, and too late.
const LEAST_JUMPS: f64 = 128.0;
const SWEEPS_WITH_NO_END: usize = 200;
/// Jumps are rare while no state would be left more often than this within the time bound.
const FEW_JUMPS: f64 = 4.0;
pub(super) const LEAST_STATES: usize = 64;

/// How long paths are followed.
#[derive(Clone, Copy)]
pub(super) enum Span {
    Steps(f64),
    Time(f64),
    Unbounded,
}

impl Span {
    pub(super) fn of<'e>(chain: &Chain, kind: Kind, mut ends: impl Iterator<Item = Option<&'e Expr>>) -> Self {
        let longest = ends.try_fold(0.0, |most, end| Some(chain.constant(end?).ok()?.to_f64().max(most)));
        longest.map_or(Self::Unbounded, if kind.has_rates() { Self::Time } else { Self::Steps })
    }
}

/// Follows the probability mass through a part, as a scheduler that picks at random would move it.
pub(super) struct Guide<'g, 'v> {
    pub part: &'g mut Part,
    pub visitor: &'g mut Visitor<'v>,
    /// An open state is visited once so much has arrived in it, while the part has room.
    pub threshold: f64,
    pub most_states: usize,
    pub bytes: usize,
}

/// With the state that has it.
pub(super) type Failure = (Fault, u32);

#[derive(Clone, Copy)]
pub(super) struct Growth {
    /// At the probability of the edge.
    pub guess: f64,
    /// The threshold would have had more states visited.
    pub is_cut_short: bool,
}

impl Growth {
    /// By a method that has no threshold, and makes no guess.
    pub(super) const UNMEASURED: Self = Self { guess: 0.0, is_cut_short: true };
}

impl Guide<'_, '_> {
    pub(super) fn grow(&mut self, span: Span) -> Result<Growth, Failure> {
        for start in self.part.visited()..self.part.initial_count() {
            self.visit(start)?;
        }
        let before = self.part.visited();
        let doubled = (2 * before).max(LEAST_STATES);
        if let Span::Time(time) = span
            && self.follow_rare_jumps(time, doubled)?
        {
            return Ok(Growth::UNMEASURED);
        }
        let masses = self.follow(span)?;
        let open = (0..masses.len()).filter(|&state| self.part.is_open(state as u32));
        let mut queue: BinaryHeap<_> = open.map(|state| (masses[state].to_bits(), state)).collect();
        let guess = queue.iter().map(|(bits, _)| f64::from_bits(*bits)).sum();
        if self.part.visited() > before + before / 16 {
            return Ok(Growth { guess, is_cut_short: !self.has_room() });
        }
        // The mass has found no way on, so the part doubles. A successor is taken to be as likely as the best path to it.
        while self.part.visited() < doubled
            && self.has_room()
            && let Some((bits, state)) = queue.pop()
        {
            if self.part.is_open(state as u32) {
                self.visit(state)?;
                let open = self.entries(state).filter(|(successor, _)| self.part.is_open(*successor as u32));
                queue.extend(open.map(|(successor, share)| ((f64::from_bits(bits) * share).to_bits(), successor)));
            }
        }
        Ok(Growth { guess: if queue.is_empty() { 0.0 } else { guess }, is_cut_short: !self.has_room() })
    }

    fn visit(&mut self, state: usize) -> Result<(), Failure> {
        self.part.visit(self.visitor, state as u32).map_err(|fault| (fault, state as u32))
    }

    /// Those of all its rows.
    fn entries(&self, state: usize) -> impl Iterator<Item = (usize, f64)> {
        let rows = self.part.rows_of(state).into_iter();
        rows.flat_map(|(rows, at)| rows.matrix.rows(at).flat_map(|row| rows.matrix.entries(row)))
    }

    /// Visits the states with the likeliest paths under any scheduler, up to the `most`. False if jumps are not rare.
    ///
    /// A set of rare failures has about the product of their rates, each times the bound, as its probability. That is
    /// the weight of each path to it, so no sum over paths and no stepping through time is needed.
    fn follow_rare_jumps(&mut self, time: f64, most: usize) -> Result<bool, Failure> {
        let mut paths = BestPaths::from_first(self.part.initial_count());
        while let Some((state, weight)) = paths.take() {
            if self.part.is_open(state as u32) {
                if self.part.visited() >= most || !self.has_room() {
                    break;
                }
                self.visit(state)?;
            }
            let Some((rows, at)) = self.part.rows_of(state) else { continue };
            if !rows.expanded[at] || rows.matrix.successors(at) == [state as u32] {
                continue;
            }
            let in_time = match rows.exit_rates[at] {
                f64::INFINITY => 1.0,
                rate if rate * time > FEW_JUMPS => return Ok(false),
                rate => -(-rate * time).exp_m1(),
            };
            self.entries(state).for_each(|(target, share)| paths.offer(target, weight * in_time * share, 0));
        }
        Ok(true)
    }

    /// The mass that is left in each state. Only that of the open ones has a meaning.
    fn follow(&mut self, span: Span) -> Result<Vec<f64>, Failure> {
        let timed = match span {
            Span::Steps(steps) if steps <= MAX_JUMPS => self.in_step(steps + 1.0, false)?,
            Span::Time(time) => self.in_step(time, true)?,
            Span::Steps(_) | Span::Unbounded => None,
        };
        Ok(timed.unwrap_or_else(|| self.with_no_end()))
    }

    fn has_room(&self) -> bool {
        self.part.visited() < self.most_states && self.part.bytes() < self.bytes
    }

    fn start(&self) -> Vec<f64> {
        (0..self.part.len()).map(|state| f64::from(state < self.part.initial_count())).collect()
    }

    /// With rates, each jump is as long as the mean stay in the fastest state so far. None if there are too many.
    fn in_step(&mut self, end: f64, has_rates: bool) -> Result<Option<Vec<f64>>, Failure> {
        let (mut masses, mut next, mut arrived) = (self.start(), Vec::new(), Vec::new());
        let pace =
            |part: &Part, state| part.rows_of(state).map_or(0.0, |(rows, at)| *rows.exit_rates.get(at).unwrap_or(&1.0));
        let paces = (0..self.part.len()).map(|state| pace(self.part, state)).filter(|pace| pace.is_finite());
        let mut fastest = paces.fold(if has_rates { (LEAST_JUMPS / end).min(1e300) } else { 1.0 }, f64::max);
        let mut is_instant = false;
        let (mut time, mut jump, mut in_time) = (0.0, 0.0, 0.0);
        for round in (1_u32..).map(f64::from) {
            // While a Markov automaton has mass in an immediate state, no time passes.
            if !is_instant {
                (time, jump) = (time + fastest.recip(), jump + 1.0);
                in_time += ((end - time) * fastest + 1.0).clamp(0.0, 1.0);
            }
            if round > 2.0 * MAX_JUMPS {
                return Ok(None);
            }
            // Chernoff's bound on the probability that so many jumps are in time.
            let late = if has_rates { (jump - in_time - jump * (jump / in_time).ln()).exp() } else { 0.0 };
            let weight = if time <= end { 1.0 } else { late };
            let (least, mut entries) = (self.threshold * FOLLOWED_SHARE / weight, 0);
            let now = if std::mem::take(&mut is_instant) { f64::INFINITY } else { fastest };
            next.clear();
            next.resize(self.part.len(), 0.0);
            arrived.resize(self.part.len(), 0.0);
            for (state, &mass) in masses.iter().enumerate().filter(|(_, mass)| **mass > least) {
                let mut mass = mass;
                if self.part.rows_of(state).is_none() {
                    arrived[state] += mass * weight;
                    if arrived[state] < self.threshold || !self.has_room() {
                        continue;
                    }
                    mass = std::mem::take(&mut arrived[state]) / weight;
                    self.visit(state)?;
                    next.resize(self.part.len(), 0.0);
                }
                let own = pace(self.part, state);
                let moved = mass * (own / now).min(1.0);
                let spread = self.spread(state, moved, &mut next);
                if spread > 0 {
                    (next[state], entries) = (next[state] + mass - moved, entries + spread);
                    if own.is_finite() { fastest = fastest.max(own) } else { is_instant = true }
                }
            }
            meter::spend_words(3 * entries + masses.len(), 0);
            std::mem::swap(&mut masses, &mut next);
            if entries == 0 {
                break;
            }
        }
        arrived.resize(self.part.len(), 0.0);
        Ok(Some(arrived))
    }

    /// States mostly come before their successors, so one sweep takes the mass a long way. It visits none.
    fn with_no_end(&self) -> Vec<f64> {
        let mut masses = self.start();
        let visited: Vec<usize> = (0..masses.len()).filter(|&state| self.part.rows_of(state).is_some()).collect();
        for _ in 0..SWEEPS_WITH_NO_END {
            let mut entries = 0;
            for &state in &visited {
                let mass = std::mem::take(&mut masses[state]);
                if mass > LEAST_ESCAPE * FOLLOWED_SHARE {
                    entries += self.spread(state, mass, &mut masses);
                }
            }
            meter::spend_words(3 * (entries + masses.len()), 0);
            let moving: f64 = visited.iter().map(|&state| masses[state]).sum();
            if 16.0 * moving <= masses.iter().sum() {
                break;
            }
        }
        masses
    }

    /// Adds what a state passes on to the masses of its successors, and counts those. One that settles the check has none.
    #[inline]
    fn spread(&self, state: usize, mass: f64, masses: &mut [f64]) -> usize {
        let Some((rows, at)) = self.part.rows_of(state).filter(|(rows, at)| rows.expanded[*at]) else { return 0 };
        let share = if rows.matrix.has_choices() { mass / rows.matrix.rows(at).len() as f64 } else { mass };
        for row in rows.matrix.rows(at) {
            rows.matrix.entries(row).for_each(|(target, weight)| masses[target] += share * weight);
        }
        rows.matrix.successors(at).len()
    }
}
