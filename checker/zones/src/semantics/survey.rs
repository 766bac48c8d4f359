//! Works out what all zones of a location have in common.

use rustc_hash::FxHashMap;
use surely_dbm::{Ceilings, Constraint, Federation, Limits};
use surely_engine::meter;

use super::compose::{Composer, Scope};
use super::evaluate::{Ahead, Extent, Halt};
use super::frame::{Frame, MAX_PIECES, Piece, conjunction};
use super::knowledge::Knowledge;
use super::needs::{Demands, Needs, Tally};
use super::symmetry::Symmetry;
use super::time::{Flow, Time};
use crate::automata::Timed;
use crate::automata::clocks::Pace;
use crate::automata::condition::Condition;
use crate::automata::observer::{Cause, Effect, Ends};
use crate::unfit::{Fit, NOT_EXACT, require};

/// The ways to cross them grow with the cube of this.
const MAX_REGIONS: usize = 32;

/// For the locations that have some, the states from which time cannot grow without bound. The keys lack the observer's flag.
pub(crate) type Timelocks = FxHashMap<Vec<i32>, Vec<Piece>>;

/// All that is fixed for one search.
pub(crate) struct Rules<'t> {
    pub timed: &'t Timed<'t>,
    pub knowledge: Knowledge,
    needs: Needs,
    pub symmetry: Option<Symmetry>,
    pub timelocks: &'t Timelocks,
    /// Whether the observer notes each unit of time.
    pub ticks: bool,
}

impl<'t> Rules<'t> {
    pub(crate) fn new(
        timed: &'t Timed<'t>,
        knowledge: Knowledge,
        demands: &Demands,
        symmetry: Option<Symmetry>,
        timelocks: &'t Timelocks,
    ) -> Fit<Self> {
        knowledge.check(timed)?;
        let symmetry = symmetry.filter(|_| knowledge.diagonals.is_empty());
        let needs = Needs::new(timed, &knowledge, &Demands { shares_lessons: symmetry.is_some(), ..demands.clone() });
        let ticks = demands.extra.iter().any(|need| need.clock == timed.clocks.ticking());
        Ok(Self { timed, knowledge, needs, symmetry, timelocks, ticks })
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) enum Entry {
    /// The invariants are false, or the effect has come.
    #[default]
    Shut,
    /// An invariant is an error.
    Fails,
    /// No time passes on arrival.
    Stays,
    Elapses,
}

/// Many locations share one.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    /// Those that are alive, in the order in which its zones have them.
    pub clocks: Vec<u16>,
    pub limits: Limits,
    pub entry: Entry,
    /// The invariants, unless the details say more.
    pub ceilings: Ceilings,
    pub details: Option<Box<Details>>,
}

/// What most locations do without.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Details {
    pub time: Option<Time>,
    /// For each clock that is alive, whether it runs. Empty if all do.
    pub runs: Vec<bool>,
    /// Also those that are dead.
    pub paused: Vec<u16>,
    /// No zone has states on both sides of one of these.
    pub diagonals: Vec<Constraint>,
    /// Where the observer may begin to watch.
    pub causes: Vec<Piece>,
    pub goal: Vec<Piece>,
    /// Where a run that waits for an effect comes to an end, and where it may go on waiting with no further jump.
    pub ends: Vec<Piece>,
    pub idle: Vec<Piece>,
}

impl Details {
    fn is_empty(&self) -> bool {
        let Self { time, runs, paused, diagonals, causes, goal, ends, idle } = self;
        let pieces = causes.len() + goal.len() + ends.len() + idle.len();
        time.is_none() && runs.len() + paused.len() + diagonals.len() + pieces == 0
    }
}

impl Shape {
    /// Whether no state can wait here for ever.
    pub(crate) fn bounds_time(&self) -> bool {
        let (time, paused) = (self.time(), self.details.as_ref().map_or(&[][..], |details| &details.paused));
        let is_ceiling = |bound: &Constraint| bound.minus == 0 && !paused.contains(&bound.plus);
        time.idle.is_empty() && (time.flow != Flow::Convex || time.region[0].iter().any(is_ceiling))
    }

