//! Takes a zone along its transitions.
//!
//! A caller loads a zone, `fire`s one of its transitions, finds the shape of the location that this leads to, and
//! `arrive`s there. The same zone always has the same transitions and arrivals, so their positions name a path.

use surely_dbm::{Bound, Constraint, Origin, Zone};
use surely_engine::meter;

use super::compose::{Composer, Scope};
use super::effects::{Kind, Reset, Transition, Transitions, origin};
use super::frame::{Frame, MAX_PIECES};
use super::knowledge::Knowledge;
use super::start;
use super::survey::{Details, Entry, Rules, Shape, Surveyor};
use super::symmetry::Renaming;
use super::time::{Flow, Time};
use crate::automata::observer::{Cause, Effect, Watch};
use crate::unfit::{Fit, TOO_MANY_CASES, Unfit};

/// Which transition, and which of the zones that it leads to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Via {
    pub transition: u32,
    pub arrival: u16,
}

#[derive(Clone, Default)]
pub(crate) struct Arrival {
    pub zone: Zone,
    /// Of the location's region.
    pub piece: usize,
}

pub(crate) struct Stepper<'t> {
    pub rules: &'t Rules<'t>,
    composer: Composer<'t>,
    surveyor: Surveyor<'t>,
    /// The zone whose transitions are listed.
    source: Zone,
    source_key: Vec<u64>,
    frame: Frame,
    /// The part of it that makes the transition in hand.
    guarded: Zone,
    fired: usize,
    /// The location that it leads to, plain and packed.
    pub target: Vec<i32>,
    pub key: Vec<u64>,
    pub renaming: Renaming,
    origins: Vec<Origin>,
    /// Only the first are of the transition in hand.
    arrivals: Vec<Arrival>,
}

impl<'t> Stepper<'t> {
    pub(crate) fn new(rules: &'t Rules<'t>) -> Self {
        let (source, source_key, frame, guarded, target, key, renaming, origins) = Default::default();
        let (composer, surveyor) = (Composer::new(rules.timed, &rules.knowledge), Surveyor::new(rules));
        let arrivals = vec![Arrival::default()];
        Self {
            rules,
            composer,
            surveyor,
            source,
            source_key,
            frame,
            guarded,
            fired: 0,
            target,
            key,
            renaming,
            origins,
            arrivals,
        }
    }

    pub(crate) fn teach(&self, knowledge: &mut Knowledge) {
        self.composer.teach(knowledge);
        self.surveyor.composer.teach(knowledge);
    }

    #[inline]
    pub(crate) fn transitions(&self) -> &Transitions {
        &self.composer.found
    }

    pub(crate) fn values(&self) -> &[i32] {
        self.composer.evaluator.state.values()
    }

    pub(crate) fn load_start(&mut self) -> Fit<()> {
        start::list(&mut self.composer.evaluator, &mut self.composer.found)?;
        self.rules.timed.packing.pack(self.composer.evaluator.state.values(), &mut self.source_key);
        self.frame.set(&start::open_clocks(self.rules.timed));
        self.source = self.frame.universe();
        Ok(())
    }

    pub(crate) fn load(&mut self, key: &[u64], shape: &Shape, zone: &Zone) -> Fit<()> {
        self.source.clone_from(zone);
        self.list(key, shape)
    }

    #[inline]
    pub(crate) fn load_packed(&mut self, key: &[u64], shape: &Shape, zone: &[u64]) -> Fit<()> {
        self.source.unpack(shape.clocks.len(), zone);
        self.list(key, shape)
    }

    fn list(&mut self, key: &[u64], shape: &Shape) -> Fit<()> {
        let timed = self.rules.timed;
        key.clone_into(&mut self.source_key);
        timed.packing.unpack(key, self.composer.evaluator.state.values_mut());
        meter::spend_words(30 + timed.ranges.len() + self.source.words(), 0);
        self.frame.set(&shape.clocks);
        self.composer.compose(&self.frame, &self.source, Scope::Firing)?;
        if let Some(watch) = &timed.observer.watch {
            self.add_observer(watch, shape);
        }
        if let Some(Details { time: Some(Time { flow: Flow::Piecewise(passages), .. }), .. }) = shape.details.as_deref()
        {
            for (position, passage) in (0..).zip(passages) {
                self.composer.found.add(Kind::Passage(position), &passage.from, &[], &[]);
            }
        }
        Ok(())
    }

