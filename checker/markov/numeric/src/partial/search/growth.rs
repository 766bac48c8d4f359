//! Picks the open states to visit. Bounds rest only on the status that it gives to states, and on those that it merges.

use surely_engine::meter;
use surely_markov::{Chain, Expander, Fault};

use super::{Knowledge, Search, Status};
use crate::build::{Part, Rows, Visitor, WORDS_PER_STATE};
use crate::partial::best_paths::BestPaths;
use crate::partial::guide::Failure;

/// The relaxation repays its cost if it prunes one in so many states.
const WORTH_PRUNING: usize = 16;
/// It is tried on so many.
const TRIAL: usize = 64;
/// So many rounds cost about as much as making it.
const ROUNDS_BEFORE_TRIAL: usize = 3;
/// One scheduler is followed until about this share of the gap is left, since another may then be the better.
const LEFT_OF_THE_GAP: f64 = 1e-3;

/// Which rows a walk follows.
#[derive(Clone, Copy, PartialEq)]
enum Breadth {
    /// One scheduler's. That raises what is assured.
    OneRow,
    /// All that may beat what is assured. The hope falls only once all of those are refuted.
    AllRows,
    /// The same, and states that seem near the goal come first.
    TowardsGoal,
}

struct Growth<'g, 'p, 'v> {
    search: &'g mut Search<'p>,
    chain: &'g Chain<'g>,
    expander: Expander<'g>,
    part: &'g mut Part,
    visitor: &'g mut Visitor<'v>,
    bytes: usize,
}

impl Search<'_> {
    /// One round's visits, which end when the part has so many `bytes`.
    pub(in crate::partial) fn grow(
        &mut self,
        chain: &Chain,
        part: &mut Part,
        visitor: &mut Visitor,
        bytes: usize,
    ) -> Result<(), Failure> {
        let (is_forced, is_pruning) = (self.least_states == 1, self.is_informed && self.is_pruning());
        let is_stalled = !self.makes_headway && self.rounds >= ROUNDS_BEFORE_TRIAL;
        let is_lost = self.aim.seeks_goal && chain.network().kind.has_scheduler() && self.has_no_plan();
        self.needs_distances = is_forced || is_lost && self.needs_all_paths();
        self.is_informed = (is_forced || is_pruning || is_stalled)
            && self.relaxation.get_or_insert_with(|| self.aim.relaxation(chain)).is_some();
        self.pruned = (0, 0);
        self.rounds += 1;
        Growth { search: self, chain, expander: chain.expander(), part, visitor, bytes }.grow()
    }

    fn is_pruning(&self) -> bool {
        WORTH_PRUNING * self.pruned.0 > self.pruned.1
    }

    /// A cost is finite, and a goal is certain, only once all paths of a scheduler have been followed.
    fn needs_all_paths(&self) -> bool {
        let best = self.by_status(Status::Unsettled).hope;
        self.aim.cost.is_some() || self.known.first().is_none_or(|start| start.hope >= best)
    }

    /// Nothing is assured of the start yet.
    fn has_no_plan(&self) -> bool {
        self.known.first().is_none_or(|start| start.assured <= self.by_status(Status::Unsettled).assured)
    }

    /// How far a state seems to be from where the scheduler wants to be.
    #[inline]
    pub(super) fn remoteness(&self, known: &Knowledge) -> u16 {
        known.distance.filter(|_| self.is_informed && self.aim.seeks_goal).unwrap_or(0)
    }

    /// The merit of a row, given one of each state.
    #[inline]
    fn merit(&self, rows: &Rows, row: usize, of: impl Fn(&Knowledge) -> f64) -> f64 {
        let cost = rows.rewards.first().filter(|_| self.aim.cost.is_some()).map_or(0.0, |costs| costs[row]);
        rows.matrix.entries(row).fold(-cost, |sum, (target, weight)| sum + weight * of(&self.known[target]))
    }
}