    pub(crate) fn time(&self) -> Time {
        self.details.as_ref().and_then(|details| details.time.clone()).unwrap_or_else(|| {
            let global = |bound: Constraint| bound.renamed(|position| self.clocks[usize::from(position)]);
            let piece: Piece = self.ceilings.constraints().map(global).collect();
            let idle = if self.entry == Entry::Elapses && piece.is_empty() { vec![Piece::new()] } else { Vec::new() };
            let region = if matches!(self.entry, Entry::Shut | Entry::Fails) { Vec::new() } else { vec![piece] };
            Time { region, flow: if self.entry == Entry::Elapses { Flow::Convex } else { Flow::Still }, idle }
        })
    }
}

pub(crate) struct Surveyor<'t> {
    rules: &'t Rules<'t>,
    pub composer: Composer<'t>,
    frame: Frame,
    tally: Tally,
    shape: Shape,
    invariant: Piece,
    scratch: Piece,
}

impl<'t> Surveyor<'t> {
    pub(crate) fn new(rules: &'t Rules<'t>) -> Self {
        let (frame, tally, shape, invariant, scratch) = Default::default();
        Self { rules, composer: Composer::new(rules.timed, &rules.knowledge), frame, tally, shape, invariant, scratch }
    }

    pub(crate) fn survey(&mut self, values: &[i32]) -> Fit<&Shape> {
        let Rules { timed, needs, .. } = self.rules;
        self.composer.evaluator.state.set(values);
        needs.at(timed, values, &mut self.tally, &mut self.shape.clocks, &mut self.shape.limits);
        meter::spend_words(60 + 6 * (timed.automata.len() + self.shape.clocks.len()), 0);
        self.frame.set(&self.shape.clocks);
        self.shape.ceilings.clear(self.shape.clocks.len());
        self.invariant.clear();
        (self.shape.entry, self.shape.details) = match self.composer.evaluator.conjoin_invariants(&mut self.invariant) {
            Ok(Extent::Empty) => (Entry::Shut, None),
            Ok(extent) => self.describe(extent, values[timed.watching()] != 0).map_err(Halt::unfit)?,
            Err(Halt::Failed) => (Entry::Fails, None),
            Err(Halt::Unfit(unfit)) => return Err(unfit),
        };
        Ok(&self.shape)
    }

    fn describe(&mut self, extent: Extent, is_watching: bool) -> Result<(Entry, Option<Box<Details>>), Halt> {
        let Rules { timed, knowledge, .. } = self.rules;
        let modes = || (0..timed.automata.len()).map(|automaton| self.composer.mode(automaton));
        let (is_urgent, may_hurry) =
            modes().fold((false, false), |all, it| (all.0 | it.is_urgent, all.1 | it.may_hurry));
        let stops = match (is_urgent, may_hurry) {
            (false, false) => Vec::new(),
            (false, true) => self.stops(extent)?,
            (true, _) => vec![Piece::new()],
        };
        let stands = stops.iter().any(Piece::is_empty);
        let is_plain = extent == Extent::Convex
            && (stands || stops.is_empty())
            && self.invariant.iter().all(|constraint| constraint.minus == 0);
        let mut details = Details::default();
        if timed.clocks.may_pause() && !stands {
            self.find_paused(&mut details)?;
        }
        let is_alive = |it: &&Constraint| self.frame.position(it.plus).and(self.frame.position(it.minus)).is_some();
        details.diagonals.extend(knowledge.diagonals.iter().filter(is_alive));
        if !is_plain || is_watching || self.may_observe()? {
            let region = self.composer.evaluator.invariant()?;
            let time = self.time(region, &stops)?;
            details.time = Some(self.observe(time, &stops, is_watching, &mut details)?);
        }
        let entry = match details.time.as_ref().map(|time| (time.region.as_slice(), &time.flow)) {
            None if stands => Entry::Stays,
            None | Some((_, Flow::Convex)) => Entry::Elapses,
            Some(([], _)) => Entry::Shut,
            Some(_) => Entry::Stays,
        };
        let is_capped = |time: &mut Time| matches!((time.region.as_slice(), &time.flow), ([only], Flow::Convex | Flow::Still) if only.iter().all(|it| it.minus == 0));
        if let Some(mut time) = details.time.take_if(is_capped) {
            self.invariant = time.region.swap_remove(0);
        }
        if details.time.is_none() {
            self.frame.all(&self.invariant).for_each(|ceiling| self.shape.ceilings.lower(ceiling.plus, ceiling.bound));
        }
        Ok((entry, (!details.is_empty()).then(|| Box::new(details))))
    }