    fn add_observer(&mut self, watch: &Watch, shape: &Shape) {
        let (timed, is_watching) = (self.rules.timed, self.values()[self.rules.timed.watching()] != 0);
        let (found, tick) = (&mut self.composer.found, Reset { clock: timed.clocks.ticking(), value: 0 });
        let is_on = |jump: &Transition, actions: &[_]| {
            jump.kind == Kind::Jump && jump.action.is_some_and(|it| actions.contains(&it))
        };
        if is_watching {
            let Transitions { all, resets, .. } = found;
            all.retain(|jump| match &watch.effect {
                _ if jump.kind == Kind::Failure => true,
                Effect::State { .. } => true,
                Effect::Firing(actions) => !is_on(jump, actions),
                Effect::Reset(clock) => resets[jump.resets.clone()].iter().all(|reset| reset.clock != *clock),
            });
            for jump in Vec::from_iter(all.iter().filter(|jump| self.rules.ticks && jump.kind == Kind::Jump).cloned()) {
                found.add_variant(&jump, Kind::Tick, &[Constraint::at_least(tick.clock, 1)], &[], &[tick]);
            }
            if self.rules.ticks && matches!(watch.effect, Effect::Reset(_)) {
                // So idling is a cycle like any other, and what follows it is reached from late states only.
                found.add(Kind::Tick, &[Constraint::at_least(tick.clock, 1)], &[], &[tick]);
            }
            return;
        }
        let (writes, resets) =
            ([(timed.watching() as u32, 1)], [Reset { clock: timed.clocks.waiting(), value: 0 }, tick]);
        if let Cause::Firing(actions) = &watch.cause {
            for jump in Vec::from_iter(found.all.iter().filter(|jump| is_on(jump, actions)).cloned()) {
                found.add_variant(&jump, Kind::Jump, &[], &writes, &resets);
            }
        }
        for cause in shape.details.iter().flat_map(|details| &details.causes) {
            found.add(Kind::Watch, cause, &writes, &resets);
        }
    }

    /// False if no state of the zone satisfies its guard. A failure leads nowhere.
    #[inline]
    pub(crate) fn fire(&mut self, position: usize) -> bool {
        let (timed, found) = (self.rules.timed, &self.composer.found);
        let (transition, frame) = (&found.all[position], &self.frame);
        meter::spend_words(10 + self.source.words() * (1 + transition.guard.len()) / 2 + timed.ranges.len() / 8, 0);
        self.fired = position;
        self.guarded.clone_from(&self.source);
        if !self.guarded.constrain_all(frame.all(found.guard(transition))) {
            return false;
        }
        self.composer.evaluator.state.values().clone_into(&mut self.target);
        if transition.kind == Kind::Failure {
            return true;
        }
        found.write_to(transition, &mut self.target);
        self.renaming.sources.clear();
        self.renaming.word.clear();
        match &self.rules.symmetry {
            Some(symmetry) if !matches!(transition.kind, Kind::Passage(_)) => {
                let age = |clock| age(&self.guarded, frame, origin(clock, found.resets(transition)));
                symmetry.sort(&mut self.target, age, &mut self.renaming);
                timed.packing.pack(&self.target, &mut self.key);
            }
            _ => {
                self.key.clone_from(&self.source_key);
                for (variable, value) in found.writes(transition) {
                    timed.packing.set(&mut self.key, *variable as usize, *value);
                }
            }
        }
        true
    }

    #[inline]
    pub(crate) fn fired(&self) -> &Transition {
        &self.composer.found.all[self.fired]
    }