impl Growth<'_, '_, '_> {
    fn grow(&mut self) -> Result<(), Failure> {
        let before = self.part.visited();
        self.classify()?;
        for start in before..self.part.initial_count() {
            self.part.visit(self.visitor, start as u32).map_err(|fault| (fault, start as u32))?;
            self.classify()?;
        }
        if self.search.needs_distances {
            (0..self.part.len()).for_each(|state| self.examine(state));
        }
        self.walk(Breadth::OneRow, (2 * before).max(self.search.least_states))?;
        let Search { makes_headway, is_informed, rounds, .. } = *self.search;
        let more = before / 2 + 1;
        if !makes_headway || self.part.visited() < before + more {
            let is_greedy = is_informed && (self.search.has_no_plan() || rounds % 2 == 0);
            self.walk(if is_greedy { Breadth::TowardsGoal } else { Breadth::AllRows }, self.part.visited() + more)?;
        }
        (0..self.part.len()).for_each(|state| self.examine(state));
        Ok(())
    }

    /// Gives each state that is new its status.
    fn classify(&mut self) -> Result<(), Failure> {
        for state in self.search.known.len()..self.part.len() {
            meter::spend_words(WORDS_PER_STATE, 0);
            let status = self.status(state).map_err(|fault| (fault, state as u32))?;
            let known = self.search.by_status(status);
            self.search.known.push(known);
        }
        Ok(())
    }

    fn status(&mut self, state: usize) -> Result<Status, Fault> {
        let mut holds = [true; 2];
        for (holds, tests) in holds.iter_mut().zip(&self.search.tests) {
            for (formula, truth) in tests {
                *holds &= self.expander.truth(formula, self.part.state(state))? == *truth;
            }
        }
        Ok(match holds {
            [_, true] => Status::Goal,
            [false, false] => Status::Lost,
            [true, false] => Status::Unsettled,
        })
    }

    /// Finds out how far an open state is from the goal, or that it is a dead end.
    fn examine(&mut self, state: usize) {
        let search = &mut *self.search;
        let Knowledge { status, distance, .. } = search.known[state];
        if let (true, Status::Unsettled, None, Some(Some(relaxation))) =
            (search.is_informed && self.part.is_open(state as u32), status, distance, &mut search.relaxation)
        {
            let distance = relaxation.distance(self.chain, self.part.state(state));
            search.pruned = (search.pruned.0 + usize::from(distance.is_none()), search.pruned.1 + 1);
            match distance {
                Some(steps) => search.known[state].distance = Some(steps.try_into().unwrap_or(u16::MAX)),
                None => search.known[state] = search.by_status(Status::DeadEnd),
            }
            search.is_informed = search.needs_distances || search.pruned.1 < TRIAL || search.is_pruning();
        }
    }

    fn visit(&mut self, state: usize) -> Result<(), Failure> {
        let (search, found) = (&mut *self.search, self.part.len());
        let merged = match &mut search.relaxation {
            Some(Some(relaxation)) if search.is_informed && search.merges => {
                let mut merged = self.part.state(state).to_vec();
                relaxation.reset_dead_variables(self.chain, &mut merged).then_some(merged)
            }
            _ => None,
        };
        match merged {
            // Each link resets a variable, so links form no cycle.
            Some(merged) => {
                self.part.link(state as u32, &merged);
                search.known[state].is_link = true;
                search.pruned.0 += usize::from(self.part.len() == found);
            }
            None => self.part.visit(self.visitor, state as u32).map_err(|fault| (fault, state as u32))?,
        }
        self.classify()?;
        (found..self.part.len()).for_each(|state| self.examine(state));
        Ok(())
    }

    /// Goes from the start to where the gap most likely comes from, until the part has the `most` states.
    fn walk(&mut self, breadth: Breadth, most: usize) -> Result<(), Failure> {
        let mut paths = BestPaths::from_first(self.part.initial_count());
        // A row that costs so much more than the best is followed about a third as far.
        let regret_scale = self.search.known[0].hope.abs().max(f64::MIN_POSITIVE) / 4.0;
        let is_cut = breadth == Breadth::OneRow && !self.search.needs_all_paths();
        let least = if is_cut { LEFT_OF_THE_GAP / most as f64 } else { 0.0 };
        while let Some((state, weight)) = paths.take().filter(|(_, weight)| *weight >= least) {
            self.examine(state);
            if !self.search.known[state].has_gap() {
                continue;
            }
            if self.part.is_open(state as u32) {
                let bytes = self.part.bytes() + super::BYTES_PER_STATE * self.part.len();
                if self.part.visited() >= most || bytes >= self.bytes {
                    break;
                }
                self.visit(state)?;
            }
            let Some((rows, at)) = self.part.rows_of(state) else { continue };
            meter::spend_words(8 * rows.matrix.successors(at).len(), 0);
            let (search, own, mut followed) = (&*self.search, self.search.known[state], rows.matrix.rows(at));
            if breadth == Breadth::OneRow && followed.len() > 1 {
                let row = own
                    .choice
                    .map_or_else(|| self.best_row(state, rows, at, &paths), |it| followed.start + it as usize);
                followed = row..row + 1;
            }
            for row in followed {
                let hope = if breadth == Breadth::OneRow { own.hope } else { search.merit(rows, row, |it| it.hope) };
                for (target, probability) in rows.matrix.entries(row).filter(|_| hope > own.assured) {
                    let known = &search.known[target];
                    if !known.has_gap() {
                        continue;
                    }
                    let share = match search.aim.cost {
                        Some(_) => probability * ((hope - own.hope) / regret_scale).exp(),
                        None => {
                            (probability * (known.hope - known.assured)).min(hope - own.assured)
                                / (own.hope - own.assured)
                        }
                    };
                    let is_ranked = breadth == Breadth::TowardsGoal && self.part.is_open(target as u32);
                    paths.offer(target, weight * share.min(1.0), if is_ranked { search.remoteness(known) } else { 0 });
                }
            }
        }
        Ok(())
    }

    /// For a state that has not been solved yet.
    fn best_row(&self, state: usize, rows: &Rows, at: usize, paths: &BestPaths) -> usize {
        let search = &*self.search;
        let remoteness = |target: usize| match search.aim.seeks_goal {
            // A step back to where the walk has been may close a cycle.
            true if search.is_informed && paths.is_taken(target) && search.known[target].has_gap() => {
                f64::from(search.remoteness(&search.known[target]).max(search.remoteness(&search.known[state]))) + 0.5
            }
            true => f64::from(search.remoteness(&search.known[target])),
            false => f64::from(self.part.is_open(target as u32)),
        };
        let rank = |row: usize| {
            let (hope, assured) = (search.merit(rows, row, |it| it.hope), search.merit(rows, row, |it| it.assured));
            let onwards = rows.matrix.entries(row).filter(|(target, _)| *target != state || !search.aim.seeks_goal);
            let nearest = onwards.map(|(target, _)| remoteness(target)).fold(f64::INFINITY, f64::min);
            let mean: f64 = rows.matrix.entries(row).map(|(target, weight)| weight * remoteness(target)).sum();
            // An open state is hoped to cost nothing, so a cheap first step says little.
            let first = if search.aim.cost.is_some() { f64::from(hope.is_finite()) } else { hope };
            // Fewer digits, so that rounding breaks no tie.
            [first, assured, -nearest, -mean, hope].map(|merit| merit as f32)
        };
        let ranked = rows.matrix.rows(at).map(|row| (rank(row), row));
        ranked.reduce(|best, next| if next.0 > best.0 { next } else { best }).map_or(at, |(_, row)| row)
    }
}
