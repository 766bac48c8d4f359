//! Runs that go on for ever.
//!
//! A cycle of zones can be taken any number of times, but one turn need not end where it began. So a run takes several
//! turns, until two of them begin alike: with the same values if it can be, and else in the same region.

use num_traits::One;
use rustc_hash::FxHashMap;
use surely_engine::{Event, State, Step, Trace};
use surely_model::Rational;

use super::path::Path;
use crate::automata::Timed;
use crate::semantics::effects::Kind;
use crate::unfit::{Fit, Unfit};

const FIRST_TURNS: usize = 4;
/// With fewer turns than this, only the same values will do.
const TURNS_FOR_REGIONS: usize = 16;
const MAX_LEGS: usize = 50_000;

/// The path ends where time may pass for ever.
pub(crate) fn idling(timed: &Timed, path: &Path) -> Fit<Trace> {
    let mut trace = path.trace(timed, None)?;
    let mut state = trace.last_state().clone();
    for (clock, variable) in (1..).zip(&timed.clocks.variables) {
        state[variable.index()] = state[variable.index()].plus(&timed.clocks.rates(clock).0.into());
    }
    trace.loops_to = Some(trace.steps.len());
    trace.steps.push(Step { event: Event::Delay(Rational::one()), state });
    Ok(trace)
}

/// `cycle` begins with a jump. `greatest` is at least each constant, in the units of a zone.
pub(crate) fn repeating(timed: &Timed, stem: &Path, cycle: &Path, greatest: i32) -> Fit<Trace> {
    let takes_time = cycle.legs.iter().any(|leg| leg.kind == Kind::Tick);
    let is_reset = |clock: &u16| cycle.legs.iter().flat_map(|leg| &leg.resets).any(|reset| reset.clock == *clock);
    // Where time grows, nothing can bound a clock that is not reset.
    let clocks: Vec<u16> = (1..timed.clocks.count()).filter(|clock| !takes_time || is_reset(clock)).collect();
    let ages = |state: &State| -> Vec<Rational> {
        let value = |clock: &u16| state[timed.clocks.variable(*clock).index()].to_rational();
        clocks.iter().map(|clock| value(clock) / timed.clocks.rates(*clock).0 / timed.time(1)).collect()
    };
    // The replay knows regions for no other rates.
    let keep_time = (1..timed.clocks.count()).all(|clock| timed.clocks.rates(clock).0.is_one());
    let mut turns = FIRST_TURNS;
    while turns == FIRST_TURNS || turns * cycle.legs.len() <= MAX_LEGS {
        let mut path = stem.clone();
        (0..turns).for_each(|_| path.legs.extend_from_slice(&cycle.legs));
        let (mut trace, steps_before) = path.run(timed, None)?;
        let starts = || steps_before[stem.legs.len()..].iter().step_by(cycle.legs.len()).copied();
        let repetition = |skipped: usize, class: &dyn Fn(Vec<Rational>) -> Vec<Rational>| {
            let mut seen = FxHashMap::default();
            let earlier = |end| Some((seen.insert(class(ages(trace.state_after(end))), end)?, end));
            let waits = |(start, end): &(usize, usize)| {
                trace.steps[*start..*end].iter().any(|it| matches!(it.event, Event::Delay(_)))
            };
            starts().skip(skipped).filter_map(earlier).find(|turn| !takes_time || waits(turn))
        };
        let in_regions =
            || (turns >= TURNS_FOR_REGIONS && keep_time).then(|| repetition(2, &|ages| region(&ages, greatest)))?;
        if let Some((mut start, mut end)) = repetition(0, &|ages| ages).or_else(in_regions) {
            // The loop begins as early as it can.
            while start > 0
                && trace.steps[start - 1] == trace.steps[end - 1]
                && trace.state_after(start - 1) == trace.state_after(end - 1)
            {
                (start, end) = (start - 1, end - 1);
            }
            trace.steps.truncate(end);
            return Ok(Trace { loops_to: Some(start), ..trace });
        }
        turns *= 4;
    }
    Err(Unfit("a run goes on for ever, but its loop is too long to show"))
}

/// One point for each region.
fn region(ages: &[Rational], greatest: i32) -> Vec<Rational> {
    let limit = Rational::from_integer(greatest.into());
    let mut parts: Vec<Rational> = ages.iter().filter(|age| **age <= limit).map(Rational::fract).collect();
    parts.push(Rational::default());
    parts.sort();
    parts.dedup();
    let rank =
        |age: &Rational| Rational::new(parts.partition_point(|part| *part < age.fract()).into(), parts.len().into());
    ages.iter().map(|age| if *age <= limit { age.floor() + rank(age) } else { -Rational::one() }).collect()
}
