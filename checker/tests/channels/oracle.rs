//! UPPAAL's documented semantics on the region graph, in the plainest way. It shares no code with the checker.
//!
//! A region is one of its valuations, in ticks. The fractional parts are spread out evenly, and each gap between
//! neighbouring clocks that is wider than any constant can tell is narrowed by whole units. So differences of clocks
//! keep their meaning.

use std::collections::{HashMap, HashSet};

use crate::generate::{
    Bound, CHANNELS, Condition, Data, Edge, LARGEST_BOUND, LARGEST_RESET, Network, Number, PROCESSES, Predicate, Update,
};

/// The ticks in a unit of time.
pub(crate) const UNIT: i32 = 8;
/// A clock that is no greater has its true value.
pub(crate) const HORIZON: i32 = (LARGEST_BOUND + LARGEST_RESET) * UNIT;
const MOST_STATES: usize = 20_000;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct State {
    pub locations: [usize; PROCESSES],
    pub data: Data,
    pub clocks: Vec<i32>,
}

/// The sender first.
type Move<'a> = Vec<(usize, &'a Edge)>;

pub(crate) enum Reach {
    States(HashSet<State>),
    Error,
    TooMany,
}

impl State {
    fn number(&self, number: Number, process: usize) -> i32 {
        match number {
            Number::Fixed(number) => number,
            Number::Id => process as i32,
            Number::V => self.data.v,
            Number::ParityOfW => self.data.w % 2,
        }
    }

    fn meets(&self, condition: &Condition, process: usize) -> bool {
        let clock = |index| self.clocks[self.number(index, process) as usize];
        let holds = |bound: &Bound| {
            let (left, right) =
                (clock(bound.clock) - bound.minus.map_or(0, clock), UNIT * self.number(bound.bound, process));
            bound.sign.contains(if left < right {
                '<'
            } else if left > right {
                '>'
            } else {
                '='
            })
        };
        condition.test.is_none_or(|test| test.1(&self.data, process as i32)) && condition.bounds.iter().all(holds)
    }

    pub(crate) fn satisfies(&self, predicate: &Predicate) -> bool {
        (self.is_in_locations_of(predicate) && self.meets(&predicate.condition, 0)) != predicate.is_negated
    }

    pub(crate) fn is_in_locations_of(&self, predicate: &Predicate) -> bool {
        let is_crowded = |(least, location)| self.locations.iter().filter(|own| **own == location).count() >= least;
        predicate.locations.iter().all(|(process, location)| self.locations[*process] == *location)
            && predicate.crowd.is_none_or(is_crowded)
    }

    fn normalized(mut self) -> Self {
        let fractions: HashSet<i32> = self.clocks.iter().map(|clock| clock % UNIT).filter(|it| *it > 0).collect();
        for clock in &mut self.clocks {
            *clock = *clock / UNIT * UNIT + 2 * fractions.iter().filter(|it| **it <= *clock % UNIT).count() as i32;
        }
        let below = |clocks: &[i32], clock: i32| clocks.iter().copied().filter(|it| *it < clock).max().unwrap_or(0);
        while let Some(&far) = self.clocks.iter().find(|it| **it - below(&self.clocks, **it) > HORIZON + UNIT) {
            self.clocks.iter_mut().filter(|clock| **clock >= far).for_each(|clock| *clock -= UNIT);
        }
        self
    }
}

impl Network {
    fn location(&self, state: &State, process: usize) -> &(&'static str, Condition) {
        &self.template(process).locations[state.locations[process]]
    }

    fn admits(&self, state: &State) -> bool {
        (0..PROCESSES).all(|process| state.meets(&self.location(state, process).1, process))
    }