    /// Where an urgent transition is enabled.
    fn stops(&mut self, extent: Extent) -> Fit<Vec<Piece>> {
        self.composer.compose(&self.frame, &self.frame.universe(), Scope::Urgency)?;
        let mut stops = Vec::new();
        for position in 0..self.composer.found.all.len() {
            for mut piece in self.composer.enabled(position)? {
                piece.retain(|constraint| extent != Extent::Convex || !self.invariant.contains(constraint));
                if piece.is_empty() {
                    return Ok(vec![piece]);
                }
                stops.push(piece);
            }
        }
        Ok(stops)
    }

    fn find_paused(&mut self, details: &mut Details) -> Result<(), Halt> {
        let timed = self.rules.timed;
        let mut rates: Vec<Option<bool>> = vec![None; timed.clocks.dimension()];
        for automaton in 0..timed.automata.len() {
            for (clock, applies, rate) in &self.composer.mode(automaton).rates {
                if self.composer.evaluator.value(*applies)? == 0 {
                    continue;
                }
                let rate = self.composer.evaluator.value(*rate)?;
                let earlier = rates[usize::from(*clock)].replace(rate == 1);
                require(matches!(rate, 0 | 1) && earlier != Some(rate != 1), "a clock has a rate other than 0 or 1")?;
            }
        }
        let is_paused = |clock: &u16| match timed.clocks.pace(*clock) {
            Some(Pace::Pausing(runs)) => !rates[usize::from(*clock)].unwrap_or(*runs),
            _ => false,
        };
        details.paused = (1..timed.clocks.count()).filter(is_paused).collect();
        if self.shape.clocks.iter().any(is_paused) {
            details.runs = self.shape.clocks.iter().map(|clock| *clock != 0 && !is_paused(clock)).collect();
        }
        Ok(())
    }

    fn time(&mut self, mut region: Vec<Piece>, stops: &[Piece]) -> Fit<Time> {
        let are_steady = self.rules.timed.clocks.are_steady();
        require(region.len() <= MAX_REGIONS, "the invariants have too many convex pieces")?;
        if region.len() > 1 && are_steady {
            let mut states = self.frame.federation(&region);
            states.fuse();
            region = self.frame.pieces(&states);
        }
        let mut open = (!stops.is_empty()).then(Vec::new);
        for (piece, zone) in
            region.iter().filter_map(|piece| Some((piece, self.frame.part(&self.frame.universe(), piece)?)))
        {
            if let Some(open) = &mut open {
                let rest = self.composer.outside(&self.frame, zone, stops)?;
                open.extend(conjunction(std::slice::from_ref(piece), &rest)?);
            }
        }
        self.composer.evaluator.knowledge.is_two_sided |= open.as_ref().is_some_and(|open| !open.is_empty());
        let time = Time::new(&self.frame, region, open)?;
        if matches!(time.flow, Flow::Piecewise(_)) && !are_steady { Err(NOT_EXACT) } else { Ok(time) }
    }

