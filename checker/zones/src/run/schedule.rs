//! The earliest instants for the transitions of a path whose clocks are steady.
//!
//! A clock is the time since its reset, so each constraint bounds the difference of two instants. The least solution is
//! a matter of longest paths. A strict bound adds an infinitesimal, which gets a size once all are counted.

use surely_dbm::Constraint;
use surely_engine::meter;
use surely_model::Rational;

use super::path::Path;
use super::trace::Timing;
use crate::automata::Timed;
use crate::unfit::{Fit, NO_RUN};

/// A bound at the end of a path, in finer units than a zone has: `plus - minus <= parts / whole`.
#[derive(Clone, Copy)]
pub(crate) struct Nearness {
    pub plus: u16,
    pub minus: u16,
    pub parts: i64,
    pub whole: i64,
}

/// A time, and so many infinitesimals.
type Instant = (i64, i64);

/// The instant `later` is at least `gap` after `earlier`.
struct Delay {
    earlier: usize,
    later: usize,
    gap: Instant,
}

struct System {
    delays: Vec<Delay>,
    /// For each clock, the instant of its last reset and the value that it got.
    origins: Vec<(usize, i64)>,
    whole: i64,
}

impl System {
    fn bound(&mut self, now: usize, [plus, minus]: [u16; 2], parts: i64, is_strict: bool) {
        let [plus, minus] =
            [plus, minus].map(|clock| if clock == 0 { (now, 0) } else { self.origins[usize::from(clock)] });
        let gap = ((plus.1 - minus.1) * self.whole - parts, is_strict.into());
        self.delays.push(Delay { earlier: minus.0, later: plus.0, gap });
    }

    fn require(&mut self, now: usize, piece: &[Constraint]) {
        for Constraint { plus, minus, bound } in piece {
            self.bound(now, [*plus, *minus], i64::from(bound.constant()) * self.whole, bound.is_strict());
        }
    }

    fn order(&mut self, earlier: usize, later: usize) {
        self.delays.push(Delay { earlier, later, gap: (0, 0) });
    }

    /// Sweeps forwards and backwards in turn, as Yen does.
    fn solve(mut self, count: usize) -> Option<Vec<Instant>> {
        let position = |it: &Delay| if it.earlier < it.later { it.earlier } else { 2 * count - it.earlier };
        self.delays.sort_by_key(position);
        let mut instants = vec![(0, 0); count];
        for _ in 0..=count {
            meter::spend_words(2 * self.delays.len(), 0);
            let mut has_changed = false;
            for Delay { earlier, later, gap } in &self.delays {
                let least = (instants[*earlier].0 + gap.0, instants[*earlier].1 + gap.1);
                has_changed |= least > instants[*later];
                instants[*later] = least.max(instants[*later]);
            }
            if !has_changed {
                return Some(instants);
            }
        }
        None
    }
}

pub(super) fn schedule(timed: &Timed, path: &Path, nearness: Option<Nearness>) -> Fit<Timing> {
    // The first instants are those at which each clock would have been 0 before the start.
    let (clocks, whole) = (timed.clocks.dimension(), nearness.map_or(1, |it| it.whole));
    let mut system = System { delays: Vec::new(), origins: (0..clocks).map(|clock| (clock, 0)).collect(), whole };
    (1..clocks).for_each(|clock| system.order(clock, clocks));
    for (now, leg) in (clocks..).zip(&path.legs) {
        system.require(now, &leg.guard);
        leg.resets.iter().for_each(|reset| system.origins[usize::from(reset.clock)] = (now, reset.value.into()));
        system.require(now, &leg.entry);
        system.require(now + 1, &leg.exit);
        system.order(now, now + 1);
        if !leg.elapses {
            system.order(now + 1, now);
        }
    }
    let end = clocks + path.legs.len();
    system.require(end, &path.goal);
    nearness.into_iter().for_each(|it| system.bound(end, [it.plus, it.minus], it.parts, false));
    let instants = system.solve(end + 1).ok_or(NO_RUN)?;
    // All infinitesimals together stay below one unit, and have a short decimal form.
    let most = instants.iter().map(|instant| instant.1).max().unwrap_or_default();
    let share = [1, 2, 4].into_iter().chain((1..19).map(|digits| 10_i64.pow(digits))).find(|share| *share > most);
    let share = i128::from(share.ok_or(NO_RUN)?);
    let between = |earlier: usize, later: usize| {
        let [earlier, later] =
            [earlier, later].map(|at| i128::from(instants[at].0) * share + i128::from(instants[at].1));
        Rational::new((later - earlier).into(), (share * i128::from(whole) * i128::from(timed.scale)).into())
    };
    let ages = (0..clocks).map(|clock| between(clock, clocks)).collect();
    Ok(Timing { ages, delays: (clocks..end).map(|now| between(now, now + 1)).collect(), drifts: Vec::new() })
}