    /// The transitions whose guards hold.
    fn moves(&self, state: &State) -> Vec<Move<'_>> {
        let ready = |process: usize| {
            let edges = self.template(process).edges.iter();
            edges.filter(move |edge| edge.source == state.locations[process] && state.meets(&edge.guard, process))
        };
        let channel = |process, edge: &Edge| {
            edge.sync.map(|sync| (sync.channel, if sync.channel == 1 { state.number(sync.index, process) } else { 0 }))
        };
        let mut moves = Vec::new();
        for (sender, edge) in (0..PROCESSES).flat_map(|process| ready(process).map(move |edge| (process, edge))) {
            let listeners = (0..PROCESSES).filter(|other| *other != sender).map(|other| {
                let hears = |own: &&Edge| channel(other, own) == channel(sender, edge) && !own.sync.unwrap().sends;
                ready(other).filter(hears).map(|own| (other, own)).collect::<Move>()
            });
            match edge.sync {
                None => moves.push(vec![(sender, edge)]),
                Some(sync) if !sync.sends => {}
                Some(sync) if CHANNELS[sync.channel].1 => {
                    let mut teams = vec![vec![(sender, edge)]];
                    for options in listeners.filter(|options| !options.is_empty()) {
                        teams = teams
                            .iter()
                            .flat_map(|team| options.iter().map(|it| [&team[..], &[*it]].concat()))
                            .collect();
                    }
                    moves.extend(teams);
                }
                Some(_) => moves.extend(listeners.flatten().map(|listener| vec![(sender, edge), listener])),
            }
        }
        moves
    }

    /// None for an error.
    fn after(state: &State, team: &Move) -> Option<State> {
        let mut next = state.clone();
        for (process, edge) in team {
            next.locations[*process] = edge.target;
            for update in &edge.updates {
                let (clock, value) = match *update {
                    Update::Change(change) => {
                        change.1(&mut next.data, *process as i32);
                        (next.data.w <= 2).then_some(())?;
                        continue;
                    }
                    Update::Set(clock, value) => (clock, next.number(value, *process)),
                    Update::Restart(clock) => (clock, 0),
                };
                let clock = next.number(clock, *process);
                next.clocks[clock as usize] = value * UNIT;
            }
        }
        Some(next.normalized())
    }

    fn jumps(&self, state: &State) -> Vec<Option<State>> {
        let is_committed = |process| self.location(state, process).0 == "committed";
        let mut enabled = Vec::new();
        for team in self.moves(state) {
            let next = Self::after(state, &team);
            let may_move = team.iter().any(|(process, _)| is_committed(*process)) || !(0..PROCESSES).any(is_committed);
            if may_move && next.as_ref().is_none_or(|next| self.admits(next)) {
                let of_channel = self.levels[team[0].1.sync.map_or(CHANNELS.len(), |sync| sync.channel)];
                enabled.push(((of_channel, team.iter().map(|(process, _)| self.template(*process).level).max()), next));
            }
        }
        let highest = enabled.iter().map(|(level, _)| *level).max();
        enabled.into_iter().filter(|(level, _)| Some(*level) == highest).map(|(_, next)| next).collect()
    }

    /// The next region in time.
    fn delayed(&self, state: &State) -> Option<State> {
        let is_urgent = |team: &Move| team[0].1.sync.is_some_and(|sync| CHANNELS[sync.channel].2);
        if (0..PROCESSES).any(|it| !self.location(state, it).0.is_empty()) || self.moves(state).iter().any(is_urgent) {
            return None;
        }
        let fractions = || state.clocks.iter().map(|clock| clock % UNIT);
        let ticks = if fractions().any(|fraction| fraction == 0) { 1 } else { UNIT - fractions().max().unwrap() };
        let later = State { clocks: state.clocks.iter().map(|clock| clock + ticks).collect(), ..state.clone() };
        self.admits(&later).then(|| later.normalized())
    }

    /// The state, and those that delays lead to.
    fn waiting(&self, state: &State) -> impl Iterator<Item = State> {
        let mut seen = HashSet::new();
        let later = std::iter::successors(Some(state.clone()), |state| self.delayed(state));
        later.take_while(move |state| seen.insert(state.clone()))
    }

    /// What a jump can make of the locations and the data, now or after a delay.
    pub(crate) fn options(&self, state: State) -> HashSet<([usize; PROCESSES], Data)> {
        let after = self.waiting(&state.normalized()).flat_map(|state| self.jumps(&state)).collect::<Vec<_>>();
        after.into_iter().flatten().map(|next| (next.locations, next.data)).collect()
    }

    pub(crate) fn is_deadlock(&self, state: &State) -> bool {
        self.waiting(state).all(|state| self.jumps(&state).is_empty())
    }

    pub(crate) fn start(&self) -> State {
        State { clocks: vec![0; self.clocks], ..State::default() }
    }

    /// Those from which some run that is endless, or can go no further, never satisfies the predicate.
    pub(crate) fn avoiding<'s>(&self, states: &'s HashSet<State>, predicate: &Predicate) -> HashSet<&'s State> {
        let successors = |state| self.jumps(state).into_iter().flatten().chain(self.delayed(state)).collect();
        let outside = states.iter().filter(|state| !state.satisfies(predicate));
        let mut left: HashMap<&State, Vec<State>> = outside.map(|state| (state, successors(state))).collect();
        loop {
            let kept: HashSet<&State> = left.keys().copied().collect();
            left.retain(|_, next| next.is_empty() || next.iter().any(|next| kept.contains(next)));
            if left.len() == kept.len() {
                return kept;
            }
        }
    }

    pub(crate) fn reach(&self) -> Reach {
        match self.graph(self.clocks, |state| state) {
            Ok(sources) => Reach::States(sources.into_keys().collect()),
            Err(end) => end,
        }
    }

    /// Whether some run gets to a state from which a further clock, which counts up to 1 over and over, never gets there.
    pub(crate) fn has_timelock(&self) -> Option<bool> {
        let wind = |mut state: State| {
            state.clocks[self.clocks] %= UNIT;
            state
        };
        let sources = (self.clocks < 3).then(|| self.graph(self.clocks + 1, wind).ok())??;
        let is_zero = |state: &State| state.clocks[self.clocks] == 0;
        let ticks = sources.iter().filter(|(state, _)| is_zero(state)).flat_map(|(_, sources)| sources);
        let (mut pending, mut free): (Vec<_>, _) = (ticks.filter(|state| !is_zero(state)).collect(), HashSet::new());
        while let Some(state) = pending.pop() {
            if free.insert(state) {
                pending.extend(&sources[state]);
            }
        }
        Some(free.len() < sources.len())
    }

    /// Each reachable state, with those that lead to it.
    fn graph(&self, clocks: usize, after_delay: impl Fn(State) -> State) -> Result<HashMap<State, Vec<State>>, Reach> {
        let start = State { clocks: vec![0; clocks], ..State::default() };
        let (mut sources, mut pending) = (HashMap::from([(start.clone(), Vec::new())]), vec![start]);
        while let Some(state) = pending.pop() {
            if sources.len() > MOST_STATES {
                return Err(Reach::TooMany);
            }
            for next in self.jumps(&state).into_iter().chain(self.delayed(&state).map(&after_delay).map(Some)) {
                let known = sources.entry(next.ok_or(Reach::Error)?).or_insert_with_key(|next| {
                    pending.push(next.clone());
                    Vec::new()
                });
                known.push(state.clone());
            }
        }
        Ok(sources)
    }
}