    /// What the observer looks for before it watches.
    fn sought(&self) -> Option<&'t Condition> {
        match &self.rules.timed.observer.watch {
            Some(watch) if let Cause::State(cause) = &watch.cause => Some(cause),
            Some(_) => None,
            None => self.rules.timed.observer.goal.as_ref(),
        }
    }

    fn may_observe(&mut self) -> Result<bool, Halt> {
        self.scratch.clear();
        let Some(sought) = self.sought() else { return Ok(false) };
        Ok(self.composer.evaluator.conjoin(sought, &mut self.scratch)? != Extent::Empty)
    }

    /// Gives the passing of time that is left to the observer's runs.
    fn observe(&mut self, time: Time, stops: &[Piece], is_watching: bool, details: &mut Details) -> Result<Time, Halt> {
        let observer = &self.rules.timed.observer;
        let Some(watch) = observer.watch.as_ref().filter(|_| is_watching) else {
            let found = self.sought().map(|sought| self.states(sought, &time)).transpose()?.unwrap_or_default();
            *(if observer.watch.is_some() { &mut details.causes } else { &mut details.goal }) = found;
            return Ok(time);
        };
        let (mut answered, mut waiting) = (Vec::new(), time.clone());
        if let Effect::State { holds, lacks } = &watch.effect {
            answered = self.states(holds, &time)?;
            let region = conjunction(&time.region, &self.states(lacks, &time)?)?;
            waiting = self.time(region, stops)?;
        }
        if waiting.region.is_empty() {
            return Ok(waiting);
        }
        details.goal = observer.goal.as_ref().map(|goal| self.states(goal, &time)).transpose()?.unwrap_or_default();
        details.idle = if watch.is_timed { Vec::new() } else { waiting.idle.clone() };
        if watch.ends != Ends::None {
            let mut ends = self.deadlocks(&time)?;
            time.remove_before(&self.frame, &answered, &mut ends);
            if watch.ends == Ends::BeforeHorizon && !ends.is_empty() {
                let horizons = time.at_horizons(&self.frame, &self.rules.timed.horizons);
                time.remove_before(&self.frame, &horizons, &mut ends);
            }
            [_, details.ends] = self.divide(&waiting, &ends);
        }
        Ok(waiting)
    }

    fn states(&mut self, condition: &Condition, time: &Time) -> Result<Vec<Piece>, Halt> {
        let mut ahead = Ahead::default();
        if condition.looks_ahead() {
            if condition.any_part(&|part| matches!(part, Condition::Deadlock(_))) {
                let deadlocks = self.deadlocks(time)?;
                ahead.deadlock = self.divide(time, &deadlocks);
            }
            let timelocks =
                self.rules.timelocks.get(&self.composer.evaluator.state.values()[..self.rules.timed.watching()]);
            ahead.timelock = self.divide(time, &self.frame.federation(timelocks.map_or(&[], Vec::as_slice)));
        }
        self.composer.evaluator.pieces(condition, &ahead)
    }

    /// The rest of the region, and `states`. If both are there, a state that can do more may lie on the other side.
    fn divide(&mut self, time: &Time, states: &Federation) -> [Vec<Piece>; 2] {
        if states.is_empty() {
            return [vec![Piece::new()], Vec::new()];
        }
        let rest = self.frame.federation(&time.region).without(states);
        if rest.is_empty() {
            return [Vec::new(), vec![Piece::new()]];
        }
        self.composer.evaluator.knowledge.is_two_sided = true;
        [&rest, states].map(|side| self.frame.pieces(side))
    }

    fn deadlocks(&mut self, time: &Time) -> Fit<Federation> {
        let mut dead = self.frame.federation(&time.region);
        self.composer.compose(&self.frame, &self.frame.universe(), Scope::Firing)?;
        // One with no guard may settle it at once.
        let mut positions: Vec<usize> = (0..self.composer.found.all.len()).collect();
        positions.sort_by_key(|position| self.composer.found.all[*position].guard.len());
        for position in positions {
            if dead.is_empty() {
                break;
            }
            require(dead.zones().len() <= MAX_PIECES, "the states that may be stuck have too many convex pieces")?;
            time.remove_before(&self.frame, &self.composer.enabled(position)?, &mut dead);
        }
        Ok(dead)
    }
}