    /// Of the target.
    pub(crate) fn survey(&mut self) -> Fit<&Shape> {
        self.surveyor.survey(&self.target)
    }

    #[inline]
    pub(crate) fn arrival(&self, position: usize) -> &Arrival {
        &self.arrivals[position]
    }

    /// Gives the number of arrivals. In a location whose invariant fails, there is one with no delay.
    #[inline]
    pub(crate) fn arrive(&mut self, shape: &Shape) -> Fit<usize> {
        if shape.entry == Entry::Shut {
            return Ok(0);
        }
        let found = &self.composer.found;
        let resets = found.resets(&found.all[self.fired]);
        self.origins.clear();
        for clock in &shape.clocks {
            let Origin { clock, offset } = origin(self.renaming.source(*clock), resets);
            let clock = self.frame.position(clock).ok_or(Unfit("symmetric automata do not read the same clocks"))?;
            self.origins.push(Origin { clock, offset });
        }
        let (arrival, elapses) = (&mut self.arrivals[0], shape.entry == Entry::Elapses);
        arrival.zone.assign(&self.guarded, &self.origins);
        arrival.piece = 0;
        meter::spend_words(20 + 3 * arrival.zone.words(), 0);
        match shape.details.as_deref() {
            Some(details) if details.time.is_some() || !details.runs.is_empty() || !details.diagonals.is_empty() => {
                self.arrive_in_pieces(shape, details)
            }
            _ => Ok(arrival.zone.cap(&shape.ceilings, elapses).into()),
        }
    }

    fn arrive_in_pieces(&mut self, shape: &Shape, details: &Details) -> Fit<usize> {
        let (frame, entering) = (Frame::of(&shape.clocks), &self.arrivals[0].zone);
        let time =
            details.time.as_ref().map_or_else(|| std::borrow::Cow::Owned(shape.time()), std::borrow::Cow::Borrowed);
        let elapsed = |mut zone: Zone, within: &[Constraint]| {
            if details.runs.is_empty() {
                zone.elapse()
            } else {
                zone.elapse_some(&details.runs)
            }
            zone.constrain_all(frame.all(within)).then_some(zone)
        };
        let mut arrivals: Vec<Arrival> = match (self.fired().kind, &time.flow) {
            (Kind::Passage(position), Flow::Piecewise(passages)) => {
                let zone = elapsed(entering.clone(), &passages[position as usize].to);
                zone.map(|zone| Arrival { zone, piece: 0 }).into_iter().collect()
            }
            (_, flow) => {
                let enter = |(piece, within): (usize, &Vec<Constraint>)| {
                    let zone = frame.part(entering, within)?;
                    Some(Arrival { zone: if *flow == Flow::Convex { elapsed(zone, within)? } else { zone }, piece })
                };
                time.region.iter().enumerate().filter_map(enter).collect()
            }
        };
        for diagonal in frame.all(&details.diagonals) {
            for position in 0..arrivals.len() {
                let Arrival { zone, piece } = &mut arrivals[position];
                if zone.meets(diagonal)
                    && let Some(other) = zone.with([diagonal.negated()])
                    && zone.constrain(diagonal)
                {
                    meter::spend_words(4 * other.words(), 0);
                    let piece = *piece;
                    arrivals.push(Arrival { zone: other, piece });
                }
            }
            if arrivals.len() > MAX_PIECES {
                return Err(TOO_MANY_CASES);
            }
        }
        let count = arrivals.len();
        if count > 0 {
            self.arrivals = arrivals;
        }
        Ok(count)
    }
}

/// It grows with the value of the clock: by its least value, and then by how many clocks it is ahead of.
fn age(zone: &Zone, frame: &Frame, Origin { clock, offset }: Origin) -> i64 {
    frame.position(clock).map_or(-1, |own| {
        let behind = (0..zone.dimension() as u16).filter(|other| zone.bound(*other, own) <= Bound::AT_MOST_ZERO);
        i64::from(offset - zone.bound(0, own).constant()) << 16 | behind.count() as i64
    })
}
